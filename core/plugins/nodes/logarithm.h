/* logarithm.h - the natural logarithm, with the same bits on every machine and C library. */
#ifndef TEPHRA_CORE_PLUGINS_NODES_LOGARITHM_H
#define TEPHRA_CORE_PLUGINS_NODES_LOGARITHM_H

#include <stdint.h>

/* `number` must not be 0. */
double logarithm(uint32_t number);

#endif

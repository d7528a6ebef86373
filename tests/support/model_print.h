/* model_print.h - a hash of all in the model that a cycle's trials move, and must put back. */
#ifndef TEPHRA_TESTS_SUPPORT_MODEL_PRINT_H
#define TEPHRA_TESTS_SUPPORT_MODEL_PRINT_H

#include "core/core.h"

uint64_t model_print(const struct core *core);

#endif

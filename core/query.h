/* query.h - all that a reader of journals may ask of the core's insides. */
#ifndef TEPHRA_CORE_QUERY_H
#define TEPHRA_CORE_QUERY_H

#include "core/core.h"

/* Why a PodGroup waits, as last recorded; NULL if it does not. */
const struct reason *query_recorded_reason(const struct core *core, const struct object *group);

#endif

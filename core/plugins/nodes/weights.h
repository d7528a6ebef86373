/* weights.h - resource weights given as PREFIXcpu, PREFIXmemory and PREFIXresources.NAME. */
#ifndef TEPHRA_CORE_PLUGINS_NODES_WEIGHTS_H
#define TEPHRA_CORE_PLUGINS_NODES_WEIGHTS_H

#include "core/cycle/arguments.h"

struct weight {
    const char *resource;
    double value;
};

struct weights ARRAY_OF(struct weight);

/* A weight that is absent or negative is 1. */
struct weights weights_read(struct arena *arena, const struct doc *arguments, const char *prefix);
/* NULL if the resource is not weighted. */
const struct weight *weights_find(const struct weights *weights, const char *resource);

#endif

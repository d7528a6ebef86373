/* plugin_memory.h - what plugins remember between cycles. It changes only by recorded verdicts. */
#ifndef TEPHRA_CORE_MODEL_PLUGIN_MEMORY_H
#define TEPHRA_CORE_MODEL_PLUGIN_MEMORY_H

#include "core/base/array.h"
#include "core/base/doc.h"
#include "core/base/table.h"

struct plugin_memory {
    struct table by_key;
    uint64_t digest;
};

/* NULL if there is nothing. */
const struct doc *plugin_memory_get(const struct plugin_memory *memory, const char *key);
/* Takes a map from keys to values, in which null forgets. */
void plugin_memory_change(struct plugin_memory *memory, const struct doc *changes);
/* Sorted. */
struct text_list plugin_memory_keys(const struct plugin_memory *memory, const char *prefix,
                                    struct arena *arena);
void plugin_memory_deinit(struct plugin_memory *memory);

#endif

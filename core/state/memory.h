/* memory.h - what plugins remember between cycles. It changes only by recorded verdicts. */
#ifndef TEPHRA_CORE_STATE_MEMORY_H
#define TEPHRA_CORE_STATE_MEMORY_H

#include "core/base/array.h"
#include "core/base/doc.h"
#include "core/base/table.h"

struct memory {
    struct table by_key;
    uint64_t digest;
};

/* NULL if there is nothing. */
const struct doc *memory_get(const struct memory *memory, const char *key);
/* Takes a map from keys to values, in which null forgets. */
void memory_change(struct memory *memory, const struct doc *changes);
/* Sorted. */
struct text_list memory_keys(const struct memory *memory, const char *prefix, struct arena *arena);
void memory_deinit(struct memory *memory);

#endif

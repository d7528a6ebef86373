/* cpu_set.h - a set of one node's CPUs, and its text as Linux writes it: 0-3,8. */
#ifndef TEPHRA_CORE_MODEL_CPU_SET_H
#define TEPHRA_CORE_MODEL_CPU_SET_H

#include <stdint.h>

#include "core/base/buffer.h"

enum {
    CPU_LIMIT = 2048, /* CPUs with higher ids are left out. */
    CPU_SET_WORDS = CPU_LIMIT / 64,
};

/* Zeroed, it is empty. */
struct cpu_set {
    uint64_t words[CPU_SET_WORDS];
};

static inline bool cpu_set_has(const struct cpu_set *set, uint32_t cpu)
{
    return set->words[cpu / 64] >> cpu % 64 & 1;
}

static inline void cpu_set_put(struct cpu_set *set, uint32_t cpu, bool present)
{
    set->words[cpu / 64] &= ~(UINT64_C(1) << cpu % 64);
    set->words[cpu / 64] |= (uint64_t)present << cpu % 64;
}

void cpu_set_add_all(struct cpu_set *set, const struct cpu_set *other);
void cpu_set_remove_all(struct cpu_set *set, const struct cpu_set *other);
void cpu_set_keep_common(struct cpu_set *set, const struct cpu_set *other);
uint32_t cpu_set_count(const struct cpu_set *set);
/* The lowest member that is at least `from`, or CPU_LIMIT. */
uint32_t cpu_set_next(const struct cpu_set *set, uint32_t from);

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a declarator. */
#define CPU_SET_EACH(cpu, set) \
    for (uint32_t cpu = cpu_set_next(set, 0); cpu < CPU_LIMIT; cpu = cpu_set_next(set, cpu + 1))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Adds what the text names, up to the first thing that is no id or range. */
void cpu_set_read(struct cpu_set *set, const char *text);
void cpu_set_write(struct buffer *out, const struct cpu_set *set);

#endif

#include "core/model/cpu_set.h"

#include <inttypes.h>

#include "core/base/text.h"

void cpu_set_add_all(struct cpu_set *set, const struct cpu_set *other)
{
    for (size_t i = 0; i < CPU_SET_WORDS; i++)
        set->words[i] |= other->words[i];
}

void cpu_set_remove_all(struct cpu_set *set, const struct cpu_set *other)
{
    for (size_t i = 0; i < CPU_SET_WORDS; i++)
        set->words[i] &= ~other->words[i];
}

void cpu_set_keep_common(struct cpu_set *set, const struct cpu_set *other)
{
    for (size_t i = 0; i < CPU_SET_WORDS; i++)
        set->words[i] &= other->words[i];
}

uint32_t cpu_set_count(const struct cpu_set *set)
{
    uint32_t count = 0;

    for (size_t i = 0; i < CPU_SET_WORDS; i++)
        for (uint64_t word = set->words[i]; word; word &= word - 1)
            count++;
    return count;
}

uint32_t cpu_set_next(const struct cpu_set *set, uint32_t from)
{
    for (; from < CPU_LIMIT; from = (from / 64 + 1) * 64) {
        uint64_t rest = set->words[from / 64] >> from % 64;

        if (rest)
            return from + (uint32_t)__builtin_ctzll(rest);
    }
    return CPU_LIMIT;
}

/* Stops growing at CPU_LIMIT. */
static uint32_t read_id(const char **text)
{
    uint32_t id = 0;

    for (; text_is_digit(**text); (*text)++)
        id = MINIMUM(10 * id + (uint32_t)(**text - '0'), CPU_LIMIT);
    return id;
}

/* A word at a time, since a pod's annotation can name every CPU thousands of times. */
static void add_range(struct cpu_set *set, uint32_t first, uint32_t end)
{
    for (; first < end; first = (first / 64 + 1) * 64) {
        uint32_t width = MINIMUM(end - first, 64);

        set->words[first / 64] |= UINT64_MAX >> (64 - width) << first % 64;
    }
}

void cpu_set_read(struct cpu_set *set, const char *text)
{
    for (text += strspn(text, ", "); text_is_digit(*text); text += strspn(text, ", ")) {
        uint32_t first = read_id(&text);
        uint32_t last = first;

        if (text[0] == '-' && text_is_digit(text[1])) {
            text++;
            last = read_id(&text);
        }
        add_range(set, first, MINIMUM(last + 1, CPU_LIMIT));
    }
}

void cpu_set_write(struct buffer *out, const struct cpu_set *set)
{
    const char *separator = "";

    CPU_SET_EACH (cpu, set) {
        uint32_t first = cpu;

        while (cpu + 1 < CPU_LIMIT && cpu_set_has(set, cpu + 1))
            cpu++;
        buffer_printf(out, "%s%" PRIu32, separator, first);
        if (cpu > first)
            buffer_printf(out, "-%" PRIu32, cpu);
        separator = ",";
    }
}

/* text.h - small tests and conversions of strings, by Go's rules and in no locale. */
#ifndef TEPHRA_CORE_BASE_TEXT_H
#define TEPHRA_CORE_BASE_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "core/base/array.h"

static inline bool text_equal(const char *left, const char *right)
{
    return *left == *right && !strcmp(left, right);
}

static inline bool text_is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static inline bool text_starts_with(const char *text, const char *prefix)
{
    return !*prefix || (*text == *prefix && !strncmp(text, prefix, strlen(prefix)));
}

/* Copies the text to *room, and moves that past the copy. For texts that share a struct's block. */
static inline const char *text_put(char **room, const char *text)
{
    const char *copy = *room;

    *room = stpcpy(*room, text) + 1;
    return copy;
}

bool text_list_has(const struct text_list *list, const char *text);
/* The same, for a sorted list. */
bool text_list_search(const struct text_list *list, const char *text);
/* For ARRAY_SORT of a text_list. */
int text_list_order(const void *left, const void *right);
/* Splits at every `separator` and trims each part. Empty parts are kept. */
struct text_list text_split(struct arena *arena, const char *text, char separator);

/* An optional sign and decimal digits, nothing else. */
MUST_CHECK bool text_to_integer(const char *text, int64_t *value);
/* 1 t T true True TRUE, or 0 f F false False FALSE. */
MUST_CHECK bool text_to_boolean(const char *text, bool *value);

/* The candidate that is the fewest edits from `text`, or NULL if none is close. */
const char *text_nearest(const char *text, const struct text_list *candidates);

#endif

#include "core/base/text.h"

bool text_list_has(const struct text_list *list, const char *text)
{
    ARRAY_EACH (item, list)
        if (text_equal(*item, text))
            return true;
    return false;
}

bool text_list_search(const struct text_list *list, const char *text)
{
    return list->count && bsearch(&text, list->items, list->count, sizeof(text), text_list_order);
}

int text_list_order(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static bool is_space(char character)
{
    return character == ' ' || (character >= '\t' && character <= '\r');
}

struct text_list text_split(struct arena *arena, const char *text, char separator)
{
    struct text_list parts = {0};

    for (;;) {
        const char *next = strchr(text, separator);
        const char *end = next ? next : text + strlen(text);

        while (text < end && is_space(*text))
            text++;
        while (end > text && is_space(end[-1]))
            end--;
        ARENA_PUSH(arena, &parts, arena_copy_span(arena, text, (size_t)(end - text)));
        if (!next)
            return parts;
        text = next + 1;
    }
}

bool text_to_integer(const char *text, int64_t *value)
{
    int sign = *text == '-' ? -1 : 1;
    int64_t total = 0;

    text += *text == '-' || *text == '+';
    if (!*text)
        return false;
    for (; *text; text++)
        if (!text_is_digit(*text) || __builtin_mul_overflow(total, 10, &total) ||
            __builtin_add_overflow(total, sign * (*text - '0'), &total))
            return false;
    *value = total;
    return true;
}

bool text_to_boolean(const char *text, bool *value)
{
    static const char *const words[] = {"0",     "1",    "f",     "t",    "F",     "T",
                                        "false", "true", "False", "True", "FALSE", "TRUE"};

    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (text_equal(text, words[i])) {
            *value = i % 2;
            return true;
        }
    return false;
}

static int folded(char character)
{
    return character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character;
}

/* Levenshtein's distance, blind to case. */
static size_t edit_distance(const char *left, const char *right)
{
    size_t length = strlen(right);
    size_t *row = NEW_ARRAY(size_t, length + 1);

    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *left; left++) {
        size_t diagonal = row[0]++;

        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (folded(*left) != folded(right[j - 1]));
            size_t shifted = MINIMUM(row[j], row[j - 1]) + 1;

            diagonal = row[j];
            row[j] = MINIMUM(replaced, shifted);
        }
    }
    size_t distance = row[length];
    free(row);
    return distance;
}

const char *text_nearest(const char *text, const struct text_list *candidates)
{
    size_t best = MAXIMUM(strlen(text) / 3, 2) + 1;
    const char *nearest = NULL;

    ARRAY_EACH (candidate, candidates) {
        size_t distance = edit_distance(text, *candidate);

        if (distance < best) {
            best = distance;
            nearest = *candidate;
        }
    }
    return nearest;
}

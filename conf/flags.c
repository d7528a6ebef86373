#include "conf/flags.h"

#include <inttypes.h>
#include <math.h>

#include "core/base/buffer.h"
#include "core/base/quantity.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"

struct parser {
    struct arena *arena;
    const struct flag_binding_list *bindings;
    int64_t now_ms;
    struct flag_result *result;
};

/* A flag as found on the line. */
struct match {
    const struct flag *flag;
    void *values;
    const char *text; /* NULL unless the word holds the value too. */
};

union value {
    bool boolean;
    const char *text;
    unsigned choice;
    int64_t integer;
    double real;
    struct text_list list;
};

const char *flags_suggest(struct arena *arena, const char *prefix, const char *text,
                          const struct text_list *candidates)
{
    const char *nearest = text_nearest(text, candidates);

    return nearest ? arena_printf(arena, "; did you mean %s%s?", prefix, nearest) : "";
}

const char *flag_value_name(struct arena *arena, const struct flag *flag)
{
    static const char *const names[] = {
        [FLAG_TYPE_BOOLEAN] = "",          [FLAG_TYPE_TEXT] = "TEXT",
        [FLAG_TYPE_INTEGER] = "N",         [FLAG_TYPE_REAL] = "NUMBER",
        [FLAG_TYPE_DURATION] = "DURATION", [FLAG_TYPE_SIZE] = "SIZE",
        [FLAG_TYPE_TIME] = "TIME",         [FLAG_TYPE_LIST] = "LIST",
        [FLAG_TYPE_REPEATED] = "TEXT",
    };

    if (flag->type != FLAG_TYPE_CHOICE)
        return flag->value_name ? flag->value_name : names[flag->type];

    const char *joined = flag->choices[0];
    for (const char *const *choice = flag->choices + 1; *choice; choice++)
        joined = arena_printf(arena, "%s|%s", joined, *choice);
    return joined;
}

/* Go's durations stop at hours, which is awkward for history. */
static bool read_duration(struct arena *arena, const char *text, int64_t *duration_ms)
{
    const char *unit = strchr(text, 'd');
    int64_t days_as_hours_ms, rest_ms = 0;

    if (!unit)
        return duration_parse(text, duration_ms);

    int length = (int)(unit - text);
    return strspn(text, "0123456789.") == (size_t)length &&
           duration_parse(arena_printf(arena, "%.*sh", length, text), &days_as_hours_ms) &&
           (!unit[1] || (text_is_digit(unit[1]) && duration_parse(unit + 1, &rest_ms))) &&
           !__builtin_mul_overflow(days_as_hours_ms, 24, duration_ms) &&
           !__builtin_add_overflow(*duration_ms, rest_ms, duration_ms);
}

static bool read_size(struct arena *arena, const char *text, int64_t *size_bytes)
{
    char *number = arena_copy_text(arena, text);
    size_t length = strlen(number);
    struct quantity quantity;

    if (length && number[length - 1] == 'B')
        number[--length] = '\0';
    /* 500m is half a byte to Kubernetes, and never what its writer meant. */
    if (!length || strchr("mun", number[length - 1]))
        return false;
    if (number[length - 1] == 'K')
        number[length - 1] = 'k';
    if (!quantity_parse(number, &quantity))
        return false;
    *size_bytes = quantity_units(quantity);
    return true;
}

static bool read_time(const struct parser *parser, const char *text, int64_t *time_ms)
{
    int64_t ago_ms;

    if (time_parse(text, time_ms) ||
        time_parse(arena_printf(parser->arena, "%sT00:00:00Z", text), time_ms))
        return true;
    if (!read_duration(parser->arena, text, &ago_ms) || ago_ms < 0)
        return false;
    *time_ms = parser->now_ms - MINIMUM(ago_ms, parser->now_ms);
    return true;
}

static bool read_real(const char *text, double *real)
{
    char *end;

    *real = strtod(text, &end);
    return end != text && !*end && isfinite(*real);
}

static bool read_choice(const struct flag *flag, const char *text, unsigned *choice)
{
    for (unsigned i = 0; flag->choices[i]; i++)
        if (text_equal(text, flag->choices[i])) {
            *choice = i;
            return true;
        }
    return false;
}

static void extend_list(struct arena *arena, const char *text, struct text_list *list)
{
    struct text_list parts = text_split(arena, text, ',');

    ARRAY_EACH (part, &parts)
        if (**part)
            ARENA_PUSH(arena, list, *part);
}

/* Returns what the text should have been, or NULL if it is good. */
static const char *read_value(const struct parser *parser, const struct flag *flag,
                              const char *text, void *value)
{
    struct arena *arena = parser->arena;

    switch (flag->type) {
    case FLAG_TYPE_BOOLEAN:
        return text_to_boolean(text, value) ? NULL : "true or false";
    case FLAG_TYPE_TEXT:
        *(const char **)value = text;
        return NULL;
    case FLAG_TYPE_CHOICE:
        if (read_choice(flag, text, value))
            return NULL;
        return arena_printf(arena, "one of %s", flag_value_name(arena, flag));
    case FLAG_TYPE_INTEGER:
        return text_to_integer(text, value) ? NULL : "a whole number";
    case FLAG_TYPE_REAL:
        return read_real(text, value) ? NULL : "a number";
    case FLAG_TYPE_DURATION:
        return read_duration(arena, text, value) ? NULL : "a duration, such as 90s, 2h or 7d";
    case FLAG_TYPE_SIZE:
        return read_size(arena, text, value) ? NULL : "a size, such as 500Mi or 10Gi";
    case FLAG_TYPE_TIME:
        if (read_time(parser, text, value))
            return NULL;
        return "a time, such as 2026-01-31T09:00:00Z, 2026-01-31 or 2h (ago)";
    case FLAG_TYPE_LIST:
        extend_list(arena, text, value);
        return NULL;
    case FLAG_TYPE_REPEATED:
        ARENA_PUSH(arena, (struct text_list *)value, text);
        return NULL;
    }
    return NULL;
}

static bool check_minimum(const struct flag *flag, const void *value, struct error *error)
{
    bool bounded = flag->type == FLAG_TYPE_INTEGER || flag->type == FLAG_TYPE_DURATION ||
                   flag->type == FLAG_TYPE_SIZE || (flag->type == FLAG_TYPE_TIME && flag->minimum);

    if (!bounded || *(const int64_t *)value >= flag->minimum)
        return true;
    if (flag->type == FLAG_TYPE_TIME)
        return error_set(error, ERROR_USAGE, "--%s must be after %s", flag->name,
                         time_format(flag->minimum - 1).text);
    if (flag->type == FLAG_TYPE_DURATION)
        return error_set(error, ERROR_USAGE, "--%s must be at least %s", flag->name,
                         duration_format(flag->minimum).text);
    return error_set(error, ERROR_USAGE, "--%s must be at least %" PRId64, flag->name,
                     flag->minimum);
}

/* With `first`, a list forgets its default. */
static bool store(const struct parser *parser, const struct match *match, bool first,
                  struct error *error)
{
    const struct flag *flag = match->flag;
    union value discarded = {.list = {0}};
    void *value = flag->discard ? (void *)&discarded : (char *)match->values + flag->offset;

    if (first && (flag->type == FLAG_TYPE_LIST || flag->type == FLAG_TYPE_REPEATED))
        *(struct text_list *)value = (struct text_list){0};

    const char *expected = read_value(parser, flag, match->text, value);
    if (expected)
        return error_set(error, ERROR_USAGE, "--%s: \"%.200s\" is not %s", flag->name, match->text,
                         expected);
    return check_minimum(flag, value, error);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarators. */
#define EACH_FLAG(binding, entry, parser)                      \
    ARRAY_EACH (binding, (parser)->bindings)                   \
        for (const struct flag *entry = binding->table->flags; \
             entry < binding->table->flags + binding->table->count; entry++)
/* NOLINTEND(bugprone-macro-parentheses) */

static void describe_unknown(const struct parser *parser, const char *word, const char *name,
                             struct error *error)
{
    struct text_list names = {0};

    EACH_FLAG (binding, flag, parser)
        if (flag->name[1] && strlen(name) > 1)
            ARENA_PUSH(parser->arena, &names, flag->name);
    error_format(error, ERROR_USAGE, "unknown flag %.*s%s", (int)MINIMUM(strcspn(word, "="), 200),
                 word, flags_suggest(parser->arena, "--", name, &names));
}

static bool find(const struct parser *parser, const char *word, struct match *match,
                 struct error *error)
{
    bool single_dash = word[1] != '-';
    const char *start = word + (single_dash ? 1 : 2);
    size_t length = strcspn(start, "=");
    char *name = arena_copy_span(parser->arena, start, length);

    for (char *underscore = name; (underscore = strchr(underscore, '_'));)
        *underscore = '-';
    EACH_FLAG (binding, flag, parser)
        if (text_equal(flag->name, name)) {
            *match =
                (struct match){flag, binding->values, start[length] ? start + length + 1 : NULL};
            return true;
        }
    EACH_FLAG (binding, flag, parser)
        if (single_dash && flag->letter == start[0]) {
            const char *rest = start + 1;

            *match = (struct match){flag, binding->values, *rest ? rest + (*rest == '=') : NULL};
            return true;
        }
    describe_unknown(parser, word, name, error);
    return false;
}

/* Reads the flag at *index, and moves on to its value if that is the next word. */
static bool take_flag(const struct parser *parser, const struct text_list *words, uint32_t *index,
                      struct error *error)
{
    struct match match;

    if (!find(parser, words->items[*index], &match, error))
        return false;
    if (!match.text && match.flag->type == FLAG_TYPE_BOOLEAN)
        match.text = "true";
    if (!match.text && *index + 1 == words->count)
        return error_set(error, ERROR_USAGE, "--%s needs a value: %s", match.flag->name,
                         flag_value_name(parser->arena, match.flag));
    if (!match.text)
        match.text = words->items[++*index];

    bool first = !text_list_has(&parser->result->given, match.flag->name);
    if (first)
        ARENA_PUSH(parser->arena, &parser->result->given, match.flag->name);
    return store(parser, &match, first, error);
}

bool flags_parse(struct arena *arena, const struct flag_binding_list *bindings,
                 const struct text_list *words, int64_t now_ms, struct flag_result *result,
                 struct error *error)
{
    const struct parser parser = {arena, bindings, now_ms, result};
    bool flags_ended = false;

    *result = (struct flag_result){0};
    EACH_FLAG (binding, flag, &parser)
        if (flag->initial &&
            !store(&parser, &(struct match){flag, binding->values, flag->initial}, true, error))
            return false;

    for (uint32_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];

        if (flags_ended || word[0] != '-' || !word[1])
            ARENA_PUSH(arena, &result->operands, word);
        else if (text_equal(word, "--"))
            flags_ended = true;
        else if (!take_flag(&parser, words, &i, error))
            return false;
    }

    EACH_FLAG (binding, flag, &parser)
        if (flag->required && !text_list_has(&result->given, flag->name))
            return error_set(error, ERROR_USAGE, "--%s %s is required", flag->name,
                             flag_value_name(arena, flag));
    return true;
}

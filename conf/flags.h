/* flags.h - a command line, read by tables into the members of a struct.
 *
 * The syntax is that of Go's pflag, which vc-scheduler uses: --name=value or --name value; a
 * boolean takes a value only after `=`; `_` equals `-`; -n value, -nvalue and -n=value; `--` ends
 * the flags, and operands may stand anywhere. As in klog, one dash will do for a long name too.
 *
 *     static const struct flag export_flags[] = {
 *         {"since", FLAG_TIME(struct export_options, since_ms), .help = "Skip what is older"},
 *         {"namespace", FLAG_TEXT(struct export_options, namespace), .letter = 'n',
 *          .value_name = "NS", .initial = "default", .help = "Only this namespace"},
 *     }; */
#ifndef TEPHRA_CONF_FLAGS_H
#define TEPHRA_CONF_FLAGS_H

#include "core/base/array.h"
#include "core/base/error.h"

enum flag_type {
    FLAG_TYPE_BOOLEAN,
    FLAG_TYPE_TEXT,
    FLAG_TYPE_CHOICE,
    FLAG_TYPE_INTEGER,
    FLAG_TYPE_REAL,
    FLAG_TYPE_DURATION,
    FLAG_TYPE_SIZE,
    FLAG_TYPE_TIME,
    FLAG_TYPE_LIST,
    FLAG_TYPE_REPEATED,
};

struct flag {
    const char *name;
    size_t offset;
    const char *const *choices; /* Ends in NULL. */
    const char *help;           /* A sentence without its full stop. */
    const char *value_name; /* For help; each type has a default. FILE, DIR and PATH complete. */
    const char *initial;    /* The default, as a user would write it. NULL: left as it is. */
    int64_t minimum;        /* Of an integer, a duration or a size; of a time, unless 0. */
    enum flag_type type;
    char letter;
    bool required;
    bool discard; /* The value is checked, and stored nowhere. */
};

/* Each of these fails to compile unless the member has the type named. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and members. */
#define FLAG_MEMBER(kind, member_type, owner, member)                              \
    .type = FLAG_TYPE_##kind, .offset = _Generic(((owner *)0)->member, member_type \
                                                 : offsetof(owner, member))
/* NOLINTEND(bugprone-macro-parentheses) */

#define FLAG_BOOLEAN(owner, member) FLAG_MEMBER(BOOLEAN, bool, owner, member)
#define FLAG_TEXT(owner, member) FLAG_MEMBER(TEXT, const char *, owner, member)
/* An enum member gets the position of the word: FLAG_CHOICE(owner, format, "jsonl", "csv"). */
#define FLAG_CHOICE(owner, member, ...)                                            \
    FLAG_MEMBER(CHOICE, unsigned, owner, member), .choices = (const char *const[]) \
    {                                                                              \
        __VA_ARGS__, NULL                                                          \
    }
#define FLAG_INTEGER(owner, member) FLAG_MEMBER(INTEGER, int64_t, owner, member)
#define FLAG_REAL(owner, member) FLAG_MEMBER(REAL, double, owner, member)
/* Milliseconds, from a Go duration, which may begin with days: 7d, 1d12h, 250ms. */
#define FLAG_DURATION(owner, member) FLAG_MEMBER(DURATION, int64_t, owner, member)
/* Bytes, from a quantity with or without a B: 512Mi, 10GiB, 2GB. */
#define FLAG_SIZE(owner, member) FLAG_MEMBER(SIZE, int64_t, owner, member)
/* Milliseconds since 1970, from RFC 3339, a date (its start, in UTC) or a duration ago. */
#define FLAG_TIME(owner, member) FLAG_MEMBER(TIME, int64_t, owner, member)
/* A time for which 0 stands for "not given", and so cannot be given. */
#define FLAG_END_TIME(owner, member) FLAG_TIME(owner, member), .minimum = 1
/* Both may be given many times; a list is also split at commas. */
#define FLAG_LIST(owner, member) FLAG_MEMBER(LIST, struct text_list, owner, member)
#define FLAG_REPEATED(owner, member) FLAG_MEMBER(REPEATED, struct text_list, owner, member)

struct flag_table {
    const char *title; /* Its heading in help. */
    const struct flag *flags;
    size_t count;
};

#define FLAG_TABLE(title, flags)      \
    {                                 \
        title, flags, COUNT_OF(flags) \
    }

/* A table, and the struct that its offsets refer to. */
struct flag_binding {
    const struct flag_table *table;
    void *values;
};

struct flag_binding_list ARRAY_OF(struct flag_binding);

struct flag_result {
    struct text_list operands;
    struct text_list given; /* The name of each flag that was there, once. */
};

/* Stores the defaults, then reads `words`. Texts borrow from the words or live in the arena.
 * Every failure is ERROR_USAGE. */
MUST_CHECK bool flags_parse(struct arena *arena, const struct flag_binding_list *bindings,
                            const struct text_list *words, int64_t now_ms,
                            struct flag_result *result, struct error *error);

/* What help shows for the value: "DURATION", "jsonl|csv", or "" for a boolean. */
const char *flag_value_name(struct arena *arena, const struct flag *flag);

/* "; did you mean PREFIXNAME?" for the nearest candidate, or "" if none is near. */
const char *flags_suggest(struct arena *arena, const char *prefix, const char *text,
                          const struct text_list *candidates);

#endif

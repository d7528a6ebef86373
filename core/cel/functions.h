/* functions.h - CEL's operators and functions, as tables of overloads.
 *
 * To add a function, add a row to one of the tables. It must charge the run for whatever grows with
 * its arguments, before it does the work. */
#ifndef TEPHRA_CORE_CEL_FUNCTIONS_H
#define TEPHRA_CORE_CEL_FUNCTIONS_H

#include "core/cel/value.h"
#include "core/model/pattern.h"

enum cel_style {
    CEL_FUNCTION = 1, /* f(a, b), or an operator. */
    CEL_METHOD = 2,   /* a.f(b) */
    CEL_EITHER = CEL_FUNCTION | CEL_METHOD,
};

struct cel_call {
    struct cel_run *run;
    struct cel_value arguments[4]; /* The receiver first. None is an error. */
    uint32_t count;
    int variant;                   /* The overload's. */
    const struct pattern *pattern; /* Compiled beforehand, or NULL. */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order in which rows read. */
struct cel_overload {
    const char *name;
    enum cel_style style;
    /* A letter for each argument: bool, int, uint, double, string, list, map, optional, quantity,
     * version, or * for any. */
    const char *signature;
    struct cel_value (*function)(const struct cel_call *call);
    int variant; /* Tells apart the rows that share a function. */
};

struct cel_overloads ARRAY_OF(const struct cel_overload *);

/* Each ends with a row without a name. */
extern const struct cel_overload CEL_OPERATORS[];
extern const struct cel_overload CEL_CONVERSIONS[];
extern const struct cel_overload CEL_STRING_FUNCTIONS[];
extern const struct cel_overload CEL_LIST_FUNCTIONS[];
extern const struct cel_overload CEL_KUBERNETES_FUNCTIONS[];

struct cel_overloads cel_overloads_find(struct arena *arena, const char *name, enum cel_style style,
                                        uint32_t argument_count);
/* Calls the first that suits the arguments' types. */
struct cel_value cel_overloads_call(const struct cel_overloads *overloads, struct cel_call *call);

/* `left + right`, for two numbers of one type. */
struct cel_value cel_add_numbers(struct cel_value left, struct cel_value right);
/* NULL if it is invalid or too large. */
struct pattern *cel_pattern_create(struct arena *arena, struct cel_value source);

#endif

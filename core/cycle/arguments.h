/* arguments.h - the arguments and switches of plugins and actions.
 *
 * As in Volcano, an argument of the wrong type keeps its default; checking a conf reports it. */
#ifndef TEPHRA_CORE_CYCLE_ARGUMENTS_H
#define TEPHRA_CORE_CYCLE_ARGUMENTS_H

#include "core/conf_check.h"

enum argument_type {
    ARGUMENT_INTEGER,
    ARGUMENT_REAL,    /* Or an integer. */
    ARGUMENT_BOOLEAN, /* Or a string such as "true". */
    ARGUMENT_TEXT,
    ARGUMENT_DURATION, /* A Go duration, as a string. */
    ARGUMENT_OTHER,    /* The plugin's check() looks at it. */
};

/* A table of them ends with a row without a name. A name that ends in a dot is a prefix. */
struct argument {
    const char *name;
    enum argument_type type;
};

/* Integers are clamped to 32 bits, so that products of weights and scores stay exact. */
int64_t argument_integer(const struct doc *arguments, const char *name, int64_t otherwise);
double argument_real(const struct doc *arguments, const char *name, double otherwise);
bool argument_boolean(const struct doc *arguments, const char *name, bool otherwise);
int64_t argument_duration_ms(const struct doc *arguments, const char *name, int64_t otherwise);

enum plugin_switch {
    SWITCH_JOB_ORDER,
    SWITCH_JOB_READY,
    SWITCH_JOB_PIPELINED,
    SWITCH_JOB_ENQUEUED,
    SWITCH_JOB_STARVING,
    SWITCH_TASK_ORDER,
    SWITCH_QUEUE_ORDER,
    SWITCH_PREEMPTABLE,
    SWITCH_RECLAIMABLE,
    SWITCH_PREEMPTIVE,
    SWITCH_PREDICATE,
    SWITCH_BEST_NODE,
    SWITCH_NODE_ORDER,
    SWITCH_TARGET_JOB,
    SWITCH_RESERVED_NODES,
    SWITCH_VICTIM,
    SWITCH_OVERUSED,
    SWITCH_ALLOCATABLE,
    SWITCH_HYPER_NODE_ORDER,
    SWITCH_HYPER_NODE_GRADIENT,
    SWITCH_SUB_JOB_READY,
    SWITCH_SUB_JOB_PIPELINED,
    SWITCH_SUB_JOB_ORDER,
    SWITCH_HIERARCHY, /* From here on they are off by default. */
    SWITCH_CLUSTER_ORDER,
    SWITCH_COUNT,
};

extern const char *const SWITCH_NAMES[SWITCH_COUNT];

/* The switches of a plugin's entry in a conf, as bits. */
uint32_t switches_read(const struct doc *entry);

static inline bool switch_is_on(uint32_t switches, enum plugin_switch which)
{
    return switches >> which & 1;
}

/* Collects what is wrong with a conf. */
struct checker {
    struct arena *arena;
    struct finding_list *findings;
    bool invalid;
};

/* `where` gives the line. */
void checker_report(struct checker *checker, enum severity severity, const struct doc *where,
                    const char *format, ...) PRINTF_LIKE(4);
/* Reports `name` as unknown, with the nearest of the known names. */
void checker_report_unknown(struct checker *checker, enum severity severity,
                            const struct doc *where, const char *what, const char *name,
                            const struct text_list *known);
/* Reports the unknown and the ill-typed members of a map of arguments. */
void checker_check_arguments(struct checker *checker, const struct doc *arguments,
                             const struct argument *table);

#endif

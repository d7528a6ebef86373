#include "core/cycle/arguments.h"

#include <stdarg.h>
#include <stdio.h>

#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/model/model.h"

const char *const SWITCH_NAMES[SWITCH_COUNT] = {
    [SWITCH_JOB_ORDER] = "enableJobOrder",
    [SWITCH_JOB_READY] = "enableJobReady",
    [SWITCH_JOB_PIPELINED] = "enableJobPipelined",
    [SWITCH_JOB_ENQUEUED] = "enableJobEnqueued",
    [SWITCH_JOB_STARVING] = "enableJobStarving",
    [SWITCH_TASK_ORDER] = "enableTaskOrder",
    [SWITCH_QUEUE_ORDER] = "enableQueueOrder",
    [SWITCH_PREEMPTABLE] = "enablePreemptable",
    [SWITCH_RECLAIMABLE] = "enableReclaimable",
    [SWITCH_PREEMPTIVE] = "enablePreemptive",
    [SWITCH_PREDICATE] = "enablePredicate",
    [SWITCH_BEST_NODE] = "enableBestNode",
    [SWITCH_NODE_ORDER] = "enableNodeOrder",
    [SWITCH_TARGET_JOB] = "enableTargetJob",
    [SWITCH_RESERVED_NODES] = "enableReservedNodes",
    [SWITCH_VICTIM] = "enabledVictim",
    [SWITCH_OVERUSED] = "enabledOverused",
    [SWITCH_ALLOCATABLE] = "enabledAllocatable",
    [SWITCH_HYPER_NODE_ORDER] = "enabledHyperNodeOrder",
    [SWITCH_HYPER_NODE_GRADIENT] = "enabledHyperNodeGradient",
    [SWITCH_SUB_JOB_READY] = "enabledSubJobReady",
    [SWITCH_SUB_JOB_PIPELINED] = "enabledSubJobPipelined",
    [SWITCH_SUB_JOB_ORDER] = "enabledSubJobOrder",
    [SWITCH_HIERARCHY] = "enableHierarchy",
    [SWITCH_CLUSTER_ORDER] = "enabledClusterOrder",
};

uint32_t switches_read(const struct doc *entry)
{
    uint32_t switches = 0;

    for (uint32_t which = 0; which < SWITCH_COUNT; which++)
        if (doc_boolean(doc_get(entry, SWITCH_NAMES[which]), which < SWITCH_HIERARCHY))
            switches |= UINT32_C(1) << which;
    return switches;
}

int64_t argument_integer(const struct doc *arguments, const char *name, int64_t otherwise)
{
    const struct doc *value = doc_get(arguments, name);

    return doc_is(value, DOC_INTEGER) ? doc_int32(value, 0) : otherwise;
}

double argument_real(const struct doc *arguments, const char *name, double otherwise)
{
    return doc_real(doc_get(arguments, name), otherwise);
}

bool argument_boolean(const struct doc *arguments, const char *name, bool otherwise)
{
    const struct doc *value = doc_get(arguments, name);
    bool spelt;

    return text_to_boolean(doc_text(value), &spelt) ? spelt : doc_boolean(value, otherwise);
}

int64_t argument_duration_ms(const struct doc *arguments, const char *name, int64_t otherwise)
{
    int64_t duration_ms;

    return duration_parse(doc_text(doc_get(arguments, name)), &duration_ms) ? duration_ms
                                                                            : otherwise;
}

void checker_report(struct checker *checker, enum severity severity, const struct doc *where,
                    const char *format, ...)
{
    char message[512];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    checker->invalid |= severity == SEVERITY_ERROR;
    ARENA_PUSH(checker->arena, checker->findings,
               {severity, where ? where->line : 0, arena_copy_text(checker->arena, message)});
}

void checker_report_unknown(struct checker *checker, enum severity severity,
                            const struct doc *where, const char *what, const char *name,
                            const struct text_list *known)
{
    const char *nearest = strlen(name) < 200 ? text_nearest(name, known) : NULL;

    checker_report(checker, severity, where, "unknown %s \"%.200s\"%s%s%s", what, name,
                   nearest ? "; did you mean \"" : "", nearest ? nearest : "",
                   nearest ? "\"?" : "");
}

static const struct argument *find_argument(const struct argument *table, const char *name)
{
    for (; table && table->name; table++) {
        bool is_prefix = table->name[strlen(table->name) - 1] == '.';

        if (is_prefix ? text_starts_with(name, table->name) : text_equal(name, table->name))
            return table;
    }
    return NULL;
}

/* NULL if the value will do. */
static const char *expectation(enum argument_type type, const struct doc *value)
{
    int64_t duration_ms;
    bool boolean;

    switch (type) {
    case ARGUMENT_INTEGER:
        return doc_is(value, DOC_INTEGER) ? NULL : "an integer";
    case ARGUMENT_REAL:
        return doc_is(value, DOC_INTEGER) || doc_is(value, DOC_REAL) ? NULL : "a number";
    case ARGUMENT_BOOLEAN:
        return doc_is(value, DOC_BOOLEAN) || text_to_boolean(doc_text(value), &boolean)
                   ? NULL
                   : "true or false";
    case ARGUMENT_TEXT:
        return doc_is(value, DOC_STRING) ? NULL : "a string";
    case ARGUMENT_DURATION:
        return duration_parse(doc_text(value), &duration_ms) ? NULL : "a duration such as 5m";
    default:
        return NULL;
    }
}

void checker_check_arguments(struct checker *checker, const struct doc *arguments,
                             const struct argument *table)
{
    struct text_list known = {0};

    for (const struct argument *row = table; row && row->name; row++)
        ARENA_PUSH(checker->arena, &known, row->name);
    DOC_EACH_MEMBER (member, arguments) {
        const struct argument *argument = find_argument(table, member->key);
        const char *expected = argument ? expectation(argument->type, &member->value) : NULL;

        if (!argument)
            checker_report_unknown(checker, SEVERITY_IGNORED, &member->value, "argument",
                                   member->key, &known);
        else if (expected)
            checker_report(checker, SEVERITY_IGNORED, &member->value,
                           "argument \"%s\" must be %s, so its default applies", member->key,
                           expected);
    }
}

#include <strings.h>

#include "core/base/text.h"
#include "tools/cli/command.h"
#include "tools/cli/explain/findings.h"
#include "tools/cli/history/output.h"

static const struct flag explain_flags[] = {
    {"namespace", FLAG_TEXT(struct question, namespace), .letter = 'n', .value_name = "NS",
     .initial = "default", .help = "The namespace of a pod, a PodGroup or a job"},
    {"cycle", FLAG_INTEGER(struct question, moment.cycle), .minimum = 1,
     .help = "As things stood when this cycle had been decided"},
    {"at", FLAG_END_TIME(struct question, moment.time_ms), .help = "As things stood at this time"},
};

/* Besides each kind's name and its plural, as kubectl has them. */
static const char *const SHORT_NAMES[TOPIC_COUNT] = {
    [TOPIC_POD] = "po",  [TOPIC_GROUP] = "pg", [TOPIC_JOB] = "vcjob",
    [TOPIC_QUEUE] = "q", [TOPIC_NODE] = "no",  [TOPIC_CYCLE] = "cycle",
};

/* Owners that are not named after jobs. Any kind that ends in "job" is one too. */
static const char *const OWNER_KINDS[][2] = {{"deployment", "deploy"}, {"replicaset", "rs"},
                                             {"statefulset", "sts"},   {"daemonset", "ds"},
                                             {"cronjob", "cj"},        {"raycluster", ""},
                                             {"jobset", ""},           {"sparkapplication", ""}};

static const char *owner_kind(struct arena *arena, const char *kind)
{
    const size_t length = strlen(kind);
    const char *singular =
        arena_copy_span(arena, kind, length - (length && kind[length - 1] == 's'));

    for (size_t index = 0; length && index < COUNT_OF(OWNER_KINDS); index++)
        if (!strcasecmp(singular, OWNER_KINDS[index][0]) ||
            !strcasecmp(kind, OWNER_KINDS[index][1]))
            return OWNER_KINDS[index][0];
    return strlen(singular) > 3 && !strcasecmp(singular + strlen(singular) - 3, "job") ? singular
                                                                                       : NULL;
}

static bool read_topic(struct arena *arena, const char *word, struct question *question,
                       struct error *error)
{
    const char *kind = arena_copy_span(arena, word, strcspn(word, ".")); /* Without an API group. */
    enum topic *topic = &question->topic;
    struct text_list names = {0};

    for (*topic = 0; *topic < TOPIC_COUNT; ++*topic) {
        if (!strcasecmp(kind, TOPIC_NAMES[*topic]) || !strcasecmp(kind, SHORT_NAMES[*topic]) ||
            !strcasecmp(kind, arena_printf(arena, "%ss", TOPIC_NAMES[*topic])))
            return true;
        ARENA_PUSH(arena, &names, TOPIC_NAMES[*topic]);
    }
    *topic = TOPIC_JOB;
    question->owner_kind = owner_kind(arena, kind);
    return question->owner_kind ||
           error_set(error, ERROR_USAGE, "\"%s\" is not pod, podgroup, job, queue, node or cycle%s",
                     word, flags_suggest(arena, "", kind, &names));
}

/* KIND/NAME, KIND NAME, or either with NAMESPACE/NAME, which is how findings name things. */
static bool read_question(const struct invocation *call, struct question *question,
                          struct error *error)
{
    const struct text_list *words = &call->operands;
    const char *whole = words->count == 1
                            ? words->items[0]
                            : arena_printf(call->arena, "%s/%s", words->items[0], words->items[1]);
    const struct text_list parts = text_split(call->arena, whole, '/');

    if (question->moment.cycle && question->moment.time_ms)
        return error_set(error, ERROR_USAGE, "give --cycle or --at, not both");
    if (parts.count < 2 || parts.count > 3 || text_list_has(&parts, ""))
        return error_set(error, ERROR_USAGE, "\"%s\" is not KIND/NAME, such as job/train", whole);
    if (!read_topic(call->arena, parts.items[0], question, error))
        return false;
    question->name = parts.items[parts.count - 1];
    if (question->topic >= TOPIC_QUEUE) {
        question->namespace = "";
        return parts.count == 2 ||
               error_set(error, ERROR_USAGE, "a %s has no namespace", TOPIC_NAMES[question->topic]);
    }
    if (parts.count == 2)
        return true;
    if (invocation_has_flag(call, "namespace") && !text_equal(question->namespace, parts.items[1]))
        return error_set(error, ERROR_USAGE, "\"%s\" is not in namespace %s", whole,
                         question->namespace);
    question->namespace = parts.items[1];
    return true;
}

struct answer {
    const struct invocation *call;
    struct doc finding;
};

static bool find_answer(struct history *history, void *context, struct error *error)
{
    struct answer *answer = context;

    return explain(history, answer->call->options, answer->call->arena, &answer->finding, error);
}

static bool explain_answer(struct invocation *call, struct doc *finding, struct error *error)
{
    static struct core *left_to_exit; /* Here a leak checker does not take it for lost. */
    struct question *question = call->options;
    struct answer answer = {.call = call};

    question->spent = &left_to_exit;
    if (!read_question(call, question, error) ||
        !history_run(&call->journals, call->now_ms, find_answer, &answer, error))
        return false;
    *finding = answer.finding;
    return true;
}

static bool explain_print(struct invocation *call, const struct doc *finding, struct error *error)
{
    struct question asked;

    if (!read_topic(call->arena, doc_text(doc_get(finding, "kind")), &asked, error))
        return false;
    if (call->output == OUTPUT_JSON)
        output_json(finding);
    else
        finding_print(call->arena, asked.topic, finding);
    return true;
}

static const struct flag_table table = FLAG_TABLE("Flags", explain_flags);

const struct command explain_command = {
    .name = "explain",
    .summary = "Say why a job waits, or who evicted a pod",
    .description =
        "KIND is pod, podgroup, job, queue, node or cycle. The object may be long gone. A job is "
        "whatever owns a PodGroup; deployment, rayjob and the like name one kind of owner. A cycle "
        "is named by its number or by \"last\".\n"
        "Details come from deciding the cycle again, and a remedy is given only if the job was "
        "seen to "
        "start with it. If the decisions about it no longer reproduce, the recorded facts are "
        "given alone.",
    .examples = {{"Why is my job pending?", "tephra explain job/train -n ml"},
                 {"Who evicted this pod?", "tephra explain pod/train-worker-3 -n ml"},
                 {"What held it up last night?", "tephra explain job/ml/train --at 9h"},
                 {"Who has the queue's quota?", "tephra explain queue/research"}},
    .operands = "KIND/NAME",
    .minimum_operands = 1,
    .maximum_operands = 2,
    .journal = JOURNAL_FLAG_MANY,
    .output = true,
    .flags = &table,
    .options_size = sizeof(struct question),
    .answer = explain_answer,
    .print = explain_print,
};

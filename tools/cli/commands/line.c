/* line.c - the commands `jobs` and `queues`. */
#include "replay/line/line.h"

#include "core/base/rows.h"
#include "core/base/text.h"
#include "tools/cli/command.h"
#include "tools/cli/explain/tables.h"
#include "tools/cli/history/output.h"
#include "tools/cli/history/scope.h"

#define INDENT_LIMIT 40

#define TIME_FLAGS(since_help)                                                               \
    {"at", FLAG_END_TIME(struct line_request, range.at_ms),                                  \
     .help = "As things stood at this time"},                                                \
        {"since", FLAG_END_TIME(struct line_request, range.since_ms), .help = (since_help)}, \
    {                                                                                        \
        "until", FLAG_END_TIME(struct line_request, range.until_ms),                         \
            .help = "End the range at this time"                                             \
    }

static const struct flag jobs_flags[] = {
    {"namespace", FLAG_TEXT(struct line_request, namespace), .letter = 'n', .value_name = "NS",
     .help = "Only this namespace"},
    {"queue", FLAG_TEXT(struct line_request, queue), .value_name = "QUEUE",
     .help = "Only this queue, and those below it"},
    TIME_FLAGS("Also list the jobs that have waited since this time, and no longer do"),
};

static const struct flag queues_flags[] = {
    TIME_FLAGS("Also count what has started, finished and been evicted since this time"),
};

struct line_work {
    line_finder *find;
    const struct invocation *call;
    struct doc *answer;
};

static bool find(struct history *history, void *context, struct error *error)
{
    const struct line_work *work = context;

    return work->find(history, work->call->options, work->call->arena, work->answer, error);
}

static bool jobs_answer(struct invocation *call, struct doc *answer, struct error *error)
{
    return history_run(&call->journals, call->now_ms, find,
                       &(struct line_work){line_of_jobs, call, answer}, error);
}

static bool queues_answer(struct invocation *call, struct doc *answer, struct error *error)
{
    return history_run(&call->journals, call->now_ms, find,
                       &(struct line_work){line_of_queues, call, answer}, error);
}

static void print_table(struct arena *arena, const struct doc *answer, const struct doc *rows,
                        const char *columns)
{
    if (doc_get(answer, "shadow"))
        terminal_line(STYLE_WARNING, "This is a dry run: order, shares and reasons are tephra's, "
                                     "and another scheduler acts.");
    if (doc_count(rows))
        terminal_newline();
    table_print(arena, NULL, rows, columns);
    output_warn_of_gaps(answer);
}

/* With the cells that join several fields. */
static struct doc job_row(struct arena *arena, const struct doc *job)
{
    struct doc row = doc_copy(arena, job);

    put_text(arena, &row, "job",
             arena_printf(arena, "%s/%s", cell_text(arena, job, "namespace"),
                          cell_text(arena, job, "job")));
    put_text(arena, &row, "place",
             doc_get(job, "place") ? arena_printf(arena, "%s of %s", cell_text(arena, job, "place"),
                                                  cell_text(arena, job, "places"))
                                   : "-");
    if (doc_get(job, "estimated_start"))
        put_text(arena, &row, "estimated_start",
                 arena_printf(arena, "%s, by %s", cell_text(arena, job, "estimated_start"),
                              cell_text(arena, job, "estimate_rests_on")));
    return row;
}

static bool jobs_print(struct invocation *call, const struct doc *answer, struct error *error)
{
    struct arena *arena = call->arena;
    struct doc rows = DOC_EMPTY_LIST;

    (void)error;
    if (call->output == OUTPUT_JSON) {
        output_json(answer);
        return true;
    }
    DOC_EACH_ITEM (job, doc_get(answer, "jobs"))
        doc_push(arena, &rows, job_row(arena, job));
    terminal_line(STYLE_BOLD, "%s %s%s.", rows.count ? counted(arena, rows.count, "job") : "No job",
                  doc_get(answer, "since") ? "waited" : "waiting", scope_text(arena, answer));
    print_table(arena, answer, &rows,
                "QUEUE=queue,>PLACE=place,JOB=job,STATE=state,>AGE=age_ms,>WAITED=waited_ms,"
                "ESTIMATED START=estimated_start,REASON=reason,DETAIL=message");
    return true;
}

/* A row for each resource. The first has the queue's own cells too. */
static void add_queue_rows(struct arena *arena, const struct doc *queue, struct doc *rows)
{
    const int indent = (int)MINIMUM(2 * doc_integer(doc_get(queue, "depth"), 0), INDENT_LIMIT);
    const struct doc *resources = doc_get(queue, "resources");
    struct doc row = doc_copy(arena, queue);

    put_text(arena, &row, "name",
             arena_printf(arena, "%*s%s%s", indent, "", cell_text(arena, queue, "name"),
                          text_equal(cell_text(arena, queue, "state"), "open") ? "" : " (closed)"));
    if (!doc_count(resources))
        doc_push(arena, rows, row);
    DOC_EACH_ITEM (resource, resources) {
        DOC_EACH_MEMBER (member, resource)
            doc_put(arena, &row, member->key, member->value);
        doc_push(arena, rows, row);
        row = DOC_EMPTY_MAP;
    }
}

static bool queues_print(struct invocation *call, const struct doc *answer, struct error *error)
{
    const struct doc *queues = doc_get(answer, "queues");
    struct arena *arena = call->arena;
    struct doc rows = DOC_EMPTY_LIST;

    (void)error;
    if (call->output == OUTPUT_JSON) {
        output_json(answer);
        return true;
    }
    DOC_EACH_ITEM (queue, queues)
        add_queue_rows(arena, queue, &rows);
    terminal_line(STYLE_BOLD, "%s%s.", counted(arena, doc_count(queues), "queue"),
                  scope_text(arena, answer));
    print_table(arena, answer, &rows,
                "QUEUE=name,>RUNNING=running,>WAITING=waiting,>OLDEST=oldest_ms,>STARTED=started,"
                ">FINISHED=finished,>EVICTED=evicted_pods,>LONGEST WAIT=longest_wait_ms,"
                "RESOURCE=resource,>HOLDS=allocated,>DESERVES=deserved,>BORROWS=borrowed,"
                ">PENDING=pending,>CAPABILITY=capability");
    return true;
}

static const struct flag_table jobs_table = FLAG_TABLE("Flags", jobs_flags);
static const struct flag_table queues_table = FLAG_TABLE("Flags", queues_flags);

const struct command jobs_command = {
    .name = "jobs",
    .summary = "List the waiting jobs in order, with why and until when they wait",
    .description =
        "A place counts within the job's queue. Starts are estimated if the conf has the "
        "plugin reservation. A job that runs is listed if some of its pods wait.",
    .examples = {{"Who waits in my queue?", "tephra jobs --queue research"},
                 {"Who has waited since yesterday?", "tephra jobs -n ml --since 1d"}},
    .journal = JOURNAL_FLAG_MANY,
    .output = true,
    .flags = &jobs_table,
    .options_size = sizeof(struct line_request),
    .answer = jobs_answer,
    .print = jobs_print,
};

const struct command queues_command = {
    .name = "queues",
    .summary = "Show what each queue holds, deserves, borrows and has waiting",
    .description = "The queues are a tree, and each one's figures include those below it.",
    .examples = {{"Now", "tephra queues"},
                 {"With the last day's work", "tephra queues --since 1d"}},
    .journal = JOURNAL_FLAG_MANY,
    .output = true,
    .flags = &queues_table,
    .options_size = sizeof(struct line_request),
    .answer = queues_answer,
    .print = queues_print,
};

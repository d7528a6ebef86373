#include "replay/incidents/incidents.h"

#include "core/base/text.h"
#include "tools/cli/command.h"
#include "tools/cli/explain/tables.h"
#include "tools/cli/history/output.h"
#include "tools/cli/history/scope.h"

static const struct flag incidents_flags[] = {
    {"since", FLAG_TIME(struct incident_request, range.since_ms), .help = "Begin at this time"},
    {"until", FLAG_END_TIME(struct incident_request, range.until_ms), .help = "End at this time"},
    {"last", FLAG_DURATION(struct incident_request, range.last_ms), .initial = "7d",
     .help = "Without --since: begin this long before the end; 0s for all"},
    {"at", FLAG_END_TIME(struct incident_request, range.at_ms),
     .help = "In place of a range: what was going on at this time"},
    {"max-records", FLAG_INTEGER(struct incident_request, record_limit), .minimum = 1,
     .help = "Shorten the range to its last so many records"},
    {"namespace", FLAG_TEXT(struct incident_request, namespace), .letter = 'n', .value_name = "NS",
     .help = "Only what involves this namespace's jobs, and gaps"},
    {"starving-after", FLAG_DURATION(struct incident_request, starving_ms), .minimum = 1,
     .help = "How long a job must wait to be starving (default 6h)"},
};

struct incidents_work {
    const struct invocation *call;
    struct doc *answer;
};

static bool find(struct history *history, void *context, struct error *error)
{
    const struct incidents_work *work = context;

    return incidents_find(history, work->call->options, work->call->arena, work->answer, error);
}

static bool incidents_answer(struct invocation *call, struct doc *answer, struct error *error)
{
    struct incident_request *request = call->options;
    struct progress_bar bar;

    request->progress = output_progress(&bar, "Reading");

    const bool ok = history_run(&call->journals, call->now_ms, find,
                                &(struct incidents_work){call, answer}, error);

    progress_end(&bar);
    return ok;
}

static void print_jobs(struct arena *arena, const struct doc *incident)
{
    const struct doc *jobs = doc_get(incident, "jobs");
    const int64_t more = doc_integer(doc_get(incident, "job_count"), 0) - doc_count(jobs);

    if (!doc_count(jobs))
        return;
    terminal_print(STYLE_BOLD, "  Jobs  ");
    DOC_EACH_ITEM (job, jobs)
        terminal_print(STYLE_PLAIN, "%s%s/%s (%s)", job == jobs->items ? "" : ", ",
                       cell_text(arena, job, "namespace"), cell_text(arena, job, "job"),
                       cell_text(arena, job, "role"));
    terminal_line(STYLE_PLAIN, "%s",
                  more > 0 ? arena_printf(arena, " and %lld more", (long long)more) : "");
}

static void print_incident(const struct invocation *call, const struct doc *incident)
{
    const bool ongoing = doc_boolean(doc_get(incident, "ongoing"), false);
    struct arena *arena = call->arena;

    terminal_newline();
    terminal_print(ongoing ? STYLE_BAD : STYLE_WARNING, "%s", cell_text(arena, incident, "type"));
    terminal_line(STYLE_PLAIN, " began %s%s and %s %s",
                  doc_get(incident, "began_earlier") ? "by " : "",
                  cell_text(arena, incident, "began"), ongoing ? "is going on after" : "lasted",
                  cell_text(arena, incident, "duration_ms"));
    terminal_line(STYLE_PLAIN, "  %s", cell_text(arena, incident, "summary"));
    print_jobs(arena, incident);
    terminal_print(STYLE_BOLD, "  Next  ");
    terminal_line(STYLE_GOOD, "%s%s", call->remote && doc_get(incident, "jobs") ? "kubectl " : "",
                  cell_text(arena, incident, "next"));
}

static bool incidents_print(struct invocation *call, const struct doc *answer, struct error *error)
{
    const struct doc *incidents = doc_get(answer, "incidents");
    const uint32_t count = doc_count(incidents);

    (void)error;
    if (call->output == OUTPUT_JSON) {
        output_json(answer);
        return true;
    }
    terminal_line(STYLE_BOLD, "%s incident%s%s.",
                  count ? arena_printf(call->arena, "%u", count) : "No", plural(count),
                  scope_text(call->arena, answer));
    DOC_EACH_ITEM (incident, incidents)
        print_incident(call, incident);
    output_warn_of_gaps(answer);
    return true;
}

static const struct flag_table table = FLAG_TABLE("Flags", incidents_flags);

const struct command incidents_command = {
    .name = "incidents",
    .summary = "List what has gone wrong: loops, starving jobs, idle room",
    .description = "It finds eviction loops, gangs that run below their minimum, room that stands "
                   "idle beside a backlog, starving jobs, and gaps in the history. Each comes with "
                   "when it began, who is involved and the command to run next.",
    .examples = {{"Is anything wrong?", "tephra incidents"},
                 {"Last night", "tephra incidents --since 16h --until 8h"}},
    .journal = JOURNAL_FLAG_MANY,
    .output = true,
    .flags = &table,
    .options_size = sizeof(struct incident_request),
    .answer = incidents_answer,
    .print = incidents_print,
};

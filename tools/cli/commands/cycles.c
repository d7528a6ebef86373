#include <inttypes.h>

#include "replay/explain/explain.h"
#include "tools/cli/command.h"
#include "tools/cli/explain/tables.h"
#include "tools/cli/history/output.h"

static const struct flag cycles_flags[] = {
    {"since", FLAG_TIME(struct cycle_query, since_ms), .help = "Skip what is older"},
    {"until", FLAG_END_TIME(struct cycle_query, until_ms), .help = "Stop before this time"},
    {"min-duration", FLAG_DURATION(struct cycle_query, min_duration_ms),
     .help = "Only cycles that took at least this long"},
    {"evicted", FLAG_BOOLEAN(struct cycle_query, evicted), .help = "Only cycles that evicted"},
    {"failed", FLAG_BOOLEAN(struct cycle_query, failed),
     .help = "Only cycles with a decision that the API server refused"},
    {"sort",
     FLAG_CHOICE(struct cycle_query, order, "time", "duration", "binds", "evictions", "failed"),
     .initial = "time", .help = "The order: by time, or the most first"},
    {"limit", FLAG_INTEGER(struct cycle_query, limit), .initial = "20",
     .help = "Keep this many: the latest, or those with the most; 0 keeps all"},
};

static void print_cycles(struct arena *arena, const struct doc *finding)
{
    const struct doc *rows = doc_get(finding, "cycles");
    const int64_t matched = doc_integer(doc_get(finding, "matched"), 0);

    table_print(arena, NULL, rows,
                ">CYCLE=cycle,TIME=time,>DECISIONS=decisions,>BINDS=binds,>EVICTIONS=evictions,"
                ">REFUSALS=refusals,>FAILED=failed,CONF "
                "LOADED=conf_loaded,TOOK=duration_us,JOURNAL=journal");
    if (!matched)
        terminal_line(STYLE_PLAIN, "No cycle matches.");
    else if (matched > doc_count(rows))
        terminal_line(STYLE_DIM, "%" PRIu32 " of %" PRId64 " cycles; --limit 0 lists all.",
                      doc_count(rows), matched);
}

static bool cycles_run(struct invocation *call, struct error *error)
{
    struct cycle_query *query = call->options;
    struct history *history;
    struct progress_bar bar;
    struct doc finding;

    if (!check_time_range(query->since_ms, query->until_ms, error) ||
        !history_open(&call->journals, call->now_ms, &history, error))
        return false;
    query->progress = output_progress(&bar, "Reading");

    const bool ok = explain_cycles(history, query, call->arena, &finding, error);

    progress_end(&bar);
    if (ok)
        output_warn_of_gaps(&finding);
    history_close(history);
    if (ok && call->output == OUTPUT_JSON)
        output_json(&finding);
    else if (ok)
        print_cycles(call->arena, &finding);
    return ok;
}

static const struct flag_table table = FLAG_TABLE("Flags", cycles_flags);

const struct command cycles_command = {
    .name = "cycles",
    .summary = "Find a cycle by time, duration, evictions or failures",
    .description = "Refusals are the groups that began to wait, or got another reason, in that "
                   "cycle. Look into one with: tephra explain cycle/NUMBER",
    .examples = {{"The slowest cycles of the last day", "tephra cycles --since 1d --sort duration"},
                 {"The latest cycles that evicted", "tephra cycles --evicted"},
                 {"Where did writes fail?", "tephra cycles --failed --since 2h"}},
    .journal = JOURNAL_FLAG_MANY,
    .output = true,
    .flags = &table,
    .options_size = sizeof(struct cycle_query),
    .run = cycles_run,
};

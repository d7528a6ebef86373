#include "replay/usage/usage.h"

#include "core/base/timestamp.h"
#include "replay/export/row.h"
#include "tools/cli/command.h"
#include "tools/cli/history/output.h"

static const struct flag usage_flags[] = {
    {"by", FLAG_CHOICE(struct usage_request, by, "queue", "namespace", "podgroup"),
     .initial = "queue", .help = "What a row stands for"},
    {"since", FLAG_TIME(struct usage_request, since_ms), .help = "Count from this time"},
    {"until", FLAG_END_TIME(struct usage_request, until_ms), .help = "Count up to this time"},
};

static struct doc account_doc(struct arena *arena, const struct usage_account *account)
{
    static const char *const held[MEASURE_COUNT] = {"cpu_hours", "memory_gib_hours", "gpu_hours"};
    static const char *const lost[MEASURE_COUNT] = {"lost_cpu_hours", "lost_memory_gib_hours",
                                                    "lost_gpu_hours"};
    struct doc row = DOC_EMPTY_MAP;

    row_add_text(arena, &row, "namespace", account->key.namespace);
    row_add_text(arena, &row, "podgroup", account->key.podgroup);
    row_add_text(arena, &row, "queue", account->key.queue);
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        doc_add(arena, &row, held[measure],
                doc_of_real(measure_hours(measure, account->held[measure])));
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        doc_add(arena, &row, lost[measure],
                doc_of_real(measure_hours(measure, account->lost[measure])));
    return row;
}

static void print_json(struct arena *arena, const struct usage *usage)
{
    struct doc result = DOC_EMPTY_MAP;
    struct doc rows = DOC_EMPTY_LIST;

    ARRAY_EACH (account, &usage->accounts.list)
        doc_push(arena, &rows, account_doc(arena, *account));
    doc_add(arena, &result, "since", doc_of_time(arena, usage->since_ms));
    doc_add(arena, &result, "until", doc_of_time(arena, usage->until_ms));
    doc_add(arena, &result, "incomplete", doc_of_boolean(usage->incomplete));
    doc_add(arena, &result, "rows", rows);
    doc_add(arena, &result, "total", account_doc(arena, &usage->total));
    output_json(&result);
}

static void add_figures(struct grid *grid, enum style style, const struct usage_account *account)
{
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        grid_add(grid, style, "%.2f", measure_hours(measure, account->held[measure]));
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        grid_add(grid, account->lost[measure] ? style : STYLE_DIM, "%.2f",
                 measure_hours(measure, account->lost[measure]));
}

static void print_table(struct arena *arena, enum usage_grouping by, const struct usage *usage)
{
    static const char *const headings[] = {"QUEUE", "NAMESPACE", "PODGROUP,QUEUE"};
    struct grid grid;

    terminal_line(STYLE_PLAIN, "Hours from %s to %s", time_format(usage->since_ms).text,
                  time_format(usage->until_ms).text);
    if (usage->incomplete)
        terminal_line(STYLE_WARNING, "Earlier records have been pruned, and are not counted.");
    terminal_newline();
    grid_init(&grid, arena_printf(arena, "%s,>CPU,>MEMORY GiB,>GPU,>LOST CPU,>LOST GiB,>LOST GPU",
                                  headings[by]));
    ARRAY_EACH (account, &usage->accounts.list) {
        const struct account_key *key = &(*account)->key;

        if (by != USAGE_BY_QUEUE)
            grid_add(&grid, STYLE_PLAIN, "%s%s%s", key->namespace, *key->podgroup ? "/" : "",
                     key->podgroup);
        if (by != USAGE_BY_NAMESPACE)
            grid_add(&grid, STYLE_PLAIN, "%s", *key->queue ? key->queue : "(unknown)");
        add_figures(&grid, STYLE_PLAIN, *account);
    }
    grid_add(&grid, STYLE_BOLD, "Total");
    if (by == USAGE_BY_PODGROUP)
        grid_add(&grid, STYLE_PLAIN, "%s", "");
    add_figures(&grid, STYLE_BOLD, &usage->total);
    grid_finish(&grid);
}

static bool usage_run(struct invocation *call, struct error *error)
{
    struct usage_request *request = call->options;
    struct history *history;
    struct progress_bar bar;
    struct usage usage;

    if (!check_time_range(request->since_ms, request->until_ms, error) ||
        !history_open(&call->journals, call->now_ms, &history, error))
        return false;
    request->progress = output_progress(&bar, "Counting");

    const bool ok = usage_compute(history, request, &usage, error);

    progress_end(&bar);
    if (ok && call->output == OUTPUT_JSON)
        print_json(call->arena, &usage);
    else if (ok)
        print_table(call->arena, request->by, &usage);
    accounts_deinit(&usage.accounts);
    history_close(history);
    return ok;
}

static const struct flag_table table = FLAG_TABLE("Flags", usage_flags);

const struct command usage_command = {
    .name = "usage",
    .summary = "Add up CPU, memory and GPU hours",
    .description =
        "A pod counts with what it requests, from its bind until it finishes or is gone. "
        "Lost hours are those of runs that ended in an eviction, and are part of the "
        "others. Daily totals by queue and namespace outlast pruning.",
    .examples = {{"Each queue's hours in March",
                  "tephra usage --since 2026-03-01 --until 2026-04-01"},
                 {"Each job's, over the last day",
                  "tephra usage --by podgroup --since 1d -o json"}},
    .journal = JOURNAL_FLAG_MANY,
    .output = true,
    .flags = &table,
    .options_size = sizeof(struct usage_request),
    .run = usage_run,
};

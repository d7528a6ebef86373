/* compare.c - `tephra compare`: how a shadow's choices stand to the real scheduler's. */
#include "replay/shadow/compare.h"

#include <inttypes.h>

#include "core/base/timestamp.h"
#include "replay/export/row.h"
#include "tools/cli/command.h"
#include "tools/cli/history/output.h"
#include "tools/cli/history/snapshot.h"

#define ROWS_SHOWN 20

struct compare_options {
    int64_t since_ms;
    int64_t until_ms;
    bool all;
};

struct findings {
    struct invocation *call;
    struct compare_request request;
    struct compare_totals totals;
    struct doc rows;
    int64_t left_out;
    struct doc coverage;
    struct journal_info info;
};

static const struct flag compare_flags[] = {
    {"since", FLAG_TIME(struct compare_options, since_ms), .help = "Judge acts from this time"},
    {"until", FLAG_END_TIME(struct compare_options, until_ms),
     .help = "Judge acts up to this time"},
    {"all", FLAG_BOOLEAN(struct compare_options, all),
     .help = "List every act, the agreed and the tied too"},
};

static struct doc judgement_doc(struct arena *arena, uint64_t sequence,
                                const struct judgement *judgement)
{
    struct doc row = DOC_EMPTY_MAP;
    struct doc victims = DOC_EMPTY_LIST;

    doc_add(arena, &row, "seq", doc_of_integer((int64_t)sequence));
    doc_add(arena, &row, "time", doc_of_time(arena, judgement->time_ms));
    row_add_text(arena, &row, "type", ACT_NAMES[judgement->act]);
    row_add_text(arena, &row, "namespace", judgement->namespace);
    row_add_text(arena, &row, judgement->act == ACT_ADMISSION ? "podgroup" : "pod",
                 judgement->name);
    row_add_text(arena, &row, "node", judgement->node);
    row_add_text(arena, &row, "class", AGREEMENT_NAMES[judgement->agreement]);
    row_add_text(arena, &row, "cause", judgement->cause);
    row_add_text(arena, &row, "filter", judgement->filter);
    row_add_text(arena, &row, "tephra_node", judgement->own_node);
    if (judgement->scored) {
        doc_add(arena, &row, "score", doc_of_real(judgement->score));
        doc_add(arena, &row, "tephra_score", doc_of_real(judgement->own_score));
    }
    ARRAY_EACH (victim, &judgement->victims)
        doc_push(arena, &victims, doc_of_text(*victim));
    if (victims.count)
        doc_add(arena, &row, "tephra_victims", victims);
    row_add_text(arena, &row, "message", judgement->message);
    return row;
}

static void keep_judgement(void *context, uint64_t sequence, const struct judgement *judgement)
{
    struct findings *findings = context;
    struct invocation *call = findings->call;
    bool all = ((const struct compare_options *)call->options)->all;

    if (!all && judgement->agreement < AGREEMENT_DIFFERED)
        return;
    if (!all && call->output == OUTPUT_TEXT && findings->rows.count == ROWS_SHOWN) {
        findings->left_out++;
        return;
    }

    struct arena scratch = {0};
    struct doc row = judgement_doc(&scratch, sequence, judgement);
    doc_push(call->arena, &findings->rows, doc_copy(call->arena, &row));
    arena_deinit(&scratch);
}

static bool compare_journal(struct history *history, void *context, struct error *error)
{
    struct findings *findings = context;

    findings->rows = DOC_EMPTY_LIST;
    findings->left_out = 0;
    findings->coverage = DOC_EMPTY_MAP;
    history_describe(history, findings->request.since_ms, findings->request.until_ms,
                     findings->call->arena, &findings->coverage);
    findings->info = *history_newest_journal(history);
    return compare_run(history, &findings->request, &findings->totals, error);
}

static int64_t total_of(const struct compare_totals *totals, enum act act)
{
    int64_t total = 0;

    for (enum agreement agreement = 0; agreement < AGREEMENT_COUNT; agreement++)
        total += totals->acts[act][agreement];
    return total;
}

static void print_json(struct arena *arena, const struct findings *findings,
                       const struct journal_info *info)
{
    struct doc result = snapshot_describe(arena, info);

    for (enum act act = 0; act < ACT_COUNT; act++) {
        struct doc counts = DOC_EMPTY_MAP;

        doc_add(arena, &counts, "total", doc_of_integer(total_of(&findings->totals, act)));
        for (enum agreement agreement = 0; agreement < AGREEMENT_COUNT; agreement++)
            doc_add(arena, &counts, AGREEMENT_NAMES[agreement],
                    doc_of_integer(findings->totals.acts[act][agreement]));
        doc_add(arena, &counts, "still_proposed", doc_of_integer(findings->totals.proposed[act]));
        doc_add(arena, &result, arena_printf(arena, "%ss", ACT_NAMES[act]), counts);
    }
    doc_add(arena, &result, "acts", findings->rows);
    DOC_EACH_MEMBER (member, &findings->coverage)
        doc_add(arena, &result, member->key, member->value);
    output_json(&result);
}

static const char *field(const struct doc *row, const char *name)
{
    return doc_text(doc_get(row, name));
}

static const char *detail_of(struct arena *arena, const struct doc *row)
{
    const char *detail = field(row, "message");

    if (doc_get(row, "score") && *detail)
        return arena_printf(arena, "it scores %.6g, and %s scores %.6g",
                            doc_real(doc_get(row, "score"), 0), field(row, "tephra_node"),
                            doc_real(doc_get(row, "tephra_score"), 0));
    if (doc_get(row, "filter"))
        detail = arena_printf(arena, "%s: %s", field(row, "filter"), detail);
    if (doc_get(row, "tephra_node") && *detail)
        detail = arena_printf(arena, "%s; tephra chooses %s", detail, field(row, "tephra_node"));
    DOC_EACH_ITEM (victim, doc_get(row, "tephra_victims"))
        detail = arena_printf(arena, "%s%s %s", detail, victim == victim_list->items ? ":" : ",",
                              doc_text(victim));
    return detail;
}

static void print_rows(struct arena *arena, const struct findings *findings)
{
    struct grid grid;

    terminal_newline();
    grid_init(&grid, "TIME,ACT,OBJECT,NODE,CLASS,DETAIL");
    DOC_EACH_ITEM (row, &findings->rows) {
        grid_add(&grid, STYLE_DIM, "%s", field(row, "time"));
        grid_add(&grid, STYLE_PLAIN, "%s", field(row, "type"));
        grid_add(&grid, STYLE_PLAIN, "%s/%s%s", field(row, "namespace"), field(row, "pod"),
                 field(row, "podgroup"));
        grid_add(&grid, STYLE_PLAIN, "%s", field(row, "node"));
        grid_add(&grid, STYLE_PLAIN, "%s", field(row, "class"));
        grid_add(&grid, STYLE_PLAIN, "%s", detail_of(arena, row));
    }
    grid_finish(&grid);
    if (findings->left_out)
        terminal_line(STYLE_DIM, "and %" PRId64 " more, which --all and -o json list",
                      findings->left_out);
}

static void print_text(struct arena *arena, const struct findings *findings)
{
    const struct compare_totals *totals = &findings->totals;
    struct grid grid;

    grid_init(&grid, "REAL SCHEDULER,>TOTAL,>AGREED,>TIED,>DIFFERED,>UNKNOWN,>STILL PROPOSED");
    for (enum act act = 0; act < ACT_COUNT; act++) {
        grid_add(&grid, STYLE_PLAIN, "%ss", ACT_NAMES[act]);
        grid_add(&grid, STYLE_PLAIN, "%" PRId64, total_of(totals, act));
        for (enum agreement agreement = 0; agreement < AGREEMENT_COUNT; agreement++) {
            int64_t count = totals->acts[act][agreement];

            grid_add(&grid, count && agreement == AGREEMENT_DIFFERED ? STYLE_WARNING : STYLE_PLAIN,
                     "%" PRId64, count);
        }
        grid_add(&grid, STYLE_PLAIN, "%" PRId64, totals->proposed[act]);
    }
    grid_finish(&grid);
    if (findings->rows.count)
        print_rows(arena, findings);
}

static bool run_compare(struct invocation *call, struct error *error)
{
    const struct compare_options *options = call->options;
    struct findings findings = {.call = call};
    struct progress_bar bar;

    if (!check_time_range(options->since_ms, options->until_ms, error))
        return false;
    findings.request =
        (struct compare_request){options->since_ms, options->until_ms, keep_judgement, &findings,
                                 output_progress(&bar, "Comparing")};

    const bool ok = history_run(&call->journals, call->now_ms, compare_journal, &findings, error);

    progress_end(&bar);
    if (ok)
        output_warn_of_gaps(&findings.coverage);
    if (ok && call->output == OUTPUT_JSON)
        print_json(call->arena, &findings, &findings.info);
    else if (ok)
        print_text(call->arena, &findings);
    return ok;
}

static const struct flag_table table = FLAG_TABLE("Flags", compare_flags);

const struct command compare_command = {
    .name = "compare",
    .summary = "Say where a shadow agrees with the real scheduler",
    .description =
        "Reads the journal of `tephra run --dry-run`. Each admission, bind and eviction by "
        "the real scheduler is judged against the state just before it: agreed, tied, "
        "differed, or unknown. A difference is no failure, and exits with 0.",
    .examples = {{"The totals, and the first differences", "tephra compare --journal shadow"},
                 {"Every act of the last hour", "tephra compare --since 1h --all -o json"}},
    .journal = JOURNAL_FLAG_MANY,
    .output = true,
    .flags = &table,
    .options_size = sizeof(struct compare_options),
    .run = run_compare,
};

/* cycles.c - finds the cycles worth explaining. Memory is bounded by the limit. */
#include "replay/explain/inquiry.h"
#include "replay/history/outcomes.h"

struct cycle_line {
    int64_t key; /* What it is ranked by. */
    int64_t cycle;
    int64_t time_ms;
    int64_t duration_us;
    int64_t decisions;
    int64_t binds;
    int64_t evictions;
    int64_t refusals;
    int64_t failed;
    bool conf_loaded;
    uint64_t position;
    const char *journal;
};

struct totals {
    struct history *history;
    const struct cycle_query *query;
    struct outcomes outcomes;
    struct ARRAY_OF(struct cycle_line) lines;
    int64_t matched;
    bool conf_loaded; /* Since the last cycle. */
};

static int highest_first(const void *left, const void *right)
{
    const struct cycle_line *one = left;
    const struct cycle_line *other = right;

    return one->key != other->key ? COMPARE(other->key, one->key)
                                  : COMPARE(other->position, one->position);
}

static void trim(struct totals *totals)
{
    ARRAY_SORT(&totals->lines, highest_first);
    if (totals->query->limit && totals->lines.count > totals->query->limit)
        totals->lines.count = (uint32_t)totals->query->limit;
}

static struct cycle_line line_of(const struct history_entry *entry, const struct fate *fates,
                                 enum cycle_order order)
{
    struct cycle_line line = {.cycle = entry->verdict.cycle,
                              .position = entry->position,
                              .time_ms = entry->record.time_ms,
                              .duration_us = entry->record.cycle.duration_us};

    for (uint32_t index = 0; index < entry->verdict.decisions.count; index++) {
        const struct decision *decision = &entry->verdict.decisions.items[index];

        line.decisions += decision_is_exported(decision);
        line.binds += decision->type == DECISION_BIND;
        line.evictions += decision->type == DECISION_EVICT;
        line.refusals += decision->type == DECISION_UNSCHEDULABLE;
        line.failed += decision_is_exported(decision) && fates[index].outcome == OUTCOME_FAILED;
    }

    const int64_t keys[] = {[CYCLES_BY_TIME] = (int64_t)line.position,
                            [CYCLES_BY_DURATION] = line.duration_us,
                            [CYCLES_BY_BINDS] = line.binds,
                            [CYCLES_BY_EVICTIONS] = line.evictions,
                            [CYCLES_BY_FAILURES] = line.failed};

    line.key = keys[order];
    return line;
}

static bool matches(const struct cycle_query *query, const struct cycle_line *line)
{
    return line->time_ms >= query->since_ms &&
           (!query->until_ms || line->time_ms < query->until_ms) &&
           line->duration_us / 1000 >= query->min_duration_ms &&
           (!query->evicted || line->evictions) && (!query->failed || line->failed);
}

static bool see_record(void *context, const struct history_entry *entry, struct error *error)
{
    struct totals *totals = context;
    const struct cycle_query *query = totals->query;

    history_progress_report(&query->progress, totals->history, entry->position);
    if (entry->record.type == RECORD_CONFIG) {
        totals->conf_loaded |= !*entry->record.config.rejection;
        return true;
    }
    if (!outcomes_resolve(&totals->outcomes, entry, error))
        return false;

    struct cycle_line line = line_of(entry, totals->outcomes.fates, query->order);

    if (history_info(totals->history)->several)
        line.journal = journal_reader_directory(entry->part.reader);
    line.conf_loaded = totals->conf_loaded;
    totals->conf_loaded = false;
    if (!matches(query, &line))
        return true;
    totals->matched++;
    ARRAY_PUSH(&totals->lines, line);
    if (query->limit && totals->lines.count / 2 > query->limit)
        trim(totals);
    return true;
}

static struct doc row_of(struct arena *arena, const struct cycle_line *line)
{
    struct doc row = DOC_EMPTY_MAP;

    put_integer(arena, &row, "cycle", line->cycle);
    put_time(arena, &row, "time", line->time_ms);
    put_integer(arena, &row, "duration_us", line->duration_us);
    put_integer(arena, &row, "decisions", line->decisions);
    put_integer(arena, &row, "binds", line->binds);
    put_integer(arena, &row, "evictions", line->evictions);
    put_integer(arena, &row, "refusals", line->refusals);
    put_integer(arena, &row, "failed", line->failed);
    doc_put(arena, &row, "conf_loaded", doc_of_boolean(line->conf_loaded));
    put_text(arena, &row, "journal", line->journal);
    return row;
}

bool explain_cycles(struct history *history, const struct cycle_query *query, struct arena *arena,
                    struct doc *finding, struct error *error)
{
    struct journal_range range = {.classes =
                                      JOURNAL_CLASS(RECORD_CYCLE) | JOURNAL_CLASS(RECORD_CONFIG)};
    struct totals totals = {history, .query = query};
    struct doc rows = DOC_EMPTY_LIST;
    const bool ok =
        history_find_time(history, query->since_ms, &range.first, error) &&
        (!query->until_ms || history_find_time(history, query->until_ms, &range.last, error)) &&
        history_each(history, &range, see_record, &totals, error);

    trim(&totals);
    for (uint32_t i = 0; i < totals.lines.count; i++) {
        const uint32_t index = query->order == CYCLES_BY_TIME ? totals.lines.count - 1 - i : i;

        doc_push(arena, &rows, row_of(arena, &totals.lines.items[index]));
    }
    *finding = DOC_EMPTY_MAP;
    put_integer(arena, finding, "matched", totals.matched);
    doc_put(arena, finding, "cycles", rows);
    history_describe(history, query->since_ms, query->until_ms, arena, finding);
    ARRAY_DEINIT(&totals.lines);
    outcomes_deinit(&totals.outcomes);
    return ok;
}

/* stretches.c - chooses the journal for each time.
 *
 * The terms of all chains are swept in the order of time. A leader goes before a watcher. Of two
 * leaders the later wins, since the earlier has then lost the Lease without knowing it yet. Among
 * watchers the chain in use stays, as every seam has a cost. Neighbouring choices of one chain are
 * then read as one run of records, with whatever lies between them, such as a restart. */
#include "core/base/timestamp.h"
#include "replay/history/internal.h"

/* Replicas' clocks differ, so a leader may seem to go on for this long into its successor's term.
 */
#define CLOCK_SKEW_MS MINUTE_MS

static bool is_better(const struct term *term, const struct term *best, const struct chain *in_use)
{
    if (!best || term->leading != best->leading)
        return !best || term->leading;
    if (term->chain == best->chain)
        return true;
    if (term->leading)
        return term->begin_ms > best->begin_ms;
    return best->chain != in_use && (term->chain == in_use || term->end_ms > best->end_ms);
}

/* The term for a time, and how long that choice holds at the least. `passed` counts each chain's
 * terms that are over. */
static struct coverage cover(const struct history *history, uint32_t *passed, int64_t time_ms,
                             const struct chain *in_use)
{
    struct coverage coverage = {NULL, time_ms, TIME_NEVER};

    for (uint32_t index = 0; index < history->chains.count; index++) {
        const struct chain *chain = history->chains.items[index];

        for (uint32_t next = passed[index]; next < chain->terms.count; next++) {
            const struct term *term = &chain->terms.items[next];

            if (term->begin_ms > time_ms) {
                coverage.end_ms = MINIMUM(coverage.end_ms, term->begin_ms);
                break;
            }
            if (term->end_ms < time_ms) {
                passed[index] = next + 1;
                continue;
            }
            coverage.end_ms = MINIMUM(coverage.end_ms, term->end_ms + 1);
            coverage.term = is_better(term, coverage.term, in_use) ? term : coverage.term;
        }
    }
    return coverage;
}

/* The first and the last have a term. */
static struct coverage_list sweep(struct history *history)
{
    uint32_t *passed = ARENA_ARRAY(&history->arena, uint32_t, history->chains.count);
    struct coverage_list all = {0};
    const struct chain *in_use = NULL;

    for (struct coverage next = cover(history, passed, INT64_MIN, NULL); next.end_ms != TIME_NEVER;
         next = cover(history, passed, next.end_ms, in_use)) {
        in_use = next.term ? next.term->chain : in_use;
        if (all.count && all.items[all.count - 1].term == next.term)
            all.items[all.count - 1].end_ms = next.end_ms;
        else if (all.count || next.term)
            ARENA_PUSH(&history->arena, &all, next);
    }
    return all;
}

/* Adds a chain's records, which may be none, with a seam before them unless they are the first. */
static void add_run(struct history *history, const struct chain *chain, uint64_t first,
                    uint64_t last, int64_t seam_ms)
{
    bool after_seam = history->stretches.count;
    uint64_t position = after_seam ? history->info.last + 2 : first;

    for (const struct journal_part *part = chain->oldest; part; part = part->next) {
        if (part_last(part) < first && part->next)
            continue;

        const uint64_t own_last = MAXIMUM(MINIMUM(last, part_last(part)), first - 1);

        ARENA_PUSH(&history->arena, &history->stretches,
                   {part, first, own_last, position, after_seam, .seam_ms = seam_ms});
        history->info.several |= after_seam;
        after_seam = false;
        position += own_last + 1 - first;
        first = own_last + 1;
        if (first > last)
            break;
    }
    history->info.last = position - 1;
}

/* The first record of the term that is not before a time. */
static bool cut_term(const struct term *term, int64_t time_ms, uint64_t *sequence,
                     struct error *error)
{
    *sequence = time_ms > term->end_ms ? term->last + 1 : term->first;
    if (time_ms > term->begin_ms && time_ms <= term->end_ms &&
        !chain_find_time(term->chain, time_ms, sequence, error))
        return false;
    *sequence = MINIMUM(MAXIMUM(*sequence, term->first), term->last + 1);
    return true;
}

static bool add_coverages(struct history *history, const struct coverage *from,
                          const struct coverage *to, bool is_last, struct error *error)
{
    const struct chain *chain = from->term->chain;
    uint64_t first = chain->oldest->first;
    uint64_t end = part_last(chain->newest) + 1;

    if ((history->stretches.count && !cut_term(from->term, from->begin_ms, &first, error)) ||
        (!is_last &&
         !cut_term(to->term,
                   to->term->leading && to->term->end_ms < to->end_ms + CLOCK_SKEW_MS ? TIME_NEVER
                                                                                      : to->end_ms,
                   &end, error)))
        return false;
    ARRAY_EACH (stretch, &history->stretches)
        for (const struct journal_part *part = chain->oldest; part; part = part->next)
            if (stretch->part == part)
                first = MAXIMUM(first, stretch->last + 1);
    add_run(history, chain, first, end - 1, from->begin_ms);
    return true;
}

static bool add_runs(struct history *history, const struct coverage_list *coverages,
                     struct error *error)
{
    const struct coverage *from = coverages->items;
    const struct coverage *to = from;

    ARRAY_EACH (coverage, coverages) {
        if (!coverage->term)
            continue;
        if (coverage->term->chain != from->term->chain) {
            if (!add_coverages(history, from, to, false, error))
                return false;
            from = coverage;
        }
        to = coverage;
    }
    return add_coverages(history, from, to, true, error);
}

bool history_arrange(struct history *history, struct error *error)
{
    const struct coverage_list coverages = sweep(history);
    const struct term *last_term =
        coverages.count ? coverages.items[coverages.count - 1].term : NULL;
    const struct chain *opening = last_term ? coverages.items->term->chain : *history->chains.items;
    const struct chain *closing = last_term ? last_term->chain : opening;
    const struct journal_mark *base = &journal_reader_info(opening->oldest->reader)->base;
    struct history_info *info = &history->info;

    if (!last_term)
        add_run(history, opening, opening->oldest->first, part_last(opening->newest), 0);
    else if (!add_runs(history, &coverages, error))
        return false;
    info->first = opening->oldest->first;
    info->pruned_ms = base->sequence ? base->time_ms : 0;
    info->live = closing->live;
    info->end_ms = MAXIMUM(journal_reader_info(closing->newest->reader)->last.time_ms,
                           last_term ? last_term->end_ms : 0);
    history->loss = opening->loss;
    return records_time_of(opening->oldest->reader, info->first, &info->begin_ms, error) &&
           history_find_gaps(history, &coverages, error);
}

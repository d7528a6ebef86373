/* One cursor runs ahead of the cycles and keeps what it meets for later ones. An intent that stays
 * open for hours would make it keep all those hours, so past an allowance a second cursor searches
 * on for that cycle alone. */
#include "replay/history/outcomes.h"

#define EARLY_CLOSURE_LIMIT 16384

struct timed_closure {
    struct closure closure; /* Owns its message. */
    int64_t time_ms;
};

struct early_cycle {
    int64_t cycle;
    struct ARRAY_OF(struct timed_closure) closures;
};

static uint64_t cycle_hash(int64_t cycle)
{
    return hash_bytes(&cycle, sizeof(cycle), 0);
}

static bool is_cycle(const void *item, const void *key)
{
    return ((const struct early_cycle *)item)->cycle == *(const int64_t *)key;
}

static void early_cycle_destroy(struct early_cycle *early)
{
    ARRAY_EACH (timed, &early->closures)
        free((char *)timed->closure.message);
    ARRAY_DEINIT(&early->closures);
    free(early);
}

static void close_decisions(struct outcomes *outcomes, const struct closure *closure,
                            int64_t time_ms)
{
    const int64_t first = closure->first.index;

    if (closure->first.cycle != outcomes->cycle || first < 0)
        return;

    const char *message = arena_copy_text(&outcomes->arena, closure->message);

    for (int64_t index = first; index < outcomes->count && index - first < closure->count; index++)
        if (outcomes->fates[index].awaited) {
            outcomes->fates[index] = (struct fate){closure->outcome, time_ms, message, false};
            outcomes->awaited--;
        }
}

static void keep_for_later(struct outcomes *outcomes, struct closure closure, int64_t time_ms)
{
    const int64_t cycle = closure.first.cycle;
    struct early_cycle *early = table_find(&outcomes->early, cycle_hash(cycle), is_cycle, &cycle);

    if (!early) {
        early = NEW(struct early_cycle);
        early->cycle = cycle;
        table_insert(&outcomes->early, cycle_hash(cycle), early);
    }
    closure.message = memory_copy_text(closure.message);
    ARRAY_PUSH(&early->closures, (struct timed_closure){closure, time_ms});
    outcomes->early_count++;
}

static void begin_cycle(struct outcomes *outcomes, const struct history_entry *entry)
{
    const struct verdict *verdict = &entry->verdict;
    int64_t cycle = outcomes->cycle;

    arena_reset(&outcomes->arena);
    outcomes->cycle = verdict->cycle;
    outcomes->count = verdict->decisions.count;
    outcomes->fates = ARENA_ARRAY(&outcomes->arena, struct fate, outcomes->count);
    outcomes->awaited = 0;
    outcomes->scout_sequence = entry->sequence;
    for (uint32_t index = 0; index < outcomes->count; index++) {
        const bool intent = decision_is_intent(&verdict->decisions.items[index]);

        outcomes->fates[index] =
            (struct fate){.outcome = verdict->dry_run ? OUTCOME_DRY_RUN : OUTCOME_PENDING,
                          .message = "",
                          .awaited = intent && !verdict->dry_run};
        outcomes->awaited += outcomes->fates[index].awaited;
    }
    while (outcomes->early.count && cycle++ < verdict->cycle) {
        struct early_cycle *early =
            table_find(&outcomes->early, cycle_hash(cycle), is_cycle, &cycle);

        if (!early)
            continue;
        ARRAY_EACH (timed, &early->closures)
            close_decisions(outcomes, &timed->closure, timed->time_ms);
        outcomes->early_count -= early->closures.count;
        table_remove(&outcomes->early, cycle_hash(cycle), early);
        early_cycle_destroy(early);
    }
}

static void open_after(struct record_cursor *cursor, struct journal_reader *reader,
                       uint64_t sequence)
{
    record_cursor_open(
        cursor, reader,
        &(struct journal_range){.first = sequence + 1, .classes = JOURNAL_CLASS(RECORD_OUTCOME)});
}

static bool scout(struct outcomes *outcomes, struct journal_reader *reader, struct error *error)
{
    const struct history_entry *entry;
    struct record_cursor cursor;
    bool ok = true;

    open_after(&cursor, reader,
               MAXIMUM(MAXIMUM(outcomes->scout_sequence, outcomes->ahead_sequence),
                       journal_reader_info(reader)->base.sequence));
    while (outcomes->awaited && (ok = record_cursor_next(&cursor, &entry, error)) && entry) {
        ARRAY_EACH (closure, &entry->record.outcome.closures)
            close_decisions(outcomes, closure, entry->record.time_ms);
        outcomes->scout_sequence = entry->sequence;
    }
    record_cursor_close(&cursor);
    return ok;
}

static bool resolve_in_part(struct outcomes *outcomes, const struct history_entry *cycle,
                            struct error *error)
{
    if (!outcomes->fates || cycle->verdict.cycle != outcomes->cycle)
        begin_cycle(outcomes, cycle);
    /* After a long stretch of cycles that were left out, seeking beats reading on. */
    if (!outcomes->ahead.cursor ||
        cycle->sequence > outcomes->ahead_sequence + EARLY_CLOSURE_LIMIT) {
        record_cursor_close(&outcomes->ahead);
        open_after(&outcomes->ahead, outcomes->reader, cycle->sequence);
        outcomes->ahead_sequence = cycle->sequence;
    }
    while (outcomes->awaited) {
        const struct history_entry *entry;

        if (outcomes->early_count >= EARLY_CLOSURE_LIMIT)
            return scout(outcomes, outcomes->reader, error);
        if (!record_cursor_next(&outcomes->ahead, &entry, error))
            return false;
        if (!entry)
            break;
        outcomes->ahead_sequence = entry->sequence;
        ARRAY_EACH (closure, &entry->record.outcome.closures)
            if (closure->first.cycle > outcomes->cycle)
                keep_for_later(outcomes, *closure, entry->record.time_ms);
            else
                close_decisions(outcomes, closure, entry->record.time_ms);
    }
    return true;
}

bool outcomes_resolve(struct outcomes *outcomes, const struct history_entry *cycle,
                      struct error *error)
{
    if (outcomes->reader != cycle->part.reader) {
        outcomes_deinit(outcomes);
        *outcomes = (struct outcomes){.reader = cycle->part.reader};
    }
    if (!resolve_in_part(outcomes, cycle, error))
        return false;
    /* An archive may end between a cycle and its outcomes. */
    for (const struct journal_part *part = cycle->part.next; part && outcomes->awaited;
         part = part->next)
        if (!scout(outcomes, part->reader, error))
            return false;
    return true;
}

void outcomes_deinit(struct outcomes *outcomes)
{
    TABLE_EACH (struct early_cycle, early, &outcomes->early)
        early_cycle_destroy(early);
    table_deinit(&outcomes->early);
    record_cursor_close(&outcomes->ahead);
    arena_deinit(&outcomes->arena);
}

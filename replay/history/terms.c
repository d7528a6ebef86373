/* terms.c - when one replica led and when it only watched, from its start, leader, synced and gap
 * records. A crash leaves no record, so a term that a start follows ends with the record before. */
#include "core/base/text.h"
#include "replay/history/internal.h"

bool chain_each(const struct chain *chain, const struct journal_range *range, history_visit *visit,
                void *context, struct error *error)
{
    for (const struct journal_part *part = chain->oldest; part; part = part->next) {
        struct journal_range own = *range;

        own.first = MAXIMUM(range->first, part->first);
        if (!records_each(part->reader, &own, visit, context, error))
            return false;
    }
    return true;
}

bool chain_find_time(const struct chain *chain, int64_t time_ms, uint64_t *sequence,
                     struct error *error)
{
    const struct journal_part *part = chain->oldest;

    while (part->next && journal_reader_info(part->reader)->last.time_ms < time_ms)
        part = part->next;
    return records_find_time(part->reader, time_ms, sequence, error);
}

static bool chain_time_of(const struct chain *chain, uint64_t sequence, int64_t *time_ms,
                          struct error *error)
{
    const struct journal_part *part = chain->oldest;

    while (part->next && part_last(part) < sequence)
        part = part->next;
    return records_time_of(part->reader, sequence, time_ms, error);
}

struct term_reader {
    struct arena *arena;
    struct chain *chain;
    bool may_lead;    /* Beside a real journal, a shadow only watches. */
    bool has_lead;    /* It leads from its next synced record on. */
    bool open;        /* `term` has begun. */
    struct term term; /* The present one, or what is known of the next. */
    int64_t latest_ms;
};

static void begin_term(struct term_reader *reader, uint64_t first, int64_t time_ms, bool leading)
{
    reader->open = true;
    reader->term.leading = leading && reader->may_lead;
    reader->term.first = first;
    reader->term.begin_ms = reader->latest_ms = MAXIMUM(time_ms, reader->latest_ms);
}

static void end_term(struct term_reader *reader, uint64_t last, int64_t time_ms, bool cut_off)
{
    struct term *term = &reader->term;

    if (!reader->open)
        return;
    reader->open = false;
    term->last = last;
    term->end_ms = reader->latest_ms = MAXIMUM(time_ms, reader->latest_ms);
    term->cut_off = cut_off;
    ARENA_PUSH(reader->arena, &reader->chain->terms, *term);
    *term = (struct term){reader->chain, .identity = term->identity, .predecessor = ""};
}

static bool end_term_before(struct term_reader *reader, uint64_t sequence, struct error *error)
{
    int64_t time_ms = 0;

    if (reader->open && !chain_time_of(reader->chain, sequence - 1, &time_ms, error))
        return false;
    end_term(reader, sequence - 1, time_ms, true);
    return true;
}

/* A replica that wins or loses the lead goes on watching. */
static void change_role(struct term_reader *reader, const struct history_entry *entry, bool leading)
{
    end_term(reader, entry->sequence, entry->record.time_ms, false);
    begin_term(reader, entry->sequence + 1, entry->record.time_ms, leading);
}

static bool see_gap(struct term_reader *reader, const struct history_entry *entry,
                    struct error *error)
{
    const bool was_open = reader->open;
    const bool leading = reader->term.leading;
    const char *loss = arena_copy_text(reader->arena, entry->record.gap.reason);

    if (text_starts_with(loss, CLOCK_JUMP) && !strstr(loss, CLOCK_FOLLOWED))
        return true;
    if (!end_term_before(reader, entry->sequence, error))
        return false;
    if (!reader->chain->terms.count)
        reader->chain->loss = loss;
    else
        reader->term.loss = loss;
    if (was_open)
        begin_term(reader, entry->sequence, entry->record.time_ms, leading);
    return true;
}

static bool see_record(void *context, const struct history_entry *entry, struct error *error)
{
    struct term_reader *reader = context;
    const struct record *record = &entry->record;

    switch (record->type) {
    case RECORD_GAP:
        return see_gap(reader, entry, error);
    case RECORD_START:
        if (!end_term_before(reader, entry->sequence, error))
            return false;
        reader->has_lead = false;
        reader->term.identity = arena_copy_text(reader->arena, record->start.identity);
        if (!reader->term.listed_from)
            reader->term.listed_from = entry->sequence;
        return true;
    case RECORD_LEADER:
        reader->has_lead = record->leader.leading;
        if (reader->open && reader->term.leading)
            change_role(reader, entry, false);
        reader->term.predecessor = arena_copy_text(reader->arena, record->leader.predecessor);
        return true;
    default:
        if (!reader->open) {
            begin_term(reader, entry->sequence + 1, record->time_ms, reader->has_lead);
        } else if (reader->has_lead && reader->may_lead && !reader->term.leading) {
            const char *predecessor = reader->term.predecessor;

            change_role(reader, entry, true);
            reader->term.predecessor = predecessor;
        }
        return true;
    }
}

/* A pruned journal begins with a checkpoint, whose last part has the role. */
static bool inherit_term(struct term_reader *reader, struct error *error)
{
    const struct journal_part *part = reader->chain->oldest;
    const struct history_entry *entry;
    struct record_cursor cursor;
    bool ok;

    record_cursor_open(&cursor, part->reader, &(struct journal_range){0});
    while ((ok = record_cursor_next(&cursor, &entry, error)) && entry &&
           entry->record.type == RECORD_CHECKPOINT) {
        const struct doc *state = &entry->record.checkpoint.state;

        if (!entry->record.checkpoint.last)
            continue;
        reader->has_lead = doc_boolean(doc_get(state, "leading"), false);
        if (doc_boolean(doc_get(state, "synced"), false))
            begin_term(reader, entry->sequence + 1, entry->record.time_ms, reader->has_lead);
        break;
    }
    record_cursor_close(&cursor);
    return ok;
}

bool chain_read_terms(struct history *history, struct chain *chain, int64_t now_ms,
                      struct error *error)
{
    const struct journal_info *info = journal_reader_info(chain->newest->reader);
    const struct journal_range range = {
        .classes = JOURNAL_CLASS(RECORD_START) | JOURNAL_CLASS(RECORD_LEADER) |
                   JOURNAL_CLASS(RECORD_SYNCED) | JOURNAL_CLASS(RECORD_GAP)};
    struct term_reader reader = {
        &history->arena, chain, .term = {chain, .identity = "", .predecessor = ""},
        .may_lead = history->info.shadow || info->mode != JOURNAL_MODE_SHADOW};

    if (!inherit_term(&reader, error) || !chain_each(chain, &range, see_record, &reader, error))
        return false;
    chain->live &= reader.open;
    end_term(&reader, info->last.sequence, MAXIMUM(info->last.time_ms, chain->live ? now_ms : 0),
             true);
    return true;
}

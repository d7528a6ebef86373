/* No index leads to "every later group", so this reads the records of the wait itself. */
#include "replay/explain/waiting.h"

struct race {
    struct arena *arena;
    const struct chronicle *chronicle;
    struct table later; /* Of `char *`: groups made later that have had no pod bound yet. */
    int64_t count;
    int64_t in_queue;
    struct doc first;
};

static bool see_arrival(struct race *race, const struct history_entry *entry, struct error *error)
{
    const struct object_record *object = &entry->record.object;
    struct decoded_object decoded;

    if (object->kind != KIND_POD_GROUP || object->change != OBJECT_ADDED)
        return true;
    if (!object_decode(entry->arena, object, &decoded, error))
        return false;

    const char **key = ARENA_NEW(race->arena, const char *);

    *key = object_key(race->arena, decoded.namespace, decoded.name);
    if (doc_time_ms(doc_path(&decoded.doc, "metadata.creationTimestamp"), 0) >
            race->chronicle->created_ms &&
        !table_find_named(&race->later, *key))
        table_insert_named(&race->later, key);
    return true;
}

static void see_bind(struct race *race, const struct history_entry *entry,
                     const struct decision *bind)
{
    const char **key =
        table_find_named(&race->later, object_key(entry->arena, bind->namespace, bind->podgroup));

    if (!key)
        return;
    table_remove_named(&race->later, key);
    race->count++;
    race->in_queue += text_equal(bind->queue, race->chronicle->queue);
    if (race->count <= SHORTLIST)
        doc_push(race->arena, &race->first, doc_of_text(*key));
}

static bool see_record(void *context, const struct history_entry *entry, struct error *error)
{
    ARRAY_EACH (decision, &entry->verdict.decisions)
        if (decision->type == DECISION_BIND)
            see_bind(context, entry, decision);
    return entry->record.type != RECORD_OBJECT || see_arrival(context, entry, error);
}

static uint64_t end_of_race(const struct inquiry *inquiry, const struct chronicle *chronicle)
{
    if (chronicle->started.position)
        return chronicle->started.position;
    return chronicle->deleted.position ? chronicle->deleted.position : inquiry->end;
}

bool overtakers_count(struct inquiry *inquiry, const struct chronicle *chronicle,
                      struct error *error)
{
    const uint64_t first = chronicle->appeared.position;
    const uint64_t end = end_of_race(inquiry, chronicle);
    struct arena *arena = inquiry->arena;
    struct race race = {arena, .chronicle = chronicle};
    struct doc overtaken = DOC_EMPTY_MAP;

    if (!chronicle->waits.count || chronicle->waits.items[0].begin.position >= end ||
        !chronicle->queue)
        return true;

    const struct journal_range range = {.first = first,
                                        .last = MINIMUM(end - 1, first + SCAN_LIMIT_RECORDS),
                                        .classes = JOURNAL_CLASS(RECORD_OBJECT) |
                                                   JOURNAL_CLASS(RECORD_CYCLE)};
    const bool ok = history_each(inquiry->history, &range, see_record, &race, error);

    put_integer(arena, &overtaken, "groups", race.count);
    put_integer(arena, &overtaken, "in_queue", race.in_queue);
    doc_put(arena, &overtaken, "complete",
            doc_of_boolean(range.last == end - 1 && !chronicle->inherited));
    put_list(arena, &overtaken, "first", race.first);
    doc_put(arena, &inquiry->finding, "overtaken", overtaken);
    table_deinit(&race.later);
    return ok;
}

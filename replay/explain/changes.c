/* changes.c - a Node or a Queue: how it stands, how it has changed of late, and its evictions. */
#include "core/query.h"
#include "replay/explain/inquiry.h"
#include "replay/export/row.h"
#include "replay/history/subject.h"

struct diary {
    struct inquiry *inquiry;
    enum kind kind;
    struct doc version; /* Null while there is no such object. */
    int64_t deleted_ms;
    struct doc timeline;
};

static void add_row(struct diary *diary, const struct history_entry *entry, const char *event,
                    const char *message)
{
    struct arena *arena = diary->inquiry->arena;
    struct doc *row = doc_push(arena, &diary->timeline, DOC_EMPTY_MAP);

    put_time(arena, row, "time", entry->record.time_ms);
    if (entry->verdict.cycle)
        put_integer(arena, row, "cycle", entry->verdict.cycle);
    put_text(arena, row, "event", event);
    put_text(arena, row, "message", message);
}

static const char *value_text(struct arena *arena, const struct doc *value)
{
    if (!value)
        return "unset";
    if (value->type == DOC_BOOLEAN)
        return value->boolean ? "true" : "false";
    if (value->type == DOC_INTEGER)
        return arena_printf(arena, "%" PRId64, value->integer);
    if (value->type == DOC_LIST)
        return counted(arena, value->count, "item");
    return doc_text(value);
}

/* Adds a row for each field below `path` that differs. */
static void compare(struct diary *diary, const struct history_entry *entry, const char *path,
                    const struct doc *before, const struct doc *after)
{
    struct arena *arena = entry->arena;

    if (before && after && doc_equal(before, after))
        return;
    if (!doc_is(before, DOC_MAP) && !doc_is(after, DOC_MAP)) {
        const char *from = value_text(arena, before);
        const char *to = value_text(arena, after);

        if (before || after)
            add_row(diary, entry, "changed",
                    text_equal(from, to) ? path
                                         : arena_printf(arena, "%s: %s, was %s", path, to, from));
        return;
    }
    /* A queue's status.allocated follows every bind, and says nothing new. */
    if (text_equal(path, "status.allocated"))
        return;
    DOC_EACH_MEMBER (member, after)
        compare(diary, entry, arena_printf(arena, "%s%s%s", path, *path ? "." : "", member->key),
                doc_get(before, member->key), doc_get(after, member->key));
    DOC_EACH_MEMBER (member, before)
        if (!doc_get(after, member->key))
            compare(diary, entry,
                    arena_printf(arena, "%s%s%s", path, *path ? "." : "", member->key),
                    doc_get(before, member->key), NULL);
}

static bool see_object(struct diary *diary, const struct history_entry *entry, struct error *error)
{
    const struct object_record *object = &entry->record.object;
    struct decoded_object decoded;

    if (object->kind != diary->kind || object->change == OBJECT_TOUCHED)
        return true;
    if (!object_decode(entry->arena, object, &decoded, error))
        return false;
    if (!text_equal(decoded.name, diary->inquiry->question->name))
        return true;
    if (object->change == OBJECT_DELETED) {
        add_row(diary, entry, "deleted", NULL);
        diary->deleted_ms = entry->record.time_ms;
    } else if (doc_is(&diary->version, DOC_MAP)) {
        compare(diary, entry, "", &diary->version, &decoded.doc);
    } else if (!entry->inherited) {
        add_row(diary, entry, "first-seen", NULL);
    }
    diary->version = doc_copy(diary->inquiry->arena, &decoded.doc);
    return true;
}

static bool see_record(void *context, const struct history_entry *entry, struct error *error)
{
    struct diary *diary = context;
    const struct decision *first = NULL;
    int64_t count = 0;

    if (entry->position >= diary->inquiry->end && !entry->inherited)
        return true;
    ARRAY_EACH (decision, &entry->verdict.decisions)
        if (decision->type == DECISION_EVICT &&
            text_equal(diary->kind == KIND_NODE ? decision->node : decision->queue,
                       diary->inquiry->question->name) &&
            !count++)
            first = decision;
    if (first) {
        const char *line = decision_summary(entry->arena, first);

        add_row(diary, entry, "evicted",
                count == 1
                    ? line
                    : arena_printf(entry->arena, "%s, and %" PRId64 " more", line, count - 1));
    }
    return entry->record.type != RECORD_OBJECT || see_object(diary, entry, error);
}

static bool trace_departed(struct diary *diary, struct error *error)
{
    struct inquiry *inquiry = diary->inquiry;
    const struct subject subject = {diary->kind == KIND_NODE ? SUBJECT_NODE : SUBJECT_QUEUE, "",
                                    .name = inquiry->question->name};
    const char *title = kind_info(diary->kind)->name;

    if (!subject_history(inquiry->history, &subject, 0, see_record, diary, error))
        return false;

    const bool present = doc_is(&diary->version, DOC_MAP);

    if (!present && !diary->deleted_ms)
        return inquiry_not_found(inquiry, error);
    put_text(inquiry->arena, &inquiry->finding, "state", present ? "unused" : "deleted");
    put_text(inquiry->arena, &inquiry->finding, "summary",
             present
                 ? arena_printf(inquiry->arena, "%s %s exists, but takes no part in scheduling.",
                                title, subject.name)
                 : arena_printf(inquiry->arena, "%s %s was deleted at %s.", title, subject.name,
                                time_format(diary->deleted_ms).text));
    return true;
}

/* Sets `timeline`, from the last SCAN_LIMIT_RECORDS records or so. An object that does not exist
 * any more is found through the index, however long ago it went. */
static bool trace_changes(struct inquiry *inquiry, enum kind kind, bool exists, struct error *error)
{
    const uint64_t first = inquiry->end - MINIMUM(inquiry->end, SCAN_LIMIT_RECORDS);
    struct diary diary = {inquiry, .kind = kind};
    const bool ok = exists ? history_unfold(inquiry->history, first, inquiry->end - 1, see_record,
                                            &diary, error)
                           : trace_departed(&diary, error);

    if (exists && first > history_info(inquiry->history)->first)
        inquiry_note(inquiry, "The timeline covers recent records only; --at moves it back.");
    put_list(inquiry->arena, &inquiry->finding, "timeline", diary.timeline);
    return ok;
}

static bool explain_object(struct inquiry *inquiry, enum kind kind, struct error *error)
{
    struct rebuilt rebuilt;

    if (!history_rebuild(inquiry->history, inquiry->end, &rebuilt, error))
        return false;

    struct query query = {rebuilt.core, inquiry->time_ms, .arena = inquiry->arena};
    const bool exists = (kind == KIND_NODE ? query_node : query_queue)(
        &query, inquiry->question->name, &inquiry->finding);

    buffer_deinit(&query.verdict);
    inquiry_spend(inquiry, rebuilt.core);
    return trace_changes(inquiry, kind, exists, error);
}

bool explain_node(struct inquiry *inquiry, struct error *error)
{
    return explain_object(inquiry, KIND_NODE, error);
}

bool explain_queue(struct inquiry *inquiry, struct error *error)
{
    return explain_object(inquiry, KIND_QUEUE, error);
}

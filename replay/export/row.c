#include "replay/export/row.h"

#include <inttypes.h>

#include "core/base/timestamp.h"
#include "core/record/pack.h"
#include "replay/history/subject.h"

const char *const ROW_FIELDS[] = {
    "seq",     "index",    "cycle",   "time",    "type",         "namespace",       "name",
    "uid",     "podgroup", "queue",   "node",    "action",       "policy",          "phase",
    "for",     "reason",   "message", "outcome", "outcome_time", "outcome_message", "journal",
    "devices", NULL};

const char *const ROW_EVENT_FIELDS[] = {"kind", "change", "resource_version", "detail", NULL};

static const char *const CHANGE_NAMES[] = {[OBJECT_TOUCHED] = "touched",
                                           [OBJECT_ADDED] = "added",
                                           [OBJECT_MODIFIED] = "modified",
                                           [OBJECT_DELETED] = "deleted"};

void row_add_text(struct arena *arena, struct doc *row, const char *field, const char *text)
{
    if (text && *text)
        doc_add(arena, row, field, doc_of_text(text));
}

static const char *joined_by_commas(struct arena *arena, const struct text_list *texts)
{
    struct buffer joined = {0};

    ARRAY_EACH (text, texts)
        buffer_printf(&joined, "%s%s", text == texts->items ? "" : ",", *text);

    const char *copy = arena_copy_text(arena, buffer_text(&joined));
    buffer_deinit(&joined);
    return copy;
}

void row_add_decision(struct arena *arena, struct doc *row, const struct decision *decision)
{
    row_add_text(arena, row, "type", DECISION_TYPE_NAMES[decision->type]);
    row_add_text(arena, row, "namespace", decision->namespace);
    row_add_text(arena, row, "name", decision->name);
    row_add_text(arena, row, "uid", decision->uid);
    row_add_text(arena, row, "podgroup", decision_group_name(decision));
    row_add_text(arena, row, "queue", decision->queue);
    row_add_text(arena, row, "node", decision->node);
    if (decision->assignment.devices.count)
        row_add_text(arena, row, "devices", joined_by_commas(arena, &decision->assignment.devices));
    row_add_text(arena, row, "action", decision->action);
    row_add_text(arena, row, "policy", decision->policy);
    if (decision->phase != PHASE_NONE)
        row_add_text(arena, row, "phase", PHASE_NAMES[decision->phase]);
    row_add_text(arena, row, "for", decision->beneficiary);
    if (decision->reason.code != REASON_NONE) {
        row_add_text(arena, row, "reason", REASON_NAMES[decision->reason.code]);
        row_add_text(arena, row, "message", reason_sentence(arena, &decision->reason));
    }
}

const char *decision_summary(struct arena *arena, const struct decision *decision)
{
    const char *line = arena_printf(arena, "%s %s/%s", DECISION_TYPE_NAMES[decision->type],
                                    decision->namespace, decision->name);

    if (*decision->node)
        line = arena_printf(arena, "%s %s %s", line,
                            decision->type == DECISION_EVICT ? "from" : "to", decision->node);
    if (decision->type == DECISION_PHASE)
        line = arena_printf(arena, "%s to %s", line, PHASE_NAMES[decision->phase]);
    if (*decision->beneficiary)
        line = arena_printf(arena, "%s for %s", line, decision->beneficiary);
    if (*decision->action)
        line = arena_printf(arena, "%s (%s)", line, decision->action);
    if (decision->reason.code != REASON_NONE && decision->type != DECISION_EVICT)
        line = arena_printf(arena, "%s: %s", line, reason_sentence(arena, &decision->reason));
    return line;
}

struct doc row_of_decision(struct arena *arena, const struct history_entry *cycle, uint32_t index,
                           const struct fate *fate)
{
    const struct decision *decision = &cycle->verdict.decisions.items[index];
    struct doc row = DOC_EMPTY_MAP;

    doc_add(arena, &row, "seq", doc_of_integer((int64_t)cycle->sequence));
    doc_add(arena, &row, "index", doc_of_integer(index));
    doc_add(arena, &row, "cycle", doc_of_integer(cycle->verdict.cycle));
    doc_add(arena, &row, "time", doc_of_time(arena, cycle->record.time_ms));
    row_add_decision(arena, &row, decision);
    if (decision_is_intent(decision) || cycle->verdict.dry_run)
        row_add_text(arena, &row, "outcome", OUTCOME_NAMES[fate->outcome]);
    if (fate->time_ms)
        doc_add(arena, &row, "outcome_time", doc_of_time(arena, fate->time_ms));
    row_add_text(arena, &row, "outcome_message", fate->message);
    return row;
}

static bool add_object(struct arena *arena, struct doc *row, const struct object_record *object,
                       struct doc *detail, struct error *error)
{
    struct decoded_object decoded;

    if (!object_decode(arena, object, &decoded, error))
        return false;
    row_add_text(arena, row, "namespace", decoded.namespace);
    row_add_text(arena, row, "name", decoded.name);
    row_add_text(arena, row, "uid", decoded.uid);
    if (object->kind == KIND_POD) {
        row_add_text(arena, row, "podgroup", pod_group_name(&decoded.doc));
        row_add_text(arena, row, "node", doc_text(doc_path(&decoded.doc, "spec.nodeName")));
    } else if (object->kind == KIND_POD_GROUP) {
        row_add_text(arena, row, "podgroup", decoded.name);
        row_add_text(arena, row, "queue", doc_text(doc_path(&decoded.doc, "spec.queue")));
    } else if (object->kind == KIND_QUEUE || object->kind == KIND_NODE) {
        row_add_text(arena, row, object->kind == KIND_QUEUE ? "queue" : "node", decoded.name);
    }
    row_add_text(arena, row, "kind", kind_info(object->kind)->name);
    if ((size_t)object->change < COUNT_OF(CHANGE_NAMES))
        row_add_text(arena, row, "change", CHANGE_NAMES[object->change]);
    row_add_text(arena, row, "resource_version", object->version);
    *detail = decoded.doc;
    return !object->full.size || unpack_doc(arena, object->full, detail, error);
}

static void add_closure(struct arena *arena, struct doc *row, const struct closure *closure,
                        struct doc *detail)
{
    row_add_text(arena, row, "outcome", OUTCOME_NAMES[closure->outcome]);
    row_add_text(arena, row, "outcome_message", closure->message);
    doc_add(arena, detail, "cycle", doc_of_integer(closure->first.cycle));
    doc_add(arena, detail, "index", doc_of_integer(closure->first.index));
    doc_add(arena, detail, "count", doc_of_integer(closure->count));
}

static void describe_start(struct arena *arena, const struct start_record *start,
                           struct doc *detail)
{
    row_add_text(arena, detail, "version", start->version);
    row_add_text(arena, detail, "identity", start->identity);
    row_add_text(arena, detail, "cluster", start->cluster);
    doc_add(arena, detail, "rules_revision", doc_of_integer(start->rules_revision));
    doc_add(arena, detail, "dry_run", doc_of_boolean(start->settings.dry_run));
}

static void add_config(struct arena *arena, struct doc *row, const struct config_record *config,
                       struct doc *detail)
{
    row_add_text(arena, row, "reason", *config->rejection ? "rejected" : "");
    row_add_text(arena, row, "message", config->rejection);
    ARRAY_EACH (file, &config->files)
        if (*file->name)
            doc_put(arena, doc_open(arena, detail, "policies"), file->name,
                    doc_of_text(file->text));
        else
            doc_put(arena, detail, "conf", doc_of_text(file->text));
}

bool row_of_event(struct arena *arena, const struct history_entry *entry, uint32_t index,
                  struct doc *row, struct error *error)
{
    const struct record *record = &entry->record;
    struct doc detail = DOC_EMPTY_MAP;

    *row = DOC_EMPTY_MAP;
    doc_add(arena, row, "seq", doc_of_integer((int64_t)entry->sequence));
    if (record->type == RECORD_OUTCOME)
        doc_add(arena, row, "index", doc_of_integer(index));
    if (record->type == RECORD_CYCLE)
        doc_add(arena, row, "cycle", doc_of_integer(entry->verdict.cycle));
    doc_add(arena, row, "time", doc_of_time(arena, record->time_ms));
    row_add_text(arena, row, "type", RECORD_TYPE_NAMES[record->type]);
    switch (record->type) {
    case RECORD_START:
        describe_start(arena, &record->start, &detail);
        break;
    case RECORD_CONFIG:
        add_config(arena, row, &record->config, &detail);
        break;
    case RECORD_OBJECT:
        if (!add_object(arena, row, &record->object, &detail, error))
            return error_wrap(error, "record %" PRIu64, entry->sequence);
        break;
    case RECORD_LEADER:
        doc_add(arena, &detail, "leading", doc_of_boolean(record->leader.leading));
        row_add_text(arena, &detail, "holder", record->leader.holder);
        row_add_text(arena, &detail, "predecessor", record->leader.predecessor);
        break;
    case RECORD_CYCLE:
        doc_add(arena, &detail, "duration_us", doc_of_integer(record->cycle.duration_us));
        break;
    case RECORD_OUTCOME:
        add_closure(arena, row, &record->outcome.closures.items[index], &detail);
        break;
    case RECORD_GAP:
        row_add_text(arena, row, "reason", "lost");
        row_add_text(arena, row, "message", record->gap.reason);
        break;
    default:
        break;
    }
    if (doc_count(&detail))
        doc_add(arena, row, "detail", detail);
    return true;
}

struct doc row_of_pruned(struct arena *arena, const struct journal_mark *base)
{
    struct doc row = DOC_EMPTY_MAP;

    doc_add(arena, &row, "seq", doc_of_integer((int64_t)base->sequence));
    doc_add(arena, &row, "time", doc_of_time(arena, base->time_ms));
    row_add_text(arena, &row, "type", RECORD_TYPE_NAMES[RECORD_GAP]);
    row_add_text(arena, &row, "reason", "pruned");
    row_add_text(arena, &row, "message",
                 arena_printf(arena,
                              "records up to %" PRIu64 " (cycle %" PRId64 ", %s) have been pruned",
                              base->sequence, base->cycle, time_format(base->time_ms).text));
    return row;
}

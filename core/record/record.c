#include "core/record/record.h"

#include <string.h>

#include "core/base/timestamp.h"
#include "core/record/schema.h"

const char *const RECORD_TYPE_NAMES[RECORD_TYPE_COUNT] = {
    [RECORD_UNKNOWN] = "unknown", [RECORD_START] = "start",     [RECORD_CONFIG] = "config",
    [RECORD_OBJECT] = "object",   [RECORD_SYNCED] = "synced",   [RECORD_LEADER] = "leader",
    [RECORD_CYCLE] = "cycle",     [RECORD_OUTCOME] = "outcome", [RECORD_CHECKPOINT] = "checkpoint",
    [RECORD_GAP] = "gap",
};

const char *const OUTCOME_NAMES[OUTCOME_COUNT] = {
    [OUTCOME_PENDING] = "pending",     [OUTCOME_APPLIED] = "applied", [OUTCOME_FAILED] = "failed",
    [OUTCOME_ABANDONED] = "abandoned", [OUTCOME_DRY_RUN] = "dry-run",
};

static const char *const SHARDING_NAMES[] = {
    [SHARDING_NONE] = "none", [SHARDING_HARD] = "hard", [SHARDING_SOFT] = "soft"};

static const char *const CHANGE_NAMES[] = {
    [OBJECT_TOUCHED] = "touched",
    [OBJECT_ADDED] = "added",
    [OBJECT_MODIFIED] = "modified",
    [OBJECT_DELETED] = "deleted",
};

static const struct field settings_fields[] = {
    FIELD(struct settings, scheduler_names),
    FIELD(struct settings, node_selectors),
    FIELD(struct settings, ignored_provisioners),
    FIELD(struct settings, default_queue),
    FIELD(struct settings, shard_name),
    ENUM_FIELD(struct settings, sharding_mode, SHARDING_NAMES),
    FIELD(struct settings, period_ms),
    FIELD(struct settings, late_write_ms),
    FIELD(struct settings, max_evictions_per_minute),
    FIELD(struct settings, utc_offset_ms),
    FIELD(struct settings, dry_run),
    FIELD(struct settings, priority_classes),
    FIELD(struct settings, disruption_budgets),
    FIELD(struct settings, csi_storage),
    FIELD(struct settings, in_place_resize),
    FIELD(struct settings, pod_level_resources),
    FIELD(struct settings, queue_admission_gates),
};
const struct schema settings_schema = SCHEMA(struct settings, settings_fields);

static const struct field start_fields[] = {
    FIELD(struct start_record, version),
    FIELD(struct start_record, identity),
    FIELD(struct start_record, cluster),
    FIELD(struct start_record, rules_revision),
    STRUCT_FIELD(struct start_record, settings, settings_schema),
};

static const struct field conf_file_fields[] = {
    FIELD(struct conf_file, name),
    FIELD(struct conf_file, text),
    FIELD(struct conf_file, document),
};
static const struct schema conf_file_schema = SCHEMA(struct conf_file, conf_file_fields);

static const struct field config_fields[] = {
    LIST_FIELD(struct config_record, files, conf_file_schema),
    FIELD(struct config_record, rejection),
};

static const struct field object_fields[] = {
    ENUM_FIELD(struct object_record, change, CHANGE_NAMES),
    KIND_FIELD(struct object_record, kind),
    FIELD(struct object_record, namespace),
    FIELD(struct object_record, name),
    FIELD(struct object_record, uid),
    FIELD(struct object_record, version),
    FIELD(struct object_record, kept),
    FIELD(struct object_record, full),
};

static const struct field leader_fields[] = {
    FIELD(struct leader_record, leading),
    FIELD(struct leader_record, holder),
    FIELD(struct leader_record, elected),
    FIELD(struct leader_record, predecessor),
};

static const struct field cycle_fields[] = {
    FIELD(struct cycle_record, verdict),
    FIELD(struct cycle_record, duration_us),
};

static const struct field closure_fields[] = {
    FIELD_AS(struct closure, first.cycle, "cycle"),
    FIELD_AS(struct closure, first.index, "index"),
    FIELD(struct closure, count),
    ENUM_FIELD(struct closure, outcome, OUTCOME_NAMES),
    FIELD(struct closure, message),
};
static const struct schema closure_schema = SCHEMA(struct closure, closure_fields);

static const struct field outcome_fields[] = {
    LIST_FIELD(struct outcome_record, closures, closure_schema),
};

static const struct field checkpoint_fields[] = {
    FIELD(struct checkpoint_record, part),
    FIELD(struct checkpoint_record, last),
    FIELD(struct checkpoint_record, records),
    FIELD(struct checkpoint_record, state),
};

static const struct field gap_fields[] = {
    FIELD(struct gap_record, reason),
};

static const struct schema SCHEMAS[RECORD_TYPE_COUNT] = {
    [RECORD_START] = SCHEMA(struct start_record, start_fields),
    [RECORD_CONFIG] = SCHEMA(struct config_record, config_fields),
    [RECORD_OBJECT] = SCHEMA(struct object_record, object_fields),
    [RECORD_LEADER] = SCHEMA(struct leader_record, leader_fields),
    [RECORD_CYCLE] = SCHEMA(struct cycle_record, cycle_fields),
    [RECORD_OUTCOME] = SCHEMA(struct outcome_record, outcome_fields),
    [RECORD_CHECKPOINT] = SCHEMA(struct checkpoint_record, checkpoint_fields),
    [RECORD_GAP] = SCHEMA(struct gap_record, gap_fields),
};

void record_pack(struct buffer *out, const struct record *record)
{
    pack_list_header(out, 3);
    pack_integer(out, record->type);
    pack_integer(out, record->time_ms);
    schema_pack(out, &SCHEMAS[record->type], &record->start); /* The union's members coincide. */
}

enum record_type record_peek(struct bytes bytes)
{
    /* A short list's header and a small integer take one byte each. */
    unsigned char type = bytes.size >= 2 ? (unsigned char)bytes.data[1] : RECORD_UNKNOWN;

    return type < RECORD_TYPE_COUNT ? type : RECORD_UNKNOWN;
}

bool record_unpack(struct arena *arena, struct bytes bytes, struct record *record,
                   struct error *error)
{
    struct doc doc;

    memset(record, 0, sizeof(*record));
    if (!unpack_doc(arena, bytes, &doc, error))
        return false;
    if (doc.type != DOC_LIST || doc.count < 3 || doc.items[0].type != DOC_INTEGER)
        return error_set(error, ERROR_CORRUPT, "not a record");
    record->type = record_peek(bytes);
    record->time_ms = doc_integer(&doc.items[1], TIME_NEVER);
    if (!time_is_sane(record->time_ms))
        return error_set(error, ERROR_CORRUPT, "a record has no valid time");
    return schema_read(arena, &SCHEMAS[record->type], &doc.items[2], &record->start, error) ||
           error_wrap(error, "%s record", RECORD_TYPE_NAMES[record->type]);
}

const struct doc *object_record_doc(struct arena *arena, const struct object_record *object,
                                    struct error *error)
{
    if (object->decoded)
        return object->decoded;

    struct doc *doc = ARENA_NEW(arena, struct doc);
    return unpack_doc(arena, object->kept, doc, error) ? doc : NULL;
}

const struct verdict *cycle_record_verdict(struct arena *arena, const struct cycle_record *cycle,
                                           struct error *error)
{
    if (cycle->decoded)
        return cycle->decoded;

    struct verdict *verdict = ARENA_NEW(arena, struct verdict);
    return verdict_unpack(arena, cycle->verdict, verdict, error) ? verdict : NULL;
}

struct record record_copy(struct arena *arena, const struct record *record)
{
    struct buffer packed = {0};
    struct record copy = *record;
    struct error error;

    copy.time_ms = 0;
    record_pack(&packed, &copy);

    struct bytes bytes = {arena_copy(arena, packed.data, packed.size), packed.size};
    buffer_deinit(&packed);
    ASSERT(record_unpack(arena, bytes, &copy, &error));
    copy.time_ms = record->time_ms;
    return copy;
}

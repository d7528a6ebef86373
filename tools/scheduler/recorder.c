#include "tools/scheduler/recorder.h"

#include "core/base/text.h"
#include "replay/history/subject.h"

static void tag(struct journal_writer *writer, enum subject_type type, const char *namespace,
                const char *name)
{
    if (name && *name)
        journal_add_tag(writer, subject_tag(&(struct subject){type, namespace, .name = name}));
}

/* A pod's own tag is only on what its group's tag would not lead to. */
static void tag_pod(struct journal_writer *writer, const struct core *core,
                    const struct object_record *object, const struct decoded_object *decoded)
{
    const struct object *before = core_find(core, KIND_POD, decoded->namespace, decoded->name);
    const char *group = pod_group_name(&decoded->doc);
    const char *former = before ? before->group : "";

    tag(writer, SUBJECT_GROUP, decoded->namespace, group);
    tag(writer, SUBJECT_GROUP, decoded->namespace, former);
    if (object->change == OBJECT_ADDED || (!*group && !*former) ||
        (object->change == OBJECT_MODIFIED && !text_equal(group, former)))
        tag(writer, SUBJECT_POD, decoded->namespace, decoded->name);
}

static void tag_owners(struct recorder *recorder, struct journal_writer *writer,
                       const struct decoded_object *group)
{
    const struct owner_list owners = group_owners(&recorder->arena, &group->doc);

    ARRAY_EACH (owner, &owners)
        tag(writer, SUBJECT_JOB, group->namespace, owner->name);
}

static void tag_object(struct recorder *recorder, struct journal_writer *writer,
                       const struct core *core, const struct object_record *object)
{
    struct decoded_object decoded;
    struct error ignored; /* What cannot be decoded has no name to be found by. */

    if (object->change == OBJECT_TOUCHED ||
        !object_decode(&recorder->arena, object, &decoded, &ignored))
        return;
    if (object->kind == KIND_POD) {
        tag_pod(writer, core, object, &decoded);
    } else if (object->kind == KIND_POD_GROUP) {
        tag(writer, SUBJECT_GROUP, decoded.namespace, decoded.name);
        if (object->change == OBJECT_ADDED)
            tag_owners(recorder, writer, &decoded);
    } else if (object->kind == KIND_NODE) {
        tag(writer, SUBJECT_NODE, "", decoded.name);
    } else if (object->kind == KIND_QUEUE) {
        tag(writer, SUBJECT_QUEUE, "", decoded.name);
    }
}

static void tag_decision(struct recorder *recorder, struct journal_writer *writer,
                         const struct core *core, const struct decision *decision)
{
    const struct text_list gains = text_split(&recorder->arena, decision->beneficiary, '/');

    tag(writer, SUBJECT_GROUP, decision->namespace, decision_group_name(decision));
    tag(writer, SUBJECT_QUEUE, "", decision->queue);
    tag(writer, SUBJECT_NODE, "", decision->node);
    if (gains.count != 2)
        return;

    const struct object *gainer = core_find(core, KIND_POD, gains.items[0], gains.items[1]);

    tag(writer, SUBJECT_POD, gains.items[0], gains.items[1]);
    tag(writer, SUBJECT_GROUP, gains.items[0], gainer ? gainer->group : NULL);
}

void recorder_pack(struct recorder *recorder, const struct record *record)
{
    buffer_clear(&recorder->packed);
    record_pack(&recorder->packed, record);
}

uint64_t recorder_append(struct recorder *recorder, struct journal_writer *writer,
                         const struct core *core, const struct record *record)
{
    const struct verdict *verdict = &(struct verdict){0};
    struct error error;

    arena_reset(&recorder->arena);
    recorder_pack(recorder, record);
    if (record->type == RECORD_CYCLE)
        verdict = cycle_record_verdict(&recorder->arena, &record->cycle, &error);
    ASSERT(verdict);

    const struct journal_note note = {
        .time_ms = record->time_ms,
        .cycle = verdict->cycle,
        .record_class = (uint8_t)record->type,
        .checkpoint = record->type == RECORD_CHECKPOINT && record->checkpoint.part == 0,
    };
    const uint64_t sequence = journal_append(writer, buffer_bytes(&recorder->packed), &note);

    if (record->type == RECORD_OBJECT)
        tag_object(recorder, writer, core, &record->object);
    ARRAY_EACH (decision, &verdict->decisions)
        tag_decision(recorder, writer, core, decision);
    return sequence;
}

void recorder_deinit(struct recorder *recorder)
{
    buffer_deinit(&recorder->packed);
    arena_deinit(&recorder->arena);
}

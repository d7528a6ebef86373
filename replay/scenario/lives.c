#include "replay/scenario/lives.h"

#include "core/base/text.h"
#include "core/extender_client.h"
#include "core/record/device_keys.h"
#include "core/record/kept.h"
#include "core/record/pack.h"
#include "core/record/reservation.h"
#include "replay/history/subject.h"
#include "replay/scenario/conf_map.h"

/* Whose life the object of that kind and name is leading. */
struct incarnation {
    const char *key;
    struct life *life; /* NULL after its deletion. */
    const char *uid;
    struct life *last; /* Whose it was before its deletion. */
};

static struct incarnation *incarnation_of(struct lives *lives, struct arena *scratch,
                                          enum kind kind, const char *namespace, const char *name)
{
    const char *key = arena_printf(scratch, "%d/%s/%s", kind, namespace, name);
    struct incarnation *incarnation = table_find_named(&lives->current, key);

    if (!incarnation) {
        incarnation = ARENA_NEW(&lives->arena, struct incarnation);
        *incarnation = (struct incarnation){arena_copy_text(&lives->arena, key), .uid = ""};
        table_insert_named(&lives->current, incarnation);
    }
    return incarnation;
}

static bool is_over(const struct lives *lives, int64_t time_ms)
{
    return lives->until_ms && time_ms >= lives->until_ms;
}

static struct life *life_add(struct lives *lives, enum kind kind,
                             const struct decoded_object *decoded, int64_t time_ms)
{
    struct life *life = ARENA_NEW(&lives->arena, struct life);

    *life = (struct life){.kind = kind,
                          .namespace = arena_copy_text(&lives->arena, decoded->namespace),
                          .name = arena_copy_text(&lives->arena, decoded->name),
                          .initial = !lives->begun,
                          .late = is_over(lives, time_ms),
                          .dropped = is_over(lives, time_ms)};
    ARRAY_PUSH(&lives->all, life);
    return life;
}

/* Unless `adds`, it replaces the last version's contents and keeps its time. */
static void keep_version(struct lives *lives, struct life *life, struct bytes packed,
                         int64_t time_ms, bool adds)
{
    /* A late pod keeps its first version, in case its job came in time. */
    if (is_over(lives, time_ms) && (life->kind != KIND_POD || life->versions.count))
        return;
    if (!life->versions.count || (adds && lives->begun))
        ARENA_PUSH(&lives->arena, &life->versions, (struct version){.time_ms = time_ms});

    struct buffer *buffer = &life->versions.items[life->versions.count - 1].packed;

    buffer_clear(buffer);
    buffer_append(buffer, packed.data, packed.size);
}

static void see_config(struct lives *lives, const struct history_entry *entry)
{
    const struct doc map = conf_map_of(entry->arena, &entry->record.config);
    struct buffer packed = {0};

    if (!lives->conf)
        lives->conf = life_add(lives, KIND_UNKNOWN, &(struct decoded_object){"", "", "", {0}},
                               entry->record.time_ms);
    lives->asks_extender =
        (lives->asks_extender && lives->begun) ||
        (!is_over(lives, entry->record.time_ms) && config_has_extender(&entry->record.config));
    pack_doc(&packed, &map);
    keep_version(lives, lives->conf, buffer_bytes(&packed), entry->record.time_ms, true);
    buffer_deinit(&packed);
}

static struct life *group_of(struct lives *lives, struct arena *scratch,
                             const struct decoded_object *pod)
{
    return incarnation_of(lives, scratch, KIND_POD_GROUP, pod->namespace, pod_group_name(&pod->doc))
        ->life;
}

static struct life *run_again(struct life *pod)
{
    pod->bound_ms = pod->deleted_ms = 0;
    pod->placed = pod->ended = pod->cut = false;
    pod->frozen = true;
    return pod;
}

/* A controller replaces an evicted pod: with a namesake, or else with the group's next new pod.
 * After a restart every pod comes back as its namesake. NULL if the pod replaces none. */
static struct life *take_victim(struct life *group, struct life *namesake, const char *name)
{
    uint32_t chosen = 0;

    if (group && group->restarts)
        return namesake && namesake->group == group && (!namesake->dropped || namesake->late)
                   ? run_again(namesake)
                   : NULL;
    if (!group || !group->victims.count)
        return NULL;
    for (uint32_t index = 0; index < group->victims.count; index++)
        if (text_equal(group->victims.items[index]->name, name))
            chosen = index;

    struct life *victim = group->victims.items[chosen];

    ARRAY_SWAP_REMOVE(&group->victims, chosen);
    return run_again(victim);
}

/* A Volcano Job's group is named after the Job's UID, so a namesake is the same job. NULL unless it
 * is made again after an eviction. Its pods that had not finished were then cut short too. */
static struct life *restart(struct life *group, const struct doc *doc)
{
    if (!group || !group->evicted || group->dropped || !group_is_volcano_jobs(doc))
        return NULL;
    ARRAY_EACH (entry, &group->pods) {
        struct life *pod = *entry;

        pod->cut = true;
        pod->deleted_ms = 0;
        if (pod->run_ms && !pod->finished)
            pod->longest_cut_ms = MAXIMUM(pod->longest_cut_ms, pod->run_ms);
        pod->run_ms = pod->finished ? pod->run_ms : 0;
    }
    group->restarts = true;
    group->evicted = group->placed = false;
    group->deleted_ms = 0;
    return group;
}

/* Of a pod that was running at the start, only the rest of its run counts. */
static void end_run(const struct lives *lives, struct life *pod, int64_t time_ms, bool finished)
{
    const int64_t run_ms = MAXIMUM(time_ms - MAXIMUM(pod->bound_ms, lives->start_ms), 1);

    if (pod->ended || !pod->placed)
        return;
    pod->ended = true;
    if (pod->cut) {
        pod->longest_cut_ms = MAXIMUM(pod->longest_cut_ms, run_ms);
    } else if (finished || !pod->finished) {
        pod->run_ms = run_ms;
        pod->finished = finished;
    }
}

static void see_pod(struct lives *lives, struct life *pod, const struct history_entry *entry,
                    const struct decoded_object *decoded)
{
    const int64_t time_ms = entry->record.time_ms;
    const bool placed = doc_path(&decoded->doc, "spec.nodeName");
    const bool gated = doc_count(doc_path(&decoded->doc, "spec.schedulingGates"));
    const bool grouped = *pod_group_name(&decoded->doc);

    if (!pod->group && grouped && (pod->group = group_of(lives, entry->arena, decoded)))
        ARENA_PUSH(&lives->arena, &pod->group->pods, pod);
    if (!lives->begun || !pod->versions.count) {
        keep_version(lives, pod, entry->record.object.kept, time_ms, false);
    } else if (!pod->frozen && !pod->placed && !(placed && grouped) && !is_over(lives, time_ms)) {
        keep_version(lives, pod, entry->record.object.kept, time_ms, false);
        /* In effect it arrives when someone else places it, or takes off its gates. */
        if (placed || (pod->gated && !gated)) {
            pod->versions.items[0].time_ms = time_ms;
            pod->initial = false;
        }
    }
    pod->gated = gated;
    pod->placed |= placed;
    if (placed && pod->group)
        pod->group->placed = true;
    if (placed && !pod->bound_ms)
        pod->bound_ms = time_ms;
    if (pod_has_finished(&decoded->doc))
        end_run(lives, pod, time_ms, !doc_path(&decoded->doc, "metadata.deletionTimestamp"));
}

static void end_incarnation(const struct lives *lives, struct incarnation *incarnation,
                            int64_t time_ms)
{
    struct life *life = incarnation->life;

    if (life && text_equal(life->uid, incarnation->uid)) {
        life->deleted_ms = time_ms;
        life->dropped |= !lives->begun;
        if (life->kind == KIND_POD)
            end_run(lives, life, time_ms, false);
    }
    incarnation->last = life ? life : incarnation->last;
    incarnation->life = NULL;
}

/* Locks are the scheduler's own doing, so a re-run must take its own. A node that changes in
 * nothing else gets no new version, which would wipe those out. */
static void see_node(struct lives *lives, struct life *node, const struct history_entry *entry,
                     const struct decoded_object *decoded)
{
    struct doc unlocked = doc_copy(entry->arena, &decoded->doc);
    struct buffer packed = {0};

    DOC_EACH_MEMBER (member, doc_path(&decoded->doc, "metadata.annotations"))
        if (key_is_about_locks(member->key))
            doc_remove(doc_edit(doc_edit(&unlocked, "metadata"), "annotations"), member->key);
    kept_pack(&packed, KIND_NODE, &unlocked);
    if (!node->versions.count ||
        !bytes_equal(buffer_bytes(&packed),
                     buffer_bytes(&node->versions.items[node->versions.count - 1].packed)))
        keep_version(lives, node, buffer_bytes(&packed), entry->record.time_ms, true);
    buffer_deinit(&packed);
}

static void see_object(struct lives *lives, const struct history_entry *entry,
                       const struct decoded_object *decoded)
{
    const struct object_record *object = &entry->record.object;
    const int64_t time_ms = entry->record.time_ms;
    struct incarnation *incarnation =
        incarnation_of(lives, entry->arena, object->kind, decoded->namespace, decoded->name);

    if (object->change == OBJECT_DELETED || !text_equal(incarnation->uid, decoded->uid))
        end_incarnation(lives, incarnation, time_ms);
    if (object->change == OBJECT_DELETED)
        return;
    if (!incarnation->life && object->kind == KIND_POD)
        incarnation->life =
            take_victim(group_of(lives, entry->arena, decoded), incarnation->last, decoded->name);
    else if (!incarnation->life && object->kind == KIND_POD_GROUP)
        incarnation->life = restart(incarnation->last, &decoded->doc);
    else if (incarnation->life && !text_equal(incarnation->life->uid, decoded->uid))
        return; /* Its replacement has taken over. */
    if (!incarnation->life)
        incarnation->life = life_add(lives, object->kind, decoded, time_ms);

    struct life *life = incarnation->life;

    if (!life->uid || !text_equal(life->uid, decoded->uid))
        incarnation->uid = life->uid = arena_copy_text(&lives->arena, decoded->uid);

    bool is_decided = object->kind == KIND_POD_GROUP || object->kind == KIND_RESOURCE_CLAIM;
    if (object->kind == KIND_RESOURCE_CLAIM && resource_claim_allocation(&decoded->doc))
        life->placed = true;
    if (object->kind == KIND_POD)
        see_pod(lives, life, entry, decoded);
    else if (object->kind == KIND_NODE)
        see_node(lives, life, entry, decoded);
    else if (!is_decided || !lives->begun || !life->versions.count)
        keep_version(lives, life, object->kept, time_ms, true);
}

static void see_decision(struct lives *lives, const struct history_entry *entry,
                         const struct decision *decision)
{
    struct life *pod =
        incarnation_of(lives, entry->arena, KIND_POD, decision->namespace, decision->name)->life;

    if (!pod || !text_equal(pod->uid, decision->uid))
        return;
    if (decision->type == DECISION_BIND && !pod->placed)
        pod->bound_ms = entry->record.time_ms;
    if (decision->type == DECISION_UNGATE)
        pod->frozen = true;
    if (decision->type != DECISION_EVICT || !lives->begun)
        return;

    struct life *group =
        incarnation_of(lives, entry->arena, KIND_POD_GROUP, pod->namespace, decision->podgroup)
            ->life;

    if (!group || pod->cut)
        return;
    pod->cut = group->evicted = true;
    pod->longest_cut_ms = MAXIMUM(pod->longest_cut_ms,
                                  entry->record.time_ms - MAXIMUM(pod->bound_ms, lives->start_ms));
    ARENA_PUSH(&lives->arena, &group->victims, pod);
}

bool lives_see(void *context, const struct history_entry *entry, struct error *error)
{
    struct lives *lives = context;
    const struct record *record = &entry->record;
    struct decoded_object decoded;

    if (!lives->begun && (entry->inherited || record->type == RECORD_SYNCED))
        lives->start_ms = MAXIMUM(lives->since_ms, record->time_ms);
    else if (lives->start_ms && record->time_ms >= lives->start_ms)
        lives->begun = true;

    if (record->type == RECORD_START && !lives->begun)
        lives->settings = record_copy(&lives->arena, record).start.settings;
    if (record->type == RECORD_CONFIG && !*record->config.rejection)
        see_config(lives, entry);
    ARRAY_EACH (decision, &entry->verdict.decisions)
        if (decision_is_about_pod(decision) && !entry->verdict.dry_run)
            see_decision(lives, entry, decision);
    if (record->type != RECORD_OBJECT || record->object.change == OBJECT_TOUCHED ||
        record->object.kind == KIND_UNKNOWN)
        return true;
    if (!object_decode(entry->arena, &record->object, &decoded, error))
        return false;
    see_object(lives, entry, &decoded);
    return true;
}

void lives_deinit(struct lives *lives)
{
    ARRAY_EACH (life, &lives->all)
        ARRAY_EACH (version, &(*life)->versions)
            buffer_deinit(&version->packed);
    ARRAY_DEINIT(&lives->all);
    table_deinit(&lives->current);
    arena_deinit(&lives->arena);
}

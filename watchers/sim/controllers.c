/* controllers.c - hands each change to whom it concerns, and collects what has lost its owner. */
#include "watchers/sim/controllers.h"

#include "core/base/text.h"
#include "watchers/sim/fields.h"
#include "watchers/sim/server.h"
#include "watchers/sim/stand_in.h"

static void fire(struct world *world, struct arena *arena, enum timer_type type,
                 struct sim_object *object)
{
    if (type == TIMER_REMOVE)
        world_remove(world, object);
    else if (type == TIMER_START)
        kubelet_start(world, arena, object);
    else if (type == TIMER_FINISH)
        kubelet_finish(world, arena, object);
    else
        world_request_sync(world, object);
}

static void fire_due(struct world *world, struct arena *arena)
{
    for (unsigned type = 0; type < TIMER_TYPE_COUNT; type++)
        for (struct sim_object *object; (object = timer_take_due(world, type));) {
            fire(world, arena, type, object);
            stored_release(object);
            arena_reset(arena);
        }
}

void controllers_fire_timers(struct world *world)
{
    struct arena arena = {0};

    fire_due(world, &arena);
    arena_deinit(&arena);
}

/* A Deployment's pods count as its own, since a dump may well lack the ReplicaSet in between. */
static struct sim_object *find_deployment(const struct world *world, struct arena *arena,
                                          const char *namespace, const char *replica_set)
{
    const char *dash = strrchr(replica_set, '-');

    if (!dash)
        return NULL;
    return world_find(world, SIM_KIND_DEPLOYMENT, namespace,
                      arena_copy_span(arena, replica_set, (size_t)(dash - replica_set)));
}

static void link_owner(struct world *world, struct arena *arena, struct sim_object *object)
{
    struct doc document = stored_read(object, arena);
    const struct doc *reference = controller_get(&document);
    const char *name = field_text(reference, "name");
    const char *uid = field_text(reference, "uid");
    unsigned kind =
        sim_kind_named(field_text(reference, "apiVersion"), field_text(reference, "kind"));
    struct sim_object *owner = world_find(world, kind, object->namespace, name);

    if (owner && *uid && !text_equal(uid, owner->uid))
        owner = NULL;
    if (object->kind == KIND_POD && kind == KIND_REPLICA_SET &&
        (!owner || owner->has_owner_reference)) {
        struct sim_object *deployment = find_deployment(world, arena, object->namespace, name);

        owner = deployment ? deployment : owner;
    }
    if (owner && owner != object) {
        object->owner = owner;
        object->phase_is_news = true;
        ARRAY_PUSH(&owner->dependents, stored_retain(object));
    }
}

static void collect_dependents(struct world *world, struct arena *arena, struct sim_object *owner)
{
    ARRAY_EACH (entry, &owner->dependents) {
        (*entry)->owner = NULL;
        server_delete(world, arena, *entry);
        stored_release(*entry);
    }
    owner->dependents.count = 0;
    if (owner->workload) {
        stored_release(owner->workload->replica_set);
        owner->workload->replica_set = NULL;
    }
}

static void control_pod(struct world *world, struct arena *arena, struct sim_object *pod)
{
    if (pod->started)
        return;
    if (!pod->has_group || (pod->has_claims && !pod->bound)) {
        struct doc document = stored_read(pod, arena);

        groups_adopt_pod(world, arena, pod, &document);
        if (!pod->bound && !stored_finished(pod))
            claims_create_for_pod(world, arena, pod, &document);
        if (!pod->bound)
            volumes_create_ephemeral_claims(world, arena, pod, &document);
    }
    if (pod->bound)
        kubelet_take_on(world, pod);
}

static void tell_owner(struct world *world, struct sim_object *object)
{
    const struct workload *state = object->owner ? object->owner->workload : NULL;

    if (state && (object->phase_is_news || !state->follows_phases_only))
        world_request_sync(world, object->owner);
    object->phase_is_news = false;
}

/* Yields whether the change may let a claim be bound. */
static bool control(struct world *world, struct arena *arena, struct sim_object *object)
{
    if (!object->gone && !object->owner && object->has_owner_reference)
        link_owner(world, arena, object);
    tell_owner(world, object);
    stand_ins_notice(world, arena, object);
    if (object->kind == KIND_POD && (object->gone || stored_finished(object)))
        claims_release(world, arena, object);
    if (object->gone) {
        if (object->kind == KIND_VOLUME_CLAIM)
            volumes_release(world, arena, object);
        collect_dependents(world, arena, object);
        return false;
    }
    world_request_sync(world, object);
    if (object->kind == KIND_POD)
        control_pod(world, arena, object);
    if (object->kind == SIM_KIND_CLAIM_TEMPLATE)
        claims_follow_template(world, object);
    if (object->kind == KIND_QUEUE)
        groups_open_queue(world, arena, object);
    return object->kind == KIND_VOLUME || object->kind == KIND_VOLUME_CLAIM ||
           object->kind == KIND_STORAGE_CLASS;
}

static void control_changes(struct world *world, struct arena *arena)
{
    bool storage_changed = false;

    /* The list grows while it is walked. */
    for (uint32_t i = 0; i < world->uncontrolled.count; i++) {
        struct sim_object *object = world->uncontrolled.items[i];

        object->uncontrolled = false;
        storage_changed |= control(world, arena, object);
        stored_release(object);
        arena_reset(arena);
    }
    world->uncontrolled.count = 0;
    if (storage_changed)
        volumes_sync(world, arena);
}

static void forget_gone_dependents(struct sim_object *owner)
{
    uint32_t kept = 0;

    ARRAY_EACH (entry, &owner->dependents) {
        if ((*entry)->gone) {
            (*entry)->owner = NULL;
            stored_release(*entry);
        } else {
            owner->dependents.items[kept++] = *entry;
        }
    }
    owner->dependents.count = kept;
}

static void sync_workloads(struct world *world, struct arena *arena)
{
    ARRAY_EACH (entry, &world->unsynced) {
        struct sim_object *workload = *entry;

        workload->unsynced = false;
        if (!workload->gone && !workload->terminating && !workload->workload->ended) {
            if (workload->kind == SIM_KIND_VOLCANO_JOB)
                volcano_job_sync(world, arena, workload);
            else if (workload->kind == SIM_KIND_JOB)
                batch_job_sync(world, arena, workload);
            else
                deployment_sync(world, arena, workload);
        }
        forget_gone_dependents(workload);
        stored_release(workload);
        arena_reset(arena);
    }
    world->unsynced.count = 0;
}

void controllers_run(struct world *world)
{
    struct arena arena = {0};

    /* A workload is synced only once every new object has found its owner. */
    while (world->uncontrolled.count || world->unsynced.count || world->due_stand_ins.count) {
        control_changes(world, &arena);
        sync_workloads(world, &arena);
        stand_ins_sync(world, &arena);
    }
    arena_deinit(&arena);
}

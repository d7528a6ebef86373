#include "watchers/sim/stand_in.h"

#include <inttypes.h>

#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/record/pack.h"
#include "watchers/sim/controllers.h"
#include "watchers/sim/fields.h"
#include "watchers/sim/server.h"

enum owner_type {
    OWNER_REPLICAS,
    OWNER_VOLCANO_JOB,
    OWNER_RESTARTING_VOLCANO_JOB,
    OWNER_TYPE_COUNT,
};

static const char *const OWNER_NAMES[OWNER_TYPE_COUNT] = {"replicas", "volcano-job",
                                                          "restarting-volcano-job"};

struct owned_pod {
    struct bytes packed;
    int64_t delete_ms;
    struct sim_object *pod; /* Retained; NULL while there is none. */
    int64_t made;
    bool exists_already; /* It was given as stored, so its first life waits for no admission. */
    bool done;
};

/* One for each PodGroup. It lives in the world's stand_in_arena. */
struct stand_in {
    const char *key;
    const char *namespace;
    const char *group;
    enum owner_type type;
    struct ARRAY_OF(struct owned_pod) pods;
    bool due;
};

static const char *key_of(struct arena *arena, const char *namespace, const char *group)
{
    return arena_printf(arena, "%s/%s", namespace, group);
}

static void make_due(struct world *world, struct stand_in *owner)
{
    if (owner && !owner->due) {
        owner->due = true;
        ARRAY_PUSH(&world->due_stand_ins, owner);
    }
}

bool stand_in_add(struct world *world, struct doc *pod, int64_t delete_ms, struct error *error)
{
    struct arena *arena = &world->stand_in_arena;
    const char *namespace = field_text(pod, "metadata.namespace");
    const char *group = annotation_get(pod, GROUP_NAME_ANNOTATION);
    enum owner_type type = 0;

    while (type < OWNER_TYPE_COUNT &&
           !text_equal(OWNER_NAMES[type], annotation_get(pod, OWNER_ANNOTATION)))
        type++;
    if (type == OWNER_TYPE_COUNT || !*group)
        return error_set(
            error, ERROR_INPUT,
            OWNER_ANNOTATION
            " is for a pod in a PodGroup, and is replicas, volcano-job or restarting-volcano-job");
    namespace = *namespace ? namespace : "default";

    const char *key = key_of(arena, namespace, group);
    struct stand_in *owner = table_find_named(&world->stand_ins, key);

    if (!owner) {
        owner = ARENA_NEW(arena, struct stand_in);
        *owner = (struct stand_in){key, arena_copy_text(arena, namespace),
                                   arena_copy_text(arena, group), .type = type};
        table_insert_named(&world->stand_ins, owner);
    }
    doc_remove(field_edit(pod, "metadata.annotations"), OWNER_ANNOTATION);
    buffer_clear(&world->packing);
    pack_doc(&world->packing, pod);
    ARENA_PUSH(arena, &owner->pods,
               {{arena_copy(arena, world->packing.data, world->packing.size), world->packing.size},
                delete_ms,
                .exists_already = doc_path(pod, "metadata.creationTimestamp")});
    make_due(world, owner);
    return true;
}

void stand_ins_notice(struct world *world, struct arena *arena, const struct sim_object *object)
{
    const char *group = object->name;

    if (!world->stand_ins.count)
        return;
    if (object->kind == KIND_POD &&
        (object->gone || object->terminating || stored_finished(object))) {
        const struct doc pod = stored_read(object, arena);

        group = annotation_get(&pod, GROUP_NAME_ANNOTATION);
    } else if (object->kind != KIND_POD_GROUP) {
        return;
    }
    make_due(world, table_find_named(&world->stand_ins, key_of(arena, object->namespace, group)));
}

static void forget_past(struct doc *object)
{
    doc_remove(object, "status");
    doc_remove(doc_edit(object, "metadata"), "uid");
    doc_remove(doc_edit(object, "metadata"), "creationTimestamp");
}

static void make_pod(struct world *world, struct arena *arena, const struct stand_in *owner,
                     struct owned_pod *owned)
{
    struct doc pod = unpack_trusted(arena, owned->packed);

    if (owned->made++) {
        forget_past(&pod);
        doc_remove(doc_edit(&pod, "spec"), "nodeName");
        if (owner->type == OWNER_REPLICAS)
            field_set_text(arena, &pod, "metadata.name",
                           arena_printf(arena, "again%" PRId64 ".%s", owned->made,
                                        field_text(&pod, "metadata.name")));
    }
    owned->pod = stored_retain(server_create(world, arena, KIND_POD, &pod));
    if (owned->delete_ms != TIME_NEVER)
        timer_set(world, TIMER_REMOVE, owned->delete_ms, owned->pod);
}

/* Returns whether the pod has just been lost to an eviction. */
static bool review(const struct world *world, const struct stand_in *owner, struct owned_pod *owned)
{
    struct sim_object *pod = owned->pod;

    owned->done |=
        world->now_ms >= owned->delete_ms || (pod && stored_finished(pod) && !pod->accounted);
    if (!pod || !(pod->gone || (pod->terminating && owner->type == OWNER_REPLICAS)))
        return false;

    const bool evicted = !pod->accounted && !owned->done;

    stored_release(pod);
    owned->pod = NULL;
    return evicted;
}

static struct sim_object *restart(struct world *world, struct arena *arena, struct stand_in *owner,
                                  struct sim_object *group)
{
    struct doc document = stored_read(group, arena);

    ARRAY_EACH (owned, &owner->pods) {
        owned->done = false;
        if (owned->pod)
            workload_dismiss(world, arena, owned->pod);
    }
    document = doc_copy(arena, &document);
    forget_past(&document);
    world_remove(world, group);
    return server_create(world, arena, KIND_POD_GROUP, &document);
}

static void sync_owner(struct world *world, struct arena *arena, struct stand_in *owner)
{
    struct sim_object *group = world_find(world, KIND_POD_GROUP, owner->namespace, owner->group);
    bool evicted = false;
    bool all_done = true;

    ARRAY_EACH (owned, &owner->pods)
        evicted |= review(world, owner, owned);
    if (group && evicted && owner->type == OWNER_RESTARTING_VOLCANO_JOB)
        group = restart(world, arena, owner, group);
    ARRAY_EACH (owned, &owner->pods) {
        if (!owned->pod && !owned->done &&
            (owner->type == OWNER_REPLICAS || (owned->exists_already && !owned->made) ||
             (group && !group->pending)))
            make_pod(world, arena, owner, owned);
        all_done &= owned->done;
    }
    if (group && all_done && owner->type != OWNER_REPLICAS)
        world_remove(world, group);
}

void stand_ins_sync(struct world *world, struct arena *arena)
{
    ARRAY_EACH (owner, &world->due_stand_ins) {
        (*owner)->due = false;
        sync_owner(world, arena, *owner);
        arena_reset(arena);
    }
    world->due_stand_ins.count = 0;
}

void stand_ins_deinit(struct world *world)
{
    TABLE_EACH (struct stand_in, owner, &world->stand_ins)
        ARRAY_EACH (owned, &owner->pods)
            stored_release(owned->pod);
    table_deinit(&world->stand_ins);
    ARRAY_DEINIT(&world->due_stand_ins);
    arena_deinit(&world->stand_in_arena);
}

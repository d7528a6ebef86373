/* groups.c - Volcano's controllers of queues, and of pods that come without a PodGroup. */
#include "core/base/text.h"
#include "watchers/sim/amounts.h"
#include "watchers/sim/controllers.h"
#include "watchers/sim/fields.h"
#include "watchers/sim/server.h"

void groups_open_queue(struct world *world, struct arena *arena, struct sim_object *queue)
{
    struct doc document = stored_read(queue, arena);

    if (!text_equal(queue->name, "root"))
        field_default(arena, &document, "spec.parent", doc_of_text("root"));
    field_default(arena, &document, "status.state", doc_of_text("Open"));
    world_update(world, queue, &document);
    if (queue->started)
        return;

    /* A Job's PodGroup is not made before its queue exists. */
    struct sim_object_list jobs = world_list(world, SIM_KIND_VOLCANO_JOB, arena);
    queue->started = true;
    ARRAY_EACH (job, &jobs)
        if (!(*job)->dependents.count)
            world_request_sync(world, *job);
}

static bool carry_annotation(struct arena *arena, struct doc *to, const struct doc *from,
                             const char *key)
{
    const char *text = annotation_get(from, key);

    if (*text)
        annotation_set(arena, to, key, text);
    return *text;
}

void groups_carry_keys(struct arena *arena, struct doc *to, const struct doc *from)
{
    static const char *const both[] = {"volcano.sh/preemptable", "volcano.sh/cooldown-time"};

    for (size_t i = 0; i < COUNT_OF(both); i++) {
        carry_annotation(arena, to, from, both[i]);
        if (*label_get(from, both[i]))
            label_set(arena, to, both[i], label_get(from, both[i]));
    }
    carry_annotation(arena, to, from, "volcano.sh/revocable-zone");
    if (!carry_annotation(arena, to, from, "volcano.sh/jdb-min-available"))
        carry_annotation(arena, to, from, "volcano.sh/jdb-max-unavailable");
}

static int64_t minimum_members(const struct doc *owner)
{
    int64_t minimum;

    if (!text_to_integer(annotation_get(owner, "scheduling.volcano.sh/group-min-member"),
                         &minimum) ||
        minimum < 0 || minimum > INT32_MAX)
        return 1;
    return minimum;
}

static void copy_topology(struct arena *arena, struct doc *group, const struct doc *pod)
{
    const char *mode = annotation_get(pod, "volcano.sh/network-topology-mode");
    const char *tier_text = annotation_get(pod, "volcano.sh/network-topology-highest-tier");
    int64_t tier;

    if (*mode || *tier_text)
        field_set_text(arena, group, "spec.networkTopology.mode",
                       text_equal(mode, "soft") ? "soft" : "hard");
    if (text_to_integer(tier_text, &tier))
        field_set(arena, group, "spec.networkTopology.highestTierAllowed", doc_of_integer(tier));
}

static void create_group(struct world *world, struct arena *arena, const struct sim_object *pod,
                         const struct doc *document, const char *name)
{
    struct doc owner = pod->owner ? stored_read(pod->owner, arena) : DOC_EMPTY_MAP;
    struct doc group = object_named(arena, pod->namespace, name);
    int64_t minimum = minimum_members(&owner);
    struct demand_sums resources = {0};

    if (controller_get(document))
        field_copy(arena, &group, "metadata.ownerReferences",
                   doc_path(document, "metadata.ownerReferences"));
    else
        controller_set(arena, &group, pod);
    DOC_EACH_MEMBER (member, doc_path(&owner, "metadata.annotations"))
        if (text_starts_with(member->key, "volcano.sh/"))
            annotation_set(arena, &group, member->key, doc_text(&member->value));
    groups_carry_keys(arena, &group, document);

    amounts_add_pods(arena, &resources, doc_get(document, "spec"), minimum);
    field_set(arena, &group, "spec.minMember", doc_of_integer(minimum));
    field_set(arena, &group, "spec.minResources", amounts_to_doc(arena, &resources));
    field_set_text(arena, &group, "spec.queue",
                   annotation_get(document, "scheduling.volcano.sh/queue-name"));
    field_copy(arena, &group, "spec.priorityClassName",
               doc_path(document, "spec.priorityClassName"));
    copy_topology(arena, &group, document);
    field_set_text(arena, &group, "status.phase", "Pending");
    server_create(world, arena, KIND_POD_GROUP, &group);
}

void groups_adopt_pod(struct world *world, struct arena *arena, struct sim_object *pod,
                      struct doc *document)
{
    if (*annotation_get(document, GROUP_NAME_ANNOTATION) ||
        !text_list_has(&world->scheduler_names, field_text(document, "spec.schedulerName")))
        return;

    const char *owner_uid = field_text(controller_get(document), "uid");
    const char *name = arena_printf(arena, "podgroup-%s", *owner_uid ? owner_uid : pod->uid);

    if (!world_find(world, KIND_POD_GROUP, pod->namespace, name))
        create_group(world, arena, pod, document, name);
    annotation_set(arena, document, GROUP_NAME_ANNOTATION, name);
    world_update(world, pod, document);
}

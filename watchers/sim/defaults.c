/* defaults.c - what schemas and webhooks add to each kind of object but the pod. */
#include "core/base/text.h"
#include "watchers/sim/admission.h"
#include "watchers/sim/fields.h"

enum {
    VOLCANO_JOB_RETRIES = 3
};

static void default_node(struct arena *arena, struct doc *node, int64_t now_ms)
{
    if (!doc_path(node, "status.allocatable"))
        field_copy(arena, node, "status.allocatable", doc_path(node, "status.capacity"));
    if (!doc_count(doc_path(node, "status.conditions")))
        condition_set(arena, node, "Ready", true, now_ms);
}

static void default_queue(struct arena *arena, struct doc *queue, bool lenient)
{
    const char *path = annotation_get(queue, "volcano.sh/hierarchy");
    const char *weights = annotation_get(queue, "volcano.sh/hierarchy-weights");

    if (!field_integer(queue, "spec.weight", 0) && !(lenient && doc_path(queue, "spec.weight")))
        field_set(arena, queue, "spec.weight", doc_of_integer(1));
    field_default(arena, queue, "spec.reclaimable", doc_of_boolean(true));
    field_default(arena, queue, "spec.dequeueStrategy", doc_of_text("traverse"));
    if (*path && *weights && !text_starts_with(path, "root")) {
        annotation_set(arena, queue, "volcano.sh/hierarchy", arena_printf(arena, "root/%s", path));
        annotation_set(arena, queue, "volcano.sh/hierarchy-weights",
                       arena_printf(arena, "1/%s", weights));
    }
}

static void default_topology_mode(struct arena *arena, struct doc *holder)
{
    if (doc_get(holder, "networkTopology"))
        field_default(arena, holder, "networkTopology.mode", doc_of_text("hard"));
}

static void default_pod_group(struct arena *arena, struct doc *group)
{
    field_default(arena, group, "spec.queue", doc_of_text("default"));
    default_topology_mode(arena, field_edit(group, "spec"));
    EDIT_EACH_ITEM(policy, field_edit(group, "spec.subGroupPolicy"))
    {
        field_default(arena, policy, "subGroupSize", doc_of_integer(1));
        default_topology_mode(arena, policy);
    }
}

static void default_volcano_job(struct arena *arena, struct doc *job)
{
    struct doc *spec = doc_open(arena, job, "spec");
    int64_t minimum = 0;
    int position = 0;

    field_default(arena, spec, "queue", doc_of_text("default"));
    field_default(arena, spec, "schedulerName", doc_of_text("volcano"));
    if (!field_integer(spec, "maxRetry", 0))
        field_set(arena, spec, "maxRetry", doc_of_integer(VOLCANO_JOB_RETRIES));
    EDIT_EACH_ITEM(task, field_edit(spec, "tasks"))
    {
        int64_t partitioned = field_integer(task, "partitionPolicy.minPartitions", 0) *
                              field_integer(task, "partitionPolicy.partitionSize", 0);
        int64_t own = partitioned > 0 ? partitioned : field_integer(task, "replicas", 0);

        field_default(arena, task, "name",
                      doc_of_text(arena_printf(arena, "default%d", position++)));
        field_default(arena, task, "minAvailable", doc_of_integer(own));
        minimum += field_integer(task, "minAvailable", 0);
    }
    if (!field_integer(spec, "minAvailable", 0))
        field_set(arena, spec, "minAvailable", doc_of_integer(minimum));
}

static void default_claim(const struct world *world, struct arena *arena, struct doc *claim,
                          bool lenient)
{
    field_default(arena, claim, "spec.volumeMode", doc_of_text("Filesystem"));
    field_default(arena, claim, "status.phase", doc_of_text("Pending"));
    if (lenient || doc_path(claim, "spec.storageClassName"))
        return;

    struct sim_object_list classes = world_list(world, KIND_STORAGE_CLASS, arena);
    ARRAY_EACH (entry, &classes) {
        struct doc class = stored_read(*entry, arena);

        if (text_equal(annotation_get(&class, "storageclass.kubernetes.io/is-default-class"),
                       "true"))
            field_set_text(arena, claim, "spec.storageClassName", (*entry)->name);
    }
}

bool admission_default(const struct world *world, struct arena *arena, unsigned kind,
                       struct doc *object, bool lenient, struct error *error)
{
    switch (kind) {
    case KIND_POD:
        return admission_default_pod(world, arena, object, lenient, error);
    case KIND_NAMESPACE:
        label_set(arena, object, "kubernetes.io/metadata.name",
                  field_text(object, "metadata.name"));
        break;
    case KIND_NODE:
        default_node(arena, object, world->now_ms);
        break;
    case KIND_QUEUE:
        default_queue(arena, object, lenient);
        break;
    case KIND_POD_GROUP:
        default_pod_group(arena, object);
        break;
    case KIND_STORAGE_CLASS:
        field_default(arena, object, "volumeBindingMode", doc_of_text("Immediate"));
        break;
    case KIND_VOLUME:
        field_default(arena, object, "spec.volumeMode", doc_of_text("Filesystem"));
        field_default(arena, object, "status.phase", doc_of_text("Available"));
        break;
    case KIND_VOLUME_CLAIM:
        default_claim(world, arena, object, lenient);
        break;
    case SIM_KIND_VOLCANO_JOB:
        default_volcano_job(arena, object);
        break;
    default:
        break;
    }
    return true;
}

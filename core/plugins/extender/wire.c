#include "core/plugins/extender/wire.h"

#include <string.h>

#include "core/extender_client.h"

struct doc wire_map(struct arena *arena, const struct wire_entry *members, uint32_t count)
{
    struct doc map = {DOC_MAP, .capacity = count,
                      .members = ARENA_ARRAY(arena, struct doc_member, count)};

    for (uint32_t i = 0; i < count; i++)
        doc_add(arena, &map, members[i].key, members[i].value);
    return map;
}

struct doc wire_member(const struct doc *map, const char *key, struct doc otherwise)
{
    const struct doc *value = doc_get(map, key);

    return value ? *value : otherwise;
}

static int by_key(const void *left, const void *right)
{
    return strcmp(((const struct doc_member *)left)->key, ((const struct doc_member *)right)->key);
}

struct doc wire_sorted(struct doc map)
{
    if (map.count > 1)
        qsort(map.members, map.count, sizeof(*map.members), by_key);
    return map;
}

struct doc wire_object(const struct wire *wire, const struct stored *stored)
{
    const struct extender_client *extender_client = wire->cycle->request->extender_client;
    struct doc form;

    if (!extender_client->full_form ||
        !extender_client->full_form(extender_client->context, &stored->object, wire->arena, &form))
        form = stored_unpack(stored, wire->arena);
    return MAP(wire, {"metadata", wire_member(&form, "metadata", DOC_EMPTY_MAP)},
               {"spec", wire_member(&form, "spec", DOC_EMPTY_MAP)},
               {"status", wire_member(&form, "status", DOC_EMPTY_MAP)});
}

/* Resources. */

static bool names_dimension(const struct amounts *amounts, uint32_t dimension)
{
    for (uint32_t i = 0; amounts && i < amounts->count; i++)
        if (amounts->items[i].dimension == dimension)
            return true;
    return false;
}

struct doc wire_tally(const struct wire *wire, const struct tally *tally,
                      const struct amounts *named, int64_t pod_limit)
{
    const struct dimensions *dimensions = &wire->cycle->model->dimensions;
    struct doc scalars = NOTHING;

    ARRAY_EACH (dimension, &dimensions->order)
        if (*dimension > DIMENSION_MEMORY &&
            (tally_get(tally, *dimension) || names_dimension(named, *dimension)))
            doc_add(wire->arena, &scalars, dimensions->names.items[*dimension],
                    doc_of_real(tally_real(tally, *dimension)));
    return MAP(wire, {"MilliCPU", doc_of_real(tally_real(tally, DIMENSION_CPU))},
               {"Memory", doc_of_real(tally_real(tally, DIMENSION_MEMORY))},
               {"ScalarResources", scalars}, {"MaxTaskNum", doc_of_integer(pod_limit)});
}

struct doc wire_amounts(const struct wire *wire, const struct amounts *amounts, int64_t pod_limit)
{
    struct tally tally = {0};

    tally_add(wire->arena, &tally, amounts, 1);
    return wire_tally(wire, &tally, amounts, pod_limit);
}

/* Tasks. */

static bool has_sidecar(const struct doc *pod)
{
    DOC_EACH_ITEM (container, doc_path(pod, "spec.initContainers"))
        if (container_is_sidecar(container))
            return true;
    return false;
}

struct doc wire_task(const struct wire *wire, const struct task *task, const struct node *node)
{
    struct doc pod = wire_object(wire, task->stored);
    struct doc request = wire_amounts(wire, task_request(task), 0);
    struct doc annotations = wire_member(doc_get(&pod, "metadata"), "annotations", NOTHING);
    const char *numa_policy = doc_text(doc_get(&annotations, "volcano.sh/numa-topology-policy"));
    struct doc numa = MAP(wire, {"Policy", text(numa_policy)}, {"ResMap", DOC_EMPTY_MAP});

    if (node && task->at.status != TASK_PENDING && task->at.status != TASK_PIPELINED)
        *doc_open(wire->arena, &pod, "spec.nodeName") = text(node->name);
    return MAP(
        wire, {"UID", text(task_uid(task))}, {"Job", text(task->job ? task->job->id : NULL)},
        {"Name", text(task_name(task))}, {"Namespace", text(task->pod.namespace)},
        {"TaskRole", text(task->pod.role)}, {"Resreq", request}, {"InitResreq", request},
        {"DRAResreq", NOTHING}, {"ResourceClaimKeys", NOTHING}, {"ResourceClaimDRAResreq", NOTHING},
        {"NodeName", text(node ? node->name : task->pod.node_name)},
        {"EvictionOccurred", doc_of_boolean(task->at.nominate)},
        {"JobAllocatedHyperNode", text("")}, {"Status", doc_of_integer(1 << task->at.status)},
        {"LastTransaction", NOTHING}, {"Priority", doc_of_integer(task->pod.priority)},
        {"VolumeReady", doc_of_boolean(false)},
        {"Preemptable", doc_of_boolean(task->pod.preemptable)},
        {"BestEffort", doc_of_boolean(task->pod.shape->best_effort)},
        {"HasRestartableInitContainer", doc_of_boolean(has_sidecar(&pod))},
        {"SchGated", doc_of_boolean(task->pod.gated)},
        {"RevocableZone", text(task->pod.revocable ? "*" : "")}, {"NumaInfo", numa}, {"Pod", pod},
        {"PodAnnotations", annotations}, {"CustomBindErrHandlerSucceeded", doc_of_boolean(false)});
}

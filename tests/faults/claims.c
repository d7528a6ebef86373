/* claims.c - seeds in which every pod also claims devices: one for each of its CPUs.
 *
 * The claims come from templates. What is checked is what a kubelet and a driver would find. */
#include <inttypes.h>

#include "core/base/text.h"
#include "tests/faults/run.h"
#include "watchers/sim/fields.h"

#define MANIFEST "---\napiVersion: resource.k8s.io/v1\nkind: "

void fault_claims_write_cluster(const struct run *run, struct buffer *out)
{
    if (!run->has_claims)
        return;
    buffer_append_text(out, MANIFEST "DeviceClass\nmetadata: {name: d}\n");
    for (int count = 1; count <= NODE_CPUS; count++)
        buffer_printf(out,
                      MANIFEST
                      "ResourceClaimTemplate\nmetadata: {name: t%d}\nspec: {spec: {devices:"
                      " {requests: [{name: r, exactly: {deviceClassName: d, count: %d}}]}}}\n",
                      count, count);
}

void fault_claims_write_node(const struct run *run, struct buffer *out, int node)
{
    if (!run->has_claims)
        return;
    buffer_printf(out,
                  MANIFEST "ResourceSlice\nmetadata: {name: node%d}\nspec: {driver: d, nodeName:"
                           " node%d, pool: {name: node%d, resourceSliceCount: 1}, devices: [",
                  node, node, node);
    for (int device = 0; device < NODE_CPUS; device++)
        buffer_printf(out, "{name: g%d}, ", device);
    buffer_append_text(out, "]}\n");
}

const char *fault_claims_of_pod(struct run *run, int64_t cpus)
{
    if (!run->has_claims)
        return "";
    return arena_printf(&run->scratch,
                        " resourceClaims: [{name: c, resourceClaimTemplateName: t%" PRId64 "}],",
                        cpus);
}

/* Checks the claim of one pod that is on the node, and adds its devices to `taken`. */
static void check_pod(struct run *run, const struct sim_object *pod, const struct doc *document,
                      struct doc *taken)
{
    const struct doc *status =
        doc_find(doc_path(document, "status.resourceClaimStatuses"), "name", "c");
    const struct sim_object *object = world_find(run->world, KIND_RESOURCE_CLAIM, pod->namespace,
                                                 field_text(status, "resourceClaimName"));
    struct doc claim = object ? stored_read(object, &run->scratch) : DOC_EMPTY_MAP;
    const struct doc *results = doc_path(&claim, "status.allocation.devices.results");

    if (!doc_count(results) || !doc_find(doc_path(&claim, "status.reservedFor"), "uid", pod->uid))
        run_break(run, PROMISE_NO_OVERBOOKING, "%s is bound without its claim", pod->name);
    DOC_EACH_ITEM (result, results) {
        const char *device = field_text(result, "device");

        if (doc_get(taken, device) ||
            !text_equal(field_text(result, "pool"), field_text(document, "spec.nodeName")))
            run_break(run, PROMISE_NO_OVERBOOKING, "%s has %s, which is another's", pod->name,
                      device);
        doc_put(&run->scratch, taken, device, doc_of_boolean(true));
    }
}

void fault_claims_check_node(struct run *run, const char *node)
{
    struct doc taken = DOC_EMPTY_MAP;

    TABLE_EACH (struct sim_object, pod, &run->world->objects[KIND_POD]) {
        struct doc document = stored_read(pod, &run->scratch);

        if (!stored_finished(pod) && text_equal(field_text(&document, "spec.nodeName"), node))
            check_pod(run, pod, &document, &taken);
    }
}

void fault_claims_check_rest(struct run *run)
{
    if (!run->has_claims)
        return;
    TABLE_EACH (struct sim_object, node, &run->world->objects[KIND_NODE])
        fault_claims_check_node(run, node->name);
    TABLE_EACH (struct sim_object, object, &run->world->objects[KIND_RESOURCE_CLAIM]) {
        struct doc claim = stored_read(object, &run->scratch);

        if (doc_path(&claim, "status.allocation") && !(object->owner && object->owner->bound))
            run_break(run, PROMISE_WHOLE_GANGS, "%s stays allocated for a pod that did not start",
                      object->name);
    }
}

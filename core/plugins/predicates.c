/* predicates.c - Kubernetes' own rules for which nodes a pod may use. */
#include "core/cycle/vector.h"

struct predicates {
    bool node_affinity;
    bool ports;
    bool taints;
};

static void *predicates_configure(struct instance *self)
{
    struct predicates *enabled = ARENA_NEW(&self->arena, struct predicates);

    enabled->node_affinity =
        argument_boolean(self->arguments, "predicate.NodeAffinityEnable", true);
    enabled->ports = argument_boolean(self->arguments, "predicate.NodePortsEnable", true);
    enabled->taints = argument_boolean(self->arguments, "predicate.TaintTolerationEnable", true);
    return enabled;
}

static const struct complaint *predicates_fixed_filter(struct instance *self,
                                                       const struct constraints *constraints,
                                                       const struct node *node)
{
    static const struct taint cordon = {"node.kubernetes.io/unschedulable", "", EFFECT_NO_SCHEDULE};
    static const struct complaint cordoned = {COMPLAINT_UNRESOLVABLE, "cordon",
                                              "node(s) were unschedulable"};
    static const struct complaint unselected = {
        COMPLAINT_UNRESOLVABLE, "node-affinity",
        "node(s) didn't match Pod's node affinity/selector"};
    static const struct complaint tainted = {COMPLAINT_UNRESOLVABLE, "taints",
                                             "node(s) had untolerated taint(s)"};
    const struct predicates *enabled = self->settings;

    if (node->machine.cordoned && !constraints_tolerate(constraints, &cordon))
        return &cordoned;
    if (enabled->node_affinity &&
        !constraints_select(constraints, node->machine.labels, node->name))
        return &unselected;
    return enabled->taints && !node_is_tolerated(node, constraints) ? &tainted : NULL;
}

enum {
    TOO_MANY_PODS = 1,
    PORT_TAKEN = 2,
};

static const struct complaint LOCAL_COMPLAINTS[] = {
    {COMPLAINT_RESOLVABLE, "pod-count", "node(s) pod number exceeded"},
    {COMPLAINT_RESOLVABLE, "host-ports",
     "node(s) didn't have free ports for the requested pod ports"},
    {0},
};

static bool ports_conflict(const struct shape *left, const struct shape *right)
{
    ARRAY_EACH (wanted, &left->ports)
        ARRAY_EACH (taken, &right->ports)
            if (wanted->number == taken->number && wanted->protocol == taken->protocol &&
                (!wanted->address || !taken->address || wanted->address == taken->address))
                return true;
    return false;
}

static bool port_is_taken(const struct shape *shape, const struct node *node)
{
    for (uint32_t i = 0; node->view_ports && i < node->tasks.count; i++)
        if (node->tasks.items[i]->at.in_view &&
            ports_conflict(shape, node->tasks.items[i]->pod.shape))
            return true;
    return false;
}

VECTOR_BODY void count_pods_body(size_t count, const double *restrict pods,
                                 const double *restrict limit, uint8_t *restrict complaints)
{
    for (size_t i = 0; i < count; i++)
        complaints[i] |= pods[i] >= limit[i] ? TOO_MANY_PODS : 0;
}
VECTOR_FUNCTION(count_pods,
                (size_t count, const double *pods, const double *limit, uint8_t *complaints),
                (count, pods, limit, complaints))

static void predicates_local_filter(struct instance *self, const struct shape *shape,
                                    struct span span, uint8_t *complaints)
{
    const struct predicates *enabled = self->settings;
    struct columns *columns = self->cycle->columns;

    count_pods(self->cycle, span.count, columns->view_count + span.first,
               columns_get(columns, DIMENSION_PODS)->allocatable + span.first, complaints);
    for (uint32_t i = 0; shape->ports.count && enabled->ports && i < span.count; i++)
        if (port_is_taken(shape, columns->nodes.items[span.first + i]))
            complaints[i] |= PORT_TAKEN;
}

static const struct argument ARGUMENTS[] = {
    {"predicate.NodeAffinityEnable", ARGUMENT_BOOLEAN},
    {"predicate.NodePortsEnable", ARGUMENT_BOOLEAN},
    {"predicate.TaintTolerationEnable", ARGUMENT_BOOLEAN},
    {"predicate.PodAffinityEnable", ARGUMENT_BOOLEAN},
    {"predicate.PodTopologySpreadEnable", ARGUMENT_BOOLEAN},
    {"predicate.NodeVolumeLimitsEnable", ARGUMENT_BOOLEAN},
    {"predicate.VolumeZoneEnable", ARGUMENT_BOOLEAN},
    {"predicate.VolumeBindingEnable", ARGUMENT_BOOLEAN},
    {"volumebinding.bindTimeoutSeconds", ARGUMENT_INTEGER},
    /* Accepted, and without effect. */
    {"predicate.DynamicResourceAllocationEnable", ARGUMENT_BOOLEAN},
    {"predicate.CacheEnable", ARGUMENT_BOOLEAN},
    {"volumebinding.weight", ARGUMENT_INTEGER},
    {"volumebinding.shape", ARGUMENT_OTHER},
    {"dynamicresources.filterTimeoutSeconds", ARGUMENT_INTEGER},
    {0},
};

const struct plugin predicates_plugin = {
    .name = "predicates",
    .arguments = ARGUMENTS,
    .configure = predicates_configure,
    .fixed_filter = predicates_fixed_filter,
    .local_filter = predicates_local_filter,
    .local_complaints = LOCAL_COMPLAINTS,
};

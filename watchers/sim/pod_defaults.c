/* pod_defaults.c - what the API server and its admission plugins add to a pod. */
#include <inttypes.h>

#include "core/base/text.h"
#include "watchers/sim/admission.h"
#include "watchers/sim/amounts.h"
#include "watchers/sim/fields.h"

enum {
    GRACE_DEFAULT_SECONDS = 30,
    NODE_FAULT_TOLERATION_SECONDS = 300,
};

static void default_request(struct arena *arena, struct doc *resources, const char *resource,
                            struct doc amount)
{
    if (!doc_get(doc_get(resources, "requests"), resource))
        doc_put(arena, doc_open(arena, resources, "requests"), resource, amount);
}

static void default_requests_to_limits(struct arena *arena, struct doc *resources)
{
    const struct doc *limits = doc_get(resources, "limits");

    if (!doc_count(limits))
        return;

    struct demand_sums given = {0};
    DOC_EACH_MEMBER (request, doc_get(resources, "requests"))
        if (request->value.type != DOC_NULL)
            demand_sums_open(arena, &given, request->key);

    /* A request that is null counts as absent, and is replaced. */
    bool has_nulls = given.demands.count < doc_count(doc_get(resources, "requests"));
    DOC_EACH_MEMBER (limit, limits)
        if (!demand_sums_find(arena, &given, limit->key))
            (has_nulls ? doc_put : doc_add)(arena, doc_open(arena, resources, "requests"),
                                            limit->key, limit->value);
}

static void default_containers(struct arena *arena, struct doc *containers, bool host_network)
{
    EDIT_EACH_ITEM(container, containers)
    {
        default_requests_to_limits(arena, doc_edit(container, "resources"));
        EDIT_EACH_ITEM(port, doc_edit(container, "ports"))
        {
            field_default(arena, port, "protocol", doc_of_text("TCP"));
            if (host_network && !field_integer(port, "hostPort", 0))
                field_copy(arena, port, "hostPort", doc_get(port, "containerPort"));
        }
    }
}

static void default_pod_level_requests(struct arena *arena, struct doc *spec)
{
    struct doc *resources = doc_edit(spec, "resources");

    if (!doc_count(doc_get(resources, "limits")))
        return;

    struct demand_sums totals = amounts_of_containers(arena, spec, "requests");
    ARRAY_EACH (total, &totals.demands)
        if (text_equal(total->resource, "cpu") || text_equal(total->resource, "memory"))
            default_request(arena, resources, total->resource, amount_to_doc(arena, total));
    default_requests_to_limits(arena, resources);
}

static bool tolerates_eviction_for(const struct doc *tolerations, const char *key)
{
    DOC_EACH_ITEM (toleration, tolerations) {
        const char *own_key = field_text(toleration, "key");
        const char *effect = field_text(toleration, "effect");

        if ((!*own_key || text_equal(own_key, key)) &&
            (!*effect || text_equal(effect, "NoExecute")))
            return true;
    }
    return false;
}

static void tolerate_node_fault(struct arena *arena, struct doc *spec, const char *key)
{
    struct doc toleration = DOC_EMPTY_MAP;

    if (tolerates_eviction_for(doc_get(spec, "tolerations"), key))
        return;
    doc_add(arena, &toleration, "key", doc_of_text(key));
    doc_add(arena, &toleration, "operator", doc_of_text("Exists"));
    doc_add(arena, &toleration, "effect", doc_of_text("NoExecute"));
    doc_add(arena, &toleration, "tolerationSeconds", doc_of_integer(NODE_FAULT_TOLERATION_SECONDS));
    doc_push(arena, doc_open(arena, spec, "tolerations"), toleration);
}

static void push_once(struct arena *arena, struct doc *list, struct doc item)
{
    DOC_EACH_ITEM (existing, list)
        if (doc_equal(existing, &item))
            return;
    doc_push(arena, list, item);
}

static void fold_keys(struct arena *arena, struct doc *term, const struct doc *labels,
                      const char *keys, const char *relation)
{
    struct doc *selector = field_edit(term, "labelSelector");

    DOC_EACH_ITEM (key, doc_get(term, keys)) {
        const struct doc *value = doc_get(labels, doc_text(key));
        struct doc expression = DOC_EMPTY_MAP;

        if (!selector || !value)
            continue;
        doc_add(arena, &expression, "key", *key);
        doc_add(arena, &expression, "operator", doc_of_text(relation));
        doc_push(arena, doc_add(arena, &expression, "values", DOC_EMPTY_LIST), *value);
        push_once(arena, doc_open(arena, selector, "matchExpressions"), expression);
    }
}

static void fold_term(struct arena *arena, struct doc *term, const struct doc *labels)
{
    fold_keys(arena, term, labels, "matchLabelKeys", "In");
    fold_keys(arena, term, labels, "mismatchLabelKeys", "NotIn");
}

static void fold_affinity(struct arena *arena, struct doc *affinity, const struct doc *labels)
{
    EDIT_EACH_ITEM(term, field_edit(affinity, "requiredDuringSchedulingIgnoredDuringExecution"))
    fold_term(arena, term, labels);
    EDIT_EACH_ITEM(term, field_edit(affinity, "preferredDuringSchedulingIgnoredDuringExecution"))
    fold_term(arena, field_edit(term, "podAffinityTerm"), labels);
}

static void fold_label_keys(struct arena *arena, struct doc *spec, const struct doc *labels)
{
    fold_affinity(arena, field_edit(spec, "affinity.podAffinity"), labels);
    fold_affinity(arena, field_edit(spec, "affinity.podAntiAffinity"), labels);
    EDIT_EACH_ITEM(constraint, field_edit(spec, "topologySpreadConstraints"))
    fold_term(arena, constraint, labels);
}

/* Null if there is none. */
static struct doc class_named(const struct world *world, struct arena *arena, const char *name)
{
    const struct sim_object *stored = world_find(world, KIND_PRIORITY_CLASS, "", name);
    struct doc built_in = {0};

    if (stored)
        return stored_read(stored, arena);
    if (text_equal(name, "system-cluster-critical"))
        doc_add(arena, &built_in, "value", doc_of_integer(2000000000));
    if (text_equal(name, "system-node-critical"))
        doc_add(arena, &built_in, "value", doc_of_integer(2000001000));
    return built_in;
}

int64_t admission_priority(const struct world *world, struct arena *arena, const char *name)
{
    struct doc class = class_named(world, arena, name);

    return field_integer(&class, "value", 0);
}

/* Of several, the API server takes the lowest. */
static struct doc default_class(const struct world *world, struct arena *arena)
{
    struct sim_object_list classes = world_list(world, KIND_PRIORITY_CLASS, arena);
    struct doc lowest = {0};

    ARRAY_EACH (entry, &classes) {
        if (!(*entry)->is_default)
            continue;

        struct doc class = stored_read(*entry, arena);
        if (field_integer(&class, "value", 0) < field_integer(&lowest, "value", INT64_MAX))
            lowest = class;
    }
    return lowest;
}

static bool default_priority(const struct world *world, struct arena *arena, struct doc *spec,
                             bool lenient, struct error *error)
{
    const char *name = field_text(spec, "priorityClassName");
    struct doc class = *name ? class_named(world, arena, name) : default_class(world, arena);
    int64_t value = field_integer(&class, "value", 0);
    int64_t given = field_integer(spec, "priority", value);
    const char *policy = field_text(&class, "preemptionPolicy");

    if (!lenient && *name && class.type == DOC_NULL)
        return error_set(error, ERROR_INPUT, "there is no PriorityClass %s", name);
    if (!lenient && *name && given != value)
        return error_set(error, ERROR_INPUT,
                         "spec.priority is %" PRId64 ", but PriorityClass %s has %" PRId64, given,
                         name, value);
    if (!*name && !doc_get(spec, "priority"))
        field_copy(arena, spec, "priorityClassName", doc_path(&class, "metadata.name"));
    field_set(arena, spec, "priority", doc_of_integer(given));
    field_default(arena, spec, "preemptionPolicy",
                  doc_of_text(*policy ? policy : "PreemptLowerPriority"));
    return true;
}

static bool default_runtime(const struct world *world, struct arena *arena, struct doc *spec,
                            bool lenient, struct error *error)
{
    const char *name = field_text(spec, "runtimeClassName");
    const struct sim_object *stored = world_find(world, SIM_KIND_RUNTIME_CLASS, "", name);

    if (!stored)
        return !*name || lenient ||
               error_set(error, ERROR_INPUT, "there is no RuntimeClass %s", name);

    struct doc class = stored_read(stored, arena);
    if (!doc_get(spec, "overhead"))
        field_copy(arena, spec, "overhead", doc_path(&class, "overhead.podFixed"));
    DOC_EACH_MEMBER (pair, doc_path(&class, "scheduling.nodeSelector"))
        doc_put(arena, doc_open(arena, spec, "nodeSelector"), pair->key, pair->value);
    DOC_EACH_ITEM (toleration, doc_path(&class, "scheduling.tolerations"))
        push_once(arena, doc_open(arena, spec, "tolerations"), *toleration);
    return true;
}

bool admission_default_pod(const struct world *world, struct arena *arena, struct doc *pod,
                           bool lenient, struct error *error)
{
    field_default(arena, pod, "status.phase", doc_of_text("Pending"));

    struct doc *spec = doc_open(arena, pod, "spec");
    bool host_network = doc_boolean(doc_get(spec, "hostNetwork"), false);

    field_default(arena, spec, "schedulerName", doc_of_text("default-scheduler"));
    field_default(arena, spec, "terminationGracePeriodSeconds",
                  doc_of_integer(GRACE_DEFAULT_SECONDS));
    default_containers(arena, doc_edit(spec, "containers"), host_network);
    default_containers(arena, doc_edit(spec, "initContainers"), host_network);
    default_pod_level_requests(arena, spec);
    tolerate_node_fault(arena, spec, "node.kubernetes.io/not-ready");
    tolerate_node_fault(arena, spec, "node.kubernetes.io/unreachable");
    fold_label_keys(arena, spec, doc_path(pod, "metadata.labels"));
    return default_priority(world, arena, spec, lenient, error) &&
           default_runtime(world, arena, spec, lenient, error);
}

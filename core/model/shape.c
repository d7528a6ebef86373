#include "core/model/shape.h"

#include "core/base/text.h"
#include "core/record/device_keys.h"
#include "core/record/pack.h"

#define REQUIRED_TERMS "requiredDuringSchedulingIgnoredDuringExecution"
#define PREFERRED_TERMS "preferredDuringSchedulingIgnoredDuringExecution"

struct taint taint_read(struct interner *interner, const struct doc *doc)
{
    static const char *const effects[] = {"", "NoSchedule", "PreferNoSchedule", "NoExecute"};
    struct taint taint = {intern_text(interner, doc_text(doc_get(doc, "key"))),
                          intern_text(interner, doc_text(doc_get(doc, "value"))), EFFECT_ANY};

    while (taint.effect < EFFECT_OTHER &&
           !text_equal(effects[taint.effect], doc_text(doc_get(doc, "effect"))))
        taint.effect++;
    return taint;
}

bool constraints_tolerate(const struct constraints *constraints, const struct taint *taint)
{
    ARRAY_EACH (toleration, &constraints->tolerations) {
        const struct taint *own = &toleration->taint;

        if ((own->effect == EFFECT_ANY || own->effect == taint->effect) &&
            (!*own->key || text_equal(own->key, taint->key)) &&
            (toleration->any_value || text_equal(own->value, taint->value)))
            return true;
    }
    return false;
}

bool constraints_select(const struct constraints *constraints, const struct labels *labels,
                        const char *node_name)
{
    return selector_matches(&constraints->node_selector, labels) &&
           (!constraints->has_required_terms ||
            node_terms_match(&constraints->required_terms, labels, node_name));
}

static const char *tagged(struct arena *scratch, const char *image)
{
    const char *slash = strrchr(image, '/');

    return strchr(slash ? slash : image, ':') ? image : arena_printf(scratch, "%s:latest", image);
}

static struct text_list images_of(struct arena *scratch, const struct doc *spec)
{
    struct text_list images = {0};

    DOC_EACH_ITEM (container, doc_get(spec, "initContainers"))
        ARENA_PUSH(scratch, &images, doc_text(doc_get(container, "image")));
    DOC_EACH_ITEM (container, doc_get(spec, "containers"))
        ARENA_PUSH(scratch, &images, doc_text(doc_get(container, "image")));
    DOC_EACH_ITEM (volume, doc_get(spec, "volumes"))
        if (doc_get(volume, "image"))
            ARENA_PUSH(scratch, &images, doc_text(doc_path(volume, "image.reference")));
    return images;
}

static void read_constraints(struct constraints *constraints, const struct doc *spec)
{
    struct interner *own = &constraints->shared.interner;
    const struct doc *affinity = doc_path(spec, "affinity.nodeAffinity");
    const struct doc *required = doc_get(affinity, REQUIRED_TERMS);

    selector_require_all(own, &constraints->node_selector, doc_get(spec, "nodeSelector"));
    constraints->has_required_terms = required;
    constraints->required_terms = node_terms_read(own, required);
    DOC_EACH_ITEM (item, doc_get(affinity, PREFERRED_TERMS))
        ARENA_PUSH(&own->arena, &constraints->preferences,
                   {node_term_read(own, doc_get(item, "preference")),
                    (int32_t)doc_integer(doc_get(item, "weight"), 0)});
    DOC_EACH_ITEM (item, doc_get(spec, "tolerations")) {
        const char *operation = doc_text(doc_get(item, "operator"));
        bool exists = text_equal(operation, "Exists");

        if (exists || !*operation || text_equal(operation, "Equal"))
            ARENA_PUSH(&own->arena, &constraints->tolerations, {taint_read(own, item), exists});
    }
}

static uint64_t selection_intern(struct interner *interner, const struct doc *spec)
{
    static const char type[] = "selection";
    struct buffer *key = &interner->pool->key;
    bool fresh;

    buffer_clear(key);
    pack_doc(key, doc_get(spec, "nodeSelector"));
    pack_doc(key, doc_get(doc_path(spec, "affinity.nodeAffinity"), REQUIRED_TERMS));
    pack_doc(key, doc_get(spec, "tolerations"));

    const struct shared *selection =
        intern_shared(interner, type, buffer_bytes(key), sizeof(*selection), &fresh);
    return selection->serial;
}

static const struct constraints *constraints_intern(struct interner *interner,
                                                    const struct doc *spec, struct arena *scratch)
{
    static const char type[] = "constraints";
    const uint64_t selection = selection_intern(interner, spec);
    struct text_list images = images_of(scratch, spec);
    uint32_t containers =
        doc_count(doc_get(spec, "containers")) + doc_count(doc_get(spec, "initContainers"));
    struct buffer *key = &interner->pool->key;
    bool fresh;

    buffer_clear(key);
    pack_integer(key, (int64_t)selection);
    pack_doc(key, doc_get(doc_path(spec, "affinity.nodeAffinity"), PREFERRED_TERMS));
    pack_integer(key, containers);
    ARRAY_EACH (image, &images)
        pack_text(key, *image);

    struct constraints *constraints =
        intern_shared(interner, type, buffer_bytes(key), sizeof(*constraints), &fresh);
    if (fresh) {
        struct interner *own = &constraints->shared.interner;

        read_constraints(constraints, spec);
        constraints->selection = selection;
        constraints->container_count = containers;
        ARRAY_EACH (image, &images)
            ARENA_PUSH(&own->arena, &constraints->images,
                       intern_text(own, tagged(scratch, *image)));
    }
    return constraints;
}

static void read_loads(int64_t *loads, const struct demands *real, const struct demands *stand_ins)
{
    loads[LOAD_CPU] = quantity_milli(demands_get(real, "cpu"));
    loads[LOAD_MEMORY] = quantity_units(demands_get(real, "memory"));
    loads[LOAD_GPU] = quantity_units(demands_get(real, GPU_RESOURCE));
    loads[LOAD_CPU_STAND_IN] = quantity_milli(demands_get(stand_ins, "cpu"));
    loads[LOAD_MEMORY_STAND_IN] = quantity_units(demands_get(stand_ins, "memory"));
}

static bool names(const struct demands *demands, const char *resource)
{
    ARRAY_EACH (demand, demands)
        if (text_equal(demand->resource, resource))
            return true;
    return false;
}

static void read_request(struct shape *shape, struct interner *holder,
                         struct dimensions *dimensions, unsigned rules, const struct doc *pod,
                         struct arena *scratch)
{
    struct demands real = pod_request(scratch, pod, rules);
    struct demands stand_ins = pod_request(scratch, pod, rules | REQUEST_STAND_INS);

    read_loads(shape->resident_load, &real, &stand_ins);
    read_loads(shape->arriving_load, &real, &stand_ins);
    /* The pod being scored counts as its spec says, and where stand-ins count, by its containers
     * alone: Kubernetes' least and most allocated overlook its pod-level requests. */
    if (doc_path(pod, "status.containerStatuses") ||
        doc_path(pod, "status.initContainerStatuses") || doc_path(pod, "spec.resources.requests")) {
        struct demands spec = pod_request(scratch, pod, rules & ~(unsigned)REQUEST_RESIZED);

        stand_ins = pod_request(scratch, pod, REQUEST_STAND_INS);
        read_loads(shape->arriving_load, &spec, &stand_ins);
    }
    /* On a node, a pod with pod-level requests has stand-ins only for what it names nowhere. */
    if ((rules & REQUEST_POD_LEVEL) && doc_path(pod, "spec.resources.requests")) {
        if (names(&real, "cpu"))
            shape->resident_load[LOAD_CPU_STAND_IN] = shape->resident_load[LOAD_CPU];
        if (names(&real, "memory"))
            shape->resident_load[LOAD_MEMORY_STAND_IN] = shape->resident_load[LOAD_MEMORY];
    }
    demands_add(scratch, &real, (struct demand){"pods", {1000}});
    shape->request = amounts_of(scratch, holder, dimensions, &real, RESOURCE_ASKED);
    shape->best_effort = amounts_are_empty(&shape->request);
}

static struct doc host_ports_of(struct arena *scratch, const struct doc *spec)
{
    struct doc ports = DOC_EMPTY_LIST;

    DOC_EACH_ITEM (container, doc_get(spec, "initContainers"))
        DOC_EACH_ITEM (port, container_is_sidecar(container) ? doc_get(container, "ports") : NULL)
            doc_push(scratch, &ports, *port);
    DOC_EACH_ITEM (container, doc_get(spec, "containers"))
        DOC_EACH_ITEM (port, doc_get(container, "ports"))
            doc_push(scratch, &ports, *port);
    return ports;
}

static void read_ports(struct shape *shape, const struct doc *ports)
{
    struct interner *own = &shape->shared.interner;

    DOC_EACH_ITEM (item, ports) {
        const char *address = doc_text(doc_get(item, "hostIP"));
        const char *protocol = doc_text(doc_get(item, "protocol"));
        int64_t number = doc_integer(doc_get(item, "hostPort"), 0);

        if (number > 0)
            ARENA_PUSH(
                &own->arena, &shape->ports,
                {*address && !text_equal(address, "0.0.0.0") ? intern_text(own, address) : NULL,
                 intern_text(own, *protocol ? protocol : "TCP"), number});
    }
}

static bool is_scoring_key(const char *key)
{
    return text_starts_with(key, "volcano.sh/resource-strategy-");
}

void shape_pack_sources(struct buffer *out, const struct doc *pod)
{
    const struct doc *status = doc_get(pod, "status");

    pack_doc(out, doc_get(status, "containerStatuses"));
    pack_doc(out, doc_get(status, "initContainerStatuses"));
    pack_boolean(out, pod_resize_is_infeasible(pod));
    DOC_EACH_MEMBER (member, doc_get(doc_get(pod, "metadata"), "annotations"))
        if (is_scoring_key(member->key) || key_asks_for_devices(member->key)) {
            pack_text(out, member->key);
            pack_doc(out, &member->value);
        }
}

static struct doc scoring_annotations_of(struct arena *scratch, const struct doc *pod)
{
    struct doc annotations = DOC_EMPTY_MAP;

    DOC_EACH_MEMBER (member, doc_path(pod, "metadata.annotations"))
        if (is_scoring_key(member->key))
            doc_add(scratch, &annotations, member->key, member->value);
    return annotations;
}

struct shape *shape_intern(struct interner *interner, struct dimensions *dimensions,
                           const struct settings *settings, const struct doc *pod,
                           struct arena *scratch)
{
    static const char type[] = "shape";
    const struct doc *spec = doc_get(pod, "spec");
    struct doc ports = host_ports_of(scratch, spec);
    struct doc annotations = scoring_annotations_of(scratch, pod);
    /* Every holder of the shape holds these two as well. */
    struct shape draft = {.constraints = constraints_intern(interner, spec, scratch),
                          .devices = container_requests_intern(interner, pod, scratch)};
    struct buffer *key = &interner->pool->key;
    bool fresh;

    read_request(&draft, interner, dimensions, request_rules(settings), pod, scratch);
    buffer_clear(key);
    pack_integer(key, (int64_t)draft.constraints->shared.serial);
    pack_integer(key, draft.devices ? (int64_t)draft.devices->shared.serial : -1);
    for (size_t i = 0; i < LOAD_COUNT; i++) {
        pack_integer(key, draft.arriving_load[i]);
        pack_integer(key, draft.resident_load[i]);
    }
    pack_doc(key, &ports);
    pack_doc(key, &annotations);
    ARRAY_EACH (amount, &draft.request) {
        pack_integer(key, amount->dimension);
        if (amount->dimension > DIMENSION_PODS) /* Its number may have been another's. */
            pack_text(key, dimensions->names.items[amount->dimension]);
        pack_integer(key, amount->value);
    }

    struct shape *shape = intern_shared(interner, type, buffer_bytes(key), sizeof(*shape), &fresh);
    if (fresh) {
        draft.shared = shape->shared;
        *shape = draft;
        shape->request.items = arena_copy(&shape->shared.interner.arena, draft.request.items,
                                          draft.request.count * sizeof(struct amount));
        shape->scoring_annotations = labels_intern(&shape->shared.interner, &annotations);
        read_ports(shape, &ports);
    }
    return shape;
}

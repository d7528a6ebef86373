#include "core/model/request.h"

#include "core/base/text.h"

static const struct demand STAND_INS[] = {{"cpu", {100}}, {"memory", {INT64_C(200000) << 20}}};

static struct demand *find(const struct demands *demands, const char *resource)
{
    ARRAY_EACH (demand, demands)
        if (text_equal(demand->resource, resource))
            return demand;
    return NULL;
}

static int128 *milli_of(struct arena *arena, struct demands *demands, const char *resource)
{
    struct demand *demand = find(demands, resource);

    if (demand)
        return &demand->quantity.milli;
    ARENA_PUSH(arena, demands, {.resource = resource});
    return &demands->items[demands->count - 1].quantity.milli;
}

struct quantity demands_get(const struct demands *demands, const char *resource)
{
    const struct demand *demand = find(demands, resource);

    return demand ? demand->quantity : (struct quantity){0};
}

void demands_add(struct arena *arena, struct demands *demands, struct demand demand)
{
    *milli_of(arena, demands, demand.resource) += demand.quantity.milli;
}

struct demands demands_read(struct arena *arena, const struct doc *map)
{
    struct demands demands = {0};

    DOC_EACH_MEMBER (member, map) {
        struct quantity quantity;

        if (!doc_quantity(&member->value, &quantity) || quantity.milli < 0)
            quantity.milli = 0;
        ARENA_PUSH(arena, &demands, {member->key, quantity});
    }
    return demands;
}

static void add_all(struct arena *arena, struct demands *total, struct demands part)
{
    ARRAY_EACH (demand, &part)
        demands_add(arena, total, *demand);
}

static void raise_to(struct arena *arena, struct demands *total, struct demands floor)
{
    ARRAY_EACH (demand, &floor) {
        int128 *milli = milli_of(arena, total, demand->resource);

        *milli = MAXIMUM(*milli, demand->quantity.milli);
    }
}

bool container_is_sidecar(const struct doc *container)
{
    return text_equal(doc_text(doc_get(container, "restartPolicy")), "Always");
}

static const char *amounts_path(unsigned rules)
{
    return rules & REQUEST_LIMITS ? "resources.limits" : "resources.requests";
}

static bool resize_is_infeasible(const struct doc *pod)
{
    const struct doc *pending =
        doc_find(doc_path(pod, "status.conditions"), "type", "PodResizePending");

    return text_equal(doc_text(doc_get(pending, "reason")), "Infeasible");
}

/* `statuses` is NULL for a container that cannot be resized. */
static struct demands container_request(struct arena *arena, const struct doc *pod,
                                        const struct doc *container, const struct doc *statuses,
                                        unsigned rules)
{
    const struct doc *status = doc_find(statuses, "name", doc_text(doc_get(container, "name")));
    struct demands request = demands_read(arena, doc_path(container, amounts_path(rules)));

    if ((rules & REQUEST_RESIZED) && doc_get(status, "resources")) {
        if (resize_is_infeasible(pod))
            request.count = 0;
        raise_to(arena, &request, demands_read(arena, doc_path(status, "resources.requests")));
        raise_to(arena, &request, demands_read(arena, doc_get(status, "allocatedResources")));
    }
    for (size_t i = 0; (rules & REQUEST_STAND_INS) && i < COUNT_OF(STAND_INS); i++)
        if (!find(&request, STAND_INS[i].resource))
            demands_add(arena, &request, STAND_INS[i]);
    return request;
}

static struct demands containers_request(struct arena *arena, const struct doc *pod, unsigned rules)
{
    struct demands running = {0}; /* The sidecars so far, and in the end every container. */
    struct demands peak = {0};

    DOC_EACH_ITEM (container, doc_path(pod, "spec.initContainers")) {
        bool sidecar = container_is_sidecar(container);
        const struct doc *statuses = sidecar ? doc_path(pod, "status.initContainerStatuses") : NULL;
        struct demands request = container_request(arena, pod, container, statuses, rules);

        if (sidecar) {
            add_all(arena, &running, request);
        } else {
            add_all(arena, &request, running);
            raise_to(arena, &peak, request);
        }
    }
    DOC_EACH_ITEM (container, doc_path(pod, "spec.containers"))
        add_all(arena, &running,
                container_request(arena, pod, container, doc_path(pod, "status.containerStatuses"),
                                  rules));
    raise_to(arena, &running, peak);
    return running;
}

struct demands pod_request(struct arena *arena, const struct doc *pod, unsigned rules)
{
    const struct doc *spec = doc_get(pod, "spec");
    struct demands request = containers_request(arena, pod, rules);
    struct demands pod_level =
        demands_read(arena, rules & REQUEST_POD_LEVEL ? doc_path(spec, amounts_path(rules)) : NULL);

    ARRAY_EACH (demand, &pod_level)
        if (text_equal(demand->resource, "cpu") || text_equal(demand->resource, "memory") ||
            text_starts_with(demand->resource, "hugepages-"))
            *milli_of(arena, &request, demand->resource) = demand->quantity.milli;
    add_all(arena, &request, demands_read(arena, doc_get(spec, "overhead")));
    return request;
}

unsigned request_rules(const struct settings *settings)
{
    return (settings->in_place_resize ? REQUEST_RESIZED : 0U) |
           (settings->pod_level_resources ? REQUEST_POD_LEVEL : 0U);
}

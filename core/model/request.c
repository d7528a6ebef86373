#include "core/model/request.h"

#include "core/base/table.h"
#include "core/base/text.h"
#include "core/model/limits.h"

#define UNINDEXED_LIMIT 16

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

/* The slot that has the resource, or else the free one where it belongs. */
static uint32_t *slot_of(const struct demand_sums *sums, const char *resource)
{
    uint32_t mask = sums->slot_count - 1;
    uint32_t at = (uint32_t)hash_text(resource, 0) & mask;

    while (sums->slots[at] &&
           !text_equal(sums->demands.items[sums->slots[at] - 1].resource, resource))
        at = (at + 1) & mask;
    return &sums->slots[at];
}

const struct demand *demand_sums_find(struct arena *arena, struct demand_sums *sums,
                                      const char *resource)
{
    const struct demands *demands = &sums->demands;

    if (demands->count <= UNINDEXED_LIMIT)
        return find(demands, resource);
    if (sums->slot_count < 2 * demands->count) {
        for (sums->slot_count = 1; sums->slot_count < 4 * demands->count;)
            sums->slot_count *= 2;
        sums->slots = ARENA_ARRAY(arena, uint32_t, sums->slot_count);
        sums->indexed = 0;
    }
    for (; sums->indexed < demands->count; sums->indexed++)
        *slot_of(sums, demands->items[sums->indexed].resource) = sums->indexed + 1;

    uint32_t number = *slot_of(sums, resource);
    return number ? &demands->items[number - 1] : NULL;
}

int128 *demand_sums_open(struct arena *arena, struct demand_sums *sums, const char *resource)
{
    struct demands *demands = &sums->demands;
    const struct demand *found = demand_sums_find(arena, sums, resource);

    if (!found)
        ARENA_PUSH(arena, demands, {.resource = resource});
    return &demands->items[found ? found - demands->items : demands->count - 1].quantity.milli;
}

static void add_all(struct arena *arena, struct demand_sums *total, struct demands part)
{
    ARRAY_EACH (demand, &part)
        *demand_sums_open(arena, total, demand->resource) += demand->quantity.milli;
}

static void raise_to(struct arena *arena, struct demand_sums *total, struct demands floor)
{
    ARRAY_EACH (demand, &floor) {
        int128 *milli = demand_sums_open(arena, total, demand->resource);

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

bool pod_resize_is_infeasible(const struct doc *pod)
{
    const struct doc *pending =
        doc_find(doc_path(pod, "status.conditions"), "type", "PodResizePending");

    return text_equal(doc_text(doc_get(pending, "reason")), "Infeasible");
}

/* A search for each container is quadratic, so a pod past its limit counts by its spec alone. */
static const struct doc *find_status(const struct doc *statuses, const char *name)
{
    return doc_count(statuses) <= LIMIT_CONTAINERS ? doc_find(statuses, "name", name) : NULL;
}

/* `statuses` is NULL for a container that cannot be resized. */
static struct demands container_request(struct arena *arena, const struct doc *pod,
                                        const struct doc *container, const struct doc *statuses,
                                        unsigned rules)
{
    const struct doc *status = find_status(statuses, doc_text(doc_get(container, "name")));
    struct demand_sums request = {
        .demands = demands_read(arena, doc_path(container, amounts_path(rules)))};

    if ((rules & REQUEST_RESIZED) && doc_get(status, "resources")) {
        if (pod_resize_is_infeasible(pod))
            request.demands.count = 0;
        raise_to(arena, &request, demands_read(arena, doc_path(status, "resources.requests")));
        raise_to(arena, &request, demands_read(arena, doc_get(status, "allocatedResources")));
    }
    for (size_t i = 0; (rules & REQUEST_STAND_INS) && i < COUNT_OF(STAND_INS); i++)
        if (!find(&request.demands, STAND_INS[i].resource))
            ARENA_PUSH(arena, &request.demands, STAND_INS[i]);
    return request.demands;
}

/* An init container runs beside the sidecars before it. Of a resource that it does not name, the
 * total at the end is at least as much, so only its own resources can set a peak. */
static void add_containers(struct arena *arena, struct demand_sums *running, const struct doc *pod,
                           unsigned rules)
{
    struct demand_sums peak = {0};

    DOC_EACH_ITEM (container, doc_path(pod, "spec.initContainers")) {
        bool sidecar = container_is_sidecar(container);
        const struct doc *statuses = sidecar ? doc_path(pod, "status.initContainerStatuses") : NULL;
        struct demands request = container_request(arena, pod, container, statuses, rules);

        if (sidecar) {
            add_all(arena, running, request);
            continue;
        }
        ARRAY_EACH (demand, &request)
            demand->quantity.milli += *demand_sums_open(arena, running, demand->resource);
        raise_to(arena, &peak, request);
    }
    DOC_EACH_ITEM (container, doc_path(pod, "spec.containers"))
        add_all(arena, running,
                container_request(arena, pod, container, doc_path(pod, "status.containerStatuses"),
                                  rules));
    raise_to(arena, running, peak.demands);
}

struct demands pod_request(struct arena *arena, const struct doc *pod, unsigned rules)
{
    const struct doc *spec = doc_get(pod, "spec");
    struct demand_sums request = {0};
    struct demands pod_level =
        demands_read(arena, rules & REQUEST_POD_LEVEL ? doc_path(spec, amounts_path(rules)) : NULL);

    add_containers(arena, &request, pod, rules);
    ARRAY_EACH (demand, &pod_level)
        if (text_equal(demand->resource, "cpu") || text_equal(demand->resource, "memory") ||
            text_starts_with(demand->resource, "hugepages-"))
            *demand_sums_open(arena, &request, demand->resource) = demand->quantity.milli;
    add_all(arena, &request, demands_read(arena, doc_get(spec, "overhead")));
    return request.demands;
}

unsigned request_rules(const struct settings *settings)
{
    return (settings->in_place_resize ? REQUEST_RESIZED : 0U) |
           (settings->pod_level_resources ? REQUEST_POD_LEVEL : 0U);
}

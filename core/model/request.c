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

/* Demands that are being added up. Beyond a few, an index keeps that linear in their number. */
struct sums {
    struct demands demands;
    struct table index; /* Of struct place. */
};

struct place {
    const char *resource;
    uint32_t number;
};

static int128 *sum_of(struct arena *arena, struct sums *sums, const char *resource)
{
    struct demands *demands = &sums->demands;

    if (demands->count <= UNINDEXED_LIMIT)
        return milli_of(arena, demands, resource);
    for (uint32_t i = (uint32_t)sums->index.count; i < demands->count; i++)
        table_insert_named(&sums->index,
                           arena_copy(arena, &(struct place){demands->items[i].resource, i},
                                      sizeof(struct place)));

    const struct place *place = table_find_named(&sums->index, resource);
    if (!place)
        ARENA_PUSH(arena, demands, {.resource = resource});
    return &demands->items[place ? place->number : demands->count - 1].quantity.milli;
}

static struct demands sums_finish(struct sums *sums)
{
    table_deinit(&sums->index);
    return sums->demands;
}

static void add_all(struct arena *arena, struct sums *total, struct demands part)
{
    ARRAY_EACH (demand, &part)
        *sum_of(arena, total, demand->resource) += demand->quantity.milli;
}

static void raise_to(struct arena *arena, struct sums *total, struct demands floor)
{
    ARRAY_EACH (demand, &floor) {
        int128 *milli = sum_of(arena, total, demand->resource);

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
    struct sums request = {.demands =
                               demands_read(arena, doc_path(container, amounts_path(rules)))};

    if ((rules & REQUEST_RESIZED) && doc_get(status, "resources")) {
        if (resize_is_infeasible(pod))
            request.demands.count = 0;
        raise_to(arena, &request, demands_read(arena, doc_path(status, "resources.requests")));
        raise_to(arena, &request, demands_read(arena, doc_get(status, "allocatedResources")));
    }
    for (size_t i = 0; (rules & REQUEST_STAND_INS) && i < COUNT_OF(STAND_INS); i++)
        if (!find(&request.demands, STAND_INS[i].resource))
            ARENA_PUSH(arena, &request.demands, STAND_INS[i]);
    return sums_finish(&request);
}

/* An init container runs beside the sidecars before it. Of a resource that it does not name, the
 * total at the end is at least as much, so only its own resources can set a peak. */
static void add_containers(struct arena *arena, struct sums *running, const struct doc *pod,
                           unsigned rules)
{
    struct sums peak = {0};

    DOC_EACH_ITEM (container, doc_path(pod, "spec.initContainers")) {
        bool sidecar = container_is_sidecar(container);
        const struct doc *statuses = sidecar ? doc_path(pod, "status.initContainerStatuses") : NULL;
        struct demands request = container_request(arena, pod, container, statuses, rules);

        if (sidecar) {
            add_all(arena, running, request);
            continue;
        }
        ARRAY_EACH (demand, &request)
            demand->quantity.milli += *sum_of(arena, running, demand->resource);
        raise_to(arena, &peak, request);
    }
    DOC_EACH_ITEM (container, doc_path(pod, "spec.containers"))
        add_all(arena, running,
                container_request(arena, pod, container, doc_path(pod, "status.containerStatuses"),
                                  rules));
    raise_to(arena, running, sums_finish(&peak));
}

struct demands pod_request(struct arena *arena, const struct doc *pod, unsigned rules)
{
    const struct doc *spec = doc_get(pod, "spec");
    struct sums request = {0};
    struct demands pod_level =
        demands_read(arena, rules & REQUEST_POD_LEVEL ? doc_path(spec, amounts_path(rules)) : NULL);

    add_containers(arena, &request, pod, rules);
    ARRAY_EACH (demand, &pod_level)
        if (text_equal(demand->resource, "cpu") || text_equal(demand->resource, "memory") ||
            text_starts_with(demand->resource, "hugepages-"))
            *sum_of(arena, &request, demand->resource) = demand->quantity.milli;
    add_all(arena, &request, demands_read(arena, doc_get(spec, "overhead")));
    return sums_finish(&request);
}

unsigned request_rules(const struct settings *settings)
{
    return (settings->in_place_resize ? REQUEST_RESIZED : 0U) |
           (settings->pod_level_resources ? REQUEST_POD_LEVEL : 0U);
}

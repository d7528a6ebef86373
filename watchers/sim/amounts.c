#include "watchers/sim/amounts.h"

#include "core/base/text.h"

int128 amount_milli(const struct doc *quantity)
{
    struct quantity parsed;

    return doc_quantity(quantity, &parsed) ? parsed.milli : 0;
}

struct doc amount_to_doc(struct arena *arena, const struct demand *amount)
{
    bool binary = strstr(amount->resource, "memory") || strstr(amount->resource, "storage") ||
                  strstr(amount->resource, "hugepages-");
    struct quantity_text text = quantity_format(amount->quantity, binary);

    return doc_of_text(arena_copy_text(arena, text.text));
}

static void add(struct arena *arena, struct demand_sums *amounts, const struct doc *resources)
{
    DOC_EACH_MEMBER (member, resources)
        *demand_sums_open(arena, amounts, member->key) += amount_milli(&member->value);
}

static void raise_to(struct arena *arena, struct demand_sums *amounts, const char *resource,
                     int128 milli)
{
    int128 *amount = demand_sums_open(arena, amounts, resource);

    *amount = MAXIMUM(*amount, milli);
}

struct demand_sums amounts_of_containers(struct arena *arena, const struct doc *pod_spec,
                                         const char *which)
{
    struct demand_sums running = {0};
    struct demand_sums starting = {0};

    DOC_EACH_ITEM (container, doc_get(pod_spec, "initContainers")) {
        const struct doc *own = doc_get(doc_get(container, "resources"), which);

        if (text_equal(doc_text(doc_get(container, "restartPolicy")), "Always")) {
            add(arena, &running, own);
            continue;
        }
        DOC_EACH_MEMBER (member, own)
            raise_to(arena, &starting, member->key,
                     amount_milli(&member->value) +
                         *demand_sums_open(arena, &running, member->key));
    }
    DOC_EACH_ITEM (container, doc_get(pod_spec, "containers"))
        add(arena, &running, doc_get(doc_get(container, "resources"), which));
    ARRAY_EACH (amount, &starting.demands)
        raise_to(arena, &running, amount->resource, amount->quantity.milli);
    return running;
}

static struct demand_sums amounts_of_pod(struct arena *arena, const struct doc *pod_spec,
                                         const char *which)
{
    struct demand_sums amounts = amounts_of_containers(arena, pod_spec, which);

    DOC_EACH_MEMBER (member, doc_get(doc_get(pod_spec, "resources"), which))
        *demand_sums_open(arena, &amounts, member->key) = amount_milli(&member->value);
    add(arena, &amounts, doc_get(pod_spec, "overhead"));
    return amounts;
}

void amounts_add_pods(struct arena *arena, struct demand_sums *total, const struct doc *pod_spec,
                      int64_t count)
{
    struct demand_sums requests = amounts_of_pod(arena, pod_spec, "requests");
    struct demand_sums limits = amounts_of_pod(arena, pod_spec, "limits");

    if (count <= 0)
        return;
    *demand_sums_open(arena, total, "pods") += (int128)count * 1000;
    *demand_sums_open(arena, total, "count/pods") += (int128)count * 1000;
    ARRAY_EACH (amount, &requests.demands) {
        const char *prefixed = arena_printf(arena, "requests.%s", amount->resource);

        *demand_sums_open(arena, total, amount->resource) += amount->quantity.milli * count;
        *demand_sums_open(arena, total, prefixed) += amount->quantity.milli * count;
    }
    ARRAY_EACH (amount, &limits.demands)
        if (text_equal(amount->resource, "cpu") || text_equal(amount->resource, "memory") ||
            text_equal(amount->resource, "ephemeral-storage"))
            *demand_sums_open(arena, total, arena_printf(arena, "limits.%s", amount->resource)) +=
                amount->quantity.milli * count;
}

struct doc amounts_to_doc(struct arena *arena, const struct demand_sums *amounts)
{
    struct doc resources = DOC_EMPTY_MAP;

    ARRAY_EACH (amount, &amounts->demands)
        doc_add(arena, &resources, amount->resource, amount_to_doc(arena, amount));
    return resources;
}

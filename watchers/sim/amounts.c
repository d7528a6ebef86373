#include "watchers/sim/amounts.h"

#include "core/base/text.h"

int128 amount_milli(const struct doc *quantity)
{
    struct quantity parsed;

    return doc_quantity(quantity, &parsed) ? parsed.milli : 0;
}

struct doc amount_to_doc(struct arena *arena, const struct sim_amount *amount)
{
    bool binary = strstr(amount->resource, "memory") || strstr(amount->resource, "storage") ||
                  strstr(amount->resource, "hugepages-");
    struct quantity_text text = quantity_format((struct quantity){amount->milli}, binary);

    return doc_of_text(arena_copy_text(arena, text.text));
}

static int128 *slot(struct arena *arena, struct amount_list *amounts, const char *resource)
{
    ARRAY_EACH (amount, amounts)
        if (text_equal(amount->resource, resource))
            return &amount->milli;
    ARENA_PUSH(arena, amounts, (struct sim_amount){resource, 0});
    return &amounts->items[amounts->count - 1].milli;
}

static void add(struct arena *arena, struct amount_list *amounts, const struct doc *resources)
{
    DOC_EACH_MEMBER (member, resources)
        *slot(arena, amounts, member->key) += amount_milli(&member->value);
}

static void raise_to(struct arena *arena, struct amount_list *amounts, const char *resource,
                     int128 milli)
{
    int128 *amount = slot(arena, amounts, resource);

    *amount = MAXIMUM(*amount, milli);
}

struct amount_list amounts_of_containers(struct arena *arena, const struct doc *pod_spec,
                                         const char *which)
{
    struct amount_list running = {0};
    struct amount_list starting = {0};

    DOC_EACH_ITEM (container, doc_get(pod_spec, "initContainers")) {
        const struct doc *own = doc_get(doc_get(container, "resources"), which);

        if (text_equal(doc_text(doc_get(container, "restartPolicy")), "Always")) {
            add(arena, &running, own);
            continue;
        }
        DOC_EACH_MEMBER (member, own)
            raise_to(arena, &starting, member->key,
                     amount_milli(&member->value) + *slot(arena, &running, member->key));
    }
    DOC_EACH_ITEM (container, doc_get(pod_spec, "containers"))
        add(arena, &running, doc_get(doc_get(container, "resources"), which));
    ARRAY_EACH (amount, &starting)
        raise_to(arena, &running, amount->resource, amount->milli);
    return running;
}

static struct amount_list amounts_of_pod(struct arena *arena, const struct doc *pod_spec,
                                         const char *which)
{
    struct amount_list amounts = amounts_of_containers(arena, pod_spec, which);

    DOC_EACH_MEMBER (member, doc_get(doc_get(pod_spec, "resources"), which))
        *slot(arena, &amounts, member->key) = amount_milli(&member->value);
    add(arena, &amounts, doc_get(pod_spec, "overhead"));
    return amounts;
}

void amounts_add_pods(struct arena *arena, struct amount_list *total, const struct doc *pod_spec,
                      int64_t count)
{
    struct amount_list requests = amounts_of_pod(arena, pod_spec, "requests");
    struct amount_list limits = amounts_of_pod(arena, pod_spec, "limits");

    if (count <= 0)
        return;
    *slot(arena, total, "pods") += (int128)count * 1000;
    *slot(arena, total, "count/pods") += (int128)count * 1000;
    ARRAY_EACH (amount, &requests) {
        const char *prefixed = arena_printf(arena, "requests.%s", amount->resource);

        *slot(arena, total, amount->resource) += amount->milli * count;
        *slot(arena, total, prefixed) += amount->milli * count;
    }
    ARRAY_EACH (amount, &limits)
        if (text_equal(amount->resource, "cpu") || text_equal(amount->resource, "memory") ||
            text_equal(amount->resource, "ephemeral-storage"))
            *slot(arena, total, arena_printf(arena, "limits.%s", amount->resource)) +=
                amount->milli * count;
}

struct doc amounts_to_doc(struct arena *arena, const struct amount_list *amounts)
{
    struct doc resources = DOC_EMPTY_MAP;

    ARRAY_EACH (amount, amounts)
        doc_add(arena, &resources, amount->resource, amount_to_doc(arena, amount));
    return resources;
}

#include "replay/usage/claimed.h"

#include "core/base/text.h"
#include "core/record/reservation.h"

#define PREFIX "deviceclass/"

struct charged_claim {
    const char *key;
    const char *pod_name;
    const char *pod_uid;
    struct text_list resources; /* One for each device. */
    struct arena arena;
};

struct charged_pod {
    char *uid;
    struct ARRAY_OF(const struct charged_claim *) claims;
};

/* The request is named REQUEST, or REQUEST/ALTERNATIVE. */
static const char *class_of(struct arena *arena, const struct doc *claim, const char *name)
{
    size_t length = strcspn(name, "/");
    const struct doc *request = doc_find(doc_path(claim, "spec.devices.requests"), "name",
                                         arena_copy_span(arena, name, length));
    const struct doc *option =
        name[length] ? doc_find(doc_get(request, "firstAvailable"), "name", name + length + 1)
                     : doc_get(request, "exactly");

    return doc_text(doc_get(option, "deviceClassName"));
}

/* NULL if no pod is charged for it. */
static struct charged_claim *read_claim(const char *key, const struct doc *doc)
{
    const struct doc *consumers = resource_claim_consumers(doc);

    if (!doc_is(consumers, DOC_LIST) || !consumers->count || !consumer_is_pod(consumers->items))
        return NULL;

    struct charged_claim *claim = NEW(struct charged_claim);
    struct arena *arena = &claim->arena;
    claim->key = arena_copy_text(arena, key);
    claim->pod_name = arena_copy_text(arena, doc_text(doc_get(consumers->items, "name")));
    claim->pod_uid = arena_copy_text(arena, doc_text(doc_get(consumers->items, "uid")));
    DOC_EACH_ITEM (result, allocation_results(resource_claim_allocation(doc))) {
        const char *class = class_of(arena, doc, doc_text(doc_get(result, "request")));

        if (*class && !doc_boolean(doc_get(result, "adminAccess"), false))
            ARENA_PUSH(arena, &claim->resources, arena_printf(arena, PREFIX "%s", class));
    }
    return claim;
}

static void claim_destroy(struct charged_claim *claim)
{
    arena_deinit(&claim->arena);
    free(claim);
}

static void pod_destroy(struct charged_pod *pod)
{
    ARRAY_DEINIT(&pod->claims);
    free(pod->uid);
    free(pod);
}

static void charge(struct claimed_devices *claimed, struct charged_claim *claim)
{
    struct charged_pod *pod = table_find_named(&claimed->pods, claim->pod_uid);

    if (!pod) {
        pod = NEW(struct charged_pod);
        pod->uid = memory_copy_text(claim->pod_uid);
        table_insert_named(&claimed->pods, pod);
    }
    ARRAY_PUSH(&pod->claims, claim);
    table_insert_named(&claimed->claims, claim);
}

static void discharge(struct claimed_devices *claimed, struct charged_claim *claim)
{
    struct charged_pod *pod = table_find_named(&claimed->pods, claim->pod_uid);
    uint32_t index = 0;

    while (pod->claims.items[index] != claim)
        index++;
    ARRAY_SWAP_REMOVE(&pod->claims, index);
    if (!pod->claims.count) {
        table_remove_named(&claimed->pods, pod);
        pod_destroy(pod);
    }
    table_remove_named(&claimed->claims, claim);
    claim_destroy(claim);
}

void claimed_see(struct claimed_devices *claimed, struct arena *scratch,
                 const struct decoded_object *claim, claimed_change *on_change, void *context)
{
    const char *key = object_key(scratch, claim->namespace, claim->name);
    struct charged_claim *before = table_find_named(&claimed->claims, key);
    struct charged_claim *after = read_claim(key, &claim->doc);

    /* An allocation cannot change while it is reserved. */
    if (before && after && text_equal(before->pod_uid, after->pod_uid)) {
        claim_destroy(after);
        return;
    }
    if (before) {
        on_change(context, claim->namespace, before->pod_name);
        discharge(claimed, before);
    }
    if (after) {
        on_change(context, claim->namespace, after->pod_name);
        charge(claimed, after);
    }
}

static void add_device(struct arena *scratch, struct extended_amounts *amounts,
                       const char *resource)
{
    ARRAY_EACH (amount, amounts) {
        if (text_equal(amount->resource, resource)) {
            amount->milli = saturate((int128)amount->milli + 1000);
            return;
        }
    }
    ARENA_PUSH(scratch, amounts, {resource, 1000});
}

void claimed_add_to(const struct claimed_devices *claimed, struct arena *scratch,
                    struct occupied_span *span)
{
    const struct charged_pod *pod = table_find_named(&claimed->pods, span->uid);
    struct extended_amounts amounts = {0};
    int128 gpu_milli = span->amounts[MEASURE_GPU];

    if (!pod)
        return;
    ARRAY_EACH (amount, &span->extended)
        ARENA_PUSH(scratch, &amounts, *amount);
    ARRAY_EACH (claim, &pod->claims) {
        ARRAY_EACH (resource, &(*claim)->resources) {
            add_device(scratch, &amounts, *resource);
            gpu_milli += text_starts_with(*resource, PREFIX "gpu.") ? 1000 : 0;
        }
    }
    span->extended = amounts;
    span->amounts[MEASURE_GPU] = saturate(gpu_milli);
}

void claimed_deinit(struct claimed_devices *claimed)
{
    TABLE_EACH (struct charged_claim, claim, &claimed->claims)
        claim_destroy(claim);
    TABLE_EACH (struct charged_pod, pod, &claimed->pods)
        pod_destroy(pod);
    table_deinit(&claimed->claims);
    table_deinit(&claimed->pods);
}

#include "core/record/reservation.h"

#include "core/base/text.h"

/* The keys of the changes. The last two map a pod's UID to the details, so that the writer never
 * takes a change for one pod as replacing that for another. */
#define PROTECT "$protect"
#define RESERVE "$reserve"
#define RELEASE "$release"

const struct doc *resource_claim_allocation(const struct doc *claim)
{
    return doc_get(doc_get(claim, "status"), "allocation");
}

const struct doc *resource_claim_consumers(const struct doc *claim)
{
    return doc_get(doc_get(claim, "status"), "reservedFor");
}

static bool has_text(const struct doc *list, const char *text)
{
    DOC_EACH_ITEM (item, list)
        if (text_equal(doc_text(item), text))
            return true;
    return false;
}

static const char *text_at(const struct doc *map, const char *key)
{
    return doc_text(doc_get(map, key));
}

bool resource_claim_has_finalizer(const struct doc *claim)
{
    return has_text(doc_path(claim, "metadata.finalizers"), CLAIM_FINALIZER);
}

bool consumer_is_pod(const struct doc *consumer)
{
    return !*text_at(consumer, "apiGroup") && text_equal(text_at(consumer, "resource"), "pods");
}

const struct doc *allocation_results(const struct doc *allocation)
{
    const struct doc *results = doc_get(doc_get(allocation, "devices"), "results");

    return doc_is(results, DOC_LIST) ? results : NULL;
}

const char *allocation_result_id(struct arena *arena, const struct doc *result)
{
    return arena_printf(arena, "%s/%s/%s", text_at(result, "driver"), text_at(result, "pool"),
                        text_at(result, "device"));
}

bool allocations_agree(const struct doc *left, const struct doc *right)
{
    static const char *const KEYS[] = {"driver", "pool", "device"};
    const struct doc *ours = allocation_results(left);
    const struct doc *theirs = allocation_results(right);

    if (!left || !right || doc_count(ours) != doc_count(theirs))
        return false;
    for (uint32_t i = 0; i < doc_count(ours); i++)
        for (size_t key = 0; key < COUNT_OF(KEYS); key++)
            if (!text_equal(text_at(&ours->items[i], KEYS[key]),
                            text_at(&theirs->items[i], KEYS[key])))
                return false;
    return true;
}

struct doc reservation_to_doc(struct arena *arena, struct reservation reservation)
{
    struct doc doc = DOC_EMPTY_MAP;

    doc_add(arena, &doc, "claim", doc_of_text(reservation.claim));
    doc_add(arena, &doc, "uid", doc_of_text(reservation.claim_uid));
    if (reservation.allocation)
        doc_add(arena, &doc, reservation.allocates ? "allocate" : "allocated",
                *reservation.allocation);
    return doc;
}

struct reservation reservation_of_doc(const struct doc *doc)
{
    const struct doc *fresh = doc_get(doc, "allocate");

    return (struct reservation){text_at(doc, "claim"), text_at(doc, "uid"),
                                fresh ? fresh : doc_get(doc, "allocated"), fresh != NULL};
}

static struct doc map_of_one(struct arena *arena, const char *key, struct doc value)
{
    struct doc map = DOC_EMPTY_MAP;

    doc_add(arena, &map, arena_copy_text(arena, key), value);
    return map;
}

struct doc changes_to_protect(struct arena *arena)
{
    return map_of_one(arena, PROTECT, doc_of_boolean(true));
}

struct doc changes_to_reserve(struct arena *arena, struct reservation reservation,
                              const char *pod_name, const char *pod_uid)
{
    struct doc details = reservation_to_doc(arena, reservation);

    doc_add(arena, &details, "pod", doc_of_text(pod_name));
    return map_of_one(arena, RESERVE, map_of_one(arena, pod_uid, doc_copy(arena, &details)));
}

void changes_add_release(struct arena *arena, struct doc *changes, const char *pod_uid)
{
    doc_put(arena, doc_open(arena, changes, RELEASE), arena_copy_text(arena, pod_uid),
            doc_of_boolean(true));
}

bool changes_are_for_resource_claim(const struct doc *changes)
{
    return doc_get(changes, PROTECT) || doc_get(changes, RESERVE) || doc_get(changes, RELEASE);
}

static bool protect(struct arena *arena, struct doc *claim)
{
    if (resource_claim_has_finalizer(claim) || doc_path(claim, "metadata.deletionTimestamp"))
        return false;
    doc_push(arena, doc_open(arena, claim, "metadata.finalizers"), doc_of_text(CLAIM_FINALIZER));
    return true;
}

/* How often an entry of the claim's `config` goes into the allocation: once if it names no request,
 * and otherwise once for each request or chosen alternative that it names. */
static uint32_t count_uses(struct arena *arena, const struct doc *entry, const struct doc *results)
{
    const struct doc *named = doc_get(entry, "requests");
    const char *previous = "";
    uint32_t count = !doc_count(named);

    DOC_EACH_ITEM (result, results) {
        const char *request = text_at(result, "request");

        count += !text_equal(request, previous) &&
                 (has_text(named, request) ||
                  has_text(named, arena_copy_span(arena, request, strcspn(request, "/"))));
        previous = request;
    }
    return count;
}

static struct doc with_claim_config(struct arena *arena, const struct doc *claim,
                                    const struct doc *decided)
{
    struct doc allocation = doc_copy(arena, decided);

    DOC_EACH_ITEM (entry, doc_path(claim, "spec.devices.config")) {
        for (uint32_t left = count_uses(arena, entry, allocation_results(decided)); left; left--) {
            struct doc copy = doc_copy(arena, entry);

            doc_put(arena, &copy, "source", doc_of_text("FromClaim"));
            doc_push(arena, doc_open(arena, &allocation, "devices.config"), copy);
        }
    }
    return allocation;
}

static bool reserve(struct arena *arena, struct doc *claim, const char *pod_uid,
                    const struct doc *details)
{
    struct reservation reservation = reservation_of_doc(details);
    const struct doc *present = resource_claim_allocation(claim);
    struct doc consumer = DOC_EMPTY_MAP;

    if (doc_path(claim, "metadata.deletionTimestamp") ||
        doc_find(resource_claim_consumers(claim), "uid", pod_uid))
        return false;
    if (!present && reservation.allocates && resource_claim_has_finalizer(claim)) {
        struct doc allocation = with_claim_config(arena, claim, reservation.allocation);

        *doc_open(arena, claim, "status.allocation") = allocation;
    } else if (!allocations_agree(present, reservation.allocation)) {
        return false;
    }
    doc_add(arena, &consumer, "resource", doc_of_text("pods"));
    doc_add(arena, &consumer, "name", doc_of_text(text_at(details, "pod")));
    doc_add(arena, &consumer, "uid", doc_of_text(pod_uid));
    doc_push(arena, doc_open(arena, claim, "status.reservedFor"), doc_copy(arena, &consumer));
    return true;
}

static bool release(struct doc *claim, const char *pod_uid)
{
    const struct doc *consumer = doc_find(resource_claim_consumers(claim), "uid", pod_uid);

    if (!consumer)
        return false;

    struct doc *status = doc_edit(claim, "status");
    struct doc *consumers = doc_edit(status, "reservedFor");
    uint32_t index = (uint32_t)(consumer - consumers->items);
    memmove(&consumers->items[index], &consumers->items[index + 1],
            (--consumers->count - index) * sizeof(*consumer));
    if (consumers->count)
        return true;
    doc_remove(status, "reservedFor");
    if (resource_claim_has_finalizer(claim)) {
        doc_remove(status, "allocation");
        doc_remove(status, "devices");
    }
    return true;
}

bool resource_claim_merge(struct arena *arena, struct doc *claim, const struct doc *changes)
{
    bool changed = doc_get(changes, PROTECT) && protect(arena, claim);

    DOC_EACH_MEMBER (pod, doc_get(changes, RESERVE))
        changed |= reserve(arena, claim, pod->key, &pod->value);
    DOC_EACH_MEMBER (pod, doc_get(changes, RELEASE))
        changed |= release(claim, pod->key);
    return changed;
}

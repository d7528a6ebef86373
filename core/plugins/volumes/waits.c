/* waits.c - keeps a group whose volume did not arrive from taking its room straight back.
 *
 * While a bind waits for a claim, its deadline is remembered. If that passes, the claim's pods are
 * refused for as long as the order stands on the API server: the volume is made without them, and
 * they are placed once it is there. An order that never got there is tried again after a pause. */
#include "core/base/text.h"
#include "core/plugins/volumes/volumes.h"

#define KEY_PREFIX "volumes/"

enum {
    RETRY_PAUSE_MS = 60000
};

static const char *key_of(struct cycle *cycle, const struct volume_claim *claim)
{
    return arena_printf(cycle->arena, KEY_PREFIX "%s", claim->stored->object.uid);
}

static void remember(struct storage *storage, const struct open_bind *bind)
{
    struct cycle *cycle = storage->cycle;

    for (uint32_t i = 0; i < volume_orders_count(&bind->assignment.volumes); i++) {
        struct volume_order order = volume_orders_get(&bind->assignment.volumes, i);
        struct volume_claim *claim =
            storage_claim(storage, bind->pod->object.namespace, order.claim);
        struct doc wait = DOC_EMPTY_MAP;

        if (!claim || !claim->ordered || claim->bound || claim->remembered)
            continue;
        claim->remembered = true;
        doc_add(cycle->arena, &wait, "namespace", doc_of_text(bind->pod->object.namespace));
        doc_add(cycle->arena, &wait, "claim", doc_of_text(order.claim));
        doc_add(cycle->arena, &wait, "volume", doc_of_text(order.volume));
        doc_add(cycle->arena, &wait, "deadline_ms",
                doc_of_integer(volume_orders_deadline_ms(&bind->assignment.volumes)));
        cycle_remember(cycle, key_of(cycle, claim), &wait);
    }
}

static bool order_stands(const struct cycle *cycle, const struct stored *claim,
                         const struct doc *wait)
{
    const struct stored *volume =
        volume_find(&cycle->model->store, doc_text(doc_get(wait, "volume")));

    return *claim_selected_node(claim) || (volume && volume_is_for(volume, claim));
}

static void review(struct storage *storage, const char *key)
{
    struct cycle *cycle = storage->cycle;
    const struct doc *wait = cycle_recall(cycle, key);
    int64_t deadline_ms = doc_integer(doc_get(wait, "deadline_ms"), 0);
    struct volume_claim *claim = storage_claim(storage, doc_text(doc_get(wait, "namespace")),
                                               doc_text(doc_get(wait, "claim")));

    if (claim && !text_equal(key, key_of(cycle, claim)))
        claim = NULL;
    if (claim && claim->remembered)
        return;
    if (claim && !claim->bound && deadline_ms <= cycle->time_ms) {
        claim->overdue = order_stands(cycle, claim->stored, wait);
        if (!claim->overdue && deadline_ms > cycle->time_ms - RETRY_PAUSE_MS) {
            claim->overdue = true;
            cycle_wake_at(cycle, deadline_ms + RETRY_PAUSE_MS);
        }
    }
    if (!claim || !claim->overdue)
        cycle_remember(cycle, key, NULL);
}

void volume_waits_review(struct cycle *cycle)
{
    if (cycle->storage && cycle->storage->reviewed)
        return;

    struct text_list keys = cycle_recall_keys(cycle, KEY_PREFIX);
    struct open_bind_list waiting =
        open_binds_where(cycle->model, cycle->arena, assignment_orders_volumes);
    if (!keys.count && !waiting.count)
        return;

    struct storage *storage = storage_get(cycle);
    storage->reviewed = true;
    ARRAY_EACH (bind, &waiting)
        remember(storage, *bind);
    ARRAY_EACH (key, &keys)
        review(storage, *key);
}

#include "core/plugins/dra/holdings.h"

#include "core/base/text.h"
#include "core/model/open_bind.h"
#include "core/record/reservation.h"

static uint64_t claim_hash(const struct stored *stored)
{
    return hash_bytes(&stored, sizeof(stored), 0);
}

static bool is_for(const void *item, const void *stored)
{
    return ((const struct dra_claim *)item)->stored == stored;
}

struct dra_claim *dra_holdings_claim(struct dra_holdings *holdings, const struct stored *stored)
{
    struct dra_claim *claim = table_find(&holdings->claims, claim_hash(stored), is_for, stored);

    if (!claim) {
        claim = ARENA_NEW(holdings->cycle->arena, struct dra_claim);
        claim->stored = stored;
        claim->allocation = resource_claim_allocation(stored->doc);
        claim->source = claim->allocation ? DRA_SEEN : DRA_UNALLOCATED;
        table_insert(&holdings->claims, claim_hash(stored), claim);
    }
    return claim;
}

/* NULL for a device that no slice offers, and for admin access, which holds nothing. */
static struct dra_holding *holding_of(const struct dra_holdings *holdings, const struct doc *result)
{
    const struct dra_device *device = dra_inventory_find(holdings->inventory, result);

    if (!device || doc_boolean(doc_get(result, "adminAccess"), false))
        return NULL;
    return &holdings->by_device[device->index];
}

static void hold(struct dra_holdings *holdings, const struct stored *claim,
                 const struct doc *allocation)
{
    DOC_EACH_ITEM (result, allocation_results(allocation)) {
        struct dra_holding *holding = holding_of(holdings, result);

        if (!holding)
            continue;
        holding->shared |= doc_get(result, "shareID") != NULL;
        holding->contested |= holding->holder && holding->holder != claim;
        holding->holder = claim;
    }
}

static void hold_for_bind(struct dra_holdings *holdings, const struct open_bind *bind)
{
    DOC_EACH_ITEM (item, &bind->assignment.claims) {
        struct reservation reservation = reservation_of_doc(item);
        const struct stored *stored =
            store_find(&holdings->cycle->model->store, KIND_RESOURCE_CLAIM,
                       bind->pod->object.namespace, reservation.claim);

        if (!stored || !text_equal(stored->object.uid, reservation.claim_uid))
            continue;

        struct dra_claim *claim = dra_holdings_claim(holdings, stored);
        claim->users++;
        hold(holdings, stored, reservation.allocation);
        if (!claim->allocation && reservation.allocates) {
            claim->allocation = reservation.allocation;
            claim->source = DRA_ORDERED;
        }
    }
}

void dra_holdings_init(struct dra_holdings *holdings, struct cycle *cycle,
                       const struct dra_inventory *inventory)
{
    struct open_bind_list binds =
        open_binds_where(cycle->model, cycle->arena, assignment_has_claims);

    *holdings = (struct dra_holdings){
        .cycle = cycle,
        .inventory = inventory,
        .by_device = ARENA_ARRAY(cycle->arena, struct dra_holding, inventory->device_count)};
    /* The order decides only which holder a contested device names, and nothing reads that. */
    TABLE_EACH (const struct stored, claim,
                &cycle->model->store.shelves[KIND_RESOURCE_CLAIM].by_name)
        hold(holdings, claim, resource_claim_allocation(claim->doc));
    ARRAY_EACH (bind, &binds)
        hold_for_bind(holdings, *bind);
}

void dra_holdings_deinit(struct dra_holdings *holdings)
{
    table_deinit(&holdings->claims);
}

static bool is_leaving(const struct store *store, const char *namespace, const struct doc *consumer)
{
    const struct stored *pod =
        store_find(store, KIND_POD, namespace, doc_text(doc_get(consumer, "name")));

    if (!consumer_is_pod(consumer))
        return false;
    if (!pod || !text_equal(pod->object.uid, doc_text(doc_get(consumer, "uid"))))
        return true;
    return pod->task &&
           (pod->task->at.status == TASK_RELEASING || pod->task->at.status == TASK_SUCCEEDED ||
            pod->task->at.status == TASK_FAILED);
}

/* The claim controller deallocates a claim with the finalizer when its last consumer has gone. */
static bool will_be_deallocated(struct dra_holdings *holdings, const struct stored *claim)
{
    const struct doc *consumers = resource_claim_consumers(claim->doc);

    DOC_EACH_ITEM (consumer, consumers)
        if (!is_leaving(&holdings->cycle->model->store, claim->object.namespace, consumer))
            return false;
    return doc_count(consumers) && resource_claim_has_finalizer(claim->doc) &&
           !dra_holdings_claim(holdings, claim)->users;
}

enum dra_availability dra_device_availability(struct dra_holdings *holdings,
                                              const struct dra_device *device)
{
    const struct dra_holding *holding = &holdings->by_device[device->index];

    if (holding->taken || holding->contested)
        return DRA_NEVER;
    if (!holding->holder)
        return DRA_NOW;
    return will_be_deallocated(holdings, holding->holder) ? DRA_LATER : DRA_NEVER;
}

enum dra_availability dra_claim_availability(const struct dra_holdings *holdings,
                                             const struct dra_claim *claim)
{
    DOC_EACH_ITEM (result, allocation_results(claim->allocation)) {
        const struct dra_holding *holding = holding_of(holdings, result);

        if (holding && claim->source == DRA_PLACED && holding->holder)
            return DRA_LATER;
        if (holding && claim->source != DRA_PLACED &&
            (holding->taken || (holding->contested && !holding->shared)))
            return DRA_NEVER;
    }
    return DRA_NOW;
}

static void mark_taken(struct dra_holdings *holdings, const struct doc *allocation, bool taken)
{
    DOC_EACH_ITEM (result, allocation_results(allocation)) {
        struct dra_holding *holding = holding_of(holdings, result);

        if (holding) {
            ASSERT(holding->taken != taken);
            holding->taken = taken;
        }
    }
}

void dra_holdings_take(struct dra_holdings *holdings, struct dra_claim *claim,
                       const struct doc *allocation)
{
    ASSERT(claim->source == DRA_UNALLOCATED);
    claim->source = DRA_PLACED;
    claim->allocation = allocation;
    mark_taken(holdings, allocation, true);
}

void dra_holdings_give_back(struct dra_holdings *holdings, struct dra_claim *claim)
{
    ASSERT(claim->source == DRA_PLACED && !claim->users);
    mark_taken(holdings, claim->allocation, false);
    claim->source = DRA_UNALLOCATED;
    claim->allocation = NULL;
}

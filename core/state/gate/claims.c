/* claims.c - a pod's ResourceClaims must be allocated, and reserved for it, before it is bound.
 *
 * A claim gets its finalizer, and then its status. The kubelet would refuse the pod without them.
 * A reservation whose pod has neither a node nor an open bind is left over from a gang that did not
 * start, perhaps in another term, and is taken back. */
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/record/reservation.h"
#include "core/state/gate/rule.h"
#include "core/state/status.h"

#define KIND "resourceclaim"
#define WRITE_TIMEOUT_MS (5 * MINUTE_MS)

/* NULL if it has gone, or is going. */
static const struct stored *claim_for(const struct open_bind *bind, struct reservation reservation)
{
    const struct stored *claim = store_find(&bind->model->store, KIND_RESOURCE_CLAIM,
                                            bind->pod->object.namespace, reservation.claim);

    return claim && text_equal(claim->object.uid, reservation.claim_uid) &&
                   !doc_path(claim->doc, "metadata.deletionTimestamp")
               ? claim
               : NULL;
}

static bool is_reserved_for(const struct doc *claim, const struct stored *pod)
{
    return doc_find(resource_claim_consumers(claim), "uid", pod->object.uid);
}

/* NULL while the reservation holds, or can yet be made. */
static const char *fault_of(const struct stored *claim, struct reservation reservation)
{
    const struct doc *allocation = claim ? resource_claim_allocation(claim->doc) : NULL;

    if (!reservation.allocation)
        return "has lost its devices";
    if (!claim)
        return "was deleted";
    if (!allocation)
        return reservation.allocates ? NULL : "was deallocated";
    return allocations_agree(allocation, reservation.allocation) ? NULL : "was given other devices";
}

static void claims_review(struct gate_review *review, const struct gate *gate,
                          const struct open_bind *bind, const struct node *node)
{
    int64_t deadline_ms = intents_find(gate->intents, bind->id)->time_ms + WRITE_TIMEOUT_MS;

    (void)node;
    if (bind->released_claim)
        gate_fail(review, KIND, bind->released_claim, "was released meanwhile");
    DOC_EACH_ITEM (item, &bind->assignment.claims) {
        struct reservation reservation = reservation_of_doc(item);
        const struct stored *claim = claim_for(bind, reservation);
        const char *fault = fault_of(claim, reservation);

        if (fault)
            gate_fail(review, KIND, reservation.claim, fault);
        else if (!is_reserved_for(claim->doc, bind->pod) || gate_is_revoking(gate, claim))
            gate_await(review, deadline_ms, KIND, reservation.claim, "was not reserved in time");
    }
}

static void claims_prepare(struct gate_writer *writer, const struct open_bind *bind)
{
    DOC_EACH_ITEM (item, &bind->assignment.claims) {
        struct reservation reservation = reservation_of_doc(item);
        const struct stored *claim = claim_for(bind, reservation);
        struct write *write;

        if (!claim || is_reserved_for(claim->doc, bind->pod))
            continue;
        if (reservation.allocates) {
            write = write_about(WRITE_UPDATE, claim);
            write->changes = changes_to_protect(&write->arena);
            gate_write(writer, bind, write);
        }
        write = write_about(WRITE_STATUS, claim);
        write->changes = changes_to_reserve(&write->arena, reservation, bind->pod->object.name,
                                            bind->pod->object.uid);
        gate_write(writer, bind, write);
    }
}

/* The claim controller sees to pods that have ended or gone, and other schedulers to their own. */
static bool is_left_over(const struct store *store, const struct stored *claim,
                         const struct doc *consumer)
{
    const struct stored *pod =
        store_find(store, KIND_POD, claim->object.namespace, doc_text(doc_get(consumer, "name")));

    return pod && pod->task && pod->task->at.status == TASK_PENDING && consumer_is_pod(consumer) &&
           text_equal(pod->object.uid, doc_text(doc_get(consumer, "uid")));
}

static void release_left_overs(struct gate_writer *writer, const struct stored *claim)
{
    struct write *write = NULL;

    DOC_EACH_ITEM (consumer, resource_claim_consumers(claim->doc)) {
        if (!is_left_over(&writer->gate->model->store, claim, consumer))
            continue;
        write = write ? write : write_about(WRITE_STATUS, claim);
        changes_add_release(&write->arena, &write->changes, doc_text(doc_get(consumer, "uid")));
    }
    if (write)
        gate_revoke(writer, write);
}

static void claims_sweep(struct gate_writer *writer)
{
    const struct model *model = writer->gate->model;
    struct stored_list suspects = {0};

    if (!model->pending_tasks)
        return;
    TABLE_EACH (struct stored, claim, &model->store.shelves[KIND_RESOURCE_CLAIM].by_name)
        DOC_EACH_ITEM (consumer, resource_claim_consumers(claim->doc))
            if (is_left_over(&model->store, claim, consumer))
                ARRAY_PUSH(&suspects, claim);
    ARRAY_SORT(&suspects, stored_order);
    ARRAY_EACH (claim, &suspects)
        if (!gate_is_revoking(writer->gate, *claim))
            release_left_overs(writer, *claim);
    ARRAY_DEINIT(&suspects);
}

static bool names(const struct open_bind *bind, const struct stored *claim)
{
    DOC_EACH_ITEM (item, &bind->assignment.claims)
        if (text_equal(reservation_of_doc(item).claim_uid, claim->object.uid))
            return true;
    return false;
}

/* Writes go out once. If a claim loses what a bind had counted on, that bind would wait in vain. */
static void claims_observe(struct model *model, const struct stored *claim, const struct doc *doc)
{
    if (claim->object.kind != KIND_RESOURCE_CLAIM)
        return;
    DOC_EACH_ITEM (consumer, resource_claim_consumers(claim->doc)) {
        const struct stored *pod = store_find(&model->store, KIND_POD, claim->object.namespace,
                                              doc_text(doc_get(consumer, "name")));

        if (pod && pod->bind && is_reserved_for(claim->doc, pod) && !is_reserved_for(doc, pod))
            pod->bind->released_claim = arena_copy_text(&pod->bind->arena, claim->object.name);
    }
    if (!resource_claim_has_finalizer(claim->doc) || resource_claim_has_finalizer(doc))
        return;
    TABLE_EACH (struct open_bind, bind, &model->open_binds)
        if (names(bind, claim))
            bind->released_claim = arena_copy_text(&bind->arena, claim->object.name);
}

const struct gate_rule claim_rule = {
    .name = "devices",
    .awaited = "devices",
    .reads = {KIND_RESOURCE_CLAIM},
    .applies = assignment_has_claims,
    .review = claims_review,
    .prepare = claims_prepare,
    .sweep = claims_sweep,
    .observe = claims_observe,
};

/* volumes.c - a bind waits until its PersistentVolumeClaims are bound.
 *
 * Nothing is taken back: a claimRef or a selected node that outlives its bind leads the next
 * decision to the same node. */
#include "core/base/text.h"
#include "core/state/gate/rule.h"
#include "core/state/status.h"

static bool reaches(struct model *model, const struct stored *volume, const struct node *node)
{
    struct interner interner = {.pool = &model->pool};
    struct node_terms terms = node_terms_read(&interner, volume_affinity(volume));
    bool reached = !volume_affinity(volume) || node_terms_match(&terms, node->machine.labels, NULL);

    interner_release(&interner);
    return reached;
}

/* NULL while the claim may yet be bound. */
static const char *unbound_fault(const struct store *store, const struct stored *claim,
                                 struct volume_order order, const struct node *node)
{
    const struct stored *volume = volume_find(store, order.volume);
    const char *selected = claim_selected_node(claim);

    if (!*order.volume)
        return *selected && !text_equal(selected, node->name) ? "went to another node" : NULL;
    if (!volume || (doc_path(volume->doc, "spec.claimRef") && !volume_is_for(volume, claim)))
        return "lost the volume that was chosen for it";
    return NULL;
}

static void review_order(struct gate_review *review, const struct open_bind *bind,
                         struct volume_order order, const struct node *node)
{
    const struct store *store = &bind->model->store;
    const struct stored *claim = claim_find(store, bind->pod->object.namespace, order.claim);

    if (!claim || !text_equal(claim->object.uid, order.claim_uid) ||
        doc_path(claim->doc, "metadata.deletionTimestamp")) {
        gate_fail(review, "claim", order.claim, "was deleted");
        return;
    }

    bool bound = claim_is_bound(claim);
    const char *fault = bound ? NULL : unbound_fault(store, claim, order, node);
    const struct stored *volume =
        bound ? volume_find(store, doc_text(doc_path(claim->doc, "spec.volumeName"))) : NULL;
    if (volume && !reaches(bind->model, volume, node))
        fault = "was bound to a volume that the node cannot reach";
    if (fault)
        gate_fail(review, "claim", order.claim, fault);
    else if (!volume)
        gate_await(review, volume_orders_deadline_ms(&bind->assignment.volumes), "claim",
                   order.claim, "was not bound in time");
}

static void volumes_review(struct gate_review *review, const struct gate *gate,
                           const struct open_bind *bind, const struct node *node)
{
    const struct doc *orders = &bind->assignment.volumes;

    (void)gate;
    if (bind->refused_claim)
        gate_fail(review, "claim", bind->refused_claim, "was refused by its provisioner");
    for (uint32_t i = 0; i < volume_orders_count(orders); i++)
        review_order(review, bind, volume_orders_get(orders, i), node);
}

static void set_text(struct write *write, struct doc *map, const char *key, const char *text)
{
    doc_put(&write->arena, map, key, doc_of_text(arena_copy_text(&write->arena, text)));
}

static struct write *earmark_write(const struct stored *volume, const struct stored *claim)
{
    struct write *write = write_about(WRITE_UPDATE, volume);
    struct doc *reference = doc_open(&write->arena, &write->changes, "spec.claimRef");

    set_text(write, reference, "apiVersion", "v1");
    set_text(write, reference, "kind", kind_info(KIND_VOLUME_CLAIM)->name);
    set_text(write, reference, "namespace", claim->object.namespace);
    set_text(write, reference, "name", claim->object.name);
    set_text(write, reference, "uid", claim->object.uid);
    if (!volume_is_for(volume, claim))
        set_text(write, doc_open(&write->arena, &write->changes, "metadata.annotations"),
                 "pv.kubernetes.io/bound-by-controller", "yes");
    return write;
}

static struct write *select_node_write(const struct stored *claim, const char *node)
{
    struct write *write = write_about(WRITE_UPDATE, claim);

    set_text(write, doc_open(&write->arena, &write->changes, "metadata.annotations"),
             SELECTED_NODE_ANNOTATION, node);
    return write;
}

static void volumes_prepare(struct gate_writer *writer, const struct open_bind *bind)
{
    const struct store *store = &bind->model->store;
    const struct doc *orders = &bind->assignment.volumes;

    for (uint32_t i = 0; i < volume_orders_count(orders); i++) {
        struct volume_order order = volume_orders_get(orders, i);
        const struct stored *claim = claim_find(store, bind->pod->object.namespace, order.claim);
        const struct stored *volume = volume_find(store, order.volume);

        if (!claim || !text_equal(claim->object.uid, order.claim_uid) || claim_is_bound(claim) ||
            set_has(&writer->written, claim))
            continue;
        set_add(&writer->written, (struct stored *)claim);
        /* A refusal is left to the timeout, after which the group pauses before it tries again. */
        if (volume)
            gate_write(writer, NULL, earmark_write(volume, claim));
        else if (!*order.volume && !*claim_selected_node(claim))
            gate_write(writer, NULL, select_node_write(claim, bind->node));
    }
}

static bool provisions(const struct doc *orders, const struct stored *claim)
{
    for (uint32_t i = 0; i < volume_orders_count(orders); i++) {
        struct volume_order order = volume_orders_get(orders, i);

        if (!*order.volume && text_equal(order.claim_uid, claim->object.uid))
            return true;
    }
    return false;
}

/* A provisioner takes the annotation away to ask for another node. */
static void volumes_observe(struct model *model, const struct stored *claim, const struct doc *doc)
{
    if (claim->object.kind != KIND_VOLUME_CLAIM || !*claim_selected_node(claim) ||
        doc_path(doc, "spec.volumeName") ||
        doc_get(doc_path(doc, "metadata.annotations"), SELECTED_NODE_ANNOTATION))
        return;
    TABLE_EACH (struct open_bind, bind, &model->open_binds)
        if (provisions(&bind->assignment.volumes, claim))
            bind->refused_claim = arena_copy_text(&bind->arena, claim->object.name);
}

const struct gate_rule volume_rule = {
    .name = "volume",
    .awaited = "volumes",
    .reads = {KIND_VOLUME_CLAIM, KIND_VOLUME},
    .applies = assignment_orders_volumes,
    .review = volumes_review,
    .prepare = volumes_prepare,
    .observe = volumes_observe,
};

#include "core/plugins/volumes/choice.h"

#include "core/base/text.h"

static void index_offer(struct storage *storage, const struct stored *stored)
{
    static const struct selector anywhere;
    const struct doc *reference = doc_path(stored->doc, "spec.claimRef");
    const char *phase = doc_text(doc_path(stored->doc, "status.phase"));

    if (doc_path(stored->doc, "metadata.deletionTimestamp"))
        return;
    if (reference) {
        const struct stored *claim =
            claim_find(&storage->cycle->model->store, doc_text(doc_get(reference, "namespace")),
                       doc_text(doc_get(reference, "name")));

        if (!claim || claim_is_bound(claim) || !volume_is_for(stored, claim))
            return;

        struct volume_claim *owner =
            storage_claim(storage, claim->object.namespace, claim->object.name);
        ARENA_PUSH(storage->cycle->arena, &owner->earmarked,
                   storage_volume(storage, stored->object.name));
    } else if (text_equal(phase, "Available")) {
        struct volume *volume = storage_volume(storage, stored->object.name);
        bool one_term = volume->affinity.count == 1;

        selector_index_add(&storage->available,
                           one_term ? &volume->affinity.items[0].labels : &anywhere, volume);
    }
}

static void index_offers(struct storage *storage)
{
    if (storage->has_offers)
        return;

    struct stored_list volumes = store_sorted(&storage->cycle->model->store, KIND_VOLUME, NULL);
    ARRAY_EACH (volume, &volumes)
        index_offer(storage, *volume);
    storage->has_offers = true;
}

static const char *mode_of(const struct doc *spec)
{
    const struct doc *mode = doc_get(spec, "volumeMode");

    return mode ? doc_text(mode) : "Filesystem";
}

static bool suits(const struct volume *volume, const struct volume_claim *claim)
{
    const struct doc *offer = doc_get(volume->stored->doc, "spec");
    const struct doc *need = doc_get(claim->stored->doc, "spec");

    return volume->size.milli >= claim->size.milli &&
           text_equal(volume->class_name, claim->class_name) &&
           text_equal(mode_of(offer), mode_of(need)) &&
           text_equal(doc_text(doc_get(offer, "volumeAttributesClassName")),
                      doc_text(doc_get(need, "volumeAttributesClassName")));
}

static bool list_has(const struct doc *list, const char *text)
{
    DOC_EACH_ITEM (item, list)
        if (text_equal(doc_text(item), text))
            return true;
    return false;
}

static bool has_access_modes(const struct volume *volume, const struct volume_claim *claim)
{
    DOC_EACH_ITEM (mode, doc_path(claim->stored->doc, "spec.accessModes"))
        if (!list_has(doc_path(volume->stored->doc, "spec.accessModes"), doc_text(mode)))
            return false;
    return true;
}

static bool is_better(const struct volume *volume, const struct volume *best)
{
    if (!best || volume->size.milli != best->size.milli)
        return !best || volume->size.milli < best->size.milli;
    return strcmp(volume->stored->object.name, best->stored->object.name) < 0;
}

struct volume *claim_earmarked_volume(struct storage *storage, const struct volume_claim *claim)
{
    struct volume *best = NULL;

    index_offers(storage);
    ARRAY_EACH (volume, &claim->earmarked)
        if (suits(*volume, claim) && is_better(*volume, best))
            best = *volume;
    return best;
}

struct volume *claim_best_volume(struct storage *storage, const struct volume_claim *claim,
                                 const struct node *node)
{
    struct volume *best = NULL;

    index_offers(storage);
    arena_reset(&storage->scratch);

    struct item_list offers =
        selector_index_find(&storage->available, node->machine.labels, &storage->scratch);
    ARRAY_EACH (offer, &offers) {
        struct volume *volume = *offer;

        if (!volume->reserved && is_better(volume, best) && suits(volume, claim) &&
            selector_matches(&claim->selector, volume->labels) && has_access_modes(volume, claim) &&
            volume_reaches(volume, node))
            best = volume;
    }
    return best;
}

static bool topology_admits(const struct doc *term, const struct labels *labels)
{
    const struct doc *expressions = doc_get(term, "matchLabelExpressions");

    DOC_EACH_ITEM (expression, expressions) {
        const char *value = labels_get(labels, doc_text(doc_get(expression, "key")));

        if (!value || !list_has(doc_get(expression, "values"), value))
            return false;
    }
    return doc_count(expressions) > 0;
}

bool claim_can_be_provisioned(const struct volume_claim *claim, const struct node *node)
{
    const char *provisioner = doc_text(doc_get(claim->class, "provisioner"));
    const struct doc *topologies = doc_get(claim->class, "allowedTopologies");

    if (!*provisioner || text_equal(provisioner, "kubernetes.io/no-provisioner"))
        return false;
    DOC_EACH_ITEM (term, topologies)
        if (topology_admits(term, node->machine.labels))
            return true;
    return !doc_count(topologies);
}

/* A CSIStorageCapacity. */
struct storage_capacity {
    const char *class_name;
    struct selector nodes;
    struct quantity largest;
};

static void index_capacities(struct storage *storage)
{
    struct cycle *cycle = storage->cycle;

    if (storage->has_capacities)
        return;

    struct stored_list all = store_sorted(&cycle->model->store, KIND_CSI_STORAGE_CAPACITY, NULL);
    ARRAY_EACH (stored, &all) {
        const struct doc *doc = (*stored)->doc;
        const struct doc *largest = doc_get(doc, "maximumVolumeSize");
        struct storage_capacity *capacity = ARENA_NEW(cycle->arena, struct storage_capacity);

        capacity->class_name = doc_text(doc_get(doc, "storageClassName"));
        capacity->nodes = selector_read(&cycle->interner, doc_get(doc, "nodeTopology"));
        capacity->largest = storage_quantity(largest ? largest : doc_get(doc, "capacity"));
        selector_index_add(&storage->capacities, &capacity->nodes, capacity);
    }
    storage->has_capacities = true;
}

bool claim_has_capacity(struct storage *storage, const struct volume_claim *claim,
                        const struct node *node)
{
    const struct cycle *cycle = storage->cycle;
    const struct doc *driver = store_doc(&cycle->model->store, KIND_CSI_DRIVER, "",
                                         doc_text(doc_get(claim->class, "provisioner")));

    if (!cycle->settings->csi_storage || !claim->size.milli ||
        !doc_boolean(doc_path(driver, "spec.storageCapacity"), false))
        return true;
    index_capacities(storage);
    arena_reset(&storage->scratch);

    struct item_list found =
        selector_index_find(&storage->capacities, node->machine.labels, &storage->scratch);
    ARRAY_EACH (item, &found) {
        const struct storage_capacity *capacity = *item;

        if (capacity->largest.milli >= claim->size.milli &&
            text_equal(capacity->class_name, claim->class_name) &&
            selector_matches(&capacity->nodes, node->machine.labels))
            return true;
    }
    return false;
}

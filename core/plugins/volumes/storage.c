#include "core/plugins/volumes/storage.h"

#include "core/base/text.h"

/* The in-tree plugins whose volumes a CSI driver now attaches. */
static const struct migration {
    const char *source;
    const char *handle;
    const char *provisioner;
    const char *driver;
} MIGRATIONS[] = {
    {"awsElasticBlockStore", "volumeID", "kubernetes.io/aws-ebs", "ebs.csi.aws.com"},
    {"gcePersistentDisk", "pdName", "kubernetes.io/gce-pd", "pd.csi.storage.gke.io"},
    {"azureDisk", "diskURI", "kubernetes.io/azure-disk", "disk.csi.azure.com"},
    {"cinder", "volumeID", "kubernetes.io/cinder", "cinder.csi.openstack.org"},
    {"portworxVolume", "volumeID", "kubernetes.io/portworx-volume", "pxd.portworx.com"},
};

const char *storage_class_name(const struct doc *object)
{
    const struct doc *older = doc_get(doc_path(object, "metadata.annotations"),
                                      "volume.beta.kubernetes.io/storage-class");

    return doc_text(older ? older : doc_path(object, "spec.storageClassName"));
}

struct quantity storage_quantity(const struct doc *doc)
{
    struct quantity quantity;

    return doc_quantity(doc, &quantity) ? quantity : (struct quantity){0};
}

static struct attachment attachment_of(struct cycle *cycle, const char *driver, const char *origin,
                                       const char *name)
{
    if (!*driver)
        return (struct attachment){0};
    return (struct attachment){intern_text(&cycle->interner, driver),
                               intern_text(&cycle->interner, arena_printf(cycle->arena, "%s %s %s",
                                                                          driver, origin, name))};
}

static struct attachment volume_attachment(struct cycle *cycle, const struct doc *spec)
{
    for (const struct migration *row = MIGRATIONS; row < MIGRATIONS + COUNT_OF(MIGRATIONS); row++) {
        const struct doc *source = doc_get(spec, row->source);

        if (source)
            return attachment_of(cycle, row->driver, "volume",
                                 doc_text(doc_get(source, row->handle)));
    }
    return attachment_of(cycle, doc_text(doc_path(spec, "csi.driver")), "volume",
                         doc_text(doc_path(spec, "csi.volumeHandle")));
}

/* A claim without a known volume stands for the one that its class will provide. */
static struct attachment claim_attachment(struct cycle *cycle, const struct volume_claim *claim)
{
    const char *driver = doc_text(doc_get(claim->class, "provisioner"));

    if (claim->volume)
        return claim->volume->attachment;
    for (const struct migration *row = MIGRATIONS; row < MIGRATIONS + COUNT_OF(MIGRATIONS); row++)
        if (text_equal(driver, row->provisioner))
            driver = row->driver;
    return attachment_of(cycle, driver, "claim", claim->stored->object.uid);
}

static bool is_decoded_from(const void *item, const void *key)
{
    return *(const struct stored *const *)item == key;
}

/* The struct of `size` bytes for the object, whose first member points to it. */
static void *get_decoded(struct storage *storage, const struct stored *stored, size_t size,
                         bool *fresh)
{
    uint64_t hash = hash_text(stored->object.name, hash_text(stored->object.namespace, 0));
    const struct stored **decoded = table_find(&storage->decoded, hash, is_decoded_from, stored);

    *fresh = !decoded;
    if (!decoded) {
        decoded = arena_allocate(storage->cycle->arena, 1, size);
        *decoded = stored;
        table_insert(&storage->decoded, hash, decoded);
    }
    return decoded;
}

struct volume *storage_volume(struct storage *storage, const char *name)
{
    struct cycle *cycle = storage->cycle;
    const struct stored *stored = volume_find(&cycle->model->store, name);
    bool fresh = false;
    struct volume *volume = stored ? get_decoded(storage, stored, sizeof(*volume), &fresh) : NULL;

    if (!fresh)
        return volume;
    volume->class_name = storage_class_name(stored->doc);
    volume->size = storage_quantity(doc_path(stored->doc, "spec.capacity.storage"));
    volume->labels = labels_intern(&cycle->interner, doc_path(stored->doc, "metadata.labels"));
    volume->has_affinity = volume_affinity(stored);
    volume->affinity = node_terms_read(&cycle->interner, volume_affinity(stored));
    volume->attachment = volume_attachment(cycle, doc_get(stored->doc, "spec"));
    return volume;
}

struct volume_claim *storage_claim(struct storage *storage, const char *namespace, const char *name)
{
    struct cycle *cycle = storage->cycle;
    const struct stored *stored = claim_find(&cycle->model->store, namespace, name);
    bool fresh = false;
    struct volume_claim *claim =
        stored ? get_decoded(storage, stored, sizeof(*claim), &fresh) : NULL;

    if (!fresh)
        return claim;

    const struct doc *spec = doc_get(stored->doc, "spec");
    claim->class_name = storage_class_name(stored->doc);
    claim->class = store_doc(&cycle->model->store, KIND_STORAGE_CLASS, "", claim->class_name);
    claim->size = storage_quantity(doc_path(spec, "resources.requests.storage"));
    if (doc_get(spec, "selector"))
        claim->selector = selector_read(&cycle->interner, doc_get(spec, "selector"));
    claim->volume_name = doc_text(doc_get(spec, "volumeName"));
    claim->volume = storage_volume(storage, claim->volume_name);
    claim->bound = claim_is_bound(stored);
    claim->awaits_consumer =
        !*claim->volume_name &&
        text_equal(doc_text(doc_get(claim->class, "volumeBindingMode")), "WaitForFirstConsumer");
    claim->attachment = claim_attachment(cycle, claim);
    return claim;
}

void claim_hold(struct volume_claim *claim, struct volume *volume, const char *node_name)
{
    if (claim->interners++)
        return;
    claim->chosen_volume = volume;
    claim->chosen_node = volume ? NULL : node_name;
    if (volume)
        volume->reserved = true;
}

void claim_release(struct volume_claim *claim)
{
    if (--claim->interners)
        return;
    if (claim->chosen_volume)
        claim->chosen_volume->reserved = false;
    claim->chosen_volume = NULL;
    claim->chosen_node = NULL;
}

static void hold_orders(struct storage *storage, const struct open_bind *bind)
{
    for (uint32_t i = 0; i < volume_orders_count(&bind->assignment.volumes); i++) {
        struct volume_order order = volume_orders_get(&bind->assignment.volumes, i);
        struct volume_claim *claim =
            storage_claim(storage, bind->pod->object.namespace, order.claim);
        struct volume *volume = storage_volume(storage, order.volume);

        if (!claim || !text_equal(claim->stored->object.uid, order.claim_uid) ||
            (*order.volume && !volume))
            continue;
        claim->ordered = true;
        claim_hold(claim, volume, bind->node);
    }
}

struct storage *storage_get(struct cycle *cycle)
{
    if (cycle->storage)
        return cycle->storage;

    struct open_bind_list waits =
        open_binds_where(cycle->model, cycle->arena, assignment_orders_volumes);
    cycle->storage = ARENA_NEW(cycle->arena, struct storage);
    cycle->storage->cycle = cycle;
    ARRAY_EACH (bind, &waits)
        hold_orders(cycle->storage, *bind);
    return cycle->storage;
}

void storage_close(struct cycle *cycle)
{
    struct storage *storage = cycle->storage;

    if (!storage)
        return;
    arena_deinit(&storage->scratch);
    table_deinit(&storage->decoded);
    table_deinit(&storage->holding);
    selector_index_deinit(&storage->available);
    selector_index_deinit(&storage->capacities);
    cycle->storage = NULL;
}

bool volume_reaches(const struct volume *volume, const struct node *node)
{
    return !volume->has_affinity || node_terms_match(&volume->affinity, node->machine.labels, NULL);
}

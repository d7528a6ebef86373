/* limits.c - how many volumes each CSI driver can attach to a node. */
#include "core/base/text.h"
#include "core/plugins/volumes/volumes.h"

struct node_drivers {
    const struct doc *csi_node; /* NULL if it has none. */
    struct ARRAY_OF(struct attachment) attached;
};

static void read_csi_node(struct storage *storage, const struct stored *csi_node)
{
    struct cycle *cycle = storage->cycle;
    const struct node *node = model_node(cycle->model, csi_node->object.name);

    if (node)
        storage->drivers[node->index].csi_node = csi_node->doc;
    DOC_EACH_ITEM (driver, doc_path(csi_node->doc, "spec.drivers")) {
        const char *name = doc_text(doc_get(driver, "name"));

        if (!text_list_has(&storage->driver_names, name))
            ARENA_PUSH(cycle->arena, &storage->driver_names, name);
    }
}

static void read_attachment(struct storage *storage, const struct doc *spec)
{
    struct cycle *cycle = storage->cycle;
    const struct node *node = model_node(cycle->model, doc_text(doc_get(spec, "nodeName")));
    const struct volume *volume =
        storage_volume(storage, doc_text(doc_path(spec, "source.persistentVolumeName")));

    if (node && volume && volume->attachment.driver)
        ARENA_PUSH(cycle->arena, &storage->drivers[node->index].attached, volume->attachment);
}

static void read_drivers(struct storage *storage)
{
    struct cycle *cycle = storage->cycle;

    if (storage->drivers)
        return;

    struct store *store = &cycle->model->store;
    struct stored_list csi_nodes = store_sorted(store, KIND_CSI_NODE, NULL);
    struct stored_list attachments = store_sorted(store, KIND_VOLUME_ATTACHMENT, NULL);
    storage->drivers = ARENA_ARRAY(cycle->arena, struct node_drivers, cycle->columns->nodes.count);
    ARRAY_EACH (csi_node, &csi_nodes)
        read_csi_node(storage, *csi_node);
    ARRAY_EACH (attachment, &attachments)
        read_attachment(storage, doc_get((*attachment)->doc, "spec"));
}

static const struct node_drivers *drivers_of(struct storage *storage, const struct node *node)
{
    read_drivers(storage);
    return &storage->drivers[node->index];
}

bool driver_is_registered(struct storage *storage, const char *driver)
{
    read_drivers(storage);
    return text_list_has(&storage->driver_names, driver);
}

static void add_volume(struct table *ids, struct attachment attachment, const char *driver)
{
    if (attachment.driver == driver)
        set_add(ids, (char *)attachment.id);
}

static void add_volumes_in_use(struct storage *storage, struct table *ids, const struct node *node,
                               const char *driver)
{
    ARRAY_EACH (task, &node->tasks) {
        const struct pod *pod = &(*task)->pod;

        for (uint32_t i = 0; (*task)->at.in_view && i < pod->mounts.count; i++) {
            const struct volume_claim *claim =
                storage_claim(storage, pod->namespace, pod->mounts.items[i].claim);

            if (claim)
                add_volume(ids, claim->attachment, driver);
        }
    }
}

/* As in Kubernetes, a new volume that is still attached from an earlier pod counts twice. */
static bool is_within_limit(struct storage *storage, const struct claim_list *claims,
                            const struct node *node, const char *driver, int64_t limit)
{
    struct table present = {0};
    struct table added = {0};

    add_volumes_in_use(storage, &present, node, driver);
    ARRAY_EACH (claim, claims)
        if (!set_has(&present, (*claim)->attachment.id))
            add_volume(&added, (*claim)->attachment, driver);
    ARRAY_EACH (attachment, &drivers_of(storage, node)->attached)
        add_volume(&present, *attachment, driver);

    bool within = !added.count || (int64_t)(present.count + added.count) <= limit;
    table_deinit(&present);
    table_deinit(&added);
    return within;
}

/* A name that no node registers is some other kind of provisioner. */
static bool must_be_registered(struct storage *storage, const char *driver)
{
    return driver_is_registered(storage, driver) && !text_equal(driver, "hostpath.csi.k8s.io") &&
           !text_list_has(&storage->cycle->settings->ignored_provisioners, driver);
}

static bool driver_came_before(const struct claim_list *claims, uint32_t index)
{
    for (uint32_t i = 0; i < index; i++)
        if (claims->items[i]->attachment.driver == claims->items[index]->attachment.driver)
            return true;
    return false;
}

const struct complaint *volume_limit_complaint(struct storage *storage,
                                               const struct claim_list *claims,
                                               const struct node *node)
{
    static const struct complaint full = {COMPLAINT_RESOLVABLE, "volume-count",
                                          "node(s) exceed max volume count"};
    static const struct complaint driverless = {COMPLAINT_UNRESOLVABLE, "volume-driver",
                                                "node(s) didn't have the volume's CSI driver"};
    const struct complaint *complaint = NULL;

    for (uint32_t i = 0; i < claims->count; i++) {
        const char *driver = claims->items[i]->attachment.driver;
        const struct doc *csi_node = driver ? drivers_of(storage, node)->csi_node : NULL;

        if (!csi_node || driver_came_before(claims, i))
            continue;

        const struct doc *entry = doc_find(doc_path(csi_node, "spec.drivers"), "name", driver);
        const struct doc *limit = doc_path(entry, "allocatable.count");
        if (!entry && must_be_registered(storage, driver))
            return &driverless;
        if (limit && !is_within_limit(storage, claims, node, driver, doc_integer(limit, 0)))
            complaint = &full;
    }
    return complaint;
}

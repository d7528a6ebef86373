/* volumes.c - the controller that binds claims to volumes, and a provisioner that never fails. */
#include "core/base/text.h"
#include "watchers/sim/amounts.h"
#include "watchers/sim/controllers.h"
#include "watchers/sim/fields.h"
#include "watchers/sim/server.h"

/* An object together with its document. */
struct opened {
    struct sim_object *object;
    struct doc document;
};

struct opened_list ARRAY_OF(struct opened);

void volumes_create_ephemeral_claims(struct world *world, struct arena *arena,
                                     const struct sim_object *pod, const struct doc *document)
{
    DOC_EACH_ITEM (volume, doc_path(document, "spec.volumes")) {
        const struct doc *spec = doc_path(volume, "ephemeral.volumeClaimTemplate.spec");
        struct error error;

        if (!spec)
            continue;

        const char *name = arena_printf(arena, "%s-%s", pod->name, field_text(volume, "name"));
        struct doc claim = object_named(arena, pod->namespace, name);
        field_copy(arena, &claim, "spec", spec);
        controller_set(arena, &claim, pod);
        /* Not leniently, so that it gets the default class. No claim is refused. */
        if (!world_find(world, KIND_VOLUME_CLAIM, pod->namespace, name))
            server_apply(world, arena, KIND_VOLUME_CLAIM, &claim, false, &error);
    }
}

static bool is_reserved_for(const struct doc *volume, const struct sim_object *claim)
{
    const char *uid = field_text(volume, "spec.claimRef.uid");

    return text_equal(field_text(volume, "spec.claimRef.name"), claim->name) &&
           text_equal(field_text(volume, "spec.claimRef.namespace"), claim->namespace) &&
           (!*uid || text_equal(uid, claim->uid));
}

void volumes_release(struct world *world, struct arena *arena, const struct sim_object *gone_claim)
{
    struct doc claim = stored_read(gone_claim, arena);
    struct sim_object *object =
        world_find(world, KIND_VOLUME, "", field_text(&claim, "spec.volumeName"));
    struct doc volume = object ? stored_read(object, arena) : DOC_EMPTY_MAP;

    if (!object || !is_reserved_for(&volume, gone_claim))
        return;
    field_set_text(arena, &volume, "status.phase", "Released");
    world_update(world, object, &volume);
    if (text_equal(field_text(&volume, "spec.persistentVolumeReclaimPolicy"), "Delete"))
        world_remove(world, object);
}

static void bind_claim(struct world *world, struct arena *arena, struct opened *claim,
                       struct opened *volume)
{
    field_set_text(arena, &volume->document, "spec.claimRef.namespace", claim->object->namespace);
    field_set_text(arena, &volume->document, "spec.claimRef.name", claim->object->name);
    field_set_text(arena, &volume->document, "spec.claimRef.uid", claim->object->uid);
    field_set_text(arena, &volume->document, "status.phase", "Bound");
    world_update(world, volume->object, &volume->document);

    annotation_set(arena, &claim->document, "pv.kubernetes.io/bind-completed", "yes");
    field_set_text(arena, &claim->document, "spec.volumeName", volume->object->name);
    field_set_text(arena, &claim->document, "status.phase", "Bound");
    field_copy(arena, &claim->document, "status.capacity",
               doc_path(&volume->document, "spec.capacity"));
    world_update(world, claim->object, &claim->document);
}

static int128 volume_size(const struct opened *volume)
{
    return amount_milli(doc_path(&volume->document, "spec.capacity.storage"));
}

static bool has_text(const struct doc *list, const char *text)
{
    DOC_EACH_ITEM (item, list)
        if (text_equal(doc_text(item), text))
            return true;
    return false;
}

static bool selects(const struct doc *selector, const struct doc *labels)
{
    DOC_EACH_MEMBER (pair, doc_get(selector, "matchLabels"))
        if (!doc_equal(&pair->value, doc_get(labels, pair->key)))
            return false;
    DOC_EACH_ITEM (expression, doc_get(selector, "matchExpressions")) {
        const struct doc *value = doc_get(labels, field_text(expression, "key"));
        const struct doc *values = doc_get(expression, "values");
        const char *relation = field_text(expression, "operator");
        bool found = value && (!doc_count(values) || has_text(values, doc_text(value)));

        if (found != (text_equal(relation, "In") || text_equal(relation, "Exists")))
            return false;
    }
    return true;
}

static bool satisfies(const struct opened *volume, const struct doc *claim)
{
    const struct doc *offer = doc_get(&volume->document, "spec");
    const struct doc *need = doc_get(claim, "spec");

    DOC_EACH_ITEM (mode, doc_get(need, "accessModes"))
        if (!has_text(doc_get(offer, "accessModes"), doc_text(mode)))
            return false;
    return text_equal(field_text(offer, "storageClassName"),
                      field_text(need, "storageClassName")) &&
           text_equal(field_text(offer, "volumeMode"), field_text(need, "volumeMode")) &&
           volume_size(volume) >= amount_milli(doc_path(need, "resources.requests.storage")) &&
           selects(doc_get(need, "selector"), doc_path(&volume->document, "metadata.labels"));
}

/* The volume that the claim names or that is reserved for it; else, if it is bound without the
 * scheduler's help, the smallest that will do. */
static struct opened *choose_volume(const struct opened_list *volumes, const struct opened *claim,
                                    bool immediate)
{
    const char *named = field_text(&claim->document, "spec.volumeName");
    struct opened *smallest = NULL;

    ARRAY_EACH (volume, volumes) {
        bool unclaimed = !doc_path(&volume->document, "spec.claimRef");

        if (*named && !text_equal(named, volume->object->name))
            continue;
        if (is_reserved_for(&volume->document, claim->object) || (*named && unclaimed))
            return volume;
        if (immediate && unclaimed && satisfies(volume, &claim->document) &&
            (!smallest || volume_size(volume) < volume_size(smallest)))
            smallest = volume;
    }
    return smallest;
}

static void require_label(struct arena *arena, struct doc *term, const struct doc *node,
                          const char *key)
{
    struct doc expression = DOC_EMPTY_MAP;

    if (!*label_get(node, key))
        return;
    field_set_text(arena, &expression, "key", key);
    field_set_text(arena, &expression, "operator", "In");
    doc_push(arena, doc_open(arena, &expression, "values"), doc_of_text(label_get(node, key)));
    doc_push(arena, doc_open(arena, term, "matchExpressions"), expression);
}

/* The volume stays within the node's domain, by the topology keys of the driver or the class. */
static void tie_to_node(const struct world *world, struct arena *arena, struct doc *volume,
                        const struct doc *class, const char *node_name)
{
    const struct sim_object *stored_node = world_find(world, KIND_NODE, "", node_name);
    const struct sim_object *stored_drivers = world_find(world, KIND_CSI_NODE, "", node_name);
    struct doc node = stored_node ? stored_read(stored_node, arena) : DOC_EMPTY_MAP;
    struct doc drivers = stored_drivers ? stored_read(stored_drivers, arena) : DOC_EMPTY_MAP;
    const struct doc *driver =
        doc_find(doc_path(&drivers, "spec.drivers"), "name", field_text(class, "provisioner"));
    struct doc term = DOC_EMPTY_MAP;

    DOC_EACH_ITEM (key, doc_get(driver, "topologyKeys"))
        require_label(arena, &term, &node, doc_text(key));
    DOC_EACH_ITEM (allowed, doc_get(class, "allowedTopologies"))
        if (!term.count)
            DOC_EACH_ITEM (expression, doc_get(allowed, "matchLabelExpressions"))
                require_label(arena, &term, &node, field_text(expression, "key"));
    if (term.count)
        doc_push(arena, doc_open(arena, volume, "spec.nodeAffinity.required.nodeSelectorTerms"),
                 term);
}

static void provision(struct world *world, struct arena *arena, struct opened *claim,
                      const struct doc *class)
{
    const struct doc *need = doc_get(&claim->document, "spec");
    const char *name = arena_printf(arena, "pvc-%s", claim->object->uid);
    struct opened volume = {.document = object_named(arena, "", name)};
    struct doc *spec = doc_open(arena, &volume.document, "spec");

    field_copy(arena, spec, "capacity.storage", doc_path(need, "resources.requests.storage"));
    field_copy(arena, spec, "accessModes", doc_get(need, "accessModes"));
    field_copy(arena, spec, "volumeMode", doc_get(need, "volumeMode"));
    field_copy(arena, spec, "storageClassName", doc_get(need, "storageClassName"));
    field_copy(arena, spec, "csi.driver", doc_get(class, "provisioner"));
    field_set_text(arena, spec, "csi.volumeHandle", name);
    field_copy(arena, spec, "persistentVolumeReclaimPolicy", doc_get(class, "reclaimPolicy"));
    field_default(arena, spec, "persistentVolumeReclaimPolicy", doc_of_text("Delete"));
    tie_to_node(world, arena, &volume.document, class,
                annotation_get(&claim->document, SELECTED_NODE_ANNOTATION));
    volume.object = server_create(world, arena, KIND_VOLUME, &volume.document);
    bind_claim(world, arena, claim, &volume);
}

static void sync_claim(struct world *world, struct arena *arena, struct opened *claim,
                       const struct opened_list *volumes)
{
    const struct sim_object *stored_class = world_find(
        world, KIND_STORAGE_CLASS, "", field_text(&claim->document, "spec.storageClassName"));
    struct doc class = stored_class ? stored_read(stored_class, arena) : DOC_EMPTY_MAP;
    bool immediate = !text_equal(field_text(&class, "volumeBindingMode"), "WaitForFirstConsumer");
    struct opened *volume = choose_volume(volumes, claim, immediate);

    if (volume)
        bind_claim(world, arena, claim, volume);
    else if (stored_class && !*field_text(&claim->document, "spec.volumeName") &&
             !text_equal(field_text(&class, "provisioner"), "kubernetes.io/no-provisioner") &&
             (immediate || *annotation_get(&claim->document, SELECTED_NODE_ANNOTATION)))
        provision(world, arena, claim, &class);
}

static struct opened_list open_all(const struct world *world, struct arena *arena, unsigned kind,
                                   bool only_pending)
{
    struct sim_object_list objects = world_list(world, kind, arena);
    struct opened_list opened = {0};

    ARRAY_EACH (entry, &objects)
        if (!(*entry)->terminating && (!only_pending || (*entry)->pending))
            ARENA_PUSH(arena, &opened, (struct opened){*entry, stored_read(*entry, arena)});
    return opened;
}

void volumes_sync(struct world *world, struct arena *arena)
{
    struct opened_list claims = open_all(world, arena, KIND_VOLUME_CLAIM, true);

    if (!claims.count)
        return;

    struct opened_list volumes = open_all(world, arena, KIND_VOLUME, false);
    ARRAY_EACH (claim, &claims)
        sync_claim(world, arena, claim, &volumes);
}

#include "core/model/mounts.h"

#include "core/base/text.h"

static bool is_mounted(const struct mounts *mounts, const char *atom)
{
    ARRAY_EACH (mount, mounts)
        if (mount->claim == atom)
            return true;
    return false;
}

struct mounts mounts_read(struct interner *interner, const char *pod_name, const struct doc *spec)
{
    struct mounts mounts = {0};

    DOC_EACH_ITEM (volume, doc_get(spec, "volumes")) {
        const char *name = doc_text(doc_path(volume, "persistentVolumeClaim.claimName"));
        bool ephemeral = doc_get(volume, "ephemeral");

        if (ephemeral)
            name = arena_printf(&interner->arena, "%s-%s", pod_name,
                                doc_text(doc_get(volume, "name")));
        else if (!*name)
            continue;
        name = intern_text(interner, name);
        if (!is_mounted(&mounts, name))
            ARENA_PUSH(&interner->arena, &mounts, (struct mount){name, ephemeral});
    }
    return mounts;
}

static const struct stored *if_understood(const struct stored *stored)
{
    return stored && !stored->object.fault ? stored : NULL;
}

const struct stored *claim_find(const struct store *store, const char *namespace, const char *name)
{
    return if_understood(store_find(store, KIND_VOLUME_CLAIM, namespace, name));
}

const struct stored *volume_find(const struct store *store, const char *name)
{
    return if_understood(store_find(store, KIND_VOLUME, "", name));
}

bool claim_is_bound(const struct stored *claim)
{
    return *doc_text(doc_path(claim->doc, "spec.volumeName")) &&
           doc_get(doc_path(claim->doc, "metadata.annotations"), "pv.kubernetes.io/bind-completed");
}

const char *claim_selected_node(const struct stored *claim)
{
    return doc_text(
        doc_get(doc_path(claim->doc, "metadata.annotations"), SELECTED_NODE_ANNOTATION));
}

bool volume_is_for(const struct stored *volume, const struct stored *claim)
{
    const struct doc *reference = doc_path(volume->doc, "spec.claimRef");
    const char *uid = doc_text(doc_get(reference, "uid"));

    return text_equal(doc_text(doc_get(reference, "name")), claim->object.name) &&
           text_equal(doc_text(doc_get(reference, "namespace")), claim->object.namespace) &&
           (!*uid || text_equal(uid, claim->object.uid));
}

const struct doc *volume_affinity(const struct stored *volume)
{
    return doc_path(volume->doc, "spec.nodeAffinity.required");
}

void volume_orders_add(struct arena *arena, struct doc *volumes, struct volume_order order,
                       int64_t deadline_ms)
{
    struct doc item = DOC_EMPTY_MAP;

    doc_add(arena, &item, "name", doc_of_text(arena_copy_text(arena, order.claim)));
    doc_add(arena, &item, "uid", doc_of_text(arena_copy_text(arena, order.claim_uid)));
    if (*order.volume)
        doc_add(arena, &item, "volume", doc_of_text(arena_copy_text(arena, order.volume)));
    doc_put(arena, volumes, "deadline_ms", doc_of_integer(deadline_ms));
    doc_push(arena, doc_open(arena, volumes, "claims"), item);
}

uint32_t volume_orders_count(const struct doc *volumes)
{
    const struct doc *claims = doc_get(volumes, "claims");

    return doc_is(claims, DOC_LIST) ? claims->count : 0;
}

bool assignment_orders_volumes(const struct assignment *assignment)
{
    return volume_orders_count(&assignment->volumes) > 0;
}

struct volume_order volume_orders_get(const struct doc *volumes, uint32_t index)
{
    const struct doc *item = &doc_get(volumes, "claims")->items[index];

    return (struct volume_order){doc_text(doc_get(item, "name")), doc_text(doc_get(item, "uid")),
                                 doc_text(doc_get(item, "volume"))};
}

int64_t volume_orders_deadline_ms(const struct doc *volumes)
{
    return doc_integer(doc_get(volumes, "deadline_ms"), 0);
}

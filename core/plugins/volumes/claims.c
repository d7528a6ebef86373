/* claims.c - what must be true of a pod's claims wherever it goes, and their volumes' zones. */
#include <stdarg.h>
#include <stdio.h>

#include "core/base/text.h"
#include "core/plugins/volumes/volumes.h"

PRINTF_LIKE(4)
static bool claim_refuse(struct cycle *cycle, struct reason *why, const char *claim,
                         const char *format, ...)
{
    char detail[1024];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(detail, sizeof(detail), format, arguments);
    va_end(arguments);
    *why = (struct reason){
        .code = REASON_VOLUME, .object = claim, .detail = arena_copy_text(cycle->arena, detail)};
    return false;
}

static int smallest_first(const void *left, const void *right)
{
    const struct volume_claim *first = *(const struct volume_claim *const *)left;
    const struct volume_claim *second = *(const struct volume_claim *const *)right;
    int order = COMPARE(first->size.milli, second->size.milli);

    return order ? order : strcmp(first->stored->object.name, second->stored->object.name);
}

struct claim_list claims_of(struct storage *storage, const struct task *task, struct arena *arena)
{
    struct claim_list claims = {0};

    ARRAY_EACH (mount, &task->pod.mounts) {
        struct volume_claim *claim = storage_claim(storage, task->pod.namespace, mount->claim);

        if (claim)
            ARENA_PUSH(arena, &claims, claim);
    }
    ARRAY_SORT(&claims, smallest_first);
    return claims;
}

static bool claim_has_zone(struct cycle *cycle, const char *name, const struct volume_claim *claim,
                           struct reason *why)
{
    if (!claim)
        return claim_refuse(cycle, why, name, "persistentvolumeclaim \"%s\" not found", name);
    if (claim->volume || claim->awaits_consumer)
        return true;
    if (*claim->volume_name)
        return claim_refuse(cycle, why, name, "persistentvolume \"%s\" not found",
                            claim->volume_name);
    if (!*claim->class_name)
        return claim_refuse(cycle, why, name,
                            "PersistentVolumeClaim had no pv name and storageClass name");
    if (!claim->class)
        return claim_refuse(cycle, why, name, "storageclass.storage.k8s.io \"%s\" not found",
                            claim->class_name);
    return claim_refuse(cycle, why, name, "PersistentVolume had no name");
}

bool claims_have_zones(struct storage *storage, const struct task *task, struct reason *why)
{
    ARRAY_EACH (mount, &task->pod.mounts)
        if (!mount->ephemeral &&
            !claim_has_zone(storage->cycle, mount->claim,
                            storage_claim(storage, task->pod.namespace, mount->claim), why))
            return false;
    return true;
}

static bool is_owned_by(const struct doc *claim, const char *uid)
{
    const struct doc *owner = doc_find(doc_path(claim, "metadata.ownerReferences"), "uid", uid);

    return doc_boolean(doc_get(owner, "controller"), false);
}

static bool claim_is_usable(struct storage *storage, const struct task *task,
                            const struct mount *mount, struct reason *why)
{
    const char *namespace = task->pod.namespace;
    const char *name = mount->claim;
    const struct volume_claim *claim = storage_claim(storage, namespace, name);
    struct cycle *cycle = storage->cycle;

    if (!claim && mount->ephemeral)
        return claim_refuse(
            cycle, why, name,
            "waiting for ephemeral volume controller to create the persistentvolumeclaim \"%s\"",
            name);
    if (!claim)
        return claim_refuse(cycle, why, name, "persistentvolumeclaim \"%s\" not found", name);

    const struct doc *doc = claim->stored->doc;
    if (text_equal(doc_text(doc_path(doc, "status.phase")), "Lost"))
        return claim_refuse(
            cycle, why, name,
            "persistentvolumeclaim \"%s\" bound to non-existent persistentvolume \"%s\"", name,
            claim->volume_name);
    if (doc_path(doc, "metadata.deletionTimestamp"))
        return claim_refuse(cycle, why, name, "persistentvolumeclaim \"%s\" is being deleted",
                            name);
    if (mount->ephemeral && !is_owned_by(doc, task_uid(task)))
        return claim_refuse(cycle, why, name,
                            "PVC %s/%s was not created for pod %s/%s (pod is not owner)", namespace,
                            name, namespace, task_name(task));
    return true;
}

bool claims_can_bind(struct storage *storage, const struct task *task, struct reason *why)
{
    ARRAY_EACH (mount, &task->pod.mounts)
        if (!claim_is_usable(storage, task, mount, why))
            return false;
    ARRAY_EACH (mount, &task->pod.mounts) {
        const struct volume_claim *claim =
            storage_claim(storage, task->pod.namespace, mount->claim);

        if (claim->bound)
            continue;
        if (claim->overdue)
            return claim_refuse(storage->cycle, why, mount->claim,
                                "it was not bound within volumebinding.bindTimeoutSeconds");
        if (!claim->awaits_consumer)
            return claim_refuse(storage->cycle, why, mount->claim,
                                "pod has unbound immediate PersistentVolumeClaims");
    }
    return true;
}

static const struct zone_key {
    const char *key;
    const char *newer;
} ZONE_KEYS[] = {
    {"topology.kubernetes.io/zone", NULL},
    {"topology.kubernetes.io/region", NULL},
    {"failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone"},
    {"failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"},
};

/* `list` is separated by "__". One with an empty item is no list, and admits everything. */
static bool zones_admit(const char *list, const char *zone)
{
    bool found = false;

    for (;;) {
        const char *end = strstr(list, "__");
        size_t length = end ? (size_t)(end - list) : strlen(list);

        if (!length)
            return true;
        found |= zone && strlen(zone) == length && !memcmp(list, zone, length);
        if (!end)
            return found;
        list = end + 2;
    }
}

static bool is_in_zone(const struct volume *volume, const struct labels *node_labels)
{
    bool node_has_zones = false;
    bool admitted = true;

    for (const struct zone_key *row = ZONE_KEYS; row < ZONE_KEYS + COUNT_OF(ZONE_KEYS); row++) {
        const char *list = labels_get(volume->labels, row->key);
        const char *zone = labels_get(node_labels, row->key);

        node_has_zones |= zone != NULL;
        if (!zone && row->newer)
            zone = labels_get(node_labels, row->newer);
        admitted &= !list || zones_admit(list, zone);
    }
    return admitted || !node_has_zones;
}

const struct complaint *volume_zone_complaint(struct storage *storage, const struct task *task,
                                              const struct node *node)
{
    static const struct complaint elsewhere = {COMPLAINT_UNRESOLVABLE, "volume-zone",
                                               "node(s) had no available volume zone"};

    ARRAY_EACH (mount, &task->pod.mounts) {
        const struct volume_claim *claim =
            mount->ephemeral ? NULL : storage_claim(storage, task->pod.namespace, mount->claim);

        if (claim && claim->volume && claim->volume->labels->count &&
            !is_in_zone(claim->volume, node->machine.labels))
            return &elsewhere;
    }
    return NULL;
}

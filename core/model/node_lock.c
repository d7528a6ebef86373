#include "core/model/node_lock.h"

#include "core/base/text.h"
#include "core/model/model.h"
#include "core/record/device_keys.h"

enum owner_field {
    OWNER_KEY,
    OWNER_VALUE,
    OWNER_NAMESPACE,
    OWNER_NAME,
    OWNER_UID,
    OWNER_FIELD_COUNT,
};

const char *node_lock_owner(struct arena *arena, const char *key, const char *value,
                            const struct stored *pod)
{
    return arena_printf(arena, "%s,%s,%s,%s,%s", key, value, pod->object.namespace,
                        pod->object.name, pod->object.uid);
}

static bool is_arriving(const struct stored *pod, const struct node *node)
{
    if (pod->bind)
        return text_equal(pod->bind->node, node->name);
    return pod->task && pod->task->pod.status == TASK_BOUND &&
           text_equal(pod->task->pod.node_name, node->name);
}

struct node_lock node_lock_read(const struct model *model, const struct node *node, const char *key)
{
    const struct labels *locks = node->machine.locks;
    struct node_lock lock = {.value = locks ? labels_get(locks, key) : NULL};
    struct arena arena = {0};

    if (!lock.value)
        return lock;
    if (!time_parse(lock.value, &lock.taken_ms))
        lock.taken_ms = TIME_NEVER;

    const char *owner = labels_get(locks, LOCK_OWNER_ANNOTATION);
    struct text_list fields = text_split(&arena, owner ? owner : "", ',');
    if (fields.count == OWNER_FIELD_COUNT && text_equal(fields.items[OWNER_KEY], key) &&
        text_equal(fields.items[OWNER_VALUE], lock.value)) {
        const struct stored *pod = store_find(
            &model->store, KIND_POD, fields.items[OWNER_NAMESPACE], fields.items[OWNER_NAME]);

        lock.left_behind = !pod || !text_equal(pod->object.uid, fields.items[OWNER_UID]) ||
                           !is_arriving(pod, node);
        lock.pod = lock.left_behind ? NULL : pod;
    }
    arena_deinit(&arena);
    return lock;
}

bool node_lock_can_be_taken(const struct node_lock *lock, int64_t now_ms)
{
    return !lock->value || lock->left_behind || lock->taken_ms < now_ms - LOCK_LIFE_MS;
}

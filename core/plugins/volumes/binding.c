/* binding.c - whether a pod's claims have, or can be given, volumes on a node. */
#include "core/base/text.h"
#include "core/plugins/volumes/choice.h"
#include "core/plugins/volumes/volumes.h"
#include "core/record/pack.h"
#include "core/search/node_index.h"

enum obstacle {
    OBSTACLE_AFFINITY = 1,
    OBSTACLE_NO_VOLUME = 2,
    OBSTACLE_CAPACITY = 4,
    OBSTACLE_VOLUME_GONE = 8,
    OBSTACLE_COMBINATIONS = 16,
};

static unsigned bound_obstacle(const struct claim_list *claims, const struct node *node)
{
    ARRAY_EACH (claim, claims) {
        if (!(*claim)->bound)
            continue;
        if (!(*claim)->volume)
            return OBSTACLE_VOLUME_GONE;
        if (!volume_reaches((*claim)->volume, node))
            return OBSTACLE_AFFINITY;
    }
    return 0;
}

/* Holds the claim unless there is an obstacle. A claim that has been promised a volume or a node
 * has no other choice. */
static unsigned choose(struct storage *storage, struct volume_claim *claim, const struct node *node)
{
    const char *selected =
        claim->chosen_node ? claim->chosen_node : claim_selected_node(claim->stored);
    struct volume *volume = claim->chosen_volume;

    if (!volume && *selected && !text_equal(selected, node->name))
        return OBSTACLE_NO_VOLUME;
    if (!volume && !*selected)
        volume = claim_earmarked_volume(storage, claim);
    if (volume && !volume_reaches(volume, node))
        return OBSTACLE_NO_VOLUME;
    if (!volume && !*selected)
        volume = claim_best_volume(storage, claim, node);
    if (!volume && !claim_can_be_provisioned(claim, node))
        return OBSTACLE_NO_VOLUME;
    if (!volume && !claim_has_capacity(storage, claim, node))
        return OBSTACLE_CAPACITY;
    claim_hold(claim, volume, node->name);
    return 0;
}

static void release_first(const struct claim_list *claims, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (claims->items[i]->awaits_consumer)
            claim_release(claims->items[i]);
}

/* Holds all the claims that await a consumer, or none. */
static unsigned choose_all(struct storage *storage, const struct claim_list *claims,
                           const struct node *node)
{
    for (uint32_t i = 0; i < claims->count; i++) {
        struct volume_claim *claim = claims->items[i];
        unsigned obstacle = claim->awaits_consumer ? choose(storage, claim, node) : 0;

        if (obstacle) {
            release_first(claims, i);
            return obstacle;
        }
    }
    return 0;
}

static const struct complaint *complaint_for(struct storage *storage, unsigned obstacles)
{
    static const char *const texts[] = {
        "node(s) didn't match PersistentVolume's node affinity",
        "node(s) didn't find available persistent volumes to bind",
        "node(s) did not have enough free storage",
        "node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)",
    };
    struct arena *arena = storage->cycle->arena;

    if (!storage->complaints)
        storage->complaints = ARENA_ARRAY(arena, struct complaint, OBSTACLE_COMBINATIONS);

    struct complaint *complaint = &storage->complaints[obstacles];
    if (complaint->text)
        return complaint;
    *complaint = (struct complaint){COMPLAINT_UNRESOLVABLE, "volume-binding", NULL};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (obstacles >> i & 1)
            complaint->text = complaint->text
                                  ? arena_printf(arena, "%s, %s", complaint->text, texts[i])
                                  : texts[i];
    return complaint;
}

const struct complaint *volume_binding_complaint(struct storage *storage,
                                                 const struct claim_list *claims,
                                                 const struct node *node)
{
    unsigned obstacles = choose_all(storage, claims, node);

    if (!obstacles)
        release_first(claims, claims->count);
    obstacles |= bound_obstacle(claims, node);
    return obstacles ? complaint_for(storage, obstacles) : NULL;
}

const struct node_list *nodes_of_bound_claims(struct cycle *cycle, const struct claim_list *claims)
{
    ARRAY_EACH (claim, claims) {
        const struct volume *volume = (*claim)->bound ? (*claim)->volume : NULL;
        const struct node_list *nodes = volume && volume->has_affinity
                                            ? nodes_that_may_match(cycle, &volume->affinity, false)
                                            : NULL;

        if (nodes)
            return nodes;
    }
    return NULL;
}

bool claims_describe(struct storage *storage, const struct claim_list *claims, struct buffer *key)
{
    ARRAY_EACH (entry, claims) {
        const struct volume_claim *claim = *entry;
        const char *driver = claim->attachment.driver;

        if (!claim->awaits_consumer || claim->interners || *claim_selected_node(claim->stored) ||
            (entry > claims->items && entry[-1] == claim) ||
            claim_earmarked_volume(storage, claim) ||
            (driver && driver_is_registered(storage, driver)))
            return false;
        pack_text(key, claim->class_name);
        pack_doc(key, doc_get(claim->stored->doc, "spec"));
    }
    return true;
}

bool volumes_reserve(struct storage *storage, const struct task *task, const struct node *node)
{
    struct arena arena = {0};

    if (set_has(&storage->holding, task))
        return true;

    struct claim_list claims = claims_of(storage, task, &arena);
    bool reserved = !choose_all(storage, &claims, node);
    if (reserved)
        set_add(&storage->holding, (struct task *)task);
    arena_deinit(&arena);
    return reserved;
}

void volumes_unreserve(struct storage *storage, const struct task *task)
{
    if (!set_has(&storage->holding, task))
        return;
    set_remove(&storage->holding, task);
    ARRAY_EACH (mount, &task->pod.mounts) {
        struct volume_claim *claim = storage_claim(storage, task->pod.namespace, mount->claim);

        if (claim && claim->awaits_consumer)
            claim_release(claim);
    }
}

void volumes_order(struct storage *storage, const struct task *task, struct decision *bind,
                   int64_t deadline_ms)
{
    if (!set_has(&storage->holding, task) || volume_orders_count(&bind->assignment.volumes))
        return;
    ARRAY_EACH (mount, &task->pod.mounts) {
        const struct volume_claim *claim =
            storage_claim(storage, task->pod.namespace, mount->claim);

        if (!claim || !claim->awaits_consumer)
            continue;

        const struct volume *volume = claim->chosen_volume;
        struct volume_order order = {mount->claim, claim->stored->object.uid,
                                     volume ? volume->stored->object.name : ""};
        volume_orders_add(storage->cycle->arena, &bind->assignment.volumes, order, deadline_ms);
    }
}

#include "core/write.h"

#include "core/base/text.h"
#include "core/record/reservation.h"

struct write *write_create(enum write_type type, enum kind kind, const char *namespace,
                           const char *name, const char *uid)
{
    struct write *write = NEW(struct write);

    write->type = type;
    write->kind = kind;
    write->namespace = arena_copy_text(&write->arena, namespace);
    write->name = arena_copy_text(&write->arena, name);
    write->uid = arena_copy_text(&write->arena, uid);
    return write;
}

void write_destroy(struct write *write)
{
    arena_deinit(&write->arena);
    free(write);
}

static bool agree(const struct doc *left, const struct doc *right, const char *key)
{
    return text_equal(doc_text(doc_get(left, key)), doc_text(doc_get(right, key)));
}

/* Removes the items from `start` on that agree with `model` in `key`. */
static bool remove_alike(struct doc *list, uint32_t start, const struct doc *model, const char *key)
{
    uint32_t count = doc_is(list, DOC_LIST) ? list->count : 0;
    uint32_t kept = start;

    for (uint32_t i = start; i < count; i++)
        if (!agree(&list->items[i], model, key))
            list->items[kept++] = list->items[i];
    if (kept >= count)
        return false;
    list->count = kept;
    return true;
}

static bool merge_condition(struct arena *arena, struct doc *conditions, const struct doc *wanted)
{
    const char *type = doc_text(doc_get(wanted, "type"));
    const struct doc *found = doc_find(conditions, "type", type);

    if (!found) {
        doc_push(arena, conditions, doc_copy(arena, wanted));
        return true;
    }

    uint32_t index = (uint32_t)(found - conditions->items);
    bool had_twins = remove_alike(conditions, index + 1, wanted, "type");
    bool same_status = agree(found, wanted, "status");
    bool is_timer = text_equal(type, "Inqueued"); /* Its time is what it says. */
    if (same_status && agree(found, wanted, "reason") && agree(found, wanted, "message") &&
        (!is_timer || agree(found, wanted, "lastTransitionTime")))
        return had_twins;

    struct doc replacement = doc_copy(arena, wanted);
    const struct doc *since = doc_get(found, "lastTransitionTime");
    if (since && same_status && text_equal(type, "PodScheduled"))
        doc_put(arena, &replacement, "lastTransitionTime", *since);
    conditions->items[index] = replacement;
    return true;
}

static bool same_amounts(const struct doc *left, const struct doc *right)
{
    DOC_EACH_MEMBER (member, left) {
        const struct doc *other = doc_get(right, member->key);
        struct quantity first;
        struct quantity second;

        if (!other || !doc_quantity(&member->value, &first) || !doc_quantity(other, &second) ||
            first.milli != second.milli)
            return false;
    }
    return doc_count(left) == doc_count(right);
}

static bool merge_member(struct arena *arena, struct doc *map, const char *key,
                         const struct doc *change)
{
    struct doc *value = doc_edit(map, key);
    bool changed = false;

    if (change->type == DOC_NULL) {
        changed = doc_get(map, key);
        doc_remove(map, key);
        return changed;
    }
    if (text_equal(key, "schedulingGates")) {
        DOC_EACH_ITEM (gate, change)
            changed |= remove_alike(value, 0, gate, "name");
        return changed;
    }
    if (!value)
        value = doc_add(arena, map, arena_copy_text(arena, key), (struct doc){0});
    if (text_equal(key, "conditions")) {
        DOC_EACH_ITEM (condition, change)
            changed |= merge_condition(arena, value, condition);
        return changed;
    }
    if (text_equal(key, "allocated"))
        changed = !same_amounts(change, value);
    else if (change->type == DOC_MAP)
        return write_merge(arena, value, change);
    else
        changed = !doc_equal(value, change);
    if (changed)
        *value = doc_copy(arena, change);
    return changed;
}

/* Someone else may have got there since the decision, and a volume holds a tenant's data. */
static bool is_taken(const struct doc *object, const struct doc *changes)
{
    const struct doc *owner = doc_path(object, "spec.claimRef");
    const struct doc *claimant = doc_path(changes, "spec.claimRef");

    if (owner && claimant)
        return !agree(owner, claimant, "namespace") || !agree(owner, claimant, "name") ||
               (*doc_text(doc_get(owner, "uid")) && !agree(owner, claimant, "uid"));
    return doc_get(doc_path(changes, "metadata.annotations"), SELECTED_NODE_ANNOTATION) &&
           doc_get(doc_path(object, "metadata.annotations"), SELECTED_NODE_ANNOTATION);
}

static bool meets_conditions(const struct doc *object, const struct doc *changes)
{
    DOC_EACH_MEMBER (wanted, doc_get(changes, ONLY_IF_ANNOTATIONS)) {
        const struct doc *found = doc_get(doc_path(object, "metadata.annotations"), wanted->key);

        if (found ? !doc_equal(found, &wanted->value) : wanted->value.type != DOC_NULL)
            return false;
    }
    return true;
}

bool write_merge(struct arena *arena, struct doc *object, const struct doc *changes)
{
    bool changed = false;

    if (changes_are_for_resource_claim(changes))
        return resource_claim_merge(arena, object, changes);
    if (!meets_conditions(object, changes) || is_taken(object, changes))
        return false;
    DOC_EACH_MEMBER (member, changes)
        if (!text_equal(member->key, ONLY_IF_ANNOTATIONS))
            changed |= merge_member(arena, object, member->key, &member->value);
    return changed;
}

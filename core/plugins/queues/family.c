#include "core/plugins/queues/family.h"

#include <float.h>

struct kin_list ARRAY_OF(struct kin *);

/* Appends the descendants of those listed, each after its parent. */
static void add_descendants(struct arena *arena, struct kin_list *list)
{
    for (uint32_t i = 0; i < list->count; i++)
        ARRAY_EACH (child, &list->items[i]->children)
            ARENA_PUSH(arena, list, *child);
}

/* Returns the root and its descendants, each after its parent, and gives the rest their faults. */
static struct kin_list link_members(struct family *family)
{
    struct cycle *cycle = family->ledger.cycle;
    struct kin_list tree = {0};
    struct kin_list strays = {0};

    ARRAY_EACH (entry, &cycle->queues) {
        const struct queue *queue = *entry;
        struct kin *kin = family_member(family, queue);

        if (!queue->parent_name) {
            ARENA_PUSH(cycle->arena, &tree, kin);
        } else if (!queue->parent) {
            kin->fault = arena_printf(cycle->arena, "queue %s, the parent of %s, does not exist",
                                      queue->parent_name, queue->name);
            ARENA_PUSH(cycle->arena, &strays, kin);
        } else {
            kin->fault = "its parents form a loop"; /* Unless it is reached from above. */
            ARENA_PUSH(cycle->arena, &family_member(family, queue->parent)->children, kin);
        }
    }

    add_descendants(cycle->arena, &strays);
    ARRAY_EACH (stray, &strays)
        ARRAY_EACH (child, &(*stray)->children)
            (*child)->fault = (*stray)->fault;

    add_descendants(cycle->arena, &tree);
    ARRAY_EACH (parent, &tree) {
        ARRAY_EACH (child, &(*parent)->children) {
            (*child)->fault = NULL;
            (*child)->parent = *parent;
            (*child)->depth = (*parent)->depth + 1;
            (*child)->account->parent = (*parent)->account;
        }
    }
    return tree;
}

static void add_to_parent(const struct ledger *ledger, const struct account *account)
{
    struct account *parent = account->parent;

    for (uint32_t dimension = 0; dimension < ledger->width; dimension++) {
        parent->allocated[dimension] += account->allocated[dimension];
        parent->request[dimension] += account->request[dimension];
        parent->inqueue[dimension] += account->inqueue[dimension];
        parent->elastic[dimension] += account->elastic[dimension];
    }
}

/* Even as 0. */
static bool some_node_lists(const struct columns *columns, uint32_t dimension)
{
    if (dimension <= DIMENSION_MEMORY || tally_get(&columns->total, dimension) > 0)
        return true;
    ARRAY_EACH (node, &columns->nodes)
        ARRAY_EACH (amount, &(*node)->machine.allocatable)
            if (amount->dimension == dimension)
                return true;
    return false;
}

/* The size of the cluster is no bound here: the nodes are. */
static void limit_root(const struct ledger *ledger, struct account *root)
{
    bool unlimited = amounts_are_empty(&root->queue->capability);

    for (uint32_t dimension = 0; dimension < ledger->width; dimension++) {
        double *capability = &root->capability[dimension];

        if (unlimited)
            *capability = some_node_lists(ledger->cycle->columns, dimension) ? DBL_MAX : ABSENT;
        else if (dimension <= DIMENSION_MEMORY)
            *capability = or_zero(*capability);
        root->ceiling[dimension] = *capability;
    }
}

static void limit_children(const struct ledger *ledger, const struct kin *parent)
{
    int128 *guaranteed = row_of_zeros(ledger->cycle);

    ARRAY_EACH (child, &parent->children)
        row_add(guaranteed, &(*child)->account->queue->guarantee, 1);
    ARRAY_EACH (child, &parent->children) {
        struct account *account = (*child)->account;

        for (uint32_t dimension = 0; dimension < ledger->width; dimension++)
            if (account->capability[dimension] == ABSENT)
                account->capability[dimension] = parent->account->capability[dimension];
        account_set_ceiling(ledger, account, parent->account->ceiling, guaranteed);
    }
}

static void set_deserved(const struct ledger *ledger, struct account *account, bool capped)
{
    account->deserved = row_of_amounts(ledger->cycle, &account->queue->deserved);
    for (uint32_t dimension = 0; dimension < ledger->width; dimension++) {
        double *deserved = &account->deserved[dimension];

        if (capped && account->ceiling[dimension] != ABSENT)
            *deserved = MINIMUM(*deserved, account->ceiling[dimension]);
        *deserved = MAXIMUM(*deserved, account->guarantee[dimension]);
    }
}

static void sum_root_deserved(const struct ledger *ledger, const struct kin *root)
{
    for (uint32_t dimension = 0; dimension < ledger->width; dimension++) {
        double sum = 0;

        ARRAY_EACH (child, &root->children)
            sum += or_zero((*child)->account->deserved[dimension]);
        root->account->deserved[dimension] = sum;
    }
}

static void build_tree(struct family *family)
{
    const struct ledger *ledger = &family->ledger;
    struct kin_list tree = link_members(family);

    if (!tree.count)
        return;
    for (uint32_t i = tree.count - 1; i > 0; i--)
        add_to_parent(ledger, tree.items[i]->account);
    limit_root(ledger, tree.items[0]->account);
    ARRAY_EACH (parent, &tree)
        if ((*parent)->children.count)
            limit_children(ledger, *parent);
    sum_root_deserved(ledger, tree.items[0]);
}

static bool deserves_anything(const struct ledger *ledger, const struct account *account)
{
    for (uint32_t dimension = 0; dimension < ledger->width; dimension++)
        if (dimension != DIMENSION_PODS && account->deserved[dimension] >= NEGLIGIBLE)
            return true;
    return false;
}

void family_init(struct family *family, struct cycle *cycle, bool hierarchy)
{
    struct ledger *ledger = &family->ledger;

    ledger_init(ledger, cycle);
    if (!hierarchy)
        ledger_set_flat_ceilings(ledger);
    family->members = ARENA_ARRAY(cycle->arena, struct kin, cycle->queues.count);
    for (uint32_t i = 0; i < cycle->queues.count; i++) {
        family->members[i].account = &ledger->accounts[i];
        family->members[i].given = row_of_zeros(cycle);
        set_deserved(ledger, &ledger->accounts[i], !hierarchy);
    }
    if (hierarchy)
        build_tree(family);
    for (uint32_t i = 0; i < cycle->queues.count; i++) {
        struct kin *kin = &family->members[i];

        kin->deserves = deserves_anything(ledger, kin->account);
        kin->account->share = kin_share(family, kin);
    }
}

double kin_share(const struct family *family, const struct kin *kin)
{
    return kin->deserves ? account_share(&family->ledger, kin->account) : 1;
}

const struct kin *kin_in_common(const struct kin *left, const struct kin *right)
{
    while (left && right && left != right) {
        if (left->depth >= right->depth)
            left = left->parent;
        else
            right = right->parent;
    }
    return left == right ? left : NULL;
}

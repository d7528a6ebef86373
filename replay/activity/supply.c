#include "replay/activity/supply.h"

#include "core/base/text.h"

#define PORTION_LIMIT 64

void supplies_deinit(struct supplies *supplies)
{
    table_deinit(&supplies->by_resource);
    arena_deinit(&supplies->arena);
}

static struct resource_supply *supply_of(struct supplies *supplies, const char *resource)
{
    struct resource_supply *supply = table_find_named(&supplies->by_resource, resource);

    if (!supply) {
        supply = ARENA_NEW(&supplies->arena, struct resource_supply);
        supply->resource = arena_copy_text(&supplies->arena, resource);
        table_insert_named(&supplies->by_resource, supply);
    }
    return supply;
}

/* A quota's names, such as count/pods and requests.cpu, are in minResources too. */
static bool is_on_nodes(const char *resource)
{
    return !text_equal(resource, "pods") && !text_starts_with(resource, "count/") &&
           !text_starts_with(resource, "requests.") && !text_starts_with(resource, "limits.");
}

void portions_set(struct portions *portions, struct supplies *supplies,
                  const struct resource_amounts *amounts)
{
    portions->count = 0;
    ARRAY_EACH (amount, amounts)
        if (amount->quantity.milli > 0 && portions->count < PORTION_LIMIT &&
            is_on_nodes(amount->resource))
            ARRAY_PUSH(portions, (struct portion){supply_of(supplies, amount->resource),
                                                  amount->quantity.milli});
}

void portions_read(struct portions *portions, struct supplies *supplies, const struct doc *map,
                   struct arena *scratch)
{
    struct resource_amounts amounts = {0};
    struct quantity quantity;

    DOC_EACH_MEMBER (member, map)
        if (doc_quantity(&member->value, &quantity))
            ARENA_PUSH(scratch, &amounts, {member->key, quantity});
    portions_set(portions, supplies, &amounts);
}

void portions_add(struct portions *total, const struct portions *portions, int times)
{
    ARRAY_EACH (portion, portions) {
        uint32_t index = 0;

        while (index < total->count && total->items[index].supply != portion->supply)
            index++;
        if (index == total->count)
            ARRAY_PUSH(total, (struct portion){portion->supply, 0});
        total->items[index].amount += times * portion->amount;
        if (!total->items[index].amount)
            ARRAY_SWAP_REMOVE(total, index);
    }
}

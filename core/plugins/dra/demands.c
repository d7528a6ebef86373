#include "core/plugins/dra/demands.h"

#include <string.h>

#include "core/model/postings.h"

enum {
    /* A namespace may spend on selectors what the costliest single one could take on all devices.
     * A small cluster counts as having this many. */
    FEWEST_BUDGETED_DEVICES = 1000,
    SEARCH_STEPS_PER_NAMESPACE = 10000000,
};

static struct dra_budget *budget_of(struct dra_demands *demands, const char *namespace)
{
    struct dra_budget *budget = table_find_named(&demands->budgets, namespace);
    uint64_t devices = MAXIMUM(demands->cache->inventory.device_count, FEWEST_BUDGETED_DEVICES);

    if (!budget) {
        budget = ARENA_NEW(demands->cycle->arena, struct dra_budget);
        budget->namespace = namespace;
        budget->selector_cost = devices * DRA_SELECTOR_COST_LIMIT;
        budget->search_steps = SEARCH_STEPS_PER_NAMESPACE;
        table_insert_named(&demands->budgets, budget);
    }
    return budget;
}

/* The selector, with all its answers unless it does not compile. NULL if it is over the budget. */
static const struct dra_selector *pay_for(struct dra_cache *cache, struct dra_budget *budget,
                                          const char *text)
{
    struct dra_selector *selector = table_find_named(&cache->selectors.by_text, text);

    if (selector && set_has(&budget->paid, selector))
        return selector;

    uint64_t base_cost = dra_selector_base_cost(&cache->inventory, text);
    if (base_cost > budget->selector_cost)
        return NULL;
    budget->selector_cost -= base_cost;
    selector = dra_selectors_get(&cache->selectors, text);
    if (selector->program && !dra_selectors_evaluate(&cache->selectors, selector, &cache->inventory,
                                                     &budget->selector_cost))
        return NULL;
    set_add(&budget->paid, selector);
    return selector;
}

static bool refuse(struct dra_demand *demand, enum reason_code code, const char *detail)
{
    demand->refusal = (struct reason){code, .detail = detail};
    return false;
}

static bool add_selector(struct dra_demands *demands, struct dra_demand *demand,
                         struct dra_option *option, struct dra_budget *budget, const char *text)
{
    struct arena *arena = demands->cycle->arena;
    const struct dra_selector *selector = pay_for(demands->cache, budget, text);
    bool is_classes = budget == &demands->class_budget;

    if (!selector)
        return refuse(demand, REASON_RESOURCE_CLAIM,
                      "the device selectors of the namespace's waiting pods together cost more "
                      "than is allowed");
    if (!selector->program)
        return refuse(demand, REASON_UNSUPPORTED,
                      arena_printf(arena, "a selector of %s %s (%s)",
                                   is_classes ? "class" : "request",
                                   is_classes ? option->asked->class : option->asked->name,
                                   selector->refusal));
    ARENA_PUSH(arena, &option->selectors, selector);
    return true;
}

static bool resolve_option(struct dra_demands *demands, struct dra_demand *demand,
                           struct dra_option *option)
{
    const struct device_option *asked = option->asked;

    option->class = store_doc(&demands->cycle->model->store, KIND_DEVICE_CLASS, "", asked->class);
    if (!option->class)
        return refuse(demand, REASON_RESOURCE_CLAIM,
                      arena_printf(demands->cycle->arena,
                                   "request %s: device class %s does not exist", asked->name,
                                   asked->class));
    DOC_EACH_ITEM (selector, doc_path(option->class, "spec.selectors"))
        if (!add_selector(demands, demand, option, &demands->class_budget,
                          doc_text(doc_path(selector, "cel.expression"))))
            return false;
    option->class_selector_count = option->selectors.count;
    ARRAY_EACH (text, &asked->selectors)
        if (!add_selector(demands, demand, option, demand->budget, *text))
            return false;
    return true;
}

static bool resolve_claim(struct dra_demands *demands, struct dra_demand *demand, uint32_t claim)
{
    struct arena *arena = demands->cycle->arena;
    const struct claim_spec *spec = demand->specs.items[claim];

    if (spec->unsupported)
        return refuse(demand, REASON_UNSUPPORTED, spec->unsupported);
    ARRAY_EACH (request, &spec->requests) {
        struct dra_request options = {0};

        ARRAY_EACH (asked, &request->options) {
            struct dra_option option = {asked, spec, claim, options.count,
                                        .is_alternative = request->has_alternatives};

            if (!resolve_option(demands, demand, &option))
                return false;
            ARENA_PUSH(arena, &options, option);
        }
        ARENA_PUSH(arena, &demand->requests, options);
        demand->has_alternatives |= request->has_alternatives;
    }
    return true;
}

static bool is_same_demand(const void *item, const void *key)
{
    const struct dra_demand *left = item;
    const struct dra_demand *right = key;

    return left->budget == right->budget && left->specs.count == right->specs.count &&
           !memcmp(left->specs.items, right->specs.items,
                   left->specs.count * sizeof(left->specs.items[0]));
}

struct dra_demand *dra_demands_get(struct dra_demands *demands, const char *namespace,
                                   const struct claim_spec_list *specs)
{
    struct arena *arena = demands->cycle->arena;
    struct dra_demand key = {budget_of(demands, namespace), .specs = *specs};
    size_t size = specs->count * sizeof(specs->items[0]);
    uint64_t hash = hash_bytes(specs->items, size, (uintptr_t)key.budget);
    struct dra_demand *demand = table_find(&demands->all, hash, is_same_demand, &key);

    ASSERT(specs->count);
    if (demand)
        return demand;
    demand = arena_copy(arena, &key, sizeof(key));
    demand->specs.items = arena_copy(arena, specs->items, size);
    table_insert(&demands->all, hash, demand);
    demand->number = demands->all.count;
    demands->class_budget.selector_cost = UINT64_MAX;
    while (demand->refused_claim < specs->count &&
           resolve_claim(demands, demand, demand->refused_claim))
        demand->refused_claim++;
    return demand;
}

void dra_demands_deinit(struct dra_demands *demands)
{
    TABLE_EACH (struct dra_budget, budget, &demands->budgets)
        table_deinit(&budget->paid);
    table_deinit(&demands->class_budget.paid);
    table_deinit(&demands->budgets);
    table_deinit(&demands->all);
}

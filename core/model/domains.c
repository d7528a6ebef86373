#include "core/model/domains.h"

#include "core/base/text.h"
#include "core/model/model.h"
#include "core/model/pattern.h"

/* Scores have a term for every tier, used or not, so tiers must be few. */
enum {
    TIER_LIMIT = 1000
};

#define PATTERN_LIMIT_BYTES (8 << 20) /* RE2's own default. */

struct domain_builder {
    struct model *model;
    struct domains *domains;
    struct table by_name;
    struct interner interner;
};

static void report_fault(struct domains *domains, const char *name, const char *fault)
{
    if (domains->fault)
        return;
    domains->faulty_name = arena_copy_text(&domains->arena, name);
    domains->fault = fault;
}

static int tier_then_name(const void *left, const void *right)
{
    const struct domain *first = *(const struct domain *const *)left;
    const struct domain *second = *(const struct domain *const *)right;

    return first->tier != second->tier ? COMPARE(first->tier, second->tier)
                                       : strcmp(first->name, second->name);
}

/* The builder alone may change a domain. */
static struct domain *editable(const struct domain_builder *builder, const struct domain *domain)
{
    return table_find_named(&builder->by_name, domain->name);
}

static struct domain *add_domain(struct domain_builder *builder, const char *name, int32_t tier,
                                 const char *tier_name)
{
    struct arena *arena = &builder->domains->arena;
    struct domain *domain = ARENA_NEW(arena, struct domain);

    *domain = (struct domain){arena_copy_text(arena, name), arena_copy_text(arena, tier_name),
                              .tier = tier};
    table_insert_named(&builder->by_name, domain);
    ARENA_PUSH(arena, &builder->domains->all, domain);
    return domain;
}

static void add_domains(struct domain_builder *builder)
{
    static const char root_name[] = "<cluster-top-hypernode>";
    struct domains *domains = builder->domains;
    struct stored_list objects = {0};
    int32_t highest = 0;

    TABLE_EACH (struct stored, stored, &builder->model->store.shelves[KIND_HYPER_NODE].by_name)
        ARENA_PUSH(&builder->interner.arena, &objects, stored);
    ARRAY_SORT(&objects, stored_order);
    ARRAY_EACH (entry, &objects) {
        const struct object *object = &(*entry)->object;
        int32_t tier = doc_int32(doc_path((*entry)->doc, "spec.tier"), 0);

        if (object->fault)
            report_fault(domains, object->name, arena_copy_text(&domains->arena, object->fault));
        else if (tier < 0 || tier > TIER_LIMIT || text_equal(object->name, root_name))
            report_fault(domains, object->name,
                         "its tier is not between 0 and 1000, or its name is reserved");
        else
            add_domain(builder, object->name, tier,
                       doc_text(doc_path((*entry)->doc, "spec.tierName")));
    }
    ARRAY_EACH (domain, &domains->all)
        highest = MAXIMUM(highest, (*domain)->tier);
    domains->root = add_domain(builder, root_name, highest + 1, "");
    ARRAY_SORT(&domains->all, tier_then_name);
    for (uint32_t i = 0; i < domains->all.count; i++)
        editable(builder, domains->all.items[i])->index = i;
    domains->lowest_tier = domains->all.items[0]->tier;
}

static const struct doc *members_of(const struct domain_builder *builder,
                                    const struct domain *domain)
{
    return doc_path(store_doc(&builder->model->store, KIND_HYPER_NODE, "", domain->name),
                    "spec.members");
}

static bool is_of_type(const struct doc *member, const char *type)
{
    return text_equal(doc_text(doc_get(member, "type")), type);
}

static void adopt(struct domain_builder *builder, const struct domain *parent, struct domain *child)
{
    const struct domain *above = parent;

    while (above && above != child)
        above = above->parent;
    if (above || child == builder->domains->root)
        report_fault(builder->domains, child->name, "it is its own ancestor");
    else if (child->parent && child->parent != parent)
        report_fault(builder->domains, child->name, "it has two parents");
    else
        child->parent = parent;
}

static void link_domains(struct domain_builder *builder)
{
    struct domains *domains = builder->domains;

    ARRAY_EACH (domain, &domains->all)
        DOC_EACH_ITEM (member, members_of(builder, *domain)) {
            struct domain *child = table_find_named(
                &builder->by_name, doc_text(doc_path(member, "selector.exactMatch.name")));

            if (child && is_of_type(member, "HyperNode"))
                adopt(builder, *domain, child);
        }
    ARRAY_EACH (domain, &domains->all)
        if (!(*domain)->parent && *domain != domains->root)
            editable(builder, *domain)->parent = domains->root;
    ARRAY_EACH (entry, &domains->all) {
        struct domain *domain = editable(builder, *entry);

        for (const struct domain *above = domain; above; above = above->parent) {
            ARENA_PUSH(&domains->arena, &editable(builder, above)->subtree, domain);
            domain->depth++;
        }
    }
}

static void add_node(struct domains *domains, const struct domain *domain, const struct node *node)
{
    for (; domain && !domain_holds(domains, domain, node); domain = domain->parent)
        ARENA_PUSH(&domains->arena, &domains->of_node[node->index], domain);
}

static void add_selected_nodes(struct domain_builder *builder, const struct domain *domain,
                               const struct doc *selector)
{
    const struct node *named =
        model_node(builder->model, doc_text(doc_path(selector, "exactMatch.name")));
    struct selector labels = selector_read(&builder->interner, doc_get(selector, "labelMatch"));
    const struct node_list *nodes = &builder->model->columns.nodes;
    const char *expression = doc_text(doc_path(selector, "regexMatch.pattern"));

    if (named)
        add_node(builder->domains, domain, named);
    for (uint32_t i = 0; labels.requirements.count && i < nodes->count; i++)
        if (selector_matches(&labels, nodes->items[i]->machine.labels))
            add_node(builder->domains, domain, nodes->items[i]);
    if (!*expression)
        return;

    struct pattern *pattern = pattern_create(expression, PATTERN_LIMIT_BYTES);
    if (!pattern) {
        report_fault(builder->domains, domain->name,
                     arena_printf(&builder->domains->arena, "\"%.80s\" is not a valid RE2 pattern",
                                  expression));
        return;
    }
    ARRAY_EACH (node, nodes)
        if (pattern_matches(pattern, (*node)->name))
            add_node(builder->domains, domain, *node);
    pattern_destroy(pattern);
}

static void add_nodes(struct domain_builder *builder)
{
    struct domains *domains = builder->domains;
    const struct node_list *nodes = &builder->model->columns.nodes;
    struct domain **by_index =
        ARENA_ARRAY(&builder->interner.arena, struct domain *, domains->all.count);

    domains->of_node = ARENA_ARRAY(&domains->arena, struct domain_list, nodes->count);
    ARRAY_EACH (domain, &domains->all) {
        by_index[(*domain)->index] = editable(builder, *domain);
        DOC_EACH_ITEM (member, members_of(builder, *domain))
            if (is_of_type(member, "Node"))
                add_selected_nodes(builder, *domain, doc_get(member, "selector"));
    }
    ARRAY_EACH (node, nodes) {
        struct domain_list *holding = &domains->of_node[(*node)->index];

        add_node(domains, domains->root, *node);
        ARRAY_SORT(holding, tier_then_name);
        ARRAY_EACH (domain, holding)
            ARENA_PUSH(&domains->arena, &by_index[(*domain)->index]->nodes, *node);
    }
}

const struct domains *domains_get(struct model *model)
{
    struct domains *domains = &model->domains;
    uint64_t revision = model->store.shelves[KIND_HYPER_NODE].revision;

    if (domains->epoch == model->columns.epoch && domains->revision == revision)
        return domains;

    struct domain_builder builder = {model, domains, .interner.pool = &model->pool};
    arena_deinit(&domains->arena);
    *domains = (struct domains){.epoch = model->columns.epoch, .revision = revision};
    add_domains(&builder);
    link_domains(&builder);
    add_nodes(&builder);
    table_deinit(&builder.by_name);
    interner_release(&builder.interner);
    return domains;
}

const struct domain *domain_common(const struct domain *left, const struct domain *right)
{
    while (left && right && left != right) {
        if (left->depth >= right->depth)
            left = left->parent;
        else
            right = right->parent;
    }
    return left ? left : right;
}

bool domain_holds(const struct domains *domains, const struct domain *domain,
                  const struct node *node)
{
    if (node && node->index != NOT_LISTED)
        ARRAY_EACH (holding, &domains->of_node[node->index])
            if (*holding == domain)
                return true;
    return false;
}

const struct domain *domains_leaf(const struct domains *domains, const struct node *node)
{
    const struct domain *lowest = domains->of_node[node->index].items[0];

    return lowest->tier == domains->lowest_tier ? lowest : NULL;
}

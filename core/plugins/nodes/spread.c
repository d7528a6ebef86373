#include "core/plugins/nodes/spread.h"

#include "core/base/text.h"

#define HOSTNAME_KEY "kubernetes.io/hostname"
#define ZONE_KEY "topology.kubernetes.io/zone"

/* The nodes whose pods count for a constraint, and their domains. */
struct terrain {
    struct shared shared;
    bool *eligible; /* By node index. */
    uint32_t *domains;
    uint32_t domain_count;
};

static bool has_needed_keys(const struct spread_plan *plan, const struct node *node)
{
    if (plan->needs_all_keys)
        ARRAY_EACH (count, &plan->counts)
            if (domain_of(count->map, node) == NO_DOMAIN)
                return false;
    return true;
}

static bool is_eligible(const struct spread_plan *plan, const struct spread *spread,
                        const struct constraints *constraints, const struct node *node)
{
    return has_needed_keys(plan, node) &&
           (!spread->honors_affinity ||
            constraints_select(constraints, node->machine.labels, node->name)) &&
           (!spread->honors_taints || node_is_tolerated(node, constraints));
}

static const struct terrain *get_terrain(struct domain_counts *counted_pods,
                                         const struct spread_plan *plan,
                                         const struct spread *spread, const struct domain_map *map,
                                         const struct constraints *constraints)
{
    const struct node_list *nodes = &counted_pods->cycle->columns->nodes;
    bool fresh;

    domain_counts_key_start(counted_pods, 't');
    domain_counts_key_number(counted_pods, constraints->selection);
    domain_counts_key_number(counted_pods, map->shared.serial);
    domain_counts_key_number(counted_pods,
                             (uint64_t)spread->honors_affinity << 1 | spread->honors_taints);
    for (uint32_t i = 0; plan->needs_all_keys && i < plan->counts.count; i++)
        domain_counts_key_number(counted_pods, plan->counts.items[i].map->shared.serial);

    struct terrain *terrain = domain_counts_keep(
        counted_pods, sizeof(*terrain), nodes->count + map->count * sizeof(uint32_t), &fresh);
    if (!fresh)
        return terrain;

    bool *seen = ARENA_ARRAY(&counted_pods->scratch, bool, map->count);
    terrain->eligible = ARENA_ARRAY(&terrain->shared.interner.arena, bool, nodes->count);
    terrain->domains = ARENA_ARRAY(&terrain->shared.interner.arena, uint32_t, map->count);
    for (uint32_t i = 0; i < nodes->count; i++) {
        uint32_t domain = map->of_node[i];

        terrain->eligible[i] = is_eligible(plan, spread, constraints, nodes->items[i]);
        if (terrain->eligible[i] && domain != NO_DOMAIN && !seen[domain]) {
            seen[domain] = true;
            terrain->domains[terrain->domain_count++] = domain;
        }
    }
    return terrain;
}

/* Which pods a constraint counts. */
struct peers {
    struct selector selector;
    const char *namespace;
    const struct terrain *terrain; /* NULL: on any node. */
};

/* A node without the label is in the domain of "". */
static uint32_t domain_or_blank(const struct domain_map *map, const struct node *node)
{
    uint32_t domain = map->of_node[node->index];

    return domain == NO_DOMAIN ? map->blank : domain;
}

static void count_peer(struct headcount *headcount, const struct peers *peers,
                       const struct view_change *change)
{
    const struct pod *pod = &change->task->pod;
    const struct node *node = change->node;

    if (pod->namespace == peers->namespace && !pod->terminating && node->index != NOT_LISTED &&
        (!peers->terrain || peers->terrain->eligible[node->index]) &&
        selector_matches(&peers->selector, pod->labels))
        headcount_add(headcount, domain_or_blank(headcount->map, node), change->times);
}

static const struct headcount *count_peers(struct domain_counts *counted_pods,
                                           const struct domain_map *map, struct peers peers)
{
    bool fresh;

    /* An empty selector counts nobody, although every pod matches it. */
    peers.selector.never |= !peers.selector.requirements.count;
    domain_counts_key_start(counted_pods, 's');
    domain_counts_key_selector(counted_pods, &peers.selector);
    domain_counts_key_text(counted_pods, peers.namespace);
    domain_counts_key_number(counted_pods, peers.terrain ? peers.terrain->shared.serial : 0);

    struct headcount *headcount = domain_counts_count(counted_pods, map, &fresh);
    if (fresh) {
        struct task_list tasks =
            domain_counts_candidates(counted_pods, &peers.selector, peers.namespace);

        ARRAY_EACH (task, &tasks)
            count_peer(headcount, &peers, &(struct view_change){*task, (*task)->at.node, 1});
    }
    for (const struct view_change *change; (change = headcount_next(counted_pods, headcount));)
        count_peer(headcount, &peers, change);
    return headcount;
}

static void require_also(struct domain_counts *counted_pods, struct selector *selector,
                         const struct selector *more)
{
    ARRAY_EACH (requirement, &more->requirements)
        ARENA_PUSH(&counted_pods->scratch, &selector->requirements, *requirement);
}

static struct selector full_selector(struct domain_counts *counted_pods,
                                     const struct spread *spread, const struct labels *labels)
{
    struct selector selector = {.never = spread->selector.never};

    if (!spread->match_label_keys.count)
        return spread->selector;
    require_also(counted_pods, &selector, &spread->selector);
    ARRAY_EACH (key, &spread->match_label_keys) {
        struct requirement requirement = {.key = *key, .operation = OPERATION_IN};
        const char *value = labels_find(labels, *key);

        if (!value)
            continue;
        ARENA_PUSH(&counted_pods->scratch, &requirement.values, value);
        ARENA_PUSH(&counted_pods->scratch, &selector.requirements, requirement);
    }
    return selector;
}

static void start_plan(struct domain_counts *counted_pods, const struct spreads *spreads,
                       struct spread_plan *plan)
{
    ARRAY_EACH (spread, spreads) {
        struct spread_count count = {.map = domain_counts_map(counted_pods, spread->topology_key),
                                     .max_skew = spread->max_skew};

        ARENA_PUSH(&counted_pods->scratch, &plan->counts, count);
    }
}

static int64_t fewest_pods(const struct headcount *pods, const struct terrain *terrain,
                           int64_t min_domains)
{
    int64_t fewest = INT32_MAX;

    if (terrain->domain_count < min_domains || pods->occupied.count < terrain->domain_count)
        return 0;
    for (uint32_t i = 0; i < terrain->domain_count; i++)
        fewest = MINIMUM(fewest, pods->by_domain[terrain->domains[i]]);
    return fewest;
}

bool spread_plan_filter(struct domain_counts *counted_pods, const struct task *task,
                        struct spread_plan *plan)
{
    const struct pod *pod = &task->pod;

    *plan = (struct spread_plan){.needs_all_keys = true};
    if (!pod->inter_pod)
        return false;
    start_plan(counted_pods, &pod->inter_pod->hard_spreads, plan);
    for (uint32_t i = 0; i < plan->counts.count; i++) {
        const struct spread *spread = &pod->inter_pod->hard_spreads.items[i];
        struct spread_count *count = &plan->counts.items[i];
        struct peers peers = {
            full_selector(counted_pods, spread, pod->labels), pod->namespace,
            get_terrain(counted_pods, plan, spread, count->map, pod->shape->constraints)};

        count->pods = count_peers(counted_pods, count->map, peers);
        count->most_pods = fewest_pods(count->pods, peers.terrain, spread->min_domains) +
                           spread->max_skew - selector_matches(&peers.selector, pod->labels);
    }
    return plan->counts.count > 0;
}

const struct complaint *spread_complaint(const struct spread_plan *plan, const struct node *node)
{
    static const struct complaint unlabelled = {
        COMPLAINT_UNRESOLVABLE, "topology-spread",
        "node(s) didn't match pod topology spread constraints (missing required label)"};
    static const struct complaint skewed = {COMPLAINT_RESOLVABLE, "topology-spread",
                                            "node(s) didn't match pod topology spread constraints"};

    ARRAY_EACH (count, &plan->counts) {
        uint32_t domain = domain_of(count->map, node);

        if (domain == NO_DOMAIN)
            return &unlabelled;
        if (count->pods->by_domain[domain] > count->most_pods)
            return &skewed;
    }
    return NULL;
}

static struct item_list possible_services(struct domain_counts *counted_pods, const struct pod *pod)
{
    struct model *model = counted_pods->cycle->model;
    struct item_list services = {0};

    if (!counted_pods->cycle->request->plain)
        return pod_index_find_services(&model->pod_index, pod, &counted_pods->scratch);

    struct stored_list all = store_sorted(&model->store, KIND_SERVICE, pod->namespace);
    ARRAY_EACH (service, &all)
        if ((*service)->selection)
            ARENA_PUSH(&counted_pods->scratch, &services, (*service)->selection);
    return services;
}

static struct selector default_selector(struct domain_counts *counted_pods, const struct pod *pod)
{
    struct item_list services = possible_services(counted_pods, pod);
    struct selector selector = {0};

    ARRAY_EACH (item, &services) {
        const struct selection *service = *item;

        if (service->namespace == pod->namespace &&
            selector_matches(&service->selector, pod->labels))
            require_also(counted_pods, &selector, &service->selector);
    }
    if (!pod->controller)
        return selector;

    const struct stored *controller = store_find(
        &counted_pods->cycle->model->store, pod->controller_kind, pod->namespace, pod->controller);
    if (controller && !controller->object.fault && !controller->selection->selector.never)
        require_also(counted_pods, &selector, &controller->selection->selector);
    return selector;
}

static struct spreads default_spreads(struct domain_counts *counted_pods, const struct pod *pod)
{
    struct spread spread = {.selector = default_selector(counted_pods, pod),
                            .honors_affinity = true};
    struct spreads spreads = {0};

    if (!spread.selector.requirements.count)
        return spreads;
    spread.topology_key = HOSTNAME_KEY;
    spread.max_skew = 3;
    ARENA_PUSH(&counted_pods->scratch, &spreads, spread);
    spread.topology_key = ZONE_KEY;
    spread.max_skew = 5;
    ARENA_PUSH(&counted_pods->scratch, &spreads, spread);
    return spreads;
}

bool spread_plan_score(struct domain_counts *counted_pods, const struct task *task,
                       struct spread_plan *plan)
{
    const struct pod *pod = &task->pod;
    const struct inter_pod_rules *inter_pod = pod->inter_pod;
    bool has_own = inter_pod && (inter_pod->hard_spreads.count || inter_pod->soft_spreads.count);
    struct spreads spreads = has_own ? inter_pod->soft_spreads : default_spreads(counted_pods, pod);

    *plan = (struct spread_plan){.needs_all_keys = has_own};
    start_plan(counted_pods, &spreads, plan);
    for (uint32_t i = 0; i < spreads.count; i++) {
        const struct spread *spread = &spreads.items[i];
        struct spread_count *count = &plan->counts.items[i];
        struct peers peers = {full_selector(counted_pods, spread, pod->labels), pod->namespace,
                              NULL};

        count->per_node = text_equal(spread->topology_key, HOSTNAME_KEY);
        if (!count->per_node)
            peers.terrain =
                get_terrain(counted_pods, plan, spread, count->map, pod->shape->constraints);
        count->pods = count_peers(
            counted_pods, count->per_node ? domain_counts_map(counted_pods, NULL) : count->map,
            peers);
    }
    return plan->counts.count > 0;
}

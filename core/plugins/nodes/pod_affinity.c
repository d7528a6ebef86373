#include "core/plugins/nodes/pod_affinity.h"

#include "core/search/node_index.h"

struct term_list ARRAY_OF(const struct pod_term *);

static const struct labels NO_LABELS;

static const struct labels *namespace_labels(const struct domain_counts *counted_pods,
                                             const char *namespace)
{
    const struct stored *stored =
        store_find(&counted_pods->cycle->model->store, KIND_NAMESPACE, "", namespace);

    return stored && !stored->object.fault ? stored->labels : &NO_LABELS;
}

static bool term_matches(const struct domain_counts *counted_pods, const struct pod_term *term,
                         const struct pod *pod)
{
    if (!selector_matches(&term->selector, pod->labels))
        return false;
    ARRAY_EACH (namespace, &term->namespaces)
        if (*namespace == pod->namespace)
            return true;
    return !term->namespace_selector.never &&
           selector_matches(&term->namespace_selector,
                            namespace_labels(counted_pods, pod->namespace));
}

/* For the terms of the pod being placed, Kubernetes also tries the namespace selector on no labels
 * at all, so one that only excludes takes in every namespace. */
static bool own_terms_match(const struct domain_counts *counted_pods, const struct pod_term *terms,
                            uint32_t count, const struct pod *pod)
{
    for (const struct pod_term *term = terms; term < terms + count; term++) {
        bool everywhere = selector_matches(&term->namespace_selector, &NO_LABELS);

        if (everywhere ? !selector_matches(&term->selector, pod->labels)
                       : !term_matches(counted_pods, term, pod))
            return false;
    }
    return true;
}

static void key_term(struct domain_counts *counted_pods, const struct pod_term *term)
{
    domain_counts_key_selector(counted_pods, &term->selector);
    domain_counts_key_selector(counted_pods, &term->namespace_selector);
    domain_counts_key_number(counted_pods, (uint64_t)term->weight);
    domain_counts_key_number(counted_pods, term->namespaces.count);
    ARRAY_EACH (namespace, &term->namespaces)
        domain_counts_key_text(counted_pods, *namespace);
}

/* Gives the weight of `scope` to its domain of each pod that matches all the terms. */
static const struct headcount *count_matches(struct domain_counts *counted_pods,
                                             const struct pod_term *scope,
                                             const struct pod_term *terms, uint32_t count)
{
    const struct domain_map *map = domain_counts_map(counted_pods, scope->topology_key);
    bool fresh;

    domain_counts_key_start(counted_pods, 'a');
    for (uint32_t i = 0; i < count; i++)
        key_term(counted_pods, &terms[i]);

    struct headcount *headcount = domain_counts_count(counted_pods, map, &fresh);
    if (fresh && map->count) { /* Some node has the label. */
        bool one_namespace = scope->namespaces.count == 1 && scope->namespace_selector.never;
        struct task_list tasks = domain_counts_candidates(
            counted_pods, &scope->selector, one_namespace ? scope->namespaces.items[0] : NULL);

        ARRAY_EACH (task, &tasks)
            if (own_terms_match(counted_pods, terms, count, &(*task)->pod))
                headcount_add(headcount, domain_of(map, (*task)->at.node), scope->weight);
    }
    for (const struct view_change *change; (change = headcount_next(counted_pods, headcount));)
        if (own_terms_match(counted_pods, terms, count, &change->task->pod))
            headcount_add(headcount, domain_of(map, change->node), change->times * scope->weight);
    return headcount;
}

static void add_own(struct domain_counts *counted_pods, const struct pod_terms *terms,
                    struct headcounts *counts)
{
    ARRAY_EACH (term, terms) {
        const struct headcount *headcount = count_matches(counted_pods, term, term, 1);

        if (headcount->occupied.count)
            ARENA_PUSH(&counted_pods->scratch, counts, headcount);
    }
}

/* Gives the changed pod's domain the weights of its terms that have the key and match `pod`. */
static void follow_owner(const struct domain_counts *counted_pods, struct headcount *headcount,
                         const struct view_change *change, enum term_type type, const char *key,
                         const struct pod *pod)
{
    const struct inter_pod_rules *inter_pod = change->task->pod.inter_pod;

    if (!inter_pod)
        return;
    ARRAY_EACH (term, &inter_pod->terms[type])
        if (term->topology_key == key && term_matches(counted_pods, term, pod))
            headcount_add(headcount, domain_of(headcount->map, change->node),
                          change->times * term->weight);
}

/* `terms` are all those in view, of one type and topology key, that match the pod. They name the
 * count, so pods with different labels can share it: any other term that matches this pod was
 * out of view when the count was last used and is so again, and its changes cancel. */
static const struct headcount *count_owners(struct domain_counts *counted_pods, enum term_type type,
                                            const char *key, const struct term_list *terms,
                                            const struct pod *pod)
{
    const struct domain_map *map = domain_counts_map(counted_pods, key);
    bool fresh;

    domain_counts_key_start(counted_pods, 'o');
    ARRAY_EACH (term, terms)
        domain_counts_key_number(counted_pods, (uintptr_t)*term);

    struct headcount *headcount = domain_counts_count(counted_pods, map, &fresh);
    if (fresh)
        ARRAY_EACH (term, terms)
            TABLE_EACH (struct task, task, &(*term)->inter_pod->residents)
                headcount_add(headcount, domain_of(map, task->at.node), (*term)->weight);
    for (const struct view_change *change; (change = headcount_next(counted_pods, headcount));)
        follow_owner(counted_pods, headcount, change, type, key, pod);
    return headcount;
}

/* Moves the terms that have that topology key out of the list. */
static struct term_list take_alike(struct domain_counts *counted_pods, struct term_list *terms,
                                   const char *key)
{
    struct term_list alike = {0};
    uint32_t kept = 0;

    ARRAY_EACH (term, terms) {
        if ((*term)->topology_key == key)
            ARENA_PUSH(&counted_pods->scratch, &alike, *term);
        else
            terms->items[kept++] = *term;
    }
    terms->count = kept;
    return alike;
}

/* The reference for add_others(): a count for each term of each pod in view. */
static void add_others_plainly(struct domain_counts *counted_pods, enum term_type type,
                               const struct pod *pod, struct headcounts *counts)
{
    struct task_list everyone =
        pod_index_everyone(counted_pods->cycle->model, &counted_pods->scratch);

    ARRAY_EACH (task, &everyone) {
        if (!(*task)->pod.inter_pod)
            continue;
        ARRAY_EACH (term, &(*task)->pod.inter_pod->terms[type]) {
            if (!term_matches(counted_pods, term, pod))
                continue;

            const struct domain_map *map = domain_counts_map(counted_pods, term->topology_key);
            bool fresh;

            if (!map->count)
                continue;
            domain_counts_key_start(counted_pods, 'p');
            struct headcount *headcount = domain_counts_count(counted_pods, map, &fresh);
            headcount_add(headcount, domain_of(map, (*task)->at.node), term->weight);
            if (fresh)
                ARENA_PUSH(&counted_pods->scratch, counts, headcount);
        }
    }
}

/* Adds a count for each topology key of the other pods' terms that match this pod. */
static void add_others(struct domain_counts *counted_pods, enum term_type type,
                       const struct pod *pod, struct headcounts *counts)
{
    const struct pod_index *index = &counted_pods->cycle->model->pod_index;
    struct term_list terms = {0};

    if (counted_pods->cycle->request->plain) {
        add_others_plainly(counted_pods, type, pod, counts);
        return;
    }

    struct item_list found = pod_index_find_terms(index, type, pod, &counted_pods->scratch);
    ARRAY_EACH (item, &found)
        if (term_matches(counted_pods, *item, pod))
            ARENA_PUSH(&counted_pods->scratch, &terms, *item);
    while (terms.count) {
        const char *key = terms.items[0]->topology_key;
        struct term_list alike = take_alike(counted_pods, &terms, key);

        if (domain_counts_map(counted_pods, key)->count) /* Some node has the label. */
            ARENA_PUSH(&counted_pods->scratch, counts,
                       count_owners(counted_pods, type, key, &alike, pod));
    }
}

bool affinity_plan_make(struct domain_counts *counted_pods, const struct task *task,
                        struct affinity_plan *plan)
{
    const struct inter_pod_rules *inter_pod = task->pod.inter_pod;

    *plan = (struct affinity_plan){0};
    add_others(counted_pods, TERM_REPELS, &task->pod, &plan->avoiding);
    if (!inter_pod)
        return plan->avoiding.count > 0;

    const struct pod_terms *wanted = &inter_pod->terms[TERM_ATTRACTS];
    plan->is_first =
        wanted->count && own_terms_match(counted_pods, wanted->items, wanted->count, &task->pod);
    ARRAY_EACH (term, wanted) {
        const struct headcount *headcount =
            count_matches(counted_pods, term, wanted->items, wanted->count);

        plan->is_first &= !headcount->occupied.count;
        ARENA_PUSH(&counted_pods->scratch, &plan->wanted, headcount);
    }
    add_own(counted_pods, &inter_pod->terms[TERM_REPELS], &plan->avoided);
    return plan->avoiding.count || wanted->count || inter_pod->terms[TERM_REPELS].count;
}

static bool any_at(const struct headcounts *counts, const struct node *node)
{
    ARRAY_EACH (headcount, counts)
        if (headcount_at(*headcount, node))
            return true;
    return false;
}

const struct complaint *affinity_complaint(const struct affinity_plan *plan,
                                           const struct node *node)
{
    static const struct complaint lonely = {COMPLAINT_UNRESOLVABLE, "pod-affinity",
                                            "node(s) didn't match pod affinity rules"};
    static const struct complaint avoided = {COMPLAINT_RESOLVABLE, "pod-anti-affinity",
                                             "node(s) didn't match pod anti-affinity rules"};
    static const struct complaint unwelcome = {
        COMPLAINT_RESOLVABLE, "existing-anti-affinity",
        "node(s) didn't satisfy existing pods anti-affinity rules"};

    ARRAY_EACH (wanted, &plan->wanted)
        if (domain_of((*wanted)->map, node) == NO_DOMAIN ||
            (!plan->is_first && !headcount_at(*wanted, node)))
            return &lonely;
    if (any_at(&plan->avoided, node))
        return &avoided;
    return any_at(&plan->avoiding, node) ? &unwelcome : NULL;
}

const struct node_list *affinity_only_nodes(struct cycle *cycle, const struct affinity_plan *plan)
{
    for (uint32_t i = 0; !plan->is_first && i < plan->wanted.count; i++) {
        const struct headcount *wanted = plan->wanted.items[i];
        struct node_list nodes = {0};

        if (!wanted->map->only_node || wanted->occupied.count > PINNED_LIMIT)
            continue;
        ARRAY_EACH (domain, &wanted->occupied)
            ARENA_PUSH(cycle->arena, &nodes,
                       cycle->columns->nodes.items[wanted->map->only_node[*domain]]);
        return nodes_in_name_order(cycle, nodes);
    }
    return NULL;
}

struct headcounts affinity_credits(struct domain_counts *counted_pods, const struct task *task)
{
    struct headcounts credits = {0};

    add_others(counted_pods, TERM_PREFERS, &task->pod, &credits);
    if (task->pod.inter_pod)
        add_own(counted_pods, &task->pod.inter_pod->terms[TERM_PREFERS], &credits);
    return credits;
}

void affinity_score(struct domain_counts *counted_pods, const struct headcounts *credits,
                    const struct candidates *group, int64_t weight, double *sums)
{
    const struct node_list *nodes = &group->nodes;
    int64_t *totals = ARENA_ARRAY(&counted_pods->scratch, int64_t, nodes->count);
    int64_t lowest = INT64_MAX;
    int64_t highest = INT64_MIN;

    ARRAY_EACH (headcount, credits) {
        const uint32_t *of_node = (*headcount)->map->of_node;
        const int64_t *by_domain = (*headcount)->by_domain;

        for (uint32_t i = 0; i < nodes->count; i++) {
            uint32_t domain = of_node[group->indexes[i]];

            totals[i] += domain == NO_DOMAIN ? 0 : by_domain[domain];
        }
    }
    for (uint32_t i = 0; i < nodes->count; i++) {
        lowest = MINIMUM(lowest, totals[i]);
        highest = MAXIMUM(highest, totals[i]);
    }
    for (uint32_t i = 0; i < nodes->count && lowest < highest; i++) {
        double part = (double)(totals[i] - lowest) / (double)(highest - lowest);

        sums[i] += (double)(weight * (int64_t)(100 * part));
    }
}

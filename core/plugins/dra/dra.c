/* dra.c - joins a pod's claims, the holdings and the allocator.
 *
 * A pod fits a node if its allocated claims can be used there and its other claims can be allocated
 * there together. Devices that are free now are tried first. If it takes devices that are yet to be
 * freed, the pod can only be pipelined. A placement takes the devices; the pods that share a claim
 * are counted, and undoing the last one's placement gives them back.
 *
 * What the allocator finds for a demand on a node is kept until something happens to a device that
 * the node can reach. So pods with like claims cost a search for each node once, and then one for
 * each placement. */
#include "core/plugins/dra/dra.h"

#include "core/base/text.h"
#include "core/plugins/dra/allocation.h"
#include "core/plugins/dra/holdings.h"
#include "core/record/reservation.h"

enum {
    /* For one search: so many steps for each device, and so many more while the namespace's budget
     * lasts. */
    STEPS_PER_DEVICE = 32,
    EXTRA_STEPS = 50000,
    /* The findings of only so many demands are kept at a time. */
    REMEMBERED_DEMANDS = 32,
};

struct dra_complaint {
    struct dra_failure failure;
    const struct stored *claim; /* The one that the text names, if it names one. */
    const struct complaint *complaint;
};

struct dra_finding {
    uint64_t as_of;                  /* The clock when it was found; 0 if it has not been. */
    struct dra_complaint *complaint; /* NULL if the demand can be met. */
    bool must_wait;
    int32_t score;
};

/* A task that has been placed in this cycle. */
struct dra_user {
    const struct task *task;
    struct dra_claim_list claims;
};

/* One task's claims, as they stood at one time. */
struct dra_needs {
    const struct task *task;
    uint64_t as_of;
    struct reason refusal; /* Why it can go on no node, or REASON_NONE. */
    struct dra_claim_list claims;
    struct dra_claim_list unallocated;
    struct claim_spec_list specs; /* Of those. */
    struct dra_demand *demand;    /* For those; NULL if there are none. */
    bool must_wait;               /* For an allocated one. */
};

struct dra {
    struct cycle *cycle;
    struct dra_cache *cache;
    struct dra_holdings holdings;
    struct dra_demands demands;
    struct table users;      /* By task. */
    struct table complaints; /* By failure. */
    struct table node_selectors;

    uint64_t clock;            /* Rises whenever a task with claims is placed or removed. */
    uint64_t shared_change_at; /* The last that touched a device of more than one node. */
    struct dra_node {
        struct dra_reach reach;
        bool has_reach;
        uint64_t changed_at;
    } * nodes;
    struct dra_demand *remembered[REMEMBERED_DEMANDS];
    uint32_t next_remembered;

    struct dra_needs needs; /* Of the task that was last asked about. */
    struct dra_search search;
    bool *is_free; /* Room for all devices. */
};

struct dra *dra_open(struct cycle *cycle, struct dra_cache *cache)
{
    ASSERT(!cycle->dra);

    struct dra *dra = cycle->dra = ARENA_NEW(cycle->arena, struct dra);
    dra_inventory_refresh(&cache->inventory, &cycle->model->store);
    dra_holdings_init(&dra->holdings, cycle, &cache->inventory);
    dra->cycle = dra->demands.cycle = cycle;
    dra->cache = dra->demands.cache = cache;
    dra->clock = 1;
    dra->nodes = ARENA_ARRAY(cycle->arena, struct dra_node, cycle->columns->nodes.count);
    dra->is_free = ARENA_ARRAY(cycle->arena, bool, cache->inventory.device_count);
    return dra;
}

void dra_close(struct cycle *cycle)
{
    struct dra *dra = cycle->dra;

    if (!dra)
        return;
    dra_holdings_deinit(&dra->holdings);
    dra_demands_deinit(&dra->demands);
    dra_selectors_trim(&dra->cache->selectors);
    dra_dead_ends_trim(&dra->cache->dead_ends);
    table_deinit(&dra->users);
    table_deinit(&dra->complaints);
    table_deinit(&dra->node_selectors);
    ARRAY_DEINIT(&dra->search.picks);
    cycle->dra = NULL;
}

void dra_cache_deinit(struct dra_cache *cache)
{
    dra_inventory_deinit(&cache->inventory);
    dra_selectors_deinit(&cache->selectors);
    dra_dead_ends_deinit(&cache->dead_ends);
}

uint64_t dra_evaluations(const struct cycle *cycle)
{
    return cycle->dra ? cycle->dra->cache->selectors.evaluations : 0;
}

/* A task's claims. Where Volcano has words for a refusal, they are used. */

static const struct stored *find_claim(const struct dra *dra, const struct task *task,
                                       const struct claim_use *use)
{
    return use->name ? store_find(&dra->cycle->model->store, KIND_RESOURCE_CLAIM,
                                  task->pod.namespace, use->name)
                     : NULL;
}

static bool is_owned_by(const struct stored *claim, const struct task *task)
{
    const struct doc *owners = doc_path(claim->doc, "metadata.ownerReferences");

    return doc_boolean(doc_get(doc_find(owners, "uid", task_uid(task)), "controller"), false);
}

/* NULL if nothing is wrong. */
static const char *claim_fault(struct dra *dra, const struct task *task,
                               const struct claim_use *use, const struct stored *claim)
{
    struct arena *arena = dra->cycle->arena;
    const char *namespace = task->pod.namespace;

    if (!use->name)
        return arena_printf(arena, "pod \"%s/%s\": ResourceClaim not created yet", namespace,
                            task_name(task));
    if (!claim)
        return arena_printf(arena, "could not find ResourceClaim \"%s/%s\"", namespace, use->name);
    if (claim->object.fault)
        return claim->object.fault;
    if (doc_path(claim->doc, "metadata.deletionTimestamp"))
        return arena_printf(arena, "resourceclaim \"%s\" is being deleted", use->name);
    if (use->from_template && !is_owned_by(claim, task))
        return arena_printf(arena,
                            "ResourceClaim %s/%s was not created for pod %s/%s (pod is not owner)",
                            namespace, use->name, namespace, task_name(task));
    return NULL;
}

/* Likewise, for a claim that has an allocation. */
static const char *sharing_fault(struct dra *dra, const struct task *task,
                                 const struct dra_claim *claim)
{
    const struct doc *consumers = resource_claim_consumers(claim->stored->doc);
    enum dra_availability availability = dra_claim_availability(&dra->holdings, claim);

    if (doc_count(consumers) + claim->users >= CLAIM_CONSUMER_LIMIT &&
        !doc_find(consumers, "uid", task_uid(task)))
        return "resourceclaim in use: it has as many consumers as a claim can have";
    if (availability == DRA_NEVER)
        return "a device of its allocation is given or promised to another claim";
    dra->needs.must_wait |= availability == DRA_LATER;
    return NULL;
}

static void add_claim(struct dra *dra, const struct claim_use *use)
{
    struct arena *arena = dra->cycle->arena;
    struct dra_needs *needs = &dra->needs;
    const struct stored *stored = find_claim(dra, needs->task, use);
    const char *fault = claim_fault(dra, needs->task, use, stored);

    if (!fault) {
        struct dra_claim *claim = dra_holdings_claim(&dra->holdings, stored);

        ARENA_PUSH(arena, &needs->claims, claim);
        if (claim->allocation) {
            fault = sharing_fault(dra, needs->task, claim);
        } else {
            ARENA_PUSH(arena, &needs->unallocated, claim);
            ARENA_PUSH(arena, &needs->specs, stored->claim_spec);
        }
    }
    if (fault)
        needs->refusal = (struct reason){REASON_RESOURCE_CLAIM, use->name, .detail = fault};
}

static void add_demand(struct dra *dra)
{
    struct dra_needs *needs = &dra->needs;
    struct dra_demand *demand =
        dra_demands_get(&dra->demands, needs->task->pod.namespace, &needs->specs);

    needs->demand = demand;
    needs->refusal = demand->refusal;
    if (demand->refusal.code == REASON_UNSUPPORTED)
        needs->refusal = (struct reason){REASON_UNSUPPORTED, .object = demand->refusal.detail};
    else if (demand->refusal.code)
        needs->refusal.object =
            needs->unallocated.items[demand->refused_claim]->stored->object.name;
}

static void read_needs(struct dra *dra, const struct task *task)
{
    struct dra_needs *needs = &dra->needs;
    const struct claim_uses *uses = &task->pod.claims;

    needs->task = task;
    needs->as_of = dra->clock;
    needs->refusal = (struct reason){0};
    needs->claims.count = needs->unallocated.count = needs->specs.count = 0;
    needs->demand = NULL;
    needs->must_wait = false;
    for (uint32_t i = 0; i < uses->count && !needs->refusal.code; i++)
        add_claim(dra, &uses->items[i]);
    if (needs->specs.count && !needs->refusal.code)
        add_demand(dra);
}

static inline const struct dra_needs *needs_of(struct dra *dra, const struct task *task)
{
    if (dra->needs.task != task || dra->needs.as_of != dra->clock)
        read_needs(dra, task);
    return &dra->needs;
}

bool dra_pre_filter(struct dra *dra, const struct task *task, struct reason *why)
{
    *why = needs_of(dra, task)->refusal;
    return !why->code;
}

uint64_t dra_task_class(struct dra *dra, const struct task *task)
{
    const struct dra_needs *needs = needs_of(dra, task);

    if (needs->refusal.code || !needs->demand || needs->unallocated.count < needs->claims.count ||
        needs->demand->has_named_a_claim)
        return 0;
    return needs->demand->number;
}

/* A demand on a node. */

static struct dra_node *node_state(struct dra *dra, const struct node *node)
{
    struct dra_node *state = &dra->nodes[node->index];

    if (!state->has_reach)
        state->reach = dra_inventory_reach(&dra->cache->inventory, node, &dra->cycle->interner,
                                           &dra->node_selectors);
    state->has_reach = true;
    return state;
}

/* Marks as free the devices that are at least that available, and returns how many they are. */
static uint32_t offer_devices(struct dra *dra, const struct dra_reach *reach,
                              enum dra_availability least)
{
    uint32_t count = 0;

    for (uint32_t i = 0; i < reach->devices.count; i++) {
        const struct dra_device *device = reach->devices.items[i];
        bool can_be_free = least == DRA_LATER || !dra->holdings.by_device[device->index].holder;

        dra->is_free[i] = can_be_free && dra_device_availability(&dra->holdings, device) >= least;
        count += dra->is_free[i];
    }
    return count;
}

static bool run_search(struct dra *dra, struct dra_demand *demand, const struct dra_reach *reach,
                       bool is_budgeted)
{
    struct dra_search *search = &dra->search;
    uint64_t *budget = &demand->budget->search_steps;
    uint64_t allowance = STEPS_PER_DEVICE * (reach->devices.count + UINT64_C(8));

    search->requests = &demand->requests;
    search->reach = reach;
    search->is_free = dra->is_free;
    search->step_limit = allowance + (*budget || !is_budgeted ? EXTRA_STEPS : 0);

    uint64_t classes = dra->cycle->model->store.shelves[KIND_DEVICE_CLASS].revision;
    bool found = dra->cycle->request->plain
                     ? dra_search_run(search)
                     : dra_dead_ends_search(&dra->cache->dead_ends, search, classes);
    if (!found && search->steps > allowance)
        *budget -= MINIMUM(*budget, search->steps - allowance);
    return found;
}

/* Leaves the picks or the failure in dra->search. A placement is not budgeted: it repeats a search
 * that has just succeeded. */
static enum dra_availability allocate(struct dra *dra, struct dra_demand *demand,
                                      const struct node *node, bool is_budgeted)
{
    const struct dra_reach *reach = &node_state(dra, node)->reach;
    uint32_t free_now = offer_devices(dra, reach, DRA_NOW);

    if (run_search(dra, demand, reach, is_budgeted))
        return DRA_NOW;
    return offer_devices(dra, reach, DRA_LATER) > free_now &&
                   run_search(dra, demand, reach, is_budgeted)
               ? DRA_LATER
               : DRA_NEVER;
}

static bool is_about(const void *item, const void *failure)
{
    return !memcmp(item, failure, sizeof(struct dra_failure));
}

static struct dra_complaint *complaint_about(struct dra *dra, const struct dra_failure *failure)
{
    uint64_t hash = hash_bytes(failure, sizeof(*failure), 0);
    struct dra_complaint *known = table_find(&dra->complaints, hash, is_about, failure);

    if (!known) {
        known = ARENA_NEW(dra->cycle->arena, struct dra_complaint);
        known->failure = *failure;
        table_insert(&dra->complaints, hash, known);
    }
    return known;
}

/* As in Kubernetes: 8 for each request that gets its first alternative, 7 for its second... */
static int32_t score_of(const struct dra_pick_list *picks)
{
    int32_t score = 0;

    ARRAY_EACH (pick, picks)
        if (pick->option->is_alternative &&
            (pick == picks->items || pick->option != pick[-1].option))
            score += DEVICE_OPTION_LIMIT - (int32_t)pick->option->rank;
    return score;
}

/* Takes over the room of the demand that has had it longest. */
static void make_room_for_findings(struct dra *dra, struct dra_demand *demand)
{
    struct dra_demand **slot = &dra->remembered[dra->next_remembered++ % REMEMBERED_DEMANDS];
    uint32_t count = dra->cycle->columns->nodes.count;

    if (*slot) {
        demand->findings = memset((*slot)->findings, 0, count * sizeof(struct dra_finding));
        (*slot)->findings = NULL;
    } else {
        demand->findings = ARENA_ARRAY(dra->cycle->arena, struct dra_finding, count);
    }
    *slot = demand;
}

static const struct dra_finding *find_afresh(struct dra *dra, struct dra_demand *demand,
                                             const struct node *node)
{
    if (!demand->findings)
        make_room_for_findings(dra, demand);

    struct dra_finding *finding = &demand->findings[node->index];
    enum dra_availability availability = allocate(dra, demand, node, true);
    *finding = (struct dra_finding){dra->clock, .must_wait = availability == DRA_LATER};
    if (availability == DRA_NEVER)
        finding->complaint = complaint_about(dra, &dra->search.failure);
    else
        finding->score = score_of(&dra->search.picks);
    return finding;
}

static inline const struct dra_finding *finding_for(struct dra *dra, struct dra_demand *demand,
                                                    const struct node *node)
{
    const struct dra_node *state = &dra->nodes[node->index];
    const struct dra_finding *known = demand->findings ? &demand->findings[node->index] : NULL;

    if (known && known->as_of > state->changed_at && !dra->cycle->request->plain &&
        (known->as_of > dra->shared_change_at || !state->reach.has_shared_device))
        return known;
    return find_afresh(dra, demand, node);
}

static const struct complaint *put_in_words(struct dra *dra, struct dra_complaint *known)
{
    const struct dra_failure *failure = &known->failure;
    const struct stored *claim = failure->kind == DRA_SELECTOR_FAILED
                                     ? dra->needs.unallocated.items[failure->option->claim]->stored
                                     : NULL;

    if (!known->complaint || known->claim != claim) {
        struct arena *arena = dra->cycle->arena;
        bool eviction_may_help = failure->kind == DRA_IN_USE || failure->kind == DRA_NO_COMBINATION;
        struct complaint complaint = {eviction_may_help ? COMPLAINT_RESOLVABLE
                                                        : COMPLAINT_UNRESOLVABLE,
                                      "resource-claims", dra_failure_text(arena, failure, claim)};

        dra->needs.demand->has_named_a_claim |= claim != NULL;
        known->claim = claim;
        known->complaint = arena_copy(arena, &complaint, sizeof(complaint));
    }
    return known->complaint;
}

/* For the claims that have an allocation. */
static const struct complaint *access_complaint(struct dra *dra, const struct dra_needs *needs,
                                                const struct node *node)
{
    static const struct complaint refused = {COMPLAINT_UNRESOLVABLE, "resource-claims",
                                             "a resourceclaim cannot be used"};
    static const struct complaint elsewhere = {COMPLAINT_UNRESOLVABLE, "resource-claims",
                                               "resourceclaim not available on the node"};

    if (needs->refusal.code)
        return &refused;
    ARRAY_EACH (claim, &needs->claims)
        if ((*claim)->allocation &&
            !dra_selector_matches_node(doc_get((*claim)->allocation, "nodeSelector"), node,
                                       &dra->cycle->interner, &dra->node_selectors))
            return &elsewhere;
    return NULL;
}

const struct complaint *dra_filter(struct dra *dra, const struct task *task,
                                   const struct node *node)
{
    const struct dra_needs *needs = needs_of(dra, task);
    bool only_demand = !needs->refusal.code && needs->unallocated.count == needs->claims.count;
    const struct complaint *complaint = only_demand ? NULL : access_complaint(dra, needs, node);

    if (complaint || !needs->demand)
        return complaint;

    struct dra_complaint *known = finding_for(dra, needs->demand, node)->complaint;
    return known ? put_in_words(dra, known) : NULL;
}

bool dra_must_wait(struct dra *dra, const struct task *task, const struct node *node)
{
    const struct dra_needs *needs = needs_of(dra, task);

    return !needs->refusal.code &&
           (needs->must_wait ||
            (needs->demand && finding_for(dra, needs->demand, node)->must_wait));
}

bool dra_scores(struct dra *dra, const struct task *task)
{
    const struct dra_needs *needs = needs_of(dra, task);

    return !needs->refusal.code && needs->demand && needs->demand->has_alternatives;
}

void dra_score(struct dra *dra, const struct task *task, const struct candidates *group,
               struct scores scores)
{
    struct dra_demand *demand = needs_of(dra, task)->demand;
    int32_t highest = 0;

    ASSERT(demand);
    ARRAY_EACH (node, &group->nodes) {
        int32_t score = finding_for(dra, demand, *node)->score;

        highest = MAXIMUM(highest, score);
    }
    for (uint32_t i = 0; highest && i < group->nodes.count; i++) {
        int32_t percent = 100 * demand->findings[group->indexes[i]].score / highest;

        scores.batch[i] += percent;
    }
}

/* Placements. */

/* Outdates the findings for the nodes that reach the claim's devices. */
static void touch(struct dra *dra, const struct dra_claim *claim)
{
    DOC_EACH_ITEM (result, allocation_results(claim->allocation)) {
        const struct dra_device *device = dra_inventory_find(&dra->cache->inventory, result);
        const char *node_name = device ? device->access.node_name : NULL;
        const struct node *node = node_name ? model_node(dra->cycle->model, node_name) : NULL;

        if (node)
            dra->nodes[node->index].changed_at = dra->clock;
        else if (device)
            dra->shared_change_at = dra->clock;
    }
}

/* A pod that had its claims before this cycle has been evicted, or its eviction undone. */
static void touch_claims_of(struct dra *dra, const struct task *task)
{
    ARRAY_EACH (use, &task->pod.claims) {
        const struct stored *stored = find_claim(dra, task, use);

        if (stored)
            touch(dra, dra_holdings_claim(&dra->holdings, stored));
    }
    dra->clock++;
}

static uint64_t task_hash(const struct task *task)
{
    return hash_bytes(&task, sizeof(task), 0);
}

static bool is_user(const void *item, const void *task)
{
    return ((const struct dra_user *)item)->task == task;
}

static struct dra_user *find_user(const struct dra *dra, const struct task *task)
{
    return table_find(&dra->users, task_hash(task), is_user, task);
}

static void take_picks(struct dra *dra, const struct dra_needs *needs, const struct node *node)
{
    struct arena *arena = dra->cycle->arena;
    const struct dra_pick_list *picks = &dra->search.picks;

    for (uint32_t claim = 0, next = 0; claim < needs->unallocated.count; claim++) {
        struct dra_pick_list own = {0};

        for (; next < picks->count && picks->items[next].option->claim == claim; next++)
            ARENA_PUSH(arena, &own, picks->items[next]);

        struct doc allocation = dra_allocation_of(arena, &own, node->name);
        dra_holdings_take(&dra->holdings, needs->unallocated.items[claim],
                          arena_copy(arena, &allocation, sizeof(allocation)));
    }
}

bool dra_placed(struct dra *dra, const struct task *task, const struct node *node)
{
    if (task->pod.node_name || (task->stored->bind && task->at.status == TASK_BINDING)) {
        touch_claims_of(dra, task);
        return true;
    }

    const struct dra_needs *needs = needs_of(dra, task);
    enum dra_availability least = task->at.status == TASK_PIPELINED ? DRA_LATER : DRA_NOW;
    if (access_complaint(dra, needs, node) || (needs->must_wait && least == DRA_NOW) ||
        (needs->demand && allocate(dra, needs->demand, node, false) < least))
        return false;
    take_picks(dra, needs, node);

    struct dra_user *user = ARENA_NEW(dra->cycle->arena, struct dra_user);
    user->task = task;
    ARRAY_EACH (claim, &needs->claims) {
        ARENA_PUSH(dra->cycle->arena, &user->claims, *claim);
        (*claim)->users++;
        touch(dra, *claim);
    }
    table_insert(&dra->users, task_hash(task), user);
    dra->clock++;
    return true;
}

void dra_removed(struct dra *dra, const struct task *task)
{
    struct dra_user *user = find_user(dra, task);

    touch_claims_of(dra, task);
    if (!user)
        return;
    ARRAY_EACH (claim, &user->claims)
        if (!--(*claim)->users && (*claim)->source == DRA_PLACED)
            dra_holdings_give_back(&dra->holdings, *claim);
    table_remove(&dra->users, task_hash(task), user);
}

/* A reservation without an allocation makes the gate fail the bind. */
static struct reservation reservation_for(struct dra *dra, const struct task *task,
                                          const struct claim_use *use)
{
    const struct stored *stored = find_claim(dra, task, use);
    const struct dra_claim *claim = stored ? dra_holdings_claim(&dra->holdings, stored) : NULL;
    const struct open_bind *earlier = task->stored->bind;
    struct reservation none = {use->name ? use->name : "", .claim_uid = ""};

    if (!claim || dra_claim_availability(&dra->holdings, claim) != DRA_NOW)
        return none;
    if (find_user(dra, task))
        return (struct reservation){use->name, stored->object.uid, claim->allocation,
                                    claim->source != DRA_SEEN};

    /* A bind of an earlier term is being repeated. */
    const struct doc *item =
        earlier ? doc_find(&earlier->assignment.claims, "claim", use->name) : NULL;
    return item ? reservation_of_doc(item) : none;
}

void dra_binding(struct dra *dra, const struct task *task, struct decision *bind)
{
    struct arena *arena = dra->cycle->arena;

    ARRAY_EACH (use, &task->pod.claims) {
        struct reservation reservation = reservation_for(dra, task, use);

        doc_push(arena, &bind->assignment.claims, reservation_to_doc(arena, reservation));
        DOC_EACH_ITEM (result, allocation_results(reservation.allocation))
            assignment_add_device(arena, &bind->assignment, allocation_result_id(arena, result));
    }
}

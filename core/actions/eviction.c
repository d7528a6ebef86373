#include "core/actions/eviction.h"

#include <string.h>

#include "core/actions/placement.h"
#include "core/cycle/reach.h"
#include "core/cycle/trial.h"

/* Victims on one node. */

static int by_name(const void *context, const void *left, const void *right)
{
    (void)context;
    return task_name_order(&left, &right);
}

static int by_victim_order(const void *context, const void *left, const void *right)
{
    const struct evictor *evictor = context;

    return victim_order(evictor->cycle, left, right, evictor->claimant->job->queue);
}

static bool would_make_room(const struct evictor *evictor, const struct node *node)
{
    ARRAY_EACH (amount, task_request(evictor->claimant)) {
        double future =
            columns_get(evictor->cycle->columns, amount->dimension)->future[node->index];
        int128 freed = 0;

        if (future >= (double)amount->value)
            continue;
        ARRAY_EACH (victim, &evictor->victims)
            freed += amounts_get(task_request(*victim), amount->dimension);
        if (future + to_real(freed) < (double)amount->value)
            return false;
    }
    return true;
}

bool evictor_find_victims(struct evictor *evictor, const struct node *node)
{
    struct task_list *victims = &evictor->victims;

    victims->count = 0;
    ARRAY_EACH (task, &node->tasks)
        if ((*task)->pod.preemptable && task_is_in_cycle(*task) &&
            evictor->is_candidate(evictor->claimant, *task))
            ARRAY_PUSH(victims, *task);
    if ((evictor->needs_candidates && !victims->count) || !would_make_room(evictor, node))
        return false;
    if (!victims->count)
        return true;
    sort_pointers(victims->items, victims->count, by_name, NULL);
    sort_pointers(victims->items, victims->count, by_victim_order, evictor);

    struct victim_request asked = {evictor->type, evictor->claimant->job, evictor->claimant,
                                   *victims};
    choose_victims(evictor->cycle, &asked);
    victims->count = asked.candidates.count;
    if (evictor->type == EVICTION_PREEMPT)
        evictor->cycle->preemption_victims = victims->count;
    return would_make_room(evictor, node);
}

bool evictor_can_run(const struct evictor *evictor, struct node *node)
{
    struct reason why;

    return node_has_future_room(evictor->cycle, evictor->claimant, node) &&
           task_is_allocatable(evictor->cycle, evictor->claimant, &why) &&
           !node_complaint(evictor->cycle, evictor->claimant, node);
}

struct dry_node {
    uint64_t shape;
    int32_t priority;
    uint32_t queue;
    uint64_t changed_at;
    uint64_t mark; /* It holds until the steps before this mark are undone. */
    uint64_t state;
};

/* A claimant with pods of its own has other candidates than its like. */
static bool can_skip_dry_nodes(const struct evictor *evictor)
{
    const struct job *job = evictor->claimant->job;

    if (evictor->type != EVICTION_PREEMPT || evictor->cycle->request->plain ||
        members_holding(&job->members))
        return false;

    /* Evictions elsewhere can leave gang's tier without victims, and a later one may allow more. */
    uint32_t gang_tier = UINT32_MAX;
    EACH_PARTICIPANT (job_policy(job), HOOK_PREEMPTABLE) {
        if (!self->plugin->preempts_by_rank || self->tier > gang_tier)
            return false;
        if (self->plugin == &gang_plugin)
            gang_tier = MINIMUM(gang_tier, self->tier);
    }
    return true;
}

static struct dry_node dry_node_at(const struct evictor *evictor, const struct node *node,
                                   uint32_t mark)
{
    const struct cycle *cycle = evictor->cycle;
    const struct task *task = evictor->claimant;

    return (struct dry_node){task->pod.shape->shared.serial,
                             task->job->priority,
                             task->job->queue->index,
                             cycle->columns->changed_at[node->index],
                             mark,
                             trial_state_at(cycle, mark)};
}

static bool has_enough_victims(struct evictor *evictor, const struct node *node)
{
    if (!evictor->skips_dry_nodes)
        return evictor_find_victims(evictor, node);
    if (!evictor->dry_nodes)
        evictor->dry_nodes = NEW_ARRAY(struct dry_node, evictor->cycle->columns->nodes.count);

    struct dry_node *known = &evictor->dry_nodes[node->index];
    uint32_t mark = trial_mark(evictor->cycle);
    struct dry_node now = dry_node_at(evictor, node, (uint32_t)MINIMUM(known->mark, mark));
    if (!memcmp(known, &now, sizeof(now)))
        return false;
    if (evictor_find_victims(evictor, node))
        return true;
    *known = dry_node_at(evictor, node, mark);
    return false;
}

bool evictor_try_node(void *context, struct node *node)
{
    struct evictor *evictor = context;
    struct cycle *cycle = evictor->cycle;
    uint32_t mark = trial_mark(cycle);

    if (!has_enough_victims(evictor, node))
        return false;
    cycle->preemption_attempts += evictor->type == EVICTION_PREEMPT;

    /* Evictions change shares, and with them who is next. */
    struct heap next = {cycle->arena, by_victim_order, .context = evictor};
    ARRAY_EACH (victim, &evictor->victims)
        heap_push(&next, *victim);

    bool can_run;
    while (!(can_run = evictor_can_run(evictor, node)) && next.count)
        trial_evict(cycle, heap_pop(&next), evictor->claimant);
    if (can_run && trial_pipeline(cycle, evictor->claimant, node))
        return true;
    trial_undo(cycle, mark);
    return false;
}

/* Searches that are known to fail. */

/* All that the plugins may read of a claimant whose job holds nothing. It has no padding. */
struct likeness {
    uint64_t state;
    uint64_t shape;
    int32_t job_priority;
    int32_t task_priority;
    uint32_t queue;
    uint32_t traits;
};

static bool is_like(const void *item, const void *key)
{
    return !memcmp(item, key, sizeof(struct likeness));
}

static bool has_likes(const struct evictor *evictor)
{
    const struct task *task = evictor->claimant;
    const struct members *members = &task->job->members;

    if (evictor->cycle->request->plain || members_holding(members) ||
        members->by_status[TASK_PIPELINED] || task->pod.wants_queue_gate ||
        job_has_topology(task->job) || search_is_particular(task))
        return false;
    ARRAY_EACH (policy, &evictor->cycle->policies)
        ARRAY_EACH (instance, &(*policy)->instances)
            if ((*instance)->plugin->tells_claimants_apart &&
                (*instance)->plugin->tells_claimants_apart(*instance))
                return false;
    return true;
}

static bool search_unless_hopeless(struct evictor *evictor, room_search *search)
{
    const struct task *task = evictor->claimant;
    const struct likeness likeness = {trial_state_at(evictor->cycle, trial_mark(evictor->cycle)),
                                      task->pod.shape->shared.serial,
                                      task->job->priority,
                                      task->pod.priority,
                                      task->job->queue->index,
                                      (uint32_t)(task->pod.preemptable + 2 * task->pod.revocable)};
    uint64_t hash = hash_bytes(&likeness, sizeof(likeness), 0);
    bool shared = has_likes(evictor);

    if (shared && table_find(&evictor->hopeless, hash, is_like, &likeness))
        return false;
    if (search(evictor))
        return true;
    if (shared)
        table_insert(&evictor->hopeless, hash,
                     arena_copy(evictor->cycle->arena, &likeness, sizeof(likeness)));
    return false;
}

/* Attempts. */

/* Terminating pods still hold their ports and still repel, so a filter can keep failing on the
 * very node where room is being made. Evicting elsewhere meanwhile would be to no purpose. */
static bool awaits_its_victims(struct cycle *cycle, const struct task *task)
{
    struct node *nominated = task_nominated_node(cycle, task);
    const struct complaint *complaint = nominated ? node_complaint(cycle, task, nominated) : NULL;

    if (!complaint || complaint->grade != COMPLAINT_RESOLVABLE)
        return false;
    ARRAY_EACH (other, &nominated->tasks)
        if ((*other)->at.status == TASK_RELEASING && (*other)->at.in_view &&
            ((*other)->pod.disrupted || (*other)->stored->intents))
            return true;
    return false;
}

static void report_awaiting(struct cycle *cycle, struct job *job)
{
    cycle_overrule(cycle, job, &(struct reason){.code = REASON_AWAITING_ROOM});
}

bool job_awaits_its_victims(struct cycle *cycle, struct job *job)
{
    struct heap tasks = task_heap(cycle, job, task_is_ungated);

    ARRAY_EACH (task, &tasks)
        if (awaits_its_victims(cycle, *task)) {
            report_awaiting(cycle, job);
            return true;
        }
    return false;
}

bool evictor_attempt(struct evictor *evictor, struct task *task, room_search *search)
{
    struct cycle *cycle = evictor->cycle;
    struct node *nominated = task_nominated_node(cycle, task);
    struct reason why;

    evictor->claimant = task;
    evictor->skips_dry_nodes = can_skip_dry_nodes(evictor);
    if (task->pod.never_preempts || !task_passes_pre_filter(cycle, task, &why))
        return false;
    if (nominated && node_is_within(nodes_in_reach(cycle, task), nominated) &&
        evictor_can_run(evictor, nominated))
        return trial_pipeline(cycle, task, nominated);
    if (awaits_its_victims(cycle, task)) {
        report_awaiting(cycle, task->job);
        return false;
    }
    return search_unless_hopeless(evictor, search);
}

void evictor_deinit(struct evictor *evictor)
{
    ARRAY_DEINIT(&evictor->victims);
    table_deinit(&evictor->hopeless);
    free(evictor->dry_nodes);
}

bool job_is_claimant(struct cycle *cycle, struct job *job)
{
    return job->members.by_status[TASK_PENDING] && job_is_eligible(cycle, job) &&
           job_is_starving(job);
}

void claim_for_job(struct evictor *evictor, struct job *job, room_search *search)
{
    struct cycle *cycle = evictor->cycle;
    struct heap tasks = task_heap(cycle, job, task_is_ungated);
    uint32_t mark = trial_mark(cycle);

    while (tasks.count && job_is_starving(job))
        evictor_attempt(evictor, heap_pop(&tasks), search);
    settle_claim(cycle, job, mark);
}

/* A plan holds only if every task keeps to its node. One without evictions needs no nominations
 * while allocate is still to come, which will place its tasks afresh. */
static void nominate_all(struct cycle *cycle, uint32_t mark)
{
    bool binding = cycle->has_allocated;

    for (uint32_t i = mark; i < trial_mark(cycle); i++)
        binding |= cycle->steps.items[i].after.status == TASK_RELEASING;
    for (uint32_t i = mark; binding && i < trial_mark(cycle); i++) {
        struct task *task = cycle->steps.items[i].task;

        task->at.nominate = task->at.status == TASK_PIPELINED;
    }
}

void settle_claim(struct cycle *cycle, struct job *job, uint32_t mark)
{
    if (mark == trial_mark(cycle))
        return;
    nominate_all(cycle, mark);
    if (job_is_pipelined(job) && backfill_can_complete(cycle, job))
        trial_commit(cycle, mark, job);
    else
        trial_undo(cycle, mark);
}

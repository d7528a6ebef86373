#include "core/plan/evictor.h"

#include <string.h>

#include "core/cycle/hooks.h"
#include "core/cycle/trial.h"
#include "core/plan/candidates.h"

/* Victims on one node. */

static int by_name(const void *context, const void *left, const void *right)
{
    (void)context;
    return task_name_order(&left, &right);
}

int evictor_victim_order(const void *context, const void *left, const void *right)
{
    const struct evictor *evictor = context;

    return victim_order(evictor->cycle, left, right, evictor->claimant->job->queue);
}

double evictor_room_on(const struct evictor *evictor, const struct node *node, uint32_t dimension)
{
    int128 freed = 0;

    ARRAY_EACH (victim, &evictor->victims)
        freed += amounts_get(task_request(*victim), dimension);
    return columns_get(evictor->cycle->columns, dimension)->future[node->index] + to_real(freed);
}

bool evictor_would_make_room(const struct evictor *evictor, const struct node *node)
{
    ARRAY_EACH (amount, task_request(evictor->claimant)) {
        double future =
            columns_get(evictor->cycle->columns, amount->dimension)->future[node->index];

        if (future < (double)amount->value &&
            evictor_room_on(evictor, node, amount->dimension) < (double)amount->value)
            return false;
    }
    return true;
}

static struct victim_request request_of(const struct evictor *evictor)
{
    return (struct victim_request){evictor->type, evictor->claimant->job, evictor->claimant,
                                   evictor->victims, .within_job = evictor->within_job};
}

static void gather_candidates(struct evictor *evictor, const struct node *node)
{
    const struct victim_request asked = request_of(evictor);

    evictor->victims.count = 0;
    evictor->may_lift = false;
    ARRAY_EACH (task, &node->tasks) {
        enum objection objection = victim_objection(&asked, *task);

        if (!objection)
            ARRAY_PUSH(&evictor->victims, *task);
        evictor->may_lift |= objection == OBJECTION_ROLE_MINIMUM;
    }
}

static void ask_plugins(struct evictor *evictor)
{
    struct task_list *victims = &evictor->victims;
    uint32_t count = victims->count;

    if (!count)
        return;
    sort_pointers(victims->items, count, by_name, NULL);
    sort_pointers(victims->items, count, evictor_victim_order, evictor);
    keep_role_minimums(victims);
    evictor->may_lift |= victims->count < count;

    struct victim_request asked = request_of(evictor);
    choose_victims(evictor->cycle, &asked);
    victims->count = asked.candidates.count;
    if (evictor->type == EVICTION_PREEMPT)
        evictor->cycle->preemption_victims = victims->count;
}

void evictor_choose_victims(struct evictor *evictor, const struct node *node)
{
    gather_candidates(evictor, node);
    ask_plugins(evictor);
}

bool evictor_find_victims(struct evictor *evictor, const struct node *node)
{
    gather_candidates(evictor, node);
    if ((evictor->needs_candidates && !evictor->victims.count) ||
        !evictor_would_make_room(evictor, node))
        return false;
    ask_plugins(evictor);
    return evictor_would_make_room(evictor, node);
}

struct victim_shortfall {
    uint64_t shape;
    const struct queue *queue;
    uint64_t changed_at;
    uint64_t state;
    uint32_t mark; /* It holds until the steps before this mark are undone. */
    int32_t priority;
};

/* A job's own running pods are never its victims, so its results cannot be shared with another job
 * of the same shape. */
static bool can_share_results(const struct evictor *evictor)
{
    const struct job *job = evictor->claimant->job;

    if (evictor->type != EVICTION_PREEMPT || evictor->cycle->request->plain ||
        members_holding(&job->members) || job->history || job->overdue_node)
        return false;

    /* Evictions elsewhere can leave a tier without victims, and a later one may allow more. */
    const struct instance_list *participants = &job_policy(job)->hooks[HOOK_PREEMPTABLE];
    ARRAY_EACH (instance, participants)
        if (!(*instance)->plugin->preempts_by_rank ||
            (*instance)->tier != participants->items[0]->tier)
            return false;
    return true;
}

static bool still_holds(const struct evictor *evictor, const struct victim_shortfall *known,
                        const struct node *node)
{
    const struct cycle *cycle = evictor->cycle;
    const struct task *task = evictor->claimant;

    return known->shape == task->pod.shape->shared.serial && known->queue == task->job->queue &&
           known->priority == task->job->priority &&
           known->changed_at == cycle->columns->changed_at[node->index] &&
           known->mark <= trial_mark(cycle) && known->state == trial_state_at(cycle, known->mark);
}

bool evictor_has_enough_victims(struct evictor *evictor, const struct node *node)
{
    if (!evictor->shares_results)
        return evictor_find_victims(evictor, node);
    if (!evictor->shortfalls)
        evictor->shortfalls =
            NEW_ARRAY(struct victim_shortfall, evictor->cycle->columns->nodes.count);

    struct victim_shortfall *known = &evictor->shortfalls[node->index];
    if (still_holds(evictor, known, node))
        return false;
    if (evictor_find_victims(evictor, node))
        return true;

    const struct cycle *cycle = evictor->cycle;
    const struct task *task = evictor->claimant;
    if (evictor->may_lift)
        evictor->refusals.is_void = true;
    else
        *known = (struct victim_shortfall){task->pod.shape->shared.serial,
                                           task->job->queue,
                                           cycle->columns->changed_at[node->index],
                                           trial_state_at(cycle, trial_mark(cycle)),
                                           trial_mark(cycle),
                                           task->job->priority};
    return false;
}

/* Searches that are known to fail. */

/* All that the plugins may read of a claimant whose job holds nothing. It has no padding. */
struct likeness {
    uint64_t state;
    uint64_t shape;
    uint64_t class;
    int32_t job_priority;
    int32_t task_priority;
    uint32_t queue;
    uint32_t traits;
};

static bool is_like(const void *item, const void *key)
{
    return !memcmp(item, key, sizeof(struct likeness));
}

/* Whether the claimant is known only by its shape, its queue and its priorities. */
static bool has_likes(const struct evictor *evictor)
{
    const struct task *task = evictor->claimant;
    const struct members *members = &task->job->members;

    if (evictor->cycle->request->plain || members_holding(members) ||
        members->by_status[TASK_PIPELINED] || task->pod.wants_queue_gate || task->job->history ||
        task->job->overdue_node)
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
    uint64_t class = 0;
    bool is_plain = has_likes(evictor);
    bool shared = is_plain && !job_has_topology(task->job) && !search_is_particular(task, &class);
    const struct likeness likeness = {
        trial_state_at(evictor->cycle, trial_mark(evictor->cycle)),
        task->pod.shape->shared.serial,
        class,
        task->job->priority,
        task->pod.priority,
        task->job->queue->index,
        (uint32_t)(task->pod.preemptable + 2 * task->pod.revocable + 4 * evictor->variant)};
    uint64_t hash = hash_bytes(&likeness, sizeof(likeness), 0);

    if ((shared && table_find(&evictor->hopeless, hash, is_like, &likeness)) ||
        (is_plain && victim_rooms_rule_out(evictor)))
        return false;
    if (search(evictor))
        return true;
    if (is_plain)
        victim_rooms_note_failure(evictor);
    if (shared)
        table_insert(&evictor->hopeless, hash,
                     arena_copy(evictor->cycle->arena, &likeness, sizeof(likeness)));
    return false;
}

/* Attempts. */

/* Its victims can only be on its own job's nodes, so those are asked before all are searched. */
static bool own_job_may_help(struct evictor *evictor)
{
    const struct task *claimant = evictor->claimant;

    if (prospects_of_free_room(&evictor->prospects, evictor->cycle, claimant))
        return true;

    const struct node *last = NULL;
    ARRAY_EACH (task, &claimant->job->tasks) {
        const struct node *node = (*task)->at.node;

        if (!status_holds((*task)->at.status) || !node || node == last || node->index == NOT_LISTED)
            continue;
        if (job_policy(claimant->job)->wants_cheapest_victims)
            return true;
        if (!may_give_way_to_own_job(claimant, *task))
            continue;
        if (evictor_find_victims(evictor, node))
            return true;
        last = node;
    }
    return false;
}

/* Claimants share a number for as long as still_holds() would be true of every declined node. */
static void number_refusals(struct evictor *evictor)
{
    struct shared_refusals *refusals = &evictor->refusals;
    const struct job *job = evictor->claimant->job;

    if (!evictor->shares_results)
        *refusals = (struct shared_refusals){0};
    else if (refusals->is_void || refusals->queue != job->queue ||
             refusals->priority != job->priority)
        *refusals = (struct shared_refusals){++evictor->cycle->last_refusals, job->queue,
                                             .priority = job->priority};
}

bool evictor_attempt(struct evictor *evictor, struct task *task, room_search *search)
{
    struct reason why;

    evictor->claimant = task;
    evictor->shares_results = can_share_results(evictor);
    number_refusals(evictor);
    return !task->pod.never_preempts && (!evictor->within_job || own_job_may_help(evictor)) &&
           task_passes_pre_filter(evictor->cycle, task, &why) &&
           search_unless_hopeless(evictor, search);
}

void evictor_deinit(struct evictor *evictor)
{
    ARRAY_DEINIT(&evictor->victims);
    table_deinit(&evictor->hopeless);
    prospects_deinit(&evictor->prospects);
    victim_rooms_deinit(&evictor->rooms);
    free(evictor->shortfalls);
}

void evictor_plan(struct evictor *evictor, struct job *job, room_search *search)
{
    if (!prospects_for_job(&evictor->prospects, evictor->cycle, evictor->type, job))
        return;

    struct heap tasks = task_heap(evictor->cycle, job, task_is_ungated);
    while (tasks.count && job_is_starving(job))
        evictor_attempt(evictor, heap_pop(&tasks), search);
}

/* victims_cheapest.c - on each node, it evicts the least important pods that free something the
 * claimant lacks, until the claimant fits. Then it puts back, last first, whatever was not needed
 * after all. The node whose victims matter least wins.
 *
 * Victims go in *units*: a pod that its job can spare, or a whole gang. The plugins are asked about
 * one unit at a time, with the earlier ones evicted on trial, so a pod that is spared uses up no
 * budget or share.
 *
 * Each node costs a trial. After OPTION_LIMIT nodes that would do, only those are tried that have a
 * candidate of lower priority than the best so far. */
#include "core/plan/victims_cheapest.h"

#include "core/cycle/hooks.h"
#include "core/cycle/trial.h"
#include "core/plan/candidates.h"
#include "core/plan/fit.h"

enum {
    OPTION_LIMIT = 128
};

struct weighed_victim {
    struct task *task;
    struct position before;
    uint32_t unit;
    bool stops_job;
    bool spared;
};

struct weighed_victims ARRAY_OF(struct weighed_victim);

/* Compared member by member. */
struct harm {
    int64_t importance; /* The highest among the victims. */
    double size;        /* Their dominant shares of the cluster. */
    uint32_t stopping;  /* Those whose jobs cannot go on without them. */
    double lost;        /* Their shares times how long they have run. */
};

struct weighing {
    struct evictor *evictor;
    struct weighed_victims victims; /* On the node in hand. */
    struct task_list unit;          /* Scratch. */
    uint32_t options;
    struct node *best;
    struct harm least;
    struct task_list chosen;
};

/* The queue's priority, and within that the job's; within the claimant's own job, the pod's. */
static int64_t importance_of(const struct evictor *evictor, const struct task *task)
{
    int32_t priority = evictor->within_job ? task->pod.priority : task->job->priority;

    return (int64_t)task->job->queue->priority * (INT64_C(1) << 32) +
           (int64_t)((uint32_t)priority ^ UINT32_C(0x80000000));
}

static struct victim_request request_of(const struct evictor *evictor)
{
    return (struct victim_request){evictor->type, evictor->claimant->job, evictor->claimant,
                                   .within_job = evictor->within_job};
}

static bool job_needs(const struct evictor *evictor, const struct task *task)
{
    const struct job *job = task->job;
    struct victim_request asked = request_of(evictor);

    return !evictor->within_job &&
           (members_count(&job->members, COUNTED_PLACED) <= job->group.minimum ||
            victim_objection(&asked, task) == OBJECTION_ROLE_MINIMUM);
}

/* A role's minimum is no objection to a gang that goes whole. */
static bool is_candidate(const struct evictor *evictor, const struct task *task)
{
    struct victim_request asked = request_of(evictor);
    enum objection objection = victim_objection(&asked, task);

    return !objection || (objection == OBJECTION_ROLE_MINIMUM && !evictor->within_job);
}

static int cheapest_first(const void *context, const void *left, const void *right)
{
    const struct evictor *evictor = context;
    int order = COMPARE(importance_of(evictor, left), importance_of(evictor, right));

    if (!order) {
        const struct job *ours = ((const struct task *)left)->job;
        const struct job *theirs = ((const struct task *)right)->job;

        order = COMPARE(job_needs(evictor, left) ? members_holding(&ours->members) : 0,
                        job_needs(evictor, right) ? members_holding(&theirs->members) : 0);
    }
    return order ? order : evictor_victim_order(evictor, left, right);
}

static void list_candidates(struct evictor *evictor, const struct node *node)
{
    struct task_list *candidates = &evictor->victims;

    candidates->count = 0;
    ARRAY_EACH (task, &node->tasks)
        if (is_candidate(evictor, *task))
            ARRAY_PUSH(candidates, *task);
}

/* While the node has room, it is a filter or the quota that refuses, and any pod may be the cause.
 */
static bool may_help(const struct evictor *evictor, const struct node *node,
                     const struct task *victim)
{
    bool lacks_room = false;

    ARRAY_EACH (amount, task_request(evictor->claimant)) {
        if (columns_get(evictor->cycle->columns, amount->dimension)->future[node->index] >=
            (double)amount->value)
            continue;
        if (amounts_get(task_request(victim), amount->dimension) > 0)
            return true;
        lacks_room = true;
    }
    return !lacks_room;
}

/* Fills the unit, the given pod first. False if one of its gang may not go. */
static bool form_unit(struct weighing *weighing, struct task *task, bool whole)
{
    struct task_list *unit = &weighing->unit;

    unit->count = 0;
    ARRAY_PUSH(unit, task);
    for (uint32_t i = 0; whole && i < task->job->tasks.count; i++) {
        struct task *member = task->job->tasks.items[i];

        if (member == task || !status_holds(member->at.status))
            continue;
        if (!is_candidate(weighing->evictor, member))
            return false;
        ARRAY_PUSH(unit, member);
    }
    qsort(unit->items + 1, unit->count - 1, sizeof(struct task *), task_name_order);
    return true;
}

static void evict_unit(struct weighing *weighing, struct task *task)
{
    struct evictor *evictor = weighing->evictor;
    struct victim_request asked = request_of(evictor);
    bool stops_job = job_needs(evictor, task);
    uint32_t unit = weighing->victims.count;

    asked.whole_gang = stops_job && job_is_gang(task->job);
    if (!form_unit(weighing, task, asked.whole_gang))
        return;
    asked.candidates = weighing->unit;
    choose_victims(evictor->cycle, &asked);
    if (asked.candidates.count < weighing->unit.count)
        return;
    ARRAY_EACH (earlier, &weighing->victims)
        if (asked.whole_gang && earlier->task->job == task->job)
            earlier->unit = unit;
    ARRAY_EACH (member, &weighing->unit) {
        ARRAY_PUSH(&weighing->victims, {*member, (*member)->at, unit, .stops_job = stops_job});
        trial_evict(evictor->cycle, *member, evictor->claimant);
    }
}

static bool claimant_fits(const struct evictor *evictor, struct node *node)
{
    return task_fits(evictor->cycle, evictor->claimant, node, FIT_EVENTUALLY);
}

/* A unit is numbered by the place of its first victim. */
static void spare_bystanders(struct weighing *weighing, struct node *node)
{
    struct cycle *cycle = weighing->evictor->cycle;

    for (uint32_t unit = weighing->victims.count; unit-- > 0;) {
        uint32_t mark = trial_mark(cycle);

        if (weighing->victims.items[unit].unit != unit)
            continue;
        ARRAY_EACH (victim, &weighing->victims)
            if (victim->unit == unit)
                trial_reprieve(cycle, victim->task, victim->before);
        if (!claimant_fits(weighing->evictor, node)) {
            trial_undo(cycle, mark);
            continue;
        }
        ARRAY_EACH (victim, &weighing->victims)
            victim->spared |= victim->unit == unit;
    }
}

static double dominant_share_of(const struct cycle *cycle, const struct task *task)
{
    double share = 0;

    ARRAY_EACH (amount, task_request(task)) {
        double total = tally_real(&cycle->columns->total, amount->dimension);

        if (total > 0)
            share = MAXIMUM(share, (double)amount->value / total);
    }
    return share;
}

static struct harm harm_of(const struct weighing *weighing)
{
    const struct cycle *cycle = weighing->evictor->cycle;
    struct harm harm = {.importance = INT64_MIN};

    ARRAY_EACH (victim, &weighing->victims) {
        if (victim->spared)
            continue;

        double share = dominant_share_of(cycle, victim->task);
        int64_t started_ms = MINIMUM(victim->task->pod.started_ms, cycle->time_ms);
        harm.importance = MAXIMUM(harm.importance, importance_of(weighing->evictor, victim->task));
        harm.size += share;
        harm.stopping += victim->stops_job;
        harm.lost += share * (double)(cycle->time_ms - started_ms);
    }
    return harm;
}

static bool is_less(const struct harm *left, const struct harm *right)
{
    if (left->importance != right->importance)
        return left->importance < right->importance;
    /* Sums of equal shares may differ in their last bits. */
    if (left->size < right->size * (1 - 1e-9) || right->size < left->size * (1 - 1e-9))
        return left->size < right->size;
    return left->stopping != right->stopping ? left->stopping < right->stopping
                                             : left->lost < right->lost;
}

static void note_option(struct weighing *weighing, struct node *node)
{
    struct harm harm = harm_of(weighing);

    weighing->options++;
    if (weighing->best && !is_less(&harm, &weighing->least))
        return;
    weighing->best = node;
    weighing->least = harm;
    weighing->chosen.count = 0;
    ARRAY_EACH (victim, &weighing->victims)
        if (!victim->spared)
            ARRAY_PUSH(&weighing->chosen, victim->task);
}

static bool could_be_better(const struct weighing *weighing)
{
    const struct evictor *evictor = weighing->evictor;

    if (!weighing->best)
        return true;
    ARRAY_EACH (task, &evictor->victims) {
        int order = COMPARE(importance_of(evictor, *task), weighing->least.importance);

        if (order < 0 || (order == 0 && weighing->options < OPTION_LIMIT))
            return true;
    }
    return false;
}

/* A visitor that never ends the search. */
static bool weigh_node(void *context, struct node *node)
{
    struct weighing *weighing = context;
    struct evictor *evictor = weighing->evictor;
    struct task_list *candidates = &evictor->victims;
    uint32_t mark = trial_mark(evictor->cycle);
    bool fits = false;

    list_candidates(evictor, node);
    if (!could_be_better(weighing) || !evictor_would_make_room(evictor, node))
        return false;
    ARRAY_SORT(candidates, task_name_order);
    sort_pointers(candidates->items, candidates->count, cheapest_first, evictor);
    weighing->victims.count = 0;
    for (uint32_t i = 0; !fits && i < candidates->count; i++) {
        struct task *task = candidates->items[i];
        uint32_t before = weighing->victims.count;

        if (status_holds(task->at.status) && may_help(evictor, node, task))
            evict_unit(weighing, task);
        fits = weighing->victims.count > before && claimant_fits(evictor, node);
    }
    if (fits) {
        spare_bystanders(weighing, node);
        note_option(weighing, node);
    }
    trial_undo(evictor->cycle, mark);
    return false;
}

bool evict_cheapest(struct evictor *evictor, const struct node_list *within)
{
    struct cycle *cycle = evictor->cycle;
    struct task *claimant = evictor->claimant;
    struct weighing weighing = {.evictor = evictor};
    uint32_t mark = trial_mark(cycle);
    struct reason why;

    if (task_is_allocatable(cycle, claimant, &why))
        weighing.best = task_find_node(cycle, claimant, within, FIT_EVENTUALLY, NULL);
    if (!weighing.best)
        search_by_score(cycle, &(struct search){claimant, SEARCH_EVICTION, .within = within},
                        weigh_node, &weighing);
    cycle->preemption_attempts += weighing.chosen.count && evictor->type == EVICTION_PREEMPT;
    ARRAY_EACH (victim, &weighing.chosen)
        trial_evict(cycle, *victim, claimant);

    bool placed = weighing.best && trial_pipeline(cycle, claimant, weighing.best);
    if (!placed)
        trial_undo(cycle, mark);
    ARRAY_DEINIT(&weighing.victims);
    ARRAY_DEINIT(&weighing.unit);
    ARRAY_DEINIT(&weighing.chosen);
    return placed;
}

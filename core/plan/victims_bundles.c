/* victims_bundles.c - evicts bundles in order until the job can be placed, then spares every victim
 * that those placements turn out not to need. */
#include "core/plan/victims_bundles.h"

#include "core/cycle/reach.h"
#include "core/cycle/trial.h"
#include "core/plan/fit.h"
#include "core/plan/prospects.h"

/* Placing. */

static bool place_task(struct cycle *cycle, struct task *task, const struct domain *domain)
{
    struct reason why;

    if (!task_is_allocatable(cycle, task, &why) || !task_passes_pre_filter(cycle, task, &why))
        return false;

    struct node *node =
        task_find_node(cycle, task, domain->parent ? &domain->nodes : NULL, FIT_EVENTUALLY, NULL);
    return node && trial_pipeline(cycle, task, node);
}

static bool has_enough(const struct job *job, const struct sub_job *sub_job)
{
    return sub_job_is_pipelined(job, sub_job) &&
           (job->group.sub_policies.count || !job_is_starving(job));
}

static bool place_part_in(struct cycle *cycle, struct part *part, const struct domain *domain)
{
    const struct job *job = part->work.job;
    struct part copy = part_copy(cycle, part);
    uint32_t mark = trial_mark(cycle);
    bool placed;

    do
        placed = place_task(cycle, heap_pop(&copy.work.tasks), domain);
    while (placed && copy.work.tasks.count && !has_enough(job, part->sub_job));
    if (placed && sub_job_is_pipelined(job, part->sub_job)) {
        *part = copy;
        return true;
    }
    trial_undo(cycle, mark);
    return false;
}

static bool place_part(struct cycle *cycle, struct part *part, const struct domain *within)
{
    const struct job *job = part->work.job;
    struct sub_job *sub_job = part->sub_job;
    struct domain_query query = {&sub_job->reach, within,
                                 sub_job_request(cycle, job, sub_job, true), true};

    sub_job->reach.anchor = part->anchor;

    struct domain_list domains = domains_to_try(cycle, job, &query);
    ARRAY_EACH (domain, &domains)
        if (place_part_in(cycle, part, *domain)) {
            part->anchor = domain_common(part->anchor, *domain);
            return true;
        }
    return false;
}

/* The placements that would pipeline the job as things are, or none. They are undone again. */
static struct step_list find_placements(const struct gang_request *asked, const struct parts *parts,
                                        const struct domain *domain)
{
    struct cycle *cycle = asked->cycle;
    struct parts copy = {
        arena_copy(cycle->arena, parts->items, parts->count * sizeof(*parts->items)), parts->count};
    struct heap waiting = parts_heap(cycle, &copy);
    uint32_t mark = trial_mark(cycle);
    struct step_list placements = {0};

    for (struct part *part; (part = heap_pop(&waiting)) && place_part(cycle, part, domain);) {
        if (job_is_pipelined(asked->job)) {
            placements = trial_save(cycle, mark);
            break;
        }
        if (part->work.tasks.count)
            heap_push(&waiting, part);
    }
    trial_undo(cycle, mark);
    return placements;
}

/* Sparing. */

struct victim {
    struct task *task;
    struct position before;
    bool goes_with_job; /* Its gang is being broken, so its job's victims stay or go together. */
    bool spared;
    uint32_t next_of_job; /* The job's victims form a ring. */
};

struct victim_list ARRAY_OF(struct victim);

/* A plan that places the job, and what those placements need on each node. */
struct gang_plan {
    struct cycle *cycle;
    struct victim_list victims;
    struct step_list placements;
    struct node_share {
        struct tally request;
        struct task *first;
    } * by_node;
};

static void index_plan(struct gang_plan *plan)
{
    struct cycle *cycle = plan->cycle;
    struct victim **one_of_job = NEW_ARRAY(struct victim *, cycle->model->jobs.count);

    plan->by_node = ARENA_ARRAY(cycle->arena, struct node_share, cycle->columns->nodes.count);
    ARRAY_EACH (step, &plan->placements) {
        struct node_share *share = &plan->by_node[step->after.node->index];

        tally_add(cycle->arena, &share->request, task_request(step->task), 1);
        share->first = share->first ? share->first : step->task;
    }
    for (uint32_t i = 0; i < plan->victims.count; i++) {
        struct victim *victim = &plan->victims.items[i];
        struct victim **last = &one_of_job[victim->task->job->slot];

        victim->next_of_job = *last ? (*last)->next_of_job : i;
        if (*last)
            (*last)->next_of_job = i;
        *last = victim;
    }
    free(one_of_job);
}

/* Goes round the ring from `one`, and returns NULL when it is back there. */
static struct victim *next_of_job(const struct gang_plan *plan, const struct victim *victim,
                                  const struct victim *one)
{
    struct victim *next = &plan->victims.items[victim->next_of_job];

    return next == one ? NULL : next;
}

static bool keeps_room_on(const struct gang_plan *plan, const struct node *node)
{
    const struct tally *request = &plan->by_node[node->index].request;

    for (uint32_t dimension = 0; dimension < request->width; dimension++)
        if (request->values[dimension] > 0 &&
            columns_get(plan->cycle->columns, dimension)->future[node->index] <
                tally_real(request, dimension))
            return false;
    return true;
}

static bool placements_fit(struct cycle *cycle, const struct step_list *placements)
{
    uint32_t mark = trial_mark(cycle);
    bool fit = true;

    ARRAY_EACH (step, placements)
        fit = fit && task_fits(cycle, step->task, step->after.node, FIT_EVENTUALLY) &&
              trial_pipeline(cycle, step->task, step->after.node);
    trial_undo(cycle, mark);
    return fit;
}

static bool go_together(const struct victim *left, const struct victim *right)
{
    return left == right ||
           (left->goes_with_job && right->goes_with_job && left->task->job == right->task->job);
}

/* Most victims are needed for their room, which their own nodes tell without placing anything. */
static bool try_sparing(const struct gang_plan *plan, struct victim *one)
{
    struct cycle *cycle = plan->cycle;
    uint32_t mark = trial_mark(cycle);
    bool has_room = true;

    for (struct victim *victim = one; has_room && victim;
         victim = one->goes_with_job ? next_of_job(plan, victim, one) : NULL)
        if (go_together(victim, one) && !victim->spared) {
            trial_reprieve(cycle, victim->task, victim->before);
            has_room = keeps_room_on(plan, victim->before.node);
        }
    if (!has_room || !placements_fit(cycle, &plan->placements)) {
        trial_undo(cycle, mark);
        return false;
    }
    for (struct victim *victim = one; victim; victim = next_of_job(plan, victim, one))
        victim->spared |= go_together(victim, one);
    return true;
}

/* The last taken is the dearest, so it is the first to be let off. If a gang must be broken, the
 * tasks that it could have spared go too: they are of no use alone. */
static void spare_needless(struct gang_plan *plan)
{
    const struct victim_list *victims = &plan->victims;

    for (uint32_t i = victims->count; i-- > 0;) {
        struct victim *victim = &victims->items[i];
        bool follows_its_like = i + 1 < victims->count && go_together(victim, victim + 1);

        if (victim->spared || follows_its_like || try_sparing(plan, victim) ||
            !victim->goes_with_job)
            continue;
        for (struct victim *other = victim; other; other = next_of_job(plan, other, victim))
            other->goes_with_job = true;
    }
}

/* Evicting. */

static bool carry_out(const struct gang_plan *plan)
{
    struct cycle *cycle = plan->cycle;
    uint32_t mark = trial_mark(cycle);

    ARRAY_EACH (victim, &plan->victims) {
        struct task *beneficiary = plan->by_node[victim->before.node->index].first;

        if (!victim->spared)
            trial_evict(cycle, victim->task,
                        beneficiary ? beneficiary : plan->placements.items[0].task);
    }
    if (trial_redo(cycle, &plan->placements))
        return true;
    trial_undo(cycle, mark);
    return false;
}

/* What the domain lacks of `least`, by dimension. */
static double *shortfall(struct cycle *cycle, const struct tally *least,
                         const struct domain *domain)
{
    double *missing = ARENA_ARRAY(cycle->arena, double, least->width);

    for (uint32_t dimension = 0; dimension < least->width; dimension++) {
        missing[dimension] = tally_real(least, dimension);
        for (uint32_t i = 0; missing[dimension] > 0 && i < domain->nodes.count; i++) {
            double future =
                columns_get(cycle->columns, dimension)->future[domain->nodes.items[i]->index];

            missing[dimension] -= MAXIMUM(future, 0);
        }
    }
    return missing;
}

static bool makes_up_for(const struct tally *freed, const double *missing, uint32_t width)
{
    for (uint32_t dimension = 0; dimension < width; dimension++)
        if (tally_real(freed, dimension) < missing[dimension])
            return false;
    return true;
}

bool plan_in_domain(const struct gang_request *asked, const struct parts *parts,
                    const struct tally *least, const struct domain *domain)
{
    struct cycle *cycle = asked->cycle;
    struct bundle_list bundles = bundles_find(asked, domain);

    if (!bundles.count)
        return false;

    const double *missing = shortfall(cycle, least, domain);
    const struct least_need need = job_least_need(cycle, asked->job);
    uint32_t mark = trial_mark(cycle);
    struct gang_plan plan = {.cycle = cycle};
    struct tally freed = {0};
    int64_t room = 0;

    ARRAY_EACH (node, &domain->nodes)
        room += pods_that_fit(cycle, &need, (*node)->index, NULL);
    for (uint32_t i = 0; !plan.placements.count && i < bundles.count; i++) {
        ARRAY_EACH (task, &bundles.items[i]->tasks) {
            ARENA_PUSH(cycle->arena, &plan.victims,
                       {*task, (*task)->at, .goes_with_job = bundles.items[i]->breaks_gang});
            tally_add(cycle->arena, &freed, task_request(*task), 1);
            room -= pods_that_fit(cycle, &need, (*task)->at.node->index, NULL);
            trial_evict(cycle, *task, parts->items[0].work.tasks.items[0]);
            room += pods_that_fit(cycle, &need, (*task)->at.node->index, NULL);
        }
        /* Placing is dear, so it is tried only when the totals and the nodes both allow it. */
        if (room >= need.pods && makes_up_for(&freed, missing, least->width))
            plan.placements = find_placements(asked, parts, domain);
    }
    if (plan.placements.count) {
        index_plan(&plan);
        spare_needless(&plan);
    }
    trial_undo(cycle, mark);
    return plan.placements.count && carry_out(&plan);
}

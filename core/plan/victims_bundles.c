/* victims_bundles.c - evicts bundles in order until the job can be placed, then spares every victim
 * that those placements turn out not to need. */
#include "core/plan/victims_bundles.h"

#include "core/cycle/reach.h"
#include "core/cycle/trial.h"
#include "core/plan/fit.h"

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
};

struct victim_list ARRAY_OF(struct victim);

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

static bool try_sparing(struct cycle *cycle, const struct victim_list *victims,
                        const struct victim *one, const struct step_list *placements)
{
    uint32_t mark = trial_mark(cycle);

    ARRAY_EACH (victim, victims)
        if (go_together(victim, one))
            trial_reprieve(cycle, victim->task, victim->before);
    if (!placements_fit(cycle, placements)) {
        trial_undo(cycle, mark);
        return false;
    }
    ARRAY_EACH (victim, victims)
        victim->spared |= go_together(victim, one);
    return true;
}

/* The last taken is the dearest, so it is the first to be let off. If a gang must be broken, the
 * tasks that it could have spared go too: they are of no use alone. */
static void spare_needless(struct cycle *cycle, struct victim_list *victims,
                           const struct step_list *placements)
{
    for (uint32_t i = victims->count; i-- > 0;) {
        struct victim *victim = &victims->items[i];
        bool follows_its_like = i + 1 < victims->count && go_together(victim, victim + 1);

        if (victim->spared || follows_its_like)
            continue;
        if (try_sparing(cycle, victims, victim, placements) || !victim->goes_with_job)
            continue;
        ARRAY_EACH (other, victims)
            other->goes_with_job |= other->task->job == victim->task->job;
    }
}

/* Evicting. */

static struct task *beneficiary(const struct task *victim, const struct step_list *placements)
{
    ARRAY_EACH (step, placements)
        if (step->after.node == victim->at.node)
            return step->task;
    return placements->items[0].task;
}

static bool carry_out(struct cycle *cycle, const struct victim_list *victims,
                      const struct step_list *placements)
{
    uint32_t mark = trial_mark(cycle);

    ARRAY_EACH (victim, victims)
        if (!victim->spared)
            trial_evict(cycle, victim->task, beneficiary(victim->task, placements));

    if (trial_redo(cycle, placements))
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
    const double *missing = shortfall(cycle, least, domain);
    uint32_t mark = trial_mark(cycle);
    struct victim_list victims = {0};
    struct step_list placements = {0};
    struct tally freed = {0};

    for (uint32_t i = 0; !placements.count && i < bundles.count; i++) {
        ARRAY_EACH (task, &bundles.items[i]->tasks) {
            ARENA_PUSH(cycle->arena, &victims,
                       {*task, (*task)->at, .goes_with_job = bundles.items[i]->breaks_gang});
            tally_add(cycle->arena, &freed, task_request(*task), 1);
            trial_evict(cycle, *task, parts->items[0].work.tasks.items[0]);
        }
        if (makes_up_for(&freed, missing, least->width))
            placements = find_placements(asked, parts, domain);
    }
    if (placements.count)
        spare_needless(cycle, &victims, &placements);
    trial_undo(cycle, mark);
    return placements.count && carry_out(cycle, &victims, &placements);
}

#include "core/plan/victims_fewest.h"

#include "core/cycle/trial.h"
#include "core/plan/fit.h"

struct option {
    struct node *node;
    struct task_list victims; /* The most important first. */
    int64_t priority_sum;
    int64_t started_ms; /* The earliest start among its victims of the highest priority. */
};

static bool collect(void *context, struct node *node)
{
    struct node_list *nodes = context;

    ARRAY_PUSH(nodes, node);
    return false;
}

static bool is_barred(const struct task *task, const struct node *node)
{
    EACH_PARTICIPANT (job_policy(task->job), HOOK_FILTER)
        if (self->plugin->bars_dry_run && self->plugin->bars_dry_run(self, task, node))
            return true;
    return false;
}

/* Whether the claimant could run if these were evicted. NULL stands for one that is spared. */
static bool suffices(struct evictor *evictor, struct node *node, struct task *const *victims,
                     uint32_t count)
{
    uint32_t mark = trial_mark(evictor->cycle);

    for (uint32_t i = 0; i < count; i++)
        if (victims[i])
            trial_evict(evictor->cycle, victims[i], evictor->claimant);

    bool can_run = task_fits(evictor->cycle, evictor->claimant, node, FIT_EVENTUALLY);
    trial_undo(evictor->cycle, mark);
    return can_run;
}

/* Takes victims in order until there is room, then spares each that it can, from the last back. */
static struct option find_option(struct evictor *evictor, struct node *node)
{
    struct cycle *cycle = evictor->cycle;
    struct option option = {.node = node};
    uint32_t mark = trial_mark(cycle);
    uint32_t taken = 0;
    bool can_run = false;

    if (is_barred(evictor->claimant, node) || !evictor_find_victims(evictor, node))
        return option;

    struct task **victims = evictor->victims.items;
    while (!can_run && taken < evictor->victims.count) {
        trial_evict(cycle, victims[taken++], evictor->claimant);
        can_run = task_fits(evictor->cycle, evictor->claimant, node, FIT_EVENTUALLY);
    }
    trial_undo(cycle, mark);
    for (uint32_t i = taken; can_run && i-- > 0;) {
        struct task *victim = victims[i];

        victims[i] = NULL;
        if (suffices(evictor, node, victims, taken))
            continue;
        victims[i] = victim;
        ARENA_PUSH(cycle->arena, &option.victims, victim);
    }
    return option;
}

static void weigh(struct option *option, int64_t now_ms)
{
    int64_t highest = INT64_MIN;

    ARRAY_EACH (victim, &option->victims) {
        const struct pod *pod = &(*victim)->pod;
        int64_t started_ms = pod->started_ms == INT64_MAX ? now_ms : pod->started_ms;

        option->priority_sum += (int64_t)pod->spec_priority - INT32_MIN;
        if (pod->spec_priority > highest ||
            (pod->spec_priority == highest && started_ms < option->started_ms))
            option->started_ms = started_ms;
        highest = MAXIMUM(highest, pod->spec_priority);
    }
}

static bool is_better(const struct option *left, const struct option *right)
{
    int order = COMPARE(left->victims.items[0]->pod.spec_priority,
                        right->victims.items[0]->pod.spec_priority);

    if (!order)
        order = COMPARE(left->priority_sum, right->priority_sum);
    if (!order)
        order = COMPARE(left->victims.count, right->victims.count);
    return order ? order < 0 : left->started_ms > right->started_ms;
}

static struct option choose_option(struct evictor *evictor, const struct preempt_settings *settings)
{
    struct node_list nodes = {0};
    struct option best = {0};

    search_by_name(evictor->cycle,
                   &(struct search){evictor->claimant, SEARCH_EVICTION, .within = NULL}, collect,
                   &nodes);

    int64_t wanted = MAXIMUM(settings->fewest, nodes.count * settings->percentage / 100);
    wanted = MAXIMUM(MINIMUM(wanted, settings->most), 1);
    for (uint32_t i = 0; wanted && i < nodes.count; i++) {
        if (best.node && best.node->in_shard != nodes.items[i]->in_shard)
            break;

        struct option option = find_option(evictor, nodes.items[i]);
        if (!option.victims.count)
            continue;
        wanted--;
        weigh(&option, evictor->cycle->time_ms);
        if (!best.node || is_better(&option, &best))
            best = option;
    }
    ARRAY_DEINIT(&nodes);
    return best;
}

bool evict_fewest(struct evictor *evictor, const struct preempt_settings *settings)
{
    struct cycle *cycle = evictor->cycle;
    struct option best = choose_option(evictor, settings);
    uint32_t mark = trial_mark(cycle);

    if (!best.node)
        return false;
    cycle->preemption_attempts++;
    ARRAY_EACH (victim, &best.victims)
        trial_evict(cycle, *victim, evictor->claimant);
    if (trial_pipeline(cycle, evictor->claimant, best.node))
        return true;
    trial_undo(cycle, mark);
    return false;
}

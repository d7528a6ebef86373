#include "core/plan/victims_in_order.h"

#include "core/cycle/trial.h"
#include "core/plan/fit.h"

bool evict_in_order(void *context, struct node *node)
{
    struct evictor *evictor = context;
    struct cycle *cycle = evictor->cycle;
    uint32_t mark = trial_mark(cycle);

    if (!evictor_has_enough_victims(evictor, node))
        return false;
    cycle->preemption_attempts += evictor->type == EVICTION_PREEMPT;

    /* Evictions change shares, and with them who is next. */
    struct heap next = {cycle->arena, evictor_victim_order, .context = evictor};
    ARRAY_EACH (victim, &evictor->victims)
        heap_push(&next, *victim);

    bool can_run;
    while (!(can_run = task_fits(cycle, evictor->claimant, node, FIT_EVENTUALLY)) && next.count)
        trial_evict(cycle, heap_pop(&next), evictor->claimant);
    if (can_run && trial_pipeline(cycle, evictor->claimant, node))
        return true;
    trial_undo(cycle, mark);
    evictor->refusals.is_void = true;
    return false;
}

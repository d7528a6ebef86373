#include "core/plan/rehearsal.h"

#include "core/cycle/hooks.h"
#include "core/cycle/trial.h"
#include "core/plan/place_domains.h"
#include "core/plan/turn.h"

void rehearse_end(struct cycle *cycle, struct task *task)
{
    ASSERT(status_is_charged(task->at.status));
    trial_suppose(cycle, task, (struct position){.status = TASK_RELEASING, .node = task->at.node});
}

bool rehearse_turn(struct cycle *cycle, struct job *job, const struct node_list *within)
{
    struct attempt *attempts = ARENA_ARRAY(cycle->arena, struct attempt, job->tasks.count);
    struct turns *turns = turns_create(cycle, job, false);
    struct reason *why = job->why;
    uint32_t mark = trial_mark(cycle);

    for (uint32_t i = 0; i < job->tasks.count; i++) {
        ASSERT(!job->tasks.items[i]->pod.gated);
        attempts[i] = job->tasks.items[i]->attempt;
    }
    if (turns->parts.count && turns->by_domain)
        place_in_domains(cycle, job, &turns->parts, &turns->may_try_again);
    else if (turns->parts.count)
        place_tasks(cycle, &turns->parts.items[0].work, turns->parts.items[0].sub_job, within);
    for (uint32_t i = 0; i < job->tasks.count; i++)
        job->tasks.items[i]->attempt = attempts[i];
    job->why = why;
    return trial_mark(cycle) > mark &&
           (!job_is_gang(job) || job_has_minimums(job, COUNTED_PIPELINED));
}

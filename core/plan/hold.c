#include "core/plan/hold.h"

#include "core/cycle/trial.h"
#include "core/search/search.h"

/* Terminating pods still hold their ports and still repel, so a filter can keep failing on the
 * very node where room is being made. Evicting elsewhere meanwhile would be to no purpose. */
bool task_awaits_its_victims(struct cycle *cycle, const struct task *task)
{
    struct node *nominated = task_nominated_node(cycle, task);
    const struct complaint *complaint = nominated ? node_complaint(cycle, task, nominated) : NULL;

    if (!complaint || complaint->grade != COMPLAINT_RESOLVABLE)
        return false;
    ARRAY_EACH (other, &nominated->tasks)
        if ((*other)->at.status == TASK_RELEASING && (*other)->at.in_view &&
            ((*other)->pod.disrupted || (*other)->stored->intents)) {
            cycle_overrule(cycle, task->job, &(struct reason){.code = REASON_AWAITING_ROOM});
            return true;
        }
    return false;
}

/* A plan holds only if every task keeps to its node. One without evictions needs no nominations
 * while allocate is still to come, which will place its tasks afresh. */
void nominate_all(struct cycle *cycle, uint32_t mark)
{
    bool binding = cycle->has_allocated;

    for (uint32_t i = mark; i < trial_mark(cycle); i++)
        binding |= cycle->steps.items[i].after.status == TASK_RELEASING;
    for (uint32_t i = mark; binding && i < trial_mark(cycle); i++) {
        struct task *task = cycle->steps.items[i].task;

        task->at.nominate = task->at.status == TASK_PIPELINED;
    }
}

void withdraw_promises(struct cycle *cycle, const struct job *job, task_test *test)
{
    if (!job->members.by_status[TASK_PIPELINED])
        return;

    struct task_list tasks = tasks_where(cycle, job, test);
    ARRAY_EACH (task, &tasks)
        trial_withdraw(cycle, *task);
}

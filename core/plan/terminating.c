#include "core/plan/terminating.h"

#include "core/base/timestamp.h"
#include "core/cycle/trial.h"
#include "core/plan/history.h"

/* A grace period up to this long is waited out, with some slack for the kubelet. */
#define LONGEST_GRACE_MS HOUR_MS
#define SLACK_MS (2 * MINUTE_MS)
/* A pod with a longer one is given this long, since most exit well before they must. */
#define PATIENCE_MS (10 * MINUTE_MS)

bool task_is_slow_to_go(const struct task *task)
{
    return task->pod.grace_ms > LONGEST_GRACE_MS;
}

/* It may be too early while it is still ahead, which only costs a cycle. */
static int64_t overdue_ms(struct cycle *cycle, const struct task *task)
{
    const struct pod *pod = &task->pod;
    int64_t allowed_ms = task_is_slow_to_go(task) ? PATIENCE_MS : pod->grace_ms + SLACK_MS;
    int64_t began_ms = task->evicted_ms ? task->evicted_ms : cycle->time_ms;

    if (pod->deleted_ms != TIME_NEVER)
        began_ms = pod->deleted_ms - pod->grace_ms;
    /* That is by the API server's clock. If ours is ahead, each victim would be overdue at once. */
    if (task->job && began_ms + allowed_ms <= cycle->time_ms)
        began_ms = MAXIMUM(began_ms, history_last_eviction_ms(cycle, task->job));
    return began_ms + allowed_ms;
}

void terminating_open(struct cycle *cycle)
{
    if (!cycle->model->tasks_in_transit)
        return;
    ARRAY_EACH (node, &cycle->columns->nodes)
        if (tally_get(&(*node)->releasing, DIMENSION_PODS))
            ARRAY_EACH (task, &(*node)->tasks)
                if ((*task)->at.status == TASK_RELEASING)
                    ARENA_PUSH(cycle->arena, &cycle->terminating, *task);
    ARRAY_EACH (task, &cycle->terminating)
        if (overdue_ms(cycle, *task) <= cycle->time_ms)
            trial_reconsider(cycle, *task, (*task)->at.in_view, true);
}

void terminating_set_alarm(struct cycle *cycle)
{
    ARRAY_EACH (task, &cycle->terminating)
        if (tally_get(&(*task)->at.node->pipelined, DIMENSION_PODS))
            cycle_wake_at(cycle, overdue_ms(cycle, *task));
}

void terminating_suppose_gone(struct cycle *cycle)
{
    ARRAY_EACH (task, &cycle->terminating)
        if (cycle->view_follows && (*task)->at.in_view && !(*task)->at.overdue)
            trial_reconsider(cycle, *task, false, false);
}

bool node_has_overdue_pod(const struct node *node)
{
    ARRAY_EACH (task, &node->tasks)
        if ((*task)->at.overdue)
            return true;
    return false;
}

#include "core/plan/tasks.h"

#include "core/cycle/hooks.h"
#include "core/cycle/trial.h"

static int by_task_order(const void *context, const void *left, const void *right)
{
    (void)context;
    return task_order(left, right);
}

struct heap task_heap(struct cycle *cycle, const struct job *job, task_test *test)
{
    uint32_t pending = (uint32_t)job->members.by_status[TASK_PENDING];
    struct heap heap = {cycle->arena, by_task_order,
                        .items = ARENA_ARRAY(cycle->arena, void *, pending), .capacity = pending};
    uint32_t count = 0;

    ARRAY_EACH (task, &job->tasks)
        if ((*task)->at.status == TASK_PENDING && test(*task))
            heap.items[count++] = *task;
    /* An order that depends on history must not reach a heap. */
    if (!job->tasks_are_sorted || cycle->request->plain)
        tasks_sort_by_name(heap.items, count);
    while (heap.count < count)
        heap_push(&heap, heap.items[heap.count]);
    return heap;
}

struct task_list tasks_where(struct cycle *cycle, const struct job *job, task_test *test)
{
    struct task_list tasks = {0};

    ARRAY_EACH (task, &job->tasks)
        if (test(*task))
            ARENA_PUSH(cycle->arena, &tasks, *task);
    ARRAY_SORT(&tasks, task_name_order);
    return tasks;
}

void withdraw_tasks(struct cycle *cycle, const struct job *job, task_test *test)
{
    if (!job->members.by_status[TASK_ALLOCATED] && !job->members.by_status[TASK_PIPELINED])
        return;

    struct task_list tasks = tasks_where(cycle, job, test);
    ARRAY_EACH (task, &tasks)
        trial_withdraw(cycle, *task);
}

bool task_is_ungated(const struct task *task)
{
    return !task->pod.gated;
}

bool task_needs_room(const struct task *task)
{
    return !task->pod.shape->best_effort && (!task->pod.gated || task->pod.queue_gated);
}

bool task_needs_no_room(const struct task *task)
{
    return task->pod.shape->best_effort && !task->pod.gated;
}

static bool have_same_claims(const struct mounts *left, const struct mounts *right)
{
    bool same = left->count == right->count;

    for (uint32_t i = 0; same && i < left->count; i++)
        same = left->items[i].claim == right->items[i].claim;
    return same;
}

bool tasks_are_alike(const struct task *left, const struct task *right)
{
    return left->pod.shape == right->pod.shape && left->pod.inter_pod == right->pod.inter_pod &&
           have_same_claims(&left->pod.mounts, &right->pod.mounts);
}

bool task_is_promised_a_slot(const struct task *task)
{
    return task->at.status == TASK_PIPELINED && task->pod.shape->best_effort;
}

bool task_is_allocated(const struct task *task)
{
    return task->at.status == TASK_ALLOCATED;
}

bool task_is_held(const struct task *task)
{
    return task->at.held;
}

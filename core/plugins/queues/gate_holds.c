#include "core/plugins/queues/gate_holds.h"

struct gate_holds {
    struct arena *arena;
    int128 **by_queue;
    bool **passed; /* Pods that are still gated, by job slot and task slot. */
};

/* A victim that once came through the gate holds nothing, or evicting it would free no quota. */
static bool waits_past_gate(const struct task *task)
{
    return task->pod.wants_queue_gate && !task->pod.gated && task->pod.status == TASK_PENDING;
}

static bool has_passed(const struct gate_holds *holds, const struct task *task)
{
    return holds->passed[task->job->slot] && holds->passed[task->job->slot][task->job_slot];
}

static void hold(struct gate_holds *holds, const struct task *task, int times)
{
    row_add(holds->by_queue[task->job->queue->index], task_request(task), times);
}

struct gate_holds *gate_holds_create(struct cycle *cycle)
{
    struct gate_holds *holds = ARENA_NEW(cycle->arena, struct gate_holds);

    holds->arena = cycle->arena;
    holds->by_queue = ARENA_ARRAY(cycle->arena, int128 *, cycle->queues.count);
    holds->passed = ARENA_ARRAY(cycle->arena, bool *, cycle->model->jobs.count);
    for (uint32_t i = 0; i < cycle->queues.count; i++)
        holds->by_queue[i] = row_of_zeros(cycle);
    ARRAY_EACH (job, &cycle->waiting)
        ARRAY_EACH (task, &(*job)->tasks)
            if ((*task)->at.status == TASK_PENDING && waits_past_gate(*task))
                hold(holds, *task, 1);
    return holds;
}

int128 gate_holds_of_others(const struct gate_holds *holds, const struct task *task,
                            const struct amount *wanted)
{
    bool holds_some =
        has_passed(holds, task) || (task->at.status == TASK_PENDING && waits_past_gate(task));

    return holds->by_queue[task->job->queue->index][wanted->dimension] -
           (holds_some ? wanted->value : 0);
}

void gate_holds_pass(struct gate_holds *holds, const struct task *task)
{
    bool **passed = &holds->passed[task->job->slot];

    if (!task->pod.wants_queue_gate || !task->pod.queue_gated || has_passed(holds, task))
        return;
    if (!*passed)
        *passed = ARENA_ARRAY(holds->arena, bool, task->job->tasks.count);
    (*passed)[task->job_slot] = true;
    hold(holds, task, 1);
}

void gate_holds_charge(struct gate_holds *holds, const struct task *task, int times)
{
    if (waits_past_gate(task))
        hold(holds, task, -times);
}

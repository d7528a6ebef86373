#include "core/cycle/trial.h"

/* Moves the task, and tells every plugin if that charges or credits its job. */
static bool move(struct cycle *cycle, struct task *task, struct position to)
{
    const struct position from = task->at;
    bool accepted = true;

    task_move(cycle->model, task, to);
    if (status_is_charged(from.status) == status_is_charged(to.status))
        return true;
    ARRAY_EACH (policy, &cycle->policies) {
        if (status_is_charged(to.status))
            EACH_PARTICIPANT (*policy, HOOK_PLACED)
                accepted &= self->plugin->placed(self, task, to.node);
        else
            EACH_PARTICIPANT (*policy, HOOK_REMOVED)
                self->plugin->removed(self, task, from.node);
    }
    return accepted;
}

static bool step(struct cycle *cycle, struct task *task, struct position to,
                 const struct task *claimant)
{
    ARRAY_PUSH(&cycle->steps,
               {task, task->at, to, claimant, cycle->action, ++cycle->last_step_serial});
    return move(cycle, task, to);
}

bool trial_place(struct cycle *cycle, struct task *task, struct position to)
{
    uint32_t mark = trial_mark(cycle);

    ASSERT(task->at.status == TASK_PENDING && to.node->index != NOT_LISTED);
    TRACE(placing, cycle, task, to.node);
    if (!step(cycle, task, to, NULL)) {
        trial_undo(cycle, mark);
        return false;
    }
    task->attempt = (struct attempt){cycle->verdict.cycle, to.status, to.node->index};
    return true;
}

bool trial_allocate(struct cycle *cycle, struct task *task, struct node *node)
{
    return trial_place(cycle, task,
                       (struct position){TASK_ALLOCATED, node, .in_view = cycle->view_follows});
}

bool trial_pipeline(struct cycle *cycle, struct task *task, struct node *node)
{
    return trial_place(cycle, task,
                       (struct position){TASK_PIPELINED, node, .in_view = cycle->view_follows});
}

void trial_evict(struct cycle *cycle, struct task *victim, struct task *claimant)
{
    ASSERT(victim->at.status == TASK_BOUND || victim->at.status == TASK_RUNNING);
    TRACE(evicting, cycle, victim, claimant);
    step(cycle, victim,
         (struct position){TASK_RELEASING, victim->at.node,
                           .in_view = victim->at.in_view && !cycle->view_follows},
         claimant);
}

void trial_reprieve(struct cycle *cycle, struct task *victim, struct position before)
{
    ASSERT(victim->at.status == TASK_RELEASING && status_holds(before.status));
    step(cycle, victim, before, NULL);
}

void trial_reconsider(struct cycle *cycle, struct task *terminating, bool in_view, bool overdue)
{
    ASSERT(terminating->at.status == TASK_RELEASING);
    step(cycle, terminating,
         (struct position){TASK_RELEASING, terminating->at.node, in_view, .overdue = overdue},
         NULL);
}

void trial_mark_binding(struct cycle *cycle, struct task *task)
{
    struct position binding = task->at;

    /* Or it is Binding already, by an earlier term's decision that is being repeated. */
    ASSERT(task->at.status == TASK_ALLOCATED || task->unconfirmed);
    binding.status = TASK_BINDING;
    step(cycle, task, binding, NULL);
}

void trial_suppose(struct cycle *cycle, struct task *task, struct position to)
{
    step(cycle, task, to, NULL);
}

void trial_withdraw(struct cycle *cycle, struct task *task)
{
    if (task->at.status == TASK_BINDING)
        ARRAY_EACH (decision, &cycle->verdict.decisions)
            if (decision->type == DECISION_BIND && decision->uid == task_uid(task))
                decision->type = DECISION_UNKNOWN; /* Closing drops it. */
    step(cycle, task, position_of(TASK_PENDING, NULL), NULL);
}

void trial_undo(struct cycle *cycle, uint32_t mark)
{
    ASSERT(mark <= trial_mark(cycle));
    while (cycle->steps.count > mark) {
        const struct step *last = &cycle->steps.items[--cycle->steps.count];

        move(cycle, last->task, last->before);
    }
}

struct step_list trial_save(struct cycle *cycle, uint32_t mark)
{
    uint32_t count = trial_mark(cycle) - mark;

    if (!count)
        return (struct step_list){0};
    return (struct step_list){
        arena_copy(cycle->arena, cycle->steps.items + mark, count * sizeof(struct step)), count,
        count};
}

bool trial_redo(struct cycle *cycle, const struct step_list *placements)
{
    uint32_t mark = trial_mark(cycle);

    ARRAY_EACH (placement, placements)
        if (!trial_place(cycle, placement->task, placement->after)) {
            trial_undo(cycle, mark);
            return false;
        }
    return true;
}

/* What undoing the steps before `end` will change, like jobs_prefetch(). */
PREFETCHING void steps_prefetch(const struct step *steps, uint32_t end)
{
    if (end < 12)
        return;
    memory_prefetch(steps[end - 12].task, sizeof(struct task));
    memory_prefetch(steps[end - 12].after.node, sizeof(struct node));

    const struct task *task = steps[end - 8].task;
    memory_prefetch(task->job, sizeof(struct job));
    memory_prefetch(task->role, sizeof(struct role));
    memory_prefetch(task->sub_job, sizeof(struct sub_job));
    task = steps[end - 4].task;
    if (task->job) {
        memory_prefetch(task->job->charged.values, 1);
        memory_prefetch(task->job->pending.values, 1);
    }
    if (task->at.node) {
        memory_prefetch(task->at.node->used.values, 1);
        memory_prefetch(task->at.node->tasks.items, 1);
    }
}

void trial_restore(struct cycle *cycle)
{
    while (cycle->steps.count) {
        const struct step *last = &cycle->steps.items[--cycle->steps.count];

        steps_prefetch(cycle->steps.items, cycle->steps.count);
        /* The step that placed it comes before the one that bound it, and undoes both. */
        if (last->after.status != TASK_BINDING)
            task_move(cycle->model, last->task, last->before);
    }
}

#include "core/plan/place.h"

#include "core/cycle/hooks.h"
#include "core/cycle/reach.h"
#include "core/cycle/trial.h"
#include "core/plan/fit.h"

static bool has_failed(const struct work *work, const struct role *role)
{
    ARRAY_EACH (failed, &work->failed_roles)
        if (*failed == role)
            return true;
    return false;
}

/* Whether the tasks that are left could still make the job ready, after one has found no node. */
static bool is_worth_going_on(const struct work *work, const struct sub_job *sub_job)
{
    const struct job *job = work->job;
    int32_t hopeful =
        members_count(&job->members, COUNTED_PLACED) + job->members.by_status[TASK_PENDING];

    if (job->group.minimum == job->members.total || sub_job->minimum >= sub_job->members.total)
        return false;
    if (job->group.sub_policies.count)
        return true;
    ARRAY_EACH (role, &work->failed_roles) {
        if (job_counts_roles(job) &&
            members_count(&(*role)->members, COUNTED_READY) < (*role)->minimum)
            return false;
        hopeful -= (*role)->members.by_status[TASK_PENDING];
    }
    return job_counts_roles(job) || hopeful >= job->group.minimum;
}

static void open_queue_gate(struct cycle *cycle, const struct task *task)
{
    if (!cycle->settings->queue_admission_gates || !task->pod.wants_queue_gate ||
        task->stored->intents)
        return;
    ARRAY_EACH (decision, &cycle->verdict.decisions)
        if (decision->type == DECISION_UNGATE && decision->uid == task_uid(task))
            return;
    cycle_decide(cycle, DECISION_UNGATE, task->job, task);
}

static bool is_allowed(struct cycle *cycle, const struct work *work, struct task *task)
{
    struct reason why;

    if (!work->ignores_quota && !task_is_allocatable(cycle, task, &why)) {
        cycle_refuse(cycle, work->job, task, &why);
        return false;
    }
    if (task->pod.gated)
        open_queue_gate(cycle, task);
    return !task->pod.gated && !(*task->role->name && has_failed(work, task->role));
}

static void refuse_placement(struct cycle *cycle, struct task *task)
{
    cycle_refuse(
        cycle, task->job, task,
        &(struct reason){REASON_PLUGIN, "reservation", .detail = "a placement was not accepted"});
}

static void follow_placement(struct cycle *cycle, struct reach *reach, const struct node *node)
{
    if (reach->specified)
        reach->running_anchor =
            domain_common(reach->running_anchor, domains_leaf(domains_get(cycle->model), node));
}

static void place_each(struct cycle *cycle, struct work *work, struct sub_job *sub_job,
                       const struct node_list *within)
{
    for (struct task *task; (task = heap_pop(&work->tasks));) {
        struct reason why = {0};

        if (!is_allowed(cycle, work, task))
            continue;

        struct node *node = task_passes_pre_filter(cycle, task, &why)
                                ? task_find_node(cycle, task, within,
                                                 cycle_wants_reason(cycle, task->job) ? &why : NULL)
                                : NULL;
        if (!node) {
            cycle_refuse(cycle, work->job, task, &why);
            if (!has_failed(work, task->role))
                ARENA_PUSH(cycle->arena, &work->failed_roles, task->role);
            if (!is_worth_going_on(work, sub_job))
                return;
        } else if (!(node_has_idle_room(cycle, task, node) ? trial_allocate(cycle, task, node)
                                                           : trial_pipeline(cycle, task, node))) {
            refuse_placement(cycle, task);
        } else if (sub_job_is_ready(work->job, sub_job)) {
            return;
        } else {
            follow_placement(cycle, &sub_job->reach, node);
        }
    }
}

void place_tasks(struct cycle *cycle, struct work *work, struct sub_job *sub_job,
                 const struct node_list *within)
{
    sub_job->reach.running_anchor = sub_job->reach.anchor;
    place_each(cycle, work, sub_job, within);
    sub_job->reach.running_anchor = NULL;
}

bool place_best_effort(struct cycle *cycle, struct task *task)
{
    struct reason why;
    struct node *node =
        task_passes_pre_filter(cycle, task, &why)
            ? search_best(cycle,
                          &(struct search){task, SEARCH_FILTERS, nodes_in_reach(cycle, task)}, &why)
            : NULL;

    if (!node)
        cycle_refuse(cycle, task->job, task, &why);
    else if (!trial_allocate(cycle, task, node))
        refuse_placement(cycle, task);
    return task->at.status == TASK_ALLOCATED;
}

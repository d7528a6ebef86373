#include "core/plan/place.h"

#include "core/cycle/hooks.h"
#include "core/cycle/reach.h"
#include "core/cycle/trial.h"
#include "core/plan/fit.h"

/* A pod that failed stands for the others of its role, if they are like it. Beyond a few kinds of
 * failed pod, trying is cheaper than comparing. */
enum {
    FAILED_KINDS_LIMIT = 32
};

static bool one_like_it_failed(const struct work *work, const struct task *task)
{
    ARRAY_EACH (failed, &work->failed)
        if ((*failed)->role == task->role && tasks_are_alike(*failed, task))
            return true;
    return false;
}

static bool is_first_of_its_role(const struct work *work, struct task *const *failed)
{
    for (struct task *const *earlier = work->failed.items; earlier < failed; earlier++)
        if ((*earlier)->role == (*failed)->role)
            return false;
    return true;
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
    ARRAY_EACH (failed, &work->failed) {
        const struct role *role = (*failed)->role;

        if (job_counts_roles(job) && members_count(&role->members, COUNTED_READY) < role->minimum)
            return false;
        if (is_first_of_its_role(work, failed))
            hopeful -= role->members.by_status[TASK_PENDING];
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
    return !task->pod.gated && !(*task->role->name && one_like_it_failed(work, task));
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

        struct node *node =
            task_passes_pre_filter(cycle, task, &why)
                ? task_find_node(cycle, task, within, work->starts_now ? FIT_NOW : FIT_EVENTUALLY,
                                 cycle_wants_reason(cycle, task->job) ? &why : NULL)
                : NULL;
        if (!node) {
            cycle_refuse(cycle, work->job, task, &why);
            if (work->failed.count < FAILED_KINDS_LIMIT && !one_like_it_failed(work, task))
                ARENA_PUSH(cycle->arena, &work->failed, task);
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
    struct node *node = task_passes_pre_filter(cycle, task, &why)
                            ? search_best(cycle,
                                          &(struct search){task, SEARCH_FILTERS,
                                                           .within = nodes_in_reach(cycle, task)},
                                          &why)
                            : NULL;

    if (!node)
        cycle_refuse(cycle, task->job, task, &why);
    else if (!trial_allocate(cycle, task, node))
        refuse_placement(cycle, task);
    return task->at.status == TASK_ALLOCATED;
}

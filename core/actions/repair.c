#include "core/actions/repair.h"

#include "core/cycle/gang_tag.h"
#include "core/cycle/hooks.h"
#include "core/cycle/trial.h"
#include "core/plan/commit.h"
#include "core/plan/turn.h"

/* It is not in any conf, and only lends its name to decisions. */
static const struct action repair_action = {.name = "repair"};

/* A bind of an earlier term may yet land, so its pod can only be sent to the same node. */
static bool can_be_bound_again(const struct task *task)
{
    return task->unconfirmed && task->at.status == TASK_BINDING &&
           task->at.node->index != NOT_LISTED;
}

/* Another replica may have led since that bind was decided, and given its room away. The bind
 * has then long expired. */
static bool has_lost_its_room(struct cycle *cycle, const struct task *task)
{
    ARRAY_EACH (amount, task_request(task))
        if (amount->value > 0 &&
            columns_get(cycle->columns, amount->dimension)->idle[task->at.node->index] < 0)
            return true;
    ARRAY_EACH (instance, &job_policy(task->job)->instances)
        if ((*instance)->plugin->lost_assignment &&
            (*instance)->plugin->lost_assignment(*instance, task))
            return true;
    return false;
}

static void report_partly_bound(struct cycle *cycle, struct job *job)
{
    struct reason why = {REASON_PARTLY_BOUND, .needed = job->group.minimum,
                         .available = members_count(&job->members, COUNTED_PLACED), .detail = ""};

    if (job->why) {
        job->why->minimum = 0;
        why.detail = reason_sentence(cycle->arena, job->why);
        why.nodes = job->why->nodes;
    }
    cycle_overrule(cycle, job, &why);
}

static bool has_nominated_pod(const struct job *job)
{
    ARRAY_EACH (task, &job->tasks)
        if ((*task)->nominated && (*task)->at.status == TASK_PENDING)
            return true;
    return false;
}

/* A claimant that was cut takes idle room if there is any. Otherwise it is left as it was, so that
 * its promise is restored. */
static void place_the_rest(struct cycle *cycle, struct job *job)
{
    bool is_claimant = has_nominated_pod(job);
    int32_t binding = job->members.by_status[TASK_BINDING];
    uint32_t mark = trial_mark(cycle);

    if (!job_has_minimums(job, COUNTED_READY)) {
        struct turns *turns = turns_create(cycle, job, true);

        ARRAY_EACH (part, &turns->parts)
            part->work.starts_now = is_claimant;
        take_turn(cycle, turns);
    }
    if (!job_has_minimums(job, COUNTED_PLACED))
        backfill_job(cycle, job);
    if (is_claimant && job->members.by_status[TASK_BINDING] == binding)
        trial_undo(cycle, mark);
}

static void repair(struct cycle *cycle, struct job *job)
{
    struct task_list unconfirmed = tasks_where(cycle, job, can_be_bound_again);

    if (job_is_pending(job)) {
        tell_enqueued(cycle, job);
        cycle_set_phase(cycle, job, DECISION_ENQUEUE, PHASE_INQUEUE);
    }
    ARRAY_EACH (task, &unconfirmed) {
        if (has_lost_its_room(cycle, *task))
            trial_withdraw(cycle, *task);
        else
            commit_bind(cycle, *task);
    }
    place_the_rest(cycle, job);
    if (job->members.by_status[TASK_ALLOCATED] || !job_has_minimums(job, COUNTED_PLACED))
        report_partly_bound(cycle, job);
}

static int by_job_order(const void *cycle, const void *left, const void *right)
{
    return job_order_by(((const struct cycle *)cycle)->global, left, right);
}

static bool may_be_cut(const struct job *job)
{
    const int32_t *count = job->members.by_status;
    bool has_landed = count[TASK_BOUND] + count[TASK_RUNNING] + count[TASK_SUCCEEDED] > 0;
    bool is_binding = count[TASK_BINDING] > 0;

    if (!has_landed && !is_binding)
        return false;
    return ((has_landed && is_binding) || !job_has_minimums(job, COUNTED_PLACED)) &&
           job_is_gang(job);
}

void repair_gangs(struct cycle *cycle)
{
    struct job_list cut = {0};

    ARRAY_EACH (job, &cycle->waiting)
        if (may_be_cut(*job) && gang_is_cut(cycle, *job))
            ARENA_PUSH(cycle->arena, &cut, *job);
    sort_pointers(cut.items, cut.count, by_job_order, cycle);
    cycle->action = &repair_action;
    ARRAY_EACH (job, &cut)
        repair(cycle, *job);
}

static bool has_unconfirmed_bind(const struct job *job)
{
    ARRAY_EACH (task, &job->tasks)
        if ((*task)->unconfirmed)
            return true;
    return false;
}

/* An earlier term's binds count towards a gang's minimum, but may never land. Until that is known,
 * binding more of the gang could leave those pods on their own. */
static void withdraw_binds_on_credit(struct cycle *cycle)
{
    const struct job *job = NULL;
    bool in_doubt = false;

    for (uint32_t i = 0, end = trial_mark(cycle); i < end; i++) {
        const struct step step = cycle->steps.items[i];

        if (step.before.status != TASK_ALLOCATED || step.task->at.status != TASK_BINDING ||
            step.action == &repair_action)
            continue;
        if (step.task->job != job) {
            job = step.task->job;
            in_doubt = job_is_gang(job) && has_unconfirmed_bind(job);
        }
        if (in_doubt)
            trial_withdraw(cycle, step.task);
    }
}

void withdraw_split_gangs(struct cycle *cycle)
{
    withdraw_binds_on_credit(cycle);
    for (uint32_t i = 0, end = trial_mark(cycle); i < end; i++) {
        const struct step step = cycle->steps.items[i];
        const struct job *job = step.task->job;

        if (step.before.status == TASK_ALLOCATED && step.task->at.status == TASK_BINDING &&
            (job->members.pending_best_effort || job->members.by_status[TASK_PIPELINED]) &&
            !job_has_minimums(job, COUNTED_PLACED) && job_is_gang(job))
            trial_withdraw(cycle, step.task);
    }
}

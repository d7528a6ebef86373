/* decide.c - one cycle, from opening to the verdict. */
#include "core/actions/jam.h"
#include "core/actions/repair.h"
#include "core/actions/sleepers.h"
#include "core/base/text.h"
#include "core/cycle/close.h"
#include "core/cycle/trial.h"
#include "core/cycle/vector.h"
#include "core/model/phase.h"
#include "core/plan/history.h"
#include "core/plan/hold.h"
#include "core/plan/terminating.h"
#include "core/search/searcher.h"
#include "core/state/status.h"

static void tell_stage(const struct cycle *cycle, enum stage stage, const char *name, bool begins)
{
    const struct observer *observer = cycle->request->observer;

    if (observer && observer->stage)
        observer->stage(observer->context, stage, name, begins);
}

/* Opening. */

static bool has_unknown_policy(const struct queue *queue)
{
    return !text_equal(queue->policy->name, queue->policy_name);
}

/* Most queues have the parent of the one before. */
static struct queue *find_parent(const struct cycle *cycle, const struct queue *queue)
{
    const struct queue *previous = queue->index ? cycle->queues.items[queue->index - 1] : NULL;

    if (!queue->parent_name)
        return NULL;
    if (previous && previous->parent && text_equal(previous->parent->name, queue->parent_name))
        return previous->parent;
    return model_queue(cycle->model, queue->parent_name);
}

/* The one place where a policy is chosen: a job has its queue's, and a task its job's. */
static void open_queues(struct cycle *cycle, const struct policies *policies)
{
    struct stored_list queues = store_sorted(&cycle->model->store, KIND_QUEUE, NULL);

    ARRAY_EACH (policy, &policies->all)
        (*policy)->in_use = *policy == cycle->global;
    ARRAY_EACH (stored, &queues) {
        struct queue *queue = (*stored)->queue;

        queue->index = cycle->queues.count;
        queue->parent = find_parent(cycle, queue);
        queue->policy = policies_choose(policies, queue->policy_name);
        queue->policy->in_use = true;
        ARENA_PUSH(cycle->arena, &cycle->queues, queue);
        if (has_unknown_policy(queue))
            cycle_warn(cycle, *stored, "UnknownSchedulerPolicy",
                       arena_printf(cycle->arena,
                                    "there is no policy \"%s\", so the global conf applies",
                                    queue->policy_name));
    }
    ARRAY_EACH (policy, &policies->all)
        if ((*policy)->in_use)
            ARENA_PUSH(cycle->arena, &cycle->policies, *policy);
}

static void open_jobs(struct cycle *cycle, const struct policies *policies)
{
    roster_review(cycle->model,
                  sleep_is_allowed(cycle, policies->sequence.items, policies->sequence.count));
    cycle->sorted_active = cycle->model->active.count;
    JOBS_EACH (job, cycle_active_jobs(cycle))
        if ((*job)->queue && job_is_waiting(*job) && !(*job)->stored->object.fault)
            ARENA_PUSH(cycle->arena, &cycle->waiting, *job);
    if (cycle->request->plain)
        job_list_sort(&cycle->waiting);
    cycle_list_waiting_by_queue(cycle);
}

/* Enough, as a rule, to place all that waits. */
static void reserve_logs(struct cycle *cycle)
{
    size_t tasks = cycle->model->pending_tasks;
    size_t phases = 2 * (size_t)cycle->waiting.count;

    ARRAY_RESERVE(&cycle->steps, 2 * tasks);
    ARRAY_RESERVE(&cycle->phase_steps, phases);
    ARRAY_RESERVE(&cycle->verdict.decisions, tasks + phases);
    ARRAY_RESERVE(&cycle->subjects, tasks + phases);
}

static void open_plugins(struct cycle *cycle)
{
    ARRAY_EACH (policy, &cycle->policies)
        ARRAY_EACH (instance, &(*policy)->instances) {
            (*instance)->cycle = cycle;
            cycle->view_follows |= (*instance)->plugin->follows_pod_view;
            cycle->asks_outside |= (*instance)->plugin->asks_outside;
        }
    ARRAY_EACH (policy, &cycle->policies)
        ARRAY_EACH (instance, &(*policy)->instances) {
            const struct plugin *plugin = (*instance)->plugin;

            tell_stage(cycle, STAGE_PLUGIN_OPEN, plugin->name, true);
            (*instance)->state = plugin->open ? plugin->open(*instance) : NULL;
            tell_stage(cycle, STAGE_PLUGIN_OPEN, plugin->name, false);
        }
}

static void open_cycle(struct cycle *cycle, struct core *core)
{
    tell_stage(cycle, STAGE_OPEN, "", true);
    columns_refresh(cycle->model);
    searcher_open(cycle->searcher, cycle->columns);
    open_queues(cycle, core->policies);
    open_jobs(cycle, core->policies);
    reserve_logs(cycle);
    open_plugins(cycle);
    tell_stage(cycle, STAGE_OPEN, "", false);
    TRACE(opened, cycle);
}

/* Closing. */

static void measure(struct cycle *cycle)
{
    double short_jobs = 0;

    ARRAY_EACH (job, &cycle->waiting)
        short_jobs += job_is_short(*job);
    cycle_gauge(cycle, (struct gauge){"unschedule_job_count", .value = short_jobs});
    cycle_gauge(cycle, (struct gauge){"total_preemption_attempts",
                                      .value = (double)cycle->preemption_attempts});
    if (cycle->preemption_victims >= 0)
        cycle_gauge(cycle, (struct gauge){"pod_preemption_victims",
                                          .value = (double)cycle->preemption_victims});
    ARRAY_EACH (queue, &cycle->queues)
        cycle_gauge(cycle, (struct gauge){"queue_policy_unknown", (*queue)->name,
                                          .value = has_unknown_policy(*queue)});
    /* The global conf comes first, and has the last word. */
    for (uint32_t i = cycle->policies.count; i-- > 0;)
        ARRAY_EACH (instance, &cycle->policies.items[i]->instances)
            if ((*instance)->plugin->measure)
                (*instance)->plugin->measure(*instance);
}

static void close_plugins(struct cycle *cycle)
{
    const struct observer *observer = cycle->request->observer;

    TRACE(closing, cycle);
    ARRAY_EACH (policy, &cycle->policies)
        ARRAY_EACH (instance, &(*policy)->instances) {
            const struct plugin *plugin = (*instance)->plugin;

            tell_stage(cycle, STAGE_PLUGIN_CLOSE, plugin->name, true);
            if (plugin->close)
                plugin->close(*instance);
            tell_stage(cycle, STAGE_PLUGIN_CLOSE, plugin->name, false);
        }
    if (observer && observer->gauge)
        measure(cycle);
}

static void restore(struct cycle *cycle)
{
    trial_restore(cycle);
    for (uint32_t i = cycle->phase_steps.count; i-- > 0;) {
        const struct phase_step *step = &cycle->phase_steps.items[i];

        step->job->phase = step->phase;
        step->job->stamp = step->stamp;
    }
    ARRAY_DEINIT(&cycle->steps);
    ARRAY_DEINIT(&cycle->phase_steps);
    ARRAY_DEINIT(&cycle->subjects);
    ARRAY_DEINIT(&cycle->verdict.decisions);
    table_deinit(&cycle->memory_changes);
    interner_release(&cycle->interner);
    arena_reset(cycle->arena);
}

static void run_actions(struct cycle *cycle, const struct policies *policies)
{
    const struct observer *observer = cycle->request->observer;

    terminating_open(cycle);
    /* In this order, since a gang that was cut comes before every promise, its own included. */
    repair_gangs(cycle);
    holds_restore(cycle);
    ARRAY_EACH (action, &policies->sequence) {
        if (observer && observer->proceeds && !observer->proceeds(observer->context, cycle))
            break;
        cycle->action = *action;
        tell_stage(cycle, STAGE_ACTION, (*action)->name, true);
        (*action)->run(cycle);
        tell_stage(cycle, STAGE_ACTION, (*action)->name, false);
    }
    cycle->action = NULL;
    withdraw_split_gangs(cycle);
    if (cycle->has_allocated)
        jam_note(cycle);
    terminating_set_alarm(cycle);
    history_record(cycle);
}

void core_decide(struct core *core, const struct cycle_request *request, struct buffer *verdict)
{
    struct cycle cycle = {
        .model = &core->model,
        .settings = &core->start.settings,
        .request = request,
        .time_ms = request->time_ms,
        .first_of_term = !core->progress.decided_in_term,
        .vectorised = !request->plain && VECTOR_IS_AVAILABLE(),
        .interner.pool = &core->model.pool,
        .arena = &core->cycle_arena,
        .columns = &core->model.columns,
        .searcher = core->searcher,
        .preemption_victims = -1,
        .memory = &core->memory,
        .verdict = {.cycle = core->progress.cycle + 1,
                    .digest = state_digest(core),
                    .dry_run = core->start.settings.dry_run},
    };

    if (core->policies) {
        cycle.global = core->policies->all.items[0];
        open_cycle(&cycle, core);
        run_actions(&cycle, core->policies);
        close_plugins(&cycle);
        cycle_conclude(&cycle);
    }
    verdict_pack(verdict, &cycle.verdict);
    restore(&cycle);
}

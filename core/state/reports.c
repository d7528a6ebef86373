/* reports.c - status that follows from the state, and that no decision reads.
 *
 * It is worked out when it is taken, so a condition that came and went in between costs nothing.
 *
 * The API server keeps an Event for an hour, so a waiting job's is repeated every half hour, with
 * the present amounts. Its condition is brought up to date then too, which takes a request only if
 * they have changed. */
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/model/shard.h"
#include "core/state/status.h"

#define REFRESH_MS (30 * MINUTE_MS)
/* More Events would overflow their queue. The rest wait for the next call. */
#define MOST_REFRESHED_AT_ONCE 4096

struct reporter {
    struct core *core;
    int64_t time_ms;
    write_sink *sink;
    void *context;
};

static void report_pod(const struct reporter *reporter, struct task *task, const char *waiting)
{
    const struct columns *columns = &reporter->core->model.columns;
    enum task_status attempt = task_last_attempt(task, reporter->core->progress.cycle);
    struct write *write = write_about(WRITE_STATUS, task->stored);
    const char *message = arena_copy_text(&write->arena, waiting);

    if (attempt != TASK_PENDING) {
        bool known = !columns->stale && task->attempt.node_index < columns->nodes.count;

        message = arena_printf(
            &write->arena,
            "Pod %s/%s can possibly be assigned to %s, once %sminAvailable is satisfied",
            task->pod.namespace, task_name(task),
            known ? columns->nodes.items[task->attempt.node_index]->name : "a node",
            attempt == TASK_PIPELINED ? "resource is released and " : "");
    }
    write_condition(write,
                    (struct condition){"PodScheduled", false,
                                       attempt == TASK_ALLOCATED ? "Schedulable" : "Unschedulable",
                                       message, reporter->time_ms});
    write->notice =
        (struct notice){"FailedScheduling",
                        with_decision(&write->arena, message, task->job->wait_reason->id), true};
    task->reported = true;
    task->reported_status = attempt;
    reporter->sink(reporter->context, write);
}

static void report_pods(const struct reporter *reporter, const struct job *job)
{
    struct arena *scratch = &reporter->core->scratch;
    struct task_list tasks = {0};

    ARRAY_EACH (task, &job->tasks)
        if ((*task)->at.status == TASK_PENDING && !(*task)->pod.gated && !(*task)->reported)
            ARENA_PUSH(scratch, &tasks, *task);
    ARRAY_SORT(&tasks, task_name_order);

    const char *message = tasks.count ? describe_pending_pod(scratch, job) : NULL;
    ARRAY_EACH (task, &tasks)
        report_pod(reporter, *task, message);
}

static void post(const struct reporter *reporter, const struct job *job, const char *message,
                 bool warning)
{
    struct write *event = write_about(WRITE_EVENT, job->stored);

    event->notice = (struct notice){
        "Unschedulable", with_decision(&event->arena, message, job->wait_reason->id), warning};
    reporter->sink(reporter->context, event);
}

static void post_reason(const struct reporter *reporter, const struct job *job)
{
    post(reporter, job,
         describe_group(&reporter->core->scratch, job, job->members.by_status[TASK_PENDING]), true);
}

static void announce(const struct reporter *reporter, const struct job *job)
{
    static const char *const refusals[REASON_CODE_COUNT] = {
        [REASON_QUEUE_QUOTA] = "queue resource quota insufficient: insufficient",
        [REASON_OVERCOMMITTED] = "resource in cluster is overused: overused",
        [REASON_NAMESPACE_QUOTA] = "resource quota insufficient, requested:",
    };
    struct arena *scratch = &reporter->core->scratch;
    const struct reason *reason = &job->wait_reason->reason;

    job->wait_reason->announced = true;
    job->wait_reason->refresh_ms = reporter->time_ms + REFRESH_MS;
    if (job_is_pending(job) && refusals[reason->code])
        post(reporter, job,
             arena_printf(scratch, "%s %s", refusals[reason->code], reason->resource), false);
    post_reason(reporter, job);
}

static void report_group(const struct reporter *reporter, struct job *job)
{
    struct write *write = write_about(WRITE_STATUS, job->stored);
    struct start_estimate *estimate = job->wait_reason ? &job_present_reason(job)->estimate : NULL;

    if (estimate && estimate->start_ms < reporter->time_ms)
        estimate->start_ms = 0;
    /* A controller makes no pods for a group that has not been admitted. */
    job->told_without_pods |= !job->members.total && job->wait_reason && job_is_pending(job);
    write_group_status(write, reporter->core, job, reporter->time_ms);
    reporter->sink(reporter->context, write);
}

static void report_job(const struct reporter *reporter, struct job *job)
{
    report_group(reporter, job);
    if (job->wait_reason && !job->wait_reason->announced)
        announce(reporter, job);
    /* An earlier process posted its Event, up to half an hour ago. */
    if (job->wait_reason && !job->wait_reason->refresh_ms)
        job->wait_reason->refresh_ms = reporter->time_ms + REFRESH_MS / 3;
    if (job->wait_reason)
        report_pods(reporter, job);
    arena_reset(&reporter->core->scratch);
}

static bool is_reported(const struct tally *held, uint32_t dimension)
{
    return dimension <= DIMENSION_MEMORY || tally_get(held, dimension);
}

static uint64_t hash_held(const struct dimensions *dimensions, const struct tally *held)
{
    uint64_t hash = 1;

    ARRAY_EACH (dimension, &dimensions->order) {
        const int128 amount = tally_get(held, *dimension);

        if (amount)
            hash = hash_text(dimensions->names.items[*dimension],
                             hash_bytes(&amount, sizeof(amount), hash));
    }
    return hash;
}

static void report_queue(const struct reporter *reporter, struct queue *queue,
                         const struct tally *held)
{
    const struct dimensions *dimensions = &reporter->core->model.dimensions;
    const uint64_t hash = hash_held(dimensions, held);

    if (hash == queue->reported)
        return;
    queue->reported = hash;

    struct write *write = write_about(WRITE_STATUS, queue->stored);
    struct doc *allocated = doc_open(&write->arena, &write->changes, "status.allocated");
    ARRAY_EACH (dimension, &dimensions->order) {
        if (!is_reported(held, *dimension))
            continue;

        bool in_units = dimension_counts_units(*dimension);
        struct quantity amount = {tally_get(held, *dimension) * (in_units ? 1000 : 1)};
        struct quantity_text text = quantity_format(amount, *dimension == DIMENSION_MEMORY);
        doc_add(&write->arena, allocated,
                arena_copy_text(&write->arena, dimensions->names.items[*dimension]),
                doc_of_text(arena_copy_text(&write->arena, text.text)));
    }
    reporter->sink(reporter->context, write);
}

static bool holds_any(const struct tally *held)
{
    for (uint32_t dimension = 0; dimension < held->width; dimension++)
        if (held->values[dimension])
            return true;
    return false;
}

static void report_queues(const struct reporter *reporter)
{
    struct model *model = &reporter->core->model;
    struct arena *scratch = &reporter->core->scratch;
    struct stored_list queues = store_sorted(&model->store, KIND_QUEUE, NULL);
    struct tally *own = ARENA_ARRAY(scratch, struct tally, queues.count);
    struct tally *total = ARENA_ARRAY(scratch, struct tally, queues.count);
    uint32_t *reached_from = ARENA_ARRAY(scratch, uint32_t, queues.count);

    for (uint32_t i = 0; i < queues.count; i++) {
        queues.items[i]->queue->index = i;
        tally_add_tally(scratch, &own[i], &queues.items[i]->queue->resting_held, 1);
    }
    ARRAY_EACH (job, &model->active) {
        if (!holds_any(&(*job)->charged))
            continue;

        const struct queue *queue =
            (*job)->resolved ? (*job)->queue : model_queue(model, (*job)->group.queue);

        if (queue)
            tally_add_tally(scratch, &own[queue->index], &(*job)->charged, 1);
    }
    for (uint32_t i = 0; i < queues.count; i++)
        for (const struct queue *queue = holds_any(&own[i]) ? queues.items[i]->queue : NULL;
             queue && reached_from[queue->index] != i + 1; /* Parents may form a loop. */
             queue = queue->parent_name ? model_queue(model, queue->parent_name) : NULL) {
            reached_from[queue->index] = i + 1;
            tally_add_tally(scratch, &total[queue->index], &own[i], 1);
        }
    for (uint32_t i = 0; i < queues.count; i++)
        report_queue(reporter, queues.items[i]->queue, &total[i]);
}

static void report_shard(const struct reporter *reporter, const struct stored *shard)
{
    struct write *write = write_about(WRITE_STATUS, shard);
    struct arena *arena = &write->arena;
    struct text_list names = shard_nodes(&reporter->core->model, arena);
    struct doc in_use = {0};
    struct doc to_add = {0};

    ARRAY_EACH (name, &names)
        doc_push(arena, &in_use, doc_of_text(arena_copy_text(arena, *name)));
    DOC_EACH_ITEM (name, doc_path(shard->doc, "spec.nodesDesired"))
        if (!text_list_search(&names, doc_text(name)))
            doc_push(arena, &to_add, doc_copy(arena, name));
    *doc_open(arena, &write->changes, "status.nodesInUse") = in_use;
    *doc_open(arena, &write->changes, "status.nodesToAdd") = to_add;
    *doc_open(arena, &write->changes, "status.nodesToRemove") = (struct doc){0};
    reporter->sink(reporter->context, write);
}

/* No job's reason would tell the owner of a Service or of a bound pod. */
static void announce_faults(const struct reporter *reporter)
{
    struct model *model = &reporter->core->model;
    struct stored_list objects = {0};

    TABLE_EACH (struct stored, stored, &model->unannounced)
        ARENA_PUSH(&reporter->core->scratch, &objects, stored);
    table_deinit(&model->unannounced);
    ARRAY_SORT(&objects, stored_order);
    ARRAY_EACH (stored, &objects) {
        struct write *event = write_about(WRITE_EVENT, *stored);

        event->notice = (struct notice){
            "SetAside", arena_copy_text(&event->arena, (*stored)->object.fault), true};
        reporter->sink(reporter->context, event);
    }
}

static bool may_report(const struct core *core)
{
    return core->progress.leading && core->progress.decided_in_term &&
           !core->start.settings.dry_run;
}

bool core_has_reports(const struct core *core)
{
    const struct model *model = &core->model;

    return may_report(core) && (model->unreported.count || model->queues_unreported ||
                                model->warnings.count || model->unannounced.count);
}

void core_take_reports(struct core *core, int64_t time_ms, write_sink *sink, void *context)
{
    const struct reporter reporter = {core, time_ms, sink, context};
    struct model *model = &core->model;

    if (!core_has_reports(core))
        return;
    job_list_sort(&model->unreported);
    ARRAY_EACH (job, &model->unreported) {
        (*job)->awaits_report = false;
        report_job(&reporter, *job);
    }
    model->unreported.count = 0;
    if (model->queues_unreported) {
        report_queues(&reporter);
        if (shard_own(model))
            report_shard(&reporter, shard_own(model));
    }
    model->queues_unreported = false;
    ARRAY_EACH (warning, &model->warnings)
        sink(context, *warning);
    model->warnings.count = 0;
    announce_faults(&reporter);
    arena_reset(&core->scratch);
}

/* A time that is further off than any is ever set shows that the clock has been set back. */
static bool refresh_is_due(const struct job *job, int64_t time_ms)
{
    int64_t due_ms = job->wait_reason ? job->wait_reason->refresh_ms : 0;

    return due_ms && (due_ms <= time_ms || due_ms > time_ms + REFRESH_MS);
}

void core_take_refreshes(struct core *core, int64_t time_ms, write_sink *sink, void *context)
{
    const struct reporter reporter = {core, time_ms, sink, context};
    int left = may_report(core) ? MOST_REFRESHED_AT_ONCE : 0;

    ARRAY_EACH (job, &core->model.jobs) {
        if (!left || !refresh_is_due(*job, time_ms))
            continue;
        left--;
        (*job)->wait_reason->refresh_ms = time_ms + REFRESH_MS;
        report_group(&reporter, *job);
        post_reason(&reporter, *job);
        arena_reset(&core->scratch);
    }
}

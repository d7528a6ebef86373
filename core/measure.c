/* measure.c - the gauges that cost a pass over every job, and so are no part of a cycle. */
#include "core/base/timestamp.h"
#include "core/model/phase.h"
#include "core/observer.h"
#include "core/state/status.h"

static void measure_shares(struct model *model, const struct observer *observer)
{
    columns_refresh(model);
    ARRAY_EACH (entry, &model->jobs) {
        const struct job *job = *entry;
        struct gauge gauge = {"job_share", .namespace = job->stored->object.namespace,
                              .job = job->stored->object.name};

        for (uint32_t dimension = 0; dimension < job->charged.width; dimension++) {
            double total = tally_real(&model->columns.total, dimension);

            if (total > 0)
                gauge.value = MAXIMUM(gauge.value, tally_real(&job->charged, dimension) / total);
        }
        observer->gauge(observer->context, &gauge);
        gauge.name = "unschedule_task_count";
        gauge.value = job_is_short(job) ? job_shortfall(job) : 0;
        observer->gauge(observer->context, &gauge);
    }
}

struct queue_backlog {
    int64_t groups[REASON_CODE_COUNT];
    int64_t since_ms; /* 0 if every group has its minimum. */
};

/* A group that was evicted has waited only since its pods were made again. */
static int64_t waiting_since_ms(const struct job *job)
{
    int64_t since_ms = TIME_NEVER;

    ARRAY_EACH (task, &job->tasks)
        if ((*task)->at.status == TASK_PENDING)
            since_ms = MINIMUM(since_ms, (*task)->pod.created_ms);
    return since_ms == TIME_NEVER ? job->group.created_ms : since_ms;
}

static void report_backlog(const struct observer *observer, const char *queue,
                           const struct queue_backlog *backlog)
{
    observer->gauge(observer->context, &(struct gauge){"waiting_since", queue,
                                                       .value = (double)backlog->since_ms / 1e3});
    for (size_t code = 0; code < REASON_CODE_COUNT; code++)
        if (backlog->groups[code])
            observer->gauge(observer->context,
                            &(struct gauge){"waiting_groups", queue, .reason = REASON_NAMES[code],
                                            .value = (double)backlog->groups[code]});
}

/* Groups that name a queue that does not exist count under the empty name, since anyone can make
 * names up. */
static void measure_backlog(struct model *model, const struct observer *observer)
{
    struct stored_list queues = store_sorted(&model->store, KIND_QUEUE, NULL);
    struct queue_backlog *backlogs = NEW_ARRAY(struct queue_backlog, queues.count + 1);

    for (uint32_t i = 0; i < queues.count; i++)
        queues.items[i]->queue->index = i;
    ARRAY_EACH (entry, &model->jobs) {
        const struct job *job = *entry;

        if (!job->wait_reason)
            continue;

        const struct queue *queue = model_queue(model, job->group.queue);
        struct queue_backlog *backlog = &backlogs[queue ? queue->index : queues.count];
        backlog->groups[job->wait_reason->reason.code]++;
        if (job_has_minimums(job, COUNTED_PLACED))
            continue;

        int64_t since_ms = waiting_since_ms(job);
        backlog->since_ms = backlog->since_ms ? MINIMUM(backlog->since_ms, since_ms) : since_ms;
    }
    for (uint32_t i = 0; i <= queues.count; i++)
        report_backlog(observer, i < queues.count ? queues.items[i]->object.name : "",
                       &backlogs[i]);
    free(backlogs);
}

void core_measure_jobs(struct core *core, const struct observer *observer)
{
    measure_shares(&core->model, observer);
    measure_backlog(&core->model, observer);
}

#include "core/model/roster.h"

#include "core/model/model.h"
#include "core/model/phase.h"

static void activate(struct model *model, struct job *job)
{
    job->rests = false;
    job->active_slot = model->active.count;
    ARRAY_PUSH(&model->active, job);
}

static void count_resting(const struct job *job, int times)
{
    struct queue *queue = job->queue;

    if (!queue)
        return;
    tally_add_tally(NULL, &queue->resting_held, &job->charged, times);
    ARRAY_EACH (minimum, &job->group.min_resources) {
        int64_t held =
            (int64_t)MINIMUM(tally_get(&job->charged, minimum->dimension), minimum->value);

        tally_add(NULL, &queue->resting_within_minimum,
                  &(struct amounts){&(struct amount){minimum->dimension, held}, 1}, times);
    }
}

void roster_wake(struct model *model, struct job *job)
{
    if (job->cohort)
        cohort_leave(model, job);
    else
        count_resting(job, -1);
    activate(model, job);
}

static void wake_sleepers(struct model *model)
{
    struct job_list sleepers = {0};

    TABLE_EACH (const struct cohort, cohort, &model->cohorts)
        ARRAY_EACH (member, &cohort->members)
            ARRAY_PUSH(&sleepers, *member);
    /* The last of a cohort leaves it most cheaply. */
    for (uint32_t i = sleepers.count; i-- > 0;)
        roster_wake(model, sleepers.items[i]);
    ARRAY_DEINIT(&sleepers);
}

void roster_leave_queue(struct model *model, struct job *job)
{
    struct job_list *jobs = job->queue ? &job->queue->jobs : NULL;

    roster_stir(model, job);
    if (jobs) {
        jobs->items[jobs->count - 1]->queue_slot = job->queue_slot;
        ARRAY_SWAP_REMOVE(jobs, job->queue_slot);
    }
    job->queue = NULL;
    job->resolved = false;
}

void roster_add(struct model *model, struct job *job)
{
    job->slot = model->jobs.count;
    ARRAY_PUSH(&model->jobs, job);
    activate(model, job);
}

void roster_remove(struct model *model, struct job *job)
{
    roster_leave_queue(model, job);
    model->jobs.items[model->jobs.count - 1]->slot = job->slot;
    ARRAY_SWAP_REMOVE(&model->jobs, job->slot);
    model->active.items[model->active.count - 1]->active_slot = job->active_slot;
    ARRAY_SWAP_REMOVE(&model->active, job->active_slot);
}

void roster_reset(struct model *model)
{
    wake_sleepers(model);
    if (model->any_job_resolved)
        ARRAY_EACH (job, &model->jobs)
            roster_leave_queue(model, *job);
    model->any_job_resolved = false;
}

static int32_t priority_of(struct model *model, const char *class_name)
{
    const struct doc *class = store_doc(&model->store, KIND_PRIORITY_CLASS, "", class_name);
    struct stored_list classes = store_sorted(&model->store, KIND_PRIORITY_CLASS, NULL);

    for (uint32_t i = 0; !class && i < classes.count; i++)
        if (doc_boolean(doc_get(classes.items[i]->doc, "globalDefault"), false))
            class = classes.items[i]->doc;
    return model->settings->priority_classes ? doc_int32(doc_get(class, "value"), 0) : 0;
}

/* `like` is a job that has been resolved, or NULL. Neighbours usually name the same. */
static void resolve(struct model *model, struct job *job, const struct job *like)
{
    job->resolved = model->any_job_resolved = true;
    job->queue = like && like->group.queue == job->group.queue
                     ? like->queue
                     : model_queue(model, job->group.queue);
    job->priority = like && like->group.priority_class == job->group.priority_class
                        ? like->priority
                        : priority_of(model, job->group.priority_class);
    if (job->queue) {
        job->queue_slot = job->queue->jobs.count;
        ARRAY_PUSH(&job->queue->jobs, job);
    }
}

/* Nothing is to be decided or recorded about it, under any conf, and it reserves nothing. */
static bool can_rest(const struct job *job)
{
    return !job_is_waiting(job) && !job->wait_reason && !job->promised_count &&
           job_next_phase(job, true) == job->phase && job_next_phase(job, false) == job->phase &&
           !(job_runs_in_full(job) && job_lacks_min_resources(job));
}

void roster_review(struct model *model, bool lets_sleep)
{
    struct job_list *active = &model->active;
    const struct job *previous = NULL;
    uint32_t kept = 0;

    if (!lets_sleep)
        wake_sleepers(model);
    JOBS_EACH (entry, active) {
        struct job *job = *entry;

        if (!job->resolved)
            resolve(model, job, previous);
        previous = job;
        job->why = NULL;
        job->sent_back = job->held = false;
        job->overdue_node = NULL;
        job->history = NULL;
        if (job->wait_reason && !job->tasks_are_sorted)
            job_sort_tasks(job);
        job->rests = true;
        if (can_rest(job)) {
            count_resting(job, 1);
        } else if (lets_sleep && job_can_sleep(job)) {
            cohort_join(model, job);
        } else {
            job->rests = false;
            active->items[kept++] = job;
        }
    }
    active->count = kept;
    job_list_sort(active);
    for (uint32_t i = 0; i < kept; i++)
        active->items[i]->active_slot = i;
}

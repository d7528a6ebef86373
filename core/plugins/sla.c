/* sla.c - a job with a waiting time goes first, and when that time is up it is admitted and keeps
 * whatever room it finds. */
#include "core/plugins/sla.h"

#include "core/plugins/declarations.h"
#include "core/plugins/queues/durations.h"

#define WAITING_TIME "sla-waiting-time"

struct due {
    bool known;
    int64_t time_ms;
};

struct sla {
    const char *keys[2]; /* Atoms of the annotations, the stronger first. */
    int64_t default_ms;
    struct due *dues; /* By job slot. */
};

static void *sla_open(struct instance *self)
{
    struct cycle *cycle = self->cycle;
    struct sla *sla = ARENA_NEW(cycle->arena, struct sla);

    *sla = (struct sla){
        .keys = {intern_text(&cycle->interner, "volcano.sh/" WAITING_TIME),
                 intern_text(&cycle->interner, WAITING_TIME)},
        .default_ms = positive_duration_ms(doc_text(doc_get(self->arguments, WAITING_TIME))),
        .dues = ARENA_ARRAY(cycle->arena, struct due, cycle->model->jobs.count),
    };
    return sla;
}

static int64_t waiting_time_ms(const struct sla *sla, const struct job *job)
{
    for (size_t i = 0; i < COUNT_OF(sla->keys); i++) {
        int64_t waiting_ms =
            positive_duration_ms(labels_find(job->group.annotations, sla->keys[i]));

        if (waiting_ms)
            return waiting_ms;
    }
    return sla->default_ms;
}

/* TIME_NEVER for a job without a waiting time. */
static int64_t due_ms(struct sla *sla, const struct job *job)
{
    struct due *due = &sla->dues[job->slot];

    if (!due->known) {
        int64_t waiting_ms = waiting_time_ms(sla, job);

        *due = (struct due){true, waiting_ms ? job->group.created_ms + waiting_ms : TIME_NEVER};
    }
    return due->time_ms;
}

int64_t sla_due_ms(const struct job *job)
{
    const struct instance *self = policy_plugin(job_policy(job), &sla_plugin);

    return self ? due_ms(self->state, job) : TIME_NEVER;
}

static int sla_job_order(struct instance *self, const struct job *left, const struct job *right)
{
    int64_t left_ms = due_ms(self->state, left);
    int64_t right_ms = due_ms(self->state, right);

    return COMPARE(left_ms, right_ms);
}

static enum vote sla_job_pipelined(struct instance *self, const struct job *job)
{
    return self->cycle->time_ms >= due_ms(self->state, job) ? VOTE_PERMIT : VOTE_ABSTAIN;
}

static enum vote sla_enqueueable(struct instance *self, const struct job *job, struct reason *why)
{
    (void)why;
    return sla_job_pipelined(self, job);
}

static void sla_close(struct instance *self)
{
    ARRAY_EACH (entry, &self->cycle->waiting) {
        const struct job *job = *entry;
        bool waits = job_is_pending(job) || job->members.by_status[TASK_PENDING];

        if (waits && due_ms(self->state, job) != TIME_NEVER)
            cycle_wake_at(self->cycle, due_ms(self->state, job));
    }
}

const struct plugin sla_plugin = {
    .name = "sla",
    .minds_each_group = true,
    .arguments = (const struct argument[]){{WAITING_TIME, ARGUMENT_DURATION}, {0}},
    .open = sla_open,
    .close = sla_close,
    .job_order = sla_job_order,
    .enqueueable = sla_enqueueable,
    .job_pipelined = sla_job_pipelined,
};

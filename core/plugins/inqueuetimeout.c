/* inqueuetimeout.c - an admitted job that does not start in time gives its reservation back. */
#include "core/cycle/cycle.h"
#include "core/plugins/queues/durations.h"

#define TIMEOUT "inqueue-timeout"
#define TIMEOUT_ANNOTATION "volcano.sh/" TIMEOUT

struct timeouts {
    const char *key; /* The annotation's atom. */
    int64_t default_ms;
};

static int64_t argument_ms(const struct doc *arguments)
{
    return positive_duration_ms(doc_text(doc_get(arguments, TIMEOUT)));
}

static void inqueuetimeout_check(const struct doc *arguments, struct checker *checker)
{
    if (doc_get(arguments, TIMEOUT) && !argument_ms(arguments))
        checker_report(checker, SEVERITY_ERROR, doc_get(arguments, TIMEOUT),
                       TIMEOUT " must be a positive duration, such as 90s or 5m");
}

static void *inqueuetimeout_open(struct instance *self)
{
    struct timeouts *timeouts = ARENA_NEW(self->cycle->arena, struct timeouts);

    timeouts->key = intern_text(&self->cycle->interner, TIMEOUT_ANNOTATION);
    timeouts->default_ms = argument_ms(self->arguments);
    return timeouts;
}

/* NULL if the job has none. */
static const char *annotation_of(const struct instance *self, const struct job *job)
{
    const struct timeouts *timeouts = self->state;

    return labels_find(job->group.annotations, timeouts->key);
}

/* 0 if the job has none. */
static int64_t timeout_ms(struct instance *self, const struct job *job)
{
    const struct timeouts *timeouts = self->state;
    int64_t own_ms = positive_duration_ms(annotation_of(self, job));

    return own_ms ? own_ms : timeouts->default_ms;
}

/* Finished pods count, unless a few of them are all that is left of a job that has gone. */
static bool has_started(const struct job *job)
{
    const int32_t *count = job->members.by_status;
    int32_t finished = count[TASK_SUCCEEDED] + count[TASK_FAILED];

    return count[TASK_BINDING] || count[TASK_BOUND] || count[TASK_RUNNING] || count[TASK_UNKNOWN] ||
           job->members.releasing_on_node ||
           (finished && (finished >= job->group.minimum || finished < job->members.total));
}

/* How long after its admission the job may wait, or 0 if it is not being timed. One that has been
 * promised room gets twice the time, so that evictions for it are not in vain. */
static int64_t allowance_ms(struct instance *self, const struct job *job, bool promised)
{
    if (job->phase != PHASE_INQUEUE || job->stamp.type != STAMP_ENQUEUED || has_started(job))
        return 0;
    return timeout_ms(self, job) * (promised ? 2 : 1);
}

/* After an outage each job gets a try first. */
static enum vote inqueuetimeout_dequeueable(struct instance *self, const struct job *job,
                                            struct reason *why)
{
    int64_t allowed_ms = allowance_ms(self, job, job->promised_count > 0);
    int64_t waited_ms = self->cycle->time_ms - job->stamp.time_ms;

    if (!allowed_ms || waited_ms <= allowed_ms || self->cycle->first_of_term)
        return VOTE_ABSTAIN;
    *why =
        (struct reason){.code = REASON_INQUEUE_TIMEOUT, .needed = waited_ms, .limit = allowed_ms};
    return VOTE_PERMIT;
}

static void set_alarm(struct instance *self, const struct job *job)
{
    struct cycle *cycle = self->cycle;
    bool promised = job->members.by_status[TASK_PIPELINED] > 0;
    int64_t allowed_ms = allowance_ms(self, job, promised);
    int64_t due_ms = job->stamp.time_ms + allowed_ms + 1;
    bool reprieved = cycle->first_of_term || (job->promised_count > 0 && !promised);

    if (allowed_ms)
        cycle_wake_at(cycle, reprieved ? MAXIMUM(due_ms, cycle->time_ms + 1) : due_ms);
}

static void check_annotation(struct instance *self, const struct job *job)
{
    const char *text = annotation_of(self, job);

    if (text && !positive_duration_ms(text))
        cycle_warn(self->cycle, job->stored, "InvalidInqueueTimeout",
                   arena_printf(self->cycle->arena,
                                "annotation " TIMEOUT_ANNOTATION
                                " is ignored: \"%s\" is not a positive duration, such as 5m",
                                text));
}

static void inqueuetimeout_close(struct instance *self)
{
    if (!switch_is_on(self->switches, SWITCH_JOB_ENQUEUED))
        return;
    ARRAY_EACH (job, &self->cycle->waiting) {
        if (job_policy(*job) == self->policy) {
            set_alarm(self, *job);
            check_annotation(self, *job);
        }
    }
}

const struct plugin inqueuetimeout_plugin = {
    .name = "inqueuetimeout",
    .arguments = (const struct argument[]){{TIMEOUT, ARGUMENT_OTHER}, {0}},
    .check = inqueuetimeout_check,
    .open = inqueuetimeout_open,
    .close = inqueuetimeout_close,
    .dequeueable = inqueuetimeout_dequeueable,
    .yield_ms = timeout_ms,
};

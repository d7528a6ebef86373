/* cycle.h - one round of deciding.
 *
 * A cycle works on the model itself and logs each step, so that closing it leaves the model as it
 * was. All that outlasts it is the verdict. */
#ifndef TEPHRA_CORE_CYCLE_CYCLE_H
#define TEPHRA_CORE_CYCLE_CYCLE_H

#include "core/cycle/policy.h"
#include "core/observer.h"

struct cycle {
    struct model *model;
    const struct settings *settings;
    const struct cycle_request *request;
    int64_t time_ms;
    bool first_of_term;
    bool onlooking;  /* An observer is asking, so an extender may only repeat what it has said. */
    bool vectorised; /* Use the widest instructions that the processor has. */

    struct interner interner; /* For atoms and selectors. */
    struct arena *arena;      /* Scratch that lasts until the cycle ends. */

    struct policy *global;
    struct policy_list policies; /* The global conf, and those that some queue uses. */
    struct queue_list queues;    /* By name. */
    struct job_list waiting;     /* Each job_is_waiting() that is awake and has a queue, by id. */
    uint32_t sorted_active;      /* How many jobs were active when it opened. */
    struct columns *columns;
    struct searcher *searcher;
    struct storage *storage; /* Claims and volumes; NULL until a plugin needs them. */
    struct dra *dra;         /* ResourceClaims and their devices; likewise. */

    const struct action *action; /* The one that is running. */
    bool has_allocated;          /* The allocate action has run. */
    /* While set, quota hooks refuse only what would pass a queue's capability, and not what merely
     * passes its share: the pod was granted its share before, or shares have jammed. */
    bool waives_shares;
    struct job_list went_ahead;   /* Of their shares, because those had jammed. */
    struct task_list terminating; /* On usable nodes, when the cycle opened. */
    bool asks_outside;            /* Some plugin asks a service outside. */
    bool view_follows;            /* The pod view follows trials, as some plugin needs. */
    struct ARRAY_OF(struct step) steps;
    struct ARRAY_OF(struct phase_step) phase_steps;
    uint64_t last_step_serial;
    uint64_t last_refusals; /* The last number given out for search.refusals. */
    int64_t evictions;      /* Counted only if they are limited. */
    int64_t preemption_attempts;
    int64_t preemption_victims; /* Allowed in the last attempt; -1 before the first. */

    const struct plugin_memory *memory;
    struct table memory_changes;
    struct verdict verdict;
    struct ARRAY_OF(const struct job *) subjects; /* The job of each of its decisions. */
};

/* A change of phase, to be taken back when the cycle closes. */
struct phase_step {
    struct job *job;
    enum phase phase;
    struct stamp stamp;
};

/* Calls one of the observer's tracing callbacks, if it has it. The first argument is the cycle. */
#define TRACE(callback, ...) TRACE_CYCLE(callback, FIRST_OF(__VA_ARGS__, 0), __VA_ARGS__)
#define FIRST_OF(first, ...) first
#define TRACE_CYCLE(callback, cycle, ...)                            \
    do {                                                             \
        const struct observer *tracer_ = (cycle)->request->observer; \
        if (tracer_ && tracer_->callback) {                          \
            (cycle)->onlooking = true;                               \
            tracer_->callback(tracer_->context, __VA_ARGS__);        \
            (cycle)->onlooking = false;                              \
        }                                                            \
    } while (0)

static inline struct policy *job_policy(const struct job *job)
{
    return job->queue->policy;
}

/* The jobs that do not rest. A plain evaluation takes none to be at rest. */
static inline const struct job_list *cycle_active_jobs(const struct cycle *cycle)
{
    return cycle->request->plain ? &cycle->model->jobs : &cycle->model->active;
}

/* Whether its job has a PodGroup and a queue, without which it is neither placed nor evicted. */
static inline bool task_is_in_cycle(const struct task *task)
{
    return task->job && task->job->queue;
}

/* NULL if it has none, or that node is not usable. */
static inline struct node *task_nominated_node(const struct cycle *cycle, const struct task *task)
{
    return task->nominated ? model_node(cycle->model, task->nominated) : NULL;
}

/* Gives each queue its part of cycle->waiting. */
void cycle_list_waiting_by_queue(struct cycle *cycle);

/* Whether that action deals with the queue's jobs. */
bool cycle_serves(const struct cycle *cycle, const struct action *action,
                  const struct queue *queue);
/* Whether some action admits the queue's groups. If none does, they need no admission. */
bool cycle_admits(const struct cycle *cycle, const struct queue *queue);
/* Whether some action places the queue's pods that request nothing. */
bool queue_is_backfilled(const struct queue *queue);

/* Whether any group waits for admission, asleep or awake. */
bool any_group_is_pending(const struct cycle *cycle);
/* Whether any task is pending, or could become so when a cut gang is repaired. */
bool any_task_may_need_a_node(const struct cycle *cycle);

/* Asks for another cycle at that time, even if nothing changes. Past times are ignored. */
void cycle_wake_at(struct cycle *cycle, int64_t time_ms);

/* Memory that outlasts the cycle, a restart and a checkpoint. Keys begin with their owner's name.
 * Recalling gives NULL for nothing, and does not see this cycle's changes. Remembering NULL
 * forgets; a change starts another cycle, and remembering the same again costs nothing. */
const struct doc *cycle_recall(const struct cycle *cycle, const char *key);
void cycle_remember(struct cycle *cycle, const char *key, const struct doc *value);
/* The keys that begin with `prefix`, sorted. */
struct text_list cycle_recall_keys(const struct cycle *cycle, const char *prefix);

/* Notes what holds the job up. The first reason of a cycle stands. `task` may be NULL. */
void cycle_refuse(struct cycle *cycle, struct job *job, struct task *task,
                  const struct reason *why);
/* The same, in place of any earlier reason. */
void cycle_overrule(struct cycle *cycle, struct job *job, const struct reason *why);
/* Whether another reason would be of use to anyone; working one out can be costly. */
bool cycle_wants_reason(const struct cycle *cycle, const struct job *job);
/* A decision about the job, or about one of its tasks, with the names filled in. It is valid
 * until the next is added. */
struct decision *cycle_decide(struct cycle *cycle, enum decision_type type, const struct job *job,
                              const struct task *task);
/* Changes the job's phase for the rest of the cycle, and records it as an enqueue, a dequeue, a
 * stamp or a plain change. */
struct decision *cycle_set_phase(struct cycle *cycle, struct job *job, enum decision_type type,
                                 enum phase phase);

/* A warning Event about a PodGroup or a Queue, posted once however often it is repeated. */
void cycle_warn(struct cycle *cycle, const struct stored *object, const char *reason,
                const char *message);
/* Only from a plugin's measure(). */
void cycle_gauge(struct cycle *cycle, struct gauge gauge);

#endif

/* job.h - a PodGroup and its tasks, with their counts kept up to date. */
#ifndef TEPHRA_CORE_MODEL_JOB_H
#define TEPHRA_CORE_MODEL_JOB_H

#include "core/model/task.h"

/* The tasks of a job, a role or a sub-job, counted. */
struct members {
    int32_t by_status[TASK_STATUS_COUNT];
    int32_t total;
    int32_t pending_best_effort;
    int32_t releasing_on_node;
};

/* What a count of members is for. */
enum counted {
    COUNTED_PLACED,    /* Holding or succeeded. */
    COUNTED_PROMISED,  /* Placed or pipelined. */
    COUNTED_READY,     /* Placed, or pending and best-effort, which backfill will place. */
    COUNTED_PIPELINED, /* Ready or pipelined. */
    COUNTED_VALID,     /* Placed, pipelined or pending. */
};

static inline int32_t members_holding(const struct members *members)
{
    const int32_t *count = members->by_status;

    return count[TASK_ALLOCATED] + count[TASK_BINDING] + count[TASK_BOUND] + count[TASK_RUNNING];
}

static inline int32_t members_count(const struct members *members, enum counted counted)
{
    const int32_t *count = members->by_status;
    int32_t total = members_holding(members) + count[TASK_SUCCEEDED];

    if (counted != COUNTED_PLACED && counted != COUNTED_READY)
        total += count[TASK_PIPELINED];
    if (counted == COUNTED_READY || counted == COUNTED_PIPELINED)
        total += members->pending_best_effort;
    return counted == COUNTED_VALID ? total + count[TASK_PENDING] : total;
}

struct role {
    const char *name; /* An atom. */
    int32_t minimum;
    struct members members;
};

/* A networkTopology, as written. */
struct topology {
    bool present;
    bool soft;
    bool has_tier;
    int32_t tier;
    const char *tier_name; /* NULL if there is none. */
};

/* The same as it applies in a cycle: see reach_resolve(). */
struct reach {
    bool specified;
    bool limited;
    int32_t tier;                        /* The highest that it may span. */
    const struct domain *anchor;         /* What it occupies; NULL if nothing. */
    const struct domain *running_anchor; /* Likewise, but following each task as it is placed. */
};

struct sub_policy {
    const char *name;
    struct selector selector;
    struct text_list keys; /* Atoms. */
    int32_t size;
    int32_t min_groups;
    struct topology topology;
};

/* It exists while it has tasks. */
struct sub_job {
    char *id;                        /* JOB/POLICY-VALUES, or the job's id for the default one. */
    const struct sub_policy *policy; /* NULL for the default one. */
    int64_t match_index;
    int32_t minimum;
    struct members members;

    /* Set by the actions that need them, and meaningless outside a cycle. */
    int32_t priority; /* The highest of its tasks', or 0. */
    uint32_t slot;
    struct reach reach;
};

struct sub_job_list ARRAY_OF(struct sub_job *);

/* A group's Inqueued condition. */
struct stamp {
    enum {
        STAMP_NONE,
        STAMP_ENQUEUED,
        STAMP_DEQUEUED,
    } type;
    int64_t time_ms; /* Whole seconds. */
};

/* What the PodGroup's document says. */
struct group {
    const char *namespace; /* An atom. */
    const char *queue;
    const char *priority_class;
    const struct labels *annotations;
    int64_t created_ms;
    int32_t minimum;
    struct ARRAY_OF(struct role) roles; /* minTaskMember, by name. */
    int64_t role_minimum_total;
    struct amounts min_resources; /* No items if it is absent. */
    bool preemptable;             /* False unless it says so. */
    bool protected;               /* It says that it is not preemptable. */
    bool owned;
    struct topology topology;
    struct ARRAY_OF(struct sub_policy) sub_policies;
    enum phase phase;
    struct stamp stamp;
};

/* The reason last recorded for a group that waits. */
struct wait_reason {
    struct arena arena;
    struct reason reason;
    struct decision_id id;
    /* The rest serves reports alone, and is no part of the state. */
    struct reason present; /* With the amounts of the last cycle, which no record has. */
    struct arena present_arena;
    bool announced;     /* By an Event. */
    int64_t refresh_ms; /* When that is next repeated; 0 until a report has said. */
};

struct job {
    char *id;              /* NAMESPACE/NAME */
    struct stored *stored; /* NULL while only pods name it. */
    struct group group;
    enum phase phase; /* These two include open intents, and this cycle's decisions. */
    struct stamp stamp;

    struct members members;
    struct tally charged; /* Requests of holding and pipelined tasks. */
    struct tally pending;
    struct tally gated;     /* Requests of gated tasks, except the queue-gated. */
    uint64_t revision;      /* Rises whenever a task moves. */
    struct task_list tasks; /* In no order, unless tasks_are_sorted. */
    struct ARRAY_OF(
        struct role *) roles;     /* Those of minTaskMember by name, then the others by name. */
    struct sub_job_list sub_jobs; /* By id. */
    int32_t promised_count;
    int32_t nominated_count;

    struct wait_reason *wait_reason; /* NULL if it is not waiting. */
    bool tasks_are_sorted;
    bool told_without_pods; /* It got a condition while it had none. */

    /* The roster's. */
    struct queue *queue; /* NULL if it is not in the cycle. Up to date only within one. */
    int32_t priority;    /* Likewise. */
    bool resolved;       /* Those two have been looked up. */
    bool rests;
    struct cohort *cohort; /* NULL unless it rests while it waits. */
    uint32_t slot; /* In model.jobs: an index for plugins' arrays, and no basis for order. */
    uint32_t queue_slot;
    uint32_t active_slot;

    /* Meaningless outside a cycle. */
    bool held;          /* Room is held for it: see plan/hold.h. */
    bool sent_back;     /* Dequeued in this cycle, and so not admitted again in it. */
    struct reason *why; /* What has held it up in this cycle, or NULL. */
    struct reach reach;
    const struct node
        *overdue_node; /* Where a pod that it was promised the room of has not gone. */
    const struct eviction_history *history; /* NULL unless it has been evicted: plan/history.h. */

    bool awaits_report; /* It is in model.unreported. */
    uint32_t report_slot;
    uint64_t last_warning;
};

struct job_list ARRAY_OF(struct job *);

/* Jobs lie scattered over the heap, so a pass over many is mostly spent waiting for memory. Called
 * for each index in turn, these ask for what later turns will read, one pointer further each time.
 */
PREFETCHING void jobs_prefetch(const struct job_list *jobs, size_t index)
{
    if (index + 8 < jobs->count)
        memory_prefetch(jobs->items[index + 8], sizeof(struct job));
    if (index + 4 < jobs->count) {
        const struct job *job = jobs->items[index + 4];

        memory_prefetch(job->id, 1);
        memory_prefetch(job->stored, sizeof(struct object));
        memory_prefetch(job->group.min_resources.items, 1);
    }
}

PREFETCHING void jobs_prefetch_tasks(const struct job_list *jobs, size_t index)
{
    jobs_prefetch(jobs, index);
    if (index + 3 < jobs->count) {
        const struct job *job = jobs->items[index + 3];

        memory_prefetch(job->tasks.items, 1);
        memory_prefetch(job->sub_jobs.items, 1);
        memory_prefetch(job->pending.values, 1);
    }
    if (index + 2 < jobs->count && jobs->items[index + 2]->tasks.count) {
        memory_prefetch(jobs->items[index + 2]->tasks.items[0], sizeof(struct task));
        memory_prefetch(jobs->items[index + 2]->sub_jobs.items[0], sizeof(struct sub_job));
    }
    if (index + 1 < jobs->count && jobs->items[index + 1]->tasks.count) {
        memory_prefetch(jobs->items[index + 1]->tasks.items[0]->stored, sizeof(struct stored));
        memory_prefetch(jobs->items[index + 1]->tasks.items[0]->role, sizeof(struct role));
    }
}

/* ARRAY_EACH, with jobs_prefetch(). */
#define JOBS_EACH(entry, jobs) \
    ARRAY_EACH (entry, jobs)   \
        if (jobs_prefetch(jobs, (size_t)((entry) - (jobs)->items)), true)

static inline bool job_is_pending(const struct job *job)
{
    return job->phase == PHASE_NONE || job->phase == PHASE_PENDING;
}

static inline bool job_has_min_resources(const struct job *job)
{
    return job->group.min_resources.count > 0;
}

/* A running job that has its minimum of members still reserves what it is owed. */
static inline bool job_runs_in_full(const struct job *job)
{
    return job->phase == PHASE_RUNNING && members_holding(&job->members) >= job->group.minimum;
}

/* Role minimums count only if they do not add up to more than minMember. */
static inline bool job_counts_roles(const struct job *job)
{
    return job->group.minimum >= job->group.role_minimum_total;
}

/* Whether it or any of its sub-group policies has a networkTopology. */
bool job_has_topology(const struct job *job);
/* The first role whose members fall short, or NULL. */
const struct role *job_short_role(const struct job *job, enum counted counted);
/* How many of the policy's sub-jobs have their minimum; for COUNTED_VALID, how many exist. */
int32_t job_count_sub_jobs(const struct job *job, const struct sub_policy *policy,
                           enum counted counted);
/* Whether the job, its roles and its sub-group policies all have their minimums. */
bool job_has_minimums(const struct job *job, enum counted counted);
/* Pending, Inqueue or with pending tasks: what an action may have to deal with. */
bool job_is_waiting(const struct job *job);
/* Whether it holds less of some resource than its minResources. */
bool job_lacks_min_resources(const struct job *job);
/* A NULL reason clears it. */
void job_set_wait_reason(struct model *model, struct job *job, const struct reason *reason,
                         struct decision_id id);
/* A cycle has found the recorded reason again, perhaps with other amounts. */
void job_restate_wait_reason(struct job *job, const struct reason *reason);
/* By creation, then by id. */
int job_arrival_order(const struct job *left, const struct job *right);
/* By id, for ARRAY_SORT of a job_list. */
int job_id_order(const void *left, const void *right);
/* By id. It is quick for a list that is nearly in order. */
void job_list_sort(struct job_list *jobs);
/* How many come before the job, in a list that is in that order. */
uint32_t job_list_place(const struct job_list *jobs, const struct job *job,
                        int (*order)(const struct job *left, const struct job *right));

/* Shorter names go first, which puts job-worker-9 before job-worker-10 as the task order will. */
void tasks_sort_by_name(void *tasks, uint32_t count);

/* For the model alone. */
/* Done once for a job that waits, it spares each cycle the sorting. */
void job_sort_tasks(struct job *job);
void job_update(struct model *model, struct stored *stored, const struct doc *group);
struct group group_read(struct model *model, struct stored *stored, const struct doc *doc);
void job_join(struct model *model, struct task *task, const char *namespace, const char *name);
void job_leave(struct model *model, struct task *task);
/* Adds (1) or subtracts (-1) the task at its present position. */
void job_count(struct model *model, struct task *task, int times);
/* The same for its counts of members alone. */
void job_count_member(struct model *model, struct task *task, int times);

#endif

/* task.h - a pod as the scheduler sees it: ours, or anyone's that has a node. */
#ifndef TEPHRA_CORE_MODEL_TASK_H
#define TEPHRA_CORE_MODEL_TASK_H

#include "core/model/holdings.h"
#include "core/model/inter_pod.h"
#include "core/model/mounts.h"
#include "core/model/resource_claim.h"
#include "core/model/shape.h"
#include "core/model/store.h"
#include "core/model/template.h"

struct model;

#define QUEUE_GATE "scheduling.volcano.sh/queue-allocation-gate"
#define MAX_RUNTIME_ANNOTATION "volcano.sh/max-runtime"

/* In the order of Volcano's status bits. */
enum task_status {
    TASK_PENDING,
    TASK_ALLOCATED, /* Given idle room, in this cycle only. */
    TASK_PIPELINED, /* Promised room that is yet to be freed, in this cycle only. */
    TASK_BINDING,
    TASK_BOUND,
    TASK_RUNNING,
    TASK_RELEASING,
    TASK_SUCCEEDED,
    TASK_FAILED,
    TASK_UNKNOWN,
    TASK_STATUS_COUNT,
};

/* All that a placement or an eviction changes, and so all that an undo restores. */
struct position {
    enum task_status status;
    struct node *node;
    /* The pod view is what predicates and nodeorder see: every unfinished pod on a node, the
     * terminating too, but not one evicted in this very cycle. */
    bool in_view;
    bool held;                     /* Pipelined as part of a promise, which outlasts the cycle. */
    bool nominate;                 /* Held, and the pod's nominatedNodeName is to say where. */
    bool overdue;                  /* Releasing for so long that nobody may count on its room. */
    const struct holdings *chosen; /* By plugins, when this cycle placed it; or NULL. */
};

/* What the pod's document says. Texts are atoms, or NULL where there is none. */
struct pod {
    struct shape *shape;
    const struct labels *labels;
    struct inter_pod_rules
        *inter_pod; /* NULL if it has no inter-pod terms and no spread constraints. */
    struct mounts mounts;
    /* Of a bound pod: the annotations that gave it devices, and what they say. Both may be NULL. */
    const struct labels *given;
    const struct holdings *holdings;
    bool given_was_edited;    /* The pod has other ones now, which do not count. */
    struct claim_uses claims; /* Its ResourceClaims. */
    const char *controller;   /* Its name, if it is of a kind whose pods are spread by default. */
    enum kind controller_kind;
    const char *namespace;
    const char *role; /* Never NULL. */
    const char *node_name;
    const char *nominated;
    const char *gang; /* The annotation tephra/decision. */
    enum task_status status;
    int64_t created_ms;
    int64_t started_ms;   /* TIME_NEVER if it has not. */
    int64_t run_limit_ms; /* The longest that it says it will run; 0 if it does not say. */
    int64_t deleted_ms;   /* Its deletionTimestamp: when its grace period ends. Or TIME_NEVER. */
    int64_t grace_ms;
    int64_t cooling_until_ms; /* The end of cdp's protection; 0 if it has none. */
    int64_t index;            /* From its name; -1 if that has none. */
    int32_t priority;         /* As a task. */
    int32_t spec_priority;
    bool preemptable;
    bool revocable; /* May run on revocable nodes. */
    bool never_preempts;
    bool critical; /* In kube-system, or of a system priority class. */
    bool terminating;
    bool disrupted; /* Terminating because a scheduler evicted it. */
    bool gated;
    bool queue_gated;      /* Its only gate is QUEUE_GATE. */
    bool wants_queue_gate; /* It has the annotation of that name. */
};

struct task {
    struct stored *stored;
    struct pod pod;
    struct position at; /* Changed only by task_move(). */
    struct job *job;    /* NULL: it only takes room. */
    struct role *role;
    struct sub_job *sub_job;
    uint32_t job_slot;
    uint32_t node_slot;
    const char *nominated;     /* With any open intent. Changed only by task_nominate(). */
    char *promised;            /* The node of its last recorded `pipeline`, or NULL. */
    int64_t evicted_ms;        /* When its open eviction was decided; 0 if it has none. */
    const char *tag_in_flight; /* The gang tag of this term's open bind; or NULL. */
    bool unconfirmed;          /* Binding by an intent of an earlier term, which may yet land. */

    /* For its PodScheduled condition; no decision reads these. */
    struct attempt {
        int64_t cycle; /* The last in which it was placed, if only on trial. */
        enum task_status status;
        uint32_t node_index;
    } attempt;
    bool reported;
    enum task_status reported_status; /* Of the attempt, or TASK_PENDING if there was none. */
};

struct task_list ARRAY_OF(struct task *);

static inline const struct amounts *task_request(const struct task *task)
{
    return &task->pod.shape->request;
}

static inline const char *task_name(const struct task *task)
{
    return task->stored->object.name;
}

static inline const char *task_uid(const struct task *task)
{
    return task->stored->object.uid;
}

/* How it was placed on trial in that cycle; TASK_PENDING if it was not. */
static inline enum task_status task_last_attempt(const struct task *task, int64_t cycle)
{
    return task->attempt.cycle == cycle ? task->attempt.status : TASK_PENDING;
}

/* Allocated, Binding, Bound or Running. */
static inline bool status_holds(enum task_status status)
{
    return status == TASK_ALLOCATED || (status >= TASK_BINDING && status <= TASK_RUNNING);
}

/* Whether it counts against its job's and its queue's share. */
static inline bool status_is_charged(enum task_status status)
{
    return status_holds(status) || status == TASK_PIPELINED;
}

/* Whether what it holds is future room. */
static inline bool task_is_leaving(const struct task *task)
{
    return task->at.status == TASK_RELEASING && !task->at.overdue;
}

/* Whether the two, on one node, need their room at the same time. */
static inline bool tasks_overlap(const struct task *left, const struct task *right)
{
    return left != right && !(left->at.status == TASK_PIPELINED && task_is_leaving(right)) &&
           !(right->at.status == TASK_PIPELINED && task_is_leaving(left));
}

/* Moves the task, and with it every count and total of its job and its nodes. */
void task_move(struct model *model, struct task *task, struct position to);
/* The position of a task that has this status and node outside a cycle. */
struct position position_of(enum task_status status, struct node *node);
/* Where its document puts it. A finished pod is on no node. */
struct position task_observed_position(struct model *model, const struct task *task);
/* By namespace and name, for ARRAY_SORT of a task_list. */
int task_name_order(const void *left, const void *right);

/* The cards and CPUs that it has where it is now; NULL if it has none. */
const struct holdings *task_holdings(const struct task *task);
/* For a plugin's placed(). They are the task's until the placement is undone. */
void task_choose(struct model *model, const struct task *task, const struct holdings *chosen);
/* The bound pod was first seen with these annotations. */
void task_restore_given(struct model *model, struct task *task, const struct doc *annotations);

/* Each takes NULL for no node. A nomination is borrowed. */
void task_nominate(struct task *task, const char *node_name);
void task_promise(struct model *model, struct task *task, const char *node_name);

/* For the model alone. The pod's document is NULL when it has gone, and `template` when none
 * was found. */
void task_update(struct model *model, struct stored *stored, const struct doc *pod,
                 const struct pod_template *template);
struct pod pod_read(struct stored *stored, const struct doc *doc,
                    const struct pod_template *template);

#endif

/* decision.h - what one cycle decided. */
#ifndef TEPHRA_CORE_RECORD_DECISION_H
#define TEPHRA_CORE_RECORD_DECISION_H

#include "core/base/array.h"
#include "core/base/error.h"
#include "core/record/assignment.h"
#include "core/record/reason.h"

enum decision_type {
    DECISION_UNKNOWN, /* From a later release; skipped. */
    DECISION_ENQUEUE,
    DECISION_DEQUEUE,
    DECISION_BIND,
    DECISION_EVICT,
    DECISION_PIPELINE,      /* The pod ends the cycle promised room on another node than before. */
    DECISION_UNSCHEDULABLE, /* The group waits for another reason than before. */
    DECISION_PHASE,
    /* The rest are bookkeeping, and not exported. */
    DECISION_UNPIPELINE,  /* The pod's promise has ended without a bind. */
    DECISION_SCHEDULABLE, /* The group's last reason no longer holds. */
    DECISION_STAMP,       /* An Inqueue group gets the Inqueued condition that it lacks. */
    DECISION_UNGATE,      /* The pod's queue-allocation gate is removed. */
    DECISION_TYPE_COUNT,
};

enum phase {
    PHASE_NONE, /* No status yet; treated as Pending. */
    PHASE_PENDING,
    PHASE_INQUEUE,
    PHASE_RUNNING,
    PHASE_UNKNOWN,
    PHASE_COMPLETED,
    PHASE_COUNT,
};

extern const char *const DECISION_TYPE_NAMES[DECISION_TYPE_COUNT];
extern const char *const PHASE_NAMES[PHASE_COUNT];

/* Texts are "" after decoding where they do not apply, and may be NULL before encoding. */
struct decision {
    enum decision_type type;
    const char *namespace; /* These three name the pod, or else the PodGroup. */
    const char *name;
    const char *uid;
    const char *podgroup;
    const char *queue;
    const char *node;
    const char *action;
    const char *policy;      /* Empty for the global conf. */
    const char *beneficiary; /* evict: the pod that gains, as namespace/name. */
    const char *gang;        /* bind: the value of the annotation tephra/decision. */
    enum phase phase;
    /* pipeline: an evicting action planned it, so nominatedNodeName is written. unpipeline: that
     * field is cleared. */
    bool nominate;
    struct reason reason;
    struct assignment assignment; /* Of a bind. */
};

struct decision_list ARRAY_OF(struct decision);

/* Names a decision. Cycles count from 1, so a zeroed id names none. */
struct decision_id {
    int64_t cycle;
    int64_t index;
};

bool decision_is_exported(const struct decision *decision);
bool decision_is_about_pod(const struct decision *decision);
/* Whether it orders a write, and so stays open until an outcome record closes it. */
bool decision_is_intent(const struct decision *decision);

/* The part of a cycle record that is a pure function of the journal. Replay compares its bytes. */
struct verdict {
    int64_t cycle;
    int64_t digest;      /* Of the state before the cycle. */
    int64_t deadline_ms; /* When a plugin wants the next cycle at the latest; 0: never. */
    bool dry_run;
    struct decision_list decisions;
    struct doc memory;  /* Changes to plugin memory: key to value, or to null. */
    struct doc answers; /* What extenders replied. */
};

void verdict_pack(struct buffer *out, const struct verdict *verdict);
MUST_CHECK bool verdict_unpack(struct arena *arena, struct bytes bytes, struct verdict *verdict,
                               struct error *error);

#endif

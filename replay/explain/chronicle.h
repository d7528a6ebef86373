/* chronicle.h - what the records say of one job, group or pod, without deciding anything again.
 *
 * A job's chronicle runs through all its PodGroups: a restart makes a new one, and a Deployment may
 * have two at once. A later job that only has the same name begins afresh. A pod's runs through all
 * of its namesakes, since an evicted pod is made again under the same name. */
#ifndef TEPHRA_REPLAY_EXPLAIN_CHRONICLE_H
#define TEPHRA_REPLAY_EXPLAIN_CHRONICLE_H

#include "replay/explain/inquiry.h"
#include "replay/history/outcomes.h"
#include "replay/history/subject.h"
#include "replay/usage/accounts.h"

/* Where something was recorded. Zeroed, it has not happened. */
struct instant {
    uint64_t position;
    int64_t time_ms;
    int64_t cycle; /* 0 unless the record is a cycle. */
};

/* A stretch of time under one reason, which is REASON_NONE if it lies in a gap of the history. */
struct wait {
    struct instant begin;
    int64_t duration_ms;
    struct reason reason;
    uint32_t row; /* In the timeline. */
    const char *group;
};

/* A bind or an eviction that did not fail. */
struct past_decision {
    struct instant at;
    struct decision decision;
    enum outcome outcome;
};

struct past_decisions ARRAY_OF(struct past_decision);

struct conf_change {
    struct instant at;
    struct config_record config;
};

struct chronicle {
    struct doc timeline;
    struct ARRAY_OF(struct wait) waits;
    bool waiting; /* The last wait has not ended. */
    struct past_decisions binds;
    struct past_decisions evictions;     /* Of its pods. */
    struct past_decisions evictions_for; /* Of others, to make room for it. */
    int64_t unrecorded_evictions;        /* Seen on its pods, with no decision on record. */
    struct instant started;              /* When a pod first got a node, from any scheduler. */
    int64_t groups;                      /* That it has had. */
    struct usage_account hours;          /* Not of a pod. */
    struct ARRAY_OF(struct conf_change) confs; /* Each differs from the one before. */

    /* Of the subject, or the last of its namesakes. */
    const char *uid;  /* NULL if there has been none. */
    const char *node; /* A pod's; NULL while it has none. */
    const char *group;
    const char *queue; /* NULL if no PodGroup was seen. */
    const char *phase;
    const char *scheduler; /* A pod's. */
    int64_t created_ms;
    int64_t first_created_ms; /* Of the first of a pod's namesakes. */
    int64_t finished_ms; /* When a pod succeeded, if none has come, failed or been stopped since. */
    struct instant appeared;
    struct instant deleted;  /* For a pod, when its deletion began. */
    const char *deleted_how; /* For a pod that somebody else deleted while it ran or waited. */
    bool preempted;          /* That somebody was a scheduler. */
    bool inherited;          /* It is older than the oldest record. */
    int64_t pods;            /* That name the group and still exist. */
};

/* The reason's name, or "not-recorded". */
const char *wait_reason_name(const struct wait *wait);
/* Sets `reason` and `message`. */
void wait_describe(struct arena *arena, const struct wait *wait, struct doc *map);

/* Reads the records before `end`, which is at `end_ms`. The result lives in the inquiry's arena. */
MUST_CHECK bool chronicle_read(struct inquiry *inquiry, const struct subject *subject, uint64_t end,
                               int64_t end_ms, struct chronicle *chronicle, struct error *error);

#endif

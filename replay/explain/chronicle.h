/* chronicle.h - what the records say of one group or pod, without deciding anything again.
 *
 * A group's chronicle is that of the last group to have had the name. A pod's runs through all of
 * its namesakes, since an evicted pod is made again under the same name. */
#ifndef TEPHRA_REPLAY_EXPLAIN_CHRONICLE_H
#define TEPHRA_REPLAY_EXPLAIN_CHRONICLE_H

#include "replay/explain/inquiry.h"
#include "replay/history/outcomes.h"
#include "replay/history/subject.h"

/* Where something was recorded. Zeroed, it has not happened. */
struct instant {
    uint64_t position;
    int64_t time_ms;
    int64_t cycle; /* 0 unless the record is a cycle. */
};

/* A stretch of time under one reason. */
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

struct conf_change {
    struct instant at;
    struct config_record config;
};

struct chronicle {
    struct doc timeline;
    struct ARRAY_OF(struct wait) waits;
    bool waiting; /* The last wait has not ended. */
    struct ARRAY_OF(struct past_decision) binds;
    struct past_decision eviction;             /* The last. */
    struct ARRAY_OF(struct conf_change) confs; /* Each differs from the one before. */

    /* Of the subject, or the last of its namesakes. */
    const char *uid;  /* NULL if there has been none. */
    const char *node; /* A pod's; NULL while it has none. */
    const char *group;
    const char *queue; /* NULL if no PodGroup was seen. */
    const char *phase;
    const char *scheduler; /* A pod's. */
    int64_t created_ms;
    struct instant appeared;
    struct instant deleted;  /* For a pod, when its deletion began. */
    const char *deleted_how; /* For a pod that somebody else deleted while it ran or waited. */
    bool inherited;          /* It is older than the oldest record. */
    int64_t pods;            /* That name the group and still exist. */
};

/* Reads the records before `end`, which is at `end_ms`. The result lives in the inquiry's arena. */
MUST_CHECK bool chronicle_read(struct inquiry *inquiry, const struct subject *subject, uint64_t end,
                               int64_t end_ms, struct chronicle *chronicle, struct error *error);

#endif

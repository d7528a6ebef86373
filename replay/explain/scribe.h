/* scribe.h - a chronicle while it is being read: the state that its two files share. */
#ifndef TEPHRA_REPLAY_EXPLAIN_SCRIBE_H
#define TEPHRA_REPLAY_EXPLAIN_SCRIBE_H

#include "replay/explain/chronicle.h"

struct chronicle_member {
    const char *name;
    const char *uid;
    bool pending;
    bool accounted_for; /* It has finished, was evicted, or its deletion has been noted. */
    bool gone;
};

struct chronicle_group {
    const char *name;
    const char *uid;
    const char *phase;
    struct reason reason;
};

struct scribe {
    struct inquiry *inquiry;
    struct arena *arena;
    const struct subject *subject;
    struct chronicle *chronicle;
    uint64_t end;
    struct instant now;
    struct ARRAY_OF(struct chronicle_group) groups; /* Those that exist, the newest last. */
    struct table members;
    int64_t pending;          /* Of the members. */
    int64_t pending_since_ms; /* Since when something has lacked a node or admission; 0: nothing. */
    int64_t arrival_ms;       /* When the object of the present record was created. */
    struct outcomes outcomes;
    struct occupancy *occupancy; /* NULL for a pod. */
    const char *crowd; /* What the last row says of each of its pods, if it is about pods. */
};

static inline bool is_about_pod(const struct scribe *scribe)
{
    return scribe->subject->type == SUBJECT_POD;
}

struct doc *scribe_add_row(struct scribe *scribe, const char *event, const char *message);
/* Pods to which the same happens one after another share a row, which names the first. */
void scribe_add_pod_row(struct scribe *scribe, const char *event, const char *pod,
                        const char *particular, const char *common);

/* After each record: ends the present wait or begins another, if the record calls for that. */
void scribe_follow_wait(struct scribe *scribe);
/* Measures the present wait up to the moment asked about. */
void scribe_finish_wait(struct scribe *scribe, int64_t end_ms);

#endif

/* lives.h - each object's life within a range of history: what a scenario is written from. */
#ifndef TEPHRA_REPLAY_SCENARIO_LIVES_H
#define TEPHRA_REPLAY_SCENARIO_LIVES_H

#include "core/base/table.h"
#include "replay/history/history.h"

struct version {
    int64_t time_ms;
    struct buffer packed; /* The kept form; for the conf, a whole ConfigMap. */
};

struct life {
    enum kind kind; /* KIND_UNKNOWN for the conf. */
    const char *namespace;
    const char *name;
    const char *uid; /* A pod's replacement after an eviction continues its life. */
    /* Pods, groups and ResourceClaims have only one: the last before the scheduler had a hand in
     * it. */
    struct ARRAY_OF(struct version) versions;
    bool initial;       /* It was there at the start. */
    bool late;          /* It came after the end. */
    bool dropped;       /* It was gone by then, or came after the end. */
    int64_t deleted_ms; /* All these times are 0 until it happens. */
    bool placed;        /* A pod was seen on a node, a group had such a pod, or a claim devices. */

    struct life *group;
    int64_t bound_ms;
    int64_t run_ms;         /* How long a pod ran when it was left to; 0 if that was never seen. */
    int64_t longest_cut_ms; /* The longest of its runs that an eviction ended. */
    bool finished;          /* That run ended by itself, and not by a deletion. */
    bool ended;             /* Its present run has. */
    bool cut;               /* By an eviction. */
    bool frozen;            /* Its version stays as it is. */
    bool gated;
    bool evicted;        /* A group has lost a pod to an eviction since it was last made. */
    bool of_volcano_job; /* Set by lives_complete(). */
    bool restarts;       /* It was made again after an eviction. */
    struct ARRAY_OF(struct life *) pods;
    struct ARRAY_OF(struct life *) victims; /* A group's evicted pods, until replaced. */
};

/* Zeroed but for the range, it is ready. */
struct lives {
    int64_t since_ms;
    int64_t until_ms; /* 0: no limit. */

    int64_t start_ms; /* When the state was first complete, at or after since_ms. */
    bool begun;
    struct ARRAY_OF(struct life *) all; /* In the order of appearance. */
    struct table current;
    struct life *conf;
    bool asks_extender;       /* Some conf of the range does. */
    struct settings settings; /* In force at the start. */
    struct arena arena;
};

/* A history_visit for history_unfold(), whose context is the lives. */
history_visit lives_see;
void lives_deinit(struct lives *lives);

#endif

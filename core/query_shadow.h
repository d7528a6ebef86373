/* query_shadow.h - what tephra would have done where another scheduler has acted. */
#ifndef TEPHRA_CORE_QUERY_SHADOW_H
#define TEPHRA_CORE_QUERY_SHADOW_H

#include "core/core.h"

enum act {
    ACT_ADMISSION,
    ACT_BIND,
    ACT_EVICTION,
    ACT_COUNT,
};

enum agreement {
    AGREEMENT_AGREED,
    AGREEMENT_TIED,
    AGREEMENT_DIFFERED,
    AGREEMENT_UNKNOWN, /* The journal lacks what it takes to say. */
    AGREEMENT_COUNT,
};

extern const char *const ACT_NAMES[ACT_COUNT];
extern const char *const AGREEMENT_NAMES[AGREEMENT_COUNT];

/* Texts are NULL where they do not apply. */
struct judgement {
    enum act act;
    int64_t time_ms;
    const char *namespace; /* These two name the PodGroup of an admission, and else the pod. */
    const char *name;
    const char *node;

    enum agreement agreement;
    const char *cause; /* A short, stable name: score, filter, not-watched. */
    const char *message;
    const char *filter;       /* What refuses the node. */
    const char *own_node;     /* tephra's choice. */
    struct text_list victims; /* Some of tephra's, as namespace/name. */
    bool scored;
    double score;
    double own_score;
};

/* Takes the fields up to `node`, with the core as it was just before the act, and fills in the
 * rest from the arena. The core's state does not change. */
void judge_act(struct core *core, struct arena *arena, struct judgement *judgement);
/* The `uid` and `node` of every bind that tephra would make now; none if that depends on an
 * extender. A shadow's verdict would not do, as it has only the proposals that have changed. */
struct decision_list list_proposed_binds(struct core *core, int64_t time_ms, struct arena *arena);
/* How many acts of each kind tephra would make now. */
void count_proposals(struct core *core, int64_t time_ms, int64_t counts[ACT_COUNT]);

#endif

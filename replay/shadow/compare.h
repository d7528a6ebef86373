/* compare.h - finds in a shadow journal what the real scheduler did, and judges each act against
 * the state just before it. Every bind of a pod that was seen waiting gets a class. */
#ifndef TEPHRA_REPLAY_SHADOW_COMPARE_H
#define TEPHRA_REPLAY_SHADOW_COMPARE_H

#include "core/query_shadow.h"
#include "replay/history/history.h"

/* The judgement lasts until it returns. `sequence` is of the record that showed the act. */
typedef void compare_sink(void *context, uint64_t sequence, const struct judgement *judgement);

struct compare_request {
    int64_t since_ms; /* 0: from the beginning. */
    int64_t until_ms; /* Not included. 0: to the end. */
    compare_sink *sink;
    void *context;
    struct history_progress progress;
};

struct compare_totals {
    int64_t acts[ACT_COUNT][AGREEMENT_COUNT];
    int64_t proposed[ACT_COUNT]; /* What tephra would still do at the end. */
};

/* ERROR_REFUSED if the journal is not a shadow's. */
MUST_CHECK bool compare_run(struct history *history, const struct compare_request *request,
                            struct compare_totals *totals, struct error *error);

#endif

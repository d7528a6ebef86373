/* phases.h - each group's way through a range of time, and what it waited for. */
#ifndef TEPHRA_REPLAY_REPORT_PHASES_H
#define TEPHRA_REPLAY_REPORT_PHASES_H

#include "core/base/table.h"
#include "replay/history/history.h"

enum group_stage {
    STAGE_PENDING,
    STAGE_INQUEUE,
    STAGE_RUNNING,
    STAGE_DEQUEUED, /* Pending again after a dequeue. */
    STAGE_EVICTED,  /* No longer running since an eviction. */
    STAGE_ENDED,
};

extern const char *const STAGE_NAMES[STAGE_ENDED];

/* Cut to the range. */
struct stretch {
    enum group_stage stage;
    int64_t begin_ms;
    int64_t end_ms;
};

struct group_course {
    char *key; /* namespace/name */
    char *uid;
    char *queue;
    struct ARRAY_OF(struct stretch) stretches;
    struct ARRAY_OF(int64_t) evictions_ms; /* Of the cycles that evicted any of its pods. */
    int64_t waited_ms;                     /* In any stage but running. */
    char *why;                             /* The last reason for that; may be NULL. */

    enum group_stage stage;
    int64_t stage_ms;
    enum phase observed;
    bool evicted;
    enum reason_code reason;
    int64_t reason_ms;
    uint64_t counted_reasons; /* A bit for each code. */
};

struct reason_total {
    int64_t waited_ms;
    int64_t groups;
    int64_t longest_ms;
    char *example; /* The sentence of the longest wait; NULL if there was none. */
};

/* Zeroed but for the range, it is ready. */
struct phases {
    int64_t since_ms;
    int64_t until_ms;
    struct ARRAY_OF(
        struct group_course *) courses; /* Of the groups that were there in the range. */
    struct reason_total reasons[REASON_CODE_COUNT];

    struct table open;
    char *default_queue;
};

/* A history_visit for history_unfold(), whose context is the phases. */
history_visit phases_see;
/* Ends what is still open with the range. */
void phases_finish(struct phases *phases);
void phases_deinit(struct phases *phases);

#endif

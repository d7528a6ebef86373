/* activity.h - what every PodGroup did in a range of time, followed through records without a core.
 *
 * Stages come from phases, and members from the pods as the API server showed them. So both are
 * what happened, also in a shadow's journal and in a standby's. Reasons and evictions come from
 * decisions; a shadow's proposals to evict are left out.
 *
 * A PodGroup that its owner deletes and makes again, as a restart does, keeps one course.
 * It takes one pass, and memory for the live objects and for what happened within the range. */
#ifndef TEPHRA_REPLAY_ACTIVITY_ACTIVITY_H
#define TEPHRA_REPLAY_ACTIVITY_ACTIVITY_H

#include "replay/activity/course.h"
#include "replay/history/history.h"
#include "replay/history/outcomes.h"

/* Zero sets no bound. */
struct range_request {
    int64_t at_ms; /* In place of the others: this moment alone. */
    int64_t since_ms;
    int64_t until_ms;
    int64_t last_ms; /* Without `since_ms`: this long up to the end. */
};

/* Cut to the history. ERROR_NOT_FOUND if nothing is left, ERROR_USAGE if the ends disagree. */
MUST_CHECK bool range_choose(const struct history *history, const struct range_request *request,
                             struct time_range *range, struct error *error);

/* Sets `since` and `until`, or `at` for a moment, and what history_describe() sets. */
void range_describe(const struct history *history, const struct range_request *request,
                    struct time_range range, struct arena *arena, struct doc *answer);

struct activity;

/* For one who looks for more than the courses keep. It is told of all that is read, also before
 * the range. `ongoing` means that the range has ended, and not the state. */
struct activity_listener {
    void *context;
    /* From course->waiting_ms. */
    void (*waited)(void *context, const struct course *course, int64_t end_ms, bool ongoing);
    /* From course->broken_ms. */
    void (*ran_short)(void *context, const struct course *course, int64_t end_ms, bool ongoing);
    /* One pod. The claimant may be NULL. */
    void (*evicted)(void *context, const struct course *victim, const struct course *claimant,
                    int64_t time_ms);
    /* Nothing has changed since that time, and something is about to. At most once a minute. */
    void (*settled)(void *context, const struct activity *activity, int64_t since_ms);
};

struct activity {
    struct time_range range;
    const struct activity_listener *listener; /* Optional. */

    struct course_list courses; /* After activity_read(): those that were there in the range. */
    struct table groups;        /* Of the courses that a record may still name. */
    struct table closed;        /* A set of the others, which their pods or the list keep. */
    struct table waiting;       /* Of those that are there, and not running. */
    struct supplies supplies;
    struct ARRAY_OF(int64_t) finishes_ms; /* Of the groups that finished, also before the range. */
    int64_t first_ms;                     /* Of the first record read. */
    int64_t youngest_started_ms;          /* The latest creation of a group that has run. */

    struct table pods;
    struct table nodes;
    struct table texts;
    struct arena arena;
    struct outcomes outcomes;
    struct settings settings; /* Only the default queue, and those that decide requests. */
    int64_t changed_ms;
    int64_t settled_ms;
};

void activity_init(struct activity *activity, struct time_range range,
                   const struct activity_listener *listener);
void activity_deinit(struct activity *activity);

/* Reads from `lead_in_ms` before the range, or earlier, to its end, and finishes. Each record also
 * goes to `visit`, if that is given. */
MUST_CHECK bool activity_read(struct activity *activity, struct history *history,
                              int64_t lead_in_ms, const struct history_progress *progress,
                              history_visit *visit, void *context, struct error *error);

#endif

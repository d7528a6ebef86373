/* course.h - one PodGroup's way through a range of time: its stages, reasons and evictions. */
#ifndef TEPHRA_REPLAY_ACTIVITY_COURSE_H
#define TEPHRA_REPLAY_ACTIVITY_COURSE_H

#include "core/record/decision.h"
#include "replay/activity/supply.h"

enum group_stage {
    GROUP_PENDING,
    GROUP_INQUEUE,
    GROUP_RUNNING,
    GROUP_DEQUEUED, /* Pending again after a dequeue. */
    GROUP_EVICTED,  /* No longer running since an eviction. */
    GROUP_ABSENT,   /* Completed, deleted, or not there yet. */
};

extern const char *const GROUP_STAGE_NAMES[GROUP_ABSENT];

enum group_ending {
    ENDING_NONE,
    ENDING_FINISHED,
    ENDING_FAILED, /* Its pods have ended, and none succeeded. */
    ENDING_DELETED,
    ENDING_COUNT,
};

enum member_state {
    MEMBER_PENDING,
    MEMBER_RUNNING, /* It has a node. */
    MEMBER_LEAVING, /* It is being deleted. */
    MEMBER_SUCCEEDED,
    MEMBER_FAILED,
    MEMBER_STATE_COUNT,
};

struct time_range {
    int64_t since_ms;
    int64_t until_ms;
};

struct stage_span {
    enum group_stage stage;
    int64_t begin_ms;
    int64_t end_ms;
};

/* The pods that one cycle evicted for one job. */
struct course_eviction {
    int64_t time_ms;
    int64_t pods;
    const char *claimant; /* NAMESPACE/JOB, or "". Equal texts are the same pointer. */
    const char *message;  /* Likewise. */
};

struct course_wait {
    enum reason_code code;
    int64_t total_ms;
    int64_t longest_ms;
    char *message; /* Of the longest. */
};

struct course {
    char *key; /* NAMESPACE/PODGROUP */
    char *namespace;
    char *job; /* Its owner's name, or else its own. */
    char *uid; /* Empty while only pods name it. */
    char *queue;
    int64_t minimum;

    /* Times that are not known are 0. */
    int64_t created_ms;
    int64_t started_ms; /* When its first pod was bound. */
    int64_t ended_ms;

    /* Within the range. */
    struct ARRAY_OF(struct stage_span) spans;
    struct ARRAY_OF(struct course_eviction) evictions;
    struct ARRAY_OF(struct course_wait) waits;
    int64_t waited_ms; /* In any stage but running. */
    int64_t evicted_pods;
    int64_t evicted_for_it;

    /* As of the last record. */
    enum group_stage stage;
    enum group_ending ending;
    int64_t stage_ms;
    int64_t waiting_ms; /* Since when it has not been running; 0 if it is. */
    int64_t broken_ms;  /* Since when it has run below its minimum; 0 if it does not. */
    int64_t binds;      /* So far. */
    int64_t evicted_ms; /* When it last lost a pod to an eviction. */

    /* Why it waits, and the reason that has held longest at a stretch in the present wait. */
    enum reason_code reason;
    enum reason_code lasting_reason;
    int64_t reason_ms;  /* When the first began. */
    int64_t lasting_ms; /* How long the second held. */
    char *why;          /* Their sentences. */
    char *lasting_why;

    struct portions pending; /* What its pending pods request. */
    struct portions min_resources;
    int32_t members[MEMBER_STATE_COUNT];
    int32_t members_gone[MEMBER_STATE_COUNT]; /* Deleted in that state, since it last had no pod. */
    int32_t placed_when_broken;               /* A minute after it broke. */
    bool broken_by_eviction;

    enum phase observed;
    bool owned;
    bool evicted; /* Since it last ran. */
    bool listed;  /* In activity.courses. */
    bool open;    /* In activity.groups. */
};

struct course_list ARRAY_OF(struct course *);

struct course *course_create(const char *namespace, const char *key);
void course_destroy(struct course *course);
/* Without the namespace. */
const char *course_name(const struct course *course);
/* Frees a text, and sets it to a copy of another. */
void course_set_text(char **text, const char *with);

void course_enter(struct course *course, const struct time_range *range, enum group_stage stage,
                  int64_t time_ms);
/* The stage that a phase stands for, after what has happened to the group. */
enum group_stage course_stage_for(struct course *course, enum phase phase);
/* NULL ends the reason without beginning another. */
void course_set_reason(struct course *course, const struct time_range *range,
                       const struct reason *reason, int64_t time_ms);
/* Makes the present reason the lasting one, if by that time it has held longer. */
void course_weigh_reason(struct course *course, int64_t time_ms);
/* The one that it has waited longest for within the range; NULL if there is none. */
const struct course_wait *course_longest_wait(const struct course *course);

/* Its stage, or how it ended. */
const char *course_state(const struct course *course);
/* For ARRAY_SORT of a course_list. */
int course_longest_wait_first(const void *left, const void *right);

int32_t course_pod_count(const struct course *course);
/* Those that run or have succeeded: what counts towards its minimum. */
int32_t course_placed(const struct course *course);
enum group_ending course_ending(const struct course *course);

#endif

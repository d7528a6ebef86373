/* buckets.h - a job's tasks, sorted into sets that would like to share a node, by what the
 * PodGroup's task-topology annotations say of their roles. It all lives in the cycle's arena. */
#ifndef TEPHRA_CORE_PLUGINS_TASKS_BUCKETS_H
#define TEPHRA_CORE_PLUGINS_TASKS_BUCKETS_H

#include "core/cycle/cycle.h"

enum relation {
    RELATION_AFFINE = 1,
    RELATION_AVERSE = 2,
};

/* A role that the annotations name. */
struct character {
    const char *name;
    uint32_t index;
    uint32_t position;  /* In the task order; UINT32_MAX if it is not listed. */
    int rank;           /* Of its strongest relation; 0 if it has none. */
    uint8_t *relations; /* To each character, by index. */
};

struct member {
    const struct task *task;
    const struct character *character;
    struct bucket *bucket;
    const char *home; /* Its node when the cycle began, or NULL. */
};

struct member_list ARRAY_OF(struct member *);

struct bucket {
    uint32_t index; /* The oldest has 0. */
    struct member_list members;
    int32_t unplaced;
    double weight; /* Of the members that had no node when the cycle began. */
};

struct buckets {
    struct member_list members;
    struct member **by_slot; /* By a task's job_slot; NULL for one that is in no bucket. */
    uint32_t largest;
};

/* NULL if the job has no annotations, faulty ones or no pending task. */
struct buckets *buckets_build(struct arena *arena, const struct job *job);
/* Negative puts `left` first. */
int character_order(const struct character *left, const struct character *right);

#endif

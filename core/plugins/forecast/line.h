/* line.h - reservation's order of waiting jobs, across queues.
 *
 * By the queue's priority and the job's. Then gangs that have lost a member. Then, with fairshare,
 * by past usage. Then the overdue, longest overdue first. The rest go by wait over expected run. */
#ifndef TEPHRA_CORE_PLUGINS_FORECAST_LINE_H
#define TEPHRA_CORE_PLUGINS_FORECAST_LINE_H

#include "core/plugins/fairshare.h"
#include "core/plugins/forecast/run_times.h"

struct line_rank {
    const struct job *job; /* NULL until the rank is known. */
    int64_t priority;
    bool broken;
    struct past_usage usage;
    int64_t since_ms;
    int64_t due_ms; /* From then on it is overdue. */
    double per_ms;  /* 1 over its expected run. */
    bool gives_way; /* It is overdue, but the room that it needs is held for an earlier job. */
};

struct line_ranks {
    struct instance *owner;
    struct run_times times;
    int64_t patience_ms;
    struct line_rank *by_slot;
};

/* Call it when the cycle opens. */
void ranks_init(struct line_ranks *ranks, struct instance *owner, int64_t patience_ms);
/* For rank_of() alone, which each comparison of two jobs calls twice. */
struct line_rank *rank_work_out(struct line_ranks *ranks, const struct job *job);

static inline struct line_rank *rank_of(struct line_ranks *ranks, const struct job *job)
{
    return ranks->by_slot[job->slot].job ? &ranks->by_slot[job->slot] : rank_work_out(ranks, job);
}

/* Whether it runs in part, and has fewer pods on nodes than its minimum. */
bool gang_is_broken(const struct job *job);

static inline bool rank_is_overdue(const struct line_rank *rank, int64_t now_ms)
{
    return rank->broken || (rank->due_ms <= now_ms && !rank->gives_way);
}

/* Negative puts `left` first. Jobs that waited equally long for equal runs are equal. */
static inline int rank_order(const struct line_rank *left, const struct line_rank *right,
                             int64_t now_ms)
{
    bool overdue = rank_is_overdue(left, now_ms);

    if (left->priority != right->priority)
        return COMPARE(right->priority, left->priority);
    if (left->broken != right->broken)
        return left->broken ? -1 : 1;

    int order = past_usage_order(&left->usage, &right->usage);
    if (order)
        return order;
    if (overdue != rank_is_overdue(right, now_ms))
        return overdue ? -1 : 1;
    if (overdue)
        return COMPARE(left->due_ms, right->due_ms);

    /* With a millisecond more, the shorter goes first among jobs that have just come. */
    double ours = (double)(now_ms - left->since_ms + 1) * left->per_ms;
    double theirs = (double)(now_ms - right->since_ms + 1) * right->per_ms;
    return COMPARE(theirs, ours);
}

#endif

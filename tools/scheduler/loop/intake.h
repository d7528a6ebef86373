/* intake.h - works out what a cluster's lists, events and replies amount to, and records that. */
#ifndef TEPHRA_TOOLS_SCHEDULER_LOOP_INTAKE_H
#define TEPHRA_TOOLS_SCHEDULER_LOOP_INTAKE_H

#include "core/base/table.h"
#include "tools/scheduler/loop/durable_core.h"

struct listing {
    bool open;
    bool completed;      /* At least once in this term. */
    struct table unseen; /* What the core held when the list began, and the list has yet to show. */
    struct arena arena;
};

/* A zeroed intake is ready. */
struct intake {
    struct listing listings[KIND_COUNT];
    /* Until then a write of an earlier term may still land, so a refusal of its repeat does not
     * show that the room is free. Such refusals are held back. */
    int64_t doubt_until_ms;
    struct closure_list held_refusals;
    struct arena held_arena;
};

/* Voids every list: a term begins, or the intake is done with. */
void intake_reset(struct intake *intake);

/* Takes the events of lists, objects and outcomes, and ignores the others. */
void intake_take(struct intake *intake, struct durable_core *durable,
                 const struct cluster_event *event);

/* When intake_release_refusals() has something to record; else TIME_NEVER. */
int64_t intake_due_ms(const struct intake *intake);
void intake_release_refusals(struct intake *intake, struct durable_core *durable);

/* Whether a kind that scheduling needs is half listed, so that the state is of no one moment. */
bool intake_is_listing(const struct intake *intake);

#endif

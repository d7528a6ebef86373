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

/* A bind of an earlier term may land for settings.late_write_ms after this term's lists, and a
 * watch that has frozen would not show it. So its room is held for that long, and then until new
 * lists have shown that the pod is still unbound. */
enum doubt {
    DOUBT_NONE,
    DOUBT_WAITING, /* Until doubt_until_ms. */
    DOUBT_LISTING, /* Until the next CLUSTER_SYNCED. */
};

/* A zeroed intake is ready. */
struct intake {
    struct listing listings[KIND_COUNT];
    enum doubt doubt;
    int64_t doubt_until_ms;
    /* In doubt, the refusal of a repeated bind does not show that the room is free. */
    struct closure_list held_refusals;
    struct arena held_arena;
};

/* Voids every list: a term begins, or the intake is done with. */
void intake_reset(struct intake *intake);

/* Takes the events of lists, objects and outcomes, and ignores the others. */
void intake_take(struct intake *intake, struct durable_core *durable,
                 const struct cluster_event *event);

/* When to call intake_wants_lists() although nothing happens; else TIME_NEVER. */
int64_t intake_due_ms(const struct intake *intake);
/* Once the wait is over it ends the doubt, or says once that the cluster must be listed for that.
 */
bool intake_wants_lists(struct intake *intake, struct durable_core *durable);
/* The latest time that core_settle() may be told of, lest it free room that is in doubt. */
int64_t intake_settle_limit_ms(const struct intake *intake);

/* Whether a kind that scheduling needs is half listed, so that the state is of no one moment. */
bool intake_is_listing(const struct intake *intake);

#endif

/* intake.h - works out what a cluster's lists, events and replies amount to, and records that. */
#ifndef TEPHRA_TOOLS_LOOP_INTAKE_H
#define TEPHRA_TOOLS_LOOP_INTAKE_H

#include "core/base/table.h"
#include "tools/loop/ledger.h"

struct listing {
    bool open;
    bool completed;      /* At least once in this term. */
    struct table unseen; /* What the core held when the list began, and the list has yet to show. */
    struct arena arena;
};

/* A zeroed intake is ready. */
struct intake {
    struct listing listings[KIND_COUNT];
};

/* Voids every list: a term begins, or the intake is done with. */
void intake_reset(struct intake *intake);

/* Takes the events of lists, objects and outcomes, and ignores the others. */
void intake_take(struct intake *intake, struct ledger *ledger, const struct cluster_event *event);

/* Whether a kind that scheduling needs is half listed, so that the state is of no one moment. */
bool intake_is_listing(const struct intake *intake);

#endif

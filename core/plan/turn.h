/* turn.h - a job's turns at being placed: each is one trial, placed and then settled. */
#ifndef TEPHRA_CORE_PLAN_TURN_H
#define TEPHRA_CORE_PLAN_TURN_H

#include "core/plan/parts.h"

struct turns {
    struct job *job;
    struct parts parts;
    bool by_domain;
};

struct turns *turns_create(struct cycle *cycle, struct job *job, bool ignores_quota);
/* Returns whether the job should have another. */
bool take_turn(struct cycle *cycle, struct turns *turns);
/* Places and binds its best-effort tasks. */
void backfill_job(struct cycle *cycle, struct job *job);

#endif

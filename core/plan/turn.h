/* turn.h - a job's turns at being placed: each is one trial, placed and then settled. */
#ifndef TEPHRA_CORE_PLAN_TURN_H
#define TEPHRA_CORE_PLAN_TURN_H

#include "core/plan/parts.h"

struct turns {
    struct job *job;
    struct parts parts;
    bool by_domain;
    bool may_try_again; /* The last turn has failed in a way that a second try could mend. */
};

struct turns *turns_create(struct cycle *cycle, struct job *job, bool ignores_quota);
/* Whether quota refuses each of the job's pods for the reason that it is known to wait for. Then it
 * has been given that reason, and needs no turn. */
bool quota_still_refuses(struct cycle *cycle, struct job *job);
/* Returns whether the job should have another. */
bool take_turn(struct cycle *cycle, struct turns *turns);
/* If the job is a gang that its turn could not place, and a search may: see second_try.h. */
void take_second_turn(struct cycle *cycle, const struct turns *first);
/* Binds enough of the job to start it, on idle room, even if its queue then has more than its
 * share. The queue's capability holds. If that cannot be done, nothing has changed. */
bool start_beyond_share(struct cycle *cycle, struct job *job);
/* Places and binds its best-effort tasks. */
void backfill_job(struct cycle *cycle, struct job *job);

#endif

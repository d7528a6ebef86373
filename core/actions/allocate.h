/* allocate.h - a job's turns at being placed. */
#ifndef TEPHRA_CORE_ACTIONS_ALLOCATE_H
#define TEPHRA_CORE_ACTIONS_ALLOCATE_H

#include "core/actions/parts.h"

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

/* Accepted, and without effect: no failure is taken to hold for another pod or a later moment. */
extern const struct argument ERROR_CACHE_ARGUMENTS[];

#endif

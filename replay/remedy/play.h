/* play.h - whether a group starts from a state, if nothing arrives and no running pod ends. */
#ifndef TEPHRA_REPLAY_REMEDY_PLAY_H
#define TEPHRA_REPLAY_REMEDY_PLAY_H

#include "core/query.h"

struct play {
    struct query *query;
    const char *namespace;
    const char *group;
    const char *pod; /* The one that must be bound; NULL for any. */

    int64_t guessed_rivals; /* In the last play that started it: other groups whose pods were made
                               up. */
    int64_t rivals_so_far;

    /* Over all plays so far. */
    bool guessed;       /* The group had no pods, so they were made up. */
    int64_t unanswered; /* Questions to extenders that have no answer on record. */
};

/* Leaves the state as it was. If the group does not start, `obstacle` (unless NULL) says why. */
bool play_starts(struct play *play, struct group_obstacle *obstacle);

#endif

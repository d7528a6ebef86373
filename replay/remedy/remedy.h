/* remedy.h - the smallest changes with which a group starts, each checked by playing it out. */
#ifndef TEPHRA_REPLAY_REMEDY_REMEDY_H
#define TEPHRA_REPLAY_REMEDY_REMEDY_H

#include "core/query.h"
#include "replay/explain/inquiry.h"

struct remedy_request {
    const char *namespace;
    const char *group;
    const char *pod;                     /* The one that must be bound; NULL for any. */
    const struct config_record *earlier; /* The conf before the one in force, or NULL... */
    int64_t replaced_ms;                 /* ...and when it was replaced. */
};

/* Sets `remedies`, which may be empty, if a change of queues or nodes could help at all or the
 * earlier conf does. Afterwards the query's conf may no longer be the recorded one. */
MUST_CHECK bool remedies_find(struct inquiry *inquiry, struct query *query,
                              const struct remedy_request *request, struct doc *analysis,
                              struct error *error);

#endif

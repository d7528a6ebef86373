/* remedy.h - the smallest changes that would have started a group, each checked by deciding the
 * cycle again. */
#ifndef TEPHRA_REPLAY_EXPLAIN_REMEDY_H
#define TEPHRA_REPLAY_EXPLAIN_REMEDY_H

#include "replay/explain/chronicle.h"
#include "replay/explain/retrial.h"

struct plea {
    const char *namespace;
    const char *group;
    const char *pod;                     /* The one that must be bound; NULL for any. */
    const struct config_record *earlier; /* The conf before the one in force, or NULL... */
    int64_t replaced_ms;                 /* ...and when it was replaced. */
};

/* Sets `remedies`, which may be empty, if more quota or nodes could help at all or the earlier conf
 * does. Afterwards the retrial's state is no longer the recorded one. */
MUST_CHECK bool remedies_find(struct inquiry *inquiry, struct retrial *retrial,
                              const struct plea *plea, struct doc *analysis, struct error *error);

#endif

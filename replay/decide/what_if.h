/* what_if.h - another conf, or other objects, held in place of the recorded ones. */
#ifndef TEPHRA_REPLAY_DECIDE_WHAT_IF_H
#define TEPHRA_REPLAY_DECIDE_WHAT_IF_H

#include "core/core.h"

/* Replaces the object of its kind and name, or is added. What only a server would give it (UID,
 * creation time, status) is taken from the recorded object, unless it has its own. */
struct replacement {
    enum kind kind;
    struct doc object;
};

struct what_if {
    const struct config_record *conf; /* NULL: the recorded one. */
    struct ARRAY_OF(struct replacement) objects;
};

bool what_if_is_set(const struct what_if *what_if);
/* Whether they have the same files with the same texts. `right` may be NULL. */
bool conf_is_same(const struct config_record *left, const struct config_record *right);

/* Puts in place whatever is not. Call it before each cycle, since records may have undone it.
 * ERROR_INPUT if the core cannot understand an object. */
MUST_CHECK bool what_if_impose(const struct what_if *what_if, struct core *core, int64_t time_ms,
                               struct error *error);

#endif

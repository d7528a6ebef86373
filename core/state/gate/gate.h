/* gate.h - holds binds back until what must precede them has been written and seen.
 *
 * While any bind of a group waits, so do all its other unsent binds, and they are sent or fail
 * together. The gate belongs to acting, like the list of unsent intents: it is never saved, and a
 * new term decides again, guided by what the objects then say. */
#ifndef TEPHRA_CORE_STATE_GATE_GATE_H
#define TEPHRA_CORE_STATE_GATE_GATE_H

#include "core/state/intents.h"

/* Zeroed, with its first two members set, it is empty and ready. */
struct gate {
    struct intents *intents;
    struct model *model;
    struct table groups;      /* Of struct held_group, by job id. */
    struct table revocations; /* Of struct revocation, by the object's UID. */
    struct table lock_lines;  /* Of struct lock_line, by node name. */
    int64_t now_ms;           /* As of the last gate_close(). */
    uint64_t swept_lock_revision;
    uint64_t swept_revision; /* These two: of what the last sweep read; 0 when a term begins. */
};

/* Takes out of intents->unsent the binds that must wait, and hands over the writes that they wait
 * for. Puts back the binds that need wait no longer. */
void gate_pass(struct gate *gate, write_sink *sink, void *context);
/* Hands over the writes that take back what was written for binds that never happened. Only a
 * leader may call it, after a cycle of its own has had the chance to order those binds again. */
void gate_sweep(struct gate *gate, write_sink *sink, void *context);
/* An object is about to be replaced by the version `doc`, or removed if that is NULL. */
void gate_observe(struct gate *gate, const struct stored *object, const struct doc *doc);
/* When some group's binds must be closed; else TIME_NEVER. */
int64_t gate_due_ms(const struct gate *gate);
/* Appends a closure for each bind that can wait no longer; with `abandon`, for every one. */
void gate_close(struct gate *gate, int64_t time_ms, bool abandon, struct arena *arena,
                struct closure_list *closures);
/* Forgets everything, and leaves the gate empty and ready. */
void gate_clear(struct gate *gate);

#endif

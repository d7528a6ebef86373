/* volume_gate.h - binds that are held back until their group's claims are bound.
 *
 * While any bind of a group waits for a volume, so do all its other unsent binds, and they are sent
 * or fail together. The gate belongs to acting, like the list of unsent intents: it is never saved,
 * and a new term decides again, guided by what the claims and volumes then say. */
#ifndef TEPHRA_CORE_STATE_VOLUME_GATE_H
#define TEPHRA_CORE_STATE_VOLUME_GATE_H

#include "core/state/intents.h"

/* Zeroed, it is empty and ready. */
struct volume_gate {
    struct table groups; /* Of struct held_group, by job id. */
};

/* Takes out of intents->unsent the binds that must wait, and hands over the writes that order their
 * volumes. Puts back the binds of each group whose claims are all bound. */
void volume_gate_pass(struct volume_gate *gate, struct intents *intents, struct model *model,
                      write_sink *sink, void *context);
/* A claim is about to be replaced by the version `doc`. */
void volume_gate_observe(struct model *model, const struct stored *claim, const struct doc *doc);
/* When some group's binds must be closed; else TIME_NEVER. */
int64_t volume_gate_due_ms(const struct volume_gate *gate);
/* Appends a closure for each bind that can wait no longer; with `abandon`, for every one. */
void volume_gate_close(struct volume_gate *gate, struct intents *intents, struct model *model,
                       int64_t time_ms, bool abandon, struct arena *arena,
                       struct closure_list *closures);
/* Forgets every group, and leaves the gate empty and ready. */
void volume_gate_clear(struct volume_gate *gate);

#endif

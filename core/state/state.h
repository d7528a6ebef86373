/* state.h - the inside of struct core: the fold of all records so far, and its caches. */
#ifndef TEPHRA_CORE_STATE_STATE_H
#define TEPHRA_CORE_STATE_STATE_H

#include "core/config/policies.h"
#include "core/model/plugin_memory.h"
#include "core/state/gate/gate.h"
#include "core/state/intents.h"

/* Where the scheduler stands in its work. */
struct progress {
    int64_t cycle;
    bool leading;
    bool synced;
    bool decided_in_term;
    bool changed;           /* Since the last cycle, or by it. */
    int64_t deadline_ms;    /* 0: none. */
    int64_t stale_since_ms; /* When the lists were synced, or the lead was lost. */
    int64_t leader_digest;  /* Of the name on the Lease when this journal last led; or 0. */
    bool superseded;        /* Another replica has led since the last cycle. */
};

struct core {
    struct arena start_arena;
    struct start_record start;
    bool started;
    enum {
        CORE_EMPTY,
        CORE_LOADING, /* A checkpoint. */
        CORE_LIVE,
    } stage;

    struct model model;
    struct intents intents;
    struct gate gate;
    struct plugin_memory memory;
    struct progress progress;
    struct policies *policies; /* NULL before the first conf. */
    uint64_t config_digest;
    struct lifecycle lifecycle;
    struct arena ignored_arena; /* Of model.dimensions.ignored. */

    struct searcher *searcher;
    struct arena cycle_arena;
    struct arena scratch; /* For one call of the facade. */
};

/* The parts of core_apply(). */
MUST_CHECK bool state_apply(struct core *core, const struct record *record, struct error *error);
/* Applies a decision that only changes what is remembered: a reason or a promise. */
void state_note(struct core *core, const struct decision *decision, struct decision_id id);
MUST_CHECK bool checkpoint_load(struct core *core, const struct checkpoint_record *checkpoint,
                                struct error *error);
int64_t state_digest(const struct core *core);

#endif

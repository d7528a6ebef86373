/* core.h - the scheduler as a state machine: records go in, decisions come out.
 *
 * Invariants:
 *   1. State changes only in core_apply(). Live running, restart and replay all go through it.
 *   2. core_decide() is a pure function of that state and its request. Caches change no answer.
 *   3. Nothing here reads a clock or does I/O, and no record can trip an assertion.
 *
 * One thread owns a core. */
#ifndef TEPHRA_CORE_CORE_H
#define TEPHRA_CORE_CORE_H

#include "core/record/record.h"
#include "core/write.h"

struct core;
struct observer;        /* core/observer.h */
struct extender_client; /* core/extender_client.h */

struct core *core_create(void);
void core_destroy(struct core *core);

/* Folds a record into the state, borrowing it for the call. It fails only for bytes that cannot
 * be decoded: an object that makes no sense is set aside, and a decision about an absent object
 * is abandoned. A checkpoint is loaded if it is the first thing applied, and otherwise skipped. */
MUST_CHECK bool core_apply(struct core *core, const struct record *record, struct error *error);

/* Deciding. */

/* When the next cycle is due: at once (0) after a change that matters, else at a deadline, else
 * TIME_NEVER. Always TIME_NEVER without a conf, the lead and synced lists. */
int64_t core_cycle_due_ms(const struct core *core);

struct cycle_request {
    int64_t time_ms;
    const struct extender_client
        *extender_client;            /* Asks extenders. NULL: look in `answers` instead. */
    const struct doc *answers;       /* Of the recorded verdict, in a replay. */
    int64_t *unanswered;             /* Optional: counts the questions that `answers` lacks. */
    const struct observer *observer; /* Optional: timing, metrics and tracing. */
    bool plain; /* Evaluate every node afresh for every pod, without caches or vector code. */
};

/* Appends the next cycle's verdict. The state is as before: apply the cycle record to advance. */
void core_decide(struct core *core, const struct cycle_request *request, struct buffer *verdict);

/* Acting. A core that only replays calls none of these, and collects nothing for them. */

/* Takes ownership of the write. */
typedef void write_sink(void *context, struct write *write);

enum urgency {
    WRITES_URGENT, /* Leave the phases that nobody is waiting for. */
    WRITES_ALL,
    WRITES_AS_ONE, /* For a simulation, where no crash falls between them: none awaits another. */
};

/* Hands over each write that this term's open intents call for, once, and returns whether it has
 * left any for later. An eviction is handed over once its claimant's nomination has landed. Send
 * none before every applied record is on disk. */
bool core_take_writes(struct core *core, enum urgency urgency, write_sink *sink, void *context);
/* Hands over the status reports and Events that have become due. Call it at most once a period. */
void core_take_reports(struct core *core, int64_t time_ms, write_sink *sink, void *context);
bool core_has_reports(const struct core *core);
/* Hands over what tells waiting jobs again why they wait, before their Events expire. Call it about
 * once a minute. */
void core_take_refreshes(struct core *core, int64_t time_ms, write_sink *sink, void *context);

/* Makes the outcome record for intents whose effect has been seen, whose object has gone or whose
 * time has run out by `time_ms`; false if there are none. Journal and apply it before the next
 * cycle or checkpoint. With `abandon`, it closes every other open intent too, except the binds,
 * which keep their room. */
bool core_settle(struct core *core, int64_t time_ms, bool abandon, struct arena *arena,
                 struct record *record);
/* When core_settle() has something to say although nothing happens; else TIME_NEVER. */
int64_t core_settle_due_ms(const struct core *core);
/* Whether an outcome record may still close this decision. Each is closed only once. */
bool core_intent_is_open(const struct core *core, struct decision_id id);

/* Saving. */

typedef void record_sink(void *context, const struct record *record);

/* Hands over the whole state as checkpoint records of about 256 KiB each. */
void core_checkpoint(struct core *core, int64_t time_ms, record_sink *sink, void *context);

/* Looking. What these return lasts until the next core_apply(). */

struct core_status {
    const struct start_record *start;   /* NULL before the first. */
    const struct config_record *config; /* The one in force; NULL before the first. */
    int64_t cycle;                      /* The last one. */
    int64_t digest;
    bool leading;
    bool synced;
    size_t objects;
    size_t object_bytes; /* Of their kept forms: about the size of a checkpoint. */
    size_t open_intents;
    size_t pending_pods;  /* Ours, without a node or an open bind. */
    int64_t action_inits; /* Calls so far, over every action and policy. */
    int64_t action_deinits;
};

struct core_status core_status(const struct core *core);

struct object {
    enum kind kind;
    const char *namespace; /* Empty if the kind has none. */
    const char *name;
    const char *uid;
    struct bytes kept;
    const char *fault; /* Why it is set aside; NULL if it is understood. */
    const char *group; /* Of a Pod: the PodGroup that it names, or "". */
};

struct object_list ARRAY_OF(const struct object *);

const struct object *core_find(const struct core *core, enum kind kind, const char *namespace,
                               const char *name);
/* By namespace and name. */
struct object_list core_list(const struct core *core, enum kind kind, struct arena *arena);
/* The object as the scheduler takes it to be: its kept form, with apiVersion and kind, and with
 * the effects of open intents. */
struct doc core_effective_doc(const struct core *core, const struct object *object,
                              struct arena *arena);

#endif

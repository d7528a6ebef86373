/* intents.h - decisions that order a write, from their cycle to their outcome record.
 *
 * An open intent shows in the model as if it had been carried out: a bind holds its room, a victim
 * is releasing, a group has its new phase. It is settled when its effect is seen or can no longer
 * come, and forgotten when an outcome record says so. */
#ifndef TEPHRA_CORE_STATE_INTENTS_H
#define TEPHRA_CORE_STATE_INTENTS_H

#include "core/model/model.h"
#include "core/model/phase.h"

struct intent {
    struct decision_id id;
    int64_t time_ms;
    enum decision_type type;
    enum phase phase;
    const char *node;
    const char *gang;
    struct bytes packed;    /* The decision. */
    struct stored *object;  /* NULL once it is settled. */
    struct open_bind *bind; /* Of an open bind with an assignment; else NULL. */
    struct intent *next;    /* Of the same object. */
    enum outcome outcome;   /* OUTCOME_PENDING until it is settled. */
    bool stale;             /* Of an earlier term, and so never sent again. */
    bool lingers;           /* Unsent, because it can wait. */
};

struct intent_list ARRAY_OF(struct intent *);
struct id_list ARRAY_OF(struct decision_id);

struct intents {
    struct table by_id;
    struct id_list unsent;
    struct id_list settled;
    size_t stale_count; /* Of the open ones. */
    uint64_t digest;    /* Of the open ones. */
    struct buffer scratch;
};

/* The object that a decision is about, or NULL if it has gone or been replaced. */
struct stored *decision_object(const struct model *model, const struct decision *decision);
struct decision intent_decision(const struct intent *intent, struct arena *arena);

/* Opens an intent, or settles it at once if there is nothing for it to act on. */
void intents_open(struct intents *intents, struct model *model, const struct decision *decision,
                  struct decision_id id, int64_t time_ms, bool stale);
void intents_add_settled(struct intents *intents, const struct decision *decision,
                         struct decision_id id, int64_t time_ms, enum outcome outcome);
/* NULL if it has been forgotten. */
struct intent *intents_find(const struct intents *intents, struct decision_id id);
/* By id. */
struct intent_list intents_sorted(const struct intents *intents, struct arena *arena);

/* A new version of the object has been taken: settles what it shows, and lays the rest over it. */
void intents_observe(struct intents *intents, struct model *model, struct stored *object);
/* The object is about to be removed. */
void intents_object_gone(struct intents *intents, struct stored *object);
/* The term is over: every open intent becomes stale. */
void intents_end_term(struct intents *intents, struct model *model);
void intents_settle(struct intents *intents, struct model *model, struct intent *intent,
                    enum outcome outcome);
/* Settles it if need be, and frees it. */
void intents_forget(struct intents *intents, struct model *model, struct intent *intent);
/* After a round of forgetting. */
void intents_prune(struct intents *intents);
void intents_deinit(struct intents *intents);

int decision_id_order(const void *left, const void *right);

#endif

/* rule.h - what one part of an assignment needs of the API server before the bind.
 *
 * To add a part, write one file in this folder and add its rule to RULES in gate.c. A rule keeps
 * no state: it compares the open binds with the objects as they were last seen. */
#ifndef TEPHRA_CORE_STATE_GATE_RULE_H
#define TEPHRA_CORE_STATE_GATE_RULE_H

#include "core/state/gate/gate.h"

/* What the rules have found out about the binds of one group. */
struct gate_review;

/* Where a rule's writes go. */
struct gate_writer {
    struct gate *gate;
    write_sink *sink;
    void *context;
    struct table written; /* A set of objects, for the rules' use. It starts each pass empty. */
};

struct gate_rule {
    const char *name;    /* It begins the message of a failed bind: "volume". */
    const char *awaited; /* As in "waited for its volumes". */
    enum kind reads[2];  /* The kinds that review() and sweep() read, besides nodes and pods. */
    /* The next two are called only for the binds that this accepts. */
    bool (*applies)(const struct assignment *assignment);
    /* Calls gate_await() or gate_fail() for each thing that is not yet as the bind needs it. */
    void (*review)(struct gate_review *review, const struct gate *gate,
                   const struct open_bind *bind, const struct node *node);
    /* Once for each bind, unless its group has failed or need not wait: calls gate_write(). */
    void (*prepare)(struct gate_writer *writer, const struct open_bind *bind);
    /* Optional. Calls gate_revoke() for what prepare() wrote, in any term and on any replica, for
     * a pod that is neither bound nor has an open bind. It is called when a term has begun, a bind
     * has come to nothing, or an object that the rule reads has changed. */
    void (*sweep)(struct gate_writer *writer);
    /* Optional: an object that it reads is about to be replaced by the version `doc`. */
    void (*observe)(struct model *model, const struct stored *object, const struct doc *doc);
};

extern const struct gate_rule claim_rule;
extern const struct gate_rule volume_rule;

/* The group waits, and at the deadline fails with "<rule>: <kind> <name> <fault>". */
void gate_await(struct gate_review *review, int64_t deadline_ms, const char *kind, const char *name,
                const char *fault);
/* The group fails now. */
void gate_fail(struct gate_review *review, const char *kind, const char *name, const char *fault);

/* Takes ownership of the write. Writes to one object go out in order. If `bind` is not NULL, the
 * server's refusal of the write fails it. */
void gate_write(struct gate_writer *writer, const struct open_bind *bind, struct write *write);
/* Like gate_write(), for a write that takes something back. */
void gate_revoke(struct gate_writer *writer, struct write *write);
/* Whether the object does not yet show what gate_revoke() was last called for. A sweep can skip it,
 * and a review must not rely on what it says. */
bool gate_is_revoking(const struct gate *gate, const struct stored *object);
/* After a timeout, which may have been a wait for a revocation that the server refused. */
void gate_forget_revocations(struct gate *gate);

#endif

/* retrial.h - a recorded cycle, ready to be decided again for a question.
 *
 * Detail is trusted only if the decisions that it is about come out as they were recorded. The rest
 * of the cycle may differ, as it does under the rules of another release. */
#ifndef TEPHRA_REPLAY_EXPLAIN_RETRIAL_H
#define TEPHRA_REPLAY_EXPLAIN_RETRIAL_H

#include "core/query.h"
#include "replay/explain/inquiry.h"

struct retrial {
    struct inquiry *inquiry;
    struct query query;                /* On the state before the cycle. */
    const struct history_entry *entry; /* NULL if it has been pruned, which the notes then say. */
    struct record_cursor cursor;
};

/* The position is a cycle's, or 0 for one that has been pruned. Close it whatever the result. */
MUST_CHECK bool retrial_open(struct retrial *retrial, struct inquiry *inquiry, uint64_t position,
                             struct error *error);
void retrial_close(struct retrial *retrial);

/* The decisions about a group and its pods, or else those of one decision's type and pod. */
struct focus {
    const char *namespace;
    const char *group;
    const struct decision *decision;
};

/* After a question. If the decisions in focus have reproduced, copies the fields of `detail` to
 * `map`. If not, it returns false, and the notes say why. */
bool retrial_accept(struct retrial *retrial, const struct focus *focus, const struct doc *detail,
                    struct doc *map);
/* Decides the cycle, and says whether every byte is as recorded. If not, the notes say why. */
bool retrial_is_identical(struct retrial *retrial);

/* Moves the query on, past the cycle, to the state before a later position. */
MUST_CHECK bool retrial_advance(struct retrial *retrial, uint64_t end, int64_t time_ms,
                                struct error *error);

#endif

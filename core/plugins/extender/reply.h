/* reply.h - from an extender's reply to its answer: the least that the decision needs.
 *
 * Answers are recorded, so their forms are part of the journal's format. Null never objects.
 *
 *   any verb                   {"failed": text, "late": true?} if the call failed
 *   predicate                  {"refused": text, "code": n}
 *   prioritize                 a score for each node asked about, or {"refused": text}
 *   preemptable, reclaimable   the UIDs of the candidates that may go; null abstains
 *   queueOverused, jobReady    a boolean
 *   jobEnqueueable             -1, 0 or 1
 *   allocateFunc               {"refused": text}                                                */
#ifndef TEPHRA_CORE_PLUGINS_EXTENDER_REPLY_H
#define TEPHRA_CORE_PLUGINS_EXTENDER_REPLY_H

#include "core/plugins/extender/question.h"

enum {
    ANSWER_TEXT_LIMIT_BYTES = 256,
    PREDICATE_CODE_UNSCHEDULABLE = 2,
    PREDICATE_CODE_UNRESOLVABLE = 3,
    PREDICATE_CODE_LAST = 5,
};

/* Reads as Go does: keys match in either case, and null is a missing value. `choices` are the
 * names of the nodes or the UIDs of the candidates. The answer borrows only from those. */
struct doc answer_of_reply(struct arena *arena, enum verb verb, const struct doc *reply,
                           const struct text_list *choices);
struct doc answer_of_failure(struct arena *arena, const char *failure, bool late);

/* Each gives the text, or NULL. */
const char *answer_failure(const struct doc *answer);
const char *answer_refusal(const struct doc *answer);
bool answer_is_late(const struct doc *answer);

#endif

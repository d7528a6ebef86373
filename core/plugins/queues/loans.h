/* loans.h - effective-share's rules for a queue that takes room beyond its share.
 *
 * It may, if what stays free covers the unused guarantees of all other queues, and the *claims* of
 * their waiting jobs: those that fit in their queue's share and lack nothing but room. */
#ifndef TEPHRA_CORE_PLUGINS_QUEUES_LOANS_H
#define TEPHRA_CORE_PLUGINS_QUEUES_LOANS_H

#include "core/plugins/queues/ledger.h"

struct loan_book;

/* NULL unless the instance's conf, or the global one, has effective-share. The ledger must have its
 * parents and ceilings. Both last for the cycle. */
struct loan_book *loans_create(const struct instance *keeper, struct ledger *ledger);

/* Whether jobs have been admitted or dequeued since the demand was measured. */
bool loans_need_measuring(struct loan_book *loans);
/* Sets each account's request to what it holds and what it could use, clears its deserved amount,
 * and returns a fresh row of what there is to divide. After the division, call loans_set_claims().
 */
double *loans_measure(struct loan_book *loans);
void loans_set_claims(struct loan_book *loans);

/* Whether the task leaves the other queues' guarantees free. If not, it fills `why`. */
bool loans_spare_guarantees(struct loan_book *loans, const struct task *task, struct reason *why);
/* Whether `wanted` stays within the account's capability, and leaves the others' claims free. */
bool loans_allow(const struct loan_book *loans, const struct account *account,
                 const struct amount *wanted);

/* These two do nothing for a ledger without loans. */

/* Gives the bind its reason, if it takes its queue beyond its share. */
void loans_mark_bind(const struct ledger *ledger, const struct task *task, struct decision *bind);
/* Tells each of the keeper's jobs that found no room within its share who has borrowed it. */
void loans_tell_lenders(const struct ledger *ledger);

#endif

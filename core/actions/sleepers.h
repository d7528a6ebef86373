/* sleepers.h - the part of admission that deals with cohorts of sleeping groups (model/cohort.h).
 *
 * A vote changes only when some group is admitted. So each cohort is asked about once at the start,
 * and again after each admission. While the answer is the reason on record, it sleeps on. If it is
 * yes, the next member wakes and takes its turn. If it is another reason, all wake whose turn is
 * still to come. */
#ifndef TEPHRA_CORE_ACTIONS_SLEEPERS_H
#define TEPHRA_CORE_ACTIONS_SLEEPERS_H

#include "core/actions/lineup.h"

/* Whether groups may sleep through a cycle of these actions. Its queues must be open. */
bool sleep_is_allowed(const struct cycle *cycle, const struct action *const *actions,
                      uint32_t action_count);

struct sleepers {
    struct cycle *cycle;
    struct lineup *lineup;
    struct ARRAY_OF(struct cohort *) ahead; /* Those with a member whose turn is still to come. */
    int64_t votes_left;                     /* After that, waking them all is cheaper. */
    struct job_list woken;
};

/* These two add to the lineup. */
struct sleepers sleepers_open(struct cycle *cycle, struct lineup *lineup);
void sleepers_note_admission(struct sleepers *sleepers, const struct job *admitted);
/* Lists those that have woken as waiting, for the rest of the cycle. */
void sleepers_close(const struct sleepers *sleepers);

#endif

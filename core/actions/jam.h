/* jam.h - what allocate does when shares alone would keep the cluster empty for ever.
 *
 * Each queue's share can be smaller than any of its gangs, or each of several gangs can keep a part
 * of the room for itself, as under sla. Nothing runs, so nothing will finish and change that. After
 * a short wait the oldest job that fits goes ahead, within its queue's capability.
 *
 * One job at a time would never clear the backlog. So while a job that went ahead runs, others may
 * follow it into whatever room the usual turns leave idle.
 *
 * The cluster is empty for a job if no pod of this scheduler holds any of the resource of which the
 * job needs the largest part. So a few services on CPUs do not keep the GPUs idle. */
#ifndef TEPHRA_CORE_ACTIONS_JAM_H
#define TEPHRA_CORE_ACTIONS_JAM_H

#include "core/cycle/cycle.h"

/* Before allocate's turns. */
void jam_break(struct cycle *cycle);
/* After them. */
void jam_drain(struct cycle *cycle);
/* After all the actions, when it is known what has been bound: remembers since when there has been
 * a jam, and who has gone ahead. */
void jam_note(struct cycle *cycle);

#endif

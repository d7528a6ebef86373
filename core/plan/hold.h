/* hold.h - room that is promised to a job, from the eviction until it starts.
 *
 * The promise is the pods' nominatedNodeName, and nothing else. So it survives a restart, and a
 * replica with an empty journal has it too. Each cycle begins by pipelining those pods on their
 * nodes again. Every later placement needs future room as well as idle room, and so leaves theirs
 * alone: pod slots, ports, devices and quota included.
 *
 * A promise holds only while it would still start the job. Otherwise it is dropped whole, the
 * nominations are cleared when the cycle closes, and the job may evict anew.
 *
 * It costs a cycle one trial placement of each nominated pod, and nothing while there are none. */
#ifndef TEPHRA_CORE_PLAN_HOLD_H
#define TEPHRA_CORE_PLAN_HOLD_H

#include "core/plan/tasks.h"

/* Before the actions, and after terminating_open(). */
void holds_restore(struct cycle *cycle);
/* Turns the placements of a verified plan, made since the mark, into a promise. */
void hold_plan(struct cycle *cycle, struct job *job, uint32_t mark);

#endif

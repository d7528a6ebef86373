/* demand.h - the nodes that pods can use, and the pending pods that could use them. */
#ifndef TEPHRA_CORE_PLUGINS_QUEUES_DEMAND_H
#define TEPHRA_CORE_PLUGINS_QUEUES_DEMAND_H

#include "core/plugins/queues/rows.h"

/* A node is usable unless it is cordoned, has one of Kubernetes' taints for a sick node, or has a
 * taint and suits no waiting pod. */
struct usable_room {
    double *total; /* The usable nodes' allocatable, and what jobs hold on the others. */
    double *free;  /* On the usable nodes, once terminating pods have gone. */
};

struct usable_room usable_room_measure(struct cycle *cycle);

/* Remembers, for one cycle, how many pods of each shape the empty cluster holds. Start it zeroed
 * but for the cycle. */
struct demand_meter {
    struct cycle *cycle;
    struct table by_shape;
};

/* Sets `row` to the requests of the job's pending pods that the nodes which suit them could hold if
 * they were empty, and returns how many pods those are. A job that is not admitted, or whose gang
 * they would not complete, has none. */
int32_t demand_measure(struct demand_meter *meter, const struct job *job, int128 *row);
void demand_meter_deinit(struct demand_meter *meter);

/* Whether the job stays within the limit, on top of what its queue's other jobs hold and, if it is
 * pending, have been promised. */
bool queue_stays_within(const struct job *job, uint32_t dimension, int128 limit);
/* The same for the queue's guarantee. That must name each resource that the job asks for, but cpu
 * and memory. */
bool job_is_within_guarantee(const struct job *job);
/* Whether admission refused the job because of what other jobs hold or have been promised, and it
 * would be within the limit on its own. */
bool refusal_is_for_others(const struct reason *why);

#endif

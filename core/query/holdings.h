/* holdings.h - who holds what in a live cycle: queues' shares, and the groups within them.
 *
 * Results are documents in the arena, which outlast the cycle. */
#ifndef TEPHRA_CORE_QUERY_HOLDINGS_H
#define TEPHRA_CORE_QUERY_HOLDINGS_H

#include "core/query/internal.h"

const char *resource_name(const struct cycle *cycle, uint32_t dimension);
/* Sets a field to an amount in stored units, as a Kubernetes quantity. */
void put_amount(struct arena *arena, struct doc *map, const char *key, const struct cycle *cycle,
                uint32_t dimension, double amount);
/* "4 cpu, 2 nvidia.com/gpu", without pods and what is 0. */
const char *amounts_text(struct arena *arena, const struct cycle *cycle,
                         const struct amounts *amounts);

/* Whether it is that queue or lies below it. */
bool queue_is_within(const struct cycle *cycle, const struct queue *queue,
                     const struct queue *ancestor);
/* A row for each queue and each resource that it holds, wants or has a limit for. */
struct doc holdings_of_queues(struct arena *arena, struct cycle *cycle);
/* The rows that are about one of two queues, or about a resource. NULL asks for nothing. */
struct doc holdings_select(struct arena *arena, const struct doc *rows, const char *queue,
                           const char *other_queue, const char *resource);

/* Members that are NULL let every group pass. */
struct holder_query {
    uint32_t dimension;
    const struct queue *queue;
    const char *namespace;
    const struct job *except;
};

/* A map of the `resource`, how many `groups` hold or have reserved it, and the `largest`.
 * Without a queue or a namespace, other schedulers' pods are among those. */
struct doc holdings_of_groups(struct arena *arena, struct cycle *cycle,
                              const struct holder_query *query);

#endif

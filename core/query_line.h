/* query_line.h - the questions of `jobs` and `queues`. query.h says how they are asked, and
 * docs/reference/queues-jobs-incidents.md has the fields. */
#ifndef TEPHRA_CORE_QUERY_LINE_H
#define TEPHRA_CORE_QUERY_LINE_H

#include "core/query.h"

/* A row for each group that waits, or has pods that do, in the order in which a cycle would come to
 * them. Those whose queue is missing come last, and have no place. */
struct doc query_line(struct query *query);

/* A row for each queue, before those of the queues below it. */
struct doc query_queue_tree(struct query *query);

#endif

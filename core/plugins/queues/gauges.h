/* gauges.h - an account as Volcano's queue_* metrics. */
#ifndef TEPHRA_CORE_PLUGINS_QUEUES_GAUGES_H
#define TEPHRA_CORE_PLUGINS_QUEUES_GAUGES_H

#include "core/plugins/queues/ledger.h"

/* The three series of one quantity. */
struct series {
    const char *cpu;
    const char *memory;
    const char *scalars;
};

#define SERIES(name)                                                            \
    ((struct series){"queue_" name "_milli_cpu", "queue_" name "_memory_bytes", \
                     "queue_" name "_scalar_resources"})

/* The global conf reports every queue, and a policy only its own. */
bool instance_reports_on(const struct instance *self, const struct queue *queue);
void gauge_queue(const struct ledger *ledger, const struct account *account, const char *name,
                 double value);
/* A scalar has a series if the queue holds, asks for or is allowed some of it. */
void gauge_row(const struct ledger *ledger, const struct account *account, struct series series,
               const double *row);
/* Allocated, request and inqueue. Without `scalars`, only their cpu and memory. */
void gauge_totals(const struct ledger *ledger, const struct account *account, bool scalars);

#endif

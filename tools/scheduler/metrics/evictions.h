/* evictions.h - follows each eviction until it is known what became of it, and then counts it. */
#ifndef TEPHRA_TOOLS_SCHEDULER_METRICS_EVICTIONS_H
#define TEPHRA_TOOLS_SCHEDULER_METRICS_EVICTIONS_H

#include "core/base/table.h"
#include "core/record/record.h"
#include "tools/scheduler/metrics/registry.h"

struct eviction_counter {
    struct registry *registry;
    struct table by_claimant;
    struct buffer key;
};

void eviction_counter_init(struct eviction_counter *counter, struct registry *registry);
void eviction_counter_deinit(struct eviction_counter *counter);

void eviction_counter_see_cycle(struct eviction_counter *counter, const struct verdict *verdict);
void eviction_counter_see_closure(struct eviction_counter *counter, const struct closure *closure);
void eviction_counter_see_pod_go(struct eviction_counter *counter, const char *namespace,
                                 const char *name);
/* What happens under another leader is not seen, so what is open then is never counted. */
void eviction_counter_end_term(struct eviction_counter *counter);

#endif

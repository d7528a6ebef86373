/* bundles.h - the victims of a gang action, grouped by what evicting them does to their jobs. */
#ifndef TEPHRA_CORE_PLAN_BUNDLES_H
#define TEPHRA_CORE_PLAN_BUNDLES_H

#include "core/cycle/hooks.h"

struct bundle {
    struct job *job;
    struct task_list tasks;
    bool breaks_gang; /* Else the job can spare each of them. */
    double worth;     /* What it frees of the need, over what it costs the cluster. */
};

struct bundle_list ARRAY_OF(struct bundle *);

struct gang_request {
    struct cycle *cycle;
    enum eviction type;
    struct job *job;
    struct tally need;
    bool may_break_gangs;
};

/* Those that the plugins allow in the domain, in the order in which to evict them. */
struct bundle_list bundles_find(const struct gang_request *asked, const struct domain *domain);

#endif

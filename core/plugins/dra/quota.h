/* quota.h - queues' limits on claimed devices: `deviceclass/CLASS` in spec.capability.
 *
 * A claim counts what its `exactly` requests with a count ask for, once in each queue whose pods
 * use it. As in Volcano, All and firstAvailable count nothing, and a limit of 0 is none. The counts
 * are made when first needed, so a cycle in which no pod with claims waits pays nothing. */
#ifndef TEPHRA_CORE_PLUGINS_DRA_QUOTA_H
#define TEPHRA_CORE_PLUGINS_DRA_QUOTA_H

#include "core/plugins/queues/ledger.h"

/* Set the ledger, whose accounts' parents are followed, and zero the rest. */
struct device_quota {
    const struct ledger *ledger;
    struct device_account *accounts; /* By queue index; NULL until they are needed. */
};

void device_quota_deinit(struct device_quota *quota);

/* These two fill `why` when they say no. */
bool device_quota_allows_task(struct device_quota *quota, const struct task *task,
                              struct reason *why);
/* The job's minimum, on top of what is allocated and what this cycle has admitted. */
bool device_quota_admits_job(struct device_quota *quota, const struct job *job, struct reason *why);

void device_quota_enqueue(struct device_quota *quota, const struct job *job);
/* The task has been charged to its job (1) or credited (-1). */
void device_quota_charge(struct device_quota *quota, const struct task *task, int times);

#endif

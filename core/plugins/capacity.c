/* capacity.c - each queue states what it deserves, and may borrow up to its capability. What it
 * has borrowed can be reclaimed. With enableHierarchy, the limits of its ancestors apply too. */
#include "core/plugins/dra/quota.h"
#include "core/plugins/queues/gate_holds.h"
#include "core/plugins/queues/gauges.h"
#include "core/plugins/queues/lending.h"
#include "core/plugins/queues/loans.h"

#define LEVELS "ancestorReclaimLevel"
#define DEVICE_QUOTA "capacity.DynamicResourceAllocationEnable"
#define DEVICE_CAPACITY "capacity.DRAConsumableCapacityEnable"

struct capacity {
    struct family family;
    struct gate_holds *holds;     /* NULL without the gate SchedulingGatesQueueAdmission. */
    struct device_quota *devices; /* NULL if it is switched off. */
    int64_t levels;
};

static void *capacity_open(struct instance *self)
{
    struct cycle *cycle = self->cycle;
    struct capacity *capacity = ARENA_NEW(cycle->arena, struct capacity);
    int64_t levels = argument_integer(self->arguments, LEVELS, 0);

    family_init(&capacity->family, cycle, switch_is_on(self->switches, SWITCH_HIERARCHY));
    capacity->family.ledger.loans = loans_create(self, &capacity->family.ledger);
    capacity->levels = MAXIMUM(levels, 0);
    if (cycle->settings->queue_admission_gates)
        capacity->holds = gate_holds_create(cycle);
    if (argument_boolean(self->arguments, DEVICE_QUOTA, true)) {
        capacity->devices = ARENA_NEW(cycle->arena, struct device_quota);
        capacity->devices->ledger = &capacity->family.ledger;
    }
    return capacity;
}

static void capacity_check(const struct doc *arguments, struct checker *checker)
{
    if (argument_boolean(arguments, DEVICE_CAPACITY, false))
        checker_report(checker, SEVERITY_ADVICE, doc_get(arguments, DEVICE_CAPACITY),
                       DEVICE_CAPACITY " has no effect: a claim for a part of a device's capacity "
                                       "stays pending as unsupported");
}

static struct kin *kin_of(const struct instance *self, const struct queue *queue)
{
    const struct capacity *capacity = self->state;

    return family_member(&capacity->family, queue);
}

static const struct kin *branch_below(const struct kin *ancestor, const struct kin *kin)
{
    while (kin->parent && kin->parent != ancestor)
        kin = kin->parent;
    return kin;
}

/* Two leaves are ranked by the branches at which their paths part. */
static int capacity_queue_order(struct instance *self, const struct queue *left,
                                const struct queue *right)
{
    const struct kin *ours = kin_of(self, left);
    const struct kin *theirs = kin_of(self, right);

    if (left->priority != right->priority)
        return queue_priority_order(left, right);
    if (kin_takes_jobs(ours) != kin_takes_jobs(theirs))
        return kin_takes_jobs(ours) ? -1 : 1;
    if (kin_takes_jobs(ours) && ours->parent != theirs->parent) {
        const struct kin *common = kin_in_common(ours, theirs);

        ours = branch_below(common, ours);
        theirs = branch_below(common, theirs);
    }
    if (ours->account->share != theirs->account->share)
        return ours->account->share < theirs->account->share ? -1 : 1;
    return COMPARE(theirs->deserves, ours->deserves);
}

static uint32_t closeness(const struct kin *left, const struct kin *right)
{
    const struct kin *common = kin_in_common(left->parent, right->parent);

    return common ? common->depth : 0;
}

/* The claimant's nearest relatives give way first. */
static int capacity_victim_queue_order(struct instance *self, const struct queue *left,
                                       const struct queue *right, const struct queue *claimant)
{
    uint32_t left_closeness = closeness(kin_of(self, left), kin_of(self, claimant));
    uint32_t right_closeness = closeness(kin_of(self, right), kin_of(self, claimant));

    return COMPARE(right_closeness, left_closeness);
}

static bool is_well_placed(const struct kin *kin, struct reason *why)
{
    if (kin_takes_jobs(kin))
        return true;
    *why = (struct reason){
        .code = REASON_QUEUE_MALFORMED,
        .object = kin->account->queue->name,
        .detail = kin->fault ? kin->fault : "it has child queues, and only a leaf may have jobs",
    };
    return false;
}

static enum vote capacity_enqueueable(struct instance *self, const struct job *job,
                                      struct reason *why)
{
    const struct capacity *capacity = self->state;

    if (!is_well_placed(kin_of(self, job->queue), why))
        return VOTE_REJECT;

    enum vote vote = ledger_vote(&capacity->family.ledger, job, why);
    if (vote != VOTE_REJECT && capacity->devices &&
        !device_quota_admits_job(capacity->devices, job, why))
        return VOTE_REJECT;
    return vote;
}

static void capacity_enqueued(struct instance *self, const struct job *job)
{
    struct capacity *capacity = self->state;

    ledger_enqueue(&capacity->family.ledger, job);
    if (capacity->devices)
        device_quota_enqueue(capacity->devices, job);
}

static void capacity_dequeued(struct instance *self, const struct job *job)
{
    struct capacity *capacity = self->state;

    ledger_dequeue(&capacity->family.ledger, job);
}

static bool has_room_for(const struct capacity *capacity, const struct account *account,
                         const struct task *task, struct reason *why)
{
    bool counts_holds = capacity->holds && account->queue == task->job->queue;

    ARRAY_EACH (wanted, task_request(task)) {
        int128 used = account->allocated[wanted->dimension] +
                      (counts_holds ? gate_holds_of_others(capacity->holds, task, wanted) : 0);

        if (is_rationed(wanted) &&
            !account_has_room(&capacity->family.ledger, account, wanted, used, why))
            return false;
    }
    return true;
}

static bool capacity_allocatable(struct instance *self, const struct task *task, struct reason *why)
{
    const struct capacity *capacity = self->state;
    const struct kin *kin = kin_of(self, task->job->queue);

    if (!is_well_placed(kin, why) || !queue_accepts_work(task->job->queue, why))
        return false;
    for (const struct account *account = kin->account; account; account = account->parent)
        if (!has_room_for(capacity, account, task, why))
            return false;
    if (capacity->devices && !device_quota_allows_task(capacity->devices, task, why))
        return false;
    if (capacity->family.ledger.loans &&
        !loans_spare_guarantees(capacity->family.ledger.loans, task, why))
        return false;
    if (capacity->holds)
        gate_holds_pass(capacity->holds, task);
    return true;
}

/* backfill never asks allocatable(), but a pod that requests nothing can still claim devices. */
static bool capacity_pre_filter(struct instance *self, const struct task *task, struct reason *why)
{
    const struct capacity *capacity = self->state;

    return !task->pod.shape->best_effort || !capacity->devices ||
           !switch_is_on(self->switches, SWITCH_ALLOCATABLE) ||
           device_quota_allows_task(capacity->devices, task, why);
}

/* A job that has been evicted does not evict others for room that it could lose again. */
static bool capacity_preemptive(struct instance *self, const struct job *job,
                                const struct tally *request)
{
    const struct capacity *capacity = self->state;
    const struct kin *kin = kin_of(self, job->queue);

    return kin_takes_jobs(kin) && queue_is_open(job->queue) &&
           lending_may_reclaim(kin, request, capacity->levels, job->history != NULL);
}

static bool capacity_victims(struct instance *self, const struct victim_request *asked,
                             bool *allowed)
{
    const struct capacity *capacity = self->state;

    if (asked->type == EVICTION_RECLAIM || asked->type == EVICTION_GANG_RECLAIM)
        lending_choose_victims(&capacity->family, asked, capacity->levels, allowed);
    return asked->type != EVICTION_PREEMPT;
}

/* With ancestors having a say, placing the claimant can put a shared ancestor over its share. */
static bool capacity_tells_claimants_apart(struct instance *self)
{
    return ((const struct capacity *)self->state)->levels > 0 ||
           self->cycle->settings->queue_admission_gates;
}

/* As in Volcano, the shares of ancestors stay as they were when the cycle opened. */
static void charge(struct instance *self, const struct task *task, int times)
{
    struct capacity *capacity = self->state;
    struct account *account = ledger_charge(&capacity->family.ledger, task, times);

    if (!account)
        return;
    account->share = kin_share(&capacity->family, kin_of(self, account->queue));
    if (capacity->devices)
        device_quota_charge(capacity->devices, task, times);
    if (capacity->holds)
        gate_holds_charge(capacity->holds, task, times);
}

static bool capacity_placed(struct instance *self, const struct task *task, const struct node *node)
{
    (void)node;
    charge(self, task, 1);
    return true;
}

static void capacity_removed(struct instance *self, const struct task *task,
                             const struct node *node)
{
    (void)node;
    charge(self, task, -1);
}

static void capacity_binding(struct instance *self, const struct task *task, struct decision *bind)
{
    const struct capacity *capacity = self->state;

    loans_mark_bind(&capacity->family.ledger, task, bind);
}

static void capacity_close(struct instance *self)
{
    const struct capacity *capacity = self->state;

    loans_tell_lenders(&capacity->family.ledger);
    if (capacity->devices)
        device_quota_deinit(capacity->devices);
}

static void capacity_measure(struct instance *self)
{
    const struct capacity *capacity = self->state;
    const struct ledger *ledger = &capacity->family.ledger;

    ARRAY_EACH (queue, &self->cycle->queues) {
        const struct kin *kin = kin_of(self, *queue);
        const struct account *account = kin->account;
        double share = kin_share(&capacity->family, kin);

        if (!instance_reports_on(self, *queue))
            continue;
        gauge_totals(ledger, account, true);
        gauge_row(ledger, account, SERIES("deserved"), account->deserved);
        gauge_row(ledger, account, SERIES("capacity"), account->capability);
        gauge_row(ledger, account, SERIES("real_capacity"), account->ceiling);
        gauge_queue(ledger, account, "queue_share", share);
        gauge_queue(ledger, account, "queue_overused", share > 1);
    }
}

const struct plugin capacity_plugin = {
    .name = "capacity",
    .arguments =
        (const struct argument[]){
            {LEVELS, ARGUMENT_INTEGER},
            {DEVICE_QUOTA, ARGUMENT_BOOLEAN},
            {DEVICE_CAPACITY, ARGUMENT_BOOLEAN},
            {0},
        },
    .check = capacity_check,
    .open = capacity_open,
    .close = capacity_close,
    .measure = capacity_measure,
    .queue_order = capacity_queue_order,
    .victim_queue_order = capacity_victim_queue_order,
    .enqueueable = capacity_enqueueable,
    .enqueued = capacity_enqueued,
    .dequeued = capacity_dequeued,
    .allocatable = capacity_allocatable,
    .pre_filter = capacity_pre_filter,
    .preemptive = capacity_preemptive,
    .victims = capacity_victims,
    .abstains_from_preempt = true,
    .reclaims_by_queue = true,
    .tells_claimants_apart = capacity_tells_claimants_apart,
    .placed = capacity_placed,
    .removed = capacity_removed,
    .binding = capacity_binding,
};

/* proportion.c - queues divide the cluster by weight, and none may pass its share.
 *
 * Shares are not rounded and are compared without tolerance, so the order of the operations on
 * doubles is part of the rule. */
#include "core/plugins/queues/gauges.h"
#include "core/plugins/queues/loans.h"

static double weight_of(const struct account *account)
{
    return MAXIMUM(account->queue->weight, 0);
}

/* The most that any share can be, or ABSENT. A resource that is wholly guaranteed to others has no
 * ceiling here, as in Volcano, but the queue's own capability still holds. */
static double limit_of(const struct account *account, uint32_t dimension)
{
    return account->ceiling[dimension] != ABSENT ? account->ceiling[dimension]
                                                 : account->capability[dimension];
}

/* Offers the queue a fraction of `rest`, and adds what it takes to `taken`. Returns whether a
 * further round could give it more. */
static bool offer(const struct ledger *ledger, struct account *account, const double *rest,
                  double fraction, double *taken)
{
    bool grew = false;
    bool wants_more = false;

    for (uint32_t dimension = 0; dimension < ledger->width; dimension++) {
        double before = account->deserved[dimension];
        double deserved = before + rest[dimension] * fraction;
        double request = to_real(account->request[dimension]);
        double limit = limit_of(account, dimension);

        if (limit != ABSENT)
            deserved = MINIMUM(deserved, limit);
        deserved = MINIMUM(deserved, request);
        deserved = MAXIMUM(deserved, account->guarantee[dimension]);

        account->deserved[dimension] = deserved;
        taken[dimension] += deserved - before;
        grew |= deserved != before;
        wants_more |= !at_most_about(request, deserved);
    }
    return grew && wants_more;
}

/* Takes `taken` from `rest` and clears it. Returns whether another round is worthwhile. */
static bool deduct(const struct ledger *ledger, double *rest, double *taken)
{
    bool shrank = false;
    bool remains = false;

    for (uint32_t dimension = 0; dimension < ledger->width; dimension++) {
        double left = or_zero(rest[dimension] - taken[dimension]);

        shrank |= left != rest[dimension];
        remains |= left >= NEGLIGIBLE && dimension != DIMENSION_PODS;
        rest[dimension] = left;
        taken[dimension] = 0;
    }
    return shrank && remains;
}

/* Uses up `rest`. */
static void divide(struct ledger *ledger, double *rest)
{
    struct cycle *cycle = ledger->cycle;
    double *taken = ARENA_ARRAY(cycle->arena, double, ledger->width);
    struct account **unsettled = ARENA_ARRAY(cycle->arena, struct account *, cycle->queues.count);
    uint32_t count = 0;

    ARRAY_EACH (queue, &cycle->queues)
        if ((*queue)->jobs.count)
            unsettled[count++] = ledger_account(ledger, *queue);
    do {
        double weights = 0;
        uint32_t kept = 0;

        for (uint32_t i = 0; i < count; i++)
            weights += weight_of(unsettled[i]);
        if (weights == 0)
            return;
        for (uint32_t i = 0; i < count; i++)
            if (offer(ledger, unsettled[i], rest, weight_of(unsettled[i]) / weights, taken))
                unsettled[kept++] = unsettled[i];
        count = kept;
    } while (deduct(ledger, rest, taken));
}

static void set_shares(struct ledger *ledger)
{
    divide(ledger, ledger->loans ? loans_measure(ledger->loans) : row_of_cluster(ledger->cycle));
    for (uint32_t i = 0; i < ledger->cycle->queues.count; i++)
        ledger->accounts[i].share = account_share(ledger, &ledger->accounts[i]);
    if (ledger->loans)
        loans_set_claims(ledger->loans);
}

/* Under effective-share only admitted jobs count, so an admission changes the shares. */
static struct ledger *current_ledger(const struct instance *self)
{
    struct ledger *ledger = self->state;

    if (ledger->loans && loans_need_measuring(ledger->loans))
        set_shares(ledger);
    return ledger;
}

static void *proportion_open(struct instance *self)
{
    struct ledger *ledger = ARENA_NEW(self->cycle->arena, struct ledger);

    ledger_init(ledger, self->cycle);
    ledger_set_flat_ceilings(ledger);
    ledger->loans = loans_create(self, ledger);
    set_shares(ledger);
    return ledger;
}

static int proportion_queue_order(struct instance *self, const struct queue *left,
                                  const struct queue *right)
{
    const struct ledger *ledger = current_ledger(self);

    if (left->priority != right->priority)
        return queue_priority_order(left, right);
    return COMPARE(ledger_account(ledger, left)->share, ledger_account(ledger, right)->share);
}

static bool has_its_share(const struct ledger *ledger, const struct account *account)
{
    for (uint32_t dimension = 0; dimension < ledger->width; dimension++)
        if (!at_most_about(account->deserved[dimension], to_real(account->allocated[dimension])))
            return false;
    return true;
}

static bool is_within_share(const struct ledger *ledger, const struct account *account)
{
    for (uint32_t dimension = 0; dimension < ledger->width; dimension++)
        if (!at_most_about(to_real(account->allocated[dimension]), account->deserved[dimension]))
            return false;
    return true;
}

static bool share_covers(const struct account *account, uint32_t dimension, int128 more)
{
    return to_real(account->allocated[dimension] + more) <= account->deserved[dimension];
}

static bool limit_covers(const struct account *account, const struct amount *wanted)
{
    double limit = limit_of(account, wanted->dimension);

    return account->queue->weight > 0 &&
           (limit == ABSENT ||
            to_real(account->allocated[wanted->dimension] + wanted->value) <= limit);
}

/* Names what keeps the share too small for `wanted`. */
static struct reason refusal(const struct ledger *ledger, const struct account *account,
                             const struct amount *wanted)
{
    const char *name = account->queue->name;
    double used = to_real(account->allocated[wanted->dimension]);
    double capability = account->capability[wanted->dimension];
    double deserved = account->deserved[wanted->dimension];

    if (account->queue->weight <= 0)
        return (struct reason){
            .code = REASON_QUEUE_MALFORMED, .object = name, .detail = "its weight is not positive"};
    if (capability != ABSENT &&
        (deserved >= capability || (ledger->loans && used + (double)wanted->value > capability)))
        return shortage(ledger->cycle, REASON_QUEUE_QUOTA, name, wanted, used, capability);
    return shortage(ledger->cycle, REASON_QUEUE_SHARE, name, wanted, used, deserved);
}

/* What the queue's pending pods ask of the first resource that its share does not cover. */
static struct amount unmet_request(const struct ledger *ledger, const struct account *account)
{
    ARRAY_EACH (dimension, &ledger->cycle->model->dimensions.order) {
        int128 more = account->request[*dimension] - account->allocated[*dimension];

        if (*dimension != DIMENSION_PODS && more > 0 && !share_covers(account, *dimension, more))
            return (struct amount){*dimension, saturate(more)};
    }
    return (struct amount){DIMENSION_PODS, 1};
}

static bool proportion_overused(struct instance *self, const struct queue *queue,
                                struct reason *why)
{
    const struct ledger *ledger = current_ledger(self);
    const struct account *account = ledger_account(ledger, queue);

    if (ledger->loans || !has_its_share(ledger, account))
        return false;
    if (queue_accepts_work(queue, why)) {
        struct amount wanted = unmet_request(self->state, account);

        *why = refusal(self->state, account, &wanted);
    }
    return true;
}

static bool proportion_allocatable(struct instance *self, const struct task *task,
                                   struct reason *why)
{
    const struct ledger *ledger = current_ledger(self);
    const struct account *account = ledger_account(ledger, task->job->queue);

    if (!queue_accepts_work(account->queue, why))
        return false;
    ARRAY_EACH (wanted, task_request(task)) {
        if (is_rationed(wanted) && !share_covers(account, wanted->dimension, wanted->value) &&
            !(self->cycle->waives_shares && limit_covers(account, wanted)) &&
            !(ledger->loans && loans_allow(ledger->loans, account, wanted))) {
            *why = refusal(ledger, account, wanted);
            return false;
        }
    }
    return !ledger->loans || loans_spare_guarantees(ledger->loans, task, why);
}

static bool proportion_preemptive(struct instance *self, const struct job *job,
                                  const struct tally *request)
{
    const struct account *account = ledger_account(current_ledger(self), job->queue);

    for (uint32_t dimension = 0; dimension < request->width; dimension++)
        if (dimension != DIMENSION_PODS && request->values[dimension] > 0 &&
            !share_covers(account, dimension, request->values[dimension]))
            return false;
    return queue_is_open(job->queue);
}

/* A queue gives up pods while it is over its share, so the last may take it below. */
static bool proportion_victims(struct instance *self, const struct victim_request *asked,
                               bool *allowed)
{
    struct ledger *ledger = current_ledger(self);
    struct task *const *candidates = asked->candidates.items;

    if (asked->type != EVICTION_RECLAIM)
        return false;
    for (uint32_t i = 0; i < asked->candidates.count; i++) {
        allowed[i] =
            asked->whole_gang && i
                ? allowed[0]
                : !is_within_share(ledger, ledger_account(ledger, candidates[i]->job->queue));
        if (allowed[i])
            ledger_charge(ledger, candidates[i], -1);
    }
    for (uint32_t i = 0; i < asked->candidates.count; i++)
        if (allowed[i])
            ledger_charge(ledger, candidates[i], 1);
    return true;
}

static enum vote proportion_enqueueable(struct instance *self, const struct job *job,
                                        struct reason *why)
{
    return ledger_vote(self->state, job, why);
}

static void proportion_enqueued(struct instance *self, const struct job *job)
{
    ledger_enqueue(self->state, job);
}

static void proportion_dequeued(struct instance *self, const struct job *job)
{
    ledger_dequeue(self->state, job);
}

static void charge(struct ledger *ledger, const struct task *task, int times)
{
    struct account *account = ledger_charge(ledger, task, times);

    if (account)
        account->share = account_share(ledger, account);
}

static bool proportion_placed(struct instance *self, const struct task *task,
                              const struct node *node)
{
    (void)node;
    charge(self->state, task, 1);
    return true;
}

static void proportion_removed(struct instance *self, const struct task *task,
                               const struct node *node)
{
    (void)node;
    charge(self->state, task, -1);
}

static void proportion_binding(struct instance *self, const struct task *task,
                               struct decision *bind)
{
    loans_mark_bind(self->state, task, bind);
}

static void proportion_close(struct instance *self)
{
    loans_tell_lenders(self->state);
}

static void proportion_measure(struct instance *self)
{
    const struct ledger *ledger = self->state;

    ARRAY_EACH (queue, &self->cycle->queues) {
        const struct account *account = ledger_account(ledger, *queue);
        bool has_jobs = (*queue)->jobs.count > 0;

        if (!instance_reports_on(self, *queue))
            continue;
        gauge_totals(ledger, account, has_jobs);
        if (!has_jobs)
            continue;
        gauge_row(ledger, account, SERIES("deserved"), account->deserved);
        gauge_queue(ledger, account, "queue_weight", (*queue)->weight);
        gauge_queue(ledger, account, "queue_share", account->share);
        gauge_queue(ledger, account, "queue_overused", has_its_share(ledger, account));
    }
}

const struct plugin proportion_plugin = {
    .name = "proportion",
    .open = proportion_open,
    .close = proportion_close,
    .measure = proportion_measure,
    .queue_order = proportion_queue_order,
    .enqueueable = proportion_enqueueable,
    .enqueued = proportion_enqueued,
    .dequeued = proportion_dequeued,
    .overused = proportion_overused,
    .allocatable = proportion_allocatable,
    .preemptive = proportion_preemptive,
    .victims = proportion_victims,
    .abstains_from_preempt = true,
    .reclaims_by_queue = true,
    .placed = proportion_placed,
    .removed = proportion_removed,
    .binding = proportion_binding,
};

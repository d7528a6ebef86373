#include "core/plugins/queues/ledger.h"

static void count_job(struct ledger *ledger, struct account *account, const struct job *job,
                      bool counts_promises)
{
    row_add_tally(account->allocated, &job->charged);
    if (job->members.by_status[TASK_PENDING])
        row_add_tally(account->request, &job->pending);

    ARRAY_EACH (minimum, &job->group.min_resources)
        account->elastic[minimum->dimension] -=
            MINIMUM(tally_get(&job->charged, minimum->dimension), minimum->value);
    if (counts_promises && (job->phase == PHASE_INQUEUE || job_runs_in_full(job)) &&
        job_lacks_min_resources(job)) {
        struct amounts owed = reservations_make(&ledger->reservations, job, PROMISE_OWED);

        row_add(account->inqueue, &owed, 1);
    }
}

static void count_resting_jobs(struct account *account)
{
    const struct tally *within_minimum = &account->queue->resting_within_minimum;

    row_add_tally(account->allocated, &account->queue->resting_held);
    for (uint32_t dimension = 0; dimension < within_minimum->width; dimension++)
        account->elastic[dimension] -= within_minimum->values[dimension];
}

static void open_account(struct ledger *ledger, const struct queue *queue)
{
    struct cycle *cycle = ledger->cycle;
    struct account *account = ledger_account(ledger, queue);

    *account = (struct account){
        .queue = queue,
        .allocated = row_of_zeros(cycle),
        .inqueue = row_of_zeros(cycle),
        .request = row_of_zeros(cycle),
        .elastic = row_of_zeros(cycle),
        .guarantee = row_of_amounts(cycle, &queue->guarantee),
        .capability = row_of_amounts(cycle, &queue->capability),
        .ceiling = ARENA_ARRAY(cycle->arena, double, ledger->width),
        .deserved = ARENA_ARRAY(cycle->arena, double, ledger->width),
    };
    for (uint32_t dimension = 0; dimension <= DIMENSION_MEMORY; dimension++)
        if (account->capability[dimension] <= 0)
            account->capability[dimension] = ABSENT;
    if (!cycle->request->plain)
        count_resting_jobs(account);
}

void ledger_init(struct ledger *ledger, struct cycle *cycle)
{
    /* Only votes and gauges read them. */
    const bool counts_promises =
        cycle->request->observer || cycle->request->plain || any_group_is_pending(cycle);

    *ledger = (struct ledger){
        .cycle = cycle,
        .width = row_width(cycle),
        .accounts = ARENA_ARRAY(cycle->arena, struct account, cycle->queues.count),
    };
    reservations_init(&ledger->reservations, cycle, row_of_cluster(cycle));
    ARRAY_EACH (queue, &cycle->queues)
        open_account(ledger, *queue);
    JOBS_EACH (job, cycle_active_jobs(cycle))
        if ((*job)->queue && ((*job)->members.total || !job_is_pending(*job)))
            count_job(ledger, ledger_account(ledger, (*job)->queue), *job, counts_promises);
    for (uint32_t i = 0; i < cycle->queues.count; i++) {
        struct account *account = &ledger->accounts[i];

        for (uint32_t dimension = 0; dimension < ledger->width; dimension++) {
            account->request[dimension] += account->allocated[dimension];
            account->elastic[dimension] += account->allocated[dimension];
        }
    }
}

void account_set_ceiling(const struct ledger *ledger, struct account *account, const double *room,
                         const int128 *guaranteed)
{
    for (uint32_t dimension = 0; dimension < ledger->width; dimension++) {
        double spare = or_zero(room[dimension] - to_real(guaranteed[dimension]));
        double ceiling = spare + or_zero(account->guarantee[dimension]);
        double capability = account->capability[dimension];

        if (spare == 0 && account->guarantee[dimension] == ABSENT)
            ceiling = ABSENT;
        account->ceiling[dimension] = capability == ABSENT ? ceiling : MINIMUM(ceiling, capability);
    }
}

void ledger_set_flat_ceilings(struct ledger *ledger)
{
    struct cycle *cycle = ledger->cycle;
    const double *cluster = row_of_cluster(cycle);
    int128 *guaranteed = row_of_zeros(cycle);

    ARRAY_EACH (queue, &cycle->queues)
        row_add(guaranteed, &(*queue)->guarantee, 1);
    ARRAY_EACH (queue, &cycle->queues)
        account_set_ceiling(ledger, ledger_account(ledger, *queue), cluster, guaranteed);
}

struct account *ledger_charge(struct ledger *ledger, const struct task *task, int times)
{
    if (!task->job || !task->job->queue)
        return NULL;

    struct account *own = ledger_account(ledger, task->job->queue);
    for (struct account *account = own; account; account = account->parent)
        row_add(account->allocated, task_request(task), times);
    return own;
}

static void reserve(struct ledger *ledger, const struct job *job, struct amounts amounts, int times)
{
    for (struct account *account = ledger_account(ledger, job->queue); account;
         account = account->parent)
        row_add(account->inqueue, &amounts, times);
}

void ledger_enqueue(struct ledger *ledger, const struct job *job)
{
    reserve(ledger, job, reservations_make(&ledger->reservations, job, PROMISE_WHOLE), 1);
}

void ledger_dequeue(struct ledger *ledger, const struct job *job)
{
    reserve(ledger, job, reservations_release(&ledger->reservations, job), -1);
}

double account_share(const struct ledger *ledger, const struct account *account)
{
    double highest = 0;

    for (uint32_t dimension = 0; dimension < ledger->width; dimension++) {
        if (account->deserved[dimension] < NEGLIGIBLE)
            continue;

        double share = to_real(account->allocated[dimension]) / account->deserved[dimension];
        highest = MAXIMUM(highest, share);
    }
    return highest;
}

bool queue_accepts_work(const struct queue *queue, struct reason *why)
{
    if (queue_is_open(queue))
        return true;
    *why =
        (struct reason){.code = REASON_QUEUE_CLOSED, .object = queue->name, .detail = queue->state};
    return false;
}

bool account_has_room(const struct ledger *ledger, const struct account *account,
                      const struct amount *wanted, int128 used, struct reason *why)
{
    double ceiling = or_zero(account->ceiling[wanted->dimension]);

    if (to_real(used + wanted->value) <= ceiling)
        return true;
    *why = shortage(ledger->cycle, REASON_QUEUE_QUOTA, account->queue->name, wanted, to_real(used),
                    ceiling);
    if (ceiling != account->capability[wanted->dimension])
        why->detail = account->parent ? "what its parent has, less its siblings' guarantees"
                                      : "what the cluster has, less other queues' guarantees";
    return false;
}

/* If promises to other jobs are all that is in the way, the reason says whose is the largest. */
static void name_promise(const struct ledger *ledger, const struct account *account,
                         const struct job *job, const struct amount *minimum, struct reason *why)
{
    uint32_t dimension = minimum->dimension;
    int128 held = account->allocated[dimension] - account->elastic[dimension];

    if (to_real(held + minimum->value) <= account->ceiling[dimension])
        why->detail = reservations_describe_largest(&ledger->reservations, account->queue,
                                                    dimension, job, why->detail);
}

enum vote ledger_vote(const struct ledger *ledger, const struct job *job, struct reason *why)
{
    if (!queue_accepts_work(job->queue, why))
        return VOTE_REJECT;
    for (const struct account *account = ledger_account(ledger, job->queue); account;
         account = account->parent) {
        ARRAY_EACH (minimum, &job->group.min_resources) {
            uint32_t dimension = minimum->dimension;
            int128 used = account->allocated[dimension] + account->inqueue[dimension] -
                          account->elastic[dimension];

            if (!is_rationed(minimum) || account_has_room(ledger, account, minimum, used, why))
                continue;
            name_promise(ledger, account, job, minimum, why);
            return VOTE_REJECT;
        }
    }
    return VOTE_PERMIT;
}

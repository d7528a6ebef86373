/* loans.c - lending is decided on totals, one resource at a time, and needs no memory: a loan is
 * whatever a queue holds beyond its deserved amount.
 *
 * A pod's test costs a pass over the queues that have a guarantee or a claim. Measuring the demand
 * costs one over the pending pods. */
#include "core/plugins/queues/loans.h"

#include "core/base/heap.h"
#include "core/base/text.h"
#include "core/plan/candidates.h"
#include "core/plugins/declarations.h"
#include "core/plugins/queues/demand.h"

struct account_list ARRAY_OF(struct account *);

/* A job's demand, as loans_measure() found it. */
struct wish {
    const struct job *job;
    int32_t pods;
    int128 *row;
};

/* The level to which a queue's waiting jobs would take it within its share. */
struct share_claim {
    const struct account *account;
    double *level;
};

struct loan_book {
    const struct instance *keeper;
    struct ledger *ledger;
    struct usable_room supply;
    bool honours_claims;
    double *pool; /* What the queues hold and what is free: it stays the same all cycle. */
    struct account_list tops;       /* Those without a parent. */
    struct account_list guaranteed; /* With a guarantee, or above one. Children come first. */
    double *unused;                 /* Scratch by queue index: the guarantee that is not in use. */
    double *unused_below;           /* Likewise: the sum over its children. */
    struct ARRAY_OF(struct wish) wishes; /* By queue, then by id. */
    struct ARRAY_OF(struct share_claim) claims;
    const struct action *reviewed_in; /* By loans_need_measuring(). */
    uint32_t phase_changes;           /* Of the cycle, when the demand was measured. */
};

static bool conf_has(const struct instance *keeper, const struct plugin *plugin)
{
    return policy_plugin(keeper->policy, plugin) || policy_plugin(keeper->cycle->global, plugin);
}

static uint32_t depth_of(const struct account *account)
{
    uint32_t depth = 0;

    for (; account->parent; account = account->parent)
        depth++;
    return depth;
}

static int deepest_first(const void *context, const void *left, const void *right)
{
    (void)context;
    return COMPARE(depth_of(right), depth_of(left));
}

static void list_accounts(struct loan_book *loans)
{
    struct cycle *cycle = loans->ledger->cycle;
    bool *listed = ARENA_ARRAY(cycle->arena, bool, cycle->queues.count);

    ARRAY_EACH (queue, &cycle->queues) {
        struct account *account = ledger_account(loans->ledger, *queue);

        if (!account->parent)
            ARENA_PUSH(cycle->arena, &loans->tops, account);
        if (amounts_are_empty(&(*queue)->guarantee))
            continue;
        for (; account && !listed[account->queue->index]; account = account->parent) {
            listed[account->queue->index] = true;
            ARENA_PUSH(cycle->arena, &loans->guaranteed, account);
        }
    }
    sort_pointers(loans->guaranteed.items, loans->guaranteed.count, deepest_first, NULL);
}

static double held_in_all(const struct loan_book *loans, uint32_t dimension)
{
    int128 held = 0;

    ARRAY_EACH (account, &loans->tops)
        held += (*account)->allocated[dimension];
    return to_real(held);
}

static double free_room(const struct loan_book *loans, uint32_t dimension)
{
    return loans->pool[dimension] - held_in_all(loans, dimension);
}

struct loan_book *loans_create(const struct instance *keeper, struct ledger *ledger)
{
    struct cycle *cycle = ledger->cycle;

    if (!conf_has(keeper, &effective_share_plugin))
        return NULL;

    struct loan_book *loans = ARENA_NEW(cycle->arena, struct loan_book);
    *loans = (struct loan_book){
        .keeper = keeper,
        .ledger = ledger,
        .supply = usable_room_measure(cycle),
        .pool = ARENA_ARRAY(cycle->arena, double, ledger->width),
        .unused = ARENA_ARRAY(cycle->arena, double, cycle->queues.count),
        .unused_below = ARENA_ARRAY(cycle->arena, double, cycle->queues.count),
    };
    list_accounts(loans);
    for (uint32_t dimension = 0; dimension < ledger->width; dimension++)
        loans->pool[dimension] = loans->supply.free[dimension] + held_in_all(loans, dimension);
    return loans;
}

/* Shares. */

/* By its last recorded reason. Room that is kept free would not help against these. */
static bool lacks_more_than_room(const struct job *job)
{
    enum reason_code code = job->wait_reason ? job->wait_reason->reason.code : REASON_NONE;

    return code == REASON_FILTER || code == REASON_VOLUME || code == REASON_RESOURCE_CLAIM ||
           code == REASON_PLUGIN || code == REASON_TOPOLOGY_TREE || code == REASON_NOT_TRIED ||
           code == REASON_FIFO;
}

/* A line order, as reservation's, decides who is next whatever the shares, and its holds keep a job
 * from starving at less cost in idle room. But a loan that reclaim would end at once is no use. */
static bool honours_claims(const struct instance *keeper)
{
    ARRAY_EACH (listed, &keeper->policy->actions)
        if (listed->action->evicts && eviction_reclaims(listed->action->eviction))
            return true;
    return !keeper->cycle->global->hooks[HOOK_LINE_ORDER].count;
}

/* Where shares refuse nobody they only name loans, which is not worth a pass over the backlog's
 * pods: a job that has been found to wait for room is taken at its word. */
static int32_t measure_job(const struct loan_book *loans, struct demand_meter *meter,
                           const struct job *job, int128 *row)
{
    if (loans->honours_claims || job_is_pending(job) || !job->wait_reason ||
        !reason_passes_with_time(&job->wait_reason->reason))
        return demand_measure(meter, job, row);
    row_add_tally(row, &job->pending);
    return job->members.by_status[TASK_PENDING];
}

/* At most once in an action, so that admitting n jobs does not cost n divisions. */
bool loans_need_measuring(struct loan_book *loans)
{
    const struct cycle *cycle = loans->ledger->cycle;

    if (!cycle->action || cycle->action == loans->reviewed_in || cycle->action->admits ||
        cycle->onlooking)
        return false;
    loans->reviewed_in = cycle->action;
    return cycle->phase_steps.count != loans->phase_changes;
}

double *loans_measure(struct loan_book *loans)
{
    const struct ledger *ledger = loans->ledger;
    struct cycle *cycle = ledger->cycle;
    struct demand_meter meter = {.cycle = cycle};

    loans->wishes.count = 0;
    loans->honours_claims = honours_claims(loans->keeper);
    loans->phase_changes = cycle->phase_steps.count;
    ARRAY_EACH (queue, &cycle->queues) {
        struct account *account = ledger_account(ledger, *queue);

        memcpy(account->request, account->allocated, ledger->width * sizeof(int128));
        memset(account->deserved, 0, ledger->width * sizeof(double));
        if (!queue_is_open(*queue))
            continue;
        ARRAY_EACH (job, &(*queue)->waiting) {
            struct wish wish = {*job, .row = row_of_zeros(cycle)};

            jobs_prefetch(&(*queue)->waiting, (size_t)(job - (*queue)->waiting.items));
            wish.pods = measure_job(loans, &meter, *job, wish.row);
            for (uint32_t dimension = 0; dimension < ledger->width; dimension++)
                account->request[dimension] += wish.row[dimension];
            if (wish.pods)
                ARENA_PUSH(cycle->arena, &loans->wishes, wish);
        }
    }
    demand_meter_deinit(&meter);
    return arena_copy(cycle->arena, loans->supply.total, ledger->width * sizeof(double));
}

/* Raises the level by the job's demand, if the least with which it can go on fits in the share. */
static bool raise_level(const struct ledger *ledger, const struct wish *wish, double *level)
{
    const struct account *account = ledger_account(ledger, wish->job->queue);
    int32_t missing =
        wish->job->group.minimum - members_count(&wish->job->members, COUNTED_PROMISED);
    double least = (double)MINIMUM(MAXIMUM(missing, 1), wish->pods) / wish->pods;

    for (uint32_t dimension = 0; dimension < ledger->width; dimension++)
        if (dimension != DIMENSION_PODS && wish->row[dimension] > 0 &&
            !at_most_about(level[dimension] + least * to_real(wish->row[dimension]),
                           account->deserved[dimension]))
            return false;
    for (uint32_t dimension = 0; dimension < ledger->width; dimension++)
        level[dimension] =
            MINIMUM(level[dimension] + to_real(wish->row[dimension]), account->deserved[dimension]);
    return true;
}

void loans_set_claims(struct loan_book *loans)
{
    const struct ledger *ledger = loans->ledger;
    struct arena *arena = ledger->cycle->arena;
    struct share_claim claim = {0};
    bool listed = false;

    loans->claims.count = 0;
    if (!loans->honours_claims)
        return;
    ARRAY_EACH (wish, &loans->wishes) {
        const struct account *account = ledger_account(ledger, wish->job->queue);

        if (claim.account != account) {
            claim = (struct share_claim){account, ARENA_ARRAY(arena, double, ledger->width)};
            listed = false;
            for (uint32_t dimension = 0; dimension < ledger->width; dimension++)
                claim.level[dimension] = to_real(account->allocated[dimension]);
        }
        if (lacks_more_than_room(wish->job) || !raise_level(ledger, wish, claim.level) || listed)
            continue;
        ARENA_PUSH(arena, &loans->claims, claim);
        listed = true;
    }
}

/* Guarantees. */

static double unused_guarantee(const struct account *account, uint32_t dimension)
{
    return or_zero(account->guarantee[dimension] - to_real(account->allocated[dimension]));
}

/* Fills the scratch, and returns the sum over the accounts without a parent. */
static double sum_unused(struct loan_book *loans, uint32_t dimension)
{
    double total = 0;

    ARRAY_EACH (account, &loans->guaranteed)
        loans->unused_below[(*account)->queue->index] = 0;
    ARRAY_EACH (entry, &loans->guaranteed) {
        const struct account *account = *entry;
        uint32_t index = account->queue->index;

        loans->unused[index] =
            MAXIMUM(unused_guarantee(account, dimension), loans->unused_below[index]);
        *(account->parent ? &loans->unused_below[account->parent->queue->index] : &total) +=
            loans->unused[index];
    }
    return total;
}

/* The sibling with the largest unused guarantee, or NULL. */
static const struct account *most_owed_sibling(const struct loan_book *loans,
                                               const struct account *own)
{
    const struct account *most = NULL;

    ARRAY_EACH (account, &loans->guaranteed)
        if (*account != own && (*account)->parent == own->parent &&
            loans->unused[(*account)->queue->index] >
                (most ? loans->unused[most->queue->index] : 0))
            most = *account;
    return most;
}

/* At each level of the tree, the parent's room must still cover the siblings' guarantees. */
static bool spares_guarantees(struct loan_book *loans, const struct account *own,
                              const struct amount *wanted, struct reason *why)
{
    uint32_t dimension = wanted->dimension;
    double total = sum_unused(loans, dimension);
    const struct account *owed = NULL;
    double kept = 0;

    for (const struct account *account = own; account; account = account->parent) {
        const struct account *parent = account->parent;
        const struct account *sibling = most_owed_sibling(loans, account);
        double room = parent ? parent->ceiling[dimension] - to_real(parent->allocated[dimension])
                             : free_room(loans, dimension);

        owed = sibling ? sibling : owed;
        kept += (parent ? loans->unused_below[parent->queue->index] : total) -
                loans->unused[account->queue->index];
        /* Where there is no room at all, the nodes or the ceiling have the better reason. */
        if (owed && room >= (double)wanted->value &&
            !at_most_about((double)wanted->value + kept, room)) {
            *why = shortage(loans->ledger->cycle, REASON_GUARANTEE, owed->queue->name, wanted,
                            MINIMUM(kept, room), room);
            return false;
        }
    }
    return true;
}

bool loans_spare_guarantees(struct loan_book *loans, const struct task *task, struct reason *why)
{
    const struct account *own = ledger_account(loans->ledger, task->job->queue);

    if (!loans->guaranteed.count || (task->job->held && loans->ledger->cycle->waives_shares))
        return true;
    ARRAY_EACH (wanted, task_request(task))
        if (is_rationed(wanted) &&
            (double)wanted->value > unused_guarantee(own, wanted->dimension) &&
            !spares_guarantees(loans, own, wanted, why))
            return false;
    return true;
}

/* Loans. */

bool loans_allow(const struct loan_book *loans, const struct account *account,
                 const struct amount *wanted)
{
    uint32_t dimension = wanted->dimension;
    double capability = account->capability[dimension];
    double claimed = 0;

    if (account->queue->weight <= 0 ||
        (capability != ABSENT &&
         to_real(account->allocated[dimension] + wanted->value) > capability))
        return false;
    ARRAY_EACH (claim, &loans->claims)
        if (claim->account != account)
            claimed +=
                or_zero(claim->level[dimension] - to_real(claim->account->allocated[dimension]));
    return claimed < NEGLIGIBLE ||
           at_most_about((double)wanted->value + claimed, free_room(loans, dimension));
}

/* What it holds beyond its share. Under capacity, a resource that it does not name is not shared.
 */
static double borrowed(const struct account *account, uint32_t dimension)
{
    double deserved = account->deserved[dimension];

    if (deserved == ABSENT || (deserved < NEGLIGIBLE && dimension <= DIMENSION_MEMORY))
        return 0;
    return to_real(account->allocated[dimension]) - deserved;
}

void loans_mark_bind(const struct ledger *ledger, const struct task *task, struct decision *bind)
{
    const struct account *account = ledger_account(ledger, task->job->queue);

    if (!ledger->loans)
        return;
    ARRAY_EACH (wanted, task_request(task))
        if (is_rationed(wanted) && borrowed(account, wanted->dimension) >= NEGLIGIBLE)
            bind->reason = (struct reason){.code = REASON_BORROWED, .object = account->queue->name};
}

/* Its job that holds most of the resource, or NULL. */
static const struct job *largest_job(const struct queue *queue, uint32_t dimension)
{
    const struct job *largest = NULL;

    ARRAY_EACH (job, &queue->jobs) {
        int128 more = tally_get(&(*job)->charged, dimension) -
                      (largest ? tally_get(&largest->charged, dimension) : 0);

        if (more > 0 || (more == 0 && largest && strcmp((*job)->id, largest->id) < 0))
            largest = *job;
    }
    return largest;
}

/* The queue that the job was last told of while that still borrows, so that its reason is not
 * recorded again; otherwise the one that has borrowed most. */
static const struct queue *borrower_for(const struct ledger *ledger, const struct job *job,
                                        uint32_t dimension)
{
    const struct reason *told = job->wait_reason ? &job->wait_reason->reason : NULL;
    const struct queue *borrower = NULL;
    double most = 0;

    ARRAY_EACH (queue, &ledger->cycle->queues) {
        double amount = borrowed(ledger_account(ledger, *queue), dimension);

        if (amount < NEGLIGIBLE || !(*queue)->jobs.count)
            continue;
        if (told && told->code == REASON_SHARE_LENT && text_equal(told->object, (*queue)->name))
            return *queue;
        if (amount > most) {
            borrower = *queue;
            most = amount;
        }
    }
    return borrower;
}

static bool lacks_room_within_share(const struct ledger *ledger, const struct job *job,
                                    uint32_t *dimension)
{
    const struct account *account = ledger_account(ledger, job->queue);

    if (!job->why ||
        (job->why->code != REASON_CLUSTER_FULL && job->why->code != REASON_FRAGMENTATION))
        return false;
    *dimension = dimension_find(&ledger->cycle->model->dimensions, job->why->resource);
    return *dimension != NO_DIMENSION &&
           at_most_about(
               to_real(account->allocated[*dimension] + tally_get(&job->pending, *dimension)),
               account->deserved[*dimension]);
}

void loans_tell_lenders(const struct ledger *ledger)
{
    const struct loan_book *loans = ledger->loans;
    struct cycle *cycle = ledger->cycle;

    if (!loans)
        return;

    const struct job **largest =
        ARENA_ARRAY(cycle->arena, const struct job *, (size_t)cycle->queues.count * ledger->width);
    uint32_t dimension;

    ARRAY_EACH (job, &cycle->waiting) {
        const struct queue *borrower = job_policy(*job) == loans->keeper->policy &&
                                               lacks_room_within_share(ledger, *job, &dimension)
                                           ? borrower_for(ledger, *job, dimension)
                                           : NULL;

        if (!borrower)
            continue;

        const struct job **other = &largest[(size_t)borrower->index * ledger->width + dimension];
        *other = *other ? *other : largest_job(borrower, dimension);
        cycle_overrule(cycle, *job,
                       &(struct reason){REASON_SHARE_LENT, borrower->name,
                                        .detail = *other ? (*other)->id : NULL,
                                        .nodes = (*job)->why->nodes});
    }
}

/* ledger.h - one cycle's accounts of the queues, as proportion and capacity both keep them. */
#ifndef TEPHRA_CORE_PLUGINS_QUEUES_LEDGER_H
#define TEPHRA_CORE_PLUGINS_QUEUES_LEDGER_H

#include "core/plugins/queues/reservations.h"
#include "core/plugins/queues/rows.h"

struct account {
    const struct queue *queue;
    struct account *parent; /* Only in a hierarchy, where totals include the descendants'. */

    int128 *allocated; /* Follows every placement and eviction. */
    int128 *inqueue;   /* Follows every admission and dequeue. */
    int128 *request;   /* Held and pending, when the cycle opened. */
    int128 *elastic;   /* Held beyond the jobs' minResources, when the cycle opened. */

    double *guarantee;
    double *capability; /* As the queue states or inherits it. ABSENT is no limit. */
    double *ceiling;    /* The capability, within what the others' guarantees leave. */
    double *deserved;
    double share;
};

struct ledger {
    struct cycle *cycle;
    uint32_t width;
    struct account *accounts; /* By queue index. */
    struct reservations reservations;
    struct loan_book *loans; /* NULL without effective-share. */
};

/* Adds up each queue's own jobs. Ceilings and deserved amounts are left to the plugin. */
void ledger_init(struct ledger *ledger, struct cycle *cycle);
/* Gives each queue the ceiling that it has where there is no hierarchy. */
void ledger_set_flat_ceilings(struct ledger *ledger);
/* Sets the ceiling from `room`, of which `guaranteed` is set aside for it and its siblings. */
void account_set_ceiling(const struct ledger *ledger, struct account *account, const double *room,
                         const int128 *guaranteed);

static inline struct account *ledger_account(const struct ledger *ledger, const struct queue *queue)
{
    return &ledger->accounts[queue->index];
}

/* These three reach the ancestors too. A charge returns the task's own account, or NULL. */
struct account *ledger_charge(struct ledger *ledger, const struct task *task, int times);
void ledger_enqueue(struct ledger *ledger, const struct job *job);
void ledger_dequeue(struct ledger *ledger, const struct job *job);

/* The highest ratio of allocated to deserved; 0 if it deserves nothing. */
double account_share(const struct ledger *ledger, const struct account *account);
/* Higher spec.priority first. */
static inline int queue_priority_order(const struct queue *left, const struct queue *right)
{
    return COMPARE(right->priority, left->priority);
}

/* Each of these fills `why` when it says no. */
bool queue_accepts_work(const struct queue *queue, struct reason *why);
enum vote ledger_vote(const struct ledger *ledger, const struct job *job, struct reason *why);
/* Whether `wanted`, on top of `used`, stays within the ceiling. */
bool account_has_room(const struct ledger *ledger, const struct account *account,
                      const struct amount *wanted, int128 used, struct reason *why);

#endif

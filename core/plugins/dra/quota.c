#include "core/plugins/dra/quota.h"

#include "core/base/text.h"

#define LIMIT_PREFIX "deviceclass/"

struct device_limit {
    const char *resource; /* LIMIT_PREFIX and the class. */
    int64_t most;
    int128 allocated;
    int128 enqueued;
};

struct counted_claim {
    const struct stored *claim;
    int64_t users;
};

struct device_account {
    struct ARRAY_OF(struct device_limit) limits;
    struct table claims; /* Of struct counted_claim. */
};

/* Sets `each` to the account of the job's queue, and then to those of its ancestors. */
#define EACH_ANCESTOR(quota, job)                                                          \
    for (const struct account *each = ledger_account((quota)->ledger, (job)->queue); each; \
         each = each->parent)

static const struct stored *claim_of(const struct device_quota *quota, const struct task *task,
                                     const struct claim_use *use)
{
    return use->name ? store_find(&quota->ledger->cycle->model->store, KIND_RESOURCE_CLAIM,
                                  task->pod.namespace, use->name)
                     : NULL;
}

static int128 claim_demand(const struct stored *claim, const struct device_limit *limit)
{
    int128 count = 0;

    for (uint32_t i = 0; claim && i < claim->claim_spec->requests.count; i++) {
        const struct device_request *request = &claim->claim_spec->requests.items[i];

        if (!request->has_alternatives &&
            text_equal(request->options.items[0].class, limit->resource + strlen(LIMIT_PREFIX)))
            count += request->options.items[0].count;
    }
    return count;
}

static uint64_t claim_hash(const struct stored *claim)
{
    return hash_bytes(&claim, sizeof(claim), 0);
}

static bool counts(const void *item, const void *claim)
{
    return ((const struct counted_claim *)item)->claim == claim;
}

static struct counted_claim *find_counted(const struct device_account *account,
                                          const struct stored *claim)
{
    return table_find(&account->claims, claim_hash(claim), counts, claim);
}

static void charge_claim(struct arena *arena, struct device_account *account,
                         const struct stored *claim, int times)
{
    struct counted_claim *counted = find_counted(account, claim);

    if (!counted) {
        counted = ARENA_NEW(arena, struct counted_claim);
        counted->claim = claim;
        table_insert(&account->claims, claim_hash(claim), counted);
    }

    int was_used = counted->users > 0;
    counted->users += times;
    ARRAY_EACH (limit, &account->limits)
        limit->allocated += ((counted->users > 0) - was_used) * claim_demand(claim, limit);
}

void device_quota_charge(struct device_quota *quota, const struct task *task, int times)
{
    if (!quota->accounts || !task->pod.claims.count || !task_is_in_cycle(task))
        return;
    EACH_ANCESTOR (quota, task->job) {
        struct device_account *account = &quota->accounts[each->queue->index];

        for (uint32_t i = 0; account->limits.count && i < task->pod.claims.count; i++) {
            const struct stored *claim = claim_of(quota, task, &task->pod.claims.items[i]);

            if (claim)
                charge_claim(quota->ledger->cycle->arena, account, claim, times);
        }
    }
}

static void read_limits(struct arena *arena, struct device_account *account,
                        const struct queue *queue)
{
    DOC_EACH_MEMBER (member, doc_path(queue->stored->doc, "spec.capability")) {
        struct quantity most;

        if (text_starts_with(member->key, LIMIT_PREFIX) && doc_quantity(&member->value, &most) &&
            most.milli > 0)
            ARENA_PUSH(arena, &account->limits, {member->key, .most = quantity_units(most)});
    }
}

static bool is_limited(const struct device_quota *quota, const struct job *job)
{
    EACH_ANCESTOR (quota, job)
        if (quota->accounts[each->queue->index].limits.count)
            return true;
    return false;
}

static void open_accounts(struct device_quota *quota)
{
    struct cycle *cycle = quota->ledger->cycle;

    if (quota->accounts)
        return;
    quota->accounts = ARENA_ARRAY(cycle->arena, struct device_account, cycle->queues.count);
    ARRAY_EACH (queue, &cycle->queues)
        read_limits(cycle->arena, &quota->accounts[(*queue)->index], *queue);
    ARRAY_EACH (queue, &cycle->queues) {
        const struct job_list *jobs = &(*queue)->jobs;

        for (uint32_t i = 0; i < jobs->count && is_limited(quota, jobs->items[i]); i++)
            ARRAY_EACH (task, &jobs->items[i]->tasks)
                if (status_is_charged((*task)->at.status))
                    device_quota_charge(quota, *task, 1);
    }
}

void device_quota_deinit(struct device_quota *quota)
{
    for (uint32_t i = 0; quota->accounts && i < quota->ledger->cycle->queues.count; i++)
        table_deinit(&quota->accounts[i].claims);
    quota->accounts = NULL;
}

static bool has_room(const struct queue *queue, const struct device_limit *limit, int128 used,
                     int128 wanted, struct reason *why)
{
    if (!wanted || used + wanted <= limit->most)
        return true;
    *why = (struct reason){REASON_QUEUE_QUOTA,
                           queue->name,
                           limit->resource,
                           .needed = saturate(wanted * 1000),
                           .available = saturate(MAXIMUM(limit->most - used, 0) * 1000),
                           .limit = saturate((int128)limit->most * 1000)};
    return false;
}

/* With an account, only what the task would add to it. */
static int128 task_demand(const struct device_quota *quota, const struct task *task,
                          const struct device_limit *limit, const struct device_account *account)
{
    int128 count = 0;

    ARRAY_EACH (use, &task->pod.claims) {
        const struct stored *claim = claim_of(quota, task, use);
        const struct counted_claim *counted = account ? find_counted(account, claim) : NULL;

        if (!counted || !counted->users)
            count += claim_demand(claim, limit);
    }
    return count;
}

bool device_quota_allows_task(struct device_quota *quota, const struct task *task,
                              struct reason *why)
{
    if (!task->pod.claims.count)
        return true;
    open_accounts(quota);
    EACH_ANCESTOR (quota, task->job) {
        const struct device_account *account = &quota->accounts[each->queue->index];

        ARRAY_EACH (limit, &account->limits)
            if (!has_room(each->queue, limit, limit->allocated,
                          task_demand(quota, task, limit, account), why))
                return false;
    }
    return true;
}

/* The job's tasks with claims, by name; none if no limit applies to it. */
static struct task_list claiming_tasks(struct device_quota *quota, const struct job *job)
{
    struct cycle *cycle = quota->ledger->cycle;
    struct task_list tasks = {0};

    if (!cycle->model->store.shelves[KIND_RESOURCE_CLAIM].by_name.count)
        return tasks;
    ARRAY_EACH (task, &job->tasks)
        if ((*task)->pod.claims.count)
            ARENA_PUSH(cycle->arena, &tasks, *task);
    if (tasks.count)
        open_accounts(quota);
    if (tasks.count && !is_limited(quota, job))
        tasks.count = 0;
    ARRAY_SORT(&tasks, task_name_order);
    return tasks;
}

/* What the first tasks need: minTaskMember of each role, or else minMember in all. A claim that
 * they share counts once. */
static int128 job_demand(const struct device_quota *quota, const struct job *job,
                         const struct task_list *tasks, const struct device_limit *limit)
{
    struct device_limit sum = {.resource = limit->resource};
    struct device_account account = {.limits = {&sum, 1, 1}};
    struct arena scratch = {0};
    struct table taken = {0}; /* Of each role, by its name. */

    for (uint32_t i = 0; i < tasks->count; i++) {
        const struct task *task = tasks->items[i];
        const char *role = job->group.roles.count ? task->role->name : "";
        struct counted_role {
            const char *name;
            int32_t tasks;
        } *counted = table_find_named(&taken, role);

        if (!counted) {
            counted = ARENA_NEW(&scratch, struct counted_role);
            counted->name = role;
            table_insert_named(&taken, counted);
        }
        if (counted->tasks++ >= (job->group.roles.count ? task->role->minimum : job->group.minimum))
            continue;
        ARRAY_EACH (use, &task->pod.claims)
            charge_claim(&scratch, &account, claim_of(quota, task, use), 1);
    }
    table_deinit(&taken);
    table_deinit(&account.claims);
    arena_deinit(&scratch);
    return sum.allocated;
}

bool device_quota_admits_job(struct device_quota *quota, const struct job *job, struct reason *why)
{
    struct task_list tasks = claiming_tasks(quota, job);

    if (!tasks.count)
        return true;
    EACH_ANCESTOR (quota, job)
        ARRAY_EACH (limit, &quota->accounts[each->queue->index].limits)
            if (!has_room(each->queue, limit, limit->allocated + limit->enqueued,
                          job_demand(quota, job, &tasks, limit), why))
                return false;
    return true;
}

void device_quota_enqueue(struct device_quota *quota, const struct job *job)
{
    struct task_list tasks = claiming_tasks(quota, job);

    if (!tasks.count)
        return;
    EACH_ANCESTOR (quota, job)
        ARRAY_EACH (limit, &quota->accounts[each->queue->index].limits)
            limit->enqueued += job_demand(quota, job, &tasks, limit);
}

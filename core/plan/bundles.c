#include "core/plan/bundles.h"

#include <math.h>
#include <string.h>

#include "core/base/heap.h"
#include "core/plan/candidates.h"

static int by_job_then_importance(const void *left, const void *right)
{
    const struct task *first = *(const struct task *const *)left;
    const struct task *second = *(const struct task *const *)right;
    int order = job_id_order(&first->job, &second->job);

    if (!order)
        order = COMPARE(first->pod.priority, second->pod.priority);
    if (!order)
        order = strcmp(task_uid(first), task_uid(second));
    return order ? order : task_name_order(left, right);
}

/* How many of the bundle's tasks share a role, or a sub-job, with this one. */
static int32_t count_alike(const struct bundle *spare, const struct role *role,
                           const struct sub_job *sub_job)
{
    int32_t count = 0;

    ARRAY_EACH (task, &spare->tasks)
        count += (*task)->role == role || (*task)->sub_job == sub_job;
    return count;
}

static bool stays_ready(const struct bundle *spare, const struct sub_job *sub_job)
{
    return members_count(&sub_job->members, COUNTED_READY) - count_alike(spare, NULL, sub_job) >=
           sub_job->minimum;
}

static bool policy_can_spare(const struct bundle *spare, const struct sub_job *sub_job)
{
    int32_t ready = 0;

    if (!sub_job->policy || !stays_ready(spare, sub_job))
        return true;
    ARRAY_EACH (other, &spare->job->sub_jobs)
        ready += (*other)->policy == sub_job->policy && stays_ready(spare, *other);
    return ready > sub_job->policy->min_groups;
}

/* Whether the job keeps all its minimums without the task and those that it has spared already. A
 * job that is below its minimum has nothing left to break. */
static bool can_spare(const struct bundle *spare, const struct task *task)
{
    const struct job *job = spare->job;
    const struct role *role = task->role;
    int64_t surplus = (int64_t)members_count(&job->members, COUNTED_PLACED) - job->group.minimum;

    if (surplus < 0 || surplus <= spare->tasks.count)
        return surplus < 0;
    if (job_counts_roles(job) && role->minimum > 0 &&
        members_count(&role->members, COUNTED_READY) - count_alike(spare, role, NULL) <=
            role->minimum)
        return false;
    return policy_can_spare(spare, task->sub_job);
}

static double worth_of(const struct gang_request *asked, const struct bundle *bundle)
{
    struct arena *arena = asked->cycle->arena;
    struct tally freed = {0};
    struct tally whole = {0};
    double gain = 0;
    double cost = 0;

    ARRAY_EACH (task, &bundle->tasks)
        tally_add(arena, &freed, task_request(*task), 1);
    ARRAY_EACH (task, &bundle->job->tasks)
        tally_add(arena, &whole, task_request(*task), 1);
    ARRAY_EACH (dimension, &asked->cycle->model->dimensions.order) {
        double need = tally_real(&asked->need, *dimension);

        if (need > 0) {
            gain += MINIMUM(tally_real(&freed, *dimension), need) / need;
            cost += tally_real(&whole, *dimension) / need;
        }
    }
    return cost > 0 ? gain / cost : INFINITY;
}

static int by_bundle_order(const void *context, const void *left, const void *right)
{
    const struct gang_request *asked = context;
    const struct bundle *first = left;
    const struct bundle *second = right;
    int order = first->breaks_gang - second->breaks_gang;

    if (!order && asked->type == EVICTION_GANG_PREEMPT)
        order = job_order(second->job, first->job);
    else if (!order && first->job->queue != second->job->queue)
        order = victim_queue_order(asked->cycle, first->job->queue, second->job->queue,
                                   asked->job->queue);
    if (!order)
        order = COMPARE(second->worth, first->worth);
    return order ? order : job_id_order(&first->job, &second->job);
}

static struct bundle_list group_candidates(const struct gang_request *asked,
                                           const struct task_list *candidates)
{
    struct arena *arena = asked->cycle->arena;
    struct bundle_list bundles = {0};

    for (uint32_t i = 0; i < candidates->count;) {
        struct bundle *pair = ARENA_ARRAY(arena, struct bundle, 2);

        pair[0].job = pair[1].job = candidates->items[i]->job;
        pair[1].breaks_gang = true;
        for (; i < candidates->count && candidates->items[i]->job == pair[0].job; i++) {
            struct bundle *bundle = &pair[!can_spare(&pair[0], candidates->items[i])];

            ARENA_PUSH(arena, &bundle->tasks, candidates->items[i]);
        }
        pair[1].worth = worth_of(asked, &pair[1]);
        for (size_t which = 0; which < 2; which++)
            if (pair[which].tasks.count)
                ARENA_PUSH(arena, &bundles, &pair[which]);
    }
    sort_pointers(bundles.items, bundles.count, by_bundle_order, asked);
    return bundles;
}

/* A bundle that breaks a gang goes whole or not at all. */
static void keep_allowed(const struct gang_request *asked, struct bundle_list *bundles)
{
    struct victim_request question = {asked->type, .job = asked->job};
    uint32_t next = 0;
    uint32_t kept = 0;

    ARRAY_EACH (bundle, bundles)
        ARRAY_EACH (task, &(*bundle)->tasks)
            ARENA_PUSH(asked->cycle->arena, &question.candidates, *task);
    choose_victims(asked->cycle, &question);
    ARRAY_EACH (entry, bundles) {
        struct bundle *bundle = *entry;
        uint32_t allowed = 0;

        ARRAY_EACH (task, &bundle->tasks)
            if (next < question.candidates.count && question.candidates.items[next] == *task)
                bundle->tasks.items[allowed++] = question.candidates.items[next++];
        if (bundle->breaks_gang ? asked->may_break_gangs && allowed == bundle->tasks.count
                                : allowed > 0)
            bundles->items[kept++] = bundle;
        bundle->tasks.count = allowed;
    }
    bundles->count = kept;
}

struct bundle_list bundles_find(const struct gang_request *asked, const struct domain *domain)
{
    const struct victim_request question = {asked->type, .job = asked->job};
    struct task_list candidates = {0};

    ARRAY_EACH (node, &domain->nodes)
        ARRAY_EACH (task, &(*node)->tasks)
            if (!victim_objection(&question, *task))
                ARRAY_PUSH(&candidates, *task);
    ARRAY_SORT(&candidates, by_job_then_importance);

    struct bundle_list bundles = group_candidates(asked, &candidates);
    ARRAY_DEINIT(&candidates);
    if (bundles.count)
        keep_allowed(asked, &bundles);
    return bundles;
}

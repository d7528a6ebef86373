/* task_topology.c - places a job's roles together or apart, as its PodGroup's annotations ask.
 *
 * Where a member is now is read from its task, so an undone placement leaves no trace. */
#include <string.h>

#include "core/plugins/tasks/buckets.h"

#define WEIGHT "task-topology.weight"

struct task_topology {
    int64_t weight;
    struct buckets **by_job; /* By slot. */
    int32_t *inter_pod;      /* By node index: scratch for one scoring. */
};

/* What the first k of a bucket's unplaced members request of one resource, for each k. */
struct ladder {
    uint32_t dimension;
    const double *idle;
    double *totals;
};

struct ladders {
    struct ARRAY_OF(struct ladder) list;
    uint32_t steps;
};

static void *task_topology_open(struct instance *self)
{
    struct cycle *cycle = self->cycle;
    struct task_topology *topology = ARENA_NEW(cycle->arena, struct task_topology);

    topology->weight = argument_integer(self->arguments, WEIGHT, 1);
    topology->by_job = ARENA_ARRAY(cycle->arena, struct buckets *, cycle->model->jobs.count);
    topology->inter_pod = ARENA_ARRAY(cycle->arena, int32_t, cycle->columns->nodes.count);
    ARRAY_EACH (job, &cycle->waiting)
        if (job_policy(*job) == self->policy)
            topology->by_job[(*job)->slot] = buckets_build(cycle->arena, *job);
    return topology;
}

static const struct buckets *buckets_of(const struct instance *self, const struct task *task)
{
    const struct task_topology *topology = self->state;

    return task_is_in_cycle(task) ? topology->by_job[task->job->slot] : NULL;
}

static const struct member *member_of(const struct instance *self, const struct task *task)
{
    const struct buckets *buckets = buckets_of(self, task);

    return buckets ? buckets->by_slot[task->job_slot] : NULL;
}

static void count_unplaced(struct instance *self, const struct task *task, int change)
{
    const struct member *member = member_of(self, task);

    if (member && !member->home)
        member->bucket->unplaced += change;
}

static bool task_topology_placed(struct instance *self, const struct task *task,
                                 const struct node *node)
{
    (void)node;
    count_unplaced(self, task, -1);
    return true;
}

static void task_topology_removed(struct instance *self, const struct task *task,
                                  const struct node *node)
{
    (void)node;
    count_unplaced(self, task, 1);
}

static int task_topology_order(struct instance *self, const struct task *left,
                               const struct task *right)
{
    const struct member *first = member_of(self, left);
    const struct member *second = member_of(self, right);

    if (!buckets_of(self, left) || !buckets_of(self, right))
        return 0;
    if (!first || !second)
        return !first - !second;
    if (left->job != right->job)
        return 0;
    if (first->bucket == second->bucket)
        return character_order(first->character, second->character);
    return first->bucket->unplaced != second->bucket->unplaced
               ? COMPARE(second->bucket->unplaced, first->bucket->unplaced)
               : COMPARE(first->bucket->index, second->bucket->index);
}

/* Scoring. */

/* For each node: the bucket's members there, less the averse tasks put there in this cycle. */
static void count_inter_pod(struct instance *self, const struct member *member)
{
    const struct task_topology *topology = self->state;

    memset(topology->inter_pod, 0,
           self->cycle->columns->nodes.count * sizeof(*topology->inter_pod));
    ARRAY_EACH (entry, &buckets_of(self, member->task)->members) {
        const struct member *other = *entry;
        const struct node *node = other->task->at.node;
        bool averse = member->character->relations[other->character->index] & RELATION_AVERSE;

        if (!node && other->home)
            node = model_node(self->cycle->model, other->home);
        if (node && node->index != NOT_LISTED)
            topology->inter_pod[node->index] +=
                (other->bucket == member->bucket) - (averse && !other->home);
    }
}

static void add_step(struct cycle *cycle, struct ladders *ladders, const struct member *member)
{
    const struct amounts *request = task_request(member->task);

    ARRAY_EACH (amount, request) {
        bool known = false;

        ARRAY_EACH (ladder, &ladders->list)
            known |= ladder->dimension == amount->dimension;
        if (!known)
            ARRAY_PUSH(&ladders->list,
                       {amount->dimension, columns_get(cycle->columns, amount->dimension)->idle,
                        NEW_ARRAY(double, member->bucket->members.count + 1)});
    }
    ladders->steps++;
    ARRAY_EACH (ladder, &ladders->list)
        ladder->totals[ladders->steps] =
            ladder->totals[ladders->steps - 1] + (double)amounts_get(request, ladder->dimension);
}

/* How many of the unplaced members fit on the node together, once terminating pods have gone. */
static uint32_t steps_that_fit(const struct ladders *ladders, const struct node *node)
{
    uint32_t most = ladders->steps;

    ARRAY_EACH (ladder, &ladders->list) {
        double room = ladder->idle[node->index] + tally_real(&node->releasing, ladder->dimension);

        for (uint32_t least = 0; least < most;) {
            uint32_t middle = most - (most - least) / 2;

            if (ladder->totals[middle] <= MAXIMUM(room, 0))
                least = middle;
            else
                most = middle - 1;
        }
    }
    return most;
}

static bool task_topology_scores(struct instance *self, const struct task *task)
{
    return ((const struct task_topology *)self->state)->weight && member_of(self, task);
}

static bool task_topology_score(struct instance *self, const struct task *task,
                                const struct candidates *group, struct scores scores)
{
    const struct task_topology *topology = self->state;
    const struct member *member = member_of(self, task);
    struct ladders ladders = {0};

    if (!member)
        return true;
    count_inter_pod(self, member);
    add_step(self->cycle, &ladders, member);
    ARRAY_EACH (other, &member->bucket->members)
        if (*other != member && !(*other)->home && !(*other)->task->at.node)
            add_step(self->cycle, &ladders, *other);
    for (uint32_t i = 0; i < group->nodes.count; i++) {
        int64_t fitting = steps_that_fit(&ladders, group->nodes.items[i]);
        int64_t together = fitting + topology->inter_pod[group->indexes[i]];

        if (fitting)
            scores.node[i] +=
                (double)(together * topology->weight) * 100 / buckets_of(self, task)->largest;
    }
    ARRAY_EACH (ladder, &ladders.list)
        free(ladder->totals);
    ARRAY_DEINIT(&ladders.list);
    return true;
}

static void task_topology_check(const struct doc *arguments, struct checker *checker)
{
    const struct doc *weight = doc_get(arguments, WEIGHT);

    if (weight && !doc_is(weight, DOC_INTEGER))
        checker_report(checker, SEVERITY_ERROR, weight, "\"" WEIGHT "\" must be an integer");
}

const struct plugin task_topology_plugin = {
    .name = "task-topology",
    .arguments = (const struct argument[]){{WEIGHT, ARGUMENT_OTHER}, {0}},
    .check = task_topology_check,
    .open = task_topology_open,
    .task_order = task_topology_order,
    .placed = task_topology_placed,
    .removed = task_topology_removed,
    .scores = task_topology_scores,
    .score = task_topology_score,
};

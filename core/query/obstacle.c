/* obstacle.c - what refuses a group, in the terms of the changes that remedies are made of. */
#include "core/query/room.h"

struct obstacle_probe {
    struct arena *arena;
    const char *group;
    const struct task *refused; /* The first of its pods that was. */
    struct group_obstacle obstacle;
};

static void see_refusal(void *context, struct cycle *cycle, struct job *job, struct task *task,
                        const struct reason *reason)
{
    struct obstacle_probe *probe = context;

    (void)cycle;
    (void)reason;
    if (!probe->refused && text_equal(job->id, probe->group))
        probe->refused = task;
}

static void add_name(struct obstacle_probe *probe, struct text_list *list, const char *name)
{
    ARENA_PUSH(probe->arena, list, arena_copy_text(probe->arena, name));
}

static void choose_node(struct obstacle_probe *probe, struct cycle *cycle, const struct job *job)
{
    const char *resource = probe->obstacle.reason.resource;
    const struct task *task = probe->refused ? probe->refused : job_first_pending(job);
    const struct node *node = room_best_template(
        cycle, task, dimension_find(&cycle->model->dimensions, *resource ? resource : "cpu"));

    if (!node)
        return;

    const struct domains *tree = job_has_topology(job) ? domains_get(cycle->model) : NULL;
    const struct domain *leaf = tree ? domains_leaf(tree, node) : NULL;

    probe->obstacle.node = arena_copy_text(probe->arena, node->name);
    if (leaf && leaf != tree->root)
        probe->obstacle.domain = arena_copy_text(probe->arena, leaf->name);
}

static bool holds_pods(const struct queue *queue)
{
    ARRAY_EACH (job, &queue->jobs)
        if (members_holding(&(*job)->members))
            return true;
    return false;
}

static void list_queues(struct obstacle_probe *probe, const struct cycle *cycle,
                        const struct job *job)
{
    struct group_obstacle *obstacle = &probe->obstacle;
    const struct queue *limiting = model_queue(cycle->model, obstacle->reason.object);

    /* Parents may form a loop. */
    for (; limiting && obstacle->limiting.count < cycle->queues.count; limiting = limiting->parent)
        add_name(probe, &obstacle->limiting, limiting->name);
    ARRAY_EACH (queue, &cycle->queues) {
        if (*queue == job->queue || !(*queue)->jobs.count)
            continue;
        obstacle->has_rivals = true;
        if (!(*queue)->reclaimable && holds_pods(*queue))
            add_name(probe, &obstacle->unreclaimable, (*queue)->name);
    }
}

static void see_end(void *context, struct cycle *cycle)
{
    struct obstacle_probe *probe = context;
    struct group_obstacle *obstacle = &probe->obstacle;
    const struct job *job = query_job(cycle, probe->group);

    if (!job)
        return;
    obstacle->queue = arena_copy_text(probe->arena, job->queue->name);
    obstacle->members = MAXIMUM(job->group.minimum, job->members.total);
    obstacle->priority = job->priority;
    if (!job->why)
        return;
    obstacle->reason = reason_copy(probe->arena, job->why);
    ARRAY_EACH (dimension, &cycle->model->dimensions.order)
        if (*dimension != DIMENSION_PODS &&
            (tally_get(&job->pending, *dimension) > 0 ||
             amounts_get(&job->group.min_resources, *dimension) > 0))
            add_name(probe, &obstacle->resources, resource_name(cycle, *dimension));
    list_queues(probe, cycle, job);
    choose_node(probe, cycle, job);
}

struct group_obstacle query_obstacle(struct query *query, const char *group)
{
    struct obstacle_probe probe = {query->arena, .group = group};

    query_observe(query, &(struct observer){&probe, .refused = see_refusal, .closing = see_end});
    return probe.obstacle;
}

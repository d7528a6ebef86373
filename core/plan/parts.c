#include "core/plan/parts.h"

#include "core/cycle/hooks.h"

static int by_part_order(const void *context, const void *left, const void *right)
{
    const struct part *first = left;
    const struct part *second = right;

    (void)context;
    if (first->required != second->required)
        return first->required ? -1 : 1;
    return sub_job_order(first->work.job, first->sub_job, second->sub_job);
}

static void mark_required(struct cycle *cycle, const struct job *job, const struct parts *all,
                          const struct sub_policy *policy)
{
    struct ARRAY_OF(struct part *) unready = {0};
    int64_t missing = policy->min_groups;

    ARRAY_EACH (part, all) {
        if (part->sub_job->policy != policy)
            continue;
        if (sub_job_is_ready(job, part->sub_job))
            missing--;
        else
            ARENA_PUSH(cycle->arena, &unready, part);
    }
    sort_pointers(unready.items, unready.count, by_part_order, NULL);
    for (uint32_t i = 0; i < unready.count && i < missing; i++)
        unready.items[i]->required = true;
}

struct parts parts_create(struct cycle *cycle, struct job *job, task_test *test)
{
    struct parts parts = {ARENA_ARRAY(cycle->arena, struct part, job->sub_jobs.count),
                          job->sub_jobs.count};
    struct heap tasks = task_heap(cycle, job, test);
    uint32_t kept = 0;

    for (uint32_t i = 0; i < parts.count; i++) {
        parts.items[i] = (struct part){
            job->sub_jobs.items[i], .work = {job, .tasks = {cycle->arena, .order = tasks.order}}};
        job->sub_jobs.items[i]->slot = i;
        parts.items[i].anchor = job->sub_jobs.items[i]->reach.anchor;
        job->sub_jobs.items[i]->priority = 0;
    }
    ARRAY_EACH (task, &job->tasks)
        (*task)->sub_job->priority = MAXIMUM((*task)->sub_job->priority, (*task)->pod.priority);
    /* Pushing a heap's items in their order moves none, so a single part takes the heap itself. */
    if (parts.count == 1)
        parts.items[0].work.tasks = tasks;
    for (uint32_t i = 0; parts.count > 1 && i < tasks.count; i++) {
        struct task *task = tasks.items[i];

        heap_push(&parts.items[task->sub_job->slot].work.tasks, task);
    }
    ARRAY_EACH (policy, &job->group.sub_policies)
        mark_required(cycle, job, &parts, policy);
    for (uint32_t i = 0; i < parts.count; i++)
        if (parts.items[i].work.tasks.count)
            parts.items[kept++] = parts.items[i];
    parts.count = kept;
    return parts;
}

struct part part_copy(struct cycle *cycle, const struct part *part)
{
    struct part copy = *part;

    copy.work.tasks = heap_copy(&part->work.tasks, cycle->arena);
    copy.work.failed = (struct task_list){0};
    return copy;
}

struct heap parts_heap(struct cycle *cycle, const struct parts *parts)
{
    struct heap heap = {cycle->arena, .order = by_part_order};

    ARRAY_EACH (part, parts)
        if (part->work.tasks.count)
            heap_push(&heap, part);
    return heap;
}

/* query.c - runs a cycle for a question, and answers those that need none. */
#include "core/model/request.h"
#include "core/query/internal.h"
#include "core/state/state.h"

void query_observe(struct query *query, const struct observer *observer)
{
    const struct cycle_request request = {.time_ms = query->time_ms,
                                          .answers = query->answers,
                                          .unanswered = &query->unanswered,
                                          .observer = observer};

    query->unanswered = 0;
    buffer_clear(&query->verdict);
    core_decide(query->core, &request, &query->verdict);
}

void query_decide(struct query *query)
{
    query_observe(query, NULL);
}

bool seen_enough(void *context, struct cycle *cycle)
{
    (void)context;
    (void)cycle;
    return false;
}

const char *task_key(struct arena *arena, const struct task *task)
{
    return arena_printf(arena, "%s/%s", task->pod.namespace, task_name(task));
}

struct job *query_job(const struct cycle *cycle, const char *id)
{
    struct job *job = table_find_named(&cycle->model->jobs_by_id, id);

    return job && job->stored && job->queue ? job : NULL;
}

struct task *job_first_pending(const struct job *job)
{
    struct task *first = NULL;

    ARRAY_EACH (task, &job->tasks)
        if ((*task)->at.status == TASK_PENDING && (!first || task_name_order(task, &first) < 0))
            first = *task;
    return first;
}

const struct reason *query_recorded_reason(const struct core *core, const struct object *group)
{
    const struct stored *stored =
        store_find(&core->model.store, KIND_POD_GROUP, group->namespace, group->name);

    ASSERT(stored);
    return stored->job && stored->job->wait_reason ? &stored->job->wait_reason->reason : NULL;
}

static struct object_list objects_of(struct task_list *tasks, struct arena *arena)
{
    struct object_list objects = {0};

    ARRAY_SORT(tasks, task_name_order);
    ARRAY_EACH (task, tasks)
        ARENA_PUSH(arena, &objects, &(*task)->stored->object);
    ARRAY_DEINIT(tasks);
    return objects;
}

struct object_list query_group_pods(const struct core *core, const char *group, struct arena *arena)
{
    const struct job *job = table_find_named(&core->model.jobs_by_id, group);
    struct task_list tasks = {0};

    if (job)
        ARRAY_EACH (task, &job->tasks)
            ARRAY_PUSH(&tasks, *task);
    return objects_of(&tasks, arena);
}

struct object_list query_terminating_pods(const struct core *core, struct arena *arena)
{
    struct task_list tasks = {0};

    TABLE_EACH (const struct stored, stored, &core->model.store.shelves[KIND_POD].by_name)
        if (stored->task && stored->task->at.status == TASK_RELEASING)
            ARRAY_PUSH(&tasks, stored->task);
    return objects_of(&tasks, arena);
}

struct resource_amounts query_pod_request(const struct settings *settings, const struct doc *pod,
                                          struct arena *arena)
{
    const struct demands demands = pod_request(arena, pod, request_rules(settings));
    struct resource_amounts amounts = {0};

    ARRAY_EACH (demand, &demands)
        ARENA_PUSH(arena, &amounts, {demand->resource, demand->quantity});
    return amounts;
}

/* cycle.c - what a cycle offers to actions and plugins. */
#include "core/cycle/cycle.h"

#include "core/model/phase.h"
#include "core/model/plugin_memory.h"

/* A replay takes no reports, so without a bound these would pile up. */
enum {
    WARNING_LIMIT = 1000
};

void cycle_list_waiting_by_queue(struct cycle *cycle)
{
    ARRAY_EACH (queue, &cycle->queues)
        (*queue)->waiting = (struct job_list){0};
    ARRAY_EACH (job, &cycle->waiting)
        ARENA_PUSH(cycle->arena, &(*job)->queue->waiting, *job);
}

bool cycle_serves(const struct cycle *cycle, const struct action *action, const struct queue *queue)
{
    return policy_action(queue->policy, action) ||
           (action->admits && policy_action(cycle->global, action));
}

bool cycle_admits(const struct cycle *cycle, const struct queue *queue)
{
    ARRAY_EACH (instance, &queue->policy->actions)
        if (instance->action->admits)
            return true;
    ARRAY_EACH (instance, &cycle->global->actions)
        if (instance->action->admits)
            return true;
    return false;
}

bool queue_is_backfilled(const struct queue *queue)
{
    ARRAY_EACH (instance, &queue->policy->actions)
        if (instance->action->backfills)
            return true;
    return false;
}

bool any_group_is_pending(const struct cycle *cycle)
{
    ARRAY_EACH (job, &cycle->waiting)
        if (job_is_pending(*job))
            return true;
    return cycle->model->sleepers;
}

bool any_task_may_need_a_node(const struct cycle *cycle)
{
    if (cycle->model->pending_tasks)
        return true;
    ARRAY_EACH (job, &cycle->waiting)
        ARRAY_EACH (task, &(*job)->tasks)
            if ((*task)->unconfirmed)
                return true;
    return false;
}

void cycle_wake_at(struct cycle *cycle, int64_t time_ms)
{
    int64_t *deadline_ms = &cycle->verdict.deadline_ms;

    if (time_ms > cycle->time_ms && time_ms != INT64_MAX &&
        (!*deadline_ms || time_ms < *deadline_ms))
        *deadline_ms = time_ms;
}

const struct doc *cycle_recall(const struct cycle *cycle, const char *key)
{
    return plugin_memory_get(cycle->memory, key);
}

void cycle_remember(struct cycle *cycle, const char *key, const struct doc *value)
{
    struct doc_member *change = table_find_named(&cycle->memory_changes, key);

    if (!change) {
        change = ARENA_NEW(cycle->arena, struct doc_member);
        change->key = arena_copy_text(cycle->arena, key);
        table_insert_named(&cycle->memory_changes, change);
    }
    change->value = doc_copy(cycle->arena, value);
}

struct text_list cycle_recall_keys(const struct cycle *cycle, const char *prefix)
{
    return plugin_memory_keys(cycle->memory, prefix, cycle->arena);
}

void cycle_refuse(struct cycle *cycle, struct job *job, struct task *task, const struct reason *why)
{
    TRACE(refused, cycle, job, task, why);
    if (job->why)
        return;
    job->why = arena_copy(cycle->arena, why, sizeof(*why));
    if (task) {
        job->why->placed = members_count(&job->members, COUNTED_PROMISED);
        job->why->minimum = job->group.minimum;
    }
}

void cycle_overrule(struct cycle *cycle, struct job *job, const struct reason *why)
{
    job->why = NULL;
    cycle_refuse(cycle, job, NULL, why);
}

bool cycle_wants_reason(const struct cycle *cycle, const struct job *job)
{
    return !job->why || (cycle->request->observer && cycle->request->observer->refused);
}

struct decision *cycle_decide(struct cycle *cycle, enum decision_type type, const struct job *job,
                              const struct task *task)
{
    const struct object *subject = task ? &task->stored->object : &job->stored->object;
    struct decision_list *decisions = &cycle->verdict.decisions;

    ARRAY_PUSH(decisions, {.type = type,
                           .namespace = subject->namespace,
                           .name = subject->name,
                           .uid = subject->uid,
                           .podgroup = job->stored->object.name,
                           .queue = job->group.queue,
                           .action = cycle->action ? cycle->action->name : NULL,
                           .policy = job->queue ? job_policy(job)->name : NULL});
    ARRAY_PUSH(&cycle->subjects, job);
    return &decisions->items[decisions->count - 1];
}

struct decision *cycle_set_phase(struct cycle *cycle, struct job *job, enum decision_type type,
                                 enum phase phase)
{
    struct decision *decision = cycle_decide(cycle, type, job, NULL);
    struct stamp stamp = stamp_of(type, cycle->time_ms);

    roster_stir(cycle->model, job);
    ARRAY_PUSH(&cycle->phase_steps, {job, job->phase, job->stamp});
    job->phase = decision->phase = phase;
    if (stamp.type != STAMP_NONE)
        job->stamp = stamp;
    return decision;
}

/* `recent` has 16-bit marks of an object's last four warnings, which may come in turn. Returns
 * whether this one is new. */
static bool note_warning(uint64_t *recent, const char *message)
{
    uint64_t mark = hash_text(message, 0) % UINT16_MAX + 1;

    for (uint64_t rest = *recent; rest; rest >>= 16)
        if ((rest & UINT16_MAX) == mark)
            return false;
    *recent = *recent << 16 | mark;
    return true;
}

void cycle_warn(struct cycle *cycle, const struct stored *object, const char *reason,
                const char *message)
{
    const struct object *names = &object->object;
    uint64_t *last =
        names->kind == KIND_QUEUE ? &object->queue->last_warning : &object->job->last_warning;

    if (cycle->model->warnings.count >= WARNING_LIMIT || !note_warning(last, message))
        return;

    struct write *event =
        write_create(WRITE_EVENT, names->kind, names->namespace, names->name, names->uid);
    event->notice = (struct notice){arena_copy_text(&event->arena, reason),
                                    arena_copy_text(&event->arena, message), true};
    ARRAY_PUSH(&cycle->model->warnings, event);
}

void cycle_gauge(struct cycle *cycle, struct gauge gauge)
{
    const struct observer *observer = cycle->request->observer;

    observer->gauge(observer->context, &gauge);
}

/* writes.c - the requests that carry out intents. */
#include "core/base/text.h"
#include "core/state/status.h"

static void set_text(struct write *write, const char *path, const char *text)
{
    *doc_open(&write->arena, &write->changes, path) =
        doc_of_text(arena_copy_text(&write->arena, text));
}

static struct write *bind_write(const struct intent *intent, const struct decision *decision)
{
    struct write *write = write_about(WRITE_BIND, intent->object);
    struct arena *arena = &write->arena;
    const char *message = arena_printf(arena, "Successfully assigned %s/%s to %s",
                                       decision->namespace, decision->name, decision->node);

    set_text(write, "spec.nodeName", decision->node);
    *doc_open(arena, &write->changes, "metadata.annotations") =
        doc_copy(arena, &decision->assignment.annotations);
    set_text(write, "metadata.annotations." DECISION_ANNOTATION, decision->gang);
    write->notice = (struct notice){"Scheduled", with_decision(arena, message, intent->id), false};
    return write;
}

/* It names no beneficiary, whose job may be another tenant's. */
static struct write *evict_write(const struct intent *intent, const struct decision *decision)
{
    struct write *write = write_about(WRITE_EVICT, intent->object);
    struct arena *arena = &write->arena;
    struct doc pod = stored_unpack(intent->object, arena);
    const char *message = arena_printf(arena, "Pod is evicted, because of %s", decision->action);
    const char *disruption =
        arena_printf(arena, "%s: preempting to accommodate a higher priority pod",
                     doc_text(doc_path(&pod, "spec.schedulerName")));

    write_condition(write, (struct condition){"Ready", false, "Evict", message, intent->time_ms});
    write_condition(write, (struct condition){"DisruptionTarget", true, "PreemptionByScheduler",
                                              disruption, intent->time_ms});
    write->notice = (struct notice){"Evict", with_decision(arena, message, intent->id), true};
    return write;
}

static struct write *nominate_write(const struct intent *intent)
{
    struct write *write = write_about(WRITE_STATUS, intent->object);

    if (intent->type == DECISION_PIPELINE)
        set_text(write, "status.nominatedNodeName", intent->node);
    else
        *doc_open(&write->arena, &write->changes, "status.nominatedNodeName") = (struct doc){0};
    return write;
}

static struct write *ungate_write(const struct intent *intent)
{
    struct write *write = write_about(WRITE_UPDATE, intent->object);
    struct arena *arena = &write->arena;
    struct doc *gates = doc_open(arena, &write->changes, "spec.schedulingGates");

    doc_add(arena, doc_push(arena, gates, DOC_EMPTY_MAP), "name", doc_of_text(QUEUE_GATE));
    return write;
}

/* A job's controller creates its pods only once the group is Inqueue. No other phase is urgent. */
static bool can_wait(const struct intent *intent)
{
    if (intent->object->object.kind != KIND_POD_GROUP)
        return false;

    const struct job *job = intent->object->job;
    int32_t live = members_holding(&job->members) + job->members.by_status[TASK_PENDING];
    return intent->type != DECISION_ENQUEUE || !job->group.owned ||
           live >= MAXIMUM(job->group.minimum, 1);
}

/* A group's later phases go with its first: they may not overtake it, and if left behind could be
 * taken for applied before it lands. */
static bool lingers(const struct intent *intent)
{
    const struct intent *first = intent->object->intents;

    return intent == first ? can_wait(intent) : first->lingers;
}

static struct write *phase_write(const struct intent *intent, const struct decision *decision)
{
    struct write *write = write_about(WRITE_STATUS, intent->object);
    struct stamp stamp = stamp_of(intent->type, intent->time_ms);

    write->can_wait = can_wait(intent);
    set_text(write, "status.phase", PHASE_NAMES[intent->phase]);
    /* False, because the job controller warns of any latest True condition but Scheduled. */
    if (stamp.type != STAMP_NONE)
        write_condition(write,
                        (struct condition){"Inqueued", false,
                                           stamp.type == STAMP_DEQUEUED ? "Dequeued" : "Enqueued",
                                           NULL, stamp.time_ms});
    if (intent->type == DECISION_DEQUEUE) {
        struct buffer message = {0};

        buffer_append_text(&message, "pod group ");
        reason_describe(&message, &decision->reason);
        write->notice = (struct notice){
            "Dequeued", with_decision(&write->arena, buffer_text(&message), intent->id), true};
        buffer_deinit(&message);
    } else if (intent->phase == PHASE_RUNNING || intent->phase == PHASE_COMPLETED) {
        write->notice = (struct notice){"Scheduled", "pod group is ready", false};
    }
    return write;
}

static struct write *write_for(const struct intent *intent, const struct decision *decision)
{
    switch (intent->type) {
    case DECISION_BIND:
        return bind_write(intent, decision);
    case DECISION_EVICT:
        return evict_write(intent, decision);
    case DECISION_PIPELINE:
    case DECISION_UNPIPELINE:
        return nominate_write(intent);
    case DECISION_UNGATE:
        return ungate_write(intent);
    default:
        return phase_write(intent, decision);
    }
}

struct write *intent_write(const struct intent *intent, struct arena *scratch)
{
    struct decision decision = intent_decision(intent, scratch);
    struct write *write = write_for(intent, &decision);

    write->intent = intent->id;
    return write;
}

static void tell_group_of_eviction(const struct intent *intent, struct arena *scratch,
                                   write_sink *sink, void *context)
{
    const struct job *job = intent->object->task->job;

    if (!job || !job->stored)
        return;

    struct write *event = write_about(WRITE_EVENT, job->stored);
    event->notice = (struct notice){
        "Evict", with_decision(&event->arena, intent_decision(intent, scratch).action, intent->id),
        false};
    sink(context, event);
}

/* The nomination is all that another replica knows of a promise, so it must land first. Otherwise a
 * crash between the two writes would leave a victim whose room anybody may take. */
static bool awaits_nomination(struct core *core, const struct intent *intent)
{
    if (intent->type != DECISION_EVICT)
        return false;

    struct text_list names =
        text_split(&core->scratch, intent_decision(intent, &core->scratch).beneficiary, '/');
    const struct stored *claimant =
        names.count == 2 ? store_find(&core->model.store, KIND_POD, names.items[0], names.items[1])
                         : NULL;
    arena_reset(&core->scratch);
    for (const struct intent *open = claimant ? claimant->intents : NULL; open; open = open->next)
        if (open->type == DECISION_PIPELINE)
            return true;
    return false;
}

bool core_take_writes(struct core *core, enum urgency urgency, write_sink *sink, void *context)
{
    uint32_t left = 0;
    bool any_lingers = false;

    if (core->progress.leading && core->progress.decided_in_term && !core->start.settings.dry_run)
        gate_sweep(&core->gate, sink, context);
    gate_pass(&core->gate, sink, context);
    ARRAY_EACH (id, &core->intents.unsent) {
        struct intent *intent = intents_find(&core->intents, *id);

        if (!intent || !intent->object)
            continue;
        intent->lingers = urgency == WRITES_URGENT && lingers(intent);
        any_lingers |= intent->lingers;
        if (intent->lingers || (urgency != WRITES_AS_ONE && awaits_nomination(core, intent))) {
            core->intents.unsent.items[left++] = *id;
            continue;
        }

        struct write *write = intent_write(intent, &core->scratch);
        if (write->kind == KIND_POD_GROUP) /* The rest of its status rides along. */
            write_group_status(write, core, intent->object->job, intent->time_ms);
        sink(context, write);
        if (intent->type == DECISION_EVICT)
            tell_group_of_eviction(intent, &core->scratch, sink, context);
        arena_reset(&core->scratch);
    }
    core->intents.unsent.count = left;
    return any_lingers;
}

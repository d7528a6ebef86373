#include "core/state/intents.h"

#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/record/schema.h"

int decision_id_order(const void *left, const void *right)
{
    const struct decision_id *first = left;
    const struct decision_id *second = right;

    return first->cycle != second->cycle ? COMPARE(first->cycle, second->cycle)
                                         : COMPARE(first->index, second->index);
}

struct stored *decision_object(const struct model *model, const struct decision *decision)
{
    bool about_pod = decision_is_about_pod(decision);
    struct stored *object = store_find(&model->store, about_pod ? KIND_POD : KIND_POD_GROUP,
                                       decision->namespace, decision->name);

    if (!object || !text_equal(object->object.uid, decision->uid) || (about_pod && !object->task))
        return NULL;
    return object;
}

struct decision intent_decision(const struct intent *intent, struct arena *arena)
{
    struct decision decision = {0};
    struct error error;

    ASSERT(schema_unpack(arena, &decision_schema, intent->packed, &decision, &error));
    return decision;
}

static uint64_t id_hash(struct decision_id id)
{
    return hash_bytes(&id, sizeof(id), 0);
}

static bool has_id(const void *item, const void *id)
{
    return !decision_id_order(&((const struct intent *)item)->id, id);
}

struct intent *intents_find(const struct intents *intents, struct decision_id id)
{
    return table_find(&intents->by_id, id_hash(id), has_id, &id);
}

static int intent_order(const void *left, const void *right)
{
    return decision_id_order(&(*(const struct intent *const *)left)->id,
                             &(*(const struct intent *const *)right)->id);
}

struct intent_list intents_sorted(const struct intents *intents, struct arena *arena)
{
    struct intent_list list = {0};

    TABLE_EACH (struct intent, intent, &intents->by_id)
        ARENA_PUSH(arena, &list, intent);
    ARRAY_SORT(&list, intent_order);
    return list;
}

/* Showing open intents in the model. */

static void overlay_task(struct model *model, struct task *task)
{
    const struct intent *bind = NULL;
    const char *nominated = task->pod.nominated;
    const struct intent *eviction = NULL;

    for (const struct intent *intent = task->stored->intents; intent; intent = intent->next) {
        if (intent->type == DECISION_BIND)
            bind = intent;
        else if (intent->type == DECISION_EVICT)
            eviction = intent;
        else if (intent->type == DECISION_PIPELINE || intent->type == DECISION_UNPIPELINE)
            nominated = intent->type == DECISION_PIPELINE ? intent->node : NULL;
    }
    task_nominate(task, nominated);
    task->evicted_ms = eviction ? eviction->time_ms : 0;

    struct position position = bind ? position_of(TASK_BINDING, node_get(model, bind->node))
                                    : task_observed_position(model, task);
    if (eviction)
        position.status = TASK_RELEASING;
    task->unconfirmed = bind && bind->stale;
    task->tag_in_flight = bind && !bind->stale ? bind->gang : NULL;
    if (position.status != task->at.status || position.node != task->at.node)
        task_move(model, task, position);
    if (task->job)
        model_mark_unreported(model, task->job);
}

static void overlay_job(struct model *model, struct job *job)
{
    roster_stir(model, job);
    job->phase = job->group.phase;
    job->stamp = job->group.stamp;
    for (const struct intent *intent = job->stored->intents; intent; intent = intent->next) {
        struct stamp stamp = stamp_of(intent->type, intent->time_ms);

        job->phase = intent->phase;
        if (stamp.type != STAMP_NONE)
            job->stamp = stamp;
    }
}

static void overlay(struct model *model, struct stored *object)
{
    if (object->object.kind == KIND_POD_GROUP)
        overlay_job(model, object->job);
    else if (object->task)
        overlay_task(model, object->task);
}

/* Settling. */

static void detach(struct intents *intents, struct intent *intent, enum outcome outcome)
{
    ASSERT(intent->object);

    struct intent **link = &intent->object->intents;
    while (*link != intent)
        link = &(*link)->next;
    *link = intent->next;
    intent->object = NULL;
    open_bind_destroy(intent->bind, outcome == OUTCOME_APPLIED);
    intent->bind = NULL;
    intent->outcome = outcome;
    intents->digest -= digest_of(intent->packed, "intent");
    intents->stale_count -= intent->stale;
    ARRAY_PUSH(&intents->settled, intent->id);
}

/* What the pod, as observed, says of an intent. */
static enum outcome pod_outcome(const struct task *task, const struct intent *intent)
{
    if (!task)
        return OUTCOME_ABANDONED;

    const struct pod *pod = &task->pod;
    enum outcome unless_waiting = pod->status == TASK_PENDING ? OUTCOME_PENDING : OUTCOME_ABANDONED;
    switch (intent->type) {
    case DECISION_BIND:
        if (pod->node_name)
            return text_equal(pod->node_name, intent->node) ? OUTCOME_APPLIED : OUTCOME_FAILED;
        return unless_waiting;
    case DECISION_EVICT:
        if (pod->terminating)
            return OUTCOME_APPLIED;
        return status_holds(pod->status) ? OUTCOME_PENDING : OUTCOME_ABANDONED;
    case DECISION_PIPELINE:
        return pod->nominated && text_equal(pod->nominated, intent->node) ? OUTCOME_APPLIED
                                                                          : unless_waiting;
    case DECISION_UNPIPELINE:
        return pod->nominated ? unless_waiting : OUTCOME_APPLIED;
    default:
        return pod->queue_gated ? unless_waiting : OUTCOME_APPLIED;
    }
}

static void observe_pod(struct intents *intents, struct stored *object)
{
    for (struct intent *intent = object->intents, *next; intent; intent = next) {
        enum outcome outcome = pod_outcome(object->task, intent);

        next = intent->next;
        if (outcome != OUTCOME_PENDING)
            detach(intents, intent, outcome);
    }
}

/* Writes to one group go out in order and may be merged, so one that shows settles all before. */
static void observe_group(struct intents *intents, struct stored *object)
{
    const struct group *group = &object->job->group;
    const struct intent *last_shown = NULL;
    bool stamp_shows = true;

    for (const struct intent *intent = object->intents; intent; intent = intent->next) {
        struct stamp stamp = stamp_of(intent->type, intent->time_ms);

        if (stamp.type != STAMP_NONE)
            stamp_shows = stamp.type == group->stamp.type && stamp.time_ms == group->stamp.time_ms;
        if (stamp_shows && intent->phase == group->phase)
            last_shown = intent;
    }
    while (last_shown && last_shown->object)
        detach(intents, object->intents, OUTCOME_APPLIED);
}

void intents_observe(struct intents *intents, struct model *model, struct stored *object)
{
    if (!object->intents)
        return;
    if (object->object.kind == KIND_POD)
        observe_pod(intents, object);
    else
        observe_group(intents, object);
    overlay(model, object);
}

void intents_object_gone(struct intents *intents, struct stored *object)
{
    while (object->intents)
        detach(intents, object->intents,
               object->intents->type == DECISION_EVICT ? OUTCOME_APPLIED : OUTCOME_ABANDONED);
}

void intents_settle(struct intents *intents, struct model *model, struct intent *intent,
                    enum outcome outcome)
{
    struct stored *object = intent->object;

    if (!object)
        return;
    detach(intents, intent, outcome);
    overlay(model, object);
}

void intents_forget(struct intents *intents, struct model *model, struct intent *intent)
{
    intents_settle(intents, model, intent, OUTCOME_ABANDONED);
    table_remove(&intents->by_id, id_hash(intent->id), intent);
    free(intent);
}

/* Opening. */

static struct intent *intent_add(struct intents *intents, const struct decision *decision,
                                 struct decision_id id, int64_t time_ms)
{
    struct buffer *packed = &intents->scratch;
    size_t text_bytes = strlen(decision->node) + strlen(decision->gang) + 2;

    buffer_clear(packed);
    schema_pack(packed, &decision_schema, decision);

    struct intent *intent = memory_allocate(1, sizeof(*intent) + text_bytes + packed->size);
    char *room = (char *)(intent + 1);
    intent->id = id;
    intent->time_ms = time_ms;
    intent->type = decision->type;
    intent->phase = decision->phase;
    intent->node = text_put(&room, decision->node);
    intent->gang = text_put(&room, decision->gang);
    intent->packed = (struct bytes){memcpy(room, packed->data, packed->size), packed->size};
    table_insert(&intents->by_id, id_hash(id), intent);
    return intent;
}

static void attach(struct intents *intents, struct intent *intent, struct stored *object)
{
    struct intent **link = &object->intents;

    /* A pod has one bind and one nomination at a time: the new one takes the old one's place. */
    while (*link) {
        if (object->object.kind == KIND_POD && (*link)->type == intent->type)
            detach(intents, *link, OUTCOME_ABANDONED);
        else
            link = &(*link)->next;
    }
    *link = intent;
    intent->object = object;
    intents->digest += digest_of(intent->packed, "intent");
    intents->stale_count += intent->stale;
    if (!intent->stale)
        ARRAY_PUSH(&intents->unsent, intent->id);
}

void intents_add_settled(struct intents *intents, const struct decision *decision,
                         struct decision_id id, int64_t time_ms, enum outcome outcome)
{
    if (intents_find(intents, id))
        return;
    intent_add(intents, decision, id, time_ms)->outcome = outcome;
    ARRAY_PUSH(&intents->settled, id);
}

void intents_open(struct intents *intents, struct model *model, const struct decision *decision,
                  struct decision_id id, int64_t time_ms, bool stale)
{
    struct stored *object = decision_object(model, decision);

    if (!object || intents_find(intents, id)) {
        intents_add_settled(intents, decision, id, time_ms, OUTCOME_ABANDONED);
        return;
    }

    struct intent *intent = intent_add(intents, decision, id, time_ms);
    intent->stale = stale;
    attach(intents, intent, object);
    intent->bind = open_bind_create(model, object, decision, id);
    if (object->object.kind == KIND_POD)
        observe_pod(intents, object);
    overlay(model, object);
}

void intents_end_term(struct intents *intents, struct model *model)
{
    intents->unsent.count = 0;
    TABLE_EACH (struct intent, intent, &intents->by_id)
        if (intent->object && !intent->stale) {
            intent->stale = true;
            intents->stale_count++;
            overlay(model, intent->object);
        }
}

static void drop_forgotten(const struct intents *intents, struct id_list *ids)
{
    uint32_t kept = 0;

    ARRAY_EACH (id, ids)
        if (intents_find(intents, *id))
            ids->items[kept++] = *id;
    ids->count = kept;
}

void intents_prune(struct intents *intents)
{
    drop_forgotten(intents, &intents->settled);
    if (intents->unsent.count > 2 * intents->by_id.count) /* In a replay nobody takes them. */
        drop_forgotten(intents, &intents->unsent);
}

void intents_deinit(struct intents *intents)
{
    TABLE_EACH (struct intent, intent, &intents->by_id) {
        open_bind_destroy(intent->bind, false);
        free(intent);
    }
    table_deinit(&intents->by_id);
    ARRAY_DEINIT(&intents->unsent);
    ARRAY_DEINIT(&intents->settled);
    buffer_deinit(&intents->scratch);
}

/* summary.c - gathers a simulation's summary from the records as they are made. */
#include "tools/cli/simulation/summary.h"

#include "core/base/text.h"
#include "core/record/pack.h"
#include "tools/scheduler/loop/narrate.h"
#include "watchers/sim/amounts.h"

enum {
    NODES_NAMED = 4 /* On one line. */
};

struct node_summary {
    char *name;
    double allocatable[MEASURE_COUNT];
};

static void measure(const struct doc *resources, double amounts[MEASURE_COUNT])
{
    amounts[MEASURE_CPU] = (double)amount_milli(doc_get(resources, "cpu"));
    amounts[MEASURE_MEMORY] = (double)amount_milli(doc_get(resources, "memory"));
    amounts[MEASURE_GPU] = 0;
    DOC_EACH_MEMBER (member, resources) {
        const char *slash = strrchr(member->key, '/');

        if (slash && text_equal(slash, "/gpu"))
            amounts[MEASURE_GPU] += (double)amount_milli(&member->value);
    }
}

static void meter_advance(struct meter *meter, int64_t time_ms)
{
    for (int i = 0; i < MEASURE_COUNT; i++)
        meter->total[i] += meter->now[i] * (double)(time_ms - meter->since_ms);
    meter->since_ms = time_ms;
}

/* For items that begin with their name. */
static void *find_or_add(struct table *table, const char *name, size_t size)
{
    char **item = table_find_named(table, name);

    if (!item) {
        item = memory_allocate(1, size);
        *item = memory_copy_text(name);
        table_insert_named(table, item);
    }
    return item;
}

static struct queue_summary *queue_named(struct summary *summary, const char *name)
{
    return find_or_add(&summary->queues_by_name, name, sizeof(struct queue_summary));
}

static struct group_summary *group_named(struct summary *summary, const char *namespace,
                                         const char *name)
{
    char *key = ARENA_ARRAY(&summary->scratch, char, strlen(namespace) + strlen(name) + 2);

    stpcpy(stpcpy(stpcpy(key, namespace), "/"), name);
    return find_or_add(&summary->groups, key, sizeof(struct group_summary));
}

static void group_destroy(struct group_summary *group)
{
    free(group->key);
    free(group->message);
    free(group);
}

static void take_node(struct summary *summary, const char *name, const struct doc *kept,
                      int64_t time_ms)
{
    struct node_summary *node = find_or_add(&summary->nodes, name, sizeof(*node));

    meter_advance(&summary->capacity, time_ms);
    for (int i = 0; i < MEASURE_COUNT; i++)
        summary->capacity.now[i] -= node->allocatable[i];
    measure(doc_path(kept, "status.allocatable"), node->allocatable);
    for (int i = 0; i < MEASURE_COUNT; i++)
        summary->capacity.now[i] += node->allocatable[i];
}

/* `allocated` is NULL if the queue has gone. */
static void set_held(struct summary *summary, const char *name, const struct doc *allocated,
                     int64_t time_ms)
{
    struct queue_summary *queue = queue_named(summary, name);

    meter_advance(&queue->held, time_ms);
    measure(allocated, queue->held.now);
}

static void take_object(struct summary *summary, const struct object_record *object,
                        int64_t time_ms)
{
    if (object->kind == KIND_QUEUE && object->change == OBJECT_DELETED)
        set_held(summary, object->name, NULL, time_ms);
    if (object->change == OBJECT_TOUCHED ||
        (object->kind != KIND_NODE && object->kind != KIND_POD_GROUP))
        return;

    bool deleted = object->change == OBJECT_DELETED;
    struct error unused; /* The core has just applied it. */
    struct doc kept =
        deleted ? DOC_EMPTY_MAP : *object_record_doc(&summary->scratch, object, &unused);
    const char *name = deleted ? object->name : doc_text(doc_path(&kept, "metadata.name"));

    if (object->kind == KIND_NODE) {
        take_node(summary, name, &kept, time_ms);
    } else if (deleted) {
        struct group_summary *group = group_named(summary, object->namespace, name);

        table_remove_named(&summary->groups, group);
        group_destroy(group);
    } else if (object->change == OBJECT_ADDED) {
        struct group_summary *group =
            group_named(summary, doc_text(doc_path(&kept, "metadata.namespace")), name);

        /* What waited before the start waited for another scheduler. */
        group->created_ms = time_ms;
        group->started = text_equal(doc_text(doc_path(&kept, "status.phase")), "Running");
    }
}

static void set_reason(struct group_summary *group, const struct reason *reason)
{
    struct buffer message = {0};

    if (reason) {
        reason_describe(&message, reason);
        buffer_text(&message);
        group->reason = reason->code;
    }
    free(group->message);
    group->message = message.data;
}

static const char *group_name(const struct decision *decision)
{
    return decision_is_about_pod(decision) ? decision->podgroup : decision->name;
}

static void count_decision(struct summary *summary, const struct decision *decision,
                           int64_t time_ms)
{
    struct group_summary *group = group_named(summary, decision->namespace, group_name(decision));

    summary->decisions[decision->type]++;
    if (*decision->queue || !group->queue)
        group->queue = queue_named(summary, decision->queue);
    if (decision->type == DECISION_UNSCHEDULABLE || decision->type == DECISION_SCHEDULABLE)
        set_reason(group, decision->type == DECISION_SCHEDULABLE ? NULL : &decision->reason);
    group->queue->evicted += decision->type == DECISION_EVICT;
    if (decision->type != DECISION_BIND)
        return;
    group->queue->bound++;
    if (!group->started && group->created_ms)
        ARRAY_PUSH(&group->queue->waits_ms, time_ms - group->created_ms);
    group->started = true;
}

size_t summary_line_slot(int64_t number)
{
    if (number < TIMELINE_HEAD_LINES)
        return (size_t)number;
    return (size_t)(TIMELINE_HEAD_LINES + (number - TIMELINE_HEAD_LINES) % TIMELINE_TAIL_LINES);
}

static bool shares_line(const struct decision *first, const struct decision *next)
{
    return decision_is_about_pod(first) && first->type == next->type &&
           text_equal(first->namespace, next->namespace) &&
           text_equal(first->podgroup, next->podgroup) &&
           text_equal(first->beneficiary, next->beneficiary);
}

static void describe_many(struct summary *summary, struct buffer *out, const struct decision *first,
                          uint32_t count)
{
    struct text_list nodes = {0};

    for (uint32_t i = 0; i < count && nodes.count <= NODES_NAMED; i++)
        if (!text_list_has(&nodes, first[i].node))
            ARENA_PUSH(&summary->scratch, &nodes, first[i].node);
    buffer_printf(out, "%u pods %s ", count, first->type == DECISION_EVICT ? "from" : "to");
    for (uint32_t i = 0; i < nodes.count; i++)
        buffer_printf(out, "%s%s", i ? ", " : "", i < NODES_NAMED ? nodes.items[i] : "...");
    if (*first->beneficiary)
        buffer_printf(out, " for %s", first->beneficiary);
}

static void add_line(struct summary *summary, const struct decision *first, uint32_t count,
                     int64_t time_ms)
{
    struct timeline_line *line = &summary->lines[summary_line_slot(summary->line_count++)];

    line->time_ms = time_ms;
    line->type = first->type;
    buffer_clear(&line->subject);
    buffer_clear(&line->detail);
    buffer_printf(&line->subject, "%s/%s", first->namespace,
                  count > 1 ? first->podgroup : first->name);
    if (count > 1)
        describe_many(summary, &line->detail, first, count);
    else
        narrate_detail(&line->detail, first);
    buffer_text(&line->subject);
    buffer_text(&line->detail);
}

/* Left out: the moment before a Job's pods are made, and the wait that a pipeline implies. */
static bool is_worth_a_line(const struct decision *decision)
{
    const struct reason *reason = &decision->reason;

    return decision_is_exported(decision) && decision->type != DECISION_PHASE &&
           reason->code != REASON_AWAITING_ROOM &&
           (reason->code != REASON_TOO_FEW_MEMBERS || reason->available);
}

static void take_cycle(struct summary *summary, const struct decision_list *decisions,
                       int64_t time_ms)
{
    ARRAY_EACH (decision, decisions) {
        count_decision(summary, decision, time_ms);
        arena_reset(&summary->scratch);
    }
    for (uint32_t at = 0, count; at < decisions->count; at += count) {
        const struct decision *first = &decisions->items[at];

        for (count = 1; at + count < decisions->count && shares_line(first, first + count);)
            count++;
        if (is_worth_a_line(first))
            add_line(summary, first, count, time_ms);
    }
}

void summary_listen(void *context, const struct core *core, const struct record *record)
{
    struct summary *summary = context;

    (void)core;
    if (record->type == RECORD_CYCLE)
        take_cycle(summary, &record->cycle.decoded->decisions, record->time_ms);
    else if (record->type == RECORD_OBJECT)
        take_object(summary, &record->object, record->time_ms);
    arena_reset(&summary->scratch);
}

void summary_sample(struct summary *summary, const struct world *world)
{
    TABLE_EACH (struct sim_object, object, &world->objects[KIND_QUEUE]) {
        if (object->version <= summary->sampled_version)
            continue;

        const struct doc document = stored_read(object, &summary->scratch);
        set_held(summary, object->name, doc_path(&document, "status.allocated"), world->now_ms);
    }
    summary->sampled_version = world->version;
    arena_reset(&summary->scratch);
}

/* Each item begins with its name. */
static int name_order(const void *left, const void *right)
{
    return strcmp(**(char *const *const *)left, **(char *const *const *)right);
}

static int wait_order(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

void summary_finish(struct summary *summary, const struct loop *loop, int64_t end_ms,
                    int64_t period_ms)
{
    summary->end_ms = end_ms;
    summary->totals = loop_totals(loop);
    summary->pending_pods = (int64_t)core_status(loop_core(loop)).pending_pods;
    meter_advance(&summary->capacity, end_ms + period_ms);
    TABLE_EACH (struct group_summary, group, &summary->groups)
        if (group->message) {
            group->queue->waiting++;
            ARRAY_PUSH(&summary->waiting, group);
        }
    TABLE_EACH (struct queue_summary, queue, &summary->queues_by_name) {
        meter_advance(&queue->held, end_ms + period_ms);
        ARRAY_SORT(&queue->waits_ms, wait_order);
        if (queue->bound || queue->evicted || queue->waiting || queue->held.total[MEASURE_CPU] > 0)
            ARRAY_PUSH(&summary->queues, queue);
    }
    ARRAY_SORT(&summary->waiting, name_order);
    ARRAY_SORT(&summary->queues, name_order);
}

void summary_deinit(struct summary *summary)
{
    TABLE_EACH (struct group_summary, group, &summary->groups)
        group_destroy(group);
    TABLE_EACH (struct queue_summary, queue, &summary->queues_by_name) {
        ARRAY_DEINIT(&queue->waits_ms);
        free(queue->name);
        free(queue);
    }
    TABLE_EACH (struct node_summary, node, &summary->nodes) {
        free(node->name);
        free(node);
    }
    for (size_t i = 0; i < COUNT_OF(summary->lines); i++) {
        buffer_deinit(&summary->lines[i].subject);
        buffer_deinit(&summary->lines[i].detail);
    }
    table_deinit(&summary->groups);
    table_deinit(&summary->queues_by_name);
    table_deinit(&summary->nodes);
    ARRAY_DEINIT(&summary->queues);
    ARRAY_DEINIT(&summary->waiting);
    arena_deinit(&summary->scratch);
}

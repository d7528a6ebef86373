#include "replay/usage/occupancy.h"

#include "core/base/text.h"
#include "core/query.h"
#include "replay/history/outcomes.h"
#include "replay/history/subject.h"

const int64_t MEASURE_UNITS[MEASURE_COUNT] = {1000, INT64_C(1) << 30, 1000};

/* Running pods keep theirs after its deletion, so that they are still charged to its queue. */
struct occupying_group {
    char *key;
    char *queue; /* NULL until the PodGroup is seen: a list may bring its pods first. */
    size_t references;
};

/* A pod, or a node. */
struct holder {
    char *key;
    char *uid;
    char *namespace; /* Empty for a node. */
    char *podgroup;
    struct occupying_group *group; /* Only while it runs. */
    int64_t amounts[MEASURE_COUNT];
    int64_t begin_ms;
    bool running;
    bool evicted;
};

struct carried {
    const char *uid;
    const char *queue;
    int64_t begin_ms;
};

struct occupancy {
    span_sink *sink;
    void *context;
    const struct history *history;
    struct outcomes outcomes;
    struct table holders;
    struct table groups;
    struct table carried;
    struct arena arena; /* Holds what is carried, and the default queue. */
    const char *default_queue;
    struct settings settings; /* Only those that decide requests. */
};

struct occupancy *occupancy_create(const struct history *history, span_sink *sink, void *context)
{
    const struct settings settings = settings_default();
    struct occupancy *occupancy = NEW(struct occupancy);

    *occupancy = (struct occupancy){.sink = sink,
                                    .context = context,
                                    .history = history,
                                    .default_queue = settings.default_queue,
                                    .settings = settings};
    return occupancy;
}

static void group_release(struct occupying_group *group)
{
    if (!group || --group->references)
        return;
    free(group->key);
    free(group->queue);
    free(group);
}

static void holder_destroy(struct holder *holder)
{
    group_release(holder->group);
    free(holder->key);
    free(holder->uid);
    free(holder->namespace);
    free(holder->podgroup);
    free(holder);
}

void occupancy_destroy(struct occupancy *occupancy)
{
    TABLE_EACH (struct holder, holder, &occupancy->holders)
        holder_destroy(holder);
    TABLE_EACH (struct occupying_group, group, &occupancy->groups)
        group_release(group);
    table_deinit(&occupancy->holders);
    table_deinit(&occupancy->groups);
    table_deinit(&occupancy->carried);
    outcomes_deinit(&occupancy->outcomes);
    arena_deinit(&occupancy->arena);
    free(occupancy);
}

void occupancy_carry(struct occupancy *occupancy, const char *uid, const char *queue,
                     int64_t begin_ms)
{
    struct carried *carried = ARENA_NEW(&occupancy->arena, struct carried);

    *carried = (struct carried){arena_copy_text(&occupancy->arena, uid),
                                arena_copy_text(&occupancy->arena, queue), begin_ms};
    if (!table_find_named(&occupancy->carried, uid))
        table_insert_named(&occupancy->carried, carried);
}

static struct occupying_group *group_open(struct occupancy *occupancy, const char *key)
{
    struct occupying_group *group = table_find_named(&occupancy->groups, key);

    if (!group) {
        group = NEW(struct occupying_group);
        *group = (struct occupying_group){.key = memory_copy_text(key), .references = 1};
        table_insert_named(&occupancy->groups, group);
    }
    return group;
}

static void emit(const struct occupancy *occupancy, const struct holder *holder,
                 enum span_type type, int64_t end_ms, bool open)
{
    struct occupied_span span = {
        .type = *holder->namespace ? type : SPAN_CAPACITY,
        .uid = holder->uid,
        .namespace = holder->namespace,
        .podgroup = holder->podgroup,
        .queue = holder->group && holder->group->queue ? holder->group->queue : "",
        .begin_ms = holder->begin_ms,
        .end_ms = MAXIMUM(end_ms, holder->begin_ms), /* Clocks can step back. */
        .open = open,
    };

    memcpy(span.amounts, holder->amounts, sizeof(span.amounts));
    occupancy->sink(occupancy->context, &span);
}

static void start(struct occupancy *occupancy, struct holder *holder, int64_t time_ms,
                  struct arena *scratch)
{
    if (holder->running)
        return;
    holder->running = true;
    holder->begin_ms = time_ms;
    if (*holder->podgroup) {
        holder->group =
            group_open(occupancy, object_key(scratch, holder->namespace, holder->podgroup));
        holder->group->references++;
    }
}

static void stop(struct occupancy *occupancy, struct holder *holder, int64_t time_ms)
{
    if (holder->running)
        emit(occupancy, holder, SPAN_HELD, time_ms, false);
    group_release(holder->group);
    holder->group = NULL;
    holder->running = false;
}

static void resume(struct occupancy *occupancy, struct holder *holder, struct arena *scratch)
{
    const struct carried *carried = table_find_named(&occupancy->carried, holder->uid);

    if (!carried)
        return;
    start(occupancy, holder, carried->begin_ms, scratch);
    if (holder->group && !holder->group->queue)
        holder->group->queue = memory_copy_text(carried->queue);
}

static struct resource_amounts allocatable_of(struct arena *arena, const struct doc *map)
{
    struct resource_amounts amounts = {0};
    struct quantity quantity;

    DOC_EACH_MEMBER (member, map)
        if (doc_quantity(&member->value, &quantity) && quantity.milli > 0)
            ARENA_PUSH(arena, &amounts, {member->key, quantity});
    return amounts;
}

static void measure(const struct resource_amounts *demands, int64_t amounts[MEASURE_COUNT])
{
    struct quantity gpus = {0};

    ARRAY_EACH (demand, demands) {
        const char *slash = strrchr(demand->resource, '/');

        if (slash && text_equal(slash, "/gpu"))
            gpus.milli += demand->quantity.milli;
        else if (text_equal(demand->resource, "cpu"))
            amounts[MEASURE_CPU] = quantity_milli(demand->quantity);
        else if (text_equal(demand->resource, "memory"))
            amounts[MEASURE_MEMORY] = quantity_units(demand->quantity);
    }
    amounts[MEASURE_GPU] = quantity_milli(gpus);
}

static struct holder *holder_add(struct occupancy *occupancy, const char *key,
                                 const struct decoded_object *decoded)
{
    struct holder *holder = NEW(struct holder);

    *holder = (struct holder){.key = memory_copy_text(key),
                              .uid = memory_copy_text(decoded->uid),
                              .namespace = memory_copy_text(decoded->namespace),
                              .podgroup = memory_copy_text("")};
    table_insert_named(&occupancy->holders, holder);
    return holder;
}

static void see_holder(struct occupancy *occupancy, const struct history_entry *entry,
                       const struct decoded_object *decoded)
{
    const int64_t time_ms = entry->record.time_ms;
    const bool is_node = entry->record.object.kind == KIND_NODE;
    const bool ended =
        entry->record.object.change == OBJECT_DELETED || pod_has_finished(&decoded->doc);
    const char *key = object_key(entry->arena, decoded->namespace, decoded->name);
    struct holder *holder = table_find_named(&occupancy->holders, key);

    if (holder && (ended || !text_equal(holder->uid, decoded->uid))) {
        stop(occupancy, holder, time_ms);
        table_remove_named(&occupancy->holders, holder);
        holder_destroy(holder);
        holder = NULL;
    }
    if (ended)
        return;
    if (!holder)
        holder = holder_add(occupancy, key, decoded);

    const struct resource_amounts demands =
        is_node ? allocatable_of(entry->arena, doc_path(&decoded->doc, "status.allocatable"))
                : query_pod_request(&occupancy->settings, &decoded->doc, entry->arena);
    const bool placed = is_node || holder->running || doc_path(&decoded->doc, "spec.nodeName");
    const char *podgroup = pod_group_name(&decoded->doc);
    int64_t amounts[MEASURE_COUNT] = {0};

    measure(&demands, amounts);
    if (memcmp(amounts, holder->amounts, sizeof(amounts)) != 0 ||
        !text_equal(podgroup, holder->podgroup)) {
        stop(occupancy, holder, time_ms);
        memcpy(holder->amounts, amounts, sizeof(amounts));
        free(holder->podgroup);
        holder->podgroup = memory_copy_text(podgroup);
    }
    if (entry->inherited)
        resume(occupancy, holder, entry->arena);
    if (placed)
        start(occupancy, holder, time_ms, entry->arena);
}

static void see_group(struct occupancy *occupancy, const struct history_entry *entry,
                      const struct decoded_object *decoded)
{
    struct occupying_group *group =
        group_open(occupancy, object_key(entry->arena, decoded->namespace, decoded->name));
    const char *queue = doc_text(doc_path(&decoded->doc, "spec.queue"));

    if (entry->record.object.change == OBJECT_DELETED) {
        table_remove_named(&occupancy->groups, group);
        group_release(group);
        return;
    }
    free(group->queue);
    group->queue = memory_copy_text(*queue ? queue : occupancy->default_queue);
}

static bool see_cycle(struct occupancy *occupancy, const struct history_entry *entry,
                      struct error *error)
{
    const struct decision_list *decisions = &entry->verdict.decisions;
    bool resolved = false;

    ARRAY_EACH (decision, decisions) {
        if (decision->type != DECISION_BIND && decision->type != DECISION_EVICT)
            continue;

        struct holder *holder = table_find_named(
            &occupancy->holders, object_key(entry->arena, decision->namespace, decision->name));

        if (!resolved && !outcomes_resolve(&occupancy->outcomes, entry, error))
            return false;
        resolved = true;
        if (!holder || !text_equal(holder->uid, decision->uid) ||
            occupancy->outcomes.fates[decision - decisions->items].outcome != OUTCOME_APPLIED)
            continue;
        if (decision->type == DECISION_BIND) {
            start(occupancy, holder, entry->record.time_ms, entry->arena);
        } else if (holder->running && !holder->evicted) {
            holder->evicted = true;
            emit(occupancy, holder, SPAN_LOST, entry->record.time_ms, false);
        }
    }
    return true;
}

bool occupancy_see(void *context, const struct history_entry *entry, struct error *error)
{
    struct occupancy *occupancy = context;
    const struct record *record = &entry->record;
    struct decoded_object decoded;

    if (record->type == RECORD_START) {
        occupancy->default_queue =
            arena_copy_text(&occupancy->arena, record->start.settings.default_queue);
        occupancy->settings.in_place_resize = record->start.settings.in_place_resize;
        occupancy->settings.pod_level_resources = record->start.settings.pod_level_resources;
    }
    if (record->type == RECORD_CYCLE)
        return see_cycle(occupancy, entry, error);
    if (record->type != RECORD_OBJECT || record->object.change == OBJECT_TOUCHED)
        return true;
    if (!object_decode(entry->arena, &record->object, &decoded, error))
        return false;
    if (record->object.kind == KIND_POD_GROUP)
        see_group(occupancy, entry, &decoded);
    else if (record->object.kind == KIND_POD || record->object.kind == KIND_NODE)
        see_holder(occupancy, entry, &decoded);
    return true;
}

void occupancy_finish(struct occupancy *occupancy, int64_t time_ms)
{
    TABLE_EACH (struct holder, holder, &occupancy->holders)
        if (holder->running)
            emit(occupancy, holder, SPAN_HELD, time_ms, true);
}

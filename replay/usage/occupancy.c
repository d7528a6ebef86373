#include "replay/usage/occupancy.h"

#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/card_count.h"
#include "core/query.h"
#include "replay/history/subject.h"
#include "replay/usage/claimed.h"

/* A controller restarts a job this soon after the victim has gone... */
#define RESTART_MS (2 * MINUTE_MS)
/* ...and a victim that stays for longer than this has not caused what happens then. */
#define LONGEST_GRACE_MS HOUR_MS

const int64_t MEASURE_UNITS[MEASURE_COUNT] = {1000, INT64_C(1) << 30, 1000};

/* The values of the labels that are followed; NULL where there is none. */
struct label_values {
    char *items[LABEL_KEY_LIMIT];
};

/* A PodGroup, or a namespace. Running pods keep their group after its deletion, so that they are
 * still charged to its queue. */
struct payer {
    char *key;
    char *queue; /* NULL until the PodGroup is seen: a list may bring its pods first. */
    char *job;
    struct label_values labels;
    size_t references;
    int64_t evicted_ms;       /* When it last lost a pod to an eviction. */
    int64_t restart_until_ms; /* Pods that go by then go because of that. */
};

/* A pod, or a node. */
struct holder {
    char *key;
    char *uid;
    char *namespace; /* Empty for a node. */
    char *podgroup;
    char *node;
    struct payer *group; /* Only while it runs. */
    struct label_values labels;
    int64_t amounts[MEASURE_COUNT];
    struct extended_amounts extended; /* It owns the names. */
    int64_t card_milli; /* A pod's is as first known, since its owner can edit the annotation. */
    int64_t begin_ms;
    bool running;
    bool lost;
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
    struct gap_list gaps;
    const struct label_key *keys;
    uint32_t key_count;
    struct outcomes *outcomes; /* Its own, unless another's are shared. */
    struct outcomes own_outcomes;
    struct table holders;
    struct table payers;
    struct table carried;
    struct claimed_devices claimed;
    struct arena arena; /* Holds the gaps, what is carried, and the default queue. */
    struct arena scratch;
    struct settings settings; /* Only the default queue, and those that decide requests. */
};

struct occupancy *occupancy_create(const struct history *history, span_sink *sink, void *context)
{
    struct occupancy *occupancy = NEW(struct occupancy);

    *occupancy = (struct occupancy){sink, context, history, .settings = settings_default()};
    occupancy->outcomes = &occupancy->own_outcomes;

    const struct gap_list gaps = history_gaps(history, 0, 0, &occupancy->arena);

    ARRAY_EACH (gap, &gaps)
        if (gap->cause == GAP_CLOCK)
            ARENA_PUSH(&occupancy->arena, &occupancy->gaps, *gap);
    return occupancy;
}

static void replace_text(char **text, const char *with)
{
    if (*text && with && text_equal(*text, with))
        return;
    free(*text);
    *text = with ? memory_copy_text(with) : NULL;
}

static void labels_clear(struct label_values *labels)
{
    for (uint32_t index = 0; index < LABEL_KEY_LIMIT; index++)
        replace_text(&labels->items[index], NULL);
}

static void payer_release(struct payer *payer)
{
    if (!payer || --payer->references)
        return;
    labels_clear(&payer->labels);
    free(payer->key);
    free(payer->queue);
    free(payer->job);
    free(payer);
}

static void extended_clear(struct extended_amounts *extended)
{
    ARRAY_EACH (amount, extended)
        free((char *)amount->resource);
    ARRAY_DEINIT(extended);
}

static void holder_destroy(struct holder *holder)
{
    payer_release(holder->group);
    labels_clear(&holder->labels);
    extended_clear(&holder->extended);
    free(holder->key);
    free(holder->uid);
    free(holder->namespace);
    free(holder->podgroup);
    free(holder->node);
    free(holder);
}

void occupancy_destroy(struct occupancy *occupancy)
{
    TABLE_EACH (struct holder, holder, &occupancy->holders)
        holder_destroy(holder);
    TABLE_EACH (struct payer, payer, &occupancy->payers)
        payer_release(payer);
    table_deinit(&occupancy->holders);
    table_deinit(&occupancy->payers);
    table_deinit(&occupancy->carried);
    claimed_deinit(&occupancy->claimed);
    outcomes_deinit(&occupancy->own_outcomes);
    arena_deinit(&occupancy->arena);
    arena_deinit(&occupancy->scratch);
    free(occupancy);
}

void occupancy_share_outcomes(struct occupancy *occupancy, struct outcomes *outcomes)
{
    occupancy->outcomes = outcomes;
}

void occupancy_follow_labels(struct occupancy *occupancy, const struct label_key *keys,
                             uint32_t count)
{
    ASSERT(count <= LABEL_KEY_LIMIT);
    occupancy->keys = keys;
    occupancy->key_count = count;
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

static const char *key_of(struct occupancy *occupancy, const char *namespace, const char *name)
{
    return object_key(&occupancy->scratch, namespace, name);
}

static struct payer *payer_open(struct occupancy *occupancy, const char *key)
{
    struct payer *payer = table_find_named(&occupancy->payers, key);

    if (!payer) {
        payer = NEW(struct payer);
        *payer = (struct payer){.key = memory_copy_text(key), .references = 1};
        table_insert_named(&occupancy->payers, payer);
    }
    return payer;
}

/* Labels. */

static void read_labels(const struct occupancy *occupancy, const struct doc *object, bool is_node,
                        struct label_values *labels)
{
    for (uint32_t index = 0; index < occupancy->key_count; index++) {
        const struct label_key *key = &occupancy->keys[index];
        const struct doc *value = doc_get(doc_path(object, "metadata.labels"), key->key);

        replace_text(&labels->items[index],
                     value && key->of_node == is_node ? doc_text(value) : NULL);
    }
}

/* Fills in the values that the pod lacks. A list may bring a pod before its node or its group, so
 * this is done at both ends of a run. */
static void inherit_labels(struct occupancy *occupancy, struct holder *pod)
{
    if (!occupancy->key_count)
        return;

    const struct holder *node =
        table_find_named(&occupancy->holders, key_of(occupancy, "", pod->node ? pod->node : ""));
    const struct payer *namespace =
        table_find_named(&occupancy->payers, key_of(occupancy, "", pod->namespace));
    const struct label_values *sources[] = {node ? &node->labels : NULL,
                                            pod->group ? &pod->group->labels : NULL,
                                            namespace ? &namespace->labels : NULL};

    for (uint32_t index = 0; index < occupancy->key_count; index++)
        for (size_t source = 0; source < COUNT_OF(sources); source++)
            if (!pod->labels.items[index] && sources[source])
                replace_text(&pod->labels.items[index], sources[source]->items[index]);
}

/* Spans. */

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static void add_cards(struct arena *scratch, int64_t milli, struct occupied_span *span)
{
    const struct extended_amounts own = span->extended;

    if (milli <= 0)
        return;
    span->amounts[MEASURE_GPU] = saturate((int128)span->amounts[MEASURE_GPU] + milli);
    span->extended = (struct extended_amounts){0};
    ARRAY_EACH (amount, &own)
        ARENA_PUSH(scratch, &span->extended, *amount);
    ARENA_PUSH(scratch, &span->extended, {"tephra/card-shares", milli});
}

/* The time that a clock has skipped did not pass, so a span is handed over in pieces around it. */
static void emit(struct occupancy *occupancy, struct holder *holder, enum span_type type,
                 int64_t end_ms, bool open)
{
    struct occupied_span span = {
        .type = *holder->namespace ? type : SPAN_CAPACITY,
        .uid = holder->uid,
        .namespace = holder->namespace,
        .podgroup = holder->podgroup,
        .job = holder->group && holder->group->job ? holder->group->job : holder->podgroup,
        .queue = holder->group ? or_empty(holder->group->queue) : "",
        .extended = holder->extended,
        .begin_ms = holder->begin_ms,
    };

    if (*holder->namespace)
        inherit_labels(occupancy, holder);
    for (uint32_t index = 0; index < LABEL_KEY_LIMIT; index++)
        span.labels[index] = or_empty(holder->labels.items[index]);
    memcpy(span.amounts, holder->amounts, sizeof(span.amounts));
    add_cards(&occupancy->scratch, holder->card_milli, &span);
    claimed_add_to(&occupancy->claimed, &occupancy->scratch, &span);
    ARRAY_EACH (gap, &occupancy->gaps)
        if (gap->since_ms >= span.begin_ms && gap->until_ms <= end_ms) {
            span.end_ms = gap->since_ms;
            occupancy->sink(occupancy->context, &span);
            span.begin_ms = gap->until_ms;
        }
    span.end_ms = MAXIMUM(end_ms, span.begin_ms); /* Clocks can step back. */
    span.open = open;
    occupancy->sink(occupancy->context, &span);
}

static void start(struct occupancy *occupancy, struct holder *holder, int64_t time_ms)
{
    if (holder->running)
        return;
    holder->running = true;
    holder->begin_ms = time_ms;
    if (!*holder->podgroup)
        return;
    holder->group = payer_open(occupancy, key_of(occupancy, holder->namespace, holder->podgroup));
    holder->group->references++;
    if (holder->group->queue)
        inherit_labels(occupancy, holder);
}

static void stop(struct occupancy *occupancy, struct holder *holder, int64_t time_ms)
{
    if (holder->running)
        emit(occupancy, holder, SPAN_HELD, time_ms, false);
    payer_release(holder->group);
    holder->group = NULL;
    holder->running = false;
}

static void resume(struct occupancy *occupancy, struct holder *holder)
{
    const struct carried *carried = table_find_named(&occupancy->carried, holder->uid);

    if (!carried)
        return;
    start(occupancy, holder, carried->begin_ms);
    if (holder->group && !holder->group->queue)
        holder->group->queue = memory_copy_text(carried->queue);
}

static void evict(struct occupancy *occupancy, struct holder *holder, int64_t time_ms)
{
    if (!holder->running || holder->lost)
        return;
    holder->lost = true;
    emit(occupancy, holder, SPAN_LOST, time_ms, false);
    if (holder->group) {
        holder->group->evicted_ms = time_ms;
        holder->group->restart_until_ms = time_ms + LONGEST_GRACE_MS;
    }
}

/* A running pod is terminating, has finished or has gone. */
static void see_ending(struct occupancy *occupancy, struct holder *holder, const struct doc *pod,
                       int64_t time_ms, bool ended)
{
    struct payer *group = holder->group;

    /* The decision may be on no record: another leader's, or one that a crash cut short. */
    if (pod_was_preempted(pod))
        evict(occupancy, holder, time_ms);
    if (!group || time_ms > group->restart_until_ms)
        return;
    if (holder->lost) {
        if (ended)
            group->restart_until_ms = time_ms + RESTART_MS;
    } else if (text_equal(doc_text(doc_path(pod, "status.phase")), "Succeeded")) {
        group->restart_until_ms = 0; /* The job has outlived the eviction. */
    } else if (holder->begin_ms < group->evicted_ms) {
        holder->lost = true;
        emit(occupancy, holder, SPAN_LOST, group->evicted_ms, false);
    }
}

/* Records. */

static struct resource_amounts allocatable_of(struct arena *arena, const struct doc *node)
{
    struct resource_amounts amounts = {0};
    struct quantity quantity;

    DOC_EACH_MEMBER (member, doc_path(node, "status.allocatable"))
        if (doc_quantity(&member->value, &quantity))
            ARENA_PUSH(arena, &amounts, {member->key, quantity});
    return amounts;
}

/* Returns the extended ones. */
static struct extended_amounts measure(struct arena *arena, const struct resource_amounts *all,
                                       int64_t amounts[MEASURE_COUNT])
{
    struct extended_amounts extended = {0};
    struct quantity gpus = {0};

    ARRAY_EACH (amount, all) {
        const char *slash = strrchr(amount->resource, '/');

        if (amount->quantity.milli <= 0)
            continue;
        if (text_equal(amount->resource, "cpu"))
            amounts[MEASURE_CPU] = quantity_milli(amount->quantity);
        else if (text_equal(amount->resource, "memory"))
            amounts[MEASURE_MEMORY] = quantity_units(amount->quantity);
        else if (slash)
            ARENA_PUSH(arena, &extended, {amount->resource, quantity_milli(amount->quantity)});
        gpus.milli += slash && text_equal(slash, "/gpu") ? amount->quantity.milli : 0;
    }
    amounts[MEASURE_GPU] = quantity_milli(gpus);
    return extended;
}

static bool extended_equal(const struct extended_amounts *left,
                           const struct extended_amounts *right)
{
    for (uint32_t index = 0; left->count == right->count && index < left->count; index++)
        if (left->items[index].milli != right->items[index].milli ||
            !text_equal(left->items[index].resource, right->items[index].resource))
            return false;
    return left->count == right->count;
}

static void update_holder(struct occupancy *occupancy, struct holder *holder,
                          const struct history_entry *entry, const struct doc *object)
{
    const bool is_node = entry->record.object.kind == KIND_NODE;
    const struct resource_amounts all =
        is_node ? allocatable_of(entry->arena, object)
                : query_pod_request(&occupancy->settings, object, entry->arena);
    const struct doc *node = doc_path(object, "spec.nodeName");
    const bool placed = is_node || holder->running || node;
    int64_t amounts[MEASURE_COUNT] = {0};
    const struct extended_amounts extended = measure(entry->arena, &all, amounts);

    if (is_node) {
        const int64_t card_milli = node_card_milli(object, entry->arena);

        if (card_milli != holder->card_milli)
            stop(occupancy, holder, entry->record.time_ms);
        holder->card_milli = card_milli;
    } else if (!holder->running) {
        holder->card_milli = pod_card_milli(object);
    }
    if (memcmp(amounts, holder->amounts, sizeof(amounts)) != 0 ||
        !extended_equal(&extended, &holder->extended) ||
        !text_equal(pod_group_name(object), holder->podgroup)) {
        stop(occupancy, holder, entry->record.time_ms);
        memcpy(holder->amounts, amounts, sizeof(amounts));
        extended_clear(&holder->extended);
        ARRAY_EACH (amount, &extended)
            ARRAY_PUSH(&holder->extended, {memory_copy_text(amount->resource), amount->milli});
        free(holder->podgroup);
        holder->podgroup = memory_copy_text(pod_group_name(object));
    }
    if (is_node || !holder->running)
        read_labels(occupancy, object, is_node, &holder->labels);
    if (node)
        replace_text(&holder->node, doc_text(node));
    if (entry->inherited)
        resume(occupancy, holder);
    if (placed)
        start(occupancy, holder, entry->record.time_ms);
}

static int64_t last_seen_ms(const struct occupancy *occupancy, int64_t time_ms)
{
    const struct gap *gap = history_gap_at(occupancy->history, time_ms);

    return gap && gap->cause == GAP_UNRECORDED ? gap->since_ms : time_ms;
}

static void see_holder(struct occupancy *occupancy, const struct history_entry *entry,
                       const struct decoded_object *decoded)
{
    const int64_t time_ms = entry->record.time_ms;
    const bool ended =
        entry->record.object.change == OBJECT_DELETED || pod_has_finished(&decoded->doc);
    const char *key = key_of(occupancy, decoded->namespace, decoded->name);
    struct holder *holder = table_find_named(&occupancy->holders, key);
    const bool same = holder && text_equal(holder->uid, decoded->uid);

    if (same && (ended || doc_path(&decoded->doc, "metadata.deletionTimestamp")))
        see_ending(occupancy, holder, &decoded->doc, last_seen_ms(occupancy, time_ms), ended);
    if (holder && (ended || !same)) {
        stop(occupancy, holder, last_seen_ms(occupancy, time_ms));
        table_remove_named(&occupancy->holders, holder);
        holder_destroy(holder);
        holder = NULL;
    }
    if (ended)
        return;
    if (!holder) {
        holder = NEW(struct holder);
        *holder =
            (struct holder){memory_copy_text(key), memory_copy_text(decoded->uid),
                            memory_copy_text(decoded->namespace), .podgroup = memory_copy_text("")};
        /* Its eviction has been counted before the checkpoint. */
        holder->lost = entry->inherited && doc_path(&decoded->doc, "metadata.deletionTimestamp");
        table_insert_named(&occupancy->holders, holder);
    }
    update_holder(occupancy, holder, entry, &decoded->doc);
}

static void see_payer(struct occupancy *occupancy, const struct history_entry *entry,
                      const struct decoded_object *decoded)
{
    struct payer *payer =
        payer_open(occupancy, key_of(occupancy, decoded->namespace, decoded->name));
    const char *queue = doc_text(doc_path(&decoded->doc, "spec.queue"));

    if (entry->record.object.change == OBJECT_DELETED) {
        table_remove_named(&occupancy->payers, payer);
        payer_release(payer);
        return;
    }
    replace_text(&payer->queue, *queue ? queue : occupancy->settings.default_queue);
    replace_text(&payer->job, group_known_name(entry->arena, &decoded->doc));
    read_labels(occupancy, &decoded->doc, false, &payer->labels);
}

struct claim_sighting {
    struct occupancy *occupancy;
    int64_t time_ms;
};

/* Ends the pod's span, since the next has other devices. */
static void split_span(void *context, const char *namespace, const char *pod)
{
    const struct claim_sighting *sighting = context;
    struct occupancy *occupancy = sighting->occupancy;
    struct holder *holder =
        table_find_named(&occupancy->holders, key_of(occupancy, namespace, pod));

    if (holder && holder->running && sighting->time_ms > holder->begin_ms) {
        emit(occupancy, holder, SPAN_HELD, sighting->time_ms, false);
        holder->begin_ms = sighting->time_ms;
    }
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
            &occupancy->holders, key_of(occupancy, decision->namespace, decision->name));

        if (!holder || !text_equal(holder->uid, decision->uid))
            continue;
        if (!resolved && !outcomes_resolve(occupancy->outcomes, entry, error))
            return false;
        resolved = true;
        if (occupancy->outcomes->fates[decision - decisions->items].outcome != OUTCOME_APPLIED)
            continue;
        if (decision->type == DECISION_EVICT) {
            evict(occupancy, holder, entry->record.time_ms);
        } else {
            replace_text(&holder->node, decision->node);
            holder->card_milli = decision->assignment.card_milli;
            start(occupancy, holder, entry->record.time_ms);
        }
    }
    return true;
}

bool occupancy_see(void *context, const struct history_entry *entry, struct error *error)
{
    struct occupancy *occupancy = context;
    const struct record *record = &entry->record;
    struct decoded_object decoded;

    arena_reset(&occupancy->scratch);
    if (record->type == RECORD_START) {
        const struct settings *settings = &record->start.settings;

        occupancy->settings.default_queue =
            arena_copy_text(&occupancy->arena, settings->default_queue);
        occupancy->settings.in_place_resize = settings->in_place_resize;
        occupancy->settings.pod_level_resources = settings->pod_level_resources;
    }
    if (record->type == RECORD_CYCLE)
        return see_cycle(occupancy, entry, error);
    if (record->type != RECORD_OBJECT || record->object.change == OBJECT_TOUCHED)
        return true;
    if (!object_decode(entry->arena, &record->object, &decoded, error))
        return false;
    if (record->object.kind == KIND_POD_GROUP || record->object.kind == KIND_NAMESPACE)
        see_payer(occupancy, entry, &decoded);
    else if (record->object.kind == KIND_POD || record->object.kind == KIND_NODE)
        see_holder(occupancy, entry, &decoded);
    else if (record->object.kind == KIND_RESOURCE_CLAIM)
        claimed_see(&occupancy->claimed, &occupancy->scratch, &decoded, split_span,
                    &(struct claim_sighting){occupancy, last_seen_ms(occupancy, record->time_ms)});
    return true;
}

void occupancy_finish(struct occupancy *occupancy, int64_t time_ms)
{
    TABLE_EACH (struct holder, holder, &occupancy->holders)
        if (holder->running)
            emit(occupancy, holder, SPAN_HELD, time_ms, true);
}

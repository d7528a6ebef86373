#include "core/search/no_room.h"

#include <string.h>

#include "core/cycle/trial.h"
#include "core/search/diagnosis.h"
#include "core/search/node_index.h"

enum {
    FAILURES_BEFORE_SORTING = 4,
    KEY_WORDS = 64,
};

/* The amounts of one resource that any node has, free or in all, sorted. */
struct thresholds ARRAY_OF(double);

/* Each entry of searcher->shortages is one of the next two, and begins with its key. */
struct shortage_key {
    uint32_t count;
    uint64_t words[KEY_WORDS];
};

struct full_state {
    struct shortage_key key; /* Only the trial state. */
    uint32_t failures;
    struct thresholds *thresholds; /* By dimension. */
};

struct request_class {
    struct shortage_key key;
    struct node_tally *tally; /* NULL if some node has room, so that more than amounts matters. */
    struct doc histogram;
};

static bool has_key(const void *item, const void *wanted)
{
    const struct shortage_key *left = item;
    const struct shortage_key *right = wanted;

    return left->count == right->count &&
           !memcmp(left->words, right->words, left->count * sizeof(*left->words));
}

static uint64_t key_hash(const struct shortage_key *key)
{
    return hash_bytes(key->words, key->count * sizeof(*key->words), 0);
}

static void *find(const struct cycle *cycle, const struct shortage_key *key)
{
    return table_find(&cycle->searcher->shortages, key_hash(key), has_key, key);
}

static void begin_key(const struct cycle *cycle, struct shortage_key *key)
{
    key->count = 1;
    key->words[0] = trial_state_at(cycle, trial_mark(cycle));
}

static int by_value(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

static void add_thresholds(struct cycle *cycle, struct thresholds *thresholds, const double *values)
{
    for (uint32_t i = 0; i < cycle->columns->nodes.count; i++)
        if (!i || values[i] != values[i - 1])
            ARENA_PUSH(cycle->arena, thresholds, values[i]);
}

/* How many thresholds are below the amount. */
static uint32_t place_of(struct cycle *cycle, struct full_state *state, const struct amount *amount)
{
    if (!state->thresholds)
        state->thresholds =
            ARENA_ARRAY(cycle->arena, struct thresholds, cycle->model->dimensions.names.count);

    struct thresholds *thresholds = &state->thresholds[amount->dimension];
    if (!thresholds->count) {
        const struct column *column = columns_get(cycle->columns, amount->dimension);

        add_thresholds(cycle, thresholds, column->future);
        add_thresholds(cycle, thresholds, column->allocatable);
        ARRAY_SORT(thresholds, by_value);
    }

    uint32_t low = 0;
    for (uint32_t high = thresholds->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;

        if (thresholds->items[middle] < (double)amount->value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* False if it is too long. Atoms stand for their texts. */
static bool finish_key(struct cycle *cycle, struct full_state *state, const struct task *task,
                       bool pinned, struct shortage_key *key)
{
    const struct constraints *constraints = task->pod.shape->constraints;

    if (4 + task_request(task)->count + 3 * (size_t)(pinned ? constraints->tolerations.count : 0) >
        KEY_WORDS)
        return false;
    key->words[key->count++] = (uintptr_t)job_policy(task->job);
    key->words[key->count++] = pinned ? UINT64_MAX : constraints->shared.serial;
    key->words[key->count++] = task_request(task)->count;
    ARRAY_EACH (amount, task_request(task))
        key->words[key->count++] =
            (uint64_t)amount->dimension << 32 | place_of(cycle, state, amount);
    for (uint32_t i = 0; pinned && i < constraints->tolerations.count; i++) {
        const struct toleration *toleration = &constraints->tolerations.items[i];

        key->words[key->count++] = (uintptr_t)toleration->taint.key;
        key->words[key->count++] = (uintptr_t)toleration->taint.value;
        key->words[key->count++] = 2 * (uint64_t)toleration->taint.effect + toleration->any_value;
    }
    return true;
}

static bool applies(const struct cycle *cycle, const struct search *search)
{
    return search->mode == SEARCH_ROOM && !search->within && !cycle->request->plain;
}

static bool any_has_room(struct cycle *cycle, const struct task *task,
                         const struct node_list *nodes)
{
    ARRAY_EACH (node, nodes)
        if (node_has_future_room(cycle, task, *node))
            return true;
    return false;
}

/* A pod that is pinned to no node at all is told of the nearest of the others. */
static const struct node_list *pinned_nodes(struct cycle *cycle, const struct task *task)
{
    const struct node_list *nodes = nodes_pinned_to(cycle, task);

    return nodes && nodes->count ? nodes : NULL;
}

bool no_room_recall(struct cycle *cycle, const struct search *search, struct reason *why)
{
    struct task *task = search->task;
    struct shortage_key key;

    if (!cycle->searcher->shortages.count || !applies(cycle, search))
        return false;
    begin_key(cycle, &key);

    struct full_state *state = find(cycle, &key);
    if (!state || state->failures < FAILURES_BEFORE_SORTING)
        return false;

    const struct node_list *pinned = pinned_nodes(cycle, task);
    if ((pinned && any_has_room(cycle, task, pinned)) ||
        !finish_key(cycle, state, task, pinned, &key))
        return false;

    const struct request_class *class = find(cycle, &key);
    if (!class || !class->tally)
        return false;
    if (!why)
        return true;

    /* The reason comes from the suitable nodes alone, unless none of them is large enough. */
    struct node_tally *tally =
        pinned ? tally_nodes(cycle, &(struct search){task, SEARCH_ROOM, pinned}, NULL, NULL)
               : class->tally;
    if (pinned && !tally_has_large_enough(tally))
        return false;
    *why = tally_reason(cycle, tally, task);
    why->nodes = class->histogram;
    return true;
}

void no_room_note(struct cycle *cycle, const struct search *search)
{
    struct shortage_key key;

    if (!applies(cycle, search))
        return;
    begin_key(cycle, &key);

    struct full_state *state = find(cycle, &key);
    if (!state) {
        state = ARENA_NEW(cycle->arena, struct full_state);
        begin_key(cycle, &state->key);
        table_insert(&cycle->searcher->shortages, key_hash(&key), state);
    }
    if (++state->failures < FAILURES_BEFORE_SORTING)
        return;

    const struct node_list *pinned = pinned_nodes(cycle, search->task);
    if ((pinned && any_has_room(cycle, search->task, pinned)) ||
        !finish_key(cycle, state, search->task, pinned, &key) || find(cycle, &key))
        return;

    struct request_class *class = ARENA_NEW(cycle->arena, struct request_class);
    struct node_tally *tally = tally_nodes(cycle, search, NULL, NULL);
    class->key.count = key.count;
    memcpy(class->key.words, key.words, key.count * sizeof(*key.words));
    class->tally = tally_finds_no_room(tally) ? tally : NULL;
    class->histogram = tally_histogram(cycle, tally);
    table_insert(&cycle->searcher->shortages, key_hash(&key), class);
}

#include "core/search/no_room.h"

#include <string.h>

#include "core/cycle/trial.h"
#include "core/search/node_index.h"

enum {
    FAILURES_BEFORE_SORTING = 4,
    KEY_WORDS = 64,
    ROOMY_LIMIT = 64, /* Of such nodes, and of the pods that a gang has put on them. */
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
    struct node_tally *tally; /* Of all nodes. */
    struct doc histogram;     /* Null unless `fails`. */
    bool fails;               /* No node takes any pod of the class. */
    bool fails_in_part;       /* A gang of it has placed some pods, and then found no node. */
    bool has_sought_roomy;
    const struct roomy_nodes *roomy; /* NULL if there are many. */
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

/* The pods that the job has on trial. The state before them is the one that other jobs see too. */
static uint32_t count_on_trial(const struct task *task)
{
    const int32_t *count = task->job->members.by_status;

    return (uint32_t)(count[TASK_ALLOCATED] + count[TASK_PIPELINED]);
}

static void begin_key(const struct cycle *cycle, const struct task *task, struct shortage_key *key)
{
    key->count = 1;
    key->words[0] = trial_state_at(cycle, trial_mark(cycle) - count_on_trial(task));
}

/* A zeroed entry of that size. */
static void *add(struct cycle *cycle, const struct shortage_key *key, size_t size)
{
    struct shortage_key *entry = arena_allocate(cycle->arena, 1, size);

    entry->count = key->count;
    memcpy(entry->words, key->words, key->count * sizeof(*key->words));
    table_insert(&cycle->searcher->shortages, key_hash(key), entry);
    return entry;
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

/* False if some are missing: the columns show the state only while the job has nothing on trial. */
static bool has_thresholds(struct cycle *cycle, struct full_state *state, const struct task *task)
{
    if (!state->thresholds)
        state->thresholds =
            ARENA_ARRAY(cycle->arena, struct thresholds, cycle->model->dimensions.names.count);
    ARRAY_EACH (amount, task_request(task)) {
        struct thresholds *thresholds = &state->thresholds[amount->dimension];

        if (thresholds->count)
            continue;
        if (count_on_trial(task))
            return false;

        const struct column *column = columns_get(cycle->columns, amount->dimension);
        add_thresholds(cycle, thresholds, column->future);
        add_thresholds(cycle, thresholds, column->allocatable);
        ARRAY_SORT(thresholds, by_value);
    }
    return true;
}

/* How many thresholds are below the amount. */
static uint32_t place_of(const struct full_state *state, const struct amount *amount)
{
    const struct thresholds *thresholds = &state->thresholds[amount->dimension];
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

static bool local_filters_read_request(const struct task *task)
{
    EACH_PARTICIPANT (job_policy(task->job), HOOK_FILTER)
        if (self->plugin->reads_request && self->plugin->reads_request(self, task->pod.shape))
            return true;
    return false;
}

/* False if the task can have no class. Atoms stand for their texts. */
static bool finish_key(struct cycle *cycle, struct full_state *state, const struct task *task,
                       bool pinned, struct shortage_key *key)
{
    const struct shape *shape = task->pod.shape;
    const struct constraints *constraints = shape->constraints;
    const size_t triples =
        (size_t)shape->ports.count + (pinned ? constraints->tolerations.count : 0);

    if (4 + shape->request.count + 3 * triples > KEY_WORDS || !has_thresholds(cycle, state, task))
        return false;
    key->words[key->count++] = (uintptr_t)job_policy(task->job);
    key->words[key->count++] = pinned ? UINT64_MAX : constraints->selection;
    key->words[key->count++] = (uint64_t)shape->request.count << 32 | shape->ports.count << 1 |
                               local_filters_read_request(task);
    ARRAY_EACH (amount, &shape->request)
        key->words[key->count++] = (uint64_t)amount->dimension << 32 | place_of(state, amount);
    ARRAY_EACH (port, &shape->ports) {
        key->words[key->count++] = (uintptr_t)port->address;
        key->words[key->count++] = (uintptr_t)port->protocol;
        key->words[key->count++] = (uint64_t)port->number;
    }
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
    return search->mode == SEARCH_ROOM && !search->within && !cycle->request->plain &&
           count_on_trial(search->task) <= MINIMUM(trial_mark(cycle), ROOMY_LIMIT);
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

/* Gangs that fit in part. */

static void list_roomy_nodes(struct cycle *cycle, struct request_class *class, struct task *task)
{
    struct node_list roomy = {0};
    struct node_list others = {0};

    for (uint32_t i = 0; i < cycle->columns->nodes.count && roomy.count <= ROOMY_LIMIT; i++) {
        struct node *node = cycle->columns->nodes.items[i];

        if (node_has_future_room(cycle, task, node))
            ARENA_PUSH(cycle->arena, &roomy, node);
        else
            ARRAY_PUSH(&others, node);
    }
    class->has_sought_roomy = true;
    if (roomy.count <= ROOMY_LIMIT)
        class->roomy = roomy_nodes_create(cycle, task, &roomy, &others);
    ARRAY_DEINIT(&others);
}

/* Whether the steps since the class's state have only put pods on those nodes. */
static bool others_are_unchanged(const struct cycle *cycle, const struct task *task,
                                 const struct roomy_nodes *roomy)
{
    for (uint32_t i = trial_mark(cycle) - count_on_trial(task); i < trial_mark(cycle); i++) {
        const struct step *step = &cycle->steps.items[i];

        if (step->before.status != TASK_PENDING ||
            !node_is_within(&roomy->listed.nodes, step->after.node))
            return false;
    }
    return true;
}

/* Recalling and noting. */

static void note_failure(struct cycle *cycle, struct request_class *class)
{
    class->fails = true;
    class->histogram = tally_histogram(cycle, class->tally);
}

/* The class of a task whose state has seen enough failures; NULL if it can have none. A failure
 * would need the tally for its reason, so a new class takes that first, and often needs no more. */
static struct request_class *class_of(struct cycle *cycle, struct full_state *state,
                                      const struct search *search, const struct node_list *pinned)
{
    const struct task *task = search->task;
    struct shortage_key key;

    begin_key(cycle, task, &key);
    /* A pinned pod has a class only if its own nodes are full. */
    if ((pinned && (count_on_trial(task) || any_has_room(cycle, task, pinned))) ||
        !finish_key(cycle, state, task, pinned, &key))
        return NULL;

    struct request_class *class = find(cycle, &key);
    if (class || count_on_trial(task))
        return class;
    class = add(cycle, &key, sizeof(*class));
    class->tally = tally_nodes(cycle, search);
    if (tally_finds_no_room(class->tally))
        note_failure(cycle, class);
    return class;
}

static bool recall_failure(struct cycle *cycle, const struct request_class *class,
                           struct task *task, const struct node_list *pinned, struct reason *why)
{
    if (!why)
        return true;

    /* The reason comes from the suitable nodes alone, unless none of them is large enough. */
    struct node_tally *tally =
        pinned ? tally_nodes(cycle, &(struct search){task, SEARCH_ROOM, .within = pinned})
               : class->tally;
    if (pinned && !tally_has_large_enough(tally))
        return false;
    *why = tally_reason(cycle, tally, task);
    why->nodes = class->histogram;
    return true;
}

bool no_room_recall(struct cycle *cycle, const struct search *search, struct reason *why,
                    const struct roomy_nodes **roomy)
{
    struct task *task = search->task;
    struct shortage_key key;

    *roomy = NULL;
    if (!cycle->searcher->shortages.count || !applies(cycle, search))
        return false;
    begin_key(cycle, task, &key);

    struct full_state *state = find(cycle, &key);
    if (!state || state->failures < FAILURES_BEFORE_SORTING)
        return false;

    const struct node_list *pinned = pinned_nodes(cycle, task);
    struct request_class *class = class_of(cycle, state, search, pinned);
    if (!class)
        return false;
    if (class->fails && !count_on_trial(task))
        return recall_failure(cycle, class, task, pinned, why);
    if (class->fails_in_part && !class->has_sought_roomy && !count_on_trial(task))
        list_roomy_nodes(cycle, class, task);
    if (class->roomy && others_are_unchanged(cycle, task, class->roomy))
        *roomy = class->roomy;
    return false;
}

void no_room_note(struct cycle *cycle, const struct search *search)
{
    const struct task *task = search->task;
    struct shortage_key key;

    if (!applies(cycle, search))
        return;
    begin_key(cycle, task, &key);

    struct full_state *state = find(cycle, &key);
    if (!state)
        state = add(cycle, &key, sizeof(*state));
    if (state->failures++ < FAILURES_BEFORE_SORTING)
        return;

    struct request_class *class = class_of(cycle, state, search, pinned_nodes(cycle, task));
    if (class && count_on_trial(task))
        class->fails_in_part = true;
    else if (class && !class->fails && !local_filters_read_request(task))
        note_failure(cycle, class);
}

/* timetable.c - placing is best fit, a set of pods at a time, and costs a pass over the nodes for
 * each set. Amounts are integers, so the order of releases at one time changes nothing. */
#include "core/plugins/forecast/timetable.h"

#include <string.h>

#include "core/base/timestamp.h"
#include "core/plugins/queues/rows.h"

/* Far above any node, and low enough that no sum over a node's pods overflows in practice. */
#define AMOUNT_LIMIT (INT64_C(1) << 53)

struct node_choice {
    int64_t preference; /* The lowest goes first. */
    int64_t left;
    uint32_t node;
    int32_t holds; /* How many of the pods. */
};

static uint32_t nodes_in(const struct node_room *room)
{
    return room->cycle->columns->nodes.count;
}

void node_room_init(struct node_room *room, struct cycle *cycle)
{
    *room = (struct node_room){
        .cycle = cycle,
        .by_dimension = ARENA_ARRAY(cycle->arena, int64_t *, row_width(cycle)),
        .total = row_of_zeros(cycle),
        .work = ARENA_NEW(cycle->arena, int64_t),
        .choices = ARENA_ARRAY(cycle->arena, struct node_choice, cycle->columns->nodes.count),
    };
}

void node_room_track(struct node_room *room, const struct need *need)
{
    ARRAY_EACH (amount, &need->total) {
        if (amount->value <= 0 || room->by_dimension[amount->dimension])
            continue;

        const double *future = columns_get(room->cycle->columns, amount->dimension)->future;
        int64_t *column = ARENA_ARRAY(room->cycle->arena, int64_t, nodes_in(room));
        for (uint32_t i = 0; i < nodes_in(room); i++) {
            column[i] =
                (int64_t)MAXIMUM(MINIMUM(future[i], (double)AMOUNT_LIMIT), -(double)AMOUNT_LIMIT);
            room->total[amount->dimension] += MAXIMUM(column[i], 0);
        }
        room->by_dimension[amount->dimension] = column;
    }
}

void node_room_copy(struct node_room *to, const struct node_room *from)
{
    struct cycle *cycle = from->cycle;

    if (!to->cycle) {
        *to = *from;
        to->by_dimension = ARENA_ARRAY(cycle->arena, int64_t *, row_width(cycle));
        to->total = row_of_zeros(cycle);
    }
    for (uint32_t dimension = 0; dimension < row_width(cycle); dimension++) {
        if (!from->by_dimension[dimension])
            continue;
        if (!to->by_dimension[dimension])
            to->by_dimension[dimension] = ARENA_ARRAY(cycle->arena, int64_t, nodes_in(from));
        memcpy(to->by_dimension[dimension], from->by_dimension[dimension],
               nodes_in(from) * sizeof(int64_t));
        to->total[dimension] = from->total[dimension];
    }
    *to->work += nodes_in(from);
}

static void set_free(struct node_room *room, uint32_t dimension, uint32_t node, int128 value)
{
    int64_t *free = &room->by_dimension[dimension][node];

    room->total[dimension] -= MAXIMUM(*free, 0);
    *free = (int64_t)MAXIMUM(MINIMUM(value, 2 * AMOUNT_LIMIT), -2 * AMOUNT_LIMIT);
    room->total[dimension] += MAXIMUM(*free, 0);
}

void node_room_add(struct node_room *room, const struct allotment *pods, int times)
{
    ARRAY_EACH (amount, pods->request)
        if (room->by_dimension[amount->dimension])
            set_free(room, amount->dimension, pods->node,
                     room->by_dimension[amount->dimension][pods->node] +
                         (int128)amount->value * pods->count * times);
}

void node_room_limit(struct node_room *room, const struct node_room *limit)
{
    for (uint32_t dimension = 0; dimension < row_width(room->cycle); dimension++)
        for (uint32_t i = 0; room->by_dimension[dimension] && i < nodes_in(room); i++)
            if (limit->by_dimension[dimension][i] < room->by_dimension[dimension][i])
                set_free(room, dimension, i, limit->by_dimension[dimension][i]);
}

bool node_room_covers(const struct node_room *room, const struct need *need)
{
    /* Devices come last, and are the likeliest to be short. */
    for (uint32_t i = need->total.count; i-- > 0;)
        if (need->total.items[i].value > room->total[need->total.items[i].dimension])
            return false;
    return need->sets.count > 0;
}

/* How many of the set's pods fit on the node, counting no further than it has. */
static int32_t count_fitting(const struct node_room *room, const struct pod_set *set, uint32_t node)
{
    int64_t count = set->count;

    if (set->suits && !set->suits[node])
        return 0;
    for (uint32_t i = set->request.count; i-- > 0;) {
        const struct amount *amount = &set->request.items[i];

        if (amount->value <= 0)
            continue;

        int64_t free = room->by_dimension[amount->dimension][node];
        if (free < amount->value)
            return 0;
        if (count > 1)
            count = free / 2 < amount->value ? 1 : MINIMUM(count, free / amount->value);
    }
    return (int32_t)count;
}

/* What nodes are ranked by: its last device, else cpu or memory. */
static uint32_t main_dimension(const struct pod_set *set)
{
    uint32_t main = NO_DIMENSION;

    ARRAY_EACH (amount, &set->request)
        if (amount->value > 0 && (main == NO_DIMENSION || amount->dimension > DIMENSION_PODS))
            main = amount->dimension;
    return main;
}

static int choice_order(const void *left, const void *right)
{
    const struct node_choice *ours = left;
    const struct node_choice *theirs = right;

    if (ours->preference != theirs->preference)
        return COMPARE(ours->preference, theirs->preference);
    return ours->left != theirs->left ? COMPARE(ours->left, theirs->left)
                                      : COMPARE(ours->node, theirs->node);
}

static bool place_set(struct node_room *room, const struct node_room *by, const struct pod_set *set,
                      struct allotment_list *placed)
{
    struct node_choice *choices = room->choices;
    uint32_t main = main_dimension(set);
    uint32_t count = 0;
    int64_t places = 0;

    *room->work += nodes_in(room);
    for (uint32_t node = 0; main != NO_DIMENSION && node < nodes_in(room); node++) {
        int32_t holds = count_fitting(room, set, node);

        if (!holds)
            continue;
        places += holds;
        choices[count++] = (struct node_choice){by->by_dimension[main][node],
                                                room->by_dimension[main][node], node, holds};
        if (set->count == 1 && count == 2 && choice_order(&choices[--count], choices) < 0)
            choices[0] = choices[1];
    }
    if (places < set->count)
        return false;
    if (places > set->count && count > 1)
        qsort(choices, count, sizeof(*choices), choice_order);
    for (int32_t left = set->count; left > 0; choices++) {
        struct allotment pods = {&set->request, choices->node, MINIMUM(choices->holds, left)};

        node_room_add(room, &pods, -1);
        ARENA_PUSH(room->cycle->arena, placed, pods);
        left -= pods.count;
    }
    return true;
}

static int64_t main_amount(const struct pod_set *set)
{
    return amounts_get(&set->request, main_dimension(set));
}

/* The largest pods go first, as the smaller fit in what those leave. */
static const struct pod_set *next_largest(const struct need *need, uint64_t *done)
{
    uint32_t best = need->sets.count;

    for (uint32_t i = 0; i < need->sets.count; i++)
        if (!(*done >> i & 1) &&
            (best == need->sets.count ||
             main_amount(&need->sets.items[i]) > main_amount(&need->sets.items[best])))
            best = i;
    *done |= UINT64_C(1) << best;
    return &need->sets.items[best];
}

bool node_room_place(struct node_room *room, const struct node_room *by, const struct need *need,
                     struct allotment_list *placed)
{
    bool fits = node_room_covers(room, need);
    uint64_t done = 0;

    ASSERT(need->sets.count <= 64);
    placed->count = 0;
    for (uint32_t i = 0; fits && i < need->sets.count; i++)
        fits = place_set(room, by, next_largest(need, &done), placed);
    for (; !fits && placed->count; placed->count--)
        node_room_add(room, &placed->items[placed->count - 1], 1);
    return fits;
}

static int sooner_first(const void *left, const void *right)
{
    return COMPARE(((const struct release *)left)->time_ms,
                   ((const struct release *)right)->time_ms);
}

static int64_t end_of(struct run_times *times, const struct cycle *cycle, const struct task *task,
                      bool likely)
{
    int64_t age_ms = cycle->time_ms - MINIMUM(task->pod.started_ms, cycle->time_ms);

    return task_end_ms(cycle, task,
                       likely ? likely_run_ms(times, task->job, age_ms)
                              : run_time_of(times, task->job)->expected_ms);
}

struct release_list releases_expected(struct run_times *times, struct cycle *cycle, bool likely)
{
    struct release_list releases = {0};

    ARRAY_EACH (node, &cycle->columns->nodes)
        ARRAY_EACH (entry, &(*node)->tasks) {
            struct task *task = *entry;
            int64_t end_ms = task_is_in_cycle(task) && status_is_charged(task->at.status)
                                 ? end_of(times, cycle, task, likely)
                                 : TIME_NEVER;

            if (end_ms != TIME_NEVER)
                ARENA_PUSH(cycle->arena, &releases,
                           {end_ms, {task_request(task), (*node)->index, 1}, task->job, task});
        }
    ARRAY_SORT(&releases, sooner_first);
    return releases;
}

/* How many of the need's pods fit on the node, each set taken alone. */
static void count_places(const struct node_room *room, const struct need *need, uint32_t node,
                         int times, int64_t *places)
{
    for (uint32_t i = 0; i < need->sets.count; i++)
        places[i] += (int64_t)times * count_fitting(room, &need->sets.items[i], node);
}

static bool has_places(const struct need *need, const int64_t *places)
{
    for (uint32_t i = 0; i < need->sets.count; i++)
        if (places[i] < need->sets.items[i].count)
            return false;
    return true;
}

/* Each set's places are counted as nodes change, so that placing is tried only when it is likely
 * to succeed. */
bool timetable_reserve(struct node_room *room, const struct node_room *now,
                       const struct release *releases, uint32_t count, const struct need *need,
                       struct allotment_list *placed, uint32_t *added)
{
    int64_t places[64] = {0};
    int tries = 32;

    ASSERT(need->sets.count <= COUNT_OF(places));
    for (uint32_t node = 0; node < nodes_in(room); node++)
        count_places(room, need, node, 1, places);
    for (*added = 0;;) {
        bool is_last = *added == count;

        if (has_places(need, places) && node_room_covers(room, need) && (is_last || tries-- > 0) &&
            node_room_place(room, now, need, placed))
            return true;
        if (is_last)
            return false;
        for (int64_t time_ms = releases[*added].time_ms;
             *added < count && releases[*added].time_ms == time_ms; ++*added) {
            const struct allotment *pods = &releases[*added].pods;

            count_places(room, need, pods->node, -1, places);
            node_room_add(room, pods, 1);
            count_places(room, need, pods->node, 1, places);
            ++*room->work;
        }
    }
}

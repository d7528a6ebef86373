#include "core/search/ranking.h"

#include <math.h>
#include <string.h>

#include "core/cycle/trial.h"
#include "core/cycle/vector.h"
#include "core/search/node_index.h"

/* Judging nodes. */

/* A ranking that is being made or brought up to date. */
struct review {
    struct cycle *cycle;
    const struct task *task;
    enum search_mode mode;
    struct ranking *ranking;
    uint32_t unscored_count;
    uint32_t *unscored; /* Passing nodes that wait until there are enough for a span. */
};

VECTOR_BODY void fill_keys_body(size_t count, const uint8_t *restrict ranks,
                                const double *restrict node, const double *restrict batch,
                                double *restrict keys)
{
    for (size_t i = 0; i < count; i++) {
        double score = node[i] + batch[i];

        keys[i] = ranks[i] == RANK_IDLE ? score : -INFINITY;
    }
}
VECTOR_FUNCTION(fill_keys,
                (size_t count, const uint8_t *ranks, const double *node, const double *batch,
                 double *keys),
                (count, ranks, node, batch, keys))

static uint32_t count_passing(const uint8_t *ranks, uint32_t count)
{
    uint32_t passing = 0;

    for (uint32_t i = 0; i < count; i++)
        passing += ranks[i] != RANK_REFUSED;
    return passing;
}

static void score_unscored(struct review *review)
{
    struct ranking *ranking = review->ranking;
    const struct span span = {.count = review->unscored_count, .indexes = review->unscored};
    double node[SPAN_LIMIT];
    double batch[SPAN_LIMIT];

    if (!span.count)
        return;
    evaluate_scores(review->task, span, (struct scores){node, batch});
    for (uint32_t i = 0; i < span.count; i++) {
        uint32_t index = span.indexes[i];

        ranking->scores.node[index] = node[i];
        ranking->scores.batch[index] = batch[i];
        ranking->levels[0][index] =
            ranking->ranks[index] == RANK_IDLE ? node[i] + batch[i] : -INFINITY;
    }
    review->unscored_count = 0;
}

/* Gathering a node's numbers costs about as much as scoring them. So where most of a span passes,
 * all of it is scored, and elsewhere only those that pass. */
static void evaluate_neighbours(struct review *review, struct span span)
{
    struct ranking *ranking = review->ranking;
    struct scores scores = {ranking->scores.node + span.first, ranking->scores.batch + span.first};
    uint8_t *ranks = ranking->ranks + span.first;
    double *keys = ranking->levels[0] + span.first;

    evaluate_ranks(review->cycle, review->task, review->mode, span, ranks);

    uint32_t passing = count_passing(ranks, span.count);
    ranking->passing += passing;
    if (2 * passing > span.count || review->cycle->request->plain) {
        evaluate_scores(review->task, span, scores);
        fill_keys(review->cycle, span.count, ranks, scores.node, scores.batch, keys);
        return;
    }
    if (review->unscored_count + passing >= SPAN_LIMIT)
        score_unscored(review);
    for (uint32_t i = 0; i < span.count; i++)
        keys[i] = -INFINITY;
    for (uint32_t i = 0, count = review->unscored_count, end = count + passing; count < end; i++) {
        review->unscored[count] = span.first + i;
        count += ranks[i] != RANK_REFUSED;
    }
    review->unscored_count += passing;
}

static void evaluate_scattered(struct review *review, struct span span)
{
    struct ranking *ranking = review->ranking;
    uint8_t ranks[SPAN_LIMIT];
    uint32_t passing = 0;
    uint32_t passed = 0;

    evaluate_ranks(review->cycle, review->task, review->mode, span, ranks);
    for (uint32_t i = 0; i < span.count; i++) {
        uint32_t index = span.indexes[i];

        passed += ranking->ranks[index] != RANK_REFUSED;
        ranking->ranks[index] = ranks[i];
        ranking->levels[0][index] = -INFINITY;
        review->unscored[passing] = index;
        passing += ranks[i] != RANK_REFUSED;
    }
    ranking->passing += passing - passed;
    review->unscored_count = passing;
    score_unscored(review);
}

/* The tree of maxima. */

VECTOR_BODY double block_maximum(const double *block)
{
    double lanes[4] = {block[0], block[1], block[2], block[3]};

    for (size_t i = 4; i < COLUMN_BLOCK; i += 4)
        for (size_t lane = 0; lane < 4; lane++)
            lanes[lane] = MAXIMUM(lanes[lane], block[i + lane]);
    lanes[0] = MAXIMUM(lanes[0], lanes[1]);
    lanes[2] = MAXIMUM(lanes[2], lanes[3]);
    return MAXIMUM(lanes[0], lanes[2]);
}

static void raise_change(struct ranking *ranking, uint32_t index)
{
    for (uint32_t level = 1; level < ranking->level_count; level++) {
        index /= COLUMN_BLOCK;

        double maximum = block_maximum(ranking->levels[level - 1] + (size_t)index * COLUMN_BLOCK);
        if (ranking->levels[level][index] == maximum)
            return;
        ranking->levels[level][index] = maximum;
    }
}

/* The first of the nodes with the best key; NOT_LISTED if none has one. */
static uint32_t find_top(const struct ranking *ranking)
{
    double best = block_maximum(ranking->levels[ranking->level_count - 1]);
    uint32_t index = 0;

    if (best == -INFINITY)
        return NOT_LISTED;
    for (uint32_t level = ranking->level_count; level-- > 0;)
        for (index *= COLUMN_BLOCK; ranking->levels[level][index] != best;)
            index++;
    return index;
}

/* The length of the level above one of this length. */
static uint32_t length_above(uint32_t length)
{
    return (length / COLUMN_BLOCK + COLUMN_BLOCK - 1) / COLUMN_BLOCK * COLUMN_BLOCK;
}

static size_t ranking_size(uint32_t padded_count)
{
    size_t reals = 3 * (size_t)padded_count;

    for (uint32_t length = padded_count; length > COLUMN_BLOCK; length = length_above(length))
        reals += length_above(length);
    return sizeof(struct ranking) + reals * sizeof(double) + padded_count;
}

VECTOR_BODY void find_maxima_body(size_t count, const double *restrict below,
                                  double *restrict above)
{
    for (size_t i = 0; i < count; i++)
        above[i] = block_maximum(below + i * COLUMN_BLOCK);
}
VECTOR_FUNCTION(find_maxima, (size_t count, const double *below, double *above),
                (count, below, above))

/* Lays out and fills the levels above the first. */
static void build_tree(const struct cycle *cycle, struct ranking *ranking)
{
    ranking->level_count = 1;
    for (uint32_t length = cycle->columns->padded_count; length > COLUMN_BLOCK;
         length = length_above(length)) {
        double *below = ranking->levels[ranking->level_count - 1];
        double *above = ranking->levels[ranking->level_count++] = below + length;

        find_maxima(cycle, length / COLUMN_BLOCK, below, above);
        for (uint32_t i = length / COLUMN_BLOCK; i < length_above(length); i++)
            above[i] = -INFINITY;
    }
}

/* Visiting. */

static bool refusals_still_hold(const struct cycle *cycle, const struct ranking *ranking)
{
    const struct hidden_nodes *since = &ranking->hidden;

    if (since->cycle != cycle->searcher->cycles || since->mark > trial_mark(cycle) ||
        since->state != trial_state_at(cycle, since->mark))
        return false;
    for (uint32_t i = since->mark; ranking->mode != SEARCH_EVICTION && i < trial_mark(cycle); i++) {
        const struct step *step = &cycle->steps.items[i];

        if (step->before.status != TASK_PENDING && step->after.status != TASK_BINDING)
            return false;
    }
    return true;
}

/* Returns whether no node is hidden now. */
static bool choose_hidden(const struct cycle *cycle, struct ranking *ranking, uint64_t class)
{
    const struct hidden_nodes *hidden = &ranking->hidden;
    const bool keeps = class && hidden->class == class && refusals_still_hold(cycle, ranking);

    if (hidden->class && !keeps) {
        fill_keys(cycle, cycle->columns->nodes.count, ranking->ranks, ranking->scores.node,
                  ranking->scores.batch, ranking->levels[0]);
        build_tree(cycle, ranking);
    }
    ranking->hidden = (struct hidden_nodes){class, cycle->searcher->cycles, trial_mark(cycle),
                                            trial_state_at(cycle, trial_mark(cycle))};
    return !keeps;
}

/* Nodes that have been offered lose their keys for the while. The tree is told once for a run of
 * equals in one block, which is how unsuitable nodes usually lie. */
bool ranking_visit(struct cycle *cycle, struct ranking *ranking, uint64_t class,
                   node_visitor *visit, void *context)
{
    struct node *const *nodes = cycle->columns->nodes.items;
    uint32_t *hidden = cycle->searcher->indexes;
    double *keys = ranking->levels[0];
    uint32_t count = 0;
    bool done = false;

    const bool was_whole = choose_hidden(cycle, ranking, class);
    for (uint32_t top; !done && (top = find_top(ranking)) != NOT_LISTED;) {
        const double best = keys[top];

        for (uint32_t at = top; !done && at / COLUMN_BLOCK == top / COLUMN_BLOCK; at++)
            if (keys[at] == best && !(done = visit(context, nodes[at])))
                keys[hidden[count++] = at] = -INFINITY;
        if (!done || class)
            raise_change(ranking, top);
    }
    if (was_whole && !count)
        ranking->hidden.class = 0;
    for (uint32_t i = 0; !class && i < count; i++) {
        keys[hidden[i]] = ranking_score(ranking, hidden[i]);
        if (i + 1 == count || hidden[i + 1] / COLUMN_BLOCK != hidden[i] / COLUMN_BLOCK)
            raise_change(ranking, hidden[i]);
    }
    return done;
}

/* Keeping rankings. */

static void evaluate_listed(struct review *review, const uint32_t *indexes, uint32_t count)
{
    for (uint32_t done = 0; done < count; done += SPAN_LIMIT)
        evaluate_scattered(review, (struct span){.count = MINIMUM(SPAN_LIMIT, count - done),
                                                 .indexes = indexes + done});
}

/* Lays the arrays out behind the ranking, and judges every node, or `only` those. */
static void build(struct review *review, const struct candidates *only)
{
    struct ranking *ranking = review->ranking;
    uint32_t count = only ? 0 : review->cycle->columns->nodes.count;
    uint32_t length = review->cycle->columns->padded_count;
    double *room = (double *)(ranking + 1);

    *ranking = (struct ranking){.serial = ++review->cycle->searcher->rankings_built,
                                .mode = review->mode,
                                .scores = {room, room + length},
                                .levels = {room + 2 * (size_t)length},
                                .ranks = (uint8_t *)ranking + ranking_size(length) - length};
    for (uint32_t first = 0; first < count; first += SPAN_LIMIT)
        evaluate_neighbours(review,
                            (struct span){first, .count = MINIMUM(SPAN_LIMIT, count - first)});
    score_unscored(review);
    for (double *key = ranking->levels[0] + count, *end = key + length - count; key < end; key++)
        *key = -INFINITY;
    if (only) {
        memset(ranking->ranks, RANK_REFUSED, length);
        evaluate_listed(review, only->indexes, only->nodes.count);
    }
    build_tree(review->cycle, ranking);
}

/* False if so many nodes have changed that judging all of them is quicker. */
static bool catch_up(struct review *review)
{
    const struct columns *columns = review->cycle->columns;
    struct ranking *ranking = review->ranking;
    uint32_t *changed = review->cycle->searcher->indexes;
    uint32_t budget = columns->nodes.count / 3 + 1;
    uint32_t count = 0;

    if (columns->clock - ranking->clock > MINIMUM(CHANGE_LOG_LENGTH, 2 * budget + SPAN_LIMIT))
        return false;
    for (uint64_t tick = ranking->clock + 1; tick <= columns->clock; tick++) {
        uint32_t index = columns->change_log[tick % CHANGE_LOG_LENGTH];

        changed[count] = index;
        count += columns->changed_at[index] == tick;
    }
    if (count > budget)
        return false;
    evaluate_listed(review, changed, count);
    if (count > columns->padded_count / (4 * COLUMN_BLOCK) + 1)
        build_tree(review->cycle, ranking);
    else
        for (uint32_t i = 0; i < count; i++)
            raise_change(ranking, changed[i]);
    return true;
}

static struct cache_key ranking_key(const struct task *task, enum search_mode mode)
{
    return (struct cache_key){job_policy(task->job), task->pod.shape->shared.serial, mode};
}

/* A ranking of few nodes is quickly made again, so the next shape may as well have its memory. */
static void rebuild(struct review *review, const struct candidates *only)
{
    struct cycle *cycle = review->cycle;
    const struct node_list *pinned = only ? NULL : nodes_pinned_to(cycle, review->task);
    struct candidates few;

    if (pinned) {
        few = candidates_of(pinned, cycle->arena);
        only = &few;
    }
    build(review, only);
    if (only)
        cache_retire(&cycle->searcher->rankings, ranking_key(review->task, review->mode));
}

struct ranking *ranking_get(struct cycle *cycle, const struct task *task, enum search_mode mode,
                            const struct candidates *only)
{
    struct cache_key key = ranking_key(task, mode);
    bool fresh;

    if (cycle->request->plain) {
        cache_clear(&cycle->searcher->rankings);
        cache_clear(&cycle->searcher->notes);
    }

    struct cache_entry *entry = cache_get(&cycle->searcher->rankings, key,
                                          ranking_size(cycle->columns->padded_count), &fresh);
    struct ranking *ranking = entry->data;
    if (!fresh && ranking->clock == cycle->columns->clock)
        return ranking;

    uint32_t unscored[SPAN_LIMIT];
    struct review review = {cycle, task, mode, ranking, .unscored = unscored};
    if (fresh || !catch_up(&review))
        rebuild(&review, only);
    ranking->clock = cycle->columns->clock;
    ranking->diagnosis = NULL;
    ranking->diagnosis_arena = &entry->extras;
    return ranking;
}

void ranking_retire(struct cycle *cycle, const struct task *task)
{
    if (!task->pod.shape->pending_tasks)
        cache_retire(&cycle->searcher->rankings, ranking_key(task, SEARCH_ROOM));
}

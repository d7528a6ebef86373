#include "core/cycle/view.h"

#include <math.h>
#include <string.h>

#include "core/cycle/vector.h"

/* Nodes are judged this many at a time, so that the work stays in the first-level cache. */
enum {
    CHUNK = 256
};

/* The searcher. */

static void candidates_init(struct candidates *candidates, uint32_t capacity)
{
    *candidates = (struct candidates){{NEW_ARRAY(struct node *, capacity), 0, capacity},
                                      NEW_ARRAY(uint32_t, capacity)};
}

static void candidates_deinit(struct candidates *candidates)
{
    ARRAY_DEINIT(&candidates->nodes);
    free(candidates->indexes);
}

struct searcher *searcher_create(void)
{
    return NEW(struct searcher);
}

void searcher_clear(struct searcher *searcher)
{
    cache_clear(&searcher->views);
    cache_clear(&searcher->notes);
    candidates_deinit(&searcher->passing);
    candidates_deinit(&searcher->group);
    free(searcher->complaints);
    free(searcher->scores.node);
    free(searcher->scores.batch);
    *searcher = (struct searcher){0};
}

void searcher_open(struct searcher *searcher, const struct columns *columns)
{
    if (searcher->epoch == columns->epoch)
        return;
    searcher_clear(searcher);
    searcher->epoch = columns->epoch;
    candidates_init(&searcher->passing, columns->padded_count);
    candidates_init(&searcher->group, columns->padded_count);
    searcher->complaints = NEW_ARRAY(const struct complaint *, columns->padded_count);
    searcher->scores.node = NEW_ARRAY(double, columns->padded_count);
    searcher->scores.batch = NEW_ARRAY(double, columns->padded_count);
}

void searcher_destroy(struct searcher *searcher)
{
    searcher_clear(searcher);
    free(searcher);
}

static void *note_get(struct cycle *cycle, const void *owner, const struct constraints *constraints,
                      size_t size, bool *fresh)
{
    struct cache_key key = {owner, constraints->shared.serial, size};
    void *note = cache_get(&cycle->searcher->notes, key, size, fresh)->data;

    return *fresh ? memset(note, 0, size) : note;
}

void *search_note(struct instance *self, const struct constraints *constraints, size_t size,
                  bool *fresh)
{
    return note_get(self->cycle, self, constraints, size, fresh);
}

/* Judging nodes. */

const struct complaint *fixed_complaint(const struct cycle *cycle, const struct task *task,
                                        const struct node *node)
{
    static const struct complaint outside = {COMPLAINT_UNRESOLVABLE, "shard",
                                             "node isn't in scheduler node shard"};

    if (!node->in_shard && cycle->settings->sharding_mode == SHARDING_HARD)
        return &outside;
    EACH_PARTICIPANT (job_policy(task->job), HOOK_FILTER) {
        const struct complaint *complaint =
            self->plugin->fixed_filter
                ? self->plugin->fixed_filter(self, task->pod.shape->constraints, node)
                : NULL;

        if (complaint)
            return complaint;
    }
    return NULL;
}

const uint8_t *fixed_ranks(struct cycle *cycle, const struct task *task)
{
    bool fresh;
    uint8_t *ranks = note_get(cycle, job_policy(task->job), task->pod.shape->constraints,
                              cycle->columns->padded_count, &fresh);

    for (uint32_t i = 0; fresh && i < cycle->columns->nodes.count; i++) {
        const struct node *node = cycle->columns->nodes.items[i];

        if (!fixed_complaint(cycle, task, node))
            ranks[i] = node->in_shard ? RANK_IDLE : RANK_IDLE_ELSEWHERE;
    }
    return ranks;
}

VECTOR_BODY void find_short_body(size_t count, const double *restrict room, double request,
                                 uint8_t *restrict is_short)
{
    for (size_t i = 0; i < count; i++)
        is_short[i] |= room[i] < request;
}
VECTOR_FUNCTION(find_short, (size_t count, const double *room, double request, uint8_t *is_short),
                (count, room, request, is_short))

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

static uint8_t refusing_bits(const struct complaint *complaints, enum search_mode mode)
{
    uint8_t bits = mode == SEARCH_EVICTION ? 0 : UINT8_MAX;

    for (unsigned bit = 0; mode == SEARCH_EVICTION && bit < 8 && complaints[bit].text; bit++)
        if (complaints[bit].grade != COMPLAINT_RESOLVABLE)
            bits |= (uint8_t)(1U << bit);
    return bits;
}

static void judge_ranks(struct cycle *cycle, const struct task *task, enum search_mode mode,
                        struct span span, uint8_t *ranks)
{
    uint8_t refused[CHUNK];
    uint8_t waits[CHUNK];
    uint8_t complaints[CHUNK];

    memcpy(ranks, fixed_ranks(cycle, task) + span.first, span.count);
    memset(refused, 0, span.count);
    memset(waits, 0, span.count);
    if (mode == SEARCH_FILTERS)
        find_short(cycle, span.count,
                   columns_get(cycle->columns, DIMENSION_PODS)->idle + span.first, 1, refused);
    for (uint32_t i = 0; mode == SEARCH_ROOM && i < task_request(task)->count; i++) {
        struct amount amount = task_request(task)->items[i];
        const struct column *column = columns_get(cycle->columns, amount.dimension);

        find_short(cycle, span.count, column->future + span.first, (double)amount.value, refused);
        find_short(cycle, span.count, column->idle + span.first, (double)amount.value, waits);
    }
    EACH_PARTICIPANT (job_policy(task->job), HOOK_FILTER) {
        if (!self->plugin->local_filter)
            continue;

        uint8_t refusing = refusing_bits(self->local_complaints, mode);
        memset(complaints, 0, span.count);
        self->plugin->local_filter(self, task->pod.shape, span, complaints);
        for (uint32_t i = 0; i < span.count; i++)
            refused[i] |= complaints[i] & refusing;
    }
    for (uint32_t i = 0; i < span.count; i++) {
        uint8_t rank = (uint8_t)(ranks[i] - (waits[i] ? RANK_IDLE - RANK_FUTURE : 0));

        ranks[i] = refused[i] || !ranks[i] ? RANK_REFUSED : rank;
    }
}

static uint32_t count_passing(const uint8_t *ranks, uint32_t count)
{
    uint32_t passing = 0;

    for (uint32_t i = 0; i < count; i++)
        passing += ranks[i] != RANK_REFUSED;
    return passing;
}

static void judge(struct cycle *cycle, struct view *view, const struct task *task,
                  enum search_mode mode, struct span span)
{
    struct scores scores = {view->scores.node + span.first, view->scores.batch + span.first};
    uint8_t *ranks = view->ranks + span.first;

    view->passing -= count_passing(ranks, span.count);
    judge_ranks(cycle, task, mode, span, ranks);

    uint32_t passing = count_passing(ranks, span.count);
    view->passing += passing;
    memset(scores.node, 0, span.count * sizeof(double));
    memset(scores.batch, 0, span.count * sizeof(double));
    if (passing)
        EACH_PARTICIPANT (job_policy(task->job), HOOK_LOCAL_SCORE)
            self->plugin->local_score(self, task->pod.shape, span, scores);
    fill_keys(cycle, span.count, ranks, scores.node, scores.batch, view->levels[0] + span.first);
}

/* The tree of maxima. */

static double block_maximum(const double *block)
{
    double lanes[4] = {block[0], block[1], block[2], block[3]};

    for (size_t i = 4; i < COLUMN_BLOCK; i += 4)
        for (size_t lane = 0; lane < 4; lane++)
            lanes[lane] = MAXIMUM(lanes[lane], block[i + lane]);
    lanes[0] = MAXIMUM(lanes[0], lanes[1]);
    lanes[2] = MAXIMUM(lanes[2], lanes[3]);
    return MAXIMUM(lanes[0], lanes[2]);
}

static void raise_change(struct view *view, uint32_t index)
{
    for (uint32_t level = 1; level < view->level_count; level++) {
        index /= COLUMN_BLOCK;

        double maximum = block_maximum(view->levels[level - 1] + (size_t)index * COLUMN_BLOCK);
        if (view->levels[level][index] == maximum)
            return;
        view->levels[level][index] = maximum;
    }
}

uint32_t view_top(const struct view *view)
{
    double best = block_maximum(view->levels[view->level_count - 1]);
    uint32_t index = 0;

    if (best == -INFINITY)
        return NOT_LISTED;
    for (uint32_t level = view->level_count; level-- > 0;)
        for (index *= COLUMN_BLOCK; view->levels[level][index] != best;)
            index++;
    return index;
}

void view_hide(struct view *view, uint32_t index, bool hidden)
{
    view->levels[0][index] =
        hidden ? -INFINITY : view->scores.node[index] + view->scores.batch[index];
    raise_change(view, index);
}

/* The length of the level above one of this length. */
static uint32_t length_above(uint32_t length)
{
    return (length / COLUMN_BLOCK + COLUMN_BLOCK - 1) / COLUMN_BLOCK * COLUMN_BLOCK;
}

static size_t view_size(uint32_t padded_count)
{
    size_t reals = 3 * (size_t)padded_count;

    for (uint32_t length = padded_count; length > COLUMN_BLOCK; length = length_above(length))
        reals += length_above(length);
    return sizeof(struct view) + reals * sizeof(double) + padded_count;
}

/* Lays the arrays out behind the view, and judges every node. */
static void build(struct cycle *cycle, struct view *view, const struct task *task,
                  enum search_mode mode)
{
    uint32_t count = cycle->columns->nodes.count;
    uint32_t length = cycle->columns->padded_count;
    double *room = (double *)(view + 1);

    *view = (struct view){
        .scores = {room, room + length}, .levels = {room + 2 * (size_t)length}, .level_count = 1};
    view->ranks = memset((char *)view + view_size(length) - length, RANK_REFUSED, length);
    for (uint32_t first = 0; first < count; first += CHUNK)
        judge(cycle, view, task, mode, (struct span){first, MINIMUM(CHUNK, count - first)});
    for (uint32_t i = count; i < length; i++)
        view->levels[0][i] = -INFINITY;
    for (; length > COLUMN_BLOCK; length = length_above(length)) {
        const double *below = view->levels[view->level_count - 1];
        double *above = view->levels[view->level_count - 1] + length;

        view->levels[view->level_count++] = above;
        for (uint32_t i = 0; i < length_above(length); i++)
            above[i] = i < length / COLUMN_BLOCK ? block_maximum(below + (size_t)i * COLUMN_BLOCK)
                                                 : -INFINITY;
    }
}

/* Judging one node alone costs about as much as ten in a vector loop. */
static bool catch_up(struct cycle *cycle, struct view *view, const struct task *task,
                     enum search_mode mode)
{
    const struct columns *columns = cycle->columns;
    uint32_t budget = columns->nodes.count / 10 + 1;
    uint32_t changed[CHANGE_LOG_LENGTH];
    uint32_t count = 0;

    if (columns->clock - view->clock > CHANGE_LOG_LENGTH)
        return false;
    for (uint64_t tick = view->clock + 1; tick <= columns->clock && count <= budget; tick++) {
        uint32_t index = columns->change_log[tick % CHANGE_LOG_LENGTH];

        if (columns->changed_at[index] == tick)
            changed[count++] = index;
    }
    for (uint32_t i = 0; count <= budget && i < count; i++) {
        judge(cycle, view, task, mode, (struct span){changed[i], 1});
        raise_change(view, changed[i]);
    }
    return count <= budget;
}

static struct cache_key view_key(const struct task *task, enum search_mode mode)
{
    return (struct cache_key){job_policy(task->job), task->pod.shape->shared.serial, mode};
}

struct view *view_get(struct cycle *cycle, const struct task *task, enum search_mode mode)
{
    struct cache_key key = view_key(task, mode);
    bool fresh;

    if (cycle->request->plain) {
        cache_clear(&cycle->searcher->views);
        cache_clear(&cycle->searcher->notes);
    }

    struct cache_entry *entry =
        cache_get(&cycle->searcher->views, key, view_size(cycle->columns->padded_count), &fresh);
    struct view *view = entry->data;
    if (!fresh && view->clock == cycle->columns->clock)
        return view;
    if (fresh || !catch_up(cycle, view, task, mode))
        build(cycle, view, task, mode);
    view->clock = cycle->columns->clock;
    view->diagnosis = NULL;
    view->diagnosis_arena = &entry->extras;
    return view;
}

void view_retire(struct cycle *cycle, const struct task *task)
{
    if (!task->pod.shape->pending_tasks)
        cache_retire(&cycle->searcher->views, view_key(task, SEARCH_ROOM));
}

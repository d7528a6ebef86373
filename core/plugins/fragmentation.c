/* fragmentation.c - prefers the node on which a pod strands the least GPU.
 *
 * This is the fragmentation gradient descent of Weng et al. (USENIX ATC 2023). A node's
 * fragmentation is the sum, over the common sizes of pod, of each one's frequency times the idle
 * GPU that such a pod could not use there: for lack of cpu, memory or cards, or because a shared
 * card has too little left. A pod goes where that grows least, and among equals to the fullest
 * node.
 *
 * The common sizes are those of the pods that run and wait. They are rounded so that they seldom
 * change, and while they stand the score is a local one, kept until its node changes. */
#include "core/plugins/nodes/gpu_room.h"
#include "core/search/searcher.h"

#define WEIGHT "fragmentation.weight"

/* The score for stranding one GPU less, and at most that for fullness. */
#define PER_GPU 100.0
#define FOR_FULLNESS 0.01

enum {
    COMMON_SIZES = 64,
    FREQUENCY_STEPS = 64,
    /* Larger clusters and backlogs are sampled. */
    NODES_SAMPLED = 2048,
    JOBS_SAMPLED = 4096,
};

struct counted_size {
    struct gpu_size size;
    int64_t count;
};

struct common_sizes {
    struct counted_size items[COMMON_SIZES]; /* Their counts add up to about FREQUENCY_STEPS. */
    uint32_t count;
    int64_t total;
};

struct shape_count {
    const struct shape *shape;
    int64_t count;
};

struct size_survey {
    struct cycle *cycle;
    struct table by_shape;
    struct shape_count *last;
};

static bool is_of_shape(const void *item, const void *shape)
{
    return ((const struct shape_count *)item)->shape == shape;
}

static void count_pod(struct size_survey *survey, const struct task *task)
{
    const struct shape *shape = task->pod.shape;

    if (!survey->last || survey->last->shape != shape)
        survey->last = table_find(&survey->by_shape, shape->shared.hash, is_of_shape, shape);
    if (!survey->last) {
        survey->last = ARENA_NEW(survey->cycle->arena, struct shape_count);
        survey->last->shape = shape;
        table_insert(&survey->by_shape, shape->shared.hash, survey->last);
    }
    survey->last->count++;
}

static void count_pods(struct size_survey *survey)
{
    const struct node_list *nodes = &survey->cycle->columns->nodes;
    const struct job_list *jobs = &survey->cycle->waiting;

    for (uint32_t i = 0; i < nodes->count; i += 1 + nodes->count / NODES_SAMPLED)
        ARRAY_EACH (task, &nodes->items[i]->tasks)
            count_pod(survey, *task);
    for (uint32_t i = 0; i < jobs->count; i += 1 + jobs->count / JOBS_SAMPLED)
        ARRAY_EACH (task, &jobs->items[i]->tasks)
            if ((*task)->at.status == TASK_PENDING)
                count_pod(survey, *task);
}

static int by_size(const void *left, const void *right)
{
    return gpu_size_order(&((const struct counted_size *)left)->size,
                          &((const struct counted_size *)right)->size);
}

static int commonest_first(const void *left, const void *right)
{
    int order = COMPARE(((const struct counted_size *)right)->count,
                        ((const struct counted_size *)left)->count);

    return order ? order : by_size(left, right);
}

static void find_common_sizes(const struct gpu_reader *reader, struct common_sizes *common)
{
    struct size_survey survey = {.cycle = reader->cycle};
    struct ARRAY_OF(struct counted_size) sizes = {0};
    uint32_t distinct = 0;
    int64_t pods = 0;

    count_pods(&survey);
    TABLE_EACH (const struct shape_count, counted, &survey.by_shape) {
        struct gpu_size size = gpu_size_of(reader, counted->shape);

        if (size.cards > 0)
            ARENA_PUSH(reader->cycle->arena, &sizes, {size, counted->count});
    }
    table_deinit(&survey.by_shape);
    ARRAY_SORT(&sizes, by_size);
    ARRAY_EACH (size, &sizes) {
        pods += size->count;
        if (distinct && !by_size(&sizes.items[distinct - 1], size))
            sizes.items[distinct - 1].count += size->count;
        else
            sizes.items[distinct++] = *size;
    }
    sizes.count = distinct;
    ARRAY_SORT(&sizes, commonest_first);
    for (; common->count < MINIMUM(distinct, COMMON_SIZES); common->count++) {
        struct counted_size size = sizes.items[common->count];

        size.count = (size.count * FREQUENCY_STEPS + pods - 1) / pods;
        common->items[common->count] = size;
        common->total += size.count;
    }
    qsort(common->items, common->count, sizeof(common->items[0]), by_size);
}

static bool are_same(const struct common_sizes *left, const struct common_sizes *right)
{
    for (uint32_t i = 0; left->count == right->count && i < left->count; i++)
        if (commonest_first(&left->items[i], &right->items[i]))
            return false;
    return left->count == right->count;
}

struct fragmentation {
    double weight;
    struct common_sizes common; /* Those by which the kept scores were made. */
    struct gpu_reader reader;
};

static void *fragmentation_configure(struct instance *self)
{
    struct fragmentation *state = ARENA_NEW(&self->arena, struct fragmentation);

    state->weight = (double)argument_integer(self->arguments, WEIGHT, 1);
    return state;
}

static void *fragmentation_open(struct instance *self)
{
    struct fragmentation *state = self->settings;
    struct cycle *cycle = self->cycle;
    struct common_sizes common = {0};

    gpu_reader_init(&state->reader, self);
    find_common_sizes(&state->reader, &common);
    if (!are_same(&common, &state->common))
        cache_clear(&cycle->searcher->rankings);
    state->common = common;
    return state;
}

static double fragmentation_of(const struct common_sizes *common, const struct gpu_room *room)
{
    double sum = 0;

    for (uint32_t i = 0; i < common->count; i++)
        sum += (double)common->items[i].count * gpu_room_stranded(room, &common->items[i].size);
    return common->total ? sum / (double)common->total : 0;
}

static void fragmentation_score(struct instance *self, const struct shape *shape, struct span span,
                                struct scores scores)
{
    const struct fragmentation *state = self->settings;
    struct gpu_size size = gpu_size_of(&state->reader, shape);

    for (uint32_t i = 0; i < span.count; i++) {
        struct gpu_room room;

        gpu_room_read(&state->reader, span_index(span, i), &room);

        double before = fragmentation_of(&state->common, &room);
        if (!gpu_room_take(&state->reader, span_index(span, i), shape, &size, &room))
            continue;
        scores.node[i] +=
            state->weight * (PER_GPU * (before - fragmentation_of(&state->common, &room)) +
                             FOR_FULLNESS / (1 + room.idle_gpus));
    }
}

const struct plugin fragmentation_plugin = {
    .name = "fragmentation",
    .minds_each_group = true,
    .arguments = (const struct argument[]){{WEIGHT, ARGUMENT_INTEGER}, {0}},
    .configure = fragmentation_configure,
    .open = fragmentation_open,
    .local_score = fragmentation_score,
};

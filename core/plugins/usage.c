/* usage.c - keeps pods off nodes whose measured load is high, and prefers the least loaded.
 *
 * A sample lags, so pods that it cannot show yet are added to it as estimates. Those are summed as
 * integers, so that undoing a placement leaves no trace. */
#include "core/base/timestamp.h"
#include "core/metrics_source.h"
#include "core/plugins/load/bounds.h"
#include "core/plugins/load/samples.h"

/* Estimates count in thousandths of a millicore or of a byte. */
#define ESTIMATE_SCALE 1000
#define LARGEST_ESTIMATE 9e15

enum {
    WEIGHT_OF_SCORE = MEASURED_COUNT
};
enum {
    BEST_EFFORT_CPU,
    BEST_EFFORT_MEMORY,
    REQUEST_RATIO,
    BURST_RATIO,
    RISK_THRESHOLD,
    RISK_FACTOR
};

static const struct bound WEIGHTS[] = {
    {"cpu.weight", ARGUMENT_INTEGER, 0, UNBOUNDED, 1},
    {"memory.weight", ARGUMENT_INTEGER, 0, UNBOUNDED, 1},
    [WEIGHT_OF_SCORE] = {"usage.weight", ARGUMENT_INTEGER, 0, UNBOUNDED, 5},
};
static const struct bound THRESHOLDS[] = {
    {"cpu", ARGUMENT_INTEGER, 0, 100, 80}, {"mem", ARGUMENT_INTEGER, 0, 100, 80}, {0}};
static const struct bound ESTIMATOR[] = {
    [BEST_EFFORT_CPU] = {"be_cpu", ARGUMENT_OTHER, .otherwise = 250},
    [BEST_EFFORT_MEMORY] = {"be_mem", ARGUMENT_OTHER, .otherwise = 200 << 20},
    [REQUEST_RATIO] = {"request_ratio", ARGUMENT_REAL, 0, 1, 0.7},
    [BURST_RATIO] = {"burst_ratio", ARGUMENT_REAL, 0, 1, 0},
    [RISK_THRESHOLD] = {"risk_threshold", ARGUMENT_REAL, 0, 1, 0.6},
    [RISK_FACTOR] = {"risk_factor", ARGUMENT_REAL, 1, UNBOUNDED, 1.2},
    {0},
};

static const struct complaint OVERLOADS[MEASURED_COUNT] = {
    {COMPLAINT_UNRESOLVABLE, "cpu-load", "the CPU load of the node exceeds the upper limit."},
    {COMPLAINT_UNRESOLVABLE, "memory-load", "the memory load of the node exceeds the upper limit."},
};

struct usage_settings {
    double weights[COUNT_OF(WEIGHTS)];
    double thresholds[MEASURED_COUNT];
    double estimator[COUNT_OF(ESTIMATOR)];
};

struct estimate {
    const struct task *task;
    int64_t amounts[MEASURED_COUNT];
};

struct node_estimates {
    int128 totals[MEASURED_COUNT];
};

struct loads {
    const struct sample *samples;
    struct node_estimates *estimated; /* By node index. */
    double *scores;                   /* Likewise, and kept up to date with them. */
    struct table estimates;           /* By task. */
    bool any_fresh;
    bool any_overloaded;
};

/* Arguments. */

/* A quantity, or an integer of millicores or MiB. Negative if it is neither. */
static double best_effort_amount(const struct doc *value, uint32_t dimension)
{
    struct quantity quantity;

    if (doc_is(value, DOC_INTEGER))
        return doc_real(value, 0) * (dimension == DIMENSION_CPU ? 1 : 1 << 20);
    if (!doc_is(value, DOC_STRING) || !doc_quantity(value, &quantity))
        return -1;
    return (double)(dimension == DIMENSION_CPU ? quantity_milli(quantity)
                                               : quantity_units(quantity));
}

static void usage_check(const struct doc *arguments, struct checker *checker)
{
    for (size_t i = 0; i < COUNT_OF(WEIGHTS); i++)
        bound_check(checker, arguments, &WEIGHTS[i]);
    bounds_check(checker, arguments, "thresholds", THRESHOLDS);
    bounds_check(checker, arguments, "estimator", ESTIMATOR);
    for (uint32_t i = 0; i < MEASURED_COUNT; i++) {
        const struct doc *value = doc_get(doc_get(arguments, "estimator"), ESTIMATOR[i].name);

        if (value && best_effort_amount(value, i) < 0)
            checker_report(checker, SEVERITY_ERROR, value,
                           "\"%s\" must be a quantity or an integer, and not negative",
                           ESTIMATOR[i].name);
    }
}

static void *usage_configure(struct instance *self)
{
    struct usage_settings *settings = ARENA_NEW(&self->arena, struct usage_settings);
    const struct doc *estimator = doc_get(self->arguments, "estimator");

    for (size_t i = 0; i < COUNT_OF(WEIGHTS); i++)
        settings->weights[i] = bound_read(self->arguments, &WEIGHTS[i]);
    for (size_t i = REQUEST_RATIO; i <= RISK_FACTOR; i++)
        settings->estimator[i] = bound_read(estimator, &ESTIMATOR[i]);
    for (uint32_t i = 0; i < MEASURED_COUNT; i++) {
        double amount = best_effort_amount(doc_get(estimator, ESTIMATOR[i].name), i);

        settings->estimator[i] = amount < 0 ? ESTIMATOR[i].otherwise : amount;
        settings->thresholds[i] =
            bound_read(doc_get(self->arguments, "thresholds"), &THRESHOLDS[i]);
    }
    return settings;
}

/* Load. */

static bool is_measured(const struct instance *self, const struct node *node)
{
    const struct loads *loads = self->state;

    return loads && node && node->index != NOT_LISTED &&
           sample_is_fresh(self->cycle, &loads->samples[node->index]);
}

/* From 0 to 1, with the estimates. */
static double busy_fraction(const struct loads *loads, const struct node *node, uint32_t dimension)
{
    double capacity = node_capacity(node, dimension);

    if (capacity <= 0)
        return 0;

    double measured = loads->samples[node->index].percent[dimension] / 100 * capacity;
    double estimated = to_real(loads->estimated[node->index].totals[dimension]) / ESTIMATE_SCALE;
    double fraction = (measured + estimated) / capacity;
    return MAXIMUM(0, MINIMUM(fraction, 1));
}

/* Of the busy fractions, or of the spare ones. */
static double weighted_mean(const struct instance *self, const struct node *node, bool spare)
{
    const double *weights = ((const struct usage_settings *)self->settings)->weights;
    double total_weight = weights[DIMENSION_CPU] + weights[DIMENSION_MEMORY];
    double sum = 0;

    for (uint32_t i = 0; i < MEASURED_COUNT; i++) {
        double busy = busy_fraction(self->state, node, i);

        sum += (spare ? 1 - busy : busy) * weights[i];
    }
    return total_weight > 0 ? sum / total_weight : 0;
}

/* Estimates. */

/* Limits matter so seldom that the model does not hold them. */
static void read_limits(const struct task *task, double limits[MEASURED_COUNT])
{
    struct arena arena = {0};
    struct doc pod = stored_unpack(task->stored, &arena);
    struct demands demands = pod_request(&arena, &pod, REQUEST_LIMITS | REQUEST_POD_LEVEL);

    limits[DIMENSION_CPU] = (double)quantity_milli(demands_get(&demands, "cpu"));
    limits[DIMENSION_MEMORY] = (double)quantity_units(demands_get(&demands, "memory"));
    arena_deinit(&arena);
}

static void work_out(struct instance *self, struct estimate *estimate, const struct node *node)
{
    const double *estimator = ((const struct usage_settings *)self->settings)->estimator;
    const struct task *task = estimate->task;
    double risk =
        weighted_mean(self, node, false) >= estimator[RISK_THRESHOLD] ? estimator[RISK_FACTOR] : 1;
    double limits[MEASURED_COUNT] = {0};

    if (estimator[BURST_RATIO] > 0 || estimator[REQUEST_RATIO] * risk > 1)
        read_limits(task, limits);
    for (uint32_t i = 0; i < MEASURED_COUNT; i++) {
        double request = (double)amounts_get(task_request(task), i);
        double limit = MAXIMUM(limits[i], request);
        double expected =
            (request * estimator[REQUEST_RATIO] + (limit - request) * estimator[BURST_RATIO]) *
            risk;
        double amount =
            task->pod.shape->best_effort ? estimator[i] * risk : MINIMUM(limit, expected);

        estimate->amounts[i] = (int64_t)(MINIMUM(amount, LARGEST_ESTIMATE) * ESTIMATE_SCALE);
    }
}

static bool is_estimate_of(const void *item, const void *task)
{
    return ((const struct estimate *)item)->task == task;
}

static struct estimate *find_estimate(const struct loads *loads, const struct task *task)
{
    return table_find(&loads->estimates, hash_text(task_uid(task), 0), is_estimate_of, task);
}

static void rescore(struct instance *self, const struct node *node)
{
    const struct usage_settings *settings = self->settings;
    struct loads *loads = self->state;

    loads->scores[node->index] =
        weighted_mean(self, node, true) * 100 * settings->weights[WEIGHT_OF_SCORE];
}

static void count_estimate(struct instance *self, const struct task *task, const struct node *node,
                           int times)
{
    struct loads *loads = self->state;
    const struct estimate *estimate = find_estimate(loads, task);

    for (uint32_t i = 0; estimate && i < MEASURED_COUNT; i++)
        loads->estimated[node->index].totals[i] += (int128)times * estimate->amounts[i];
    rescore(self, node);
}

static void add_estimate(struct instance *self, const struct task *task, const struct node *node)
{
    struct loads *loads = self->state;
    struct estimate *estimate = find_estimate(loads, task);

    if (!estimate) {
        estimate = ARENA_NEW(self->cycle->arena, struct estimate);
        estimate->task = task;
        table_insert(&loads->estimates, hash_text(task_uid(task), 0), estimate);
    }
    work_out(self, estimate, node);
    count_estimate(self, task, node, 1);
}

static void estimate_newcomers(struct instance *self, const struct node *node, int64_t since_ms)
{
    struct task_list newcomers = {0};

    ARRAY_EACH (task, &node->tasks)
        if (status_holds((*task)->at.status) &&
            ((*task)->at.status != TASK_RUNNING || (*task)->pod.started_ms > since_ms))
            ARENA_PUSH(self->cycle->arena, &newcomers, *task);
    ARRAY_SORT(&newcomers, task_name_order);
    ARRAY_EACH (task, &newcomers)
        add_estimate(self, *task, node);
}

/* Hooks. */

static const struct complaint *usage_filter(struct instance *self, const struct task *task,
                                            const struct node *node)
{
    const struct usage_settings *settings = self->settings;
    const struct loads *loads = self->state;

    (void)task;
    for (uint32_t i = 0; i < MEASURED_COUNT; i++)
        if (is_measured(self, node) &&
            loads->samples[node->index].percent[i] > settings->thresholds[i])
            return &OVERLOADS[i];
    return NULL;
}

/* There is no state while nothing waits for a node. */
static void *usage_open(struct instance *self)
{
    struct cycle *cycle = self->cycle;
    const struct node_list *nodes = &cycle->columns->nodes;

    if (!any_task_may_need_a_node(cycle))
        return NULL;

    int64_t since_ms = cycle->time_ms - metrics_source_read(cycle->global->document).interval_ms;
    struct loads *loads = self->state = ARENA_NEW(cycle->arena, struct loads);

    loads->samples = samples_get(self);
    loads->estimated = ARENA_ARRAY(cycle->arena, struct node_estimates, nodes->count);
    loads->scores = ARENA_ARRAY(cycle->arena, double, nodes->count);
    ARRAY_EACH (node, nodes) {
        if (!is_measured(self, *node))
            continue;
        loads->any_fresh = true;
        loads->any_overloaded |= usage_filter(self, NULL, *node) != NULL;
        rescore(self, *node);
        estimate_newcomers(self, *node, since_ms);
    }
    return loads;
}

static void usage_close(struct instance *self)
{
    struct cycle *cycle = self->cycle;
    struct loads *loads = self->state;

    if (!loads)
        return;
    ARRAY_EACH (node, &cycle->columns->nodes)
        if (cycle->model->pending_tasks && usage_filter(self, NULL, *node))
            cycle_wake_at(cycle, loads->samples[(*node)->index].stale_ms);
    table_deinit(&loads->estimates);
}

static bool usage_placed(struct instance *self, const struct task *task, const struct node *node)
{
    if (!is_measured(self, node))
        return true;
    if (task->at.status == TASK_ALLOCATED || task->at.status == TASK_PIPELINED)
        add_estimate(self, task, node);
    else /* An eviction has been undone. */
        count_estimate(self, task, node, 1);
    return true;
}

static void usage_removed(struct instance *self, const struct task *task, const struct node *node)
{
    if (is_measured(self, node))
        count_estimate(self, task, node, -1);
}

static bool usage_filters(struct instance *self, const struct task *task)
{
    const struct loads *loads = self->state;

    (void)task;
    return loads && loads->any_overloaded;
}

static bool usage_scores(struct instance *self, const struct task *task)
{
    const struct usage_settings *settings = self->settings;
    const struct loads *loads = self->state;

    (void)task;
    return loads && loads->any_fresh && settings->weights[WEIGHT_OF_SCORE] > 0;
}

static bool usage_score(struct instance *self, const struct task *task,
                        const struct candidates *group, struct scores scores)
{
    const struct loads *loads = self->state;

    (void)task;
    for (uint32_t i = 0; i < group->nodes.count; i++)
        scores.node[i] += loads->scores[group->indexes[i]];
    return true;
}

static const struct argument ARGUMENTS[] = {
    {"usage.weight", ARGUMENT_OTHER},  {"cpu.weight", ARGUMENT_OTHER},
    {"memory.weight", ARGUMENT_OTHER}, {"thresholds", ARGUMENT_OTHER},
    {"estimator", ARGUMENT_OTHER},     {0},
};

const struct plugin usage_plugin = {
    .name = "usage",
    .arguments = ARGUMENTS,
    .check = usage_check,
    .configure = usage_configure,
    .drop_cache = samples_drop,
    .open = usage_open,
    .close = usage_close,
    .placed = usage_placed,
    .removed = usage_removed,
    .filters = usage_filters,
    .filter = usage_filter,
    .scores = usage_scores,
    .score = usage_score,
};

/* rescheduling.c - nominates pods of heavily loaded nodes, while lightly loaded ones have room. */
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/plugins/load/bounds.h"
#include "core/plugins/load/rounds.h"
#include "core/plugins/load/samples.h"

#define STRATEGY "lowNodeUtilization"
/* The only period that samples are averaged over. */
#define SAMPLED_PERIOD "10m"

static const struct bound PERCENTAGES[] = {
    {"cpu", ARGUMENT_INTEGER, 0, UNBOUNDED, 100},
    {"memory", ARGUMENT_INTEGER, 0, UNBOUNDED, 100},
    {.name = "pods", ARGUMENT_OTHER},
    {0},
};

struct rescheduling {
    bool active;
    int64_t interval_ms;
    double low[MEASURED_COUNT];
    double target[MEASURED_COUNT];
};

struct hot_node {
    const struct node *node;
    double percent[MEASURED_COUNT];
};

struct imbalance {
    struct ARRAY_OF(struct hot_node) hot;
    double room[MEASURED_COUNT]; /* That the lightly loaded nodes have below the target. */
};

enum service_class {
    SERVICE_BEST_EFFORT,
    SERVICE_BURSTABLE,
    SERVICE_GUARANTEED,
};

struct resident {
    struct task *task;
    enum service_class service;
};

/* Arguments. */

static bool has_samples(const struct doc *arguments)
{
    return text_equal(doc_text(doc_get(arguments, "metricsPeriod")), SAMPLED_PERIOD);
}

static void check_strategy(struct checker *checker, const struct doc *strategy)
{
    static const struct argument keys[] = {
        {"name", ARGUMENT_OTHER}, {"params", ARGUMENT_OTHER}, {0}};
    static const struct bound known_params[] = {
        {.name = "thresholds", ARGUMENT_OTHER}, {.name = "targetThresholds", ARGUMENT_OTHER}, {0}};
    const struct text_list known = {(const char *[]){STRATEGY}, 1, 1};
    const struct doc *name = doc_get(strategy, "name");

    if (!doc_is(name, DOC_STRING)) {
        checker_report(checker, SEVERITY_ERROR, strategy, "a strategy must be a map with a name");
    } else if (!text_equal(name->text, STRATEGY)) {
        checker_report_unknown(checker, SEVERITY_IGNORED, name, "strategy", name->text, &known);
    } else {
        checker_check_arguments(checker, strategy, keys);
        bounds_check(checker, strategy, "params", known_params);
        for (const struct bound *param = known_params; param->name; param++)
            bounds_check(checker, doc_get(strategy, "params"), param->name, PERCENTAGES);
    }
}

static void rescheduling_check(const struct doc *arguments, struct checker *checker)
{
    const struct doc *strategies = doc_get(arguments, "strategies");
    const struct doc *interval = doc_get(arguments, "interval");
    const struct doc *period = doc_get(arguments, "metricsPeriod");

    if (interval && argument_duration_ms(arguments, "interval", -1) < 0)
        checker_report(checker, SEVERITY_ERROR, interval,
                       "\"interval\" must be a duration such as 5m");
    if (strategies && !doc_is(strategies, DOC_LIST))
        checker_report(checker, SEVERITY_ERROR, strategies, "\"strategies\" must be a list");
    DOC_EACH_ITEM (strategy, strategies)
        check_strategy(checker, strategy);
    if (!has_samples(arguments))
        checker_report(checker, SEVERITY_ADVICE, period ? period : arguments,
                       "rescheduling evicts nothing unless metricsPeriod is " SAMPLED_PERIOD);
}

static void *rescheduling_configure(struct instance *self)
{
    struct rescheduling *settings = ARENA_NEW(&self->arena, struct rescheduling);
    const struct doc *strategies = doc_get(self->arguments, "strategies");
    const struct doc *chosen = NULL;

    DOC_EACH_ITEM (strategy, strategies)
        if (text_equal(doc_text(doc_get(strategy, "name")), STRATEGY))
            chosen = strategy;
    settings->active = has_samples(self->arguments) && (chosen || !doc_count(strategies));
    settings->interval_ms = argument_duration_ms(self->arguments, "interval", 5 * MINUTE_MS);
    for (uint32_t i = 0; i < MEASURED_COUNT; i++) {
        settings->low[i] = bound_read(doc_path(chosen, "params.thresholds"), &PERCENTAGES[i]);
        settings->target[i] =
            bound_read(doc_path(chosen, "params.targetThresholds"), &PERCENTAGES[i]);
    }
    return settings;
}

/* Nodes. */

static bool both_below(const double *left, const double *right)
{
    return left[DIMENSION_CPU] < right[DIMENSION_CPU] &&
           left[DIMENSION_MEMORY] < right[DIMENSION_MEMORY];
}

static double whole_part_of(const struct node *node, uint32_t dimension, double percent)
{
    double part = percent * (double)amounts_get(&node->machine.allocatable, dimension) / 100;

    return part > -1e18 && part < 1e18 ? (double)(int64_t)part : part;
}

static int hotter_first(const void *left, const void *right)
{
    const struct hot_node *first = left;
    const struct hot_node *second = right;
    int order =
        COMPARE(second->percent[0] + second->percent[1], first->percent[0] + first->percent[1]);

    return order ? order : COMPARE(first->node->index, second->node->index);
}

/* A node without a fresh sample is neither hot nor cool: nobody is evicted on a guess. */
static struct imbalance find_imbalance(struct instance *self)
{
    const struct rescheduling *settings = self->settings;
    const struct sample *samples = samples_get(self);
    struct imbalance imbalance = {0};

    ARRAY_EACH (entry, &self->cycle->columns->nodes) {
        const struct node *node = *entry;
        const double *percent = samples[node->index].percent;

        if (!sample_is_fresh(self->cycle, &samples[node->index]))
            continue;
        if (!node->machine.cordoned && both_below(percent, settings->low)) {
            for (uint32_t i = 0; i < MEASURED_COUNT; i++)
                imbalance.room[i] += whole_part_of(node, i, settings->target[i]) -
                                     whole_part_of(node, i, percent[i]);
        } else if (percent[0] > settings->target[0] || percent[1] > settings->target[1]) {
            ARENA_PUSH(self->cycle->arena, &imbalance.hot, {node, {percent[0], percent[1]}});
        }
    }
    ARRAY_SORT(&imbalance.hot, hotter_first);
    return imbalance;
}

/* Pods. */

static int128 amount_of(const struct doc *resources, const char *side, const char *name)
{
    struct quantity quantity;

    return doc_quantity(doc_get(doc_get(resources, side), name), &quantity) ? quantity.milli : 0;
}

static void weigh_resources(const struct doc *resources, bool *any, bool *guaranteed)
{
    static const char *const names[] = {"cpu", "memory"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        int128 request = amount_of(resources, "requests", names[i]);
        int128 limit = amount_of(resources, "limits", names[i]);

        *any |= request > 0 || limit > 0;
        *guaranteed &= limit > 0 && request == limit;
    }
}

static enum service_class service_class_of(const struct task *task)
{
    static const char *const lists[] = {"spec.containers", "spec.initContainers"};
    struct arena arena = {0};
    struct doc pod = stored_unpack(task->stored, &arena);
    const struct doc *pod_level = doc_path(&pod, "spec.resources");
    bool any = false;
    bool guaranteed = true;

    if (pod_level)
        weigh_resources(pod_level, &any, &guaranteed);
    for (size_t i = 0; !pod_level && i < COUNT_OF(lists); i++)
        DOC_EACH_ITEM (container, doc_path(&pod, lists[i]))
            weigh_resources(doc_get(container, "resources"), &any, &guaranteed);
    arena_deinit(&arena);
    if (!any)
        return SERVICE_BEST_EFFORT;
    return guaranteed ? SERVICE_GUARANTEED : SERVICE_BURSTABLE;
}

static int least_valued_first(const void *left, const void *right)
{
    const struct resident *first = left;
    const struct resident *second = right;
    int order = COMPARE(first->task->pod.spec_priority, second->task->pod.spec_priority);

    if (!order)
        order = COMPARE(first->service, second->service);
    return order ? order : task_name_order(&first->task, &second->task);
}

static bool has_room(const struct imbalance *imbalance)
{
    return imbalance->room[DIMENSION_CPU] > 0 && imbalance->room[DIMENSION_MEMORY] > 0;
}

static void relieve(struct instance *self, struct imbalance *imbalance, struct hot_node *hot,
                    struct task_list *wanted)
{
    const struct rescheduling *settings = self->settings;
    struct ARRAY_OF(struct resident) residents = {0};

    ARRAY_EACH (task, &hot->node->tasks)
        if (round_may_take(self, *task))
            ARENA_PUSH(self->cycle->arena, &residents, {*task, service_class_of(*task)});
    ARRAY_SORT(&residents, least_valued_first);
    ARRAY_EACH (resident, &residents) {
        if (both_below(hot->percent, settings->target) || !has_room(imbalance))
            return;
        ARENA_PUSH(self->cycle->arena, wanted, resident->task);
        for (uint32_t i = 0; i < MEASURED_COUNT; i++) {
            double request = (double)amounts_get(task_request(resident->task), i);

            imbalance->room[i] -= request;
            if (node_capacity(hot->node, i) > 0)
                hot->percent[i] -= request * 100 / node_capacity(hot->node, i);
        }
    }
}

static void rescheduling_nominate(struct instance *self, const struct task_list *running,
                                  struct task_list *victims)
{
    const struct rescheduling *settings = self->settings;
    struct task_list wanted = {0};

    (void)running;
    if (!settings->active)
        return;
    if (!rest_is_known(self)) { /* The first round waits for an interval too. */
        rest_begin(self);
        return;
    }

    struct imbalance imbalance = find_imbalance(self);
    ARRAY_EACH (hot, &imbalance.hot)
        if (has_room(&imbalance))
            relieve(self, &imbalance, hot, &wanted);
    round_nominate(self, settings->interval_ms + 1, &wanted, victims);
}

static const struct argument ARGUMENTS[] = {
    {"interval", ARGUMENT_OTHER},
    {"metricsPeriod", ARGUMENT_TEXT},
    {"strategies", ARGUMENT_OTHER},
    {0},
};

const struct plugin rescheduling_plugin = {
    .name = "rescheduling",
    .arguments = ARGUMENTS,
    .check = rescheduling_check,
    .configure = rescheduling_configure,
    .drop_cache = samples_drop,
    .nominate_victims = rescheduling_nominate,
};

/* nodeorder.c - Kubernetes' own preferences among nodes, each scored from 0 to 100 and weighted.
 *
 * Some are scaled to the best among the nodes being compared. Those are scored freely, unless
 * every node is alike in them. */
#include <math.h>

#include "core/plugins/nodes/load_scores.h"
#include "core/plugins/nodes/pod_affinity.h"
#include "core/plugins/nodes/score_classes.h"

struct nodeorder {
    struct load_weights load;
    double node_affinity;
    double taints;
    double images;
    int64_t pod_affinity;
    int64_t spread;

    struct domain_counts counted_pods;
    struct headcounts credits; /* These two are for the task that scores() last saw. */
    struct spread_plan spread_plan;
};

static double weight_of(const struct instance *self, const char *name, int64_t otherwise)
{
    return (double)argument_integer(self->arguments, name, otherwise);
}

static void *nodeorder_configure(struct instance *self)
{
    struct nodeorder *weights = ARENA_NEW(&self->arena, struct nodeorder);

    weights->load.least_requested = weight_of(self, "leastrequested.weight", 1);
    weights->load.most_requested = weight_of(self, "mostrequested.weight", 0);
    weights->load.balance = weight_of(self, "balancedresource.weight", 1);
    weights->node_affinity = weight_of(self, "nodeaffinity.weight", 2);
    weights->taints = weight_of(self, "tainttoleration.weight", 3);
    weights->images = weight_of(self, "imagelocality.weight", 1);
    weights->pod_affinity = argument_integer(self->arguments, "podaffinity.weight", 2);
    weights->spread = argument_integer(self->arguments, "podtopologyspread.weight", 2);
    return weights;
}

static void nodeorder_drop_cache(struct instance *self)
{
    struct nodeorder *nodeorder = self->settings;

    fixed_scores_drop(self);
    domain_counts_deinit(&nodeorder->counted_pods);
}

static void *nodeorder_open(struct instance *self)
{
    struct nodeorder *nodeorder = self->settings;

    domain_counts_open(&nodeorder->counted_pods, self->cycle);
    return NULL;
}

/* Returns whether other pods have any bearing on the task's scores. */
static bool plan_inter_pod(struct nodeorder *nodeorder, const struct task *task)
{
    nodeorder->credits = (struct headcounts){0};
    nodeorder->spread_plan = (struct spread_plan){0};
    domain_counts_begin(&nodeorder->counted_pods);
    if (nodeorder->pod_affinity)
        nodeorder->credits = affinity_credits(&nodeorder->counted_pods, task);
    if (nodeorder->spread)
        spread_plan_score(&nodeorder->counted_pods, task, &nodeorder->spread_plan);
    return nodeorder->credits.count || nodeorder->spread_plan.counts.count;
}

static void nodeorder_local_score(struct instance *self, const struct shape *shape,
                                  struct span span, struct scores scores)
{
    const struct nodeorder *weights = self->settings;
    const struct fixed_scores *fixed = fixed_scores_get(self, shape->constraints);
    double untainted = 100 * weights->taints;

    score_load(self->cycle, shape, &weights->load, span, scores.batch);
    for (uint32_t i = 0; i < span.count; i++)
        scores.batch[i] += untainted;
    for (uint32_t i = 0; fixed->any_image && i < span.count; i++)
        scores.node[i] += weights->images * fixed->nodes[span_index(span, i)].images;
}

static bool nodeorder_scores(struct instance *self, const struct task *task)
{
    const struct nodeorder *weights = self->settings;
    const struct fixed_scores *fixed = fixed_scores_get(self, task->pod.shape->constraints);

    return plan_inter_pod(self->settings, task) ||
           (weights->node_affinity != 0 && (fixed->any_preference || fixed->invalid)) ||
           (weights->taints != 0 && fixed->any_taint);
}

static double scaled(int64_t value, int64_t highest)
{
    int64_t percent = highest > 0 ? 100 * value / highest : 0;

    return (double)percent;
}

static bool score_fixed(struct instance *self, const struct task *task,
                        const struct candidates *group, double *sums)
{
    const struct nodeorder *weights = self->settings;
    const struct fixed_scores *fixed = fixed_scores_get(self, task->pod.shape->constraints);
    struct fixed_score highest = {0};

    if (!fixed->any_preference && !fixed->any_taint)
        return !fixed->invalid || weights->node_affinity == 0;
    for (uint32_t i = 0; i < group->nodes.count; i++) {
        highest.preference =
            MAXIMUM(highest.preference, fixed->nodes[group->indexes[i]].preference);
        highest.taints = MAXIMUM(highest.taints, fixed->nodes[group->indexes[i]].taints);
    }
    for (uint32_t i = 0; i < group->nodes.count; i++) {
        const struct fixed_score *raw = &fixed->nodes[group->indexes[i]];

        sums[i] += weights->node_affinity * scaled(raw->preference, highest.preference) -
                   weights->taints * scaled(raw->taints, highest.taints);
    }
    return !fixed->invalid || weights->node_affinity == 0;
}

static bool nodeorder_score(struct instance *self, const struct task *task,
                            const struct candidates *group, struct scores scores)
{
    struct nodeorder *nodeorder = self->settings;

    if (nodeorder->credits.count)
        affinity_score(&nodeorder->counted_pods, &nodeorder->credits, group,
                       nodeorder->pod_affinity, scores.batch);
    if (nodeorder->spread_plan.counts.count)
        spread_score(&nodeorder->counted_pods, &nodeorder->spread_plan, group, nodeorder->spread,
                     scores.batch);
    return score_fixed(self, task, group, scores.batch);
}

static bool nodeorder_score_classes(struct instance *self, const struct task *task,
                                    struct node_classes *classes)
{
    struct nodeorder *nodeorder = self->settings;
    const struct constraints *constraints = task->pod.shape->constraints;
    const struct score_inputs inputs = {&nodeorder->credits, &nodeorder->spread_plan, constraints,
                                        fixed_scores_get(self, constraints)};
    const double weights = fabs(nodeorder->node_affinity) + fabs(nodeorder->taints) +
                           fabs((double)nodeorder->pod_affinity) + fabs((double)nodeorder->spread);

    return !inputs.fixed->invalid && 100 * weights <= CLASS_SCORE_LIMIT &&
           score_classes_find(&nodeorder->counted_pods, &inputs, classes);
}

static const struct argument ARGUMENTS[] = {
    {"leastrequested.weight", ARGUMENT_INTEGER},
    {"mostrequested.weight", ARGUMENT_INTEGER},
    {"balancedresource.weight", ARGUMENT_INTEGER},
    {"nodeaffinity.weight", ARGUMENT_INTEGER},
    {"tainttoleration.weight", ARGUMENT_INTEGER},
    {"podaffinity.weight", ARGUMENT_INTEGER},
    {"podtopologyspread.weight", ARGUMENT_INTEGER},
    {"imagelocality.weight", ARGUMENT_INTEGER},
    {0},
};

const struct plugin nodeorder_plugin = {
    .name = "nodeorder",
    .arguments = ARGUMENTS,
    .configure = nodeorder_configure,
    .drop_cache = nodeorder_drop_cache,
    .open = nodeorder_open,
    .local_score = nodeorder_local_score,
    .scores = nodeorder_scores,
    .score = nodeorder_score,
    .score_classes = nodeorder_score_classes,
};

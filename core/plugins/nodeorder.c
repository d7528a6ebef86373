/* nodeorder.c - Kubernetes' own preferences among nodes, each scored from 0 to 100 and weighted.
 *
 * Some are scaled to the best among the nodes being compared. Those are scored freely, unless
 * every node is alike in them. */
#include "core/plugins/nodes/fixed_scores.h"
#include "core/plugins/nodes/load_scores.h"

struct nodeorder {
    double least_requested;
    double most_requested;
    double balance;
    double node_affinity;
    double taints;
    double images;
};

static double weight_of(const struct instance *self, const char *name, int64_t otherwise)
{
    return (double)argument_integer(self->arguments, name, otherwise);
}

static void *nodeorder_configure(struct instance *self)
{
    struct nodeorder *weights = ARENA_NEW(&self->arena, struct nodeorder);

    weights->least_requested = weight_of(self, "leastrequested.weight", 1);
    weights->most_requested = weight_of(self, "mostrequested.weight", 0);
    weights->balance = weight_of(self, "balancedresource.weight", 1);
    weights->node_affinity = weight_of(self, "nodeaffinity.weight", 2);
    weights->taints = weight_of(self, "tainttoleration.weight", 3);
    weights->images = weight_of(self, "imagelocality.weight", 1);
    return weights;
}

static void nodeorder_local_score(struct instance *self, const struct shape *shape,
                                  struct span span, struct scores scores)
{
    const struct nodeorder *weights = self->settings;
    const struct fixed_scores *fixed = fixed_scores_get(self, shape->constraints);
    double untainted = 100 * weights->taints;

    score_least_requested(self->cycle, shape, weights->least_requested, span, scores.batch);
    score_most_requested(self->cycle, shape, weights->most_requested, span, scores.batch);
    score_balance(self->cycle, shape, weights->balance, span, scores.batch);
    for (uint32_t i = 0; i < span.count; i++)
        scores.batch[i] += untainted;
    for (uint32_t i = 0; fixed->any_image && i < span.count; i++)
        scores.node[i] += weights->images * fixed->nodes[span.first + i].images;
}

static bool nodeorder_scores(struct instance *self, const struct task *task)
{
    const struct nodeorder *weights = self->settings;
    const struct fixed_scores *fixed = fixed_scores_get(self, task->pod.shape->constraints);

    return (weights->node_affinity != 0 && (fixed->any_preference || fixed->invalid)) ||
           (weights->taints != 0 && fixed->any_taint);
}

static double scaled(int64_t value, int64_t highest)
{
    int64_t percent = highest > 0 ? 100 * value / highest : 0;

    return (double)percent;
}

static bool score_fixed(struct instance *self, const struct task *task,
                        const struct node_list *nodes, double *sums)
{
    const struct nodeorder *weights = self->settings;
    const struct fixed_scores *fixed = fixed_scores_get(self, task->pod.shape->constraints);
    struct fixed_score highest = {0};

    if (!fixed->any_preference && !fixed->any_taint)
        return !fixed->invalid || weights->node_affinity == 0;
    ARRAY_EACH (node, nodes) {
        highest.preference = MAXIMUM(highest.preference, fixed->nodes[(*node)->index].preference);
        highest.taints = MAXIMUM(highest.taints, fixed->nodes[(*node)->index].taints);
    }
    for (uint32_t i = 0; i < nodes->count; i++) {
        const struct fixed_score *raw = &fixed->nodes[nodes->items[i]->index];

        sums[i] += weights->node_affinity * scaled(raw->preference, highest.preference) -
                   weights->taints * scaled(raw->taints, highest.taints);
    }
    return !fixed->invalid || weights->node_affinity == 0;
}

static bool nodeorder_score(struct instance *self, const struct task *task,
                            const struct node_list *nodes, struct scores scores)
{
    return score_fixed(self, task, nodes, scores.batch);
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
    .drop_cache = fixed_scores_drop,
    .local_score = nodeorder_local_score,
    .scores = nodeorder_scores,
    .score = nodeorder_score,
};

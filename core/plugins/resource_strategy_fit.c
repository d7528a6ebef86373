/* resource_strategy_fit.c - packs some resources and spreads others, and keeps pods that need no
 * scarce resource from stranding it. */
#include "core/base/text.h"
#include "core/json/json_read.h"
#include "core/plugins/nodes/packing.h"
#include "core/plugins/nodes/strategy_conf.h"

#define TYPE_ANNOTATION "volcano.sh/resource-strategy-scoring-type"
#define WEIGHT_ANNOTATION "volcano.sh/resource-strategy-weight"

/* A local filter has a bit for each. Any further resources share the last. */
enum {
    COMPLAINT_LIMIT = 8
};

static void strategy_check(const struct doc *arguments, struct checker *checker)
{
    (void)strategy_conf_read(checker->arena, arguments, checker);
}

static void *strategy_configure(struct instance *self)
{
    struct strategy_conf *conf = ARENA_NEW(&self->arena, struct strategy_conf);
    struct complaint *complaints = ARENA_ARRAY(&self->arena, struct complaint, COMPLAINT_LIMIT + 1);

    *conf = strategy_conf_read(&self->arena, self->arguments, NULL);
    for (uint32_t i = 0; i < MINIMUM(conf->proportions.count, COMPLAINT_LIMIT); i++)
        complaints[i] = (struct complaint){COMPLAINT_UNRESOLVABLE, "proportional",
                                           arena_printf(&self->arena,
                                                        "proportional of resource %s check failed",
                                                        conf->proportions.items[i].name)};
    self->local_complaints = complaints;
    return conf;
}

/* NO_DIMENSION for cpu and memory, which are what a proportion keeps idle. */
static uint32_t scalar_dimension(const struct cycle *cycle, const char *name)
{
    uint32_t dimension = dimension_find(&cycle->model->dimensions, name);

    return dimension == DIMENSION_CPU || dimension == DIMENSION_MEMORY ? NO_DIMENSION : dimension;
}

static bool node_lists(const struct node *node, uint32_t dimension)
{
    ARRAY_EACH (amount, &node->machine.allocatable)
        if (amount->dimension == dimension)
            return true;
    return false;
}

static void keep_proportion(struct cycle *cycle, const struct proportion *proportion,
                            const struct shape *shape, struct span span, uint8_t bit,
                            uint8_t *complaints)
{
    uint32_t dimension = scalar_dimension(cycle, proportion->name);

    if (dimension == NO_DIMENSION)
        return;

    const double *units = columns_get(cycle->columns, dimension)->idle;
    const double *cpu = columns_get(cycle->columns, DIMENSION_CPU)->idle;
    const double *memory = columns_get(cycle->columns, DIMENSION_MEMORY)->idle;
    double cpu_request = (double)amounts_get(&shape->request, DIMENSION_CPU);
    double memory_request = (double)amounts_get(&shape->request, DIMENSION_MEMORY);
    for (uint32_t at = 0; at < span.count; at++) {
        uint32_t i = span_index(span, at);

        if ((cpu[i] - cpu_request < units[i] * proportion->cores ||
             memory[i] - memory_request < units[i] * proportion->gigabytes * 1000 * 1000) &&
            node_lists(cycle->columns->nodes.items[i], dimension))
            complaints[at] |= bit;
    }
}

static bool strategy_reads_request(struct instance *self, const struct shape *shape)
{
    (void)shape;
    return ((const struct strategy_conf *)self->settings)->proportions.count;
}

static void strategy_filter(struct instance *self, const struct shape *shape, struct span span,
                            uint8_t *complaints)
{
    const struct strategy_conf *conf = self->settings;

    ARRAY_EACH (proportion, &conf->proportions)
        if (amounts_get(&shape->request, scalar_dimension(self->cycle, proportion->name)) > 0)
            return;
    for (uint32_t i = 0; i < conf->proportions.count; i++)
        keep_proportion(self->cycle, &conf->proportions.items[i], shape, span,
                        (uint8_t)(1U << MINIMUM(i, COMPLAINT_LIMIT - 1)), complaints);
}

static bool conf_rules(const void *conf, const char *resource, struct packing_rule *rule)
{
    const struct strategy *strategy = strategy_for(conf, resource);

    if (strategy)
        *rule = (struct packing_rule){(double)strategy->weight, !strategy->packs};
    return strategy;
}

/* What a pod's annotations ask for. */
struct own_strategy {
    bool packs;
    struct doc weights;
};

static bool own_rules(const void *context, const char *resource, struct packing_rule *rule)
{
    const struct own_strategy *own = context;
    const struct doc *weight = doc_get(&own->weights, resource);

    *rule = (struct packing_rule){doc_int32(weight, 0), !own->packs};
    return weight;
}

static bool read_own(struct arena *arena, const char *type, const char *weights,
                     struct own_strategy *own)
{
    own->packs = text_equal(type, MOST_ALLOCATED);
    if ((!own->packs && !text_equal(type, LEAST_ALLOCATED)) || !weights ||
        !json_parse_object(arena, weights, &own->weights))
        return false;
    DOC_EACH_MEMBER (member, &own->weights)
        if (member->value.type != DOC_INTEGER && member->value.type != DOC_NULL)
            return false;
    return true;
}

static void score_strategy(struct instance *self, const struct shape *shape, struct span span,
                           double *sums)
{
    const struct strategy_conf *conf = self->settings;
    const char *type = labels_get(shape->scoring_annotations, TYPE_ANNOTATION);
    double scale = 100 * (double)conf->weight;
    struct arena arena = {0};
    struct own_strategy own;

    if (!type || !*type)
        packing_score(self->cycle, shape, conf_rules, conf, scale, span, sums);
    else if (read_own(&arena, type, labels_get(shape->scoring_annotations, WEIGHT_ANNOTATION),
                      &own))
        packing_score(self->cycle, shape, own_rules, &own, scale, span, sums);
    arena_deinit(&arena);
}

static double scarcity_score(const struct cycle *cycle, const struct strategy_conf *conf,
                             const struct shape *shape, const struct node *node)
{
    const struct amounts *allocatable = &node->machine.allocatable;
    int64_t present = 0;

    ARRAY_EACH (amount, &shape->request)
        if (amount->value && !amounts_get(allocatable, amount->dimension))
            return 0;
    ARRAY_EACH (scarce, &conf->scarce)
        if (amounts_get(allocatable, dimension_find(&cycle->model->dimensions, scarce->name)) > 0)
            present += scarce->weight;
    return (1 - (double)present / (double)conf->scarce_total) * (double)(100 * conf->scarce_weight);
}

static void strategy_score(struct instance *self, const struct shape *shape, struct span span,
                           struct scores scores)
{
    const struct strategy_conf *conf = self->settings;
    const struct cycle *cycle = self->cycle;

    if (conf->weight)
        score_strategy(self, shape, span, scores.node);
    for (uint32_t i = 0; conf->scarce_weight && i < span.count; i++)
        scores.node[i] +=
            scarcity_score(cycle, conf, shape, cycle->columns->nodes.items[span_index(span, i)]);
}

const struct plugin resource_strategy_fit_plugin = {
    .name = "resource-strategy-fit",
    .arguments = (const struct argument[]){{"resourceStrategyFitWeight", ARGUMENT_OTHER},
                                           {"resources", ARGUMENT_OTHER},
                                           {"sra", ARGUMENT_OTHER},
                                           {"proportional", ARGUMENT_OTHER},
                                           {0}},
    .check = strategy_check,
    .configure = strategy_configure,
    .reads_request = strategy_reads_request,
    .local_filter = strategy_filter,
    .local_score = strategy_score,
};

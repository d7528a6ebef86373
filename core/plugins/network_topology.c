/* network_topology.c - keeps a job's pods close together in the network, and packs the domains so
 * that whole ones stay free. */
#include "core/cycle/reach.h"
#include "core/plugins/nodes/weights.h"

struct network_settings {
    double scale;
    struct weights weights;
    bool packs_plain_pods;
    double fading;
    int64_t eviction_domains;
};

/* One domain's sums over its nodes when the cycle opened, by dimension. */
struct domain_room {
    struct column sums;
    struct tally placed; /* What the cycle has added to `used` since. */
};

struct network {
    const struct domains *domains;
    uint32_t width;
    double *weights; /* By dimension. */
    struct domain_room *rooms;
    double *tier_weights; /* From the lowest tier up. */
    double tier_weight_total;
    double *scratch; /* One for each domain. */
};

static int64_t unless_negative(const struct doc *arguments, const char *name, int64_t otherwise)
{
    int64_t value = argument_integer(arguments, name, otherwise);

    return value < 0 ? otherwise : value;
}

static void *network_configure(struct instance *self)
{
    struct network_settings *settings = ARENA_NEW(&self->arena, struct network_settings);
    double fading = argument_real(self->arguments, "hypernode.binpack.normal-pod.fading", -1);
    int64_t eviction_domains =
        argument_integer(self->arguments, "hypernode.gradient.evict.max-hypernodes", 0);

    settings->scale = 100 * (double)unless_negative(self->arguments, "weight", 1);
    settings->weights = weights_read(&self->arena, self->arguments, "hypernode.binpack.");
    settings->packs_plain_pods =
        argument_boolean(self->arguments, "hypernode.binpack.normal-pod.enable", true);
    settings->fading = fading >= 0 ? fading : 0.8;
    settings->eviction_domains = eviction_domains > 0 ? eviction_domains : 8;
    return settings;
}

/* By repeated squaring, which every machine rounds alike. */
static double power(double base, int32_t exponent)
{
    double result = 1;

    for (int32_t rest = abs(exponent); rest; rest /= 2) {
        result *= rest % 2 ? base : 1;
        base *= base;
    }
    return exponent < 0 ? 1 / result : result;
}

static void sum_room(struct cycle *cycle, struct network *network, const struct domain *domain)
{
    struct column *sums = &network->rooms[domain->index].sums;
    double *room = ARENA_ARRAY(cycle->arena, double, 4 * (size_t)network->width);

    *sums = (struct column){room, room + network->width, room + 2 * (size_t)network->width,
                            room + 3 * (size_t)network->width};
    for (uint32_t dimension = 0; dimension < network->width; dimension++) {
        const struct column *column = columns_get(cycle->columns, dimension);
        double allocatable = 0, used = 0, idle = 0, future = 0;

        ARRAY_EACH (node, &domain->nodes) {
            allocatable += column->allocatable[(*node)->index];
            used += column->used[(*node)->index];
            idle += column->idle[(*node)->index];
            future += column->future[(*node)->index];
        }
        sums->allocatable[dimension] = allocatable;
        sums->used[dimension] = used;
        sums->idle[dimension] = idle;
        sums->future[dimension] = future;
    }
}

static void *network_open(struct instance *self)
{
    const struct network_settings *settings = self->settings;
    struct cycle *cycle = self->cycle;

    if (!any_task_may_need_a_node(cycle))
        return NULL;

    const struct domains *domains = domains_get(cycle->model);
    struct network *network = ARENA_NEW(cycle->arena, struct network);
    network->domains = domains;
    network->width = cycle->model->dimensions.names.count;
    network->weights = ARENA_ARRAY(cycle->arena, double, network->width);
    network->rooms = ARENA_ARRAY(cycle->arena, struct domain_room, domains->all.count);
    network->scratch = ARENA_ARRAY(cycle->arena, double, domains->all.count);
    network->tier_weights = ARENA_ARRAY(cycle->arena, double, (size_t)domains->root->tier + 1);
    for (uint32_t dimension = 0; dimension < network->width; dimension++) {
        const struct weight *weight =
            weights_find(&settings->weights, cycle->model->dimensions.names.items[dimension]);

        network->weights[dimension] = weight ? weight->value : -1;
    }
    ARRAY_EACH (domain, &domains->all)
        sum_room(cycle, network, *domain);
    for (int32_t tier = domains->lowest_tier; tier <= domains->root->tier; tier++)
        network->tier_weight_total += network->tier_weights[tier] =
            power(settings->fading, tier - 1);
    return network;
}

static void count_task(struct instance *self, const struct task *task, const struct node *node,
                       int times)
{
    struct network *network = self->state;

    if (network && node && node->index != NOT_LISTED)
        ARRAY_EACH (domain, &network->domains->of_node[node->index])
            tally_add(self->cycle->arena, &network->rooms[(*domain)->index].placed,
                      task_request(task), times);
}

static bool network_placed(struct instance *self, const struct task *task, const struct node *node)
{
    count_task(self, task, node, 1);
    return true;
}

static void network_removed(struct instance *self, const struct task *task, const struct node *node)
{
    count_task(self, task, node, -1);
}

/* Domains to try. */

static bool covers(const struct network *network, const double *room, const struct tally *need)
{
    for (uint32_t dimension = 0; dimension < need->width && dimension < network->width; dimension++)
        if (tally_real(need, dimension) > room[dimension] &&
            (dimension <= DIMENSION_MEMORY || need->values[dimension]))
            return false;
    return true;
}

static bool is_promising(const struct network *network, const struct domain_query *query,
                         const struct domain *domain)
{
    const struct column *sums = &network->rooms[domain->index].sums;

    if (domain->tier > query->reach->tier || query->reach->anchor)
        return domain->tier <= query->reach->tier;
    if (query->for_eviction)
        return covers(network, sums->allocatable, &query->need);
    return covers(network, sums->idle, &query->need) || covers(network, sums->future, &query->need);
}

/* What is already placed must stay in one domain with what is added. */
static const struct domain *search_root(const struct domain_query *query)
{
    const struct domain *widest = query->reach->anchor;

    if (!widest || widest->tier > query->reach->tier)
        return widest ? NULL : query->within;
    while (widest->parent && widest->parent->tier <= query->reach->tier)
        widest = widest->parent;

    const struct domain *common = domain_common(widest, query->within);
    return common == widest ? query->within : (common == query->within ? widest : NULL);
}

static struct domain_list network_domains(struct instance *self, const struct domain_query *query)
{
    const struct network_settings *settings = self->settings;
    const struct domain *root = search_root(query);
    struct domain_list found = {0};
    struct domain_list widest_first = {0};

    for (uint32_t i = 0; root && i < root->subtree.count; i++)
        if (is_promising(self->state, query, root->subtree.items[i]))
            ARENA_PUSH(self->cycle->arena, &found, root->subtree.items[i]);
    if (!query->for_eviction)
        return found;
    /* A tier is offered whole, or the domains that come last by name would never be. */
    for (uint32_t end = found.count, start = end;
         end && widest_first.count < settings->eviction_domains; end = start) {
        while (start && found.items[start - 1]->tier == found.items[end - 1]->tier)
            start--;
        for (uint32_t i = start; i < end; i++)
            ARENA_PUSH(self->cycle->arena, &widest_first, found.items[i]);
    }
    return widest_first;
}

/* Scores. */

/* How full the request would leave the domain, from 0 to 1; 0 if it would overflow. */
static double fullness(const struct instance *self, const struct domain *domain,
                       const struct tally *request)
{
    const struct network *network = self->state;
    const struct domain_room *room = &network->rooms[domain->index];
    double total = 0;
    double weights = 0;

    ARRAY_EACH (dimension, &self->cycle->model->dimensions.order) {
        if (!tally_get(request, *dimension) || network->weights[*dimension] < 0)
            continue;

        double used = room->sums.used[*dimension] + tally_real(&room->placed, *dimension) +
                      tally_real(request, *dimension);
        if (used > room->sums.allocatable[*dimension])
            return 0;
        total += network->weights[*dimension] * (used / room->sums.allocatable[*dimension]);
        weights += network->weights[*dimension];
    }
    return weights > 0 ? total / weights : 0;
}

static double share_within(const struct network *network, const struct job *job,
                           const struct sub_job *sub_job, const struct domain *domain)
{
    int32_t located = 0;

    if (sub_job->members.total == sub_job->members.by_status[TASK_PENDING])
        return 0;
    ARRAY_EACH (task, &job->tasks)
        located +=
            (*task)->sub_job == sub_job && domain_holds(network->domains, domain, (*task)->at.node);
    return (double)located / sub_job->members.total;
}

static struct domain_score network_domain_score(struct instance *self, const struct job *job,
                                                const struct sub_job *sub_job,
                                                const struct tally *request,
                                                const struct domain *domain)
{
    const struct network_settings *settings = self->settings;
    double base = fullness(self, domain, request);

    return (struct domain_score){settings->scale * base,
                                 settings->scale *
                                     (base + share_within(self->state, job, sub_job, domain))};
}

static double nearness(const struct domains *domains, const struct domain *leaf,
                       const struct domain *anchor)
{
    int32_t highest = domains->root->tier;

    if (!leaf || leaf == anchor || highest == domains->lowest_tier)
        return leaf ? 1 : 0;
    return (double)(highest - domain_common(leaf, anchor)->tier) / (highest - domains->lowest_tier);
}

/* Nearness to the rest of the sub-job. Among the nearest, the leaf with more of it wins. */
static void score_nearness(struct instance *self, const struct task *task,
                           const struct node_list *nodes, double *sums)
{
    const struct network_settings *settings = self->settings;
    const struct network *network = self->state;
    const struct domains *domains = network->domains;
    const struct domain *anchor = task->sub_job->reach.running_anchor;
    double best = -1;
    uint32_t tied = 0;

    ARRAY_EACH (node, nodes) {
        const struct domain *leaf = domains_leaf(domains, *node);
        double score = nearness(domains, leaf, anchor);

        tied = score > best ? 1 : tied + (score == best);
        best = MAXIMUM(best, score);
        if (leaf)
            network->scratch[leaf->index] = -1;
    }
    for (uint32_t i = 0; i < nodes->count; i++) {
        const struct domain *leaf = domains_leaf(domains, nodes->items[i]);
        double score = nearness(domains, leaf, anchor);

        if (leaf && tied > 1 && score == best) {
            if (network->scratch[leaf->index] < 0)
                network->scratch[leaf->index] =
                    share_within(network, task->job, task->sub_job, leaf);
            score += network->scratch[leaf->index];
        }
        sums[i] += settings->scale * score;
    }
}

/* A tier at which the node is in no domain counts as full, so such nodes are used first. */
static void score_packing(struct instance *self, const struct task *task,
                          const struct node_list *nodes, double *sums)
{
    const struct network_settings *settings = self->settings;
    const struct network *network = self->state;
    const struct domains *domains = network->domains;
    struct tally request = {0};

    tally_add(NULL, &request, task_request(task), 1);
    ARRAY_EACH (domain, &domains->all)
        network->scratch[(*domain)->index] = fullness(self, *domain, &request);
    tally_deinit(&request);
    for (uint32_t i = 0; i < nodes->count; i++) {
        const struct domain *const *interner = domains->of_node[nodes->items[i]->index].items;
        double total = 0;

        for (int32_t tier = domains->lowest_tier; tier <= domains->root->tier; tier++) {
            while ((*interner)->tier < tier)
                interner++;
            total += network->tier_weights[tier] *
                     ((*interner)->tier == tier ? network->scratch[(*interner)->index] : 1);
        }
        sums[i] += settings->scale * (total / network->tier_weight_total);
    }
}

static bool network_scores(struct instance *self, const struct task *task)
{
    const struct network_settings *settings = self->settings;
    const struct network *network = self->state;

    if (!network || network->domains->all.count == 1)
        return false;
    if (task->sub_job->reach.specified)
        return task->sub_job->reach.running_anchor;
    return settings->packs_plain_pods && network->tier_weight_total > 0 &&
           network->tier_weight_total < 1e300;
}

static bool network_score(struct instance *self, const struct task *task,
                          const struct candidates *group, struct scores scores)
{
    if (task->sub_job->reach.specified)
        score_nearness(self, task, &group->nodes, scores.batch);
    else
        score_packing(self, task, &group->nodes, scores.batch);
    return true;
}

static const struct argument ARGUMENTS[] = {
    {"weight", ARGUMENT_INTEGER},
    {"hypernode.binpack.cpu", ARGUMENT_INTEGER},
    {"hypernode.binpack.memory", ARGUMENT_INTEGER},
    {"hypernode.binpack.resources", ARGUMENT_TEXT},
    {"hypernode.binpack.resources.", ARGUMENT_INTEGER},
    {"hypernode.binpack.normal-pod.enable", ARGUMENT_BOOLEAN},
    {"hypernode.binpack.normal-pod.fading", ARGUMENT_REAL},
    {"hypernode.gradient.evict.max-hypernodes", ARGUMENT_INTEGER},
    {0},
};

const struct plugin network_topology_plugin = {
    .name = "network-topology-aware",
    .arguments = ARGUMENTS,
    .configure = network_configure,
    .open = network_open,
    .placed = network_placed,
    .removed = network_removed,
    .domains = network_domains,
    .domain_score = network_domain_score,
    .scores = network_scores,
    .score = network_score,
};

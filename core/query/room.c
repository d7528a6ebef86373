#include "core/query/room.h"

#include <math.h>

#include "core/search/inspect.h"

static double free_on(struct cycle *cycle, const struct node *node, uint32_t dimension)
{
    const double future = columns_get(cycle->columns, dimension)->future[node->index];

    return MAXIMUM(future, 0);
}

static struct doc count_refusals(struct arena *arena, const struct cycle *cycle,
                                 const struct node_verdicts *verdicts)
{
    struct doc refusals = DOC_EMPTY_LIST;

    ARRAY_EACH (verdict, verdicts) {
        const struct complaint *complaint = verdict->complaint;

        if (verdict->rank != RANK_REFUSED)
            continue;

        struct doc *row =
            row_for(arena, &refusals, "message",
                    complaint ? complaint->text
                              : arena_printf(arena, "Insufficient %s",
                                             resource_name(cycle, verdict->short_of->dimension)));

        put_text(arena, row, "filter", complaint ? complaint->filter : "room");
        put_more(arena, row, "nodes", 1);
    }
    rows_rank(&refusals, "nodes", UINT32_MAX);
    return refusals;
}

/* A node that is too small for the pod even when empty is no miss at all. */
#define HOPELESS_DISTANCE 1000

/* A complaint counts as much as the whole of one resource, or of two if no eviction could cure it,
 * and each shortage as the part that is missing. */
static double distance_of(struct cycle *cycle, const struct task *task,
                          const struct node_verdict *verdict)
{
    const struct complaint *complaint = verdict->complaint;
    double distance = !complaint ? 0 : complaint->grade == COMPLAINT_RESOLVABLE ? 1 : 2;

    ARRAY_EACH (amount, task_request(task)) {
        const double needed = (double)amount->value;
        const double size =
            (double)amounts_get(&verdict->node->machine.allocatable, amount->dimension);

        if (needed <= 0)
            continue;
        distance += MAXIMUM(needed - free_on(cycle, verdict->node, amount->dimension), 0) / needed;
        distance += size < needed ? HOPELESS_DISTANCE * (size > 0 ? 1 : 2) : 0;
    }
    return distance;
}

/* The pod of another group that has the most of a resource on the node, or NULL. */
static const struct task *largest_holder(const struct node *node, const struct task *task,
                                         uint32_t dimension)
{
    const struct task *largest = NULL;
    int64_t most = 0;

    ARRAY_EACH (other, &node->tasks) {
        const int64_t held = amounts_get(task_request(*other), dimension);

        if ((*other)->job != task->job &&
            (held > most || (held == most && largest && task_name_order(other, &largest) < 0))) {
            largest = *other;
            most = held;
        }
    }
    return largest;
}

static struct doc describe_miss(struct arena *arena, struct cycle *cycle, const struct task *task,
                                const struct node_verdict *verdict)
{
    struct amount *missing = ARENA_ARRAY(arena, struct amount, task_request(task)->count);
    struct amounts lacks = {missing, 0};
    struct doc row = DOC_EMPTY_MAP;

    ARRAY_EACH (amount, task_request(task)) {
        const double gap = (double)amount->value - free_on(cycle, verdict->node, amount->dimension);

        if (gap > 0)
            missing[lacks.count++] = (struct amount){amount->dimension, saturate((int128)gap)};
    }

    const char *text = amounts_text(arena, cycle, &lacks);
    const struct task *holder =
        lacks.count ? largest_holder(verdict->node, task, missing[lacks.count - 1].dimension)
                    : NULL;

    put_text(arena, &row, "node", verdict->node->name);
    put_text(arena, &row, "lacks", *text || !lacks.count ? text : "room for another pod");
    put_text(arena, &row, "message", verdict->complaint ? verdict->complaint->text : NULL);
    /* Groups have a table of their own. */
    if (holder && !task_is_in_cycle(holder))
        put_text(arena, &row, "held_by", task_key(arena, holder));
    return row;
}

/* Hopeless nodes are listed only if there are no others. */
static struct doc nearest_misses(struct arena *arena, struct cycle *cycle, const struct task *task,
                                 const struct node_verdicts *verdicts)
{
    const struct node_verdict *nearest[SHORTLIST + 1];
    double distances[SHORTLIST + 1];
    struct doc misses = DOC_EMPTY_LIST;
    uint32_t count = 0;

    ARRAY_EACH (verdict, verdicts) {
        if (verdict->rank != RANK_REFUSED)
            continue;

        const double distance = distance_of(cycle, task, verdict);
        uint32_t place = count;

        for (; place && distances[place - 1] > distance; place--) {
            nearest[place] = nearest[place - 1];
            distances[place] = distances[place - 1];
        }
        nearest[place] = verdict;
        distances[place] = distance;
        count = MINIMUM(count + 1, SHORTLIST);
    }
    for (uint32_t i = 0; i < count; i++)
        if (floor(distances[i] / HOPELESS_DISTANCE) == floor(distances[0] / HOPELESS_DISTANCE))
            doc_push(arena, &misses, describe_miss(arena, cycle, task, nearest[i]));
    return misses;
}

static struct doc device_lacks(struct arena *arena, struct cycle *cycle, const struct task *task,
                               const struct doc *misses)
{
    struct doc rows = DOC_EMPTY_LIST;

    DOC_EACH_ITEM (miss, misses) {
        const struct node *node = model_node(cycle->model, doc_text(doc_get(miss, "node")));
        const struct text_list sentences = inspect_details(task, node, arena);

        ARRAY_EACH (sentence, &sentences) {
            struct doc *row = doc_push(arena, &rows, DOC_EMPTY_MAP);

            put_text(arena, row, "node", node->name);
            put_text(arena, row, "message", *sentence);
        }
    }
    return rows;
}

static struct doc free_amounts(struct arena *arena, struct cycle *cycle, const struct task *task)
{
    struct doc rows = DOC_EMPTY_LIST;
    struct node_list suitable = {0};

    ARRAY_EACH (node, &cycle->columns->nodes)
        if (!fixed_complaint(cycle, task, *node))
            ARRAY_PUSH(&suitable, *node);
    ARRAY_EACH (amount, task_request(task)) {
        double total = 0;
        double most = 0;

        if (amount->value <= 0 || amount->dimension == DIMENSION_PODS || !suitable.count)
            continue;
        ARRAY_EACH (node, &suitable) {
            total += free_on(cycle, *node, amount->dimension);
            most = MAXIMUM(most, free_on(cycle, *node, amount->dimension));
        }

        struct doc *row = doc_push(arena, &rows, DOC_EMPTY_MAP);

        put_text(arena, row, "resource", resource_name(cycle, amount->dimension));
        put_amount(arena, row, "needed", cycle, amount->dimension, (double)amount->value);
        put_amount(arena, row, "total", cycle, amount->dimension, total);
        put_amount(arena, row, "most_on_a_node", cycle, amount->dimension, most);
    }
    ARRAY_DEINIT(&suitable);
    return rows;
}

struct doc room_survey(struct arena *arena, struct cycle *cycle, const struct task *task)
{
    const struct node_verdicts verdicts = inspect_nodes(cycle, task, arena);
    const struct doc misses = nearest_misses(arena, cycle, task, &verdicts);
    struct doc survey = DOC_EMPTY_MAP;

    put_text(arena, &survey, "pod", task_name(task));
    put_text(arena, &survey, "request", amounts_text(arena, cycle, task_request(task)));
    put_integer(arena, &survey, "placed", members_count(&task->job->members, COUNTED_PROMISED));
    put_integer(arena, &survey, "minimum", task->job->group.minimum);
    put_integer(arena, &survey, "count", verdicts.count);
    put_list(arena, &survey, "refusals", count_refusals(arena, cycle, &verdicts));
    put_list(arena, &survey, "nearest", misses);
    put_list(arena, &survey, "devices", device_lacks(arena, cycle, task, &misses));
    put_list(arena, &survey, "free", free_amounts(arena, cycle, task));
    return survey;
}

static double free_in(struct cycle *cycle, const struct domain *domain, uint32_t dimension)
{
    double total = 0;

    ARRAY_EACH (node, &domain->nodes)
        total += free_on(cycle, *node, dimension);
    return total;
}

static const char *why_untried(struct arena *arena, struct cycle *cycle, const struct job *job,
                               const struct domain *domain)
{
    ARRAY_EACH (dimension, &cycle->model->dimensions.order) {
        const char *resource = resource_name(cycle, *dimension);
        const double wanted = tally_real(&job->pending, *dimension);
        const double total = wanted > 0 ? free_in(cycle, domain, *dimension) : 0;

        if (total < wanted)
            return arena_printf(arena, "not tried: %s %s free in all, and the waiting pods need %s",
                                reason_amount(resource, dimension_milli(*dimension, total)).text,
                                resource,
                                reason_amount(resource, dimension_milli(*dimension, wanted)).text);
    }
    return "not tried";
}

void room_add_untried_domains(struct arena *arena, struct cycle *cycle, const struct job *job,
                              int64_t tier, struct doc *domains)
{
    const struct domains *tree = domains_get(cycle->model);

    ARRAY_EACH (entry, &tree->all) {
        const struct domain *domain = *entry;

        if (domain == tree->root || domain->tier > tier ||
            doc_find(domains, "domain", domain->name))
            continue;

        struct doc *row = row_for(arena, domains, "domain", domain->name);

        put_integer(arena, row, "tier", domain->tier);
        put_text(arena, row, "message", why_untried(arena, cycle, job, domain));
    }
}

/* How many such pods it could take: when empty, or as it is. */
static double pods_that_fit(struct cycle *cycle, const struct task *task, const struct node *node,
                            bool empty)
{
    double fewest = INFINITY;

    ARRAY_EACH (amount, task_request(task)) {
        const double room = empty
                                ? (double)amounts_get(&node->machine.allocatable, amount->dimension)
                                : free_on(cycle, node, amount->dimension);

        if (amount->value > 0)
            fewest = fmin(fewest, floor(room / (double)amount->value));
    }
    return fewest;
}

/* A group that must stay together is best helped where it has the most room already. */
static double *room_by_domain(struct cycle *cycle, const struct task *task,
                              const struct domains *tree)
{
    double *room = NEW_ARRAY(double, tree->all.count);

    ARRAY_EACH (node, &cycle->columns->nodes) {
        const struct domain *leaf = domains_leaf(tree, *node);

        if (leaf)
            room[leaf->index] += pods_that_fit(cycle, task, *node, false);
    }
    return room;
}

/* Whether an empty copy of the node would still be refused, for its own sake or its devices'. */
static bool never_suits(struct cycle *cycle, const struct task *task, struct node *node)
{
    const struct complaint *complaint =
        task->pod.claims.count ? node_complaint(cycle, task, node) : NULL;

    return fixed_complaint(cycle, task, node) ||
           (complaint && complaint->grade != COMPLAINT_RESOLVABLE);
}

const struct node *room_best_template(struct cycle *cycle, const struct task *task,
                                      uint32_t dimension)
{
    const struct domains *tree =
        task && job_has_topology(task->job) ? domains_get(cycle->model) : NULL;
    double *room = tree ? room_by_domain(cycle, task, tree) : NULL;
    const struct node *best = NULL;
    double best_size = 0;
    double best_room = 0;

    ARRAY_EACH (entry, &cycle->columns->nodes) {
        const struct node *node = *entry;
        const struct domain *leaf = tree ? domains_leaf(tree, node) : NULL;
        const double nearby = leaf ? room[leaf->index] : 0;
        const double size = task ? pods_that_fit(cycle, task, node, true)
                                 : (double)amounts_get(&node->machine.allocatable, dimension);

        if (size <= 0 || size < best_size || (size == best_size && nearby <= best_room) ||
            (task ? never_suits(cycle, task, *entry) : node->machine.cordoned))
            continue;
        best = node;
        best_size = size;
        best_room = nearby;
    }
    free(room);
    return best;
}

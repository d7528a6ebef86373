#include "core/search/diagnosis.h"

#include "core/base/text.h"

/* An extender can word each complaint differently; a reason need not carry them all. */
enum {
    DISTINCT_COMPLAINTS = 16
};

struct counted_complaint {
    const struct complaint *complaint;
    int64_t nodes;
};

/* How one dimension of the request fares on the nodes that pass the fixed filters. */
struct shortage {
    struct amount amount;
    const double *allocatable;
    const double *free;
    int64_t first_short_on; /* Of all nodes: those where it is the first to be short. */
    int64_t short_on;
    int64_t too_small_on;
    double largest;
    double most_free; /* On a node where nothing else is short. */
    double total_free;
};

/* How near a node that fails a fixed filter is to taking the pod, as bits. The pod's own selector
 * says which nodes it is meant for, so what refuses those is the real obstacle. */
enum {
    NEAR_HAS_ROOM = 1,
    NEAR_LARGE_ENOUGH = 2,
    NEAR_SELECTED = 4,
    NEAREST = 7,
};

struct node_tally {
    struct shortage *shortages;
    uint32_t shortage_count;
    struct counted_complaint complaints[DISTINCT_COMPLAINTS]; /* Of nodes that have room. */
    uint32_t complaint_count;
    int64_t suitable; /* Nodes that pass the fixed filters. */
    int64_t large_enough;
    bool any_has_room;               /* Of those that are suitable. */
    const struct complaint *blocker; /* Of the first suitable node with room. */
    const struct complaint
        *unsuitable; /* Of the other node that comes nearest; the first of equals. */
    unsigned nearness;
    const struct complaint *large_unsuitable; /* The same, among those that are large enough. */
    unsigned large_nearness;
};

const struct complaint *local_complaint(struct instance *self, const struct task *task,
                                        const struct node *node)
{
    const struct complaint *gravest = NULL;
    uint8_t bits = 0;

    if (self->plugin->local_filter)
        self->plugin->local_filter(self, task->pod.shape, span_of_one(node->index), &bits);
    for (const struct complaint *complaint = self->local_complaints; bits; bits >>= 1, complaint++)
        if ((bits & 1) && (!gravest || complaint->grade > gravest->grade))
            gravest = complaint;
    return gravest;
}

static void count_complaint(struct node_tally *tally, const struct complaint *complaint)
{
    uint32_t at = 0;

    while (at < tally->complaint_count && tally->complaints[at].complaint != complaint &&
           !text_equal(tally->complaints[at].complaint->text, complaint->text))
        at++;
    if (at == DISTINCT_COMPLAINTS)
        return;
    if (at == tally->complaint_count)
        tally->complaints[tally->complaint_count++] = (struct counted_complaint){complaint, 0};
    tally->complaints[at].nodes++;
}

/* Returns how many dimensions are short on the node. */
static uint32_t tally_room(struct node_tally *tally, uint32_t index, bool suitable)
{
    uint32_t short_count = 0;
    bool large_enough = true;

    for (uint32_t i = 0; i < tally->shortage_count; i++) {
        struct shortage *shortage = &tally->shortages[i];

        if (shortage->free[index] < (double)shortage->amount.value && !short_count++)
            shortage->first_short_on++;
    }
    for (uint32_t i = 0; suitable && i < tally->shortage_count; i++) {
        struct shortage *shortage = &tally->shortages[i];
        double free = shortage->free[index];
        bool is_short = free < (double)shortage->amount.value;
        bool too_small = shortage->allocatable[index] < (double)shortage->amount.value;

        shortage->short_on += is_short;
        shortage->too_small_on += too_small;
        shortage->largest = MAXIMUM(shortage->largest, shortage->allocatable[index]);
        shortage->total_free += MAXIMUM(free, 0);
        if (short_count == is_short)
            shortage->most_free = MAXIMUM(shortage->most_free, free);
        large_enough &= !too_small;
    }
    tally->suitable += suitable;
    tally->large_enough += suitable && large_enough;
    return short_count;
}

static const struct complaint *any_local_complaint(const struct task *task, const struct node *node)
{
    EACH_PARTICIPANT (job_policy(task->job), HOOK_FILTER) {
        const struct complaint *complaint = local_complaint(self, task, node);

        if (complaint)
            return complaint;
    }
    return NULL;
}

static void consider_unsuitable(const struct cycle *cycle, struct node_tally *tally,
                                const struct task *task, const struct node *node, bool has_room)
{
    unsigned nearness = NEAR_LARGE_ENOUGH | (has_room ? NEAR_HAS_ROOM : 0);

    if (tally->nearness == NEAREST)
        return;
    for (uint32_t i = 0; i < tally->shortage_count; i++)
        if (tally->shortages[i].allocatable[node->index] < (double)tally->shortages[i].amount.value)
            nearness = 0;
    if (constraints_select(task->pod.shape->constraints, node->machine.labels, node->name))
        nearness |= NEAR_SELECTED;
    if (nearness & NEAR_LARGE_ENOUGH && nearness > tally->large_nearness) {
        tally->large_nearness = nearness;
        tally->large_unsuitable = fixed_complaint(cycle, task, node);
    }
    if (!tally->unsuitable || nearness > tally->nearness) {
        tally->nearness = nearness;
        tally->unsuitable = fixed_complaint(cycle, task, node);
    }
}

static const char *name_of(const struct cycle *cycle, const struct shortage *shortage)
{
    return cycle->model->dimensions.names.items[shortage->amount.dimension];
}

static struct doc histogram(const struct cycle *cycle, const struct node_tally *tally,
                            struct arena *arena)
{
    struct doc nodes = {0};

    for (uint32_t i = 0; i < tally->shortage_count; i++)
        if (tally->shortages[i].first_short_on)
            doc_add(arena, &nodes,
                    arena_printf(arena, "Insufficient %s", name_of(cycle, &tally->shortages[i])),
                    doc_of_integer(tally->shortages[i].first_short_on));
    for (uint32_t i = 0; i < tally->complaint_count; i++)
        doc_put(arena, &nodes, tally->complaints[i].complaint->text,
                doc_of_integer(tally->complaints[i].nodes));
    return nodes;
}

static struct reason blame_resource(const struct cycle *cycle, const struct node_tally *tally)
{
    bool too_small = !tally->large_enough;
    const struct shortage *worst = tally->shortages;
    const struct shortage *exhausted = NULL;

    for (const struct shortage *at = worst; at < tally->shortages + tally->shortage_count; at++) {
        if (too_small ? at->too_small_on > worst->too_small_on : at->short_on > worst->short_on)
            worst = at;
        if (!too_small && !exhausted && at->total_free < (double)at->amount.value)
            exhausted = at;
    }
    worst = exhausted ? exhausted : worst;

    uint32_t dimension = worst->amount.dimension;
    return (struct reason){
        .code = too_small ? REASON_NODE_TOO_SMALL
                          : (exhausted ? REASON_CLUSTER_FULL : REASON_FRAGMENTATION),
        .resource = name_of(cycle, worst),
        .needed = dimension_milli(dimension, (double)worst->amount.value),
        .available = dimension_milli(dimension, too_small ? worst->largest : worst->most_free),
        .limit = too_small ? 0 : dimension_milli(dimension, worst->total_free),
    };
}

static struct reason conclude(const struct cycle *cycle, const struct node_tally *tally)
{
    const struct complaint *complaint = tally->blocker;

    /* If no node that suits it could ever hold it, the way out is one that does not suit it yet. */
    if (!tally->large_enough)
        complaint = tally->suitable ? tally->large_unsuitable : tally->unsuitable;
    if (complaint)
        return (struct reason){REASON_FILTER, complaint->filter, .detail = complaint->text};
    return tally->suitable ? blame_resource(cycle, tally)
                           : (struct reason){.code = REASON_NO_NODES};
}

static const double *unpromised_idle(struct cycle *cycle, const struct column *column)
{
    uint32_t count = cycle->columns->nodes.count;
    double *free = cycle->model->tasks_in_transit ? ARENA_ARRAY(cycle->arena, double, count) : NULL;

    for (uint32_t i = 0; free && i < count; i++)
        free[i] = MINIMUM(column->idle[i], column->future[i]);
    return free ? free : column->idle;
}

static struct node_tally begin_tally(struct cycle *cycle, const struct search *search)
{
    const struct amounts *request = task_request(search->task);
    struct node_tally tally = {.shortages =
                                   ARENA_ARRAY(cycle->arena, struct shortage, request->count)};

    ARRAY_EACH (amount, request) {
        const struct column *column = columns_get(cycle->columns, amount->dimension);

        if (search->mode == SEARCH_ROOM || amount->dimension == DIMENSION_PODS)
            tally.shortages[tally.shortage_count++] = (struct shortage){
                *amount, column->allocatable,
                .free =
                    search->mode == SEARCH_ROOM ? column->future : unpromised_idle(cycle, column)};
    }
    return tally;
}

enum {
    FEW_NODES =
        32 /* For so few, asking the fixed filters is quicker than looking their answers up. */
};

/* The first, unless the same filter would let another node do once pods have gone from it. */
static const struct complaint *more_telling(const struct complaint *first,
                                            const struct complaint *next)
{
    return !first || (next && next->grade == COMPLAINT_RESOLVABLE && first->grade != next->grade &&
                      text_equal(next->filter, first->filter))
               ? next
               : first;
}

/* Without a ranking, no free filter has been asked. */
static void add_nodes(struct cycle *cycle, struct node_tally *tally, const struct task *task,
                      const struct node_list *nodes, const struct ranking *ranking,
                      const struct complaint *const *complaints)
{
    const bool are_all = nodes == &cycle->columns->nodes;
    uint8_t *fixed = nodes->count > FEW_NODES
                         ? memory_copy(fixed_ranks(cycle, task), cycle->columns->padded_count)
                         : NULL;

    ARRAY_EACH (entry, nodes) {
        const struct node *node = *entry;
        uint32_t index = are_all ? (uint32_t)(entry - nodes->items) : node->index;
        bool suitable = fixed ? fixed[index] != RANK_REFUSED : !fixed_complaint(cycle, task, node);
        bool has_room = !tally_room(tally, index, suitable);
        const struct complaint *complaint = NULL;

        if (suitable && has_room) {
            complaint = ranking && ranking->ranks[index] ? complaints[index]
                                                         : any_local_complaint(task, node);
            tally->blocker = more_telling(tally->blocker, complaint);
            tally->any_has_room = true;
        } else if (!suitable) {
            complaint = has_room ? fixed_complaint(cycle, task, node) : NULL;
            if (!tally->large_enough)
                consider_unsuitable(cycle, tally, task, node, has_room);
        }
        if (has_room && complaint)
            count_complaint(tally, complaint);
    }
    free(fixed);
}

static const struct node_list *nodes_searched(const struct cycle *cycle,
                                              const struct search *search)
{
    return search->within ? search->within : &cycle->columns->nodes;
}

struct node_tally *tally_nodes(struct cycle *cycle, const struct search *search)
{
    struct node_tally tally = begin_tally(cycle, search);

    add_nodes(cycle, &tally, search->task, nodes_searched(cycle, search), NULL, NULL);
    return arena_copy(cycle->arena, &tally, sizeof(tally));
}

/* Of nodes without room, two things depend on their order: which unsuitable one comes nearest,
 * which matters only while none is large enough; and the rounding of sums beyond 2^53. */
const struct roomy_nodes *roomy_nodes_create(struct cycle *cycle, struct task *task,
                                             const struct node_list *roomy,
                                             const struct node_list *others)
{
    const struct roomy_nodes created = {
        candidates_of(roomy, cycle->arena),
        tally_nodes(cycle, &(struct search){task, SEARCH_ROOM, .within = others})};

    ARRAY_EACH (amount, task_request(task))
        if (tally_real(&cycle->columns->total, amount->dimension) >= 0x1p53)
            return NULL;
    return created.others->large_enough ? arena_copy(cycle->arena, &created, sizeof(created))
                                        : NULL;
}

static void adopt_request(struct node_tally *tally, const struct task *task)
{
    for (uint32_t i = 0; i < tally->shortage_count; i++) {
        struct amount *amount = &tally->shortages[i].amount;

        amount->value = amounts_get(task_request(task), amount->dimension);
    }
}

bool tally_finds_no_room(const struct node_tally *tally)
{
    return !tally->any_has_room;
}

bool tally_has_large_enough(const struct node_tally *tally)
{
    return tally->large_enough > 0;
}

struct doc tally_histogram(const struct cycle *cycle, const struct node_tally *tally)
{
    return histogram(cycle, tally, cycle->arena);
}

struct reason tally_reason(const struct cycle *cycle, struct node_tally *tally,
                           const struct task *task)
{
    adopt_request(tally, task);
    return conclude(cycle, tally);
}

struct reason diagnose(struct cycle *cycle, const struct search *search,
                       const struct ranking *ranking, const struct complaint *const *complaints,
                       const struct roomy_nodes *roomy, struct arena *arena)
{
    struct node_tally tally = roomy ? *roomy->others : begin_tally(cycle, search);

    if (roomy) {
        tally.shortages = arena_copy(cycle->arena, tally.shortages,
                                     tally.shortage_count * sizeof(*tally.shortages));
        adopt_request(&tally, search->task);
    }
    add_nodes(cycle, &tally, search->task,
              roomy ? &roomy->listed.nodes : nodes_searched(cycle, search), ranking, complaints);

    struct reason reason = conclude(cycle, &tally);
    reason.nodes = tally_histogram(cycle, &tally);
    return reason_copy(arena, &reason);
}

#include "core/search/diagnosis.h"

#include "core/base/text.h"

/* An extender can word each complaint differently; a reason need not carry them all. */
enum {
    DISTINCT_COMPLAINTS = 16
};

struct grievance {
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

struct node_tally {
    struct shortage *shortages;
    uint32_t shortage_count;
    struct grievance grievances[DISTINCT_COMPLAINTS]; /* Of nodes that have room. */
    uint32_t grievance_count;
    int64_t suitable; /* Nodes that pass the fixed filters. */
    int64_t large_enough;
    const struct complaint *blocker;    /* Of the first suitable node with room. */
    const struct complaint *unsuitable; /* Of the first other node, preferring one with room. */
    bool unsuitable_has_room;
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

static void note_grievance(struct node_tally *survey, const struct complaint *complaint)
{
    uint32_t at = 0;

    while (at < survey->grievance_count && survey->grievances[at].complaint != complaint &&
           !text_equal(survey->grievances[at].complaint->text, complaint->text))
        at++;
    if (at == DISTINCT_COMPLAINTS)
        return;
    if (at == survey->grievance_count)
        survey->grievances[survey->grievance_count++] = (struct grievance){complaint, 0};
    survey->grievances[at].nodes++;
}

/* Returns how many dimensions are short on the node. */
static uint32_t survey_room(struct node_tally *survey, uint32_t index, bool suitable)
{
    uint32_t short_count = 0;
    bool large_enough = true;

    for (uint32_t i = 0; i < survey->shortage_count; i++) {
        struct shortage *shortage = &survey->shortages[i];

        if (shortage->free[index] < (double)shortage->amount.value && !short_count++)
            shortage->first_short_on++;
    }
    for (uint32_t i = 0; suitable && i < survey->shortage_count; i++) {
        struct shortage *shortage = &survey->shortages[i];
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
    survey->suitable += suitable;
    survey->large_enough += suitable && large_enough;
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

static const char *name_of(const struct cycle *cycle, const struct shortage *shortage)
{
    return cycle->model->dimensions.names.items[shortage->amount.dimension];
}

static struct doc histogram(const struct cycle *cycle, const struct node_tally *survey,
                            struct arena *arena)
{
    struct doc nodes = {0};

    for (uint32_t i = 0; i < survey->shortage_count; i++)
        if (survey->shortages[i].first_short_on)
            doc_add(arena, &nodes,
                    arena_printf(arena, "Insufficient %s", name_of(cycle, &survey->shortages[i])),
                    doc_of_integer(survey->shortages[i].first_short_on));
    for (uint32_t i = 0; i < survey->grievance_count; i++)
        doc_put(arena, &nodes, survey->grievances[i].complaint->text,
                doc_of_integer(survey->grievances[i].nodes));
    return nodes;
}

static struct reason blame_resource(const struct cycle *cycle, const struct node_tally *survey)
{
    bool too_small = !survey->large_enough;
    const struct shortage *worst = survey->shortages;
    const struct shortage *exhausted = NULL;

    for (const struct shortage *at = worst; at < survey->shortages + survey->shortage_count; at++) {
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

static struct reason conclude(const struct cycle *cycle, const struct node_tally *survey)
{
    const struct complaint *complaint = survey->blocker;

    /* If no node that suits it could ever hold it, the way out is one that does not suit it yet. */
    if (!survey->suitable || (!survey->large_enough && survey->unsuitable_has_room))
        complaint = survey->unsuitable;
    if (complaint)
        return (struct reason){REASON_FILTER, complaint->filter, .detail = complaint->text};
    return survey->suitable ? blame_resource(cycle, survey)
                            : (struct reason){.code = REASON_NO_NODES};
}

static struct node_tally begin_survey(struct cycle *cycle, const struct search *search)
{
    const struct amounts *request = task_request(search->task);
    struct node_tally survey = {.shortages =
                                    ARENA_ARRAY(cycle->arena, struct shortage, request->count)};

    ARRAY_EACH (amount, request) {
        const struct column *column = columns_get(cycle->columns, amount->dimension);

        if (search->mode == SEARCH_ROOM || amount->dimension == DIMENSION_PODS)
            survey.shortages[survey.shortage_count++] = (struct shortage){
                *amount, column->allocatable,
                .free = search->mode == SEARCH_ROOM ? column->future : column->idle};
    }
    return survey;
}

struct reason diagnose(struct cycle *cycle, const struct search *search,
                       const struct ranking *ranking, const struct complaint *const *complaints,
                       struct arena *arena)
{
    const struct task *task = search->task;
    const struct node_list *nodes = search->within ? search->within : &cycle->columns->nodes;
    struct node_tally survey = begin_survey(cycle, search);
    uint8_t *fixed = memory_copy(fixed_ranks(cycle, task), cycle->columns->padded_count);

    ARRAY_EACH (entry, nodes) {
        const struct node *node = *entry;
        uint32_t index = search->within ? node->index : (uint32_t)(entry - nodes->items);
        bool has_room = !survey_room(&survey, index, fixed[index]);
        const struct complaint *complaint = NULL;

        if (fixed[index] && has_room) {
            complaint = ranking->ranks[index] ? complaints[index] : any_local_complaint(task, node);
            survey.blocker = survey.blocker ? survey.blocker : complaint;
        } else if (!fixed[index] && (has_room || !survey.unsuitable)) {
            complaint = fixed_complaint(cycle, task, node);
            survey.unsuitable = survey.unsuitable_has_room ? survey.unsuitable : complaint;
            survey.unsuitable_has_room |= has_room;
        }
        if (has_room && complaint)
            note_grievance(&survey, complaint);
    }
    free(fixed);

    struct reason reason = conclude(cycle, &survey);
    reason.nodes = histogram(cycle, &survey, cycle->arena);
    return reason_copy(arena, &reason);
}

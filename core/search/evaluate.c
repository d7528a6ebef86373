#include "core/search/evaluate.h"

#include <string.h>

#include "core/cycle/vector.h"
#include "core/search/node_index.h"
#include "core/search/searcher.h"

const struct complaint *fixed_complaint(const struct cycle *cycle, const struct task *task,
                                        const struct node *node)
{
    static const struct complaint outside = {COMPLAINT_UNRESOLVABLE, "shard",
                                             "node isn't in scheduler node shard"};

    if (!node->in_shard && cycle->settings->sharding_mode == SHARDING_HARD)
        return &outside;
    EACH_PARTICIPANT (job_policy(task->job), HOOK_FILTER) {
        const struct complaint *complaint =
            self->plugin->fixed_filter
                ? self->plugin->fixed_filter(self, task->pod.shape->constraints, node)
                : NULL;

        if (complaint)
            return complaint;
    }
    return NULL;
}

const uint8_t *fixed_ranks(struct cycle *cycle, const struct task *task)
{
    bool fresh;
    uint8_t *ranks = searcher_note(cycle->searcher, job_policy(task->job),
                                   task->pod.shape->constraints->selection,
                                   cycle->columns->padded_count, &fresh);

    if (!fresh)
        return ranks;

    const struct node_list *pinned = nodes_pinned_to(cycle, task);
    const struct node_list *nodes = pinned ? pinned : &cycle->columns->nodes;
    for (uint32_t i = 0; i < nodes->count; i++) {
        const struct node *node = nodes->items[i];

        nodes_prefetch(nodes, i);
        if (!fixed_complaint(cycle, task, node))
            ranks[node->index] = node->in_shard ? RANK_IDLE : RANK_IDLE_ELSEWHERE;
    }
    return ranks;
}

/* A difference of doubles is negative exactly if the first is the smaller. */
VECTOR_BODY void lower_slack_body(size_t count, const double *restrict room, double request,
                                  bool first, double *restrict slack)
{
    for (size_t i = 0; first && i < count; i++)
        slack[i] = room[i] - request;
    for (size_t i = 0; !first && i < count; i++)
        slack[i] = MINIMUM(slack[i], room[i] - request);
}
VECTOR_FUNCTION(lower_slack,
                (size_t count, const double *room, double request, bool first, double *slack),
                (count, room, request, first, slack))

VECTOR_BODY void demote_body(size_t count, const double *restrict slack, uint8_t steps,
                             uint8_t *restrict ranks)
{
    for (size_t i = 0; i < count; i++) {
        uint8_t loss = slack[i] < 0 ? steps : 0;

        ranks[i] = (uint8_t)(MAXIMUM(ranks[i], loss) - loss);
    }
}
VECTOR_FUNCTION(demote, (size_t count, const double *slack, uint8_t steps, uint8_t *ranks),
                (count, slack, steps, ranks))

/* Lowers by `steps` the rank of each node on which some part of the request does not fit. */
static void demote_short(struct cycle *cycle, const struct amounts *request, bool now,
                         uint8_t steps, struct span span, uint8_t *ranks)
{
    struct span_room room;
    struct span_room slack;

    for (uint32_t i = 0; i < request->count; i++) {
        const struct amount *amount = &request->items[i];
        const struct column *column = columns_get(cycle->columns, amount->dimension);

        lower_slack(cycle, span.count,
                    span_values(span, now ? column->idle : column->future, &room),
                    (double)amount->value, i == 0, slack.values);
    }
    if (request->count)
        demote(cycle, span.count, slack.values, steps, ranks);
}

static uint8_t refusing_bits(const struct complaint *complaints, enum search_mode mode)
{
    uint8_t bits = mode == SEARCH_EVICTION ? 0 : UINT8_MAX;

    for (unsigned bit = 0; mode == SEARCH_EVICTION && bit < 8 && complaints[bit].text; bit++)
        if (complaints[bit].grade != COMPLAINT_RESOLVABLE)
            bits |= (uint8_t)(1U << bit);
    return bits;
}

void evaluate_ranks(struct cycle *cycle, const struct task *task, enum search_mode mode,
                    struct span span, uint8_t *ranks)
{
    static const struct amount one_pod = {DIMENSION_PODS, 1};
    const uint8_t *fixed = fixed_ranks(cycle, task);
    uint8_t complaints[SPAN_LIMIT];

    if (!span.indexes)
        memcpy(ranks, fixed + span.first, span.count);
    for (uint32_t i = 0; span.indexes && i < span.count; i++)
        ranks[i] = fixed[span.indexes[i]];
    if (mode == SEARCH_FILTERS) { /* The slot must be idle, and promised to nobody. */
        demote_short(cycle, &(struct amounts){&one_pod, 1}, true, RANK_IDLE, span, ranks);
        demote_short(cycle, &(struct amounts){&one_pod, 1}, false, RANK_IDLE, span, ranks);
    }
    if (mode == SEARCH_ROOM)
        demote_short(cycle, task_request(task), false, RANK_IDLE, span, ranks);
    /* While nothing is being freed or promised, future room is idle room. */
    if (mode == SEARCH_ROOM && (cycle->model->tasks_in_transit || cycle->request->plain))
        demote_short(cycle, task_request(task), true, RANK_IDLE - RANK_FUTURE, span, ranks);
    EACH_PARTICIPANT (job_policy(task->job), HOOK_FILTER) {
        if (!self->plugin->local_filter)
            continue;

        uint8_t refusing = refusing_bits(self->local_complaints, mode);
        memset(complaints, 0, span.count);
        self->plugin->local_filter(self, task->pod.shape, span, complaints);
        for (uint32_t i = 0; i < span.count; i++)
            ranks[i] = complaints[i] & refusing ? RANK_REFUSED : ranks[i];
    }
}

void evaluate_scores(const struct task *task, struct span span, struct scores scores)
{
    memset(scores.node, 0, span.count * sizeof(double));
    memset(scores.batch, 0, span.count * sizeof(double));
    EACH_PARTICIPANT (job_policy(task->job), HOOK_LOCAL_SCORE)
        self->plugin->local_score(self, task->pod.shape, span, scores);
}

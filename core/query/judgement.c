/* judgement.c - judges another scheduler's act inside a cycle on the state just before it. */
#include "core/base/text.h"
#include "core/cycle/hooks.h"
#include "core/cycle/reach.h"
#include "core/query_shadow.h"
#include "core/search/inspect.h"

/* Sums of the same terms in another order may differ by this much. */
#define SCORE_TOLERANCE 1e-9
#define VICTIMS_NAMED 5

const char *const ACT_NAMES[ACT_COUNT] = {"admission", "bind", "eviction"};
const char *const AGREEMENT_NAMES[AGREEMENT_COUNT] = {"agreed", "tied", "differed", "unknown"};

struct act_probe {
    struct arena *arena;
    struct judgement *judgement;
    struct job *job;   /* Of an admission. */
    struct task *task; /* Of a bind or an eviction. */
    bool decided;
};

static void conclude(struct act_probe *probe, enum agreement agreement, const char *cause,
                     const char *message)
{
    probe->decided = true;
    probe->judgement->agreement = agreement;
    probe->judgement->cause = cause;
    probe->judgement->message = message ? arena_copy_text(probe->arena, message) : NULL;
}

static void differ_for(struct act_probe *probe, const struct reason *why)
{
    conclude(probe, AGREEMENT_DIFFERED, REASON_NAMES[why->code],
             reason_sentence(probe->arena, why));
}

static void defer_to_extender(struct act_probe *probe)
{
    conclude(probe, AGREEMENT_UNKNOWN, "extender", "it depends on an extender's answer");
}

/* Nodes. */

static const struct node_verdict *verdict_on(const struct node_verdicts *verdicts, const char *name)
{
    ARRAY_EACH (verdict, verdicts)
        if (text_equal(verdict->node->name, name))
            return verdict;
    return NULL;
}

static struct node_verdicts verdicts_in_reach(struct act_probe *probe, struct cycle *cycle)
{
    static const struct complaint too_far = {COMPLAINT_UNRESOLVABLE, "network-topology",
                                             "the job would span more than its allowed tier"};
    struct task *task = probe->task;

    if (job_has_topology(task->job))
        reach_resolve(cycle, task->job);

    const struct node_list *within = nodes_in_reach(cycle, task);
    struct node_verdicts verdicts = inspect_nodes(cycle, task, probe->arena);
    uint32_t next = 0;

    ARRAY_EACH (verdict, &verdicts) {
        if (within && next < within->count && within->items[next] == verdict->node)
            next++;
        else if (within)
            *verdict = (struct node_verdict){verdict->node, RANK_REFUSED, .complaint = &too_far};
    }
    return verdicts;
}

/* The nodes among which tephra chooses by score. A nominated node that will do has no rival. */
static struct node_list finalists(struct act_probe *probe, const struct node_verdicts *verdicts)
{
    const char *nominated = probe->task->nominated;
    const struct node_verdict *promised = nominated ? verdict_on(verdicts, nominated) : NULL;
    struct node_list nodes = {0};

    if (promised && promised->rank != RANK_REFUSED)
        ARENA_PUSH(probe->arena, &nodes, promised->node);
    for (enum rank rank = RANK_IDLE; !nodes.count && rank > RANK_REFUSED; rank--)
        nodes = inspect_rivals(verdicts, rank, probe->arena);
    return nodes;
}

static void score_finalists(struct act_probe *probe, const struct node_list *nodes)
{
    const double *totals = inspect_scores(probe->task, nodes, probe->arena).totals;
    struct judgement *judgement = probe->judgement;
    uint32_t best = 0;

    for (uint32_t i = 0; i < nodes->count; i++) {
        if (totals[i] > totals[best] + SCORE_TOLERANCE)
            best = i;
        if (text_equal(nodes->items[i]->name, judgement->node)) {
            judgement->scored = true;
            judgement->score = totals[i];
        }
    }
    if (nodes->count) {
        judgement->own_node = arena_copy_text(probe->arena, nodes->items[best]->name);
        judgement->own_score = totals[best];
    }
}

static void differ_by_filter(struct act_probe *probe, const char *filter, const char *message)
{
    probe->judgement->filter = arena_copy_text(probe->arena, filter);
    conclude(probe, AGREEMENT_DIFFERED, "filter", message);
}

static void judge_node(struct act_probe *probe, struct cycle *cycle)
{
    struct judgement *judgement = probe->judgement;
    struct node_verdicts verdicts = verdicts_in_reach(probe, cycle);
    const struct node_verdict *real = verdict_on(&verdicts, judgement->node);
    struct node_list nodes = finalists(probe, &verdicts);

    score_finalists(probe, &nodes);
    if (!real)
        differ_by_filter(probe, "unusable", "the node is not one that tephra may use");
    else if (real->complaint)
        differ_by_filter(probe, real->complaint->filter, real->complaint->text);
    else if (real->short_of)
        differ_by_filter(
            probe, "room",
            arena_printf(probe->arena, "the node has too little %s",
                         cycle->model->dimensions.names.items[real->short_of->dimension]));
    else if (!judgement->scored)
        conclude(probe, AGREEMENT_DIFFERED, "preference",
                 "a nominated node, idle room and the scheduler's own shard come before any score");
    else if (text_equal(judgement->node, judgement->own_node))
        conclude(probe, AGREEMENT_AGREED, NULL, NULL);
    else if (judgement->score >= judgement->own_score - SCORE_TOLERANCE)
        conclude(probe, AGREEMENT_TIED, "score", "both nodes have the best score");
    else
        conclude(probe, AGREEMENT_DIFFERED, "score", "another node scores higher");
}

/* An extender has no objection to an onlooker's question, so its silence would pass for assent. */
static bool extender_judges_nodes(const struct task *task)
{
    EACH_PARTICIPANT (job_policy(task->job), HOOK_FILTER)
        if (self->plugin->asks_outside && self->plugin->filters(self, task))
            return true;
    EACH_PARTICIPANT (job_policy(task->job), HOOK_SCORE)
        if (self->plugin->asks_outside && self->plugin->scores(self, task))
            return true;
    return false;
}

static void judge_bind(struct act_probe *probe, struct cycle *cycle)
{
    struct reason why;

    if (!store_find(&cycle->model->store, KIND_NODE, "", probe->judgement->node))
        conclude(probe, AGREEMENT_UNKNOWN, "not-seen", "the node had not been seen");
    else if (extender_judges_nodes(probe->task))
        defer_to_extender(probe);
    else if (!task_passes_pre_filter(cycle, probe->task, &why) ||
             (!probe->task->pod.shape->best_effort &&
              !task_is_allocatable(cycle, probe->task, &why)))
        differ_for(probe, &why);
    else
        judge_node(probe, cycle);
}

/* Victims. */

static bool are_alike(const struct task *left, const struct task *right)
{
    return left->pod.shape == right->pod.shape && left->pod.priority == right->pod.priority &&
           left->job->queue == right->job->queue && left->job->priority == right->job->priority;
}

static void judge_eviction(struct act_probe *probe, struct cycle *cycle)
{
    struct text_list *named = &probe->judgement->victims;
    bool alike = false;

    ARRAY_EACH (decision, &cycle->verdict.decisions) {
        if (decision->type != DECISION_EVICT)
            continue;

        const struct task *victim =
            store_find(&cycle->model->store, KIND_POD, decision->namespace, decision->name)->task;
        if (victim == probe->task) {
            named->count = 0;
            conclude(probe, AGREEMENT_AGREED, NULL, NULL);
            return;
        }
        if (!alike && are_alike(victim, probe->task)) {
            alike = true;
            named->count = 0;
        }
        if (named->count < VICTIMS_NAMED && alike == are_alike(victim, probe->task))
            ARENA_PUSH(probe->arena, named,
                       arena_printf(probe->arena, "%s/%s", decision->namespace, decision->name));
    }
    if (alike)
        conclude(probe, AGREEMENT_TIED, "like-victim",
                 "tephra evicts a pod of the same queue, priority and request");
    else if (named->count)
        conclude(probe, AGREEMENT_DIFFERED, "other-victims", "tephra evicts other pods");
    else
        conclude(probe, AGREEMENT_DIFFERED, "no-victims", "tephra evicts nothing");
}

/* The cycle. */

static void on_opened(void *context, struct cycle *cycle)
{
    struct act_probe *probe = context;
    const struct judgement *judgement = probe->judgement;
    enum kind kind = judgement->act == ACT_ADMISSION ? KIND_POD_GROUP : KIND_POD;
    const struct stored *stored =
        store_find(&cycle->model->store, kind, judgement->namespace, judgement->name);

    if (stored && kind == KIND_POD_GROUP)
        probe->job = stored->job;
    else if (stored)
        probe->task = stored->task;
    if (probe->job ? !probe->job->queue : !probe->task || !task_is_in_cycle(probe->task))
        conclude(probe, AGREEMENT_UNKNOWN, "not-seen",
                 "the PodGroup or its queue had not been seen");
    else if (judgement->act == ACT_BIND)
        judge_bind(probe, cycle);
}

static bool proceeds(void *context, struct cycle *cycle)
{
    struct act_probe *probe = context;

    (void)cycle;
    if (!probe->decided && probe->job && !job_is_pending(probe->job))
        conclude(probe, AGREEMENT_AGREED, NULL, NULL);
    return !probe->decided;
}

static void on_closing(void *context, struct cycle *cycle)
{
    struct act_probe *probe = context;

    if (!proceeds(probe, cycle))
        return;
    if (!probe->job)
        judge_eviction(probe, cycle);
    else
        differ_for(probe,
                   probe->job->why ? probe->job->why : &(struct reason){.code = REASON_NOT_TRIED});
}

static void observe_cycle(struct core *core, const struct cycle_request *request)
{
    struct buffer verdict = {0};

    core_decide(core, request, &verdict);
    buffer_deinit(&verdict);
}

void judge_act(struct core *core, struct arena *arena, struct judgement *judgement)
{
    const struct judgement asked = *judgement;
    struct act_probe probe = {.arena = arena, .judgement = judgement};
    const struct observer observer = {&probe, .opened = on_opened, .closing = on_closing,
                                      .proceeds = proceeds};
    struct core_status status = core_status(core);
    int64_t unanswered = 0;

    if (!status.synced || !status.config) {
        conclude(&probe, AGREEMENT_UNKNOWN, "not-watched",
                 "it happened while the shadow was not watching");
        return;
    }
    observe_cycle(core, &(struct cycle_request){judgement->time_ms, .unanswered = &unanswered,
                                                .observer = &observer});
    if (unanswered) {
        *judgement = asked;
        defer_to_extender(&probe);
    }
}

static void count_decisions(void *context, struct cycle *cycle)
{
    int64_t *counts = context;

    ARRAY_EACH (decision, &cycle->verdict.decisions) {
        counts[ACT_ADMISSION] += decision->type == DECISION_ENQUEUE;
        counts[ACT_BIND] += decision->type == DECISION_BIND;
        counts[ACT_EVICTION] += decision->type == DECISION_EVICT;
    }
}

void count_proposals(struct core *core, int64_t time_ms, int64_t counts[ACT_COUNT])
{
    const struct observer observer = {counts, .closing = count_decisions};

    memset(counts, 0, ACT_COUNT * sizeof(*counts));
    observe_cycle(core, &(struct cycle_request){time_ms, .observer = &observer});
}

struct bind_listing {
    struct arena *arena;
    struct decision_list binds;
};

static void copy_binds(void *context, struct cycle *cycle)
{
    struct bind_listing *listing = context;

    ARRAY_EACH (decision, &cycle->verdict.decisions)
        if (decision->type == DECISION_BIND)
            ARENA_PUSH(listing->arena, &listing->binds,
                       {DECISION_BIND, .uid = arena_copy_text(listing->arena, decision->uid),
                        .node = arena_copy_text(listing->arena, decision->node)});
}

struct decision_list list_proposed_binds(struct core *core, int64_t time_ms, struct arena *arena)
{
    struct bind_listing listing = {.arena = arena};
    const struct observer observer = {&listing, .closing = copy_binds};
    int64_t unanswered = 0;

    observe_cycle(
        core, &(struct cycle_request){time_ms, .unanswered = &unanswered, .observer = &observer});
    return unanswered ? (struct decision_list){0} : listing.binds;
}

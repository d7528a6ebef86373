#include "core/search/inspect.h"

#include "core/search/diagnosis.h"

static const struct amount *first_shortage(struct cycle *cycle, const struct task *task,
                                           const struct node *node)
{
    ARRAY_EACH (amount, task_request(task))
        if (amount->value > 0 &&
            columns_get(cycle->columns, amount->dimension)->future[node->index] <
                (double)amount->value)
            return amount;
    return NULL;
}

static struct node_verdict judge(struct cycle *cycle, const struct task *task, struct node *node)
{
    struct node_verdict verdict = {node, RANK_REFUSED, fixed_complaint(cycle, task, node),
                                   first_shortage(cycle, task, node)};

    EACH_PARTICIPANT (job_policy(task->job), HOOK_FILTER)
        if (!verdict.complaint && !verdict.short_of)
            verdict.complaint = local_complaint(self, task, node);
    if (verdict.complaint || verdict.short_of)
        return verdict;
    if (task->pod.shape->best_effort || node_has_idle_room(cycle, task, node))
        verdict.rank = node->in_shard ? RANK_IDLE : RANK_IDLE_ELSEWHERE;
    else
        verdict.rank = node->in_shard ? RANK_FUTURE : RANK_FUTURE_ELSEWHERE;
    return verdict;
}

/* The nodes are announced together, as in a search, so an extender's recorded answer applies. */
static void filter_freely(struct instance *self, const struct task *task,
                          struct node_verdicts *verdicts, struct arena *arena)
{
    const struct plugin *plugin = self->plugin;
    struct node_list passing = {0};

    ARRAY_EACH (verdict, verdicts)
        if (verdict->rank != RANK_REFUSED)
            ARENA_PUSH(arena, &passing, verdict->node);
    if (!passing.count || (plugin->filters && !plugin->filters(self, task)))
        return;
    if (plugin->filter_ahead)
        plugin->filter_ahead(self, task, &passing);
    ARRAY_EACH (verdict, verdicts)
        if (verdict->rank != RANK_REFUSED &&
            (verdict->complaint = plugin->filter(self, task, verdict->node)))
            verdict->rank = RANK_REFUSED;
}

struct node_verdicts inspect_nodes(struct cycle *cycle, const struct task *task,
                                   struct arena *arena)
{
    struct node_verdicts verdicts = {0};

    ARRAY_EACH (node, &cycle->columns->nodes)
        ARENA_PUSH(arena, &verdicts, judge(cycle, task, *node));
    EACH_PARTICIPANT (job_policy(task->job), HOOK_FILTER)
        if (self->plugin->filter)
            filter_freely(self, task, &verdicts, arena);
    return verdicts;
}

struct text_list inspect_details(const struct task *task, const struct node *node,
                                 struct arena *arena)
{
    struct text_list sentences = {0};

    EACH_PARTICIPANT (job_policy(task->job), HOOK_FILTER)
        if (self->plugin->detail)
            self->plugin->detail(self, task, node, arena, &sentences);
    return sentences;
}

struct node_list inspect_rivals(const struct node_verdicts *verdicts, enum rank rank,
                                struct arena *arena)
{
    struct node_list rivals = {0};

    ARRAY_EACH (verdict, verdicts)
        if (verdict->rank == rank)
            ARENA_PUSH(arena, &rivals, verdict->node);
    return rivals;
}

static bool takes_part(const struct instance *instance, enum hook hook)
{
    EACH_PARTICIPANT (instance->policy, hook)
        if (self == instance)
            return true;
    return false;
}

/* False if the plugin has no say. */
static bool score_alone(struct instance *self, const struct task *task,
                        const struct candidates *group, struct scores sums)
{
    const struct plugin *plugin = self->plugin;
    const bool locally = takes_part(self, HOOK_LOCAL_SCORE);

    for (uint32_t i = 0; locally && i < group->nodes.count; i++)
        plugin->local_score(self, task->pod.shape, span_of_one(group->indexes[i]),
                            (struct scores){sums.node + i, sums.batch + i});

    const bool freely = takes_part(self, HOOK_SCORE) &&
                        (!plugin->scores || plugin->scores(self, task)) &&
                        plugin->score(self, task, group, sums);

    return locally || freely;
}

struct score_sheet inspect_scores(const struct task *task, const struct node_list *nodes,
                                  struct arena *arena)
{
    struct score_sheet sheet = {.totals = ARENA_ARRAY(arena, double, nodes->count)};
    const struct candidates group = candidates_of(nodes, arena);

    ARRAY_EACH (instance, &job_policy(task->job)->instances) {
        const struct scores sums = {ARENA_ARRAY(arena, double, nodes->count),
                                    ARENA_ARRAY(arena, double, nodes->count)};

        if (!nodes->count || !score_alone(*instance, task, &group, sums))
            continue;
        for (uint32_t i = 0; i < nodes->count; i++) {
            sums.node[i] += sums.batch[i];
            sheet.totals[i] += sums.node[i];
        }
        ARENA_PUSH(arena, &sheet.plugins, {(*instance)->plugin->name, sums.node});
    }
    return sheet;
}

void inspect_gauges(struct cycle *cycle, const struct observer *observer)
{
    const struct cycle_request *own = cycle->request;
    struct cycle_request borrowed = *own;

    borrowed.observer = observer;
    cycle->request = &borrowed;
    for (uint32_t i = cycle->policies.count; i-- > 0;)
        ARRAY_EACH (instance, &cycle->policies.items[i]->instances)
            if ((*instance)->plugin->measure)
                (*instance)->plugin->measure(*instance);
    cycle->request = own;
}

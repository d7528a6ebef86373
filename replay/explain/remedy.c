/* First whatever refuses the group is relieved generously, one obstacle after another, until it
 * starts. Then each change is made as small as it can be, by doubling and bisection. Only a setting
 * that was seen to work is ever kept, so the result holds even where more is not always better. */
#include "replay/explain/remedy.h"

#include "replay/decide/what_if.h"
#include "replay/explain/levers.h"
#include "replay/explain/room.h"

enum {
    LEVER_LIMIT = 8,
    GENEROUS_STEPS = 1 << 20,
    GENEROUS_NODES = 256,
    NODE_LIMIT = 8192,
};

struct experiment {
    struct arena *arena;
    struct retrial *retrial;
    const struct plea *plea;
    const char *job_id;
    struct lever levers[LEVER_LIMIT];
    uint32_t lever_count;

    /* Of the last run. */
    bool wants_lever;
    bool curable; /* More quota or nodes could help against its reason. */
    const struct task *refused;
    struct reason remaining; /* What refused it although every lever so far was pulled. */
    bool lacks_pods;         /* So admission is all that it can get. */
    int32_t members;
    int64_t unanswered; /* In all runs. */
};

static void note_refusal(void *context, struct cycle *cycle, struct job *job, struct task *task,
                         const struct reason *reason)
{
    struct experiment *experiment = context;

    (void)cycle;
    (void)reason;
    if (!experiment->refused && text_equal(job->id, experiment->job_id))
        experiment->refused = task;
}

static bool take_lever(struct experiment *experiment, struct lever lever)
{
    if (experiment->lever_count == LEVER_LIMIT ||
        !lever_grasp(&lever, experiment->arena, experiment->retrial->core))
        return false;
    for (uint32_t i = 0; i < experiment->lever_count; i++) {
        const struct lever *taken = &experiment->levers[i];

        if (taken->type == lever.type && text_equal(taken->name, lever.name) &&
            text_equal(taken->resource, lever.resource))
            return false;
    }
    experiment->levers[experiment->lever_count++] = lever;
    return true;
}

static const struct task *first_pending(const struct job *job)
{
    const struct task *first = NULL;

    ARRAY_EACH (task, &job->tasks)
        if ((*task)->at.status == TASK_PENDING && (!first || task_name_order(task, &first) < 0))
            first = *task;
    return first;
}

static void take_nodes(struct experiment *experiment, struct cycle *cycle, const struct job *job)
{
    const char *resource = job->why->resource ? job->why->resource : "cpu";
    const struct task *task = experiment->refused ? experiment->refused : first_pending(job);
    const struct node *node =
        room_best_template(cycle, task, dimension_find(&cycle->model->dimensions, resource));

    if (!node)
        return;

    const struct domains *tree = job_has_topology(job) ? domains_get(cycle->model) : NULL;
    const struct domain *leaf = tree ? domains_leaf(tree, node) : NULL;

    take_lever(experiment,
               (struct lever){LEVER_NODES, .name = node->name,
                              .domain = leaf && leaf != tree->root ? leaf->name : NULL});
}

/* A queue's limit may be its own, an ancestor's, or the size of the cluster. */
static bool take_capability(struct experiment *experiment, const struct cycle *cycle,
                            const struct reason *why)
{
    const struct queue *queue = model_queue(cycle->model, why->object);

    for (uint32_t depth = 0; queue && depth < cycle->queues.count; depth++, queue = queue->parent)
        if (take_lever(experiment, (struct lever){LEVER_CAPABILITY, .name = queue->name,
                                                  .resource = why->resource}))
            return true;
    return false;
}

/* Returns whether the reason is one that a lever could remove. */
static bool choose_lever(struct experiment *experiment, struct cycle *cycle, const struct job *job)
{
    const struct reason *why = job->why;

    switch (why->code) {
    case REASON_QUEUE_CLOSED:
        take_lever(experiment, (struct lever){LEVER_OPEN, .name = why->object});
        return true;
    case REASON_NAMESPACE_QUOTA:
        take_lever(experiment, (struct lever){LEVER_QUOTA, experiment->plea->namespace, why->object,
                                              .resource = why->resource});
        return true;
    case REASON_QUEUE_QUOTA:
    case REASON_QUEUE_SHARE:
        if (!take_capability(experiment, cycle, why))
            take_nodes(experiment, cycle, job);
        return true;
    case REASON_OVERCOMMITTED:
    case REASON_NODE_TOO_SMALL:
    case REASON_FRAGMENTATION:
    case REASON_CLUSTER_FULL:
    case REASON_FILTER:
    case REASON_TOPOLOGY:
        take_nodes(experiment, cycle, job);
        return true;
    default:
        return false;
    }
}

static void note_result(void *context, struct cycle *cycle)
{
    struct experiment *experiment = context;
    const struct job *job = table_find_named(&cycle->model->jobs_by_id, experiment->job_id);

    if (!job || !job->stored || !job->queue)
        return;
    experiment->lacks_pods = !job->members.total || !job_has_minimums(job, COUNTED_VALID);
    experiment->members = MAXIMUM(job->group.minimum, job->members.total);
    if (!experiment->wants_lever || !job->why)
        return;
    if (experiment->lever_count)
        experiment->remaining = reason_copy(experiment->arena, job->why);
    experiment->curable |= choose_lever(experiment, cycle, job);
}

static bool is_success(const struct experiment *experiment, const struct decision *decision)
{
    const struct plea *plea = experiment->plea;

    if (!text_equal(decision->namespace, plea->namespace) ||
        !text_equal(decision_group_name(decision), plea->group))
        return false;
    if (experiment->lacks_pods)
        return decision->type == DECISION_ENQUEUE;
    return decision->type == DECISION_BIND && (!plea->pod || text_equal(decision->name, plea->pod));
}

static bool starts(struct experiment *experiment)
{
    struct observer observer = {.context = experiment, .closing = note_result};
    struct retrial *retrial = experiment->retrial;
    struct arena scratch = {0};
    struct verdict verdict;
    struct error error;
    bool started = false;

    observer.refused = experiment->wants_lever ? note_refusal : NULL;
    experiment->refused = NULL;
    retrial_run(retrial, &observer);
    experiment->unanswered += retrial->unanswered;
    ASSERT(verdict_unpack(&scratch, buffer_bytes(&retrial->verdict), &verdict, &error));
    ARRAY_EACH (decision, &verdict.decisions)
        started |= is_success(experiment, decision);
    arena_deinit(&scratch);
    return started && !retrial->unanswered;
}

static bool set(struct experiment *experiment, struct lever *lever, int64_t steps,
                struct error *error)
{
    return lever_set(lever, experiment->retrial->core, steps,
                     experiment->retrial->entry->record.time_ms, error);
}

static int64_t generous_steps(const struct experiment *experiment, const struct lever *lever)
{
    if (lever->type == LEVER_NODES)
        return MINIMUM(GENEROUS_NODES + 2 * (int64_t)experiment->members, NODE_LIMIT);
    return lever->type == LEVER_OPEN ? 1 : GENEROUS_STEPS;
}

static bool relieve(struct experiment *experiment, bool *started, struct error *error)
{
    experiment->wants_lever = true;
    for (uint32_t pulled = 0;; pulled++) {
        if ((*started = starts(experiment)) || pulled == experiment->lever_count) {
            experiment->lever_count = pulled;
            experiment->wants_lever = false;
            return true;
        }

        struct lever *lever = &experiment->levers[pulled];

        if (!set(experiment, lever, generous_steps(experiment, lever), error))
            return false;
    }
}

static bool shrink(struct experiment *experiment, struct lever *lever, struct error *error)
{
    int64_t too_few = -1;
    int64_t enough = lever->steps;

    while (enough - too_few > 1) {
        const int64_t steps =
            too_few < 1 ? too_few + 1 : MINIMUM(2 * too_few, (too_few + enough) / 2);

        if (!set(experiment, lever, steps, error))
            return false;
        if (starts(experiment))
            enough = steps;
        else
            too_few = steps;
    }
    return set(experiment, lever, enough, error);
}

static void add_remedy(const struct experiment *experiment, struct doc changes,
                       struct doc *remedies)
{
    struct arena *arena = experiment->arena;
    struct doc *remedy = doc_push(arena, remedies, DOC_EMPTY_MAP);
    const char *message = "";

    DOC_EACH_ITEM (change, &changes)
        message = arena_printf(arena, "%s%s%s", message, *message ? " and " : "",
                               doc_text(doc_get(change, "message")));
    put_text(arena, remedy, "effect", experiment->lacks_pods ? "admitted" : "started");
    put_text(arena, remedy, "message", message);
    put_list(arena, remedy, "changes", changes);
}

static bool try_levers(struct experiment *experiment, struct doc *remedies, struct error *error)
{
    struct doc changes = DOC_EMPTY_LIST;
    bool started;

    if (!relieve(experiment, &started, error))
        return false;
    /* Twice, since a generous quota also lets in rivals, who then need nodes of their own. */
    for (uint32_t round = 0; started && round < MINIMUM(experiment->lever_count, 2); round++)
        for (uint32_t i = experiment->lever_count; i-- > 0;)
            if (!shrink(experiment, &experiment->levers[i], error))
                return false;
    for (uint32_t i = 0; i < experiment->lever_count; i++) {
        struct lever *lever = &experiment->levers[i];

        if (started && lever->steps)
            doc_push(experiment->arena, &changes, lever_describe(lever, experiment->arena));
        if (!set(experiment, lever, 0, error))
            return false;
    }
    if (changes.count)
        add_remedy(experiment, changes, remedies);
    return true;
}

static bool try_earlier_conf(struct experiment *experiment, struct doc *remedies,
                             struct error *error)
{
    const struct plea *plea = experiment->plea;
    struct arena *arena = experiment->arena;
    struct doc changes = DOC_EMPTY_LIST;

    if (!plea->earlier || starts(experiment))
        return true;
    if (!what_if_impose(&(struct what_if){.conf = plea->earlier}, experiment->retrial->core,
                        experiment->retrial->entry->record.time_ms, error))
        return false;
    if (!starts(experiment))
        return true;

    struct doc *change = row_for(arena, &changes, "change", "conf");

    put_time(arena, change, "replaced", plea->replaced_ms);
    put_text(arena, change, "message",
             arena_printf(arena, "the conf that was replaced at %s",
                          time_format(plea->replaced_ms).text));
    add_remedy(experiment, changes, remedies);
    return true;
}

bool remedies_find(struct inquiry *inquiry, struct retrial *retrial, const struct plea *plea,
                   struct doc *analysis, struct error *error)
{
    struct experiment experiment = {inquiry->arena, retrial, plea,
                                    .job_id =
                                        object_key(inquiry->arena, plea->namespace, plea->group)};
    struct doc remedies = DOC_EMPTY_LIST;

    if (!try_levers(&experiment, &remedies, error) ||
        !try_earlier_conf(&experiment, &remedies, error))
        return false;
    if (experiment.unanswered)
        inquiry_note(inquiry, "Some changes could not be checked: an extender would have been "
                              "asked something that has no answer on record.");
    if (remedies.count || (experiment.curable && !experiment.unanswered))
        doc_put(inquiry->arena, analysis, "remedies", remedies);
    if (!remedies.count && !experiment.unanswered && experiment.remaining.code != REASON_NONE)
        put_reason(inquiry->arena, doc_open(inquiry->arena, analysis, "remaining"),
                   &experiment.remaining);
    return true;
}

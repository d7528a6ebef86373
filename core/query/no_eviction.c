/* no_eviction.c - why preempt and reclaim made no room for a job.
 *
 * First come the tests that a claimant must pass. If it passes them, every pod that holds the
 * scarce resource on a node that suits the job is put to the planner's rules and then to the
 * plugins, and the pods are counted by queue and by what spares them. It costs one pass over those
 * pods. */
#include "core/base/heap.h"
#include "core/cycle/hooks.h"
#include "core/plan/candidates.h"
#include "core/query/holdings.h"
#include "core/search/inspect.h"

struct victim_survey {
    struct arena *arena;
    struct cycle *cycle;
    const char *action;
    struct victim_request asked;
    uint32_t dimension; /* NO_DIMENSION: any pod may be in the way. */
    struct doc rows;
    struct task_list candidates;
    struct task_list allowed;
};

static struct doc *add_row(struct arena *arena, struct doc *rows, const char *action,
                           const char *cause, const char *message)
{
    struct doc *row = doc_push(arena, rows, DOC_EMPTY_MAP);

    put_text(arena, row, "action", action);
    put_text(arena, row, "cause", cause);
    put_text(arena, row, "message", message);
    return row;
}

/* Returns the row if it is new. `rule` tells the rows of one cause apart, and is their message. */
static struct doc *count_pod(struct victim_survey *survey, const struct task *task,
                             const char *cause, const char *rule)
{
    const char *queue = task_is_in_cycle(task) ? task->job->queue->name : "";

    for (uint32_t index = 0; index < doc_count(&survey->rows); index++) {
        struct doc *row = &survey->rows.items[index];

        if (text_equal(doc_text(doc_get(row, "queue")), queue) &&
            text_equal(doc_text(doc_get(row, "cause")), cause) &&
            text_starts_with(doc_text(doc_get(row, "message")), rule)) {
            put_more(survey->arena, row, "pods", 1);
            return NULL;
        }
    }

    struct doc *row = add_row(survey->arena, &survey->rows, survey->action, cause, rule);

    put_text(survey->arena, row, "queue", queue);
    put_integer(survey->arena, row, "pods", 1);
    return row;
}

static void count_objection(struct victim_survey *survey, const struct task *task,
                            enum objection objection)
{
    struct doc *row = count_pod(survey, task, "no-candidate", OBJECTION_TEXTS[objection]);

    if (row && objection == OBJECTION_NOT_RECLAIMABLE)
        put_text(survey->arena, row, "message",
                 arena_printf(survey->arena, "%s (reclaimable: false on %s)",
                              OBJECTION_TEXTS[objection], task->job->queue->name));
}

static int in_victim_order(const void *context, const void *left, const void *right)
{
    const struct victim_survey *survey = context;

    return victim_order(survey->cycle, left, right, survey->asked.job->queue);
}

static void ask_plugins(struct victim_survey *survey)
{
    struct victim_request asked = survey->asked;
    uint32_t next = 0;

    sort_pointers(survey->candidates.items, survey->candidates.count, in_victim_order, survey);
    survey->allowed.count = 0;
    ARRAY_EACH (task, &survey->candidates)
        ARRAY_PUSH(&survey->allowed, *task);
    asked.candidates = survey->allowed;
    choose_victims(survey->cycle, &asked);
    ARRAY_EACH (task, &survey->candidates) {
        const bool allowed = next < asked.candidates.count && asked.candidates.items[next] == *task;
        struct doc *row = count_pod(survey, *task, allowed ? "not-enough" : "plugin", "");
        const char *names =
            row && !allowed ? plugins_that(survey->arena, &asked, *task, false) : "";

        next += allowed;
        if (row)
            put_text(survey->arena, row, "message",
                     allowed  ? "it may be evicted, but all such pods would not start the job"
                     : *names ? arena_printf(survey->arena, "it is protected by %s", names)
                              : "no plugin of the conf lets it go");
    }
}

static void survey_node(struct victim_survey *survey, const struct node *node)
{
    survey->candidates.count = 0;
    ARRAY_EACH (entry, &node->tasks) {
        struct task *task = *entry;

        if (!status_holds(task->at.status) || task->job == survey->asked.job ||
            (survey->dimension != NO_DIMENSION &&
             amounts_get(task_request(task), survey->dimension) <= 0))
            continue;

        const enum objection objection = victim_objection(&survey->asked, task);

        if (objection)
            count_objection(survey, task, objection);
        else
            ARRAY_PUSH(&survey->candidates, task);
    }
    if (survey->candidates.count)
        ask_plugins(survey);
}

/* NULL if it may look for victims. */
static const char *why_no_claimant(struct victim_survey *survey, const struct task *task)
{
    const struct job *job = survey->asked.job;
    struct tally request = {0};
    struct reason why;

    if (job_is_pending(job) || !task)
        return "only a group that is admitted and has pods makes room";
    if (!job_is_starving(job))
        return "the group has its minimum, and nothing is evicted for pods beyond that";
    if (task->pod.never_preempts)
        return "its pods have preemptionPolicy: Never";
    if (survey->asked.type == EVICTION_PREEMPT && job_has_topology(job))
        return "it serves no group with a networkTopology, as gangpreempt does";
    if (!eviction_reclaims(survey->asked.type))
        return NULL;
    tally_add(survey->cycle->arena, &request, task_request(task), 1);
    if (queue_is_overused(survey->cycle, job->queue, &why) ||
        !job_may_reclaim(survey->cycle, job, &request))
        return arena_printf(survey->arena, "queue %s would go beyond the share that it deserves",
                            job->queue->name);
    return NULL;
}

static int by_queue_and_message(const void *left, const void *right)
{
    const int order = strcmp(doc_text(doc_get(left, "queue")), doc_text(doc_get(right, "queue")));

    return order ? order
                 : strcmp(doc_text(doc_get(left, "message")), doc_text(doc_get(right, "message")));
}

static void survey_action(struct victim_survey *survey, const struct task *task, struct doc *rows)
{
    const char *refusal = why_no_claimant(survey, task);

    if (refusal) {
        add_row(survey->arena, rows, survey->action, "no-claimant", refusal);
        return;
    }
    survey->rows = DOC_EMPTY_LIST;
    ARRAY_EACH (node, &survey->cycle->columns->nodes)
        if (!fixed_complaint(survey->cycle, task, *node))
            survey_node(survey, *node);
    ARRAY_SORT(&survey->rows, by_queue_and_message);
    rows_rank(&survey->rows, "pods", 2 * SHORTLIST);
    DOC_EACH_ITEM (row, &survey->rows)
        doc_push(survey->arena, rows, *row);
    if (!survey->rows.count)
        add_row(survey->arena, rows, survey->action, "no-victims",
                "no other group's pod is in its way on a node that suits it");
}

/* An action's type of eviction is preempt's unless it names another. */
static bool evicts_for_claimant(const struct action *action)
{
    return action->eviction != EVICTION_PREEMPT || text_equal(action->name, "preempt");
}

struct doc why_no_eviction(struct arena *arena, struct cycle *cycle, struct job *job,
                           struct task *task, const struct reason *reason)
{
    struct victim_survey survey = {
        arena, cycle,
        .dimension =
            dimension_find(&cycle->model->dimensions, reason->resource ? reason->resource : "")};
    struct doc rows = DOC_EMPTY_LIST;
    bool listed[2] = {false, false};

    if (!task || task->at.status != TASK_PENDING)
        task = job_first_pending(job);
    ARRAY_EACH (instance, &job_policy(job)->actions) {
        const struct action *action = instance->action;

        if (!evicts_for_claimant(action))
            continue;
        listed[eviction_reclaims(action->eviction)] = true;
        survey.action = action->name;
        survey.asked = (struct victim_request){
            action->eviction, job, .task = eviction_is_for_gang(action->eviction) ? NULL : task};
        survey_action(&survey, task, &rows);
    }
    for (int reclaims = 0; reclaims < 2; reclaims++)
        if (!listed[reclaims])
            add_row(arena, &rows, reclaims ? "reclaim" : "preempt", "not-configured",
                    "it is not among the actions of the conf");
    ARRAY_DEINIT(&survey.candidates);
    ARRAY_DEINIT(&survey.allowed);
    return rows;
}

/* eviction.c - why one pod was evicted, and why its neighbours on the node were not. */
#include "core/cycle/hooks.h"
#include "core/plan/candidates.h"
#include "core/query/holdings.h"

/* The most pods of a node that are listed beside the victim. */
#define NEIGHBOUR_LIMIT 32

struct victim_probe {
    struct arena *arena;
    const struct decision *decision;
    const struct decision_list *recorded;
    struct doc *analysis;
    struct doc shares; /* As the cycle began. */

    struct cycle *cycle;
    struct task *victim;
    struct victim_request asked; /* Without candidates. */
};

const char *plugins_that(struct arena *arena, const struct victim_request *asked, struct task *task,
                         bool allow)
{
    const enum hook hook = eviction_is_for_gang(asked->type) ? HOOK_GANG_EVICTABLE
                           : asked->type == EVICTION_RECLAIM ? HOOK_RECLAIMABLE
                                                             : HOOK_PREEMPTABLE;
    struct victim_request alone = *asked;
    const char *names = "";

    alone.candidates = (struct task_list){&task, 1, 1};
    EACH_PARTICIPANT (job_policy(asked->job), hook) {
        bool allowed = true;

        if (self->plugin->victims(self, &alone, &allowed) && allowed == allow)
            names = arena_printf(arena, "%s%s%s", names, *names ? ", " : "", self->plugin->name);
    }
    return names;
}

/* Beside the victim, since the first tier that lets anyone go has the last word. */
static bool may_be_evicted(const struct victim_probe *probe, struct task *task)
{
    struct task *pair[] = {probe->victim, task};
    struct victim_request both = probe->asked;

    both.candidates = (struct task_list){pair, 2, 2};
    choose_victims(probe->cycle, &both);
    return both.candidates.count && pair[both.candidates.count - 1] == task;
}

/* What puts the victim before a pod that could have gone instead. */
static const char *why_later(const struct victim_probe *probe, const struct task *task)
{
    const struct task *victim = probe->victim;

    if (!probe->asked.task || victim_order(probe->cycle, victim, task, probe->asked.job->queue) > 0)
        return "the plan did not need it, or a plugin allowed only so many";
    if (victim->job->queue != task->job->queue)
        return "the victim's queue gives up pods before its queue";
    EACH_PARTICIPANT (job_policy(victim->job), HOOK_JOB_ORDER)
        if (victim->job != task->job && self->plugin->job_order(self, task->job, victim->job))
            return arena_printf(probe->arena, "%s ranks its group higher", self->plugin->name);
    EACH_PARTICIPANT (job_policy(victim->job), HOOK_TASK_ORDER)
        if (self->plugin->task_order(self, task, victim))
            return arena_printf(probe->arena, "%s ranks it higher", self->plugin->name);
    if (task->pod.index >= 0 && victim->pod.index >= 0 && task->pod.index != victim->pod.index)
        return "it has a lower index in its name";
    return task->pod.created_ms != victim->pod.created_ms ? "it is older" : "a tie, broken by UID";
}

static const char *why_spared(const struct victim_probe *probe, struct task *task)
{
    const enum objection objection = victim_objection(&probe->asked, task);

    if (objection)
        return OBJECTION_TEXTS[objection];
    if (may_be_evicted(probe, task))
        return why_later(probe, task);

    const char *protectors = plugins_that(probe->arena, &probe->asked, task, false);

    return *protectors ? arena_printf(probe->arena, "protected by %s", protectors)
                       : "the plugins would not let it go as well";
}

static bool was_evicted(const struct victim_probe *probe, const struct task *task)
{
    ARRAY_EACH (decision, probe->recorded)
        if (decision->type == DECISION_EVICT && text_equal(decision->uid, task_uid(task)))
            return true;
    return false;
}

static void add_neighbour(const struct victim_probe *probe, struct task *task, struct doc *rows)
{
    struct arena *arena = probe->arena;
    struct doc *row = doc_push(arena, rows, DOC_EMPTY_MAP);
    const bool evicted = was_evicted(probe, task);

    put_text(arena, row, "pod", task_key(arena, task));
    if (task_is_in_cycle(task)) {
        put_text(arena, row, "queue", task->job->queue->name);
        put_integer(arena, row, "priority", task->job->priority);
    }
    doc_put(arena, row, "evicted", doc_of_boolean(evicted));
    if (task == probe->victim)
        put_text(arena, row, "message",
                 arena_printf(arena, "evicted, as allowed by %s",
                              plugins_that(probe->arena, &probe->asked, task, true)));
    else if (evicted)
        put_text(arena, row, "message", "evicted too");
    else
        put_text(arena, row, "message", arena_printf(arena, "spared: %s", why_spared(probe, task)));
}

static struct doc neighbours(const struct victim_probe *probe, struct task *victim)
{
    struct doc rows = DOC_EMPTY_LIST;
    struct task_list tasks = {0};

    ARRAY_EACH (task, &victim->at.node->tasks)
        if (*task != victim && (status_holds((*task)->at.status) || was_evicted(probe, *task)))
            ARRAY_PUSH(&tasks, *task);
    ARRAY_SORT(&tasks, task_name_order);
    add_neighbour(probe, victim, &rows);
    for (uint32_t i = 0; i < MINIMUM(tasks.count, NEIGHBOUR_LIMIT); i++)
        add_neighbour(probe, tasks.items[i], &rows);
    ARRAY_DEINIT(&tasks);
    return rows;
}

static void see_opening(void *context, struct cycle *cycle)
{
    struct victim_probe *probe = context;

    probe->shares = holdings_of_queues(probe->arena, cycle);
}

/* A victim may be tried several times. The last trial for its beneficiary is the one that stood. */
static void see_evicting(void *context, struct cycle *cycle, struct task *victim,
                         struct task *claimant)
{
    struct victim_probe *probe = context;
    struct arena *arena = probe->arena;

    if (!claimant || !victim->at.node || !text_equal(task_uid(victim), probe->decision->uid) ||
        !text_equal(task_key(arena, claimant), probe->decision->beneficiary))
        return;
    probe->cycle = cycle;
    probe->victim = victim;
    probe->asked =
        (struct victim_request){cycle->action->eviction, claimant->job,
                                eviction_is_for_gang(cycle->action->eviction) ? NULL : claimant,
                                .within_job = victim->job == claimant->job};
    put_text(arena, probe->analysis, "for_podgroup", claimant->job->id);
    put_integer(arena, probe->analysis, "for_priority", claimant->job->priority);
    put_text(arena, probe->analysis, "for_request",
             amounts_text(arena, cycle, task_request(claimant)));
    put_list(arena, probe->analysis, "pods", neighbours(probe, victim));
}

void query_eviction(struct query *query, const struct decision *eviction,
                    const struct decision_list *recorded, struct doc *map)
{
    struct victim_probe probe = {query->arena, eviction, recorded, .analysis = map};

    query_observe(query,
                  &(struct observer){&probe, .opened = see_opening, .evicting = see_evicting});
    put_list(query->arena, map, "shares",
             holdings_select(query->arena, &probe.shares, eviction->queue, eviction->reason.object,
                             NULL));
}

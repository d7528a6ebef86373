#include "replay/explain/eviction.h"

#include "core/base/heap.h"
#include "core/cycle/hooks.h"
#include "core/plan/candidates.h"
#include "replay/explain/holdings.h"
#include "replay/explain/retrial.h"

/* The most pods of a node that are listed beside the victim. */
#define NEIGHBOUR_LIMIT 32

void past_decision_describe(struct arena *arena, const struct past_decision *past_decision,
                            struct doc *map)
{
    put_text(arena, map, "pod", past_decision->decision.name);
    put_text(arena, map, "node", past_decision->decision.node);
    put_time(arena, map, "time", past_decision->at.time_ms);
    put_integer(arena, map, "cycle", past_decision->at.cycle);
    put_text(arena, map, "action", past_decision->decision.action);
    put_text(arena, map, "policy", past_decision->decision.policy);
    put_text(arena, map, "outcome", OUTCOME_NAMES[past_decision->outcome]);
}

/* Why this victim. */

struct victim_probe {
    struct arena *arena;
    const struct decision *decision;
    const struct verdict *verdict;
    struct doc *analysis;
    struct doc shares; /* As the cycle began. */

    struct cycle *cycle;
    struct task *victim;
    const struct task *claimant;
    enum eviction type;
};

static bool is_for_gang(const struct victim_probe *probe)
{
    return probe->type == EVICTION_GANG_PREEMPT || probe->type == EVICTION_GANG_RECLAIM;
}

/* NULL if the action would consider it. */
static const char *why_no_candidate(const struct victim_probe *probe, const struct task *task)
{
    const struct victim_request asked = {probe->type, probe->claimant->job,
                                         is_for_gang(probe) ? NULL : probe->claimant,
                                         .within_job = probe->victim->job == probe->claimant->job};
    const enum objection objection = victim_objection(&asked, task);

    return objection ? OBJECTION_TEXTS[objection] : NULL;
}

/* Those of the claimant's plugins that would let this pod go, if asked about it alone, or else
 * those that would not. */
static const char *plugins_that(const struct victim_probe *probe, struct task *task, bool allow)
{
    const struct victim_request claim = {probe->type, probe->claimant->job,
                                         is_for_gang(probe) ? NULL : probe->claimant,
                                         .candidates = {&task, 1, 1}};
    const enum hook hook = is_for_gang(probe)                ? HOOK_GANG_EVICTABLE
                           : probe->type == EVICTION_RECLAIM ? HOOK_RECLAIMABLE
                                                             : HOOK_PREEMPTABLE;
    const char *names = "";

    EACH_PARTICIPANT (job_policy(claim.job), hook) {
        bool allowed = true;

        if (self->plugin->victims(self, &claim, &allowed) && allowed == allow)
            names =
                arena_printf(probe->arena, "%s%s%s", names, *names ? ", " : "", self->plugin->name);
    }
    return names;
}

/* Beside the victim, since the first tier that lets anyone go has the last word. */
static bool may_be_evicted(const struct victim_probe *probe, struct task *task)
{
    struct task *pair[] = {probe->victim, task};
    struct victim_request claim = {probe->type, probe->claimant->job,
                                   is_for_gang(probe) ? NULL : probe->claimant,
                                   .candidates = {pair, 2, 2}};

    choose_victims(probe->cycle, &claim);
    return claim.candidates.count && pair[claim.candidates.count - 1] == task;
}

/* What puts the victim before a pod that could have gone instead. */
static const char *why_later(const struct victim_probe *probe, const struct task *task)
{
    const struct task *victim = probe->victim;

    if (is_for_gang(probe) ||
        victim_order(probe->cycle, victim, task, probe->claimant->job->queue) > 0)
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
    const char *excluded = why_no_candidate(probe, task);

    if (excluded)
        return excluded;
    if (may_be_evicted(probe, task))
        return why_later(probe, task);

    const char *protectors = plugins_that(probe, task, false);

    return *protectors ? arena_printf(probe->arena, "protected by %s", protectors)
                       : "the plugins would not let it go as well";
}

static bool was_evicted(const struct victim_probe *probe, const struct task *task)
{
    ARRAY_EACH (decision, &probe->verdict->decisions)
        if (decision->type == DECISION_EVICT && text_equal(decision->uid, task_uid(task)))
            return true;
    return false;
}

static void add_neighbour(const struct victim_probe *probe, struct task *task, struct doc *rows)
{
    struct arena *arena = probe->arena;
    struct doc *row = doc_push(arena, rows, DOC_EMPTY_MAP);
    const bool evicted = was_evicted(probe, task);

    put_text(arena, row, "pod", object_key(arena, task->pod.namespace, task_name(task)));
    if (task_is_in_cycle(task)) {
        put_text(arena, row, "queue", task->job->queue->name);
        put_integer(arena, row, "priority", task->job->priority);
    }
    doc_put(arena, row, "evicted", doc_of_boolean(evicted));
    if (task == probe->victim)
        put_text(arena, row, "message",
                 arena_printf(arena, "evicted, as allowed by %s", plugins_that(probe, task, true)));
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
        !text_equal(object_key(arena, claimant->pod.namespace, task_name(claimant)),
                    probe->decision->beneficiary))
        return;
    probe->cycle = cycle;
    probe->victim = victim;
    probe->claimant = claimant;
    probe->type = cycle->action->eviction;
    put_text(arena, probe->analysis, "for_podgroup", claimant->job->id);
    put_integer(arena, probe->analysis, "for_priority", claimant->job->priority);
    put_text(arena, probe->analysis, "for_request",
             amounts_text(arena, cycle, task_request(claimant)));
    put_list(arena, probe->analysis, "pods", neighbours(probe, victim));
}

static bool hear(struct inquiry *inquiry, const struct past_decision *eviction,
                 struct doc *analysis, struct error *error)
{
    const struct decision *decision = &eviction->decision;
    struct retrial retrial;
    const bool ok = retrial_open(&retrial, inquiry, eviction->at.position, error);

    if (ok && retrial.core) {
        struct victim_probe probe = {inquiry->arena, decision, &retrial.entry->verdict,
                                     .analysis = analysis};

        retrial_run(
            &retrial,
            &(struct observer){.context = &probe, .opened = see_opening, .evicting = see_evicting});
        put_list(inquiry->arena, analysis, "shares",
                 holdings_select(inquiry->arena, &probe.shares, decision->queue,
                                 decision->reason.object, NULL));
    }
    retrial_close(&retrial);
    return ok;
}

/* What became of the beneficiary, as far as the journal goes. */
static bool follow_beneficiary(struct inquiry *inquiry, const struct past_decision *eviction,
                               struct doc *analysis, struct error *error)
{
    struct arena *arena = inquiry->arena;
    const struct text_list parts = text_split(arena, eviction->decision.beneficiary, '/');
    const struct history_info *info = history_info(inquiry->history);
    const struct past_decision *bind = NULL;
    struct doc fate = DOC_EMPTY_MAP;
    struct chronicle chronicle;

    if (parts.count != 2)
        return true;
    if (!chronicle_read(inquiry, &(struct subject){SUBJECT_POD, parts.items[0], parts.items[1]},
                        info->last + 1, info->end_ms, &chronicle, error))
        return false;
    ARRAY_EACH (past_decision, &chronicle.binds)
        if (!bind && past_decision->at.position >= eviction->at.position)
            bind = past_decision;
    doc_put(arena, &fate, "started", doc_of_boolean(bind != NULL));
    if (bind) {
        put_time(arena, &fate, "time", bind->at.time_ms);
        put_text(arena, &fate, "node", bind->decision.node);
        put_text(arena, &fate, "message",
                 arena_printf(arena, "started %s later, on %s",
                              duration_rounded(bind->at.time_ms - eviction->at.time_ms).text,
                              bind->decision.node));
    } else {
        put_text(arena, &fate, "message",
                 chronicle.deleted.position ? "was deleted without starting" : "has not started");
    }
    doc_put(arena, analysis, "beneficiary", fate);
    return true;
}

bool eviction_analyse(struct inquiry *inquiry, const struct past_decision *eviction,
                      struct error *error)
{
    const struct decision *decision = &eviction->decision;
    struct arena *arena = inquiry->arena;
    struct doc analysis = DOC_EMPTY_MAP;

    past_decision_describe(arena, eviction, &analysis);
    put_reason(arena, &analysis, &decision->reason);
    put_text(arena, &analysis, "for", decision->beneficiary);
    if (*decision->beneficiary)
        put_text(arena, &analysis, "for_queue", decision->reason.object);
    if (!hear(inquiry, eviction, &analysis, error) ||
        !follow_beneficiary(inquiry, eviction, &analysis, error))
        return false;
    doc_put(arena, &inquiry->finding, "eviction", analysis);
    return true;
}

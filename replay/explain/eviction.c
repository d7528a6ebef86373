#include "replay/explain/eviction.h"

#include "core/base/text.h"
#include "replay/explain/retrial.h"

/* The most evictions that are listed: a loop makes a million. */
#define LISTED_LIMIT 100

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

static bool add_detail(struct inquiry *inquiry, const struct past_decision *eviction,
                       struct doc *analysis, struct error *error)
{
    struct doc detail = DOC_EMPTY_MAP;
    struct retrial retrial;
    const bool ok = retrial_open(&retrial, inquiry, eviction->at.position, error);

    if (ok && retrial.entry) {
        query_eviction(&retrial.query, &eviction->decision, &retrial.entry->verdict.decisions,
                       &detail);
        retrial_accept(&retrial, &(struct focus){.decision = &eviction->decision}, &detail,
                       analysis);
    }
    retrial_close(&retrial);
    return ok;
}

/* What has become of a pod, or of its namesakes, since an eviction was made for it. */
struct pursuit {
    struct arena *arena;
    struct subject pod;
    struct outcomes outcomes;
    const char *node; /* Of its first bind that did not fail; NULL if there is none. */
    int64_t bound_ms;
    bool deleted;
};

static bool pursue(void *context, const struct history_entry *entry, struct error *error)
{
    struct pursuit *pursuit = context;
    const struct decision_list *decisions = &entry->verdict.decisions;

    if (entry->record.type == RECORD_OBJECT && entry->record.object.kind == KIND_POD)
        pursuit->deleted = entry->record.object.change == OBJECT_DELETED;
    ARRAY_EACH (bind, decisions) {
        if (pursuit->node || bind->type != DECISION_BIND ||
            !text_equal(bind->name, pursuit->pod.name) ||
            !text_equal(bind->namespace, pursuit->pod.namespace))
            continue;
        if (!outcomes_resolve(&pursuit->outcomes, entry, error))
            return false;
        if (fate_stands(&pursuit->outcomes.fates[bind - decisions->items])) {
            pursuit->node = arena_copy_text(pursuit->arena, bind->node);
            pursuit->bound_ms = entry->record.time_ms;
        }
    }
    return true;
}

/* It reads as far as the journal goes. */
static bool follow_beneficiary(struct inquiry *inquiry, const struct past_decision *eviction,
                               struct doc *analysis, struct error *error)
{
    struct arena *arena = inquiry->arena;
    const struct text_list parts = text_split(arena, eviction->decision.beneficiary, '/');
    struct doc fate = DOC_EMPTY_MAP;

    if (parts.count != 2)
        return true;

    struct pursuit pursuit = {arena, .pod = {SUBJECT_POD, parts.items[0], .name = parts.items[1],
                                             .first = eviction->at.position}};
    const bool ok = subject_history(inquiry->history, &pursuit.pod, 0, pursue, &pursuit, error);

    outcomes_deinit(&pursuit.outcomes);
    doc_put(arena, &fate, "started", doc_of_boolean(pursuit.node != NULL));
    if (pursuit.node) {
        put_time(arena, &fate, "time", pursuit.bound_ms);
        put_text(arena, &fate, "node", pursuit.node);
        put_text(arena, &fate, "message",
                 arena_printf(arena, "started %s later, on %s",
                              duration_rounded(pursuit.bound_ms - eviction->at.time_ms).text,
                              pursuit.node));
    } else {
        put_text(arena, &fate, "message",
                 pursuit.deleted ? "was deleted without starting" : "has not started");
    }
    doc_put(arena, analysis, "beneficiary", fate);
    return ok;
}

static bool analyse(struct inquiry *inquiry, const struct past_decision *eviction,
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
    if (!add_detail(inquiry, eviction, &analysis, error) ||
        !follow_beneficiary(inquiry, eviction, &analysis, error))
        return false;
    doc_put(arena, &inquiry->finding, "eviction", analysis);
    return true;
}

static void add_list(struct inquiry *inquiry, const char *field,
                     const struct past_decisions *evictions, int64_t unrecorded)
{
    struct arena *arena = inquiry->arena;
    struct doc totals = DOC_EMPTY_MAP;
    struct doc rows = DOC_EMPTY_LIST;

    if (!evictions->count && !unrecorded)
        return;
    for (uint32_t index = evictions->count - MINIMUM(evictions->count, LISTED_LIMIT);
         index < evictions->count; index++) {
        const struct past_decision *eviction = &evictions->items[index];
        const struct decision *decision = &eviction->decision;
        struct doc *row = doc_push(arena, &rows, DOC_EMPTY_MAP);

        past_decision_describe(arena, eviction, row);
        put_text(arena, row, "pod", object_key(arena, decision->namespace, decision->name));
        put_text(arena, row, "queue", decision->queue);
        put_text(arena, row, "for", decision->beneficiary);
        put_reason(arena, row, &decision->reason);
    }
    put_integer(arena, &totals, "count", evictions->count + unrecorded);
    put_list(arena, &totals, "latest", rows);
    doc_put(arena, &inquiry->finding, field, totals);
}

bool evictions_analyse(struct inquiry *inquiry, const struct chronicle *chronicle,
                       struct error *error)
{
    const struct past_decisions *own = &chronicle->evictions;

    add_list(inquiry, "evictions", own, chronicle->unrecorded_evictions);
    add_list(inquiry, "evictions_for", &chronicle->evictions_for, 0);
    return !own->count || analyse(inquiry, &own->items[own->count - 1], error);
}

#include "replay/explain/eviction.h"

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
    if (!chronicle_read(inquiry,
                        &(struct subject){SUBJECT_POD, parts.items[0], .name = parts.items[1]},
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

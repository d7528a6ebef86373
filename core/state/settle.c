/* settle.c - the outcome records that close intents. */
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/state/state.h"

/* A write of an earlier term may still land for a while. Only a bind could then overbook a node,
 * so a new leader waits for binds alone, and decides the rest again at once. If another replica
 * has led meanwhile, that one has waited for them, and their room may be owed to its gangs. */
static int64_t expiry_ms(const struct core *core, const struct intent *intent)
{
    bool waits =
        !core->progress.leading || (intent->type == DECISION_BIND && !core->progress.superseded);

    if (!intent->object || !intent->stale || !core->progress.synced)
        return TIME_NEVER;
    return core->progress.stale_since_ms + (waits ? core->start.settings.late_write_ms : 0);
}

int64_t core_settle_due_ms(const struct core *core)
{
    int64_t due_ms = gate_due_ms(&core->gate);

    if (core->intents.stale_count)
        TABLE_EACH (const struct intent, intent, &core->intents.by_id)
            due_ms = MINIMUM(due_ms, expiry_ms(core, intent));
    return due_ms;
}

bool core_intent_is_open(const struct core *core, struct decision_id id)
{
    const struct intent *intent = intents_find(&core->intents, id);

    return intent && intent->object;
}

static int closure_order(const void *left, const void *right)
{
    return decision_id_order(&((const struct closure *)left)->first,
                             &((const struct closure *)right)->first);
}

static void join_neighbours(struct closure_list *closures)
{
    struct closure *run = closures->items;

    ARRAY_SORT(closures, closure_order);
    for (uint32_t i = 1; i < closures->count; i++) {
        const struct closure *next = &closures->items[i];

        if (next->first.cycle == run->first.cycle &&
            next->first.index == run->first.index + run->count && next->outcome == run->outcome &&
            text_equal(next->message, run->message))
            run->count++;
        else
            *++run = *next;
    }
    closures->count = (uint32_t)(run - closures->items) + 1;
}

bool core_settle(struct core *core, int64_t time_ms, bool abandon, struct arena *arena,
                 struct record *record)
{
    struct closure_list closures = {0};

    ARRAY_EACH (id, &core->intents.settled)
        ARENA_PUSH(arena, &closures, {*id, 1, intents_find(&core->intents, *id)->outcome, ""});
    if (abandon || core->intents.stale_count)
        TABLE_EACH (const struct intent, intent, &core->intents.by_id)
            if (expiry_ms(core, intent) <= time_ms ||
                (abandon && intent->object && intent->type != DECISION_BIND))
                ARENA_PUSH(arena, &closures, {intent->id, 1, OUTCOME_ABANDONED, ""});
    gate_close(&core->gate, time_ms, abandon, arena, &closures);
    if (!closures.count)
        return false;
    join_neighbours(&closures);
    *record = (struct record){.type = RECORD_OUTCOME, .time_ms = time_ms, .outcome = {closures}};
    return true;
}

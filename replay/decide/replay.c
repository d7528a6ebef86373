#include "replay/decide/replay.h"

#include "replay/decide/difference.h"

struct replay {
    struct history *history;
    const struct replay_request *request;
    struct replay_totals *totals;
    struct core *core;
    struct core *loading; /* From the checkpoint that is being read. */
    struct buffer verdict;
};

static int64_t recorded_revision(const struct core *core)
{
    const struct start_record *start = core_status(core).start;

    return start ? start->rules_revision : RULES_REVISION;
}

static bool compares_bytes(const struct replay *replay)
{
    return !what_if_is_set(&replay->request->what_if) &&
           recorded_revision(replay->core) == RULES_REVISION;
}

static void report(const struct replay *replay, const struct history_entry *entry,
                   struct replay_difference *difference)
{
    difference->sequence = entry->sequence;
    difference->time_ms = entry->record.time_ms;
    difference->cycle = entry->verdict.cycle;
    if (replay->request->sink)
        replay->request->sink(replay->request->context, difference);
}

static void count_cycle(struct replay *replay, const struct verdict *verdict, int64_t time_ms)
{
    struct replay_totals *totals = replay->totals;

    if (!totals->cycles++) {
        totals->first_cycle = verdict->cycle;
        totals->first_ms = time_ms;
    }
    totals->last_ms = time_ms;
    totals->last_cycle = verdict->cycle;
    ARRAY_EACH (decision, &verdict->decisions)
        totals->decisions += decision_is_exported(decision);
    if (recorded_revision(replay->core) != RULES_REVISION) {
        totals->other_rules_cycles++;
        totals->other_revision = recorded_revision(replay->core);
    }
}

static bool replay_cycle(struct replay *replay, const struct history_entry *entry,
                         struct error *error)
{
    const struct verdict *recorded = &entry->verdict;
    struct replay_difference difference = {0};
    const struct cycle_request request = {.time_ms = entry->record.time_ms,
                                          .answers = &recorded->answers,
                                          .unanswered = &difference.unanswered,
                                          .plain = replay->request->plain};
    struct verdict replayed;

    if (!what_if_impose(&replay->request->what_if, replay->core, request.time_ms, error))
        return false;
    count_cycle(replay, recorded, request.time_ms);
    buffer_clear(&replay->verdict);
    core_decide(replay->core, &request, &replay->verdict);
    if (!difference.unanswered &&
        bytes_equal(buffer_bytes(&replay->verdict), entry->record.cycle.verdict))
        return true;
    if (!verdict_unpack(entry->arena, buffer_bytes(&replay->verdict), &replayed, error))
        return false;
    decisions_subtract(entry->arena, &recorded->decisions, &replayed.decisions,
                       &difference.recorded);
    decisions_subtract(entry->arena, &replayed.decisions, &recorded->decisions,
                       &difference.replayed);
    if (compares_bytes(replay))
        difference.first = verdicts_first_difference(entry->arena, recorded, &replayed);
    if (difference.unanswered)
        replay->totals->unknown_cycles++;
    else if (difference.first || difference.recorded.count || difference.replayed.count)
        replay->totals->differing_cycles++;
    else
        return true;
    report(replay, entry, &difference);
    return true;
}

static bool check_checkpoint(struct replay *replay, const struct history_entry *entry,
                             struct error *error)
{
    if (!replay->loading)
        replay->loading = core_create();
    if (!rebuild_apply(replay->loading, entry, error))
        return false;
    if (!entry->record.checkpoint.last)
        return true;

    struct replay_difference difference = {
        .first = states_first_difference(entry->arena, replay->loading, replay->core)};

    core_destroy(replay->loading);
    replay->loading = NULL;
    replay->totals->checkpoints++;
    if (difference.first) {
        replay->totals->differing_checkpoints++;
        report(replay, entry, &difference);
    }
    return true;
}

static bool visit(void *context, const struct history_entry *entry, struct error *error)
{
    struct replay *replay = context;

    history_progress_report(&replay->request->progress, replay->history, entry->position);
    if (entry->after_seam && !rebuild_after_seam(replay->history, entry, &replay->core, error))
        return false;
    if (entry->record.type == RECORD_CHECKPOINT)
        return !compares_bytes(replay) || check_checkpoint(replay, entry, error);
    if (entry->record.type == RECORD_CYCLE && !replay_cycle(replay, entry, error))
        return false;
    return rebuild_apply(replay->core, entry, error);
}

bool replay_run(struct history *history, const struct replay_request *request,
                struct replay_totals *totals, struct error *error)
{
    struct journal_range range = {.first = history_info(history)->first};
    struct rebuilt rebuilt;

    *totals = (struct replay_totals){0};
    if (request->first_cycle &&
        !history_locate(history, (struct moment){.cycle = request->first_cycle}, &range.first,
                        error))
        return false;
    /* A last cycle that has not happened yet means the end. */
    if (request->last_cycle &&
        !history_locate(history, (struct moment){.cycle = request->last_cycle}, &range.last,
                        error) &&
        error->kind != ERROR_NOT_FOUND)
        return false;
    if (!history_rebuild(history, range.first, &rebuilt, error))
        return false;
    range.first = rebuilt.next;

    struct replay replay = {
        .history = history, .request = request, .totals = totals, .core = rebuilt.core};
    const bool ok = history_each(history, &range, visit, &replay, error);

    if (replay.loading)
        core_destroy(replay.loading);
    core_destroy(replay.core);
    buffer_deinit(&replay.verdict);
    return ok;
}

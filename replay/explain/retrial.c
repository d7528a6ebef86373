#include "replay/explain/retrial.h"

#include "replay/decide/difference.h"

void retrial_run(struct retrial *retrial, const struct observer *observer)
{
    const struct cycle_request request = {.time_ms = retrial->entry->record.time_ms,
                                          .answers = &retrial->entry->verdict.answers,
                                          .unanswered = &retrial->unanswered,
                                          .observer = observer};

    retrial->unanswered = 0;
    buffer_clear(&retrial->verdict);
    core_decide(retrial->core, &request, &retrial->verdict);
}

static const char *why_it_differs(const struct retrial *retrial, struct arena *arena)
{
    const struct start_record *start = core_status(retrial->core).start;
    struct verdict replayed;
    struct error error;

    if (start && start->rules_revision != RULES_REVISION)
        return arena_printf(arena,
                            "it was decided by tephra %s under rules revision %" PRId64
                            ", and this build has revision %d",
                            start->version, start->rules_revision, RULES_REVISION);
    if (retrial->unanswered)
        return "it asks an extender something that has no answer on record";
    ASSERT(verdict_unpack(arena, buffer_bytes(&retrial->verdict), &replayed, &error));
    return verdicts_first_difference(arena, &retrial->entry->verdict, &replayed);
}

bool retrial_open(struct retrial *retrial, struct inquiry *inquiry, uint64_t position,
                  struct error *error)
{
    struct arena *arena = inquiry->arena;
    struct rebuilt rebuilt;

    *retrial = (struct retrial){0};
    if (!position) {
        inquiry_note(inquiry, "Only recorded facts are given: the cycle has been pruned.");
        return true;
    }
    if (!history_read(inquiry->history, position, &retrial->cursor, &retrial->entry, error) ||
        !history_rebuild(inquiry->history, position, &rebuilt, error))
        return false;
    retrial->core = rebuilt.core;
    retrial_run(retrial, NULL);
    if (!retrial->unanswered &&
        bytes_equal(buffer_bytes(&retrial->verdict), retrial->entry->record.cycle.verdict))
        return true;
    inquiry_note(inquiry,
                 arena_printf(arena,
                              "Only recorded facts are given, since cycle %" PRId64
                              " does not reproduce: %s.",
                              retrial->entry->verdict.cycle, why_it_differs(retrial, arena)));
    core_destroy(retrial->core);
    retrial->core = NULL;
    return true;
}

void retrial_close(struct retrial *retrial)
{
    if (retrial->core)
        core_destroy(retrial->core);
    buffer_deinit(&retrial->verdict);
    record_cursor_close(&retrial->cursor);
}

bool observe_moment(struct inquiry *inquiry, const struct observer *observer, struct error *error)
{
    struct buffer verdict = {0};
    struct rebuilt rebuilt;

    if (!history_rebuild(inquiry->history, inquiry->end, &rebuilt, error))
        return false;
    core_decide(rebuilt.core,
                &(struct cycle_request){.time_ms = inquiry->time_ms, .observer = observer},
                &verdict);
    buffer_deinit(&verdict);
    core_destroy(rebuilt.core);
    return true;
}

#include "tools/scheduler/loop/narrate.h"

#include <inttypes.h>

#include "watchers/system/log.h"

void narrate_detail(struct buffer *out, const struct decision *decision)
{
    size_t begun = out->size;

    if (decision->type == DECISION_EVICT)
        buffer_printf(out, "from %s%s%s", decision->node, *decision->beneficiary ? " for " : "",
                      decision->beneficiary);
    else if (*decision->node)
        buffer_printf(out, "to %s", decision->node);
    else if (decision->type == DECISION_ENQUEUE)
        buffer_printf(out, "in queue %s", decision->queue);
    else if (decision->type == DECISION_PHASE)
        buffer_printf(out, "is %s", PHASE_NAMES[decision->phase]);
    if (decision->reason.code == REASON_NONE)
        return;
    if (out->size > begun)
        buffer_append_text(out, ": ");
    reason_describe(out, &decision->reason);
}

static void narrate_cycle(const struct verdict *verdict, enum log_level usual)
{
    struct buffer detail = {0};

    ARRAY_EACH (decision, &verdict->decisions) {
        bool routine = !decision_is_exported(decision) || decision->type == DECISION_PHASE;
        enum log_level level = routine ? LOG_LEVEL_DEBUG : usual;

        if (!log_is_enabled(level))
            continue;
        buffer_clear(&detail);
        narrate_detail(&detail, decision);
        log_write(level, "cycle %" PRId64 ": %s%s %s/%s %s", verdict->cycle,
                  verdict->dry_run ? "(dry run) " : "", DECISION_TYPE_NAMES[decision->type],
                  decision->namespace, decision->name, buffer_text(&detail));
    }
    buffer_deinit(&detail);
}

static void narrate_closures(const struct closure_list *closures, enum log_level usual)
{
    ARRAY_EACH (closure, closures)
        if (closure->outcome == OUTCOME_FAILED || closure->outcome == OUTCOME_ABANDONED)
            log_write(usual, "cycle %" PRId64 ": %" PRId64 " from decision %" PRId64 " on: %s%s%s",
                      closure->first.cycle, closure->count, closure->first.index,
                      OUTCOME_NAMES[closure->outcome], *closure->message ? ": " : "",
                      closure->message);
}

void narrate(const struct record *record, bool quiet)
{
    enum log_level usual = quiet ? LOG_LEVEL_DEBUG : LOG_LEVEL_INFO;

    switch (record->type) {
    case RECORD_CONFIG:
        if (*record->config.rejection)
            log_warning("the conf is rejected, and the last good one stays in force: %s",
                        record->config.rejection);
        else
            log_write(usual, "a new conf is in force (queue policies: %" PRIu32 ")",
                      record->config.files.count - 1);
        break;
    case RECORD_SYNCED:
        log_write(usual, "the journal has caught up with the cluster");
        break;
    case RECORD_CYCLE:
        narrate_cycle(record->cycle.decoded, usual);
        break;
    case RECORD_OUTCOME:
        narrate_closures(&record->outcome.closures, usual);
        break;
    default:
        break;
    }
}

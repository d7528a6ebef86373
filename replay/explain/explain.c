#include "replay/explain/inquiry.h"

const char *const TOPIC_NAMES[TOPIC_COUNT] = {
    [TOPIC_POD] = "pod",     [TOPIC_GROUP] = "podgroup", [TOPIC_JOB] = "job",
    [TOPIC_QUEUE] = "queue", [TOPIC_NODE] = "node",      [TOPIC_CYCLE] = "cycle",
};

static inquirer *const INQUIRERS[TOPIC_COUNT] = {
    [TOPIC_POD] = explain_pod,     [TOPIC_GROUP] = explain_group, [TOPIC_JOB] = explain_group,
    [TOPIC_QUEUE] = explain_queue, [TOPIC_NODE] = explain_node,   [TOPIC_CYCLE] = explain_cycle,
};

static bool locate(struct inquiry *inquiry, struct error *error)
{
    const int64_t end_ms = history_info(inquiry->history)->end_ms;
    const struct moment moment = inquiry->question->moment;

    if (!history_locate(inquiry->history, moment, &inquiry->end, error))
        return false;
    inquiry->time_ms = moment.time_ms ? MINIMUM(moment.time_ms, end_ms) : end_ms;
    if (!moment.cycle)
        return history_cycle_before(inquiry->history, inquiry->end, &inquiry->cycle, error);

    const struct history_entry *entry;
    struct record_cursor cursor;

    inquiry->cycle = inquiry->end++;

    const bool ok = history_read(inquiry->history, inquiry->cycle, &cursor, &entry, error);

    inquiry->time_ms = ok ? entry->record.time_ms : 0;
    record_cursor_close(&cursor);
    return ok;
}

/* Those since the subject came, and beyond the history if the question reaches there. */
static void add_gaps(struct inquiry *inquiry)
{
    const struct gap_list gaps = history_gaps(
        inquiry->history, inquiry->since_ms,
        inquiry->until_ms ? inquiry->until_ms
                          : MAXIMUM(inquiry->time_ms, inquiry->question->moment.time_ms),
        inquiry->arena);

    put_list(inquiry->arena, &inquiry->finding, "gaps", gaps_describe(inquiry->arena, &gaps));
}

bool explain(struct history *history, const struct question *question, struct arena *arena,
             struct doc *finding, struct error *error)
{
    struct inquiry inquiry = {.history = history, .question = question, .arena = arena};

    if (!locate(&inquiry, error))
        return false;
    inquiry.since_ms = inquiry.time_ms;
    put_text(arena, &inquiry.finding, "kind", TOPIC_NAMES[question->topic]);
    put_text(arena, &inquiry.finding, "namespace", question->namespace);
    put_text(arena, &inquiry.finding, "name", question->name);
    put_time(arena, &inquiry.finding, "as_of", inquiry.time_ms);
    if (history_info(history)->shadow)
        inquiry_note(&inquiry, "This is the journal of a dry run: its decisions are proposals, "
                               "and another scheduler acted.");

    const bool answered = INQUIRERS[question->topic](&inquiry, error);

    if (question->spent && !*question->spent)
        *question->spent = inquiry.spent;
    else
        inquiry_spend(&inquiry, NULL);
    if (!answered)
        return false;
    add_gaps(&inquiry);
    put_list(arena, &inquiry.finding, "notes", inquiry.notes);
    *finding = inquiry.finding;
    return true;
}

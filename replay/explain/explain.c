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
    const struct journal_mark *last = &journal_reader_info(inquiry->reader)->last;
    const struct moment moment = inquiry->question->moment;
    int64_t next_cycle;

    if (!moment_locate(inquiry->reader, moment, &inquiry->end, error))
        return false;
    if (moment.cycle) {
        inquiry->cycle = moment.cycle;
        return history_time_of(inquiry->reader, inquiry->end++, &inquiry->time_ms, error);
    }
    if (!cycle_from(inquiry->reader, inquiry->end, &next_cycle, error))
        return false;
    inquiry->cycle = next_cycle ? next_cycle - 1 : last->cycle;
    inquiry->time_ms = moment.time_ms ? MINIMUM(moment.time_ms, last->time_ms) : last->time_ms;
    return true;
}

bool explain(struct journal_reader *reader, const struct question *question, struct arena *arena,
             struct doc *finding, struct error *error)
{
    struct inquiry inquiry = {.reader = reader, .question = question, .arena = arena};

    if (!locate(&inquiry, error))
        return false;
    put_text(arena, &inquiry.finding, "kind", TOPIC_NAMES[question->topic]);
    put_text(arena, &inquiry.finding, "namespace", question->namespace);
    put_text(arena, &inquiry.finding, "name", question->name);
    put_time(arena, &inquiry.finding, "as_of", inquiry.time_ms);
    if (journal_reader_info(reader)->mode == JOURNAL_MODE_SHADOW)
        inquiry_note(&inquiry, "This is the journal of a dry run: its decisions are proposals, "
                               "and another scheduler acted.");
    if (!INQUIRERS[question->topic](&inquiry, error))
        return false;
    put_list(arena, &inquiry.finding, "notes", inquiry.notes);
    *finding = inquiry.finding;
    return true;
}

#include "replay/explain/inquiry.h"

void inquiry_spend(struct inquiry *inquiry, struct core *core)
{
    if (inquiry->spent)
        core_destroy(inquiry->spent);
    inquiry->spent = core;
}

void inquiry_span(struct inquiry *inquiry, int64_t since_ms, int64_t until_ms)
{
    /* Creation times are rounded down to seconds, which must not reach back into a gap. */
    inquiry->since_ms = MINIMUM(since_ms + SECOND_MS - 1, until_ms ? until_ms : inquiry->time_ms);
    inquiry->until_ms = until_ms;
}

void inquiry_note(struct inquiry *inquiry, const char *sentence)
{
    DOC_EACH_ITEM (note, &inquiry->notes)
        if (text_equal(doc_text(note), sentence))
            return;
    doc_push(inquiry->arena, &inquiry->notes,
             doc_of_text(arena_copy_text(inquiry->arena, sentence)));
}

bool inquiry_not_found(const struct inquiry *inquiry, struct error *error)
{
    const struct question *question = inquiry->question;
    const bool pruned = history_info(inquiry->history)->pruned_ms;

    return error_set(error, ERROR_NOT_FOUND, "%s: no %s %s%s%s up to %s%s",
                     history_info(inquiry->history)->name, TOPIC_NAMES[question->topic],
                     question->name, *question->namespace ? " in namespace " : "",
                     question->namespace, time_format(inquiry->time_ms).text,
                     pruned ? ", unless it was gone before the oldest record" : "");
}

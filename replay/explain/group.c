/* group.c - a PodGroup, or the job that owns it. */
#include "replay/explain/eviction.h"
#include "replay/explain/waiting.h"

static void conclude(struct inquiry *inquiry, const char *state, const char *clause)
{
    const struct question *question = inquiry->question;

    put_text(inquiry->arena, &inquiry->finding, "state", state);
    put_text(inquiry->arena, &inquiry->finding, "summary",
             arena_printf(inquiry->arena, "%s %s/%s %s.",
                          question->topic == TOPIC_JOB ? "Job" : "PodGroup", question->namespace,
                          question->name, clause));
}

static const char *start_clause(struct arena *arena, const struct chronicle *chronicle)
{
    const int64_t time_ms = chronicle->started.time_ms;

    if (chronicle->inherited && !chronicle->waits.count)
        return arena_printf(arena, "had a pod bound at %s", time_format(time_ms).text);
    return arena_printf(arena, "started at %s, %s after it was created", time_format(time_ms).text,
                        duration_rounded(time_ms - chronicle->created_ms).text);
}

static void summarize(struct inquiry *inquiry, const struct chronicle *chronicle)
{
    struct arena *arena = inquiry->arena;
    const char *phase = *chronicle->phase ? chronicle->phase : "Pending";
    const char *start = chronicle->started.position ? start_clause(arena, chronicle) : NULL;

    if (chronicle->waiting) {
        const int64_t since_ms = waiting_since_ms(chronicle);
        const bool older = chronicle->inherited && since_ms == chronicle->appeared.time_ms;

        conclude(inquiry, "waiting",
                 arena_printf(arena, "%s waiting in queue %s for %s%s",
                              text_equal(phase, "Running") ? "runs, but has had pods" : "has been",
                              chronicle->queue, older ? "at least " : "",
                              duration_rounded(inquiry->time_ms - since_ms).text));
    } else if (chronicle->deleted.position && start && chronicle->finished_ms) {
        conclude(inquiry, "deleted",
                 arena_printf(arena, "%s, and finished at %s", start,
                              time_format(chronicle->finished_ms).text));
    } else if (chronicle->deleted.position) {
        conclude(inquiry, "deleted",
                 arena_printf(arena, "%s%swas deleted at %s%s", start ? start : "",
                              start ? ", and " : "", time_format(chronicle->deleted.time_ms).text,
                              start ? "" : ", with no start on record"));
    } else if (start) {
        conclude(inquiry, "started", arena_printf(arena, "%s, and is %s", start, phase));
    } else {
        const bool whole =
            !history_gaps(inquiry->history, chronicle->created_ms, inquiry->time_ms, arena).count;

        conclude(inquiry, "idle",
                 arena_printf(
                     arena, "is %s with %s, and %s", phase, counted(arena, chronicle->pods, "pod"),
                     whole ? "no cycle has held it up" : "how that came about is not on record"));
    }
}

/* A job is looked for through the index, then as a PodGroup's own name, and last in every record.
 */
static bool read_group(struct inquiry *inquiry, struct chronicle *chronicle, struct error *error)
{
    const struct question *question = inquiry->question;
    const struct subject attempts[] = {
        {SUBJECT_JOB, question->namespace, question->name, .owner_kind = question->owner_kind},
        {SUBJECT_GROUP, question->namespace, .name = question->name},
        {SUBJECT_JOB, question->namespace, question->name, question->owner_kind,
         .unindexed = true}};

    *chronicle = (struct chronicle){0};
    for (size_t index = 0; index < COUNT_OF(attempts) && !chronicle->uid && !chronicle->pods;
         index++)
        if ((attempts[index].type == SUBJECT_JOB ? question->topic == TOPIC_JOB
                                                 : !question->owner_kind) &&
            !chronicle_read(inquiry, &attempts[index], inquiry->end, inquiry->time_ms, chronicle,
                            error))
            return false;
    return true;
}

bool explain_group(struct inquiry *inquiry, struct error *error)
{
    struct arena *arena = inquiry->arena;
    struct doc *finding = &inquiry->finding;
    struct chronicle chronicle;

    if (!read_group(inquiry, &chronicle, error))
        return false;
    if (!chronicle.uid && chronicle.pods) {
        conclude(inquiry, "missing",
                 arena_printf(arena, "does not exist, and is named by %s, which cannot start",
                              counted(arena, chronicle.pods, "pod")));
        return true;
    }
    if (!chronicle.uid)
        return inquiry_not_found(inquiry, error);
    inquiry_span(inquiry, chronicle.created_ms, chronicle.deleted.time_ms);
    summarize(inquiry, &chronicle);
    put_text(arena, finding, "podgroup", chronicle.group);
    put_text(arena, finding, "queue", chronicle.queue);
    put_text(arena, finding, "phase", chronicle.phase);
    put_integer(arena, finding, "podgroups", chronicle.groups);
    account_describe(arena, &chronicle.hours, doc_put(arena, finding, "hours", DOC_EMPTY_MAP));
    waiting_add_totals(inquiry, &chronicle);
    put_list(arena, finding, "timeline", chronicle.timeline);
    return waiting_analyse(inquiry, &chronicle, NULL, error) &&
           overtakers_count(inquiry, &chronicle, error) &&
           evictions_analyse(inquiry, &chronicle, error);
}

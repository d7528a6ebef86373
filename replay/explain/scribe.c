/* scribe.c - a chronicle's timeline, and its waits.
 *
 * A wait lasts from the cycle that records a reason to the one that records another, or none. Where
 * the history has a gap there are no reasons, but the objects still show that something had no
 * node. That time is a wait too, whose reason is not on record. */
#include "replay/explain/scribe.h"

struct doc *scribe_add_row(struct scribe *scribe, const char *event, const char *message)
{
    struct doc *row = doc_push(scribe->arena, &scribe->chronicle->timeline, DOC_EMPTY_MAP);

    put_time(scribe->arena, row, "time", scribe->now.time_ms);
    if (scribe->now.cycle)
        put_integer(scribe->arena, row, "cycle", scribe->now.cycle);
    put_text(scribe->arena, row, "event", event);
    put_text(scribe->arena, row, "message", message);
    scribe->crowd = NULL;
    return row;
}

void scribe_add_pod_row(struct scribe *scribe, const char *event, const char *pod,
                        const char *particular, const char *common)
{
    struct arena *arena = scribe->arena;
    struct doc *timeline = &scribe->chronicle->timeline;
    struct doc *row = timeline->count ? &timeline->items[timeline->count - 1] : NULL;
    const char *crowd = arena_printf(arena, "%s %" PRId64 "%s", event, scribe->now.cycle, common);

    if (is_about_pod(scribe) && !text_equal(event, "evicted-for")) {
        const char *message = arena_printf(arena, "%s%s", particular, common);

        scribe_add_row(scribe, event, message + strspn(message, ", "));
    } else if (row && scribe->crowd && text_equal(crowd, scribe->crowd) &&
               scribe->now.time_ms - doc_time_ms(doc_get(row, "time"), 0) < MINUTE_MS) {
        put_more(arena, row, "pods", 1);
        put_text(arena, row, "message",
                 arena_printf(arena, "%s and %" PRId64 " more%s", doc_text(doc_get(row, "pod")),
                              doc_integer(doc_get(row, "pods"), 0) - 1, common));
    } else {
        row = scribe_add_row(scribe, event, arena_printf(arena, "%s%s%s", pod, particular, common));
        put_text(arena, row, "pod", pod);
        put_integer(arena, row, "pods", 1);
        scribe->crowd = crowd;
    }
}

/* Waits. */

const char *wait_reason_name(const struct wait *wait)
{
    return wait->reason.code == REASON_NONE ? "not-recorded" : REASON_NAMES[wait->reason.code];
}

void wait_describe(struct arena *arena, const struct wait *wait, struct doc *map)
{
    put_text(arena, map, "reason", wait_reason_name(wait));
    put_text(arena, map, "message",
             wait->reason.code == REASON_NONE
                 ? "the reason is not on record, as no journal given was leading then"
                 : reason_sentence(arena, &wait->reason));
}

static void measure_wait(struct scribe *scribe, int64_t time_ms)
{
    struct chronicle *chronicle = scribe->chronicle;
    struct wait *wait = &chronicle->waits.items[chronicle->waits.count - 1];

    wait->duration_ms = MAXIMUM(time_ms - wait->begin.time_ms, 0);
    put_integer(scribe->arena, &chronicle->timeline.items[wait->row], "duration_ms",
                wait->duration_ms);
}

/* A new pod takes on its group's reason, which the very next cycle may find to be out of date. */
static void drop_if_fleeting(struct scribe *scribe)
{
    struct chronicle *chronicle = scribe->chronicle;
    const struct wait *wait = &chronicle->waits.items[chronicle->waits.count - 1];
    struct doc *row = &chronicle->timeline.items[wait->row];

    if (wait->begin.cycle || wait->duration_ms >= SECOND_MS)
        return;
    memmove(row, row + 1, (--chronicle->timeline.count - wait->row) * sizeof(*row));
    chronicle->waits.count--;
}

static struct wait *last_wait(const struct scribe *scribe)
{
    const struct chronicle *chronicle = scribe->chronicle;

    return chronicle->waits.count ? &chronicle->waits.items[chronicle->waits.count - 1] : NULL;
}

static void begin_wait(struct scribe *scribe, struct instant begin, const struct reason *reason,
                       const char *group)
{
    struct chronicle *chronicle = scribe->chronicle;

    ARENA_PUSH(scribe->arena, &chronicle->waits,
               {begin, 0, *reason, chronicle->timeline.count, group});

    struct doc *row = scribe_add_row(scribe, "waiting", NULL);

    put_time(scribe->arena, row, "time", begin.time_ms);
    if (!begin.cycle)
        doc_remove(row, "cycle");
    wait_describe(scribe->arena, last_wait(scribe), row);
}

/* Adds the wait up to now that no reason covers, if a gap accounts for that. */
static bool add_unrecorded_wait(struct scribe *scribe, int64_t least_ms)
{
    const struct wait *last = last_wait(scribe);
    const int64_t since_ms =
        MAXIMUM(scribe->pending_since_ms, last ? last->begin.time_ms + last->duration_ms : 0);

    if (!scribe->pending_since_ms || scribe->now.time_ms - since_ms < least_ms ||
        !history_gaps(scribe->inquiry->history, since_ms, scribe->now.time_ms + !least_ms,
                      scribe->arena)
             .count)
        return false;
    begin_wait(scribe, (struct instant){scribe->now.position, .time_ms = since_ms},
               &(struct reason){0}, scribe->chronicle->group);
    measure_wait(scribe, scribe->now.time_ms);
    return true;
}

static bool lacks_something(const struct scribe *scribe)
{
    const struct chronicle *chronicle = scribe->chronicle;

    if (!chronicle->uid || chronicle->deleted.position)
        return false;
    if (is_about_pod(scribe))
        return !chronicle->node && chronicle->queue;
    return scribe->pending || !*chronicle->phase || text_equal(chronicle->phase, "Pending");
}

/* A pod waits for its group's reason, but only while it has no node. A job waits for the reason of
 * its newest group that has one. */
static const struct chronicle_group *refused_group(const struct scribe *scribe)
{
    const struct chronicle *chronicle = scribe->chronicle;

    if (!chronicle->uid || chronicle->deleted.position || chronicle->node)
        return NULL;
    for (uint32_t index = scribe->groups.count; index-- > 0;) {
        const struct chronicle_group *group = &scribe->groups.items[index];

        if (group->reason.code != REASON_NONE &&
            (!is_about_pod(scribe) || text_equal(group->name, chronicle->group)))
            return group;
    }
    return NULL;
}

void scribe_follow_wait(struct scribe *scribe)
{
    struct chronicle *chronicle = scribe->chronicle;
    const struct chronicle_group *group = refused_group(scribe);
    const bool lacks = lacks_something(scribe);

    if (lacks && !scribe->pending_since_ms)
        scribe->pending_since_ms = scribe->arrival_ms;
    if (chronicle->waiting && !(group && reason_same(&last_wait(scribe)->reason, &group->reason))) {
        measure_wait(scribe, scribe->now.time_ms);
        drop_if_fleeting(scribe);
        chronicle->waiting = false;
    }
    if (!chronicle->waiting && (group || !lacks))
        add_unrecorded_wait(scribe, SECOND_MS);
    if (!chronicle->waiting && group)
        begin_wait(scribe, scribe->now, &group->reason, group->name);
    chronicle->waiting = group != NULL;
    scribe->pending_since_ms = lacks ? scribe->pending_since_ms : 0;
}

void scribe_finish_wait(struct scribe *scribe, int64_t end_ms)
{
    struct chronicle *chronicle = scribe->chronicle;
    const struct gap *gap = history_gap_at(scribe->inquiry->history, end_ms);

    /* The last reason that this scheduler gave may no longer hold. */
    if (chronicle->waiting)
        measure_wait(scribe, gap ? gap->since_ms : end_ms);
    scribe->now.time_ms = end_ms;
    if (gap)
        chronicle->waiting = add_unrecorded_wait(scribe, 0);
}

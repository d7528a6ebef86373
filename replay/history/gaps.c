/* gaps.c - the times that no leader's journal covers.
 *
 * Every restart and failover leaves such a time. If all were listed, every month's bill would be
 * flagged, and the flag would mean nothing. So a pause between two leaders is left out when the
 * records show that nothing was missed in it. */
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/write.h"
#include "replay/history/internal.h"
#include "replay/history/subject.h"

#define BRIEF_PAUSE_MS MINUTE_MS
/* A standby may see the leader's last writes this long after the leader's last record. */
#define ECHO_MS (15 * SECOND_MS)

const char *const GAP_CAUSE_NAMES[GAP_CAUSE_COUNT] = {
    [GAP_BEFORE] = "before-journal",   [GAP_PRUNED] = "pruned",    [GAP_UNRECORDED] = "unrecorded",
    [GAP_NOT_LEADING] = "not-leading", [GAP_CLOCK] = "clock-jump", [GAP_AFTER] = "after-journal",
};

struct unseen_acts {
    bool follows_leader;   /* If not, no journal has the reasons of the pods that came. */
    bool any_change;       /* Any change to a pod counts, and not only a scheduler's act. */
    int64_t echo_until_ms; /* Until then, tephra's own binds do not count. */
    bool found;
};

/* A pod is Pending on a node only between its bind and its start. */
static bool shows_an_act(const struct unseen_acts *activity, const struct doc *pod, int64_t time_ms)
{
    const bool echo = time_ms < activity->echo_until_ms &&
                      doc_get(doc_path(pod, "metadata.annotations"), DECISION_ANNOTATION);

    return pod_was_preempted(pod) ||
           (!echo && doc_path(pod, "spec.nodeName") &&
            text_equal(doc_text(doc_path(pod, "status.phase")), "Pending"));
}

static bool see_pod(void *context, const struct history_entry *entry, struct error *error)
{
    struct unseen_acts *activity = context;
    const struct object_record *object = &entry->record.object;
    struct decoded_object decoded;

    if (object->kind != KIND_POD || object->change == OBJECT_TOUCHED)
        return true;
    if (!object_decode(entry->arena, object, &decoded, error))
        return false;
    activity->found =
        activity->any_change || shows_an_act(activity, &decoded.doc, entry->record.time_ms);
    return !activity->found; /* The first one settles it. */
}

/* Whether pods changed unseen, or were bound or evicted in a standby's sight. The coverage is not
 * the last, and one without a term is not the first. */
static bool find_activity(const struct coverage *coverage, struct unseen_acts *activity,
                          struct error *error)
{
    const struct term *term = coverage->term ? coverage->term : coverage[1].term;

    ASSERT(term);

    struct journal_range range = {term->listed_from, term->first - 1,
                                  .classes = JOURNAL_CLASS(RECORD_OBJECT)};

    activity->any_change = !coverage->term || !activity->follows_leader;
    if (!coverage->term &&
        (term->loss || !range.first || term->chain != coverage[-1].term->chain)) {
        activity->found = true;
        return true;
    }
    if (coverage->term) {
        if (!chain_find_time(term->chain, coverage->begin_ms, &range.first, error) ||
            !chain_find_time(term->chain, coverage->end_ms, &range.last, error))
            return false;
        range.first = MAXIMUM(range.first, term->first);
        range.last = MINIMUM(range.last - 1, term->last);
    }
    return range.first > range.last || chain_each(term->chain, &range, see_pod, activity, error) ||
           activity->found;
}

/* The pause runs from `first` up to `leader`. A leader on a quiet cluster writes nothing, so its
 * crash may look like a long pause; the Lease then shows that nobody led in between. */
static bool is_harmless(const struct coverage *first, const struct coverage *leader,
                        const struct term *before, bool *harmless, struct error *error)
{
    struct unseen_acts activity = {.follows_leader = before,
                                   .echo_until_ms = first->begin_ms + ECHO_MS};
    const bool direct = before && before->cut_off && first->term && first + 1 == leader &&
                        *before->identity &&
                        text_equal(before->identity, leader->term->predecessor);

    *harmless = direct || leader->begin_ms - first->begin_ms < BRIEF_PAUSE_MS;
    for (const struct coverage *coverage = first; *harmless && coverage < leader; coverage++) {
        if (!find_activity(coverage, &activity, error))
            return false;
        *harmless = !activity.found;
    }
    return true;
}

void gaps_append(struct arena *arena, struct gap_list *gaps, struct gap gap)
{
    struct gap *last = gaps->count ? &gaps->items[gaps->count - 1] : NULL;

    if (last && last->cause == gap.cause && last->until_ms + 1 >= gap.since_ms)
        last->until_ms = MAXIMUM(last->until_ms, gap.until_ms);
    else
        ARENA_PUSH(arena, gaps, gap);
}

static void add_gap(struct history *history, const struct coverage *coverage, bool is_first)
{
    ASSERT(coverage->term || coverage[1].term);

    const char *loss = coverage->term ? NULL : coverage[1].term->loss;
    const struct gap gap = {
        coverage->term                               ? GAP_NOT_LEADING
        : loss && text_starts_with(loss, CLOCK_JUMP) ? GAP_CLOCK
                                                     : GAP_UNRECORDED,
        is_first ? history->info.begin_ms : coverage->begin_ms - 1,
        MINIMUM(coverage->end_ms, coverage->term ? coverage->term->end_ms : TIME_NEVER),
        loss ? loss : ""};

    gaps_append(&history->arena, &history->gaps, gap);
}

bool history_find_gaps(struct history *history, const struct coverage_list *coverages,
                       struct error *error)
{
    const struct term *leader = NULL;
    uint32_t first = 0;

    for (uint32_t index = 0; coverages->items && index <= coverages->count; index++) {
        const struct coverage *coverage =
            index < coverages->count ? &coverages->items[index] : NULL;
        bool harmless = false;

        if (coverage && !(coverage->term && coverage->term->leading))
            continue;
        if (coverage && first < index &&
            !is_harmless(&coverages->items[first], coverage, leader, &harmless, error))
            return false;
        for (; !harmless && first < index; first++)
            add_gap(history, &coverages->items[first], !first);
        leader = coverage ? coverage->term : NULL;
        first = index + 1;
    }

    /* A process that never got whole lists has added records, but no knowledge. */
    const int64_t known_ms = coverages->items ? coverages->items[coverages->count - 1].end_ms - 1
                                              : history->info.begin_ms;

    if (known_ms < history->info.end_ms)
        ARENA_PUSH(&history->arena, &history->gaps,
                   {GAP_UNRECORDED, known_ms, history->info.end_ms, ""});
    return true;
}

struct gap_list history_gaps(const struct history *history, int64_t since_ms, int64_t until_ms,
                             struct arena *arena)
{
    const struct history_info *info = &history->info;
    const int64_t end_ms = until_ms ? until_ms : TIME_NEVER;
    struct gap_list gaps = {0};

    if (since_ms < info->begin_ms && (since_ms || info->pruned_ms || history->loss))
        ARENA_PUSH(arena, &gaps,
                   {info->pruned_ms ? GAP_PRUNED
                    : history->loss ? GAP_UNRECORDED
                                    : GAP_BEFORE,
                    since_ms, MINIMUM(info->begin_ms, end_ms),
                    arena_copy_text(arena, history->loss ? history->loss : "")});
    ARRAY_EACH (gap, &history->gaps)
        if ((gap->until_ms > since_ms || gap->until_ms == info->end_ms) && gap->since_ms < end_ms &&
            since_ms <= gap->until_ms)
            ARENA_PUSH(arena, &gaps,
                       {gap->cause, MAXIMUM(gap->since_ms, since_ms),
                        MINIMUM(gap->until_ms, end_ms), arena_copy_text(arena, gap->detail)});
    if (until_ms > info->end_ms)
        ARENA_PUSH(arena, &gaps, {GAP_AFTER, MAXIMUM(info->end_ms, since_ms), until_ms, ""});
    return gaps;
}

const struct gap *history_gap_at(const struct history *history, int64_t time_ms)
{
    uint32_t low = 0;
    uint32_t high = history->gaps.count;

    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;

        if (history->gaps.items[middle].until_ms < time_ms)
            low = middle + 1;
        else
            high = middle;
    }

    const struct gap *gap = low < history->gaps.count ? &history->gaps.items[low] : NULL;

    return gap && (gap->since_ms < time_ms || gap->since_ms == history->info.begin_ms) ? gap : NULL;
}

struct doc gaps_describe(struct arena *arena, const struct gap_list *gaps)
{
    static const char *const sentences[GAP_CAUSE_COUNT] = {
        [GAP_BEFORE] = "the journal had not begun",
        [GAP_PRUNED] = "history has been pruned",
        [GAP_UNRECORDED] = "nothing was recorded",
        [GAP_NOT_LEADING] = "this scheduler was not leading, so the decisions are not on record",
        [GAP_CLOCK] = "no time passed",
        [GAP_AFTER] = "the journal does not reach that far",
    };
    struct doc rows = DOC_EMPTY_LIST;

    ARRAY_EACH (gap, gaps) {
        struct doc *row = doc_push(arena, &rows, DOC_EMPTY_MAP);
        const char *from = "up";

        doc_add(arena, row, "cause", doc_of_text(GAP_CAUSE_NAMES[gap->cause]));
        if (gap->since_ms) {
            doc_add(arena, row, "since", doc_of_time(arena, gap->since_ms));
            from = arena_printf(arena, "from %s", time_format(gap->since_ms).text);
        }
        doc_add(arena, row, "until", doc_of_time(arena, gap->until_ms));
        doc_add(arena, row, "message",
                doc_of_text(arena_printf(arena, "%s to %s %s%s%s", from,
                                         time_format(gap->until_ms).text, sentences[gap->cause],
                                         *gap->detail ? ": " : "", gap->detail)));
    }
    return rows;
}

void history_describe(const struct history *history, int64_t since_ms, int64_t until_ms,
                      struct arena *arena, struct doc *answer)
{
    const struct gap_list gaps = history_gaps(history, since_ms, until_ms, arena);

    doc_put(arena, answer, "as_of", doc_of_time(arena, history->info.end_ms));
    if (gaps.count)
        doc_put(arena, answer, "gaps", gaps_describe(arena, &gaps));
}

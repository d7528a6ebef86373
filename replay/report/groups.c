/* A group in a loop has a hundred thousand stages and evictions, which no page can draw and nobody
 * can read. So a long story keeps its first and last stages and sums up those between, and
 * evictions that lie close together become one entry. The totals stay exact. The more groups have
 * long stories, the shorter each is kept. */
#include "replay/report/groups.h"

#include "core/base/text.h"
#include "replay/history/subject.h"
#include "replay/report/series.h"

#define GROUP_LIMIT 50000 /* Beyond it, those that waited least are left out. */
#define STORY_LIMIT 100   /* Stages of one group, and entries for its evictions. */
#define STAGE_BUDGET 400000
#define EVICTION_BUDGET 100000
#define FOLDED_STAGE GROUP_ABSENT /* In the document: many stages. */

struct numbered_text {
    const char *text;
    uint32_t index;
};

struct group_writer {
    struct arena *arena;
    const struct time_range *range;
    struct course_list courses; /* The longest wait first. */
    struct doc texts;           /* Each once; a story has their indexes. */
    struct table text_index;
    uint32_t stage_limit;
    uint32_t eviction_limit;
};

static struct doc text_number(struct group_writer *writer, const char *text)
{
    struct numbered_text *found = table_find_named(&writer->text_index, text);

    if (!found) {
        found = ARENA_NEW(writer->arena, struct numbered_text);
        *found = (struct numbered_text){arena_copy_text(writer->arena, text), writer->texts.count};
        table_insert_named(&writer->text_index, found);
        doc_push(writer->arena, &writer->texts, doc_of_text(found->text));
    }
    return doc_of_integer(found->index);
}

static struct doc offset_of(const struct group_writer *writer, int64_t time_ms)
{
    return doc_of_integer(time_ms - writer->range->since_ms);
}

/* The most entries of a story that keep the sum over all groups within the budget. */
static uint32_t story_limit(const struct course_list *courses, bool of_evictions, uint64_t budget)
{
    uint64_t longer[STORY_LIMIT + 1] = {0}; /* By length: how many stories have it, or more. */
    uint64_t total = 0;

    ARRAY_EACH (course, courses)
        longer[MINIMUM(of_evictions ? (*course)->evictions.count : (*course)->spans.count,
                       STORY_LIMIT)]++;
    for (uint32_t length = STORY_LIMIT; length-- > 0;)
        longer[length] += longer[length + 1];
    for (uint32_t length = 1; length <= STORY_LIMIT; length++)
        if ((total += longer[length]) > budget)
            return length - 1;
    return STORY_LIMIT;
}

/* `spans` is [stage, begin, end, ...]. `folded` is how many stages FOLDED_STAGE stands for, and
 * then their time by stage. */
static void add_spans(const struct group_writer *writer, const struct course *course,
                      struct doc *doc)
{
    const uint32_t count = course->spans.count;
    const uint32_t kept = count > writer->stage_limit ? (writer->stage_limit - 1) / 2 : count;
    struct doc spans = DOC_EMPTY_LIST, folded = DOC_EMPTY_LIST;
    int64_t folded_ms[GROUP_ABSENT] = {0};
    struct arena *arena = writer->arena;

    for (uint32_t i = 0; i < count; i++) {
        struct stage_span span = course->spans.items[i];

        if (i >= kept && i < count - kept) {
            folded_ms[span.stage] += span.end_ms - span.begin_ms;
            if (i > kept)
                continue;
            span.stage = FOLDED_STAGE;
            span.end_ms = course->spans.items[count - kept - 1].end_ms;
        }
        doc_push(arena, &spans, doc_of_integer(span.stage));
        doc_push(arena, &spans, offset_of(writer, span.begin_ms));
        doc_push(arena, &spans, offset_of(writer, span.end_ms));
    }
    doc_add(arena, doc, "spans", spans);
    if (kept == count)
        return;
    doc_push(arena, &folded, doc_of_integer(count - 2 * kept));
    for (enum group_stage stage = 0; stage < GROUP_ABSENT; stage++)
        doc_push(arena, &folded, doc_of_integer(folded_ms[stage]));
    doc_add(arena, doc, "folded", folded);
}

/* [first, last, pods, claimant, message, ...]. A text is -1 if the entry's evictions differ in it.
 * Joining all that lie closer than the mean distance of the limit leaves no more than the limit. */
static struct doc evictions_doc(struct group_writer *writer, const struct course *course)
{
    const struct course_eviction *first = course->evictions.items;
    const struct course_eviction *end = first + course->evictions.count;
    const int64_t near_ms = course->evictions.count > writer->eviction_limit
                                ? (end[-1].time_ms - first->time_ms) / writer->eviction_limit + 1
                                : -1;
    struct doc list = DOC_EMPTY_LIST;

    while (first < end) {
        const struct course_eviction *last = first;
        struct course_eviction joined = *first;

        while (last + 1 < end && near_ms >= 0 && last[1].time_ms - last->time_ms <= near_ms) {
            last++;
            joined.pods += last->pods;
            joined.claimant = joined.claimant == last->claimant ? joined.claimant : NULL;
            joined.message = joined.message == last->message ? joined.message : NULL;
        }
        doc_push(writer->arena, &list, offset_of(writer, first->time_ms));
        doc_push(writer->arena, &list, offset_of(writer, last->time_ms));
        doc_push(writer->arena, &list, doc_of_integer(joined.pods));
        doc_push(writer->arena, &list,
                 joined.claimant ? text_number(writer, joined.claimant) : doc_of_integer(-1));
        doc_push(writer->arena, &list,
                 joined.message ? text_number(writer, joined.message) : doc_of_integer(-1));
        first = last + 1;
    }
    return list;
}

/* [code, time, message, ...] */
static struct doc waits_doc(struct group_writer *writer, const struct course *course)
{
    struct doc list = DOC_EMPTY_LIST;

    ARRAY_EACH (wait, &course->waits) {
        doc_push(writer->arena, &list, text_number(writer, REASON_NAMES[wait->code]));
        doc_push(writer->arena, &list, doc_of_integer(wait->total_ms));
        doc_push(writer->arena, &list, text_number(writer, wait->message));
    }
    return list;
}

static void add_time(const struct group_writer *writer, struct doc *doc, const char *key,
                     int64_t time_ms)
{
    if (time_ms)
        doc_add(writer->arena, doc, key, offset_of(writer, time_ms));
}

static struct doc course_doc(struct group_writer *writer, const struct course *course)
{
    struct arena *arena = writer->arena;
    struct doc doc = DOC_EMPTY_MAP;

    doc_add(arena, &doc, "name", doc_of_text(object_key(arena, course->namespace, course->job)));
    if (!text_equal(course->job, course_name(course)))
        doc_add(arena, &doc, "podgroup", doc_of_text(arena_copy_text(arena, course_name(course))));
    doc_add(arena, &doc, "queue", text_number(writer, course->queue));
    doc_add(arena, &doc, "state", text_number(writer, course_state(course)));
    add_time(writer, &doc, "created", course->created_ms);
    add_time(writer, &doc, "started", course->started_ms);
    add_time(writer, &doc, "ended", course->ended_ms);
    doc_add(arena, &doc, "waited", doc_of_integer(course->waited_ms));
    add_spans(writer, course, &doc);
    if (course->waits.count)
        doc_add(arena, &doc, "waits", waits_doc(writer, course));
    if (course->evicted_pods) {
        doc_add(arena, &doc, "evicted", doc_of_integer(course->evicted_pods));
        doc_add(arena, &doc, "evictions", evictions_doc(writer, course));
    }
    if (course->evicted_for_it)
        doc_add(arena, &doc, "gained", doc_of_integer(course->evicted_for_it));
    return doc;
}

/* All groups together. */

static struct doc reasons_doc(const struct group_writer *writer)
{
    struct course_wait totals[REASON_CODE_COUNT] = {0};
    int64_t groups[REASON_CODE_COUNT] = {0};
    struct arena *arena = writer->arena;
    struct doc list = DOC_EMPTY_LIST;

    ARRAY_EACH (course, &writer->courses)
        ARRAY_EACH (wait, &(*course)->waits) {
            struct course_wait *total = &totals[wait->code];

            groups[wait->code]++;
            total->total_ms += wait->total_ms;
            total->message = wait->longest_ms > total->longest_ms ? wait->message : total->message;
            total->longest_ms = MAXIMUM(total->longest_ms, wait->longest_ms);
        }
    for (enum reason_code code = 0; code < REASON_CODE_COUNT; code++) {
        if (!groups[code])
            continue;

        struct doc *item = doc_push(arena, &list, DOC_EMPTY_MAP);

        doc_add(arena, item, "name", doc_of_text(REASON_NAMES[code]));
        doc_add(arena, item, "waited", doc_of_integer(totals[code].total_ms));
        doc_add(arena, item, "groups", doc_of_integer(groups[code]));
        doc_add(arena, item, "example", doc_of_text(arena_copy_text(arena, totals[code].message)));
    }
    return list;
}

static int time_order(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

/* Sets `finished`, and `lull`: the longest time in which no group finished. */
static void add_finishes(const struct group_writer *writer, struct doc *report)
{
    const struct time_range *range = writer->range;
    struct ARRAY_OF(int64_t) times_ms = {0};
    struct time_range lull = {0};
    struct bucket_series finished = {0};
    struct arena *arena = writer->arena;
    int64_t last_ms = range->since_ms;

    ARRAY_EACH (course, &writer->courses)
        if ((*course)->ending == ENDING_FINISHED && (*course)->ended_ms >= range->since_ms) {
            ARRAY_PUSH(&times_ms, (*course)->ended_ms);
            finished.values[series_bucket(range, (*course)->ended_ms)]++;
        }
    ARRAY_PUSH(&times_ms, range->until_ms);
    ARRAY_SORT(&times_ms, time_order);
    ARRAY_EACH (time_ms, &times_ms) {
        if (*time_ms - last_ms > lull.until_ms - lull.since_ms)
            lull = (struct time_range){last_ms, *time_ms};
        last_ms = *time_ms;
    }
    doc_add(arena, report, "finished", series_doc(arena, &finished));
    *doc_open(arena, report, "lull.begin") = doc_of_integer(lull.since_ms);
    *doc_open(arena, report, "lull.end") = doc_of_integer(lull.until_ms);
    ARRAY_DEINIT(&times_ms);
}

static void add_series(const struct group_writer *writer, struct doc *report)
{
    struct bucket_series backlog = {0}, evicted = {0};

    ARRAY_EACH (course, &writer->courses) {
        ARRAY_EACH (span, &(*course)->spans)
            if (span->stage != GROUP_RUNNING)
                series_add_span(&backlog, writer->range, span->begin_ms, span->end_ms, 1);
        ARRAY_EACH (eviction, &(*course)->evictions)
            evicted.values[series_bucket(writer->range, eviction->time_ms)] +=
                (double)eviction->pods;
    }
    doc_add(writer->arena, report, "backlog", series_doc(writer->arena, &backlog));
    doc_add(writer->arena, report, "evicted", series_doc(writer->arena, &evicted));
    add_finishes(writer, report);
}

void report_add_groups(struct arena *arena, const struct activity *activity, const char *namespace,
                       struct doc *report)
{
    struct group_writer writer = {arena, &activity->range, .texts = DOC_EMPTY_LIST};
    struct doc stages = DOC_EMPTY_LIST, groups = DOC_EMPTY_LIST;
    struct course_list *courses = &writer.courses;

    ARRAY_EACH (course, &activity->courses)
        if (!namespace || text_equal((*course)->namespace, namespace))
            ARRAY_PUSH(courses, *course);
    ARRAY_SORT(courses, course_longest_wait_first);
    for (enum group_stage stage = 0; stage < GROUP_ABSENT; stage++)
        doc_push(arena, &stages, doc_of_text(GROUP_STAGE_NAMES[stage]));
    doc_add(arena, report, "stages", stages);
    doc_add(arena, report, "groupCount", doc_of_integer(courses->count));
    if (courses->count)
        doc_add(arena, report, "medianWait",
                doc_of_integer(courses->items[courses->count / 2]->waited_ms));
    doc_add(arena, report, "reasons", reasons_doc(&writer));
    add_series(&writer, report);

    courses->count = MINIMUM(courses->count, GROUP_LIMIT);
    writer.stage_limit = story_limit(courses, false, STAGE_BUDGET);
    writer.eviction_limit = story_limit(courses, true, EVICTION_BUDGET);
    ARRAY_EACH (course, courses)
        doc_push(arena, &groups, course_doc(&writer, *course));
    doc_add(arena, report, "groups", groups);
    doc_add(arena, report, "texts", writer.texts);
    table_deinit(&writer.text_index);
    ARRAY_DEINIT(courses);
}

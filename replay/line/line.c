#include "replay/line/line.h"

#include "core/base/rows.h"
#include "core/base/text.h"
#include "core/query_line.h"
#include "replay/history/subject.h"

/* Every job waits a moment for its pods to be made, which is not worth a row. */
#define FORMER_WAIT_MS MINUTE_MS

/* A row of an answer, by its queue or its NAMESPACE/PODGROUP. */
struct keyed_row {
    const char *key;
    struct doc *row;
};

struct line_state {
    struct time_range range;
    struct doc queues;
    struct doc jobs;
    struct table queue_index;
    struct activity activity; /* Empty for a moment. */
};

static const char *text_at(const struct doc *row, const char *key)
{
    return doc_text(doc_get(row, key));
}

static void index_row(struct arena *arena, struct table *index, const char *key, struct doc *row)
{
    table_insert_named(index,
                       arena_copy(arena, &(struct keyed_row){key, row}, sizeof(struct keyed_row)));
}

static struct doc *find_row(const struct table *index, const char *key)
{
    const struct keyed_row *found = table_find_named(index, key);

    return found ? found->row : NULL;
}

/* The next queue up; NULL at the top, which a loop of parents has too. */
static struct doc *parent_of(const struct line_state *state, const struct doc *queue)
{
    return doc_integer(doc_get(queue, "depth"), 0)
               ? find_row(&state->queue_index, text_at(queue, "parent"))
               : NULL;
}

static bool ask_core(struct history *history, bool for_jobs, struct arena *arena,
                     struct line_state *state, struct error *error)
{
    struct rebuilt rebuilt;
    uint64_t position;

    if (!history_find_time(history, state->range.until_ms + 1, &position, error) ||
        !history_rebuild(history, position, &rebuilt, error))
        return false;

    struct query query = {rebuilt.core, state->range.until_ms, .arena = arena};

    state->queues = query_queue_tree(&query);
    state->jobs = for_jobs ? query_line(&query) : DOC_EMPTY_LIST;
    for (uint32_t i = 0; i < state->queues.count; i++)
        index_row(arena, &state->queue_index, text_at(&state->queues.items[i], "name"),
                  &state->queues.items[i]);
    buffer_deinit(&query.verdict);
    core_destroy(rebuilt.core);
    return true;
}

/* Release the state whatever the result. */
static bool read_state(struct history *history, const struct line_request *request, bool for_jobs,
                       struct arena *arena, struct line_state *state, struct doc *answer,
                       struct error *error)
{
    *state = (struct line_state){0};
    *answer = DOC_EMPTY_MAP;
    if (!range_choose(history, &request->range, &state->range, error))
        return false;
    if (!request->range.since_ms)
        state->range.since_ms = state->range.until_ms;
    put_text(arena, answer, "namespace", request->namespace);
    put_text(arena, answer, "queue", request->queue);
    range_describe(history, &request->range, state->range, arena, answer);
    if (history_info(history)->shadow)
        doc_put(arena, answer, "shadow", doc_of_boolean(true));
    activity_init(&state->activity, state->range, NULL);
    return ask_core(history, for_jobs, arena, state, error) &&
           (state->range.since_ms == state->range.until_ms ||
            activity_read(&state->activity, history, 0, NULL, NULL, NULL, error));
}

static void state_deinit(struct line_state *state)
{
    activity_deinit(&state->activity);
    table_deinit(&state->queue_index);
}

/* Jobs. */

static struct doc former_row(struct arena *arena, const struct course *course)
{
    const struct course_wait *wait = course_longest_wait(course);
    struct doc row = DOC_EMPTY_MAP;

    put_text(arena, &row, "namespace", course->namespace);
    put_text(arena, &row, "job", course->job);
    put_text(arena, &row, "podgroup", course_name(course));
    put_text(arena, &row, "queue", course->queue);
    put_text(arena, &row, "state", course_state(course));
    put_time(arena, &row, "created", course->created_ms);
    if (course->started_ms)
        put_time(arena, &row, "started", course->started_ms);
    put_text(arena, &row, "reason", REASON_NAMES[wait->code]);
    put_text(arena, &row, "message", wait->message);
    put_integer(arena, &row, "waited_ms", course->waited_ms);
    return row;
}

/* Those that waited within the range and have left the line come after it. */
static void add_former_jobs(struct arena *arena, struct line_state *state)
{
    struct doc former = DOC_EMPTY_LIST;
    struct table index = {0};

    for (uint32_t i = 0; i < state->jobs.count; i++) {
        struct doc *row = &state->jobs.items[i];

        index_row(arena, &index,
                  object_key(arena, text_at(row, "namespace"), text_at(row, "podgroup")), row);
    }
    ARRAY_SORT(&state->activity.courses, course_longest_wait_first);
    ARRAY_EACH (entry, &state->activity.courses) {
        const struct course *course = *entry;
        struct doc *row = course->stage == GROUP_ABSENT ? NULL : find_row(&index, course->key);

        if (row)
            put_integer(arena, row, "waited_ms", course->waited_ms);
        else if (course->waited_ms >= FORMER_WAIT_MS && course->waits.count)
            doc_push(arena, &former, former_row(arena, course));
    }
    DOC_EACH_ITEM (row, &former)
        doc_push(arena, &state->jobs, *row);
    table_deinit(&index);
}

static bool is_in_queue(const struct line_state *state, const char *queue, const char *wanted)
{
    for (const struct doc *row = find_row(&state->queue_index, queue); row;
         row = parent_of(state, row))
        if (text_equal(text_at(row, "name"), wanted))
            return true;
    return text_equal(queue, wanted);
}

bool line_of_jobs(struct history *history, const struct line_request *request, struct arena *arena,
                  struct doc *answer, struct error *error)
{
    struct doc jobs = DOC_EMPTY_LIST;
    struct line_state state;
    bool ok = read_state(history, request, true, arena, &state, answer, error);

    if (ok) {
        add_former_jobs(arena, &state);
        DOC_EACH_ITEM (row, &state.jobs)
            if ((!request->namespace ||
                 text_equal(text_at(row, "namespace"), request->namespace)) &&
                (!request->queue || is_in_queue(&state, text_at(row, "queue"), request->queue)))
                doc_push(arena, &jobs, *row);
        doc_put(arena, answer, "jobs", jobs);
        ok = jobs.count || !request->queue || find_row(&state.queue_index, request->queue) ||
             error_set(error, ERROR_NOT_FOUND, "%s: there is no queue %.200s at %s",
                       history_info(history)->name, request->queue,
                       time_format(state.range.until_ms).text);
    }
    state_deinit(&state);
    return ok;
}

/* Queues. */

static void add_course(struct arena *arena, const struct time_range *range,
                       const struct course *course, struct doc *queue)
{
    const int64_t longest_ms = doc_integer(doc_get(queue, "longest_wait_ms"), 0);

    put_more(arena, queue, "started", course->started_ms >= range->since_ms);
    put_more(arena, queue, "finished",
             course->ending == ENDING_FINISHED && course->ended_ms >= range->since_ms);
    put_more(arena, queue, "evicted_pods", course->evicted_pods);
    put_integer(arena, queue, "longest_wait_ms", MAXIMUM(longest_ms, course->waited_ms));
}

bool line_of_queues(struct history *history, const struct line_request *request,
                    struct arena *arena, struct doc *answer, struct error *error)
{
    struct line_state state;
    const bool ok = read_state(history, request, false, arena, &state, answer, error);

    if (ok) {
        for (uint32_t i = 0; state.range.since_ms < state.range.until_ms && i < state.queues.count;
             i++)
            add_course(arena, &state.range, &(struct course){0}, &state.queues.items[i]);
        ARRAY_EACH (course, &state.activity.courses)
            for (struct doc *queue = find_row(&state.queue_index, (*course)->queue); queue;
                 queue = parent_of(&state, queue))
                add_course(arena, &state.range, *course, queue);
        doc_put(arena, answer, "queues", state.queues);
    }
    state_deinit(&state);
    return ok;
}

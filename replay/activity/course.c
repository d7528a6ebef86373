#include "replay/activity/course.h"

#include <string.h>

const char *const GROUP_STAGE_NAMES[GROUP_ABSENT] = {"pending", "inqueue", "running", "dequeued",
                                                     "evicted"};
static const char *const ENDING_NAMES[ENDING_COUNT] = {"", "finished", "failed", "deleted"};

struct course *course_create(const char *namespace, const char *key)
{
    struct course *course = NEW(struct course);

    *course = (struct course){.key = memory_copy_text(key),
                              .namespace = memory_copy_text(namespace),
                              .job = memory_copy_text(key + strlen(namespace) + 1),
                              .uid = memory_copy_text(""),
                              .queue = memory_copy_text(""),
                              .why = memory_copy_text(""),
                              .lasting_why = memory_copy_text(""),
                              .stage = GROUP_ABSENT,
                              .observed = PHASE_COUNT};
    return course;
}

void course_destroy(struct course *course)
{
    ARRAY_EACH (wait, &course->waits)
        free(wait->message);
    ARRAY_DEINIT(&course->waits);
    ARRAY_DEINIT(&course->spans);
    ARRAY_DEINIT(&course->evictions);
    ARRAY_DEINIT(&course->pending);
    ARRAY_DEINIT(&course->min_resources);
    free(course->key);
    free(course->namespace);
    free(course->job);
    free(course->uid);
    free(course->queue);
    free(course->why);
    free(course->lasting_why);
    free(course);
}

const char *course_name(const struct course *course)
{
    return course->key + strlen(course->namespace) + 1;
}

void course_set_text(char **text, const char *with)
{
    char *copy = memory_copy_text(with);

    free(*text);
    *text = copy;
}

void course_enter(struct course *course, const struct time_range *range, enum group_stage stage,
                  int64_t time_ms)
{
    const struct stage_span span = {course->stage, MAXIMUM(course->stage_ms, range->since_ms),
                                    MINIMUM(time_ms, range->until_ms)};

    if (stage == course->stage)
        return;
    if (span.stage != GROUP_ABSENT && span.begin_ms < span.end_ms) {
        ARRAY_PUSH(&course->spans, span);
        if (span.stage != GROUP_RUNNING)
            course->waited_ms += span.end_ms - span.begin_ms;
    }
    if (stage == GROUP_ABSENT)
        course_set_reason(course, range, NULL, time_ms);
    course->stage = stage;
    course->stage_ms = MAXIMUM(time_ms, course->stage_ms); /* Clocks can step back. */
}

enum group_stage course_stage_for(struct course *course, enum phase phase)
{
    if (phase == PHASE_RUNNING) {
        course->evicted = false;
        return GROUP_RUNNING;
    }
    if (phase == PHASE_COMPLETED)
        return GROUP_ABSENT;
    if (course->evicted)
        return GROUP_EVICTED;
    if (phase == PHASE_INQUEUE || phase == PHASE_UNKNOWN)
        return GROUP_INQUEUE;
    return course->stage == GROUP_DEQUEUED ? GROUP_DEQUEUED : GROUP_PENDING;
}

static struct course_wait *wait_for(struct course *course, enum reason_code code)
{
    ARRAY_EACH (wait, &course->waits)
        if (wait->code == code)
            return wait;
    ARRAY_PUSH(&course->waits, (struct course_wait){.code = code});
    return &course->waits.items[course->waits.count - 1];
}

void course_weigh_reason(struct course *course, int64_t time_ms)
{
    if (course->reason == REASON_NONE || time_ms - course->reason_ms <= course->lasting_ms)
        return;
    course->lasting_reason = course->reason;
    course->lasting_ms = time_ms - course->reason_ms;
    course_set_text(&course->lasting_why, course->why);
}

void course_set_reason(struct course *course, const struct time_range *range,
                       const struct reason *reason, int64_t time_ms)
{
    const int64_t waited_ms =
        MINIMUM(time_ms, range->until_ms) - MAXIMUM(course->reason_ms, range->since_ms);
    struct buffer sentence = {0};

    if (course->reason != REASON_NONE && waited_ms > 0) {
        struct course_wait *wait = wait_for(course, course->reason);

        wait->total_ms += waited_ms;
        if (waited_ms > wait->longest_ms) {
            wait->longest_ms = waited_ms;
            course_set_text(&wait->message, course->why);
        }
    }
    course_weigh_reason(course, time_ms);
    course->reason = reason ? reason->code : REASON_NONE;
    course->reason_ms = time_ms;
    if (!reason)
        return;
    reason_describe(&sentence, reason);
    course_set_text(&course->why, buffer_text(&sentence));
    buffer_deinit(&sentence);
}

const struct course_wait *course_longest_wait(const struct course *course)
{
    const struct course_wait *longest = NULL;

    ARRAY_EACH (wait, &course->waits)
        if (!longest || wait->total_ms > longest->total_ms)
            longest = wait;
    return longest;
}

int course_longest_wait_first(const void *left, const void *right)
{
    const struct course *first = *(struct course *const *)left;
    const struct course *second = *(struct course *const *)right;
    int order = COMPARE(second->waited_ms, first->waited_ms);

    order = order ? order : strcmp(first->key, second->key);
    return order ? order : COMPARE(first->stage_ms, second->stage_ms);
}

const char *course_state(const struct course *course)
{
    return course->stage == GROUP_ABSENT ? ENDING_NAMES[course->ending]
                                         : GROUP_STAGE_NAMES[course->stage];
}

int32_t course_pod_count(const struct course *course)
{
    int32_t count = 0;

    for (enum member_state state = 0; state < MEMBER_STATE_COUNT; state++)
        count += course->members[state];
    return count;
}

int32_t course_placed(const struct course *course)
{
    return course->members[MEMBER_RUNNING] + course->members[MEMBER_SUCCEEDED] +
           course->members_gone[MEMBER_SUCCEEDED];
}

/* A controller ends the rest of a job's pods once enough of them have succeeded. */
enum group_ending course_ending(const struct course *course)
{
    if (course->members[MEMBER_SUCCEEDED] + course->members_gone[MEMBER_SUCCEEDED])
        return ENDING_FINISHED;
    if (course->members[MEMBER_FAILED] && !course->members[MEMBER_RUNNING])
        return ENDING_FAILED;
    return course->observed == PHASE_COMPLETED ? ENDING_FINISHED : ENDING_DELETED;
}

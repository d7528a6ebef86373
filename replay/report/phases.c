#include "replay/report/phases.h"

#include "core/base/text.h"
#include "replay/history/subject.h"

_Static_assert(REASON_CODE_COUNT <= 64, "counted_reasons has a bit for each code");

const char *const STAGE_NAMES[STAGE_ENDED] = {"pending", "inqueue", "running", "dequeued",
                                              "evicted"};

static void replace_text(char **text, const char *with)
{
    free(*text);
    *text = memory_copy_text(with);
}

static void course_destroy(struct group_course *course)
{
    ARRAY_DEINIT(&course->stretches);
    ARRAY_DEINIT(&course->evictions_ms);
    free(course->key);
    free(course->uid);
    free(course->queue);
    free(course->why);
    free(course);
}

static void end_reason(struct phases *phases, struct group_course *course, int64_t time_ms)
{
    const int64_t waited_ms =
        MINIMUM(time_ms, phases->until_ms) - MAXIMUM(course->reason_ms, phases->since_ms);
    const uint64_t bit = UINT64_C(1) << course->reason;
    struct reason_total *total = &phases->reasons[course->reason];

    if (course->reason != REASON_NONE && waited_ms > 0) {
        total->waited_ms += waited_ms;
        total->groups += !(course->counted_reasons & bit);
        course->counted_reasons |= bit;
        if (waited_ms > total->longest_ms) {
            total->longest_ms = waited_ms;
            replace_text(&total->example, course->why);
        }
    }
    course->reason = REASON_NONE;
}

static void begin_reason(struct phases *phases, struct group_course *course,
                         const struct reason *reason, int64_t time_ms)
{
    struct buffer sentence = {0};

    end_reason(phases, course, time_ms);
    reason_describe(&sentence, reason);
    replace_text(&course->why, buffer_text(&sentence));
    buffer_deinit(&sentence);
    course->reason = reason->code;
    course->reason_ms = time_ms;
}

static void enter(struct phases *phases, struct group_course *course, enum group_stage stage,
                  int64_t time_ms)
{
    const struct stretch stretch = {course->stage, MAXIMUM(course->stage_ms, phases->since_ms),
                                    MINIMUM(time_ms, phases->until_ms)};

    if (stage == course->stage)
        return;
    if (stretch.stage != STAGE_ENDED && stretch.begin_ms < stretch.end_ms) {
        ARRAY_PUSH(&course->stretches, stretch);
        if (stretch.stage != STAGE_RUNNING)
            course->waited_ms += stretch.end_ms - stretch.begin_ms;
    }
    if (stage == STAGE_ENDED)
        end_reason(phases, course, time_ms);
    course->stage = stage;
    course->stage_ms = time_ms;
}

static void enter_phase(struct phases *phases, struct group_course *course, enum phase phase,
                        int64_t time_ms)
{
    enum group_stage stage = course->stage == STAGE_DEQUEUED ? STAGE_DEQUEUED : STAGE_PENDING;

    if (phase == PHASE_RUNNING)
        course->evicted = false;
    if (phase == PHASE_COMPLETED)
        stage = STAGE_ENDED;
    else if (phase == PHASE_RUNNING)
        stage = STAGE_RUNNING;
    else if (course->evicted)
        stage = STAGE_EVICTED;
    else if (phase == PHASE_INQUEUE || phase == PHASE_UNKNOWN)
        stage = STAGE_INQUEUE;
    enter(phases, course, stage, time_ms);
}

static void close_course(struct phases *phases, struct group_course *course, int64_t time_ms)
{
    enter(phases, course, STAGE_ENDED, time_ms);
    if (course->stretches.count)
        ARRAY_PUSH(&phases->courses, course);
    else
        course_destroy(course);
}

static enum phase phase_of(const struct doc *group)
{
    const char *name = doc_text(doc_path(group, "status.phase"));
    enum phase phase = PHASE_COUNT - 1;

    while (phase != PHASE_NONE && !text_equal(PHASE_NAMES[phase], name))
        phase--;
    return phase;
}

static void see_group(struct phases *phases, const struct history_entry *entry,
                      const struct decoded_object *decoded)
{
    const int64_t time_ms = entry->record.time_ms;
    const bool deleted = entry->record.object.change == OBJECT_DELETED;
    const char *key = object_key(entry->arena, decoded->namespace, decoded->name);
    const char *queue = doc_text(doc_path(&decoded->doc, "spec.queue"));
    struct group_course *course = table_find_named(&phases->open, key);

    if (course && (deleted || !text_equal(course->uid, decoded->uid))) {
        table_remove_named(&phases->open, course);
        close_course(phases, course, time_ms);
        course = NULL;
    }
    if (deleted)
        return;
    if (!course) {
        course = NEW(struct group_course);
        *course = (struct group_course){.key = memory_copy_text(key),
                                        .uid = memory_copy_text(decoded->uid),
                                        .stage = STAGE_ENDED,
                                        .observed = PHASE_COUNT};
        table_insert_named(&phases->open, course);
    }
    replace_text(&course->queue, *queue || !phases->default_queue ? queue : phases->default_queue);
    /* An event that still shows the phase from before a decision must not undo that. */
    if (course->observed != phase_of(&decoded->doc)) {
        course->observed = phase_of(&decoded->doc);
        enter_phase(phases, course, course->observed, time_ms);
    }
}

static void see_decision(struct phases *phases, struct group_course *course,
                         const struct decision *decision, int64_t time_ms)
{
    const uint32_t evictions = course->evictions_ms.count;

    switch (decision->type) {
    case DECISION_DEQUEUE:
        course->evicted = false;
        enter(phases, course, STAGE_DEQUEUED, time_ms);
        break;
    case DECISION_ENQUEUE:
    case DECISION_PHASE:
        enter_phase(phases, course, decision->phase, time_ms);
        break;
    case DECISION_EVICT:
        course->evicted = true;
        if (time_ms >= phases->since_ms &&
            (!evictions || course->evictions_ms.items[evictions - 1] != time_ms))
            ARRAY_PUSH(&course->evictions_ms, time_ms);
        break;
    default:
        break;
    }
}

static void see_cycle(struct phases *phases, const struct history_entry *entry)
{
    ARRAY_EACH (decision, &entry->verdict.decisions) {
        struct group_course *course =
            table_find_named(&phases->open, object_key(entry->arena, decision->namespace,
                                                       decision_group_name(decision)));

        if (!course)
            continue;
        if (decision->type == DECISION_UNSCHEDULABLE)
            begin_reason(phases, course, &decision->reason, entry->record.time_ms);
        else if (decision->type == DECISION_SCHEDULABLE)
            end_reason(phases, course, entry->record.time_ms);
        else if (!entry->verdict.dry_run)
            see_decision(phases, course, decision, entry->record.time_ms);
    }
}

bool phases_see(void *context, const struct history_entry *entry, struct error *error)
{
    struct phases *phases = context;
    const struct record *record = &entry->record;
    struct decoded_object decoded;

    if (record->time_ms > phases->until_ms)
        return true;
    if (record->type == RECORD_START)
        replace_text(&phases->default_queue, record->start.settings.default_queue);
    if (record->type == RECORD_CYCLE)
        see_cycle(phases, entry);
    if (record->type != RECORD_OBJECT || record->object.kind != KIND_POD_GROUP ||
        record->object.change == OBJECT_TOUCHED)
        return true;
    if (!object_decode(entry->arena, &record->object, &decoded, error))
        return false;
    see_group(phases, entry, &decoded);
    return true;
}

void phases_finish(struct phases *phases)
{
    TABLE_EACH (struct group_course, course, &phases->open)
        close_course(phases, course, phases->until_ms);
    table_deinit(&phases->open);
    phases->open = (struct table){0};
}

void phases_deinit(struct phases *phases)
{
    phases_finish(phases);
    ARRAY_EACH (course, &phases->courses)
        course_destroy(*course);
    ARRAY_DEINIT(&phases->courses);
    for (enum reason_code code = 0; code < REASON_CODE_COUNT; code++)
        free(phases->reasons[code].example);
    free(phases->default_queue);
}

#include "replay/activity/activity.h"

#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "replay/history/subject.h"

#define TELL(activity, callback, ...)                                                   \
    do {                                                                                \
        if ((activity)->listener)                                                       \
            (activity)->listener->callback((activity)->listener->context, __VA_ARGS__); \
    } while (0)

/* A pod or a node. */
struct followed_object {
    char *key;
    char *uid;
    struct course *course; /* NULL for a node, or a pod in no group. */
    struct portions portions;
    enum member_state state;
    bool holds; /* It takes room or, as a node, offers some. */
    bool evicted;
};

bool range_choose(const struct history *history, const struct range_request *request,
                  struct time_range *range, struct error *error)
{
    const struct history_info *info = history_info(history);
    const int64_t until_ms = request->at_ms ? request->at_ms : request->until_ms;
    int64_t since_ms = request->since_ms;

    if (request->at_ms && (request->since_ms || request->until_ms))
        return error_set(error, ERROR_USAGE, "give --at or a range, not both");
    if (request->until_ms && request->since_ms >= request->until_ms)
        return error_set(error, ERROR_USAGE, "--since must be before --until");
    range->until_ms = until_ms ? MINIMUM(until_ms, info->end_ms) : info->end_ms;
    if (request->at_ms)
        since_ms = range->until_ms;
    else if (!since_ms && request->last_ms)
        since_ms = range->until_ms - request->last_ms;
    range->since_ms = MAXIMUM(since_ms, info->begin_ms);
    if (!info->begin_ms)
        return error_set(error, ERROR_NOT_FOUND, "%s: it has no records", info->name);
    return range->since_ms <= range->until_ms ||
           error_set(error, ERROR_NOT_FOUND, "%s: its records are from %s to %s", info->name,
                     time_format(info->begin_ms).text, time_format(info->end_ms).text);
}

/* Gaps are those of the range that was asked for, which may reach beyond the history. */
void range_describe(const struct history *history, const struct range_request *request,
                    struct time_range range, struct arena *arena, struct doc *answer)
{
    const bool is_moment = range.since_ms == range.until_ms;
    const bool is_open = !request->since_ms && range.since_ms == history_info(history)->begin_ms;

    if (is_moment) {
        doc_put(arena, answer, "at", doc_of_time(arena, range.until_ms));
    } else {
        doc_put(arena, answer, "since", doc_of_time(arena, range.since_ms));
        doc_put(arena, answer, "until", doc_of_time(arena, range.until_ms));
    }
    history_describe(history,
                     is_open             ? 0
                     : request->since_ms ? request->since_ms
                                         : range.since_ms - is_moment,
                     request->at_ms ? request->at_ms : request->until_ms, arena, answer);
}

void activity_init(struct activity *activity, struct time_range range,
                   const struct activity_listener *listener)
{
    *activity =
        (struct activity){.range = range, .listener = listener, .settings = settings_default()};
}

static void followed_destroy(struct followed_object *object)
{
    ARRAY_DEINIT(&object->portions);
    free(object->key);
    free(object->uid);
    free(object);
}

void activity_deinit(struct activity *activity)
{
    TABLE_EACH (struct followed_object, pod, &activity->pods)
        followed_destroy(pod);
    TABLE_EACH (struct followed_object, node, &activity->nodes)
        followed_destroy(node);
    TABLE_EACH (struct course, course, &activity->groups)
        if (!course->listed)
            course_destroy(course);
    TABLE_EACH (struct course, course, &activity->closed)
        if (!course->listed)
            course_destroy(course);
    ARRAY_EACH (course, &activity->courses)
        course_destroy(*course);
    ARRAY_DEINIT(&activity->courses);
    ARRAY_DEINIT(&activity->finishes_ms);
    table_deinit(&activity->pods);
    table_deinit(&activity->nodes);
    table_deinit(&activity->groups);
    table_deinit(&activity->closed);
    table_deinit(&activity->waiting);
    table_deinit(&activity->texts);
    supplies_deinit(&activity->supplies);
    outcomes_deinit(&activity->outcomes);
    arena_deinit(&activity->arena);
}

static const char *shared_text(struct activity *activity, const char *text)
{
    const char **shared = table_find_named(&activity->texts, text);

    if (!shared) {
        shared = ARENA_NEW(&activity->arena, const char *);
        *shared = arena_copy_text(&activity->arena, text);
        table_insert_named(&activity->texts, shared);
    }
    return *shared;
}

/* Groups. */

static struct course *open_course(struct activity *activity, const char *namespace, const char *key)
{
    struct course *course = table_find_named(&activity->groups, key);

    if (!course) {
        course = course_create(namespace, key);
        course->open = true;
        table_insert_named(&activity->groups, course);
    }
    return course;
}

/* Frees a course that nothing refers to and that has nothing to tell. */
static void forget_if_idle(struct activity *activity, struct course *course)
{
    if (course->listed || course_pod_count(course) || (course->open && *course->uid))
        return;
    if (course->open)
        table_remove_named(&activity->groups, course);
    else
        set_remove(&activity->closed, course);
    course_destroy(course);
}

static void check_members(struct activity *activity, struct course *course, int64_t time_ms)
{
    const bool broken = course->stage != GROUP_ABSENT && course->members[MEMBER_RUNNING] &&
                        course_placed(course) < course->minimum;

    if (course->broken_ms && !broken)
        TELL(activity, ran_short, course, time_ms, false);
    /* Members come and go one event at a time, so what counts is a number that has stood. */
    if (broken && (!course->broken_ms || time_ms - course->broken_ms < MINUTE_MS))
        course->placed_when_broken = course_placed(course);
    if (broken && !course->broken_ms)
        course->broken_by_eviction = time_ms - course->evicted_ms < MINUTE_MS;
    if (!broken || !course->broken_ms)
        course->broken_ms = broken ? time_ms : 0;
}

static void enter(struct activity *activity, struct course *course, enum group_stage stage,
                  int64_t time_ms)
{
    const bool waits = stage != GROUP_RUNNING && stage != GROUP_ABSENT;

    if (course->waiting_ms && !waits) {
        course_weigh_reason(course, time_ms);
        TELL(activity, waited, course, time_ms, false);
        table_remove_named(&activity->waiting, course);
        course->waiting_ms = 0;
    } else if (!course->waiting_ms && waits) {
        table_insert_named(&activity->waiting, course);
        course->waiting_ms = time_ms;
        course->lasting_reason = REASON_NONE;
        course->lasting_ms = 0;
        course_set_text(&course->lasting_why, "");
    }
    if (stage == GROUP_RUNNING)
        activity->youngest_started_ms = MAXIMUM(activity->youngest_started_ms, course->created_ms);
    if (stage != GROUP_ABSENT) {
        course->ending = ENDING_NONE;
        course->ended_ms = 0;
    } else if (course->stage != GROUP_ABSENT) {
        course->ending = course_ending(course);
        course->ended_ms = time_ms;
        if (course->ending == ENDING_FINISHED)
            ARRAY_PUSH(&activity->finishes_ms, time_ms);
    }
    course_enter(course, &activity->range, stage, time_ms);
    check_members(activity, course, time_ms);
    if (course->spans.count && !course->listed) {
        course->listed = true;
        ARRAY_PUSH(&activity->courses, course);
    }
}

static void enter_phase(struct activity *activity, struct course *course, enum phase phase,
                        int64_t time_ms)
{
    if (phase == PHASE_COMPLETED)
        course->observed = phase;
    enter(activity, course, course_stage_for(course, phase), time_ms);
}

static enum phase phase_of(const struct doc *group)
{
    const char *name = doc_text(doc_path(group, "status.phase"));
    enum phase phase = PHASE_COUNT - 1;

    while (phase != PHASE_NONE && !text_equal(PHASE_NAMES[phase], name))
        phase--;
    return phase;
}

/* Only a restart leaves the course open for the next PodGroup of that name. */
static void close_group(struct activity *activity, struct course *course, int64_t time_ms)
{
    enter(activity, course, GROUP_ABSENT, time_ms);
    course_set_text(&course->uid, "");
    course->observed = PHASE_COUNT;
    if (!course->owned || course->ending == ENDING_FINISHED) {
        table_remove_named(&activity->groups, course);
        set_add(&activity->closed, course);
        course->open = false;
    }
    forget_if_idle(activity, course);
}

static void read_group(struct activity *activity, struct course *course, const struct doc *group,
                       struct arena *scratch)
{
    const char *queue = doc_text(doc_path(group, "spec.queue"));

    course->owned = *group_job_name(group);
    course_set_text(&course->job, course->owned ? group_job_name(group) : course_name(course));
    course_set_text(&course->queue, *queue ? queue : activity->settings.default_queue);
    course->minimum = doc_integer(doc_path(group, "spec.minMember"), 0);
    portions_read(&course->min_resources, &activity->supplies, doc_path(group, "spec.minResources"),
                  scratch);
    if (!course->created_ms)
        course->created_ms = doc_time_ms(doc_path(group, "metadata.creationTimestamp"), 0);
}

static void see_group(struct activity *activity, const struct history_entry *entry,
                      const struct decoded_object *decoded)
{
    const int64_t time_ms = entry->record.time_ms;
    const bool deleted = entry->record.object.change == OBJECT_DELETED;
    const char *key = object_key(entry->arena, decoded->namespace, decoded->name);
    struct course *course = table_find_named(&activity->groups, key);

    if (course && *course->uid && (deleted || !text_equal(course->uid, decoded->uid)))
        close_group(activity, course, time_ms);
    if (deleted)
        return;
    course = open_course(activity, decoded->namespace, key);
    course_set_text(&course->uid, decoded->uid);
    read_group(activity, course, &decoded->doc, entry->arena);
    /* An event that still shows the phase from before a decision must not undo that. */
    if (course->observed != phase_of(&decoded->doc)) {
        course->observed = phase_of(&decoded->doc);
        enter_phase(activity, course, course->observed, time_ms);
    }
    check_members(activity, course, time_ms);
}

/* Pods and nodes. */

static enum member_state state_of(const struct doc *pod)
{
    if (pod_has_finished(pod))
        return text_equal(doc_text(doc_path(pod, "status.phase")), "Succeeded") ? MEMBER_SUCCEEDED
                                                                                : MEMBER_FAILED;
    if (doc_path(pod, "metadata.deletionTimestamp"))
        return MEMBER_LEAVING;
    return *doc_text(doc_path(pod, "spec.nodeName")) ? MEMBER_RUNNING : MEMBER_PENDING;
}

static void count_pod(struct followed_object *pod, int times)
{
    if (pod->holds)
        ARRAY_EACH (portion, &pod->portions)
            portion->supply->held += times * portion->amount;
    if (pod->course)
        pod->course->members[pod->state] += times;
    if (pod->course && pod->state == MEMBER_PENDING)
        portions_add(&pod->course->pending, &pod->portions, times);
}

static struct followed_object *follow(struct table *table, const char *key, const char *uid)
{
    struct followed_object *object = NEW(struct followed_object);

    object->key = memory_copy_text(key);
    object->uid = memory_copy_text(uid);
    table_insert_named(table, object);
    return object;
}

static void drop_pod(struct activity *activity, struct followed_object *pod, int64_t time_ms)
{
    count_pod(pod, -1);
    if (pod->course) {
        pod->course->members_gone[pod->state]++;
        check_members(activity, pod->course, time_ms);
        forget_if_idle(activity, pod->course);
    }
    table_remove_named(&activity->pods, pod);
    followed_destroy(pod);
}

static void update_pod(struct activity *activity, struct followed_object *pod, bool is_new,
                       const struct history_entry *entry, const struct decoded_object *decoded)
{
    const struct resource_amounts request =
        query_pod_request(&activity->settings, &decoded->doc, entry->arena);
    const char *group = pod_group_name(&decoded->doc);
    const bool was_pending = !is_new && pod->state == MEMBER_PENDING;

    if (!is_new)
        count_pod(pod, -1);
    if (!pod->course && *group) {
        pod->course = open_course(activity, decoded->namespace,
                                  object_key(entry->arena, decoded->namespace, group));
        if (!course_pod_count(pod->course))
            memset(pod->course->members_gone, 0, sizeof(pod->course->members_gone));
    }
    /* A pod that is being deleted ends in whatever phase its containers' exit gives it. */
    if (is_new || pod->state != MEMBER_LEAVING)
        pod->state = state_of(&decoded->doc);
    pod->holds =
        !pod_has_finished(&decoded->doc) && *doc_text(doc_path(&decoded->doc, "spec.nodeName"));
    portions_set(&pod->portions, &activity->supplies, &request);
    count_pod(pod, 1);
    if (!pod->course)
        return;
    if (was_pending && pod->holds && !pod->course->binds++ && pod->course->stage != GROUP_RUNNING &&
        !pod->course->evicted)
        pod->course->started_ms = entry->record.time_ms;
    check_members(activity, pod->course, entry->record.time_ms);
}

static void see_pod(struct activity *activity, const struct history_entry *entry,
                    const struct decoded_object *decoded)
{
    const bool deleted = entry->record.object.change == OBJECT_DELETED;
    const char *key = object_key(entry->arena, decoded->namespace, decoded->name);
    struct followed_object *pod = table_find_named(&activity->pods, key);

    if (pod && (deleted || !text_equal(pod->uid, decoded->uid))) {
        drop_pod(activity, pod, entry->record.time_ms);
        pod = NULL;
    }
    if (!deleted)
        update_pod(activity, pod ? pod : follow(&activity->pods, key, decoded->uid), !pod, entry,
                   decoded);
}

static bool is_usable(const struct doc *node)
{
    const struct doc *ready = doc_find(doc_path(node, "status.conditions"), "type", "Ready");

    return !doc_boolean(doc_path(node, "spec.unschedulable"), false) &&
           (!ready || text_equal(doc_text(doc_get(ready, "status")), "True"));
}

static void see_node(struct activity *activity, const struct history_entry *entry,
                     const struct decoded_object *decoded)
{
    const struct doc *room =
        is_usable(&decoded->doc) ? doc_path(&decoded->doc, "status.allocatable") : NULL;
    struct followed_object *node = table_find_named(&activity->nodes, decoded->name);

    node = node ? node : follow(&activity->nodes, decoded->name, "");
    ARRAY_EACH (portion, &node->portions)
        portion->supply->allocatable -= portion->amount;
    portions_read(&node->portions, &activity->supplies, room, entry->arena);
    ARRAY_EACH (portion, &node->portions)
        portion->supply->allocatable += portion->amount;
    if (entry->record.object.change == OBJECT_DELETED) {
        table_remove_named(&activity->nodes, node);
        followed_destroy(node);
    }
}

/* Decisions. */

static void note_eviction(struct activity *activity, struct course *victim, struct course *claimant,
                          const struct decision *decision, const struct history_entry *entry)
{
    const struct course_eviction eviction = {
        entry->record.time_ms, 1,
        shared_text(activity,
                    claimant ? object_key(entry->arena, claimant->namespace, claimant->job) : ""),
        shared_text(activity, reason_sentence(entry->arena, &decision->reason))};
    struct course_eviction *last =
        victim->evictions.count ? &victim->evictions.items[victim->evictions.count - 1] : NULL;

    victim->evicted_pods++;
    if (claimant)
        claimant->evicted_for_it++;
    if (last && last->time_ms == eviction.time_ms && last->claimant == eviction.claimant)
        last->pods++;
    else
        ARRAY_PUSH(&victim->evictions, eviction);
}

/* One that was refused or never sent does not count, and a pod counts once. */
static bool see_eviction(struct activity *activity, struct course *victim,
                         const struct decision *decision, const struct history_entry *entry,
                         struct error *error)
{
    struct followed_object *pod = table_find_named(
        &activity->pods, object_key(entry->arena, decision->namespace, decision->name));
    const struct followed_object *gainer = table_find_named(&activity->pods, decision->beneficiary);
    struct course *claimant = gainer ? gainer->course : NULL;

    if (!outcomes_resolve(&activity->outcomes, entry, error))
        return false;

    const enum outcome outcome =
        activity->outcomes.fates[decision - entry->verdict.decisions.items].outcome;

    if (!pod || pod->evicted || outcome == OUTCOME_FAILED || outcome == OUTCOME_ABANDONED)
        return true;
    pod->evicted = victim->evicted = true;
    victim->evicted_ms = entry->record.time_ms;
    TELL(activity, evicted, victim, claimant, entry->record.time_ms);
    if (entry->record.time_ms >= activity->range.since_ms)
        note_eviction(activity, victim, claimant, decision, entry);
    return true;
}

static bool see_cycle(struct activity *activity, const struct history_entry *entry,
                      struct error *error)
{
    const int64_t time_ms = entry->record.time_ms;

    ARRAY_EACH (decision, &entry->verdict.decisions) {
        const enum decision_type type = decision->type;
        struct course *course =
            table_find_named(&activity->groups, object_key(entry->arena, decision->namespace,
                                                           decision_group_name(decision)));

        if (!course || !*course->uid)
            continue;
        if (type == DECISION_UNSCHEDULABLE || type == DECISION_SCHEDULABLE)
            course_set_reason(course, &activity->range,
                              type == DECISION_UNSCHEDULABLE ? &decision->reason : NULL, time_ms);
        if (entry->verdict.dry_run)
            continue;
        if (type == DECISION_DEQUEUE) {
            course->evicted = false;
            enter(activity, course, GROUP_DEQUEUED, time_ms);
        } else if (type == DECISION_ENQUEUE || type == DECISION_PHASE) {
            enter_phase(activity, course, decision->phase, time_ms);
        } else if (type == DECISION_EVICT &&
                   !see_eviction(activity, course, decision, entry, error)) {
            return false;
        }
    }
    return true;
}

/* Reading. */

static bool see_object(struct activity *activity, const struct history_entry *entry,
                       struct error *error)
{
    const enum kind kind = entry->record.object.kind;
    struct decoded_object decoded;

    if (kind != KIND_POD_GROUP && kind != KIND_POD && kind != KIND_NODE)
        return true;
    if (!object_decode(entry->arena, &entry->record.object, &decoded, error))
        return false;
    (kind == KIND_POD    ? see_pod
     : kind == KIND_NODE ? see_node
                         : see_group)(activity, entry, &decoded);
    return true;
}

static void note_change(struct activity *activity, int64_t time_ms)
{
    if (activity->changed_ms && time_ms > activity->changed_ms &&
        time_ms >= activity->settled_ms + MINUTE_MS) {
        TELL(activity, settled, activity, activity->changed_ms);
        activity->settled_ms = time_ms;
    }
    activity->changed_ms = MAXIMUM(activity->changed_ms, time_ms);
}

struct activity_reading {
    struct activity *activity;
    const struct history *history;
    const struct history_progress *progress;
    history_visit *visit;
    void *context;
};

static bool see_decoded(const struct activity_reading *reading, const struct history_entry *entry,
                        struct error *error)
{
    struct activity *activity = reading->activity;
    const struct record *record = &entry->record;

    history_progress_report(reading->progress, reading->history, entry->position);
    if (!activity->first_ms)
        activity->first_ms = record->time_ms;
    if (reading->visit && !reading->visit(reading->context, entry, error))
        return false;
    if (record->type == RECORD_START) {
        activity->settings.default_queue =
            shared_text(activity, record->start.settings.default_queue);
        activity->settings.in_place_resize = record->start.settings.in_place_resize;
        activity->settings.pod_level_resources = record->start.settings.pod_level_resources;
    }
    if (record->type != RECORD_CYCLE &&
        (record->type != RECORD_OBJECT || record->object.change == OBJECT_TOUCHED))
        return true;
    note_change(activity, record->time_ms);
    return record->type == RECORD_CYCLE ? see_cycle(activity, entry, error)
                                        : see_object(activity, entry, error);
}

/* An object is decoded once, for the activity and for the other visitor. */
static bool see(void *context, const struct history_entry *entry, struct error *error)
{
    struct history_entry shared = *entry;
    struct object_record *object = &shared.record.object;

    if (entry->record.type == RECORD_OBJECT && object->kept.size &&
        !(object->decoded = object_record_doc(entry->arena, object, error)))
        return false;
    return see_decoded(context, &shared, error);
}

static void finish(struct activity *activity)
{
    const int64_t end_ms = activity->range.until_ms;

    TELL(activity, settled, activity, activity->changed_ms);
    TABLE_EACH (struct course, course, &activity->groups) {
        const enum group_stage stage = course->stage;

        course_weigh_reason(course, end_ms);
        if (course->waiting_ms)
            TELL(activity, waited, course, end_ms, true);
        if (course->broken_ms)
            TELL(activity, ran_short, course, end_ms, true);
        course_enter(course, &activity->range, GROUP_ABSENT, end_ms);
        course->stage = stage;
        if (stage != GROUP_ABSENT && !course->listed) {
            course->listed = true;
            ARRAY_PUSH(&activity->courses, course);
        }
    }
}

bool activity_read(struct activity *activity, struct history *history, int64_t lead_in_ms,
                   const struct history_progress *progress, history_visit *visit, void *context,
                   struct error *error)
{
    struct activity_reading reading = {activity, history, progress, visit, context};
    uint64_t first, end;

    if (!history_find_time(history, activity->range.since_ms - lead_in_ms, &first, error) ||
        !history_find_time(history, activity->range.until_ms + 1, &end, error) ||
        !history_unfold(history, MAXIMUM(first - 1, history_info(history)->first),
                        MAXIMUM(end - 1, 1), see, &reading, error))
        return false;
    finish(activity);
    return true;
}

/* Each rule asks for something that lasts or repeats, since a busy cluster that is healthy shows
 * all of these for a moment. Time that the history lacks does not count towards a threshold.
 *
 * Loop: one job is evicted for the same other job again and again, and is bound in between.
 * Broken gang: some of its members run, and fewer than its minimum.
 * Idle room: much of the resource that a waiting job needs most is free, all that it needs is free
 *   in sum, and its reason is the scheduler's and not its own.
 * Starving: a long wait during which a younger job started, or that no waiting will end; or a very
 *   long one. */
#include "replay/incidents/symptoms.h"

#include "core/base/text.h"
#include "core/base/timestamp.h"

#define LOOP_ROUNDS 5
#define LOOP_PAUSE_MS (30 * MINUTE_MS) /* A longer one between two rounds ends a loop. */
#define BROKEN_MS (10 * MINUTE_MS)
#define IDLE_MS (30 * MINUTE_MS)
#define IDLE_PART 0.25
#define STARVING_MS (6 * HOUR_MS)
#define STARVING_ANYWAY_TIMES 2

/* The recent evictions of one group for another. */
struct rivalry {
    char *key;
    struct arena arena;
    struct symptom symptom;
    int64_t binds; /* The victim's, at the last round. */
};

static int64_t starving_ms(const struct incident_request *request)
{
    return request->starving_ms ? request->starving_ms : STARVING_MS;
}

static struct involved_job involved_copy(struct arena *arena, const struct involved_job *job)
{
    if (!job->namespace)
        return *job;
    return (struct involved_job){
        arena_copy_text(arena, job->namespace), arena_copy_text(arena, job->podgroup),
        arena_copy_text(arena, job->job), arena_copy_text(arena, job->queue)};
}

static struct involved_job involved_of(const struct course *course)
{
    return course ? (struct involved_job){course->namespace, course_name(course), course->job,
                                          course->queue}
                  : (struct involved_job){0};
}

static struct symptom symptom_copy(struct arena *arena, struct symptom symptom)
{
    symptom.job = involved_copy(arena, &symptom.job);
    symptom.claimant = involved_copy(arena, &symptom.claimant);
    symptom.message = arena_copy_text(arena, symptom.message ? symptom.message : "");
    return symptom;
}

static bool is_wanted(const struct symptom_search *search, const char *namespace)
{
    return !search->request->namespace ||
           (namespace && text_equal(namespace, search->request->namespace));
}

static void keep(struct symptom_search *search, const struct symptom *symptom)
{
    if (symptom->end_ms >= search->activity.range.since_ms &&
        (is_wanted(search, symptom->job.namespace) ||
         is_wanted(search, symptom->claimant.namespace)))
        ARRAY_PUSH(&search->found, symptom_copy(&search->arena, *symptom));
}

/* Whether it lasted that long in time of which the objects are on record. */
static bool lasted(const struct symptom_search *search, int64_t begin_ms, int64_t end_ms,
                   int64_t least_ms)
{
    int64_t known_ms = end_ms - begin_ms;
    struct arena arena = {0};

    if (known_ms < least_ms)
        return false;

    const struct gap_list gaps = history_gaps(search->history, begin_ms, end_ms, &arena);

    ARRAY_EACH (gap, &gaps)
        known_ms -= gap->cause == GAP_UNRECORDED ? gap->until_ms - gap->since_ms : 0;
    arena_deinit(&arena);
    return known_ms >= least_ms;
}

/* Loops. */

/* It goes on if the next round is not overdue, by the loop's own pace. */
static void end_rivalry(struct symptom_search *search, struct rivalry *rivalry, bool at_end)
{
    struct symptom *symptom = &rivalry->symptom;

    if (symptom->part >= LOOP_ROUNDS) {
        const int64_t pace_ms = (symptom->end_ms - symptom->begin_ms) / (symptom->part - 1);
        const int64_t until_ms = search->activity.range.until_ms;

        symptom->cut = symptom->begin_ms - search->activity.first_ms <= LOOP_PAUSE_MS;
        symptom->ongoing = at_end && until_ms - symptom->end_ms <=
                                         MINIMUM(MAXIMUM(3 * pace_ms, MINUTE_MS), LOOP_PAUSE_MS);
        symptom->end_ms = symptom->ongoing ? until_ms : symptom->end_ms;
        keep(search, symptom);
    }
    arena_deinit(&rivalry->arena);
    free(rivalry);
}

static void sweep_rivalries(struct symptom_search *search, int64_t time_ms)
{
    struct table kept = {0};

    TABLE_EACH (struct rivalry, rivalry, &search->rivalries)
        if (time_ms - rivalry->symptom.end_ms <= LOOP_PAUSE_MS)
            table_insert_named(&kept, rivalry);
        else
            end_rivalry(search, rivalry, false);
    table_deinit(&search->rivalries);
    search->rivalries = kept;
    search->swept_ms = time_ms;
}

static struct rivalry *rivalry_of(struct symptom_search *search, const struct course *victim,
                                  const struct course *claimant, int64_t time_ms)
{
    struct buffer key = {0};

    buffer_append_text(&key, victim->key);
    buffer_append_text(&key, " ");
    buffer_append_text(&key, claimant ? claimant->key : "");

    struct rivalry *rivalry = table_find_named(&search->rivalries, buffer_text(&key));

    if (rivalry && time_ms - rivalry->symptom.end_ms > LOOP_PAUSE_MS) {
        table_remove_named(&search->rivalries, rivalry);
        end_rivalry(search, rivalry, false);
        rivalry = NULL;
    }
    if (!rivalry) {
        rivalry = NEW(struct rivalry);
        rivalry->key = arena_copy_text(&rivalry->arena, buffer_text(&key));
        rivalry->binds = -1;
        rivalry->symptom = symptom_copy(
            &rivalry->arena, (struct symptom){INCIDENT_LOOP, time_ms, .job = involved_of(victim),
                                              .claimant = involved_of(claimant)});
        table_insert_named(&search->rivalries, rivalry);
    }
    buffer_deinit(&key);
    return rivalry;
}

static void see_eviction(void *context, const struct course *victim, const struct course *claimant,
                         int64_t time_ms)
{
    struct symptom_search *search = context;

    if (time_ms - search->swept_ms > LOOP_PAUSE_MS)
        sweep_rivalries(search, time_ms);

    struct rivalry *rivalry = rivalry_of(search, victim, claimant, time_ms);

    rivalry->symptom.count++;
    rivalry->symptom.part += rivalry->binds != victim->binds;
    rivalry->symptom.end_ms = time_ms;
    rivalry->binds = victim->binds;
}

/* Broken gangs, and starving jobs. */

static void see_short_run(void *context, const struct course *course, int64_t end_ms, bool ongoing)
{
    struct symptom_search *search = context;

    if (lasted(search, course->broken_ms, end_ms, BROKEN_MS))
        keep(search,
             &(struct symptom){INCIDENT_BROKEN_GANG, course->broken_ms, end_ms, ongoing,
                               .cut = course->broken_ms <= search->activity.first_ms,
                               .evicted = course->broken_by_eviction, .job = involved_of(course),
                               .count = course->placed_when_broken, .part = course->minimum});
}

/* Whether other jobs' ending does nothing for a job that waits for this reason. */
static bool waiting_cannot_help(enum reason_code code)
{
    return code == REASON_QUEUE_CLOSED || code == REASON_QUEUE_MISSING ||
           code == REASON_QUEUE_MALFORMED || code == REASON_NO_NODES ||
           code == REASON_NODE_TOO_SMALL || code == REASON_TOPOLOGY_TREE || code == REASON_VOLUME ||
           code == REASON_UNSUPPORTED || code == REASON_INVALID || code == REASON_NOT_TRIED;
}

/* Such as a suspended job, or a PodGroup that was left behind. */
static bool asks_for_nothing(const struct course *course, enum reason_code code)
{
    return code == REASON_GATED || (code == REASON_TOO_FEW_MEMBERS && !course_pod_count(course));
}

static void see_wait(void *context, const struct course *course, int64_t end_ms, bool ongoing)
{
    struct symptom_search *search = context;
    const int64_t least_ms = starving_ms(search->request);
    const bool inherited = course->waiting_ms <= search->activity.first_ms;
    /* A group that waited when the reading began may be much older: then read further back. */
    const int64_t begin_ms =
        inherited && course->created_ms &&
                search->activity.first_ms > history_info(search->history)->begin_ms
            ? MINIMUM(course->created_ms, course->waiting_ms)
            : course->waiting_ms;
    const enum reason_code code = course->lasting_reason;
    const bool passed_over = search->activity.youngest_started_ms > begin_ms;

    if (!course->broken_ms && !asks_for_nothing(course, code) &&
        lasted(search, begin_ms, end_ms,
               least_ms * (passed_over || waiting_cannot_help(code) ? 1 : STARVING_ANYWAY_TIMES)))
        keep(search, &(struct symptom){INCIDENT_STARVING, begin_ms, end_ms, ongoing, inherited,
                                       .job = involved_of(course), .reason = code,
                                       .message = course->lasting_why, .count = passed_over});
}

/* Idle room. */

/* The others say that the job cannot use the room that there is, whatever the scheduler does. */
static bool is_schedulers_reason(enum reason_code code)
{
    return code != REASON_NONE && code != REASON_TOO_FEW_MEMBERS && code != REASON_GATED &&
           code != REASON_NAMESPACE_QUOTA && code != REASON_AWAITING_ROOM &&
           code != REASON_CLUSTER_FULL && code != REASON_FILTER &&
           (code == REASON_NOT_TRIED || !waiting_cannot_help(code));
}

static double free_of(const struct resource_supply *supply)
{
    return (double)(supply->allocatable - supply->held);
}

static bool is_idle(const struct resource_supply *supply)
{
    return free_of(supply) >= IDLE_PART * (double)supply->allocatable;
}

static bool is_extended(const struct resource_supply *supply)
{
    return strchr(supply->resource, '/');
}

static bool devices_are_busy(const struct supplies *supplies)
{
    TABLE_EACH (const struct resource_supply, supply, &supplies->by_resource)
        if (is_extended(supply) && supply->allocatable && !is_idle(supply))
            return true;
    return false;
}

/* A group that has not been admitted has no pods, and its minResources lack the devices that its
 * template has only as limits. */
static bool may_need_unnamed_devices(const struct course *course)
{
    ARRAY_EACH (portion, &course->min_resources)
        if (is_extended(portion->supply))
            return false;
    return !course->members[MEMBER_PENDING];
}

/* The resource of which the job needs the largest part, if the job would fit; else NULL. */
static const struct resource_supply *idle_room_for(const struct course *course)
{
    const int32_t pending = course->members[MEMBER_PENDING];
    const int64_t missing = MAXIMUM(course->minimum - course_placed(course), 1);
    const double scale = pending > missing ? (double)missing / pending : 1;
    const struct resource_supply *dominant = NULL;
    double largest = 0;

    ARRAY_EACH (portion, pending ? &course->pending : &course->min_resources) {
        const double need = (double)portion->amount * scale;

        if (need > free_of(portion->supply))
            return NULL;
        if (need / (double)portion->supply->allocatable > largest) {
            largest = need / (double)portion->supply->allocatable;
            dominant = portion->supply;
        }
    }
    return dominant && is_idle(dominant) ? dominant : NULL;
}

static void end_idleness(struct symptom_search *search, int64_t end_ms, bool ongoing)
{
    struct symptom *idle = &search->idle;

    idle->end_ms = end_ms;
    idle->ongoing = ongoing;
    idle->cut = idle->begin_ms <= search->activity.first_ms + MINUTE_MS;
    if (idle->begin_ms && lasted(search, idle->begin_ms, end_ms, IDLE_MS))
        keep(search, idle);
    *idle = (struct symptom){0};
}

static bool has_waited_longer(const struct course *course, const struct course *other)
{
    return !other || course->waiting_ms < other->waiting_ms ||
           (course->waiting_ms == other->waiting_ms && strcmp(course->key, other->key) < 0);
}

/* The figures are those of the moment when most was idle. */
static void see_state(void *context, const struct activity *activity, int64_t since_ms)
{
    struct symptom_search *search = context;
    const bool busy = devices_are_busy(&activity->supplies);
    const struct course *oldest = NULL;
    int64_t count = 0;

    TABLE_EACH (const struct course, course, &activity->waiting)
        if (is_schedulers_reason(course->reason) && is_wanted(search, course->namespace) &&
            !(busy && may_need_unnamed_devices(course)) && idle_room_for(course)) {
            count++;
            oldest = has_waited_longer(course, oldest) ? course : oldest;
        }
    if (!oldest) {
        end_idleness(search, since_ms, false);
        return;
    }

    const struct resource_supply *supply = idle_room_for(oldest);
    const int64_t begin_ms = search->idle.begin_ms ? search->idle.begin_ms : since_ms;

    if (!search->idle.begin_ms || free_of(supply) / (double)supply->allocatable >
                                      (double)search->idle.part / (double)search->idle.whole + 0.01)
        search->idle =
            symptom_copy(&search->arena,
                         (struct symptom){INCIDENT_IDLE_ROOM, begin_ms, .job = involved_of(oldest),
                                          .reason = oldest->reason, .message = oldest->why,
                                          .resource = supply->resource, .count = count,
                                          .part = saturate(supply->allocatable - supply->held),
                                          .whole = saturate(supply->allocatable)});
}

void symptoms_init(struct symptom_search *search, const struct history *history,
                   const struct incident_request *request, struct time_range range)
{
    *search = (struct symptom_search){
        history, request, .listener = {search, see_wait, see_short_run, see_eviction, see_state}};
    activity_init(&search->activity, range, &search->listener);
}

void symptoms_finish(struct symptom_search *search)
{
    TABLE_EACH (struct rivalry, rivalry, &search->rivalries)
        end_rivalry(search, rivalry, true);
    table_deinit(&search->rivalries);
    search->rivalries = (struct table){0};
    end_idleness(search, search->activity.range.until_ms, true);
}

void symptoms_deinit(struct symptom_search *search)
{
    symptoms_finish(search);
    activity_deinit(&search->activity);
    ARRAY_DEINIT(&search->found);
    arena_deinit(&search->arena);
}

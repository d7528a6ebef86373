/* Symptoms of one type that overlap in time and agree in their queues and reason are one incident,
 * so a thousand starving jobs are one line. If one may have begun before the first record that was
 * read, the range is read again from further back: the beginning is what people want to know. */
#include "replay/incidents/incidents.h"

#include <inttypes.h>

#include "core/base/rows.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "replay/incidents/symptoms.h"

#define INVOLVED_LIMIT 10
#define FIRST_LEAD_IN_MS (3 * HOUR_MS) /* Enough to know the slowest loop for one. */
#define LEAD_IN_LIMIT_RECORDS 1000000
#define LEAD_IN_GROWTH 8
#define SHELL_SAFE "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./"

static const char *const INCIDENT_NAMES[INCIDENT_TYPE_COUNT] = {"eviction-loop", "broken-gang",
                                                                "idle-room", "starving", "gap"};

/* Neighbours in the sorted list of symptoms. */
struct incident {
    const struct symptom *symptoms;
    uint32_t count;
    struct symptom whole; /* The gravest of them, with the times of all. */
    int64_t evictions;
    int64_t longest_ms;     /* How long the gravest lasted. */
    int64_t gravest_end_ms; /* 0 if it goes on. */
};

struct incident_writer {
    struct arena *arena;
    const struct symptom_search *search;
    struct doc *row;
};

static int text_order(const char *left, const char *right)
{
    return strcmp(left ? left : "", right ? right : "");
}

static int kind_order(const struct symptom *left, const struct symptom *right)
{
    int order = COMPARE(left->type, right->type);

    order = order ? order : text_order(left->job.queue, right->job.queue);
    order = order ? order : text_order(left->claimant.queue, right->claimant.queue);
    return order ? order : COMPARE(left->reason, right->reason);
}

static int symptom_order(const void *first, const void *second)
{
    const struct symptom *left = first, *right = second;
    int order = kind_order(left, right);

    order = order ? order : COMPARE(left->begin_ms, right->begin_ms);
    order = order ? order : text_order(left->job.namespace, right->job.namespace);
    order = order ? order : text_order(left->job.podgroup, right->job.podgroup);
    order = order ? order : text_order(left->claimant.namespace, right->claimant.namespace);
    return order ? order : text_order(left->claimant.podgroup, right->claimant.podgroup);
}

static int64_t gravity_of(const struct symptom *symptom)
{
    return symptom->type == INCIDENT_LOOP ? symptom->count : symptom->end_ms - symptom->begin_ms;
}

static struct incident join_from(const struct symptom *first, const struct symptom *end)
{
    struct incident incident = {.symptoms = first};
    const struct symptom *gravest = first;
    int64_t end_ms = first->end_ms;
    bool ongoing = false;

    for (const struct symptom *symptom = first;
         symptom < end && !kind_order(first, symptom) && symptom->begin_ms <= end_ms; symptom++) {
        incident.count++;
        incident.evictions += symptom->type == INCIDENT_LOOP ? symptom->count : 0;
        gravest = gravity_of(symptom) > gravity_of(gravest) ? symptom : gravest;
        end_ms = MAXIMUM(end_ms, symptom->end_ms);
        ongoing |= symptom->ongoing;
    }
    incident.whole = *gravest;
    incident.whole.begin_ms = first->begin_ms;
    incident.whole.end_ms = end_ms;
    incident.whole.ongoing = ongoing;
    incident.whole.cut = first->cut;
    incident.longest_ms = gravest->end_ms - gravest->begin_ms;
    incident.gravest_end_ms = gravest->ongoing ? 0 : gravest->end_ms;
    return incident;
}

/* Who is involved. */

static void add_job(const struct incident_writer *writer, struct table *seen,
                    const struct involved_job *job, const char *role, struct doc *jobs)
{
    struct arena *arena = writer->arena;

    if (!job->namespace)
        return;

    const char **key = ARENA_NEW(arena, const char *);

    *key = arena_printf(arena, "%s/%s", job->namespace, job->podgroup);
    if (table_find_named(seen, *key))
        return;
    table_insert_named(seen, key);
    if (jobs->count >= INVOLVED_LIMIT)
        return;

    struct doc *row = doc_push(arena, jobs, DOC_EMPTY_MAP);

    put_text(arena, row, "namespace", job->namespace);
    put_text(arena, row, "job", job->job);
    put_text(arena, row, "podgroup", job->podgroup);
    put_text(arena, row, "queue", job->queue);
    put_text(arena, row, "role", role);
}

/* Returns how many there are. */
static int64_t add_jobs(const struct incident_writer *writer, const struct incident *incident)
{
    const struct symptom *whole = &incident->whole;
    const char *role = whole->type == INCIDENT_LOOP          ? "victim"
                       : whole->type == INCIDENT_BROKEN_GANG ? "broken"
                                                             : "waiting";
    struct doc jobs = DOC_EMPTY_LIST, queues = DOC_EMPTY_LIST;
    struct arena *arena = writer->arena;
    struct table seen = {0};

    for (uint32_t i = 0; i <= incident->count; i++) {
        const struct symptom *symptom = i ? &incident->symptoms[i - 1] : whole;

        add_job(writer, &seen, &symptom->job, role, &jobs);
        add_job(writer, &seen, &symptom->claimant, "claimant", &jobs);
    }

    const int64_t count = whole->type == INCIDENT_IDLE_ROOM ? whole->count : (int64_t)seen.count;

    doc_push(arena, &queues, doc_of_text(arena_copy_text(arena, whole->job.queue)));
    if (whole->claimant.queue && !text_equal(whole->claimant.queue, whole->job.queue))
        doc_push(arena, &queues, doc_of_text(arena_copy_text(arena, whole->claimant.queue)));
    put_list(arena, writer->row, "queues", queues);
    put_integer(arena, writer->row, "job_count", count);
    put_list(arena, writer->row, "jobs", jobs);
    table_deinit(&seen);
    return count;
}

/* Sentences. */

static const char *name_of(struct arena *arena, const struct involved_job *job)
{
    return arena_printf(arena, "%s/%s", job->namespace, job->job);
}

static const char *loop_summary(const struct incident_writer *writer,
                                const struct incident *incident, int64_t jobs)
{
    const struct symptom *whole = &incident->whole;
    struct arena *arena = writer->arena;
    const char *others = "";
    int64_t finished = 0;

    ARRAY_EACH (time_ms, &writer->search->activity.finishes_ms)
        finished += *time_ms > whole->begin_ms && *time_ms <= whole->end_ms;
    put_integer(arena, writer->row, "evictions", incident->evictions);
    put_integer(arena, writer->row, "finished", finished);
    if (incident->count > 1)
        others = arena_printf(arena, " In all, %s went round with %s.", counted(arena, jobs, "job"),
                              counted(arena, incident->evictions, "eviction"));
    return arena_printf(
        arena, "%s in queue %s lost %s in %" PRId64 " rounds of being bound and evicted%s.%s %s",
        name_of(arena, &whole->job), whole->job.queue, counted(arena, whole->count, "pod"),
        whole->part,
        whole->claimant.job ? arena_printf(arena, " for %s in queue %s",
                                           name_of(arena, &whole->claimant), whole->claimant.queue)
                            : "",
        others,
        finished ? arena_printf(arena, "Meanwhile %s finished in the cluster.",
                                counted(arena, finished, "job"))
                 : "Meanwhile no job finished in the cluster.");
}

static const char *idle_summary(const struct incident_writer *writer, const struct symptom *whole)
{
    struct arena *arena = writer->arena;

    put_text(arena, writer->row, "resource", whole->resource);
    put_text(arena, writer->row, "idle", reason_amount(whole->resource, whole->part).text);
    put_text(arena, writer->row, "allocatable", reason_amount(whole->resource, whole->whole).text);
    return arena_printf(arena,
                        "Up to %s of %s %s stood idle beside %s that would fit in it. %s in queue "
                        "%s: %s.",
                        reason_amount(whole->resource, whole->part).text,
                        reason_amount(whole->resource, whole->whole).text, whole->resource,
                        counted(arena, whole->count, "waiting job"), name_of(arena, &whole->job),
                        whole->job.queue, whole->message);
}

static const char *summary_of(const struct incident_writer *writer, const struct incident *incident,
                              int64_t jobs)
{
    const struct symptom *whole = &incident->whole;
    struct arena *arena = writer->arena;
    const char *length = arena_copy_text(arena, duration_rounded(incident->longest_ms).text);
    const char *others =
        jobs > 1 ? arena_printf(arena, " So did %s there.", counted(arena, jobs - 1, "more job"))
                 : "";

    if (whole->type == INCIDENT_LOOP)
        return loop_summary(writer, incident, jobs);
    if (whole->type == INCIDENT_IDLE_ROOM)
        return idle_summary(writer, whole);
    if (whole->type == INCIDENT_BROKEN_GANG)
        return arena_printf(
            arena,
            "%s in queue %s held room for %s with only %" PRId64 " of the %" PRId64
            " members that it needs%s.%s",
            name_of(arena, &whole->job), whole->job.queue, length, whole->count, whole->part,
            whole->evicted ? ", since the conf let a part of it be evicted" : "", others);
    return arena_printf(arena, "%s waited in queue %s for %s%s%s%s.%s", name_of(arena, &whole->job),
                        whole->job.queue, length, whole->count ? " while younger jobs started" : "",
                        *whole->message ? ": " : "", whole->message, others);
}

static const char *shell_word(struct arena *arena, const char *word)
{
    const struct text_list parts = text_split(arena, word, '\'');
    const char *quoted = "";

    if (!word[strspn(word, SHELL_SAFE)])
        return word;
    ARRAY_EACH (part, &parts)
        quoted = arena_printf(arena, "%s%s'%s'", quoted, *quoted ? "\\'" : "", *part);
    return quoted;
}

/* In a loop, the claimant's story says why the evictions did not start it. */
static const char *next_command(const struct incident_writer *writer,
                                const struct incident *incident)
{
    const struct symptom *whole = &incident->whole;
    const char *namespace = writer->search->request->namespace;
    const struct involved_job *job =
        whole->claimant.job && (!namespace || text_equal(whole->claimant.namespace, namespace))
            ? &whole->claimant
            : &whole->job;
    const bool is_present =
        !incident->gravest_end_ms &&
        writer->search->activity.range.until_ms == history_info(writer->search->history)->end_ms;
    const int64_t at_ms =
        incident->gravest_end_ms ? incident->gravest_end_ms - SECOND_MS : whole->end_ms;
    struct arena *arena = writer->arena;
    const char *at = is_present ? "" : arena_printf(arena, " --at %s", time_format(at_ms).text);

    if (whole->type == INCIDENT_IDLE_ROOM)
        return arena_printf(arena, "tephra jobs -n %s --queue %s%s",
                            shell_word(arena, job->namespace), shell_word(arena, job->queue), at);
    return arena_printf(arena, "tephra explain %s%s",
                        shell_word(arena, arena_printf(arena, "job/%s", name_of(arena, job))), at);
}

static struct doc begin_row(struct arena *arena, const struct symptom *whole)
{
    struct doc row = DOC_EMPTY_MAP;

    put_text(arena, &row, "type", INCIDENT_NAMES[whole->type]);
    put_time(arena, &row, "began", whole->begin_ms);
    if (whole->cut)
        doc_put(arena, &row, "began_earlier", doc_of_boolean(true));
    if (!whole->ongoing)
        put_time(arena, &row, "ended", whole->end_ms);
    doc_put(arena, &row, "ongoing", doc_of_boolean(whole->ongoing));
    put_integer(arena, &row, "duration_ms", whole->end_ms - whole->begin_ms);
    return row;
}

static struct doc incident_doc(struct arena *arena, const struct symptom_search *search,
                               const struct incident *incident)
{
    struct doc row = begin_row(arena, &incident->whole);
    const struct incident_writer writer = {arena, search, &row};
    const char *summary = summary_of(&writer, incident, add_jobs(&writer, incident));

    put_text(arena, &row, "reason", REASON_NAMES[incident->whole.reason]);
    put_text(arena, &row, "summary", summary);
    put_text(arena, &row, "next", next_command(&writer, incident));
    return row;
}

/* Time before the history or after it is nothing that went wrong. */
static void add_gaps(struct arena *arena, const struct symptom_search *search, struct doc *list)
{
    const struct time_range *range = &search->activity.range;
    const struct gap_list gaps = history_gaps(search->history, 0, 0, arena);

    ARRAY_EACH (gap, &gaps) {
        if ((gap->cause != GAP_UNRECORDED && gap->cause != GAP_NOT_LEADING) ||
            gap->until_ms < range->since_ms || gap->since_ms > range->until_ms)
            continue;

        const struct doc described = gaps_describe(arena, &(struct gap_list){gap, 1, 1});
        const struct symptom whole = {
            INCIDENT_GAP, gap->since_ms ? gap->since_ms : gap->until_ms, gap->until_ms,
            gap->until_ms >= history_info(search->history)->end_ms, .cut = !gap->since_ms};
        struct doc *row = doc_push(arena, list, begin_row(arena, &whole));

        put_text(arena, row, "cause", GAP_CAUSE_NAMES[gap->cause]);
        put_text(arena, row, "summary", doc_text(doc_get(described.items, "message")));
        put_text(arena, row, "next", "tephra journal info");
    }
}

static int gravest_first(const void *first, const void *second)
{
    const struct incident *left = first, *right = second;
    int order = COMPARE(right->whole.ongoing, left->whole.ongoing);

    order = order ? order : COMPARE(left->whole.type, right->whole.type);
    order = order ? order : COMPARE(right->whole.end_ms, left->whole.end_ms);
    return order ? order : COMPARE(left->symptoms, right->symptoms);
}

static struct doc list_of(struct arena *arena, struct symptom_search *search)
{
    struct ARRAY_OF(struct incident) incidents = {0};
    const struct symptom_list *found = &search->found;
    struct doc list = DOC_EMPTY_LIST;

    ARRAY_SORT(&search->found, symptom_order);
    for (uint32_t at = 0; at < found->count; at += incidents.items[incidents.count - 1].count)
        ARRAY_PUSH(&incidents, join_from(found->items + at, found->items + found->count));
    ARRAY_SORT(&incidents, gravest_first);
    ARRAY_EACH (incident, &incidents)
        doc_push(arena, &list, incident_doc(arena, search, incident));
    add_gaps(arena, search, &list);
    ARRAY_DEINIT(&incidents);
    return list;
}

/* Once the whole history has been read, only one that was pruned can hide a beginning. */
static bool needs_earlier_start(struct symptom_search *search)
{
    const struct history_info *info = history_info(search->history);
    const bool exhausted = search->activity.first_ms <= info->begin_ms;
    bool cut = false;

    ARRAY_EACH (symptom, &search->found) {
        symptom->cut &= !exhausted || info->pruned_ms;
        cut |= symptom->cut;
    }
    return cut && !exhausted;
}

/* Sets it to 0 if no further pass is needed, or if one would be slow: days of a loop must not keep
 * anyone from asking about its last hour. Each pass reads the range again, so the lead-in grows
 * with the range's length too. */
static bool lengthen_lead_in(struct history *history, struct symptom_search *search,
                             int64_t *lead_in_ms, struct error *error)
{
    const struct time_range *range = &search->activity.range;
    const int64_t longer_ms =
        MAXIMUM(*lead_in_ms * LEAD_IN_GROWTH, range->until_ms - range->since_ms);
    const bool wanted = needs_earlier_start(search) &&
                        range->since_ms - *lead_in_ms >= history_info(history)->begin_ms;
    uint64_t first, since;

    if (!history_find_time(history, range->since_ms - longer_ms, &first, error) ||
        !history_find_time(history, range->since_ms, &since, error))
        return false;
    *lead_in_ms = wanted && since - first <= LEAD_IN_LIMIT_RECORDS ? longer_ms : 0;
    return true;
}

bool incidents_list(struct history *history, const struct incident_request *request,
                    struct time_range range, const struct incident_companion *companion,
                    struct arena *arena, struct doc *list, struct error *error)
{
    struct symptom_search search;
    bool ok = true;

    for (int64_t lead_in_ms = FIRST_LEAD_IN_MS; ok && lead_in_ms;) {
        symptoms_init(&search, history, request, range);
        if (companion)
            companion->begin(companion->context, &search.activity);
        ok = activity_read(&search.activity, history, lead_in_ms, &request->progress,
                           companion ? companion->visit : NULL,
                           companion ? companion->context : NULL, error);
        symptoms_finish(&search);
        ok = ok && lengthen_lead_in(history, &search, &lead_in_ms, error);
        if (ok && !lead_in_ms)
            *list = list_of(arena, &search);
        if (ok && !lead_in_ms && companion)
            companion->end(companion->context, &search.activity);
        symptoms_deinit(&search);
    }
    return ok;
}

bool incidents_choose_range(struct history *history, const struct incident_request *request,
                            struct arena *arena, struct time_range *range, struct doc *answer,
                            struct error *error)
{
    const uint64_t limit = (uint64_t)request->record_limit;
    struct range_request asked = request->range;
    uint64_t first = 0, end = 0;

    if (!range_choose(history, &asked, range, error) ||
        (limit && (!history_find_time(history, range->since_ms, &first, error) ||
                   !history_find_time(history, range->until_ms + 1, &end, error))))
        return false;
    if (end > first + limit && range->since_ms < range->until_ms) {
        const struct history_entry *entry;
        struct record_cursor cursor = {0};
        const bool ok = history_read(history, end - limit, &cursor, &entry, error);

        if (ok)
            asked.since_ms = range->since_ms =
                MINIMUM(MAXIMUM(entry->record.time_ms, range->since_ms), range->until_ms);
        record_cursor_close(&cursor);
        if (!ok)
            return false;
        doc_put(arena, answer, "shortened", doc_of_boolean(true));
    }
    range_describe(history, &asked, *range, arena, answer);
    return true;
}

bool incidents_find(struct history *history, const struct incident_request *request,
                    struct arena *arena, struct doc *answer, struct error *error)
{
    struct time_range range;
    struct doc list;

    *answer = DOC_EMPTY_MAP;
    put_text(arena, answer, "namespace", request->namespace);
    if (!incidents_choose_range(history, request, arena, &range, answer, error) ||
        !incidents_list(history, request, range, NULL, arena, &list, error))
        return false;
    doc_put(arena, answer, "incidents", list);
    return true;
}

#include "watchers/kube/events.h"

#include <inttypes.h>
#include <sys/queue.h>

#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "watchers/system/log.h"

#define WAITING_LIMIT 16384
#define REMEMBERED_TOPICS 1024
#define BURST 25
#define REFILL_MS (5 * MINUTE_MS)
#define COMBINED_FROM 10
#define QUIET_MS (10 * MINUTE_MS)
#define MOST_ATTEMPTS 12
#define NAME_PREFIX_LIMIT 236 /* A name has 253 characters at most, and the suffix takes 17. */
#define COMBINED_PREFIX "(combined from similar events): "

/* One Event object. */
struct event_series {
    TAILQ_ENTRY(event_series) link; /* Among those that wait. */
    struct event_series *sibling;
    struct event_topic *topic;
    char *reason;
    char *message;
    int64_t stamp_ns; /* Makes its name unique. */
    int64_t first_wall_ms;
    struct event_time last;
    int32_t count;
    int32_t sent_count;
    int attempts;
    bool combined;
    bool created;
    bool busy; /* It waits, or is on its way. */
};

/* One object's Events of one type. */
struct event_topic {
    const char *key;               /* The type, then the UID. */
    TAILQ_ENTRY(event_topic) link; /* Among the idle, unless a series is busy. */
    struct event_subject subject;
    struct event_series *series;
    int64_t full_ms; /* When its whole burst will be back. */
    int busy_series;
    bool warning;
};

struct events {
    const char *component;
    const char *instance;
    struct table topics;
    TAILQ_HEAD(, event_topic) idle; /* The longest unused first. */
    size_t idle_count;
    TAILQ_HEAD(, event_series) waiting;
    size_t busy_count;
    int64_t last_stamp_ns;
    bool complained;
    struct buffer key;
};

struct events *events_create(const char *component, const char *instance)
{
    struct events *events = NEW(struct events);

    events->component = component;
    events->instance = instance;
    TAILQ_INIT(&events->idle);
    TAILQ_INIT(&events->waiting);
    return events;
}

static void series_destroy(struct event_series *series)
{
    free(series->reason);
    free(series->message);
    free(series);
}

static void topic_destroy(struct event_topic *topic)
{
    for (struct event_series *series = topic->series, *next; series; series = next) {
        next = series->sibling;
        series_destroy(series);
    }
    free(topic);
}

void events_destroy(struct events *events)
{
    TABLE_EACH (struct event_topic, topic, &events->topics)
        topic_destroy(topic);
    table_deinit(&events->topics);
    buffer_deinit(&events->key);
    free(events);
}

/* Noting. */

static void forget_idle_topic(struct events *events, struct event_topic *topic)
{
    TAILQ_REMOVE(&events->idle, topic, link);
    events->idle_count--;
    table_remove_named(&events->topics, topic);
    topic_destroy(topic);
}

static void topic_rest(struct events *events, struct event_topic *topic)
{
    if (events->idle_count == REMEMBERED_TOPICS)
        forget_idle_topic(events, TAILQ_FIRST(&events->idle));
    TAILQ_INSERT_TAIL(&events->idle, topic, link);
    events->idle_count++;
}

/* The texts share the topic's block, since a drain of binds leaves thousands waiting. */
static struct event_topic *topic_create(const char *key, const struct event_subject *subject)
{
    size_t text_bytes = strlen(key) + strlen(subject->namespace) + strlen(subject->name) + 3;
    struct event_topic *topic = memory_allocate(1, sizeof(*topic) + text_bytes);
    char *room = (char *)(topic + 1);

    topic->key = text_put(&room, key);
    topic->subject = *subject;
    topic->subject.namespace = text_put(&room, subject->namespace);
    topic->subject.name = text_put(&room, subject->name);
    topic->subject.uid = topic->key + 1;
    return topic;
}

/* Valid until the next call. */
static const char *topic_key(struct events *events, const char *uid, bool warning)
{
    buffer_clear(&events->key);
    buffer_append_text(&events->key, warning ? "W" : "N");
    buffer_append_text(&events->key, uid);
    return buffer_text(&events->key);
}

static struct event_topic *topic_for(struct events *events, const struct event_subject *subject,
                                     bool warning)
{
    const char *key = topic_key(events, subject->uid, warning);
    struct event_topic *topic = table_find_named(&events->topics, key);

    if (!topic) {
        topic = topic_create(key, subject);
        topic->warning = warning;
        table_insert_named(&events->topics, topic);
        topic_rest(events, topic);
    }
    return topic;
}

static bool topic_may_speak(struct event_topic *topic, int64_t time_ms)
{
    if (topic->full_ms - time_ms > (BURST - 1) * REFILL_MS)
        return false;
    topic->full_ms = MAXIMUM(topic->full_ms, time_ms) + REFILL_MS;
    return true;
}

static void forget_quiet_series(struct event_topic *topic, int64_t time_ms)
{
    for (struct event_series **place = &topic->series, *series; (series = *place);) {
        if (series->busy || time_ms - series->last.steady_ms <= QUIET_MS) {
            place = &series->sibling;
        } else {
            *place = series->sibling;
            series_destroy(series);
        }
    }
}

static struct event_series *series_for(struct events *events, struct event_topic *topic,
                                       const struct notice *notice, int64_t wall_ms)
{
    int variants = 1;

    /* The newest come first, so a combined one takes over from all that it follows. */
    for (struct event_series *series = topic->series; series; series = series->sibling) {
        if (!text_equal(series->reason, notice->reason))
            continue;
        if (series->combined || text_equal(series->message, notice->message))
            return series;
        variants++;
    }

    struct event_series *series = NEW(struct event_series);

    events->last_stamp_ns = MAXIMUM(events->last_stamp_ns + 1, wall_ms * 1000000);
    series->first_wall_ms = wall_ms;
    series->stamp_ns = events->last_stamp_ns;
    series->reason = memory_copy_text(notice->reason);
    series->combined = variants >= COMBINED_FROM;
    series->topic = topic;
    series->sibling = topic->series;
    topic->series = series;
    return series;
}

void events_note(struct events *events, const struct event_subject *subject,
                 const struct notice *notice, struct event_time time)
{
    if (events->busy_count >= WAITING_LIMIT)
        return;

    struct event_topic *topic = topic_for(events, subject, notice->warning);

    forget_quiet_series(topic, time.steady_ms);

    struct event_series *series = series_for(events, topic, notice, time.wall_ms);

    free(series->message);
    series->message = memory_copy_text(notice->message);
    series->last = time;
    series->count += series->count < INT32_MAX;
    if (series->busy || !topic_may_speak(topic, time.steady_ms))
        return;
    series->busy = true;
    series->attempts = 0;
    events->busy_count++;
    TAILQ_INSERT_TAIL(&events->waiting, series, link);
    if (!topic->busy_series++) {
        TAILQ_REMOVE(&events->idle, topic, link);
        events->idle_count--;
    }
}

void events_forget(struct events *events, const char *uid)
{
    for (int warning = 0; warning < 2; warning++) {
        struct event_topic *topic =
            table_find_named(&events->topics, topic_key(events, uid, warning));

        if (topic && !topic->busy_series)
            forget_idle_topic(events, topic);
    }
}

/* Sending. */

size_t events_backlog(const struct events *events)
{
    return events->busy_count;
}

bool events_are_waiting(const struct events *events)
{
    return !TAILQ_EMPTY(&events->waiting);
}

static const char *name_of(struct arena *arena, const struct event_series *series)
{
    const char *name = series->topic->subject.name;
    size_t length = MINIMUM(strlen(name), NAME_PREFIX_LIMIT);

    while (length && (name[length - 1] == '.' || name[length - 1] == '-'))
        length--;
    return arena_printf(arena, "%.*s.%" PRIx64, (int)length, name, (uint64_t)series->stamp_ns);
}

static void put_text(struct arena *arena, struct doc *event, const char *path, const char *text)
{
    *doc_open(arena, event, path) = doc_of_text(text);
}

static void put_constant_part(const struct events *events, const struct event_series *series,
                              struct arena *arena, struct doc *event)
{
    const struct event_subject *subject = &series->topic->subject;

    put_text(arena, event, "involvedObject.apiVersion", subject->api_version);
    put_text(arena, event, "involvedObject.kind", subject->kind);
    put_text(arena, event, "involvedObject.namespace", subject->namespace);
    put_text(arena, event, "involvedObject.name", subject->name);
    put_text(arena, event, "involvedObject.uid", subject->uid);
    put_text(arena, event, "type", series->topic->warning ? "Warning" : "Normal");
    put_text(arena, event, "reason", series->reason);
    put_text(arena, event, "source.component", events->component);
    put_text(arena, event, "reportingComponent", events->component);
    put_text(arena, event, "reportingInstance", events->instance);
    doc_add(arena, event, "firstTimestamp",
            doc_of_time(arena, time_whole_seconds(series->first_wall_ms)));
}

struct event_series *events_take(struct events *events, struct arena *arena,
                                 struct api_request *request)
{
    struct event_series *series = TAILQ_FIRST(&events->waiting);
    const char *namespace = series->topic->subject.namespace;
    struct doc *event = ARENA_NEW(arena, struct doc);

    TAILQ_REMOVE(&events->waiting, series, link);
    series->sent_count = series->count;
    series->attempts++;
    request->verb = series->created ? API_PATCH : API_CREATE;
    request->target = (struct api_target){"v1", "events", *namespace ? namespace : "default",
                                          series->created ? name_of(arena, series) : NULL, NULL};
    request->body = event;
    request->needs_no_body = true;
    *event = DOC_EMPTY_MAP;
    if (!series->created) {
        put_text(arena, event, "metadata.name", name_of(arena, series));
        put_constant_part(events, series, arena, event);
    }
    put_text(arena, event, "message",
             arena_printf(arena, "%s%s", series->combined ? COMBINED_PREFIX : "", series->message));
    doc_add(arena, event, "count", doc_of_integer(series->count));
    doc_add(arena, event, "lastTimestamp",
            doc_of_time(arena, time_whole_seconds(series->last.wall_ms)));
    return series;
}

/* Whether it is worth another request. */
static bool take_in(struct events *events, struct event_series *series,
                    const struct api_answer *answer)
{
    if (answer->result == API_ACCEPTED) {
        series->created = true;
        series->attempts = 0;
        return series->count != series->sent_count &&
               topic_may_speak(series->topic, series->last.steady_ms);
    }
    /* It has expired since; or an attempt of unknown fate did create it. */
    if (answer->status == (series->created ? STATUS_NOT_FOUND : STATUS_CONFLICT)) {
        series->created = !series->created;
    } else if (answer->result == API_REFUSED) {
        log_write(events->complained ? LOG_LEVEL_DEBUG : LOG_LEVEL_WARNING,
                  "an Event about %s %s was refused: %s", series->topic->subject.kind,
                  series->topic->subject.name, answer->message);
        events->complained = true;
        return false;
    }
    return series->attempts < MOST_ATTEMPTS;
}

void events_answered(struct events *events, struct event_series *series,
                     const struct api_answer *answer)
{
    if (take_in(events, series, answer)) {
        TAILQ_INSERT_TAIL(&events->waiting, series, link);
        return;
    }
    series->busy = false;
    events->busy_count--;
    if (!--series->topic->busy_series)
        topic_rest(events, series->topic);
}

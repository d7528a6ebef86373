#include "watchers/kube/feed.h"

#include <inttypes.h>

#include "conf/json.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "watchers/system/alarm.h"
#include "watchers/system/log.h"

#define PAGE_ITEMS 2000
#define REQUEST_TIMEOUT_MS (10 * MINUTE_MS)
#define MOST_LIST_DOUBLINGS 3
/* A right is seldom granted later, and each refusal is a line in the server's audit log. */
#define FORBIDDEN_POLL_GROWTH 4
#define LONGEST_FORBIDDEN_POLL_MS (5 * MINUTE_MS)
#define SHORTEST_WATCH_SECONDS 2
#define FIRST_BACKOFF_MS 50
#define FIRST_SILENCE_MS 100
/* Knocking on a closed port costs a server nothing; a list that fails may cost it much. */
#define LONGEST_KNOCK_GAP_MS (2 * SECOND_MS)
#define LONGEST_BACKOFF_MS (20 * SECOND_MS)

enum feed_step {
    STEP_FIRST_PAGE,
    STEP_NEXT_PAGE,
    STEP_UNPAGED, /* Paging took so long that its snapshot expired. */
    STEP_WATCH,
};

struct feed {
    const struct feed_options *options;
    enum kind kind;
    enum feed_need need;
    enum feed_step step; /* The request that is under way, or is next. */
    struct api_call call;
    struct alarm *next;
    struct alarm *silence; /* Set while the rest of something is due. */
    int64_t silence_ms;
    struct alarm *overdue;
    bool paused;
    bool populated; /* The server has given a list, and has not disowned the kind since. */
    bool withdrawn; /* It has been forbidden since. */
    bool owed;      /* The sink awaits a list_end. */
    int failures;
    int knocks; /* Attempts that the server spent nothing on. */
    int frozen_lists;
    int64_t forbidden_poll_ms;
    struct buffer only_namespace; /* These two are empty unless it has been narrowed. */
    struct buffer only_name;
    struct buffer cursor;
    struct buffer next_page;
    int64_t heard_ms;
    int64_t current_ms; /* When the server last showed that it keeps us up to date. */
    struct error trouble;

    /* Of the current request. */
    struct json_stream *stream;
    int64_t started_ms;
    int64_t lasts_ms; /* How long the server was asked to keep a watch open. */
    bool behind;      /* It resumes after a gap, so an event of its watch may be long past. */
    bool last_chance;
    bool received;
    bool enveloped; /* The list's own fields have been read. */
    int error_code; /* Of an ERROR event. */
    struct error error;
};

static const char *plural(const struct feed *feed)
{
    return kind_info(feed->kind)->plural;
}

static void remember(struct buffer *text, const struct doc *value)
{
    buffer_clear(text);
    buffer_append_text(text, doc_text(value));
    buffer_text(text);
}

static void expect_more(struct feed *feed, bool expected)
{
    feed->silence_ms = FIRST_SILENCE_MS;
    if (expected)
        alarm_set(feed->silence, feed->silence_ms);
    else
        alarm_cancel(feed->silence);
}

static void on_silence(void *context)
{
    struct feed *feed = context;

    if (!feed->call.http)
        return;
    feed->silence_ms = MINIMUM(2 * feed->silence_ms, LONGEST_BACKOFF_MS);
    alarm_set(feed->silence, feed->silence_ms);
    feed->options->sink->on_stuck(feed->options->context);
}

/* When the request under way should have ended, or have brought more. */
static int64_t due_ms(const struct feed *feed)
{
    int64_t patience_ms = feed->options->patience_ms;

    if (feed->step == STEP_WATCH)
        return MAXIMUM(feed->started_ms + feed->lasts_ms, feed->heard_ms) + patience_ms / 4;
    return MAXIMUM(feed->started_ms, feed->heard_ms) + (patience_ms * 9 / 4 << feed->frozen_lists);
}

/* The last chance is a wait of its own, since after a pause of the whole process the timers ring
 * before any socket is read. */
static void on_overdue(void *context)
{
    struct feed *feed = context;
    const struct feed_options *options = feed->options;
    int64_t left_ms = due_ms(feed) - clock_steady_ms();

    if (!feed->call.http)
        return;
    if (left_ms > 0) {
        alarm_set(feed->overdue, left_ms);
    } else if (!feed->last_chance) {
        feed->last_chance = true;
        alarm_set(feed->overdue, MAXIMUM(options->patience_ms / 4, SECOND_MS));
        options->sink->on_stuck(options->context);
    } else {
        feed->frozen_lists += feed->step != STEP_WATCH && feed->frozen_lists < MOST_LIST_DOUBLINGS;
        options->sink->on_frozen(options->context);
    }
}

static void note_current(struct feed *feed)
{
    feed->current_ms = clock_steady_ms();
    if (feed->step == STEP_WATCH)
        feed->trouble.kind = ERROR_NONE;
}

/* What a watch brings was sent before it was to end, however late it is read. */
static void note_watched(struct feed *feed)
{
    note_current(feed);
    feed->current_ms = MINIMUM(feed->current_ms, feed->started_ms + feed->lasts_ms);
}

static bool is_stale(const struct feed *feed)
{
    return feed->populated &&
           clock_steady_ms() - feed->current_ms > feed->options->patience_ms * 7 / 2;
}

/* Reading. */

static bool deliver(struct feed *feed, struct arena *arena, struct doc *object, bool deleted,
                    struct error *error)
{
    const struct kind_info *info = kind_info(feed->kind);

    if (!*doc_text(doc_path(object, "metadata.uid")) ||
        !*doc_text(doc_path(object, "metadata.name")))
        return error_set(error, ERROR_INPUT, "the server sent an object without a name or UID");
    doc_put(arena, object, "apiVersion", doc_of_text(info->api_version));
    doc_put(arena, object, "kind", doc_of_text(info->name));
    feed->options->sink->object(feed->options->context, feed->kind, object, deleted);
    return true;
}

static bool on_item(void *context, struct arena *arena, struct doc *item,
                    const struct doc *envelope, struct error *error)
{
    (void)envelope;
    return deliver(context, arena, item, false, error);
}

static bool on_envelope(void *context, struct arena *arena, struct doc *list, struct error *error)
{
    struct feed *feed = context;

    (void)arena;
    remember(&feed->cursor, doc_path(list, "metadata.resourceVersion"));
    remember(&feed->next_page, doc_path(list, "metadata.continue"));
    feed->enveloped = feed->cursor.size;
    return feed->enveloped || error_set(error, ERROR_INPUT, "the list has no resourceVersion");
}

static bool on_event(void *context, struct arena *arena, struct doc *event, struct error *error)
{
    struct feed *feed = context;
    const char *type = doc_text(doc_get(event, "type"));
    struct doc *object = doc_edit(event, "object");
    const struct doc *version = doc_path(object, "metadata.resourceVersion");

    if (text_equal(type, "ERROR")) {
        feed->error_code = (int)doc_integer(doc_get(object, "code"), 0);
        return error_set(error, ERROR_IO, "%s", doc_text(doc_get(object, "message")));
    }
    if (!*doc_text(version))
        return error_set(error, ERROR_INPUT, "an event has no resourceVersion");
    remember(&feed->cursor, version);
    feed->failures = 0;
    if (!feed->behind)
        note_watched(feed);
    return text_equal(type, "BOOKMARK") ||
           deliver(feed, arena, object, text_equal(type, "DELETED"), error);
}

static bool on_data(void *context, struct bytes piece)
{
    struct feed *feed = context;
    const struct feed_options *options = feed->options;

    /* Only now is it sure that there is a list, and an absent kind is polled for long. */
    if (!feed->received && (feed->step == STEP_FIRST_PAGE || feed->step == STEP_UNPAGED)) {
        feed->owed = true;
        options->sink->list_begin(options->context, feed->kind);
    }
    feed->received = true;
    feed->last_chance = false;
    feed->knocks = 0;
    feed->heard_ms = clock_steady_ms();
    expect_more(feed,
                feed->step != STEP_WATCH || (piece.size && piece.data[piece.size - 1] != '\n'));
    if (!json_stream_feed(feed->stream, piece, &feed->error))
        return false;
    feed->paused = feed->step == STEP_WATCH && options->sink->is_full(options->context);
    return !feed->paused;
}

/* What to do next. */

static void proceed(void *context);

static void set_trouble(struct feed *feed, const char *message)
{
    bool news = !feed->trouble.kind;

    error_format(&feed->trouble, ERROR_IO, "cannot %s %s: %s",
                 feed->step == STEP_WATCH ? "watch" : "list", plural(feed), message);
    /* When the server is down every kind fails, and the required ones speak for all. */
    log_write(news && feed->need == FEED_REQUIRED ? LOG_LEVEL_WARNING : LOG_LEVEL_DEBUG, "%s",
              feed->trouble.message);
}

static void retry(struct feed *feed, enum feed_step step, const struct api_answer *answer)
{
    /* The first watch of a kind may start its cache, which takes far less than is asked for. */
    bool starting = strstr(answer->message, "(re)initializing");

    feed->step = step;
    if (starting || !answer->status || answer->status == STATUS_UNAUTHORIZED) {
        alarm_set(feed->next, backoff_ms(&feed->knocks, FIRST_BACKOFF_MS, LONGEST_KNOCK_GAP_MS));
    } else {
        int64_t wait_ms = backoff_ms(&feed->failures, FIRST_BACKOFF_MS, LONGEST_BACKOFF_MS);

        alarm_set(feed->next, MAXIMUM(wait_ms, answer->retry_after_ms));
    }
}

/* Nothing is decided while a required kind is being listed. So its list begins as soon as what is
 * known of it is in doubt, or fresh pods could meet nodes from before a restore. */
static void disown_objects(struct feed *feed)
{
    if (feed->need == FEED_REQUIRED && feed->populated)
        feed->options->sink->list_begin(feed->options->context, feed->kind);
}

static void end_list(struct feed *feed, bool complete)
{
    feed->owed = false;
    feed->options->sink->list_end(feed->options->context, feed->kind, complete);
}

static void list_nothing(struct feed *feed)
{
    feed->populated = false;
    feed->options->sink->list_begin(feed->options->context, feed->kind);
    end_list(feed, true);
}

static int64_t absent_poll_ms(struct feed *feed, const struct api_answer *answer)
{
    int64_t longer_ms =
        MINIMUM(FORBIDDEN_POLL_GROWTH * feed->forbidden_poll_ms, LONGEST_FORBIDDEN_POLL_MS);

    if (answer->status != STATUS_FORBIDDEN)
        return feed->options->patience_ms;
    return feed->forbidden_poll_ms = MAXIMUM(longer_ms, feed->options->patience_ms);
}

/* Rights that are withdrawn make what we know stale; they do not make it untrue. */
static void do_without(struct feed *feed, const struct api_answer *answer)
{
    bool stale = feed->populated && answer->status == STATUS_FORBIDDEN;
    bool news = feed->owed || (feed->populated && !stale);

    feed->step = STEP_FIRST_PAGE;
    alarm_set(feed->next, absent_poll_ms(feed, answer));
    if (stale && !feed->withdrawn)
        log_warning("%s can no longer be listed, and will grow stale: %s", plural(feed),
                    answer->message);
    feed->withdrawn = stale;
    if (stale) {
        set_trouble(feed, answer->message);
        if (feed->owed)
            end_list(feed, false);
        return;
    }
    feed->trouble.kind = ERROR_NONE;
    if (!news)
        return;
    log_write(answer->status == STATUS_FORBIDDEN ? LOG_LEVEL_WARNING : LOG_LEVEL_INFO,
              "going on without %s until they can be listed: %s", plural(feed), answer->message);
    list_nothing(feed);
}

static void page_ended(struct feed *feed)
{
    if (feed->next_page.size) {
        feed->step = STEP_NEXT_PAGE;
        proceed(feed);
        return;
    }
    if (feed->trouble.kind && feed->need == FEED_REQUIRED)
        log_info("listed %s again", plural(feed));
    feed->populated = true;
    feed->withdrawn = false;
    feed->frozen_lists = 0;
    feed->forbidden_poll_ms = 0;
    feed->step = STEP_WATCH;
    note_current(feed);
    proceed(feed);
    end_list(feed, true);
}

static void on_list_answer(void *context, const struct api_answer *answer)
{
    struct feed *feed = context;
    bool read = answer->result == API_ACCEPTED && json_stream_finish(feed->stream, &feed->error);

    if (read && feed->enveloped) {
        page_ended(feed);
    } else if (answer->status == STATUS_GONE && feed->step == STEP_NEXT_PAGE) {
        feed->step = STEP_UNPAGED;
        proceed(feed);
    } else if (feed->need == FEED_OPTIONAL &&
               (answer->status == STATUS_NOT_FOUND || answer->status == STATUS_FORBIDDEN)) {
        do_without(feed, answer);
    } else {
        bool throttled = answer->status == STATUS_TOO_MANY_REQUESTS;

        if (!throttled || feed->failures > 3)
            set_trouble(feed, feed->error.kind ? feed->error.message
                              : read           ? "the reply is empty"
                                               : answer->message);
        retry(feed, throttled ? feed->step : STEP_FIRST_PAGE, answer);
    }
}

static void on_watch_answer(void *context, const struct api_answer *answer)
{
    struct feed *feed = context;
    int code = feed->error_code ? feed->error_code : answer->status;
    bool lasted = clock_steady_ms() - feed->started_ms >= SECOND_MS;

    if (lasted && answer->status / 100 == 2)
        feed->failures = feed->knocks = 0;
    if (lasted && answer->result == API_ACCEPTED && !feed->error.kind)
        note_watched(feed);
    if (feed->paused) {
        log_debug("closed the watch of %s until the backlog of events has been journaled",
                  plural(feed));
        proceed(feed);
    } else if (answer->result == API_ACCEPTED && !feed->error.kind && (lasted || feed->received)) {
        proceed(feed);
    } else if (code == STATUS_GONE) {
        log_debug("the watch of %s has expired", plural(feed));
        retry(feed, STEP_FIRST_PAGE, answer);
    } else if ((answer->result == API_ACCEPTED && !feed->error.kind) ||
               code == STATUS_TOO_MANY_REQUESTS || code == STATUS_UNAUTHORIZED) {
        if (is_stale(feed))
            set_trouble(feed, feed->error.kind   ? feed->error.message
                              : *answer->message ? answer->message
                                                 : "the server ends each watch at once");
        retry(feed, STEP_WATCH, answer);
    } else {
        set_trouble(feed, feed->error.kind ? feed->error.message : answer->message);
        disown_objects(feed);
        retry(feed, STEP_FIRST_PAGE, answer);
    }
}

/* Asking. */

static void open_stream(struct feed *feed)
{
    bool watch = feed->step == STEP_WATCH;
    struct reading reading = {
        .name = "the reply",
        .skip_managed_fields = !feed->options->managed_fields,
        .from_server = true,
        .on_document = watch ? on_event : on_envelope,
        .on_item = watch ? NULL : on_item,
        .context = feed,
    };

    json_stream_destroy(feed->stream);
    feed->stream = json_stream_create(&reading);
    feed->started_ms = clock_steady_ms();
    feed->received = feed->enveloped = feed->last_chance = false;
    feed->error_code = 0;
    feed->error.kind = ERROR_NONE;
}

static void ask(struct feed *feed)
{
    struct buffer query = {0};
    struct api_request request = {
        .verb = API_LIST,
        .target = api_target_of(
            feed->kind, feed->only_name.size ? buffer_text(&feed->only_namespace) : NULL, NULL),
        .timeout_ms = REQUEST_TIMEOUT_MS,
        .on_data = on_data,
        .on_answer = on_list_answer,
        .context = feed,
    };

    if (feed->step == STEP_WATCH) {
        int64_t patience_ms = feed->options->patience_ms;

        feed->behind = clock_steady_ms() - feed->current_ms > patience_ms / 4;

        int64_t wanted_ms = feed->behind ? 0 : patience_ms * 3 / 2 + jitter(patience_ms);
        int64_t seconds = MAXIMUM(wanted_ms / SECOND_MS, SHORTEST_WATCH_SECONDS);
        feed->lasts_ms = seconds * SECOND_MS;
        request.verb = API_WATCH;
        request.on_answer = on_watch_answer;
        buffer_printf(&query,
                      "watch=true&allowWatchBookmarks=true&timeoutSeconds=%" PRId64
                      "&resourceVersion=",
                      seconds);
        http_escape(&query, buffer_text(&feed->cursor));
    } else if (feed->step != STEP_UNPAGED) {
        buffer_printf(&query, "limit=%d", PAGE_ITEMS);
    }
    if (feed->step == STEP_NEXT_PAGE) {
        buffer_append_text(&query, "&continue=");
        http_escape(&query, buffer_text(&feed->next_page));
    }
    if (feed->only_name.size) {
        buffer_printf(&query, "%sfieldSelector=metadata.name%%3D", query.size ? "&" : "");
        http_escape(&query, buffer_text(&feed->only_name));
    }
    if (feed->step == STEP_FIRST_PAGE || feed->step == STEP_UNPAGED)
        feed->options->sink->list_asked(feed->options->context, feed->kind);
    request.query = query.size ? buffer_text(&query) : NULL;
    expect_more(feed, feed->step != STEP_WATCH);
    open_stream(feed);
    alarm_set(feed->overdue, due_ms(feed) - feed->started_ms);
    api_send(feed->options->api, feed->options->client, &feed->call, &request);
    buffer_deinit(&query);
}

static void proceed(void *context)
{
    struct feed *feed = context;

    if (feed->need == FEED_UNASKED) {
        end_list(feed, false);
        return;
    }
    if (feed->need == FEED_UNUSED) {
        list_nothing(feed);
        return;
    }
    feed->paused = feed->options->sink->is_full(feed->options->context);
    if (!feed->paused)
        ask(feed);
}

struct feed *feed_create(const struct feed_options *options, enum kind kind, enum feed_need need)
{
    struct feed *feed = NEW(struct feed);

    feed->options = options;
    feed->kind = kind;
    feed->need = need;
    feed->next = alarm_create(options->api->loop, proceed, feed);
    feed->silence = alarm_create(options->api->loop, on_silence, feed);
    feed->overdue = alarm_create(options->api->loop, on_overdue, feed);
    return feed;
}

void feed_destroy(struct feed *feed)
{
    api_cancel(&feed->call);
    alarm_destroy(feed->next);
    alarm_destroy(feed->silence);
    alarm_destroy(feed->overdue);
    json_stream_destroy(feed->stream);
    buffer_deinit(&feed->only_namespace);
    buffer_deinit(&feed->only_name);
    buffer_deinit(&feed->cursor);
    buffer_deinit(&feed->next_page);
    free(feed);
}

bool feed_narrow(struct feed *feed, const char *namespace, const char *name)
{
    if (feed->need != FEED_UNASKED && text_equal(buffer_text(&feed->only_namespace), namespace) &&
        text_equal(buffer_text(&feed->only_name), name))
        return false;
    feed->need = *name ? FEED_OPTIONAL : FEED_UNUSED;
    buffer_clear(&feed->only_namespace);
    buffer_append_text(&feed->only_namespace, namespace);
    buffer_clear(&feed->only_name);
    buffer_append_text(&feed->only_name, name);
    return true;
}

void feed_list(struct feed *feed)
{
    api_cancel(&feed->call);
    disown_objects(feed);
    feed->step = STEP_FIRST_PAGE;
    feed->owed = true;
    feed->paused = false;
    alarm_set(feed->next, 0);
}

void feed_resume(struct feed *feed)
{
    if (feed->paused && !feed->call.http)
        proceed(feed);
}

bool feed_is_watching(const struct feed *feed)
{
    return feed->step == STEP_WATCH && feed->call.http;
}

bool feed_is_paused(const struct feed *feed)
{
    return feed->paused;
}

int64_t feed_cursor(const struct feed *feed)
{
    int64_t number;

    return feed->step == STEP_WATCH && text_to_integer(feed->cursor.data, &number) ? number : 0;
}

int64_t feed_heard_ms(const struct feed *feed)
{
    return feed->heard_ms;
}

const char *feed_trouble(struct feed *feed)
{
    if (!feed->trouble.kind && is_stale(feed))
        set_trouble(feed, "the API server has not kept it up to date");
    return feed->trouble.kind ? feed->trouble.message : NULL;
}

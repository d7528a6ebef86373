#include "watchers/kube/writer.h"

#include <string.h>
#include <sys/queue.h>

#include "core/base/timestamp.h"
#include "watchers/kube/requests.h"
#include "watchers/kube/work_item.h"
#include "watchers/system/alarm.h"
#include "watchers/system/log.h"

/* More in flight would only wait in the server, and HTTP/2 allows 100 streams. */
#define WINDOW 64
#define REPORT_WINDOW 16
#define EVENT_WINDOW 4
/* Few Events are in flight, so that a bind never waits long behind them. But requests sent one by
 * one cost far more CPU, so with a backlog the window is refilled to a whole batch. */
#define EVENT_BATCH 32
#define EVENT_BACKLOG 128
/* While binds wait, one request in this many goes to what a job's pods wait for, and one in many
 * more to other phases, each of which costs the server as much as three binds. */
#define AWAITED_TURN 32
#define PHASE_TURN 256
#define ANSWER_GRACE_MS (2 * SECOND_MS)
#define TIMER_GRAIN_MS 20
#define FIRST_PAUSE_MS 50
#define LONGEST_PAUSE_MS SECOND_MS
#define COMPLAINT_GAP_MS (10 * SECOND_MS)
#define ADVICE_GAP_MS MINUTE_MS

TAILQ_HEAD(lane_list, write_lane);

/* A work item, and its place in the writer. */
struct write_lane {
    struct work_item work_item;
    TAILQ_ENTRY(write_lane) link;
    struct lane_list *list; /* NULL if it is on none. */
    bool flying;
    bool timed_out; /* Its last request used up all the time that a write has. */
};

/* One request in flight, for a lane or for an Event. */
struct flight {
    struct api_call call;
    struct writer *writer;
    struct write_lane *lane;
    struct event_series *series;
    int64_t sent_ms;
};

struct pause {
    int64_t until_ms;
    int failures;
};

struct writer {
    struct writer_options options;
    struct work_item_world world;
    struct http_client *client;
    struct events *events;
    struct table lanes; /* By UID. */
    struct lane_list ready[WORK_WAIT];
    struct lane_list timed;
    struct flight flights[WINDOW];
    int flying;
    bool fills_event_batch;
    int passed_over[WORK_REPORT]; /* Placements sent since each kind of lane had a turn. */
    struct arena scratch;

    struct alarm *pump;
    struct alarm *timer;
    struct pause pause;
    struct pause event_pause; /* A server may throttle Events alone, and binds must not notice. */
    double next_token_ms;
    int64_t doubt_until_ms;
    int64_t complained_ms;
    int64_t advised_ms;
    /* Volcano's ClusterRole grants one of two verbs on queues/status, by its release. */
    enum api_verb queue_verb;
    bool winding_down;
};

/* Lanes. */

static void lane_move(struct write_lane *lane, struct lane_list *list)
{
    if (lane->list == list)
        return;
    if (lane->list)
        TAILQ_REMOVE(lane->list, lane, link);
    if (list)
        TAILQ_INSERT_TAIL(list, lane, link);
    lane->list = list;
}

static void lane_destroy(struct write_lane *lane)
{
    work_item_deinit(&lane->work_item);
    free(lane);
}

static void review(struct writer *writer, struct write_lane *lane)
{
    int64_t now_ms = clock_steady_ms();

    if (lane->flying)
        return;

    enum work_item_need need = work_item_review(&lane->work_item, &writer->world, now_ms);

    if (need == WORK_DONE) {
        lane_move(lane, NULL);
        table_remove_named(&writer->lanes, lane);
        lane_destroy(lane);
    } else if (need != WORK_WAIT) {
        lane_move(lane, &writer->ready[need]);
        alarm_set_within(writer->pump, 0);
    } else if (lane->work_item.due_ms > now_ms) {
        lane_move(lane, &writer->timed);
        alarm_set_within(writer->timer, MAXIMUM(lane->work_item.due_ms - now_ms, TIMER_GRAIN_MS));
    } else {
        lane_move(lane, NULL);
    }
}

static void on_timer(void *context)
{
    struct writer *writer = context;

    for (struct write_lane *lane = TAILQ_FIRST(&writer->timed), *next; lane; lane = next) {
        next = TAILQ_NEXT(lane, link);
        review(writer, lane);
    }
}

void writer_review(struct writer *writer, const char *uid)
{
    struct write_lane *lane = table_find_named(&writer->lanes, uid);

    if (lane)
        review(writer, lane);
}

void writer_review_kind(struct writer *writer, enum kind kind)
{
    struct ARRAY_OF(struct write_lane *) lanes = {0};

    TABLE_EACH (struct write_lane, lane, &writer->lanes)
        if (lane->work_item.kind == kind)
            ARRAY_PUSH(&lanes, lane);
    ARRAY_EACH (lane, &lanes)
        review(writer, *lane);
    ARRAY_DEINIT(&lanes);
}

/* What work items ask for. */

void writer_note(struct writer *writer, const struct event_subject *subject,
                 const struct notice *notice)
{
    events_note(writer->events, subject, notice,
                (struct event_time){clock_wall_ms(), clock_steady_ms()});
    alarm_set_within(writer->pump, 0);
}

void writer_forget(struct writer *writer, const char *uid)
{
    events_forget(writer->events, uid);
}

static void on_notice(void *context, const struct write *write)
{
    const struct kind_info *info = kind_info(write->kind);

    writer_note(context,
                &(struct event_subject){info->api_version, info->name, write->namespace,
                                        write->name, write->uid},
                &write->notice);
}

static void on_outcome(void *context, const struct closure *closure)
{
    struct writer *writer = context;

    inbox_post(writer->options.inbox,
               &(struct cluster_event){.type = CLUSTER_OUTCOME, .outcome = *closure});
}

static void on_stale(void *context, enum kind kind)
{
    struct writer *writer = context;

    writer->options.on_stale(writer->options.context, kind);
}

void writer_add(struct writer *writer, struct write *write)
{
    if (write->type == WRITE_EVENT) {
        on_notice(writer, write);
        write_destroy(write);
        return;
    }

    struct write_lane *lane = table_find_named(&writer->lanes, write->uid);

    if (!lane) {
        size_t uid_size = strlen(write->uid) + 1;

        lane = memory_allocate(1, sizeof(*lane) + uid_size);
        lane->work_item.uid = memcpy(lane + 1, write->uid, uid_size);
        lane->work_item.kind = write->kind;
        table_insert_named(&writer->lanes, lane);
    }
    work_item_add(&lane->work_item, write);
    review(writer, lane);
}

/* Flights. */

static struct pause *pause_for(struct writer *writer, const struct flight *flight)
{
    return flight->series ? &writer->event_pause : &writer->pause;
}

static void take_trouble(struct writer *writer, const struct flight *flight,
                         const struct api_answer *answer, int64_t now_ms)
{
    struct pause *pause = pause_for(writer, flight);

    if (answer->result == API_UNKNOWN && flight->lane)
        writer->doubt_until_ms = now_ms + writer->options.late_write_ms;
    /* A whole window fails together, and counts once. */
    if ((answer->result == API_PUT_OFF || flight->series) && now_ms >= pause->until_ms) {
        int64_t pause_ms = backoff_ms(&pause->failures, FIRST_PAUSE_MS, LONGEST_PAUSE_MS);

        pause->until_ms = now_ms + MAXIMUM(pause_ms, answer->retry_after_ms);
    }
    if (!writer->complained_ms || now_ms - writer->complained_ms >= COMPLAINT_GAP_MS) {
        writer->complained_ms = now_ms;
        log_warning("writes are failing, and will be tried again: %s", answer->message);
    }
    /* The server's own timeout has passed without a word, so this connection is dead. */
    if (answer->timed_out)
        http_client_reset(writer->client, "the API server has stopped answering");
}

/* The server reports a webhook that outlasts the write as a 504 or a 500, a little early at times,
 * so the clock tells better than the status. */
static void watch_for_timeouts(struct writer *writer, const struct flight *flight,
                               const struct api_answer *answer, int64_t now_ms)
{
    const struct api_call *call = &flight->call;
    int64_t limit_ms = writer->options.late_write_ms;
    bool repeated = flight->lane->timed_out;

    flight->lane->timed_out = answer->result == API_UNKNOWN && answer->status &&
                              now_ms - flight->sent_ms >= limit_ms * 9 / 10;
    if (!repeated || !flight->lane->timed_out ||
        (writer->advised_ms && now_ms - writer->advised_ms < ADVICE_GAP_MS))
        return;
    writer->advised_ms = now_ms;
    log_error("writes to %s%s%s keep timing out after %s. The usual cause is an admission webhook "
              "that hangs. Mend it, or give writes longer than its timeoutSeconds: they get "
              "--leader-elect-lease-duration less --leader-elect-renew-deadline",
              call->plural, call->subresource ? "/" : "",
              call->subresource ? call->subresource : "", duration_format(limit_ms).text);
}

static void on_answer(void *context, const struct api_answer *answer)
{
    struct flight *flight = context;
    struct writer *writer = flight->writer;
    int64_t now_ms = clock_steady_ms();

    writer->flying--;
    if (answer->result == API_PUT_OFF || answer->result == API_UNKNOWN)
        take_trouble(writer, flight, answer, now_ms);
    else
        pause_for(writer, flight)->failures = 0;
    if (flight->series) {
        events_answered(writer->events, flight->series, answer);
    } else {
        watch_for_timeouts(writer, flight, answer, now_ms);
        if (flight->lane->work_item.kind == KIND_QUEUE && answer->status == STATUS_FORBIDDEN)
            writer->queue_verb = flight->call.verb == API_UPDATE ? API_PATCH : API_UPDATE;
        flight->lane->flying = false;
        work_item_answered(&flight->lane->work_item, &writer->world, answer, now_ms);
        review(writer, flight->lane);
    }
    alarm_set_within(writer->pump, 0);
}

static void launch(struct writer *writer, struct api_request *request, struct write_lane *lane,
                   struct event_series *series)
{
    struct flight *flight = writer->flights;

    while (flight->call.http)
        flight++;
    *flight = (struct flight){
        .writer = writer, .lane = lane, .series = series, .sent_ms = clock_steady_ms()};
    request->server_timeout_ms = writer->options.late_write_ms;
    request->timeout_ms = writer->options.late_write_ms + ANSWER_GRACE_MS;
    request->on_answer = on_answer;
    request->context = flight;
    writer->flying++;
    if (writer->options.requests_per_second > 0)
        writer->next_token_ms += SECOND_MS / writer->options.requests_per_second;
    api_send(writer->options.api, writer->client, &flight->call, request);
}

static bool has_turn(struct writer *writer, enum work_item_need need, int turn)
{
    if (TAILQ_EMPTY(&writer->ready[need]) || ++writer->passed_over[need] < turn)
        return false;
    writer->passed_over[need] = 0;
    return true;
}

static struct write_lane *next_lane(struct writer *writer)
{
    struct write_lane *placement = TAILQ_FIRST(&writer->ready[WORK_PLACEMENT]);

    if (writer->winding_down || writer->flying >= (placement ? WINDOW : REPORT_WINDOW))
        return NULL;
    if (placement && has_turn(writer, WORK_AWAITED, AWAITED_TURN))
        return TAILQ_FIRST(&writer->ready[WORK_AWAITED]);
    if (placement && has_turn(writer, WORK_PHASE, PHASE_TURN))
        return TAILQ_FIRST(&writer->ready[WORK_PHASE]);
    for (enum work_item_need need = 0; need <= WORK_REPORT; need++)
        if (!TAILQ_EMPTY(&writer->ready[need]))
            return TAILQ_FIRST(&writer->ready[need]);
    return NULL;
}

static bool launch_event(struct writer *writer, struct api_request *request)
{
    int64_t pause_ms = writer->event_pause.until_ms - clock_steady_ms();

    if (writer->flying < EVENT_WINDOW)
        writer->fills_event_batch =
            events_backlog(writer->events) >= EVENT_BACKLOG && !writer->event_pause.failures;
    else if (writer->flying >= EVENT_BATCH)
        writer->fills_event_batch = false;
    if ((writer->flying >= EVENT_WINDOW && !writer->fills_event_batch) ||
        !events_are_waiting(writer->events))
        return false;
    if (pause_ms > 0) {
        alarm_set(writer->pump, pause_ms);
        return false;
    }
    launch(writer, request, NULL, events_take(writer->events, &writer->scratch, request));
    return true;
}

static void choose_queue_verb(struct writer *writer, const struct write_lane *lane,
                              struct api_request *request)
{
    struct doc *original = ARENA_NEW(&writer->scratch, struct doc);

    if (lane->work_item.kind == KIND_QUEUE && writer->queue_verb == API_PATCH &&
        object_cache_form(writer->options.object_cache, KIND_QUEUE, lane->work_item.uid,
                          &writer->scratch, original))
        request_as_patch(request, &writer->scratch, original);
}

/* False if there is nothing to do, or no room for it. */
static bool launch_next(struct writer *writer)
{
    struct write_lane *lane = next_lane(writer);
    struct api_request request = {0};

    arena_reset(&writer->scratch);
    if (!lane)
        return launch_event(writer, &request);
    if (work_item_prepare(&lane->work_item, &writer->world, &writer->scratch, &request)) {
        choose_queue_verb(writer, lane, &request);
        lane_move(lane, NULL);
        lane->flying = true;
        launch(writer, &request, lane, NULL);
    } else {
        review(writer, lane);
    }
    return true;
}

/* How long until a pause has ended and the rate allows another request. */
static int64_t wait_ms(struct writer *writer)
{
    const struct writer_options *options = &writer->options;
    int64_t now_ms = clock_steady_ms();

    if (options->requests_per_second > 0) {
        double burst_ms = (double)((options->burst - 1) * SECOND_MS) / options->requests_per_second;

        writer->next_token_ms = MAXIMUM(writer->next_token_ms, (double)now_ms - burst_ms);
    }
    return MAXIMUM(writer->pause.until_ms, (int64_t)writer->next_token_ms) - now_ms;
}

static void pump(void *context)
{
    struct writer *writer = context;
    int64_t delay_ms;

    while ((delay_ms = wait_ms(writer)) <= 0)
        if (!writer->options.may_write(writer->options.context) || !launch_next(writer))
            return;
    alarm_set(writer->pump, delay_ms);
}

/* The whole. */

struct writer *writer_open(const struct writer_options *options)
{
    struct writer *writer = NEW(struct writer);
    uv_loop_t *loop = options->api->loop;

    writer->options = *options;
    writer->queue_verb = API_UPDATE;
    writer->world = (struct work_item_world){
        options->object_cache, options->late_write_ms, on_outcome, on_notice, on_stale, writer};
    writer->client = http_client_create(loop);
    http_client_pace(writer->client);
    http_client_guard(writer->client, options->may_write, options->context);
    writer->events = events_create(options->component, options->identity);
    writer->pump = alarm_create(loop, pump, writer);
    writer->timer = alarm_create(loop, on_timer, writer);
    for (size_t i = 0; i < COUNT_OF(writer->ready); i++)
        TAILQ_INIT(&writer->ready[i]);
    TAILQ_INIT(&writer->timed);
    return writer;
}

int64_t writer_close(struct writer *writer)
{
    int64_t doubt_ms = MAXIMUM(writer->doubt_until_ms - clock_steady_ms(), 0);

    for (int i = 0; i < WINDOW; i++)
        if (writer->flights[i].call.http && writer->flights[i].lane)
            doubt_ms = writer->options.late_write_ms;
    http_client_destroy(writer->client);
    TABLE_EACH (struct write_lane, lane, &writer->lanes)
        lane_destroy(lane);
    table_deinit(&writer->lanes);
    events_destroy(writer->events);
    alarm_destroy(writer->pump);
    alarm_destroy(writer->timer);
    arena_deinit(&writer->scratch);
    free(writer);
    return doubt_ms;
}

void writer_wind_down(struct writer *writer)
{
    writer->winding_down = true;
    alarm_set_within(writer->pump, 0);
}

bool writer_is_idle(const struct writer *writer)
{
    return !writer->flying && !events_are_waiting(writer->events);
}

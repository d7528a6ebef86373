/* network.c - the stand-in for http.h: connections, and what befalls requests and replies on them.
 *
 * Connections behave as libcurl's do. On HTTP/2 a client's calls share one, which is used until it
 * breaks or goes away, even if it has frozen. On HTTP/1.1 each call has its own, which is kept for
 * a later call only if this one ran to its end.
 *
 * A call leaves, arrives, is served, and its reply is delivered: a timer each. Once it has left, it
 * may be served although its sender has given up or died. Calls live in the run's arena. */
#include "core/base/text.h"
#include "tests/faults/run.h"

#define STATUS_OK 200
#define STATUS_SERVER_ERROR 500
#define STATUS_GATEWAY_TIMEOUT 504

struct connection {
    bool frozen;
    bool retired; /* It takes no new call. */
    bool busy;    /* Only on HTTP/1.1. */
};

struct network_client {
    struct simulated_replica *replica;
    struct ARRAY_OF(struct connection *) connections;
    TAILQ_HEAD(, network_call) calls;
    bool (*allowed)(void *context);
    void *guard_context;
};

struct network_call {
    TAILQ_ENTRY(network_call) link;
    struct network_client *client; /* NULL once its sender is done with it. */
    struct connection *connection;
    struct http_request request; /* Only its callbacks remain valid. */
    struct api_exchange exchange;
    struct virtual_timer at_client;
    struct virtual_timer at_server;
    struct virtual_timer timeout;
    int64_t left_ms; /* 0 until it has. */

    int status;
    struct bytes body;  /* What is yet to be delivered of the reply, or of a watch's event. */
    uint32_t log_start; /* The part of its kind's log that has been delivered ends here... */
    uint32_t log_end;   /* ...and the part that has been sent, here. */
    bool watching;
    bool ended;
    bool timed_out;
    const char *failure;
};

static void schedule(struct virtual_timer *timer, void (*ring)(void *context), int64_t delay_ms)
{
    timer->ring = ring;
    virtual_timer_set(timer, delay_ms);
}

static struct bytes bytes_of(const char *text)
{
    return (struct bytes){text, strlen(text)};
}

/* At the client. */

STAND_IN(http_client_create);
STAND_IN(http_client_destroy);
STAND_IN(http_client_reset);
STAND_IN(http_client_guard);
STAND_IN(http_client_pace);
STAND_IN(http_send);
STAND_IN(http_cancel);
STAND_IN(http_reply_header);

static void detach(struct network_call *call)
{
    ASSERT(call->client);
    TAILQ_REMOVE(&call->client->calls, call, link);
    call->client = NULL;
    call->connection->busy = false;
    call->connection->retired |= !current_run->http2 && (!call->ended || call->failure);
    virtual_timer_cancel(&call->at_client);
    virtual_timer_cancel(&call->timeout);
}

static void conclude(void *context)
{
    struct network_call *call = context;
    bool streamed = call->request.on_data && call->status == STATUS_OK;
    struct http_reply reply = {
        .status = call->failure && !streamed ? 0 : call->status,
        .failure = call->failure,
        .timed_out = call->timed_out,
        .unsent = !call->left_ms,
        .body = call->failure || streamed ? bytes_of("") : call->body,
    };

    detach(call);
    call->request.on_done(call->request.context, &reply);
}

static void fail(struct network_call *call, const char *why)
{
    if (!call->client || call->failure)
        return;
    call->failure = arena_copy_text(&current_run->arena, why);
    schedule(&call->at_client, conclude, 0);
}

static void time_out(void *context)
{
    struct network_call *call = context;

    call->timed_out = !call->failure;
    fail(call, "timed out");
}

static bool passes_guard(struct network_client *client)
{
    if (!client->allowed || client->allowed(client->guard_context))
        return true;
    __wrap_http_client_reset((struct http_client *)client, "no longer allowed");
    return false;
}

static void deliver(void *context);

/* Returns whether all of the body has been taken. At times only a part arrives at once. */
static bool stream_body(struct network_call *call)
{
    struct run *run = current_run;
    struct bytes piece = call->body;

    if (piece.size > 1 && run_chance(run, run->network_rate))
        piece.size = 1 + run_below(run, piece.size - 1);
    call->body = (struct bytes){piece.data + piece.size, call->body.size - piece.size};
    if (piece.size && !call->request.on_data(call->request.context, piece))
        fail(call, "the reply was abandoned");
    else if (call->body.size)
        schedule(&call->at_client, deliver, 1 + (int64_t)run_below(run, STEP_MS));
    return !call->body.size && !call->failure;
}

static void deliver(void *context)
{
    struct network_call *call = context;
    enum kind kind = call->exchange.kind;

    if (call->connection->frozen || !passes_guard(call->client))
        return;
    while (call->request.on_data && call->status == STATUS_OK) {
        if (!stream_body(call))
            return;
        call->client->replica->process.seen[kind] = call->log_start;
        if (call->log_start == call->log_end)
            break;
        call->body = current_run->server.logs[kind].items[call->log_start++].line;
    }
    if (call->ended)
        conclude(call);
}

/* At the server. */

static void send_more(struct network_call *call)
{
    if (call->client && !call->failure && !call->at_client.set)
        schedule(&call->at_client, deliver, run_delay_ms(current_run, REPLY_DELAY_LIMIT_MS));
}

static void end_reply(void *context)
{
    struct network_call *call = context;

    call->watching = false;
    call->ended = true;
    send_more(call);
}

static void reply_with(struct network_call *call, int status, struct bytes body)
{
    call->status = status;
    call->body = body;
    end_reply(call);
}

static void hang_up(struct network_call *call)
{
    if (!call->connection->frozen)
        fail(call, "the server hung up");
}

static void send_changes(struct network_call *call)
{
    uint32_t count = current_run->server.logs[call->exchange.kind].count;

    if (!call->watching || call->log_end == count)
        return;
    call->log_end = count;
    send_more(call);
}

void network_broadcast(struct run *run)
{
    if (!api_server_catch_up(run))
        return;
    for (int i = 0; i < run->replica_count; i++)
        ARRAY_EACH (client, &run->replicas[i].process.clients)
            for (struct network_call *call = TAILQ_FIRST(&(*client)->calls); call;
                 call = TAILQ_NEXT(call, link))
                send_changes(call);
}

static void open_watch(struct run *run, struct network_call *call)
{
    const struct change_log *log = &run->server.logs[call->exchange.kind];
    int64_t lasts_ms = call->exchange.timeout_ms;

    if (run_chance(run, run->network_rate / 8)) {
        run->result.counters.expired_watches++;
        call->log_start = call->log_end = call->exchange.replica->process.seen[call->exchange.kind];
        reply_with(call, STATUS_OK, bytes_of("{\"type\":\"ERROR\",\"object\":{\"code\":410}}\n"));
        return;
    }
    for (call->log_start = log->count; call->log_start; call->log_start--)
        if (log->items[call->log_start - 1].version <= call->exchange.from_version)
            break;
    call->log_end = call->log_start;
    call->status = STATUS_OK;
    call->body = bytes_of("");
    call->watching = true;
    send_changes(call);
    /* As it does with a slow reader. */
    if (run_chance(run, run->network_rate))
        lasts_ms = (int64_t)run_below(run, (uint64_t)lasts_ms);
    schedule(&call->at_server, end_reply, lasts_ms);
}

/* Of the twenty and more watches, one would otherwise always be failing. */
static unsigned fault_rate(const struct run *run, const struct network_call *call)
{
    return call->request.on_data ? run->network_rate / 16 : run->network_rate;
}

static struct connection *connection_of_watch(const struct network_client *client, enum kind kind)
{
    for (struct network_call *call = TAILQ_FIRST(&client->calls); call;
         call = TAILQ_NEXT(call, link))
        if (call->exchange.kind == kind && call->request.on_data)
            return call->connection;
    return NULL;
}

static bool freeze_watch(struct simulated_replica *replica, enum kind kind)
{
    ARRAY_EACH (client, &replica->process.clients) {
        struct connection *connection = connection_of_watch(*client, kind);

        if (!connection)
            continue;
        run_trace(replica->run, "%s's watch of %s freezes", replica->name, kind_info(kind)->plural);
        replica->run->result.counters.freezes += !connection->frozen;
        connection->frozen = connection->retired = true;
        return true;
    }
    return false;
}

static void serve(void *context)
{
    struct network_call *call = context;
    struct run *run = current_run;
    struct bytes body;
    /* The worst moment to go blind: nothing tells the replica that its write has landed. */
    bool unseen = call->exchange.sent && !run->plan->crash_point &&
                  run_chance(run, call->client ? run->upset_rate : 10 * run->upset_rate) &&
                  freeze_watch(call->exchange.replica, call->exchange.kind);
    int status = api_server_serve(run, &call->exchange, &body);

    network_broadcast(run);
    call->log_start = call->log_end = run->server.logs[call->exchange.kind].count;
    if (unseen || run_chance(run, fault_rate(run, call) / 2)) {
        run->result.counters.lost_replies++;
        hang_up(call);
    } else {
        reply_with(call, status, body);
    }
}

static void give_up(void *context)
{
    current_run->result.counters.timed_out_writes++;
    reply_with(context, STATUS_GATEWAY_TIMEOUT, bytes_of("{\"message\":\"Timeout\"}"));
}

/* The durability promise assumes that a write commits within its timeout of leaving, or never. */
static void admit(struct run *run, struct network_call *call)
{
    const struct api_exchange *exchange = &call->exchange;
    int64_t time_left_ms = call->left_ms + exchange->timeout_ms - run->world->now_ms;
    bool hooked = exchange_is_write(exchange) && exchange->kind == KIND_POD &&
                  run->world->now_ms < run->webhook_until_ms;
    int64_t delay_ms = hooked ? run->webhook_delay_ms : 0;

    run->result.counters.slow_webhooks += hooked;
    if (exchange->timeout_ms && delay_ms >= time_left_ms)
        schedule(&call->at_server, give_up, time_left_ms);
    else
        schedule(&call->at_server, serve, delay_ms);
}

static void arrive(void *context)
{
    struct network_call *call = context;
    const struct api_exchange *exchange = &call->exchange;
    struct run *run = current_run;
    struct counters *counters = &run->result.counters;
    unsigned rate = fault_rate(run, call);

    if (call->connection->frozen)
        return;
    /* A closed connection takes with it many of the requests that had only just left. */
    if (run_chance(run, call->client ? rate / 2 : 400)) {
        counters->lost_requests++;
        hang_up(call);
    } else if (run_chance(run, rate / 4) ||
               (exchange->watch && run->world->now_ms < run->throttled_until_ms)) {
        counters->throttled++;
        reply_with(call, STATUS_TOO_MANY_REQUESTS, bytes_of(""));
    } else if (run_chance(run, rate / 4)) {
        reply_with(call, STATUS_SERVER_ERROR, bytes_of("upstream connect error"));
    } else if (exchange->kind && exchange_is_write(exchange) && run_chance(run, rate / 8)) {
        counters->refusals++;
        run_trace(run, "server: %s %s: denied", exchange->method, exchange->name);
        reply_with(call, STATUS_FORBIDDEN, bytes_of("{\"message\":\"denied by a webhook\"}"));
    } else if (exchange->watch) {
        open_watch(run, call);
    } else {
        admit(run, call);
    }
}

/* Sending. */

static void leave(void *context)
{
    struct network_call *call = context;
    struct api_exchange *exchange = &call->exchange;
    struct run *run = current_run;

    if (!passes_guard(call->client))
        return;
    if (exchange->kind && exchange_is_write(exchange)) {
        if (!process_point(exchange->replica))
            return;
        run->result.counters.requests++;
        promises_check_request(run, exchange);
    }
    call->left_ms = run->world->now_ms;
    schedule(&call->at_server, arrive,
             run_delay_ms(run, call->request.on_data ? REPLY_DELAY_LIMIT_MS : LATE_WRITE_MS));
}

static struct connection *connection_for(struct network_client *client)
{
    struct connection *found = NULL;
    uint32_t kept = 0;

    ARRAY_EACH (entry, &client->connections) {
        if ((*entry)->retired)
            continue;
        found = found || (*entry)->busy ? found : *entry;
        client->connections.items[kept++] = *entry;
    }
    client->connections.count = kept;
    if (!found) {
        found = ARENA_NEW(&current_run->arena, struct connection);
        ARRAY_PUSH(&client->connections, found);
    }
    found->busy = !current_run->http2;
    return found;
}

struct http_call *__wrap_http_send(struct http_client *sender, const struct http_request *request)
{
    struct network_client *client = (struct network_client *)sender;
    struct network_call *call = ARENA_NEW(&current_run->arena, struct network_call);

    call->client = client;
    call->connection = connection_for(client);
    call->request = *request;
    call->exchange.replica = client->replica;
    call->exchange.process = client->replica->process.number;
    exchange_parse(current_run, request, &call->exchange);
    call->at_client.owner = call->timeout.owner = client->replica;
    call->at_client.context = call->at_server.context = call->timeout.context = call;
    TAILQ_INSERT_TAIL(&client->calls, call, link);
    schedule(&call->at_client, leave, 0);
    if (request->timeout_ms)
        schedule(&call->timeout, time_out, request->timeout_ms);
    return (struct http_call *)call;
}

void __wrap_http_cancel(struct http_call *call)
{
    detach((struct network_call *)call);
}

const char *__wrap_http_reply_header(const struct http_reply *reply, const char *name, size_t index)
{
    return reply->status == STATUS_TOO_MANY_REQUESTS && text_equal(name, "Retry-After") && !index
               ? "1"
               : NULL;
}

/* Clients. */

struct http_client *__wrap_http_client_create(uv_loop_t *loop)
{
    struct network_client *client = NEW(struct network_client);

    (void)loop;
    client->replica = current_run->running;
    TAILQ_INIT(&client->calls);
    ARRAY_PUSH(&client->replica->process.clients, client);
    return (struct http_client *)client;
}

void __wrap_http_client_destroy(struct http_client *closing)
{
    struct network_client *client = (struct network_client *)closing;
    struct process *process = &client->replica->process;

    while (!TAILQ_EMPTY(&client->calls))
        detach(TAILQ_FIRST(&client->calls));
    ARRAY_EACH (entry, &process->clients)
        if (*entry == client)
            *entry = process->clients.items[process->clients.count - 1];
    process->clients.count--;
    ARRAY_DEINIT(&client->connections);
    free(client);
}

void __wrap_http_client_reset(struct http_client *resetting, const char *why)
{
    struct network_client *client = (struct network_client *)resetting;

    if (current_run->plan->sabotage == SABOTAGE_NO_RESET && !client->allowed)
        return;
    for (struct network_call *call = TAILQ_FIRST(&client->calls); call;
         call = TAILQ_NEXT(call, link))
        fail(call, why);
    client->connections.count = 0;
}

void __wrap_http_client_guard(struct http_client *guarded, bool (*allowed)(void *context),
                              void *context)
{
    struct network_client *client = (struct network_client *)guarded;

    client->allowed = allowed;
    client->guard_context = context;
}

void __wrap_http_client_pace(struct http_client *client)
{
    (void)client;
}

/* Faults. */

/* The watch of pods matters most, and on HTTP/1.1 is only one connection among many. */
static struct connection *choose_connection(struct run *run, const struct network_client *client)
{
    struct connection *of_pods = connection_of_watch(client, KIND_POD);

    if (of_pods && run_below(run, 2))
        return of_pods;
    return client->connections.count
               ? client->connections.items[run_below(run, client->connections.count)]
               : NULL;
}

void network_strike(struct simulated_replica *replica, enum connection_fault fault)
{
    static const char *const names[CONNECTION_FAULT_COUNT] = {"breaks", "freezes", "goes away",
                                                              "goes away, and freezes"};
    struct run *run = replica->run;
    struct counters *counters = &run->result.counters;
    uint64_t index = run_below(run, replica->process.clients.count);
    struct network_client *client = replica->process.clients.items[index];
    struct connection *connection = choose_connection(run, client);

    if (!connection || connection->frozen)
        return;
    run_trace(run, "a connection of %s's client %d %s", replica->name, (int)index, names[fault]);
    connection->frozen = fault == CONNECTION_FREEZES || fault == CONNECTION_GOES_AWAY_AND_FREEZES;
    connection->retired |= fault != CONNECTION_FREEZES;
    counters->freezes += connection->frozen;
    counters->goaways += run->http2 && fault >= CONNECTION_GOES_AWAY;
    counters->broken_connections += fault == CONNECTION_BREAKS;
    for (struct network_call *call = TAILQ_FIRST(&client->calls); call;
         call = TAILQ_NEXT(call, link))
        if (fault == CONNECTION_BREAKS && call->connection == connection)
            hang_up(call);
}

/* requests.c - writes on their way to the server.
 *
 * As in a real client, one is in flight for each object, one of unknown fate is tried again for as
 * long as the term lasts, and an attempt that has left may commit after its sender has died. */
#include "core/base/text.h"
#include "tests/faults/run.h"
#include "watchers/sim/fields.h"

#define RETRY_MS (2 * STEP_MS)

static bool is_orphan(const struct run *run, const struct request *request)
{
    return !run->leader || request->term != run->term;
}

static bool must_wait(const struct run *run, const struct request *request)
{
    for (struct request **earlier = run->requests.items; *earlier != request; earlier++)
        if (!(*earlier)->done && (*earlier)->term == request->term &&
            text_equal((*earlier)->write->uid, request->write->uid))
            return true;
    return false;
}

static int64_t object_version(const struct run *run, const struct write *write)
{
    const struct sim_object *object =
        world_find(run->world, write->kind, write->namespace, write->name);

    return object ? object->version : 0;
}

static void launch(struct run *run, struct request *request)
{
    request->in_flight = true;
    request->version = object_version(run, request->write);
    request->due_ms = run->world->now_ms + run_delay_ms(run, WRITE_DELAY_LIMIT_MS);
}

void requests_add(struct simulated_replica *replica, struct write *write)
{
    struct run *run = replica->run;

    if (run->leader != replica || !run_point(replica)) {
        write_destroy(write);
        return;
    }
    if (run->plan->sabotage == SABOTAGE_HALF_GANG)
        doc_remove(field_edit(&write->changes, "metadata.annotations"), DECISION_ANNOTATION);

    struct request *request = ARENA_NEW(&run->arena, struct request);
    *request = (struct request){write, promises_check_request(replica, write), replica, run->term,
                                .due_ms = run->world->now_ms};
    run->result.counters.requests++;
    ARRAY_PUSH(&run->requests, request);
    if (!must_wait(run, request))
        launch(run, request);
}

static void answer(struct run *run, struct request *request, enum outcome outcome, const char *why)
{
    struct cluster_event event = {CLUSTER_OUTCOME,
                                  .outcome = {request->write->intent, 1, outcome, why}};

    /* A client holds a success back until the watch has caught up with it. */
    enum kind after = outcome == OUTCOME_APPLIED ? request->write->kind : KIND_UNKNOWN;
    int64_t limit_ms = after ? WATCH_DELAY_LIMIT_MS : WRITE_DELAY_LIMIT_MS;

    if (!request->sent || is_orphan(run, request))
        return;
    do
        watch_post(request->replica, after, run_delay_ms(run, limit_ms), &event);
    while (run_chance(run, run->network_rate));
}

static void retry(struct run *run, struct request *request)
{
    request->in_flight = false;
    request->due_ms = run->world->now_ms + RETRY_MS;
}

static const char *describe(struct run *run, const struct write *write)
{
    static const char *const names[] = {"bind", "evict", "status", "update", "event"};

    return arena_printf(&run->scratch, "%s %s %s%s", names[write->type], write->name,
                        field_text(&write->changes, "spec.nodeName"),
                        field_text(&write->changes, "status.phase"));
}

static void execute(struct run *run, struct request *request)
{
    struct counters *counters = &run->result.counters;
    struct reply reply = server_write(run->world, &run->scratch, request->write);

    run_trace(run, "server: %s%s: %s", describe(run, request->write),
              is_orphan(run, request) ? " (late)" : "",
              reply.refusal                 ? reply.refusal
              : reply.type == REPLY_CHANGED ? "done"
                                            : "no change");
    if (reply.type == REPLY_CHANGED && request->sent) {
        counters->late_writes += is_orphan(run, request);
        promises_check_effect(run, request);
    }
    watch_broadcast(run);
    if (run_chance(run, run->network_rate)) {
        counters->lost_replies++;
        request->unresolved = true;
        retry(run, request);
        return;
    }
    request->done = true;
    /* A client that may have succeeded before leaves it to the watch to tell. */
    if (reply.type == REPLY_REFUSED && !request->unresolved)
        answer(run, request, OUTCOME_FAILED, reply.refusal);
    else if (reply.type == REPLY_UNCHANGED ||
             (reply.type == REPLY_CHANGED && request->write->type == WRITE_STATUS))
        answer(run, request, OUTCOME_APPLIED, "");
}

static void land(struct run *run, struct request *request)
{
    struct counters *counters = &run->result.counters;
    /* A crash takes with it many of the requests that had only just been handed over. */
    bool lost = is_orphan(run, request) ? run_chance(run, 400) : run_chance(run, run->network_rate);

    if (lost) {
        counters->lost_requests++;
        retry(run, request);
    } else if (request->write->type == WRITE_STATUS &&
               request->version != object_version(run, request->write)) {
        retry(run, request); /* Its resourceVersion is stale. */
    } else if (!request->unresolved && run_chance(run, run->network_rate / 16)) {
        counters->refusals++;
        run_trace(run, "server: %s: denied", describe(run, request->write));
        request->done = true;
        answer(run, request, OUTCOME_FAILED, "denied by a webhook");
    } else {
        execute(run, request);
    }
}

void requests_advance(struct run *run)
{
    uint32_t kept = 0;

    ARRAY_EACH (entry, &run->requests) {
        struct request *request = *entry;

        if (!request->in_flight && is_orphan(run, request))
            request->done = true;
        else if (!request->in_flight && request->due_ms <= run->world->now_ms &&
                 !must_wait(run, request))
            launch(run, request);
        if (request->in_flight && request->due_ms <= run->world->now_ms)
            land(run, request);
    }
    ARRAY_EACH (entry, &run->requests) {
        if ((*entry)->done)
            write_destroy((*entry)->write);
        else
            run->requests.items[kept++] = *entry;
    }
    run->requests.count = kept;
}

void requests_deinit(struct run *run)
{
    ARRAY_EACH (entry, &run->requests)
        write_destroy((*entry)->write);
    ARRAY_DEINIT(&run->requests);
}

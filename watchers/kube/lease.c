#include "watchers/kube/lease.h"

#include <stdio.h>

#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "watchers/system/alarm.h"
#include "watchers/system/log.h"

#define API_VERSION "coordination.k8s.io/v1"
#define RELEASE_ATTEMPTS 3
#define LONGEST_UNREPORTED_MS (30 * SECOND_MS)

struct lease {
    struct api *api;
    struct http_client *client;
    const struct lease_terms *terms;
    const char *identity;
    lease_listener *listener;
    void *context;
    struct api_call call;
    struct alarm *next;
    struct alarm *expiry;

    struct arena arena;        /* Holds the record. */
    struct doc record;         /* As last seen; null if there is none. */
    bool current;              /* It came from our own last request, so it can be renewed unread. */
    int64_t changed_ms;        /* When this version was first seen. */
    struct buffer predecessor; /* The last other holder seen since our last win. */

    bool seeking;
    bool leading;
    int64_t sent_ms;
    int64_t deadline_ms;
    int releases_left;
    int64_t doubt_ms;

    bool told;
    bool told_leading;
    struct buffer told_holder;
    struct error failure; /* The last, until a request serves its purpose again. */
    int64_t failing_since_ms;
};

static const char *holder(const struct lease *lease)
{
    return doc_text(doc_path(&lease->record, "spec.holderIdentity"));
}

static bool names_us(const struct lease *lease)
{
    return text_equal(holder(lease), lease->identity);
}

bool lease_is_held(const struct lease *lease)
{
    return lease->leading && clock_steady_ms() < lease->deadline_ms;
}

const char *lease_trouble(const struct lease *lease)
{
    int64_t limit_ms = MINIMUM(lease->terms->renew_deadline_ms, LONGEST_UNREPORTED_MS);

    return lease->failure.kind && clock_steady_ms() - lease->failing_since_ms >= limit_ms
               ? lease->failure.message
               : NULL;
}

const char *lease_predecessor(struct lease *lease)
{
    return buffer_text(&lease->predecessor);
}

static void tell(struct lease *lease)
{
    const char *name = lease->leading || !names_us(lease) ? holder(lease) : "";

    if (!lease->seeking || (lease->told && lease->told_leading == lease->leading &&
                            text_equal(buffer_text(&lease->told_holder), name)))
        return;
    lease->told = true;
    lease->told_leading = lease->leading;
    buffer_clear(&lease->told_holder);
    buffer_append_text(&lease->told_holder, name);
    lease->listener(lease->context, lease->leading, name);
    if (lease->leading)
        buffer_clear(&lease->predecessor);
}

static void check_deadline(void *context)
{
    struct lease *lease = context;

    if (lease_is_held(lease)) {
        alarm_set(lease->expiry, lease->deadline_ms - clock_steady_ms());
    } else if (lease->leading) {
        log_warning("the Lease was not renewed within %s",
                    duration_format(lease->terms->renew_deadline_ms).text);
        lease->leading = lease->current = false;
        tell(lease);
    }
}

static void observe(struct lease *lease, const struct doc *record)
{
    /* A holder whose clock has been set back can write the very same times again. */
    if (!doc_equal(doc_path(record, "metadata.resourceVersion"),
                   doc_path(&lease->record, "metadata.resourceVersion")))
        lease->changed_ms = clock_steady_ms();
    arena_reset(&lease->arena);
    lease->record = doc_copy(&lease->arena, record);
    if (*holder(lease) && !names_us(lease)) {
        buffer_clear(&lease->predecessor);
        buffer_append_text(&lease->predecessor, holder(lease));
    }
}

/* Requests. */

static void on_read(void *context, const struct api_answer *answer);
static void on_written(void *context, const struct api_answer *answer);

static void ask(struct lease *lease, enum api_verb verb, const struct doc *body)
{
    const struct lease_terms *terms = lease->terms;
    int64_t timeout_ms = MAXIMUM(terms->renew_deadline_ms / 2, SECOND_MS);

    lease->sent_ms = clock_steady_ms();
    lease->current = false;
    api_send(lease->api, lease->client, &lease->call,
             &(struct api_request){
                 .verb = verb,
                 .target = {API_VERSION, "leases", terms->namespace,
                            verb == API_CREATE ? NULL : terms->name, NULL},
                 .body = body,
                 .timeout_ms = timeout_ms,
                 .server_timeout_ms = timeout_ms,
                 .on_answer = body ? on_written : on_read,
                 .context = lease,
             });
}

/* The server takes exactly six digits of fraction. */
static struct doc micro_time(struct arena *arena, int64_t time_ms)
{
    struct time_text seconds = time_format(time_whole_seconds(time_ms));

    return doc_of_text(arena_printf(arena, "%.*s.%03d000Z", (int)strlen(seconds.text) - 1,
                                    seconds.text, (int)(time_ms % SECOND_MS)));
}

static void write_record(struct lease *lease, const char *new_holder, int64_t duration_ms)
{
    struct arena arena = {0};
    struct doc record = doc_copy(&arena, &lease->record);
    struct doc now = micro_time(&arena, clock_wall_ms());
    bool exists = doc_is(&record, DOC_MAP);
    int64_t transitions = doc_integer(doc_path(&record, "spec.leaseTransitions"), 0);

    if (!exists) {
        doc_add(&arena, &record, "apiVersion", doc_of_text(API_VERSION));
        doc_add(&arena, &record, "kind", doc_of_text("Lease"));
        *doc_open(&arena, &record, "metadata.name") = doc_of_text(lease->terms->name);
    }

    struct doc *spec = doc_open(&arena, &record, "spec");

    doc_put(&arena, spec, "holderIdentity", doc_of_text(new_holder));
    doc_put(&arena, spec, "leaseDurationSeconds",
            doc_of_integer(MAXIMUM((duration_ms + SECOND_MS - 1) / SECOND_MS, 1)));
    doc_put(&arena, spec, "renewTime", now);
    if (!names_us(lease)) {
        doc_put(&arena, spec, "acquireTime", now);
        doc_put(&arena, spec, "leaseTransitions", doc_of_integer(exists ? transitions + 1 : 0));
    }
    ask(lease, exists ? API_UPDATE : API_CREATE, &record);
    arena_deinit(&arena);
}

static void write_ours(struct lease *lease)
{
    if (lease->seeking)
        write_record(lease, lease->identity, lease->terms->duration_ms);
    else
        write_record(lease, lease->doubt_ms ? lease->identity : "", lease->doubt_ms);
}

static void attempt(void *context)
{
    struct lease *lease = context;

    check_deadline(lease);
    if (lease->call.http || (!lease->seeking && !lease->releases_left))
        return;
    if (lease->current)
        write_ours(lease);
    else
        ask(lease, API_GET, NULL);
}

/* Answers. */

static void try_again(struct lease *lease, int64_t delay_ms)
{
    if (!lease->seeking && lease->releases_left)
        lease->releases_left--;
    alarm_set(lease->next, lease->seeking ? delay_ms : 0);
    tell(lease);
}

static void take_failure(struct lease *lease, const struct api_answer *answer)
{
    bool news = !lease->failure.kind;

    error_format(&lease->failure, ERROR_IO, "cannot use the Lease %s/%s: %s",
                 lease->terms->namespace, lease->terms->name, answer->message);
    if (news) {
        log_warning("%s", lease->failure.message);
        lease->failing_since_ms = clock_steady_ms();
    }
    if (answer->timed_out)
        http_client_reset(lease->client, answer->message);
    /* A leader has little time, and has spent some of it waiting for this answer. */
    try_again(lease, lease->terms->retry_period_ms / (lease->leading ? 4 : 1));
}

static void on_read(void *context, const struct api_answer *answer)
{
    struct lease *lease = context;
    bool missing = answer->status == STATUS_NOT_FOUND;

    check_deadline(lease);
    if (!missing && (answer->result != API_ACCEPTED || !doc_get(answer->body, "metadata"))) {
        take_failure(lease, answer);
        return;
    }
    observe(lease, missing ? NULL : answer->body);

    int64_t seconds = doc_integer(doc_path(&lease->record, "spec.leaseDurationSeconds"), 0);
    int64_t left_ms =
        lease->changed_ms + MINIMUM(seconds, INT32_MAX) * SECOND_MS - clock_steady_ms();

    if (!names_us(lease)) {
        lease->releases_left = 0;
        /* Somebody else may have led meanwhile, so the term is over even if the Lease is free. */
        if (lease->leading) {
            lease->leading = false;
            tell(lease);
        }
    }
    if (!lease->seeking && !lease->releases_left)
        return;
    if (names_us(lease) || !*holder(lease) || left_ms <= 0) {
        write_ours(lease);
    } else {
        lease->failure.kind = ERROR_NONE;
        try_again(lease, MINIMUM(left_ms, lease->terms->retry_period_ms));
    }
}

static void on_written(void *context, const struct api_answer *answer)
{
    struct lease *lease = context;

    check_deadline(lease);
    if (answer->status == STATUS_CONFLICT) {
        try_again(lease, lease->terms->retry_period_ms / 10);
        return;
    }
    if (answer->result != API_ACCEPTED || !doc_get(answer->body, "metadata")) {
        take_failure(lease, answer);
        return;
    }
    observe(lease, answer->body);
    lease->failure.kind = ERROR_NONE;
    lease->releases_left = 0;
    if (!lease->seeking)
        return;
    lease->deadline_ms = lease->sent_ms + lease->terms->renew_deadline_ms;
    lease->leading = lease->current = clock_steady_ms() < lease->deadline_ms;
    check_deadline(lease);
    try_again(lease, lease->sent_ms + lease->terms->retry_period_ms - clock_steady_ms());
}

/* The whole. */

struct lease *lease_open(struct api *api, const struct lease_terms *terms, const char *identity,
                         lease_listener *listener, void *context)
{
    struct lease *lease = NEW(struct lease);

    lease->api = api;
    lease->client = http_client_create(api->loop);
    lease->terms = terms;
    lease->identity = identity;
    lease->listener = listener;
    lease->context = context;
    lease->next = alarm_create(api->loop, attempt, lease);
    lease->expiry = alarm_create(api->loop, check_deadline, lease);
    return lease;
}

void lease_close(struct lease *lease)
{
    http_client_destroy(lease->client);
    alarm_destroy(lease->next);
    alarm_destroy(lease->expiry);
    arena_deinit(&lease->arena);
    buffer_deinit(&lease->told_holder);
    buffer_deinit(&lease->predecessor);
    free(lease);
}

void lease_seek(struct lease *lease)
{
    if (lease->seeking)
        return;
    api_cancel(&lease->call);
    lease->seeking = true;
    lease->told = lease->current = false;
    lease->releases_left = 0;
    alarm_set(lease->next, 0);
}

void lease_yield(struct lease *lease, int64_t doubt_ms)
{
    if (!lease->seeking)
        return;
    /* A request under way may be winning the Lease, and then that is ours to release too. */
    if (names_us(lease) || (lease->call.http && lease->call.verb != API_GET))
        lease->releases_left = RELEASE_ATTEMPTS;
    api_cancel(&lease->call);
    lease->seeking = lease->leading = false;
    lease->doubt_ms = doubt_ms;
    alarm_set(lease->next, 0);
}

bool lease_is_releasing(const struct lease *lease)
{
    return lease->releases_left;
}

struct event_subject lease_subject(const struct lease *lease)
{
    return (struct event_subject){API_VERSION, "Lease", lease->terms->namespace, lease->terms->name,
                                  doc_text(doc_path(&lease->record, "metadata.uid"))};
}

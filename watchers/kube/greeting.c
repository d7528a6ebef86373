#include "watchers/kube/greeting.h"

#include "core/base/timestamp.h"
#include "watchers/system/alarm.h"
#include "watchers/system/log.h"

#define TIMEOUT_MS (15 * SECOND_MS)
#define FIRST_BACKOFF_MS 100

struct greeting {
    struct api *api;
    struct http_client *client;
    greeting_done *done;
    void *context;
    struct api_call call;
    struct alarm *next;
    int64_t give_up_ms;
    int failures;
    bool versioned;
    int64_t minor_version;
};

static void fail(struct greeting *greeting, const struct api_answer *answer)
{
    bool hopeless = answer->result == API_ACCEPTED || answer->result == API_REFUSED ||
                    answer->untrusted || answer->status == STATUS_UNAUTHORIZED;
    struct error error;

    error_format(&error, ERROR_IO, "cannot read %s: %s",
                 greeting->versioned ? "the namespace kube-system" : "its version",
                 answer->result == API_ACCEPTED ? "the answer is not Kubernetes'"
                                                : answer->message);
    if (hopeless || clock_steady_ms() >= greeting->give_up_ms) {
        greeting->done(greeting->context, &error, 0, NULL);
        return;
    }
    if (!greeting->failures)
        log_warning("waiting for the API server: %s", answer->message);
    if (answer->timed_out)
        http_client_reset(greeting->client, answer->message);
    alarm_set(greeting->next, backoff_ms(&greeting->failures, FIRST_BACKOFF_MS, SECOND_MS));
}

static void on_answer(void *context, const struct api_answer *answer)
{
    struct greeting *greeting = context;
    const struct doc *body = answer->result == API_ACCEPTED ? answer->body : NULL;
    const char *minor = doc_text(doc_get(body, "minor"));
    const char *cluster = doc_text(doc_path(body, "metadata.uid"));

    if (!greeting->versioned && doc_get(body, "gitVersion")) {
        /* Managed clusters say "34+", and one built from source may say nothing. */
        greeting->minor_version = strtol(minor, NULL, 10);
        greeting->versioned = true;
        alarm_set(greeting->next, 0);
    } else if (greeting->versioned && *cluster) {
        greeting->done(greeting->context, NULL, greeting->minor_version, cluster);
    } else {
        fail(greeting, answer);
    }
}

static void ask(void *context)
{
    struct greeting *greeting = context;

    api_send(greeting->api, greeting->client, &greeting->call,
             &(struct api_request){
                 .verb = API_GET,
                 .target = greeting->versioned ? api_target_of(KIND_NAMESPACE, NULL, "kube-system")
                                               : (struct api_target){.plural = "version"},
                 .timeout_ms = TIMEOUT_MS,
                 .on_answer = on_answer,
                 .context = greeting,
             });
}

struct greeting *greeting_open(struct api *api, struct http_client *client, int64_t patience_ms,
                               greeting_done *done, void *context)
{
    struct greeting *greeting = NEW(struct greeting);

    *greeting = (struct greeting){
        .api = api,
        .client = client,
        .done = done,
        .context = context,
        .next = alarm_create(api->loop, ask, greeting),
        .give_up_ms = clock_steady_ms() + patience_ms,
    };
    alarm_set(greeting->next, 0);
    return greeting;
}

void greeting_close(struct greeting *greeting)
{
    api_cancel(&greeting->call);
    alarm_destroy(greeting->next);
    free(greeting);
}

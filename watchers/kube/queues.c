#include "watchers/kube/queues.h"

#include "core/base/timestamp.h"
#include "watchers/system/alarm.h"
#include "watchers/system/log.h"

#define FIRST_BACKOFF_MS 250

struct queue_maker {
    struct api *api;
    const struct object_cache *object_cache;
    struct http_client *client;
    struct api_call call;
    struct alarm *next;
    int64_t late_write_ms;
    const char *names[2];
    size_t done;
    int failures;
};

static void on_answer(void *context, const struct api_answer *answer)
{
    struct queue_maker *maker = context;
    const char *name = maker->names[maker->done];

    if (answer->result == API_ACCEPTED)
        log_info("created the queue %s", name);
    if (answer->result == API_ACCEPTED || answer->status == STATUS_CONFLICT) {
        maker->done++;
        alarm_set(maker->next, 0);
        return;
    }
    log_warning("cannot create the queue %s: %s", name, answer->message);
    if (answer->timed_out)
        http_client_reset(maker->client, answer->message);
    alarm_set(maker->next, backoff_ms(&maker->failures, FIRST_BACKOFF_MS, MINUTE_MS));
}

static void create_next(void *context)
{
    struct queue_maker *maker = context;
    struct arena arena = {0};
    struct doc queue = DOC_EMPTY_MAP;

    while (maker->done < COUNT_OF(maker->names) &&
           object_cache_has_name(maker->object_cache, KIND_QUEUE, maker->names[maker->done]))
        maker->done++;
    if (maker->done == COUNT_OF(maker->names)) {
        http_client_reset(maker->client, "");
        return;
    }
    doc_add(&arena, &queue, "apiVersion", doc_of_text(kind_info(KIND_QUEUE)->api_version));
    doc_add(&arena, &queue, "kind", doc_of_text(kind_info(KIND_QUEUE)->name));
    *doc_open(&arena, &queue, "metadata.name") = doc_of_text(maker->names[maker->done]);
    *doc_open(&arena, &queue, "spec.weight") = doc_of_integer(1);
    *doc_open(&arena, &queue, "spec.reclaimable") = doc_of_boolean(maker->done > 0);
    *doc_open(&arena, &queue, "spec.guarantee") = DOC_EMPTY_MAP;
    api_send(maker->api, maker->client, &maker->call,
             &(struct api_request){
                 .verb = API_CREATE,
                 .target = api_target_of(KIND_QUEUE, NULL, NULL),
                 .body = &queue,
                 .server_timeout_ms = maker->late_write_ms,
                 .timeout_ms = 2 * maker->late_write_ms,
                 .on_answer = on_answer,
                 .context = maker,
             });
    arena_deinit(&arena);
}

struct queue_maker *queue_maker_open(struct api *api, const struct object_cache *object_cache,
                                     const struct settings *settings,
                                     bool (*may_write)(void *context), void *context)
{
    struct queue_maker *maker = NEW(struct queue_maker);

    *maker = (struct queue_maker){
        .api = api,
        .object_cache = object_cache,
        .client = http_client_create(api->loop),
        .next = alarm_create(api->loop, create_next, maker),
        .late_write_ms = settings->late_write_ms,
        .names = {"root", settings->default_queue},
    };
    http_client_guard(maker->client, may_write, context);
    alarm_set(maker->next, 0);
    return maker;
}

void queue_maker_close(struct queue_maker *maker)
{
    http_client_destroy(maker->client);
    alarm_destroy(maker->next);
    free(maker);
}

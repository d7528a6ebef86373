/* api_server.c - the embedded cluster behind the API's URLs, with resourceVersions and a Lease.
 *
 * Each change in the embedded cluster gets a version here, and a line in its kind's log, from which
 * watches are served. Writes are checked against the preconditions that they carry, and no others,
 * so that a missing one shows. Any kind in kind.h can be read, updated and patched. */
#include <inttypes.h>

#include "conf/json.h"
#include "core/base/text.h"
#include "core/record/pack.h"
#include "tests/faults/run.h"
#include "watchers/sim/fields.h"

#define STATUS_OK 200

/* An object as it is served. */
struct served {
    const char *uid;
    int64_t version;
    struct bytes json;
};

/* Requests. */

static int64_t query_number(const char *query, const char *key)
{
    const char *found = strstr(query, key);

    return found ? strtoll(found + strlen(key), NULL, 10) : 0;
}

static const char *next_part(char **path)
{
    return *path ? strsep(path, "/") : "";
}

void exchange_parse(struct run *run, const struct http_request *request,
                    struct api_exchange *exchange)
{
    char *query = arena_copy_text(&run->arena, request->url + strlen(run->connection.server) + 1);
    char *path = strsep(&query, "?");
    struct error error;

    exchange->method = request->method ? request->method : "GET";
    exchange->namespace = "";
    for (int skip = text_starts_with(path, "apis/") ? 3 : 2 * text_starts_with(path, "api/"); skip;
         skip--)
        next_part(&path);
    exchange->plural = next_part(&path);
    if (text_equal(exchange->plural, "namespaces") && path && strchr(path, '/')) {
        exchange->namespace = next_part(&path);
        exchange->plural = next_part(&path);
    }
    exchange->name = next_part(&path);
    exchange->subresource = next_part(&path);
    for (enum kind kind = 0; kind < KIND_COUNT && !exchange->kind; kind++)
        if (kind_info(kind)->plural && text_equal(kind_info(kind)->plural, exchange->plural))
            exchange->kind = kind;
    if (query) {
        exchange->watch = strstr(query, "watch=true");
        exchange->from_version = query_number(query, "resourceVersion=");
        exchange->timeout_ms =
            query_number(query, "timeout=") + SECOND_MS * query_number(query, "timeoutSeconds=");
    }
    if (request->body.size && !text_equal(exchange->plural, "events"))
        ASSERT(json_parse(&run->arena, "the request", request->body, &exchange->body, &error));
}

bool exchange_is_write(const struct api_exchange *exchange)
{
    return !text_equal(exchange->method, "GET");
}

/* Versions. */

/* With a NUL after it, as replies have. */
static struct bytes take_text(struct run *run)
{
    struct buffer *text = &run->server.text;
    struct bytes bytes = {arena_copy_span(&run->arena, text->data, text->size), text->size};

    buffer_clear(text);
    return bytes;
}

static void set_version(struct arena *arena, struct doc *object, int64_t version)
{
    field_set_text(arena, object, "metadata.resourceVersion",
                   arena_printf(arena, "%" PRId64, version));
}

static void log_change(void *context, const struct cluster_event *event)
{
    struct run *run = context;
    struct api_server *server = &run->server;
    const struct object_record *record = &event->object;
    bool deleted = record->change == OBJECT_DELETED;
    struct doc object = deleted ? object_named(&run->scratch, record->namespace, record->name)
                                : unpack_trusted(&run->scratch, record->full);
    struct served *served = table_find_named(&server->objects, record->uid);

    if (!served) {
        served = ARENA_NEW(&run->arena, struct served);
        served->uid = arena_copy_text(&run->arena, record->uid);
        table_insert_named(&server->objects, served);
    }
    served->version = ++server->version;
    field_set_text(&run->scratch, &object, "metadata.uid", served->uid);
    set_version(&run->scratch, &object, served->version);
    json_write(&server->text, &object);
    served->json = take_text(run);
    buffer_printf(&server->text, "{\"type\":\"%s\",\"object\":%s}\n",
                  deleted ? "DELETED" : "MODIFIED", served->json.data);
    ARENA_PUSH(&run->arena, &server->logs[record->kind],
               {served->version, run->world->now_ms, take_text(run)});
}

bool api_server_catch_up(struct run *run)
{
    int64_t version = run->server.version;

    server_watch(run->world, log_change, run);
    return run->server.version != version;
}

void api_server_deinit(struct api_server *server)
{
    table_deinit(&server->objects);
    buffer_deinit(&server->text);
}

static const struct served *served_as(const struct run *run, const struct sim_object *object)
{
    return table_find_named(&run->server.objects, object->uid);
}

/* A precondition that is absent holds. */
static bool differs(const struct doc *body, const char *path, const char *actual)
{
    return *field_text(body, path) && !text_equal(field_text(body, path), actual);
}

static bool is_outdated(const struct doc *body, int64_t version)
{
    return api_version_number(body) && api_version_number(body) != version;
}

/* Reading. */

static void write_list(struct run *run, const struct api_exchange *exchange)
{
    struct buffer *text = &run->server.text;
    struct sim_object_list objects = world_list(run->world, exchange->kind, &run->scratch);
    const char *separator = "";

    buffer_printf(text, "{\"metadata\":{\"resourceVersion\":\"%" PRId64 "\"},\"items\":[",
                  run->server.version);
    ARRAY_EACH (entry, &objects) {
        if (*exchange->namespace && !text_equal((*entry)->namespace, exchange->namespace))
            continue;
        buffer_append_text(text, separator);
        buffer_append_text(text, served_as(run, *entry)->json.data);
        separator = ",";
    }
    buffer_append_text(text, "]}");
}

/* Writing. */

static int bind_to_node(struct run *run, const struct doc *binding, struct sim_object *pod)
{
    struct write write = {.type = WRITE_BIND,
                          .kind = KIND_POD,
                          .namespace = pod->namespace,
                          .name = pod->name,
                          .uid = pod->uid};

    field_set_text(&run->scratch, &write.changes, "spec.nodeName",
                   field_text(binding, "target.name"));
    field_copy(&run->scratch, &write.changes, "metadata.annotations",
               doc_path(binding, "metadata.annotations"));
    if (run->plan->sabotage == SABOTAGE_HALF_GANG)
        doc_remove(field_edit(&write.changes, "metadata.annotations"), DECISION_ANNOTATION);
    return server_write(run->world, &run->scratch, &write).type == REPLY_CHANGED ? STATUS_OK
                                                                                 : STATUS_CONFLICT;
}

static void apply_patch(struct arena *arena, struct doc *object, const struct doc *patch)
{
    DOC_EACH_MEMBER (member, patch) {
        struct doc *old = doc_edit(object, member->key);

        if (doc_is(&member->value, DOC_NULL))
            doc_remove(object, member->key);
        else if (doc_is(&member->value, DOC_MAP) && doc_is(old, DOC_MAP))
            apply_patch(arena, old, &member->value);
        else
            doc_put(arena, object, member->key, doc_copy(arena, &member->value));
    }
}

static void update(struct run *run, const struct api_exchange *exchange, struct sim_object *object)
{
    struct arena *arena = &run->scratch;
    bool patches = text_equal(exchange->method, "PATCH");
    struct doc wanted = patches ? stored_read(object, arena) : doc_copy(arena, &exchange->body);
    struct doc result = stored_read(object, arena);

    if (patches)
        apply_patch(arena, &wanted, &exchange->body);
    doc_remove(doc_edit(&wanted, "metadata"), "resourceVersion");
    if (*exchange->subresource)
        field_copy(arena, &result, "status", doc_get(&wanted, "status"));
    else
        result = wanted;
    world_update(run->world, object, &result);
}

static int write_object(struct run *run, const struct api_exchange *exchange,
                        struct sim_object *object)
{
    const struct doc *body = &exchange->body;

    if (differs(body, "metadata.uid", object->uid) ||
        differs(body, "preconditions.uid", object->uid) ||
        is_outdated(body, served_as(run, object)->version))
        return STATUS_CONFLICT;
    if (text_equal(exchange->subresource, "binding"))
        return bind_to_node(run, body, object);
    if (text_equal(exchange->method, "DELETE"))
        server_delete(run->world, &run->scratch, object);
    else
        update(run, exchange, object);
    return STATUS_OK;
}

static int serve_object(struct run *run, const struct api_exchange *exchange)
{
    struct sim_object *object =
        world_find(run->world, exchange->kind, exchange->namespace, exchange->name);
    int64_t version = run->world->version;

    if (!object)
        return STATUS_NOT_FOUND;

    const struct served *served = served_as(run, object);
    int status = STATUS_OK;

    if (exchange_is_write(exchange)) {
        status = write_object(run, exchange, object);
        run_trace(run, "server: %s's %s %s %s %s%s: %d", exchange->replica->name, exchange->method,
                  exchange->name, exchange->subresource, field_text(&exchange->body, "target.name"),
                  field_text(&exchange->body, "status.phase"), status);
    }
    if (run->world->version != version) {
        if (exchange->sent && !text_equal(exchange->sent->uid, served->uid))
            run_break(run, PROMISE_EVICTED_ONCE, "a write hits a namesake of %s", exchange->name);
        promises_check_effect(run, exchange);
        network_broadcast(run);
    }
    if (status == STATUS_OK)
        buffer_append_text(&run->server.text, served->json.data);
    return status;
}

static int serve_lease(struct run *run, const struct api_exchange *exchange)
{
    struct api_server *server = &run->server;

    if (exchange_is_write(exchange)) {
        int64_t holder =
            *field_text(&exchange->body, "spec.holderIdentity") ? exchange->process : 0;

        if (text_equal(exchange->method, "POST")
                ? server->lease_version != 0
                : is_outdated(&exchange->body, server->lease_version))
            return STATUS_CONFLICT;
        if (holder != server->lease_holder)
            run_trace(run, "server: %s %s the Lease", exchange->replica->name,
                      holder ? "takes" : "releases");
        server->lease = exchange->body;
        server->lease_holder = holder;
        set_version(&run->arena, &server->lease, ++server->lease_version);
    }
    if (!server->lease_version)
        return STATUS_NOT_FOUND;
    json_write(&server->text, &server->lease);
    return STATUS_OK;
}

int api_server_serve(struct run *run, const struct api_exchange *exchange, struct bytes *body)
{
    int status = STATUS_OK;

    if (text_equal(exchange->plural, "leases"))
        status = serve_lease(run, exchange);
    else if (text_equal(exchange->plural, "version"))
        buffer_append_text(&run->server.text, "{\"gitVersion\":\"v1.34.0\",\"minor\":\"34\"}");
    else if (exchange->kind && (*exchange->name || exchange_is_write(exchange)))
        status = serve_object(run, exchange);
    else if (exchange->kind)
        write_list(run, exchange);
    buffer_text(&run->server.text);
    *body = take_text(run);
    return status;
}

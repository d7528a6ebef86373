#include "tools/api/server.h"

#include <inttypes.h>
#include <strings.h>

#include "conf/json.h"
#include "core/base/text.h"
#include "journal/source.h"
#include "replay/history/history.h"
#include "watchers/system/clock.h"
#include "watchers/system/log.h"

#define EXTRA_PREFIX "X-Remote-Extra-"

/* Without the verb list, tools that copy or clean up a whole cluster pass it by. */
static const char RESOURCE_LIST[] =
    "{\"kind\":\"APIResourceList\",\"apiVersion\":\"v1\",\"groupVersion\":\"" API_GROUP
    "/" API_VERSION "\",\"resources\":[{\"name\":\"" API_RESOURCE "\",\"singularName\":\"answer\","
    "\"namespaced\":true,\"kind\":\"Answer\",\"verbs\":[\"get\"]}]}";

/* Replicas. */

/* A connection has one once it has proved to be a replica's. */
struct replica_session {
    struct arena arena;
    struct text_list journals; /* With those inside archives, as they were then. */
    struct journal_reader *reader;
    int64_t index; /* Of the reader's journal. */
};

static void end_session(void *context)
{
    struct replica_session *session = context;

    journal_reader_close(session->reader);
    arena_deinit(&session->arena);
    free(session);
}

static bool open_journal(struct replica_session *session, int64_t index, struct error *error)
{
    if (session->reader && session->index == index)
        return true;
    journal_reader_close(session->reader);
    session->reader = NULL;
    session->index = index;
    return journal_reader_open(session->journals.items[index], &session->reader, error);
}

static void serve_replica(const struct answer_server *server, const struct web_request *request,
                          struct web_reply *reply)
{
    const struct text_list parts =
        text_split(request->arena, request->path + strlen(REPLICA_PATH), '/');
    struct error error;
    int64_t index;

    if (!*request->session && !trust_is_replica(&server->trust, request)) {
        web_fail(reply, MHD_HTTP_UNAUTHORIZED, "only a replica may read the journal");
        return;
    }

    struct replica_session *session = *request->session;

    if (!session) {
        *request->session = session = NEW(struct replica_session);
        session->journals = history_directories(&session->arena, &server->journals);
    }
    if (parts.count == 1) {
        buffer_printf(&reply->body, "%" PRIu32, session->journals.count);
    } else if (parts.count != 3 || !text_to_integer(parts.items[1], &index) || index < 0 ||
               index >= session->journals.count) {
        web_fail(reply, MHD_HTTP_BAD_REQUEST, "there is no such journal");
    } else if (!open_journal(session, index, &error)) {
        log_warning("%s", error.message);
        web_fail(reply, MHD_HTTP_SERVICE_UNAVAILABLE, error.message);
    } else if (journal_fetch(session->reader, parts.items[2], &reply->body)) {
        reply->type = "application/octet-stream";
    } else {
        web_fail(reply, MHD_HTTP_NOT_FOUND, "there is no such blob");
    }
}

/* The API server. */

static void add_to_list(struct arena *arena, struct doc *map, const char *key, struct doc item)
{
    struct doc *list = doc_edit(map, key);

    doc_push(arena, list ? list : doc_put(arena, map, key, DOC_EMPTY_LIST), item);
}

/* Who the API server says is asking, as the spec of a SubjectAccessReview. */
static const char *caller_of(const struct web_request *request)
{
    const struct doc headers = web_values(request, MHD_HEADER_KIND);
    struct doc spec = DOC_EMPTY_MAP, extra = DOC_EMPTY_MAP;
    struct arena *arena = request->arena;
    struct buffer json = {0};

    DOC_EACH_MEMBER (header, &headers) {
        if (!strcasecmp(header->key, "X-Remote-Group"))
            add_to_list(arena, &spec, "groups", header->value);
        if (strncasecmp(header->key, EXTRA_PREFIX, strlen(EXTRA_PREFIX)) != 0)
            continue;

        /* Capitals of the real key are escaped; those that are not come from HTTP's spelling. */
        char *key = arena_copy_text(arena, header->key + strlen(EXTRA_PREFIX));

        for (char *at = key; *at; at++)
            *at = (char)(*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
        MHD_http_unescape(key);
        add_to_list(arena, &extra, key, header->value);
    }
    doc_add(arena, &spec, "user", doc_of_text(web_header(request, "X-Remote-User")));
    doc_add(arena, &spec, "uid", doc_of_text(web_header(request, "X-Remote-Uid")));
    doc_add(arena, &spec, "extra", extra);
    json_write(&json, &spec);

    const char *text = arena_copy_text(arena, buffer_text(&json));

    buffer_deinit(&json);
    return text;
}

/* A tenant can make any number of service accounts but not of namespaces, so turns go by those. */
static void serve_question(const struct answer_server *server, const struct api_question *question,
                           const char *namespace, const struct web_request *request,
                           struct web_reply *reply)
{
    const char *user = web_header(request, "X-Remote-User");
    const int64_t began_ms = clock_steady_ms();
    struct arena *arena = request->arena;
    struct text_list flags = {0};

    ARRAY_EACH (flag, &server->worker_flags)
        ARENA_PUSH(arena, &flags, *flag);
    ARENA_PUSH(arena, &flags, arena_printf(arena, "--review=%s", caller_of(request)));
    if (namespace)
        ARENA_PUSH(arena, &flags, arena_printf(arena, "--namespace=%s", namespace));
    workers_answer(server->workers, namespace ? namespace : arena_printf(arena, "/%s", user),
                   question, &flags, request, reply);
    log_info("%s asked %s%s%s: %u after %" PRId64 " ms", user, question->name,
             namespace ? " in " : "", namespace ? namespace : "", reply->status,
             clock_steady_ms() - began_ms);
}

static void serve_api(const struct answer_server *server, const struct web_request *request,
                      struct web_reply *reply)
{
    const char *rest =
        text_starts_with(request->path, API_PATH "/") ? request->path + strlen(API_PATH "/") : "";
    const struct text_list parts = text_split(request->arena, rest, '/');
    const bool namespaced =
        parts.count == 4 && text_equal(parts.items[0], "namespaces") && *parts.items[1];
    const struct api_question *question =
        (namespaced || parts.count == 2) && text_equal(parts.items[parts.count - 2], API_RESOURCE)
            ? api_question_find(parts.items[parts.count - 1])
            : NULL;

    if (text_equal(request->path, API_PATH))
        buffer_append_text(&reply->body, RESOURCE_LIST);
    else if (!question)
        web_fail(reply, MHD_HTTP_NOT_FOUND, "there is no such question");
    else if (namespaced && !question->view)
        web_fail(reply, MHD_HTTP_NOT_FOUND, "that question is only asked about the whole cluster");
    else
        serve_question(server, question, namespaced ? parts.items[1] : NULL, request, reply);
}

static void route(void *context, const struct web_request *request, struct web_reply *reply)
{
    const struct answer_server *server = context;

    if (text_equal(request->path, "/healthz")) {
        reply->type = "text/plain";
        buffer_append_text(&reply->body, "ok");
    } else if (text_starts_with(request->path, REPLICA_PATH)) {
        serve_replica(server, request, reply);
    } else if (!trust_is_api_server(&server->trust, request)) {
        web_fail(reply, MHD_HTTP_UNAUTHORIZED, "ask through the Kubernetes API server");
    } else if (!*web_header(request, "X-Remote-User")) {
        web_fail(reply, MHD_HTTP_UNAUTHORIZED, "the request does not say who is asking");
    } else {
        serve_api(server, request, reply);
    }
}

struct web_options answer_server_routes(struct answer_server *server)
{
    return (struct web_options){server->trust.certificate, server->trust.key, route, end_session,
                                server};
}

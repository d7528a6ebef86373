#include <arpa/inet.h>
#include <openssl/pem.h>
#include <unistd.h>

#include "conf/file.h"
#include "tests/support/suite.h"
#include "tools/scheduler/http/http.h"
#include "tools/scheduler/metrics/metrics.h"
#include "watchers/http/http.h"
#include "watchers/system/log.h"

static uv_loop_t loop;
static struct arena arena;
static struct error error;
static struct metrics *metrics;
static struct http_server *server;
static struct http_route route = {.proxy = ""};
static const char *scheme = "http";
static bool synced;

static bool prober(void *context, enum http_probe probe, struct buffer *reason)
{
    (void)context;
    buffer_append_text(reason, "still listing");
    return probe == HTTP_PROBE_HEALTH || synced;
}

static struct http_options both(void)
{
    return (struct http_options){.metrics = true,
                                 .health = true,
                                 .metrics_address = "127.0.0.1:0",
                                 .health_address = "127.0.0.1:0"};
}

static bool start(struct http_options options)
{
    log_configure(LOG_FORMAT_PLAIN, LOG_LEVEL_ERROR);
    uv_loop_init(&loop);
    metrics = metrics_create();
    return http_server_open(&loop, &options, metrics, prober, NULL, &server, &error);
}

static void finish(void)
{
    http_server_close(server);
    uv_run(&loop, UV_RUN_DEFAULT);
    ck_assert_int_eq(uv_loop_close(&loop), 0);
    metrics_destroy(metrics);
}

static void on_done(void *context, const struct http_reply *reply)
{
    *(const char **)context =
        arena_printf(&arena, "%d %s", reply->status, reply->status ? reply->body.data : "");
}

/* "STATUS BODY" */
static const char *ask(const char *method, int port, const char *path)
{
    struct http_client *client = http_client_create(&loop);
    const char *answer = NULL;

    http_send(client, &(struct http_request){
                          .method = method,
                          .url = arena_printf(&arena, "%s://127.0.0.1:%d%s", scheme, port, path),
                          .route = &route,
                          .on_done = on_done,
                          .context = &answer});
    while (!answer)
        uv_run(&loop, UV_RUN_ONCE);
    http_client_destroy(client);
    return answer;
}

TEST(each_port_serves_its_own_routes)
{
    CHECK_OK(start(both()), error);

    int health = http_server_health_port(server), scrape = http_server_metrics_port(server);
    ck_assert_str_eq(ask("GET", health, "/healthz?verbose"), "200 ok");
    ck_assert_str_eq(ask("GET", health, "/readyz"), "503 still listing");
    synced = true;
    ck_assert_str_eq(ask("GET", health, "/readyz"), "200 ok");
    ck_assert_str_eq(ask("GET", health, "/metrics"), "404 not found\n");
    ck_assert_str_eq(ask("GET", scrape, "/healthz"), "404 not found\n");
    ck_assert_str_eq(ask("DELETE", scrape, "/metrics"), "405 only GET and HEAD are allowed\n");

    metrics_observe_request(metrics, "list", "pods", 429, 1000);
    ck_assert_ptr_nonnull(strstr(ask("GET", scrape, "/metrics"),
                                 "_total{code=\"429\",resource=\"pods\",verb=\"list\"} 1\n"));
    finish();
}

TEST(one_address_can_serve_every_route)
{
    struct http_options options = both();

    CHECK_OK(start(options), error);

    int port = http_server_metrics_port(server);
    finish();
    options.health_address = options.metrics_address = arena_printf(&arena, "127.0.0.1:%d", port);
    CHECK_OK(start(options), error);
    ck_assert_str_eq(ask("GET", port, "/healthz"), "200 ok");
    ck_assert_ptr_nonnull(strstr(ask("GET", port, "/metrics"), "\ntephra_leader 0\n"));
    finish();
}

TEST(a_client_that_stalls_holds_up_no_other)
{
    CHECK_OK(start(both()), error);

    int port = http_server_health_port(server), stalled = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in address;
    uv_ip4_addr("127.0.0.1", port, &address);
    ck_assert_int_eq(connect(stalled, (struct sockaddr *)&address, sizeof(address)), 0);
    ck_assert_int_eq(write(stalled, "GET /hea", 8), 8);
    ck_assert_str_eq(ask("GET", port, "/healthz"), "200 ok");
    finish();
    close(stalled);
}

TEST(a_bad_or_busy_address_is_named)
{
    struct http_options options = both();
    struct http_server *second;

    CHECK_OK(start(options), error);
    options.health_address = "11251";
    ck_assert(!http_server_open(&loop, &options, metrics, prober, NULL, &second, &error));
    ck_assert_str_eq(error.message, "\"11251\" is not HOST:PORT");

    options.health_address = arena_printf(&arena, "127.0.0.1:%d", http_server_health_port(server));
    ck_assert(!http_server_open(&loop, &options, metrics, prober, NULL, &second, &error));
    ck_assert_str_eq(error.message, arena_printf(&arena, "cannot listen on %s: %s",
                                                 options.health_address, strerror(EADDRINUSE)));
    finish();
}

/* The path of a file that holds a new key, and a certificate for 127.0.0.1 that it has signed. */
static const char *make_credentials(void)
{
    EVP_PKEY *key = EVP_EC_gen("P-256");
    X509 *certificate = X509_new();
    X509_NAME *name = X509_get_subject_name(certificate);
    FILE *file = tmpfile();

    X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const unsigned char *)"127.0.0.1", -1, -1,
                               0);
    X509_set_issuer_name(certificate, name);
    X509_gmtime_adj(X509_getm_notBefore(certificate), -3600);
    X509_gmtime_adj(X509_getm_notAfter(certificate), 3600);
    X509_set_pubkey(certificate, key);
    X509_sign(certificate, key, EVP_sha256());
    PEM_write_X509(file, certificate);
    PEM_write_PrivateKey(file, key, NULL, NULL, 0, NULL, NULL);
    fflush(file);
    X509_free(certificate);
    EVP_PKEY_free(key);
    return arena_printf(&arena, "/dev/fd/%d", fileno(file));
}

TEST(with_three_files_health_is_served_over_tls_and_metrics_are_not)
{
    struct http_options options = both();
    struct buffer authority = {0};

    options.authority_file = options.certificate_file = options.key_file = make_credentials();
    CHECK_OK(file_read(options.authority_file, FILE_SMALL_LIMIT_BYTES, &authority, &error), error);
    route.authority = buffer_bytes(&authority);
    CHECK_OK(start(options), error);

    ck_assert_str_eq(ask("GET", http_server_health_port(server), "/healthz"), "0 ");
    ck_assert_str_eq(ask("GET", http_server_metrics_port(server), "/"), "404 not found\n");
    scheme = "https";
    ck_assert_str_eq(ask("GET", http_server_health_port(server), "/healthz"), "200 ok");
    finish();
    buffer_deinit(&authority);
}

TEST(a_key_of_another_certificate_is_refused)
{
    struct http_options options = both();

    options.authority_file = options.certificate_file = make_credentials();
    options.key_file = make_credentials();
    ck_assert(!start(options));
    ck_assert_ptr_nonnull(strstr(error.message, "must be PEM, and belong together"));
    finish();
}

/* Two calls on one HTTP/2 connection. The server writes its frames itself, since their sizes and
 * order are what matters. */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <pthread.h>
#include <unistd.h>

#include "tests/support/suite.h"
#include "tests/watchers/script_server.h"
#include "watchers/http/http.h"

enum {
    FRAME_DATA = 0,
    FRAME_HEADERS = 1,
    FRAME_SETTINGS = 4,
    END_STREAM = 1,
    END_HEADERS = 4,
    PREFACE_BYTES = 24,
    HEADER_BYTES = 9,
    PIECE_BYTES = 10000,
};

struct server {
    int listener;
    uint8_t answered_stream; /* The other call hears nothing, like a quiet watch. */
};

static int choose_http2(SSL *tls, const unsigned char **chosen, unsigned char *size,
                        const unsigned char *offered, unsigned offered_size, void *context)
{
    (void)tls, (void)offered, (void)offered_size, (void)context;
    *chosen = (const unsigned char *)"h2";
    *size = 2;
    return SSL_TLSEXT_ERR_OK;
}

static SSL *shake_hands(int connection)
{
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    EVP_PKEY *key = EVP_EC_gen("P-256");
    X509 *certificate = X509_new();

    X509_gmtime_adj(X509_getm_notBefore(certificate), 0);
    X509_gmtime_adj(X509_getm_notAfter(certificate), 0);
    X509_set_pubkey(certificate, key);
    X509_sign(certificate, key, EVP_sha256());
    SSL_CTX_use_certificate(context, certificate);
    SSL_CTX_use_PrivateKey(context, key);
    SSL_CTX_set_alpn_select_cb(context, choose_http2, NULL);

    SSL *tls = SSL_new(context);
    SSL_set_fd(tls, connection);
    ASSERT(SSL_accept(tls) == 1);
    X509_free(certificate);
    EVP_PKEY_free(key);
    SSL_CTX_free(context);
    return tls;
}

static bool receive(SSL *tls, uint8_t *room, size_t size)
{
    for (size_t done = 0, got; done < size; done += got)
        if (!SSL_read_ex(tls, room + done, size - done, &got))
            return false;
    return true;
}

/* Its type; -1 once the client has hung up. */
static int receive_frame(SSL *tls)
{
    uint8_t header[HEADER_BYTES];
    uint8_t payload[UINT8_MAX];

    if (!receive(tls, header, sizeof(header)))
        return -1;
    ASSERT(!header[0] && !header[1] && receive(tls, payload, header[2]));
    return header[3];
}

/* Each byte of the payload is HPACK's ":status: 200", which serves as data too. */
static void send_frame(SSL *tls, uint8_t type, uint8_t flags, uint8_t stream, int size)
{
    uint8_t frame[HEADER_BYTES + PIECE_BYTES] = {0,     (uint8_t)(size >> 8), (uint8_t)size, type,
                                                 flags, [8] = stream};

    memset(frame + HEADER_BYTES, 0x88, PIECE_BYTES);
    ASSERT(SSL_write(tls, frame, HEADER_BYTES + size) > 0);
}

static void *serve(void *context)
{
    const struct server *server = context;
    int connection = accept(server->listener, NULL, NULL);
    SSL *tls = shake_hands(connection);
    uint8_t preface[PREFACE_BYTES];

    ASSERT(receive(tls, preface, sizeof(preface)));
    send_frame(tls, FRAME_SETTINGS, 0, 0, 0);
    for (int requests = 0, type = 0; requests < 2 && type >= 0; requests += type == FRAME_HEADERS)
        type = receive_frame(tls);
    setsockopt(connection, IPPROTO_TCP, TCP_CORK, &(int){1}, sizeof(int));
    send_frame(tls, FRAME_HEADERS, END_HEADERS, server->answered_stream, 1);
    send_frame(tls, FRAME_DATA, 0, server->answered_stream, PIECE_BYTES);
    send_frame(tls, FRAME_DATA, END_STREAM, server->answered_stream, PIECE_BYTES);
    setsockopt(connection, IPPROTO_TCP, TCP_CORK, &(int){0}, sizeof(int));
    while (receive_frame(tls) >= 0)
        continue;
    SSL_free(tls);
    close(connection);
    return NULL;
}

static void on_done(void *ended, const struct http_reply *reply)
{
    ck_assert_msg(!reply->failure, "%s", reply->failure);
    ck_assert_uint_eq(reply->body.size, 2 * (size_t)PIECE_BYTES);
    *(bool *)ended = true;
}

/* The reply must be taken in on behalf of the other call. Which of them reads is up to libcurl. */
TEST_EACH(a_long_reply_ends_although_nothing_follows_it_on_a_shared_connection, 2)
{
    static const struct http_route route = {.insecure = true, .proxy = ""};
    struct server server = {socket(AF_INET, SOCK_STREAM, 0), _i ? 3 : 1};
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct buffer url = {0};
    bool ended = false;
    pthread_t thread;
    uv_loop_t loop;

    ck_assert(!bind(server.listener, (struct sockaddr *)&address, sizeof(address)));
    ck_assert(!listen(server.listener, 1));
    ck_assert(
        !getsockname(server.listener, (struct sockaddr *)&address, &(socklen_t){sizeof(address)}));
    buffer_printf(&url, "https://127.0.0.1:%d/", ntohs(address.sin_port));
    signal(SIGPIPE, SIG_IGN);
    uv_loop_init(&loop);

    struct http_client *client = http_client_create(&loop);
    pthread_create(&thread, NULL, serve, &server);
    for (int i = 0; i < 2; i++)
        http_send(client, &(struct http_request){.url = buffer_text(&url),
                                                 .route = &route,
                                                 .timeout_ms = 60000,
                                                 .on_done = on_done,
                                                 .context = &ended});
    RUN_UNTIL(&loop, ended);

    http_client_destroy(client);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
    pthread_join(thread, NULL);
    close(server.listener);
    buffer_deinit(&url);
}

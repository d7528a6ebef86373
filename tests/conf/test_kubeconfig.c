#include "conf/kubeconfig.h"

#include <stdlib.h>
#include <unistd.h>

#include "core/base/timestamp.h"
#include "tests/conf/fixture.h"

#define PEM "-----BEGIN X"
#define PEM_BASE64 "LS0tLS1CRUdJTiBY"
#define SERVER "server: 'https://api.test'"
#define EXEC_V1 "client.authentication.k8s.io/v1"

static struct kubeconfig config;
static struct error error;

/* The cluster is on line 2, and the user on line 3. */
static void given_kubeconfig(const char *path, const char *cluster, const char *user)
{
    given_file(path, arena_printf(&fixture_arena,
                                  "current-context: main\n"
                                  "clusters: [{name: c, cluster: {%s}}]\n"
                                  "users: [{name: u, user: {%s}}]\n"
                                  "contexts: [{name: main, context: "
                                  "{cluster: c, user: u, namespace: ml}}]\n",
                                  cluster, user));
}

static bool load(struct kubeconfig_request request)
{
    kubeconfig_deinit(&config);
    return kubeconfig_load(&config, &request, &error);
}

static const char *here(const char *path)
{
    char folder[4096];

    ck_assert_ptr_nonnull(getcwd(folder, sizeof(folder)));
    return arena_printf(&fixture_arena, "%s/%s", folder, path);
}

static const char *joined(const struct text_list *list)
{
    const char *text = "";

    ARRAY_EACH (item, list)
        text = arena_printf(&fixture_arena, "%s%s|", text, *item);
    return text;
}

TEST(a_kubeconfig_gives_its_server_and_credentials)
{
    given_file("kube/pki/key", PEM);
    given_file("kube/token", " secret\r\n");
    given_kubeconfig("kube/config",
                     "server: 'HTTPS://api.test/k8s/c-1/', tls-server-name: inner, "
                     "proxy-url: 'socks5://proxy.test', certificate-authority-data: " PEM_BASE64,
                     "client-certificate-data: " PEM_BASE64 ", client-key: pki/key, "
                     "tokenFile: token, as: ada, as-groups: [a, b], as-user-extra: {x.io/y: [z]}, "
                     "exec: {command: unused}");
    CHECK_OK(load((struct kubeconfig_request){.path = "kube/config"}), error);
    ck_assert_str_eq(config.source, "kube/config, context main");
    ck_assert_str_eq(config.server, "https://api.test/k8s/c-1");
    ck_assert_str_eq(config.namespace, "ml");
    ck_assert_str_eq(config.tls_server_name, "inner");
    ck_assert_str_eq(config.proxy_url, "socks5://proxy.test");
    ck_assert_str_eq(config.authority.data, PEM);
    ck_assert_str_eq(config.certificate.data, PEM);
    ck_assert_str_eq(config.key.file, here("kube/pki/key"));
    ck_assert_str_eq(config.token_file, here("kube/token"));
    ck_assert_str_eq(config.exec.command, "");
    ck_assert_str_eq(joined(&config.impersonation),
                     "Impersonate-User: ada|Impersonate-Group: a|Impersonate-Group: b|"
                     "Impersonate-Extra-x.io%2Fy: z|");
}

TEST(master_replaces_the_server_and_http_gets_no_credentials)
{
    given_kubeconfig("k", SERVER, "token: t");
    CHECK_OK(load((struct kubeconfig_request){.path = "k", .master = "https://b.test"}), error);
    ck_assert_str_eq(config.server, "https://b.test");
    ck_assert_str_eq(config.token, "t");
    CHECK_OK(load((struct kubeconfig_request){.path = "k", .master = "http://b.test"}), error);
    ck_assert_str_eq(config.token, "");
    CHECK_OK(load((struct kubeconfig_request){.master = "b.test:8080"}), error);
    ck_assert_str_eq(config.server, "http://b.test:8080");
    ck_assert(!load((struct kubeconfig_request){.master = "ftp://b.test"}));
    ck_assert_int_eq(error.kind, ERROR_USAGE);
}

TEST(the_first_file_to_define_a_name_wins_it_whole)
{
    given_file("first", "users: [{name: u, user: {token: first}}]\n"
                        "contexts: [{name: other, context: {cluster: c}}]");
    given_kubeconfig("second", SERVER, "token: second, as: ada");
    given_file("third", "current-context: other");
    unsetenv("KUBERNETES_SERVICE_HOST");
    setenv("KUBECONFIG", "absent::first:second:third", true);
    CHECK_OK(load((struct kubeconfig_request){0}), error);
    ck_assert_str_eq(config.token, "first");
    ck_assert_uint_eq(config.impersonation.count, 0);
    CHECK_OK(load((struct kubeconfig_request){.context = "other"}), error);
    ck_assert_str_eq(config.token, "");
    ck_assert(!load((struct kubeconfig_request){.context = "mian"}));
    CHECK_HAS(error.message, "there is no context \"mian\"; did you mean main?");
    given_file("third", "\nusers: [");
    ck_assert(!load((struct kubeconfig_request){0}));
    CHECK_HAS(error.message, "third:");
}

TEST(the_flag_outranks_the_service_account_which_outranks_the_home_folder)
{
    struct kubeconfig_request request = {.service_account_folder = "account"};

    given_file("account/ca.crt", PEM);
    given_file("account/namespace", "volcano-system");
    setenv("KUBERNETES_SERVICE_HOST", "::1", true);
    setenv("KUBERNETES_SERVICE_PORT", "443", true);
    setenv("HOME", here("home"), true);
    unsetenv("KUBECONFIG");
    ck_assert(!load(request));
    CHECK_HAS(error.message, "no cluster to connect to");

    given_kubeconfig("home/.kube/config", SERVER, "");
    CHECK_OK(load(request), error);
    ck_assert_str_eq(config.server, "https://api.test");

    given_file("account/token", "t");
    CHECK_OK(load(request), error);
    ck_assert_str_eq(config.server, "https://[::1]:443");
    ck_assert_str_eq(config.token_file, "account/token");
    ck_assert_str_eq(config.authority.file, "account/ca.crt");
    ck_assert_str_eq(config.namespace, "volcano-system");

    request.path = "home/.kube/config";
    CHECK_OK(load(request), error);
    ck_assert_str_eq(config.server, "https://api.test");
}

static const char *const FAULTS[][3] = {
    {"", "", "k:2: cluster \"c\": no server is set"},
    {"server: 1", "", "k:2: cluster \"c\": server must be a string, not an integer"},
    {"server: 'https://'", "", "k:2: cluster \"c\": server is no http or https URL"},
    {SERVER ", proxy-url: p", "", "k:2: cluster \"c\": proxy-url must start"},
    {SERVER ", certificate-authority: absent", "", "absent: No such file"},
    {SERVER ", certificate-authority: k, certificate-authority-data: AAAA", "", "not both"},
    {SERVER ", certificate-authority: k, insecure-skip-tls-verify: true", "", "not both"},
    {SERVER ", certificate-authority-data: DATA+OMITTE", "", "is not base64"},
    {SERVER ", certificate-authority-data: DATA+OMITTED", "", "does not decode to PEM"},
    {SERVER, "client-certificate: k", "k:3: user \"u\": a client certificate needs client-key"},
    {SERVER, "token: \"a\\r\\nb\"", "k:3: user \"u\": token holds a line break"},
    {SERVER, "as: a, as-groups: [\"a\\nb\"]", "holds a control character"},
    {SERVER, "as-groups: [a]", "need a user"},
    {SERVER, "token: t, username: u", "not both"},
    {SERVER, "tokenFile: absent", "k:3: user \"u\": tokenFile: "},
    {SERVER, "auth-provider: {name: gcp}", "auth-provider is not supported"},
    {SERVER, "exec: {command: c}", "exec needs the apiVersion"},
    {SERVER, "exec: {command: c, apiVersion: " EXEC_V1 "}", "exec needs the interactiveMode"},
    {SERVER, "exec: {command: c, apiVersion: " EXEC_V1 ", interactiveMode: Always}", "no terminal"},
    {SERVER, "}}, {name: u, user: {", "k:3: user \"u\": the name is used twice"},
};

TEST_EACH(a_fault_in_a_kubeconfig_is_named_with_its_line, COUNT_OF(FAULTS))
{
    given_kubeconfig("k", FAULTS[_i][0], FAULTS[_i][1]);
    ck_assert(!load((struct kubeconfig_request){.path = "k"}));
    CHECK_HAS(error.message, FAULTS[_i][2]);
}

TEST(an_exec_plugin_is_described_with_its_environment)
{
    given_kubeconfig("kube/config",
                     SERVER ", certificate-authority-data: " PEM_BASE64 ", extensions: [{name: "
                            "client.authentication.k8s.io/exec, extension: {audience: a}}]",
                     "exec: {apiVersion: " EXEC_V1 "beta1, command: bin/login, args: [get, a b], "
                     "env: [{name: REGION, value: north}], provideClusterInfo: true}");
    CHECK_OK(load((struct kubeconfig_request){.path = "kube/config"}), error);
    ck_assert_str_eq(config.exec.command, here("kube/bin/login"));
    ck_assert_str_eq(joined(&config.exec.arguments), "get|a b|");
    ck_assert_str_eq(joined(&config.exec.environment),
                     "REGION=north|KUBERNETES_EXEC_INFO={\"kind\":\"ExecCredential\","
                     "\"apiVersion\":\"" EXEC_V1 "beta1\",\"spec\":{\"cluster\":{"
                     "\"server\":\"https://api.test\",\"certificate-authority-data\":\"" PEM_BASE64
                     "\",\"config\":{\"audience\":\"a\"}},\"interactive\":false}}|");
}

static bool answer(const char *version, const char *status, struct exec_credential *credential)
{
    struct exec_plugin plugin = {.command = "login", .api_version = EXEC_V1};
    const char *output =
        arena_printf(&fixture_arena, "{\"apiVersion\":\"%s\",\"status\":{%s}}", version, status);

    return exec_credential_parse(&fixture_arena, &plugin, bytes_of(output), credential, &error);
}

TEST(an_exec_plugin_must_answer_with_a_whole_credential)
{
    struct exec_credential credential;

    CHECK_OK(answer(EXEC_V1, "\"token\":\"t\",\"expirationTimestamp\":\"1970-01-01T00:01:00Z\"",
                    &credential),
             error);
    ck_assert_str_eq(credential.token, "t");
    ck_assert_int_eq(credential.expires_ms, MINUTE_MS);
    CHECK_OK(
        answer(EXEC_V1, "\"clientCertificateData\":\"c\",\"clientKeyData\":\"k\"", &credential),
        error);
    ck_assert_int_eq(credential.expires_ms, TIME_NEVER);
    ck_assert(!answer(EXEC_V1 "beta1", "\"token\":\"t\"", &credential));
    ck_assert(!answer(EXEC_V1, "", &credential));
    ck_assert(!answer(EXEC_V1, "\"clientKeyData\":\"k\",\"token\":\"t\"", &credential));
    ck_assert(!answer(EXEC_V1, "\"token\":\"a\\nb\"", &credential));
    ck_assert(!answer(EXEC_V1, "\"token\":\"t\",\"expirationTimestamp\":\"soon\"", &credential));
}

TEST(a_bad_token_file_leaves_the_last_good_token)
{
    struct buffer token = {0};

    given_file("token", "good\n");
    CHECK_OK(kubeconfig_read_token("token", &token, &error), error);
    given_file("token", "\n");
    ck_assert(!kubeconfig_read_token("token", &token, &error));
    ck_assert(!kubeconfig_read_token("absent", &token, &error));
    ck_assert_str_eq(buffer_text(&token), "good");
    buffer_deinit(&token);
}

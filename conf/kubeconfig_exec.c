/* kubeconfig_exec.c - what to tell a credential plugin, and what it answers. */
#include "conf/encoding.h"
#include "conf/file.h"
#include "conf/json.h"
#include "conf/kubeconfig_entry.h"
#include "conf/yaml.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"

#define EXEC_GROUP "client.authentication.k8s.io"

static void add_text(struct arena *arena, struct doc *map, const char *key, const char *text)
{
    if (*text)
        doc_add(arena, map, key, doc_of_text(text));
}

static const char *encoded_authority(struct kubeconfig *config, const struct kubeconfig_entry *exec)
{
    struct buffer pem = {0};
    struct buffer encoded = {0};
    struct error error;

    buffer_append_text(&pem, config->authority.data);
    if (*config->authority.file &&
        !file_read(config->authority.file, FILE_SMALL_LIMIT_BYTES, &pem, &error))
        entry_fail(exec, "provideClusterInfo", "%s", error.message);
    base64_encode(&encoded, buffer_bytes(&pem));

    const char *text = arena_copy_text(&config->arena, buffer_text(&encoded));
    buffer_deinit(&pem);
    buffer_deinit(&encoded);
    return text;
}

static struct doc cluster_info(struct kubeconfig *config, const struct kubeconfig_entry *exec,
                               const struct kubeconfig_entry *cluster)
{
    struct arena *arena = &config->arena;
    const struct doc *extension = doc_get(
        doc_find(doc_get(cluster->fields, "extensions"), "name", EXEC_GROUP "/exec"), "extension");
    struct doc info = DOC_EMPTY_MAP;

    add_text(arena, &info, "server", config->server);
    add_text(arena, &info, "tls-server-name", config->tls_server_name);
    if (config->insecure)
        doc_add(arena, &info, "insecure-skip-tls-verify", doc_of_boolean(true));
    add_text(arena, &info, "certificate-authority-data", encoded_authority(config, exec));
    add_text(arena, &info, "proxy-url", config->proxy_url);
    if (extension)
        doc_add(arena, &info, "config", *extension);
    return info;
}

static const char *exec_info_variable(struct kubeconfig *config,
                                      const struct kubeconfig_entry *exec,
                                      const struct kubeconfig_entry *cluster)
{
    struct arena *arena = &config->arena;
    struct doc request = DOC_EMPTY_MAP;
    struct buffer json = {0};

    add_text(arena, &request, "kind", "ExecCredential");
    add_text(arena, &request, "apiVersion", config->exec.api_version);
    if (doc_boolean(entry_field(exec, "provideClusterInfo", DOC_BOOLEAN), false))
        *doc_open(arena, &request, "spec.cluster") = cluster_info(config, exec, cluster);
    *doc_open(arena, &request, "spec.interactive") = doc_of_boolean(false);
    json_write(&json, &request);

    const char *variable = arena_printf(arena, "KUBERNETES_EXEC_INFO=%s", buffer_text(&json));
    buffer_deinit(&json);
    return variable;
}

static void check_protocol(const struct kubeconfig_entry *exec, const char *api_version)
{
    const char *mode = entry_text(exec, "interactiveMode");
    bool beta = text_equal(api_version, EXEC_GROUP "/v1beta1");

    if (!beta && !text_equal(api_version, EXEC_GROUP "/v1"))
        entry_fail(exec, "apiVersion", "exec needs the apiVersion " EXEC_GROUP "/v1 or /v1beta1");
    if (text_equal(mode, "Always"))
        entry_fail(exec, "interactiveMode",
                   "interactiveMode is Always, but a scheduler has no terminal to offer");
    if (!text_equal(mode, "Never") && !text_equal(mode, "IfAvailable") && (*mode || !beta))
        entry_fail(exec, "interactiveMode", "exec needs the interactiveMode Never or IfAvailable");
}

void kubeconfig_read_exec(struct kubeconfig *config, const struct kubeconfig_entry *exec,
                          const struct kubeconfig_entry *cluster)
{
    struct arena *arena = &config->arena;
    struct exec_plugin *plugin = &config->exec;
    const char *command = entry_text(exec, "command");

    if (!*command)
        entry_fail(exec, "command", "exec has no command");
    plugin->command = strchr(command, '/') ? entry_path(exec, "command") : command;
    plugin->arguments = entry_texts(exec, "args");
    plugin->api_version = entry_text(exec, "apiVersion");
    plugin->install_hint = entry_text(exec, "installHint");
    check_protocol(exec, plugin->api_version);
    DOC_EACH_ITEM (item, entry_field(exec, "env", DOC_LIST)) {
        struct kubeconfig_entry variable = entry_within(exec, item);
        const char *name = entry_text(&variable, "name");

        if (!*name || strchr(name, '='))
            entry_fail(&variable, "name", "a variable needs a name, without =");
        ARENA_PUSH(arena, &plugin->environment,
                   arena_printf(arena, "%s=%s", name, entry_text(&variable, "value")));
    }
    ARENA_PUSH(arena, &plugin->environment, exec_info_variable(config, exec, cluster));
}

/* NULL if there is nothing wrong. No part of the answer is quoted: it is a secret. */
static const char *credential_fault(const struct exec_credential *credential)
{
    if (!credential->token)
        return "a token with a control character";
    if (!*credential->certificate != !*credential->key)
        return "only one of clientCertificateData and clientKeyData";
    if (!*credential->token && !*credential->certificate)
        return "neither a token nor a certificate";
    return NULL;
}

bool exec_credential_parse(struct arena *arena, const struct exec_plugin *plugin,
                           struct bytes output, struct exec_credential *credential,
                           struct error *error)
{
    const char *name = arena_printf(arena, "the output of %s", plugin->command);
    struct doc answer;

    if (!yaml_parse(arena, name, output, &answer, error))
        return false;
    if (!text_equal(doc_text(doc_get(&answer, "apiVersion")), plugin->api_version))
        return error_set(error, ERROR_INPUT, "%s is no ExecCredential of %s", name,
                         plugin->api_version);

    const struct doc *status = doc_get(&answer, "status");
    const struct doc *expiry = doc_get(status, "expirationTimestamp");
    *credential = (struct exec_credential){
        .token = header_value(arena, doc_bytes(doc_get(status, "token"))),
        .certificate = doc_text(doc_get(status, "clientCertificateData")),
        .key = doc_text(doc_get(status, "clientKeyData")),
        .expires_ms = doc_time_ms(expiry, TIME_NEVER),
    };

    const char *fault = expiry && credential->expires_ms == TIME_NEVER
                            ? "an expirationTimestamp that is not RFC 3339"
                            : credential_fault(credential);
    return !fault || error_set(error, ERROR_INPUT, "%s has %s", name, fault);
}

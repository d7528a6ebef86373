/* kubeconfig_user.c - a user's certificate, token and impersonation. */
#include "conf/file.h"
#include "conf/kubeconfig_entry.h"
#include "core/base/text.h"

bool kubeconfig_read_token(const char *path, struct buffer *token, struct error *error)
{
    struct buffer contents = {0};
    struct arena arena = {0};
    bool read = file_read_text(path, FILE_SMALL_LIMIT_BYTES, &contents, error);
    const char *line = header_value(&arena, buffer_bytes(&contents));

    if (read && line && *line) {
        buffer_clear(token);
        buffer_append_text(token, line);
    } else if (read) {
        read = error_set(error, ERROR_INPUT, "%s: %s", path,
                         line ? "the file is empty" : "a token is one line of text");
    }
    buffer_deinit(&contents);
    arena_deinit(&arena);
    return read;
}

static bool is_given(const struct pem_source *source)
{
    return *source->file || *source->data;
}

static void read_certificate(struct kubeconfig *config, const struct kubeconfig_entry *user)
{
    config->certificate = entry_pem(user, "client-certificate");
    if (!is_given(&config->certificate))
        return;
    config->key = entry_pem(user, "client-key");
    if (!is_given(&config->key))
        entry_fail(user, "", "a client certificate needs client-key or client-key-data");
}

static void read_secrets(struct kubeconfig *config, const struct kubeconfig_entry *user)
{
    struct buffer token = {0};
    struct error error;

    config->token = entry_line(user, "token");
    config->token_file = entry_path(user, "tokenFile");
    config->username = entry_line(user, "username");
    config->password = entry_text(user, "password");
    if (*config->token_file && !*config->token &&
        !kubeconfig_read_token(config->token_file, &token, &error))
        entry_fail(user, "tokenFile", "tokenFile: %s", error.message);
    if ((*config->token || *config->token_file) && (*config->username || *config->password))
        entry_fail(user, "username", "give a token or a username and password, not both");
    buffer_deinit(&token);
}

static void add_header(struct kubeconfig *config, const struct kubeconfig_entry *user,
                       const char *name, const char *value)
{
    struct arena *arena = &config->arena;
    const char *line = header_value(arena, (struct bytes){value, strlen(value)});

    if (!line)
        entry_fail(user, "", "a value for Impersonate-%s holds a control character", name);
    else if (*line)
        ARENA_PUSH(arena, &config->impersonation,
                   arena_printf(arena, "Impersonate-%s: %s", name, line));
}

/* What a header's name cannot hold is percent-encoded; the server decodes it. */
static const char *extra_header_name(struct arena *arena, const char *key)
{
    struct buffer name = {0};

    for (; *key; key++) {
        bool letter = (*key >= 'a' && *key <= 'z') || (*key >= 'A' && *key <= 'Z');

        if (letter || text_is_digit(*key) || strchr("!#$&'*+-.^_`|~", *key))
            buffer_append(&name, key, 1);
        else
            buffer_printf(&name, "%%%02X", (unsigned char)*key);
    }

    const char *whole = arena_printf(arena, "Extra-%s", buffer_text(&name));
    buffer_deinit(&name);
    return whole;
}

static void read_impersonation(struct kubeconfig *config, const struct kubeconfig_entry *user)
{
    struct kubeconfig_entry extra = entry_within(user, entry_field(user, "as-user-extra", DOC_MAP));
    struct text_list groups = entry_texts(user, "as-groups");
    const char *name = entry_line(user, "as");

    add_header(config, user, "User", name);
    add_header(config, user, "Uid", entry_line(user, "as-uid"));
    ARRAY_EACH (group, &groups)
        add_header(config, user, "Group", *group);
    DOC_EACH_MEMBER (member, extra.fields) {
        struct text_list values = entry_texts(&extra, member->key);
        const char *header = extra_header_name(&config->arena, member->key);

        ARRAY_EACH (value, &values)
            add_header(config, &extra, header, *value);
    }
    if (config->impersonation.count && !*name)
        entry_fail(user, "", "as-uid, as-groups and as-user-extra need a user in `as`");
}

void kubeconfig_read_user(struct kubeconfig *config, const struct kubeconfig_entry *user,
                          const struct kubeconfig_entry *cluster)
{
    struct kubeconfig_entry exec = entry_within(user, entry_field(user, "exec", DOC_MAP));

    read_certificate(config, user);
    read_secrets(config, user);
    read_impersonation(config, user);
    if (*config->token || *config->token_file || *config->username ||
        is_given(&config->certificate))
        return;
    if (exec.fields)
        kubeconfig_read_exec(config, &exec, cluster);
    else if (doc_get(user->fields, "auth-provider"))
        entry_fail(user, "auth-provider",
                   "auth-provider is not supported; use an exec plugin or a token");
}

/* fuzz_kubeconfig.c - any kubeconfig is loaded or refused, and never splits a header. */
#include "conf/file.h"
#include "conf/kubeconfig.h"
#include "core/base/text.h"
#include "tests/fuzz/fuzz.h"

static struct bytes input;

/* The linker sends every read here, so the paths in an input never reach a real file. */
__typeof__(file_read) __wrap_file_read, __wrap_file_read_text;

bool __wrap_file_read(const char *path, size_t limit_bytes, struct buffer *contents,
                      struct error *error)
{
    (void)limit_bytes;
    buffer_clear(contents);
    if (strstr(path, "absent"))
        return error_set(error, ERROR_NOT_FOUND, "%s: no such file", path);
    if (text_equal(path, "/kube/config"))
        buffer_append(contents, input.data, input.size);
    else
        buffer_append_text(contents, "secret\n");
    return true;
}

bool __wrap_file_read_text(const char *path, size_t limit_bytes, struct buffer *contents,
                           struct error *error)
{
    return __wrap_file_read(path, limit_bytes, contents, error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct exec_plugin plugin = {.command = "plugin",
                                       .api_version = "client.authentication.k8s.io/v1"};
    struct exec_credential credential;
    struct kubeconfig config;
    struct error error;

    input = (struct bytes){(const char *)data, size};
    if (kubeconfig_load(&config, &(struct kubeconfig_request){.path = "/kube/config"}, &error)) {
        ASSERT(text_starts_with(config.server, "https://") || !*config.token);
        ASSERT(!strpbrk(config.server, "\r\n") && !strpbrk(config.token, "\r\n"));
        ARRAY_EACH (header, &config.impersonation)
            ASSERT(!strpbrk(*header, "\r\n"));
    }
    if (exec_credential_parse(&config.arena, &plugin, input, &credential, &error))
        ASSERT(!strpbrk(credential.token, "\r\n"));
    kubeconfig_deinit(&config);
    return 0;
}

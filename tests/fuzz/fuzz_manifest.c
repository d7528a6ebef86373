/* fuzz_manifest.c - any text is read or refused, and what is read can be written and read again. */
#include "conf/json.h"
#include "conf/manifests.h"
#include "conf/yaml.h"
#include "core/base/text.h"
#include "core/record/kept.h"
#include "core/record/pack.h"
#include "tests/fuzz/fuzz.h"

/* More than this comes only from aliases, and writing it would starve the search. */
#define WRITTEN_LIMIT_BYTES (1 << 16)

static void check_round_trips(struct arena *arena, const struct doc *object)
{
    struct buffer json = {0};
    struct buffer yaml = {0};
    struct error error;
    struct doc from_json;
    struct doc from_yaml;

    json_write(&json, object);
    if (json.size < WRITTEN_LIMIT_BYTES) {
        ASSERT(json_parse(arena, "json", buffer_bytes(&json), &from_json, &error));
        yaml_write(&yaml, &from_json);
        ASSERT(yaml_parse(arena, "yaml", buffer_bytes(&yaml), &from_yaml, &error));
        ASSERT(doc_equal(&from_json, &from_yaml));
    }
    buffer_deinit(&json);
    buffer_deinit(&yaml);
}

static bool check_object(void *context, const struct manifest *manifest, struct error *error)
{
    enum kind kind = kind_named(manifest->kind);
    struct buffer kept = {0};
    struct doc unpacked;
    uint32_t line;

    (void)context;
    ASSERT(manifest->line > 0);
    check_round_trips(manifest->arena, manifest->object);
    if (kind != KIND_UNKNOWN) {
        if (!kept_check(kind, manifest->object, &line, error))
            ASSERT(*error->message);
        kept_pack(&kept, kind, manifest->object);
        ASSERT(unpack_doc(manifest->arena, buffer_bytes(&kept), &unpacked, error));
    }
    buffer_deinit(&kept);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;

    if (!manifests_parse("in", (struct bytes){(const char *)data, size}, check_object, NULL,
                         &error))
        ASSERT(text_starts_with(error.message, "in:") && text_is_digit(error.message[3]));
    return 0;
}

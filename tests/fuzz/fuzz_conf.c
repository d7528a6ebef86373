/* fuzz_conf.c - any conf can be checked and recorded, and an accepted one can come into force. */
#include "conf/scheduler_conf.h"
#include "core/core.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct buffer packed = {0};
    struct core *core = core_create();
    struct scheduler_conf conf;
    struct record record;
    struct error error;

    scheduler_conf_of_text(&conf, "in", arena_copy_span(&arena, (const char *)data, size));
    record_pack(&packed, &(struct record){.type = RECORD_CONFIG, .config = conf.record});
    ASSERT(record_unpack(&arena, buffer_bytes(&packed), &record, &error));
    ASSERT(scheduler_conf_same(&conf, &record.config));
    ASSERT(core_apply(core, &record, &error));
    ASSERT((core_status(core).config != NULL) == scheduler_conf_accepted(&conf));

    core_destroy(core);
    scheduler_conf_deinit(&conf);
    buffer_deinit(&packed);
    arena_deinit(&arena);
    return 0;
}

/* fuzz_record.c - no sequence of records trips the decoders or the core. */
#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/story.h"

static void apply(struct core *core, struct arena *arena, struct bytes bytes)
{
    struct record record;
    struct verdict verdict;
    struct error error;

    if (!record_unpack(arena, bytes, &record, &error))
        return;
    if (record.type == RECORD_CYCLE &&
        verdict_unpack(arena, record.cycle.verdict, &verdict, &error) &&
        core_cycle_due_ms(core) != TIME_NEVER) {
        struct buffer again = {0};

        core_decide(core,
                    &(struct cycle_request){.time_ms = record.time_ms, .answers = &verdict.answers},
                    &again);
        buffer_deinit(&again);
    }
    if (core_apply(core, &record, &error) && record.type == RECORD_CYCLE)
        story_drop_writes(core, record.time_ms);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct core *core = core_create();
    struct arena arena = {0};

    for (size_t at = 0; size - at >= sizeof(uint16_t); arena_reset(&arena)) {
        uint16_t declared;

        memcpy(&declared, data + at, sizeof(declared));
        at += sizeof(declared);

        size_t length = MINIMUM(declared, size - at);
        apply(core, &arena, (struct bytes){(const char *)data + at, length});
        at += length;
    }
    core_destroy(core);
    arena_deinit(&arena);
    return 0;
}

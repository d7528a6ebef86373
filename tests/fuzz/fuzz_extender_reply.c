/* fuzz_extender_reply.c - any reply, to any verb, gives an answer that names only what was asked
 * about, and that comes back from the journal as it went in. */
#include <math.h>

#include "conf/json.h"
#include "core/base/text.h"
#include "core/plugins/extender/reply.h"
#include "core/record/pack.h"
#include "tests/fuzz/fuzz.h"

static void check_answer(enum verb verb, const struct doc *answer, const struct text_list *choices)
{
    const char *text = answer_failure(answer) ? answer_failure(answer) : answer_refusal(answer);

    ASSERT(!text || strlen(text) <= ANSWER_TEXT_LIMIT_BYTES);
    if (!doc_is(answer, DOC_LIST))
        return;
    ASSERT(verb == VERB_PRIORITIZE ? answer->count == choices->count
                                   : answer->count <= choices->count);
    DOC_EACH_ITEM (item, answer)
        ASSERT(verb == VERB_PRIORITIZE ? isfinite(doc_real(item, NAN))
                                       : text_list_has(choices, doc_text(item)));
}

static void check_recording(struct arena *arena, const struct doc *answer)
{
    struct buffer first = {0};
    struct buffer second = {0};

    pack_doc(&first, answer);

    struct doc recorded = unpack_trusted(arena, buffer_bytes(&first));
    pack_doc(&second, &recorded);
    ASSERT(bytes_equal(buffer_bytes(&first), buffer_bytes(&second)));
    buffer_deinit(&first);
    buffer_deinit(&second);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct text_list choices = {(const char *[]){"a", "b", "c"}, 3, 3};
    struct arena arena = {0};
    struct doc reply;
    bool parsed = json_parse_first(&arena, (struct bytes){(const char *)data, size}, &reply);

    for (enum verb verb = 0; parsed && verb < VERB_COUNT; verb++) {
        struct doc answer = answer_of_reply(&arena, verb, &reply, &choices);

        check_answer(verb, &answer, &choices);
        check_recording(&arena, &answer);
    }
    arena_deinit(&arena);
    return 0;
}

#include "replay/decide/difference.h"

#include <inttypes.h>

#include "core/base/table.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "replay/export/row.h"

static const char *effect_key(struct arena *arena, const struct decision *decision)
{
    return arena_printf(arena, "%d %d %d %s/%s %s %s", decision->type, decision->phase,
                        decision->reason.code, decision->namespace, decision->name, decision->node,
                        decision->beneficiary);
}

void decisions_subtract(struct arena *arena, const struct decision_list *left,
                        const struct decision_list *right, struct decision_list *rest)
{
    const char **keys = ARENA_ARRAY(arena, const char *, right->count);
    struct table made = {0};

    for (uint32_t index = 0; index < right->count; index++) {
        keys[index] = effect_key(arena, &right->items[index]);
        if (!table_find_named(&made, keys[index]))
            table_insert_named(&made, &keys[index]);
    }
    ARRAY_EACH (decision, left)
        if (decision_is_exported(decision) && !table_find_named(&made, effect_key(arena, decision)))
            ARENA_PUSH(arena, rest, *decision);
    table_deinit(&made);
}

static bool decisions_identical(struct decision left, struct decision right)
{
    struct buffer left_bytes = {0}, right_bytes = {0};

    verdict_pack(&left_bytes, &(struct verdict){.decisions = {&left, 1, 1}});
    verdict_pack(&right_bytes, &(struct verdict){.decisions = {&right, 1, 1}});

    const bool identical = bytes_equal(buffer_bytes(&left_bytes), buffer_bytes(&right_bytes));

    buffer_deinit(&left_bytes);
    buffer_deinit(&right_bytes);
    return identical;
}

static const char *summary_at(struct arena *arena, const struct decision_list *decisions,
                              uint32_t index)
{
    if (index >= decisions->count)
        return "nothing";
    return arena_printf(arena, "\"%s\"", decision_summary(arena, &decisions->items[index]));
}

static const char *first_other_decision(struct arena *arena, const struct decision_list *recorded,
                                        const struct decision_list *replayed)
{
    uint32_t index = 0;

    while (index < MINIMUM(recorded->count, replayed->count) &&
           decisions_identical(recorded->items[index], replayed->items[index]))
        index++;
    if (index == MAXIMUM(recorded->count, replayed->count))
        return NULL;

    const char *was = summary_at(arena, recorded, index);
    const char *is = summary_at(arena, replayed, index);

    if (text_equal(was, is))
        return arena_printf(arena, "decision %" PRIu32 ", %s, differs in its details", index, was);
    return arena_printf(arena, "decision %" PRIu32 " was %s and is now %s", index, was, is);
}

static const char *deadline_text(struct arena *arena, int64_t deadline_ms)
{
    return deadline_ms ? arena_copy_text(arena, time_format(deadline_ms).text) : "none";
}

const char *verdicts_first_difference(struct arena *arena, const struct verdict *recorded,
                                      const struct verdict *replayed)
{
    const char *decision = first_other_decision(arena, &recorded->decisions, &replayed->decisions);

    if (recorded->cycle != replayed->cycle)
        return arena_printf(arena, "the records before it lead to cycle %" PRId64, replayed->cycle);
    if (recorded->digest != replayed->digest)
        return arena_printf(
            arena, "the state before it had the digest %016" PRIx64 " and now has %016" PRIx64,
            (uint64_t)recorded->digest, (uint64_t)replayed->digest);
    if (decision)
        return decision;
    if (recorded->deadline_ms != replayed->deadline_ms)
        return arena_printf(arena, "the next deadline was %s and is now %s",
                            deadline_text(arena, recorded->deadline_ms),
                            deadline_text(arena, replayed->deadline_ms));
    if (!doc_equal(&recorded->memory, &replayed->memory))
        return "the decisions agree, but the plugins remember something else";
    if (!doc_equal(&recorded->answers, &replayed->answers))
        return "the decisions agree, but extenders are asked other questions";
    return "the decisions agree, but are encoded differently";
}

static const char *first_unmatched_object(struct arena *arena, const struct core *left,
                                          const struct core *right, const char *if_absent)
{
    for (enum kind kind = KIND_UNKNOWN + 1; kind < KIND_COUNT; kind++) {
        const struct object_list objects = core_list(left, kind, arena);

        ARRAY_EACH (entry, &objects) {
            const struct object *object = *entry;
            const struct object *other = core_find(right, kind, object->namespace, object->name);

            if (!other || !bytes_equal(object->kept, other->kept))
                return arena_printf(arena, "%s %s%s%s %s", kind_info(kind)->name, object->namespace,
                                    *object->namespace ? "/" : "", object->name,
                                    other ? "has other contents in the checkpoint" : if_absent);
        }
    }
    return NULL;
}

struct fingerprint {
    struct buffer scratch;
    uint64_t hash;
};

static void add_part(void *context, const struct record *record)
{
    struct fingerprint *fingerprint = context;

    buffer_clear(&fingerprint->scratch);
    record_pack(&fingerprint->scratch, record);
    fingerprint->hash =
        hash_bytes(fingerprint->scratch.data, fingerprint->scratch.size, fingerprint->hash);
}

static uint64_t state_fingerprint(struct core *core)
{
    struct fingerprint fingerprint = {0};

    core_checkpoint(core, 0, add_part, &fingerprint);
    buffer_deinit(&fingerprint.scratch);
    return fingerprint.hash;
}

const char *states_first_difference(struct arena *arena, struct core *loaded, struct core *folded)
{
    if (core_status(loaded).digest == core_status(folded).digest &&
        state_fingerprint(loaded) == state_fingerprint(folded))
        return NULL;

    const char *object =
        first_unmatched_object(arena, folded, loaded, "is missing from the checkpoint");

    if (!object)
        object = first_unmatched_object(arena, loaded, folded, "is only in the checkpoint");
    return object ? object : "the objects agree, but not the conf, open intents or plugin memory";
}

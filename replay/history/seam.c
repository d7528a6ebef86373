/* seam.c - what differs between two journals where the history changes from one to the other.
 *
 * Both states are rebuilt, and their differences become ordinary records, so that no reader needs
 * to know about seams. Replicas see the same event a moment apart. So an object that the next
 * journal records within that moment is left to that record: otherwise a new job would seem to be
 * deleted and made again. Likewise, a wait reason that the next leader's first cycle gives is left
 * to it. */
#include "core/base/table.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/query.h"
#include "replay/history/internal.h"

#define WATCH_LAG_MS (5 * SECOND_MS)

struct seam_builder {
    struct history *history;
    struct history_stretch *stretch;
    struct arena scratch;
    struct table upcoming; /* Of `char *`: keys that the next records speak about. */
    bool decides;          /* The next journal has a cycle before the next seam. */
};

static const char *key_of(struct arena *arena, const char *kind, const char *namespace,
                          const char *name)
{
    return arena_printf(arena, "%s/%s/%s", kind, namespace, name);
}

static bool is_upcoming(struct seam_builder *builder, const char *kind, const struct object *object)
{
    return table_find_named(&builder->upcoming,
                            key_of(&builder->scratch, kind, object->namespace, object->name));
}

static void add_upcoming(struct seam_builder *builder, const char *kind, const char *namespace,
                         const char *name)
{
    const char **key = ARENA_NEW(&builder->scratch, const char *);

    *key = key_of(&builder->scratch, kind, namespace, name);
    if (!table_find_named(&builder->upcoming, *key))
        table_insert_named(&builder->upcoming, key);
}

static bool see_upcoming(void *context, const struct history_entry *entry, struct error *error)
{
    struct seam_builder *builder = context;
    const struct object_record *object = &entry->record.object;
    struct decoded_object decoded;

    ARRAY_EACH (decision, &entry->verdict.decisions)
        if (decision->type == DECISION_UNSCHEDULABLE || decision->type == DECISION_SCHEDULABLE)
            add_upcoming(builder, "reason", decision->namespace, decision->name);
    if (entry->record.type != RECORD_OBJECT || object->change == OBJECT_TOUCHED)
        return true;
    if (!object_decode(entry->arena, object, &decoded, error))
        return false;
    add_upcoming(builder, kind_info(object->kind)->name, decoded.namespace, decoded.name);
    return true;
}

static bool look_ahead(struct seam_builder *builder, struct error *error)
{
    struct history *history = builder->history;
    const struct history_stretch *stretch = builder->stretch;
    const struct history_stretch *next = stretch + 1;
    uint64_t end = history->info.last + 1;
    uint64_t lagged;
    uint64_t cycle;

    while (next < history->stretches.items + history->stretches.count && !next->after_seam)
        next++;
    if (next < history->stretches.items + history->stretches.count)
        end = next->position - 1;
    if (!history_find_time(history, stretch->seam_ms + WATCH_LAG_MS, &lagged, error) ||
        !history_cycle_from(history, stretch->position, &cycle, error))
        return false;
    builder->decides = cycle && cycle < end;
    return history_each(history,
                        &(struct journal_range){stretch->position, MINIMUM(lagged, end) - 1,
                                                .classes = JOURNAL_CLASS(RECORD_OBJECT)},
                        see_upcoming, builder, error) &&
           (!builder->decides ||
            history_each(history, &(struct journal_range){cycle, .last = cycle}, see_upcoming,
                         builder, error));
}

static struct bytes pack(struct arena *arena, const struct record *record)
{
    struct buffer packed = {0};

    record_pack(&packed, record);

    const struct bytes bytes = {arena_copy(arena, packed.data, packed.size), packed.size};

    buffer_deinit(&packed);
    return bytes;
}

struct bytes seam_pack_reasons(struct arena *arena, const struct decision_list *reasons)
{
    struct buffer verdict = {0};

    verdict_pack(&verdict, &(struct verdict){.decisions = *reasons});

    const struct bytes bytes =
        pack(arena, &(struct record){RECORD_CYCLE, .cycle = {.verdict = buffer_bytes(&verdict)}});

    buffer_deinit(&verdict);
    return bytes;
}

static void add(struct seam_builder *builder, struct record record)
{
    struct arena *arena = &builder->history->arena;

    ARENA_PUSH(arena, &builder->stretch->seam, pack(arena, &record));
}

static const struct object *same_object(const struct core *core, const struct object *object)
{
    const struct object *other = core_find(core, object->kind, object->namespace, object->name);

    return other && text_equal(other->uid, object->uid) ? other : NULL;
}

static void add_objects(struct seam_builder *builder, const struct core *before,
                        const struct core *after, enum kind kind)
{
    const struct object_list old = core_list(before, kind, &builder->scratch);
    const struct object_list new = core_list(after, kind, &builder->scratch);
    const char *name = kind_info(kind)->name;

    ARRAY_EACH (entry, &old)
        if (!same_object(after, *entry) && !is_upcoming(builder, name, *entry))
            add(builder,
                (struct record){RECORD_OBJECT, .object = {OBJECT_DELETED, kind, (*entry)->namespace,
                                                          (*entry)->name, .uid = (*entry)->uid}});
    ARRAY_EACH (entry, &new) {
        const struct object *known = same_object(before, *entry);

        if (!known ||
            (!bytes_equal(known->kept, (*entry)->kept) && !is_upcoming(builder, name, *entry)))
            add(builder,
                (struct record){RECORD_OBJECT, .object = {known ? OBJECT_MODIFIED : OBJECT_ADDED,
                                                          kind, .kept = (*entry)->kept}});
    }
}

/* A leader records a reason only if it is not the one in its own journal, however old that is. */
static void add_reasons(struct seam_builder *builder, const struct core *after)
{
    const struct object_list groups = core_list(after, KIND_POD_GROUP, &builder->scratch);
    struct arena *arena = &builder->history->arena;
    struct decision_list reasons = {0};

    ARRAY_EACH (group, &groups) {
        const struct reason *reason = query_recorded_reason(after, *group);

        if (!is_upcoming(builder, "reason", *group))
            ARENA_PUSH(&builder->scratch, &reasons,
                       {reason ? DECISION_UNSCHEDULABLE : DECISION_SCHEDULABLE, (*group)->namespace,
                        (*group)->name, (*group)->uid,
                        .reason = reason ? *reason : (struct reason){0}});
    }
    if (reasons.count)
        ARENA_PUSH(arena, &builder->stretch->seam, seam_pack_reasons(arena, &reasons));
}

static void add_differences(struct seam_builder *builder, const struct core *before,
                            const struct core *after)
{
    const struct core_status status = core_status(after);

    if (status.start)
        add(builder, (struct record){RECORD_START, .start = *status.start});
    if (status.config)
        add(builder, (struct record){RECORD_CONFIG, .config = *status.config});
    for (enum kind kind = KIND_UNKNOWN + 1; kind < KIND_COUNT; kind++)
        add_objects(builder, before, after, kind);
    if (builder->decides)
        add_reasons(builder, after);
}

bool seam_derive(struct history *history, struct history_stretch *stretch, struct error *error)
{
    struct seam_builder builder = {history, .stretch = stretch};
    struct rebuilt before = {0};
    struct rebuilt after = {0};

    if (stretch->seam_is_known)
        return true;
    stretch->seam_is_known = look_ahead(&builder, error) &&
                             history_rebuild(history, stretch->position - 1, &before, error) &&
                             history_rebuild(history, stretch->position, &after, error);
    if (stretch->seam_is_known)
        add_differences(&builder, before.core, after.core);
    if (before.core)
        core_destroy(before.core);
    if (after.core)
        core_destroy(after.core);
    table_deinit(&builder.upcoming);
    arena_deinit(&builder.scratch);
    return stretch->seam_is_known;
}

#include "watchers/sim/timeline.h"

#include <inttypes.h>

#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/record/device_keys.h"
#include "core/record/pack.h"
#include "watchers/conf/device_config.h"
#include "watchers/sim/admission.h"
#include "watchers/sim/fields.h"
#include "watchers/sim/server.h"
#include "watchers/sim/stand_in.h"
#include "watchers/sim/unplayed.h"
#include "watchers/system/log.h"

#define ANNOTATION_PREFIX "tephra.sim/"
#define AT_ANNOTATION ANNOTATION_PREFIX "at"
#define DELETE_AT_ANNOTATION ANNOTATION_PREFIX "delete-at"

static void conf_destroy(struct scheduler_conf *conf)
{
    if (conf)
        scheduler_conf_deinit(conf);
    free(conf);
}

void timeline_deinit(struct timeline *timeline)
{
    ARRAY_EACH (entry, &timeline->entries) {
        free((char *)entry->packed.data);
        conf_destroy(entry->conf);
    }
    ARRAY_DEINIT(&timeline->entries);
    conf_destroy(timeline->conf);
    arena_deinit(&timeline->arena);
    buffer_deinit(&timeline->packing);
}

static bool blame(struct error *error, struct place place, const char *kind,
                  const struct doc *object)
{
    const char *name = field_text(object, "metadata.name");

    return error_wrap(error, "%s:%" PRIu32 ": %s%s%s", place.file, place.line, kind,
                      *name ? " " : "", name);
}

static bool read_annotation(const struct doc_member *member, struct timeline_entry *entry,
                            struct error *error)
{
    int64_t *offset_ms = text_equal(member->key, AT_ANNOTATION)          ? &entry->at_ms
                         : text_equal(member->key, DELETE_AT_ANNOTATION) ? &entry->delete_at_ms
                                                                         : NULL;

    if (offset_ms && (!duration_parse(doc_text(&member->value), offset_ms) || *offset_ms < 0))
        return error_set(error, ERROR_INPUT, "%s must be a duration such as 30s", member->key);
    if (!offset_ms && text_starts_with(member->key, ANNOTATION_PREFIX) &&
        !text_equal(member->key, RUN_FOR_ANNOTATION) && !text_equal(member->key, OWNER_ANNOTATION))
        return error_set(error, ERROR_INPUT,
                         "%s is none of " AT_ANNOTATION ", " DELETE_AT_ANNOTATION
                         ", " RUN_FOR_ANNOTATION " and " OWNER_ANNOTATION,
                         member->key);
    return true;
}

/* The annotations are taken off, so that a dump of the simulated cluster has no timeline. */
static bool take_times(struct doc *object, struct timeline_entry *entry, struct error *error)
{
    struct doc *annotations = field_edit(object, "metadata.annotations");

    DOC_EACH_MEMBER (member, annotations)
        if (!read_annotation(member, entry, error)) {
            entry->place.line = member->value.line;
            return false;
        }
    if (entry->delete_at_ms < entry->at_ms)
        return error_set(error, ERROR_INPUT, DELETE_AT_ANNOTATION " is before " AT_ANNOTATION);
    doc_remove(annotations, AT_ANNOTATION);
    doc_remove(annotations, DELETE_AT_ANNOTATION);
    return true;
}

static const char *lasting_file_name(struct timeline *timeline, const char *file)
{
    struct text_list *files = &timeline->files;

    if (!files->count || !text_equal(files->items[files->count - 1], file))
        ARENA_PUSH(&timeline->arena, files, arena_copy_text(&timeline->arena, file));
    return files->items[files->count - 1];
}

static void note_creation(struct timeline *timeline, const struct doc *object)
{
    int64_t created_ms = doc_time_ms(doc_path(object, "metadata.creationTimestamp"), TIME_NEVER);

    if (created_ms == TIME_NEVER ||
        (timeline->has_creation_time && created_ms <= timeline->newest_creation_ms))
        return;
    timeline->has_creation_time = true;
    timeline->newest_creation_ms = created_ms;
}

/* The kind of this API version that the manifest's looks like a misspelling of, or NULL. */
static const char *intended_kind(const struct manifest *manifest)
{
    struct text_list names = {0};

    ARENA_PUSH(manifest->arena, &names, "ConfigMap");
    for (unsigned kind = KIND_UNKNOWN + 1; kind < SIM_KIND_COUNT; kind++)
        if (text_equal(sim_kind_info(kind)->api_version, manifest->api_version))
            ARENA_PUSH(manifest->arena, &names, sim_kind_info(kind)->name);
    return text_list_has(&names, manifest->kind) ? NULL : text_nearest(manifest->kind, &names);
}

static void skip(struct timeline *timeline, const struct manifest *manifest)
{
    /* A kind that we know, in another group, is more likely a slip than someone else's kind. */
    enum kind namesake = kind_named(manifest->kind);
    const char *intended = intended_kind(manifest);

    timeline->skipped++;
    unplayed_note_skipped(&timeline->arena, &timeline->unplayed, manifest);
    if (namesake != KIND_UNKNOWN && kind_info(namesake)->required)
        log_warning("%s:%" PRIu32 ": skipping a %s of %s; the scheduler reads those of %s",
                    manifest->file, manifest->line, manifest->kind, manifest->api_version,
                    kind_info(namesake)->api_version);
    else if (intended)
        log_warning("%s:%" PRIu32 ": skipping the unknown kind %s; did you mean %s?",
                    manifest->file, manifest->line, manifest->kind, intended);
    else
        log_debug("%s:%" PRIu32 ": skipping a %s", manifest->file, manifest->line, manifest->kind);
}

/* A scenario that is added to while it runs must not grow for ever. */
static void forget_applied(struct timeline *timeline)
{
    if (!timeline->applied)
        return;
    timeline->entries.count -= timeline->applied;
    memmove(timeline->entries.items, timeline->entries.items + timeline->applied,
            timeline->entries.count * sizeof(*timeline->entries.items));
    timeline->applied = 0;
}

bool timeline_add(void *context, const struct manifest *manifest, struct error *error)
{
    struct timeline *timeline = context;
    const struct doc *data = doc_get(manifest->object, "data");
    bool is_conf = text_equal(manifest->kind, "ConfigMap") && doc_get(data, SCHEDULER_CONF_NAME);
    struct timeline_entry entry = {
        .delete_at_ms = TIME_NEVER,
        .place = {lasting_file_name(timeline, manifest->file), manifest->line},
        .position = timeline->added++,
        .kind = sim_kind_named(manifest->api_version, manifest->kind),
    };
    struct place fault = entry.place;

    note_creation(timeline, manifest->object);
    if (entry.kind == KIND_CONFIG_MAP && (is_conf || !doc_get(data, DEVICE_CONFIG_KEY)))
        entry.kind = KIND_UNKNOWN;
    if (entry.kind == KIND_UNKNOWN && !is_conf) {
        skip(timeline, manifest);
        return true;
    }
    if (!take_times(manifest->object, &entry, error))
        return blame(error, entry.place, manifest->kind, manifest->object);
    if (is_conf) {
        entry.conf = NEW(struct scheduler_conf);
        scheduler_conf_of_data(entry.conf, manifest->file, data);
    } else {
        if (entry.kind == KIND_CONFIG_MAP &&
            !device_config_parse(manifest->arena, manifest->object, error))
            return blame(error, fault, manifest->kind, manifest->object);
        if (!admission_check(entry.kind, manifest->object, &fault.line, error))
            return blame(error, fault, manifest->kind, manifest->object);
        buffer_clear(&timeline->packing);
        pack_doc(&timeline->packing, manifest->object);
        entry.packed.data = memory_copy(timeline->packing.data, timeline->packing.size);
        entry.packed.size = timeline->packing.size;
    }
    forget_applied(timeline);
    ARRAY_PUSH(&timeline->entries, entry);
    timeline->sorted = false;
    return true;
}

static bool is_class(unsigned kind)
{
    return kind == KIND_NAMESPACE || kind == KIND_PRIORITY_CLASS || kind == KIND_STORAGE_CLASS ||
           kind == SIM_KIND_RUNTIME_CLASS;
}

/* What others are defaulted from goes first, so that the order of files does not matter. */
static int application_order(const void *left, const void *right)
{
    const struct timeline_entry *first = left;
    const struct timeline_entry *second = right;

    if (first->at_ms != second->at_ms)
        return COMPARE(first->at_ms, second->at_ms);
    if (is_class(first->kind) != is_class(second->kind))
        return is_class(first->kind) ? -1 : 1;
    return COMPARE(first->position, second->position);
}

int64_t timeline_next_ms(struct timeline *timeline)
{
    uint32_t left = timeline->entries.count - timeline->applied;

    if (!left) {
        ARRAY_DEINIT(&timeline->entries);
        timeline->applied = 0;
        return TIME_NEVER;
    }

    struct timeline_entry *next = &timeline->entries.items[timeline->applied];
    if (!timeline->sorted)
        qsort(next, left, sizeof(*next), application_order);
    timeline->sorted = true;
    return next->at_ms;
}

static bool hand_to_stand_in(struct world *world, struct timeline_entry *entry, struct doc *pod,
                             int64_t start_ms, struct error *error)
{
    const int64_t delete_ms =
        entry->delete_at_ms == TIME_NEVER ? TIME_NEVER : start_ms + entry->delete_at_ms;
    const bool taken =
        stand_in_add(world, pod, delete_ms, error) || blame(error, entry->place, "Pod", pod);

    free((char *)entry->packed.data);
    entry->packed = (struct bytes){0};
    return taken;
}

static bool apply_object(struct world *world, struct arena *arena, struct timeline_entry *entry,
                         int64_t start_ms, struct error *error)
{
    struct doc document = unpack_trusted(arena, entry->packed);
    bool stored = doc_path(&document, "metadata.creationTimestamp");

    if (entry->kind == KIND_POD && *annotation_get(&document, OWNER_ANNOTATION))
        return hand_to_stand_in(world, entry, &document, start_ms, error);

    struct sim_object *object = server_apply(world, arena, entry->kind, &document, false, error);

    free((char *)entry->packed.data);
    entry->packed = (struct bytes){0};
    if (!object)
        return blame(error, entry->place, sim_kind_info(entry->kind)->name, &document);
    if (object->workload) {
        object->workload->place = entry->place;
        object->workload->lenient = stored;
    }
    if (entry->delete_at_ms != TIME_NEVER)
        timer_set(world, TIMER_REMOVE, start_ms + entry->delete_at_ms, object);
    return true;
}

bool timeline_apply(struct timeline *timeline, struct world *world, int64_t start_ms,
                    bool *reached_conf, struct error *error)
{
    struct arena arena = {0};
    bool accepted = true;

    *reached_conf = false;
    while (accepted && !*reached_conf) {
        int64_t next_ms = timeline_next_ms(timeline);

        if (next_ms == TIME_NEVER || next_ms > world->now_ms - start_ms)
            break;

        struct timeline_entry *entry = &timeline->entries.items[timeline->applied++];

        if (entry->conf) {
            conf_destroy(timeline->conf);
            timeline->conf = entry->conf;
            entry->conf = NULL;
            *reached_conf = true;
        } else {
            accepted = apply_object(world, &arena, entry, start_ms, error);
            arena_reset(&arena);
        }
    }
    arena_deinit(&arena);
    return accepted;
}

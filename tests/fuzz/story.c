#include "tests/fuzz/story.h"

#include "conf/manifests.h"
#include "conf/scheduler_conf.h"
#include "core/record/kept.h"

#define START_MS INT64_C(1767225600000) /* 2026-01-01 */
#define CYCLE_COUNT 4
/* Against aliases that expand a short input into a long run. */
#define OBJECT_LIMIT 500

struct fuzz_story {
    struct core *core;
    struct arena arena;
    struct buffer *records;
    int64_t time_ms;
};

struct collection {
    struct arena *arena;
    struct doc *objects;
};

static bool collect(void *context, const struct manifest *manifest, struct error *error)
{
    const struct collection *collection = context;

    doc_push(collection->arena, collection->objects, doc_copy(collection->arena, manifest->object));
    return collection->objects->count < OBJECT_LIMIT || error_set(error, ERROR_REFUSED, "enough");
}

void story_read(struct arena *arena, struct bytes manifests, struct doc *objects)
{
    struct error error;

    if (!manifests_parse("in", manifests, collect, &(struct collection){arena, objects}, &error))
        ASSERT(*error.message);
}

/* Through its bytes, as a restart would see it. */
static void apply_to(struct fuzz_story *story, struct core *core, const struct record *record)
{
    struct buffer packed = {0};
    struct record unpacked;
    struct error error;

    record_pack(&packed, record);
    ASSERT(record_unpack(&story->arena, buffer_bytes(&packed), &unpacked, &error));
    ASSERT(core_apply(core, &unpacked, &error));
    if (story->records && core == story->core && packed.size <= UINT16_MAX) {
        buffer_append(story->records, &(uint16_t){(uint16_t)packed.size}, sizeof(uint16_t));
        buffer_append(story->records, packed.data, packed.size);
    }
    buffer_deinit(&packed);
}

static void apply(struct fuzz_story *story, struct record record)
{
    record.time_ms = story->time_ms;
    apply_to(story, story->core, &record);
}

static void apply_conf(struct fuzz_story *story, const struct doc *data)
{
    struct scheduler_conf conf;

    if (data)
        scheduler_conf_of_data(&conf, NULL, data);
    else
        scheduler_conf_built_in(&conf);
    apply(story, (struct record){.type = RECORD_CONFIG, .config = conf.record});
    scheduler_conf_deinit(&conf);
}

static const char *text_or_default(struct arena *arena, struct doc *object, const char *path,
                                   const char *otherwise)
{
    if (!doc_path(object, path))
        *doc_open(arena, object, path) = doc_of_text(otherwise);
    return doc_text(doc_path(object, path));
}

static void apply_object(struct fuzz_story *story, const struct doc *given,
                         enum object_change change)
{
    struct arena *arena = &story->arena;
    struct doc object = doc_copy(arena, given);
    const char *kind = doc_text(doc_get(&object, "kind"));
    struct object_record record = {change, kind_named(kind), .namespace = "", .version = "1"};
    struct buffer kept = {0};

    if (doc_get(doc_get(given, "data"), SCHEDULER_CONF_NAME))
        apply_conf(story, doc_get(given, "data"));
    if (record.kind == KIND_UNKNOWN)
        return;
    if (kind_info(record.kind)->namespaced)
        record.namespace = text_or_default(arena, &object, "metadata.namespace", "default");
    record.name = doc_text(doc_path(&object, "metadata.name"));
    record.uid =
        text_or_default(arena, &object, "metadata.uid",
                        arena_printf(arena, "%s/%s/%s", kind, record.namespace, record.name));
    if (change != OBJECT_DELETED) {
        kept_pack(&kept, record.kind, &object);
        record = (struct object_record){change, record.kind, .kept = buffer_bytes(&kept)};
    }
    apply(story, (struct record){.type = RECORD_OBJECT, .object = record});
    buffer_deinit(&kept);
}

static void apply_objects(struct fuzz_story *story, const struct doc *objects, int cycle)
{
    DOC_EACH_ITEM (object, objects) {
        const struct doc *annotations = doc_path(object, "metadata.annotations");
        bool late = doc_get(annotations, "tephra.sim/at");

        if (cycle == late)
            apply_object(story, object, late ? OBJECT_MODIFIED : OBJECT_ADDED);
        else if (cycle == 2 && doc_get(annotations, "tephra.sim/delete-at"))
            apply_object(story, object, OBJECT_DELETED);
    }
}

static void drop_write(void *context, struct write *write)
{
    (void)context;
    write_destroy(write);
}

void story_drop_writes(struct core *core, int64_t time_ms)
{
    core_take_writes(core, WRITES_ALL, drop_write, NULL);
    core_take_reports(core, time_ms, drop_write, NULL);
}

static bool decides(struct core *core, struct cycle_request request, const struct buffer *expected)
{
    struct buffer verdict = {0};

    core_decide(core, &request, &verdict);

    bool same = bytes_equal(buffer_bytes(&verdict), buffer_bytes(expected));
    buffer_deinit(&verdict);
    return same;
}

struct restart {
    struct fuzz_story *story;
    struct core *core;
};

static void load_checkpoint(void *context, const struct record *record)
{
    const struct restart *restart = context;

    apply_to(restart->story, restart->core, record);
}

static void check_restart(struct fuzz_story *story, const struct buffer *verdict)
{
    struct restart cold = {story, core_create()};

    core_checkpoint(story->core, story->time_ms, load_checkpoint, &cold);
    ASSERT(decides(cold.core, (struct cycle_request){.time_ms = story->time_ms}, verdict));
    core_destroy(cold.core);
}

static void run_cycle(struct fuzz_story *story, bool last)
{
    struct buffer verdict = {0};
    struct record outcome;

    if (core_settle(story->core, story->time_ms, last, &story->arena, &outcome))
        apply(story, outcome);
    core_decide(story->core, &(struct cycle_request){.time_ms = story->time_ms}, &verdict);
    ASSERT(decides(story->core, (struct cycle_request){.time_ms = story->time_ms, .plain = true},
                   &verdict));
    if (last)
        check_restart(story, &verdict);
    apply(story, (struct record){.type = RECORD_CYCLE, .cycle.verdict = buffer_bytes(&verdict)});
    story_drop_writes(story->core, story->time_ms);
    buffer_deinit(&verdict);
}

void story_play(const struct doc *objects, struct buffer *records)
{
    struct fuzz_story story = {.core = core_create(), .records = records, .time_ms = START_MS};

    apply(&story,
          (struct record){.type = RECORD_START,
                          .start = {"fuzz", "fuzz", "fuzz", RULES_REVISION, settings_default()}});
    apply_conf(&story, NULL);
    apply(&story, (struct record){.type = RECORD_LEADER, .leader = {true, .holder = "fuzz"}});
    for (int cycle = 0; cycle < CYCLE_COUNT; cycle++) {
        apply_objects(&story, objects, cycle);
        if (!cycle)
            apply(&story, (struct record){.type = RECORD_SYNCED});
        run_cycle(&story, cycle == CYCLE_COUNT - 1);
        story.time_ms += 10 * MINUTE_MS;
    }
    core_destroy(story.core);
    arena_deinit(&story.arena);
}

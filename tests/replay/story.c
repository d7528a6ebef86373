#include "tests/replay/story.h"

#include <stdarg.h>

#include "conf/scheduler_conf.h"
#include "conf/yaml.h"
#include "core/base/text.h"
#include "core/record/kept.h"
#include "replay/usage/usage.h"
#include "tests/support/capture.h"
#include "tests/support/scratch.h"
#include "tools/cli/command.h"

static struct story *open_story(const char *identity, const char *cluster, int64_t now_ms,
                                int64_t rules_revision)
{
    static int created;
    struct story *story = NEW(struct story);
    struct scheduler_conf conf;
    struct error error;

    story->directory = arena_copy_text(
        &story->arena, scratch(arena_printf(&story->arena, "story-%d", created++)).text);
    story->core = core_create();
    story->now_ms = now_ms;
    CHECK_OK(journal_writer_open(&(struct journal_options){.directory = story->directory,
                                                           .cluster = cluster,
                                                           .unsynced = true},
                                 &story->writer, &error),
             error);
    scheduler_conf_built_in(&conf);
    story_record(story, (struct record){.type = RECORD_START,
                                        .start = {"test", identity, "cluster", rules_revision,
                                                  settings_default()}});
    story_record(story, (struct record){.type = RECORD_CONFIG, .config = conf.record});
    scheduler_conf_deinit(&conf);
    return story;
}

static void list_queues(struct story *story)
{
    story_put(story, KIND_QUEUE, "a", "{spec: {weight: 1}, status: {state: Open}}");
    story_put(story, KIND_QUEUE, "b", "{spec: {weight: 1}, status: {state: Open}}");
}

struct story *story_create(int64_t rules_revision)
{
    struct story *story = open_story("one", "embedded", MIDNIGHT_MS, rules_revision);

    story_record(story, (struct record){.type = RECORD_LEADER, .leader = {true, .holder = "one"}});
    list_queues(story);
    story_record(story, (struct record){.type = RECORD_SYNCED});
    return story;
}

struct story *story_create_replica(const char *identity, int64_t now_ms)
{
    struct story *story = open_story(identity, NULL, now_ms, RULES_REVISION);

    list_queues(story);
    return story;
}

void story_restart(struct story *story)
{
    story_record(story,
                 (struct record){RECORD_START, .start = {"test", "one", "cluster", RULES_REVISION,
                                                         settings_default()}});
    story_record(story, (struct record){RECORD_LEADER, .leader = {true, .holder = "one"}});
}

void story_destroy(struct story *story)
{
    history_close(story->history);
    journal_reader_close(story->reader);
    journal_writer_close(story->writer);
    recorder_deinit(&story->recorder);
    core_destroy(story->core);
    arena_deinit(&story->arena);
    free(story);
}

/* Without Check's assertions, each of which costs a write even when it holds. */
void story_record(struct story *story, struct record record)
{
    struct arena arena = {0};
    struct error error;

    record.time_ms = story->now_ms;
    story->sequence = recorder_append(&story->recorder, story->writer, story->core, &record);
    if (!record_unpack(&arena, buffer_bytes(&story->recorder.packed), &record, &error) ||
        !core_apply(story->core, &record, &error))
        ck_abort_msg("%s", error.message);
    arena_deinit(&arena);
}

static const char *namespace_of(enum kind kind)
{
    return kind_info(kind)->namespaced ? "ml" : "";
}

void story_put(struct story *story, enum kind kind, const char *name, const char *format, ...)
{
    const bool known = core_find(story->core, kind, namespace_of(kind), name);
    struct arena arena = {0};
    struct buffer kept = {0};
    struct error error;
    struct doc object;
    va_list arguments;
    char text[1024];

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    if (!yaml_parse(&arena, name, (struct bytes){text, strlen(text)}, &object, &error))
        ck_abort_msg("%s", error.message);
    *doc_open(&arena, &object, "metadata.name") = doc_of_text(name);
    *doc_open(&arena, &object, "metadata.uid") = doc_of_text(name);
    *doc_open(&arena, &object, "metadata.namespace") = doc_of_text(namespace_of(kind));
    kept_pack(&kept, kind, &object);
    story_record(story, (struct record){.type = RECORD_OBJECT,
                                        .object = {.change = known ? OBJECT_MODIFIED : OBJECT_ADDED,
                                                   .kind = kind,
                                                   .kept = buffer_bytes(&kept)}});
    buffer_deinit(&kept);
    arena_deinit(&arena);
}

void story_delete(struct story *story, enum kind kind, const char *name)
{
    story_record(story, (struct record){.type = RECORD_OBJECT,
                                        .object = {.change = OBJECT_DELETED,
                                                   .kind = kind,
                                                   .namespace = namespace_of(kind),
                                                   .name = name,
                                                   .uid = name}});
}

void story_node(struct story *story, const char *name, int cores)
{
    story_put(story, KIND_NODE, name,
              "status: {allocatable: {cpu: %d, memory: 1Ti, nvidia.com/gpu: 8, pods: 110}}", cores);
}

void story_group(struct story *story, const char *name, const char *queue)
{
    story_put(story, KIND_POD_GROUP, name,
              "{metadata: {ownerReferences: [{kind: Job, name: job-of-%s}]},"
              " spec: {minMember: 1, queue: %s}, status: {phase: Inqueue}}",
              name, queue);
}

void story_pod(struct story *story, const char *name, const char *group, int cores,
               const char *node, const char *phase)
{
    story_put(story, KIND_POD, name,
              "{metadata: {annotations: {scheduling.k8s.io/group-name: '%s'}}, status: {phase: %s},"
              " spec: {schedulerName: volcano, nodeName: '%s', containers: [{name: main,"
              " resources: {requests: {cpu: %d, memory: %dGi, nvidia.com/gpu: 1}}}]}}",
              group, phase, node, cores, cores);
}

struct verdict story_decide(struct story *story)
{
    struct buffer packed = {0};
    struct verdict verdict;
    struct error error;

    core_decide(story->core, &(struct cycle_request){.time_ms = story->now_ms}, &packed);

    const struct bytes copy = {arena_copy(&story->arena, packed.data, packed.size), packed.size};

    CHECK_OK(verdict_unpack(&story->arena, copy, &verdict, &error), error);
    buffer_deinit(&packed);
    return verdict;
}

void story_cycle(struct story *story, struct verdict verdict)
{
    struct buffer packed = {0};

    verdict_pack(&packed, &verdict);
    story_record(story, (struct record){.type = RECORD_CYCLE,
                                        .cycle = {buffer_bytes(&packed), .duration_us = 1}});
    buffer_deinit(&packed);
}

struct decision_id story_order(struct story *story, enum decision_type type, const char *pod,
                               const char *group, const char *node)
{
    const int64_t cycle = core_status(story->core).cycle + 1;
    struct decision decision = {.type = type,
                                .namespace = "ml",
                                .name = pod,
                                .uid = pod,
                                .podgroup = group,
                                .queue = "a",
                                .node = node};

    story_cycle(story, (struct verdict){.cycle = cycle, .decisions = {&decision, 1, 1}});
    return (struct decision_id){cycle, 0};
}

void story_close(struct story *story, struct decision_id id, enum outcome outcome)
{
    struct closure closure = {id, 1, outcome, outcome == OUTCOME_FAILED ? "refused" : ""};

    story_record(story, (struct record){.type = RECORD_OUTCOME, .outcome = {{&closure, 1, 1}}});
}

static void append_part(void *context, const struct record *record)
{
    struct story *story = context;

    story->sequence = recorder_append(&story->recorder, story->writer, story->core, record);
}

void story_checkpoint(struct story *story)
{
    core_checkpoint(story->core, story->now_ms, append_part, story);
    story_commit(story);
}

void story_prune(struct story *story)
{
    const struct journal_retention retention = {.before_ms = story->now_ms + DAY_MS,
                                                .summarize = usage_summarize};
    struct journal_pruned pruned;
    struct error error;

    story_commit(story);
    CHECK_OK(journal_prune(story->writer, &retention, &pruned, &error), error);
    ck_assert_uint_gt(pruned.records, 0);
}

void story_commit(struct story *story)
{
    struct error error;

    CHECK_OK(journal_commit(story->writer, &error), error);
}

struct journal_reader *story_read(struct story *story)
{
    struct error error;

    story_commit(story);
    CHECK_OK(story->reader ? journal_refresh(story->reader, &error)
                           : journal_reader_open(story->directory, &story->reader, &error),
             error);
    return story->reader;
}

struct history *story_history(struct story *story)
{
    struct error error;

    history_close(story->history);
    CHECK_OK(history_open_reader(story_read(story), &story->history, &error), error);
    return story->history;
}

int story_command(struct story *story, const char *line, const char **output)
{
    const struct text_list words = text_split(
        &story->arena, arena_printf(&story->arena, "%s --journal %s", line, story->directory), ' ');

    story_commit(story);
    capture_begin(stdout);

    const enum exit_status status = command_main(&words, NULL);

    *output = capture_end();
    return (int)status;
}

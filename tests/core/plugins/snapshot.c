#include "tests/core/plugins/snapshot.h"

#include "conf/yaml.h"
#include "core/base/text.h"
#include "core/conf_check.h"
#include "core/observer.h"
#include "core/record/kept.h"

#define START "\"2026-01-01T00:00:00Z\""
#define START_MS INT64_C(1767225600000)

struct snapshot {
    struct arena arena;
    struct core *core;
    int64_t time_ms;
    struct buffer packed;
    struct verdict verdict;
    struct ARRAY_OF(struct gauge) gauges;
};

static const char *text_or(const char *text, const char *otherwise)
{
    return text ? text : otherwise;
}

static struct doc parse(struct snapshot *snapshot, const char *text)
{
    struct doc doc;
    struct error error;

    ck_assert_msg(yaml_parse(&snapshot->arena, "test",
                             (struct bytes){(const void *)text, strlen(text)}, &doc, &error),
                  "%s in %s", error.message, text);
    return doc;
}

static void apply(struct snapshot *snapshot, struct record record)
{
    struct error error;
    struct buffer packed = {0};

    record.time_ms = snapshot->time_ms;
    record_pack(&packed, &record);
    CHECK_OK(record_unpack(&snapshot->arena, buffer_bytes(&packed), &record, &error), error);
    CHECK_OK(core_apply(snapshot->core, &record, &error), error);
    buffer_deinit(&packed);
}

static const char *conf_text(struct snapshot *snapshot, const struct snapshot_setup *setup)
{
    return arena_printf(
        &snapshot->arena, "actions: %s\ntiers: [{plugins: [%s]}, {plugins: [%s]}]\n",
        text_or(setup->actions, "enqueue, allocate"), setup->plugins, text_or(setup->later, ""));
}

static void begin_term(struct snapshot *snapshot, const struct snapshot_setup *setup)
{
    struct start_record start = {.rules_revision = RULES_REVISION, .settings = settings_default()};
    struct conf_file conf = {.name = "", .text = conf_text(snapshot, setup)};

    start.settings.queue_admission_gates = setup->admission_gates;
    start.settings.disruption_budgets = !setup->no_budgets;
    conf.document = parse(snapshot, conf.text);
    apply(snapshot, (struct record){.type = RECORD_START, .start = start});
    apply(snapshot, (struct record){.type = RECORD_CONFIG, .config.files = {&conf, 1, 1}});
    ck_assert_ptr_nonnull(core_status(snapshot->core).config);
    apply(snapshot, (struct record){.type = RECORD_LEADER, .leader.leading = true});
    apply(snapshot, (struct record){.type = RECORD_SYNCED});
    if (!setup->first_of_term) {
        snapshot_decide(snapshot, 0);
        snapshot_advance(snapshot);
    }
}

struct snapshot *snapshot_create(struct snapshot_setup setup)
{
    struct snapshot *snapshot = NEW(struct snapshot);

    snapshot->core = core_create();
    snapshot->time_ms = START_MS;
    begin_term(snapshot, &setup);
    snapshot_put(
        snapshot, KIND_NODE, "node", "",
        arena_printf(&snapshot->arena, "status: {allocatable: {pods: 100, %s}}", setup.node));
    snapshot_put(snapshot, KIND_PRIORITY_CLASS, "urgent", "", "value: 100");
    snapshot_queue(snapshot, "root", "weight: 1");
    snapshot_queue(snapshot, "default", "weight: 1");
    return snapshot;
}

void snapshot_destroy(struct snapshot *snapshot)
{
    core_destroy(snapshot->core);
    buffer_deinit(&snapshot->packed);
    arena_deinit(&snapshot->arena);
    free(snapshot);
}

void snapshot_put(struct snapshot *snapshot, enum kind kind, const char *name, const char *metadata,
                  const char *rest)
{
    struct doc object = parse(
        snapshot,
        arena_printf(&snapshot->arena,
                     "{metadata: {name: %s, uid: %s-%s, creationTimestamp: " START ", %s%s}, %s}",
                     name, kind_info(kind)->name, name,
                     kind_info(kind)->namespaced ? "namespace: ml, " : "", metadata, rest));
    struct buffer kept = {0};
    struct object_record change = {
        .change = core_find(snapshot->core, kind, "ml", name) ? OBJECT_MODIFIED : OBJECT_ADDED,
        .kind = kind,
    };

    kept_pack(&kept, kind, &object);
    change.kept = buffer_bytes(&kept);
    apply(snapshot, (struct record){.type = RECORD_OBJECT, .object = change});
    ck_assert_pstr_eq(core_find(snapshot->core, kind, "ml", name)->fault, NULL);
    buffer_deinit(&kept);
}

void snapshot_queue(struct snapshot *snapshot, const char *name, const char *spec)
{
    snapshot_put(snapshot, KIND_QUEUE, name, "",
                 arena_printf(&snapshot->arena, "spec: {%s}, status: {state: Open}", spec));
}

static void put_pod(struct snapshot *snapshot, const struct snapshot_job *job, int index)
{
    struct arena *arena = &snapshot->arena;
    bool runs = index < job->running;

    snapshot_put(
        snapshot, KIND_POD, arena_printf(arena, "%s-%d", job->name, index),
        arena_printf(arena, "annotations: {scheduling.k8s.io/group-name: %s, %s}, %s", job->name,
                     text_or(job->pod_annotations, ""), text_or(job->pod_metadata, "")),
        arena_printf(arena,
                     "spec: {schedulerName: volcano, containers: [{name: main, resources: "
                     "{requests: {%s}, limits: {%s}}}], %s%s}, status: {%s}",
                     text_or(job->each, "cpu: 1"), text_or(job->each, "cpu: 1"),
                     runs ? "nodeName: node, " : "", text_or(job->pod_spec, ""),
                     runs ? "phase: Running, conditions: [{type: PodScheduled, status: \"True\", "
                            "lastTransitionTime: " START "}]"
                          : "phase: Pending"));
}

void snapshot_job(struct snapshot *snapshot, struct snapshot_job job)
{
    struct arena *arena = &snapshot->arena;
    const char *needs = job.needs ? arena_printf(arena, "minResources: {%s}", job.needs) : "";
    const char *stamp =
        job.stamp
            ? arena_printf(arena, "{type: Inqueued, reason: %s, lastTransitionTime: " START "}",
                           job.stamp)
            : "";

    snapshot_put(
        snapshot, KIND_POD_GROUP, job.name,
        arena_printf(arena, "annotations: {%s}", text_or(job.annotations, "")),
        arena_printf(
            arena, "spec: {queue: %s, minMember: %d, %s%s}, status: {phase: %s, conditions: [%s]}",
            text_or(job.queue, "default"), MAXIMUM(job.min_member, 1),
            job.urgent ? "priorityClassName: urgent, " : "", needs,
            text_or(job.phase, job.running ? "Running" : "Inqueue"), stamp));
    for (int index = 0; index < job.running + job.pending; index++)
        put_pod(snapshot, &job, index);
}

static void note_gauge(void *context, const struct gauge *gauge)
{
    struct snapshot *snapshot = context;

    if (gauge->queue && !gauge->resource)
        ARENA_PUSH(&snapshot->arena, &snapshot->gauges,
                   {.name = arena_copy_text(&snapshot->arena, gauge->name),
                    .queue = arena_copy_text(&snapshot->arena, gauge->queue),
                    .value = gauge->value});
}

void snapshot_decide(struct snapshot *snapshot, int64_t offset_ms)
{
    struct observer observer = {.context = snapshot, .gauge = note_gauge};
    struct cycle_request request = {.time_ms = START_MS + offset_ms, .observer = &observer};
    struct buffer plain = {0};
    struct error error;

    snapshot->time_ms = request.time_ms;
    snapshot->gauges.count = 0;
    buffer_clear(&snapshot->packed);
    core_decide(snapshot->core, &request, &snapshot->packed);
    core_decide(snapshot->core, &(struct cycle_request){.time_ms = request.time_ms, .plain = true},
                &plain);
    ck_assert(bytes_equal(buffer_bytes(&plain), buffer_bytes(&snapshot->packed)));
    buffer_deinit(&plain);
    CHECK_OK(verdict_unpack(&snapshot->arena, buffer_bytes(&snapshot->packed), &snapshot->verdict,
                            &error),
             error);
}

void snapshot_advance(struct snapshot *snapshot)
{
    apply(snapshot,
          (struct record){.type = RECORD_CYCLE, .cycle.verdict = buffer_bytes(&snapshot->packed)});
}

const char *snapshot_names(struct snapshot *snapshot, enum decision_type type)
{
    const char *names = "";

    ARRAY_EACH (decision, &snapshot->verdict.decisions)
        if (decision->type == type)
            names =
                arena_printf(&snapshot->arena, "%s%s%s", names, *names ? " " : "", decision->name);
    return names;
}

int snapshot_count(const struct snapshot *snapshot, enum decision_type type, const char *job)
{
    int count = 0;

    ARRAY_EACH (decision, &snapshot->verdict.decisions)
        count += decision->type == type && text_equal(decision->podgroup, job);
    return count;
}

const char *snapshot_reason(struct snapshot *snapshot, const char *job)
{
    ARRAY_EACH (decision, &snapshot->verdict.decisions) {
        if ((decision->type != DECISION_UNSCHEDULABLE && decision->type != DECISION_DEQUEUE) ||
            !text_equal(decision->name, job))
            continue;

        struct buffer sentence = {0};
        reason_describe(&sentence, &decision->reason);

        const char *text =
            arena_printf(&snapshot->arena, "%s: %s", REASON_NAMES[decision->reason.code],
                         buffer_text(&sentence));
        buffer_deinit(&sentence);
        return text;
    }
    return "";
}

double snapshot_gauge(const struct snapshot *snapshot, const char *name, const char *queue)
{
    ARRAY_EACH (gauge, &snapshot->gauges)
        if (text_equal(gauge->name, name) && text_equal(gauge->queue, queue))
            return gauge->value;
    ck_abort_msg("queue %s has no gauge %s", queue, name);
    return 0;
}

int64_t snapshot_deadline_ms(const struct snapshot *snapshot)
{
    return snapshot->verdict.deadline_ms ? snapshot->verdict.deadline_ms - START_MS : 0;
}

const char *snapshot_finding(struct snapshot *snapshot, const char *plugins)
{
    struct doc conf =
        parse(snapshot, conf_text(snapshot, &(struct snapshot_setup){.plugins = plugins}));
    struct finding_list findings = {0};

    conf_check(&snapshot->arena, &conf, &findings);
    ARRAY_EACH (finding, &findings)
        if (finding->severity != SEVERITY_ADVICE)
            return arena_printf(&snapshot->arena, "%s: %s",
                                finding->severity == SEVERITY_ERROR ? "error" : "ignored",
                                finding->message);
    return "";
}

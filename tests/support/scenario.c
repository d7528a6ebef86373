/* scenario.c - driving the core, and reading what it decided. */
#include "tests/support/scenario.h"

#include "conf/yaml.h"
#include "core/base/text.h"
#include "core/conf_check.h"
#include "core/model/job.h"
#include "tests/support/model_print.h"

void scenario_apply(struct scenario *scenario, struct record record)
{
    struct error error;

    record.time_ms = scenario->now_ms;
    CHECK_OK(core_apply(scenario->core, &record, &error), error);
}

static void drop_writes(struct scenario *scenario)
{
    ARRAY_EACH (write, &scenario->writes)
        write_destroy(*write);
    ARRAY_DEINIT(&scenario->writes);
}

void given_settings(struct scenario *scenario, struct settings settings)
{
    drop_writes(scenario);
    scenario_apply(scenario,
                   (struct record){RECORD_START, .start = {.rules_revision = RULES_REVISION,
                                                           .settings = settings}});
    scenario_apply(scenario, (struct record){RECORD_LEADER, .leader = {.leading = true}});
    scenario_apply(scenario, (struct record){.type = RECORD_SYNCED});
}

void when_restarted(struct scenario *scenario)
{
    given_settings(scenario, core_status(scenario->core).start->settings);
}

void when_failed_over(struct scenario *scenario)
{
    struct core *old = scenario->core;
    struct core_status status = core_status(old);

    scenario->core = core_create();
    given_settings(scenario, status.start->settings);
    scenario_apply(scenario, (struct record){RECORD_CONFIG, .config = *status.config});
    for (enum kind kind = KIND_UNKNOWN + 1; kind < KIND_COUNT; kind++) {
        struct object_list objects = core_list(old, kind, &scenario->arena);

        ARRAY_EACH (object, &objects)
            scenario_apply(
                scenario, (struct record){RECORD_OBJECT,
                                          .object = {OBJECT_ADDED, kind, .kept = (*object)->kept}});
    }
    core_destroy(old);
}

const char *scenario_conf(struct scenario *scenario, const char *actions, const char *tiers)
{
    struct arena *arena = &scenario->arena;
    struct text_list texts = text_split(arena, tiers, '|');
    struct doc conf = DOC_EMPTY_MAP;
    struct buffer yaml = {0};
    struct error error;

    doc_add(arena, &conf, "actions", doc_of_text(actions));
    ARRAY_EACH (text, &texts) {
        const char *list = arena_printf(arena, "[%s]", *text);
        struct doc *tier = doc_push(arena, doc_open(arena, &conf, "tiers"), DOC_EMPTY_MAP);
        struct doc *plugins = doc_open(arena, tier, "plugins");

        CHECK_OK(yaml_parse(arena, "tiers", (struct bytes){list, strlen(list)}, plugins, &error),
                 error);
        for (uint32_t i = 0; i < plugins->count; i++)
            if (plugins->items[i].type == DOC_STRING)
                doc_add(arena, &plugins->items[i], "name", plugins->items[i]);
    }
    yaml_write(&yaml, &conf);

    const char *copy = arena_copy_text(arena, buffer_text(&yaml));
    buffer_deinit(&yaml);
    return copy;
}

void given_conf(struct scenario *scenario, const char *policy, const char *yaml)
{
    const struct config_record *current = core_status(scenario->core).config;
    struct conf_file file = {policy ? policy : "", .text = yaml};
    struct finding_list findings = {0};
    struct config_record config = {0};
    struct arena *arena = &scenario->arena;
    struct error error;
    bool replaced = false;

    CHECK_OK(yaml_parse(arena, "conf", (struct bytes){yaml, strlen(yaml)}, &file.document, &error),
             error);
    conf_check(arena, &file.document, &findings);
    ARRAY_EACH (finding, &findings)
        ck_assert_msg(finding->severity == SEVERITY_ADVICE, "%s", finding->message);
    for (uint32_t i = 0; current && i < current->files.count; i++) {
        bool same = text_equal(current->files.items[i].name, file.name);

        ARENA_PUSH(arena, &config.files, same ? file : current->files.items[i]);
        replaced |= same;
    }
    if (!replaced)
        ARENA_PUSH(arena, &config.files, file);
    scenario_apply(scenario, (struct record){RECORD_CONFIG, .config = config});
}

struct scenario *scenario_create(const char *actions, const char *tiers)
{
    struct scenario *scenario = NEW(struct scenario);

    scenario->core = core_create();
    scenario->now_ms = SCENARIO_START_MS;
    given_settings(scenario, settings_default());
    given_conf(scenario, NULL, scenario_conf(scenario, actions, tiers));
    given_queue(scenario, "root", "reclaimable: false");
    given_queue(scenario, "default", "");
    return scenario;
}

void scenario_destroy(struct scenario *scenario)
{
    drop_writes(scenario);
    core_destroy(scenario->core);
    arena_deinit(&scenario->arena);
    free(scenario);
}

void when_time_passes(struct scenario *scenario, int64_t duration_ms)
{
    scenario->now_ms += duration_ms;
}

static void keep_write(void *context, struct write *write)
{
    ARRAY_PUSH(&((struct scenario *)context)->writes, write);
}

static void load_part(void *core, const struct record *part)
{
    struct arena arena = {0};
    struct record copy = record_copy(&arena, part);
    struct error error;

    CHECK_OK(core_apply(core, &copy, &error), error);
    arena_deinit(&arena);
}

struct core *scenario_reload(struct scenario *scenario)
{
    struct core *loaded = core_create();

    core_checkpoint(scenario->core, scenario->now_ms, load_part, loaded);
    return loaded;
}

static void expect_same_verdict(struct core *core, struct cycle_request request, struct bytes warm,
                                const char *how)
{
    struct buffer again = {0};

    core_decide(core, &request, &again);
    ck_assert_msg(bytes_equal(buffer_bytes(&again), warm), "the cycle decides otherwise %s", how);
    buffer_deinit(&again);
}

void when_cycle_runs(struct scenario *scenario)
{
    struct cycle_request request = {scenario->now_ms, scenario->extender_client,
                                    .observer = scenario->observer};
    struct buffer packed = {0};
    struct record outcome;
    struct error error;

    if (core_settle(scenario->core, scenario->now_ms, false, &scenario->arena, &outcome))
        scenario_apply(scenario, outcome);

    uint64_t before = model_print(scenario->core);
    core_decide(scenario->core, &request, &packed);
    ck_assert_msg(model_print(scenario->core) == before,
                  "the cycle has left its mark on the model");

    struct bytes verdict = {arena_copy(&scenario->arena, packed.data, packed.size), packed.size};
    buffer_deinit(&packed);
    CHECK_OK(verdict_unpack(&scenario->arena, verdict, &scenario->verdict, &error), error);
    request = (struct cycle_request){scenario->now_ms, .answers = &scenario->verdict.answers};

    struct core *cold = scenario_reload(scenario);
    expect_same_verdict(cold, request, verdict, "from a checkpoint");
    request.plain = true;
    expect_same_verdict(cold, request, verdict, "when evaluated plainly");
    core_destroy(cold);
    scenario_apply(scenario, (struct record){RECORD_CYCLE, .cycle = {.verdict = verdict}});
    core_take_writes(scenario->core, WRITES_ALL, keep_write, scenario);
}

void when_reports_are_taken(struct scenario *scenario)
{
    core_take_reports(scenario->core, scenario->now_ms, keep_write, scenario);
}

void when_writes_land(struct scenario *scenario)
{
    /* An eviction is handed over only when its claimant's nomination has landed. */
    for (bool nominated = true; nominated;) {
        nominated = false;
        ARRAY_EACH (write, &scenario->writes) {
            when_write_lands(scenario, *write);
            nominated |= doc_path(&(*write)->changes, "status.nominatedNodeName") != NULL;
        }
        drop_writes(scenario);
        if (nominated)
            core_take_writes(scenario->core, WRITES_ALL, keep_write, scenario);
    }
}

static void describe(struct buffer *out, const struct decision *decision)
{
    buffer_printf(out, "%s %s", DECISION_TYPE_NAMES[decision->type], decision->name);
    if (decision->type == DECISION_BIND || decision->type == DECISION_PIPELINE)
        buffer_printf(out, " %s %s", decision->type == DECISION_BIND ? "to" : "on", decision->node);
    else if (*decision->beneficiary)
        buffer_printf(out, " for %s", strchr(decision->beneficiary, '/') + 1);
    else if (decision->type == DECISION_PHASE)
        buffer_printf(out, " %s", PHASE_NAMES[decision->phase]);
    else if (decision->type == DECISION_UNSCHEDULABLE)
        buffer_printf(out, ": %s", REASON_NAMES[decision->reason.code]);
    buffer_append_text(out, "\n");
}

static const char *finish(struct scenario *scenario, struct buffer *text)
{
    const char *copy = arena_copy_text(&scenario->arena, buffer_text(text));

    buffer_deinit(text);
    return copy;
}

const char *scenario_decisions(struct scenario *scenario, const char *types)
{
    struct text_list wanted = text_split(&scenario->arena, types, ' ');
    struct buffer text = {0};

    ARRAY_EACH (decision, &scenario->verdict.decisions)
        if (text_list_has(&wanted, DECISION_TYPE_NAMES[decision->type]))
            describe(&text, decision);
    return finish(scenario, &text);
}

const char *scenario_reason(struct scenario *scenario, const char *group)
{
    const struct stored *stored =
        (const struct stored *)core_find(scenario->core, KIND_POD_GROUP, "default", group);
    struct buffer text = {0};

    ck_assert_msg(stored, "there is no PodGroup %s", group);
    if (stored->job->wait_reason) {
        buffer_printf(&text, "%s: ", REASON_NAMES[stored->job->wait_reason->reason.code]);
        reason_describe(&text, &stored->job->wait_reason->reason);
    }
    return finish(scenario, &text);
}

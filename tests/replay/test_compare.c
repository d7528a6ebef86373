#include "conf/json.h"
#include "conf/scheduler_conf.h"
#include "core/base/text.h"
#include "tests/replay/story.h"

static void start_shadow(struct story *story)
{
    struct settings settings = settings_default();

    settings.dry_run = true;
    story_record(story,
                 (struct record){.type = RECORD_START,
                                 .start = {"test", "one", "cluster", RULES_REVISION, settings}});
    story_record(story, (struct record){.type = RECORD_LEADER, .leader = {true, .holder = "one"}});
}

static void record_conf(struct story *story, const char *text)
{
    struct scheduler_conf conf;

    scheduler_conf_of_text(&conf, "conf", text);
    ck_assert_str_eq(conf.record.rejection, "");
    story_record(story, (struct record){.type = RECORD_CONFIG, .config = conf.record});
    scheduler_conf_deinit(&conf);
}

/* Two nodes of four cores, and the group "job". */
static struct story *shadow_story(void)
{
    struct story *story = story_create(RULES_REVISION);

    start_shadow(story);
    record_conf(story,
                "{actions: 'enqueue, allocate, preempt', tiers: [{plugins: [{name: priority},"
                " {name: gang}, {name: proportion}, {name: predicates}, {name: binpack}]}]}");
    story_node(story, "n1", 4);
    story_node(story, "n2", 4);
    story_group(story, "job", "a");
    story_record(story, (struct record){.type = RECORD_SYNCED});
    story_checkpoint(story);
    story_prune(story);
    return story;
}

static void real_bind(struct story *story, const char *pod, const char *group, int cores,
                      const char *node)
{
    story_pod(story, pod, group, cores, "", "Pending");
    story_pod(story, pod, group, cores, node, "Pending");
    story_pod(story, pod, group, cores, node, "Running");
}

static void real_group(struct story *story, const char *name, const char *spec, const char *phase)
{
    story_put(story, KIND_POD_GROUP, name, "{spec: {minMember: 1, %s}, status: {phase: %s}}", spec,
              phase);
}

static const char *output_of(struct story *story, const char *line)
{
    const char *output;

    story_commit(story);
    ck_assert_int_eq(story_command(story, line, &output), 0);
    return output;
}

static struct doc compared(struct story *story, const char *line)
{
    const char *output = output_of(story, line);
    struct error error;
    struct doc result;

    CHECK_OK(json_parse(&story->arena, "output", (struct bytes){output, strlen(output)}, &result,
                        &error),
             error);
    return result;
}

/* One line for each act, with those of these fields that it has. */
static const char *acts_of(struct story *story)
{
    const struct text_list fields = text_split(
        &story->arena, "type,pod,podgroup,class,cause,filter,tephra_node,score,tephra_score", ',');
    struct doc result = compared(story, "compare --all -o json");
    const char *text = "";

    DOC_EACH_ITEM (act, doc_get(&result, "acts")) {
        ARRAY_EACH (field, &fields) {
            const struct doc *value = doc_get(act, *field);

            if (doc_is(value, DOC_STRING))
                text = arena_printf(&story->arena, "%s%s ", text, value->text);
            else if (value)
                text = arena_printf(&story->arena, "%s%.0f ", text, doc_real(value, 0));
        }
        DOC_EACH_ITEM (victim, doc_get(act, "tephra_victims"))
            text = arena_printf(&story->arena, "%s%s ", text, doc_text(victim));
        text = arena_printf(&story->arena, "%.*s\n", (int)strlen(text) - 1, text);
    }
    return text;
}

TEST(each_bind_is_judged_against_the_state_just_before_it)
{
    struct story *story = shadow_story();

    real_bind(story, "first", "job", 1, "n2");
    real_bind(story, "second", "job", 1, "n2");
    real_bind(story, "third", "job", 1, "n1");
    real_bind(story, "large", "job", 3, "n2");
    story_put(story, KIND_NODE, "n3",
              "{spec: {taints: [{key: broken, effect: NoSchedule}]},"
              " status: {allocatable: {cpu: 4, memory: 1Ti, nvidia.com/gpu: 8, pods: 110}}}");
    real_bind(story, "bold", "job", 1, "n3");
    ck_assert_str_eq(acts_of(story), "bind first tied score n1 13 13\n"
                                     "bind second agreed n2 25 25\n"
                                     "bind third differed score n2 13 38\n"
                                     "bind large differed filter room n1\n"
                                     "bind bold differed filter taints n1\n");

    const char *text = output_of(story, "compare");
    ck_assert_ptr_nonnull(strstr(text, "room: the node has too little cpu; tephra chooses n1"));
    ck_assert_ptr_nonnull(strstr(text, "it scores 12.5488, and n2 scores 37.6465"));
    ck_assert_ptr_null(strstr(text, "ml/second"));
    story_destroy(story);
}

TEST(a_bind_that_cannot_be_judged_is_counted_as_unknown)
{
    struct story *story = shadow_story();

    real_bind(story, "early", "unseen", 1, "n1");
    real_bind(story, "lost", "job", 1, "n9");
    story_pod(story, "preset", "job", 1, "n1", "Pending");
    story_put(story, KIND_POD, "foreign", "spec: {schedulerName: other}");
    story_put(story, KIND_POD, "foreign", "spec: {schedulerName: other, nodeName: n1}");
    story_pod(story, "missed", "job", 1, "", "Pending");
    start_shadow(story);
    story_pod(story, "missed", "job", 1, "n1", "Running");
    ck_assert_str_eq(acts_of(story), "bind early unknown not-seen\n"
                                     "bind lost unknown not-seen\n"
                                     "bind missed unknown not-watched\n");
    story_destroy(story);
}

TEST(a_bind_that_depends_on_an_extender_is_unknown)
{
    struct story *story = shadow_story();

    record_conf(story, "{actions: allocate, tiers: [{plugins: [{name: extender, arguments:"
                       " {extender.urlPrefix: 'http://127.0.0.1', extender.predicateVerb: p}}]}]}");
    real_bind(story, "pod", "job", 1, "n1");
    ck_assert_str_eq(acts_of(story), "bind pod unknown extender\n");
    story_destroy(story);
}

TEST(an_admission_is_judged_once_at_its_first_sign)
{
    struct story *story = shadow_story();

    real_group(story, "huge", "queue: a, minResources: {cpu: 99}", "Pending");
    real_group(story, "huge", "queue: a, minResources: {cpu: 99}", "Inqueue");
    real_group(story, "quick", "queue: b, minResources: {cpu: 4}", "Pending");
    real_bind(story, "pod", "quick", 4, "n1");
    real_group(story, "quick", "queue: b, minResources: {cpu: 4}", "Running");
    ck_assert_str_eq(acts_of(story), "admission huge differed queue-quota\n"
                                     "admission quick agreed\n"
                                     "bind pod agreed n1 50 50\n");
    story_destroy(story);
}

static void real_eviction(struct story *story, const char *pod, int cores, const char *node)
{
    story_put(story, KIND_POD, pod,
              "{metadata: {annotations: {scheduling.k8s.io/group-name: job}},"
              " spec: {schedulerName: volcano, nodeName: %s, containers: [{name: main,"
              " resources: {requests: {cpu: %d, memory: %dGi, nvidia.com/gpu: 1}}}]},"
              " status: {phase: Running, conditions: [{type: DisruptionTarget, status: 'True',"
              " reason: PreemptionByScheduler}]}}",
              node, cores, cores);
}

TEST(a_victim_agrees_ties_with_its_like_or_differs)
{
    struct story *story = shadow_story();

    story_pod(story, "p1", "job", 2, "n1", "Running");
    story_pod(story, "p2", "job", 2, "n1", "Running");
    story_pod(story, "p3", "job", 3, "n2", "Running");
    story_pod(story, "p4", "job", 1, "n2", "Running");
    real_eviction(story, "p4", 1, "n2");
    story_put(story, KIND_PRIORITY_CLASS, "high", "value: 9");
    real_group(story, "urgent", "queue: a, priorityClassName: high", "Inqueue");
    story_pod(story, "claimant", "urgent", 2, "", "Pending");
    real_eviction(story, "p3", 3, "n2");
    real_eviction(story, "p1", 2, "n1");
    real_eviction(story, "p2", 2, "n1");
    ck_assert_str_eq(acts_of(story), "eviction p4 differed no-victims\n"
                                     "eviction p3 differed other-victims ml/p2\n"
                                     "eviction p1 tied like-victim ml/p2\n"
                                     "eviction p2 agreed\n");
    story_destroy(story);
}

TEST(the_totals_cover_a_time_range_and_what_is_still_proposed)
{
    struct story *story = shadow_story();

    for (int i = 0; i < 3; i++) {
        real_bind(story, arena_printf(&story->arena, "p%d", i), "job", 1, "n1");
        story_pod(story, "left", "job", 1, "", "Pending");
        story->now_ms += HOUR_MS;
    }

    struct doc result = compared(
        story, "compare -o json --since 2026-01-01T01:00:00Z --until 2026-01-01T02:00:00Z");
    ck_assert_int_eq(doc_integer(doc_path(&result, "binds.total"), -1), 1);
    ck_assert_int_eq(doc_integer(doc_path(&result, "binds.agreed"), -1), 1);
    ck_assert_int_eq(doc_integer(doc_path(&result, "binds.still_proposed"), -1), 1);
    ck_assert_int_eq(doc_count(doc_get(&result, "acts")), 0);
    story_destroy(story);
}

TEST_EACH(tephras_own_binds_agree_in_whatever_order_they_land, 6)
{
    static const char *const orders[] = {"01234", "43210", "24130", "30412", "41302", "13024"};
    struct story *story = shadow_story();

    for (int pod = 0; pod < 5; pod++)
        story_pod(story, arena_printf(&story->arena, "p%d", pod), "job", 1 + pod % 2, "",
                  "Pending");

    struct verdict verdict = story_decide(story);
    struct decision_list binds = {0};

    ARRAY_EACH (decision, &verdict.decisions)
        if (decision->type == DECISION_BIND)
            ARENA_PUSH(&story->arena, &binds, *decision);
    ck_assert_uint_eq(binds.count, 5);
    story_cycle(story, verdict);
    for (const char *next = orders[_i]; *next; next++) {
        const struct decision *bind = &binds.items[*next - '0'];

        story_pod(story, bind->name, "job", 1 + (bind->name[1] - '0') % 2, bind->node, "Pending");
    }

    const struct doc result = compared(story, "compare -o json");

    ck_assert_int_eq(doc_integer(doc_path(&result, "binds.agreed"), 0), 5);
    story_destroy(story);
}

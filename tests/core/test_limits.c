/* Objects past a limit are set aside, say why, and harm only themselves. */
#include "core/base/text.h"
#include "core/model/limits.h"
#include "core/state/state.h"
#include "tests/support/scenario.h"

#define CHECK_HAS(text, part) ck_assert_msg(strstr(text, part), "\"%s\" lacks \"%s\"", text, part)
#define TIERS "priority, gang | overcommit, predicates, proportion, nodeorder"
#define REQUIRED "requiredDuringSchedulingIgnoredDuringExecution"

/* `count` copies of `item`, joined by commas, in which each # is the copy's number from `first`. */
static const char *numbered(struct scenario *scenario, const char *item, int first, int count)
{
    struct buffer text = {0};

    for (int i = first; i < first + count; i++) {
        buffer_append_text(&text, i > first ? ", " : "");
        for (const char *at = item; *at; at++)
            if (*at == '#')
                buffer_printf(&text, "%d", i);
            else
                buffer_append(&text, at, 1);
    }

    const char *copy = arena_copy_text(&scenario->arena, buffer_text(&text));
    buffer_deinit(&text);
    return copy;
}

static const char *names(struct scenario *scenario, int first, int count)
{
    return arena_printf(&scenario->arena, "cpu: 1, %s",
                        numbered(scenario, "example.com/r#: 1", first, count));
}

static const char *fault_of(struct scenario *scenario, enum kind kind, const char *name)
{
    const char *fault = core_find(scenario->core, kind, "default", name)->fault;

    return fault ? fault : "";
}

static uint32_t dimension_count(const struct scenario *scenario)
{
    return scenario->core->model.dimensions.names.count;
}

static const struct {
    enum kind kind;
    int most;
    const char *before, *item, *after;
    const char *fault;
} FIELDS[] = {
    {KIND_POD, 1023, "metadata: {labels: {", "k#: v", "}}", "metadata.labels has 1025 entries"},
    {KIND_POD, 256, "spec: {initContainers: [", "{name: c#}", "]}",
     "spec.initContainers has 257 entries"},
    {KIND_POD, 256, "spec: {containers: [{name: c, ports: [", "{hostPort: 1#}", "]}]}",
     "spec.containers has 257 host ports"},
    {KIND_POD, 256, "spec: {volumes: [", "{name: v#, image: {reference: i}}", "]}",
     "spec.volumes has 257 entries"},
    {KIND_POD, 256, "spec: {tolerations: [", "{key: k#}", "]}", "spec.tolerations has 257 entries"},
    {KIND_POD, 128, "spec: {nodeSelector: {", "k#: v", "}}", "spec.nodeSelector has 129 entries"},
    {KIND_POD, 16384,
     "spec: {affinity: {nodeAffinity: {" REQUIRED ": {nodeSelectorTerms: [{matchExpressions:"
     " [{key: k, operator: NotIn, values: [",
     "v#", "]}]}]}}}}", "spec.affinity.nodeAffinity has 16385 values"},
    {KIND_POD, 16, "spec: {affinity: {podAntiAffinity: {" REQUIRED ": [",
     "{topologyKey: k#, labelSelector: {matchLabels: {k#: v}}}", "]}}}",
     "spec.affinity.podAntiAffinity has 17 terms"},
    {KIND_POD, 128,
     "spec: {affinity: {podAffinity: {" REQUIRED
     ": [{topologyKey: k, labelSelector: {matchLabels: {",
     "k#: v", "}}}]}}}", "spec.affinity.podAffinity has 129 requirements"},
    {KIND_POD, 16, "spec: {topologySpreadConstraints: [", "{maxSkew: 1, topologyKey: k#}", "]}",
     "spec.topologySpreadConstraints has 17 entries"},
    {KIND_POD_GROUP, 1024, "spec: {minTaskMember: {", "r#: 0", "}}",
     "spec.minTaskMember has 1025 entries"},
    {KIND_POD_GROUP, 64, "spec: {subGroupPolicy: [", "{name: p#}", "]}",
     "spec.subGroupPolicy has 65 entries"},
    {KIND_POD_GROUP, 256, "spec: {minResources: {", "count/r#: 1", "}}",
     "spec.minResources has 257 entries"},
    {KIND_POD_GROUP, LIMIT_TEXT_BYTES / 3, "metadata: {annotations: {volcano.sh/x: '", "a", "xx'}}",
     "volcano.sh/x has a text over"},
};

TEST_EACH(one_entry_past_a_limit_sets_the_object_aside_and_nothing_else, COUNT_OF(FIELDS))
{
    const char *name = FIELDS[_i].kind == KIND_POD ? "odd-0" : "odd";

    for (int past = 0; past <= 1; past++) {
        struct scenario *scenario = scenario_create("enqueue, allocate, backfill", TIERS);
        const char *field = arena_printf(
            &scenario->arena, "%s%s%s", FIELDS[_i].before,
            numbered(scenario, FIELDS[_i].item, 0, FIELDS[_i].most + past), FIELDS[_i].after);

        given_node(scenario, "n1", "cpu: 4");
        given_gang(scenario, "odd", .members = 1, .each = "cpu: 1");
        given_change(scenario, FIELDS[_i].kind, name, field);
        given_gang(scenario, "plain", .members = 1, .each = "cpu: 1");
        when_cycle_runs(scenario);
        then_reason_is(scenario, "plain", "");
        if (past) {
            then_binds_are(scenario, "bind plain-0 to n1\n");
            ck_assert(text_starts_with(scenario_reason(scenario, "odd"), "invalid-object: "));
            CHECK_HAS(scenario_reason(scenario, "odd"), FIELDS[_i].fault);
        } else {
            ck_assert_str_eq(fault_of(scenario, FIELDS[_i].kind, name), "");
        }
        scenario_destroy(scenario);
    }
}

TEST(a_bound_pod_with_made_up_resources_takes_its_room_and_no_dimension)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", TIERS);

    given_node(scenario, "n1", "cpu: 4, nvidia.com/gpu: 1");
    given_gang(
        scenario, "odd", .members = 1, .on = "n1",
        .each = arena_printf(&scenario->arena, "%s, nvidia.com/gpu: 1", names(scenario, 0, 20000)));
    given_gang(scenario, "gpu", .members = 1, .each = "nvidia.com/gpu: 1");
    given_gang(scenario, "rest", .members = 1, .each = "cpu: 3");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind rest-0 to n1\n");
    ck_assert_str_eq(fault_of(scenario, KIND_POD, "odd-0"),
                     "it asks for example.com/r0, which no node or queue lists; it names more than "
                     "tephra's limit of 32 such resources");
    ck_assert_uint_eq(dimension_count(scenario), 4);
    scenario_destroy(scenario);
}

TEST(a_namespace_shares_one_limit_of_made_up_resources_in_whatever_order_they_came)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", TIERS);

    given_node(scenario, "n1", "cpu: 8");
    given_gang(scenario, "a", .members = 1, .each = names(scenario, 0, 20));
    when_cycle_runs(scenario);
    ck_assert_str_eq(fault_of(scenario, KIND_POD, "a-0"), "");
    ck_assert_uint_eq(dimension_count(scenario), 23);

    given_gang(scenario, "b", .members = 1, .each = names(scenario, 20, 20));
    given_gang(scenario, "plain", .members = 1, .each = "cpu: 1");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind plain-0 to n1\n");
    CHECK_HAS(scenario_reason(scenario, "a"), "its namespace names more than");
    CHECK_HAS(scenario_reason(scenario, "b"), "its namespace names more than");
    ck_assert_uint_eq(dimension_count(scenario), 3);

    given_node(scenario, "n2", names(scenario, 20, 20));
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind b-0 to n2\n");
    ck_assert_str_eq(fault_of(scenario, KIND_POD, "a-0"), "");

    when_deleted(scenario, KIND_NODE, "n2");
    when_cycle_runs(scenario);
    CHECK_HAS(fault_of(scenario, KIND_POD, "a-0"), "its namespace names more than");

    when_deleted(scenario, KIND_POD, "b-0");
    when_cycle_runs(scenario);
    ck_assert_str_eq(fault_of(scenario, KIND_POD, "a-0"), "");
    when_deleted(scenario, KIND_POD, "a-0");
    when_cycle_runs(scenario);
    ck_assert_uint_eq(dimension_count(scenario), 3);
    scenario_destroy(scenario);
}

TEST(names_that_come_and_go_leave_nothing_behind)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", TIERS);
    size_t interned = 0;

    given_node(scenario, "n1", "cpu: 8");
    given_gang(scenario, "job", .members = 1, .each = "cpu: 1", .on = "n1");
    for (int i = 0; i < 20; i++) {
        given(scenario,
              "{kind: Pod, metadata: {name: p, annotations: {scheduling.k8s.io/group-name: job,"
              " volcano.sh/task-spec: role%d}}, spec: {schedulerName: volcano, %s containers:"
              " [{name: c, resources: {requests: {%s}}}]}, status: {phase: Pending}}",
              i, i % 2 ? "nodeName: n1," : "", names(scenario, 10 * i, 10));
        when_cycle_runs(scenario);
        when_deleted(scenario, KIND_POD, "p");
        when_cycle_runs(scenario);
        ck_assert_uint_eq(dimension_count(scenario), 3);
        if (i == 1)
            interned = scenario->core->model.pool.things.count;
    }
    ck_assert_uint_eq(scenario->core->model.pool.things.count, interned);
    scenario_destroy(scenario);
}

TEST(the_owner_of_any_object_that_is_set_aside_gets_one_event)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", TIERS);
    int events = 0;

    given(scenario, "{kind: Service, metadata: {name: wide}, spec: {selector: {%s}}}",
          numbered(scenario, "k#: v", 0, 129));
    for (int i = 0; i < 2; i++) {
        when_cycle_runs(scenario);
        when_reports_are_taken(scenario);
    }
    ARRAY_EACH (write, &scenario->writes)
        if ((*write)->kind == KIND_SERVICE) {
            ck_assert_str_eq((*write)->notice.reason, "SetAside");
            ck_assert_str_eq((*write)->notice.message,
                             "spec.selector has 129 entries, and tephra's limit is 128");
            events++;
        }
    ck_assert_int_eq(events, 1);
    scenario_destroy(scenario);
}

TEST(selectors_with_more_keys_than_there_are_indexes_still_find_their_pods)
{
    struct scenario *scenario = scenario_create("allocate", TIERS);

    given_node(scenario, "n1", "cpu: 8");
    given_node(scenario, "n2", "cpu: 8");
    given_gang(scenario, "there", .members = 1, .each = "cpu: 1", .on = "n2",
               .pod = arena_printf(&scenario->arena, "metadata: {labels: {%s}}",
                                   numbered(scenario, "k#: v", 0, 100)));
    for (int i = 0; i < 2; i++) {
        const char *pod = arena_printf(&scenario->arena,
                                       "spec: {affinity: {podAffinity: {" REQUIRED
                                       ": [{topologyKey: kubernetes.io/hostname,"
                                       " labelSelector: {matchLabels: {%s}}}]}}}",
                                       numbered(scenario, "k#: v", 50 * i, 50));

        given_gang(scenario, i ? "b" : "a", .members = 1, .each = "cpu: 1", .pod = pod);
    }
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind a-0 to n2\nbind b-0 to n2\n");
    scenario_destroy(scenario);
}

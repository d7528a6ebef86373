#include "core/base/text.h"
#include "tests/core/plugins/volume_checks.h"

#define SELECTS(node) "metadata: {annotations: {" SELECTED_NODE_ANNOTATION ": " node "}}"

/* The writes that have not landed, but for statuses: "pv for data", "data on a1", "bind web-0". */
static const char *writes_of(struct scenario *scenario)
{
    struct arena *arena = &scenario->arena;
    struct text_list lines = {0};
    const char *text = "";

    ARRAY_EACH (entry, &scenario->writes) {
        const struct write *write = *entry;
        const struct doc *annotations = doc_path(&write->changes, "metadata.annotations");

        if (write->type == WRITE_BIND)
            ARENA_PUSH(arena, &lines, arena_printf(arena, "bind %s", write->name));
        else if (write->kind == KIND_VOLUME)
            ARENA_PUSH(arena, &lines,
                       arena_printf(arena, "%s for %s", write->name,
                                    doc_text(doc_path(&write->changes, "spec.claimRef.name"))));
        else if (write->kind == KIND_VOLUME_CLAIM)
            ARENA_PUSH(arena, &lines,
                       arena_printf(arena, "%s on %s", write->name,
                                    doc_text(doc_get(annotations, SELECTED_NODE_ANNOTATION))));
    }
    ARRAY_SORT(&lines, text_list_order);
    ARRAY_EACH (line, &lines)
        text = arena_printf(arena, "%s%s%s", text, *text ? ", " : "", *line);
    return text;
}

static void then_cycle_writes(struct scenario *scenario, const char *expected)
{
    when_cycle_runs(scenario);
    ck_assert_str_eq(writes_of(scenario), expected);
    when_writes_land(scenario);
}

/* The failures that settling would now record, as "COUNT: MESSAGE". */
static const char *failures_of(struct scenario *scenario)
{
    const char *text = "";
    struct record record;

    if (core_settle(scenario->core, scenario->now_ms, false, &scenario->arena, &record))
        ARRAY_EACH (closure, &record.outcome.closures)
            if (closure->outcome == OUTCOME_FAILED)
                text = arena_printf(&scenario->arena, "%s%d: %s", text, (int)closure->count,
                                    closure->message);
    return text;
}

/* train-0 mounts the claim `data`, train-1 nothing, and the two fill a1 and a2. */
static struct scenario *train_scenario(const char *class)
{
    struct scenario *scenario = storage_scenario("volumebinding.bindTimeoutSeconds: 30");

    given_claim(scenario, "data", class, "");
    given_gang(scenario, "train", .members = 2, .each = "cpu: 8");
    given_change(scenario, KIND_POD, "train-0", MOUNTS(MOUNT("data")));
    return scenario;
}

static void when_provisioned(struct scenario *scenario, const char *volume)
{
    given_volume(scenario, "made", volume);
    when_claim_is_bound(scenario, "data", "made");
}

TEST(a_gang_is_held_whole_until_its_claim_is_bound_while_others_go_on)
{
    struct scenario *scenario = train_scenario("cloud");

    given_gang(scenario, "web", .members = 1, .each = "cpu: 1");
    then_cycle_writes(scenario, "bind web-0, data on a1");
    then_binds_are(scenario, "bind train-0 to a1\nbind train-1 to a2\nbind web-0 to b1\n");
    ck_assert_int_eq(core_settle_due_ms(scenario->core), SCENARIO_START_MS + 30 * SECOND_MS);
    given_gang(scenario, "train", .members = 3, .minimum = 2, .each = "cpu: 8",
               .group = "status: {phase: Running}");
    given_change(scenario, KIND_POD, "train-0", MOUNTS(MOUNT("data")));
    then_cycle_writes(scenario, "");
    then_binds_are(scenario, "bind train-2 to x1\n");
    when_provisioned(scenario, "");
    then_cycle_writes(scenario, "bind train-0, bind train-1, bind train-2");
    ck_assert_int_eq(core_settle_due_ms(scenario->core), TIME_NEVER);
    scenario_destroy(scenario);
}

TEST(the_smallest_volume_is_taken_and_no_other_pod_gets_it)
{
    struct scenario *scenario = train_scenario("local");

    given_volume(scenario, "large", "spec: {capacity: {storage: 1Ti}}");
    given_volume(scenario, "small-2", "");
    given_volume(scenario, "small-1", "");
    given_claim(scenario, "logs", "local", "");
    given_gang(scenario, "web", .members = 1, .each = "cpu: 1", .pod = MOUNTS(MOUNT("logs")));
    when_cycle_runs(scenario);
    ck_assert_str_eq(writes_of(scenario), "small-1 for data, small-2 for logs");

    /* Those writes are still on their way. */
    given_claim(scenario, "cache", "local", "");
    given_gang(scenario, "late", .members = 1, .each = "cpu: 1", .pod = MOUNTS(MOUNT("cache")));
    then_cycle_writes(scenario, "large for cache, small-1 for data, small-2 for logs");

    struct doc volume = scenario_object(scenario, KIND_VOLUME, "large");
    ck_assert_ptr_nonnull(
        doc_get(doc_path(&volume, "metadata.annotations"), "pv.kubernetes.io/bound-by-controller"));
    scenario_destroy(scenario);
}

TEST(a_gang_that_is_rolled_back_gives_its_volume_up)
{
    struct scenario *scenario = storage_scenario("");

    given_volume(scenario, "pv", "");
    given_claim(scenario, "data", "local", "");
    given_claim(scenario, "logs", "local", "");
    given_gang(scenario, "huge", .members = 5, .each = "cpu: 8", .pod = MOUNTS(MOUNT("data")));
    given_gang(scenario, "web", .members = 1, .each = "cpu: 1", .pod = MOUNTS(MOUNT("logs")));
    then_cycle_writes(scenario, "pv for logs");
    scenario_destroy(scenario);
}

TEST(pods_that_share_a_claim_share_its_volume)
{
    struct scenario *scenario = storage_scenario("");

    given_volume(scenario, "near", "spec: {" ONLY_ON(ZONE, "a") "}");
    given_volume(scenario, "other", "");
    given_claim(scenario, "data", "local", "");
    given_gang(scenario, "train", .members = 3, .minimum = 2, .each = "cpu: 8",
               .pod = MOUNTS(MOUNT("data")));
    then_cycle_writes(scenario, "near for data");
    then_binds_are(scenario, "bind train-0 to a1\nbind train-1 to a2\n");
    scenario_destroy(scenario);
}

TEST(after_the_timeout_the_room_goes_to_others_until_the_volume_arrives)
{
    struct scenario *scenario = train_scenario("cloud");

    then_cycle_writes(scenario, "data on a1");
    given_gang(scenario, "web", .members = 3, .each = "cpu: 8");
    when_time_passes(scenario, 29 * SECOND_MS);
    then_cycle_writes(scenario, "");
    when_time_passes(scenario, SECOND_MS);
    ck_assert_str_eq(failures_of(scenario), "2: volume: claim data was not bound in time");
    then_cycle_writes(scenario, "bind web-0, bind web-1, bind web-2");
    then_reason_is(scenario, "train",
                   "volume: a volume is not ready (claim data): it was not bound within "
                   "volumebinding.bindTimeoutSeconds (room for 0 of 2 members)");
    when_deleted(scenario, KIND_POD, "web-0");
    when_restarted(scenario);
    when_time_passes(scenario, DAY_MS);
    then_cycle_writes(scenario, "");
    when_provisioned(scenario, "");
    then_cycle_writes(scenario, "bind train-0, bind train-1");
    ck_assert_uint_eq(doc_count(&scenario->verdict.memory), 1); /* The wait is forgotten. */
    scenario_destroy(scenario);
}

TEST(an_order_that_never_landed_is_given_again_after_a_pause)
{
    struct scenario *scenario = train_scenario("cloud");

    when_cycle_runs(scenario);
    when_cycle_runs(scenario);
    when_time_passes(scenario, 30 * SECOND_MS);
    when_cycle_runs(scenario);
    then_binds_are(scenario, "");
    ck_assert_int_eq(scenario->verdict.deadline_ms, SCENARIO_START_MS + 90 * SECOND_MS);
    when_time_passes(scenario, MINUTE_MS);
    when_cycle_runs(scenario);
    ck_assert_str_eq(writes_of(scenario), "data on a1, data on a1");
    scenario_destroy(scenario);
}

TEST(a_provisioner_that_refuses_the_node_has_the_gang_placed_again)
{
    struct scenario *scenario = train_scenario("cloud");

    then_cycle_writes(scenario, "data on a1");
    given_claim(scenario, "data", "cloud", "");
    given_change(scenario, KIND_NODE, "a1", "spec: {unschedulable: true}");
    ck_assert_int_eq(core_settle_due_ms(scenario->core), 0);
    ck_assert_str_eq(failures_of(scenario), "2: volume: claim data was refused by its provisioner");
    then_cycle_writes(scenario, "data on a2");
    scenario_destroy(scenario);
}

static const struct {
    enum kind kind;
    const char *name;
    const char *change; /* NULL: it is deleted. */
    const char *failure;
} MISHAPS[] = {
    {KIND_VOLUME_CLAIM, "data", NULL, "2: volume: claim data was deleted"},
    {KIND_VOLUME, "pv", NULL, "2: volume: claim data lost the volume that was chosen for it"},
    {KIND_VOLUME, "pv", "spec: {claimRef: {namespace: default, name: rival}}",
     "2: volume: claim data lost the volume that was chosen for it"},
    {KIND_NODE, "a2", NULL,
     "2: volume: node a2 was deleted while the group waited for its volumes"},
    {KIND_POD, "train-0", NULL,
     "1: volume: group default/train lost a pod while it waited for its volumes"},
};

TEST_EACH(a_mishap_fails_all_the_waiting_binds_and_sends_none, COUNT_OF(MISHAPS))
{
    struct scenario *scenario = train_scenario("local");

    given_volume(scenario, "pv", "");
    when_cycle_runs(scenario);
    if (MISHAPS[_i].change)
        given_change(scenario, MISHAPS[_i].kind, MISHAPS[_i].name, MISHAPS[_i].change);
    else
        when_deleted(scenario, MISHAPS[_i].kind, MISHAPS[_i].name);
    ck_assert_str_eq(failures_of(scenario), MISHAPS[_i].failure);
    when_cycle_runs(scenario);
    ck_assert_ptr_null(strstr(writes_of(scenario), "bind"));
    scenario_destroy(scenario);
}

TEST(a_volume_made_elsewhere_moves_the_gang)
{
    struct scenario *scenario = train_scenario("cloud");

    then_cycle_writes(scenario, "data on a1");
    when_provisioned(scenario, "spec: {" ONLY_ON(ZONE, "b") "}");
    ck_assert_str_eq(failures_of(scenario),
                     "2: volume: claim data was bound to a volume that the node cannot reach");
    then_cycle_writes(scenario, "bind train-0, bind train-1");
    then_binds_are(scenario, "bind train-0 to b1\nbind train-1 to a1\n");
    scenario_destroy(scenario);
}

TEST(a_late_write_takes_nothing_from_whoever_came_first)
{
    struct scenario *scenario = train_scenario("local");

    given_volume(scenario, "pv", "");
    given_claim(scenario, "logs", "cloud", "");
    given_change(scenario, KIND_POD, "train-1", MOUNTS(MOUNT("logs")));
    when_cycle_runs(scenario);
    ck_assert_str_eq(writes_of(scenario), "logs on a2, pv for data");
    given_change(scenario, KIND_VOLUME, "pv",
                 "spec: {claimRef: {namespace: default, name: rival}}");
    given_change(scenario, KIND_VOLUME_CLAIM, "logs", SELECTS("x1"));
    when_writes_land(scenario);

    struct doc volume = scenario_object(scenario, KIND_VOLUME, "pv");
    struct doc claim = scenario_object(scenario, KIND_VOLUME_CLAIM, "logs");
    ck_assert_str_eq(doc_text(doc_path(&volume, "spec.claimRef.name")), "rival");
    ck_assert_str_eq(
        doc_text(doc_get(doc_path(&claim, "metadata.annotations"), SELECTED_NODE_ANNOTATION)),
        "x1");
    scenario_destroy(scenario);
}

TEST(after_a_restart_the_selected_node_leads_the_gang_back)
{
    struct scenario *scenario = train_scenario("cloud");

    given_change(scenario, KIND_NODE, "a1", "spec: {unschedulable: true}");
    then_cycle_writes(scenario, "data on a2");
    given_change(scenario, KIND_NODE, "a1", "spec: {unschedulable: false}");
    when_restarted(scenario);
    when_time_passes(scenario, settings_default().late_write_ms);
    then_cycle_writes(scenario, "");
    then_binds_are(scenario, "bind train-0 to a2\nbind train-1 to a1\n");
    when_provisioned(scenario, "");
    then_cycle_writes(scenario, "bind train-0, bind train-1");
    scenario_destroy(scenario);
}

TEST_EACH(a_core_loaded_from_a_checkpoint_goes_on_waiting, 2)
{
    struct scenario *scenario = train_scenario("cloud");

    then_cycle_writes(scenario, "data on a1");

    struct core *loaded = scenario_reload(scenario);
    core_destroy(scenario->core);
    scenario->core = loaded;
    if (_i) {
        when_time_passes(scenario, 30 * SECOND_MS);
        ck_assert_str_eq(failures_of(scenario), "2: volume: claim data was not bound in time");
    } else {
        then_cycle_writes(scenario, "");
        when_provisioned(scenario, "");
        then_cycle_writes(scenario, "bind train-0, bind train-1");
    }
    scenario_destroy(scenario);
}

TEST(a_scheduler_that_stops_abandons_the_binds_that_it_never_sent)
{
    struct scenario *scenario = train_scenario("cloud");
    struct record record;

    then_cycle_writes(scenario, "data on a1");
    ck_assert(core_settle(scenario->core, scenario->now_ms, true, &scenario->arena, &record));
    scenario_apply(scenario, record);
    ck_assert_uint_eq(core_status(scenario->core).open_intents, 0);
    scenario_destroy(scenario);
}

TEST(a_timeout_that_is_not_positive_is_reported)
{
    struct scenario *scenario = storage_scenario("");

    ck_assert_str_eq(
        probe_conf(scenario,
                   "{name: predicates, arguments: {volumebinding.bindTimeoutSeconds: 0}}"),
        "ignored: volumebinding.bindTimeoutSeconds must be positive, so it stays 600\n");
    scenario_destroy(scenario);
}

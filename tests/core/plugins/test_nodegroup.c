#include "tests/core/plugins/node_checks.h"

#define LIKES(lists) "nodeGroupAffinity: {" lists "}"
#define SHUNS(lists) "nodeGroupAntiAffinity: {" lists "}"
#define LAX "{name: nodegroup, arguments: {strict: false}}"
#define NONE "node-group! node-group! node-group! node-group!"

/* The groups are red (a1), green (a2) and blue (b1), and probe-0 is in the queue `team`. */
static struct scenario *grouped_scenario(const char *tiers, const char *affinity)
{
    struct scenario *scenario = zoned_scenario("enqueue, allocate", tiers);

    given_labels(scenario, "a1", "volcano.sh/nodegroup-name: red");
    given_labels(scenario, "a2", "volcano.sh/nodegroup-name: green");
    given_labels(scenario, "b1", "volcano.sh/nodegroup-name: blue");
    given_queue(scenario, "team",
                affinity ? arena_printf(&scenario->arena, "affinity: {%s}", affinity) : "");
    given_gang(scenario, "probe", .members = 1, .each = "cpu: 2", .queue = "team");
    return scenario;
}

static void given_limits(struct scenario *scenario, const char *json)
{
    given_change(
        scenario, KIND_QUEUE, "team",
        arena_printf(&scenario->arena,
                     "metadata: {annotations: {volcano.sh/nodegroup-resource-limits: '%s'}}",
                     json));
}

static const struct {
    const char *tiers;
    const char *affinity;
    const char *filters;
    const char *scores;
} RULES[] = {
    {"nodegroup", NULL, NONE, "0 0 0 0"},
    {LAX, NULL, "node-group! node-group! node-group! ok", "0 0 0 0"},
    {LAX, LIKES(HARD ": [red, green], " SOFT ": [green, blue]"), "ok ok ok node-group!",
     "100 150 50 0"},
    {"{name: nodegroup, arguments: {enablePreferredOrder: true}}", LIKES(SOFT ": [blue, red]"),
     "ok node-group! ok node-group!", "25 0 50 0"},
    {"nodegroup", LIKES(HARD ": [red, green]") ", " SHUNS(HARD ": [green, blue], " SOFT ": [blue]"),
     "ok node-group! ok node-group!", "100 100 -1 0"},
    {"nodegroup", SHUNS(HARD ": [red]"), NONE, "0 0 0 0"},
};

TEST_EACH(a_queues_lists_admit_and_score_groups, COUNT_OF(RULES))
{
    struct scenario *scenario = grouped_scenario(RULES[_i].tiers, RULES[_i].affinity);

    then_filters_say(scenario, "probe-0", RULES[_i].filters);
    then_scores_are(scenario, "probe-0", RULES[_i].scores);
    scenario_destroy(scenario);
}

TEST(with_hierarchy_a_queue_takes_its_nearest_ancestors_lists)
{
    struct scenario *scenario = grouped_scenario("nodegroup", NULL);

    given_queue(scenario, "root", "affinity: {" LIKES(HARD ": [red]") "}");
    given_queue(scenario, "division", "affinity: {" LIKES(HARD ": [blue]") "}");
    given_queue(scenario, "section", "parent: division");
    given_queue(scenario, "team", "parent: section");
    then_filters_say(scenario, "probe-0", NONE);
    given_conf(scenario, NULL,
               scenario_conf(scenario, "allocate", "{name: nodegroup, enableHierarchy: true}"));
    then_filters_say(scenario, "probe-0", "node-group! node-group! ok node-group!");
    given_queue(scenario, "section", "parent: team");
    then_filters_say(scenario, "probe-0", NONE);
    scenario_destroy(scenario);
}

TEST(a_limit_counts_running_pods_and_this_cycles_but_not_undone_ones)
{
    struct scenario *scenario =
        grouped_scenario("gang, nodegroup", LIKES(HARD ": [red, green], " SOFT ": [red]"));

    given_limits(scenario,
                 "{\"red\": {\"cpu\": \"4\", \"example.com/nic\": 1}, \"green\": {\"pods\": 2}}");
    given_gang(scenario, "old", .members = 1, .each = "cpu: 2", .queue = "team", .on = "a1");
    given_gang(scenario, "stranger", .members = 1, .each = "cpu: 2", .on = "a1");
    given_gang(scenario, "crowd", .members = 9, .each = "cpu: 1", .queue = "team");
    given_gang(scenario, "pair", .members = 2, .each = "cpu: 1", .queue = "team");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind pair-0 to a1\nbind pair-1 to a1\nbind probe-0 to a2\n");
    then_filters_say(scenario, "crowd-0", "node-group-limit! ok node-group! node-group!");
    scenario_destroy(scenario);
}

TEST(malformed_limits_bar_every_node)
{
    static const char *const limits[] = {"{", "{\"red\": 4}", "{\"red\": {\"cpu\": \"lots\"}}"};
    struct scenario *scenario = grouped_scenario("nodegroup", LIKES(HARD ": [red]"));

    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        given_limits(scenario, limits[i]);
        then_filters_say(scenario, "probe-0",
                         "node-group-limit! node-group-limit! node-group-limit! node-group-limit!");
    }
    scenario_destroy(scenario);
}

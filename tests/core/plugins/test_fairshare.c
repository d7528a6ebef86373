#include "tests/core/plugins/queue_checks.h"

#include "core/base/text.h"

#define WHOLE "nvidia.com/gpu: 8"

/* A team is a queue, or else a namespace of the default queue. */
static void given_job(struct scenario *scenario, const char *team, int number, bool by_queue)
{
    const char *namespace = by_queue ? "default" : team;

    given(
        scenario,
        "{kind: PodGroup, metadata: {name: %s%d, namespace: %s}, spec: {minMember: 1, queue: %s}}",
        team, number, namespace, by_queue ? team : "default");
    given(scenario,
          "{kind: Pod, metadata: {name: %s%d, namespace: %s,"
          "  annotations: {scheduling.k8s.io/group-name: %s%d}}, status: {phase: Pending},"
          " spec: {schedulerName: volcano, containers: [{resources: {requests: {" WHOLE "}}}]}}",
          team, number, namespace, team, number);
}

/* Returns the name of the pod that the cycle binds, having let it run for that long. */
static const char *when_one_job_runs(struct scenario *scenario, bool by_queue, int64_t red_ms,
                                     int64_t blue_ms)
{
    when_cycle_runs(scenario);
    if (!*decided_names(scenario, DECISION_BIND)) { /* Shares have jammed. */
        when_writes_land(scenario);
        when_time_passes(scenario, MINUTE_MS);
        when_cycle_runs(scenario);
    }

    const char *name = arena_copy_text(&scenario->arena, decided_names(scenario, DECISION_BIND));
    const char *team = text_starts_with(name, "red") ? "red" : "blue";
    struct time_text started = time_format(scenario->now_ms);

    ck_assert(*name && !strchr(name, ' '));
    when_writes_land(scenario);
    for (int ended = 0; ended < 2; ended++) {
        when_time_passes(scenario, !ended ? 0 : (*team == 'r' ? red_ms : blue_ms));
        given(scenario,
              "{kind: Pod, metadata: {name: %s, namespace: %s,"
              "  annotations: {scheduling.k8s.io/group-name: %s}},"
              " status: {phase: %s, startTime: '%s'}, spec: {schedulerName: volcano, nodeName: n1,"
              "  containers: [{resources: {requests: {" WHOLE "}}}]}}",
              name, by_queue ? "default" : team, name, ended ? "Succeeded" : "Running",
              started.text);
    }
    return team;
}

static const struct {
    const char *tiers;
    bool by_queue;
    const char *red;
    double share;
} CONTESTS[] = {
    {"fairshare, gang, drf", false, "", 0.5},
    {"fairshare, gang, effective-share | proportion", true, "", 0.5},
    {"gang, reservation, effective-share | proportion, fairshare", true, "", 0.5},
    {"gang | proportion, fairshare", true, "", 0.5},
    {"fairshare, gang | capacity", true, "weight: 3", 0.75},
};

TEST_EACH(two_teams_with_endless_jobs_share_the_time_across_restarts, COUNT_OF(CONTESTS))
{
    struct scenario *scenario = scenario_create("enqueue, allocate", CONTESTS[_i].tiers);
    const int64_t red_ms = 30 * MINUTE_MS;
    const int64_t blue_ms = 10 * MINUTE_MS;
    bool by_queue = CONTESTS[_i].by_queue;
    int64_t red_total_ms = 0;
    int64_t total_ms = 0;

    given_node(scenario, "n1", WHOLE);
    given_queue(scenario, "red", CONTESTS[_i].red);
    given_queue(scenario, "blue", "");
    given_job(scenario, "red", 0, by_queue);
    given_job(scenario, "blue", 0, by_queue);
    for (int round = 1; round <= 40; round++) {
        const char *team = when_one_job_runs(scenario, by_queue, red_ms, blue_ms);

        red_total_ms += *team == 'r' ? red_ms : 0;
        total_ms += *team == 'r' ? red_ms : blue_ms;
        given_job(scenario, team, round, by_queue);
        if (round % 3 == 0)
            when_restarted(scenario);
    }
    ck_assert_double_eq_tol((double)red_total_ms / (double)total_ms, CONTESTS[_i].share, 0.05);
    scenario_destroy(scenario);
}

TEST(deleting_the_group_before_its_pods_does_not_erase_their_usage)
{
    struct scenario *scenario = scenario_create("allocate", "fairshare");

    given_node(scenario, "n1", WHOLE);
    given_queue(scenario, "a", "");
    given_queue(scenario, "b", "");
    given_gang(scenario, "gone", .members = 1, .each = WHOLE, .on = "n1", .queue = "a",
               .pod = "status: {startTime: '2026-01-01T00:00:00Z'}");
    when_time_passes(scenario, HOUR_MS);
    when_deleted(scenario, KIND_POD_GROUP, "gone");
    when_deleted(scenario, KIND_POD, "gone-0");
    given_gang(scenario, "first", .members = 1, .each = WHOLE, .queue = "a");
    given_gang(scenario, "second", .members = 1, .each = WHOLE, .queue = "b");
    when_cycle_runs(scenario);
    then_names_are(scenario, BIND, "second-0");
    scenario_destroy(scenario);
}

TEST(the_gate_keeps_out_a_namespace_that_runs_its_share)
{
    struct scenario *scenario = scenario_create(
        "enqueue", "{name: fairshare, arguments: {fairshare.enableEnqueueGate: 'true',"
                   " fairshare.halfLifeMinutes: '60', fairshare.targetQueues: 'default, x'}}");

    given_node(scenario, "n1", "nvidia.com/gpu: 16");
    given_gang(scenario, "old", .members = 1, .each = WHOLE, .on = "n1");
    given_gang(scenario, "more", .members = 1, .each = WHOLE, .reserves = true);
    given_job(scenario, "red", 0, false);
    when_cycle_runs(scenario);
    then_names_are(scenario, ENQUEUE, "red0");
    scenario_destroy(scenario);
}

#include "tests/core/plugins/snapshot.h"

#define PDB .plugins = "{name: priority}, {name: pdb}", .node = "cpu: 2"
#define WEB "spec: {selector: {matchLabels: {app: web}}}, "

static void put_jobs(struct snapshot *cluster, const char *metadata)
{
    SNAPSHOT_JOB(cluster, "web", .running = 2, .pod_metadata = metadata);
    SNAPSHOT_JOB(cluster, "train", .each = "cpu: 2", .pending = 1, .urgent = true);
}

static const struct {
    const char *budget;
    const char *evicted;
} BUDGETS[] = {
    {WEB "status: {disruptionsAllowed: 2}", "web-1 web-0"},
    {WEB "status: {disruptionsAllowed: 1}", ""},
    {WEB "status: {disruptionsAllowed: 1, disruptedPods: {web-0: \"2026-01-01T00:00:00Z\"}}",
     "web-1 web-0"},
    {"spec: {selector: {matchLabels: {app: other}}}", "web-1 web-0"},
    {"spec: {selector: {}}", "web-1 web-0"},
};

TEST_EACH(victims_stay_within_the_budgets_that_cover_them, COUNT_OF(BUDGETS))
{
    struct snapshot *cluster = SNAPSHOT(.actions = "preempt", PDB);

    put_jobs(cluster, "labels: {app: web}");
    snapshot_put(cluster, KIND_DISRUPTION_BUDGET, "budget", "", BUDGETS[_i].budget);
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, EVICT, BUDGETS[_i].evicted);
    snapshot_destroy(cluster);
}

TEST(budgets_are_not_read_without_their_feature_gate)
{
    struct snapshot *cluster = SNAPSHOT(.actions = "preempt", PDB, .no_budgets = true);

    put_jobs(cluster, "labels: {app: web}");
    snapshot_put(cluster, KIND_DISRUPTION_BUDGET, "budget", "",
                 WEB "status: {disruptionsAllowed: 0}");
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, EVICT, "web-1 web-0");
    snapshot_destroy(cluster);
}

TEST(a_pod_without_labels_is_no_victim)
{
    struct snapshot *cluster = SNAPSHOT(.actions = "preempt", PDB);

    put_jobs(cluster, "");
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, EVICT, "");
    snapshot_destroy(cluster);
}

#include "tests/core/plugins/volume_checks.h"

#define NO_VOLUME "volume-binding! volume-binding! volume-binding! volume-binding!"

static void given_probe(struct scenario *scenario, const char *pod)
{
    given_gang(scenario, "probe", .members = 1, .each = "cpu: 1", .pod = pod);
}

static void then_claim_is_blamed(struct scenario *scenario, const char *claim, const char *detail)
{
    when_cycle_runs(scenario);
    then_reason_is(scenario, "probe",
                   arena_printf(&scenario->arena, "volume: a volume is not ready (claim %s): %s",
                                claim, detail));
}

static const struct {
    const char *arguments;
    const char *class;
    const char *claim;
    const char *detail;
} UNUSABLE[] = {
    {"", NULL, NULL, "persistentvolumeclaim \"data\" not found"},
    {"predicate.VolumeZoneEnable: false", NULL, NULL, "persistentvolumeclaim \"data\" not found"},
    {"", "", "", "PersistentVolumeClaim had no pv name and storageClass name"},
    {"", "tape", "", "storageclass.storage.k8s.io \"tape\" not found"},
    {"", "eager", "", "PersistentVolume had no name"},
    {"predicate.VolumeZoneEnable: false", "eager", "",
     "pod has unbound immediate PersistentVolumeClaims"},
    {"", "local", "spec: {volumeName: gone}", "persistentvolume \"gone\" not found"},
    {"", "local", "spec: {volumeName: spare}", "pod has unbound immediate PersistentVolumeClaims"},
    {"", "local", "spec: {volumeName: spare}, status: {phase: Lost}",
     "persistentvolumeclaim \"data\" bound to non-existent persistentvolume \"spare\""},
    {"", "local", "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}",
     "persistentvolumeclaim \"data\" is being deleted"},
};

TEST_EACH(a_claim_that_no_node_can_serve_is_named, COUNT_OF(UNUSABLE))
{
    struct scenario *scenario = storage_scenario(UNUSABLE[_i].arguments);

    given(scenario, "{kind: StorageClass, metadata: {name: eager}, provisioner: disk.example.com}");
    given_volume(scenario, "spare", "");
    if (UNUSABLE[_i].class)
        given_claim(scenario, "data", UNUSABLE[_i].class, UNUSABLE[_i].claim);
    given_probe(scenario, MOUNTS(MOUNT("data")));
    then_claim_is_blamed(scenario, "data", UNUSABLE[_i].detail);
    scenario_destroy(scenario);
}

TEST(an_ephemeral_claim_must_be_the_pods_own)
{
    struct scenario *scenario = storage_scenario("");

    given_probe(scenario, "metadata: {uid: mine}, " MOUNTS("{name: tmp, ephemeral: {}}"));
    given(
        scenario,
        "{kind: Pod, metadata: {name: probe-0, annotations: {scheduling.k8s.io/group-name: probe}},"
        " spec: {schedulerName: volcano, volumes: [{name: tmp, ephemeral: {}}],"
        " containers: [{resources: {requests: {cpu: 1}}}]}, status: {phase: Pending}}");
    then_claim_is_blamed(scenario, "probe-0-tmp",
                         "waiting for ephemeral volume controller to create the "
                         "persistentvolumeclaim \"probe-0-tmp\"");
    given_claim(scenario, "probe-0-tmp", "cloud",
                "metadata: {ownerReferences: [{uid: other, controller: true}]}");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "");
    given_claim(scenario, "probe-0-tmp", "cloud",
                "metadata: {ownerReferences: [{uid: mine, controller: true}]}");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind probe-0 to a1\n");
    scenario_destroy(scenario);
}

static const struct {
    const char *arguments;
    const char *volume;
    const char *expected;
} BOUND[] = {
    {"", "spec: {" ONLY_ON(ZONE, "b") "}", "volume-binding! volume-binding! ok volume-binding!"},
    {"predicate.VolumeBindingEnable: false", "spec: {" ONLY_ON(ZONE, "b") "}", "ok ok ok ok"},
    {"", "metadata: {labels: {" ZONE ": c__b}}", "volume-zone! volume-zone! ok ok"},
    {"", "metadata: {labels: {failure-domain.beta.kubernetes.io/zone: a}}",
     "ok ok volume-zone! ok"},
    {"", "metadata: {labels: {topology.kubernetes.io/region: west}}",
     "volume-zone! volume-zone! volume-zone! ok"},
    {"", "metadata: {labels: {" ZONE ": c____b}}", "ok ok ok ok"},
    {"predicate.VolumeZoneEnable: false", "metadata: {labels: {" ZONE ": b}}", "ok ok ok ok"},
};

TEST_EACH(a_pod_goes_where_its_bound_volume_is, COUNT_OF(BOUND))
{
    struct scenario *scenario = storage_scenario(BOUND[_i].arguments);

    given_disk(scenario, "data", BOUND[_i].volume);
    given_probe(scenario, MOUNTS(MOUNT("data")));
    then_filters_say(scenario, "probe-0", BOUND[_i].expected);
    scenario_destroy(scenario);
}

TEST(several_obstacles_are_joined)
{
    struct scenario *scenario = storage_scenario("predicate.VolumeZoneEnable: false");

    given_disk(scenario, "data", "");
    when_deleted(scenario, KIND_VOLUME, "data");
    given_claim(scenario, "scratch", "local", "");
    given_probe(scenario, MOUNTS(MOUNT("data") "," MOUNT("scratch")));
    ck_assert_ptr_nonnull(strstr(
        probe_complaints(scenario, "probe-0"),
        "; node(s) didn't find available persistent volumes to bind, node(s) unavailable due to"
        " one or more pvc(s) bound to non-existent pv(s);"));
    scenario_destroy(scenario);
}

static const char *const UNSUITABLE[] = {
    "spec: {capacity: {storage: 9Gi}}",
    "spec: {storageClassName: other}",
    "spec: {volumeMode: Block}",
    "spec: {volumeAttributesClassName: fast}",
    "spec: {accessModes: [ReadOnlyMany]}",
    "spec: {claimRef: {namespace: default, name: other}}",
    "spec: {claimRef: {namespace: default, name: data, uid: an-earlier-one}}",
    "status: {phase: Released}",
    "metadata: {labels: {disk: hdd}}",
    "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}",
};

TEST_EACH(a_volume_must_suit_the_claim, COUNT_OF(UNSUITABLE))
{
    struct scenario *scenario = storage_scenario("");

    given_claim(scenario, "data", "local", "spec: {selector: {matchLabels: {disk: ssd}}}");
    given_volume(scenario, "pv", "metadata: {labels: {disk: ssd}}, spec: {" ONLY_ON(ZONE, "a") "}");
    given_probe(scenario, MOUNTS(MOUNT("data")));
    then_filters_say(scenario, "probe-0", "ok ok volume-binding! volume-binding!");
    given_change(scenario, KIND_VOLUME, "pv", UNSUITABLE[_i]);
    then_filters_say(scenario, "probe-0", NO_VOLUME);
    scenario_destroy(scenario);
}

TEST(a_claim_that_is_spoken_for_has_no_other_choice)
{
    struct scenario *scenario = storage_scenario("");

    given_claim(scenario, "data", "cloud", "");
    given_probe(scenario, MOUNTS(MOUNT("data")));
    then_filters_say(scenario, "probe-0", "ok ok ok ok");
    given_volume(
        scenario, "pv",
        "spec: {storageClassName: cloud, claimRef: {namespace: default, name: data}, " ONLY_ON(
            HOST, "a2") "}");
    then_filters_say(scenario, "probe-0", "volume-binding! ok volume-binding! volume-binding!");
    given_claim(scenario, "data", "cloud",
                "metadata: {annotations: {" SELECTED_NODE_ANNOTATION ": b1}}");
    then_filters_say(scenario, "probe-0", "volume-binding! volume-binding! ok volume-binding!");
    scenario_destroy(scenario);
}

TEST(two_claims_of_one_pod_need_two_volumes)
{
    struct scenario *scenario = storage_scenario("");

    given_claim(scenario, "one", "local", "");
    given_claim(scenario, "two", "local", "");
    given_volume(scenario, "anywhere", "");
    given_volume(scenario, "near", "spec: {" ONLY_ON(HOST, "b1") "}");
    given_probe(scenario, MOUNTS(MOUNT("one") "," MOUNT("two")));
    then_filters_say(scenario, "probe-0", "volume-binding! volume-binding! ok volume-binding!");
    scenario_destroy(scenario);
}

TEST(provisioning_follows_allowed_topologies_and_reported_capacity)
{
    static const char capacity[] =
        "{kind: CSIStorageCapacity, metadata: {name: %s}, storageClassName: cloud,"
        " nodeTopology: {matchLabels: {" HOST ": %s}}, capacity: 1Ti, %s}";
    struct scenario *scenario = storage_scenario("");
    struct settings settings = settings_default();

    given_change(scenario, KIND_STORAGE_CLASS, "cloud",
                 "allowedTopologies: [{matchLabelExpressions: [{key: " ZONE ", values: [a, b]}]}]");
    given(scenario,
          "{kind: CSIDriver, metadata: {name: disk.example.com}, spec: {storageCapacity: true}}");
    given(scenario, capacity, "small", "a1", "maximumVolumeSize: 9Gi");
    given(scenario, capacity, "large", "a2", "");
    given_claim(scenario, "data", "cloud", "");
    given_probe(scenario, MOUNTS(MOUNT("data")));
    settings.csi_storage = false;
    given_settings(scenario, settings);
    then_filters_say(scenario, "probe-0", "ok ok ok volume-binding!");
    settings.csi_storage = true;
    given_settings(scenario, settings);
    ck_assert_str_eq(
        probe_complaints(scenario, "probe-0"),
        "node(s) did not have enough free storage; ok; node(s) did not have enough free storage;"
        " node(s) didn't find available persistent volumes to bind");
    scenario_destroy(scenario);
}

static void given_limit(struct scenario *scenario, const char *node, const char *driver, int count)
{
    given(scenario,
          "{kind: CSINode, metadata: {name: %s}, spec: {drivers: [{name: %s, allocatable: {count: "
          "%d}}]}}",
          node, driver, count);
}

TEST_EACH(a_node_attaches_no_more_volumes_than_its_driver_allows, 2)
{
    struct scenario *scenario =
        storage_scenario(_i ? "" : "predicate.NodeVolumeLimitsEnable: false");

    given_limit(scenario, "a1", "disk.example.com", 1);
    given_limit(scenario, "a2", "disk.example.com", 1);
    given_limit(scenario, "b1", "disk.example.com", 1);
    given_limit(scenario, "x1", "tape.example.com", 1);
    given_disk(scenario, "shared", "");
    given_disk(scenario, "other", "");
    given_disk(scenario, "left-over", "");
    given_foreign_pod(scenario, "default", "old", "a1", "volumes: [" MOUNT("other") "]");
    given_foreign_pod(scenario, "default", "old", "a2", "volumes: [" MOUNT("shared") "]");
    given(scenario,
          "{kind: VolumeAttachment, metadata: {name: stale}, spec: {attacher: disk.example.com,"
          " nodeName: b1, source: {persistentVolumeName: left-over}}}");
    given_probe(scenario, MOUNTS(MOUNT("shared")));
    then_filters_say(scenario, "probe-0",
                     _i ? "volume-count ok volume-count volume-driver!" : "ok ok ok ok");
    scenario_destroy(scenario);
}

TEST(unprovisioned_claims_and_in_tree_disks_count_under_the_csi_driver)
{
    struct scenario *scenario = storage_scenario("");

    given_change(scenario, KIND_STORAGE_CLASS, "cloud", "provisioner: kubernetes.io/aws-ebs");
    given_limit(scenario, "a1", "ebs.csi.aws.com", 2);
    given_disk(scenario, "old", "spec: {csi: null, awsElasticBlockStore: {volumeID: vol-1}}");
    given_foreign_pod(scenario, "default", "old", "a1", "volumes: [" MOUNT("old") "]");
    given_claim(scenario, "one", "cloud", "");
    given_claim(scenario, "two", "cloud", "");
    given_gang(scenario, "first", .members = 1, .each = "cpu: 1", .pod = MOUNTS(MOUNT("one")));
    given_gang(scenario, "second", .members = 1, .each = "cpu: 1", .pod = MOUNTS(MOUNT("two")));
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind first-0 to a1\nbind second-0 to a2\n");
    scenario_destroy(scenario);
}

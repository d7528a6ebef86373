#include "tests/core/plugins/volume_checks.h"

#define WAITING_CLASS                                                                 \
    "{kind: StorageClass, metadata: {name: %s}, provisioner: %s, volumeBindingMode: " \
    "WaitForFirstConsumer}"

struct scenario *storage_scenario(const char *arguments)
{
    struct scenario *scenario = zoned_scenario("allocate", "gang");
    const char *tiers =
        arena_printf(&scenario->arena, "gang, {name: predicates, arguments: {%s}}", arguments);

    given_conf(scenario, NULL, scenario_conf(scenario, "enqueue, allocate", tiers));
    given(scenario, WAITING_CLASS, "local", "kubernetes.io/no-provisioner");
    given(scenario, WAITING_CLASS, "cloud", "disk.example.com");
    return scenario;
}

void given_claim(struct scenario *scenario, const char *name, const char *class,
                 const char *snippet)
{
    given(scenario,
          "{kind: PersistentVolumeClaim, metadata: {name: %s}, spec: {storageClassName: '%s',"
          " accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}}",
          name, class);
    given_change(scenario, KIND_VOLUME_CLAIM, name, snippet);
}

void given_volume(struct scenario *scenario, const char *name, const char *snippet)
{
    given(scenario,
          "{kind: PersistentVolume, metadata: {name: %s}, status: {phase: Available},"
          " spec: {storageClassName: local, accessModes: [ReadWriteOnce], capacity: {storage: "
          "10Gi}}}",
          name);
    given_change(scenario, KIND_VOLUME, name, snippet);
}

void when_claim_is_bound(struct scenario *scenario, const char *claim, const char *volume)
{
    given_change(
        scenario, KIND_VOLUME, volume,
        arena_printf(&scenario->arena, "spec: {claimRef: {namespace: default, name: %s}}", claim));
    given_change(scenario, KIND_VOLUME_CLAIM, claim,
                 arena_printf(&scenario->arena,
                              "metadata: {annotations: {pv.kubernetes.io/bind-completed: 'yes'}}, "
                              "spec: {volumeName: %s}",
                              volume));
}

void given_disk(struct scenario *scenario, const char *name, const char *snippet)
{
    given_claim(scenario, name, "cloud", "");
    given_volume(scenario, name,
                 arena_printf(&scenario->arena,
                              "spec: {csi: {driver: disk.example.com, volumeHandle: %s}}", name));
    given_change(scenario, KIND_VOLUME, name, snippet);
    when_claim_is_bound(scenario, name, name);
}

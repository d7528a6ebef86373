"""What an existing Volcano installation would see."""

import json
import signal

from objects import conf, device_class, gang, make, node, priority_class, queue
from waiting import wait_until

CHART_ARGUMENTS = [
    "--logtostderr", "--enable-healthz=true", "--enable-metrics=true", "--leader-elect=false",
    "--kube-api-qps=2000", "--kube-api-burst=2000", "--schedule-period=1s",
    "--node-worker-threads=20", "-v=3", "2>&1",
]
CLAIM = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]


def local_volume(host):
    """A class that binds late, its one volume, and a claim."""
    room = {"storageClassName": "local", "accessModes": ["ReadWriteOnce"]}
    on_host = {"key": "kubernetes.io/hostname", "operator": "In", "values": [host]}
    term = {"matchExpressions": [on_host]}
    return [
        make("StorageClass", "local", provisioner="kubernetes.io/no-provisioner",
             volumeBindingMode="WaitForFirstConsumer"),
        make("PersistentVolume", "disk", status={"phase": "Available"}, spec={
            **room, "capacity": {"storage": "1Gi"}, "local": {"path": "/data"},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}}}),
        make("PersistentVolumeClaim", "data",
             spec={**room, "resources": {"requests": {"storage": "1Gi"}}}),
    ]


def play_volume_controller(cluster):
    chosen = wait_until(lambda: cluster.get("PersistentVolume", "disk")["spec"].get("claimRef"))
    assert chosen["uid"] == cluster.get("PersistentVolumeClaim", "data")["metadata"]["uid"]
    assert "train-0" not in cluster.placements()
    cluster.patch("PersistentVolume", "disk", {"status": {"phase": "Bound"}}, "/status")
    cluster.patch("PersistentVolumeClaim", "data", {
        "metadata": {"annotations": {"pv.kubernetes.io/bind-completed": "yes"}},
        "spec": {"volumeName": "disk"}})
    cluster.patch("PersistentVolumeClaim", "data", {"status": {"phase": "Bound"}}, "/status")


def test_the_charts_arguments_and_rights_serve_a_jobs_whole_life(cluster, start, tephra):
    preempting = conf("enqueue, allocate, preempt, backfill")
    group, first, second = gang("train", 2, minimum=1)
    first["spec"]["volumes"] = CLAIM
    cluster.create(node("a", cpu=1), node("b", cpu=1), local_volume("b"), group, first)
    before = start(*CHART_ARGUMENTS, conf=preempting)
    play_volume_controller(cluster)
    assert cluster.wait_bound("train-0") == ["b"]
    cluster.create(second)
    cluster.wait_bound("train-1")
    cluster.set_phase("Running", "train-0", "train-1")
    cluster.wait_phase("train", "Running")

    before.kill()
    after = start(*CHART_ARGUMENTS, conf=preempting)
    cluster.create(priority_class("high", 100))
    cluster.create(gang("urgent", priority="high", nodeSelector={"kubernetes.io/hostname": "a"}))
    cluster.wait_evicted("train-1")
    cluster.delete("Pod", "train-1")
    assert cluster.wait_bound("urgent-0") == ["a"]
    cluster.set_phase("Succeeded", "train-0")
    cluster.wait_phase("train", "Completed")
    wait_until(lambda: cluster.events("urgent-0", "Scheduled"))
    assert after.fetch("/healthz")[0] == 200
    after.stop()

    assert not cluster.forbidden(before.user) + cluster.forbidden(after.user)
    tephra("replay", "--journal", after.journal)


def test_the_admission_gate_is_removed_and_other_gates_are_not(cluster, start):
    gate = {"name": "scheduling.volcano.sh/queue-allocation-gate"}
    items = gang("train", schedulingGates=[gate])
    items[1]["metadata"]["annotations"][gate["name"]] = "true"
    cluster.create(node("a"), items, gang("held", schedulingGates=[{"name": "example.com/own"}]))
    scheduler = start("--feature-gates=SchedulingGatesQueueAdmission=true")

    cluster.wait_bound("train-0")
    assert cluster.get("Pod", "held-0")["spec"]["schedulingGates"]
    assert not cluster.forbidden(scheduler.user)


def test_the_signals_that_dump_volcanos_cache_do_no_harm(start):
    scheduler = start().wait_ready()
    for number in (signal.SIGUSR1, signal.SIGUSR2, signal.SIGHUP):
        scheduler.signal(number)
    scheduler.wait_log("tephra state", 2)
    scheduler.wait_log("SIGHUP")


def test_node_shards_are_watched_only_with_sharding_on(cluster, start):
    def watches_shards(scheduler):
        scheduler.wait_ready().stop()
        return any("nodeshards" in entry["requestURI"]
                   for entry in cluster.requests(scheduler.user, "RequestReceived"))

    assert not watches_shards(start())
    assert watches_shards(start("--scheduler-sharding-mode=hard"))


def test_conf_check_lists_what_the_cluster_has_and_tephra_would_not_honour(
        cluster, kubeconfig, tephra, write):
    user = cluster.plane.new_user("readers")
    folder = write("conf/volcano-scheduler.conf", conf()).parent
    write("conf/packed", conf())
    check = ["conf", "check", folder, "--kubeconfig", kubeconfig(user)]
    cluster.create(gang("plain"), device_class("gpu", "device.driver == 'gpu'"),
                   queue("known", {"annotations": {"volcano.sh/scheduler-policy": "packed"}}))
    assert "objects would be honoured" in tephra(*check).stdout

    cluster.create(device_class("claimant", "isURL(device.driver)"),
                   queue("lost", {"annotations": {"volcano.sh/scheduler-policy": "pakced"}}))
    assert "DeviceClass claimant: has a selector" in tephra(*check, status=1).stdout
    findings = json.loads(tephra(*check, "-o", "json", status=1).stdout)["cluster"]["findings"]
    assert [(row["name"], row["code"]) for row in findings] == [
        ("lost", "unknown-policy"), ("claimant", "unsupported")]
    assert not cluster.writes(user)
    assert "ResourceClaimTemplates were not checked" in tephra(*check, status=1).stdout


def test_conf_check_sees_a_template_before_any_pod_uses_it(cluster, kubeconfig, tephra, write):
    def template(name, expression):
        return make("ResourceClaimTemplate", name, spec={"spec": {"devices": {"requests": [
            {"name": "gpu", "exactly": {"deviceClassName": "gpu",
                                        "selectors": [{"cel": {"expression": expression}}]}}]}}})

    cluster.create(template("plain", "device.driver == 'gpu'"),
                   template("odd", "isURL(device.driver)"))
    answer = tephra.json("conf", "check", write("c.conf", conf()), "--kubeconfig",
                         kubeconfig("admin"), status=1)["cluster"]
    assert [(row["kind"], row["name"]) for row in answer["findings"]] == [
        ("ResourceClaimTemplate", "odd")]
    assert "unchecked" not in answer

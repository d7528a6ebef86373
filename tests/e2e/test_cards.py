"""Shared cards and NUMA. The test plays the device plugin, which unlocks a node after each pod."""

import pytest

from objects import conf, gang, make, node
from waiting import wait_until

LOCK = "hamivgpu"
IDS = "volcano.sh/vgpu-ids-new"
NUMBER, MEMORY = "volcano.sh/vgpu-number", "volcano.sh/vgpu-memory"
PERCENTAGE = "volcano.sh/vgpu-memory-percentage"
# They make the time within which a write commits 1 s, and so the wait after a crash.
FLAGS = ["--leader-elect-lease-duration=11s", "--leader-elect-renew-deadline=10s"]


def vgpu_conf(*arguments):
    listed = ", ".join(f"deviceshare.{argument}" for argument in ("VGPUEnable: true", *arguments))
    return conf(plugins=["gang", "predicates", f"{{name: deviceshare, arguments: {{{listed}}}}}"])


def gpu_node(name, *cards):
    item = node(name, cpu=32)
    item["metadata"]["annotations"] = {"volcano.sh/node-vgpu-register": "".join(
        f"{card},10,16000,NVIDIA-Tesla T4,true,hami-core:" for card in cards)}
    item["status"]["allocatable"].update(
        {NUMBER: "100", MEMORY: "100000", PERCENTAGE: "1000", "volcano.sh/vgpu-cores": "1000"})
    return item


def asking(name, size, limits):
    container = {"name": "main", "image": "pause", "resources": {"limits": limits}}
    return gang(name, size, containers=[container])


def annotations(cluster, kind, name):
    return cluster.get(kind, name)["metadata"].get("annotations", {})


def unlock(cluster, name):
    cluster.patch("Node", name, {"metadata": {"annotations": {LOCK: None}}})


def test_a_gang_takes_the_lock_in_turn_and_keeps_its_cards_without_the_journal(cluster, start):
    locking = vgpu_conf("NodeLockEnable: true", "SchedulePolicy: binpack")
    cluster.create([gpu_node("n1", "GPU-a", "GPU-b"),
                    *asking("a", 2, {NUMBER: "1", MEMORY: "9000"})])
    scheduler = start(conf=locking)
    # Pods of one second go by their UIDs.
    (first,) = wait_until(cluster.placements, "a pod to be bound")
    (second,) = {"a-0", "a-1"} - {first}
    given = annotations(cluster, "Pod", first)
    assert given[IDS] == given["volcano.sh/devices-to-allocate"] == "GPU-a,NVIDIA,9000,0:"
    assert (given["volcano.sh/vgpu-node"], given["volcano.sh/bind-phase"]) == ("n1", "allocating")
    assert LOCK in annotations(cluster, "Node", "n1")
    assert second not in cluster.placements()

    unlock(cluster, "n1")
    cluster.wait_bound(second)
    assert annotations(cluster, "Pod", second)[IDS] == "GPU-b,NVIDIA,9000,0:"
    assert [write for write in cluster.writes(scheduler.user)
            if " nodes " in write or "binding" in write] == [
        "patch nodes n1", f"create pods/binding {first}",
        "patch nodes n1", f"create pods/binding {second}"]
    unlock(cluster, "n1")
    scheduler.stop()

    cluster.create([*asking("big", 1, {NUMBER: "1", MEMORY: "8000"}),
                    *asking("small", 1, {NUMBER: "1", MEMORY: "7000"})])
    start(conf=locking, journal="another")
    cluster.wait_bound("small-0")
    wait_until(lambda: "too few cards have the memory free" in str(cluster.status("Pod", "big-0")),
               "the larger pod to say why it waits")


@pytest.mark.parametrize("journal", ["journal", "another"])
def test_a_crash_between_the_lock_and_the_bind_leaves_no_lock(cluster, start, proxy, journal):
    locking = vgpu_conf("NodeLockEnable: true")
    cluster.create([gpu_node("n1", "GPU-a"), *asking("a", 1, {NUMBER: "1"})])
    proxy.fail("POST .*/binding", status=500, times=1000)
    scheduler = start(*FLAGS, conf=locking, server=proxy.fields)
    wait_until(lambda: LOCK in annotations(cluster, "Node", "n1"), "the lock")
    scheduler.kill()

    cluster.delete("Pod", "a-0")
    start(*FLAGS, conf=locking, journal=journal)
    wait_until(lambda: LOCK not in annotations(cluster, "Node", "n1"), "the lock to go")


def test_the_device_config_is_followed_and_no_other_config_map_is_read(cluster, start, tephra):
    def config_map(name):
        return make("ConfigMap", name, data={
            "device-config.yaml": f"nvidia:\n  resourceMemoryPercentageName: {PERCENTAGE}\n"})

    cluster.delete("ConfigMap")
    cluster.create([gpu_node("n1", "GPU-a"), config_map("cards"), config_map("private"),
                    *asking("a", 1, {NUMBER: "1", PERCENTAGE: "25"})])
    scheduler = start(conf=vgpu_conf("KnownGeometriesCMName: cards",
                                     "KnownGeometriesCMNamespace: default"))
    cluster.wait_bound("a-0")
    assert annotations(cluster, "Pod", "a-0")[IDS] == "GPU-a,NVIDIA,4000,0:"

    cluster.patch("ConfigMap", "cards", {"data": {"device-config.yaml": "nvidia: ["}})
    scheduler.wait_log("ConfigMap cards is not understood")
    scheduler.stop()
    events = tephra("export", "--events", "--journal", scheduler.journal).stdout
    assert '"cards"' in events and "private" not in events
    assert tephra.json("replay", "--journal", scheduler.journal)["identical"]


def test_a_numatopology_is_watched(cluster, start):
    def topology(name, free):
        return make("Numatopology", name, spec={
            "policies": {"CPUManagerPolicy": "static", "TopologyManagerPolicy": "single-numa-node"},
            "numares": {"cpu": {"allocatable": free, "capacity": 4}},
            "cpuDetail": {str(cpu): {"numa": cpu // 2, "socket": 0, "core": cpu}
                          for cpu in range(4)}})

    cluster.create([node("n1"), node("n2"), topology("n1", "1-2"), topology("n2", "2-3"),
                    *asking("a", 1, {"cpu": "2", "memory": "1Gi"})])
    start(conf=conf(plugins=["gang", "predicates", "numa-aware"]))
    assert cluster.wait_bound("a-0") == ["n2"]
    assert annotations(cluster, "Pod", "a-0")["tephra/cpus"] == "2-3"

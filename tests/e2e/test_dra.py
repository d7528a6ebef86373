"""ResourceClaims on a real API server, beside the real claim controller and kube-scheduler.

TEPHRA_FULL=1 compares 500 random pods with kube-scheduler, rather than 40.
"""

import json
import os
import random
import shutil
from contextlib import contextmanager

import pytest

from api import condition, path_of
from objects import conf, device_class, gang, make, node, pod
from waiting import wait_until

DRIVER = "gpu.example.com"
# They make the time within which a write commits 2 s, and so the wait after a crash.
QUICK = ["--leader-elect-lease-duration=12s", "--leader-elect-renew-deadline=10s"]
COMPARED = 500 if os.environ.get("TEPHRA_FULL") == "1" else 40
# Here kube-scheduler 1.34 goes on from an All that breaks a constraint. In the seven other such
# cases it stops, as the allocator of 1.36 does in all of them.
DISPUTED_CASE = 477


@pytest.fixture
def beside(cluster):
    """beside(program, **flags) is a context in which that part of Kubernetes runs."""
    def run(program, **flags):
        if not shutil.which(program):
            pytest.skip(f"{program} not on PATH: tools/test installs what it can")
        return cluster.plane.running(program, flags)

    yield run
    for item in cluster.list("Pod"):  # A thousand at once outlast the server's timeout.
        cluster.delete("Pod", item["metadata"]["name"])
    for item in cluster.list("ResourceClaim"):
        cluster.patch("ResourceClaim", item["metadata"]["name"], {"metadata": {"finalizers": None}},
                      tolerate=[404])
    cluster.delete("ResourceClaim")


def device_slice(node_name, devices):
    return make("ResourceSlice", node_name, spec={
        "driver": DRIVER, "nodeName": node_name, "devices": devices,
        "pool": {"name": node_name, "generation": 1, "resourceSliceCount": 1}})


def gpus(node_name, count):
    return [node(node_name), device_slice(node_name, [{"name": f"g{i}"} for i in range(count)])]


def wanting(count, **more):
    return {"devices": {"requests": [
        {"name": "r", "exactly": {"deviceClassName": "gpu", "count": count}}], **more}}


def holdings(cluster):
    """Pod name: its devices, by the claims that are reserved for it."""
    return {consumer["name"]: [result["device"]
                               for result in item["status"]["allocation"]["devices"]["results"]]
            for item in cluster.list("ResourceClaim")
            for consumer in item["status"].get("reservedFor", [])}


@contextmanager
def claims_removed_afterwards(cluster):
    """By the controller: JSON cannot take the finalizer off a claim with spaced parameters."""
    try:
        yield
    finally:
        cluster.delete("Pod")
        cluster.delete("ResourceClaim")
        wait_until(lambda: not cluster.list("ResourceClaim"), "the claims to go")


def test_claims_from_templates_survive_a_kill_between_their_write_and_the_bind(
        cluster, start, proxy, beside, tephra):
    parameters = {"sharing": {"strategy": "MPS"}}  # They are sent with spaces.
    template = make("ResourceClaimTemplate", "pair", spec={"spec": wanting(
        2, config=[{"opaque": {"driver": DRIVER, "parameters": parameters}}])})
    claims = [{"name": "gpus", "resourceClaimTemplateName": "pair"}]
    cluster.create(device_class("gpu", f"device.driver == '{DRIVER}'"), gpus("n1", 4), template)
    with beside("kube-controller-manager", controllers="resourceclaim-controller"), \
            claims_removed_afterwards(cluster):
        binds = proxy.hold("POST .*/binding")
        first = start(*QUICK, conf=conf(), server=proxy.fields)
        cluster.create(gang("train", 2, resourceClaims=claims))
        wait_until(lambda: binds.hits, "a bind to be sent")
        first.kill()
        reserved = holdings(cluster)
        assert sorted(reserved.values()) == [["g0", "g1"], ["g2", "g3"]]
        assert not cluster.placements()

        cluster.create(gang("next", 1, resourceClaims=claims))
        second = start(*QUICK, conf=conf())
        cluster.wait_bound("train-0", "train-1")
        assert holdings(cluster) == reserved
        written = next(item for item in cluster.list("ResourceClaim") if item["status"])
        assert written["metadata"]["finalizers"] == ["resource.kubernetes.io/delete-protection"]
        assert written["status"]["allocation"]["devices"]["config"] == [
            {"source": "FromClaim", "opaque": {"driver": DRIVER, "parameters": parameters}}]

        cluster.set_phase("Succeeded", "train-1")
        cluster.wait_bound("next-0")
        assert holdings(cluster) == {"train-0": reserved["train-0"], "next-0": reserved["train-1"]}
        second.stop()
        assert not cluster.forbidden(second.user)
    tephra("replay", "--journal", second.journal)
    assert "MPS" not in tephra("export", "--events", "--journal", second.journal).stdout


def test_a_new_leader_takes_back_the_claims_of_a_gang_that_no_longer_fits(
        cluster, start, proxy, beside):
    cluster.create(device_class("gpu", "true"), gpus("n1", 2),
                   [make("ResourceClaim", name, spec=wanting(1)) for name in ("a", "b")],
                   make("PodGroup", "train", spec={"minMember": 2, "queue": "default"}),
                   [pod(name, "train", resourceClaims=[{"name": "c", "resourceClaimName": name}])
                    for name in ("a", "b")])
    slow = proxy.hold("PUT .*/resourceclaims/b/status")
    first = start(conf=conf(), server=proxy.fields)
    wait_until(lambda: slow.hits and holdings(cluster), "one claim to be written")
    first.kill()
    assert not proxy.matching("/binding")

    cluster.patch("Node", "n1", {"spec": {"unschedulable": True}})
    start(conf=conf(), journal="empty")
    wait_until(lambda: not any(item["status"] for item in cluster.list("ResourceClaim")),
               "the claim to be deallocated")


def test_a_pod_joins_a_claim_that_another_has_allocated(cluster, start, beside):
    config = [{"source": "FromClaim", "opaque": {"driver": DRIVER, "parameters": {"a": 1}}}]
    results = [{"request": "r", "driver": DRIVER, "pool": "n1", "device": "g1"}]
    claim = make("ResourceClaim", "shared", spec=wanting(1))
    cluster.create(device_class("gpu", "true"), gpus("n1", 2), claim)
    claim = cluster.get("ResourceClaim", "shared")
    claim["status"] = {"allocation": {"devices": {"results": results, "config": config}}}
    # A PUT keeps the spaces in the parameters, which a patch would drop.
    cluster.call("PUT", path_of("ResourceClaim", "shared") + "/status", claim)
    start(conf=conf())
    cluster.create(gang("pair", 2, resourceClaims=[{"name": "c", "resourceClaimName": "shared"}]))
    cluster.wait_bound("pair-0", "pair-1")
    assert holdings(cluster) == {"pair-0": ["g1"], "pair-1": ["g1"]}


A, C = f"device.attributes['{DRIVER}']", f"device.capacity['{DRIVER}']"
SELECTORS = [
    f"{A}.index >= 2", f"{A}.index % 2 == 0", f"{A}.index in [0, 3, 4]", f"{A}.fast",
    f"has({A}.fast) && {A}.fast", f"{A}.?fast.orValue(true)", f"{A}.fast || {A}.index < 9",
    f"'fast' in {A}", f"{A}['model'].lowerAscii().matches('[ah]100')",
    f"{A}.model.startsWith('NVIDIA') != {A}.model.endsWith('4')",
    f"{A}.model.split(' ').exists(word, word.size() == 4 && word.charAt(0) == 'H')",
    f"{A}.model.replace('100', '').upperAscii().indexOf('A', 6) > 0",
    f"{A}.version.isGreaterThan(semver('9.0.0-rc.2'))", f"{A}.version.major() < 10",
    f"{A}.version == semver('v9', true)", f"{A}.version != '9.0.0'", f"{A}.version == '9.0.0'",
    f"{C}.memory.compareTo(quantity('40Gi')) >= 0", f"{C}.memory == quantity('40960Mi')",
    f"{C}.memory.sub(quantity('20G')).isLessThan(quantity('30G'))",
    f"{C}.memory.asApproximateFloat() > 2e10", f"{C}.memory.asInteger() / 1073741824 == 16",
    f"cel.bind(a, {A}, a.index > 0 ? a.index != 3 : a.model.contains('T'))",
    f"{A}.exists(name, name == 'fast')", f"{A}.size() == 4",
    "device.attributes['other.example.com'].size() == 0",
    "device.attributes['resource.kubernetes.io'].pcieRoot.substring(3) != '0'",
    f"[1, 2, 3].map(n, n * 2).all(n, n != {A}.index)", f"6 / ({A}.index - 2) != 1",
    f"sets.intersects([string({A}.index)], ['1', '2', '5'])",
]


def random_devices(chance):
    def device(index):
        attributes = {
            "index": {"int": index},
            "model": {"string": chance.choice(["NVIDIA A100", "NVIDIA H100", "Tesla T4"])},
            "version": {"version": chance.choice(["9.0.0", "9.0.0-rc.10", "10.1.0", "8.6.0"])},
            "resource.kubernetes.io/pcieRoot": {"string": f"pci{chance.randrange(3)}"}}
        if chance.random() < 0.8:
            attributes["fast"] = {"bool": chance.random() < 0.6}
        return {"name": f"g{index}", "attributes": attributes,
                "capacity": {"memory": {"value": chance.choice(["16Gi", "40Gi", "80Gi"])}}}
    return [device(index) for index in chance.sample(range(8), chance.randint(4, 7))]


def random_spec(chance):
    def option():
        amount = {"allocationMode": "All"} if chance.random() < 0.1 else {
            "count": chance.choice([1, 1, 1, 2, 3])}
        return {"deviceClassName": "gpu", **amount, "selectors": [
            {"cel": {"expression": text}}
            for text in chance.sample(SELECTORS, chance.choice([0, 1, 1, 1, 2]))]}

    def request(name):
        if chance.random() < 0.3:
            return {"name": name, "firstAvailable": [{"name": n, **option()} for n in "xyz"]}
        return {"name": name, "exactly": option()}

    names = "ab"[:chance.randint(1, 2)]
    constraints = [{"matchAttribute": attribute, "requests": chance.choice([[], ["a"]])}
                   for attribute in ("resource.kubernetes.io/pcieRoot", f"{DRIVER}/fast")
                   if chance.random() < 0.25]
    return {"devices": {"requests": [request(name) for name in names], "constraints": constraints}}


def test_the_allocations_are_those_of_kube_scheduler(cluster, start, beside):
    """Each case is two like pods, one for each scheduler, and each has a node to itself."""
    chance = random.Random(1)
    cases = [(random_devices(chance),
              [random_spec(chance) for _ in range(chance.choice([1, 1, 2]))])
             for _ in range(COMPARED)]
    items, pods = [device_class("gpu", f"device.driver == '{DRIVER}'")], []
    for index, (devices, specs) in enumerate(cases):
        for scheduler in ("volcano", "default-scheduler"):
            name = f"{scheduler}-{index}"
            items += [node(name), device_slice(name, devices),
                      make("PodGroup", name, spec={"minMember": 1, "queue": "default"}),
                      *(make("ResourceClaim", f"{name}-{k}", spec=spec)
                        for k, spec in enumerate(specs))]
            pods.append(pod(name, name, schedulerName=scheduler, affinity={"nodeAffinity": {
                "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [
                    {"matchFields": [{"key": "metadata.name", "operator": "In",
                                      "values": [name]}]}]}}}, resourceClaims=[
                {"name": f"c{k}", "resourceClaimName": f"{name}-{k}"} for k in range(len(specs))]))
    cluster.create(items, pods)
    scheduler = start(conf=conf())
    with beside("kube-scheduler"):
        wait_until(lambda: all(condition(item, "PodScheduled") for item in cluster.list("Pod")),
                   "every pod to be bound or refused", seconds=60 + COMPARED)

    found = {item["metadata"]["name"]: json.dumps(item["status"].get("allocation"))
             for item in cluster.list("ResourceClaim")}
    for index, (devices, specs) in enumerate(cases):
        for k in range(len(specs) if index != DISPUTED_CASE else 0):
            ours = found[f"volcano-{index}-{k}"].replace("volcano", "default-scheduler")
            assert ours == found[f"default-scheduler-{index}-{k}"], (index, devices, specs)
    allocated = sum(found[f"volcano-{index}-0"] != "null" for index in range(COMPARED))
    print(f"{allocated} of {COMPARED} pods got devices")
    assert COMPARED / 4 < allocated < COMPARED
    scheduler.stop()

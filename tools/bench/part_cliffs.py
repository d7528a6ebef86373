"""Ordinary but awkward clusters, at one size and at ten times that size."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from kinds import Object
from manifests import (HOST, Priority, Size, conf, created, job, priority_class, queue, service,
                       write_scenario)
from measures import Measure, Reference, within_times
from offline import BEFORE, REPEATS, simulate
from setting import Setting, say
from workloads import FIRST_TIER, SMALL_POD, node_name, plain_cluster, scaled

Shape = Callable[[int], Iterator[Object]]

SECOND_TIER: list[str | Object] = [{"name": "drf", "enablePreemptable": False}, "predicates",
                                   "proportion", "nodeorder", "binpack"]
LOW, HIGH = Priority("low", 1), Priority("high", 100)
NOISE_SECONDS = 0.001


def cluster(nodes: int, evicting: str = "",
            second: Sequence[str | Object] = SECOND_TIER) -> Iterator[Object]:
    yield conf(", ".join(filter(None, ["enqueue, allocate", evicting, "backfill"])),
               FIRST_TIER, second)
    yield from map(priority_class, (LOW, HIGH))
    yield from plain_cluster(nodes)


def fill(nodes: int, minimum: int = 1, queue_name: str = "default") -> Iterator[Object]:
    """A job on each node, whose eight pods leave no room for a ninth."""
    for index in range(nodes):
        yield from job(f"r{index:05}", 8, Size(3875, 1024), minimum=minimum, priority=LOW,
                       running_on=node_name(index), reserve=False, queue_name=queue_name)


def waiting(count: int, priority: Priority | None = None) -> Iterator[Object]:
    """Jobs that differ in memory, so that no two have one shape."""
    for index in range(count):
        yield from job(f"w{index:05}", 4, Size(4000, 1024 + index), priority=priority,
                       reserve=False)


def hopeless_preempt(nodes: int) -> Iterator[Object]:
    yield from (*cluster(nodes, "preempt"), *fill(nodes), *waiting(nodes, LOW))


def hopeless_reclaim(nodes: int) -> Iterator[Object]:
    yield from (*cluster(nodes, "reclaim"), queue("keeper", reclaimable=False))
    yield from (*fill(nodes, 8, "keeper"), *waiting(nodes))


def one_pod_short(nodes: int) -> Iterator[Object]:
    yield from cluster(nodes, "preempt")
    for index in range(nodes):
        *running, last = job(f"r{index:05}", 9, Size(3875, 1024), priority=LOW, reserve=False,
                             running_on=node_name(index))
        del last["spec"]["nodeName"]
        yield from (*running, {**last, "status": {"phase": "Pending"}})


def oversized_gangs(nodes: int) -> Iterator[Object]:
    yield from (*cluster(nodes, "preempt"), *fill(nodes))
    for index in range(10):
        yield from job(f"w{index}", nodes + 1, Size(20000, 1024), priority=HIGH, reserve=False)


def gang_evicts_half(nodes: int) -> Iterator[Object]:
    yield from cluster(nodes, "gangpreempt", ["predicates", "nodeorder", "network-topology-aware"])
    yield from fill(nodes, 8)
    yield from job("w", nodes // 2, Size(30000, 1024), priority=HIGH, reserve=False)


def waiting_shapes(nodes: int) -> Iterator[Object]:
    yield from cluster(nodes, second=["predicates", "nodeorder"])
    yield from (*fill(nodes), *waiting(nodes // 2))


def pinned(nodes: int) -> Iterator[Object]:
    yield from (*cluster(nodes), *fill(nodes // 2))
    for index in range(nodes // 2):
        yield from job(f"w{index:05}", 1, Size(4000, 1024), reserve=False,
                       pod_spec={"nodeSelector": {HOST: node_name(index)}})


def services(nodes: int) -> Iterator[Object]:
    """Volcano's svc plugin gives every job a headless Service."""
    yield from cluster(nodes)
    for index in range(nodes // 10):
        yield from (service(f"j{index}"), *job(f"j{index}", 20, SMALL_POD))


def local_volumes(nodes: int) -> Iterator[Object]:
    yield from cluster(nodes)
    yield {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass",
           "metadata": created(name="local"), "provisioner": "kubernetes.io/no-provisioner",
           "volumeBindingMode": "WaitForFirstConsumer"}
    common = {"storageClassName": "local", "accessModes": ["ReadWriteOnce"]}
    for index in range(nodes):
        term = {"matchExpressions": [{"key": HOST, "operator": "In", "values": [node_name(index)]}]}
        yield {"apiVersion": "v1", "kind": "PersistentVolume",
               "metadata": created(name=f"v{index}"), "status": {"phase": "Available"},
               "spec": {**common, "capacity": {"storage": "100Gi"}, "local": {"path": "/data"},
                        "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}}}}
        yield {"apiVersion": "v1", "kind": "PersistentVolumeClaim",
               "metadata": created(name=f"c{index}", namespace="default"),
               "spec": {**common, "resources": {"requests": {"storage": "1Gi"}}}}
        volume = {"name": "data", "persistentVolumeClaim": {"claimName": f"c{index}"}}
        yield from job(f"j{index:05}", 1, SMALL_POD, pod_spec={"volumes": [volume]})


def one_spare_each(nodes: int) -> Iterator[Object]:
    """Any one pod could be evicted, but no gang can spare the three that a claimant needs."""
    yield from (*cluster(nodes, "preempt"), *fill(nodes, 7))
    for index in range(nodes):
        yield from job(f"w{index:05}", 1, Size(9000, 1024 + index), priority=HIGH, reserve=False)


def fits_in_part(nodes: int) -> Iterator[Object]:
    yield from (*cluster(nodes, second=["predicates", "nodeorder"]), *fill(nodes - 3))
    for index in range(nodes // 2):
        yield from job(f"w{index:05}", 4, Size(20000, 1024 + index), reserve=False)


def own_images(nodes: int) -> Iterator[Object]:
    for item in waiting_shapes(nodes):
        if item["kind"] == "Pod":
            item["spec"]["containers"][0]["image"] = item["metadata"]["labels"]["job"]
        yield item


def awaiting_admission(nodes: int) -> Iterator[Object]:
    """Groups without pods, as a Job's controller leaves them until they are admitted."""
    yield from (*cluster(nodes, second=["overcommit", *SECOND_TIER]), *fill(nodes))
    for index in range(30 * nodes):
        yield next(job(f"w{index:05}", 1 + index % 8, Size(4000, 1024)))


# Each with its smaller number of nodes.
SHAPES: dict[str, tuple[Shape, int]] = {
    shape.__name__.replace("_", "-"): (shape, nodes) for shape, nodes in (
        (hopeless_preempt, 100), (hopeless_reclaim, 100), (one_pod_short, 100),
        (oversized_gangs, 100), (gang_evicts_half, 200), (waiting_shapes, 400), (pinned, 400),
        (services, 500), (local_volumes, 200), (one_spare_each, 100), (fits_in_part, 300),
        (own_images, 400), (awaiting_admission, 100))}


def late_tiny_job() -> Iterator[Object]:
    for item in job("tiny", 1, Size(10, 1), reserve=False):
        del item["metadata"]["creationTimestamp"]
        item["metadata"]["annotations"] = {**item["metadata"].get("annotations", {}),
                                           "tephra.sim/at": "4s"}
        yield item


@dataclass(frozen=True)
class Cycles:
    first_seconds: float
    later_seconds: float  # After the tiny job has arrived, and nothing else has changed.
    decided: str


def best_run(program: Path, field: str, *words: object) -> Object:
    """Only short runs are repeated."""
    runs: list[Object] = []
    while len(runs) < REPEATS and sum(run["decide_seconds"] for run in runs) < 1:
        runs.append(simulate(program, *words))
    return min(runs, key=lambda run: float(run[field]))


def time_cycles(setting: Setting, program: Path, shape: Shape, nodes: int) -> Cycles:
    scenario = write_scenario(setting.folder / "scenario.yaml", [*shape(nodes), *late_tiny_job()])
    first = best_run(program, "decide_seconds", scenario, "--cycles", 1)
    later = best_run(program, "last_cycle_seconds", scenario, "--until", "4s")
    return Cycles(max(first["decide_seconds"], NOISE_SECONDS),
                  max(later["last_cycle_seconds"], NOISE_SECONDS),
                  f"{later['bound']:,} bound, {later['evicted']:,} evicted")


def measure(name: str, setting: Setting) -> Iterator[Measure]:
    shape, nodes = SHAPES[name][0], scaled(SHAPES[name][1], setting.scale)
    say(f"simulating {name}")
    small, large = (time_cycles(setting, setting.tephra, shape, size)
                    for size in (nodes, 10 * nodes))
    yield Measure(f"First cycle on {10 * nodes:,} nodes", "s", large.first_seconds,
                  within_times(30), Reference(f"{nodes:,} nodes", small.first_seconds),
                  large.decided)
    yield Measure(f"A later cycle on {10 * nodes:,} nodes", "s", large.later_seconds,
                  within_times(12), Reference(f"{nodes:,} nodes", small.later_seconds))
    if setting.before:
        # A ratio can also be met by making the small cluster slow.
        old = time_cycles(setting, setting.before, shape, nodes)
        note = f"{small.decided}; before, {old.decided}" if small.decided != old.decided else ""
        yield Measure(f"First cycle on {nodes:,} nodes", "s", small.first_seconds, within_times(2),
                      Reference(BEFORE, old.first_seconds), note)
        yield Measure(f"A later cycle on {nodes:,} nodes", "s", small.later_seconds,
                      within_times(2), Reference(BEFORE, old.later_seconds))

"""The first cycle on pods with ResourceClaims, beside kube-scheduler's time for the same claims."""

import math
import random
from collections.abc import Iterator

from contenders import KUBE_SCHEDULER, Contender, contenders, running
from kinds import Object, make
from manifests import Size, conf, created, job, node, queue, write_scenario
from measures import Measure, Reference, times_less
from offline import simulate_median, timed_simulation
from setting import Failure, Setting, say
from stage import staged

TARGET_RATIO = 300
NODES, DEVICES_PER_NODE, CLAIMS = 1000, 8, 10000
DRIVER = "gpu.nvidia.com"
MODELS = (("NVIDIA A100-SXM4-40GB", "40Gi", "8.0.0"), ("NVIDIA H100 80GB HBM3", "80Gi", "9.0.0"))
ATTRIBUTES = f"device.attributes['{DRIVER}']"
# Every device suits each of them, so both schedulers can use up all devices.
SELECTORS = (
    f"{ATTRIBUTES}.productName.lowerAscii().matches('^.*[ah]100.*$')",
    f"device.capacity['{DRIVER}'].memory.compareTo(quantity('40Gi')) >= 0",
    f"{ATTRIBUTES}.cudaComputeCapability.isGreaterThan(semver('7.5.0'))",
)


def selectors(*expressions: str) -> list[Object]:
    return [{"cel": {"expression": expression}} for expression in expressions]


def gpu_slice(name: str, model: tuple[str, str, str]) -> Object:
    product, memory, capability = model
    devices = [{"name": f"gpu-{index}", "capacity": {"memory": {"value": memory}},
                "attributes": {"type": {"string": "gpu"}, "index": {"int": index},
                               "uuid": {"string": f"GPU-{name}-{index}"},
                               "productName": {"string": product},
                               "cudaComputeCapability": {"version": capability}}}
               for index in range(DEVICES_PER_NODE)]
    return make("ResourceSlice", name, created(), spec={
        "driver": DRIVER, "nodeName": name, "devices": devices,
        "pool": {"name": name, "generation": 1, "resourceSliceCount": 1}})


def workload(scale: float, scheduler_name: str) -> Iterator[Object]:
    """Each pod is a job of its own, since kube-scheduler has no gangs, and claims one device."""
    draw = random.Random(1)
    yield conf("enqueue, allocate, backfill", ["priority", "gang", "conformance"],
               ["predicates", "capacity", "nodeorder"])
    yield queue("default")
    yield make("DeviceClass", DRIVER, created(), spec={
        "selectors": selectors(f"device.driver == '{DRIVER}' && {ATTRIBUTES}.type == 'gpu'")})
    for name in (f"n{index:04}" for index in range(max(1, round(NODES * scale)))):
        yield node(name, Size(96000, 524288), {})
        yield gpu_slice(name, draw.choice(MODELS))
    for name in (f"j{index:05}" for index in range(max(1, round(CLAIMS * scale)))):
        request = {"deviceClassName": DRIVER, "allocationMode": "ExactCount", "count": 1,
                   "selectors": selectors(*draw.sample(SELECTORS, draw.randint(0, 1)))}
        yield make("ResourceClaim", name, created(namespace="default"),
                   spec={"devices": {"requests": [{"name": "gpu", "exactly": request}]}})
        yield from job(name, 1, Size(draw.choice([2000, 4000, 8000]), 16384), pod_spec={
            "schedulerName": scheduler_name,
            "resourceClaims": [{"name": "gpu", "resourceClaimName": name}]})


def peer_times(setting: Setting, peer: Contender, wanted: int,
               cpu_limit_seconds: float) -> tuple[Reference, Reference, int]:
    """Return its time from its first bind to its last, its CPU time in all, and its binds. The
    first is the lesser of elapsed and CPU time, so that waiting for a processor is not in it."""
    items = [item for item in workload(setting.scale, peer.scheduler_name)
             if item["kind"] not in ("PodGroup", "Queue")]
    with staged(setting, items, seeded=True) as stage:
        binds = stage.watch_binds()
        with running(peer, stage) as scheduler:
            say(f"waiting for {peer.name} to bind {wanted:,} pods")
            scheduler.wait_until(lambda: bool(binds.times), "bind a pod")
            starting_seconds = scheduler.cpu_seconds()
            # A tenth at a time, since a wait has its limit.
            for tenth in range(1, 11):
                scheduler.wait_until(
                    lambda: len(binds.times) >= wanted * tenth / 10
                    or scheduler.cpu_seconds() > starting_seconds + cpu_limit_seconds,
                    "bind them", 0.5)
            cpu_seconds, times = scheduler.cpu_seconds(), list(binds.times.values())
    stopped = len(times) < wanted
    seconds = min(max(times) - min(times), cpu_seconds - starting_seconds)
    return (Reference(peer.name, seconds, stopped), Reference(peer.name, cpu_seconds, stopped),
            len(times))


def measure(setting: Setting) -> Iterator[Measure]:
    items = list(workload(setting.scale, "volcano"))
    claims = sum(item["kind"] == "ResourceClaim" for item in items)
    devices = DEVICES_PER_NODE * sum(item["kind"] == "Node" for item in items)
    scenario = write_scenario(setting.folder / "scenario.yaml", items)
    say("simulating claims")
    summary = simulate_median(setting, "decide_seconds", scenario, "--cycles", 1)
    if summary["bound"] != min(claims, devices):
        raise Failure(f"tephra bound {summary['bound']} pods, with {devices} devices")
    whole_seconds = timed_simulation(setting.tephra, scenario, "--cycles", 2)
    note = f"{claims:,} claims, {devices:,} devices, {summary['bound']:,} bound"
    deciding = whole = None
    for peer in contenders(setting, KUBE_SCHEDULER):
        # Twice, since it may use two processors at once.
        limit = 2 * TARGET_RATIO * summary["decide_seconds"] if setting.stop_at_target else math.inf
        deciding, whole, bound = peer_times(setting, peer, summary["bound"], limit)
        note += f"; {peer.name} bound {bound:,}" + " until stopped" * deciding.is_lower_bound
    yield Measure("First cycle", "s", summary["decide_seconds"], times_less(TARGET_RATIO),
                  deciding, note)
    yield Measure("CPU in all", "s", whole_seconds, times_less(1), whole,
                  "tephra's is the whole simulation, with the embedded cluster")

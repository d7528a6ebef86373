"""The workloads. Each is a function of the scale, and gives the same objects every time."""

import csv
import itertools
import random
from collections.abc import Callable, Iterator
from pathlib import Path

from kinds import Object
from manifests import GPU, HOST, Priority, Size, conf, job, node, priority_class, queue
from setting import Skipped

TRACE_FOLDER = Path(__file__).resolve().parents[3] / "shared" / "data"
ACTIONS = "enqueue, allocate, backfill"
FIRST_TIER = ["priority", "gang", "conformance"]
SECOND_TIER = ["overcommit", "drf", "predicates", "proportion", "nodeorder"]
OPENB_TIER = ["drf", "predicates", "proportion", "nodeorder", "binpack"]
VGPU, CARD_SLOTS, CARD_MIB = "volcano.sh/vgpu", 20, 16000
ZONE = "topology.kubernetes.io/zone"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
SMALL_POD = Size(1000, 1024)


def scaled(count: int, scale: float) -> int:
    return max(1, round(count * scale))


def node_name(index: int) -> str:
    return f"n{index:05}"


def plain_cluster(node_count: int) -> Iterator[Object]:
    yield queue("default")
    for index in range(node_count):
        yield node(node_name(index), Size(32000, 262144), {ZONE: f"z{index % 10}"})


def uniform(scale: float, job_count: int, pod_count: int) -> Iterator[Object]:
    yield conf(ACTIONS, FIRST_TIER, SECOND_TIER)
    yield from plain_cluster(scaled(5000, scale))
    for index in range(job_count):
        yield from job(f"j{index:05}", pod_count, SMALL_POD)


def gangs(scale: float) -> Iterator[Object]:
    return uniform(scale, scaled(500, scale), 20)


def singles(scale: float) -> Iterator[Object]:
    return uniform(scale, scaled(10000, scale), 1)


def one_gang(scale: float) -> Iterator[Object]:
    return uniform(scale, 1, scaled(10000, scale))


def mixed(scale: float) -> Iterator[Object]:
    draw = random.Random(1)
    yield conf(ACTIONS, FIRST_TIER, [*SECOND_TIER, "binpack"])
    queues = [f"q{index:02}" for index in range(50)]
    yield from (queue(name, draw.randint(1, 8)) for name in ["default", *queues])
    taint = {"key": "gpu", "value": "true", "effect": "NoSchedule"}
    for index in range(scaled(5000, scale)):
        name, gpus = node_name(index), 8 * (index % 4 == 0)
        size = Size(draw.choice([48000, 64000, 96000]), draw.choice([262144, 524288]), gpus)
        yield node(name, size, {ZONE: f"z{index % 10}", "pool": "gpu" if gpus else "cpu"},
                   [taint] if gpus else [])
        size = Size(draw.randrange(500, 4000, 50), draw.randrange(1024, 16384, 128))
        yield from job(f"r{index:05}", 8, size, queue_name=draw.choice(queues), running_on=name,
                       pod_spec={"tolerations": [{"operator": "Exists"}]})
    left, index = scaled(10000, scale), 0
    while left > 0:
        pods = min(left, draw.choice([1, 1, 2, 4, 8, 16, 32]))
        gpus = draw.choice([0, 0, 0, 0, 1, 2])
        spec: Object = {"nodeSelector": {"pool": "gpu"}, "tolerations": [taint]} if gpus else {}
        if not gpus and draw.random() < 0.3:
            spec = {"nodeSelector": {ZONE: f"z{draw.randrange(10)}"}}
        size = Size(draw.randrange(250, 6000, 50), draw.randrange(512, 24576, 128), gpus)
        yield from job(f"j{index:05}", pods, size, queue_name=draw.choice(queues),
                       second=index // 20, pod_spec=spec)
        left, index = left - pods, index + 1


def backlog(scale: float) -> Iterator[Object]:
    yield conf(ACTIONS, FIRST_TIER, SECOND_TIER)
    yield from plain_cluster(scaled(500, scale))
    for index in range(scaled(5000, scale)):
        yield from job(f"big{index:05}", 1, Size(100000, 1024), reserve=False)
    for index in range(scaled(250, scale)):
        yield from job(f"j{index:05}", 4, SMALL_POD, second=1)


def preempt(scale: float) -> Iterator[Object]:
    yield conf("enqueue, allocate, preempt, backfill", FIRST_TIER,
               ["predicates", "proportion", "nodeorder"])
    low, high = Priority("low", 10), Priority("high", 1000)
    yield from map(priority_class, (low, high))
    yield from plain_cluster(scaled(1000, scale))
    for index in range(scaled(1000, scale)):
        yield from job(f"r{index:05}", 8, Size(4000, 8192), minimum=1,
                       running_on=node_name(index), priority=low)
    for index in range(scaled(125, scale)):
        yield from job(f"j{index:05}", 8, Size(8000, 8192), second=1, priority=high)


def affinity(scale: float) -> Iterator[Object]:
    # With the cache, Volcano binds none of these pods.
    no_cache = {"name": "allocate", "arguments": {"predicateErrorCacheEnable": False}}
    yield conf(ACTIONS, FIRST_TIER, SECOND_TIER, configurations=[no_cache])
    yield from plain_cluster(scaled(2000, scale))
    for name in (f"j{index:05}" for index in range(scaled(200, scale))):
        own: Object = {"labelSelector": {"matchLabels": {"job": name}}}
        apart = {REQUIRED: [{**own, "topologyKey": HOST}]}
        spread = {**own, "topologyKey": ZONE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
        yield from job(name, 20, SMALL_POD, pod_spec={"affinity": {"podAntiAffinity": apart},
                                                      "topologySpreadConstraints": [spread]})


def trace_rows(name: str, step: int) -> list[dict[str, str]]:
    if not (TRACE_FOLDER / name).exists():
        raise Skipped(f"its data, ../shared/data/{name}, is not there")
    with open(TRACE_FOLDER / name, encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines))[::step]


def openb(scale: float) -> Iterator[Object]:
    """Alibaba's 2023 GPU trace, with all of its pods at once. The scale can only shrink it."""
    step = max(1, round(1523 / scaled(1523, scale)))
    yield conf(ACTIONS, FIRST_TIER, OPENB_TIER)
    weights = {"default": 1, "ls": 4, "guaranteed": 4, "burstable": 2, "be": 1}
    yield from (queue(name, weight) for name, weight in weights.items())
    for row in trace_rows("openb-nodes.csv", step):
        size = Size(int(row["cpu_milli"]), int(row["memory_mib"]), int(row["gpu"]))
        yield node(row["sn"], size, {"gpu-model": row["model"]} if row["model"] else {})
    for second, row in enumerate(trace_rows("openb-pods.csv", step)):
        spec: Object = {}
        if row["gpu_spec"]:
            models = sorted(set(row["gpu_spec"].split("|")))
            term = {"matchExpressions": [{"key": "gpu-model", "operator": "In", "values": models}]}
            spec = {"affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [term]}}}}
        size = Size(int(row["cpu_milli"]), int(row["memory_mib"]), int(row["num_gpu"]))
        yield from job(row["name"], 1, size, queue_name=row["qos"].lower(), second=second,
                       pod_spec=spec)


def with_cards(item: Object) -> Object:
    """The node, with its GPUs as the vGPU device plugin registers them."""
    room, name = item["status"]["capacity"], item["metadata"]["name"]
    if cards := int(room.pop(GPU, 0)):
        room.update({f"{VGPU}-number": str(cards * CARD_SLOTS), f"{VGPU}-cores": str(cards * 100),
                     f"{VGPU}-memory": str(cards * CARD_MIB)})
        item["metadata"]["annotations"] = {"volcano.sh/node-vgpu-register": "".join(
            f"GPU-{name}-{index},{CARD_SLOTS},{CARD_MIB},NVIDIA,true,hami-core:"
            for index in range(cards))}
    return item


def as_shares(amounts: Object, milli: int) -> None:
    if cards := amounts.pop(GPU, None):
        amounts.update({f"{VGPU}-number": cards, f"{VGPU}-cores": str(milli // 10),
                        f"{VGPU}-memory": str(CARD_MIB * milli // 1000)})


def openb_shares(scale: float) -> Iterator[Object]:
    """The same trace with its true fractions of GPUs, as shares of their memory and cores."""
    milli = {row["name"]: int(row["gpu_milli"]) for row in trace_rows("openb-pods.csv", 1)}
    sharing = {"name": "deviceshare", "arguments": {
        "deviceshare.VGPUEnable": True, "deviceshare.SchedulePolicy": "binpack",
        "deviceshare.ScheduleWeight": 1}}
    yield conf(ACTIONS, FIRST_TIER, [*OPENB_TIER, sharing])
    for item in itertools.islice(openb(scale), 1, None):
        name = item["metadata"]["name"]
        if item["kind"] == "PodGroup":
            as_shares(item["spec"].get("minResources", {}), milli[name])
        if item["kind"] == "Pod":
            for amounts in item["spec"]["containers"][0]["resources"].values():
                as_shares(amounts, milli[name.removesuffix("-w-0")])
        yield with_cards(item) if item["kind"] == "Node" else item


WORKLOADS: dict[str, Callable[[float], Iterator[Object]]] = {
    "gangs": gangs, "singles": singles, "one-gang": one_gang, "mixed": mixed, "openb": openb,
    "openb-shares": openb_shares, "backlog": backlog, "preempt": preempt, "affinity": affinity,
}

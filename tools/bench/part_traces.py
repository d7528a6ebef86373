"""The CPU that it takes to simulate weeks of a production cluster's jobs, with a journal."""

import math
import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from kinds import Object
from manifests import CONF_KEY, GPU, Size, conf, node, queue, write_scenario
from measures import Measure, Reference, times_less, within_times
from offline import BEFORE, timed_simulation
from setting import Setting, say
from workloads import ACTIONS, node_name, scaled, trace_rows

TRACES = ("itp", "philly", "kth")
RECOMMENDED = Path(__file__).resolve().parents[2] / "examples" / "recommended.conf"
NODE_GPUS = 8
LOAD = 0.9
HORIZON_SECONDS = 30 * 86400
PACK_GPUS = {"binpack.weight": 10, "binpack.resources": GPU, f"binpack.resources.{GPU}": 10}
# The conf of Volcano's chart, with binpack on GPUs.
DEFAULT_CONF = conf(
    ACTIONS, ["priority", {"name": "gang", "enablePreemptable": False}, "conformance"],
    ["overcommit", {"name": "drf", "enablePreemptable": False}, "predicates", "proportion",
     "nodeorder", {"name": "binpack", "arguments": PACK_GPUS}])


class TraceJob(NamedTuple):
    arrival_seconds: int
    gpus: int
    run_seconds: int
    team: str


def read_trace(name: str, scale: float) -> list[TraceJob]:
    """The scale can only shorten it."""
    rows = trace_rows(f"traces/{name}.csv", 1)
    return [TraceJob(int(row["arrival_s"]), int(row["gpus"]), int(row["run_s"]), row["team"])
            for row in rows[:scaled(len(rows), scale)]]


def nodes_needed(jobs: list[TraceJob]) -> int:
    """For LOAD up to the last arrival if nobody had to wait, and for the largest job."""
    last = max(jobs[-1].arrival_seconds, 1)
    work = sum(job.gpus * min(job.run_seconds, last - job.arrival_seconds) for job in jobs)
    return max(math.ceil(max(job.gpus for job in jobs) / NODE_GPUS),
               round(work / last / NODE_GPUS / LOAD))


def volcano_job(name: str, job: TraceJob) -> Object:
    """A gang of pods that each take a node, and one pod for the rest. An eviction restarts it."""
    def task(gpus: int, replicas: int) -> Object:
        needs = {"requests": Size(8000 * gpus, 65536 * gpus, gpus).resources(),
                 "limits": {GPU: str(gpus)}}
        return {"name": f"g{gpus}", "replicas": replicas, "template": {"spec": {
            "containers": [{"name": "main", "image": "pause", "resources": needs}],
            "terminationGracePeriodSeconds": 0}}}

    whole, rest = divmod(job.gpus, NODE_GPUS)
    times = {"tephra.sim/at": f"{job.arrival_seconds}s",
             "tephra.sim/run-for": f"{job.run_seconds}s"}
    return {"apiVersion": "batch.volcano.sh/v1alpha1", "kind": "Job",
            "metadata": {"name": name, "namespace": "default", "annotations": times},
            "spec": {"queue": job.team, "minAvailable": whole + bool(rest), "maxRetry": 1000,
                     "tasks": [task(gpus, replicas) for gpus, replicas
                               in ((NODE_GPUS, whole), (rest, 1)) if gpus and replicas],
                     "policies": [{"event": "PodEvicted", "action": "RestartJob"}]}}


def scenario_of(jobs: list[TraceJob]) -> Iterator[Object]:
    for index in range(nodes_needed(jobs)):
        yield node(node_name(index), Size(96000, 786432, NODE_GPUS), {})
    yield from map(queue, sorted({job.team for job in jobs}))
    yield from (volcano_job(f"j{index:05}", job) for index, job in enumerate(jobs))


def measure(setting: Setting) -> Iterator[Measure]:
    def cpu_seconds(program: Path, conf_file: Path) -> float:
        shutil.rmtree(journal, ignore_errors=True)
        return timed_simulation(program, scenario, "--scheduler-conf", conf_file, "--journal",
                                journal, "--until", f"{end_seconds}s")

    journal, default_conf = setting.folder / "journal", setting.folder / CONF_KEY
    default_conf.write_text(DEFAULT_CONF["data"][CONF_KEY])
    now, before, recommended = [], [], []
    for name in TRACES:
        jobs = read_trace(name, setting.scale)
        scenario = write_scenario(setting.folder / "scenario.yaml", scenario_of(jobs))
        end_seconds = jobs[-1].arrival_seconds + HORIZON_SECONDS
        say(f"simulating {name}")
        now.append(cpu_seconds(setting.tephra, default_conf))
        recommended.append(cpu_seconds(setting.tephra, RECOMMENDED))
        if setting.before:
            before.append(cpu_seconds(setting.before, default_conf))
        yield Measure(f"CPU to simulate {name}", "s", now[-1],
                      reference=Reference(BEFORE, before[-1]) if before else None,
                      note=f"{len(jobs):,} jobs on {nodes_needed(jobs)} nodes")
    yield Measure("Their geometric mean", "s", geometric_mean(now), times_less(10),
                  Reference(BEFORE, geometric_mean(before)) if before else None)
    yield Measure(f"The same under {RECOMMENDED.name}", "s", geometric_mean(recommended),
                  within_times(3), Reference("the default conf", geometric_mean(now)))

"""What a tenant's odd objects cost a canary job of another namespace, on a real API server."""

import itertools
import os
import re
import statistics
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import odd_objects
from contenders import TEPHRA, Running, contenders, running, total
from kinds import Object
from manifests import Size, conf, job, node, pending_pods, queue, small_job
from measures import Measure, Reference, within_times
from setting import Failure, Setting, say
from stage import Stage, staged

FIGURES = (("The canary's CPU", "ms", 2), ("The canary's wait", "ms", 2),
           ("Memory after deletion", "MiB", 1.1))
CANARIES = 10
QUIET_SECONDS, QUIET_CPU_SECONDS = 0.6, 0.003
TRIM_PATIENCE_SECONDS, BUSY_LIMIT_SECONDS = 12, 120


class Cost(NamedTuple):
    cpu_ms: float  # The scheduler's, for each job.
    wait_ms: float  # The median, from sending the pod to seeing it bound.


class Canary:
    def __init__(self, stage: Stage, scheduler: Running) -> None:
        self.stage, self.scheduler = stage, scheduler
        self.binds, self.numbers = stage.watch_binds(), itertools.count()

    def settle(self) -> float:
        """Wait until the scheduler is idle, and return its CPU time."""
        before, deadline = -1.0, time.monotonic() + BUSY_LIMIT_SECONDS
        while (now := self.scheduler.cpu_seconds()) - before > QUIET_CPU_SECONDS:
            if time.monotonic() > deadline:
                raise Failure(f"tephra is still busy after {BUSY_LIMIT_SECONDS} s")
            before = now
            time.sleep(QUIET_SECONDS)
        return now

    def measure(self) -> Cost:
        waits, pods = [], list[Object]()
        began = self.settle()
        for _ in range(CANARIES):
            group, pod = items = small_job(f"canary-{next(self.numbers)}")
            pod["metadata"]["labels"]["app"] = "canary"
            self.stage.create([group])
            time.sleep(0.1)  # Cycles in a burst are spaced, which would hide a slow one.
            sent = time.monotonic()
            self.stage.create([pod])
            waits.append(self.scheduler.wait_bound(self.binds, pending_pods(items)) - sent)
            pods += items
        cpu = self.settle() - began
        for item in pods:
            self.stage.api.delete(item["kind"], item["metadata"]["name"])
        return Cost(1000 * cpu / CANARIES, 1000 * statistics.median(waits))


def rss_mib(scheduler: Running) -> float:
    status = Path(f"/proc/{scheduler.process.pid}/status").read_text()
    return int(re.findall(r"VmRSS:\s+(\d+)", status)[0]) / 1024


def rss_once_back_mib(scheduler: Running, usual_mib: float) -> float:
    """Memory is given back every few seconds."""
    deadline = time.monotonic() + TRIM_PATIENCE_SECONDS
    while rss_mib(scheduler) > 1.1 * usual_mib and time.monotonic() < deadline:
        time.sleep(0.5)
    return rss_mib(scheduler)


def introduce(stage: Stage, scheduler: Running, objects: list[Object]) -> None:
    """Create them, and wait until both waiting pods have their conditions, which is their own cost.
    The groups come last, so that there is only one reason to write."""
    def conditions() -> float:
        return total(scheduler.metrics(), "tephra_api_requests_total",
                     'code="200",resource="pods/status"')

    before = conditions()
    stage.api.create([item for item in objects if item["kind"] != "PodGroup"],
                     [item for item in objects if item["kind"] == "PodGroup"])
    scheduler.wait_until(lambda: conditions() >= before + 2, "write two conditions", 1)
    stage.settle()


def workload(nodes: list[str]) -> list[Object]:
    items = [conf("enqueue, allocate, backfill", ["priority", "gang", "conformance"],
                  ["overcommit", "drf", "predicates", "proportion", "nodeorder", "binpack",
                   "resourcequota", "task-topology"]), queue("root"), queue("default")]
    for name in nodes:
        items += [node(name, Size(64000, 262144), {}),
                  *job(f"on-{name}", 5, Size(1000, 1024), running_on=name)]
    return items


def measure(setting: Setting) -> Iterator[Measure]:
    nodes = [f"n{index}" for index in range(max(round(200 * setting.scale), 2))]
    shapes = os.environ.get("TEPHRA_SHAPES", "").split() or [*odd_objects.SHAPES]
    rows: list[tuple[str, tuple[float, ...], tuple[float, ...]]] = []
    with (staged(setting, workload(nodes), seeded=True) as stage,
          running(contenders(setting, TEPHRA)[0], stage) as scheduler):
        stage.api.create(odd_objects.surroundings(), odd_objects.devices(nodes))
        canary = Canary(stage, scheduler)
        canary.measure()  # The first cycles write every group's status.
        canary.measure()
        canary.settle()
        usual_mib = rss_mib(scheduler)
        for case in odd_objects.cases(int(os.environ.get("TEPHRA_SEED", "1")), nodes, shapes):
            usual = canary.measure()  # Afresh, since the machine's speed drifts.
            introduce(stage, scheduler, case.objects)
            cost = canary.measure()
            for kind in {item["kind"] for item in case.objects}:
                stage.api.delete(kind, namespace=odd_objects.NAMESPACE)
            canary.settle()
            figures = (*cost, rss_once_back_mib(scheduler, usual_mib))
            rows.append((case.name, figures, (*usual, usual_mib)))
            say(f"{case.name}: " + ", ".join(f"{value:.1f} {unit} against {reference:.1f}"
                for (_, unit, _), value, reference in zip(FIGURES, *rows[-1][1:])))
    for index, (title, unit, bound) in enumerate(FIGURES):
        ratios = [values[index] / references[index] for _, values, references in rows]
        name, values, references = rows[ratios.index(max(ratios))]
        yield Measure(f"{title}, worst of {len(rows)} cases", unit, values[index],
                      within_times(bound), Reference("the usual", references[index]),
                      f"{name}; the median is {statistics.median(ratios):.2f}x")

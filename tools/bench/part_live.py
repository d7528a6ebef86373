"""Schedulers at work on a real API server: draining a queue, idling, and taking single jobs."""

import itertools
import random
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace

from api import path_of
from binds import Binds
from contenders import (KUBE_SCHEDULER, TEPHRA, VOLCANO, Contender, Running, contenders, journal_of,
                        running)
from kinds import Object
from manifests import pending_pods, small_job
from measures import Measure, Reference, Target, at_most, times_less, times_more
from offline import journal_info
from setting import Failure, Setting, say
from stage import Stage, staged
from waiting import wait_until
from workloads import backlog, gangs

GANGS_SCALE = 0.2
DRAINS = 3
BINDS_IN_FLIGHT = 32
MANY_PROBES, FEW_PROBES = 51, 5
IDLE_SECONDS = 10


class Figures:
    def __init__(self) -> None:
        self.values: dict[str, dict[str, list[float]]] = {}  # By measure, then by scheduler.

    def record(self, measure: str, contender: Contender, value: float) -> None:
        self.values.setdefault(measure, {}).setdefault(contender.name, []).append(value)
        say(f"{contender.name}: {measure}: {value:.4g}")

    def medians(self, measure: str) -> dict[str, float]:
        return {name: statistics.median(values) for name, values in self.values[measure].items()}

    def compare(self, measure: str, unit: str, peer: str, target: Target) -> Measure:
        found = self.medians(measure)
        return Measure(measure, unit, found[TEPHRA], target,
                       Reference(peer, found[peer]) if peer in found else None)


def addressed_to(contender: Contender, workload: Iterator[Object]) -> list[Object]:
    items = list(workload)
    for item in items:
        if item["kind"] == "Pod":
            item["spec"]["schedulerName"] = contender.scheduler_name
    return items


@dataclass(frozen=True)
class Entrant:
    """A scheduler at work on a control plane of its own."""

    contender: Contender
    scheduler: Running
    stage: Stage
    binds: Binds

    def submit_to_bound_ms(self, name: str) -> float:
        items = small_job(name, self.contender.scheduler_name)
        submitted = time.monotonic()
        self.stage.create(items)
        return 1000 * (self.scheduler.wait_bound(self.binds, pending_pods(items)) - submitted)


def probe_in_turns(entrants: list[Entrant], probe_count: int, figures: Figures) -> None:
    """Taking turns keeps the machine's drift out of a difference of a millisecond."""
    waits: list[list[float]] = [[] for _ in entrants]
    pauses = random.Random(1)
    for index in range(probe_count):
        for entrant, own_waits in zip(entrants, waits):
            time.sleep(pauses.random())  # So as not to fall in step with a scheduler's period.
            own_waits.append(entrant.submit_to_bound_ms(f"probe{index}"))
    for entrant, own_waits in zip(entrants, waits):
        figures.record("Submit to bound", entrant.contender, statistics.median(own_waits))


def drain_gangs(setting: Setting, contender: Contender, figures: Figures,
                stack: ExitStack) -> Entrant:
    workload = addressed_to(contender, gangs(GANGS_SCALE * setting.scale))
    pods = pending_pods(workload)
    stage = stack.enter_context(staged(setting, workload))
    stage.settle()
    binds, writes = stage.watch_binds(), stage.count_writes()
    scheduler = stack.enter_context(running(contender, stage))
    seconds = scheduler.wait_bound(binds, pods) - scheduler.started
    figures.record("CPU to drain", contender, stage.settle(scheduler.cpu_seconds))
    writes = stage.count_writes() - writes
    if contender.name == TEPHRA and writes < 2 * len(pods):
        raise Failure(f"only {writes} writes were counted, so not every pod's bind and Event")
    figures.record("Writes", contender, writes)
    figures.record("Throughput", contender, len(pods) / seconds)
    return Entrant(contender, scheduler, stage, binds)


def send_binds_alone(setting: Setting) -> float:
    """Pods a second for a client that reads nothing, decides nothing and writes nothing else."""
    def send(share: list[tuple[str, str]]) -> None:
        for pod, node in share:
            stage.api.call("POST", path_of("Pod", pod) + "/binding", {
                "metadata": {"name": pod}, "target": {"kind": "Node", "name": node}})

    workload = list(gangs(GANGS_SCALE * setting.scale))
    pods = pending_pods(workload)
    nodes = [item["metadata"]["name"] for item in workload if item["kind"] == "Node"]
    pairs = list(zip(pods, itertools.cycle(nodes)))
    with staged(setting, workload) as stage, ThreadPoolExecutor(BINDS_IN_FLIGHT) as pool:
        stage.settle()
        binds, began = stage.watch_binds(), time.monotonic()
        list(pool.map(send, [pairs[start::BINDS_IN_FLIGHT] for start in range(BINDS_IN_FLIGHT)]))
        wait_until(lambda: len(binds.times) == len(pods), "the binds to be seen")
        rate = len(pods) / (max(binds.times.values()) - began)
    say(f"binds alone: Throughput: {rate:.4g}")
    return rate


def measure_gangs(setting: Setting) -> Iterator[Measure]:
    figures = Figures()
    ceilings = []
    for _ in range(DRAINS - 1):
        for contender in contenders(setting, VOLCANO, KUBE_SCHEDULER, TEPHRA):
            with ExitStack() as stack:
                drain_gangs(setting, contender, figures, stack)
        ceilings.append(send_binds_alone(setting))
    # The last drains go on to the single jobs. Volcano is never idle, so it has the machine alone.
    for names, probe_count in (([VOLCANO], FEW_PROBES), ([KUBE_SCHEDULER, TEPHRA], MANY_PROBES)):
        with ExitStack() as stack:
            entrants = []
            for contender in contenders(setting, *names):
                entrants.append(drain_gangs(setting, contender, figures, stack))
            probe_in_turns(entrants, probe_count, figures)
            for entrant in entrants:
                figures.record("Peak RSS", entrant.contender, entrant.scheduler.peak_rss_mib())
    ceilings.append(send_binds_alone(setting))
    yield Measure("Throughput", "pods/s", figures.medians("Throughput")[TEPHRA], times_more(0.85),
                  Reference("binds alone", statistics.median(ceilings)))
    yield figures.compare("Throughput", "pods/s", VOLCANO, times_more(4))
    if setting.kube_scheduler:
        yield figures.compare("Throughput", "pods/s", KUBE_SCHEDULER, times_more(2))
    writes = "; ".join(f"{name} sent {count:,.0f} writes"
                       for name, count in figures.medians("Writes").items())
    yield replace(figures.compare("CPU to drain", "s", VOLCANO, times_less(20)), note=writes)
    yield figures.compare("Peak RSS", "MiB", VOLCANO, times_less(5))
    yield figures.compare("Submit to bound", "ms", KUBE_SCHEDULER, times_less(1))


def watch_idling(setting: Setting, contender: Contender, scheduler: Running, stage: Stage,
                 figures: Figures) -> None:
    def count_records() -> int:
        return int(journal_info(setting, journal_of(stage))["last_seq"]) if is_tephra else 0

    is_tephra = contender.name == TEPHRA
    writes, records = stage.count_writes(), count_records()
    began, cpu_seconds = time.monotonic(), scheduler.cpu_seconds()
    time.sleep(IDLE_SECONDS)
    figures.record("Idle CPU", contender,
                   1000 * (scheduler.cpu_seconds() - cpu_seconds) / (time.monotonic() - began))
    figures.record("API writes while idle", contender, stage.count_writes() - writes)
    if is_tephra:
        figures.record("Journal growth while idle", contender, count_records() - records)


def run_backlog(setting: Setting, contender: Contender, figures: Figures) -> None:
    workload = list(backlog(setting.scale))
    fitting = [pod for pod in pending_pods(workload) if not pod.startswith("big")]
    with staged(setting, workload, seeded=True) as stage:
        binds = stage.watch_binds()
        with running(contender, stage) as scheduler:
            scheduler.wait_bound(binds, fitting)
            stage.settle()
            watch_idling(setting, contender, scheduler, stage, figures)
            probe_in_turns([Entrant(contender, scheduler, stage, binds)], FEW_PROBES, figures)


def measure_backlog(setting: Setting) -> Iterator[Measure]:
    figures = Figures()
    for contender in contenders(setting, TEPHRA, VOLCANO):
        run_backlog(setting, contender, figures)
    yield figures.compare("Idle CPU", "millicores", VOLCANO, times_less(100))
    yield figures.compare("Submit to bound", "ms", VOLCANO, times_less(100))
    for name, unit in (("API writes while idle", ""), ("Journal growth while idle", "records")):
        yield Measure(name, unit, figures.medians(name)[TEPHRA], at_most(0))

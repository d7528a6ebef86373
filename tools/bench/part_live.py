"""Schedulers at work on a real API server: draining a queue, idling, and taking single jobs."""

import random
import statistics
import time
from collections.abc import Iterator

from binds import Binds
from contenders import (KUBE_SCHEDULER, TEPHRA, VOLCANO, Contender, Running, contenders, journal_of,
                        running)
from kinds import Object
from manifests import pending_pods, small_job
from measures import Measure, Reference, Target, at_most, times_less, times_more
from offline import journal_info
from setting import Setting, say
from stage import Stage, staged
from workloads import backlog, gangs

GANGS_SCALE = 0.2
GANGS_PROBES, BACKLOG_PROBES = 15, 5
IDLE_SECONDS = 10


class Figures:
    def __init__(self) -> None:
        self.values: dict[str, dict[str, float]] = {}  # By measure, then by scheduler.

    def record(self, measure: str, contender: Contender, value: float) -> None:
        self.values.setdefault(measure, {})[contender.name] = value
        say(f"{contender.name}: {measure}: {value:.4g}")

    def compare(self, measure: str, unit: str, peer: str, target: Target) -> Measure:
        found = self.values[measure]
        return Measure(measure, unit, found[TEPHRA], target,
                       Reference(peer, found[peer]) if peer in found else None)


def addressed_to(contender: Contender, workload: Iterator[Object]) -> list[Object]:
    items = list(workload)
    for item in items:
        if item["kind"] == "Pod":
            item["spec"]["schedulerName"] = contender.scheduler_name
    return items


def submit_to_bound_ms(contender: Contender, scheduler: Running, stage: Stage, binds: Binds,
                       probe_count: int) -> float:
    waits, pauses = [], random.Random(1)
    for index in range(probe_count):
        time.sleep(pauses.random())  # So as not to fall in step with a scheduler's period.
        items = small_job(f"probe{index}", contender.scheduler_name)
        submitted = time.monotonic()
        stage.create(items)
        waits.append(scheduler.wait_bound(binds, pending_pods(items)) - submitted)
    return 1000 * statistics.median(waits)


def run_gangs(setting: Setting, contender: Contender, figures: Figures) -> None:
    workload = addressed_to(contender, gangs(GANGS_SCALE * setting.scale))
    pods = pending_pods(workload)
    with staged(setting, workload) as stage:
        stage.settle()
        binds = stage.watch_binds()
        with running(contender, stage) as scheduler:
            seconds = scheduler.wait_bound(binds, pods) - scheduler.started
            figures.record("CPU to drain", contender, scheduler.cpu_seconds())
            figures.record("Throughput", contender, len(pods) / seconds)
            stage.settle()
            figures.record("Submit to bound", contender,
                           submit_to_bound_ms(contender, scheduler, stage, binds, GANGS_PROBES))
            figures.record("Peak RSS", contender, scheduler.peak_rss_mib())


def measure_gangs(setting: Setting) -> Iterator[Measure]:
    figures = Figures()
    for contender in contenders(setting, TEPHRA, VOLCANO, KUBE_SCHEDULER):
        run_gangs(setting, contender, figures)
    yield figures.compare("Throughput", "pods/s", VOLCANO, times_more(4))
    if setting.kube_scheduler:
        yield figures.compare("Throughput", "pods/s", KUBE_SCHEDULER, times_more(2))
    yield figures.compare("CPU to drain", "s", VOLCANO, times_less(20))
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
            figures.record("Submit to bound", contender,
                           submit_to_bound_ms(contender, scheduler, stage, binds, BACKLOG_PROBES))


def measure_backlog(setting: Setting) -> Iterator[Measure]:
    figures = Figures()
    for contender in contenders(setting, TEPHRA, VOLCANO):
        run_backlog(setting, contender, figures)
    yield figures.compare("Idle CPU", "millicores", VOLCANO, times_less(100))
    yield figures.compare("Submit to bound", "ms", VOLCANO, times_less(100))
    for name, unit in (("API writes while idle", ""), ("Journal growth while idle", "records")):
        yield Measure(name, unit, figures.values[name][TEPHRA], at_most(0))

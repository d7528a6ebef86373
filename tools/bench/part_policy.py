"""How good recommended.conf's start estimates are, and how many GPUs its packing lets pods use."""

import json
import random
import re
import shutil
from collections.abc import Iterator
from datetime import datetime
from statistics import fmean, geometric_mean
from typing import NamedTuple

from kinds import Object
from manifests import EPOCH, Size, job, node, timestamp, write_scenario
from measures import Measure, at_least
from offline import output_of, simulate
from part_traces import HORIZON_SECONDS, RECOMMENDED, TRACES, read_trace, scenario_of
from setting import Setting, say
from workloads import as_shares, scaled, trace_rows, with_cards

LARGE_GPUS = 32
REACTION_SECONDS = 5  # Admission and the creation of pods take a few ticks.
ROUND_LIMIT_HOURS = (1, 4, 12, 24, 72, 168, 336, 720)
ESTIMATE = re.compile(r"expected to start at (\S+),")

SEEDS = 10
DEMAND = 1.3
PODS_A_TICK = 100


def decisions(setting: Setting, items: Iterator[Object], until_seconds: int,
              types: str) -> list[Object]:
    journal = setting.folder / "journal"
    shutil.rmtree(journal, ignore_errors=True)
    simulate(setting.tephra, write_scenario(setting.folder / "scenario.yaml", items),
             "--scheduler-conf", RECOMMENDED, "--journal", journal, "--start", timestamp(EPOCH),
             "--until", f"{until_seconds}s")
    lines = output_of(setting.tephra, "export", "--journal", journal, "--type", types)
    return [json.loads(line) for line in lines.splitlines()]


def with_limits(trace: str, items: Iterator[Object]) -> Iterator[Object]:
    """A job without a limit gets the first round one that it fits in."""
    rows = iter(trace_rows(f"traces/{trace}.csv", 1))
    for item in items:
        if item["kind"] == "Job":
            row = next(rows)
            run = int(row["run_s"])
            limit = int(row["limit_s"] or 0) or min(
                (3600 * hours for hours in ROUND_LIMIT_HOURS if 3600 * hours >= run), default=run)
            item["metadata"]["annotations"]["volcano.sh/max-runtime"] = f"{limit}s"
        yield item


def seconds_of(time: str) -> float:
    return (datetime.fromisoformat(time) - EPOCH).total_seconds()


def estimates_hit(setting: Setting, trace: str, limits: bool) -> list[bool]:
    """For each large job that waited: whether its first reason had an estimate within a factor of
    two of the wait. No estimate is a miss."""
    jobs = read_trace(trace, setting.scale)
    items = with_limits(trace, scenario_of(jobs)) if limits else scenario_of(jobs)
    told: dict[int, re.Match[str] | None] = {}
    started: dict[int, float] = {}
    for row in decisions(setting, items, jobs[-1].arrival_seconds + HORIZON_SECONDS,
                         "bind,unschedulable"):
        index = int(row["podgroup"].partition("-")[0][1:])
        if row["type"] == "bind":
            started.setdefault(index, seconds_of(row["time"]))
        elif row["reason"] != "too-few-members":
            told.setdefault(index, ESTIMATE.search(row["message"]))
    hits = []
    for index, entry in enumerate(jobs):
        wait = started.get(index, float("inf")) - entry.arrival_seconds
        if entry.gpus >= LARGE_GPUS and wait > REACTION_SECONDS:
            estimate = told.get(index)
            expected = seconds_of(estimate[1]) - entry.arrival_seconds if estimate else 0
            hits.append(wait / 2 <= expected <= wait * 2)
    return hits


def measure_estimates(setting: Setting) -> Iterator[Measure]:
    for limits, wording, target in (True, "with limits", 65), (False, "without", 50):
        results = {}
        for trace in TRACES:
            say(f"simulating {trace} {wording}")
            results[trace] = estimates_hit(setting, trace, limits)
        shares = [100 * fmean(hits) for hits in results.values() if hits]
        yield Measure(f"Start estimates within a factor of two, {wording}", "%",
                      geometric_mean(shares) if shares and all(shares) else 0, at_least(target),
                      note=", ".join(f"{trace} {sum(hits)} of {len(hits)}"
                                     for trace, hits in results.items()))


class OpenbPod(NamedTuple):
    millicores: int
    mebibytes: int
    cards: int
    percent: int  # Of each card.

    @property
    def gpus(self) -> float:
        return self.cards * self.percent / 100


def arrivals(pods: list[OpenbPod], gpus: int, seed: int) -> list[OpenbPod]:
    """Shuffled, and topped up with random copies or cut, to ask for DEMAND times the GPUs."""
    generator = random.Random(seed)
    shuffled = generator.sample(pods, len(pods))
    chosen: list[OpenbPod] = []
    asked = 0.0
    while asked < DEMAND * gpus:
        chosen.append(shuffled.pop() if shuffled else generator.choice(pods))
        asked += chosen[-1].gpus
    return chosen


def packing_scenario(nodes: list[dict[str, str]], pods: list[OpenbPod],
                     shared: bool) -> Iterator[Object]:
    for row in nodes:
        size = Size(int(row["cpu_milli"]), int(row["memory_mib"]), int(row["gpu"]))
        yield with_cards(node(row["sn"], size, {})) if shared else node(row["sn"], size, {})
    for index, pod in enumerate(pods):
        tick = index // PODS_A_TICK
        for item in job(f"p{index:05}", 1, Size(pod.millicores, pod.mebibytes, pod.cards),
                        second=tick, reserve=False):
            item["metadata"].setdefault("annotations", {})["tephra.sim/at"] = f"{tick}s"
            if item["kind"] == "Pod" and shared:
                for amounts in item["spec"]["containers"][0]["resources"].values():
                    as_shares(amounts, 10 * pod.percent)
            yield item


def measure_packing(setting: Setting) -> Iterator[Measure]:
    step = round(1523 / scaled(1523, min(setting.scale, 1)))
    nodes = [row for row in trace_rows("openb-nodes.csv", 1) if int(row["gpu"])][::step]
    gpus = sum(int(row["gpu"]) for row in nodes)
    for shared, wording, target in (True, "fractional", 95.4), (False, "whole", 99.5):
        pods = [OpenbPod(int(row["cpu_milli"]), int(row["memory_mib"]), int(row["num_gpu"]),
                         int(row["gpu_milli"]) // 10 if shared else 100)
                for row in trace_rows("openb-pods.csv", step)]
        shares = []
        for seed in range(scaled(SEEDS, min(setting.scale, 1))):
            say(f"packing {wording} GPUs, seed {seed}")
            coming = arrivals(pods, gpus, seed)
            binds = decisions(setting, packing_scenario(nodes, coming, shared),
                              len(coming) // PODS_A_TICK + REACTION_SECONDS, "bind")
            shares.append(100 * sum(coming[int(row["podgroup"][1:])].gpus for row in binds) / gpus)
        yield Measure(f"openb's GPUs allocated, {wording}", "%", fmean(shares), at_least(target),
                      note=f"{len(nodes):,} nodes; {min(shares):.2f} to {max(shares):.2f} "
                           f"over {len(shares)} seeds")

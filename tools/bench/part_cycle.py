"""The first cycle on a workload."""

import math
import time
from collections.abc import Iterator

from contenders import VOLCANO, Contender, contenders, running, total
from kinds import Object
from manifests import write_scenario
from measures import Measure, Reference, times_less
from offline import simulate_median
from setting import Failure, Setting, say
from stage import staged
from workloads import WORKLOADS

TARGET_RATIO = 1000
OTHER_TARGETS = {"openb-shares": 300}
ACTIONS = "volcano_action_scheduling_latency_milliseconds"
LAST_ACTION = 'action="backfill"'


def volcano_cycle(setting: Setting, volcano: Contender, workload: list[Object],
                  enough_seconds: float) -> tuple[Reference, int]:
    """Return its time in actions, and how many pods it had given a node by then."""
    metrics, opened, seen_busy_seconds = "", math.inf, 0.0

    def has_ended() -> bool:
        nonlocal metrics, opened, seen_busy_seconds
        asked = time.monotonic()
        metrics = scheduler.metrics()
        if total(metrics, "volcano_open_session_duration_milliseconds_count"):
            opened = min(opened, time.monotonic())
        seen_busy_seconds = asked - opened
        return (seen_busy_seconds > enough_seconds
                or total(metrics, f"{ACTIONS}_count", LAST_ACTION) > 0)

    # The long period keeps a second cycle out of the sums.
    with staged(setting, workload, seeded=True) as stage, \
            running(volcano, stage, "--schedule-period=24h") as scheduler:
        say("waiting for Volcano's first cycle")
        scheduler.wait_until(has_ended, "end its first cycle", longest_pause_seconds=3)
    placed = round(total(metrics, "volcano_task_scheduling_latency_milliseconds_count",
                         'stage="Assumed"'))
    if not total(metrics, f"{ACTIONS}_count", LAST_ACTION):
        return Reference(VOLCANO, seen_busy_seconds, is_lower_bound=True), placed
    return Reference(VOLCANO, total(metrics, f"{ACTIONS}_sum") / 1000), placed


def measure(name: str, setting: Setting) -> Iterator[Measure]:
    workload = list(WORKLOADS[name](setting.scale))
    say(f"simulating {name}")
    scenario = write_scenario(setting.folder / "scenario.yaml", workload)
    summary = simulate_median(setting, "decide_seconds", scenario, "--cycles", 1)
    if not summary["bound"] and not summary["evicted"]:
        raise Failure("tephra neither bound nor evicted a pod")
    seconds, reference = summary["decide_seconds"], None
    target = OTHER_TARGETS.get(name, TARGET_RATIO)
    note = f"{summary['bound']:,} bound, {summary['evicted']:,} evicted"
    for volcano in contenders(setting, VOLCANO):
        enough_seconds = target * seconds if setting.stop_at_target else math.inf
        reference, placed = volcano_cycle(setting, volcano, workload, enough_seconds)
        note += f"; Volcano bound {placed:,}" + (" until stopped" * reference.is_lower_bound)
    yield Measure("First cycle", "s", seconds, times_less(target), reference, note)

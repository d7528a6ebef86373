"""A cycle after one new job, on the mixed workload once it has settled."""

from collections import Counter
from collections.abc import Iterator

from contenders import VOLCANO, Contender, Running, contenders, running, total
from kinds import Object
from manifests import GROUP_ANNOTATION, pending_pods, small_job, write_scenario
from measures import Measure, Reference, times_less
from offline import placements, simulate, simulate_median
from setting import Failure, Setting, say
from stage import staged
from workloads import mixed

ARRIVAL_SECONDS = 30
CYCLES = "volcano_e2e_scheduling_latency_milliseconds"


def late_job() -> list[Object]:
    items = small_job("late")
    for item in items:
        metadata = item["metadata"]
        metadata["annotations"] = {**metadata.get("annotations", {}),
                                   "tephra.sim/at": f"{ARRIVAL_SECONDS}s"}
        del metadata["creationTimestamp"]
    return items


def apply_binds(workload: list[Object], nodes: dict[str, str]) -> None:
    started: Counter[str] = Counter()
    for item in workload:
        if item["kind"] == "Pod" and item["metadata"]["name"] in nodes:
            item["spec"]["nodeName"] = nodes[item["metadata"]["name"]]
            item["status"] = {"phase": "Running"}
            started[item["metadata"]["annotations"][GROUP_ANNOTATION]] += 1
    for item in workload:
        if item["kind"] == "PodGroup" and item["metadata"]["name"] in started:
            item["status"] = {"phase": "Running", "running": started[item["metadata"]["name"]]}


def wait_cycles(scheduler: Running, count: float) -> tuple[float, float]:
    """Wait until that many cycles have ended. Return their count and their milliseconds."""
    metrics = ""

    def has_ended() -> bool:
        nonlocal metrics
        metrics = scheduler.metrics()
        return total(metrics, f"{CYCLES}_count") >= count

    scheduler.wait_until(has_ended, f"end {count:.0f} cycles", longest_pause_seconds=2)
    return total(metrics, f"{CYCLES}_count"), total(metrics, f"{CYCLES}_sum")


def volcano_cycle_ms(setting: Setting, volcano: Contender, workload: list[Object]) -> float:
    with staged(setting, workload, seeded=True) as stage, running(volcano, stage) as scheduler:
        binds, items = stage.watch_binds(), small_job("late")
        # The first cycles write every group's status.
        count_before, before_ms = wait_cycles(scheduler, 2)
        stage.create(items)
        scheduler.wait_bound(binds, pending_pods(items))
        count_after, after_ms = wait_cycles(scheduler, count_before + 2)
    return (after_ms - before_ms) / (count_after - count_before)


def measure(setting: Setting) -> Iterator[Measure]:
    workload, journal = list(mixed(setting.scale)), setting.folder / "journal"
    say("simulating mixed, and then one more job")
    scenario = write_scenario(setting.folder / "scenario.yaml", workload + late_job())
    before = simulate(setting.tephra, scenario, "--until", f"{ARRIVAL_SECONDS - 1}s",
                      "--journal", journal)
    after = simulate_median(setting, "last_cycle_seconds", scenario,
                            "--until", f"{ARRIVAL_SECONDS}s")
    if (after["cycles"], after["bound"]) != (before["cycles"] + 1, before["bound"] + 1):
        raise Failure("the last cycle did not bind the new job, and it alone")
    reference = None
    for volcano in contenders(setting, VOLCANO):
        apply_binds(workload, placements(setting, journal))
        reference = Reference(VOLCANO, volcano_cycle_ms(setting, volcano, workload))
    yield Measure("A cycle after one new job", "ms", 1000 * after["last_cycle_seconds"],
                  times_less(1000), reference, f"{after['pending']:,} pods still pending")

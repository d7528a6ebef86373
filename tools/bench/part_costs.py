"""What reading a scenario costs, and what a pod's preferences among other pods do."""

import statistics
from collections.abc import Callable, Iterator

from kinds import Object
from manifests import HOST, service, write_scenario
from measures import Measure, Reference, times_less, within_times
from offline import BEFORE, REPEATS, simulate_median, timed_simulation
from setting import Setting, say
from workloads import ZONE, gangs, mixed


def measure_reading(setting: Setting) -> Iterator[Measure]:
    workload = list(mixed(setting.scale))
    scenario = write_scenario(setting.folder / "scenario.yaml", workload)
    say("simulating mixed")
    programs = [setting.tephra, *filter(None, [setting.before])]
    rounds = [[timed_simulation(program, scenario, "--cycles", 1) for program in programs]
              for _ in range(REPEATS)]
    now, *before = (float(statistics.median(seconds)) for seconds in zip(*rounds))
    yield Measure("CPU for all of simulate on mixed", "s", now, times_less(3),
                  Reference(BEFORE, before[0]) if before else None,
                  f"{len(workload):,} objects, {scenario.stat().st_size / 1e6:.0f} MB")


def soft_spread(own: Object) -> Object:
    return {"topologySpreadConstraints": [
        {**own, "topologyKey": ZONE, "maxSkew": 1, "whenUnsatisfiable": "ScheduleAnyway"}]}


def preferred_affinity(own: Object) -> Object:
    """In one zone, but on different nodes."""
    def preferring(key: str) -> Object:
        return {"preferredDuringSchedulingIgnoredDuringExecution": [
            {"weight": 50, "podAffinityTerm": {**own, "topologyKey": key}}]}

    return {"affinity": {"podAffinity": preferring(ZONE), "podAntiAffinity": preferring(HOST)}}


def with_rule(workload: list[Object], rule: Callable[[Object], Object]) -> Iterator[Object]:
    """Each pod gets the rule, about the pods of its own job."""
    for item in workload:
        if item["kind"] == "Pod":
            own = {"labelSelector": {"matchLabels": item["metadata"]["labels"]}}
            item = {**item, "spec": {**item["spec"], **rule(own)}}
        yield item


def measure_preferences(setting: Setting) -> Iterator[Measure]:
    def first_cycle(items: list[Object]) -> Object:
        scenario = write_scenario(setting.folder / "scenario.yaml", items)
        return simulate_median(setting, "decide_seconds", scenario, "--cycles", 1)

    plain = list(gangs(setting.scale))
    services = [service(item["metadata"]["name"]) for item in plain if item["kind"] == "PodGroup"]
    say("simulating gangs, with and without preferences")
    reference = Reference("plain pods", first_cycle(plain)["decide_seconds"])
    for name, items in (("behind Services", plain + services),
                        ("with a soft spread", list(with_rule(plain, soft_spread))),
                        ("with preferred affinity", list(with_rule(plain, preferred_affinity)))):
        summary = first_cycle(items)
        yield Measure(f"First cycle of gangs {name}", "s", summary["decide_seconds"],
                      within_times(3), reference, f"{summary['bound']:,} bound")

"""Two costs that have no target, each against a plain first cycle."""

import statistics
import time
from collections.abc import Iterator

from manifests import write_scenario
from measures import Measure, Reference
from offline import REPEATS, simulate, simulate_median
from setting import Setting, say
from workloads import gangs, mixed


def measure_reading(setting: Setting) -> Iterator[Measure]:
    workload = list(mixed(setting.scale))
    scenario = write_scenario(setting.folder / "scenario.yaml", workload)
    say("simulating mixed")
    wholes, cycles = [], []
    for _ in range(REPEATS):
        began = time.monotonic()
        cycles.append(simulate(setting, scenario, "--cycles", 1)["decide_seconds"])
        wholes.append(time.monotonic() - began)
    yield Measure("All of simulate on mixed", "s", statistics.median(wholes),
                  reference=Reference("its cycle", statistics.median(cycles)),
                  note=f"{len(workload):,} objects, {scenario.stat().st_size / 1e6:.0f} MB")


def measure_services(setting: Setting) -> Iterator[Measure]:
    workload = list(gangs(setting.scale))
    services = [{"apiVersion": "v1", "kind": "Service", "metadata": item["metadata"],
                 "spec": {"selector": {"job": item["metadata"]["name"]}}}
                for item in workload if item["kind"] == "PodGroup"]
    say("simulating gangs, with and without Services")
    served, plain = (
        simulate_median(setting, "decide_seconds",
                        write_scenario(setting.folder / "scenario.yaml", items), "--cycles", 1)
        for items in (workload + services, workload))
    yield Measure("First cycle of gangs behind Services", "s", served["decide_seconds"],
                  reference=Reference("without", plain["decide_seconds"]),
                  note=f"{served['bound']:,} bound")

"""A workload at ten times its size."""

import statistics
from collections.abc import Iterator

from manifests import write_scenario
from measures import Measure, Reference, within_times
from offline import REPEATS, simulate_with_memory
from setting import Failure, Setting, say
from workloads import WORKLOADS

FACTOR = 10
TIME_BOUNDS = {"gangs": 2, "mixed": 10}
MEMORY_BOUND = 11


def first_cycle(setting: Setting, name: str, scale: float, runs: int) -> tuple[float, float, int]:
    """Return the microseconds for each placed pod, the peak RSS in MiB, and the pods placed."""
    say(f"simulating {name} at scale {scale:g}")
    scenario = write_scenario(setting.folder / "scenario.yaml", WORKLOADS[name](scale))
    summaries, peaks_mib = zip(*(simulate_with_memory(setting, scenario, "--cycles", 1)
                                 for _ in range(runs)))
    if not (bound := summaries[0]["bound"]):
        raise Failure(f"no pod was bound at scale {scale:g}")
    seconds = statistics.median(summary["decide_seconds"] for summary in summaries)
    return 1e6 * seconds / bound, statistics.median(peaks_mib), bound


def measure(name: str, setting: Setting) -> Iterator[Measure]:
    small_us, small_mib, small_bound = first_cycle(setting, name, setting.scale, REPEATS)
    large_us, large_mib, large_bound = first_cycle(setting, name, FACTOR * setting.scale, 1)
    smaller = f"scale {setting.scale:g}"
    yield Measure(f"Time per placed pod at {FACTOR} times the size", "µs", large_us,
                  within_times(TIME_BOUNDS[name]), Reference(smaller, small_us),
                  f"{large_bound:,} bound against {small_bound:,}")
    yield Measure(f"Peak RSS at {FACTOR} times the size", "MiB", large_mib,
                  within_times(MEMORY_BOUND), Reference(smaller, small_mib))

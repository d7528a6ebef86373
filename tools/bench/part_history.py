"""Reading a journal: one with a long history, and one of a large cluster."""

import json
import statistics
from collections.abc import Iterator
from pathlib import Path

from kinds import Object
from manifests import GPU, Size, job, node, queue, write_scenario
from measures import Measure, Reference, at_most, times_less, within_times
from offline import BEFORE, cpu_seconds_of, journal_info, output_of, peak_mib_of, simulate
from setting import Failure, Setting, say
from workloads import mixed, node_name, scaled

JOBS = 24_400  # They leave a million records.
NODES, QUEUES = 100, 4
BURST_JOBS, BURST_SECONDS = 130, 200
RUNS = 5


def bursts(jobs: int) -> Iterator[Object]:
    """Gangs arrive in bursts larger than the cluster, so many of them wait."""
    yield from (node(node_name(index), Size(64000, 524288, 8), {}) for index in range(NODES))
    yield from (queue(f"team-{index}") for index in range(QUEUES))
    container = {"name": "main", "resources": {"limits": {"cpu": "4", GPU: "1"}}}
    task = {"name": "worker", "replicas": 8, "template": {"spec": {"containers": [container]}}}
    for index in range(jobs):
        arrival = index // BURST_JOBS * BURST_SECONDS + index % BURST_JOBS // 4
        timing = {"tephra.sim/at": f"{arrival}s", "tephra.sim/run-for": f"{60 + index % 31}s",
                  "tephra.sim/delete-at": f"{arrival + 2 * BURST_SECONDS}s"}
        yield {"apiVersion": "batch.volcano.sh/v1alpha1", "kind": "Job",
               "metadata": {"name": f"job-{index}", "annotations": timing},
               "spec": {"queue": f"team-{index % QUEUES}", "tasks": [task]}}


def record_bursts(setting: Setting, jobs: int) -> Path:
    journal = setting.folder / f"journal-{jobs}"
    simulate(setting.tephra, write_scenario(setting.folder / "scenario.yaml", bursts(jobs)),
             "--journal", journal, "--until", f"{(jobs // BURST_JOBS + 3) * BURST_SECONDS}s")
    return journal


def explain_seconds(program: Path, journal: Path, subject: str) -> float:
    command = (program, "explain", subject, "--journal", journal)
    if not json.loads(output_of(*command, "-o", "json")).get("wait", {}).get("remedies"):
        raise Failure(f"{subject} has no remedy, so it is not the case that is to be measured")
    return statistics.median(cpu_seconds_of(*command) for _ in range(RUNS))


def measure_history(setting: Setting) -> Iterator[Measure]:
    jobs = max(scaled(JOBS, setting.scale), BURST_JOBS)
    say(f"simulating {jobs:,} jobs")
    whole, tenth = record_bursts(setting, jobs), record_bursts(setting, jobs // 10)
    # The last job of a burst finds the cluster full.
    lasts = {(int((jobs // BURST_JOBS - 1) * part) + 1) * BURST_JOBS - 1 for part in (0.1, 0.5, 1)}
    explain = max(explain_seconds(setting.tephra, whole, f"job/job-{last}") for last in lasts)
    replay = cpu_seconds_of(setting.tephra, "replay", "--journal", whole)
    yield Measure("CPU for the slowest of three explains", "s", explain, at_most(1),
                  note=f"{journal_info(setting, whole)['records']:,} records, {NODES} nodes")
    yield Measure("The same against a whole replay", "s", explain, times_less(20),
                  Reference("replay", replay))
    small, large = (peak_mib_of(setting, setting.tephra, "export", "--events", "--journal", journal)
                    for journal in (tenth, whole))
    yield Measure("Peak RSS of export", "MiB", large, within_times(1.5),
                  Reference("a tenth of the records", small))


def measure_explain(setting: Setting) -> Iterator[Measure]:
    """The job asked about needs whole nodes with GPUs, and none is empty."""
    def timed(program: Path, name: str) -> float:
        simulate(program, scenario, "--journal", setting.folder / name, "--until", "10s")
        return explain_seconds(program, setting.folder / name, "podgroup/wide")

    wide = job("wide", 4, Size(1000, 524288, 8), pod_spec={"tolerations": [{"operator": "Exists"}]})
    scenario = write_scenario(setting.folder / "scenario.yaml", [*mixed(setting.scale), *wide])
    say("simulating mixed")
    yield Measure("CPU to explain a waiting job on mixed", "s", timed(setting.tephra, "now"),
                  times_less(4),
                  Reference(BEFORE, timed(setting.before, "before")) if setting.before else None,
                  f"{scaled(5000, setting.scale):,} nodes")

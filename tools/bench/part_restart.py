"""From starting after SIGKILL to the bind of a job that was waiting."""

import math
import shutil
import statistics
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from pathlib import Path

from binds import Binds
from contenders import TEPHRA, VOLCANO, Contender, contenders, journal_of, running
from kinds import Object
from manifests import pending_pods, small_job, timestamp, write_scenario
from measures import Measure, Reference, times_less, within_times
from offline import journal_info, simulate
from setting import Failure, Setting, say
from stage import Stage, staged
from workloads import SMALL_POD, gangs

SIMULATED_CLUSTER = "embedded"  # A journal is refused on any cluster but its own.
RESTARTS = 7
HISTORY_FACTOR = 100
ROUND_SECONDS = 6


def bind_after_start_seconds(contender: Contender, stage: Stage, binds: Binds) -> float:
    items = small_job(f"waiting{len(binds.times)}")
    stage.create(items)
    with running(contender, stage) as scheduler:
        seconds = scheduler.wait_bound(binds, pending_pods(items)) - scheduler.started
        stage.settle()
    return seconds


def restart_seconds(contender: Contender, stage: Stage, binds: Binds) -> float:
    """The first start only adopts the cluster, which is not a restart."""
    times = [bind_after_start_seconds(contender, stage, binds) for _ in range(1 + RESTARTS)][1:]
    say(f"{contender.name} restarts in {', '.join(f'{seconds:.3f}' for seconds in times)} s")
    return statistics.median(times)


def passing_job(group: Object, round_index: int) -> Object:
    """A Volcano Job of the group's size, which runs, ends and is deleted within its round."""
    at = round_index * ROUND_SECONDS
    container = {"name": "main", "resources": {"requests": SMALL_POD.resources()}}
    return {
        "apiVersion": "batch.volcano.sh/v1alpha1", "kind": "Job",
        "metadata": {"name": f"past{round_index}-{group['metadata']['name']}", "annotations": {
            "tephra.sim/at": f"{at}s", "tephra.sim/run-for": "2s",
            "tephra.sim/delete-at": f"{at + ROUND_SECONDS - 1}s"}},
        "spec": {"tasks": [{"name": "w", "replicas": group["spec"]["minMember"],
                            "template": {"spec": {"containers": [container]}}}]},
    }


def simulate_history(setting: Setting, workload: list[Object], rounds: int, journal: Path) -> int:
    """Run the workload's jobs that many times, in the recent past. Return the count of records."""
    groups = [item for item in workload if item["kind"] == "PodGroup"]
    items = [item for item in workload if item["kind"] not in ("PodGroup", "Pod")]
    items += [passing_job(group, index) for index in range(rounds) for group in groups]
    start = datetime.now(timezone.utc) - timedelta(seconds=rounds * ROUND_SECONDS, minutes=1)
    shutil.rmtree(journal, ignore_errors=True)
    simulate(setting.tephra, write_scenario(setting.folder / "history.yaml", items),
             "--journal", journal, "--start", timestamp(start))
    return int(journal_info(setting, journal)["records"])


def lengthen_history(setting: Setting, workload: list[Object], journal: Path) -> str:
    """Replace the journal with one that has HISTORY_FACTOR times its records."""
    short = journal_info(setting, journal)["records"]
    one, two = (simulate_history(setting, workload, rounds, journal) for rounds in (1, 2))
    rounds = 1 + math.ceil((HISTORY_FACTOR * short - one) / (two - one))
    say(f"simulating {rounds} rounds of history")
    records = simulate_history(setting, workload, rounds, journal)
    if records < HISTORY_FACTOR * short:
        raise Failure(f"{records:,} records are not {HISTORY_FACTOR} times {short:,}")
    return f"{records:,} records against {short:,}"


def measure(setting: Setting) -> Iterator[Measure]:
    workload = list(gangs(setting.scale))
    tephra, peer = Contender(TEPHRA, setting.tephra), None
    with staged(setting, workload, cluster_uid=SIMULATED_CLUSTER) as stage:
        binds = stage.watch_binds()
        with running(tephra, stage) as scheduler:
            scheduler.wait_bound(binds, pending_pods(workload))
            stage.settle()
        short = restart_seconds(tephra, stage, binds)
        note = lengthen_history(setting, workload, journal_of(stage))
        long = restart_seconds(tephra, stage, binds)
        for volcano in contenders(setting, VOLCANO):
            peer = Reference(VOLCANO, restart_seconds(volcano, stage, binds))
    yield Measure("Restart to first bind", "s", short, times_less(1), peer)
    name = f"The same after {HISTORY_FACTOR} times the history"
    yield Measure(name, "s", long, within_times(1), Reference("short history", short), note)
    if peer:
        yield Measure(name, "s", long, times_less(1), peer)

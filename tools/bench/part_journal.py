"""What a pod's whole life on a real API server adds to the journal."""

from collections.abc import Iterator

from contenders import TEPHRA, Contender, Running, journal_of, running, total
from manifests import pending_pods
from measures import Measure, Reference, at_most, within_times
from offline import journal_info
from setting import Setting, say
from stage import Stage, staged
from workloads import gangs

GANGS_SCALE = 0.2
BYTES_PER_POD = 400
CPU_SHARE = 0.2
JOURNAL_CPU = "tephra_journal_cpu_seconds_total"


def count_events(scheduler: Running, kind: str, change: str) -> float:
    return total(scheduler.metrics(), "tephra_object_events_total",
                 f'change="{change}",kind="{kind}"')


def cpu_seconds(scheduler: Running) -> tuple[float, float]:
    """On the journal, and in all."""
    return total(scheduler.metrics(), JOURNAL_CPU), scheduler.cpu_seconds()


def play_kubelets(stage: Stage, pods: list[str], phase: str) -> None:
    def report(pod: str) -> None:
        stage.api.patch("Pod", pod, {"status": {"phase": phase}}, "/status")

    say(f"setting {len(pods):,} pods to {phase}")
    list(stage.api.pool.map(report, pods))


def measure(setting: Setting) -> Iterator[Measure]:
    workload = list(gangs(GANGS_SCALE * setting.scale))
    cluster = [item for item in workload if item["kind"] not in ("PodGroup", "Pod")]
    jobs = [item for item in workload if item["kind"] in ("PodGroup", "Pod")]
    pods = pending_pods(jobs)
    with staged(setting, cluster) as stage, \
            running(Contender(TEPHRA, setting.tephra), stage) as scheduler:
        binds = stage.watch_binds()
        scheduler.wait_until(lambda: total(scheduler.metrics(), "tephra_synced") > 0, "list")
        stage.settle()
        before = journal_info(setting, journal_of(stage))
        began = cpu_seconds(scheduler)
        stage.create(jobs)
        scheduler.wait_bound(binds, pods)
        for phase in ("Running", "Succeeded"):
            play_kubelets(stage, pods, phase)
        list(stage.api.pool.map(lambda pod: stage.api.delete("Pod", pod), pods))
        stage.api.delete("PodGroup")
        scheduler.wait_until(lambda: count_events(scheduler, "Pod", "deleted") >= len(pods),
                             "see every pod go", longest_pause_seconds=1)
        stage.settle()
        after = journal_info(setting, journal_of(stage))
        journaling, whole = (end - start for start, end in zip(began, cpu_seconds(scheduler)))
    growth = {field: (after[field] - before[field]) / len(pods)
              for field in ("file_bytes", "used_bytes", "records")}
    yield Measure("Journal on disk per pod", "bytes", growth["file_bytes"], at_most(BYTES_PER_POD),
                  note=f"{len(pods):,} pods; each has {growth['records']:.1f} records, "
                       f"which use {growth['used_bytes']:.0f} bytes")
    yield Measure("CPU for the journal", "s", journaling, within_times(CPU_SHARE),
                  Reference("the whole process", whole))

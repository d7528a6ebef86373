#!/usr/bin/env python3
"""Time `explain` of one job against a full `replay`, and measure the memory of `export`.

It simulates a busy cluster until the journal has a million events (times --scale). Gangs arrive in
bursts larger than the cluster, so many of them wait. Exits with 1 if a target is missed at full
scale."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Iterator

EVENTS = 1_000_000
EVENTS_PER_JOB = 41  # A little under what one job leaves in the journal.
NODES = 100
QUEUES = 4
BURST_JOBS = 130
BURST_SECONDS = 200
RUNS = 5
TARGET_SECONDS = 1.0
TARGET_RATIO = 20.0
TARGET_GROWTH = 1.5


def manifests(jobs: int) -> Iterator[dict[str, Any]]:
    room = {"cpu": "64", "memory": "512Gi", "nvidia.com/gpu": "8", "pods": "110"}
    for index in range(NODES):
        yield {"apiVersion": "v1", "kind": "Node", "metadata": {"name": f"node-{index}"},
               "status": {"allocatable": room}}
    for index in range(QUEUES):
        yield {"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "Queue",
               "metadata": {"name": f"team-{index}"}, "spec": {"weight": 1}}
    container = {"name": "main", "resources": {"limits": {"cpu": "4", "nvidia.com/gpu": "1"}}}
    for index in range(jobs):
        arrival = index // BURST_JOBS * BURST_SECONDS + index % BURST_JOBS // 4
        timing = {"tephra.sim/at": f"{arrival}s", "tephra.sim/run-for": f"{60 + index % 31}s",
                  "tephra.sim/delete-at": f"{arrival + 2 * BURST_SECONDS}s"}
        task = {"name": "worker", "replicas": 8, "template": {"spec": {"containers": [container]}}}
        yield {"apiVersion": "batch.volcano.sh/v1alpha1", "kind": "Job",
               "metadata": {"name": f"job-{index}", "annotations": timing},
               "spec": {"queue": f"team-{index % QUEUES}", "tasks": [task]}}


class Journal:
    def __init__(self, program: Path, folder: Path, jobs: int) -> None:
        self.program = program
        self.folder = folder
        self.jobs = jobs
        scenario = folder.with_suffix(".json")
        scenario.write_text(json.dumps({"apiVersion": "v1", "kind": "List",
                                        "items": list(manifests(jobs))}))
        self.ask("simulate", str(scenario), "--until",
                 f"{(jobs // BURST_JOBS + 3) * BURST_SECONDS}s")
        self.records: int = self.ask("journal", "info")["records"]

    def command(self, *words: str) -> list[str]:
        return [str(self.program), *words, "--journal", str(self.folder)]

    def ask(self, *words: str) -> Any:
        return json.loads(subprocess.check_output(self.command(*words, "-o", "json")))

    def seconds(self, *words: str) -> float:
        begin = time.perf_counter()
        subprocess.run(self.command(*words), stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - begin

    def export_peak_mib(self) -> float:
        """Through time(1), since a child of this process would start with this one's peak."""
        done = subprocess.run(["/usr/bin/time", "-f", "%M", *self.command("export", "--events")],
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
        return int(done.stderr.split()[-1]) / 1024

    def last_of_burst(self, part: float) -> str:
        """It finds the cluster full, so its explanation includes the search for a remedy."""
        burst = int((self.jobs // BURST_JOBS - 1) * part)
        return f"job/job-{(burst + 1) * BURST_JOBS - 1}"


def explain_seconds(journal: Journal, part: float) -> float:
    subject = journal.last_of_burst(part)
    if not journal.ask("explain", subject).get("wait", {}).get("remedies"):
        sys.exit(f"{subject} has no remedy, so it is not the case that is to be measured")
    seconds = statistics.median(journal.seconds("explain", subject) for _ in range(RUNS))
    print(f"explain {subject}: {seconds:.3f} s (median of {RUNS})")
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="the part of a million events")
    parser.add_argument("--tephra", type=Path,
                        default=Path(__file__).resolve().parents[2] / "build" / "tephra")
    options = parser.parse_args()
    jobs = max(int(EVENTS * options.scale / EVENTS_PER_JOB), BURST_JOBS)

    with tempfile.TemporaryDirectory() as scratch:
        whole = Journal(options.tephra, Path(scratch, "whole"), jobs)
        tenth = Journal(options.tephra, Path(scratch, "tenth"), jobs // 10)
        print(f"journal: {whole.records:,} records of {jobs:,} jobs on {NODES} nodes")
        explain = max(explain_seconds(whole, part) for part in (0.1, 0.5, 1.0))
        replay = whole.seconds("replay")
        small, large = tenth.export_peak_mib(), whole.export_peak_mib()

    print(f"replay: {replay:.2f} s, {replay / explain:.1f} times the slowest explain "
          f"(targets: explain under {TARGET_SECONDS:g} s, and {TARGET_RATIO:g} times)")
    print(f"export: {small:.1f} MiB at {tenth.records:,} records, {large:.1f} MiB at "
          f"{whole.records:,} (target: at most {TARGET_GROWTH:g} times)")
    met = (whole.records >= EVENTS and explain < TARGET_SECONDS
           and replay > TARGET_RATIO * explain and large <= TARGET_GROWTH * small)
    return 0 if met or options.scale < 1 else 1


if __name__ == "__main__":
    sys.exit(main())

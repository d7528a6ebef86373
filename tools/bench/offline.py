"""The tephra commands that need no server."""

import json
import resource
import shutil
import subprocess
from pathlib import Path

from kinds import Object
from setting import Failure, Setting, Skipped

REPEATS = 3
BEFORE = "the earlier build"


def output_of(*command: object) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Failure(f"{' '.join(words)} exited with {done.returncode}: {done.stderr[-1000:]}")
    return done.stdout


def cpu_seconds_of(*command: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output_of(*command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def peak_mib_of(setting: Setting, *command: object) -> float:
    """Its output is left in the file `output` of the part's folder."""
    # The peak of a direct child would start at this process's own.
    if not (gnu_time := shutil.which("time")):
        raise Skipped("GNU time is not on PATH")
    peak_kib = setting.folder / "peak"
    with open(setting.folder / "output", "wb") as output:
        subprocess.run([gnu_time, "--format=%M", f"--output={peak_kib}", *map(str, command)],
                       stdout=output, check=True)
    return int(peak_kib.read_text()) / 1024


def simulate(program: Path, *words: object) -> Object:
    summary: Object = json.loads(output_of(program, "simulate", "-o", "json", *words))
    return summary


def timed_simulation(program: Path, *words: object) -> float:
    """The CPU seconds of the whole command."""
    return cpu_seconds_of(program, "simulate", "-o", "json", *words)


def simulate_median(setting: Setting, field: str, *words: object) -> Object:
    """Of several runs, the summary in which that field is the median."""
    runs = [simulate(setting.tephra, *words) for _ in range(REPEATS)]
    return sorted(runs, key=lambda summary: float(summary[field]))[REPEATS // 2]


def simulate_with_memory(setting: Setting, *words: object) -> tuple[Object, float]:
    """Return the summary and the peak RSS in MiB."""
    peak_mib = peak_mib_of(setting, setting.tephra, "simulate", "-o", "json", *words)
    return json.loads((setting.folder / "output").read_text()), peak_mib


def journal_info(setting: Setting, journal: Path) -> Object:
    info: Object = json.loads(
        output_of(setting.tephra, "journal", "info", "-o", "json", "--journal", journal))
    return info


def placements(setting: Setting, journal: Path) -> dict[str, str]:
    """Pod name: node name, for each bind in the journal."""
    rows = map(json.loads, output_of(setting.tephra, "export", "--journal", journal).splitlines())
    return {row["name"]: row["node"] for row in rows if row["type"] == "bind"}

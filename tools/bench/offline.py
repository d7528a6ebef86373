"""The tephra commands that need no server."""

import json
import shutil
import subprocess
from pathlib import Path

from kinds import Object
from setting import Failure, Setting, Skipped

REPEATS = 3


def output_of(*command: object) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Failure(f"{' '.join(words)} exited with {done.returncode}: {done.stderr[-1000:]}")
    return done.stdout


def simulate(setting: Setting, *words: object) -> Object:
    summary: Object = json.loads(output_of(setting.tephra, "simulate", "-o", "json", *words))
    return summary


def simulate_median(setting: Setting, field: str, *words: object) -> Object:
    """Of several runs, the summary in which that field is the median."""
    runs = [simulate(setting, *words) for _ in range(REPEATS)]
    return sorted(runs, key=lambda summary: float(summary[field]))[REPEATS // 2]


def simulate_with_memory(setting: Setting, *words: object) -> tuple[Object, float]:
    """Return the summary and the peak RSS in MiB."""
    # The peak of a direct child would start at this process's own.
    if not (gnu_time := shutil.which("time")):
        raise Skipped("GNU time is not on PATH")
    peak_kib = setting.folder / "peak"
    summary = output_of(gnu_time, "--format=%M", f"--output={peak_kib}",
                        setting.tephra, "simulate", "-o", "json", *words)
    return json.loads(summary), int(peak_kib.read_text()) / 1024


def journal_info(setting: Setting, journal: Path) -> Object:
    info: Object = json.loads(
        output_of(setting.tephra, "journal", "info", "-o", "json", "--journal", journal))
    return info


def placements(setting: Setting, journal: Path) -> dict[str, str]:
    """Pod name: node name, for each bind in the journal."""
    rows = map(json.loads, output_of(setting.tephra, "export", "--journal", journal).splitlines())
    return {row["name"]: row["node"] for row in rows if row["type"] == "bind"}

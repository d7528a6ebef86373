"""What every part of the benchmark is given, and the ways in which one may end early."""

import sys
import time
from dataclasses import dataclass
from pathlib import Path

STARTED = time.monotonic()


class Failure(Exception):
    """The run did not do what its figure would claim."""


class Skipped(Exception):
    """Something that the part needs is not on this machine."""


@dataclass(frozen=True)
class Setting:
    tephra: Path
    before: Path | None  # An earlier release of tephra.
    volcano: Path | None
    kube_scheduler: Path | None
    scale: float
    stop_at_target: bool
    folder: Path  # The part's own, and empty at first.


def say(text: str) -> None:
    """Progress goes to standard error, which leaves the table alone on standard output."""
    print(f"[{time.monotonic() - STARTED:4.0f} s] {text}", file=sys.stderr, flush=True)

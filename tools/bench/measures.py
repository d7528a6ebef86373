"""Measures, their targets, and the table and JSON file that report them."""

import json
import math
import os
import platform
import re
from dataclasses import dataclass
from pathlib import Path

from setting import say

COLUMNS = ("Part", "Measure", "tephra", "Against", "Ratio", "Target", "Met", "Note")


@dataclass(frozen=True)
class Target:
    wording: str  # With {} for the bound.
    bound: float
    is_floor: bool
    is_ratio: bool = True
    is_inverse: bool = False  # The ratio is the reference over tephra's figure.


def times_less(bound: float) -> Target:
    return Target("at least {}x less" if bound != 1 else "no more", bound, True, is_inverse=True)


def times_more(bound: float) -> Target:
    return Target("at least {}x as many", bound, True)


def within_times(bound: float) -> Target:
    return Target("at most {}x", bound, False)


def at_least(bound: float) -> Target:
    return Target("at least {}", bound, True, is_ratio=False)


def at_most(bound: float) -> Target:
    return Target("at most {}", bound, False, is_ratio=False)


@dataclass(frozen=True)
class Reference:
    name: str
    value: float
    is_lower_bound: bool = False  # It was stopped before it had finished.


@dataclass(frozen=True)
class Measure:
    name: str
    unit: str
    value: float
    target: Target | None = None
    reference: Reference | None = None
    note: str = ""

    @property
    def ratio(self) -> float | None:
        if self.reference is None:
            return None
        above, below = self.value, self.reference.value
        if self.target and self.target.is_inverse:
            above, below = below, above
        if below == 0:
            return math.inf if above else 1.0
        return above / below

    @property
    def met(self) -> bool | None:
        """None if there is no target, or nothing to compare with."""
        if self.target is None:
            return None
        judged = self.ratio if self.target.is_ratio else self.value
        if judged is None:
            return None
        return judged >= self.target.bound if self.target.is_floor else judged <= self.target.bound


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def cells(part: str, measure: Measure) -> list[str]:
    against = ratio = ""
    if (reference := measure.reference) and measure.ratio is not None:
        over = "over " if reference.is_lower_bound else ""
        against = f"{reference.name}: {over}{figure(reference.value)} {measure.unit}".strip()
        ratio = f"{over}{figure(measure.ratio)}x"
    target = measure.target.wording.format(figure(measure.target.bound)) if measure.target else ""
    return [part, measure.name, f"{figure(measure.value)} {measure.unit}".strip(), against, ratio,
            target, {True: "yes", False: "NO", None: ""}[measure.met], measure.note]


def fields(part: str, measure: Measure) -> dict[str, object]:
    ratio = measure.ratio
    return {
        "part": part, "measure": measure.name, "unit": measure.unit, "value": measure.value,
        "against": vars(measure.reference) if measure.reference else None,
        "ratio": None if ratio == math.inf else ratio,
        "target": cells(part, measure)[COLUMNS.index("Target")],
        "met": measure.met, "note": measure.note,
    }


def describe_machine() -> str:
    model = re.search(r"(?m)^model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
            f"{memory_gib:.0f} GiB")


def print_row(row: list[str] | tuple[str, ...]) -> None:
    print("| " + " | ".join(row) + " |", flush=True)


class Results:
    """Prints each measure and saves the file at once, so that an interrupted run loses nothing."""

    def __init__(self, path: Path, scale: float) -> None:
        self.path, self.scale, self.machine = path, scale, describe_machine()
        self.measures: list[tuple[str, Measure]] = []
        self.omitted: dict[str, str] = {}
        path.parent.mkdir(parents=True, exist_ok=True)
        self.save()
        print(f"Scale {scale:g} on {self.machine}.\n")
        print_row(COLUMNS)
        print_row(["---"] * len(COLUMNS))

    def add(self, part: str, measure: Measure) -> None:
        self.measures.append((part, measure))
        print_row(cells(part, measure))
        self.save()

    def omit(self, part: str, reason: str) -> None:
        self.omitted[part] = reason
        say(f"{part} {reason}")
        print_row([part, reason.partition(":")[0], *[""] * (len(COLUMNS) - 2)])
        self.save()

    def save(self) -> None:
        document = {"machine": self.machine, "scale": self.scale, "omitted": self.omitted,
                    "measures": [fields(part, measure) for part, measure in self.measures]}
        self.path.write_text(json.dumps(document, indent=2) + "\n")

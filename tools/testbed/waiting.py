"""Waiting for a condition, which is the only way that the end-to-end tests wait."""

import time
from collections.abc import Callable
from typing import Literal, TypeVar

Value = TypeVar("Value")

# Only a failing test waits this long, so it can suit the slowest machine.
PATIENCE_SECONDS = 90


def wait_until(condition: Callable[[], Value | Literal[False] | None], what: str | None = None,
               seconds: float = PATIENCE_SECONDS) -> Value:
    """Return the first true value of condition()."""
    started = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - started
        assert waited < seconds, f"waited {seconds} s for {what or condition}"
        time.sleep(min(0.001 + waited / 4, 0.2))
    return value

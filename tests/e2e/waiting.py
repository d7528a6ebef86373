"""Waiting for a condition, which is the only way that these tests wait."""

import time

# Only a failing test waits this long, so it can suit the slowest machine.
PATIENCE_SECONDS = 90


def wait_until(condition, what=None, seconds=PATIENCE_SECONDS):
    """Return the first true value of condition()."""
    started = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - started
        assert waited < seconds, f"waited {seconds} s for {what or condition}"
        time.sleep(min(0.001 + waited / 4, 0.2))
    return value

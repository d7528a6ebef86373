"""A start without an election, during which the journal is slow to read."""

import os
from contextlib import contextmanager

from objects import gang, node
from waiting import wait_until


@contextmanager
def stalled_start(cluster, start, journal):
    """Opening a FIFO blocks, as a slow disk would. It yields once the lists have been fetched."""
    witness = journal / "witness"
    witness.unlink()
    os.mkfifo(witness)
    scheduler = start()

    def watched():
        return {entry["objectRef"]["resource"] for entry in
                cluster.requests(scheduler.user, "RequestReceived") if entry["verb"] == "watch"}

    try:
        wait_until(lambda: {"pods", "nodes", "queues", "podgroups"} <= watched(), "the lists")
        yield scheduler
    finally:
        descriptor = os.open(witness, os.O_RDWR)
        witness.unlink()
        os.close(descriptor)


def earlier_journal(start):
    scheduler = start().wait_ready()
    scheduler.stop()
    return scheduler.journal


def test_lists_are_fetched_meanwhile_and_nothing_is_written(cluster, start):
    journal = earlier_journal(start)
    cluster.delete("Queue")
    with stalled_start(cluster, start, journal) as scheduler:
        assert scheduler.fetch("/readyz")[0] != 200
        assert not cluster.writes(scheduler.user)
    wait_until(lambda: cluster.get("Queue", "default"))


def test_lists_that_have_gone_stale_meanwhile_are_not_decided_on(cluster, start):
    journal = earlier_journal(start)
    cluster.create(node("a"), node("b"), gang("job"))
    with stalled_start(cluster, start, journal):
        # More than can wait for the core, so the watch is closed before the cordon.
        for round_index in range(20):
            labels = {f"key{index}": str(round_index).ljust(60, "x") for index in range(2500)}
            cluster.patch("Node", "b", {"metadata": {"labels": labels}})
        cluster.patch("Node", "a", {"spec": {"unschedulable": True}})
        cluster.patch("Node", "b", {"metadata": {"labels": dict.fromkeys(labels)}})
    assert cluster.wait_bound("job-0") == ["b"]

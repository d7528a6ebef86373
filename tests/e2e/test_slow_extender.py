"""`run` with an extender that takes its time."""

import json
import threading
import time

import pytest

from cli.extender_server import Extender
from objects import conf, gang, node
from waiting import wait_until

LEASE_SECONDS = 4
# A turn of the loop that takes this long counts as a stall.
STALL_SECONDS = 4 * LEASE_SECONDS


@pytest.fixture
def extender():
    server = Extender()
    yield server
    server.stop()


def test_a_slow_extender_leaves_the_health_check_and_the_lease_alive(
        cluster, start, tephra, extender):
    def lease():
        return cluster.get("Lease", "volcano", "volcano-system")["spec"]

    released = threading.Event()
    extender.replies["predicate"] = lambda _: released.wait(120) and {}
    plugin = extender.plugin(["predicate"], user="ada:s3cret@", httpTimeout="2m")
    cluster.create(node("a"), gang("train", hostname="not-a-kept-field"))
    scheduler = start("--leader-elect", f"--leader-elect-lease-duration={LEASE_SECONDS}s",
                      "--leader-elect-renew-deadline=3s", "--leader-elect-retry-period=200ms",
                      conf=conf(plugins=["gang", json.dumps(plugin)]))
    call, = wait_until(lambda: extender.calls, "a call")
    before = lease()

    deadline = time.monotonic() + STALL_SECONDS + 1
    while time.monotonic() < deadline:
        assert scheduler.fetch("/healthz")[0] == 200
        time.sleep(0.5)
    renewed = lease()["renewTime"]
    wait_until(lambda: lease()["renewTime"] > renewed, "a renewal")
    assert lease()["holderIdentity"] == before["holderIdentity"]

    released.set()
    cluster.wait_bound("train-0")
    scheduler.stop()
    extender.stop()
    assert call.body["task"]["Pod"]["spec"]["hostname"] == "not-a-kept-field"
    assert "kubeletVersion" in call.body["node"]["Node"]["status"]["nodeInfo"]
    assert call.headers["Authorization"] == "Basic YWRhOnMzY3JldA=="
    assert "s3cret" not in scheduler.log()
    tephra("replay", "--journal", scheduler.journal)

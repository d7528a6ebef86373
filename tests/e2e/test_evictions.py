"""One eviction starts its claimant, although the victim's replacement is first in line."""

import pytest

from kinds import make
from objects import conf, gang, node, pod
from waiting import wait_until

RECLAIMING = conf("enqueue, allocate, reclaim",
                  ["{name: gang, enableReclaimable: false}", "predicates", "capacity"])


def queue(name, **spec):
    return make("Queue", name, spec={"weight": 1, "reclaimable": True, **spec})


@pytest.mark.parametrize("journal_after_kill", [None, "journal", "empty"])
def test_reclaimed_room_goes_to_the_claimant(cluster, start, tephra, journal_after_kill):
    # The guest's queue has the higher priority, so its pods are always tried first.
    cluster.create(node("a", cpu=4), queue("guests", priority=9, deserved={"cpu": "1"}),
                   queue("owners", deserved={"cpu": "4"}))
    for name in ("guests", "owners"):
        cluster.patch("Queue", name, {"status": {"state": "Open"}}, "/status")
    cluster.create(gang("guest", cpu=4, queue="guests"))
    schedulers = [start(conf=RECLAIMING)]
    cluster.wait_bound("guest-0")
    cluster.set_phase("Running", "guest-0")
    cluster.create(gang("owner", cpu=4, queue="owners"))

    cluster.wait_evicted("guest-0")
    assert cluster.status("Pod", "owner-0")["nominatedNodeName"] == "a"
    if journal_after_kill:
        schedulers[0].kill()
    cluster.create(pod("guest-1", "guest", 4))
    cluster.delete("Pod", "guest-0")
    if journal_after_kill:
        schedulers.append(start(conf=RECLAIMING, journal=journal_after_kill))

    assert cluster.wait_bound("owner-0") == ["a"]
    wait_until(lambda: schedulers[-1].metric("tephra_waiting_groups", 'queue_name="guests"') == 1)
    if not journal_after_kill:
        assert schedulers[0].metric("tephra_evictions_total", 'result="claimant-started"') == 1
    schedulers[-1].stop()
    assert "guest-1" not in cluster.placements()
    assert [write for scheduler in schedulers for write in cluster.writes(scheduler.user)
            if write.startswith("delete")] == ["delete pods guest-0"]
    tephra("replay", "--journal", schedulers[-1].journal)

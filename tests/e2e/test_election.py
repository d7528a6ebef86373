"""Two replicas and one Lease."""

import re
import resource
import time
from datetime import datetime, timezone

from objects import gang, make, node
from proxy import FOR_EVER
from waiting import wait_until

# A renewal may take 3 s before the lead is lost, which leaves room for a busy machine.
QUICK = ["--leader-elect", "--leader-elect-lease-duration=4s", "--leader-elect-renew-deadline=3s",
         "--leader-elect-retry-period=200ms"]
# Nothing but a release can hand this one over while a test waits.
LASTING = ["--leader-elect", "--leader-elect-lease-duration=10m",
           "--leader-elect-renew-deadline=9m59s", "--leader-elect-retry-period=200ms"]
WON = r"won the Lease as (\S+)"
CAUGHT_UP = "the journal has caught up"


def lease(cluster):
    return cluster.get("Lease", "volcano", "volcano-system")["spec"]


def rewrite_lease(cluster, **spec):
    now = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    cluster.patch("Lease", "volcano", {"spec": {"renewTime": now, **spec}},
                  namespace="volcano-system")


def scheduling_writes(cluster, scheduler):
    return [write for write in cluster.writes(scheduler.user) if "leases" not in write]


def test_a_standby_follows_without_writing_and_takes_over_from_a_dead_leader(
        cluster, start, tephra):
    cluster.create(node("a"))
    leader = start(*QUICK, journal="first")
    leader.wait_log(WON)
    standby = start(*QUICK, journal="second").wait_ready()
    cluster.create(gang("before"))
    cluster.wait_bound("before-0")
    wait_until(lambda: "nodeName: a" in tephra("state", "--journal", standby.journal,
                                               status=None).stdout)
    assert not scheduling_writes(cluster, standby)
    assert standby.fetch("/healthz")[0] == 200

    leader.kill()
    cluster.create(gang("after"))
    cluster.wait_bound("after-0")
    assert lease(cluster)["holderIdentity"] == standby.wait_log(WON)[0]
    assert lease(cluster)["leaseTransitions"] == 1
    wait_until(lambda: len(cluster.events("volcano", "LeaderElection")) >= 1)
    standby.stop()
    tephra("replay", "--journal", standby.journal)


def test_binds_that_another_leader_has_outlasted_hold_no_room(cluster, start, proxy, tephra):
    long_doubt = [*QUICK, "--leader-elect-lease-duration=10m"]
    cluster.create(node("a"), gang("train", cpu=4))
    lost = proxy.fail("/binding", times=FOR_EVER)
    first = start(*long_doubt, server=proxy.fields)
    wait_until(lambda: lost.hits)
    first.kill()
    rewrite_lease(cluster, holderIdentity="other", leaseDurationSeconds=1)

    second = start(*long_doubt)
    assert cluster.wait_bound("train-0") == ["a"]
    second.stop()
    assert '"predecessor":"other"' in tephra("export", "--journal", second.journal,
                                             "--events").stdout.replace(" ", "")
    tephra("replay", "--journal", second.journal)


def test_a_standby_binds_within_a_second_of_winning(cluster, start):
    cluster.create(node("a", cpu=100), make("Lease", "volcano", {"namespace": "volcano-system"},
                                            spec={"holderIdentity": "other",
                                                  "leaseDurationSeconds": 600}))
    standby = start(*LASTING).wait_ready()

    def received(resource, verb):
        return [datetime.fromisoformat(entry["requestReceivedTimestamp"])
                for entry in cluster.requests(standby.user, "RequestReceived")
                if entry["verb"] == verb and resource in entry["requestURI"]]

    def takes_over_quickly():
        """A busy machine can spoil any one attempt; a needless wait would spoil them all."""
        name, renewals = f"job{time.time_ns()}", len(received("leases", "update"))
        cluster.create(gang(name))
        rewrite_lease(cluster, holderIdentity="")
        cluster.wait_bound(f"{name}-0")
        taken = received("binding", "create")[-1] - received("leases", "update")[renewals]
        waits = len(re.findall("standing by", standby.log()))
        rewrite_lease(cluster, holderIdentity="other", leaseDurationSeconds=600)
        standby.wait_log("standing by", waits + 1)
        return taken.total_seconds() < 1

    wait_until(takes_over_quickly)


def test_sigterm_hands_the_lease_over_at_once(cluster, start):
    leader = start(*LASTING, journal="first")
    identity = leader.wait_log(WON)[0]
    assert re.fullmatch(r".+_[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", identity)
    standby = start(*LASTING, journal="second")
    standby.wait_log(f"standing by: {identity}")

    leader.stop()
    assert standby.wait_log(WON) == [lease(cluster)["holderIdentity"]]
    standby.stop()
    assert not lease(cluster)["holderIdentity"]


def test_anothers_lease_is_judged_by_its_own_duration_and_by_no_clock(cluster, start):
    metadata = {"namespace": "volcano-system", "labels": {"owner": "helm"}}
    cluster.create(make("Lease", "volcano", metadata, spec={
        "holderIdentity": "other", "leaseDurationSeconds": 600, "leaseTransitions": 7,
        "renewTime": "2001-01-01T00:00:00.000000Z"}))
    standby = start(*QUICK)
    wait_until(lambda: standby.metric("tephra_api_requests_total", 'resource="leases"') > 25)
    assert not cluster.writes(standby.user)

    rewrite_lease(cluster, leaseDurationSeconds=1, renewTime="2999-01-01T00:00:00.000000Z")
    standby.wait_log(WON)
    assert (lease(cluster)["leaseTransitions"], lease(cluster)["leaseDurationSeconds"]) == (8, 4)
    assert cluster.get("Lease", "volcano", "volcano-system")["metadata"]["labels"] == {
        "owner": "helm"}


def test_a_leader_paused_past_its_lease_sends_nothing_on_waking(cluster, start):
    """It is paused in the middle of a gang, with most of the binds still to be sent."""
    cluster.create(node("a", cpu=100), gang("train", 60))
    leader = start(*QUICK, "--kube-api-qps=1", "--kube-api-burst=2", journal="first")
    wait_until(cluster.placements)
    leader.pause()
    standby = start(*QUICK, journal="second")
    cluster.wait_bound(*(f"train-{i}" for i in range(60)))
    cluster.create(gang("bait", cpu=1000))
    sent = scheduling_writes(cluster, leader)
    assert len(sent) < 60

    leader.resume()
    leader.wait_log(f"standing by: {standby.wait_log(WON)[0]}")
    leader.stop()
    assert scheduling_writes(cluster, leader) == sent


def test_a_leader_that_cannot_renew_stops_writing_and_later_begins_a_new_term(
        cluster, start, proxy):
    cluster.create(node("a"))
    scheduler = start(*QUICK, server=proxy.fields)
    scheduler.wait_log(CAUGHT_UP)
    outage = proxy.fail("leases", status=500, times=float("inf"))
    scheduler.wait_log("lost the Lease")
    cluster.create(gang("train"))
    wait_until(lambda: scheduler.metric("tephra_pending_pods") == 1)
    assert not proxy.matching("binding")

    outage.times = 0
    cluster.wait_bound("train-0")
    assert len(scheduler.wait_log(WON)) >= 2


def test_a_leader_that_cannot_write_its_journal_hands_over_and_recovers(cluster, start, tephra):
    cluster.create(node("a"))
    leader = start(*LASTING, journal="first")
    leader.wait_log(CAUGHT_UP)
    standby = start(*LASTING, journal="second").wait_ready()
    # No write may reach past the journal's first two pages; the log is shorter than that.
    limits = resource.prlimit(leader.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(leader.process.pid, resource.RLIMIT_FSIZE, (8192, limits[1]))
    cluster.create(gang("train"))

    cluster.wait_bound("train-0")
    assert "create pods/binding train-0" in cluster.writes(standby.user)
    assert not [write for write in cluster.writes(leader.user) if "train" in write]
    assert leader.fetch("/healthz")[0] != 200

    resource.prlimit(leader.process.pid, resource.RLIMIT_FSIZE, limits)
    leader.wait_ready()
    standby.stop()
    cluster.create(gang("later"))
    cluster.wait_bound("later-0")
    leader.stop()
    tephra("replay", "--journal", leader.journal)

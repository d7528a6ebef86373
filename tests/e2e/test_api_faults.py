"""An API server that fails in every way that real ones do."""

import json
import signal
import time

import pytest

import objects
from cluster import WRITING_VERBS
from objects import conf, gang, make, node, priority_class
from proxy import FOR_EVER
from waiting import wait_until

# Without an election these still say how long a silence is borne, and a write may take.
IMPATIENT = ["--leader-elect-lease-duration=4s", "--leader-elect-renew-deadline=2s",
             "--leader-elect-retry-period=200ms"]
PATIENT = ["--leader-elect-lease-duration=2m", "--leader-elect-renew-deadline=1m"]
POD_LIST = r"^GET /api/v1/pods(\?limit=\d+)?$"
POD_WATCH = r"/api/v1/pods\?watch=true"
BINDING = "^POST .*/binding"


def status(code, message="injected"):
    return {"kind": "Status", "apiVersion": "v1", "code": code, "message": message}


def outcomes(tephra, scheduler, kind="bind"):
    scheduler.stop()
    tephra("replay", "--journal", scheduler.journal)
    return [(row["name"], row["outcome"])
            for row in tephra.decisions(scheduler.journal, "--type", kind)]


def names_seen(tephra, scheduler, kind):
    done = tephra("state", "--journal", scheduler.journal, "-o", "json", status=None)
    items = json.loads(done.stdout)["items"] if done.returncode == 0 else []
    return {item["metadata"]["name"] for item in items if item["kind"] == kind}


# Lists and watches.


def test_a_closed_watch_is_resumed_from_its_cursor_without_a_list(cluster, start, proxy):
    cluster.create(node("a"))
    start(*PATIENT, server=proxy.fields).wait_ready()
    for name in ("first", "second", "third"):
        wait_until(lambda: proxy.end_watches(POD_WATCH))
        cluster.create(gang(name))
        cluster.wait_bound(f"{name}-0")
    assert len(proxy.matching(POD_LIST)) == 1


@pytest.mark.parametrize("reply", [
    {"status": 410},
    {"status": 200, "body": json.dumps({"type": "ERROR", "object": status(410)}) + "\n"},
    {"status": 200, "body": '{"type": "ADDED", "object": {"metadata": ]\n'},
    {"status": 503, "body": "<html>Bad gateway</html>"},
    {"status": 0, "times": FOR_EVER},  # libcurl itself tries again on each kept connection.
], ids=["410", "410 as an event", "broken JSON", "503", "hang-up"])
def test_a_watch_that_fails_is_made_good_by_a_new_list(cluster, start, proxy, reply):
    cluster.create(node("a", cpu=1), gang("old"))
    start(server=proxy.fields)
    cluster.wait_bound("old-0")
    fault = proxy.fail(POD_WATCH, **reply)
    listing = proxy.hold(POD_LIST)
    wait_until(lambda: proxy.end_watches(POD_WATCH))
    wait_until(lambda: listing.hits)
    fault.times = fault.hits
    cluster.delete("Pod", "old-0")
    cluster.create(gang("new"))
    listing.gate.set()

    cluster.wait_bound("new-0")


def test_nothing_is_bound_to_a_node_that_went_while_its_watch_was_broken(cluster, start, proxy):
    cluster.create(node("gone"))
    scheduler = start(server=proxy.fields).wait_ready()
    proxy.fail(r"/nodes\?watch", status=503)
    listing = proxy.hold(r"/nodes\?limit")
    wait_until(lambda: proxy.end_watches(r"/nodes\?watch"))
    wait_until(lambda: listing.hits)
    cluster.delete("Node", "gone")
    cluster.create(node("new"), gang("train"))
    wait_until(lambda: scheduler.metric("tephra_pending_pods") or cluster.placements())
    listing.gate.set()

    assert cluster.wait_bound("train-0") == ["new"]


def test_a_list_whose_pages_expire_is_begun_again_in_one_piece(cluster, start, proxy, tephra):
    ghost = node("ghost")
    ghost["metadata"]["uid"] = "ghost"
    page = {"metadata": {"resourceVersion": "1", "continue": "a+b/c="}, "items": [ghost]}
    proxy.fail(r"/nodes\?limit=\d+$", status=200, body=json.dumps(page))
    expired = proxy.fail(r"/nodes\?limit=\d+&continue=a%2Bb%2Fc%3D$", status=410)
    cluster.create(node("real"), gang("train"))
    scheduler = start(server=proxy.fields)

    assert cluster.wait_bound("train-0") == ["real"]
    assert expired.hits and proxy.matching("/nodes$")
    wait_until(lambda: names_seen(tephra, scheduler, "Node") == {"real"})


def test_nothing_is_decided_until_every_required_kind_is_listed(cluster, start, proxy):
    cluster.create(node("a"), gang("train"))
    absent = proxy.fail("/queues", status=404, body="404 page not found", times=FOR_EVER)
    scheduler = start(server=proxy.fields)
    wait_until(lambda: absent.hits >= 3)

    code, reason = scheduler.fetch("/readyz")
    assert code == 503 and "cannot list queues: HTTP 404: 404 page not found" in reason
    assert not cluster.writes(scheduler.user)
    absent.times = 0
    cluster.wait_bound("train-0")


def test_an_optional_kind_may_be_absent_and_installed_later(cluster, start, tephra):
    name = "hypernodes.topology.volcano.sh"
    spec = cluster.get("CustomResourceDefinition", name)["spec"]
    cluster.delete("CustomResourceDefinition", name)
    wait_until(lambda: not cluster.get("CustomResourceDefinition", name))
    try:
        cluster.create(node("a"), gang("train"))
        scheduler = start(*IMPATIENT)
        cluster.wait_bound("train-0")
    finally:
        cluster.install([make("CustomResourceDefinition", name, spec=spec)])
    cluster.create(make("HyperNode", "rack", spec={"tier": 1}))
    wait_until(lambda: names_seen(tephra, scheduler, "HyperNode") == {"rack"})
    assert len(scheduler.wait_log("going on without hypernodes")) == 1


def test_an_optional_kind_that_is_forbidden_is_empty_at_first_and_stale_later(
        cluster, start, proxy, tephra):
    cluster.create(node("a"), make("StorageClass", "fast", provisioner="example.com/disk"))
    forbidden = proxy.fail("/storageclasses", status=403, times=FOR_EVER)
    scheduler = start(*IMPATIENT, server=proxy.fields).wait_ready()
    scheduler.wait_log("warning going on without storageclasses")
    forbidden.times = 0
    wait_until(lambda: names_seen(tephra, scheduler, "StorageClass") == {"fast"})

    forbidden.times = FOR_EVER
    wait_until(lambda: proxy.end_watches("/storageclasses"))
    scheduler.wait_log("storageclasses can no longer be listed")
    scheduler.stop()
    assert names_seen(tephra, scheduler, "StorageClass") == {"fast"}


# Writes.


def test_a_throttled_bind_waits_as_long_as_it_is_told_to(cluster, start, proxy, tephra):
    cluster.create(node("a"), gang("train"))
    throttled = proxy.hold(BINDING, times=1, status=429, headers={"Retry-After": "2"})
    scheduler = start(server=proxy.fields)
    wait_until(lambda: throttled.hits)
    refused = time.monotonic()
    throttled.gate.set()

    cluster.wait_bound("train-0")
    assert time.monotonic() - refused >= 2
    assert outcomes(tephra, scheduler) == [("train-0", "applied")]


@pytest.mark.parametrize("reply", [
    {"status": 500, "times": 3},
    {"status": 504, "forward": True},
    {"status": 0, "times": 2},
    {"status": 0, "forward": True},
], ids=["500", "504 but done", "hang-up", "hang-up but done"])
def test_a_bind_of_unknown_fate_keeps_its_room_and_is_sent_again(
        cluster, start, proxy, tephra, reply):
    cluster.create(node("a", cpu=1), gang("first"), gang("second"))
    fault = proxy.fail(BINDING, **reply)
    scheduler = start(*PATIENT, server=proxy.fields)

    [name] = wait_until(cluster.placements)
    wait_until(lambda: cluster.events(name, "Scheduled"))
    assert fault.hits == fault.times
    assert outcomes(tephra, scheduler) == [(name, "applied")]


def test_a_bind_conflict_is_settled_from_the_pod_while_the_watch_is_behind(
        cluster, start, proxy, tephra):
    cluster.create(node("a"), gang("train"))
    lagging = proxy.hold(POD_WATCH)
    proxy.fail(BINDING, status=504, forward=True)
    scheduler = start(*PATIENT, server=proxy.fields)
    wait_until(lambda: proxy.matching("^GET .*/pods/train-0"))
    lagging.gate.set()

    assert outcomes(tephra, scheduler) == [("train-0", "applied")]
    assert len(proxy.matching(BINDING)) == 2


def test_a_refused_bind_is_recorded_and_decided_again(cluster, start, proxy, tephra):
    cluster.create(node("a"), gang("train"))
    proxy.fail(BINDING, status=403, body=json.dumps(status(403, "denied by a webhook")))
    scheduler = start(server=proxy.fields)

    cluster.wait_bound("train-0")
    assert outcomes(tephra, scheduler) == [("train-0", "failed"), ("train-0", "applied")]
    assert "denied by a webhook" in scheduler.log()


def test_a_late_eviction_spares_a_namesake(cluster, start, proxy):
    cluster.create(node("a", cpu=2), priority_class("high", 100), gang("low", 2, minimum=1))
    late = proxy.hold("^DELETE", times=1)
    scheduler = start(*PATIENT, server=proxy.fields, conf=conf("enqueue, allocate, preempt"))
    cluster.wait_bound("low-0", "low-1")
    cluster.set_phase("Running", "low-0", "low-1")
    cluster.create(gang("urgent", priority="high"))
    victim = wait_until(lambda: proxy.matching("^DELETE"))[0].split("/")[-1].split("?")[0]
    cluster.delete("Pod", victim)
    cluster.create(objects.pod(victim, schedulerName="other"))
    late.gate.set()

    [entry] = wait_until(lambda: [entry for entry in cluster.requests(scheduler.user)
                                  if entry["verb"] == "delete"])
    assert entry["responseStatus"]["code"] == 409
    cluster.wait_bound("urgent-0")
    assert cluster.get("Pod", victim)


def test_no_event_or_report_goes_ahead_of_a_waiting_bind(cluster, start):
    cluster.create(node("a", cpu=120), gang("train", 120), gang("big", 5, cpu=999))
    scheduler = start("--kube-api-qps=200", "--kube-api-burst=1", *PATIENT, conf=conf())
    wait_until(lambda: cluster.events("big-0", "FailedScheduling"))
    assert len(cluster.placements()) > 120 - 64

    # The server may take up the 64 requests of one window in any order.
    early = cluster.writes(scheduler.user)[:120 - 64]
    assert not [write for write in early if "events" in write or "/status" in write]
    assert all(entry["requestURI"].endswith("timeout=60000ms")
               for entry in cluster.requests(scheduler.user) if entry["verb"] in WRITING_VERBS)


def test_throttled_events_do_not_hold_up_binds(cluster, start, proxy):
    cluster.create(node("a"), gang("first"))
    throttled = proxy.fail("/events", status=429, headers={"Retry-After": "60"}, times=FOR_EVER)
    start(server=proxy.fields)
    wait_until(lambda: throttled.hits)
    cluster.create(gang("second"))
    wait_until(lambda: "second-0" in cluster.placements(), seconds=50)


# The server itself.


def test_a_frozen_server_is_noticed_and_work_goes_on_when_it_thaws(cluster, start):
    cluster.create(node("a"))
    scheduler = start(*IMPATIENT).wait_ready()
    cluster.plane.signal("kube-apiserver", signal.SIGSTOP)
    try:
        wait_until(lambda: "stopped answering" in scheduler.fetch("/readyz")[1])
        assert scheduler.fetch("/healthz")[0] == 200
    finally:
        cluster.plane.signal("kube-apiserver", signal.SIGCONT)
    cluster.create(gang("train"))
    cluster.wait_bound("train-0")
    scheduler.wait_ready()


def test_a_server_restarted_on_a_restored_etcd_outranks_the_journal(cluster, start, tephra):
    cluster.create(gang("kept"))
    scheduler = start().wait_ready()
    cluster.plane.back_up()
    cluster.create(node("lost"), gang("forgotten"))
    cluster.wait_bound("kept-0", "forgotten-0")
    wait_until(lambda: cluster.events("kept-0", "Scheduled"))
    wait_until(lambda: not scheduler.metric("tephra_open_intents"))

    cluster.plane.restore()
    assert not cluster.placements()
    cluster.create(node("new"))
    wait_until(lambda: names_seen(tephra, scheduler, "Node") == {"new"})
    assert cluster.wait_bound("kept-0") == ["new"]
    wait_until(lambda: names_seen(tephra, scheduler, "Pod") == {"kept-0"})
    scheduler.stop()
    tephra("replay", "--journal", scheduler.journal)


def test_a_server_that_has_gone_back_in_time_is_listed_again(start, proxy):
    scheduler = start(*IMPATIENT, server=proxy.fields).wait_ready()
    proxy.fail(r"pods\?limit=1$", status=200, times=2,
               body=json.dumps({"metadata": {"resourceVersion": "2"}, "items": []}))
    scheduler.wait_log("gone back in time")
    wait_until(lambda: len(proxy.matching(POD_LIST)) >= 2)


def test_a_server_that_turns_out_to_be_another_clusters_stops_the_scheduler(start, proxy):
    scheduler = start(server=proxy.fields).wait_ready()
    other = {"metadata": {"name": "kube-system", "uid": "other"}}
    proxy.fail(r"/namespaces\?watch", status=410)
    proxy.fail(r"/namespaces\?limit", status=200,
               body=json.dumps({"metadata": {"resourceVersion": "2"}, "items": [other]}))
    wait_until(lambda: proxy.end_watches(r"/namespaces\?watch"))
    assert scheduler.wait_exit() == 2
    assert "another cluster" in scheduler.log()

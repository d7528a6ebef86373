"""A job's way through a real API server, and what the journal knows of it."""

import json
import os
import shutil
from datetime import UTC, datetime, timedelta

from cluster import condition
from objects import conf, gang, make, node, pod, priority_class
from waiting import wait_until

PREEMPTING = conf("enqueue, allocate, preempt", ["priority", "gang", "predicates"])


def test_a_gang_is_bound_and_its_status_follows_it_to_completion(cluster, start):
    cluster.create(node("a", cpu=2), node("b", cpu=2), gang("train", 2, cpu=2))
    scheduler = start()

    assert sorted(cluster.wait_bound("train-0", "train-1")) == ["a", "b"]
    assert "tephra/decision" in cluster.get("Pod", "train-0")["metadata"]["annotations"]
    cluster.set_phase("Running", "train-0", "train-1")
    wait_until(lambda: cluster.status("PodGroup", "train").get("running") == 2)
    cluster.wait_phase("train", "Running")
    group = cluster.get("PodGroup", "train")
    assert condition(group, "Scheduled")["status"] == "True"
    assert condition(group, "Inqueued")["reason"] == "Enqueued"
    for queue in ("default", "root"):
        wait_until(lambda: cluster.status("Queue", queue).get("allocated", {}).get("cpu") == "4")
        assert cluster.status("Queue", queue)["state"] == "Open"
    [event] = wait_until(lambda: cluster.events("train-0", "Scheduled"))
    assert event["message"].startswith("Successfully assigned default/train-0 to ")
    assert (event["type"], event["source"]["component"]) == ("Normal", "volcano")

    cluster.set_phase("Succeeded", "train-0", "train-1")
    cluster.wait_phase("train", "Completed")
    wait_until(lambda: cluster.status("Queue", "default")["allocated"]["cpu"] == "0")
    assert not cluster.forbidden(scheduler.user)


def test_a_gang_that_does_not_fit_says_why_and_starts_when_a_node_comes(cluster, start):
    cluster.create(node("a", cpu=2), gang("train", 2, cpu=2))
    start(conf=conf())

    reported = wait_until(lambda: condition(cluster.get("PodGroup", "train"), "Unschedulable"))
    assert reported["reason"] == "NotEnoughResources"
    for name in ("train-0", "train-1"):
        waiting = wait_until(lambda: condition(cluster.get("Pod", name), "PodScheduled"))
        assert waiting["status"] == "False"
        assert wait_until(lambda: cluster.events(name, "FailedScheduling"))[0]["type"] == "Warning"
    wait_until(lambda: cluster.events("train", "Unschedulable"))
    assert not cluster.placements()

    cluster.create(node("b", cpu=2))
    assert sorted(cluster.wait_bound("train-0", "train-1")) == ["a", "b"]
    assert condition(cluster.get("Pod", "train-0"), "PodScheduled")["status"] == "True"


def test_a_waiting_jobs_event_says_when_it_should_start(cluster, start):
    first, member = gang("first", cpu=2)
    first["metadata"]["annotations"] = {"volcano.sh/max-runtime": "3h"}
    cluster.create(node("a", cpu=2), first, member)
    start(conf=conf(plugins=["gang", "predicates", "reservation"]))
    cluster.wait_bound("first-0")
    began = datetime.now(UTC).replace(microsecond=0) - timedelta(hours=1)
    running = {"phase": "Running", "startTime": began.isoformat()}
    cluster.patch("Pod", "first-0", {"status": running}, "/status")
    cluster.create(gang("second", cpu=2))

    told = f"expected to start at {began + timedelta(hours=3):%FT%TZ}, by declared limits"
    wait_until(lambda: any(told in event["message"]
                           for event in cluster.events("second", "Unschedulable")))


def test_a_status_write_that_races_with_a_user_loses_no_field(cluster, start, proxy):
    group, member = gang("train", cpu=9)
    group["metadata"].update(annotations={"note": 'süß "\\\n☃'}, labels={"team": "vision"})
    group["spec"]["minTaskMember"] = {"worker": 0}
    cluster.create(node("a"), group, member)
    held = proxy.hold("^PUT .*/(podgroups/train|pods/train-0/status)")
    start(conf=conf(), server=proxy.fields)
    wait_until(lambda: held.hits == 2)
    cluster.patch("PodGroup", "train", {"metadata": {"labels": {"late": "yes"}}})
    cluster.patch("Pod", "train-0", {"status": {"conditions": [{"type": "Own", "status": "True"}]}},
                  "/status")
    before = cluster.get("PodGroup", "train")
    held.gate.set()

    cluster.wait_phase("train", "Inqueue")
    wait_until(lambda: condition(cluster.get("Pod", "train-0"), "PodScheduled"))
    after = cluster.get("PodGroup", "train")
    assert after["spec"] == before["spec"]
    assert after["metadata"]["labels"] == {"team": "vision", "late": "yes"}
    assert after["metadata"]["annotations"] == group["metadata"]["annotations"]
    assert len(after["metadata"]["managedFields"]) > len(before["metadata"]["managedFields"])
    assert condition(cluster.get("Pod", "train-0"), "Own")


def test_the_journal_replays_and_is_read_beside_the_running_scheduler(cluster, start, tephra):
    cluster.create(node("a"), gang("first", 2))
    scheduler = start()
    cluster.create(gang("second", 2))
    cluster.wait_bound("first-0", "first-1", "second-0", "second-1")

    def applied():
        return sorted(row["name"] for row in tephra.decisions(scheduler.journal, "--type", "bind")
                      if row["outcome"] == "applied")

    wait_until(lambda: applied() == ["first-0", "first-1", "second-0", "second-1"])
    seen = tephra.json("state", "--journal", scheduler.journal)["items"]
    assert {item["metadata"]["name"]: item["spec"]["nodeName"]
            for item in seen if item["kind"] == "Pod"} == cluster.placements()
    tephra("replay", "--journal", scheduler.journal)
    scheduler.stop()
    tephra("replay", "--journal", scheduler.journal)
    tephra("journal", "verify", "--journal", scheduler.journal)


def test_secrets_reach_the_journal_only_when_whole_objects_are_asked_for(cluster, start, tephra):
    group, member = gang("train")
    member["spec"]["containers"][0]["env"] = [{"name": "KEY", "value": "hunter2"}]
    cluster.create(node("a"), group, member)
    exported = {}
    for objects in ("kept", "full"):
        scheduler = start("--dry-run", f"--journal-objects={objects}", journal=objects)
        scheduler.wait_log("bind default/train-0")
        scheduler.stop()
        exported[objects] = json.dumps(tephra.decisions(scheduler.journal, "--events"))
    assert "train-0" in exported["kept"] and "hunter2" not in exported["kept"]
    assert "hunter2" in exported["full"] and "managedFields" in exported["full"]


def test_after_sigkill_it_catches_up_with_what_happened_meanwhile(cluster, start, tephra):
    cluster.create(node("a", cpu=2), gang("old", 2))
    scheduler = start()
    cluster.wait_bound("old-0", "old-1")
    scheduler.kill()
    cluster.delete("Pod")
    cluster.create(gang("new", 2), pod("old-0", "old", cpu=3))

    scheduler = start()
    cluster.wait_bound("new-0", "new-1")
    scheduler.stop()
    assert set(cluster.placements()) == {"new-0", "new-1"}
    tephra("replay", "--journal", scheduler.journal)


def test_an_eviction_marks_its_victim_deletes_it_and_waits_for_the_room(cluster, start, tephra):
    cluster.create(node("a", cpu=2), priority_class("high", 100), gang("low", 2, minimum=1))
    scheduler = start(conf=PREEMPTING)
    cluster.wait_bound("low-0", "low-1")
    cluster.set_phase("Running", "low-0", "low-1")
    cluster.create(gang("urgent", priority="high"))

    [row] = wait_until(lambda: tephra.decisions(scheduler.journal, "--type", "evict"))
    victim = cluster.wait_evicted(row["name"])
    assert row["for"] == "default/urgent-0"
    assert condition(victim, "DisruptionTarget")["reason"] == "PreemptionByScheduler"
    assert condition(victim, "Ready")["reason"] == "Evict"
    assert wait_until(lambda: cluster.events(row["name"], "Evict"))[0]["type"] == "Warning"
    wait_until(lambda: cluster.status("Pod", "urgent-0").get("nominatedNodeName") == "a")
    assert "urgent-0" not in cluster.placements()

    cluster.delete("Pod", row["name"])
    cluster.wait_bound("urgent-0")
    scheduler.stop()
    assert [w for w in cluster.writes(scheduler.user) if w.startswith("delete")] == [
        f"delete pods {row['name']}"]
    tephra("replay", "--journal", scheduler.journal)


def test_the_queues_root_and_default_are_created_when_missing(cluster, start):
    cluster.delete("Queue")
    start("--default-queue=batch")

    assert wait_until(lambda: cluster.get("Queue", "batch"))["spec"]["reclaimable"] is True
    assert cluster.get("Queue", "root")["spec"]["reclaimable"] is False


def test_an_awaited_admission_gets_a_turn_among_binds_and_other_phases_follow(cluster, start):
    [awaited] = gang("awaited", 0, minimum=1)
    awaited["metadata"]["ownerReferences"] = [
        {"apiVersion": "batch.volcano.sh/v1alpha1", "kind": "Job", "name": "awaited", "uid": "1"}]
    cluster.create([node(name, cpu=100) for name in "abc"], gang("big", 240), awaited)
    scheduler = start()

    cluster.wait_phase("big", "Running")
    cluster.wait_phase("awaited", "Inqueue")
    writes = cluster.writes(scheduler.user)
    assert writes.index("update podgroups awaited") < 120 < writes.index("update podgroups big")
    assert scheduler.metric("tephra_journal_cpu_seconds_total") > 0


def test_a_waiting_backlog_costs_no_journal_and_no_write(cluster, start):
    cluster.create(node("a"), [item for i in range(5) for item in gang(f"big{i}", 2, cpu=9)])
    scheduler = start("--leader-elect-renew-deadline=1s", "--leader-elect-retry-period=200ms")
    wait_until(lambda: all(condition(item, "PodScheduled") for item in cluster.list("Pod")))

    def costs():
        return (scheduler.metric("tephra_journal_last_sequence"),
                scheduler.metric("tephra_cycles_total"), cluster.writes(scheduler.user))

    def probes():
        return scheduler.metric("tephra_api_requests_total", 'verb="list"', 'resource="pods"')

    def stays_idle_for_twenty_periods():
        before, first = costs(), probes()
        wait_until(lambda: probes() >= first + 3)
        return costs() == before

    wait_until(stays_idle_for_twenty_periods)


def test_a_shadow_needs_only_read_rights_and_writes_nothing(cluster, start, tephra):
    cluster.delete("Queue", "root")
    cluster.create(node("a"), gang("train", 2), gang("big", cpu=9))
    shadow = start("--dry-run", "--leader-elect=true", group="readers", conf=conf())

    rows = wait_until(lambda: shadow.wait_ready() and shadow.wait_log("bind default/train-1")
                      and tephra.decisions(shadow.journal, "--type", "bind"))
    shadow.stop()
    assert {(row["name"], row["outcome"]) for row in rows} == {
        ("train-0", "dry-run"), ("train-1", "dry-run")}
    assert cluster.requests(shadow.user)
    assert not cluster.writes(shadow.user) and not cluster.forbidden(shadow.user)
    assert not [entry for entry in cluster.requests(shadow.user) if "leases" in entry["requestURI"]]
    tephra("replay", "--journal", shadow.journal)


def test_a_second_process_on_the_same_journal_is_refused(start):
    start().wait_ready()
    second = start()
    assert second.wait_exit() == 2
    assert str(second.journal) in second.log().splitlines()[-1]


def test_no_start_waits_for_other_traffic_to_see_the_end_of_a_long_list(cluster, start, tmp_path):
    """It is a race, lost by about one start in a hundred unless a probe is sent early."""
    full = "TEPHRA_FULL" in os.environ
    cluster.create([pod(f"p{i}", schedulerName="other") for i in range(2000 if full else 150)])
    user = cluster.plane.new_user("schedulers")
    for index in range(500 if full else 5):
        # The first regular probe comes only after the renew deadline.
        start("--dry-run", "--leader-elect-lease-duration=10m", "--leader-elect-renew-deadline=9m",
              journal=f"journal{index}", user=user).wait_ready().kill()
        shutil.rmtree(tmp_path / f"journal{index}")


def test_a_group_that_waits_on_quota_without_pods_says_why(cluster, start):
    cluster.create(node("a", cpu=64), make("Queue", "small", spec={"capability": {"cpu": "4"}},
                                           status={"state": "Open"}),
                   make("PodGroup", "big", spec={"minMember": 1, "queue": "small",
                                                 "minResources": {"cpu": "8"}}))
    start()
    reported = wait_until(lambda: condition(cluster.get("PodGroup", "big"), "Unschedulable"))
    assert "queue-quota: needs 8 cpu, but queue small has 4 left" in reported["message"]
    wait_until(lambda: cluster.events("big", "Unschedulable"))

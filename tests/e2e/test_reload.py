"""The conf, its policies and its timers, across reloads and restarts."""

import os
import signal
import threading
import time
from datetime import datetime

import pytest

from cluster import condition
from objects import conf, gang, node, queue
from waiting import wait_until

BASE = ["priority", "gang", "predicates"]
PACKING = conf(plugins=[*BASE, "binpack"])
SPREADING = conf(plugins=[*BASE, "nodeorder"])
NOT_ALLOCATING = conf("enqueue")
INVALID = "actions: enqueue\ntiers: [\n"
ACCEPTED = "a new conf is in force"
REJECTED = "the conf is rejected"
TIMEOUT_SECONDS = 6


def project(folder, files):
    """Update a folder as the kubelet does a ConfigMap's volume."""
    version = folder / f"..{time.time_ns()}"
    version.mkdir(parents=True)
    for name, text in files.items():
        (version / name).write_text(text)
    (folder / "..data_tmp").symlink_to(version.name)
    os.rename(folder / "..data_tmp", folder / "..data")
    for name in files:
        if not (folder / name).is_symlink():
            (folder / name).symlink_to(f"..data/{name}")
    return folder


def save_by_rename(path, text):
    path.with_name(".saving").write_text(text)
    os.rename(path.with_name(".saving"), path)


def test_a_symlink_swap_changes_a_queues_policy_in_the_next_cycle(cluster, start, tephra, tmp_path):
    folder = project(tmp_path / "conf", {"volcano-scheduler.conf": conf(), "team": PACKING})
    cluster.create(node("a"), node("b"),
                   queue("team", {"annotations": {"volcano.sh/scheduler-policy": "team"}}))
    scheduler = start(conf=folder)
    cluster.create(gang("packed", 2, queue="team"))
    assert cluster.wait_bound("packed-0", "packed-1") == ["a", "a"]

    project(folder, {"volcano-scheduler.conf": conf(), "team": SPREADING})
    scheduler.wait_log(ACCEPTED, 2)
    cluster.create(gang("spread", queue="team"))
    assert cluster.wait_bound("spread-0") == ["b"]
    scheduler.stop()
    assert {row["policy"] for row in tephra.decisions(scheduler.journal, "--type", "bind")} == {
        "team"}
    tephra("replay", "--journal", scheduler.journal)


def test_a_rejected_conf_changes_nothing_and_a_saved_one_takes_over(cluster, start, write):
    path = write("conf/volcano-scheduler.conf", NOT_ALLOCATING)
    cluster.create(node("a"), gang("train"))
    scheduler = start(conf=path)
    cluster.wait_phase("train", "Inqueue")

    save_by_rename(path, INVALID)
    scheduler.wait_log(rf"{REJECTED}.*volcano-scheduler\.conf:\d+")
    wait_until(lambda: scheduler.metric("tephra_conf_rejected") == 1)
    assert not cluster.placements()
    save_by_rename(path, conf())
    cluster.wait_bound("train-0")


def test_a_start_with_an_invalid_conf_needs_a_good_one_in_the_journal(cluster, start):
    refused = start(conf=INVALID)
    assert refused.wait_exit() == 2
    assert f"{refused.user}.conf:" in refused.log()
    assert not cluster.writes(refused.user)

    start(conf=PACKING).wait_ready().stop()
    cluster.create(node("a"), node("b"), gang("train", 2))
    start(conf=INVALID).wait_log("the last good one in the journal is used")
    assert cluster.wait_bound("train-0", "train-1") == ["a", "a"]


def test_a_thousand_reloads_under_load_all_take_effect(cluster, start, tephra, write):
    path = write("conf/volcano-scheduler.conf", conf())
    write("conf/team", PACKING)
    cluster.create(node("a", cpu=1000))
    scheduler = start(conf=path.parent).wait_ready()
    done, names = threading.Event(), []

    def submit():
        while not done.wait(0.05) and len(names) < 200:
            cluster.create_one(gang(f"job{len(names)}")[0])
            cluster.create_one(gang(f"job{len(names)}")[1])
            names.append(f"job{len(names)}-0")

    load = cluster.pool.submit(submit)
    try:
        with open(scheduler.log_path) as log:
            scheduler.wait_log(ACCEPTED)
            for index in range(1000):
                valid = [PACKING, SPREADING, conf("enqueue, allocate, preempt, reclaim")][index % 3]
                start_offset = log.seek(0, os.SEEK_END)
                save_by_rename(path, "\n" * index + (valid if index % 4 else INVALID))
                scheduler.signal(signal.SIGHUP)
                wait_until(lambda: log.seek(start_offset)
                           and (ACCEPTED if index % 4 else REJECTED) in log.read())
    finally:
        done.set()
    load.result()

    cluster.wait_bound(*names)
    wait_until(lambda: scheduler.metric("tephra_conf_loads_total", 'result="accepted"') == 751)
    assert scheduler.metric("tephra_conf_loads_total", 'result="rejected"') == 250
    scheduler.stop()
    tephra("replay", "--journal", scheduler.journal)


def seconds(text):
    return datetime.fromisoformat(text).timestamp()


@pytest.mark.parametrize("journal", ["journal", "empty"])
def test_a_restart_does_not_reset_the_inqueue_timeout(cluster, start, tephra, journal):
    timed = conf(plugins=[
        *BASE, f"{{name: inqueuetimeout, arguments: {{inqueue-timeout: {TIMEOUT_SECONDS}s}}}}"])
    group, member = gang("hopeless", cpu=9)
    group["metadata"].update(labels={"team": "vision"}, annotations={"note": "keep"})
    cluster.create(node("a"), group, member)
    created = cluster.get("PodGroup", "hopeless")
    first = start(conf=timed)
    admitted = wait_until(lambda: condition(cluster.get("PodGroup", "hopeless"), "Inqueued"))
    since = seconds(admitted["lastTransitionTime"])
    wait_until(lambda: time.time() > since + TIMEOUT_SECONDS / 2, "half of the timeout")
    first.kill()

    second = start(conf=timed, journal=journal)
    caught_up = seconds(second.wait_log(r"(\S+) info +the journal has caught up")[0])
    row = wait_until(lambda: tephra.decisions(second.journal, "--type", "dequeue"))[0]
    # A timer that began again would run out a whole timeout after the restart.
    assert since + TIMEOUT_SECONDS < seconds(row["time"])
    assert seconds(row["time"]) < max(since + TIMEOUT_SECONDS, caught_up) + TIMEOUT_SECONDS / 2

    wait_until(lambda: condition(cluster.get("PodGroup", "hopeless"), "Inqueued") != admitted)
    after = cluster.get("PodGroup", "hopeless")
    assert condition(after, "Inqueued")["status"] == "False"
    assert after["spec"] == created["spec"]
    for field in ("labels", "annotations"):
        assert after["metadata"][field] == created["metadata"][field]

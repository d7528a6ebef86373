"""No tenant's object stops the scheduler, and neither a lost folder nor a wrong clock fools it.

TEPHRA_FULL=1 tries every shape at its full size, and TEPHRA_SEED chooses another seed.
"""

import json
import os
import re
import shutil
import time
from datetime import datetime

import odd_objects
import pytest
from api import condition
from objects import gang, node
from odd_objects import NAMESPACE, SHAPES
from test_surroundings import shim  # noqa: F401
from waiting import wait_until

FULL = bool(os.environ.get("TEPHRA_FULL"))
SEED = int(os.environ.get("TEPHRA_SEED", 1))
QUICK_SHAPES = ["resource-names", "spread", "roles", "service", "huge-pod", "huge-group"]


@pytest.fixture
def tenant(cluster):
    """Yields a function that empties the tenant's namespace."""
    def clear():
        for kind in (*odd_objects.PLAIN_SPECS, "Event"):
            cluster.delete(kind, namespace=NAMESPACE)

    namespace, queue = odd_objects.surroundings()
    cluster.call("POST", "/api/v1/namespaces", namespace, tolerate=[409])
    cluster.create(queue, node("a", cpu=64), node("b", cpu=64), odd_objects.devices(["a", "b"]))
    yield clear
    clear()
    for kind in ("DeviceClass", "ResourceSlice"):
        cluster.delete(kind)


def only_case(shape):
    return next(odd_objects.cases(SEED, ["a"], [shape]))


def canary_is_bound(cluster, name):
    group, pod = gang(name)
    group["spec"]["minResources"] = {"cpu": "1"}
    cluster.create(group, pod)
    cluster.wait_bound(f"{name}-0")
    cluster.delete("Pod", f"{name}-0")
    cluster.delete("PodGroup", name)


def set_aside_events(cluster):
    return [event for event in cluster.list("Event") if event["reason"] == "SetAside"]


def test_a_canary_starts_beside_each_odd_object_whose_owner_is_told(cluster, start, tenant, tephra):
    scheduler = start().wait_ready()
    cases = odd_objects.cases(SEED, ["a"], [*SHAPES] if FULL else QUICK_SHAPES, 1 if FULL else 0.05)
    for number, case in enumerate(cases):
        cluster.create(case.objects)
        canary_is_bound(cluster, f"canary-{number}")
        if case.set_aside:
            events = wait_until(lambda: set_aside_events(cluster), f"an Event for {case.name}")
            assert all("tephra's limit" in event["message"] for event in events), case.name
        else:
            wait_until(lambda: cluster.events("odd", "Unschedulable"), f"a reason for {case.name}")
            assert not set_aside_events(cluster), case.name
        tenant()
    assert scheduler.fetch("/healthz")[0] == 200
    scheduler.stop()
    tephra("replay", "--journal", scheduler.journal)


@pytest.mark.parametrize("flags", [[], ["--journal-objects=full"]])
def test_deep_objects_are_listed_watched_and_written(cluster, start, tenant, flags):
    deep_pod, deep_group = only_case("deep-pod").objects[1], only_case("deep-group").objects[0]
    cluster.create(deep_pod)
    assert json.dumps(cluster.get("Pod", "odd-w-0", NAMESPACE)).count('{"f:a"') >= 70
    scheduler = start(*flags).wait_ready()
    cluster.create(odd_objects.merged(deep_group, {"spec": {"minMember": 1}}))
    cluster.wait_bound("odd-w-0")
    wait_until(lambda: cluster.status("PodGroup", "odd", NAMESPACE).get("phase") == "Running")
    assert not re.search("cannot (list|watch) pod", scheduler.log())


def test_the_longest_string_costs_neither_the_lease_nor_the_watch(cluster, start, tenant):
    scheduler = start("--leader-elect=true").wait_ready()
    cluster.create(only_case("escapes").objects[:3])
    wait_until(lambda: condition(cluster.get("Pod", "odd-w-0", NAMESPACE), "PodScheduled"))
    canary_is_bound(cluster, "canary")
    assert scheduler.metric("tephra_terms_total") == 1
    assert not re.search("cannot (list|watch) pod", scheduler.log())


def test_nothing_is_bound_while_the_journals_folder_is_gone(cluster, start, tmp_path):
    cluster.create(node("a"))
    scheduler = start().wait_ready()
    shutil.move(scheduler.journal, tmp_path / "elsewhere")
    scheduler.wait_log("nothing is decided until the journal can be written.*cannot find data.mdb")
    wait_until(lambda: scheduler.fetch("/healthz")[0] != 200, "the probe to fail")
    cluster.create(gang("job"))
    time.sleep(0.5)
    assert not cluster.placements()
    shutil.move(tmp_path / "elsewhere", scheduler.journal)
    cluster.wait_bound("job-0")


@pytest.mark.parametrize("from_the_start", [False, True])
def test_a_clock_forty_days_ahead_costs_no_history(
        cluster, start, tephra, tmp_path, shim, from_the_start):  # noqa: F811
    jumped = tmp_path / "jumped"
    environment = {**shim, "SHIM_CLOCK_FILE": str(jumped)}
    began = time.time()
    cluster.create(node("a"), gang("before"))
    scheduler = start("--journal-retain=30d", env=environment)
    cluster.wait_bound("before-0")
    if from_the_start:
        scheduler.stop()
    jumped.touch()
    if from_the_start:
        scheduler = start("--journal-retain=30d", env=environment)
    scheduler.wait_log("the wall clock jumped")
    cluster.create(gang("during"))
    cluster.wait_bound("during-0")
    scheduler.stop()

    def read(*words):
        return tephra(*words, "--journal", scheduler.journal).stdout

    time.sleep(1)
    rows = [json.loads(line) for line in read("export", "--until", "0s").splitlines()]
    assert [row["name"] for row in rows if row["type"] == "bind"] == ["before-0", "during-0"]
    assert [row for row in rows if row["type"] == "gap" and "clock" in row["message"]]
    assert all(began - 2 <= datetime.fromisoformat(row["time"]).timestamp() <= time.time()
               for row in rows)
    billed = json.loads(read("usage", "--by", "queue", "-o", "json"))["total"]["cpu_hours"]
    assert billed <= 2 * (time.time() - began) / 3600

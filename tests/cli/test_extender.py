"""`simulate` against a real HTTP extender, and replays without it."""

import base64
import json
import threading

import pytest

from extender_server import VERBS, Extender, Raw
from histories import START, job, make, node, queue, record

TASK_VERBS = {"predicate", "prioritize", "preemptable", "reclaimable", "allocateFunc",
              "deallocateFunc"}


@pytest.fixture
def extender():
    server = Extender()
    yield server
    server.stop()


def conf_text(plugin, actions="enqueue, allocate, preempt, reclaim"):
    names = [{"name": name} for name in ("priority", "gang", "predicates")]
    return json.dumps({"actions": actions, "tiers": [{"plugins": [*names, plugin]}]})


def conf(plugin, at=None):
    return make("ConfigMap", "conf", timing={"at": at},
                data={"volcano-scheduler.conf": conf_text(plugin)})


def reserving(objects):
    objects[0]["spec"]["minResources"] = {"cpu": "1"}
    return objects


def one_job(gpus=1):
    return [node("a"), node("b"), *reserving(job("train", gpus=gpus))]


def contention(gpus=1):
    """low fills both nodes. Then high preempts, and guest reclaims."""
    classes = [make("PriorityClass", name, "scheduling.k8s.io/v1", value=value)
               for name, value in (("low", 1), ("high", 1000))]
    quota = make("ResourceQuota", "limits", namespace="ml", spec={"hard": {"services": "5"}},
                 status={"hard": {"services": "5"}, "used": {"services": "1"}})
    nodes = [node("a"), node("b")]
    for machine in nodes:
        machine["status"]["capacity"] = machine["status"]["allocatable"]
    return [*nodes, queue("other"), quota, *classes,
            *reserving(job("low", size=4, minimum=1, cpu=4, gpus=gpus, priority="low")),
            *job("high", cpu=4, gpus=gpus, priority="high", arrives="3s"),
            *job("guest", cpu=4, gpus=gpus, queue="other", arrives="5s")]


@pytest.fixture
def play(tephra, write, extender):
    """play(plugin, objects) simulates, stops the extender, replays, and returns the decisions."""
    def run(plugin, objects, until="2s"):
        journal = record(tephra, write, [conf(plugin), *objects], "--until", until)
        extender.stop()
        tephra("replay", "--journal", journal)
        return tephra.decisions(journal)
    return run


def binds(rows):
    return {row["name"]: row["node"] for row in rows if row["type"] == "bind"}


def names(rows, kind):
    return [row["name"] for row in rows if row["type"] == kind]


def test_every_verb_is_posted_as_json_and_the_journal_replays_without_it(play, extender):
    rows = play(extender.plugin(), contention(), "6s")
    assert {call.verb for call in extender.calls} == set(VERBS)
    assert {call.headers["Content-Type"] for call in extender.calls} == {"application/json"}
    assert len(names(rows, "evict")) == 2


def test_requests_show_whole_pods_and_the_node_as_it_is_at_that_moment(play, extender):
    objects = job("train", size=2, cpu=3, gpus=1)
    objects[2]["spec"]["containers"][0]["env"] = [{"name": "MODE", "value": "<fast>"}]
    play(extender.plugin(), [node("a"), *objects])

    first, second = extender.bodies("predicate")
    task = second["task"]
    assert task["Pod"]["spec"]["containers"][0]["env"] == [{"name": "MODE", "value": "<fast>"}]
    assert (task["Job"], task["Status"], task["NodeName"]) == ("ml/train", 1, "")
    assert task["Resreq"] == {"MilliCPU": 3000, "Memory": 6 << 30, "MaxTaskNum": 0,
                              "ScalarResources": {"nvidia.com/gpu": 1000, "pods": 1}}
    assert (first["node"]["Tasks"], first["node"]["Used"]["ScalarResources"]) == ({}, None)
    assert second["node"]["Idle"] == {"MilliCPU": 5000, "Memory": 250 << 30, "MaxTaskNum": 5000,
                                      "ScalarResources": {"nvidia.com/gpu": 3000, "pods": 4999}}
    assert second["node"]["OversubscriptionResource"] == second["node"]["Releasing"] == {
        "MilliCPU": 0, "Memory": 0, "ScalarResources": None, "MaxTaskNum": 0}
    placed = second["node"]["Tasks"]["ml/train-w-0"]
    assert placed["Status"] == 2 and placed["NodeName"] == placed["Pod"]["spec"]["nodeName"] == "a"
    ready, = extender.bodies("jobReady")
    assert len(ready["job"]["TaskStatusIndex"]["2"]) == 2
    assert ready["job"]["PodGroup"]["status"]["phase"] == "Inqueue"


def test_a_node_comes_with_its_measured_load(play, extender):
    sample = make("NodeUsage", "a", "tephra/v1",
                  status={"time": START, "cpuPercent": "42.5", "memoryPercent": "7"})
    play(extender.plugin(["predicate"]), [node("a"), sample, *job("train")])
    assert extender.bodies("predicate")[0]["node"]["ResourceUsage"] == {
        "MetricsTime": START, "CPUUsageAvg": {"10m": 42.5}, "MEMUsageAvg": {"10m": 7}}


def outline(value, key=""):
    """Each path with its JSON type, and each struct with its keys in order."""
    if isinstance(value, list):
        return set().union(*(outline(item, f"{key}[]") for item in value))
    if not isinstance(value, dict):
        return {(key, "number" if type(value) in (int, float) else type(value).__name__)}
    last = key.rpartition(".")[2]
    if last in ("metadata", "spec", "status", "PodAnnotations", "QuotaStatus"):
        return {(key, "object")}
    is_map = last in ("Jobs", "Nodes", "Queues", "NamespaceInfo", "Tasks", "SubJobs",
                      "TaskToSubJob", "TaskStatusIndex") or key.endswith("TaskStatusIndex.*")
    assert not is_map or list(value) == sorted(value)
    return {(key, "map" if is_map else tuple(value))}.union(
        *(outline(item, f"{key}.{'*' if is_map else name}") for name, item in value.items()))


def test_requests_have_the_keys_order_and_types_of_volcanos(play, extender, root):
    captures = root.parent / "shared" / "data" / "extender"
    if not captures.is_dir():
        pytest.skip("Volcano's captured requests are in ../shared")
    play(extender.plugin(), contention(), "6s")
    for verb in VERBS:
        theirs = outline(json.loads((captures / f"{verb}.json").read_text()))
        missing = min((theirs - outline(body) for body in extender.bodies(verb)), key=len)
        assert not missing, verb


def test_the_predicate_rules_nodes_out_and_its_words_are_the_reason(play, extender):
    extender.replies["predicate"] = lambda request: (
        {} if (request["task"]["Job"], request["node"]["Name"]) == ("ml/train", "b")
        else {"Status": "too hot", "CODE": 3})
    rows = play(extender.plugin(), [*one_job(), *job("other")])
    assert binds(rows) == {"train-w-0": "b"}
    waiting, = (row for row in rows if row["type"] == "unschedulable")
    assert "too hot" in json.dumps(waiting)


def test_scores_choose_the_node(play, extender):
    extender.replies["prioritize"] = {"nodeScore": {"a": -0.5, "nowhere": 9}}
    assert binds(play(extender.plugin(), one_job())) == {"train-w-0": "b"}


def test_victims_are_taken_by_uid_alone(play, extender):
    def only(name):
        return lambda request: {"status": 1, "victims": [{"UID": "no-candidate"}] + [
            {"UID": task["UID"]} for task in request["evictees"] if task["Name"] == name]}
    extender.replies.update(preemptable=only("low-w-2"), reclaimable=only("low-w-0"))
    assert names(play(extender.plugin(), contention(), "6s"), "evict") == ["low-w-2", "low-w-0"]


@pytest.mark.parametrize("verb, refusal, consent", [
    ("jobEnqueueable", {"status": -1}, {"status": 1}),
    ("queueOverused", {"overused": True}, {}),
    ("predicate", {"status": "not yet"}, {}),
    ("prioritize", {"errorMessage": "not yet"}, {"nodeScore": {}}),
    ("allocateFunc", {"errorMessage": "not yet"}, {}),
    ("jobReady", {"status": False}, {"status": True}),
])
def test_a_refusal_is_not_ignorable_and_is_asked_again_each_period(
        play, extender, verb, refusal, consent):
    extender.replies[verb] = lambda _: (
        consent if len(extender.bodies("onSessionOpen")) > 5 else refusal)
    rows = play(extender.plugin(ignorable=True), one_job(), "1m")
    assert [row["time"] for row in rows if row["type"] == "bind"] == ["2026-01-01T00:00:05Z"]
    assert len(extender.bodies("onSessionOpen")) < 10


@pytest.mark.parametrize("managed", [["x.io/fpga", "nvidia.com/gpu"], "x.io/fpga, nvidia.com/gpu"])
@pytest.mark.parametrize("gpus", [0, 1])
def test_only_a_pod_with_a_managed_resource_causes_task_level_calls(play, extender, managed, gpus):
    rows = play(extender.plugin(managedResources=managed), contention(gpus), "6s")
    assert {call.verb for call in extender.calls} == set(VERBS) - (set() if gpus else TASK_VERBS)
    assert len(names(rows, "evict")) == 2


def test_an_init_container_that_names_a_managed_resource_counts(play, extender):
    objects = one_job(gpus=0)
    objects[-1]["spec"]["initContainers"] = [
        {"name": "probe", "image": "probe", "resources": {"limits": {"nvidia.com/gpu": "0"}}}]
    play(extender.plugin(managedResources="nvidia.com/gpu"), objects)
    assert len(extender.bodies("predicate")) == 2


def test_sixteen_predicate_calls_run_at_a_time(play, extender):
    together = threading.Barrier(16, timeout=30)
    room = threading.Semaphore(16)

    def meet(_request):
        if not room.acquire(blocking=False):
            return {"status": "a seventeenth call"}
        together.wait()
        room.release()
        return {}
    extender.replies["predicate"] = meet
    nodes = [node(f"n{index:02}") for index in range(80)]
    rows = play(extender.plugin(["predicate", "prioritize"]), [*nodes, *job("train")])
    assert len(extender.bodies("prioritize")[0]["nodes"]) == 80
    assert binds(rows) == {"train-w-0": "n00"}


BAD_REPLIES = {
    "code 204": Raw(204, b""),
    "code 500": Raw(500, b"{}"),
    "no reply": Raw(200, None),
    "no reply in time": "hang",
    "no connection": "stop",
    "the reply is not JSON": Raw(200, b""),
    "status must be a string, not a list": {"status": []},
    "the reply is cut short or over 10 MiB": Raw(200, b'{"x": "' + b"x" * (10 << 20) + b'"}'),
}


@pytest.mark.parametrize("ignorable", [False, True])
@pytest.mark.parametrize("failure", BAD_REPLIES)
def test_a_bad_reply_follows_the_ignorable_rule(play, extender, failure, ignorable):
    reply = BAD_REPLIES[failure]
    extender.replies["predicate"] = extender.hang if reply == "hang" else reply
    if reply == "stop":
        extender.stop()
    plugin = extender.plugin(["predicate"], ignorable=ignorable,
                             httpTimeout="50ms" if reply == "hang" else "50s")
    rows = play(plugin, [node("a"), *job("train")], "0s")
    assert bool(binds(rows)) == ignorable
    url = f"http://127.0.0.1:{extender.server_port}/hooks/predicate"
    assert ignorable or f"predicate with extender at URL {url}, {failure}" in json.dumps(rows)


def test_the_bodies_of_open_and_close_replies_are_not_read(play, extender):
    extender.replies.update(onSessionOpen=Raw(200, b"fine"), onSessionClose=Raw(200, b""))
    play(extender.plugin(), one_job())
    assert extender.bodies("predicate")


def test_a_password_reaches_the_extender_and_nothing_else(tephra, write, extender):
    extender.replies["predicate"] = Raw(200, None)
    confs = [conf(extender.plugin(["predicate"], user="ada:s3cret@")),
             conf(extender.plugin(["predicate"], user="ada:s3cret%2F2@"), at="2s")]
    done = tephra("simulate", write("in.json", confs + one_job()), "--journal=j", "--until=3s")
    proofs = [base64.b64decode(call.headers["Authorization"].split()[1]) for call in extender.calls]
    assert (proofs[0], proofs[-1]) == (b"ada:s3cret", b"ada:s3cret/2")
    shown = done.stdout + done.stderr + tephra("export", "--journal", "j", "--events").stdout
    assert "http://xxxxx@127.0.0.1" in shown and "s3cret" not in shown


def test_a_what_if_uses_recorded_answers_and_calls_the_rest_unknown(tephra, write, extender):
    record(tephra, write, [conf(extender.plugin(["predicate"])), *one_job()])
    calls = len(extender.calls)
    other_conf = write("b.conf", conf_text(extender.plugin(["predicate", "prioritize"])))

    def what_if(*words):
        return tephra("replay", "--journal", "journal", *words, status=None).stdout
    tiny, large = (write(f"{cpu}.json", [node("c", cpu=cpu)]) for cpu in ("100m", "8"))
    unknown = "unknown: it asks extenders 1 question with no answer on record"

    assert "unknown" not in tephra("replay", "--journal", "journal", "--with", tiny).stdout
    assert unknown in what_if("--with", large)
    assert unknown in what_if("--scheduler-conf", other_conf)
    assert len(extender.calls) == calls

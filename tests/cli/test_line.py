"""tephra jobs and tephra queues."""

from histories import at, conf, job, make, morning, node, queue, record, sharing_conf, volcano_job

GPU = "nvidia.com/gpu"
HOUR_MS = 3600 * 1000


def with_plugins(*names):
    plugins = ", ".join(f"{{name: {name}}}" for name in ("priority", "gang", "predicates", *names))
    return make("ConfigMap", "conf", data={
        "volcano-scheduler.conf": f"actions: enqueue, allocate\ntiers: [{{plugins: [{plugins}]}}]"})


def tree():
    def share(name, gpus, parent):
        return queue(name, parent=parent, deserved={GPU: str(gpus)})
    return [with_plugins("capacity, enableHierarchy: true"), node("n", cpu=64, gpus=8),
            share("lab", 6, "root"), share("vision", 2, "lab"), share("speech", 4, "lab"),
            share("web", 2, "root"),
            make("PriorityClass", "high", "scheduling.k8s.io/v1", value=10),
            *job("wide", size=7, gpus=1, queue="vision"),
            *job("old", gpus=2, queue="speech", arrives="1h"),
            *job("urgent", gpus=4, queue="speech", arrives="2h", priority="high"),
            *job("front", gpus=2, queue="web", namespace="shop", arrives="3h"),
            *job("lost", queue="nowhere", arrives="3h")]


def test_the_line_is_in_the_order_in_which_jobs_then_start(tephra, write):
    objects = tree()
    objects[7 + 1:7 + 8] = job("wide", size=7, gpus=1, queue="vision", runs="5h")[1:]
    for item in objects:
        if item["kind"] == "Pod" and not item["metadata"]["name"].startswith("wide"):
            item["spec"]["containers"][0]["resources"]["limits"] = {GPU: "8"}
            item["metadata"]["annotations"]["tephra.sim/run-for"] = "1h"
    journal = record(tephra, write, objects, "--until", "9h")
    line = tephra.json("jobs", "--journal", journal, "--at", at("04:00:00"))["jobs"]
    assert [(row["job"], row.get("place"), row["age_ms"] // HOUR_MS) for row in line] == [
        ("front", 1, 1), ("urgent", 1, 2), ("old", 2, 3), ("lost", None, 1)]
    assert [row["reason"] for row in line[2:]] == [line[1]["reason"], "queue-missing"]
    started = [row["podgroup"] for row in tephra.decisions(journal, "--type", "bind")]
    assert [name for name in started if name in ("urgent", "old")] == ["urgent", "old"]


def test_a_namespace_or_a_queue_with_those_below_it_can_be_chosen(tephra, write):
    journal = record(tephra, write, tree(), "--until", "4h")

    def chosen(*words):
        return [row["job"] for row in tephra.json("jobs", "--journal", journal, *words)["jobs"]]
    assert chosen("--queue", "lab") == ["urgent", "old"]
    assert chosen("-n", "shop") == ["front"]
    assert chosen("--queue", "vision") == []
    assert "no queue labs" in tephra("jobs", "--journal", journal, "--queue", "labs",
                                     status=2).stderr
    assert "2 of 2  ml/old" in tephra("jobs", "--journal", journal).stdout


def test_the_tree_has_what_each_queue_holds_deserves_and_borrows(tephra, write):
    journal = record(tephra, write, tree(), "--until", "4h")
    rows = tephra.json("queues", "--journal", journal)["queues"]
    assert [(row["name"], row["depth"], row["running"], row["waiting"]) for row in rows] == [
        ("root", 0, 1, 3), ("default", 1, 0, 0), ("lab", 1, 1, 2), ("speech", 2, 0, 2),
        ("vision", 2, 1, 0), ("web", 1, 0, 1)]
    keys = ("allocated", "deserved", "borrowed", "pending")
    gpus = {row["name"]: [share.get(key) for key in keys]
            for row in rows for share in row.get("resources", []) if share["resource"] == GPU}
    assert gpus["vision"] == ["7", "2", "5", "0"] and gpus["lab"] == ["7", "6", "1", "6"]
    assert gpus["speech"] == ["0", "4", None, "6"] and gpus["root"][2] is None
    assert "\n    vision " in tephra("queues", "--journal", journal).stdout


def test_a_range_adds_what_happened_within_it(tephra, write):
    journal = record(tephra, write, morning(), "--until", "4h")
    words = ["--journal", journal, "--since", at("00:30:00"), "--until", at("02:10:00")]
    [former] = tephra.json("jobs", *words)["jobs"]
    assert (former["job"], former["state"]) == ("second", "running")
    assert former["waited_ms"] // 60000 == 30
    counts = {row["name"]: (row["started"], row["finished"])
              for row in tephra.json("queues", *words)["queues"]}
    assert counts == {"root": (2, 1), "default": (0, 0), "research": (1, 1), "serving": (1, 0)}


def test_a_start_is_estimated_from_the_limits_of_the_jobs_ahead(tephra, write):
    objects = [with_plugins("reservation"), node("n"), *job("first", cpu=8),
               *job("second", cpu=8, arrives="10m")]
    for item in objects[2:]:
        item["metadata"]["annotations"]["volcano.sh/max-runtime"] = "2h"
    journal = record(tephra, write, objects, "--until", "1h")
    [row] = tephra.json("jobs", "--journal", journal)["jobs"]
    assert (row["estimated_start"][:16], row["estimate_rests_on"]) == ("2026-01-01T02:00", "limits")
    assert "by limits" in tephra("jobs", "--journal", journal).stdout


def test_an_empty_line_says_so(tephra, write):
    journal = record(tephra, write, [conf(), node("n"), *job("a")], "--until", "1m")
    assert tephra("jobs", "--journal", journal).stdout == f"No job waiting at {at('00:01:00')}.\n"


def test_without_a_hierarchy_the_root_deserves_no_amount(tephra, write):
    objects = [sharing_conf(), node("n"), queue("a", deserved={"cpu": "4"}),
               volcano_job("train", queue="a")]
    rows = tephra.json("queues", "--journal", record(tephra, write, objects))["queues"]
    assert {row["name"]: row["resources"][0].get("deserved") for row in rows
            if row.get("resources")} == {"root": None, "a": "4"}

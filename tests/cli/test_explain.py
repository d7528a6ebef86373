"""tephra explain and tephra cycles."""

import pytest

from extender_server import Extender
from histories import at, conf, job, make, morning, node, preemption, queue, record

GPU = "nvidia.com/gpu"


@pytest.fixture
def ask(tephra, write):
    """ask(objects) simulates them, and returns a function that explains a subject."""
    def simulate(objects, until="4h", name="journal"):
        record(tephra, write, objects, "--until", until, name=name)
        return lambda subject, *words: tephra.json("explain", subject, "-n", "ml", "--journal",
                                                   name, *words)
    return simulate


def changes(finding):
    return [{key: value for key, value in change.items() if key != "message"}
            for remedy in finding["wait"]["remedies"] for change in remedy["changes"]]


def plain_conf(*plugins, actions="enqueue, allocate", arrives=None):
    names = ", ".join(f"{{name: {name}}}" for name in ("gang", "predicates", *plugins))
    text = f"actions: {actions}\ntiers:\n- plugins: [{names}]\n"
    return make("ConfigMap", "conf", timing={"at": arrives}, data={"volcano-scheduler.conf": text})


def test_a_wait_is_timed_as_of_the_moment_asked_about(ask):
    explain = ask(morning())
    during, after = explain("pg/second", "--at", at("00:40:00")), explain("pg/second")
    assert (during["state"], during["waited_ms"]) == ("waiting", 30 * 60_000)
    assert (after["state"], after["waited_ms"]) == ("started", 50 * 60_000)
    assert after["wait"]["holders"]["largest"][0]["held"] == "6"


def test_the_quota_that_is_named_starts_the_job_and_one_less_does_not(ask):
    def scenario(limit):
        return [conf(), node("worker", gpus=16), queue("team", capability={GPU: str(limit)}),
                *job("old", gpus=3, queue="team"),
                *job("new", size=2, gpus=3, queue="team", arrives="1m")]
    finding = ask(scenario(4))("pg/new")
    assert changes(finding) == [
        {"change": "capability", "object": "team", "resource": GPU, "from": "4", "to": "9"}]
    assert [row["podgroup"] for row in finding["wait"]["holders"]["largest"]] == ["ml/old"]
    assert ask(scenario(9), name="enough")("pg/new")["state"] == "started"
    assert ask(scenario(8), name="short")("pg/new")["state"] == "waiting"


def test_a_group_without_pods_is_told_what_would_start_it_even_after_deletion(ask):
    group = job("big", queue="team")[0]
    group["spec"]["minResources"] = {"memory": "10Gi"}
    group["metadata"]["annotations"]["tephra.sim/delete-at"] = "1h"
    finding = ask([conf(), node("worker"), queue("team", capability={"memory": "4Gi"}), group])(
        "pg/big")
    assert (finding["state"], finding["waited_ms"]) == ("deleted", 3_600_000)
    assert finding["wait"]["remedies"][0]["effect"] == "started"
    assert "guessed" in finding["notes"][0]
    assert changes(finding)[0]["to"] == "10Gi"


def test_nodes_are_counted_and_later_jobs_that_started_first_too(ask):
    finding = ask([plain_conf(), node("a"), node("b"), *job("early", size=2, gpus=3),
                   *job("gang", size=3, gpus=4, arrives="1m"),
                   *job("later", gpus=1, arrives="2m")])("pg/gang")
    assert changes(finding) == [{"change": "nodes", "object": "a", "count": 3}]
    assert finding["wait"]["nodes"]["nearest"][0] == {"node": "b", "lacks": f"3 {GPU}"}
    assert finding["overtaken"] == {"groups": 1, "in_queue": 1, "complete": True,
                                    "first": ["ml/later"]}


def test_a_pod_that_no_node_could_hold_gets_no_remedy(ask):
    wait = ask([plain_conf(), node("a"), *job("giant", gpus=5)])("pg/giant")["wait"]
    assert (wait["reason"], wait["remedies"]) == ("no-node-large-enough", [])


def test_an_obstacle_behind_the_quota_is_named(ask):
    wait = ask([conf(), node("a"), node("b"), queue("team", capability={GPU: "2"}),
                *job("giant", gpus=5, queue="team")])("pg/giant")["wait"]
    assert (wait["reason"], wait["remedies"]) == ("queue-quota", [])
    assert wait["remaining"]["reason"] == "no-node-large-enough"


def test_an_extenders_scores_come_from_the_record(ask):
    server = Extender()
    server.replies["prioritize"] = {"nodeScore": {"a": 1, "b": 70}}
    arguments = (f"extender.urlPrefix: 'http://127.0.0.1:{server.server_port}/hooks', "
                 "extender.prioritizeVerb: prioritize")
    try:
        explain = ask([plain_conf(f"extender, arguments: {{{arguments}}}"), node("a"), node("b"),
                       *job("one")], until="3s")
    finally:
        server.stop()
    top = explain("pod/one-w-0")["placement"]["top"]
    assert [(row["node"], row["scores"]["extender"]) for row in top] == [("b", 70), ("a", 1)]


def test_the_previous_conf_is_a_remedy_if_it_starts_the_job(ask):
    finding = ask([plain_conf(), plain_conf(actions="enqueue", arrives="1m"), node("a"),
                   *job("late", arrives="2m")])("pg/late")
    assert changes(finding) == [{"change": "conf", "replaced": at("00:01:00")}]


def test_each_topology_domain_is_accounted_for_and_nodes_join_one(ask):
    def rack(name, *nodes):
        members = [{"type": "Node", "selector": {"exactMatch": {"name": each}}} for each in nodes]
        return make("HyperNode", name, "topology.volcano.sh/v1alpha1",
                    spec={"tier": 1, "members": members})
    gang = job("gang", size=3, gpus=4)
    gang[0]["spec"]["networkTopology"] = {"mode": "hard", "highestTierAllowed": 1}
    finding = ask([plain_conf("network-topology-aware"), node("a"), node("b"), node("c"),
                   rack("left", "a"), rack("right", "b", "c"), *gang])("pg/gang")
    assert sorted(row["domain"] for row in finding["wait"]["domains"]) == ["left", "right"]
    assert changes(finding) == [{"change": "nodes", "object": "b", "domain": "right", "count": 1}]


def test_a_bound_pod_has_the_scores_that_chose_its_node(ask):
    placement = ask([plain_conf("nodeorder", "binpack"), node("a"), node("b", cpu=16),
                     node("tiny", cpu=1), *job("one", cpu=2)])("pod/one-w-0")["placement"]
    best = placement["top"][0]
    assert (placement["nodes"], placement["candidates"]) == (3, 2)
    assert best["node"] == placement["node"] and set(best["scores"]) == {"nodeorder", "binpack"}
    assert best["total"] == pytest.approx(sum(best["scores"].values()))


def test_an_eviction_names_who_gained_and_who_was_spared(ask):
    finding = ask(preemption())("pod/cheap-w-1")
    eviction = finding["eviction"]
    assert finding["state"] == "evicted"
    assert (eviction["time"], eviction["action"], eviction["for"]) == (
        at("02:00:00"), "preempt", "ml/urgent-w-0")
    assert eviction["beneficiary"]["time"] == at("02:00:30")
    assert [(row["pod"], row["evicted"]) for row in eviction["pods"]] == [
        ("ml/cheap-w-1", True), ("ml/cheap-w-0", False)]


def test_a_deletion_by_someone_else_is_not_called_an_eviction(ask):
    objects = job("victim")
    objects[1]["metadata"]["annotations"]["tephra.sim/delete-at"] = "5m"
    finding = ask([conf(), node("a"), *objects])("pod/victim-w-0")
    assert finding["state"] == "deleted" and "eviction" not in finding
    assert "not by this scheduler" in finding["summary"]


def test_a_queue_and_a_node_show_their_holders_and_a_deleted_node_its_end(ask):
    gone = node("gone", cpu=1, gpus=0)
    gone["metadata"]["annotations"]["tephra.sim/delete-at"] = "5m"
    explain = ask([*morning(), gone])
    research = explain("queue/research", "--at", at("00:30:00"))
    assert [row["oldest"] for row in research["waiting"]] == ["ml/second"]
    assert explain("node/worker", "--at", at("00:30:00"))["objections"] == [
        {"message": "Insufficient cpu", "pods": 1}]
    assert explain("node/gone")["summary"] == f"Node gone was deleted at {at('00:05:00')}."


def test_cycles_finds_the_one_that_evicted(ask, tephra):
    explain = ask(preemption())
    (found,) = tephra.json("cycles", "--evicted", "--journal", "journal")["cycles"]
    ranked = tephra.json("cycles", "--sort", "evictions", "--limit", 1, "--journal", "journal")
    assert ranked["cycles"] == [found] and ranked["matched"] > 1
    cycle = explain(f"cycle/{found['cycle']}")
    assert cycle["reproduces"] and "evict" in [row["type"] for row in cycle["decisions"]]
    assert tephra.json("cycles", "--failed", "--journal", "journal")["cycles"] == []


@pytest.mark.parametrize("subject, complaint", [
    ("pod/absent", "no pod absent in namespace default"), ("queue/absent", "no queue absent"),
    ("podgrop/x", "did you mean podgroup"), ("train", "is not KIND/NAME"),
    ("cycle/soon", "named by a number"), ("cycle/9999", "there is no cycle 9999")])
def test_a_question_without_an_answer_is_refused_by_name(ask, tephra, subject, complaint):
    ask(morning())
    assert complaint in tephra("explain", subject, "--journal", "journal", status=2).stderr

"""tephra what-if, and the scenarios that it plays."""

import pytest

from histories import (at, binds, conf_text, job, make, morning, node, preemption, queue, record,
                       restarted_job, volcano_job)

GPU = "nvidia.com/gpu"


def never_admitted():
    return [node("gpu-1", gpus=16), queue("qa", capability={GPU: "4"}),
            volcano_job("blocked", 2, each={GPU: "4"}, queue="qa", arrives="1m", runs="1h"),
            volcano_job("small", each={GPU: "2"}, queue="qa", arrives="3h", runs="1h")]


def what_if(tephra, *words):
    answer = tephra.json("what-if", "--journal", "journal", *words)
    return answer, {row["queue"]: row for row in answer["queues"]}


def test_a_job_that_was_never_admitted_starts_under_a_larger_quota(tephra, write):
    record(tephra, write, never_admitted(), "--until", "12h")
    write("quota.json", [queue("qa", capability={GPU: "8"})])
    answer, queues = what_if(tephra, "--with", "quota.json")
    assert [(queues["qa"][side]["started"], queues["qa"][side]["not_started"])
            for side in ("before", "control", "after")] == [(1, 1), (1, 1), (2, 0)]
    assert answer["faithful"]
    assert {guess["guess"]: guess["count"] for guess in answer["guesses"]} == {
        "pods": 1, "run-time": 2, "eviction-policy": 2}

    extracted = tephra("journal", "extract", "--journal", "journal", "--scenario")
    assert "guessed: the pods of jobs that never had any" in extracted.stderr
    summary = tephra.json("simulate", "-", "quota.json", "--until", "12h", input=extracted.stdout)
    assert (summary["bound"], summary["pending"]) == (3, 0)


def test_a_restart_is_played_again_and_a_conf_without_reclaim_loses_nothing(tephra, write):
    record(tephra, write, restarted_job(), "--until", "12h")
    write("gentle.conf", conf_text())
    answer, queues = what_if(tephra, "--scheduler-conf", "gentle.conf")
    assert all(row["before"] == row["control"] for row in answer["queues"])
    assert queues["qa"]["before"]["lost_gpu_hours"] == pytest.approx(80, abs=0.01)
    assert (queues["qa"]["after"]["evictions"], queues["qa"]["after"]["lost_gpu_hours"]) == (0, 0)
    assert (queues["qb"]["after"]["not_started"], queues["qb"]["after"]["wait_max_seconds"]) == (
        1, 7200)


def test_nodes_are_added_and_left_out(tephra, write):
    record(tephra, write, [*morning(), node("spare", cpu=1, gpus=0)], "--until", "4h")
    write("more.json", [node("another")])
    research = what_if(tephra, "--with", "more.json")[1]["research"]
    assert (research["before"]["wait_max_seconds"], research["after"]["wait_max_seconds"]) == (
        3000, 0)
    research = what_if(tephra, "--since", at("00:30:00"), "--without-nodes", "work*")[1]["research"]
    assert (research["before"]["cpu_hours"], research["after"]["cpu_hours"]) == (11, 0)


def test_the_table_has_both_sides_and_the_guesses(tephra, write):
    record(tephra, write, preemption(), "--until", "6h")
    write("gentle.conf", conf_text())
    text = tephra("what-if", "--journal", "journal", "--scheduler-conf", "gentle.conf").stdout
    assert ["evictions", "1", "0"] in [line.split() for line in text.splitlines()]
    assert "Guessed: the run time" in text


def test_a_pod_of_a_deployment_is_replaced_when_it_is_evicted_again(tephra, write):
    template = job("web", cpu=8, priority="low")[1]
    web = make("Deployment", "web", "apps/v1", "ml", spec={
        "replicas": 1, "selector": {"matchLabels": {"app": "web"}},
        "template": {"metadata": {"labels": {"app": "web"}}, "spec": template["spec"]}})
    objects = [item for item in preemption() if "cheap" not in item["metadata"]["name"]]
    objects[0]["data"]["volcano-scheduler.conf"] = objects[0]["data"][
        "volcano-scheduler.conf"].replace("{name: gang}", "{name: gang, enablePreemptable: false}")
    rows = tephra.decisions(record(tephra, write, [*objects, web], "--until", "6h"))
    assert len(binds(rows)) == 3
    (row,) = what_if(tephra)[0]["queues"]
    assert row["before"] == row["after"] and row["after"]["evictions"] == 1


@pytest.mark.parametrize("words, complaint", [
    (["--without-nodes", "typo"], "no node of that range is named like typo"),
    (["--with", "bad.yaml"], "bad.yaml:"), (["--scheduler-conf", "absent"], "absent"),
    (["--since", "2030-01-01"], "nothing was recorded")])
def test_a_mistake_is_named(tephra, write, words, complaint):
    record(tephra, write, morning(), "--cycles", 1)
    write("bad.yaml", "{apiVersion: v1, kind: Node, metadata: {name: x}, status: {allocatable: 3}}")
    assert complaint in tephra("what-if", "--journal", "journal", *words, status=2).stderr

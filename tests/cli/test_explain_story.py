"""tephra explain: a job's whole story, who stands in its way, and remedies that share the nodes."""

import pytest

from histories import (at, conf, job, make, node, queue, record, restarted_job, sharing_conf,
                       two_teams, volcano_job)

GPU = "nvidia.com/gpu"


@pytest.fixture
def ask(tephra, write):
    """ask(objects) simulates them, and returns a function that explains KIND/NAMESPACE/NAME."""
    def simulate(objects, until="12h"):
        record(tephra, write, objects, "--until", until)
        return lambda *words: tephra.json("explain", *words, "--journal", "journal")
    return simulate


def remedies(finding):
    return [remedy["message"] for remedy in finding["wait"]["remedies"]]


def classes(**values):
    return [make("PriorityClass", name, "scheduling.k8s.io/v1", value=value)
            for name, value in values.items()]


def test_a_story_spans_a_restart_and_both_sides_of_the_eviction(ask, tephra):
    explain = ask(restarted_job())
    train, one = explain("job/a/train"), explain("job/b/one")
    (against,), (made,) = train["evictions"]["latest"], one["evictions_for"]["latest"]
    assert against == made and (made["for"], made["queue"]) == ("b/one-w-0", "qa")
    assert made["time"] == at("10:00:01")
    assert (train["podgroups"], train["evictions"]["count"], one["evictions_for"]["count"]) == (
        2, 1, 1)
    assert train["hours"]["lost_gpu_hours"] == pytest.approx(80, abs=0.01)
    assert explain("pod/b/one-w-0")["evictions_for"]["count"] == 1
    assert f"80.0 {GPU}" in tephra("explain", "job/a/train", "--journal", "journal").stdout


def test_a_job_that_loses_all_its_pods_at_once_restarts_too(ask):
    finding = ask([*two_teams(), volcano_job("all", each={GPU: "8"}, queue="qa", restarts=True),
                   volcano_job("one", each={GPU: "1"}, queue="qb", arrives="1h", runs="1h")])(
        "job/ml/all")
    assert (finding["podgroups"], finding["state"], finding["phase"]) == (2, "started", "Running")


def test_a_later_job_of_the_same_name_has_a_story_of_its_own(ask):
    first = volcano_job("daily", runs="1h")
    first["metadata"]["annotations"]["tephra.sim/delete-at"] = "2h"
    finding = ask([node("a"), first, volcano_job("daily", arrives="2h1m", runs="3h")])(
        "job/ml/daily")
    assert (finding["podgroups"], finding["hours"]["cpu_hours"]) == (1, 3)


@pytest.mark.parametrize("kind, owner, asked", [
    ("ReplicaSet", "web-5d4f8b7c9d", "deployment/ml/web"),
    ("ReplicaSet", "web-5d4f8b7c9d", "job/ml/web"),
    ("RayCluster", "tune-raycluster-x7k2p", "rayjob/ml/tune"),
    ("PyTorchJob", "bert", "pytorchjobs.kubeflow.org/ml/bert")])
def test_a_job_is_found_by_the_name_that_its_owner_knows(ask, kind, owner, asked):
    objects = job("group")
    objects[0]["metadata"]["ownerReferences"] = [
        {"apiVersion": "example.com/v1", "kind": kind, "name": owner, "uid": "u"}]
    assert ask([conf(), node("a"), *objects], "1m")(asked)["podgroup"] == "group"


def test_a_queue_that_is_not_reclaimable_is_named_and_is_the_first_remedy(ask):
    finding = ask([*two_teams(reclaimable=False), volcano_job("hog", each={GPU: "8"}, queue="qa"),
                   volcano_job("mine", each={GPU: "4"}, queue="qb", arrives="1m")])("job/ml/mine")
    reclaim, preempt = finding["wait"]["no_eviction"]
    assert "reclaimable: false on qa" in reclaim["message"] and reclaim["pods"] == 1
    assert (preempt["action"], preempt["cause"]) == ("preempt", "not-configured")
    assert remedies(finding) == ["making queue qa reclaimable", "1 more node like gpu-1"]


def test_a_larger_deserved_share_is_a_remedy(ask):
    finding = ask([sharing_conf(), node("a", cpu=64, gpus=8), queue("qa", deserved={GPU: "2"}),
                   queue("qb", deserved={GPU: "1"}),
                   *job("hog", size=8, minimum=1, gpus=1, queue="qa"),
                   *job("mine", gpus=3, queue="qb", arrives="1m")])("job/ml/mine")
    assert "beyond the share" in finding["wait"]["no_eviction"][0]["message"]
    assert remedies(finding)[0] == f"raising the deserved share of queue qb from 1 to 3 {GPU}"


def test_a_larger_weight_is_a_remedy(ask):
    finding = ask([sharing_conf("proportion"), node("a", cpu=64, gpus=8), queue("qa", weight=3),
                   queue("qb"), *job("hog", size=8, minimum=1, gpus=1, queue="qa"),
                   *job("mine", gpus=4, queue="qb", arrives="1m")])("job/ml/mine")
    assert remedies(finding)[0] == "raising the weight of queue qb from 1 to 3"


def test_the_lowest_class_that_preempts_is_a_remedy(ask):
    finding = ask([conf(actions="enqueue, allocate, preempt"), node("a"),
                   *classes(low=1, usual=5, high=9, top=99),
                   *job("hog", size=2, minimum=1, gpus=2, priority="usual"),
                   *job("mine", gpus=2, arrives="1m")])("job/ml/mine")
    assert "protected by priority" in finding["wait"]["no_eviction"][0]["message"]
    assert remedies(finding)[0] == "giving it PriorityClass high"


def test_quota_is_no_remedy_for_a_pod_that_no_node_could_hold(ask, tephra):
    wait = ask([node("a", gpus=8), node("b", gpus=8), queue("qa", capability={GPU: "4"}),
                volcano_job("huge", each={GPU: "12"}, queue="qa")])("job/ml/huge")["wait"]
    assert (wait["remedies"], wait["remaining"]["reason"]) == ([], "no-node-large-enough")
    assert "no node could hold" in tephra("explain", "job/ml/huge", "--journal", "journal").stdout


def test_a_remedy_is_the_same_afterwards(ask):
    explain = ask([*two_teams(), volcano_job("one", each={GPU: "1"}, queue="qb", runs="1h"),
                   volcano_job("el", 8, 4, {GPU: "1"}, "qa", arrives="1m")])
    assert remedies(explain("job/ml/el", "--at", at("00:30:00"))) == remedies(
        explain("job/ml/el")) == ["1 more node like gpu-1"]


def test_a_protected_group_is_spared_for_that_reason(ask):
    guarded = job("guarded", cpu=4, priority="low")
    guarded[0]["metadata"]["annotations"]["volcano.sh/preemptable"] = "false"
    finding = ask([conf(actions="enqueue, allocate, gangpreempt"), node("a"),
                   *classes(low=1, high=9), *guarded, *job("plain", cpu=4, priority="low"),
                   *job("urgent", cpu=4, priority="high", arrives="1m")])("pod/ml/plain-w-0")
    assert finding["eviction"]["pods"][1]["message"] == "spared: its group is not preemptable"


def test_another_schedulers_pod_is_named_and_nodes_without_gpus_are_no_near_miss(ask):
    foreign = job("notebook", gpus=4, namespace="lab")[1]
    foreign["metadata"]["annotations"] = {}
    foreign["spec"].update(schedulerName="default-scheduler", nodeName="gpu")
    wait = ask([conf(), node("cpu-only", gpus=0), node("gpu"), foreign, *job("mine", gpus=1)])(
        "job/ml/mine")["wait"]
    (holder,) = wait["holders"]["largest"]
    assert (holder["pod"], holder["scheduler"]) == ("lab/notebook-w-0", "default-scheduler")
    assert wait["nodes"]["nearest"] == [
        {"node": "gpu", "lacks": f"1 {GPU}", "held_by": "lab/notebook-w-0"}]


@pytest.mark.parametrize("spec, state", [
    (None, "it does not exist"), ({"storageClassName": "local"}, "is of StorageClass local"),
    ({"storageClassName": "fast"}, "StorageClass fast, which does not exist"),
    ({"volumeName": "gone"}, "volume gone, which does not exist")])
def test_a_claim_without_a_volume_is_named(ask, spec, state):
    objects = job("mine")
    objects[1]["spec"]["volumes"] = [{"name": "v", "persistentVolumeClaim": {"claimName": "data"}}]
    local = make("StorageClass", "local", "storage.k8s.io/v1",
                 provisioner="kubernetes.io/no-provisioner",
                 volumeBindingMode="WaitForFirstConsumer")
    if spec:
        objects.append(make("PersistentVolumeClaim", "data", namespace="ml", spec={
            "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}},
            **spec}))
    (claim,) = ask([conf(), node("a"), local, *objects], "1m")("job/ml/mine")["wait"]["claims"]
    assert claim["claim"] == "data" and claim["message"].endswith(state)


def test_a_share_is_written_as_people_would(ask):
    shares = ask([sharing_conf("proportion"), node("a", cpu=400, gpus=104), queue("qa", weight=3),
                  queue("qb", weight=8), *job("x", size=104, minimum=1, gpus=1, queue="qa"),
                  *job("y", size=104, minimum=1, gpus=1, queue="qb")], "5s")("queue/qa")["shares"]
    assert [row["deserved"] for row in shares if row["resource"] == GPU] == ["28.4"]


def test_a_job_that_ran_to_its_end_finished_and_one_that_was_stopped_was_deleted(tephra, write):
    stopped = volcano_job("stopped", 2, runs="5h")
    stopped["metadata"]["annotations"]["tephra.sim/delete-at"] = "2h"
    objects = [sharing_conf(), node("n"), volcano_job("done", 2, runs="1h"), stopped]
    journal = record(tephra, write, objects, "--until", "3h")
    done, gone = (tephra.json("explain", f"job/ml/{name}", "--journal", journal)["summary"]
                  for name in ("done", "stopped"))
    assert done.endswith(f"and finished at {at('01:00:01')}.")
    assert gone.endswith(f"and was deleted at {at('02:00:00')}.")


def test_a_victim_is_told_that_the_claimant_was_deleted_before_it_could_start(tephra, write):
    urgent = volcano_job("urgent", each={"nvidia.com/gpu": "4"}, arrives="10m", priority="high")
    urgent["metadata"]["annotations"]["tephra.sim/delete-at"] = "10m10s"
    text = "{actions: 'allocate, preempt', tiers: [{plugins: [{name: priority}]}]}"
    objects = [make("ConfigMap", "conf", data={"volcano-scheduler.conf": text}), node("n"), urgent,
               make("PriorityClass", "high", "scheduling.k8s.io/v1", value=9),
               volcano_job("train", each={"nvidia.com/gpu": "4"})]
    journal = record(tephra, write, objects, "--until", "1h")
    assert tephra.json("explain", "job/ml/train", "--journal", journal)["eviction"][
        "beneficiary"] == {"started": False, "message": "was deleted without starting"}

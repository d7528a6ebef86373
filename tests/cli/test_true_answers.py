"""On random histories: remedies start their jobs, usage adds up, and a re-run gives the same waits.

TEPHRA_FULL=1 runs 100 seeds, and TEPHRA_SEED=N one.
"""

import copy
import os
import random
from collections import Counter
from datetime import datetime, timedelta

import pytest

from histories import START, make, node, queue, record, sharing_conf, volcano_job

GPU, SLICE = "nvidia.com/gpu", "nvidia.com/mig-1g.5gb"
HOURS = 6
SEEDS = ([int(os.environ["TEPHRA_SEED"])] if "TEPHRA_SEED" in os.environ
         else range(100 if os.environ.get("TEPHRA_FULL") else 6))


def history(seed):
    """A crowded cluster of three queues, with gangs that are elastic, restart, or cannot fit."""
    dice = random.Random(seed)
    shares = dice.choice(["proportion", "capacity"])
    evicting = dice.choice(["", ", reclaim", ", preempt", ", preempt, reclaim"])
    objects = [sharing_conf(shares, "enqueue, allocate" + evicting)]
    objects += [make("PriorityClass", name, "scheduling.k8s.io/v1", value=value)
                for name, value in (("low", 1), ("high", 9))]
    for index in range(dice.randint(1, 3)):
        objects.append(node(f"n{index}", cpu=32, gpus=dice.choice([4, 8])))
        objects[-1]["status"]["allocatable"][SLICE] = "7"
    for name in "abc":
        limits = {"capability": {GPU: str(dice.randint(3, 8))}} if dice.random() < 0.4 else {}
        objects.append(queue(name, weight=dice.randint(1, 3), reclaimable=dice.random() < 0.7,
                             deserved={GPU: str(dice.randint(1, 3))}, **limits))
    for index in range(dice.randint(8, 14)):
        replicas = dice.randint(1, 4)
        each = {dice.choice([GPU, GPU, GPU, SLICE]): str(dice.choice([1, 1, 2, 4]))}
        objects.append(volcano_job(
            f"j{index}", replicas, dice.choice([replicas, 1]), each, dice.choice("abc"),
            dice.choice(["x", "y"]), f"{dice.randrange(4 * 3600)}s", f"{dice.randint(300, 7200)}s",
            restarts=dice.random() < 0.3, priority=dice.choice(["low", "high"])))
    return objects


def moment(text):
    return datetime.fromisoformat(text.replace("Z", "+00:00"))


def independent_sum(objects, rows):
    """Hours by namespace and resource, from the scenario and the exported decisions alone."""
    jobs = {item["metadata"]["name"]: item for item in objects if item["kind"] == "Job"}
    end, grace = moment(START) + timedelta(hours=HOURS), timedelta(seconds=30)
    runs = []
    for row in rows:
        time = moment(row["time"])
        job = jobs[row["name"].split("-")[0]]
        if row["type"] == "bind":
            run_for = job["metadata"]["annotations"]["tephra.sim/run-for"]
            length = timedelta(seconds=int(run_for[:-1]))
            runs.append({"job": job, "pod": row["name"], "from": time, "to": time + length})
        elif row["type"] == "evict":
            victim = [run for run in runs if run["pod"] == row["name"]][-1]
            # Its deletion is seen a tick after it took effect.
            victim.update(to=moment(row["outcome_time"]) - timedelta(seconds=1) + grace, going=True)
        elif row["type"] == "enqueue" and job["spec"]["policies"]:
            # Only a restart is admitted again. The controller has then deleted the other pods.
            gone = [run["to"] for run in runs if run["job"] is job and run.get("going")
                    and not run.get("restarted")]
            for run in runs:
                if run["job"] is job and gone and not run.get("restarted"):
                    if run["to"] > min(gone) and not run.get("going"):
                        run["to"] = min(gone) + grace
                    run["restarted"] = True
    hours = Counter()
    for run in runs:
        container = run["job"]["spec"]["tasks"][0]["template"]["spec"]["containers"][0]
        for resource, amount in container["resources"]["requests"].items():
            hours[run["job"]["metadata"]["namespace"], resource] += (
                int(amount) * (min(run["to"], end) - run["from"]).total_seconds() / 3600)
    return hours


def changed(items, change, group):
    """Makes one change of a remedy in a dump of the cluster."""
    def find(kind):
        return next(item for item in items
                    if item["kind"] == kind and item["metadata"]["name"] == change["object"])
    kind = change["change"]
    if kind == "nodes":
        for index in range(change["count"]):
            name = f"{change['object']}-what-if-{index + 1}"
            items.append({**find("Node"), "metadata": {"name": name}})
    elif kind in ("capability", "deserved"):
        find("Queue")["spec"].setdefault(kind, {})[change["resource"]] = change["to"]
    elif kind == "weight":
        find("Queue")["spec"]["weight"] = int(change["to"])
    elif kind == "reclaimable":
        find("Queue")["spec"]["reclaimable"] = True
    else:
        assert kind == "priority"
        for item in items:
            metadata = item["metadata"]
            if group in (metadata["name"], f"{metadata['name']}-{metadata.get('uid')}",
                         metadata.get("annotations", {}).get("scheduling.k8s.io/group-name")):
                item["spec"]["priorityClassName"] = change["to"]
                item["spec"].pop("priority", None)


def cluster_at(tephra, objects, time, proviso):
    """The state then, with the Jobs that own its PodGroups, so that their controller is played.

    Under a remedy's proviso, jobs without pods have no replicas beyond their minimum.
    """
    items = tephra.json("state", "--journal", "journal", "--at", time)["items"]
    jobs = {item["metadata"]["name"]: item for item in objects if item["kind"] == "Job"}
    for group in [item["metadata"] for item in items if item["kind"] == "PodGroup"]:
        name, uid = group["name"].split("-", 1)
        group["ownerReferences"][0].update(apiVersion=jobs[name]["apiVersion"], uid=uid,
                                           controller=True)
        spec = copy.deepcopy(jobs[name]["spec"])
        if proviso and not any(item["metadata"]["name"].startswith(f"{name}-w-") for item in items):
            spec["tasks"][0]["replicas"] = spec["minAvailable"]
        items.append({**jobs[name], "spec": spec, "metadata": {
            "name": name, "namespace": group["namespace"], "uid": uid}})
    return items


@pytest.mark.parametrize("seed", SEEDS)
def test_answers_are_true(tephra, write, seed):
    objects = history(seed)
    journal = record(tephra, write, objects, "--until", f"{HOURS}h")

    billed = Counter()
    for row in tephra.json("usage", "--journal", journal, "--by", "namespace")["rows"]:
        billed.update({(row["namespace"], resource): hours for resource, hours
                       in {"cpu": row["cpu_hours"], **row["resource_hours"]}.items()})
    rows = tephra.decisions(journal, "--type", "enqueue,bind,evict")
    assert billed and dict(billed) == pytest.approx(dict(independent_sum(objects, rows)))

    for row in tephra.json("what-if", "--journal", journal)["queues"]:
        waits = [{key: value for key, value in row[side].items() if "wait" in key or "start" in key}
                 for side in ("before", "after")]
        assert waits[0] == waits[1]

    tried = 0
    for job in (item["metadata"] for item in objects if item["kind"] == "Job"):
        finding = tephra.json("explain", f"job/{job['namespace']}/{job['name']}", "--journal",
                              journal)
        wait = finding.get("wait", {})
        for remedy in wait.get("remedies", []):
            items = cluster_at(tephra, objects, wait["remedies_at"], "guessed_rivals" in remedy)
            for change in remedy["changes"]:
                changed(items, change, finding["podgroup"])
            tried += 1
            again = record(tephra, write, items, "--until", "3m", name=f"remedy-{tried}",
                           start=wait["remedies_at"])
            bound = {row["podgroup"] for row in tephra.decisions(again, "--type", "bind")}
            assert finding["podgroup"] in bound, (job["name"], remedy["message"])
    print(f"remedies tried: {tried}")

"""The rights and CRDs of Volcano's releases.

TEPHRA_VOLCANO_MANIFESTS=DIR also tries each file in DIR, a release's volcano-development.yaml.
"""

import os
from datetime import datetime
from pathlib import Path

import yaml

import objects
from kinds import CUSTOM_KINDS, KINDS, definitions
from objects import conf, gang, make, node, priority_class, queue
from waiting import wait_until


def user_with(cluster, rules):
    user = cluster.plane.new_user("nobodies")
    cluster.create(make("ClusterRole", user, rules=rules),
                   make("ClusterRoleBinding", user, subjects=[{"kind": "User", "name": user}],
                        roleRef={"kind": "ClusterRole", "name": user}))
    wait_until(lambda: cluster.call("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", {
        "spec": {"user": user, "resourceAttributes": {"verb": "list", "resource": "pods"}},
    })["status"]["allowed"])
    return user


def allocated(cluster, name="default"):
    return cluster.status("Queue", name).get("allocated", {})


def test_a_queues_status_is_patched_where_that_is_all_the_role_allows(cluster, start):
    rules = objects.role("any", without=["queues/status"])[0]["rules"]
    rules.append({"apiGroups": ["scheduling.volcano.sh"], "resources": ["queues/status"],
                  "verbs": ["patch"]})
    cluster.create(node("a"), gang("train", 2))
    scheduler = start(user=user_with(cluster, rules))
    wait_until(lambda: allocated(cluster).get("cpu") == "2")
    cluster.delete("Pod")
    wait_until(lambda: allocated(cluster).get("cpu") == "0" and "pods" not in allocated(cluster))

    assert cluster.status("Queue", "default")["state"] == "Open"
    assert len([uri for uri in cluster.forbidden(scheduler.user) if "/queues/" in uri]) <= 2
    assert "was refused" not in scheduler.log()


def test_a_kind_that_the_role_lacks_is_asked_for_ever_less_often(cluster, start):
    rules = objects.role("any", without=["hypernodes", "volumeattachments"])[0]["rules"]
    scheduler = start("--leader-elect-renew-deadline=1s", user=user_with(cluster, rules))

    def three_attempts():
        times = [datetime.fromisoformat(entry["requestReceivedTimestamp"])
                 for entry in cluster.requests(scheduler.user)
                 if "/hypernodes" in entry["requestURI"]]
        return len(times) >= 3 and times

    times = wait_until(three_attempts)
    assert (times[2] - times[1]).total_seconds() > 3.5
    assert scheduler.wait_ready().log().count("without hypernodes") == 1


def test_the_name_that_v1_9_gives_its_lease_is_pointed_out(cluster, start):
    advice = "--leader-elect-resource-name=batch"
    start("--leader-elect", "--scheduler-name=batch").wait_log(f"v1.9.*{advice}")
    told = start("--leader-elect", "--scheduler-name=batch", advice, journal="told")
    wait_until(lambda: cluster.get("Lease", "batch", "volcano-system"))
    assert "v1.9" not in told.log()


def replace_definitions(cluster, wanted):
    for kind in CUSTOM_KINDS:
        name = f"{KINDS[kind][1]}.{KINDS[kind][0].split('/')[0]}"
        cluster.delete("CustomResourceDefinition", name)
        wait_until(lambda: not cluster.get("CustomResourceDefinition", name))
    cluster.install([item for item in wanted if item["spec"]["names"]["kind"] in CUSTOM_KINDS])


def try_release(cluster, start, tephra, path):
    items = [item for item in yaml.load_all(path.read_text(), yaml.CSafeLoader) if item]

    def named(kind, name):
        return next(i for i in items if (i["kind"], i["metadata"]["name"]) == (kind, name))

    replace_definitions(cluster, [i for i in items if i["kind"] == "CustomResourceDefinition"])
    [container] = named("Deployment", "volcano-scheduler")["spec"]["template"]["spec"]["containers"]
    arguments = [word for word in container["args"] if not word.startswith("--scheduler-conf")]
    shipped = named("ConfigMap", "volcano-scheduler-configmap")["data"]["volcano-scheduler.conf"]
    user = user_with(cluster, named("ClusterRole", "volcano-scheduler")["rules"])
    cluster.create(queue("team"), node("a", cpu=2), priority_class("high", 100),
                   gang("low", 2, minimum=1, queue="team"))
    first = start(*arguments, conf=shipped, user=user, journal=path.stem).wait_ready()
    cluster.wait_bound("low-0", "low-1")
    cluster.set_phase("Running", "low-0", "low-1")
    wait_until(lambda: cluster.status("PodGroup", "low").get("running") == 2)
    wait_until(lambda: allocated(cluster, "team").get("cpu") == "2")
    wait_until(lambda: cluster.get("Queue", "default") and cluster.events("low-0", "Scheduled"))
    first.stop()

    second = start(*arguments, "--leader-elect", conf=conf("enqueue, allocate, preempt"),
                   user=user, journal=path.stem)
    cluster.create(gang("urgent", priority="high", queue="team"))
    [victim] = wait_until(lambda: [pod["metadata"]["name"] for pod in cluster.list("Pod")
                                   if "deletionTimestamp" in pod["metadata"]])
    cluster.delete("Pod", victim)
    cluster.wait_bound("urgent-0")
    cluster.wait_phase("urgent", "Running")
    second.stop()
    assert "was refused" not in first.log() + second.log()
    tephra("replay", "--journal", second.journal)


if "TEPHRA_VOLCANO_MANIFESTS" in os.environ:
    def test_each_release_binds_preempts_reports_and_elects(cluster, start, tephra):
        paths = sorted(Path(os.environ["TEPHRA_VOLCANO_MANIFESTS"]).glob("*.yaml"))
        assert paths
        try:
            for path in paths:
                cluster.reset()
                try_release(cluster, start, tephra, path)
                print(f"{path.stem} works", flush=True)
        finally:
            replace_definitions(cluster, definitions())

"""The manifests in tools/deploy, against a real API server."""

import re
import subprocess

import pytest
import yaml

import objects
from waiting import wait_until


def load(root, name):
    text = (root / "tools/deploy" / name).read_text()
    return {item["kind"]: item for item in yaml.safe_load_all(text)}


def arguments(manifest):
    """The container's own, but for the conf, which only a pod has mounted."""
    [container] = manifest["StatefulSet"]["spec"]["template"]["spec"]["containers"]
    assert container["args"][0] == "run"
    return [word for word in container["args"][1:] if not word.startswith("--scheduler-conf")]


@pytest.mark.parametrize("name", ["scheduler.yaml", "shadow.yaml"])
def test_a_manifest_passes_a_server_side_dry_run_without_a_warning(
        cluster, kubeconfig, root, tmp_path, name):
    cluster.patch("Namespace", "volcano-system",
                  {"metadata": {"labels": {"pod-security.kubernetes.io/warn": "restricted"}}})
    done = subprocess.run(
        ["kubectl", "--kubeconfig", kubeconfig("admin"), "--cache-dir", tmp_path, "apply",
         "--dry-run=server", "--validate=strict", "-f", root / "tools/deploy" / name],
        capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.count("(server dry run)") == len(load(root, name))


def test_the_arguments_of_the_scheduler_take_the_lease_and_bind(cluster, root, start):
    scheduler = start(*arguments(load(root, "scheduler.yaml"))).wait_ready()
    cluster.create(objects.node("n"), objects.gang("train", 2))
    assert cluster.wait_bound("train-0", "train-1") == ["n", "n"]
    assert cluster.get("Lease", "volcano", "volcano-system")["spec"]["holderIdentity"]
    wait_until(lambda: scheduler.metric("volcano_scheduling_stage_duration_milliseconds_count",
                                        'stage="Bind"') == 2, "both binds to be timed")
    assert all(entry["requestURI"].endswith("timeout=15000ms")
               for entry in cluster.requests(scheduler.user) if "/binding" in entry["requestURI"])


def test_the_runbooks_swap_brings_a_volume_for_the_journal(kubeconfig, root, tmp_path):
    labels = {"app": "volcano-scheduler"}
    container = {"name": "volcano-scheduler", "image": "vc-scheduler",
                 "securityContext": {"runAsUser": 2000, "readOnlyRootFilesystem": True},
                 "volumeMounts": [{"name": "conf", "mountPath": "/volcano.scheduler"}]}
    chart = {"apiVersion": "apps/v1", "kind": "Deployment",
             "metadata": {"name": "volcano-scheduler", "namespace": "volcano-system"},
             "spec": {"selector": {"matchLabels": labels}, "template": {
                 "metadata": {"labels": labels},
                 "spec": {"containers": [container], "volumes": [{"name": "conf"}]}}}}
    kubectl = ["kubectl", "--kubeconfig", kubeconfig("admin"), "--cache-dir", tmp_path]
    subprocess.run([*kubectl, "apply", "-f", "-"], input=yaml.dump(chart), text=True, check=True)
    [command] = re.findall(r"(?m)^kubectl (.* patch deployment/.*)$",
                           (root / "docs/guide/runbook.md").read_text())
    swapped = yaml.safe_load(
        subprocess.check_output([*kubectl, *command.split(), "-o", "yaml"], cwd=root))["spec"]

    pod = swapped["template"]["spec"]
    [container] = pod["containers"]
    mounts = {mount["mountPath"]: mount["name"] for mount in container["volumeMounts"]}
    [folder] = re.findall("TEPHRA_JOURNAL=(.*)/", (root / "tools/deploy/Dockerfile").read_text())
    assert swapped["strategy"] == {"type": "Recreate"} and container["image"].startswith("tephra")
    assert {"name": mounts[folder], "emptyDir": {}} in pod["volumes"]
    assert "/volcano.scheduler" in mounts


def test_the_role_of_the_shadow_is_enough_and_only_reads(cluster, root, start):
    manifest = load(root, "shadow.yaml")
    role, binding = manifest["ClusterRole"], manifest["ClusterRoleBinding"]
    assert {verb for rule in role["rules"] for verb in rule["verbs"]} == {"get", "list", "watch"}
    user = cluster.plane.new_user("nobodies")
    cluster.create(role, {**binding, "subjects": [{"kind": "User", "name": user}]},
                   objects.node("n"), objects.gang("train", 2))

    shadow = start(*arguments(manifest), user=user).wait_ready()
    wait_until(lambda: shadow.metric("tephra_decisions_total", 'type="bind"') >= 2, "a proposal")
    assert cluster.forbidden(user) == []
    assert cluster.writes(user) == []

"""Kubeconfigs as people have them."""

import base64
import json
import os
import subprocess
import sys

import pytest

from control_plane import make_certificate
from objects import gang, node
from proxy import Tunnel
from scheduler import Scheduler
from waiting import wait_until

EXEC_VERSION = "client.authentication.k8s.io/v1"
# Prints the status in the file that its argument names, if it was called as the protocol says.
PLUGIN = """
import json, os, sys
call = json.loads(os.environ["KUBERNETES_EXEC_INFO"])
assert call["spec"]["interactive"] is False and os.environ["REGION"] == "north"
print(json.dumps({**call, "status": json.load(open(sys.argv[1]))}))
"""
PRIVATE_MOUNTS = ["unshare", "--user", "--map-root-user", "--mount"]
# Runs a command with the folder $0 where a kubelet mounts an account. No other process sees that.
AS_IN_A_POD = """
mount -t tmpfs tmpfs /var/run && mkdir -p /var/run/secrets/kubernetes.io &&
ln -s "$0" /var/run/secrets/kubernetes.io/serviceaccount && exec "$@"
"""


def encoded(path):
    return base64.b64encode(path.read_bytes()).decode()


def client_pair(cluster, user):
    return make_certificate(cluster.plane.folder, user, f"/O=schedulers/CN={user}", "clients")


def plugin(*arguments, command=sys.executable):
    return {"exec": {"apiVersion": EXEC_VERSION, "interactiveMode": "Never", "command": command,
                     "args": arguments, "env": [{"name": "REGION", "value": "north"}],
                     "installHint": "Ask your administrator."}}


def replace(path, text):
    path.with_suffix(".new").write_text(text)
    os.rename(path.with_suffix(".new"), path)


def binds_as(cluster, user, name="train"):
    cluster.create(node(name), gang(name))
    cluster.wait_bound(f"{name}-0")
    return f"create pods/binding {name}-0" in cluster.writes(user)


@pytest.fixture
def user(cluster):
    return cluster.plane.new_user("schedulers")


@pytest.fixture
def start_in_pod(cluster, tephra, tmp_path, user, write):
    """start_in_pod(authority) runs a scheduler with only what a kubelet provides."""
    trial = subprocess.run([*PRIVATE_MOUNTS, "true"], capture_output=True, text=True)
    if trial.returncode:
        pytest.skip(f"no private mount namespace is allowed: {trial.stderr.strip()}")
    started = []

    def run(authority):
        write("account/ca.crt", authority.read_text())
        write("account/namespace", "volcano-system")
        account = write("account/token", cluster.plane.token(user)).parent
        journal = tmp_path / "journal"
        started.append(Scheduler(
            [*PRIVATE_MOUNTS, "sh", "-c", AS_IN_A_POD, account, tephra.program,
             "--leader-elect=false"], user, journal, tmp_path / "pod.log",
            {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "TEPHRA_JOURNAL": str(journal),
             "KUBERNETES_SERVICE_PORT": str(cluster.plane.port),
             "KUBECONFIG": str(write("outranked", "no kubeconfig"))}))
        return started[-1]

    yield run
    for scheduler in started:
        scheduler.process.kill()
        scheduler.process.wait()
        print(scheduler.log())


def test_a_pods_service_account_will_do(cluster, start_in_pod, user):
    scheduler = start_in_pod(cluster.plane.certificate)
    assert binds_as(cluster, user)
    scheduler.stop()


def test_a_pod_trusts_only_the_authority_of_its_account(cluster, start_in_pod, user):
    stranger, _ = make_certificate(cluster.plane.folder, user, "/CN=stranger")
    scheduler = start_in_pod(stranger)
    assert scheduler.wait_exit() == 2
    assert "certificate" in scheduler.log().splitlines()[-1]
    assert not cluster.requests(user)


def test_a_client_certificate_in_files_will_do(cluster, start, user):
    certificate, key = client_pair(cluster, user)
    start(proof={"client-certificate": certificate, "client-key": key})
    assert binds_as(cluster, user)


def test_a_kubeconfig_with_everything_inline_will_do(cluster, start, user):
    certificate, key = client_pair(cluster, user)
    start(server={"certificate-authority": None,
                  "certificate-authority-data": encoded(cluster.plane.certificate)},
          proof={"client-certificate-data": encoded(certificate), "client-key-data": encoded(key)})
    assert binds_as(cluster, user)


@pytest.mark.parametrize("proxy", ["tls"], indirect=True)
def test_a_rotated_token_file_is_read_again_when_the_old_token_is_rejected(
        cluster, start, proxy, write, user):
    token = write("token", cluster.plane.token(cluster.plane.new_user("schedulers")) + "\n")
    start(proof={"tokenFile": token}, server=proxy.fields).wait_ready()
    replace(token, cluster.plane.token(user))
    rejected = proxy.fail(r"pods\?watch", status=401)
    wait_until(lambda: proxy.end_watches(r"pods\?watch"))
    wait_until(lambda: rejected.hits)

    def watches_as_the_new_user():
        proxy.end_watches(r"pods\?watch")
        return cluster.requests(user, "RequestReceived")

    wait_until(watches_as_the_new_user)
    assert binds_as(cluster, user)


def test_an_exec_plugin_runs_again_when_its_answer_expires(cluster, start, write, user):
    first = cluster.plane.new_user("schedulers")
    answer = write("answer.json", json.dumps(
        {"token": cluster.plane.token(first), "expirationTimestamp": "2001-01-01T00:00:00Z"}))
    start("--leader-elect", "--leader-elect-retry-period=200ms", env={"REGION": "overridden"},
          proof=plugin("-c", PLUGIN, answer))
    assert binds_as(cluster, first, "before")

    certificate, key = client_pair(cluster, user)
    replace(answer, json.dumps(
        {"clientCertificateData": certificate.read_text(), "clientKeyData": key.read_text()}))
    wait_until(lambda: cluster.requests(user))
    assert binds_as(cluster, user, "after")


def test_an_exec_plugin_inherits_neither_the_journal_nor_a_socket(cluster, start, write, user):
    answer = write("answer.json", json.dumps(
        {"token": cluster.plane.token(user), "expirationTimestamp": "2001-01-01T00:00:00Z"}))
    listing = 'import os, sys; sys.stderr.write("open: %s\\n" % " ".join(os.listdir("/dev/fd")))'
    scheduler = start(proof=plugin("-c", listing + PLUGIN, answer)).wait_ready()
    runs = len(scheduler.wait_log("open:"))
    # The fourth is the listing's own.
    assert set(scheduler.wait_log("open: (.*)\n", runs + 1)) == {"0 1 2 3"}


def test_impersonation_takes_on_the_other_users_rights(cluster, start):
    token = cluster.plane.token("admin")
    refused = start(proof={"token": token, "as": "ada"})
    assert refused.wait_exit() == 2
    assert 'User "ada" cannot get resource "namespaces"' in refused.log()
    start(proof={"token": token, "as": "ada", "as-groups": ["schedulers"]}).wait_ready()


def test_a_proxy_carries_every_connection_and_the_tls_name_may_differ(cluster, start, user):
    tunnel = Tunnel(cluster.plane)
    try:
        start(user=user, server={"proxy-url": tunnel.url, "tls-server-name": "kubernetes"},
              env={"no_proxy": "", "NO_PROXY": ""})
        assert binds_as(cluster, user)
        assert tunnel.seen == [f"127.0.0.1:{cluster.plane.port}"] * len(tunnel.seen)
        assert len(tunnel.seen) >= 2
    finally:
        tunnel.close()


def test_verification_can_be_switched_off(start):
    start(server={"certificate-authority": None, "insecure-skip-tls-verify": True}).wait_ready()


@pytest.mark.parametrize("server, proof, complaint", [
    ({"certificate-authority": None}, None, "certificate"),
    ({"tls-server-name": "other.invalid"}, None, "other.invalid"),
    ({}, {"token": "wrong"}, "HTTP 401"),
    ({}, plugin(command="./no-such-plugin"), "Ask your administrator."),
    ({}, plugin("-c", "raise SystemExit(3)"), "exit status 3"),
    ({}, plugin("-c", "print('Please log in')"), "is no ExecCredential"),
], ids=["unknown authority", "wrong name", "wrong token", "no plugin", "failing plugin",
        "talkative plugin"])
def test_a_start_that_cannot_succeed_says_why_and_exits(cluster, start, server, proof, complaint):
    scheduler = start(server=server, proof=proof)
    assert scheduler.wait_exit() == 2
    assert complaint in scheduler.log().splitlines()[-1]
    assert not cluster.requests(scheduler.user)

"""What surrounds a scheduler fails: DNS, webhooks, the network, volumes, clocks and clients."""

import json
import os
import signal
import socket
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from control_plane import HOST
from freezer import Freezer
from objects import conf, gang, make, node
from proxy import FOR_EVER, Tunnel
from waiting import wait_until

IMPATIENT = ["--leader-elect-lease-duration=3s", "--leader-elect-renew-deadline=2s",
             "--leader-elect-retry-period=200ms"]


@pytest.fixture(scope="session")
def shim(tmp_path_factory):
    """The environment that preloads shim.c."""
    library = tmp_path_factory.mktemp("shim") / "shim.so"
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library,
                    Path(__file__).with_name("shim.c")], check=True)
    return {"LD_PRELOAD": str(library), "SHIM_CLOCK_FILE": str(library.with_name("jumped")),
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
            **{name: "" for scheme in ("http", "https", "all", "no")
               for name in (f"{scheme}_proxy", f"{scheme.upper()}_PROXY")}}


def test_a_lookup_that_hangs_stops_neither_binds_nor_probes_nor_the_exit(
        cluster, start, shim, write):
    extender = {"name": "extender", "arguments": {
        "extender.urlPrefix": "http://slow.test", "extender.predicateVerb": "predicate",
        "extender.httpTimeout": "100ms", "extender.ignorable": True}}
    path = write("scheduler.conf", conf(plugins=["gang", "usage", json.dumps(extender)])
                 + "metrics: {type: prometheus, address: 'http://slow.test'}\n")
    cluster.create(node("a"), gang("first"))
    scheduler = start("--leader-elect", conf=path, env=shim)
    cluster.wait_bound("first-0")
    scheduler.wait_log("extender http://slow.test/predicate")

    path.write_text(conf())  # This ends the metrics query that is under way.
    scheduler.signal(signal.SIGHUP)
    scheduler.wait_log("a new conf is in force", 2)
    cluster.create(gang("second"))
    cluster.wait_bound("second-0")
    assert scheduler.fetch("/healthz")[0] == 200
    scheduler.stop()


@pytest.mark.parametrize("proxy", ["tls"], indirect=True)
def test_files_that_hang_stop_neither_binds_nor_probes_nor_the_exit(cluster, start, write, proxy):
    user = cluster.plane.new_user("schedulers")
    token, path = write("token", cluster.plane.token(user)), write("scheduler.conf", conf())
    cluster.create(node("a"))
    scheduler = start(conf=path, user=user, proof={"tokenFile": token}, server=proxy.fields)
    scheduler.wait_ready()
    for file in (token, path):
        os.mkfifo(f"{file}.new")
        os.rename(f"{file}.new", file)
    scheduler.signal(signal.SIGHUP)
    proxy.fail(r"/nodes\?watch", status=401)  # This has the token read again.
    wait_until(lambda: proxy.end_watches(r"/nodes\?watch"))
    with ExitStack() as stack:
        def has_reader(file):
            try:
                return stack.enter_context(open(os.open(file, os.O_WRONLY | os.O_NONBLOCK), "wb"))
            except OSError:
                return None
        wait_until(lambda: has_reader(path), "the conf to be opened")
        wait_until(lambda: has_reader(token), "the token to be opened")
        cluster.create(gang("train"))
        cluster.wait_bound("train-0")
        assert scheduler.fetch("/readyz")[0] == 200
        scheduler.stop()


def test_a_webhook_that_hangs_delays_a_bind_or_is_named_in_the_log(cluster, start):
    with socket.create_server((HOST, 0)) as silent:
        cluster.create(node("a"), make("ValidatingWebhookConfiguration", "hangs", webhooks=[{
            "name": "hangs.example.com", "failurePolicy": "Ignore", "sideEffects": "None",
            "admissionReviewVersions": ["v1"],
            "clientConfig": {"url": f"https://{HOST}:{silent.getsockname()[1]}/"},
            "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"],
                       "resources": ["pods/binding"]}]}]))
        try:
            time.sleep(1)  # The server says nothing when it has taken up a webhook.
            cluster.create(gang("train"))
            hasty = start("--leader-elect", *IMPATIENT, journal="hasty")
            hasty.wait_log("writes to pods/binding keep timing out after 1s.*admission webhook.*"
                           "--leader-elect-lease-duration less --leader-elect-renew-deadline")
            hasty.stop()
            assert not cluster.placements()

            scheduler = start()
            cluster.wait_bound("train-0")
            assert cluster.writes(scheduler.user).count("create pods/binding train-0") == 1
        finally:
            cluster.delete("ValidatingWebhookConfiguration", "hangs")


def test_a_frozen_watch_is_replaced_although_new_connections_work(cluster, start):
    cluster.create(node("a"))
    with Freezer(cluster.plane, "h2") as modern, Freezer(cluster.plane, "http/1.1") as old:
        schedulers = [start(*IMPATIENT, f"--scheduler-name={name}", server=freezer.fields,
                            journal=name) for name, freezer in (("modern", modern), ("old", old))]
        for scheduler, freezer in zip(schedulers, (modern, old)):
            scheduler.wait_ready()
            wait_until(freezer.freeze_watch_of_pods)
        cluster.create(gang("modern", schedulerName="modern"), gang("old", schedulerName="old"))
        cluster.wait_bound("modern-0", "old-0")
        for scheduler in schedulers:
            scheduler.wait_log("cannot watch pods")
            scheduler.wait_ready().stop()


def test_a_scheduler_that_cannot_watch_or_use_its_lease_is_not_ready(start, proxy):
    watches = proxy.fail(r"/pods\?watch", status=429, times=FOR_EVER)
    leases = proxy.fail("/leases", status=403, times=FOR_EVER)
    scheduler = start("--leader-elect", "--leader-elect-renew-deadline=1s",
                      "--leader-elect-retry-period=200ms", server=proxy.fields)
    wait_until(lambda: "cannot watch pods" in scheduler.fetch("/readyz")[1])
    assert scheduler.fetch("/healthz")[0] == 200
    watches.times = 0
    wait_until(lambda: "cannot use the Lease" in scheduler.fetch("/readyz")[1])
    leases.times = 0
    scheduler.wait_ready()


@pytest.mark.parametrize("opening", [b"", b"GET /healthz HTTP/1.1\r\nHost: "], ids=["idle", "slow"])
def test_probes_are_answered_beside_any_number_of_idle_connections(start, opening):
    scheduler = start().wait_ready()
    with ExitStack() as stack:
        for path in ("/healthz", "/metrics"):
            for _ in range(300):
                stack.enter_context(
                    socket.create_connection((HOST, scheduler.port(path)))).sendall(opening)
        began = time.monotonic()
        assert scheduler.fetch("/healthz")[0] == scheduler.fetch("/metrics")[0] == 200
        assert time.monotonic() - began < 25, "it waited for the idle timeout"


@pytest.mark.parametrize("variables, tunnelled", [
    ({"HTTPS_PROXY": "{proxy}"}, True),
    ({"HTTPS_PROXY": "{proxy}", "NO_PROXY": "kubernetes,api.test:1"}, True),
    ({"HTTPS_PROXY": "{proxy}", "NO_PROXY": "api.test"}, False),
    ({"HTTPS_PROXY": "{proxy}", "NO_PROXY": "api.test:{port}"}, False),
    ({"ALL_PROXY": "{proxy}"}, False),
])
def test_the_proxy_is_the_one_that_kubectl_would_take(cluster, start, shim, variables, tunnelled):
    tunnel, port = Tunnel(cluster.plane), cluster.plane.port
    try:
        variables = {name: text.format(proxy=tunnel.url, port=port)
                     for name, text in variables.items()}
        start(server={"server": f"https://api.test:{port}", "tls-server-name": "kubernetes"},
              env={**shim, **variables}).wait_ready().stop()
        assert set(tunnel.seen) == ({f"api.test:{port}"} if tunnelled else set())
    finally:
        tunnel.close()


def test_a_jump_of_the_wall_clock_is_a_gap_and_costs_no_history(cluster, start, shim, tephra):
    jumped = Path(shim["SHIM_CLOCK_FILE"])
    cluster.create(node("a"), gang("before"))
    scheduler = start("--leader-elect", env=shim)
    cluster.wait_bound("before-0")
    jumped.touch()
    try:
        scheduler.wait_log("the wall clock jumped 960h ahead")
        cluster.create(gang("during"))
        cluster.wait_bound("during-0")
    finally:
        jumped.unlink()
    cluster.create(gang("after"))
    cluster.wait_bound("after-0")
    scheduler.stop()

    rows = tephra.decisions(scheduler.journal, "--type", "bind", "--until", "0s")
    assert [row.get("name") or row["type"] for row in rows] == [
        "before-0", "gap", "during-0", "after-0"]
    assert "lost the Lease" not in scheduler.log()
    tephra("replay", "--journal", scheduler.journal)

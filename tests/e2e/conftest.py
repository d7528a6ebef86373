"""Fixtures for the tests against a real API server: one control plane, emptied for each test."""

import re
import shutil
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parent.parent
sys.path += [str(TESTS), str(TESTS.parent / "tools" / "testbed")]

import objects  # noqa: E402
from cluster import Cluster  # noqa: E402
from control_plane import PROGRAMS, ControlPlane, write_kubeconfig  # noqa: E402
from kinds import definitions  # noqa: E402
from proxy import FaultyProxy  # noqa: E402
from scheduler import Scheduler  # noqa: E402
from cli.conftest import PROGRAM, ROOT, root, tephra, write  # noqa: E402, F401


@pytest.fixture(scope="session")
def session_cluster(tmp_path_factory):
    missing = [program for program in PROGRAMS if not shutil.which(program)]
    if missing:
        pytest.skip(f"{' and '.join(missing)} not on PATH: tools/test installs what it can")
    plane = ControlPlane(tmp_path_factory.mktemp("control-plane"))
    try:
        plane.start()
        cluster = Cluster(plane)
        cluster.install(definitions())
        cluster.create(objects.role("schedulers") + objects.role("readers", read_only=True),
                       objects.make("Namespace", "volcano-system"))
        yield cluster
    finally:
        plane.stop()
        shutil.rmtree(plane.folder / "etcd", ignore_errors=True)


@pytest.fixture
def cluster(session_cluster):
    """A cluster without nodes or pods, whose queues root and default are open."""
    session_cluster.reset()
    return session_cluster


@pytest.fixture
def kubeconfig(cluster, tmp_path):
    """kubeconfig(user, server={...}, proof={...}) writes one. A field set to None is left out."""
    def save(user, server=None, proof=None):
        plane = cluster.plane
        fields = {"server": plane.url, "certificate-authority": plane.certificate, **(server or {})}
        fields["server"] = fields["server"].replace("USER", user)
        return write_kubeconfig(tmp_path / f"{user}.kubeconfig",
                                {key: value for key, value in fields.items() if value is not None},
                                {"token": plane.token(user)} if proof is None else proof)
    return save


@pytest.fixture
def proxy(cluster, request):
    """Use it with start(server=proxy.fields). An indirect parameter "tls" makes it speak that."""
    faulty = FaultyProxy(cluster.plane, tls=getattr(request, "param", None) == "tls")
    yield faulty
    faulty.close()


@pytest.fixture
def start(cluster, kubeconfig, tmp_path):
    """start(*flags) runs a scheduler, as a new user with the chart's rights and no election.

    `conf` is a text or a path; `journal` names a folder, which restarts share. `server` and `proof`
    are as for kubeconfig(). Those still running at the end must stop in good order.
    """
    schedulers = []

    def run(*flags, conf=None, journal="journal", group="schedulers", user=None, server=None,
            proof=None, env=None):
        user = user or cluster.plane.new_user(group)
        if isinstance(conf, str):
            (tmp_path / f"{user}.conf").write_text(conf)
            conf = tmp_path / f"{user}.conf"
        command = [
            PROGRAM, "run", "--journal", tmp_path / journal, "--leader-elect=false",
            "--kubeconfig", kubeconfig(user, server, proof), "--schedule-period=100ms",
            "--enable-healthz", "--healthz-address=127.0.0.1:0",
            "--enable-metrics", "--listen-address=127.0.0.1:0",
            *(["--scheduler-conf", conf] if conf else []), *flags]
        log_path = tmp_path / f"{user}.{len(schedulers)}.log"  # Several may share a user.
        schedulers.append(Scheduler(command, user, tmp_path / journal, log_path, env))
        return schedulers[-1]

    try:
        yield run
        for scheduler in schedulers:
            if scheduler.process.returncode is None:
                scheduler.stop()
    finally:
        for scheduler in schedulers:
            scheduler.process.kill()
            scheduler.process.wait()
            print(f"--- {scheduler.user} ---\n{scheduler.log()[-6000:]}")
    # The status of one that was killed, or was meant to fail, does not show a finding.
    for scheduler in schedulers:
        assert not re.search(r"(?m)^SUMMARY: \w+Sanitizer", scheduler.log()), scheduler.log()

"""A throwaway etcd and kube-apiserver on 127.0.0.1, with no kubelet and no controllers."""

import http.client
import json
import os
import secrets
import shutil
import signal
import socket
import ssl
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from waiting import wait_until

HOST = "127.0.0.1"
PROGRAMS = ("etcd", "kube-apiserver")
# Each scheduler process is another user, so that the audit log tells them apart.
USERS_PER_GROUP = 500
GROUPS = ("schedulers", "readers", "nobodies")
IDLE_SECONDS = 30  # The server hangs up on a connection that is idle for 90.
AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "rules": [{"level": "Metadata", "userGroups": list(GROUPS)}, {"level": "None"}],
}


def free_ports(count: int) -> list[int]:
    probes = [socket.create_server((HOST, 0)) for _ in range(count)]
    ports = [probe.getsockname()[1] for probe in probes]
    for probe in probes:
        probe.close()
    return ports


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def make_certificate(folder: Path, name: str, subject: str,
                     authority: str | None = None) -> tuple[Path, Path]:
    """Write NAME.crt and NAME.key, signed by another such pair or by itself."""
    signer = ["-CA", f"{authority}.crt", "-CAkey", f"{authority}.key"] if authority else []
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
         "-nodes", "-days", "2", "-subj", subject, "-out", f"{name}.crt", "-keyout", f"{name}.key",
         *signer], cwd=folder, check=True, capture_output=True)
    return folder / f"{name}.crt", folder / f"{name}.key"


def write_kubeconfig(path: Path, cluster: dict[str, object], user: dict[str, object]) -> Path:
    path.write_text(json.dumps({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "test",
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": user}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
    }, default=str))
    return path


class ControlPlane:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.port, self.etcd_port, self.peer_port = free_ports(3)
        self.url = f"https://{HOST}:{self.port}"
        self.certificate = folder / "certs" / "apiserver.crt"
        self.key = folder / "certs" / "apiserver.key"
        self.audit_log = folder / "audit.log"
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.tls: ssl.SSLContext | None = None
        self.local = threading.local()
        self.secret = secrets.token_hex(8)
        self.unused = {group: [f"{group}-{index}" for index in range(USERS_PER_GROUP)]
                       for group in GROUPS}
        users = [("admin", "system:masters")]
        users += [(user, group) for group in GROUPS for user in self.unused[group]]
        (folder / "tokens.csv").write_text(
            "".join(f"{self.token(user)},{user},{user},{group}\n" for user, group in users))
        (folder / "audit-policy.json").write_text(json.dumps(AUDIT_POLICY))
        make_certificate(folder, "clients", "/CN=clients")
        make_certificate(folder, "proxies", "/CN=proxies")
        make_certificate(folder, "front-proxy", "/CN=front-proxy", "proxies")

    def token(self, user: str) -> str:
        return f"{self.secret}-{user}"

    def new_user(self, group: str) -> str:
        return self.unused[group].pop(0)

    # Processes.

    def spawn(self, program: str, flags: dict[str, object]) -> None:
        environment = {key: value for key, value in os.environ.items()
                       if not key.startswith("ETCD_")}
        with open(self.folder / f"{program}.log", "ab") as log:
            self.processes[program] = subprocess.Popen(
                [program, *(f"--{name}={value}" for name, value in flags.items())],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment)

    def wait_for(self, program: str, condition: Callable[[], bool]) -> None:
        def check() -> bool:
            assert self.processes[program].poll() is None, f"see {self.folder / program}.log"
            try:
                return condition()
            except (OSError, http.client.HTTPException):
                return False
        wait_until(check, program, seconds=180)

    def start_etcd(self) -> None:
        client, peer = f"http://{HOST}:{self.etcd_port}", f"http://{HOST}:{self.peer_port}"
        self.spawn("etcd", {
            "data-dir": self.folder / "etcd",
            "listen-client-urls": client,
            "advertise-client-urls": client,
            "listen-peer-urls": peer,
            "initial-advertise-peer-urls": peer,
            "initial-cluster": f"default={peer}",
            "heartbeat-interval": 20,
            "election-timeout": 100,
        })
        self.wait_for("etcd", lambda: is_listening(self.etcd_port))

    def start_api_server(self) -> None:
        self.spawn("kube-apiserver", {
            "etcd-servers": f"http://{HOST}:{self.etcd_port}",
            "bind-address": HOST,
            "advertise-address": HOST,
            "secure-port": self.port,
            "endpoint-reconciler-type": "none",
            "cert-dir": self.certificate.parent,
            "client-ca-file": self.folder / "clients.crt",
            # With these it passes requests on to aggregated APIs.
            "proxy-client-cert-file": self.folder / "front-proxy.crt",
            "proxy-client-key-file": self.folder / "front-proxy.key",
            "requestheader-client-ca-file": self.folder / "proxies.crt",
            "requestheader-allowed-names": "front-proxy",
            "requestheader-username-headers": "X-Remote-User",
            "token-auth-file": self.folder / "tokens.csv",
            "authorization-mode": "RBAC",
            "audit-policy-file": self.folder / "audit-policy.json",
            "audit-log-path": self.audit_log,
            "audit-log-maxsize": 10000,
            # The server writes its self-signed key before it reads these two.
            "service-account-key-file": self.key,
            "service-account-signing-key-file": self.key,
            "service-account-issuer": self.url,
            "service-cluster-ip-range": "10.96.0.0/16",
            # Debian's etcd is too old for it.
            "feature-gates": "WatchList=false",
            # Each of these relies on a controller that does not run here.
            "disable-admission-plugins":
                "ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection",
        })
        for path in ("/readyz", "/api/v1/namespaces/default"):
            self.wait_for("kube-apiserver", lambda: self.request("GET", path)[0] == 200)

    @contextmanager
    def running(self, program: str, flags: dict[str, object]) -> Iterator[None]:
        """Run kube-controller-manager or kube-scheduler for a while, as the administrator."""
        kubeconfig = write_kubeconfig(
            self.folder / "admin.kubeconfig",
            {"server": self.url, "certificate-authority": self.certificate},
            {"token": self.token("admin")})
        self.spawn(program, {"kubeconfig": kubeconfig, "leader-elect": "false", "secure-port": 0,
                             "kube-api-qps": 1000, "kube-api-burst": 1000, **flags})
        try:
            yield
        finally:
            self.kill(program)

    def start(self) -> None:
        self.start_etcd()
        self.start_api_server()

    def kill(self, program: str) -> None:
        process = self.processes.pop(program)
        process.kill()
        process.wait()

    def stop(self) -> None:
        for program in reversed(PROGRAMS):
            if program in self.processes:
                self.kill(program)

    def signal(self, program: str, number: int) -> None:
        self.processes[program].send_signal(number)

    def back_up(self) -> None:
        self.signal("etcd", signal.SIGSTOP)
        try:
            os.waitpid(self.processes["etcd"].pid, os.WUNTRACED)
            shutil.copytree(self.folder / "etcd", self.folder / "etcd-backup")
        finally:
            self.signal("etcd", signal.SIGCONT)

    def restore(self) -> None:
        """Go back to the backup, revisions and all."""
        self.stop()
        shutil.rmtree(self.folder / "etcd")
        (self.folder / "etcd-backup").rename(self.folder / "etcd")
        self.start()

    # Requests, as the administrator.

    def connect(self) -> http.client.HTTPSConnection:
        self.tls = self.tls or ssl.create_default_context(cafile=self.certificate)
        return http.client.HTTPSConnection(HOST, self.port, timeout=120, context=self.tls)

    def request(self, method: str, path: str, body: str | bytes | None = None,
                content_type: str = "application/json") -> tuple[int, bytes]:
        """Return the status and the body. Each thread keeps a connection to each server process."""
        server = self.processes["kube-apiserver"]
        if getattr(self.local, "server", None) is not server:
            self.local.connection, self.local.server = self.connect(), server
        elif time.monotonic() > self.local.used + IDLE_SECONDS:
            self.local.connection.close()
        self.local.used = time.monotonic()
        headers = {"Authorization": f"Bearer {self.token('admin')}", "Content-Type": content_type}
        try:
            self.local.connection.request(method, path, body, headers)
            response = self.local.connection.getresponse()
            return response.status, response.read()
        except BaseException:
            self.local.connection.close()
            self.local.server = None
            raise

"""A fresh control plane that holds a workload."""

import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from api import Api, path_of
from binds import Binds
from control_plane import PROGRAMS, ControlPlane, write_kubeconfig
from kinds import Object, definitions
from manifests import CONF_KEY
from seeding import seed, seed_identity
from setting import Failure, Setting, Skipped, say

# Leases are left out: the API server renews one of its own.
WRITES = re.compile(r'(?m)^apiserver_request_total\{(?!.*resource="leases")'
                    r'.*verb="(?:POST|PUT|PATCH|APPLY|DELETE)".*\} (\S+)$')
QUIET_SECONDS, POLL_SECONDS = 3, 0.5
SETTLE_LIMIT_SECONDS = 90


class Stage:
    def __init__(self, plane: ControlPlane, conf: Object) -> None:
        self.plane, self.api, self.folder = plane, Api(plane), plane.folder
        self.conf = self.folder / "conf" / CONF_KEY  # Schedulers watch its whole folder.
        self.conf.parent.mkdir()
        self.conf.write_text(conf["data"][CONF_KEY])
        self.kubeconfig = write_kubeconfig(
            self.folder / "kubeconfig",
            {"server": plane.url, "certificate-authority": plane.certificate},
            {"token": plane.token("admin")})

    def create(self, items: Sequence[Object]) -> None:
        """Through the API server, as users do: pods last, and no request for a pod's status."""
        self.api.create([item for item in items if item["kind"] != "Pod"],
                        [{name: value for name, value in item.items() if name != "status"}
                         for item in items if item["kind"] == "Pod"])

    def check_holds(self, items: Sequence[Object]) -> None:
        """This also makes the server fill its caches before a scheduler is timed."""
        for kind, name in {item["kind"]: item["metadata"]["name"] for item in items}.items():
            path = f"{path_of(kind)}?resourceVersion=0&fieldSelector=metadata.name%3D{name}"
            if not self.api.call("GET", path)["items"]:
                raise Failure(f"the API server does not serve the {kind} {name}")

    def watch_binds(self) -> Binds:
        listed = self.api.call("GET", path_of("Pod") + "?limit=1")
        binds = Binds(self.plane, listed["metadata"]["resourceVersion"])
        binds.start()
        return binds

    def count_writes(self) -> int:
        """By the server's own count, of all clients."""
        text = self.plane.request("GET", "/metrics")[1].decode()
        if not (counts := WRITES.findall(text)):
            raise Failure("the API server's metrics count no write")
        return round(sum(map(float, counts)))

    def settle(self, clock: Callable[[], float] = time.monotonic) -> float:
        """Wait for the statuses and Events that follow the binds. Return what the clock showed
        when the last write was first seen, so that the wait for quiet is not in it."""
        writes, reading = self.count_writes(), clock()
        began = changed = asked = time.monotonic()
        # By when a count was asked for, since a busy server takes seconds to answer.
        while asked < changed + QUIET_SECONDS:
            if changed > began + SETTLE_LIMIT_SECONDS:
                say(f"writes have not stopped in {SETTLE_LIMIT_SECONDS} s")
                break
            time.sleep(POLL_SECONDS)
            asked = time.monotonic()
            if (now := self.count_writes()) != writes:
                writes, reading, changed = now, clock(), time.monotonic()
        return reading


@contextmanager
def staged(setting: Setting, workload: Sequence[Object], seeded: bool = False,
           cluster_uid: str | None = None) -> Iterator[Stage]:
    """The workload's first object is its conf."""
    if missing := [program for program in PROGRAMS if not shutil.which(program)]:
        raise Skipped(f"{' and '.join(missing)} not on PATH")
    conf, *items = workload
    say(f"loading {len(items):,} objects into a new control plane")
    plane = ControlPlane(Path(tempfile.mkdtemp(prefix="stage-", dir=setting.folder)))
    try:
        plane.start_etcd()
        if cluster_uid:
            seed_identity(plane, cluster_uid)
        if seeded:
            seed(plane, items)
        plane.start_api_server()
        stage = Stage(plane, conf)
        stage.api.install(definitions())
        if not seeded:
            stage.create(items)
        stage.check_holds(items)
        yield stage
    finally:
        plane.stop()
        shutil.rmtree(plane.folder / "etcd", ignore_errors=True)

"""The three schedulers, and one running process of any of them."""

import ctypes
import http.client
import os
import re
import subprocess
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from binds import Binds
from control_plane import HOST, free_ports
from setting import Failure, Setting
from stage import Stage

TEPHRA, VOLCANO, KUBE_SCHEDULER = "tephra", "Volcano", "kube-scheduler"
PATIENCE_SECONDS = 600


@dataclass(frozen=True)
class Contender:
    name: str
    program: Path

    @property
    def scheduler_name(self) -> str:
        return "default-scheduler" if self.name == KUBE_SCHEDULER else "volcano"

    def command(self, stage: Stage, metrics_port: int) -> list[str]:
        common = [f"--kubeconfig={stage.kubeconfig}", "--leader-elect=false"]
        if self.name == KUBE_SCHEDULER:
            return [str(self.program), *common, "--secure-port=0",
                    "--kube-api-qps=10000", "--kube-api-burst=10000"]
        own = ["run", f"--journal={journal_of(stage)}"] if self.name == TEPHRA else []
        return [str(self.program), *own, *common, f"--scheduler-conf={stage.conf}",
                "--enable-metrics", f"--listen-address={HOST}:{metrics_port}"]


def contenders(setting: Setting, *names: str) -> list[Contender]:
    """Those of them whose programs were given."""
    programs = {TEPHRA: setting.tephra, VOLCANO: setting.volcano,
                KUBE_SCHEDULER: setting.kube_scheduler}
    return [Contender(name, program) for name in names if (program := programs[name])]


def journal_of(stage: Stage) -> Path:
    return stage.folder / "journal"


def total(metrics: str, name: str, label: str = "") -> float:
    """The sum of the series of that name, or of those that have the label."""
    series = re.findall(rf"(?m)^{name}(\{{.*\}})? (\S+)$", metrics)
    return sum(float(value) for labels, value in series if label in labels)


class Running:
    def __init__(self, contender: Contender, stage: Stage, flags: Collection[str]) -> None:
        self.name, self.log = contender.name, stage.folder / f"{contender.name}.log"
        self.metrics_port = free_ports(1)[0]
        command = [*contender.command(stage, self.metrics_port), *flags]
        # Volcano would otherwise put a socket in a fixed place under /tmp.
        environment = {**os.environ, "DEBUG_SOCKET_DIR": str(stage.folder)}
        with open(self.log, "ab") as log:
            self.started = time.monotonic()
            self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log,
                                            stderr=log, env=environment)

    def cpu_seconds(self) -> float:
        """From the process's CPU clock, since /proc counts only hundredths."""
        clock = ctypes.c_int()
        if ctypes.CDLL(None).clock_getcpuclockid(self.process.pid, ctypes.byref(clock)):
            raise Failure(f"{self.name} has no CPU clock; see {self.log}")
        return time.clock_gettime(clock.value)

    def peak_rss_mib(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        if not (found := re.search(r"VmHWM:\s+(\d+) kB", status)):
            raise Failure(f"{self.name} has exited; see {self.log}")
        return int(found[1]) / 1024

    def metrics(self) -> str:
        """Empty until it serves them."""
        try:
            with closing(http.client.HTTPConnection(HOST, self.metrics_port, timeout=120)) as link:
                link.request("GET", "/metrics")
                return link.getresponse().read().decode()
        except ConnectionRefusedError:
            return ""

    def wait_until(self, condition: Callable[[], bool], what: str,
                   longest_pause_seconds: float = 0.05) -> None:
        """Look less often as time passes, so that looking takes little from what is measured."""
        began = time.monotonic()
        while not condition():
            waited = time.monotonic() - began
            if self.process.poll() is not None:
                raise Failure(f"{self.name} exited with {self.process.returncode}; see {self.log}")
            if waited > PATIENCE_SECONDS:
                raise Failure(f"waited {PATIENCE_SECONDS} s for {self.name} to {what}")
            time.sleep(min(0.05 + waited / 10, longest_pause_seconds))

    def wait_bound(self, binds: Binds, pods: Collection[str]) -> float:
        """Return when the last of them was seen bound."""
        self.wait_until(lambda: len(binds.times) >= len(pods)
                        and all(pod in binds.times for pod in pods), f"bind {len(pods)} pods")
        return max(binds.times[pod] for pod in pods)


@contextmanager
def running(contender: Contender, stage: Stage, *flags: str) -> Iterator[Running]:
    """It ends by SIGKILL."""
    scheduler = Running(contender, stage, flags)
    try:
        yield scheduler
    finally:
        scheduler.process.kill()
        scheduler.process.wait()

"""One `tephra run` process."""

import http.client
import os
import re
import signal
import subprocess

from waiting import PATIENCE_SECONDS, wait_until


class Scheduler:
    def __init__(self, command, user, journal, log_path, env=None):
        self.user, self.journal, self.log_path = user, journal, log_path
        with open(log_path, "wb") as log:
            self.process = subprocess.Popen(
                [str(word) for word in command], stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                env={**os.environ, **(env or {})})

    def log(self):
        return self.log_path.read_text()

    def wait_log(self, pattern, count=1):
        """Return the pattern's matches, once there are that many."""
        def matches():
            ended = self.process.poll() is not None
            found = re.findall(pattern, self.log())
            assert len(found) >= count or not ended, f"it has exited: {self.log()}"
            return len(found) >= count and found
        return wait_until(matches, f"{pattern!r} in the log")

    def port(self, path):
        served = "/metrics" if path == "/metrics" else "/healthz"
        return int(self.wait_log(rf"serving .*{served}.* on http://127\.0\.0\.1:(\d+)")[0])

    def fetch(self, path):
        """Return the status and text of /metrics, /healthz or /readyz."""
        port = self.port(path)
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE_SECONDS)
        try:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def metric(self, name, *labels):
        """The sum of the series that have all of these labels, such as 'code="200"'."""
        series = re.findall(rf"(?m)^{name}(\{{.*\}})? (\S+)$", self.fetch("/metrics")[1])
        return sum(float(value) for found, value in series if all(text in found for text in labels))

    def wait_ready(self):
        wait_until(lambda: self.fetch("/readyz")[0] == 200, "/readyz")
        return self

    def wait_exit(self):
        return self.process.wait(PATIENCE_SECONDS)

    def signal(self, number):
        self.process.send_signal(number)

    def pause(self):
        """Return once every thread has stopped."""
        self.signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)

    def resume(self):
        self.signal(signal.SIGCONT)

    def stop(self):
        """End it in good order. A sanitizer's finding would change the status."""
        self.signal(signal.SIGTERM)
        self.resume()
        assert self.wait_exit() == 0, self.log()

    def kill(self):
        self.process.kill()
        assert self.wait_exit() == -signal.SIGKILL, self.log()

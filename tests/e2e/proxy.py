"""Go-betweens for a scheduler and the test's own API server: one that misbehaves, and a tunnel."""

import contextlib
import http.client
import re
import selectors
import socket
import ssl
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from control_plane import HOST

FOR_EVER = float("inf")


@dataclass
class Fault:
    """What to do with the next `times` requests whose "METHOD PATH" matches."""

    pattern: str
    times: float = 1
    forward: bool = False  # The server gets the request all the same.
    status: int = 0  # 0: hang up instead of answering, unless there is a gate.
    body: str = ""
    headers: dict = field(default_factory=dict)
    gate: threading.Event = None  # The request is held until this is set.
    hits: int = 0


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, handler, plane):
        super().__init__((HOST, 0), handler)
        self.plane = plane
        self.seen = []
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def handle_error(self, request, client_address):
        """Hanging up is what the peers here do."""

    def close(self):
        self.shutdown()
        self.server_close()


class Relay(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *words):
        pass

    def setup(self):
        if self.server.tls:
            self.request = self.server.tls.wrap_socket(self.request, server_side=True)
        self.upstream = self.server.plane.connect()
        super().setup()

    def finish(self):
        super().finish()
        self.upstream.close()
        self.request.close()

    def begin(self, status, headers):
        self.send_response_only(status)
        for name, value in {**headers, "Transfer-Encoding": "chunked"}.items():
            self.send_header(name, value)
        self.end_headers()

    def send_chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def pass_on(self, response):
        self.begin(response.status, {name: value for name, value in response.getheaders()
                                     if name not in ("Content-Length", "Connection")})
        if "watch=true" in self.path and response.status == 200:
            self.server.watches[self.upstream.sock] = self.path
        watched = self.upstream.sock
        try:
            while data := response.read1():
                self.send_chunk(data)
        except (http.client.IncompleteRead, ssl.SSLError):
            self.upstream.close()
        finally:
            self.server.watches.pop(watched, None)
        response.close()
        self.send_chunk(b"")

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        user, path = re.fullmatch("/users/([^/]+)(/.*)", self.path).groups()
        if not self.server.tls:
            assert "Authorization" not in self.headers
            self.headers["Authorization"] = f"Bearer {self.server.plane.token(user)}"
        fault = self.server.take_fault(f"{self.command} {path}")
        if fault and fault.gate:
            fault.gate.wait()
            fault = fault if fault.status else None
        if not fault or fault.forward:
            self.upstream.request(self.command, path, body or None, dict(self.headers))
            response = self.upstream.getresponse()
            if not fault:
                return self.pass_on(response)
            response.read()
        if not fault.status:
            self.close_connection = True
            return
        self.begin(fault.status, fault.headers)
        if fault.body:
            self.send_chunk(fault.body.encode())
        self.send_chunk(b"")

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = relay


class FaultyProxy(Server):
    """Speaks HTTP/1.1, under a path prefix that names the user.

    With `tls` it shows the API server's own certificate. Without, which spares a handshake for each
    watch, it is sent no credentials and adds that user's.
    """

    def __init__(self, plane, tls=False):
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER) if tls else None
        if tls:
            self.tls.load_cert_chain(plane.certificate, plane.key)
        self.lock = threading.Lock()
        self.faults, self.watches = [], {}
        super().__init__(Relay, plane)
        scheme = "https" if tls else "http"
        self.fields = {"server": f"{scheme}://{HOST}:{self.server_port}/users/USER"}

    def fail(self, pattern, **details):
        self.faults.append(Fault(pattern, **details))
        return self.faults[-1]

    def hold(self, pattern, **details):
        """Requests wait until the fault's gate is set."""
        return self.fail(pattern, gate=threading.Event(), **{"times": float("inf"), **details})

    def take_fault(self, request):
        with self.lock:
            self.seen.append(request)
            for fault in self.faults:
                if fault.hits < fault.times and re.search(fault.pattern, request):
                    fault.hits += 1
                    return fault
        return None

    def matching(self, pattern):
        return [request for request in self.seen if re.search(pattern, request)]

    def end_watches(self, pattern):
        """End them cleanly, as the server does with a slow reader. Return how many there were."""
        ending = [end for end, path in list(self.watches.items()) if re.search(pattern, path)]
        for end in ending:
            self.watches.pop(end, None)
            with contextlib.suppress(OSError):  # It may just have ended by itself.
                socket.socket.shutdown(end, socket.SHUT_RDWR)
        return len(ending)

    def close(self):
        for fault in self.faults:
            if fault.gate:
                fault.status = 503
                fault.gate.set()
        self.end_watches("")
        super().close()


class Connect(BaseHTTPRequestHandler):
    def log_message(self, *words):
        pass

    def do_CONNECT(self):
        self.server.seen.append(self.path)
        with socket.create_connection((HOST, self.server.plane.port)) as upstream, \
                selectors.DefaultSelector() as selector:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            selector.register(upstream, selectors.EVENT_READ, self.request)
            selector.register(self.request, selectors.EVENT_READ, upstream)
            while True:
                for key, _ in selector.select():
                    if not (data := key.fileobj.recv(65536)):
                        return
                    key.data.sendall(data)


class Tunnel(Server):
    """An HTTP proxy that leads only to the test's API server."""

    def __init__(self, plane):
        super().__init__(Connect, plane)
        self.url = f"http://{HOST}:{self.server_port}"

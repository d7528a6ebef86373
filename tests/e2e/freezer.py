"""A go-between whose connections can be made to freeze, as behind a failed load balancer."""

import select
import socket
import socketserver
import ssl
import threading

from control_plane import HOST

FRAME_HEADER_BYTES = 9
# No error, and every stream that has begun may go on.
GOAWAY = bytes.fromhex("000008" "07" "00" "00000000" "7fffffff" "00000000")


def whole_frames(data):
    """How many of the bytes are complete HTTP/2 frames."""
    size = 0
    while len(data) - size >= FRAME_HEADER_BYTES:
        end = size + FRAME_HEADER_BYTES + int.from_bytes(data[size:size + 3], "big")
        if end > len(data):
            break
        size = end
    return size


class Passage(socketserver.BaseRequestHandler):
    def handle(self):
        server = self.server
        self.frozen, self.watches_pods = threading.Event(), False
        with server.inward.wrap_socket(self.request, server_side=True) as client, \
                server.outward.wrap_socket(socket.create_connection((HOST, server.plane.port)),
                                           server_hostname=HOST) as upstream:
            server.passages.append(self)
            if not self.relay(client, upstream):
                return
            if server.protocol == "h2":
                client.sendall(GOAWAY)
            server.closing.wait()

    def relay(self, client, upstream):
        """Return true once it is frozen, and false if either end hangs up."""
        held = b""
        while not self.frozen.is_set():
            for end in select.select([client, upstream], [], [], 0.05)[0]:
                end.setblocking(False)
                try:
                    data = end.recv(1 << 16)
                except ssl.SSLWantReadError:
                    continue
                finally:
                    end.setblocking(True)
                if not data:
                    return False
                if end is client:
                    self.watches_pods = b"/pods?watch" in data
                    upstream.sendall(data)
                else:
                    held += data
                    size = whole_frames(held) if self.server.protocol == "h2" else len(held)
                    client.sendall(held[:size])
                    held = held[size:]
        return True


class Freezer(socketserver.ThreadingTCPServer):
    """Speaks TLS with the API server's own certificate, and `protocol`: h2 or http/1.1."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, plane, protocol):
        super().__init__((HOST, 0), Passage)
        self.plane, self.protocol = plane, protocol
        self.passages, self.closing = [], threading.Event()
        self.inward = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.inward.load_cert_chain(plane.certificate, plane.key)
        self.outward = ssl.create_default_context(cafile=plane.certificate)
        for context in (self.inward, self.outward):
            context.set_alpn_protocols([protocol])
        self.fields = {"server": f"https://{HOST}:{self.server_address[1]}"}
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def handle_error(self, request, client_address):
        """Hanging up is what the peers here do."""

    def freeze_watch_of_pods(self):
        """On HTTP/2 every connection gets a GOAWAY first. New ones work. Return how many froze."""
        chosen = [passage for passage in self.passages
                  if self.protocol == "h2" or passage.watches_pods]
        for passage in chosen:
            passage.frozen.set()
        return len(chosen)

    def __exit__(self, *details):
        self.closing.set()
        self.shutdown()
        self.server_close()

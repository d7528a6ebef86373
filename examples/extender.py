#!/usr/bin/env python3
"""A small extender, for tephra or Volcano: python3 extender.py [PORT]

It keeps GPU pods off nodes that are labelled unhealthy, prefers the coolest of the others, admits
only jobs that name a cost centre, and lets no pod be evicted that has yet to save a checkpoint.
"""

import json
import sys
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Document = dict[str, Any]
UNRESOLVABLE = 3  # No eviction would help.


def label(kubernetes_object: Document, name: str) -> str:
    return str(kubernetes_object["metadata"].get("labels", {}).get(f"example.com/{name}", ""))


def predicate(request: Document) -> Document:
    if label(request["node"]["Node"], "gpu-health") == "bad":
        return {"status": "a GPU is unhealthy", "code": UNRESOLVABLE}
    return {}


def prioritize(request: Document) -> Document:
    return {"nodeScore": {node["Name"]: 100 - float(label(node["Node"], "celsius") or 100)
                          for node in request["nodes"] or []}}


def evictable(request: Document) -> Document:
    return {"status": 1, "victims": [task for task in request["evictees"]
                                     if label(task["Pod"], "checkpoint") != "unsaved"]}


def enqueueable(request: Document) -> Document:
    # 0 leaves the decision to the other plugins.
    return {"status": 0 if label(request["job"]["PodGroup"], "cost-centre") else -1}


VERBS: dict[str, Callable[[Document], Document]] = {
    "predicate": predicate,
    "prioritize": prioritize,
    "preemptable": evictable,
    "reclaimable": evictable,
    "jobEnqueueable": enqueueable,
}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        verb = VERBS.get(self.path.rpartition("/")[2])
        body = json.dumps(verb(request) if verb else {}).encode()
        self.send_response(200 if verb else 404)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Say nothing: there is a call for each pod and node."""


class Server(ThreadingHTTPServer):
    request_queue_size = 64  # 16 predicate calls arrive at once.


if __name__ == "__main__":
    server = Server(("127.0.0.1", int(sys.argv[1]) if len(sys.argv) > 1 else 8713), Handler)
    print(f"listening on http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()

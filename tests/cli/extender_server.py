"""A real HTTP extender that notes its calls, and replies as a test tells it to."""

import json
import threading
from collections import namedtuple
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

VERBS = ["onSessionOpen", "onSessionClose", "predicate", "prioritize", "preemptable", "reclaimable",
         "queueOverused", "jobEnqueueable", "jobEnqueued", "jobReady", "allocateFunc",
         "deallocateFunc"]
CONSENT = {"jobReady": {"status": True}, "prioritize": {"nodeScore": {}}}

Call = namedtuple("Call", "verb body headers")
# A body of None hangs up instead.
Raw = namedtuple("Raw", "status body")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        verb = self.path.removeprefix("/hooks/")
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.calls.append(Call(verb, request, self.headers))
        reply = self.server.replies.get(verb, CONSENT.get(verb, {}))
        reply = reply(request) if callable(reply) else reply
        status, body = reply if isinstance(reply, Raw) else (200, json.dumps(reply).encode())
        if body is None or self.server.stopped.is_set():
            self.close_connection = True
            return
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Extender(ThreadingHTTPServer):
    """replies[verb] is a document, a Raw, or a function from the request to either."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.calls, self.replies, self.stopped = [], {}, threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self.stopped.set()
        self.shutdown()
        self.server_close()

    def hang(self, _request):
        self.stopped.wait()

    def bodies(self, verb):
        return [call.body for call in self.calls if call.verb == verb]

    def plugin(self, verbs=VERBS, user="", **arguments):
        """Its entry in a conf."""
        arguments = {"urlPrefix": f"http://{user}127.0.0.1:{self.server_port}/hooks//",
                     "httpTimeout": "50s", **{f"{verb}Verb": verb for verb in verbs}, **arguments}
        return {"name": "extender",
                "arguments": {f"extender.{name}": value for name, value in arguments.items()}}

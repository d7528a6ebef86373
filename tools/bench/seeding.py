"""Putting objects straight into a new etcd, before its API server starts.

That is far quicker than a request for each, and keeps statuses and creation times. The API server
reads JSON from etcd as it does its own encoding, and fills in the defaults.
"""

import base64
import http.client
import json
import uuid
from collections.abc import Sequence
from contextlib import closing

from control_plane import HOST, ControlPlane
from kinds import CUSTOM_KINDS, KINDS, Object, make
from setting import Failure

PUTS_PER_TRANSACTION = 128  # etcd's limit.


def key_of(item: Object) -> str:
    api_version, plural, namespaced = KINDS[item["kind"]]
    steps = ["/registry"]
    if item["kind"] in CUSTOM_KINDS:
        steps.append(api_version.partition("/")[0])
    steps.append("minions" if plural == "nodes" else plural)
    if namespaced:
        steps.append(item["metadata"]["namespace"])
    return "/".join([*steps, item["metadata"]["name"]])


def put_request(item: Object) -> Object:
    metadata = {"uid": str(uuid.uuid4()), "generation": 1, **item["metadata"]}
    texts = {"key": key_of(item), "value": json.dumps({**item, "metadata": metadata})}
    return {"requestPut": {name: base64.b64encode(text.encode()).decode()
                           for name, text in texts.items()}}


def seed(plane: ControlPlane, items: Sequence[Object]) -> None:
    with closing(http.client.HTTPConnection(HOST, plane.etcd_port, timeout=120)) as connection:
        for first in range(0, len(items), PUTS_PER_TRANSACTION):
            puts = [put_request(item) for item in items[first:first + PUTS_PER_TRANSACTION]]
            connection.request("POST", "/v3/kv/txn", json.dumps({"success": puts}))
            response = connection.getresponse()
            text = response.read().decode()
            if response.status != 200:
                raise Failure(f"etcd refused the objects: {text[:400]}")


def seed_identity(plane: ControlPlane, uid: str) -> None:
    """A cluster is known by the UID of this namespace."""
    seed(plane, [make("Namespace", "kube-system", {"uid": uid}, status={"phase": "Active"})])

"""Reading and writing a control plane's objects, as its administrator."""

import json
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from control_plane import ControlPlane
from kinds import KINDS, Object
from waiting import wait_until


def path_of(kind: str, name: str | None = None, namespace: str | None = "default") -> str:
    api_version, plural, namespaced = KINDS[kind]
    path = f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
    path += f"/namespaces/{namespace}" if namespaced and namespace else ""
    return f"{path}/{plural}" + (f"/{name}" if name else "")


def condition(item: Object, kind: str) -> Object:
    """The object's one condition of that type, or {}."""
    conditions: list[Object] = item.get("status", {}).get("conditions") or []
    found = [c for c in conditions if c["type"] == kind]
    assert len(found) <= 1
    return found[0] if found else {}


def is_passing_refusal(status: int, text: bytes) -> bool:
    """Admission reads PriorityClasses from a cache, which may not have a new one yet."""
    return status == 429 or (status == 403 and b"no PriorityClass with name" in text)


class Api:
    def __init__(self, plane: ControlPlane) -> None:
        self.plane = plane
        self.pool = ThreadPoolExecutor(8)

    def call(self, method: str, path: str, body: Object | None = None,
             tolerate: Collection[int] = ()) -> Any:
        """Return the reply, or None if its status is one to tolerate."""
        content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        payload = None if body is None else json.dumps(body)

        def attempt() -> tuple[int, bytes] | None:
            reply = self.plane.request(method, path, payload, content_type)
            return None if is_passing_refusal(*reply) else reply

        status, text = wait_until(attempt, f"{path} not to be throttled or to lack a PriorityClass")
        assert status < 300 or status in tolerate, f"{method} {path}: {text.decode()}"
        return json.loads(text) if status < 300 else None

    # Objects.

    def create_one(self, item: Object) -> None:
        kind, name = item["kind"], item["metadata"]["name"]
        namespace = item["metadata"].get("namespace", "default")
        self.call("POST", path_of(kind, None, namespace), item)
        if "status" in item and kind not in ("Node", "PodGroup"):
            self.patch(kind, name, {"status": item["status"]}, "/status", namespace)

    def create(self, *items: Object | Sequence[Object]) -> None:
        """Each argument is an object, or a list of them to create at once. Statuses are kept."""
        for item in items:
            list(self.pool.map(self.create_one, [item] if isinstance(item, dict) else item))

    def get(self, kind: str, name: str, namespace: str = "default") -> Any:
        return self.call("GET", path_of(kind, name, namespace), tolerate=[404])

    def list(self, kind: str) -> Any:
        return self.call("GET", path_of(kind, None, None))["items"]

    def patch(self, kind: str, name: str, changes: Object, part: str = "",
              namespace: str = "default", tolerate: Collection[int] = ()) -> Any:
        return self.call("PATCH", path_of(kind, name, namespace) + part, changes, tolerate)

    def delete(self, kind: str, name: str | None = None, namespace: str = "default") -> None:
        """Remove one object, or all of the kind, without a grace period."""
        self.call("DELETE", path_of(kind, name, namespace) + "?gracePeriodSeconds=0",
                  tolerate=[404])

    def install(self, definitions: Sequence[Object]) -> None:
        self.create(definitions)
        for item in definitions:
            wait_until(lambda: condition(self.get(item["kind"], item["metadata"]["name"]),
                                         "Established").get("status") == "True")

"""Watching a control plane for pods that get a node."""

import http.client
import json
import threading
import time

from control_plane import ControlPlane

BOUND_PODS = "/api/v1/pods?watch=1&fieldSelector=spec.nodeName%21%3D"
METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"


class Binds(threading.Thread):
    """`times` says when each pod was first seen with a node. It ends with the server."""

    def __init__(self, plane: ControlPlane, after_version: str) -> None:
        super().__init__(daemon=True)
        self.plane, self.cursor = plane, after_version
        self.times: dict[str, float] = {}

    def follow(self) -> None:
        connection = self.plane.connect()
        connection.timeout = None
        connection.request("GET", f"{BOUND_PODS}&resourceVersion={self.cursor}", headers={
            "Authorization": f"Bearer {self.plane.token('admin')}", "Accept": METADATA_ONLY})
        for line in connection.getresponse():
            metadata = json.loads(line).get("object", {}).get("metadata", {})
            # An error has no version, so the next watch starts with all that is bound by then.
            self.cursor = metadata.get("resourceVersion", "")
            if "name" in metadata:
                self.times.setdefault(metadata["name"], time.monotonic())
        connection.close()

    def run(self) -> None:
        try:
            while True:  # The server closes a watch that falls behind a burst.
                self.follow()
        except (OSError, ValueError, http.client.HTTPException):
            return

"""The cluster as a test sees it. The test itself plays the kubelets and the controllers."""

import json
from concurrent.futures import ThreadPoolExecutor

import objects
from waiting import wait_until

WRITING_VERBS = ("create", "update", "patch", "delete")


def path_of(kind, name=None, namespace="default"):
    api_version, plural, namespaced = objects.KINDS[kind]
    path = f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
    path += f"/namespaces/{namespace}" if namespaced and namespace else ""
    return f"{path}/{plural}" + (f"/{name}" if name else "")


def condition(item, kind):
    """The object's one condition of that type, or {}."""
    found = [c for c in item.get("status", {}).get("conditions") or [] if c["type"] == kind]
    assert len(found) <= 1
    return found[0] if found else {}


class Cluster:
    def __init__(self, plane):
        self.plane = plane
        self.pool = ThreadPoolExecutor(8)
        self.audit_offset = 0
        self.audited = []

    def call(self, method, path, body=None, tolerate=()):
        """Return the reply, or None if its status is one to tolerate."""
        content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"

        def attempt():
            status, text = self.plane.request(method, path, body and json.dumps(body), content_type)
            return status != 429 and (status, text)

        status, text = wait_until(attempt, f"{path} not to be throttled")
        assert status < 300 or status in tolerate, f"{method} {path}: {text.decode()}"
        return json.loads(text) if status < 300 else None

    # Objects.

    def create_one(self, item):
        kind, name = item["kind"], item["metadata"]["name"]
        self.call("POST", path_of(kind, None, item["metadata"].get("namespace", "default")), item)
        if "status" in item and kind not in ("Node", "PodGroup"):
            self.patch(kind, name, {"status": item["status"]}, "/status")

    def create(self, *items):
        """Each argument is an object, or a list of them to create at once. Statuses are kept."""
        for item in items:
            list(self.pool.map(self.create_one, item if isinstance(item, list) else [item]))

    def get(self, kind, name, namespace="default"):
        return self.call("GET", path_of(kind, name, namespace), tolerate=[404])

    def list(self, kind):
        return self.call("GET", path_of(kind, None, None))["items"]

    def patch(self, kind, name, changes, part="", namespace="default", tolerate=()):
        return self.call("PATCH", path_of(kind, name, namespace) + part, changes, tolerate)

    def delete(self, kind, name=None, namespace="default"):
        """Remove one object, or all of the kind, without a grace period."""
        self.call("DELETE", path_of(kind, name, namespace) + "?gracePeriodSeconds=0",
                  tolerate=[404])

    def install(self, definitions):
        self.create(definitions)
        for item in definitions:
            wait_until(lambda: condition(self.get(item["kind"], item["metadata"]["name"]),
                                         "Established").get("status") == "True")

    def reset(self):
        """Leave only what every test starts with: the queues root and default."""
        for kind in ("Pod", "PodGroup", "Node", "Queue", "HyperNode", "NodeShard", "Event",
                     "PersistentVolumeClaim", "PersistentVolume", "StorageClass",
                     "PodDisruptionBudget", "ResourceQuota"):
            self.delete(kind)
        for kind in ("Lease", "Event"):
            self.delete(kind, namespace="volcano-system")
        for item in self.list("PriorityClass"):
            if not item["metadata"]["name"].startswith("system-"):
                self.delete("PriorityClass", item["metadata"]["name"])
        self.create([objects.queue("root"), objects.queue("default", parent="root")])

    # Pods and groups.

    def placements(self):
        """Pod name: node name, for the pods that have one."""
        return {pod["metadata"]["name"]: pod["spec"]["nodeName"]
                for pod in self.list("Pod") if "nodeName" in pod["spec"]}

    def wait_bound(self, *names):
        """Return the nodes of these pods."""
        def nodes():
            placements = self.placements()
            return all(name in placements for name in names) and [placements[n] for n in names]
        return wait_until(nodes, f"{names[:5]} to be bound")

    def set_phase(self, phase, *names):
        for name in names:
            self.patch("Pod", name, {"status": {"phase": phase}}, "/status")

    def wait_evicted(self, name):
        wait_until(lambda: "deletionTimestamp" in self.get("Pod", name)["metadata"],
                   f"{name} to be evicted")
        return self.get("Pod", name)

    def status(self, kind, name):
        return self.get(kind, name).get("status", {})

    def wait_phase(self, group, phase):
        wait_until(lambda: self.status("PodGroup", group).get("phase") == phase,
                   f"{group} to be {phase}")

    def events(self, name, reason):
        return [event for event in self.list("Event")
                if event["involvedObject"]["name"] == name and event["reason"] == reason]

    # What the server has been asked.

    def requests(self, user, stage="ResponseComplete"):
        """The audit log's entries for one user."""
        with open(self.plane.audit_log, "rb") as log:
            log.seek(self.audit_offset)
            for line in log:
                if not line.endswith(b"\n"):
                    break
                self.audit_offset += len(line)
                self.audited.append(json.loads(line))
        return [entry for entry in self.audited
                if entry["user"].get("username") == user and entry["stage"] == stage]

    def writes(self, user):
        """Every write that has reached the server, as "VERB RESOURCE NAME"."""
        def describe(verb, target):
            resource = "/".join(filter(None, [target["resource"], target.get("subresource")]))
            return f"{verb} {resource} {target.get('name', '')}".strip()
        return [describe(entry["verb"], entry["objectRef"])
                for entry in self.requests(user, "RequestReceived")
                if entry["verb"] in WRITING_VERBS]

    def forbidden(self, user):
        return [entry["requestURI"] for entry in self.requests(user)
                if entry["responseStatus"]["code"] == 403]

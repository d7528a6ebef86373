"""The cluster as a test sees it. The test itself plays the kubelets and the controllers."""

import json

import objects
from api import Api, condition  # noqa: F401 (for the tests)
from waiting import wait_until

WRITING_VERBS = ("create", "update", "patch", "delete")


class Cluster(Api):
    def __init__(self, plane):
        super().__init__(plane)
        self.audit_offset = 0
        self.audited = []

    def reset(self):
        """Leave only what every test starts with: the queues root and default."""
        for kind in ("Pod", "PodGroup", "Node", "Queue", "HyperNode", "NodeShard", "Event",
                     "PersistentVolumeClaim", "PersistentVolume", "StorageClass",
                     "PodDisruptionBudget", "ResourceQuota", "DeviceClass", "ResourceSlice",
                     "ResourceClaimTemplate", "Numatopology"):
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

    def status(self, kind, name, namespace="default"):
        return self.get(kind, name, namespace).get("status", {})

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

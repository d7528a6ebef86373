"""The kinds of object that an API server is asked about, and their definitions."""

from pathlib import Path
from typing import Any

import yaml

Object = dict[str, Any]

VOLCANO_DEFINITIONS = Path(__file__).resolve().parents[3] / "shared" / "crds"
VOLCANO = "scheduling.volcano.sh/v1beta1"
RBAC = "rbac.authorization.k8s.io/v1"
DRA = "resource.k8s.io/v1"
STORAGE = "storage.k8s.io/v1"

# Kind: API version, plural, and whether it lives in a namespace.
KINDS = {
    "ClusterRole": (RBAC, "clusterroles", False),
    "ClusterRoleBinding": (RBAC, "clusterrolebindings", False),
    "ConfigMap": ("v1", "configmaps", True),
    "CustomResourceDefinition": ("apiextensions.k8s.io/v1", "customresourcedefinitions", False),
    "DeviceClass": (DRA, "deviceclasses", False),
    "Event": ("v1", "events", True),
    "HyperNode": ("topology.volcano.sh/v1alpha1", "hypernodes", False),
    "Lease": ("coordination.k8s.io/v1", "leases", True),
    "Namespace": ("v1", "namespaces", False),
    "Node": ("v1", "nodes", False),
    "NodeShard": ("shard.volcano.sh/v1alpha1", "nodeshards", False),
    "Numatopology": ("nodeinfo.volcano.sh/v1alpha1", "numatopologies", False),
    "PersistentVolume": ("v1", "persistentvolumes", False),
    "PersistentVolumeClaim": ("v1", "persistentvolumeclaims", True),
    "Pod": ("v1", "pods", True),
    "PodDisruptionBudget": ("policy/v1", "poddisruptionbudgets", True),
    "PodGroup": (VOLCANO, "podgroups", True),
    "PriorityClass": ("scheduling.k8s.io/v1", "priorityclasses", False),
    "Queue": (VOLCANO, "queues", False),
    "ResourceClaim": (DRA, "resourceclaims", True),
    "ResourceClaimTemplate": (DRA, "resourceclaimtemplates", True),
    "ResourceQuota": ("v1", "resourcequotas", True),
    "ResourceSlice": (DRA, "resourceslices", False),
    "Service": ("v1", "services", True),
    "StorageClass": (STORAGE, "storageclasses", False),
    "ValidatingWebhookConfiguration":
        ("admissionregistration.k8s.io/v1", "validatingwebhookconfigurations", False),
}
CUSTOM_KINDS = ("PodGroup", "Queue", "HyperNode", "NodeShard", "Numatopology")


def make(kind: str, name: str, metadata: Object | None = None, **fields: object) -> Object:
    return {"apiVersion": KINDS[kind][0], "kind": kind,
            "metadata": {"name": name, **(metadata or {})}, **fields}


def definition(kind: str) -> Object:
    """A CRD that accepts anything."""
    api_version, plural, namespaced = KINDS[kind]
    group, version = api_version.split("/")
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    return make("CustomResourceDefinition", f"{plural}.{group}", spec={
        "group": group,
        "names": {"kind": kind, "plural": plural},
        "scope": "Namespaced" if namespaced else "Cluster",
        "versions": [{
            "name": version, "served": True, "storage": True,
            "schema": {"openAPIV3Schema": schema},
            "subresources": {} if kind == "PodGroup" else {"status": {}},
        }],
    })


def definitions() -> list[Object]:
    """Volcano's own CRDs if they lie beside the checkout, and otherwise ours."""
    found = {kind: definition(kind) for kind in CUSTOM_KINDS}
    for kind in found:
        for path in VOLCANO_DEFINITIONS.glob(f"*_{KINDS[kind][1]}.yaml"):
            found[kind] = next(item for item in yaml.safe_load_all(path.read_text()) if item)
    return list(found.values())

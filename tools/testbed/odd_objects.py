"""Large, deep and odd objects that kube-apiserver accepts from a tenant, drawn from a seed.

Each shape comes in two sizes: the largest that tephra still schedules, and near the largest that
the server stores. A pod's shape is given to two pods. One names its node. The other is in a gang
that can never start, so that every cycle tries it.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from kinds import Object, make

NAMESPACE = "tenant"
GROUP = "odd"
DEVICE_CLASS, DEVICES_PER_NODE = "odd-devices", 8
HOST = "kubernetes.io/hostname"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"

Names = Sequence[str]


@dataclass(frozen=True)
class Shape:
    kind: str
    build: Callable[[Names], Object]  # What to merge into a plain object, from so many names.
    limit: int | None  # The most names with which tephra does not set it aside.
    most: int  # The server stores this many.
    copies: int = 1


@dataclass(frozen=True)
class Case:
    name: str
    objects: list[Object]
    set_aside: bool


def container(name: str = "main", **fields: object) -> Object:
    return {"name": name, "image": "pause", **fields}


def spec(**fields: object) -> Object:
    return {"spec": fields}


def made_up(names: Names) -> dict[str, str]:
    return {f"e.io/{name}": "1" for name in names}


def selector(names: Names) -> Object:
    return {"matchLabels": dict.fromkeys(names, "v")}


def managed_fields(names: Names) -> Object:
    fields: Object = {}
    for _ in names:
        fields = {"f:a": fields}
    return {"metadata": {"managedFields": [{
        "manager": "mine", "operation": "Update", "apiVersion": "v1", "fieldsType": "FieldsV1",
        "fieldsV1": fields}]}}


def node_affinity(terms: list[Object]) -> Object:
    return spec(affinity={"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}})


def not_in(key: str, values: Names) -> Object:
    return {"matchExpressions": [{"key": key, "operator": "NotIn", "values": list(values)}]}


def anywhere(topology_key: str, label_selector: Object) -> Object:
    return {"topologyKey": topology_key, "labelSelector": label_selector, "namespaceSelector": {}}


def device_requests(names: Names, *expressions: str) -> Object:
    selectors = [{"cel": {"expression": expression}} for expression in expressions]
    return spec(devices={"requests": [
        {"name": name, "exactly": {"deviceClassName": DEVICE_CLASS, "selectors": selectors}}
        for name in names]})


SHAPES = {
    "deep-pod": Shape("Pod", managed_fields, None, 300),
    "deep-group": Shape("PodGroup", managed_fields, None, 300),
    "escapes": Shape("Pod", lambda names: spec(containers=[
        container(env=[{"name": "A", "value": "<" * 1000 * len(names)}])]), None, 1450),
    "long-image": Shape("Pod", lambda names: spec(containers=[
        container(image="i" * 1024 * len(names))]), 16, 1400),
    "resource-names": Shape("Pod", lambda names: spec(containers=[
        container(resources={"limits": made_up(names)})]), 32, 20000),
    "containers": Shape("Pod", lambda names: spec(containers=[*map(container, names)]), 256, 8000),
    "sidecars": Shape("Pod", lambda names: spec(initContainers=[
        container(name, resources={"limits": made_up([name])},
                  **({"restartPolicy": "Always"} if index % 2 else {}))
        for index, name in enumerate(names)]), 32, 6000),
    "ports": Shape("Pod", lambda names: spec(containers=[container(ports=[
        {"containerPort": port + 1, "hostPort": port + 1} for port in range(len(names))])]),
        256, 20000),
    "volumes": Shape("Pod", lambda names: spec(volumes=[
        {"name": name, "persistentVolumeClaim": {"claimName": name}} for name in names]),
        256, 8000),
    "labels": Shape("Pod", lambda names: {"metadata": {"labels": dict.fromkeys(names, "v")}},
                    1024, 40000),
    "annotations": Shape("Pod", lambda names: {"metadata": {"annotations": {
        f"volcano.sh/{name}": "" for name in names}}}, 255, 12000),
    "tolerations": Shape("Pod", lambda names: spec(tolerations=[
        {"key": name, "operator": "Exists"} for name in names]), 254, 40000),
    "node-selector": Shape("Pod", lambda names: spec(nodeSelector=dict.fromkeys(names, "v")),
                           128, 40000),
    "node-terms": Shape("Pod", lambda names: node_affinity([not_in(name, ["v"]) for name in names]),
                        128, 20000),
    "node-values": Shape("Pod", lambda names: node_affinity([not_in(HOST, names)]), 16384, 100000),
    "affinity": Shape("Pod", lambda names: spec(affinity={"podAffinity": {REQUIRED: [
        anywhere(HOST, selector([name])) for name in names]}}), 16, 12000),
    "anti-affinity": Shape("Pod", lambda names: spec(affinity={"podAntiAffinity": {REQUIRED: [
        anywhere(name, {}) for name in names]}}), 16, 20000),
    "preferences": Shape("Pod", lambda names: spec(affinity={"podAntiAffinity": {PREFERRED: [
        {"weight": 100, "podAffinityTerm": anywhere(HOST, not_in(name, ["v"]))}
        for name in names]}}), 16, 8000),
    "spread": Shape("Pod", lambda names: spec(topologySpreadConstraints=[
        {"maxSkew": 1, "topologyKey": name, "whenUnsatisfiable": "DoNotSchedule",
         "labelSelector": selector([name])} for name in names]), 16, 5000),
    "huge-pod": Shape("Pod", lambda _: spec(
        containers=[container(resources={"requests": {"cpu": "9e18", "memory": "1e100"}})],
        terminationGracePeriodSeconds=2**63 - 1), None, 1),
    "huge-group": Shape("PodGroup", lambda _: {
        **spec(minMember=2**31 - 1, minResources={"cpu": "1e9", "memory": "9e18"}),
        "status": {"phase": "Inqueue"}}, None, 1),
    "minimum-names": Shape("PodGroup", lambda names: spec(minResources=made_up(names)), 32, 20000),
    "many-minimums": Shape("PodGroup", lambda names: spec(minResources=made_up(names)), None, 32,
                           copies=100),
    "roles": Shape("PodGroup", lambda names: spec(minTaskMember=dict.fromkeys(names, 0)),
                   1024, 40000),
    "sub-groups": Shape("PodGroup", lambda names: spec(subGroupPolicy=[
        {"name": name, "subGroupSize": 1, "matchLabelKeys": [name]} for name in names]), 64, 10000),
    "task-topology": Shape("PodGroup", lambda names: {"metadata": {"annotations": {
        "volcano.sh/task-topology-affinity": ";" * 1024 * len(names)}}}, 16, 250),
    "claim": Shape("PersistentVolumeClaim", lambda names: spec(selector=selector(names)),
                   128, 40000),
    "one-device-too-many": Shape("ResourceClaim", device_requests, None, DEVICES_PER_NODE + 1),
    "device-selectors": Shape("ResourceClaim", lambda names: device_requests(
        names[:4], *(f"!device.driver.matches('^[a-z]{{99}}{name}')" for name in names)), None, 32),
    "service": Shape("Service", lambda names: spec(selector=dict.fromkeys(names, "v")), 128, 40000),
    "many-services": Shape("Service", lambda _: spec(selector={"app": "canary"}), None, 1,
                           copies=300),
    "budget": Shape("PodDisruptionBudget", lambda names: spec(selector=selector(names)),
                    128, 40000),
    "quota": Shape("ResourceQuota", lambda names: {"status": {"hard": {
        f"count/{name}.e.io": "1" for name in names}}}, 1024, 20000),
}

PLAIN_SPECS: dict[str, Object] = {
    "Pod": {"schedulerName": "volcano",
            "containers": [container(resources={"requests": {"cpu": "1m"}})]},
    "PodGroup": {"minMember": 2, "queue": NAMESPACE},
    "PersistentVolumeClaim": {"accessModes": ["ReadWriteOnce"],
                              "resources": {"requests": {"storage": "1Gi"}}},
    "Service": {"clusterIP": "None"},
    "PodDisruptionBudget": {"minAvailable": 1},
    "ResourceClaim": {},
    "ResourceQuota": {},
}
# How a pod comes to depend on an object of that kind.
USES = {
    "PersistentVolumeClaim": spec(volumes=[{"name": "v",
                                            "persistentVolumeClaim": {"claimName": GROUP}}]),
    "ResourceClaim": spec(resourceClaims=[{"name": "c", "resourceClaimName": GROUP}]),
}


def merged(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return {**base, **{key: merged(base.get(key), value) for key, value in changes.items()}}


def plain(kind: str, name: str, *changes: Object) -> Object:
    metadata: Object = {"namespace": NAMESPACE}
    if kind == "Pod":
        metadata["annotations"] = {"scheduling.k8s.io/group-name": GROUP}
    item = make(kind, name, metadata, spec=PLAIN_SPECS[kind])
    for change in changes:
        item = merged(item, change)
    return item


def objects_of(shape: Shape, count: int, node: str, rng: random.Random) -> list[Object]:
    def build() -> Object:
        return shape.build([f"n{number:x}" for number in rng.sample(range(1 << 24), count)])

    first = build()
    too_large = spec(containers=[container(resources={"requests": {"cpu": "1000"}})])
    items = [plain("PodGroup", GROUP, first if shape.kind == "PodGroup" else {}),
             plain("Pod", "odd-w-0", first if shape.kind == "Pod" else USES.get(shape.kind, {})),
             plain("Pod", "odd-w-1", too_large)]
    if shape.kind == "Pod":
        items.append(plain("Pod", "bound", first, spec(nodeName=node),
                           {"metadata": {"annotations": {"scheduling.k8s.io/group-name": "none"}}}))
    elif shape.kind != "PodGroup":
        items.append(plain(shape.kind, GROUP, first))
    return items + [plain(shape.kind, f"copy-{i}", build()) for i in range(1, shape.copies)]


def surroundings() -> list[Object]:
    """The tenant's namespace and queue, which an administrator makes."""
    return [make("Namespace", NAMESPACE),
            make("Queue", NAMESPACE, spec={"weight": 1}, status={"state": "Open"})]


def devices(nodes: Sequence[str]) -> list[Object]:
    """What the claims ask for, which a driver publishes."""
    listed = [{"name": f"d{index}"} for index in range(DEVICES_PER_NODE)]
    return [make("DeviceClass", DEVICE_CLASS, spec={}), *(make("ResourceSlice", node, spec={
        "driver": "example.com", "nodeName": node, "devices": listed,
        "pool": {"name": node, "generation": 1, "resourceSliceCount": 1}}) for node in nodes)]


def cases(seed: int, nodes: Sequence[str], names: Sequence[str] = (*SHAPES,),
          scale: float = 1) -> Iterator[Case]:
    """The seed chooses the order, the sizes, the names and the nodes. `scale` shrinks only what is
    past a limit."""
    rng = random.Random(seed)
    for name in rng.sample(names, len(names)):
        shape = SHAPES[name]
        large = round(shape.most * rng.uniform(0.9, 1) * scale) if shape.limit else shape.most
        for count in (shape.limit, max(large, shape.limit + 3)) if shape.limit else (large,):
            yield Case(f"{name} x {count:,}", objects_of(shape, count, rng.choice(nodes), rng),
                       count > (shape.limit or count) or name == "many-minimums")

"""Deals the jobs of any scenario out to two tenants, and marks every name of the second.

So an answer for the first that has the mark anywhere has leaked a name, in whatever form."""

import copy
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[2]
OWN, MARK = "mine", "zzq"
GROUP_KEY = "scheduling.k8s.io/group-name"
WORKLOADS = {"Pod", "PodGroup", "Job", "Deployment", "StatefulSet", "ReplicaSet"}
# Each tenant gets one of its own.
SUPPORT = {"PersistentVolumeClaim", "ResourceClaim", "ResourceClaimTemplate", "ResourceQuota",
           "PodDisruptionBudget", "Service"}
# Where the name of a pod, a group or one of those may stand.
NAME_FIELDS = {"name", GROUP_KEY, "claimName", "resourceClaimName", "resourceClaimTemplateName"}


def scenarios():
    """But for those that need a server beside them."""
    found = [*ROOT.glob("examples/*.yaml"), *ROOT.glob("tests/journals/scenarios/*.yaml")]
    return sorted(path for path in found if path.stem != "extender")


def marked(value, names, field=None):
    if isinstance(value, dict):
        return {key: marked(item, names, key) for key, item in value.items()}
    if isinstance(value, list):
        return [marked(item, names) for item in value]
    return MARK + value if field in NAME_FIELDS and value in names else value


def objects_in(path):
    """The items of a NodeList, say, have its kind and version."""
    return [{"apiVersion": document["apiVersion"], "kind": document["kind"].removesuffix("List"),
             **item} for document in yaml.safe_load_all(path.read_text()) if document
            for item in document.get("items", [document])]


def split(path, dice):
    items = objects_in(path)
    names = {item["metadata"]["name"] for item in items if item["kind"] in WORKLOADS | SUPPORT}
    foreign, result = {}, []
    for item in items:
        metadata = item["metadata"]
        if item["kind"] in WORKLOADS:
            job = (metadata.get("annotations") or {}).get(GROUP_KEY, metadata["name"])
            sides = [foreign.setdefault(job, dice.random() < 0.5)]
        elif item["kind"] in SUPPORT:
            sides = [False, True]
        else:
            result.append(item)
            continue
        for is_foreign in sides:
            moved = marked(item, names) if is_foreign else copy.deepcopy(item)
            moved["metadata"]["namespace"] = f"{MARK}lab" if is_foreign else OWN
            moved["metadata"].pop("uid", None)
            if is_foreign:
                moved["metadata"]["labels"] = {**(metadata.get("labels") or {}), "team": MARK}
            result.append(moved)
    return result


def questions(decisions, dice):
    """Of every kind, about the first tenant's jobs and pods just after something was decided."""
    yield from ("jobs", "jobs?since=2000-01-01", "incidents?starving-after=1s", "report",
                "usage?by=podgroup,label:team")
    by_event = {(row["type"], row.get("reason")): row
                for row in dice.sample(decisions, len(decisions)) if row.get("namespace") == OWN}
    for row in by_event.values():
        yield f"jobs?at={row['time']}"
        pod = [f"pod/{row['name']}"] if row["name"] != row["podgroup"] else []
        for subject in (f"podgroup/{row['podgroup']}", *pod):
            yield f"explain?operand={subject}"
            yield f"explain?operand={subject}&at={row['time']}"

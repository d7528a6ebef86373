"""A small journal with everything in it: evictions, checkpoints and pruned history."""

VOLCANO = "scheduling.volcano.sh/v1beta1"
CONF = """
actions: enqueue, allocate, preempt, backfill
tiers:
- plugins: [{name: priority}, {name: gang, enablePreemptable: false}]
- plugins: [{name: predicates}, {name: proportion}, {name: nodeorder}]
"""
GANGS = 48


def thing(api_version, kind, name, annotations=None, **rest):
    return {"apiVersion": api_version, "kind": kind,
            "metadata": {"name": name, "annotations": annotations or {}}, **rest}


def gang(number):
    """One arrives every 15 s and runs for 50 s, and three fill the cluster."""
    name = f"gang-{number}"
    life = {"tephra.sim/at": f"{15 * number}s", "tephra.sim/delete-at": f"{15 * number + 100}s"}
    priority = {"priorityClassName": "urgent"} if number % 4 == 3 else {}
    spec = {"schedulerName": "volcano", "terminationGracePeriodSeconds": 1, **priority,
            "containers": [{"name": "c", "image": "i", "resources": {"requests": {"cpu": "2"}}}]}
    notes = {**life, "scheduling.k8s.io/group-name": name, "tephra.sim/run-for": "50s"}
    return [thing(VOLCANO, "PodGroup", name, life, spec={"minMember": 2, **priority}),
            *(thing("v1", "Pod", f"{name}-{index}", notes, spec=spec) for index in range(2))]


def simulate_into(tephra, write, journal, retain):
    """Checkpoints are spaced by `retain`, and what is older is pruned."""
    room = {"allocatable": {"cpu": "4", "memory": "8Gi", "pods": "99"}}
    scenario = write("scenario.json", [
        thing("v1", "ConfigMap", "conf", data={"volcano-scheduler.conf": CONF}),
        thing("scheduling.k8s.io/v1", "PriorityClass", "urgent", value=100),
        *(thing("v1", "Node", f"node-{number}", status=room) for number in range(3)),
        *(item for number in range(GANGS) for item in gang(number))])
    tephra("simulate", scenario, "--journal", journal, "--journal-retain", retain, "--until", "14m")
    return tephra.folder / journal

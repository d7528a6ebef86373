"""Builders for the objects that the tests create."""

from kinds import make

# What Volcano's chart grants its scheduler, of the resources that tephra uses.
READ = "list watch"
CHART_RIGHTS = {
    "": {
        "events": f"{READ} create update patch",
        "pods": f"{READ} get patch delete",
        "pods/status": "update",
        "pods/binding": "create",
        "persistentvolumeclaims persistentvolumes": f"{READ} update",
        "configmaps namespaces services replicationcontrollers": f"{READ} get",
        "resourcequotas": READ,
        "nodes": f"{READ} get update patch",
    },
    "apps": {"replicasets statefulsets": f"{READ} get"},
    "coordination.k8s.io": {"leases": "get create update watch"},
    "nodeinfo.volcano.sh": {"numatopologies": f"{READ} get"},
    "policy": {"poddisruptionbudgets": READ},
    "resource.k8s.io": {
        "resourceclaims": f"{READ} get update patch",
        "resourceclaims/status": "update",
        "deviceclasses resourceslices": f"{READ} get",
    },
    "scheduling.k8s.io": {"priorityclasses": f"{READ} get"},
    "scheduling.volcano.sh": {
        "queues": f"{READ} get create delete update",
        "queues/status": "update",
        "podgroups": f"{READ} update",
    },
    "shard.volcano.sh": {"nodeshards": f"{READ} get", "nodeshards/status": "update"},
    "storage.k8s.io": {
        "storageclasses csinodes csidrivers csistoragecapacities volumeattachments": READ,
    },
    "topology.volcano.sh": {"hypernodes": f"{READ} get"},
}


def role(group, read_only=False, without=()):
    """The chart's rights, or a part of them, for a group of users."""
    rules = []
    for api_group, rights in CHART_RIGHTS.items():
        for resources, verbs in rights.items():
            allowed = [verb for verb in verbs.split() if not read_only or verb in f"{READ} get"]
            kept = [resource for resource in resources.split() if resource not in without]
            if allowed and kept:
                rules.append({"apiGroups": [api_group], "resources": kept, "verbs": allowed})
    return [
        make("ClusterRole", group, rules=rules),
        make("ClusterRoleBinding", group, subjects=[{"kind": "Group", "name": group}],
             roleRef={"kind": "ClusterRole", "name": group}),
    ]


def node(name, cpu=4, labels=None):
    room = {"cpu": str(cpu), "memory": "64Gi", "pods": "2000"}
    return make("Node", name, {"labels": {"kubernetes.io/hostname": name, **(labels or {})}},
                status={"capacity": room, "allocatable": room,
                        "conditions": [{"type": "Ready", "status": "True"}]})


def queue(name, metadata=None, **spec):
    return make("Queue", name, metadata, spec={"weight": 1, "reclaimable": True, **spec},
                status={"state": "Open", "allocated": {}})


def priority_class(name, value):
    return make("PriorityClass", name, value=value)


def pod(name, group=None, cpu=1, **spec):
    annotations = {"scheduling.k8s.io/group-name": group} if group else {}
    container = {"name": "main", "image": "pause", "resources": {"requests": {"cpu": str(cpu)}}}
    return make("Pod", name, {"annotations": annotations},
                spec={"schedulerName": "volcano", "containers": [container], **spec})


def gang(name, size=1, cpu=1, minimum=None, queue="default", priority=None, **pod_spec):
    """A PodGroup and its pods, NAME-0 and so on. `priority` names a class."""
    ranking = {"priorityClassName": priority} if priority else {}
    group = make("PodGroup", name, spec={"minMember": minimum or size, "queue": queue, **ranking})
    return [group, *(pod(f"{name}-{i}", name, cpu, **ranking, **pod_spec) for i in range(size))]


def device_class(name, expression, **spec):
    return make("DeviceClass", name, spec={"selectors": [{"cel": {"expression": expression}}],
                                           **spec})


def conf(actions="enqueue, allocate, backfill", plugins=("priority", "gang", "predicates")):
    """A scheduler conf with one tier. A plugin is a name, or YAML in flow style."""
    entries = (plugin if "{" in plugin else f"{{name: {plugin}}}" for plugin in plugins)
    return f'actions: "{actions}"\ntiers:\n- plugins:\n' + "".join(f"  - {e}\n" for e in entries)

"""Scenarios for the tests of the commands that read a journal."""

START = "2026-01-01T00:00:00Z"
VOLCANO = "scheduling.volcano.sh/v1beta1"


def at(clock):
    return f"2026-01-01T{clock}Z"


def make(kind, name, api="v1", namespace=None, timing=None, **fields):
    metadata = {"name": name, **({"namespace": namespace} if namespace else {})}
    metadata["annotations"] = {f"tephra.sim/{key}": value for key, value in (timing or {}).items()
                               if value}
    return {"apiVersion": api, "kind": kind, "metadata": metadata, **fields}


def conf_text(actions="enqueue, allocate", scorer="nodeorder"):
    return (f"actions: {actions}\ntiers:\n- plugins: [{{name: priority}}, {{name: gang}}]\n"
            f"- plugins: [{{name: predicates}}, {{name: proportion}}, {{name: {scorer}}}]\n")


def conf(**choices):
    return make("ConfigMap", "conf", data={"volcano-scheduler.conf": conf_text(**choices)})


def node(name, cpu=8, gpus=4, arrives=None):
    room = {"cpu": str(cpu), "memory": "256Gi", "nvidia.com/gpu": str(gpus), "pods": "5000"}
    return make("Node", name, timing={"at": arrives}, status={"allocatable": room})


def queue(name, **spec):
    return make("Queue", name, VOLCANO, spec={"weight": 1, **spec})


def job(name, size=1, cpu=1, gpus=0, queue="default", namespace="ml", arrives=None, runs=None,
        priority=None, minimum=None):
    """A PodGroup and its pods. Each asks for 2Gi a core."""
    ranking = {"priorityClassName": priority} if priority else {}
    requests = {"cpu": str(cpu), "memory": f"{2 * cpu}Gi"}
    limits = {"nvidia.com/gpu": str(gpus)} if gpus else {}
    objects = [make("PodGroup", name, VOLCANO, namespace, {"at": arrives},
                    spec={"minMember": minimum or size, "queue": queue, **ranking})]
    for index in range(size):
        container = {"name": "main", "image": "trainer",
                     "resources": {"requests": requests, "limits": limits}}
        pod = make("Pod", f"{name}-w-{index}", "v1", namespace, {"at": arrives, "run-for": runs},
                   spec={"schedulerName": "volcano", "containers": [container], **ranking})
        pod["metadata"]["annotations"]["scheduling.k8s.io/group-name"] = name
        objects.append(pod)
    return objects


def volcano_job(name, replicas=1, minimum=None, each=None, queue="default", namespace="ml",
                arrives=None, runs=None, restarts=False, labels=None, priority=None):
    """A Volcano Job, whose pods are made only once it is admitted. `each` is what they ask for
    beside a core."""
    resources = {"requests": {"cpu": "1", **(each or {})}, "limits": each or {}}
    template = {"spec": {"containers": [{"name": "c", "image": "x", "resources": resources}]}}
    spec = {"queue": queue, "minAvailable": minimum or replicas, "maxRetry": 1000,
            "tasks": [{"name": "w", "replicas": replicas, "minAvailable": minimum or replicas,
                       "template": template}],
            "policies": [{"event": "PodEvicted", "action": "RestartJob"}] if restarts else [],
            **({"priorityClassName": priority} if priority else {})}
    made = make("Job", name, "batch.volcano.sh/v1alpha1", namespace,
                {"at": arrives, "run-for": runs}, spec=spec)
    made["metadata"]["labels"] = labels or {}
    return made


def sharing_conf(shares="capacity", actions="enqueue, allocate, backfill, reclaim"):
    text = (f"actions: {actions}\ntiers:\n"
            "- plugins: [{name: priority}, {name: gang, enablePreemptable: false}]\n"
            f"- plugins: [{{name: predicates}}, {{name: {shares}}}, {{name: binpack}}]\n")
    return make("ConfigMap", "conf", data={"volcano-scheduler.conf": text})


def two_teams(reclaimable=True):
    """Queues qa and qb each deserve half of one node with 8 GPUs."""
    half = {"cpu": "32", "nvidia.com/gpu": "4"}
    return [sharing_conf(), node("gpu-1", cpu=64, gpus=8),
            queue("qa", deserved=half, reclaimable=reclaimable), queue("qb", deserved=half)]


def restarted_job():
    """a/train holds all 8 GPUs, until at 10:00 one is reclaimed for b/one, which restarts it."""
    one_gpu = {"nvidia.com/gpu": "1"}
    return [*two_teams(),
            volcano_job("train", 8, 4, one_gpu, "qa", "a", restarts=True, labels={"team": "red"}),
            volcano_job("one", each=one_gpu, queue="qb", namespace="b", arrives="10h", runs="1h",
                        labels={"team": "blue"})]


def morning():
    """On 8 cores: first runs from 0:00 to 1:00, second waits from 0:10 and runs from 1:00 to 3:00,
    and third runs from 2:00 to 2:30."""
    return [conf(), node("worker"), queue("research"), queue("serving"),
            *job("first", size=2, cpu=3, gpus=1, queue="research", runs="1h"),
            *job("second", cpu=4, gpus=2, queue="research", arrives="10m", runs="2h"),
            *job("third", cpu=2, queue="serving", namespace="web", arrives="2h", runs="30m")]


def preemption():
    """cheap runs from 0:00 until it is evicted at 2:00, and goes 30 s later; urgent then runs for
    an hour."""
    classes = [make("PriorityClass", name, "scheduling.k8s.io/v1", value=value)
               for name, value in (("low", 1), ("high", 1000))]
    cheap = job("cheap", size=2, cpu=4, gpus=1, priority="low", minimum=1, runs="5h")
    return [conf(actions="enqueue, allocate, preempt"), node("worker"), *classes, *cheap,
            *job("urgent", cpu=4, priority="high", arrives="2h", runs="1h")]


def record(tephra, write, objects, *words, name="journal", start=START):
    """Simulate the objects, and return the journal's folder."""
    tephra("simulate", write(f"{name}.json", objects), "--journal", name, "--start", start, *words)
    return name


def binds(rows):
    return [(row["time"], row["name"], row["node"]) for row in rows if row["type"] == "bind"]

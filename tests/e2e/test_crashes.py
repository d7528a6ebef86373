"""SIGKILL at random moments, under a load of gangs with preemption.

A few kills by default; TEPHRA_FULL=1 makes it 100. TEPHRA_SEED picks other jobs and moments.
"""

import os
import random
import time
from collections import Counter, defaultdict

from objects import conf, gang, node, priority_class
from waiting import wait_until

KILLS = 100 if os.environ.get("TEPHRA_FULL") == "1" else 6
NODES = 4
NODE_CPUS = 8
# The last two make the time within which a write commits 2 s, and so the wait after a crash.
FLAGS = ["--kube-api-qps=100", "--kube-api-burst=1", "--leader-elect-lease-duration=12s",
         "--leader-elect-renew-deadline=10s"]
CONF = conf("enqueue, allocate, preempt", ["priority", "gang", "predicates"])


def job_of(pod):
    return pod["metadata"]["annotations"]["scheduling.k8s.io/group-name"]


class World:
    """Submits jobs and plays their kubelets, checking each state that it sees."""

    def __init__(self, cluster, chance):
        self.cluster, self.chance = cluster, chance
        self.minimums = {}
        self.live = {True: [], False: []}  # By whether they are urgent.
        self.nodes = {}  # Pod UID: the node that it was seen on.
        self.evicted = set()

    def submit(self, urgent):
        """An urgent gang needs all its pods. Any other needs three, and the rest are victims."""
        name = f"job{len(self.minimums)}"
        size = self.chance.randint(4, 7) if urgent else self.chance.randint(10, 14)
        self.minimums[name] = size if urgent else 3
        self.live[urgent].append(name)
        self.cluster.create(gang(name, size, minimum=self.minimums[name],
                                 priority="high" if urgent else None))

    def finish(self, urgent):
        name = self.live[urgent].pop(0)
        self.cluster.delete("PodGroup", name)
        list(self.cluster.pool.map(
            lambda pod: self.cluster.delete("Pod", pod["metadata"]["name"]),
            [pod for pod in self.cluster.list("Pod") if job_of(pod) == name]))

    def turn_over(self):
        """Room that urgent gangs leave is filled by the others, so the next must preempt."""
        if self.chance.random() < 0.3:
            self.finish(urgent=False)
            self.submit(urgent=False)
        if len(self.live[True]) > self.chance.randint(0, 1):
            self.finish(urgent=True)
        else:
            self.submit(urgent=True)

    def tend(self, pod):
        if "deletionTimestamp" in pod["metadata"]:
            self.evicted.add(pod["metadata"]["uid"])
            self.cluster.delete("Pod", pod["metadata"]["name"])
        elif pod["status"]["phase"] == "Pending":
            self.cluster.set_phase("Running", pod["metadata"]["name"])

    def step(self):
        """Return the gangs that have some of their minimum bound, but not all."""
        bound = [pod for pod in self.cluster.list("Pod") if "nodeName" in pod["spec"]]
        assert max(Counter(pod["spec"]["nodeName"] for pod in bound).values(),
                   default=0) <= NODE_CPUS, "a node is overbooked"
        self.nodes.update((pod["metadata"]["uid"], pod["spec"]["nodeName"]) for pod in bound)
        list(self.cluster.pool.map(self.tend, bound))
        return [job for job, count in Counter(map(job_of, bound)).items()
                if count < self.minimums[job]]


def test_sigkill_at_random_moments_breaks_no_promise(cluster, start, tephra):
    chance = random.Random(os.environ.get("TEPHRA_SEED", "1"))
    world = World(cluster, chance)
    cluster.create([node(f"n{i}", NODE_CPUS) for i in range(NODES)], priority_class("high", 100))
    for _ in range(5):
        world.submit(urgent=False)
    scheduler = start(conf=CONF)
    wait_until(lambda: not world.step() and len(world.nodes) == NODES * NODE_CPUS, "a full cluster")
    scheduler.kill()
    users, cut = [scheduler.user], 0
    for _ in range(KILLS):
        world.turn_over()
        scheduler = start(*FLAGS, conf=CONF)
        users.append(scheduler.user)
        if chance.random() < 0.9:
            scheduler.wait_log("the journal has caught up")
        moment = time.monotonic() + chance.random() * 0.4
        while time.monotonic() < moment - 0.1:
            world.step()
        time.sleep(max(moment - time.monotonic(), 0))
        scheduler.kill()
        cut += bool(world.step())

    scheduler = start(*FLAGS, conf=CONF)
    scheduler.wait_log("the journal has caught up")
    wait_until(lambda: not world.step() and not scheduler.metric("tephra_open_intents")
               and scheduler.metric("tephra_cycles_total"), "every gang to be whole")
    scheduler.stop()
    world.step()
    tephra("journal", "verify", "--journal", scheduler.journal)
    tephra("replay", "--journal", scheduler.journal)

    rows = defaultdict(list)
    for row in tephra.decisions(scheduler.journal):
        rows[row["type"]].append(row)
    assert set(world.nodes.items()) <= {(row["uid"], row["node"]) for row in rows["bind"]}
    assert world.evicted <= {row["uid"] for row in rows["evict"]}
    for kind, request in (("bind", "create pods/binding"), ("evict", "delete pods")):
        sent = {write.split()[-1] for user in [*users, scheduler.user]
                for write in cluster.writes(user) if write.startswith(request)}
        assert sent <= {row["name"] for row in rows[kind]}, "a request has no record"
        assert "pending" not in {row["outcome"] for row in rows[kind]}
    deletions = Counter(entry["objectRef"]["name"] for user in [*users, scheduler.user]
                        for entry in cluster.requests(user)
                        if entry["verb"] == "delete" and entry["responseStatus"]["code"] == 200)
    assert max(deletions.values(), default=1) == 1, "an eviction was repeated"
    print(f"{KILLS} kills, {cut} with a gang cut in half; {len(world.nodes)} pods bound, "
          f"{len(world.evicted)} evicted")
    assert KILLS < 100 or (cut and world.evicted), "the kills have missed their aim"

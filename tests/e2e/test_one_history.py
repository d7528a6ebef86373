"""One job's story, across a failover and a roll-back to another scheduler."""

import json
import time

from api import path_of
from objects import gang, node, queue
from test_election import QUICK, WON, rewrite_lease
from waiting import wait_until


def test_one_job_across_a_failover_and_a_roll_back(cluster, start, tephra):
    def explain(*schedulers):
        journals = [word for each in schedulers for word in ("--journal", each.journal)]
        done = tephra("explain", "job/train", *journals, "-o", "json", status=None)
        return json.loads(done.stdout or "{}")

    def advice(*schedulers):
        return [remedy["message"] for remedy in
                explain(*schedulers).get("wait", {}).get("remedies", [])]

    def set_quota(cpu):
        cluster.patch("Queue", "team", {"spec": {"capability": {"cpu": cpu}}})

    cluster.create(node("a", cpu=16), queue("team", capability={"cpu": "2"}))
    first = start(*QUICK, journal="first")
    first.wait_log(WON)
    second = start(*QUICK, journal="second").wait_ready()
    cluster.create(gang("train", size=2, cpu=4, queue="team"))
    wait_until(lambda: advice(first) == ["raising the capability of queue team from 2 to 8 cpu"])
    began = time.time()

    # A standby does not know why, and says so. A quiet leader's wait goes on growing.
    standby = wait_until(lambda: (found := explain(second)).get("state") == "waiting" and found)
    assert standby["wait"]["reason"] == "not-recorded"
    assert [gap["cause"] for gap in standby["gaps"]] == ["not-leading"]
    wait_until(lambda: explain(first)["waited_ms"] > 2000)

    first.kill()
    set_quota("4")
    second.wait_log(WON)
    wait_until(lambda: advice(first, second) == [
        "raising the capability of queue team from 4 to 8 cpu"])
    waited = time.time() - began
    whole = explain(second, first)
    assert whole["waited_ms"] >= 1000 * waited and "gaps" not in whole
    assert explain(second)["waited_ms"] >= 1000 * (waited - 1)

    # The roll-back: another scheduler holds the Lease, and binds the job.
    second.stop()
    rewrite_lease(cluster, holderIdentity="volcano", leaseDurationSeconds=600)
    for name in "train-0", "train-1":
        cluster.call("POST", path_of("Pod", name) + "/binding",
                     {"metadata": {"name": name}, "target": {"name": "a"}})
    rewrite_lease(cluster, holderIdentity="")
    again = start(*QUICK, journal="first")
    after = wait_until(lambda: (found := explain(again, second))["state"] == "started" and found)
    events = [row["event"] for row in after["timeline"]]
    assert (events.count("created"), events.count("placed"), events.count("bound")) == (1, 1, 0)
    assert [gap["cause"] for gap in after["gaps"]] == ["unrecorded"]
    bill = tephra.json("usage", "--journal", again.journal, "--journal", second.journal)
    assert bill["incomplete"] and bill["gaps"] == after["gaps"]

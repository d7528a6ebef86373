"""A shadow, beside a scheduler that the test plays."""

import objects
from api import path_of
from waiting import wait_until


def test_compare_classifies_every_bind_of_another_scheduler(cluster, start, tephra):
    cluster.create([objects.node("a"), objects.node("b")], objects.gang("job", size=3))
    conf = objects.conf(plugins=("gang", "predicates", "binpack"))
    shadow = start("--dry-run", conf=conf, group="readers").wait_ready()
    for index, node in enumerate("bba"):
        cluster.call("POST", path_of("Pod", f"job-{index}") + "/binding",
                     {"metadata": {"name": f"job-{index}"}, "target": {"name": node}})

    def compared():
        result = tephra.json("compare", "--all", "--journal", shadow.journal)
        return result["binds"]["total"] == 3 and result["acts"]

    assert [(act["type"], act["class"]) for act in wait_until(compared)] == [
        ("admission", "agreed"), ("bind", "tied"), ("bind", "agreed"), ("bind", "differed")]
    assert cluster.writes(shadow.user) == []

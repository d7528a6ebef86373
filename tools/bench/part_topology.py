"""Gangs with a hard limit in a three-tier network, against the same gangs without one."""

from collections.abc import Iterator

from kinds import Object
from manifests import conf, hypernode, job, write_scenario
from measures import Measure, Reference, within_times
from offline import placements, simulate, simulate_median
from setting import Failure, Setting, say
from workloads import (ACTIONS, FIRST_TIER, SECOND_TIER, SMALL_POD, node_name, plain_cluster,
                       scaled)

NODES, GANGS, GANG_SIZE = 5000, 100, 64
NODES_PER_RACK, RACKS_PER_SPINE = 25, 10
HIGHEST_TIER = 2


def tree(node_count: int) -> Iterator[Object]:
    below = [node_name(index) for index in range(node_count)]
    for tier, width in enumerate((NODES_PER_RACK, RACKS_PER_SPINE, node_count), start=1):
        level = [hypernode(f"tier{tier}-{first // width:03}", tier, below[first:first + width])
                 for first in range(0, len(below), width)]
        yield from level
        below = [item["metadata"]["name"] for item in level]


def workload(scale: float, with_topology: bool) -> Iterator[Object]:
    plugins, limit = [], {}
    if with_topology:
        plugins = ["network-topology-aware"]
        limit = {"networkTopology": {"mode": "hard", "highestTierAllowed": HIGHEST_TIER}}
        yield from tree(scaled(NODES, scale))
    yield conf(ACTIONS, FIRST_TIER, SECOND_TIER + plugins)
    yield from plain_cluster(scaled(NODES, scale))
    for index in range(scaled(GANGS, scale)):
        yield from job(f"j{index:05}", GANG_SIZE, SMALL_POD, group_spec=limit)


def check_limit(nodes: dict[str, str]) -> None:
    spines: dict[str, int] = {}
    for pod, node in nodes.items():
        gang, spine = pod.partition("-")[0], int(node[1:]) // (NODES_PER_RACK * RACKS_PER_SPINE)
        if spines.setdefault(gang, spine) != spine:
            raise Failure(f"the gang {gang} spans more than tier {HIGHEST_TIER}")


def cycle_seconds(setting: Setting, with_topology: bool) -> float:
    say(f"simulating gangs {'with' if with_topology else 'without'} topology")
    scenario = write_scenario(setting.folder / "scenario.yaml",
                              workload(setting.scale, with_topology))
    summary = simulate_median(setting, "decide_seconds", scenario, "--cycles", 1)
    if summary["bound"] != (pod_count := scaled(GANGS, setting.scale) * GANG_SIZE):
        raise Failure(f"only {summary['bound']:,} of {pod_count:,} pods were bound")
    if with_topology:
        simulate(setting.tephra, scenario, "--cycles", 1, "--journal", setting.folder / "journal")
        check_limit(placements(setting, setting.folder / "journal"))
    return float(summary["decide_seconds"])


def measure(setting: Setting) -> Iterator[Measure]:
    plain = Reference("without", cycle_seconds(setting, with_topology=False))
    yield Measure("First cycle with a hard limit", "s", cycle_seconds(setting, with_topology=True),
                  within_times(5), plain,
                  f"all {scaled(GANGS, setting.scale):,} gangs bound, each within one spine")

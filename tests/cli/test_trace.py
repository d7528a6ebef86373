"""Alibaba's GPU cluster trace, all at once."""

import json
import subprocess
from collections import Counter, defaultdict

import pytest


def amounts(resources):
    """The trace writes each resource in one unit: millicores, Mi, or a count."""
    return Counter({name: int(amount.rstrip("mMi")) for name, amount in resources.items()})


def test_no_node_is_overbooked(tephra, write, root):
    workload = root.parent / "shared" / "tools" / "workload"
    if not workload.exists():
        pytest.skip("the trace is in ../shared")
    text = subprocess.run([workload, "openb"], check=True, capture_output=True, text=True).stdout
    objects = [json.loads(line) for line in text.splitlines() if line.startswith("{")]
    named = {(item["kind"], item["metadata"]["name"]): item for item in objects}
    tephra("simulate", write("openb.yaml", text), "--journal", "journal", timeout=600)

    used = defaultdict(Counter)
    binds = tephra.decisions("journal", "--type", "bind")
    for bind in binds:
        container = named["Pod", bind["name"]]["spec"]["containers"][0]
        used[bind["node"]] += amounts(container["resources"]["requests"]) + Counter(pods=1)
    assert len({bind["name"] for bind in binds}) == len(binds) > 6000
    for node, total in used.items():
        assert total <= amounts(named["Node", node]["status"]["allocatable"]), node

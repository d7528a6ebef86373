"""The conf's metrics source, samples in a scenario, and what `compare` refuses."""

import pytest


@pytest.mark.parametrize("metrics, complaint", [
    ("{type: elasticsearch}", "needs an address"),
    ("{type: promethues}", 'did you mean "prometheus"?'),
    ("{type: 7}", 'unknown metrics type "7"'),
    ("{type: [prometheus]}", "must be a string"),
    ("{type: prometheus}", "needs an address"),
    ("{type: prometheus, address: 'file:///x'}", "needs an address"),
])
def test_a_source_that_cannot_be_polled_is_refused_by_name(tephra, write, metrics, complaint):
    path = write("conf.yaml", f"actions: allocate\nmetrics: {metrics}\n")
    done = tephra("conf", "check", path, status=1)
    assert "conf.yaml:2" in done.stdout + done.stderr and complaint in done.stdout + done.stderr


def test_samples_in_a_scenario_move_pods_off_a_hot_node(tephra, root):
    tephra("simulate", root / "examples" / "node-load.yaml", "--journal", "run")
    moves = [(row["type"], row["node"]) for row in tephra.decisions("run")
             if row["type"] in ("bind", "evict")]
    assert moves == [("bind", "node-a")] * 3 + [("evict", "node-a"), ("bind", "node-b")]
    tephra("replay", "--journal", "run")


def test_compare_refuses_a_journal_that_is_not_a_shadows(tephra, root):
    tephra("simulate", root / "examples" / "node-load.yaml", "--journal", "run")
    done = tephra("compare", "--journal", "run", status=2)
    assert "not a shadow journal" in done.stderr and not done.stdout

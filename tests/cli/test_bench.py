"""The parts of the benchmark that need no server, at a tiny scale. No time is judged."""

import json
import os
import subprocess

import pytest


@pytest.fixture
def bench(tephra, root, tmp_path):
    def run(*words):
        return subprocess.run([root / "tools/bench/run", "--tephra", tephra.program, "--json",
                               tmp_path / "bench.json", *words], capture_output=True, text=True,
                              env={**os.environ, "TMPDIR": str(tmp_path)})
    return run


def test_the_table_and_the_file_hold_each_measure(bench, tmp_path):
    done = bench("--scale", "0.01", "cycle:gangs", "settled", "scale:gangs", "topology",
                 "services", "reading")
    assert done.returncode == 0, done.stderr
    measures = json.loads((tmp_path / "bench.json").read_text())["measures"]
    parts = ["cycle:gangs", "settled", "scale:gangs", "scale:gangs", "topology", *["services"] * 3,
             "reading"]
    assert [measure["part"] for measure in measures] == parts
    assert [line.split()[1] for line in done.stdout.splitlines()[4:]] == parts
    cycle, _, _, memory, *_ = measures
    assert (cycle["note"], cycle["ratio"], cycle["met"]) == ("100 bound, 0 evicted", None, None)
    assert memory["ratio"] == memory["value"] / memory["against"]["value"]
    assert memory["met"] == (memory["ratio"] <= 11)


def test_an_earlier_build_is_the_reference_where_it_is_given(bench, tephra, tmp_path):
    done = bench("--scale", "0.01", "--before", tephra.program, "reading", "cliffs:pinned",
                 "explain")
    assert done.returncode == 0, done.stderr
    measures = json.loads((tmp_path / "bench.json").read_text())["measures"]
    assert [measure["against"]["name"] for measure in measures] == [
        "the earlier build", "4 nodes", "4 nodes", *["the earlier build"] * 3]


def test_gangs_that_are_not_all_bound_give_no_figure(bench):
    done = bench("--scale", "0.0002", "topology")
    assert done.returncode == 1
    assert "only 0 of 64 pods were bound" in done.stderr
    assert "| topology | failed |" in done.stdout


def test_an_unknown_part_is_refused_by_name(bench):
    done = bench("cycle:nothing")
    assert done.returncode == 2
    assert "cycle:nothing is none of cycle:gangs" in done.stderr

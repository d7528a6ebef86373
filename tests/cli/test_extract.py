"""tephra journal extract"""

import pytest
import yaml
from histories import at, binds, conf, conf_text, job, make, morning, node, preemption, record


def scenario_of(tephra, journal, *words):
    return tephra("journal", "extract", "--journal", journal, "--scenario", *words).stdout


def rerun(tephra, scenario, *words):
    tephra("simulate", "-", "--journal", "again", "--until", "9h", *words, input=scenario)
    return tephra.decisions("again")


def test_an_extract_replays_by_itself_and_has_the_ranges_rows(tephra, write):
    journal = record(tephra, write, morning(), "--journal-retain", "4h")
    span = ("--since", at("02:00:00"), "--until", at("02:00:01"))
    result = tephra.json("journal", "extract", "--journal", journal, "--out", "part", *span)
    assert result["first_seq"] > 1
    tephra("journal", "verify", "--journal", "part")
    assert tephra.json("replay", "--journal", "part")["decisions"] > 0
    assert tephra.decisions("part", *span) == tephra.decisions(journal, *span)
    tephra("journal", "extract", "--journal", journal, "--out", "part", status=2)


@pytest.mark.parametrize("since", ["00:00:00", "00:05:00", "00:30:00", "01:30:00"])
def test_a_scenario_runs_as_history_did(tephra, write, since):
    journal = record(tephra, write, morning(), "--until", "4h")
    rows = rerun(tephra, scenario_of(tephra, journal, "--since", at(since)))
    assert binds(rows) == binds(tephra.decisions(journal, "--since", at(since)))


def test_a_scenario_leaves_the_decisions_to_another_conf(tephra, write):
    journal = record(tephra, write, preemption(), "--until", "6h")
    write("gentle.conf", conf_text())
    rows = rerun(tephra, scenario_of(tephra, journal), "--scheduler-conf", "gentle.conf")
    assert not any(row["type"] == "evict" for row in rows)
    assert [name for _, name, _ in binds(rows)] == ["cheap-w-0", "cheap-w-1", "urgent-w-0"]


def test_an_eviction_happens_again_under_the_same_conf(tephra, write):
    journal = record(tephra, write, preemption(), "--until", "6h")
    rows = rerun(tephra, scenario_of(tephra, journal))
    assert [row["time"] for row in rows if row["type"] == "evict"] == [at("02:00:00")]
    assert binds(rows) == binds(tephra.decisions(journal))


def test_a_replaced_pod_is_one_pod_with_the_replacements_run_time(tephra, write):
    again = job("cheap", size=2, cpu=4, gpus=1, priority="low", arrives="2h1m", runs="4h")[2]
    journal = record(tephra, write, [*preemption(), again], "--until", "8h")
    assert [row["name"] for row in tephra.decisions(journal, "--type", "evict")] == ["cheap-w-1"]
    assert {item["metadata"]["name"]: item["metadata"]["annotations"]["tephra.sim/run-for"]
            for item in yaml.safe_load_all(scenario_of(tephra, journal))
            if item["kind"] == "Pod"} == {"cheap-w-0": "5h", "cheap-w-1": "4h", "urgent-w-0": "1h"}


def test_run_times_come_from_beyond_the_range_but_arrivals_do_not(tephra, write):
    journal = record(tephra, write, morning(), "--until", "4h")
    documents = yaml.safe_load_all(scenario_of(tephra, journal, "--until", at("00:20:00")))
    timings = {item["metadata"]["name"]: item["metadata"]["annotations"]
               for item in documents if item["kind"] == "Pod"}
    assert {name: (timing.get("tephra.sim/at"), timing["tephra.sim/run-for"])
            for name, timing in timings.items()} == {
        "first-w-0": (None, "1h"), "first-w-1": (None, "1h"), "second-w-0": ("10m", "2h")}


def test_changes_of_nodes_cancelled_jobs_and_reused_names_are_kept(tephra, write):
    early, cancelled = job("nightly", runs="1m"), job("huge", cpu=64)
    for item in early + cancelled:
        item["metadata"]["annotations"]["tephra.sim/delete-at"] = "5m"
    journal = record(tephra, write, [
        conf(), node("worker"), node("worker", cpu=128, arrives="20m"), *early, *cancelled,
        *job("nightly", cpu=16, arrives="10m", runs="1m")], "--until", "1h")
    assert binds(rerun(tephra, scenario_of(tephra, journal))) == [
        (at("00:00:00"), "nightly-w-0", "worker"), (at("00:20:00"), "again2.nightly-w-0", "worker")]


def test_an_anonymized_scenario_has_no_name_left_and_runs_alike(tephra, write):
    objects = [*morning(), node("zz-vault", arrives="2h"), *job("secret", size=3, arrives="2h")]
    objects[-5]["metadata"]["labels"] = {"acme.example/tenant": "bank"}
    objects[-1]["spec"]["nodeSelector"] = {"acme.example/tenant": "bank"}
    journal = record(tephra, write, objects, "--until", "4h")
    scenario = scenario_of(tephra, journal, "--anonymize")
    for word in "worker research serving first second web trainer vault secret acme bank".split():
        assert word not in scenario

    def shape(rows):
        placed = binds(rows)
        pods, nodes = (sorted({bind[column] for bind in placed}) for column in (1, 2))
        return [(time, pods.index(pod), nodes.index(place)) for time, pod, place in placed]
    assert shape(rerun(tephra, scenario)) == shape(tephra.decisions(journal))


def test_a_pattern_of_node_names_cannot_be_anonymized(tephra, write):
    members = [{"type": "Node", "selector": {"regexMatch": {"pattern": "^work"}}}]
    rack = make("HyperNode", "rack", "topology.volcano.sh/v1alpha1",
                spec={"tier": 1, "members": members})
    journal = record(tephra, write, [*morning(), rack], "--cycles", 1)
    done = tephra("journal", "extract", "--journal", journal, "--scenario", "--anonymize", status=2)
    assert "regexMatch" in done.stderr and not done.stdout


@pytest.mark.parametrize("words, complaint", [
    ([], "--out"),
    (["--out", "part", "--anonymize"], "--scenario"),
    (["--out", "part", "--since", "2030-01-01"], "nothing was recorded"),
    (["--scenario", "--since", "2030-01-01"], "nothing was recorded"),
])
def test_a_mistake_writes_nothing(tephra, write, words, complaint):
    journal = record(tephra, write, morning(), "--cycles", 1)
    assert complaint in tephra("journal", "extract", "--journal", journal, *words, status=2).stderr
    assert not (tephra.folder / "part").exists()


@pytest.mark.parametrize("path", ["examples/shared-gpus.yaml", "examples/reservation.yaml",
                                  "examples/volumes.yaml", "tests/journals/scenarios/numa.yaml"])
def test_cards_limits_and_volumes_survive_anonymizing(tephra, root, path):
    tephra("simulate", root / path, "--journal", "journal", "--until", "4h")
    plain, anonymized = (scenario_of(tephra, "journal", *words) for words in ([], ["--anonymize"]))
    assert "GPU-" not in anonymized
    assert "hamivgpu" not in plain  # A lock is the scheduler's doing, and no input.
    times = []
    for name, text in (("plain", plain), ("anonymized", anonymized)):
        tephra("simulate", "-", "--journal", name, "--until", "4h", input=text)
        times.append([time for time, _, _ in binds(tephra.decisions(name))])
    assert times[0] and times[0] == times[1]

"""tephra replay and tephra state"""

import json

import pytest
import yaml
from histories import at, binds, conf, conf_text, job, make, morning, node, queue, record


@pytest.fixture
def journal(tephra, write):
    return record(tephra, write, morning())


def cycle_of(tephra, journal, kind, name):
    return next(row["cycle"] for row in tephra.decisions(journal, "--type", kind)
                if row["name"] == name)


def placed(decisions):
    return [(row["name"], row["node"]) for row in decisions if row["type"] == "bind"]


def test_a_journal_replays_whole_and_in_parts(tephra, journal):
    whole = tephra.json("replay", "--journal", journal)
    assert whole["identical"] and whole["decisions"] == len(tephra.decisions(journal))
    assert tephra.json("replay", "--journal", journal, "--plain") == whole
    part = tephra.json("replay", "--journal", journal, "--from", 2, "--to", 4)
    assert (part["first_cycle"], part["last_cycle"], part["cycles"]) == (2, 4, 3)
    assert "1 cycle with" in tephra("replay", "--journal", journal, "--cycle", 3).stdout


def test_another_conf_lists_what_it_would_have_done(tephra, write):
    journal = record(tephra, write, [conf(), node("n1"), node("n2"), *job("pair", size=2)])
    write("same.conf", conf_text())
    write("pack.conf", conf_text(scorer="binpack"))
    assert "nothing would" in tephra("replay", "--journal", journal,
                                     "--scheduler-conf", "same.conf").stdout
    words = ("replay", "--journal", journal, "--scheduler-conf", "pack.conf")
    [difference] = tephra.json(*words, status=1)["differences"]
    assert placed(difference["recorded"]) == [("pair-w-1", "n2")]
    assert placed(difference["replayed"]) == [("pair-w-1", "n1")]
    assert "+ bind ml/pair-w-1 to n1" in tephra(*words, status=1).stdout


def test_another_node_would_have_started_a_job_sooner(tephra, write, journal):
    cycle = cycle_of(tephra, journal, "unschedulable", "second")
    write("more.json", [node("extra")])
    [difference] = tephra.json("replay", "--journal", journal, "--cycle", cycle,
                               "--with", "more.json", status=1)["differences"]
    assert placed(difference["replayed"]) == [("second-w-0", "extra")]


def test_a_replaced_queue_holds_against_the_recorded_one(tephra, write, journal):
    write("tight.json", [queue("serving", capability={"cpu": "1"})])
    result = tephra.json("replay", "--journal", journal, "--with", "tight.json", status=1)
    assert [bind for difference in result["differences"]
            for bind in placed(difference["recorded"])] == [("third-w-0", "worker")]


@pytest.mark.parametrize("words, complaint", [
    (["--cycle", 9999], "no cycle 9999"),
    (["--cycle", 1, "--from", 1], "not both"),
    (["--from", 3, "--to", 2], "--from"),
    (["--scheduler-conf", "bad.conf"], "bad.conf:1"),
    (["--with", "secret.json"], "secret.json:1"),
    (["--with", "amount.json"], "amount.json:1"),
])
def test_a_mistake_is_no_difference(tephra, write, journal, words, complaint):
    write("bad.conf", conf_text(actions="alocate"))
    write("secret.json", [make("Secret", "s")])
    write("amount.json", [node("n", cpu="many")])
    assert complaint in tephra("replay", "--journal", journal, *words, status=2).stderr


def test_state_is_the_same_list_in_both_formats(tephra, journal):
    words = ("state", "--journal", journal, "--at", at("00:30:00"))
    state = tephra.json(*words)
    assert yaml.safe_load(tephra(*words).stdout) == state
    assert state["items"][0]["data"] == {"volcano-scheduler.conf": conf_text()}
    assert {item["metadata"]["name"]: item["spec"].get("nodeName") for item in state["items"]
            if item["kind"] == "Pod"} == {"first-w-0": "worker", "first-w-1": "worker",
                                          "second-w-0": None}


def test_the_state_before_a_cycle_simulates_to_that_cycles_binds(tephra, journal):
    cycle = cycle_of(tephra, journal, "bind", "second-w-0")
    state = tephra("state", "--journal", journal, "--cycle", cycle).stdout
    tephra("simulate", "-", "--journal", "again", "--cycles", 1, input=state)
    assert binds(tephra.decisions("again")) == [(at("01:00:00"), "second-w-0", "worker")]


def test_the_digest_follows_the_state(tephra, write, journal):
    def digest(*words):
        return tephra("state", "--digest", *words).stdout
    twin = record(tephra, write, morning(), name="twin")
    assert digest("--journal", journal) == digest("--journal", twin)
    assert digest("--journal", journal) != digest("--journal", journal, "--cycle", 1)
    assert json.loads(digest("--journal", twin, "-o", "json"))["digest"] + "\n" == digest(
        "--journal", twin)


def test_a_state_that_is_not_known_is_refused(tephra, write, journal):
    assert "begins after" in tephra("state", "--journal", journal, "--at", "2025-12-31",
                                    status=2).stderr
    pruned = record(tephra, write, morning(), "--journal-retain", "1h", name="pruned")
    assert "pruned" in tephra("state", "--journal", pruned, "--at", at("00:00:30"), status=2).stderr


def test_a_replay_says_as_of_when_it_holds_and_what_it_lacks(tephra, write):
    journal = record(tephra, write, morning(), "--journal-retain", "1h", "--until", "4h")
    answer = tephra.json("replay", "--journal", journal)
    assert answer["as_of"] == at("04:00:00")
    assert [gap["cause"] for gap in answer["gaps"]] == ["pruned"]
    done = tephra("replay", "--journal", journal)
    assert f"As of {at('04:00:00')}" in done.stdout and "has been pruned" in done.stderr
    assert "gaps" not in tephra.json("replay", "--journal", journal, "--from", answer["last_cycle"])

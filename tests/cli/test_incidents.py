"""tephra incidents."""

import shlex
from pathlib import Path

import pytest
from histories import at, conf, job, make, morning, node, preemption, queue, record, volcano_job

LOOP = Path(__file__).parent / "eviction-loop" / "journal"
GPU = "nvidia.com/gpu"
MINUTE_MS = 60 * 1000


def incidents(tephra, journal, *words):
    return tephra.json("incidents", "--journal", journal, *words)["incidents"]


def involved(incident):
    return [(f"{row['namespace']}/{row['job']}", row["role"]) for row in incident["jobs"]]


def follow(tephra, journal, incident):
    """Run the command that an incident names."""
    return tephra(*shlex.split(incident["next"])[1:], "--journal", journal).stdout


def test_a_loop_is_found_with_its_beginning_its_jobs_and_a_command_that_works(tephra):
    [loop] = incidents(tephra, LOOP)
    evictions = tephra.decisions(LOOP, "--type", "evict")
    assert (loop["type"], loop["began"], loop["ongoing"]) == (
        "eviction-loop", evictions[0]["time"], True)
    assert (loop["evictions"], loop["finished"]) == (len(evictions), 0)
    assert involved(loop) == [("vision/sweep", "victim"), ("speech/finetune", "claimant")]
    assert "speech/finetune" in follow(tephra, LOOP, loop)
    text = tephra("incidents", "--journal", LOOP).stdout
    assert loop["summary"] in text and loop["next"] in text


def test_a_range_or_a_moment_has_what_was_going_on_then(tephra):
    assert incidents(tephra, LOOP, "--until", at("00:19:00")) == []
    for words in (["--at", at("01:00:00")], ["--since", at("01:20:00")], ["--last", "1m"]):
        assert [found["began"] for found in incidents(tephra, LOOP, *words)] == [at("00:20:01")]
    assert len(incidents(tephra, LOOP, "-n", "vision")) == 1
    assert incidents(tephra, LOOP, "-n", "other") == []
    assert "not both" in tephra("incidents", "--journal", LOOP, "--at", "1h", "--since", "2h",
                                status=2).stderr


def test_a_range_with_too_many_records_keeps_its_end_and_says_so(tephra):
    whole = tephra.json("incidents", "--journal", LOOP, "--max-records", 10 ** 6)
    assert whole == tephra.json("incidents", "--journal", LOOP)
    part = tephra.json("incidents", "--journal", LOOP, "--max-records", 500)
    assert part["shortened"] and at("01:00:00") < part["since"] < part["until"] == whole["until"]
    assert [found["type"] for found in part["incidents"]] == ["eviction-loop"]
    for words in (["incidents"], ["report", "--out", "page.html"]):
        assert part["since"] in tephra(*words, "--journal", LOOP, "--max-records", 500).stderr


@pytest.mark.parametrize("day", [morning, preemption])
def test_a_healthy_day_has_none(tephra, write, day):
    journal = record(tephra, write, day(), "--until", "24h")
    assert incidents(tephra, journal) == []
    assert tephra("incidents", "--journal", journal).stdout.startswith("No incidents from")


def test_a_gang_that_small_jobs_keep_passing_starves(tephra, write):
    stream = [item for hour in range(9) for item in
              job(f"small-{hour}", cpu=4, arrives=f"{hour}h" if hour else None, runs="110m")]
    objects = [conf(), node("n"), *stream, *job("large", size=2, cpu=4, arrives="10m", runs="1h"),
               *job("larger", size=4, cpu=2, arrives="20m", runs="1h")]
    journal = record(tephra, write, objects, "--until", "14h")
    [starving] = [found for found in incidents(tephra, journal) if found["type"] == "starving"]
    assert (starving["began"], starving["ongoing"]) == (at("00:10:00"), False)
    assert sorted(involved(starving)) == [("ml/large", "waiting"), ("ml/larger", "waiting")]
    assert "waiting" in follow(tephra, journal, starving)
    assert not [found for found in incidents(tephra, journal, "--starving-after", "12h")
                if found["type"] == "starving"]


def test_a_beginning_long_before_the_range_is_found(tephra, write):
    busy = [item for hour in range(1, 40)
            for item in job(f"b-{hour}", size=8, arrives=f"{hour}h", runs="1m")]
    objects = [conf(), node("n"), *job("huge", cpu=9, arrives="30m"), *busy]
    journal = record(tephra, write, objects, "--until", "40h", "--journal-retain", "48h")
    [starving] = incidents(tephra, journal, "--last", "1m")
    assert (starving["began"], starving["ongoing"]) == (at("00:30:00"), True)
    assert "began_earlier" not in starving


def test_a_gang_that_has_lost_a_member_is_broken(tephra, write):
    gang = job("train", size=3, runs="2h")
    gang[1]["metadata"]["annotations"]["tephra.sim/delete-at"] = "1h"
    uneven = job("uneven", size=2, runs="2h")  # A member that succeeds early breaks nothing.
    uneven[1]["metadata"]["annotations"]["tephra.sim/run-for"] = "10m"
    journal = record(tephra, write, [conf(), node("n"), *gang, *uneven], "--until", "3h")
    [broken] = incidents(tephra, journal)
    assert (broken["type"], involved(broken)) == ("broken-gang", [("ml/train", "broken")])
    assert broken["duration_ms"] == pytest.approx(60 * MINUTE_MS, abs=MINUTE_MS)
    assert "2 of the 3 members that it needs." in broken["summary"]


def test_a_gang_that_an_eviction_broke_says_so(tephra, write):
    def found(tiers, name):
        text = f"{{actions: 'allocate, preempt', tiers: {tiers}}}"
        objects = [make("ConfigMap", "conf", data={"volcano-scheduler.conf": text}),
                   make("PriorityClass", "high", "scheduling.k8s.io/v1", value=9), node("n", 8, 8),
                   queue("q"), volcano_job("train", 2, 2, {GPU: "4"}, "q", "ml", "0s", "2h"),
                   volcano_job("urgent", 1, 1, {GPU: "4"}, "q", "ml", "10m", "1h", priority="high")]
        return incidents(tephra, record(tephra, write, objects, "--until", "5h", name=name))

    [broken] = found("[{plugins: [{name: priority}, {name: gang, enablePreemptable: false}]}]", "a")
    assert "1 of the 2 members that it needs, since the conf let a part" in broken["summary"]
    assert found("[{plugins: [{name: priority}, {name: gang}]}]", "b") == []


def test_room_is_idle_only_beside_a_job_that_would_fit_in_it(tephra, write):
    def found(gpus, name):
        objects = [conf(), node("n", gpus=8), queue("capped", capability={"nvidia.com/gpu": "2"}),
                   *job("first", gpus=2, queue="capped", runs="2h"), *job("other", gpus=gpus),
                   *job("second", gpus=2, queue="capped", arrives="1h", runs="1h")]
        return incidents(tephra, record(tephra, write, objects, "--until", "4h", name=name))

    [idle] = found(1, "idle")
    assert (idle["type"], idle["began"][11:16], idle["ended"][11:16]) == (
        "idle-room", "01:00", "02:00")
    assert (idle["resource"], idle["idle"], idle["allocatable"]) == ("nvidia.com/gpu", "5", "8")
    assert found(5, "full") == []


def test_time_between_two_journals_is_a_gap_and_starves_nobody(tephra, write):
    objects = [conf(), node("n"), *job("huge", cpu=9)]
    objects[2]["metadata"]["creationTimestamp"] = at("00:00:00")
    record(tephra, write, objects, "--until", "1h", name="first")
    record(tephra, write, objects, "--until", "1h", name="second", start=at("20:00:00"))
    [gap] = incidents(tephra, "second", "--journal", "first")
    assert (gap["type"], gap["began"], gap["ended"]) == ("gap", at("01:00:00"), at("20:00:00"))

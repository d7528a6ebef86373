"""tephra usage"""

import csv

from histories import (at, conf, job, make, morning, node, preemption, record, restarted_job,
                       volcano_job)
from pytest import approx


def hours(tephra, journal, by, *words):
    rows = tephra.json("usage", "--journal", journal, "--by", by, *words)["rows"]
    return {row[by]: (row["cpu_hours"], row["memory_gib_hours"], row["gpu_hours"]) for row in rows}


def test_hours_equal_those_worked_out_by_hand(tephra, write):
    journal = record(tephra, write, morning(), "--until", "4h")
    assert hours(tephra, journal, "podgroup") == {
        "first": (2 * 3 * 1, 12, 2), "second": (4 * 2, 16, 4), "third": (2 * 0.5, 2, 0)}
    assert hours(tephra, journal, "queue") == {"research": (14, 28, 6), "serving": (1, 2, 0)}
    assert hours(tephra, journal, "namespace") == {"ml": (14, 28, 6), "web": (1, 2, 0)}
    assert hours(tephra, journal, "podgroup", "--since", at("00:45:00"),
                 "--until", at("02:15:00")) == {
        "first": (6 * 0.25, 3, 0.5), "second": (4 * 1.25, 10, 2.5), "third": (2 * 0.25, 1, 0)}
    assert tephra("usage", "--journal", journal).stdout.splitlines()[-1].split() == [
        "Total", "15.00", "30.00", "6.00", "0.00", "0.00", "0.00"]


def test_a_pod_that_still_runs_counts_to_the_journals_end(tephra, write):
    journal = record(tephra, write, morning(), "--until", "30m")
    assert hours(tephra, journal, "podgroup") == {"first": (3, 6, 1)}


def test_an_evicted_run_is_lost_but_its_grace_period_is_only_used(tephra, write):
    journal = record(tephra, write, preemption(), "--until", "6h")
    rows = tephra.json("usage", "--journal", journal, "--by", "podgroup")["rows"]
    cheap, urgent = rows
    assert cheap["cpu_hours"] == approx(4 * 5 + 4 * (2 + 30 / 3600))
    assert (cheap["lost_cpu_hours"], cheap["lost_gpu_hours"]) == (4 * 2, 2)
    assert (urgent["cpu_hours"], urgent["lost_cpu_hours"]) == (4, 0)


def test_totals_outlast_pruning(tephra, write):
    journal = record(tephra, write, morning(), "--until", "4h", "--journal-retain", "1h")
    assert tephra.decisions(journal)[0]["type"] == "gap"
    assert hours(tephra, journal, "queue") == {"research": (14, 28, 6), "serving": (1, 2, 0)}
    assert tephra.json("usage", "--journal", journal, "--by", "podgroup")["incomplete"]
    assert "give a date" in tephra("usage", "--journal", journal, "--since", at("00:00:30"),
                                   status=2).stderr


def test_a_restart_loses_the_hours_of_the_whole_job(tephra, write):
    journal = record(tephra, write, restarted_job(), "--until", "12h")
    train, one = tephra.json("usage", "--journal", journal, "--by", "job")["rows"]
    assert (train["job"], one["job"], one["lost_gpu_hours"]) == ("train", "one", 0)
    assert [row["labels"] for row in tephra.json("usage", "--journal", journal, "--by",
                                                 "label:team")["rows"]] == [
        {"team": "blue"}, {"team": "red"}]
    assert train["lost_resource_hours"] == {"nvidia.com/gpu": approx(80, abs=0.01)}


def test_every_extended_resource_has_its_hours_also_after_pruning(tephra, write):
    slices = {"nvidia.com/mig-3g.40gb": "4", "nvidia.com/A100": "8"}
    machine = node("worker")
    machine["status"]["allocatable"].update(slices)
    objects = [machine, volcano_job("both", each=slices, runs="10h")]
    for name, flags in ("whole", []), ("pruned", ["--journal-retain", "1h"]):
        journal = record(tephra, write, objects, "--until", "12h", *flags, name=name)
        answer = tephra.json("usage", "--journal", journal)
        expected = {"nvidia.com/A100": 80, "nvidia.com/mig-3g.40gb": 40}
        assert answer["rows"][0]["resource_hours"] == answer["total"]["resource_hours"] == expected
        assert "nvidia.com/A100" in tephra("usage", "--journal", journal).stdout


def test_a_bill_by_label_and_gpu_model_is_csv_whose_text_stays_text(tephra, write):
    nodes = [node(name, gpus=2) for name in "ab"]
    for machine, model in zip(nodes, ("A100", "H100")):
        machine["metadata"]["labels"] = {"model": model}
    wide, plain = job("wide", size=2, gpus=2, runs="1h"), job("plain", namespace="web", runs="2h")
    for pod in wide[1:]:
        pod["metadata"]["labels"] = {"team": "red"}
    web = make("Namespace", "web")
    web["metadata"]["labels"] = {"team": "=blue"}
    journal = record(tephra, write, [conf(), web, *nodes, *wide, *plain], "--until", "3h")
    words = "usage", "--journal", journal, "--by", "label:team,node-label:model"
    rows = list(csv.DictReader(tephra(*words, "-o", "csv").stdout.splitlines()))
    assert [(row["label:team"], float(row["cpu_hours"]), float(row["hours:nvidia.com/gpu"]))
            for row in rows] == [("'=blue", 2, 0), ("red", 1, 2), ("red", 1, 2)]
    assert [row["node-label:model"] for row in rows[1:]] == ["A100", "H100"]
    assert {row["incomplete"] for row in rows} == {"false"}
    (row,) = tephra.json(*words, "-n", "web")["rows"]
    assert row["labels"] == {"team": "=blue"}
    assert "label:KEY" in tephra(*words[:-1], "lable:team", status=2).stderr


def test_time_outside_the_journal_is_flagged(tephra, write):
    journal = record(tephra, write, morning(), "--until", "4h")
    assert not tephra.json("usage", "--journal", journal)["incomplete"]
    answer = tephra.json("usage", "--journal", journal, "--since", "2025-12-01", "--until",
                         "2026-02-01")
    assert answer["incomplete"]
    assert [(gap["cause"], gap["since"], gap["until"]) for gap in answer["gaps"]] == [
        ("before-journal", "2025-12-01T00:00:00Z", at("00:00:00")),
        ("after-journal", at("04:00:00"), "2026-02-01T00:00:00Z")]


def test_an_archive_gives_back_the_hours_by_job(tephra, write):
    whole = record(tephra, write, morning(), "--until", "4h", name="whole")
    pruned = record(tephra, write, morning(), "--until", "4h", "--journal-retain", "1h",
                    "--journal-archive", "old")
    joined = tephra.json("usage", "--journal", pruned, "--journal", "old", "--by", "podgroup")
    assert joined == tephra.json("usage", "--journal", whole, "--by", "podgroup")


def test_last_month_by_job_outlasts_the_default_retention(tephra, write):
    default = tephra("run", "--help").stdout.split("--journal-retain")[1].split("(default ")[1]
    objects = [conf(), node("worker"), *job("january", runs="1h")]
    for day in range(1, 41):
        objects += job(f"day-{day}", arrives=f"{24 * day}h", runs="1m")
    journal = record(tephra, write, objects, "--until", "961h", "--journal-retain",
                     default.split(")")[0])
    answer = tephra.json("usage", "--journal", journal, "--by", "job", "--since", "2026-01-01",
                         "--until", "2026-02-01")
    assert (answer["incomplete"], len(answer["rows"])) == (False, 31)

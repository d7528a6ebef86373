"""tephra usage"""

from histories import at, morning, preemption, record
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

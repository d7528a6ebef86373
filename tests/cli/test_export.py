"""tephra export"""

import csv
import io
import json
import signal
import subprocess

import pytest
from histories import at, binds, conf, job, morning, node, preemption, record


@pytest.fixture
def journal(tephra, write):
    return record(tephra, write, morning())


def test_a_bind_has_every_field_that_applies(tephra, journal):
    rows = tephra.decisions(journal)
    row = next(row for row in rows if row["name"] == "second-w-0")
    assert all(row.pop(field) for field in ("seq", "cycle", "uid")) and row.pop("index") >= 0
    assert row == {"time": at("01:00:00"), "type": "bind", "namespace": "ml", "name": "second-w-0",
                   "podgroup": "second", "queue": "research", "node": "worker",
                   "action": "allocate", "outcome": "applied", "outcome_time": at("01:00:01")}


def test_rows_are_in_the_journals_order_and_say_why_a_group_waits(tephra, journal):
    rows = tephra.decisions(journal)
    places = [(row["seq"], row["index"]) for row in rows]
    assert places == sorted(set(places))
    waiting = next(row for row in rows if row["type"] == "unschedulable")
    assert (waiting["name"], waiting["time"]) == ("second", at("00:10:00"))
    assert waiting["reason"] and "cpu" in waiting["message"] and "outcome" not in waiting


def test_an_eviction_names_who_gains(tephra, write):
    [row] = tephra.decisions(record(tephra, write, preemption()), "--type", "evict")
    assert (row["podgroup"], row["for"], row["action"], row["reason"], row["outcome"]) == (
        "cheap", "ml/urgent-w-0", "preempt", "preempted", "applied")


@pytest.mark.parametrize("words, wanted", [
    (["--type", "bind,enqueue"], lambda row: row["type"] in ("bind", "enqueue")),
    (["-n", "web"], lambda row: row["namespace"] == "web"),
    (["--queue", "research", "--type", "bind"],
     lambda row: (row["queue"], row["type"]) == ("research", "bind")),
    (["--since", at("01:00:00")], lambda row: row["time"] >= at("01:00:00")),
    (["--until", at("01:00:00")], lambda row: row["time"] < at("01:00:00")),
])
def test_a_filter_selects_exactly_its_rows(tephra, journal, words, wanted):
    rows = tephra.decisions(journal)
    selected = tephra.decisions(journal, *words)
    assert selected == list(filter(wanted, rows)) and 0 < len(selected) < len(rows)


def test_after_seq_goes_on_behind_a_record(tephra, journal):
    rows = tephra.decisions(journal)
    assert tephra.decisions(journal, "--after-seq", rows[0]["seq"]) == [
        row for row in rows if row["seq"] > rows[0]["seq"]]
    assert tephra.decisions(journal, "--after-seq", 10**9) == []


@pytest.mark.parametrize("words", [[], ["--events"]])
def test_csv_has_the_same_cells_as_json(tephra, journal, words):
    text = tephra("export", "--journal", journal, "--format", "csv", *words, text=False).stdout
    assert text.count(b"\r\n") == len(tephra.decisions(journal, *words)) + 1
    table = csv.DictReader(io.StringIO(text.decode(), newline=""))
    for cells, row in zip(table, tephra.decisions(journal, *words), strict=True):
        assert json.loads(cells.pop("detail", "") or "null") == row.pop("detail", None)
        assert {name: cell for name, cell in cells.items() if cell} == {
            name: str(value) for name, value in row.items()}


def test_events_account_for_every_record(tephra, journal):
    rows = tephra.decisions(journal, "--events")
    assert sorted({row["seq"] for row in rows}) == list(range(1, rows[-1]["seq"] + 1))
    assert {"start", "config", "object", "synced", "leader", "cycle", "outcome", "bind"} <= {
        row["type"] for row in rows}
    added = next(row for row in rows if row.get("kind") == "Node")
    assert (added["change"], added["detail"]["status"]["allocatable"]["cpu"]) == ("added", "8")


def test_a_cursor_gives_each_row_once_and_knows_its_journal(tephra, write, journal):
    early = tephra.decisions(journal, "--cursor", "place", "--until", at("01:00:00"))
    late = tephra.decisions(journal, "--cursor", "place")
    assert early and late and early + late == tephra.decisions(journal)
    assert tephra.decisions(journal, "--cursor", "place") == []

    (tephra.folder / journal).rename(tephra.folder / "old")
    record(tephra, write, morning(), start="2026-02-01T00:00:00Z")
    refusal = tephra("export", "--journal", journal, "--cursor", "place", status=2)
    assert "replaced" in refusal.stderr and not refusal.stdout


def test_journals_are_merged_by_time_and_copies_count_once(tephra, write, journal):
    other = record(tephra, write, [conf(), node("spare"), *job("between")], name="other",
                   start=at("00:30:00"))
    tephra("journal", "extract", "--journal", journal, "--out", "copy", "--until", at("01:30:00"))
    rows = tephra.decisions(journal, "--journal", other, "--journal", "copy", "--type", "bind")
    assert [(row["podgroup"], row["journal"]) for row in rows] == [
        ("first", journal), ("first", journal), ("between", other), ("second", journal),
        ("third", journal)]


def test_a_pruned_beginning_is_shown_unless_archives_fill_it(tephra, write, journal):
    pruned = record(tephra, write, morning(), "--journal-retain", "1h", "--journal-archive", "kept",
                    name="pruned")
    done = tephra("export", "--journal", pruned)
    gap = json.loads(done.stdout.splitlines()[0])
    assert (gap["type"], gap["reason"]) == ("gap", "pruned") and "pruned" in done.stderr
    archives = [f"--journal={path}" for path in sorted((tephra.folder / "kept").iterdir())]
    rows = tephra.decisions(pruned, *archives)
    assert binds(rows) == binds(tephra.decisions(journal))
    assert not any(row["type"] == "gap" for row in rows)


def test_follow_prints_what_there_is_and_stops_cleanly(tephra, journal):
    expected = tephra.decisions(journal)
    with subprocess.Popen([tephra.program, "export", "--journal", journal, "--follow"],
                          cwd=tephra.folder, stdout=subprocess.PIPE) as follower:
        try:
            assert [json.loads(follower.stdout.readline()) for _ in expected] == expected
            with pytest.raises(subprocess.TimeoutExpired):
                follower.wait(0.3)
        finally:
            follower.send_signal(signal.SIGTERM)
    assert follower.returncode == 0
    assert tephra.decisions(journal, "--follow", "--until", at("01:00:00")) == [
        row for row in expected if row["time"] < at("01:00:00")]


@pytest.mark.parametrize("words, complaint", [
    (["--type", "bnid"], "did you mean bind"),
    (["--type", "object"], "without --events"),
    (["--since", "2026-01-02", "--until", "2026-01-01"], "before --until"),
    (["--journal", "absent"], "absent"),
    (["--cursor", "journal.json"], "not a cursor"),
    (["--cursor", "absent/place"], "absent/place"),
])
def test_a_mistake_is_named_before_any_row(tephra, journal, words, complaint):
    done = tephra("export", "--journal", journal, *words, status=2)
    assert complaint in done.stderr and not done.stdout

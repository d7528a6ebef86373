"""journal info, verify, backup and prune."""

import fcntl
import os

import pytest
from journal_scenario import simulate_into

MIDDLE = "2026-01-01T00:08:00Z"


@pytest.fixture
def journal(tephra, write):
    """A run of 14 minutes, with checkpoints and nothing pruned."""
    return simulate_into(tephra, write, "journal", retain="15m")


def info(tephra, journal):
    return tephra.json("journal", "info", "--journal", journal)


def places(rows):
    return [(row["seq"], row["index"]) for row in rows]


def test_info_and_verify_agree_with_the_records(tephra, journal):
    facts = info(tephra, journal)
    verified = tephra.json("journal", "verify", "--journal", journal, "--head", facts["head"])
    rows = tephra.decisions(journal)

    assert (facts["first_seq"], facts["first_cycle"], facts["format"]) == (1, 1, 1)
    assert facts["first_time"] == "2026-01-01T00:00:00Z"
    assert facts["last_seq"] >= rows[-1]["seq"] and facts["last_cycle"] >= rows[-1]["cycle"]
    assert facts["used_bytes"] < facts["file_bytes"] == (journal / "data.mdb").stat().st_size
    assert verified["sound"] and verified["checkpoints"] > 1
    assert verified["records"] == verified["given_head_seq"] == facts["last_seq"]
    assert facts["head"] in tephra("journal", "info", "--journal", journal).stdout


def test_verify_accepts_an_earlier_head_and_no_other(tephra, journal):
    tephra("journal", "extract", "--journal", journal, "--until", MIDDLE, "--out", "early")
    early = info(tephra, "early")
    verify = ["journal", "verify", "--journal", journal, "--head"]

    assert tephra.json(*verify, early["head"])["given_head_seq"] == early["last_seq"]
    refusal = tephra.json(*verify, "ab" * 32, status=1)
    assert not refusal["sound"] and "never has the head" in refusal["message"]
    assert "64 hexadecimal digits" in tephra(*verify, "zz" * 32, status=2).stderr


def test_a_backup_is_the_same_journal_and_replaces_nothing(tephra, journal):
    copy = tephra.json("journal", "backup", "--journal", journal, "--out", "saved/monday")

    assert copy["head"] == info(tephra, journal)["head"]
    assert tephra.decisions("saved/monday") == tephra.decisions(journal)
    tephra("replay", "--journal", "saved/monday")
    for taken in ("saved/monday", journal):
        refusal = tephra("journal", "backup", "--journal", journal, "--out", taken, status=2)
        assert "never overwritten" in refusal.stderr


def test_what_prune_leaves_and_what_it_archives_both_replay(tephra, journal):
    before = info(tephra, journal)
    rows = tephra.decisions(journal)
    usage = tephra.json("usage", "--by", "queue", "--journal", journal)
    prune = ["journal", "prune", "--journal", journal, "--before", MIDDLE, "--archive", "archive"]

    foreseen = tephra.json(*prune, "--dry-run")
    assert info(tephra, journal) == before
    pruned = tephra.json(*prune)
    assert pruned["pruned_records"] == foreseen["pruned_records"] == pruned["first_seq"] - 1 > 0
    assert pruned["head"] == before["head"] and info(tephra, journal)["first_time"] <= MIDDLE

    [archive] = (tephra.folder / "archive").iterdir()
    gap, *rest = tephra.decisions(journal)
    assert gap["type"] == "gap"
    assert places(tephra.decisions(archive) + rest) == places(rows)
    tephra("replay", "--journal", archive)
    tephra("replay", "--journal", journal)
    assert "pruned" in tephra("replay", "--journal", journal, "--cycle", 1, status=2).stderr
    assert tephra.json("usage", "--by", "queue", "--journal", journal) == usage
    assert "Nothing to prune" in tephra(*prune).stdout


def test_prune_by_size_keeps_the_last_checkpoint(tephra, journal):
    pruned = tephra.json("journal", "prune", "--journal", journal, "--max-size", "1")

    assert pruned["first_seq"] == info(tephra, journal)["checkpoint_seq"]
    tephra("state", "--journal", journal)


def test_prune_needs_a_limit_and_the_journal_to_itself(tephra, journal):
    assert "--before" in tephra("journal", "prune", "--journal", journal, status=2).stderr
    folder = os.open(journal, os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    refusal = tephra("journal", "prune", "--journal", journal, "--max-size", "1", status=2)
    tephra("journal", "verify", "--journal", journal)
    os.close(folder)
    assert "another process is writing" in refusal.stderr


@pytest.mark.parametrize("words", [["info"], ["verify"], ["backup", "--out", "copy"],
                                   ["prune", "--max-size", "1"]])
def test_a_missing_journal_is_named_and_not_created(tephra, words):
    failure = tephra("journal", *words, "--journal", "nowhere", status=2)

    assert "nowhere" in failure.stderr and "no journal" in failure.stderr
    assert not list(tephra.folder.iterdir())


@pytest.mark.parametrize("command, flags", [("cycles", []), ("compare", ["--dry-run"])])
def test_a_listing_says_when_its_range_begins_in_pruned_history(tephra, root, command, flags):
    tephra("simulate", root / "examples/reclaim.yaml", "--until", "3h", "--journal", "j",
           "--journal-retain", "20m", *flags)
    assert "has been pruned" in tephra(command, "--journal", "j").stderr
    assert tephra(command, "--journal", "j", "--since", "2026-01-01T03:00:00Z").stderr == ""


@pytest.mark.parametrize("command", ["backup", "extract"])
def test_a_journal_is_not_written_to_a_folder_named_dash(tephra, root, command):
    tephra("simulate", root / "examples/reclaim.yaml", "--cycles", 1, "--journal", "j")
    done = tephra("journal", command, "--journal", "j", "--out", "-", status=2)
    assert "standard output" in done.stderr and not (tephra.folder / "-").exists()

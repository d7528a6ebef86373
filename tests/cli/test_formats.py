"""Journals written by earlier releases open whole."""

import json
import shutil
from pathlib import Path

import pytest

RELEASED = sorted((Path(__file__).resolve().parents[1] / "journals").glob("format-*"))


@pytest.fixture(params=RELEASED, ids=lambda folder: folder.name)
def released(request, tmp_path):
    shutil.copytree(request.param / "journal", tmp_path / "old")
    return request.param


def test_the_format_that_is_written_now_has_a_journal_on_file(tephra, root):
    tephra("simulate", root / "examples" / "blocked-queue.yaml", "--journal", "new")
    version = tephra.json("journal", "info", "--journal", "new")["format"]
    assert f"format-{version}" in [folder.name for folder in RELEASED]


def test_it_verifies_and_exports_every_field_that_it_did(tephra, released):
    tephra("journal", "verify", "--journal", "old")
    then = [json.loads(line) for line in (released / "export.jsonl").read_text().splitlines()]
    now = tephra.decisions("old")
    assert len(now) == len(then)
    for old, new in zip(then, now):
        assert old.keys() <= new.keys()
        assert all(new[field] == old[field] for field in old.keys() - {"message"})


def test_its_state_is_rebuilt(tephra, released):
    then = json.loads((released / "state.json").read_text())
    assert tephra.json("state", "--journal", "old") == then


def test_it_replays_identically_unless_the_rules_have_been_revised(tephra, released):
    done = tephra("replay", "--journal", "old", status=None)
    assert done.returncode == 0 or "rules revision" in done.stdout + done.stderr, done.stdout

"""Journals of earlier releases open whole, and those of today's rules replay.

tests/journals/README.md says what is on file, and how it is recorded."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]
JOURNALS = ROOT / "tests" / "journals"
ON_FILE = sorted(path.parent for pattern in ("format-*/journal", "revision-*/*/journal")
                 for path in JOURNALS.glob(pattern))


def listed(kind):
    """The names, as a conf spells them, of everything in core/actions or core/plugins."""
    table = (ROOT / "core" / f"{kind}s" / "list.h").read_text()
    source = "".join(path.read_text() for path in (ROOT / "core").rglob("*.[ch]"))
    macros = dict(re.findall(r'^#define (\w+) +(".*")$', source, re.MULTILINE))
    names = []
    for entry in re.findall(rf"^{kind.upper()}\((\w+)\)", table, re.MULTILINE):
        [name] = re.findall(rf'struct {kind} {entry}_{kind} = {{(?:[^;]*?\.name =)?\s*([\w"-]+)',
                            source)
        names.append(macros.get(name, name).strip('"'))
    assert names
    return names


@pytest.fixture
def revision(tephra):
    return int(re.search(r"rules revision (\d+)", tephra("--version").stdout)[1])


@pytest.fixture
def current_set(revision, tmp_path):
    """A copy of each folder of the current revision's set, since a reader adds a lock file."""
    folder = JOURNALS / f"revision-{revision}"
    assert folder.is_dir(), f"there is no {folder}: run tests/journals/record"
    shutil.copytree(folder, tmp_path / "set")
    return sorted(path.parent for path in (tmp_path / "set").glob("*/journal"))


def exported(folder):
    return [json.loads(line) for line in (folder / "export.jsonl").read_text().splitlines()]


def test_the_format_that_is_written_now_has_a_journal_on_file(tephra, root):
    tephra("simulate", root / "examples" / "blocked-queue.yaml", "--journal", "new")
    version = tephra.json("journal", "info", "--journal", "new")["format"]
    assert JOURNALS / f"format-{version}" in ON_FILE


def test_every_earlier_revision_is_on_file_and_released(revision):
    for earlier in range(1, revision):
        assert (JOURNALS / f"revision-{earlier}" / "RELEASED").exists()


@pytest.mark.parametrize("folder", ON_FILE, ids=lambda folder: str(folder.relative_to(JOURNALS)))
def test_a_journal_verifies_exports_and_folds_as_it_did(tephra, folder):
    shutil.copytree(folder / "journal", tephra.folder / "old")
    tephra("journal", "verify", "--journal", "old")
    then, now = exported(folder), tephra.decisions("old")
    assert len(now) == len(then)
    for old, new in zip(then, now):
        assert old.keys() <= new.keys()
        assert all(new[field] == old[field] for field in old.keys() - {"message"}), (old, new)
    state = json.loads((folder / "state.json").read_text())
    assert tephra.json("state", "--journal", "old") == state
    if (folder / "digests.json").exists():
        for moment, digest in json.loads((folder / "digests.json").read_text()).items():
            done = tephra("state", "--journal", "old", "--digest", *moment.split())
            assert done.stdout.strip() == digest


def test_the_current_revisions_journals_replay_byte_for_byte(tephra, current_set):
    results = {folder.name: tephra.json("replay", "--journal", folder / "journal", status=None)
               for folder in current_set}
    assert not [name for name, result in results.items()
                if not result["identical"] or result["other_rules_cycles"]]
    assert any(result["checkpoints"] for result in results.values())


def test_every_action_made_a_decision_in_the_current_revisions_journals(current_set):
    acted = {row.get("action") for folder in current_set for row in exported(folder)}
    assert set(listed("action")) - acted == set()


def last_confs(folder):
    """The global conf and the queue policies at the end of a journal, parsed, by file name."""
    items = json.loads((folder / "state.json").read_text())["items"]
    return {name: yaml.safe_load(text) for item in items if item["kind"] == "ConfigMap"
            and "volcano-scheduler.conf" in item["data"] for name, text in item["data"].items()}


def plugins_of(confs):
    return {plugin["name"] for conf in confs.values() for tier in conf.get("tiers", [])
            for plugin in tier["plugins"]}


def differs_without(tephra, write, folder, confs, name):
    """Whether some cycle would be decided otherwise under the confs, less the plugin `name`."""
    for file, conf in confs.items():
        tiers = [{"plugins": [plugin for plugin in tier["plugins"] if plugin["name"] != name]}
                 for tier in conf.get("tiers", [])]
        path = write(f"confs/{folder.name}/{file}", yaml.safe_dump({**conf, "tiers": tiers}))
    return tephra.json("replay", "--journal", folder / "journal", "--scheduler-conf", path.parent,
                       status=None)["differing_cycles"] > 0


def test_every_plugin_changed_a_decision_in_the_current_revisions_journals(
        tephra, write, current_set):
    uncovered = set(listed("plugin"))
    for folder in current_set:
        confs = last_confs(folder)
        names = plugins_of(confs) & uncovered
        # A journal whose conf changed on the way differs under its last conf as it stands.
        if names and not differs_without(tephra, write, folder, confs, None):
            uncovered -= {name for name in names
                          if differs_without(tephra, write, folder, confs, name)}
    assert not uncovered, "add a scenario for each, as tests/journals/README.md says"


def test_a_released_revision_is_not_recorded_again(tephra, write, revision):
    marker = write(f"sets/revision-{revision}/RELEASED", "0.1.0\n")
    done = subprocess.run([JOURNALS / "record", "--into", marker.parents[1]], text=True,
                          capture_output=True, env={"TEPHRA": tephra.program, "PATH": "/usr/bin"})
    assert done.returncode == 1 and "raise RULES_REVISION" in done.stderr
    assert list(marker.parent.iterdir()) == [marker]

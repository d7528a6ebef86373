"""Fixtures for the tests of the tephra command."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("TEPHRA", ROOT / "build" / "tephra")).resolve()


class Tephra:
    """Runs the program in the test's own folder."""

    program = PROGRAM

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *words, status=0, env=None, **options):
        """Return the finished process. It must exit with `status`, unless that is None."""
        inherited = {name: value for name, value in os.environ.items() if name != "TEPHRA_JOURNAL"}
        defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True,
                    "timeout": 60, "cwd": self.folder, "env": {**inherited, **(env or {})}}
        done = subprocess.run([PROGRAM, *map(str, words)], **{**defaults, **options})
        assert status in (None, done.returncode), f"exit {done.returncode}: {done.stderr}"
        return done

    def json(self, *words, **options):
        """Return what the command prints with `-o json`."""
        return json.loads(self(*words, "-o", "json", **options).stdout)

    def decisions(self, journal, *words):
        """Return the rows that `export` prints."""
        lines = self("export", "--journal", journal, *words).stdout.splitlines()
        return [json.loads(line) for line in lines]


@pytest.fixture
def tephra(tmp_path):
    return Tephra(tmp_path)


@pytest.fixture
def write(tmp_path):
    """write(name, content) saves text, bytes, or a list of objects as a scenario."""
    def save(name, content):
        if isinstance(content, list):
            content = json.dumps({"apiVersion": "v1", "kind": "List", "items": content})
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path
    return save


@pytest.fixture(scope="session")
def root():
    """The checkout."""
    return ROOT

"""The console blocks of the manual show what the program really prints.

Each page's commands run in order in an empty folder that has examples/. Wall-clock times are not
compared. TEPHRA_UPDATE_DOCS=1 writes the real output into the pages instead."""

import os
import re
import shlex

import pytest

import histories

BLOCK = re.compile(r"(?<=^```console\n).*?(?=^```$)", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (.*)\n", re.MULTILINE)
WALL_TIME = re.compile(r"\b\d+\.\d+ ?m?s\b")


def morning(tephra, write):
    write("spare-node.yaml", [histories.node("spare")])
    return {"TEPHRA_JOURNAL": histories.record(tephra, write, histories.morning(), "--until", "4h")}


# Each page, and what it takes for granted: a function that prepares it and returns the environment.
PAGES = {
    "README.md": None,
    "docs/guide/questions.md": None,
    "docs/reference/explain.md": None,
    "docs/reference/replay.md": morning,
    "docs/reference/simulate.md": None,
    "docs/reference/usage.md": morning,
}


def transcript(tephra, block, env):
    lines = COMMAND.findall(block)
    assert lines, f"a console block without a command: {block}"
    text = ""
    for line in lines:
        words = shlex.split(line)
        assert words[0] == "tephra", line
        silenced = words[-2:] == [">", "/dev/null"]
        done = tephra(*words[1:-2 if silenced else None], status=None, env=env)
        assert done.returncode in (0, 1), done.stderr
        text += f"$ {line}\n" + ("" if silenced else done.stdout)
    return text


@pytest.mark.parametrize("page", PAGES)
def test_a_page_shows_real_output(tephra, write, root, page):
    (tephra.folder / "examples").symlink_to(root / "examples")
    env = PAGES[page](tephra, write) if PAGES[page] else {}
    written = (root / page).read_text()
    real, blocks = BLOCK.subn(lambda block: transcript(tephra, block[0], env), written)
    assert blocks
    if os.environ.get("TEPHRA_UPDATE_DOCS"):
        (root / page).write_text(real)
    else:
        assert WALL_TIME.sub("TIME", written) == WALL_TIME.sub("TIME", real)

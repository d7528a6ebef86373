"""Damage is never silent: flipped bytes and truncations, through every command that reads.

A seeded share runs by default, and the full counts with TEPHRA_FULL=1."""

import collections
import os
import random
import re
import shutil

import pytest
from journal_scenario import simulate_into

SEEDS, FLIPS, TRUNCATIONS = (20, 100, 200) if os.environ.get("TEPHRA_FULL") else (1, 12, 4)
PAGE_BYTES = 4096
MOMENT = "2026-01-01T00:10:00Z"

# The one that changes the journal comes last.
COMMANDS = [
    ["journal", "verify"],
    ["journal", "info", "-o", "json"],
    ["journal", "backup", "--out", "out"],
    ["journal", "extract", "--since", MOMENT, "--out", "out"],
    ["journal", "extract", "--scenario"],
    ["replay"],
    ["export"],
    ["export", "--events", "--since", MOMENT],
    ["state"],
    ["state", "--at", MOMENT],
    ["usage", "--by", "queue", "-o", "json"],
    ["report", "--out", "out"],
    ["cycles", "--evicted"],
    ["explain", "podgroup/gang-43"],
    ["explain", "pod/gang-30-0", "--at", MOMENT],
    ["explain", "queue/default"],
    ["explain", "node/node-0", "--at", MOMENT],
    ["explain", "cycle/last"],
    ["journal", "prune", "--before", MOMENT],
]


def answer(tephra, words):
    """Run a command, and return the process and all that it produced."""
    done = tephra(*words, "--journal", "journal", status=None)
    out = tephra.folder / "out"
    made = ""
    if out.is_file():
        made = out.read_text()
        out.unlink()
    elif done.returncode == 0 and (out.is_dir() or "prune" in words):
        made = tephra("journal", "verify", "--journal", out if out.is_dir() else "journal").stdout
    else:
        assert not (out / "data.mdb").exists()
    shutil.rmtree(out, ignore_errors=True)
    return done, done.stdout + made


class Specimen:
    """A sound journal's files, and the right answer of each command."""

    def __init__(self, tephra, write):
        self.tephra = tephra
        self.folder = simulate_into(tephra, write, "journal", retain="10m")
        assert tephra.json("journal", "info", "--journal", "journal")["first_seq"] > 1
        self.data = (self.folder / "data.mdb").read_bytes()
        self.witness = (self.folder / "witness").read_bytes()
        self.right = [answer(tephra, words) for words in COMMANDS]
        assert [done.stderr for done, _ in self.right if done.returncode] == []

    def judge(self, data, with_witness, what):
        """Put `data` in the journal's place, and return whether verify reports damage."""
        shutil.rmtree(self.folder)
        self.folder.mkdir()
        (self.folder / "data.mdb").write_bytes(data)
        if with_witness:
            (self.folder / "witness").write_bytes(self.witness)
        statuses = []
        for words, (_, right) in zip(COMMANDS, self.right):
            done, produced = answer(self.tephra, words)
            context = f"{what}: {' '.join(words)}: exit {done.returncode}: {done.stderr}"
            if done.returncode == 0:
                assert produced == right, context
            else:
                assert done.returncode == 1, context
                assert re.search(r"record \d+|first record", done.stderr), context
                assert right.startswith(produced), context
            statuses.append(done.returncode)
        assert statuses[0] == max(statuses), f"{what}: verify missed what another command met"
        return statuses[0] == 1


@pytest.fixture
def specimen(tephra, write):
    return Specimen(tephra, write)


def pick_offset(chance, size, aim):
    """Anywhere, in a page's header, or among its first nodes: the last two make LMDB crash."""
    page = chance.randrange(size // PAGE_BYTES) * PAGE_BYTES
    header_bytes = 152 if page < 2 * PAGE_BYTES else 32
    return page + [chance.randrange(PAGE_BYTES), chance.randrange(header_bytes),
                   PAGE_BYTES - 1 - chance.randrange(256)][aim]


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_flipped_byte_is_reported_or_changes_no_answer(specimen, seed):
    chance = random.Random(seed)
    reported = collections.Counter()
    for number in range(FLIPS):
        data = bytearray(specimen.data)
        offset = pick_offset(chance, len(data), number % 3)
        change = chance.choice([1 << chance.randrange(8), chance.randrange(1, 256)])
        data[offset] ^= change
        reported[specimen.judge(data, number % 2, f"byte {offset} ^ {change}")] += 1
    print(f"\n{FLIPS} flips in {len(specimen.data)} bytes: {reported[True]} reported, "
          f"{reported[False]} harmless")
    assert reported[True] and reported[False]


def test_every_truncation_is_reported(specimen):
    chance = random.Random(2)
    for number in range(TRUNCATIONS):
        size = chance.randrange(len(specimen.data)) if number else 0
        size -= size % PAGE_BYTES if number % 3 == 1 else 0
        assert specimen.judge(specimen.data[:size], number % 2, f"cut to {size} bytes")

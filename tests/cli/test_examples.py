"""Every scenario in examples/ runs and replays, and those about confs do what they say."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
EXTENDER_URL = "http://127.0.0.1:8713"


@pytest.fixture
def play(tephra, write):
    """play(name) returns the decisions. The example extender runs if need be, on a free port."""
    def simulate(name, text):
        tephra("simulate", write(name, text), "--journal", "j", "--until",
               "10s" if name == "extender.yaml" else "1h")

    def run(name):
        text = (EXAMPLES / name).read_text()
        if EXTENDER_URL in text:
            with subprocess.Popen([sys.executable, EXAMPLES / "extender.py", "0"], text=True,
                                  stdout=subprocess.PIPE) as server:
                try:
                    simulate(name, text.replace(EXTENDER_URL, server.stdout.readline().split()[-1]))
                finally:
                    server.terminate()
        else:
            simulate(name, text)
        tephra("replay", "--journal", "j")
        return tephra.decisions("j")
    return run


def binds(rows):
    return {row["name"]: row["node"] for row in rows if row["type"] == "bind"}


@pytest.mark.parametrize("name", sorted(path.name for path in EXAMPLES.glob("*.yaml")))
def test_an_example_binds_pods_and_replays(play, name):
    assert binds(play(name))


def test_the_extender_example_avoids_a_bad_gpu_and_refuses_a_stray_job(play):
    assert binds(play("extender.yaml")) == {"train-worker-0": "gpu-3", "train-worker-1": "gpu-3"}


def test_the_policy_example_packs_one_queue_and_spreads_the_other(play):
    assert binds(play("queue-policies.yaml")) == {
        "train-worker-0": "gpu-1", "train-worker-1": "gpu-1",
        "serve-worker-0": "gpu-2", "serve-worker-1": "gpu-3"}


def test_the_reload_example_skips_the_invalid_conf_and_takes_the_next(play):
    assert binds(play("reload.yaml")) == {
        "spread-worker-0": "gpu-1", "spread-worker-1": "gpu-2",
        "packed-worker-0": "gpu-1", "packed-worker-1": "gpu-1"}


def test_the_timeout_example_frees_the_queue_when_its_page_says(play):
    steps = [(row["time"][11:19], row["type"], row["podgroup"].split("-")[0])
             for row in play("inqueue-timeout.yaml")
             if row["type"] in ("enqueue", "dequeue", "bind")]
    assert steps[:5] == [("00:00:00", "enqueue", "big"), ("00:05:01", "dequeue", "big"),
                         ("00:05:01", "enqueue", "small"), *[("00:05:02", "bind", "small")] * 2]


def test_the_overused_example_has_the_shares_of_its_page(tephra):
    lines = tephra("simulate", EXAMPLES / "queue-overused.yaml",
                   "--metrics-out", "-").stdout.splitlines()
    for queue, share, overused in [("vision", 2, 1), ("speech", 0.5, 0), ("research", 1.25, 1)]:
        assert f'volcano_queue_share{{queue_name="{queue}"}} {share}' in lines
        assert f'volcano_queue_overused{{queue_name="{queue}"}} {overused}' in lines


def test_events_of_an_eviction_name_its_decision_but_not_the_other_namespaces_job(tephra):
    log = tephra("simulate", EXAMPLES / "reclaim.yaml", "--until", "3h", "--journal", "j",
                 "-v", "4").stderr.splitlines()
    [row] = tephra.decisions("j", "--type", "evict")
    assert (row["namespace"], row["for"]) == ("ml", "web/chat-worker-0")
    victims = [line for line in log if re.search(r"Event on \w+ sweep-", line)]
    claimants = [line for line in log if re.search(r"Event on \w+ chat-", line)]
    assert any("Evict" in line and f"(decision {row['cycle']}.{row['index']})" in line
               for line in victims)
    assert not any("chat" in line for line in victims)
    assert claimants and not any("sweep" in line for line in claimants)


def test_the_shared_gpu_example_says_what_each_card_lacks_and_bills_shares(tephra):
    tephra("simulate", EXAMPLES / "shared-gpus.yaml", "--journal", "j", "--until", "30m")
    assert {row["name"]: row["devices"] for row in tephra.decisions("j")
            if row["type"] == "bind"} == {"notebook": "GPU-a", "server": "GPU-a,GPU-b"}
    nodes = tephra.json("explain", "pod", "trainer", "--journal", "j")["wait"]["nodes"]
    assert [row["message"] for row in nodes["devices"]] == [
        f"card GPU-{card} has 6000 of its 16000 memory free, and 12000 is needed" for card in "ab"]
    # Half a card, and after 10 s a fifth of its cores and five eighths of the other's memory.
    hours = (0.5 * 1800 + (0.2 + 0.625) * 1790) / 3600
    total = tephra.json("usage", "--journal", "j")["total"]
    assert total["gpu_hours"] == pytest.approx(hours, 1e-3)

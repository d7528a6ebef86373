"""What the commands make of a history with ResourceClaims."""

import pytest
import yaml


@pytest.fixture
def journal(tephra, root):
    tephra("simulate", root / "examples" / "dra.yaml", "--journal", "j")
    return "j"


def devices(rows):
    return {row["name"]: [id.rpartition("/")[2] for id in row["devices"].split(",")]
            for row in rows if row["type"] == "bind"}


def test_the_example_gets_the_devices_that_it_says(tephra, journal):
    assert devices(tephra.decisions(journal)) == {
        "train-worker-0": ["gpu-0", "gpu-2"], "train-worker-1": ["gpu-1", "gpu-3"],
        "probe-main-0": ["gpu-4"], "late-worker-0": ["gpu-0", "gpu-2"]}


def test_explain_says_what_was_lacking_and_which_node_would_help(tephra, root, write):
    larger = ("---\napiVersion: v1\nkind: Node\nmetadata: {name: no-gpus}\n"
              "status: {capacity: {cpu: 64, memory: 128Gi, pods: 110}}\n")
    scenario = write("dra.yaml", (root / "examples" / "dra.yaml").read_text() + larger)
    tephra("simulate", scenario, "--journal", "j", "--until", "5m")
    told = " ".join(tephra("explain", "job/late", "--journal", "j").stdout.split())
    assert "request gpu needs 2 of class gpu.example.com (0 free)" in told
    assert "request gpu needs 2 of class gpu.example.com (0 suitable)" in told
    assert "1 more node like node-1" in told


def test_usage_counts_claimed_devices(tephra, journal):
    rows = tephra.json("usage", "--journal", journal, "--by", "job")["rows"]
    assert {row["job"]: row["gpu_hours"] * 60 for row in rows} == pytest.approx(
        {"train": 4 * 10, "probe": 2, "late": 2 * 5}, abs=0.1)


def test_a_shared_claim_is_charged_once_and_passes_to_the_pod_that_stays(tephra, root, write):
    cluster = list(yaml.safe_load_all((root / "examples" / "dra.yaml").read_text()))[:3]
    request = {"name": "r", "exactly": {"deviceClassName": "gpu.example.com", "count": 3}}
    claim = {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaim",
             "metadata": {"name": "both"}, "spec": {"devices": {"requests": [request]}}}
    pods = [{"apiVersion": "v1", "kind": "Pod",
             "metadata": {"name": name, "annotations": {"tephra.sim/at": at,
                                                        "tephra.sim/run-for": "2h"}},
             "spec": {"schedulerName": "volcano", "containers": [{"name": "main"}],
                      "resourceClaims": [{"name": "c", "resourceClaimName": "both"}]}}
            for name, at in (("first", "0s"), ("second", "1h"))]
    tephra("simulate", write("shared.yaml", yaml.safe_dump_all([*cluster, claim, *pods])),
           "--journal", "j")
    rows = tephra.json("usage", "--journal", "j", "--by", "podgroup")["rows"]
    assert sorted(row["gpu_hours"] for row in rows) == pytest.approx([3, 6], abs=0.01)


@pytest.mark.parametrize("since", ["00:00:00", "00:01:30"])
def test_an_extracted_scenario_allocates_afresh(tephra, journal, since):
    span = ("--since", f"2026-01-01T{since}Z")
    scenario = tephra("journal", "extract", "--journal", journal, "--scenario", *span).stdout
    assert scenario.count("reservedFor") == (0 if since == "00:00:00" else 3)
    tephra("simulate", "-", "--journal", "again", input=scenario)
    assert devices(tephra.decisions("again")) == devices(tephra.decisions(journal, *span))


def test_selectors_cannot_be_anonymized_and_unused_devices_are_left_out(
        tephra, journal, root, write):
    words = ("journal", "extract", "--scenario", "--anonymize", "--journal")
    assert "ResourceClaim" in tephra(*words, journal, status=2).stderr

    unused = (root / "examples" / "dra.yaml").read_text().split("---\n")[:3]
    tephra("simulate", write("unused.yaml", "---\n".join(unused)), "--journal", "unused")
    shown = tephra(*words, "unused").stdout
    assert "kind: Node" in shown and "root:" not in shown and "ResourceSlice" not in shown

"""What /metrics answers, as `simulate --metrics-out` writes it."""

import re
import shutil
import subprocess

import pytest

VOLCANO = "scheduling.volcano.sh/v1beta1"
CONF = """
actions: enqueue, allocate, preempt, backfill
tiers:
- plugins: [{name: priority}, {name: gang, enablePreemptable: false}]
- plugins: [{name: drf, enablePreemptable: false}, {name: predicates}, {name: proportion},
            {name: nodeorder}]
"""
START_SECONDS = 1767225600


def thing(api_version, kind, name, annotations=None, **rest):
    return {"apiVersion": api_version, "kind": kind,
            "metadata": {"name": name, "annotations": annotations or {}}, **rest}


def gang(name, size, timing=None, queue="default", priority=None, **requests):
    priority = {"priorityClassName": priority} if priority else {}
    annotations = {f"tephra.sim/{key}": value for key, value in (timing or {}).items()}
    spec = {"schedulerName": "volcano", "terminationGracePeriodSeconds": 1, **priority,
            "containers": [{"name": "c", "image": "i",
                            "resources": {"requests": requests, "limits": requests}}]}
    return [thing(VOLCANO, "PodGroup", name, annotations,
                  spec={"minMember": size, "queue": queue, **priority}),
            *(thing("v1", "Pod", f"{name}-{index}",
                    {"scheduling.k8s.io/group-name": name, **annotations}, spec=spec)
              for index in range(size))]


CLUSTER = [
    thing("v1", "ConfigMap", "conf", data={"volcano-scheduler.conf": CONF}),
    thing("v1", "Node", "n", status={"allocatable": {
        "cpu": "4", "memory": "8Gi", "pods": "99", "nvidia.com/gpu": "2"}}),
    thing("scheduling.k8s.io/v1", "PriorityClass", "urgent", value=100),
]
PREEMPTION = [*gang("low", 2, cpu="2", **{"nvidia.com/gpu": "1"}),
              *gang("high", 2, {"at": "5s"}, priority="urgent", cpu="2"), *gang("huge", 3, cpu="9")]


@pytest.fixture
def scrape(tephra, write):
    def run(objects, until="20s"):
        tephra("simulate", write("scenario.json", CLUSTER + objects), "--until", until,
               "--metrics-out", "metrics")
        return (tephra.folder / "metrics").read_text()
    return run


@pytest.fixture
def promtool():
    if not shutil.which("promtool"):
        pytest.skip("promtool is missing: it is in Debian's package prometheus")
    return lambda *words, **options: subprocess.run(
        ["promtool", *words], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
        **options)


def values(text):
    pairs = (line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#"))
    return {series: float(value) for series, value in pairs}


def shapes(text):
    """Return, by name, each family's type and each series' label names and bounds."""
    found = {name: {kind} for name, kind in re.findall(r"^# TYPE (\S+) (\S+)", text, re.M)}
    for series in values(text):
        labels = re.findall(r'(\w+)="([^"]*)"', series)
        found.setdefault(series.split("{")[0], set()).add(
            tuple(value if name == "le" else name for name, value in labels))
    return found


def test_a_preemption_shows_in_the_series_of_jobs_queues_and_decisions(scrape):
    high = '{job_name="high",job_namespace="default",queue="default"}'
    gpus = '{queue_name="default",resource="nvidia.com/gpu"}'
    found = values(scrape(PREEMPTION))
    expected = {
        'tephra_decisions_total{type="bind"}': 4,
        'tephra_decisions_total{type="evict"}': 2,
        'tephra_conf_loads_total{result="accepted"}': 1,
        "tephra_pending_pods": 3,
        "tephra_open_intents": 0,
        'volcano_eviction_transactions_total{action="preempt"}': 1,
        'volcano_task_scheduling_latency_milliseconds_count{stage="Watched"}': 7,
        'volcano_task_scheduling_latency_milliseconds_count{stage="Bound"}': 4,
        "volcano_e2e_job_scheduling_start_time" + high: START_SECONDS + 5,
        'volcano_job_share{job_id="high",job_ns="default"}': 1,
        'volcano_unschedule_task_count{job_id="huge"}': 3,
        'volcano_unschedule_task_count{job_id="high"}': 0,
        'volcano_queue_allocated_milli_cpu{queue_name="default"}': 4000,
        'volcano_queue_allocated_scalar_resources' + gpus: 0,
        'volcano_queue_overused{queue_name="default"}': 0,
    }
    assert {series: found.get(series) for series in expected} == expected
    waited = found["volcano_e2e_job_scheduling_last_time" + high] - (START_SECONDS + 5)
    assert found["volcano_e2e_job_scheduling_duration" + high] == waited * 1000 > 0
    assert found["tephra_journal_records_total"] == found["tephra_journal_last_sequence"] > 0


def test_the_series_of_a_deleted_job_and_queue_go(scrape):
    objects = [thing(VOLCANO, "Queue", "brief", {"tephra.sim/delete-at": "9s"}, spec={"weight": 1}),
               *gang("short", 1, {"delete-at": "5s"}, queue="brief", cpu="1")]
    before, after = scrape(objects, until="3s"), scrape(objects)
    assert 'job_id="short"' in before and 'queue_name="brief"' in before
    assert "short" not in after and "brief" not in after


def test_series_have_the_names_labels_and_bounds_of_a_real_scrape(scrape, root):
    sample = root / "../shared/data/volcano-metrics.txt"
    if not sample.exists():
        pytest.skip("there is no ../shared")
    ours, theirs = shapes(scrape(PREEMPTION)), shapes(sample.read_text())
    # Its only stage is a request to a real API server.
    wanted = [name for name in theirs
              if name.startswith("volcano_") and "stage_duration" not in name]
    assert {name: ours.get(name) for name in wanted} == {name: theirs[name] for name in wanted}


def test_promtool_objects_only_to_names_that_are_volcanos(scrape, promtool):
    complaints = promtool("check", "metrics", input=scrape(PREEMPTION)).stdout.splitlines()
    assert complaints, "it should have found the milliseconds"
    assert [line for line in complaints if not line.startswith("volcano_")] == []


def test_alerts_fire_for_their_faults_and_only_then(promtool, root):
    for words in (["check", "rules", root / "tools/deploy/alerts.yaml"],
                  ["test", "rules", root / "tests/cli/alert_cases.yaml"]):
        done = promtool(*words)
        assert done.returncode == 0, done.stdout


def test_the_docs_and_the_alerts_name_the_series_that_exist(root):
    def names(path):
        return set(re.findall(r"\b(?:tephra|volcano)_[a-z0-9_]*[a-z]\b", (root / path).read_text()))

    served = names("tools/scheduler/metrics/families.c")
    assert served <= names("docs/reference/metrics.md")
    assert {name.removesuffix("_bucket") for name in names("tools/deploy/alerts.yaml")} <= served


def test_evictions_count_by_what_became_of_them_and_waiting_groups_by_reason(scrape):
    served = values(scrape(PREEMPTION + gang("lost", 1, queue="nowhere", cpu="1")))
    assert served['tephra_evictions_total{result="claimant-started"}'] == 2
    assert sum(value for series, value in served.items() if "evictions_total" in series) == 2
    waiting = {series: value for series, value in served.items()
               if series.startswith("tephra_waiting_groups") and value}
    assert waiting == {'tephra_waiting_groups{queue_name="",reason="queue-missing"}': 1,
                       'tephra_waiting_groups{queue_name="default",reason="queue-share"}': 1,
                       'tephra_waiting_groups{queue_name="default",reason="too-few-members"}': 1}
    assert served['tephra_waiting_since_timestamp_seconds{queue_name="default"}'] == START_SECONDS
    assert served['tephra_waiting_since_timestamp_seconds{queue_name="root"}'] == 0

    hasty = gang("high", 2, {"at": "5s", "delete-at": "6s"}, priority="urgent", cpu="2")
    served = values(scrape(gang("low", 2, cpu="2") + hasty))
    assert served['tephra_evictions_total{result="claimant-gone"}'] == 2

"""The simulate command: its flags, its output and its refusals."""

import json
import signal
import subprocess
import time

import pytest

PREEMPTING = """actions: enqueue, allocate, preempt
tiers:
- plugins: [{name: priority}, {name: gang}]
- plugins: [{name: predicates}]
"""


def metadata(name, **timeline):
    notes = {"tephra.sim/" + key.replace("_", "-"): value for key, value in timeline.items()}
    return {"name": name, "annotations": notes}


def node(name, cpu, **timeline):
    return {"apiVersion": "v1", "kind": "Node", "metadata": metadata(name, **timeline),
            "status": {"capacity": {"cpu": cpu, "memory": "8Gi", "pods": 110}}}


def job(name, replicas, cpu=1, spec=None, **timeline):
    pod = {"terminationGracePeriodSeconds": 5,
           "containers": [{"name": "c", "resources": {"requests": {"cpu": cpu}}}]}
    return {"apiVersion": "batch.volcano.sh/v1alpha1", "kind": "Job",
            "metadata": metadata(name, **timeline),
            "spec": {"tasks": [{"name": "w", "replicas": replicas, "template": {"spec": pod}}],
                     **(spec or {})}}


def config_map(text, **timeline):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata("conf", **timeline),
            "data": {"volcano-scheduler.conf": text}}


def preemption(conf_at="0s"):
    high = {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass",
            "metadata": {"name": "high"}, "value": 9}
    elastic = job("low", 4)
    elastic["spec"]["tasks"][0]["minAvailable"] = 1
    return [config_map(PREEMPTING, at=conf_at), high, node("n", 4), elastic,
            job("high", 2, spec={"priorityClassName": "high"}, at="10s", run_for="20s")]


def test_the_summary_has_waits_and_utilisation_that_can_be_worked_out_by_hand(tephra, write):
    # Each is bound a tick after its admission: a holds 1s to 10s, and b 11s to 20s.
    scenario = write("s.json", [node("n", 4), job("a", 4, run_for="9s"),
                                job("b", 2, cpu=2, at="1s", run_for="9s")])
    summary = tephra.json("simulate", scenario, "--until", "35s")
    [queue] = [queue for queue in summary["queues"] if queue["name"] == "default"]
    assert (summary["bound"], summary["evicted"], summary["pending"]) == (6, 0, 0)
    assert (queue["started"], queue["wait_median_seconds"], queue["wait_max_seconds"]) == (2, 1, 10)
    assert queue["utilisation"] == {"cpu": pytest.approx(18 / 36), "memory": 0}
    assert summary["end"] == "2026-01-01T00:00:35Z"
    assert 0 <= summary["last_cycle_seconds"] <= summary["decide_seconds"]


def test_people_see_what_happened_and_what_still_waits(tephra, write):
    scenario = write("s.json", [node("n1", 4), node("n2", 4), job("fits", 2), job("huge", 1, 5)])
    out = tephra("simulate", scenario).stdout
    timeline, waiting, queues, total = out.split("\n\n")
    assert "2 pods to n1, n2" in timeline
    assert "default/huge-" in waiting and "fits" not in waiting
    assert "\ndefault " in queues
    assert total.startswith("2 pods bound, 0 evicted, 1 pending")


def test_a_claimant_starts_as_its_victims_grace_period_ends(tephra, write):
    important = {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "value": 9,
                 "metadata": metadata("high")}
    path = write("scenario.json", [
        config_map(PREEMPTING), node("a", 2), important, job("low", 2, spec={"minAvailable": 1}),
        job("high", 1, spec={"priorityClassName": "high"}, at="10s")])
    tephra("simulate", path, "--until", "1m", "--journal", "journal")
    rows = map(json.loads, tephra("export", "--journal", "journal").stdout.splitlines())
    assert [(row["type"], row["time"][-3:]) for row in rows
            if row["type"] in ("evict", "bind")][2:] == [("evict", "11Z"), ("bind", "16Z")]


def test_a_long_timeline_is_elided(tephra, write):
    jobs = [job(f"j{second}", 1, at=f"{2 * second}s") for second in range(50)]
    out = tephra("simulate", write("s.json", [node("n", 64), *jobs])).stdout
    assert "j0-w-0" in out and "j49-w-0" in out and "j25-w-0" not in out
    assert "more; --journal keeps them all" in out


@pytest.mark.parametrize("flags, end, bound", [
    (["--cycles", "1"], "2026-01-01T00:00:00Z", 0),
    (["--cycles", "2"], "2026-01-01T00:00:01Z", 1),
    (["--until", "1h"], "2026-01-01T01:00:00Z", 1),
    (["--until", "1h1s", "--cycles", "99999"], "2026-01-01T01:00:01Z", 2),
    (["--until", "25s", "--schedule-period", "10s"], "2026-01-01T00:00:20Z", 1),
    (["--until", "0s", "--start", "2030-02-03"], "2030-02-03T00:00:00Z", 0),
])
def test_the_flags_say_when_it_starts_and_stops(tephra, write, flags, end, bound):
    scenario = write("s.json", [node("n", 4), job("a", 1), job("b", 1, at="1h")])
    summary = tephra.json("simulate", scenario, *flags)
    assert (summary["end"], summary["bound"]) == (end, bound)


@pytest.mark.parametrize("start", ["1960-01-01", "9999-12-31T23:59:50Z"])
def test_a_clock_that_the_journal_cannot_hold_is_refused(tephra, write, start):
    scenario = write("s.json", [node("n", 4), job("a", 1)])
    assert "1970 to 9999" in tephra("simulate", scenario, "--start", start, status=2).stderr


def test_it_says_so_when_pods_are_another_schedulers(tephra, write):
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"},
           "spec": {"containers": [{"name": "c"}]}}
    scenario = write("s.json", [node("n", 4), pod])
    assert "left 1 pod, such as default/p, to another" in tephra("simulate", scenario).stderr
    assert tephra("simulate", scenario, "--scheduler-name", "default-scheduler").stderr == ""


def test_it_says_so_when_a_day_was_not_enough(tephra, write):
    done = tephra("simulate", write("s.json", [node("n", 4, at="25h")]))
    assert "stopped after a day" in done.stderr


def test_restarts_and_repeats_change_no_decision(tephra, write):
    scenario = write("s.json", preemption())
    tephra("simulate", scenario, "--journal", "plain")
    tephra("simulate", scenario, "--journal", "restarted", "--restart-every", "1")
    rows = tephra.decisions("plain")
    assert [row["type"] for row in rows].count("evict") == 2
    assert {row["outcome"] for row in rows if row["type"] in ("bind", "evict")} == {"applied"}
    # A scheduler that has lost its memory writes statuses again, which shifts record numbers.
    assert [{**row, "seq": 0} for row in tephra.decisions("restarted")] == [
        {**row, "seq": 0} for row in rows]
    tephra("replay", "--journal", "restarted")


def test_a_later_config_map_is_a_reload_and_the_flag_outranks_it(tephra, write):
    scenario = write("s.json", [*preemption("30s"), config_map("actions: alocate", at="20s")])
    done = tephra("simulate", scenario, "--journal", "j")
    assert "rejected" in done.stderr and "alocate" in done.stderr
    assert tephra.decisions("j", "--type", "evict")[0]["time"] >= "2026-01-01T00:00:30Z"
    conf = write("other.conf", PREEMPTING.replace(", preempt", ""))
    assert tephra.json("simulate", scenario, "--scheduler-conf", conf)["evicted"] == 0


def test_the_flag_takes_a_config_map_as_conf_check_does(tephra, write):
    scenario = write("s.json", preemption())
    conf = write("map.json", json.dumps(config_map("actions: enqueue, allocate")))
    tephra("simulate", scenario, "--journal", "j")
    assert tephra.json("simulate", scenario, "--scheduler-conf", conf)["evicted"] == 0
    assert "- evict" in tephra("replay", "--journal", "j", "--scheduler-conf", conf,
                               status=1).stdout


def test_folders_files_and_standard_input_make_one_scenario(tephra, write):
    write("folder/nodes.json", [node("n", 4)])
    piped = write("piped.json", [job("b", 1)]).read_text()
    summary = tephra.json("simulate", "folder", write("a.json", [job("a", 1)]), "-", input=piped)
    assert summary["bound"] == 2


@pytest.mark.parametrize("objects, words", [
    ([job("a", 1, cpu="lots")], "s.json:1: Job a: task w: template: "),
    ([config_map("actions: alocate")], "volcano-scheduler.conf:1"),
])
def test_bad_input_is_refused_before_there_is_a_journal(tephra, write, tmp_path, objects, words):
    done = tephra("simulate", write("s.json", objects), "--journal", "j", status=2)
    assert words in done.stderr
    assert not (tmp_path / "j").exists()


def test_a_later_refusal_names_the_workload(tephra, write):
    scenario = write("s.json", [node("n", 1), job("a", 1, spec={"priorityClassName": "gold"})])
    assert "Job a: there is no PriorityClass gold" in tephra("simulate", scenario, status=2).stderr


def test_a_journal_is_never_overwritten(tephra, write):
    scenario = write("s.json", [node("n", 4), job("a", 1)])
    tephra("simulate", scenario, "--journal", "j")
    before = tephra.decisions("j")
    tephra("simulate", scenario, "--journal", "j", status=2)
    assert before and tephra.decisions("j") == before


@pytest.mark.parametrize("target", ["j/data.mdb", "j/witness", "link"])
@pytest.mark.parametrize("command", ["report --out", "journal extract --scenario --out",
                                     "simulate s.json --metrics-out"])
def test_no_output_file_replaces_part_of_a_journal(tephra, write, tmp_path, command, target):
    tephra("simulate", write("s.json", [node("n", 4), job("a", 1)]), "--journal", "j")
    (tmp_path / "link").symlink_to("j/data.mdb")
    before = (tmp_path / target).read_bytes()
    done = tephra(*command.split(), target, "--journal", "j", status=2)
    assert f"{target} is part of a journal" in done.stderr
    assert (tmp_path / target).read_bytes() == before


def test_metrics_are_written_at_the_end(tephra, write, tmp_path):
    scenario = write("s.json", [node("n", 4), job("a", 3)])
    tephra("simulate", scenario, "--metrics-out", "m")
    lines = (tmp_path / "m").read_text().splitlines()
    assert 'volcano_queue_allocated_milli_cpu{queue_name="default"} 3000' in lines
    shown = tephra("simulate", scenario, "--metrics-out", "-").stdout.splitlines()
    assert 'volcano_queue_allocated_milli_cpu{queue_name="default"} 3000' in shown
    assert "no/m" in tephra("simulate", scenario, "--metrics-out", "no/m", status=2).stderr


def test_the_temporary_journal_is_removed_even_after_an_interrupt(tephra, write, tmp_path):
    temporary = tmp_path / "tmp"
    temporary.mkdir()
    template = job("a", 1)["spec"]["tasks"][0]["template"]
    template["spec"]["schedulerName"] = "volcano"
    scenario = write("s.json", [node("n", 4), {
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata("a", run_for="1s"),
        "spec": {"template": template}}])
    tephra("simulate", scenario, "--until", "5s", "--restart-every", 2,
           env={"TMPDIR": str(temporary)})
    assert not list(temporary.iterdir())

    words = [tephra.program, "simulate", scenario, "--until", "9999d", "--restart-every", "100"]
    with subprocess.Popen(words, env={"TMPDIR": str(temporary)}) as process:
        while process.poll() is None and not list(temporary.glob("*/data.mdb")):
            time.sleep(0.01)
        process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert not list(temporary.iterdir())


def test_it_says_what_it_did_not_play(tephra, write):
    template = {"template": {"spec": {"containers": [{"name": "c", "image": "x"}]}}}

    def named(api, kind, **fields):
        return {"apiVersion": api, "kind": kind, "metadata": {"name": kind.lower()}, **fields}
    done = tephra("simulate", "-o", "json", write("mixed.json", [
        named("batch.volcano.sh/v1alpha1", "Job",
              spec={"queue": "typo", "tasks": [{"name": "w", "replicas": 1, **template}]}),
        named("ray.io/v1", "RayJob", spec={"rayClusterSpec": {"headGroupSpec": template}}),
        named("batch/v1", "CronJob", spec={"jobTemplate": {"spec": template}}),
        named("v1", "ConfigMap", data={"scheduler.yaml": PREEMPTING}),
        named("v1", "Secret", data={})]))
    rows = json.loads(done.stdout)["not_played"]
    assert [row["name"] for row in rows] == ["rayjob", "cronjob", "configmap", "job"]
    assert "scheduler.yaml" in rows[2]["message"] and "queue typo" in rows[3]["message"]
    assert done.stderr.count("was not played") == 4

"""The figures of tephra report. test_page.py has how they are drawn."""

import json
import re

from histories import at, conf, job, morning, node, preemption, record

HOUR_MS = 3600 * 1000


def page_of(tephra, journal, *words):
    tephra("report", "--journal", journal, "--out", "page.html", *words)
    return (tephra.folder / "page.html").read_text()


def data_of(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])


def stages_of(data, name):
    flat = next(group["spans"] for group in data["groups"] if group["name"] == name)
    return [(data["stages"][stage], round(begin / HOUR_MS, 2), round(end / HOUR_MS, 2))
            for stage, begin, end in zip(flat[::3], flat[1::3], flat[2::3])
            if end - begin > 2000]


def test_the_figures_are_those_of_the_scenario(tephra, write):
    data = data_of(page_of(tephra, record(tephra, write, morning(), "--until", "4h")))
    research = next(queue for queue in data["queues"] if queue["name"] == "research")
    assert research["series"][0] == [6] * 60 + [4] * 120 + [0] * 60
    assert research["hours"] == [14, 28, 6] and data["capacity"]["hours"][0] == 32
    assert stages_of(data, "ml/second") == [("inqueue", 0.17, 1), ("running", 1, 3)]
    assert sum(reason["waited"] for reason in data["reasons"]) == 50 * 60 * 1000


def test_a_range_cuts_waits_that_began_before_it(tephra, write):
    journal = record(tephra, write, morning(), "--until", "4h")
    data = data_of(page_of(tephra, journal, "--since", at("00:30:00"), "--until", at("01:30:00")))
    assert sorted(group["name"] for group in data["groups"]) == ["ml/first", "ml/second"]
    assert sum(reason["waited"] for reason in data["reasons"]) == 30 * 60 * 1000
    assert "its records are from" in tephra("report", "--journal", journal, "--out", "no.html",
                                            "--since", "2030-01-01", status=2).stderr


def test_a_dequeued_group_is_told_from_a_pending_one(tephra, write):
    timed = conf(scorer="inqueuetimeout, arguments: {inqueue-timeout: 1h}")
    huge = job("huge", cpu=6)
    huge[0]["spec"]["minResources"] = {"cpu": "6"}
    small = job("small", cpu=3, arrives="1m")
    small[0]["spec"]["minResources"] = {"cpu": "3"}
    objects = [timed, node("n1", cpu=4), node("n2", cpu=4), *huge, *small]
    data = data_of(page_of(tephra, record(tephra, write, objects, "--until", "2h")))
    assert stages_of(data, "ml/huge") == [("inqueue", 0, 1), ("dequeued", 1, 2)]
    assert stages_of(data, "ml/small") == [("pending", 0.02, 1), ("running", 1, 2)]


def test_backlog_completions_and_evictions_are_counted_where_they_fall(tephra, write):
    data = data_of(page_of(tephra, record(tephra, write, morning(), "--until", "4h")))
    assert [round(jobs) for jobs in data["backlog"]] == [0] * 10 + [1] * 50 + [0] * 180
    assert [minute for minute, jobs in enumerate(data["finished"]) if jobs] == [60, 150, 180]
    journal = record(tephra, write, preemption(), "--until", "4h", name="preemption")
    assert data_of(page_of(tephra, journal))["evicted"] == [0] * 120 + [1] + [0] * 119


def test_a_namespace_has_only_its_own_jobs_and_hours(tephra, write):
    page = page_of(tephra, record(tephra, write, morning(), "--until", "4h"), "-n", "web")
    data = data_of(page)
    assert [group["name"] for group in data["groups"]] == ["web/third"]
    assert [(queue["name"], queue["hours"]) for queue in data["queues"]] == [("serving", [1, 2, 0])]
    assert "ml/" not in json.dumps(data)

"""tephra report, drawn by headless Chromium."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest
from histories import at, conf, job, morning, node, preemption, queue, record

HOUR_MS = 3600 * 1000
HOSTILE = "<img src=x onerror=document.title='owned'><!--"
# No name has a slash, but a reference to a missing queue may.
BREAKOUT = "</script>" + HOSTILE


def page_of(tephra, journal, *words):
    tephra("report", "--journal", journal, "--out", "page.html", *words)
    return (tephra.folder / "page.html").read_text()


def data_of(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])


def stages_of(data, name):
    flat = next(group[4] for group in data["groups"] if group[0] == name)
    return [(data["stages"][stage], round(begin / HOUR_MS, 2), round(end / HOUR_MS, 2))
            for stage, begin, end in zip(flat[::3], flat[1::3], flat[2::3])
            if end - begin > 2000]


@pytest.fixture
def evaluate(tmp_path):
    """evaluate(page, script) draws the page, and returns what the script then returns."""
    browser = shutil.which("chromium")
    if not browser:
        pytest.skip("chromium is not on PATH; tools/setup test installs it")

    def run(page, script):
        probe = ("<script>const $ = (s) => [...document.querySelectorAll(s)];"
                 "const texts = (s) => $(s).map((e) => e.textContent);"
                 f"document.body.dataset.result = JSON.stringify((() => {{{script}}})())</script>")
        path = tmp_path / "probed.html"
        path.write_text(page.replace("</body>", probe + "</body>"))
        done = subprocess.run(
            [browser, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
             "--disable-background-networking", "--disable-component-update", "--disable-sync",
             f"--user-data-dir={tmp_path / 'profile'}", "--enable-logging=stderr",
             *(["--no-sandbox"] if os.geteuid() == 0 else []), "--dump-dom", path.as_uri()],
            capture_output=True, text=True, timeout=120, check=True)
        assert "CONSOLE" not in done.stderr, done.stderr
        return json.loads(html.unescape(re.search('data-result="(.*?)"', done.stdout)[1]))
    return run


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
    assert sorted(group[0] for group in data["groups"]) == ["ml/first", "ml/second"]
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


def test_the_page_draws_and_users_text_stays_text(tephra, write, evaluate):
    odd = [queue(HOSTILE), *job(HOSTILE, queue=HOSTILE, arrives="5h", runs="1m"),
           *job("lost", queue=BREAKOUT, arrives="5h")]
    for item in odd:
        item["metadata"]["creationTimestamp"] = at("00:00:00")
    page = page_of(tephra, record(tephra, write, [*preemption(), *odd], "--until", "6h"))
    assert not re.search(r"https?://(?!www\.w3\.org/2000/svg)", page)
    seen = evaluate(page, """return {
        title: document.title, images: $("img").length, charts: $(".chart svg").length,
        names: texts("#rows .group > span:first-child"), marks: $("#rows .mark").length,
        legend: texts("#shares-legend > span"),
        broken: /NaN|undefined/.test($("main")[0].innerHTML),
        requests: performance.getEntriesByType("resource").length}""")
    assert sorted(seen.pop("names")) == [f"ml/{HOSTILE}", "ml/cheap", "ml/lost", "ml/urgent"]
    assert "\\u003c/script" in page
    assert HOSTILE in seen.pop("legend")
    assert seen == {"title": "Scheduling report", "images": 0, "charts": 3, "marks": 1,
                    "broken": False, "requests": 0}


def test_ten_thousand_groups_are_searched_and_only_those_in_view_drawn(tephra, write, evaluate):
    groups = [job(f"job-{number:05}")[0] for number in range(10000)]
    page = page_of(tephra, record(tephra, write, [conf(), node("n"), *groups], "--until", "10s"))
    seen = evaluate(page, """
        const names = () => texts("#rows .group > span:first-child");
        const [list] = $("#groups"), [find] = $("#find"), top = names();
        list.scrollTop = list.scrollHeight;
        list.dispatchEvent(new Event("scroll"));
        const last = names().pop();
        find.value = "job-07777";
        find.dispatchEvent(new Event("input"));
        return {drawn: top.length, last, found: names(), shown: texts("#shown")[0]};""")
    assert seen.pop("drawn") < 50
    assert seen == {"last": "ml/job-09999", "found": ["ml/job-07777"], "shown": "1 of 10,000"}

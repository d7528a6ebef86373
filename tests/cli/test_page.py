"""The page of tephra report and tephra ui, driven in headless Chromium."""

import json
import re
import shutil
import signal
import subprocess
import urllib.error
import urllib.request

import pytest
from browser import Browser
from histories import at, conf, job, morning, node, preemption, queue, record
from test_incidents import LOOP
from test_report import data_of, page_of

HOSTILE = "<img src=x onerror=document.title='owned'><!--"
# No name has a slash, but a reference to a missing queue may.
BREAKOUT = "</script>" + HOSTILE
NAMES = 'texts("#rows .group > span:first-child")'
STORY = '$("#story")[0].innerText'
PHONE = {"width": 390, "height": 844}


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on PATH; tools/setup test installs it")
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def show(chromium, tephra):
    """show(journal, *flags) opens its report. Whatever a test does, the page must stay sound."""
    def open_page(journal=None, *words, **size):
        if journal:
            page_of(tephra, journal, *words)
        return chromium.open((tephra.folder / "page.html").as_uri(), **size)
    yield open_page
    assert chromium.faults == []
    assert not chromium('/NaN|undefined|Infinity/.test($("main, aside").map((e) => e.innerHTML))')
    assert [url for url in chromium.requests if not url.startswith(("file:", "data:"))] == []


def test_a_loop_is_the_first_thing_that_it_says(show):
    page = show(LOOP)
    assert page('$("main > *")[0].querySelector(".incident.ongoing strong").textContent') == (
        "Eviction loop")
    assert "No job finished for 1h 19m" in page('texts("#notices")[0]')
    assert page('$(".chart svg").map((e) => e.parentNode.id)') == [
        "utilisation", "backlog", "finished", "evicted", "shares", "cycles"]
    assert page('texts("#evicted-reading")') == ["Peak at 2026-01-01 00:19:52: 2 pods"]
    assert re.match(r"Slowest at .*: cycle \d+ took", page('texts("#cycles-reading")[0]'))
    page.click(".incident a")
    story = page(STORY)
    assert re.search(r"Submitted\s+2026-01-01 00:01:00", story)
    assert "234 pods, from 2026-01-01 00:20:01" in story and "for speech/finetune" in story
    assert "Not finished" in story


def test_a_story_has_its_times_and_its_longest_reason_first(tephra, write, show):
    page = show(record(tephra, write, preemption(), "--until", "6h"))
    page.type("#find", "urgent")
    page.click("#rows .group")
    story = page(STORY)
    assert story.startswith("ml/urgent has finished.")
    for label, time in [("Submitted", "02:00:00"), ("Started", "02:00:3"), ("Finished", "03:00:3")]:
        assert re.search(rf"{label}\s+2026-01-01 {time}", story), story
    assert re.search(r"the longest first\s+\d+s\s+awaiting-room", story)
    assert re.search(r"Evicted for it\s+1 pod", story)


def test_a_job_can_be_opened_copied_and_linked_to_by_keyboard_alone(tephra, write, show):
    page = show(record(tephra, write, morning(), "--until", "4h"))
    page("""$("#evicted svg")[0].focus()""")
    page.press("Tab", "Tab", "Tab", "End", "ArrowUp", "Enter")
    assert page("[document.activeElement.id, location.hash]") == ["panel", "#job=ml/first"]
    page.press("Tab", "Enter")
    page.wait('texts("#copied")[0]')
    copied = page("navigator.clipboard.readText()")
    assert copied.startswith("ml/first has finished.") and "Submitted  2026-01-01" in copied
    page.press("Tab", "Enter")
    page.wait('texts("#copied")[0].includes("link")')
    address = page("navigator.clipboard.readText()")
    page.press("Escape")
    assert page('[document.activeElement.id, $("#panel")[0].hidden]') == ["groups", True]
    page("""$("#backlog svg")[0].focus()""")
    page.press("Home", "PageDown", "PageDown")
    assert page('texts("#backlog-reading")') == ["2026-01-01 00:20:00: 1 job"]
    assert page.open(address)(STORY).startswith("ml/first")


def test_back_keeps_the_controls_and_the_list_in_step(tephra, write, show):
    objects = [conf(), node("n"), *job("run-105"), *job("run-1039"), *job("run-99", cpu=9)]
    page = show(record(tephra, write, objects, "--until", "1h"))
    state = f'[$("#find")[0].value, $("#order")[0].value, {NAMES}]'
    page("""$("#order")[0].focus()""")
    page.press("End")
    by_name = ["", "name", ["ml/run-99", "ml/run-105", "ml/run-1039"]]
    assert page(state) == by_name
    page.type("#find", "queue-share")
    assert page(state) == ["queue-share", "name", ["ml/run-99"]]
    page('history.back(); new Promise((done) => addEventListener("popstate", () => done()))')
    assert page(state) == by_name


def test_a_phone_shows_whole_names_and_a_panel_at_a_touch(tephra, write, show):
    name = "pretrain-language-model-seventy-b"
    page = show(record(tephra, write, [*preemption(), *job(name, cpu=0)], "--until", "6h"), **PHONE)
    assert page("document.documentElement.scrollWidth") == 390
    assert f"ml/{name}" in page(NAMES)
    assert page('$("#rows .group > span").every((e) => e.scrollWidth <= e.clientWidth)')
    widths = page('$("#utilisation polyline").map((e) => +e.getAttribute("stroke-width"))')
    assert widths == sorted(set(widths), reverse=True), "a line could hide another"
    page.click("#rows .group")
    assert page('const [panel] = $("#panel"); [panel.offsetWidth, panel.scrollWidth <= 390]') == [
        390, True]


def test_users_text_stays_text(tephra, write, show):
    odd = [queue(HOSTILE), *job(HOSTILE, queue=HOSTILE, arrives="1h", runs="1m"),
           *job("lost", queue=BREAKOUT), *job(HOSTILE + "2", cpu=99)]
    for item in odd:
        item["metadata"]["creationTimestamp"] = at("00:00:00")
    journal = record(tephra, write, [*morning(), *odd], "--until", "7h")
    assert not re.search(r"https?://(?!www\.w3\.org/2000/svg)", page_of(tephra, journal))
    page = show()
    assert f"ml/{HOSTILE}" in page(NAMES) and HOSTILE in page('texts("#shares-legend > span")')
    assert BREAKOUT in page('texts("#incidents")[0]')
    page.type("#find", "onerror queue-missing")
    page.click("#rows .group")
    assert BREAKOUT in page(STORY)
    page(f'location.hash = "job=" + encodeURIComponent({json.dumps(BREAKOUT)})')
    page.wait(f'texts("#panel-title")[0] === {json.dumps(BREAKOUT)}')
    assert page('[document.title, $("img").length]') == ["Scheduling report", 0]


def test_a_gap_is_an_incident_and_is_marked_in_the_charts(tephra, write, show):
    record(tephra, write, morning(), "--until", "1h", name="first")
    record(tephra, write, morning(), "--until", "1h", name="second", start=at("03:00:00"))
    page = show("first", "--journal", "second")
    assert page('texts(".incident strong")') == ["Gap in the history"]
    chart, gap = page('$("#backlog polygon, #backlog .gap").map((e) => e.getBBox().width)')
    assert gap / chart == pytest.approx(0.5, abs=0.01)


def test_pruned_history_is_said_and_keeps_its_reasons(tephra, write, show):
    objects = [*morning(), *job("huge", cpu=99)]
    page = show(record(tephra, write, objects, "--until", "4h", "--journal-retain", "1h"))
    assert "pruned" in page('texts("#notices")[0]')
    assert "queue-share" in page('texts("#reasons a")')


def test_a_shortened_range_is_said(show):
    assert "only its last part" in show(LOOP, "--max-records", 500)('texts("#notices")[0]')


def test_a_shadows_proposals_are_not_shown_as_what_happened(tephra, write, show):
    page = show(record(tephra, write, morning(), "--until", "4h", "--dry-run"))
    assert "dry run" in page('texts("#notices")[0]')
    assert "Pods bound" not in page('texts("#tiles dt")')


def test_many_queues_share_a_layer_and_keep_their_rows(tephra, write, show):
    objects = [conf(), node("n", cpu=100)]
    for number in range(100):
        objects += [queue(f"q{number}"), *job(f"j{number}", queue=f"q{number}")]
    page = show(record(tephra, write, objects, "--until", "1h"))
    assert page('[$("#shares polygon").length, $("#queues tr").length]') == [9, 101]
    assert "92 more 92," in page('texts("#shares-reading")[0]')
    assert "CPU 100%" in page('texts("#utilisation-reading")[0]')


def test_what_is_drawn_does_not_grow_with_jobs_or_evictions(tephra, show):
    text = page_of(tephra, LOOP)
    data = data_of(text)
    victim = next(group for group in data["groups"] if group["name"] == "vision/sweep")
    quiet = next(group for group in data["groups"] if group["name"] == "speech/warm-up")
    data["groups"] = [{**(quiet if number % 500 else victim), "name": f"ml/job-{number}"}
                      for number in range(50000)]
    data["groupCount"] = 50000
    (tephra.folder / "page.html").write_text(
        re.sub(r'(?<=type="application/json">).*?(?=</script>)', lambda _: json.dumps(data), text))
    page = show()
    page("""$("#order")[0].focus()""")
    page.press("ArrowDown", "ArrowDown")
    assert page('[$("#order")[0].value, $("#rows .mark").length > 10]') == ["evictions", True]
    assert page('$("#rows *").length') < 400
    page.press("Tab", "End")
    assert page(NAMES)[-1] == "ml/job-49999"
    page.type("#find", "job-7777")
    assert page(f'[{NAMES}, texts("#shown")[0]]') == [["ml/job-7777"], "1 of 50,000"]


def test_a_long_story_says_what_it_sums_up(tephra, write, show):
    page = show(LOOP)
    page.click(".incident a")
    assert re.search(r"Evictions\s+\S+ 00:20:01\s+234 pods up to .* for speech/", page(STORY))
    rivals = [*job("one", cpu=6), *job("two", cpu=6)]
    for group in rivals[::2]:
        group["spec"]["minResources"] = {"cpu": "6"}
    timed = conf(scorer="inqueuetimeout, arguments: {inqueue-timeout: 1m}")
    objects = [timed, node("n1", cpu=4), node("n2", cpu=4), *rivals]
    page = show(record(tephra, write, objects, "--until", "4h"))
    page.click("#rows .group")
    assert re.search(r"1\d\d more stages in 2h \d+m: inqueue 1h \d+m, dequeued 1h", page(STORY))


@pytest.fixture
def ui(tephra):
    """ui(*flags) returns the address of the page."""
    processes = []

    def start(*words):
        processes.append(subprocess.Popen([tephra.program, "ui", *map(str, words)], text=True,
                                          stdout=subprocess.PIPE, cwd=tephra.folder))
        return re.search(r"http://127\.0\.0\.1:\d+/\w+/", processes[-1].stdout.readline())[0]
    yield start
    for process in processes:
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60) and process.returncode == 0


def status_of(url):
    try:
        return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url).status
    except urllib.error.HTTPError as error:
        return error.code


def test_ui_follows_the_journal_and_explains_the_job_that_is_selected(tephra, write, chromium, ui):
    shutil.copytree(LOOP, tephra.folder / "journal")
    address = ui("--journal", "journal")
    page = chromium.open(address + "#job=speech/finetune")
    assert "Waits" in page.wait(f'/Now/.test({STORY}) && {STORY}')
    assert page('texts(".incident strong")') == ["Eviction loop"]
    assert page.faults == [] and all(url.startswith((address, "data:")) for url in page.requests)

    shutil.rmtree(tephra.folder / "journal")
    page("refresh()")
    assert "not up to date" in page('texts("#trouble")[0]') and "vision/sweep" in page(NAMES)
    record(tephra, write, morning(), "--until", "4h")
    page("refresh()")
    assert page(f'[$("#trouble")[0].hidden, {NAMES}.length]') == [True, 3]


def test_ui_answers_only_under_its_secret_and_takes_no_file_names(ui):
    address = ui("--journal", LOOP)
    assert status_of(address + "report") == 200
    assert status_of(re.sub(r"\w+/$", "", address) + "report") == 403
    assert status_of(address + "report?out=elsewhere") == 400
    assert status_of(address + "report?journal=elsewhere") == 400

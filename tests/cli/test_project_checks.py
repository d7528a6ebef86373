"""The checks that guard the project must be able to fail."""

import os
import subprocess
import sys

import pytest


@pytest.fixture
def check_links(root, tmp_path, write):
    """Build each folder's source into a library, and return the link check's result."""
    def check(sources):
        archives = []
        for folder, source in sources.items():
            path = write(f"{folder}/probe.c", source)
            subprocess.run(["cc", "-c", "-w", "-I", tmp_path, path], cwd=path.parent, check=True)
            subprocess.run(["ar", "rc", "probe.a", "probe.o"], cwd=path.parent, check=True)
            archives.append(f"{folder}={path.parent}/probe.a")
        return subprocess.run([sys.executable, root / "tests/links/check_links.py", tmp_path,
                               *archives], capture_output=True, text=True)
    return check


def calling(function):
    return f"void {function}(); void (*probe_{function})() = {function};\n"


def test_the_link_check_passes_a_pure_core(check_links):
    done = check_links({"core/base": "void helper(void) {}",
                        "core": calling("helper") + calling("strcmp") + calling("sqrt")})
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("folder", ["core", "core/base"])
@pytest.mark.parametrize(
    "function", ["time", "clock_gettime", "fopen", "write", "fprintf", "getenv", "rand", "log"])
def test_the_link_check_fails_an_impure_core(check_links, folder, function):
    done = check_links({folder: calling(function)})
    assert done.returncode == 1
    assert f"uses {function}, which is not known to be pure" in done.stdout


def test_the_link_check_fails_a_call_into_a_forbidden_folder_or_library(check_links):
    done = check_links({"core": "void core_apply(void) {}",
                        "journal": calling("core_apply") + calling("curl_easy_init")})
    assert done.returncode == 1
    assert "uses core_apply from core" in done.stdout
    assert "uses curl_easy_init from libcurl" in done.stdout


def test_the_link_check_fails_a_name_defined_twice(check_links):
    done = check_links({"conf": "void store(void) {}", "journal": "void store(void) {}"})
    assert done.returncode == 1
    assert "store is defined in both conf and journal" in done.stdout


def test_the_link_check_fails_a_tag_defined_twice(check_links):
    done = check_links({"conf": "struct item { int a; };", "journal": "struct item { char b; };"})
    assert done.returncode == 1
    assert "the tag item is defined in both conf/probe.c and journal/probe.c" in done.stdout


def test_the_link_check_fails_a_forbidden_include(check_links, write):
    write("watchers/system/log.h", "")
    done = check_links(
        {"conf": '#include "watchers/system/log.h"\n#include <lmdb.h>\nint probe;\n'})
    assert done.returncode == 1
    assert "conf/probe.c includes watchers/system/log.h" in done.stdout
    assert "conf/probe.c includes lmdb.h" in done.stdout


PASSED = "<testcase/>"
SKIPPED = '<testcase><skipped message="no etcd"/></testcase>'
CHECKS = ('<testcase status="fail"><system-out>Checks: 9, Failures: {}, Errors: 0</system-out>'
          "</testcase>")


@pytest.mark.parametrize("cases, in_ci, last_line", [
    (PASSED + PASSED, "", "2 passed, 0 failed"),
    (PASSED + "<testcase><error/></testcase>", "", "1 passed, 1 failed"),
    (PASSED + SKIPPED, "", "1 passed, 0 failed, 1 skipped"),
    (PASSED + SKIPPED, "true", "1 passed, 1 failed"),
    (CHECKS.format(2), "", "7 passed, 2 failed"),
    (CHECKS.format(0), "", "9 passed, 1 failed"),
    ('<testcase status="notrun"><skipped/></testcase>', "", "0 passed, 1 failed"),
    ("", "", "0 passed, 1 failed"),
])
def test_the_tally_hides_no_failure(root, write, cases, in_ci, last_line):
    report = write("report.xml", f"<testsuite>{cases}</testsuite>")
    done = subprocess.run([sys.executable, root / "tests/support/tally.py", report],
                          capture_output=True, text=True, env={**os.environ, "CI": in_ci})
    assert done.stdout.splitlines()[-1] == last_line
    assert done.returncode == (0 if " 0 failed" in last_line else 1)

"""tephra conf check."""

import json
import textwrap

import pytest
import yaml

VALID = """\
actions: "enqueue, allocate"
tiers:
- plugins:
  - name: gang
  - name: predicates
"""
MISSPELT = VALID + "    enablePredicat: false\n"


def serious(report):
    return [(finding["severity"], finding["file"], finding["line"])
            for finding in report["findings"] if finding["severity"] != "advice"]


def test_a_valid_conf_passes(tephra, write):
    write("c.conf", VALID)
    assert tephra("conf", "check", "c.conf").stdout.endswith("c.conf: valid\n")


def test_an_unknown_action_is_an_error_with_its_line_and_the_nearest_name(tephra, write):
    write("c.conf", "# Ours.\n" + VALID.replace("allocate", "alocate"))
    lines = tephra("conf", "check", "c.conf", status=1).stdout.splitlines()
    assert any(line.startswith("c.conf:2: error: ") and "allocate" in line for line in lines)
    assert lines[-1] == "c.conf: invalid, with 1 error"


def test_a_misspelt_switch_is_valid_but_not_clean(tephra, write):
    write("c.conf", MISSPELT)
    report = tephra.json("conf", "check", "c.conf", status=1)
    assert (report["valid"], report["clean"]) == (True, False)
    assert serious(report) == [("ignored", "c.conf", 6)]


def test_advice_alone_passes(tephra, write):
    write("c.conf", "actions: allocate, preempt\n"
                    "tiers:\n- plugins: [{name: gang}]\n- plugins: [{name: drf}]\n")
    report = tephra.json("conf", "check", "c.conf")
    assert {finding["severity"] for finding in report["findings"]} == {"advice"}


@pytest.mark.parametrize("text", ["", "actions: [", "- a list"])
def test_what_is_no_conf_is_invalid(tephra, write, text):
    write("c.conf", text)
    assert not tephra.json("conf", "check", "c.conf", status=1)["valid"]


def test_a_missing_file_is_a_failure_not_an_answer(tephra):
    done = tephra("conf", "check", "absent.conf", status=2)
    assert "absent.conf: No such file" in done.stderr
    assert done.stdout == ""


def test_a_folder_is_checked_with_its_policies(tephra, write):
    write("d/volcano-scheduler.conf", VALID)
    write("d/pack", MISSPELT)
    report = tephra.json("conf", "check", "d", status=1)
    assert report["policies"] == ["pack"]
    assert serious(report) == [("ignored", "d/pack", 6)]
    tephra("conf", "check", "d/volcano-scheduler.conf")
    tephra("conf", "check", "d/volcano-scheduler.conf", "--policies", status=1)


def test_a_config_map_stands_for_the_conf_within(tephra):
    config_map = ("apiVersion: v1\nkind: ConfigMap\ndata:\n  volcano-scheduler.conf: |\n"
                  + textwrap.indent(MISSPELT, "    "))
    report = tephra.json("conf", "check", "-", input=config_map, status=1)
    assert serious(report) == [("ignored", "standard input:4: volcano-scheduler.conf", 6)]


@pytest.mark.parametrize("content", [
    MISSPELT.replace("\n", "\r\n").encode(),
    MISSPELT.encode("utf-8-sig"),
    MISSPELT.encode("utf-16"),
    ("\n" * 5 + json.dumps(yaml.safe_load(MISSPELT))).encode("utf-16"),
    (MISSPELT + "---\n# Nothing more.\n").encode(),
], ids=["crlf", "bom", "utf-16", "json", "empty-document"])
def test_a_conf_reads_the_same_however_it_was_saved(tephra, write, content):
    write("c.conf", content)
    assert serious(tephra.json("conf", "check", "c.conf", status=1)) == [("ignored", "c.conf", 6)]


def test_the_conf_is_found_among_other_manifests(tephra, write):
    def config_map(text):
        return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "conf"},
                "data": {"volcano-scheduler.conf": text}}
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "volcano-system"}}

    def check(*objects, status):
        return tephra("conf", "check", "-", input=yaml.safe_dump_all(objects), status=status).stdout
    assert "valid" in check(namespace, config_map(VALID), namespace, status=0)
    assert "enablePredicat" in check(namespace, config_map(MISSPELT), status=1)
    assert "none is a ConfigMap" in check(namespace, status=1)
    assert "a second ConfigMap" in check(config_map(VALID), config_map(VALID), status=1)
    tephra("conf", "check", write("list.json", [namespace, config_map(VALID)]))


@pytest.mark.parametrize("switch", ["GPUSharingEnable", "GPUNumberEnable"])
def test_a_switch_that_volcano_has_moved_passes_with_its_new_name(tephra, write, switch):
    write("c.conf", VALID + f"    arguments: {{predicate.{switch}: true}}\n")
    assert f"with deviceshare.{switch}" in tephra("conf", "check", "c.conf").stdout

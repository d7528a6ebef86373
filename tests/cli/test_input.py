"""Scenarios as people save them, and slips that must not pass in silence."""

import json
import subprocess

import pytest
import yaml

FORMS = {
    "crlf": lambda text, objects: text.replace("\n", "\r\n").encode(),
    "bom": lambda text, objects: text.encode("utf-8-sig"),
    "utf-16": lambda text, objects: text.encode("utf-16"),
    "empty-documents": lambda text, objects: text.replace("\n---\n", "\n---\n# None.\n---\n"),
    "json-list": lambda text, objects: objects,
    "json-lines": lambda text, objects: "\n".join(map(json.dumps, objects)),
    "yaml-list": lambda text, objects: yaml.dump({"kind": "List", "items": objects}),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_scenario_decides_the_same_however_it_was_saved(tephra, write, root, form):
    example = root / "examples" / "preemption.yaml"
    text = example.read_text()
    write("saved", FORMS[form](text, list(filter(None, yaml.safe_load_all(text)))))
    tephra("simulate", example, "--journal", "clean-journal")
    tephra("simulate", "saved", "--journal", "saved-journal")
    expected = tephra.decisions("clean-journal")
    assert any(row["type"] == "evict" for row in expected)
    assert tephra.decisions("saved-journal") == expected


@pytest.mark.parametrize("kind, meant", [("node", "Node"), ("Pods", "Pod"),
                                         ("Configmap", "ConfigMap")])
def test_a_misspelt_kind_is_skipped_with_a_warning(tephra, write, kind, meant):
    write("s.yaml", f"apiVersion: v1\nkind: {kind}\n")
    expected = f"s.yaml:1: skipping the unknown kind {kind}; did you mean {meant}?"
    assert expected in tephra("simulate", "s.yaml").stderr


@pytest.mark.parametrize("kind", ["Secret", "ConfigMap", "ServiceAccount"])
def test_a_kind_that_does_not_concern_scheduling_is_skipped_quietly(tephra, write, kind):
    write("s.yaml", f"apiVersion: v1\nkind: {kind}\n")
    assert tephra("simulate", "s.yaml").stderr == ""


def test_an_empty_file_gets_a_warning(tephra, write):
    write("s.yaml", "")
    assert "s.yaml holds no objects" in tephra("simulate", "s.yaml").stderr


def test_a_manifest_too_large_for_the_memory_limit_is_a_message_and_status_2(tephra, tmp_path):
    # AddressSanitizer needs terabytes of address space, so it is given a limit of its own.
    sanitized = b"__asan_init" in tephra.program.read_bytes()
    limit = ("export ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=500"
             if sanitized else "ulimit -v 500000")
    path = tmp_path / "large.yaml"
    with open(path, "wb") as sparse:
        sparse.truncate(1 << 30)
    done = subprocess.run(["sh", "-c", f'{limit}; exec "$0" simulate "$1"', tephra.program, path],
                          capture_output=True, text=True)
    assert done.returncode == 2
    assert "out of memory" in done.stderr

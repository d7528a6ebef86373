"""What is shipped works away from the checkout."""

import subprocess

import pytest

SHIPPED = ["bin/tephra", "bin/kubectl-tephra", "share/tephra/deploy/serve.yaml",
           "share/man/man1/tephra.1.gz", "share/bash-completion/completions/tephra",
           "share/zsh/vendor-completions/_tephra", "share/doc/tephra/copyright",
           "share/doc/tephra/docs/guide/runbook.md", "share/tephra/deploy/scheduler.yaml"]


@pytest.fixture
def build(tephra):
    return tephra.program.parent


@pytest.fixture
def call(tmp_path):
    def run(*words):
        done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout
    return run


def check_installation(call, prefix):
    assert [name for name in SHIPPED if not (prefix / name).stat().st_size] == []
    program = prefix / "bin/tephra"
    call(program, "simulate", prefix / "share/tephra/examples/blocked-queue.yaml", "--journal", "j")
    assert '"type":"bind"' in call(program, "export", "--journal", "j")


def test_an_installation_runs_its_example(call, build, tmp_path):
    call("cmake", "--install", build, "--prefix", tmp_path / "prefix")
    check_installation(call, tmp_path / "prefix")


def test_the_package_names_its_libraries_and_runs_its_example(call, build, tmp_path):
    call("cpack", "--config", build / "CPackConfig.cmake", "-B", tmp_path)
    [package] = tmp_path.glob("tephra_*.deb")
    assert "liblmdb0" in call("dpkg-deb", "--field", package, "Depends")
    call("dpkg-deb", "--extract", package, "unpacked")
    check_installation(call, tmp_path / "unpacked/usr")

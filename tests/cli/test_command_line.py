"""Dispatch, help, exit status, and what is generated from the table of commands."""

import os
import pty
import re
import shlex
import subprocess

import pytest


@pytest.fixture
def commands(tephra):
    listing = tephra("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return [line.strip().split("  ")[0] for line in listing.splitlines()]


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


def listed_flags(help_text):
    """Return the flags that a command's help defines, as opposed to mentions."""
    return flags_in("\n".join(re.findall(r"^  (?:-\w, )?(--\S+(?: --\S+)*)", help_text, re.M)))


def test_every_way_of_asking_gives_the_same_help(tephra):
    assert tephra().stdout == tephra("help").stdout == tephra("-h").stdout
    assert tephra("help", "journal", "info").stdout == tephra("journal", "info", "--help").stdout
    assert "journal verify" in tephra("journal", "--help").stdout


def test_the_version_names_the_rules_revision(tephra):
    printed = tephra("--version").stdout
    assert re.fullmatch(r"tephra \d+\.\d+\.\d+ \(rules revision \d+\)\n", printed)


def test_every_command_has_examples_and_they_use_only_its_flags(tephra, commands):
    assert {"run", "simulate", "journal info", "conf check"} <= set(commands)
    assert "Examples:" in tephra("--help").stdout
    helps = {command: tephra(*command.split(), "--help").stdout for command in commands}
    for command, text in helps.items():
        assert "Examples:" in text, command
    for text in [tephra("--help").stdout, *helps.values()]:
        examples = text.split("Examples:\n")[1].split("\n\n")[0]
        for line in re.findall(r"^  (?!#).*?tephra ([^|>;&\n]*)", examples, re.M):
            command = next((name for name in commands if line.startswith(name)), "run")
            accepted = helps[command] + (helps["run"] if command == "simulate" else "")
            assert flags_in(line) <= listed_flags(accepted), line


@pytest.mark.parametrize("line, complaint", [
    ("simulat", 'unknown command "simulat"; did you mean simulate?'),
    ("journal verfy", "did you mean journal verify?"),
    ("verify", "did you mean journal verify?"),
    ("journal", '"journal" needs a command after it'),
    ("export --jurnal j", '--jurnal; did you mean --journal? (see "tephra export --help")'),
    ("export", "give --journal DIR, or set TEPHRA_JOURNAL"),
    ("export --journal ''", "--journal is empty"),
    ("journal info --journal a --journal b", "takes only one --journal"),
    ("journal info --journal j -o yaml", "is not one of text|json"),
    ("journal info --journal j extra", 'unexpected argument "extra"'),
    ("completion", "needs bash|zsh"),
    ("simulate - --fixed-period false --plugins-dir=/p", "--plugins-dir is not supported"),
    ("--logtostderr -v=3 2>&1", "give --journal DIR"),
    ("--kubeconfig absent --journal j export", 'the command "export" must come before the flags'),
])
def test_wrong_usage_is_named_on_standard_error_and_creates_nothing(tephra, line, complaint):
    done = tephra(*shlex.split(line), status=2)
    assert complaint in done.stderr
    assert done.stdout == ""
    assert not list(tephra.folder.iterdir())


def test_the_journal_defaults_to_the_environment(tephra):
    env = {"TEPHRA_JOURNAL": "inherited"}
    assert "inherited" in tephra("journal", "info", env=env, status=2).stderr
    assert "given" in tephra("journal", "info", "--journal=given", env=env, status=2).stderr


def test_a_failed_write_to_standard_output_is_a_failure(tephra):
    with open("/dev/full", "w") as full:
        assert "cannot write to standard output" in tephra("manual", stdout=full, status=2).stderr
    tephra("--version", preexec_fn=lambda: os.close(1), status=2)


@pytest.mark.parametrize("no_color, coloured", [("", True), ("1", False)])
def test_colour_is_only_for_a_terminal_that_wants_it(tephra, no_color, coloured):
    screen, terminal = pty.openpty()
    tephra("manual", "--help", stdout=terminal, env={"TERM": "xterm", "NO_COLOR": no_color})
    os.close(terminal)
    assert (b"\x1b[1m" in os.read(screen, 4096)) == coloured
    os.close(screen)
    assert "\x1b" not in tephra("manual", "--help", env={"TERM": "xterm"}).stdout


def test_the_man_page_formats_without_a_warning_and_has_every_flag(tephra, commands):
    page = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n"], text=True,
                          input=tephra("manual").stdout, capture_output=True, check=True)
    assert page.stderr == ""
    for command in commands:
        assert f"tephra {command}" in page.stdout
        assert listed_flags(tephra(*command.split(), "--help").stdout) <= flags_in(page.stdout)


def test_the_page_of_flags_lists_exactly_those_of_run(tephra, root):
    rows = re.findall(r"^\| (`-.*?) \|", (root / "docs/reference/flags.md").read_text(), re.M)
    assert flags_in("\n".join(rows)) == listed_flags(tephra("run", "--help").stdout)


@pytest.mark.parametrize("words, expected", [
    (["sim"], "simulate"),
    (["journal", "ve"], "verify"),
    (["run", "--leader-elect-le"], "--leader-elect-lease-duration"),
    (["run", "--on-damage", "se"], "set-aside"),
    (["export", "--format", "=", "c"], "csv"),
    (["completion", "z"], "zsh"),
])
def test_bash_completes_commands_flags_and_choices(tephra, words, expected):
    script = tephra("completion", "bash").stdout + (
        f"COMP_WORDS=(tephra {shlex.join(words)}); COMP_CWORD={len(words)}\n"
        '_tephra; echo "${COMPREPLY[*]}"')
    done = subprocess.run(["bash"], input=script, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == (expected + "\n", "")


@pytest.mark.parametrize("typed, expected", [
    ("sim", "simulate"),
    ("journal ve", "journal verify"),
    ("run --leader-elect-le", "run --leader-elect-lease-duration"),
    ("run --on-damage=se", "run --on-damage=set-aside"),
    ("journal info -o j", "journal info -o json"),
])
def test_zsh_completes_commands_flags_and_choices(tephra, write, typed, expected):
    write("functions/_tephra", tephra("completion", "zsh").stdout)
    write(".zshrc", "fpath=($PWD/functions $fpath); autoload compinit; compinit -u -D\n"
                    'tephra() { print -r -- "$*" >completed; print FINISHED; }; PS1=READY')
    driver = ('zmodload zsh/zpty; zpty shell zsh -i -d; zpty -r shell seen "*READY*"\n'
              'zpty -w shell "tephra $1"$\'\\t\'; zpty -r shell seen "*FINISHED*"; zpty -d shell')
    subprocess.run(["zsh", "-f", "-c", driver, "zsh", typed], cwd=tephra.folder, timeout=60,
                   env={**os.environ, "ZDOTDIR": str(tephra.folder), "TERM": "xterm"}, check=True)
    assert (tephra.folder / "completed").read_text().rstrip("=\n") == expected


@pytest.mark.parametrize("time", ["1970-01-01", "1960-01-01", "99999d"])
@pytest.mark.parametrize("words", [
    "export --until", "usage --until", "cycles --until", "compare --until", "state --at",
    "explain queue/default --at", "report --out r --until", "journal extract --out x --until",
    "journal prune --before"])
def test_an_end_at_the_epoch_is_not_taken_for_no_end(tephra, words, time):
    done = tephra(*words.split(), time, "--journal", "j", status=2)
    assert f"{words.split()[-1]} must be after 1970-01-01T00:00:00Z" in done.stderr

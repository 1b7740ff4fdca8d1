"""The table of commands, and that the manual lists the flags that --help does."""

import json
import re
import resource
import shutil
from functools import partial

import pytest
from terminal import on_terminal


def flags_in(lines):
    return set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", " ".join(lines))) - {"-h", "--help"}


def documented_flags(section):
    """Those in the first column of its tables."""
    return flags_in(re.findall(r"^\| (`-.*?) \| ", section, re.MULTILINE))


def offered_flags(text):
    return flags_in(re.findall(r"^  (?:-\w, |    )--[a-z-]+", text, re.MULTILINE))


@pytest.fixture
def commands(ckeprof):
    names = re.findall(r"^  ([a-z]+)  ", ckeprof.run("--help").stdout, re.MULTILINE)
    assert {"record", "stats", "help"} <= set(names)
    return [name for name in names if name != "help"]


def test_the_manual_has_every_flag(ckeprof, commands):
    manual = (ckeprof.root / "docs" / "commands.md").read_text()
    sections = dict(part.split("\n", 1) for part in manual.split("\n## ")[1:])
    for command in commands:
        options, _, filters = ckeprof.run(command, "--help").stdout.partition("\nFilters:\n")
        assert offered_flags(options) == documented_flags(sections[command]), command
        assert bool(filters) == (f"`{command}`" in sections["Filters"]), command
        if filters:
            assert offered_flags(filters) == documented_flags(sections["Filters"])


def test_help_command(ckeprof, commands):
    for command in commands:
        assert ckeprof.run("help", command).stdout.startswith(f"Usage: ckeprof {command} ")
    assert "no command 'nonsense'" in ckeprof.run("help", "nonsense", status=2).stderr


def test_help_fits_a_terminal(ckeprof, commands):
    for command in [[], *([name] for name in commands)]:
        text = on_terminal(ckeprof, 80, "help", *command)
        assert text.split() == ckeprof.run("help", *command).stdout.split()
        assert [line for line in text.splitlines() if len(line) > 80] == []


def test_no_arguments(ckeprof):
    result = ckeprof.run(status=125)
    assert result.stdout == "" and result.stderr == ckeprof.run("--help").stdout


def test_version(ckeprof):
    assert re.fullmatch(r"ckeprof \d+\.\d+\.\d+\n", ckeprof.run("--version").stdout)


def test_every_help_has_an_example(ckeprof, commands):
    for command in commands:
        assert "\nExample: ckeprof " in ckeprof.run(command, "--help").stdout, command


MISTAKES = [
    "./absent",
    "./",
    "./script",
    "-o %q{NOT_SET_ANYWHERE} true",
    "-o %x true",
    "-o absent/trace true",
    "-o . true",
    "-o taken true",
    "--kill sigterm true",
    "--sm-limit 5 true",
    "--sm=( true",
    "--sm --light true",
    "--cupti absent true",
    "--nonsense true",
    "stats",
    "stats absent",
    "stats taken/below",
    "stats .",
    "stats taken",
    "stats taken --by nothing",
    "stats taken --from soon",
    "explain taken taken",
    "check taken --min-overlap much",
    "export taken -o absent/out.csv",
    "import taken -o taken -f",
    "probe --keep taken/below",
    "help nonsense",
]


@pytest.mark.parametrize("words", MISTAKES)
def test_a_mistake_is_answered_with_what_to_do(ckeprof, tmp_path, words):
    (tmp_path / "taken").write_text("no trace")
    (tmp_path / "script").write_text("#!/absent/interpreter\n")
    (tmp_path / "script").chmod(0o755)
    result = ckeprof.run(*words.split(), status=None)
    assert result.returncode in (2, 125, 126, 127)
    assert re.fullmatch(r"ckeprof: .+; .+\n", result.stderr)


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["./app --size 3"], "drop the quotes"),
        (["SIZE=3", "true"], "before the word ckeprof"),
        (["stats", "/bin/sh"], "record it first"),
        (["stats", "t", "--kernel", "*gemm*"], ".* for any text"),
    ],
)
def test_the_advice_fits_the_mistake(ckeprof, words, advice):
    assert advice in ckeprof.run(*words, status=None).stderr


@pytest.mark.parametrize("command", ["stats", "explain", "check"])
def test_an_empty_trace_gets_advice_for_where_it_came_from(ckeprof, tmp_path, command):
    event = {"ph": "X", "cat": "cpu_op", "name": "add", "pid": 1, "tid": 1, "ts": 5, "dur": 9}
    (tmp_path / "host.json").write_text(json.dumps({"traceEvents": [event]}))
    for path, advice in [("host.json", "profile again"), (ckeprof.record("true").path, "doctor")]:
        result = ckeprof.run(command, path, status=None)
        assert advice in result.stdout + result.stderr


@pytest.mark.parametrize(
    "words", ["-o out true", "import in -o out", "export in -o out.json", "plot in -o out.png"]
)
def test_a_limit_on_file_size_is_reported_and_leaves_nothing(ckeprof, tmp_path, words):
    if "plot" in words and not (ckeprof.build / "bin" / "ckeprof-plot").exists():
        pytest.skip("built without Cairo and Pango")
    shutil.copy(ckeprof.data / "pytorch.json", tmp_path / "in")
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (100, 100))
    result = ckeprof.run(*words.split(), status=None, preexec_fn=limit)
    assert result.returncode in (2, 125) and "cannot write out" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["in"]

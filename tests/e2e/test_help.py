"""The table of commands, and that the manual lists the flags that --help does."""

import re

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

"""The manual agrees with the product: its examples run, its links lead somewhere, and it names
every command, cause, view, JSON key and CSV column. No test here depends on how it says so."""

import gzip
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import jobs
import profiles
import pytest

ROOT = Path(__file__).resolve().parents[2]
README = ROOT / "README.md"
DOCS = sorted((ROOT / "docs").glob("*.md"))
MANUAL = [README, *(page for page in DOCS if page.name != "architecture.md")]
TRACE = ROOT / "tests" / "data" / "cases" / "halo-exchange.ckeprof.gz"
SM_TRACE = ROOT / "tests" / "data" / "h200-sm.ckeprof"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def code_spans(page):
    """What the page's prose and tables have in backticks."""
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)
    return re.findall(r"`([^`]+)`", prose)


def undocumented(names, *pages):
    """Those of `names` that are neither in backticks nor in a CSV header."""
    paths = [ROOT / "docs" / page for page in pages]
    code = [text for path in paths for text in code_spans(path) + blocks(path, "csv")]
    assert names
    return sorted(set(names) - set(re.findall(r"[\w-]+", " ".join(code))))


def examples(page):
    """The page's shell commands that use ckeprof or a trace, in their order."""
    lines = [line for block in blocks(page, "(?:sh|console)") for line in block.splitlines()]
    uses = re.compile(r"(?:\$ )?((?:ckeprof|mpirun|sqlite3) .*)")
    return [match[1] for match in map(uses.match, lines) if match]


def runnable(page):
    """Leaves out what needs a display or PyTorch, and `probe`, which is slow."""
    return [line for line in examples(page) if not re.search(r"ckeprof (view|probe)|python", line)]


def provide(ckeprof, name):
    """Makes a stand-in for a file of the reader's, by its ending."""
    path = ckeprof.folder / name.replace("*", "0")
    if path.exists() or name.startswith(("tests/", "build/")):
        return
    if name.endswith(".ckeprof"):
        shutil.copy(SM_TRACE, path)
    elif name.endswith((".sqlite", ".nsys-rep")):
        profiles.nsight(ckeprof, name=path.name)
    elif name.endswith(".db"):
        profiles.execute(path, (ckeprof.data / "rocpd.sql").read_text())
    elif name.endswith(".json.gz"):
        path.write_bytes(gzip.compress((ckeprof.data / "pytorch.json").read_bytes()))
    elif name == "profiles/":
        jobs.Job(ranks=2, steps=2).write(path)
    elif name.startswith("./"):
        path.symlink_to(ckeprof.program("opencl-same-queue"))


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", text))


def keys_in(value):
    if isinstance(value, list):
        return {key for item in value for key in keys_in(item)}
    if isinstance(value, dict):
        return set(value) | keys_in(list(value.values()))
    return set()


@pytest.fixture
def offered_flags(ckeprof):
    """The flags that --help lists, for each command."""
    names = re.findall(r"^  ([a-z]+)  ", ckeprof.run("--help").stdout, re.M)
    helps = {name: ckeprof.run("help", name).stdout for name in names if name != "help"}
    return {
        name: flags_in(" ".join(re.findall(r"^  (?:-\w, |    )--[a-z-]+", text, re.M)))
        for name, text in helps.items()
    }


@pytest.mark.parametrize("page", filter(runnable, MANUAL), ids=lambda page: page.stem)
def test_examples_run_from_top_to_bottom(ckeprof, page):
    (ckeprof.folder / "build").symlink_to(ckeprof.build)
    (ckeprof.folder / "tests").symlink_to(ROOT / "tests")
    env = os.environ | {
        "PATH": f"{ckeprof.path.parent}:{os.environ['PATH']}",
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
    }
    for command in runnable(page):
        words = shlex.split(command, comments=True)
        for before, word in zip(words, words[1:], strict=False):
            if before != "-o":
                provide(ckeprof, word)
        result = subprocess.run(
            command, shell=True, cwd=ckeprof.folder, env=env, capture_output=True, text=True
        )
        # An example of a gate may well fail it.
        assert result.returncode in ((0, 1) if "check" in words else (0,)), (command, result.stderr)


def test_commands_are_shown_with_their_own_flags(offered_flags):
    shown = [text for page in MANUAL for text in examples(page) + code_spans(page)]
    for text in filter(re.compile(r"ckeprof ").match, shown):
        command = text.split()[1]
        offered = offered_flags.get(command, offered_flags["record"]) | {"--help", "--version"}
        assert flags_in(text) <= offered, text


def test_flags_in_the_prose_exist(ckeprof, offered_flags):
    sample = subprocess.run(
        [ckeprof.program("opencl-same-queue"), "--help"], capture_output=True, text=True
    )
    offered = flags_in(sample.stdout + sample.stderr).union(*offered_flags.values())
    for page in MANUAL:
        spans = [span for span in code_spans(page) if span.startswith("--")]
        assert flags_in(" ".join(spans)) <= offered, page.name


def test_every_command_is_documented(offered_flags):
    spans = code_spans(ROOT / "docs" / "commands.md")
    assert set(offered_flags) <= {span.split()[1] for span in spans if span.startswith("ckeprof ")}


def test_every_cause_is_documented(ckeprof):
    """The table of causes, and the ledger's other lines as the recordings show them."""
    rows = re.findall(r"^CAUSE\((\w+),", (ROOT / "schema/causes.def").read_text(), re.M)
    assert rows
    names = {row.lower().replace("_", "-") for row in rows}
    for path in ckeprof.data.glob("explain/*.ckeprof.gz"):
        for device in ckeprof.json("explain", path)["devices"]:
            names |= {row["line"] for row in device["ledger"]}
            names |= {finding["cause"] for finding in device["findings"]}
    assert undocumented(names, "causes.md") == []


def test_every_table_of_stats_is_documented(ckeprof):
    tables = re.findall(
        r"\w+", re.search(r"device(,\s+\w+){5,}", ckeprof.run("help", "stats").stdout)[0]
    )
    for table in tables:
        keys = keys_in(ckeprof.json("stats", SM_TRACE if table == "sm" else TRACE, "--by", table))
        assert undocumented({table, *keys}, "commands.md") == []


@pytest.mark.parametrize(
    "words",
    [("explain", TRACE, "--operations"), ("diff", TRACE, TRACE), ("doctor",), ("probe",)],
    ids=lambda words: words[0],
)
def test_every_json_key_is_documented(ckeprof, words):
    # The other pages have the causes and the experiments, which are keys too.
    keys = keys_in(ckeprof.json(*words))
    assert undocumented(keys, "commands.md", "causes.md", "probe.md") == []


def test_every_key_of_ranks_is_documented(ckeprof):
    files = jobs.Job(ranks=2, steps=2, faults={1: "loader"}).write(ckeprof.folder)
    keys = keys_in(
        [ckeprof.json("ranks", *files, "--collectives"), ckeprof.json("explain", files[0])]
    )
    assert undocumented(keys, "commands.md", "causes.md") == []


def test_every_exported_column_is_documented(ckeprof):
    header = ckeprof.run("export", TRACE, "--format", "csv").stdout.splitlines()[0]
    assert undocumented(header.split(","), "commands.md") == []


def test_every_view_is_documented(ckeprof):
    trace = profiles.imported(ckeprof, TRACE)
    views = trace.rows("SELECT name FROM sqlite_master WHERE type = 'view'")
    assert undocumented([view for (view,) in views], "trace.md") == []
    lists = [set(re.findall(r"\w+", span)) for span in code_spans(ROOT / "docs" / "trace.md")]
    for (view,) in views:
        columns = {name for (name,) in trace.rows("SELECT name FROM pragma_table_info(?)", view)}
        assert columns in lists, view


@pytest.mark.parametrize(
    "query",
    [
        pytest.param(query, id=f"{page.stem}-{number}")
        for page in MANUAL
        for number, query in enumerate(blocks(page, "sql"))
    ],
)
def test_queries_find_something(ckeprof, query):
    traces = sorted(ckeprof.data.glob("format-*/*.ckeprof"), reverse=True)
    assert any(ckeprof.open(path).rows(query) for path in traces)


@pytest.mark.parametrize("page", [README, ROOT / "CHANGELOG.md", *DOCS], ids=lambda page: page.stem)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            slugs = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
            assert anchor in slugs, f"{target}#{anchor}"


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.stem)
def test_named_files_exist(page):
    paths = re.findall(r"(?<![\w/])(?:tests|samples|cmake)/[\w./-]*\w", page.read_text())
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_readme_links_to_every_page():
    assert [page.name for page in DOCS if f"(docs/{page.name}" not in README.read_text()] == []

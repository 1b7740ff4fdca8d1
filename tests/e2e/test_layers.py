"""The folders keep to their jobs, as docs/architecture.md gives them."""

import graphlib
import re
from pathlib import Path

import pytest

GUEST = ["collector/accesses", "collector/ring", "collector/stacks", "collector/support", "kernels"]
READER = ["report", "analysis", "schema"]
# A folder, the project's folders that it may include, and the libraries that it may not.
LAYERS = [
    ("collector/support", [], "glib|sqlite|cairo|gtk"),
    ("collector/ring", ["collector/support"], "glib|sqlite|cairo|gtk"),
    ("collector/children", ["collector/ring", "collector/support"], "glib|sqlite|cairo|gtk"),
    ("collector/stacks", ["collector/ring", "collector/support"], "glib|sqlite|cairo|gtk"),
    ("collector/accesses", ["collector/ring", "collector/support"], "glib|sqlite|cairo|gtk"),
    ("collector/cuda", GUEST, "glib|sqlite|cairo|gtk"),
    ("collector/opencl", GUEST, "glib|sqlite|cairo|gtk"),
    ("recorder", ["collector/ring", "schema"], "cairo|gtk|CL/|cuda"),
    ("probe", [*READER, "recorder", "collector", "kernels"], "cairo|gtk"),
    ("kernels", [], "glib|sqlite|cairo|gtk"),
    ("schema", [], "cairo|gtk|CL/|cuda"),
    ("report", READER, "cairo|gtk|CL/|cuda"),
    ("analysis", ["schema"], "cairo|gtk|CL/|cuda|yajl|stdio"),
    ("viewer/timeline", READER, "gtk|gdk"),
    ("viewer", READER, "CL/|cuda"),
    ("cli", [*READER, "collector", "recorder", "probe"], "cairo|gtk|pango"),
    ("samples", ["kernels"], "glib|sqlite|cairo|gtk"),
]


INCLUDE = re.compile(r'^#\s*include ([<"])(.*)[>"]', re.M)
COMMENT = re.compile(r"/\*.*?\*/", re.S)
# Ways to build or print text, and a literal with two words in a row.
TEXT = re.compile(
    r"\b(FILE|GString|GError|f?printf|f?puts|g_print\w*)\b"
    r'|"[^"\n]*[A-Za-z]{2} [A-Za-z]{2}[^"\n]*"'
)


def sources(root, folder):
    """From each C or CUDA file's path in the project to its code, without comments."""
    found = {
        path.relative_to(root): COMMENT.sub("", path.read_text())
        for path in (root / folder).rglob("*")
        if path.suffix in (".c", ".h", ".cu", ".cuh")
    }
    assert found
    return found


@pytest.mark.parametrize(("folder", "allowed", "banned"), LAYERS, ids=[row[0] for row in LAYERS])
def test_includes(ckeprof, folder, allowed, banned):
    prefixes = tuple(f"{name}/" for name in [folder, *allowed])
    slips = [
        f"{path}: {name}"
        for path, code in sources(ckeprof.root, folder).items()
        for quote, name in INCLUDE.findall(code)
        if name != "schema/codes.h"  # it includes nothing, so any folder may use it
        and (not name.startswith(prefixes) if quote == '"' else re.match(banned, name))
    ]
    assert slips == []


def test_no_ring_of_includes(ckeprof):
    """x.c and x.h count as one module, so x.c may not include a y.h whose y.c includes x.h."""
    graph = graphlib.TopologicalSorter()
    for folder in {row[0].split("/")[0] for row in LAYERS}:
        for path, code in sources(ckeprof.root, folder).items():
            module = path.with_suffix("")
            used = {Path(name).with_suffix("") for q, name in INCLUDE.findall(code) if q == '"'}
            graph.add(module, *used - {module})
    graph.prepare()  # raises CycleError, which names the ring
    assert graph.get_ready()


def speakers(root, folder):
    matches = {path: TEXT.search(code) for path, code in sources(root, folder).items()}
    return [f"{path}: {match[0]}" for path, match in matches.items() if match]


def test_analysis_writes_no_text(ckeprof):
    assert speakers(ckeprof.root, "analysis") == []
    assert speakers(ckeprof.root, "report")


def test_only_the_report_takes_the_sentences_from_the_table_of_causes(ckeprof):
    holders = [
        folder
        for folder in READER
        if b"{waiters}" in (ckeprof.build / folder / f"libcke-{folder}.a").read_bytes()
    ]
    assert holders == ["report"]

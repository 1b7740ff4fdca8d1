"""Reading the lines that a trace names, and those that a program's comments label."""

import re
from pathlib import Path


def place(label, source):
    """The file and line that end with this comment."""
    [line] = [
        number
        for number, text in enumerate(source.read_text().splitlines(), 1)
        if re.search(rf"(/\* {label} \*/|# {label})$", text)
    ]
    return source.name, line


def sites(trace, stacks, *parameters):
    """The set of the sites of the stacks that a query gives; None stands for no site."""
    query = "SELECT file, line FROM frames WHERE stack = ? AND own ORDER BY depth LIMIT 1"
    found = [trace.rows(query, stack) for (stack,) in set(trace.rows(stacks, *parameters))]
    return {(Path(rows[0][0] or "").name, rows[0][1]) if rows else None for rows in found}

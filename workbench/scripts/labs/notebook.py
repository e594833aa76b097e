"""Weaving a lab's two files into one notebook.

In the R script, lines that start with `#'` are Markdown, and `#' ## Heading` opens a section. In
the twin, `# %%` opens a cell, and `# %% Heading` also moves to that section.
"""

import itertools
import json
import re
from typing import Any

from nbformat import v4

from workbench.scripts.labs.handout import R_TAG, code_cells, fenced, folded
from workbench.scripts.labs.lab import SETTINGS_VARIABLE

_PROSE = re.compile(r"#' ?")
_CELL = re.compile(r"^# %%[ \t]*(.*?)[ \t]*\n", re.MULTILINE)
_TITLE = re.compile(r"^#' # (.+)", re.MULTILINE)

DIFF_TAG = "lab-diff"


def title_of(r_code: str) -> str | None:
    found = _TITLE.search(r_code)
    return found[1].strip() if found else None


def weave(r_code: str, python_code: str, settings: dict[str, object]) -> Any:
    """`settings` are those that a rerun of the notebook needs."""
    r_sections = _r_sections(r_code)
    cells = r_sections.pop("")
    if settings:
        arguments = f"{SETTINGS_VARIABLE!r}, {json.dumps(settings)!r}"
        cells.append(folded(f"import os\n\n_ = os.environ.setdefault({arguments})"))
    for heading, source in _python_cells(python_code):
        if heading in r_sections:
            for name in list(r_sections)[: list(r_sections).index(heading) + 1]:
                cells += r_sections.pop(name)
        elif heading not in ("", "[markdown]"):
            cells.append(v4.new_markdown_cell(f"## {heading}"))
        elif not heading and r_sections and not _CELL.search(python_code):
            cells += itertools.chain(*(r_sections.pop(name) for name in list(r_sections)))
        if heading == "[markdown]":
            cells.append(v4.new_markdown_cell(re.sub(r"(?m)^# ?", "", source)))
        elif source:
            cells += code_cells(source)
    cells += itertools.chain(*r_sections.values())
    cells.append(v4.new_markdown_cell("## The diff", metadata={"tags": [DIFF_TAG]}))
    cells.append(folded("lab.diff()", DIFF_TAG))
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})


def _r_sections(code: str) -> dict[str, list[Any]]:
    sections: dict[str, list[Any]] = {"": []}
    cells, read = sections[""], 0
    for is_prose, group in itertools.groupby(
        code.splitlines(), lambda line: bool(_PROSE.match(line))
    ):
        lines = list(group)
        span = [read + 1, read := read + len(lines)]
        if is_prose:
            text = "\n".join(_PROSE.sub("", line, count=1) for line in lines)
            for part in filter(str.strip, re.split(r"(?m)^(?=## )", text)):
                if part.startswith("## "):
                    cells = sections.setdefault(part.splitlines()[0][3:].strip(), [])
                cells.append(v4.new_markdown_cell(part.strip()))
        elif source := "\n".join(lines).strip("\n"):
            cells.append(
                v4.new_markdown_cell(fenced(source, "r"), metadata={"tags": [R_TAG], "lines": span})
            )
    return sections


def _python_cells(code: str) -> list[tuple[str, str]]:
    opening, *rest = _CELL.split(code)
    # A file's docstring would only be echoed.
    if re.fullmatch(r'\s*"""(?:(?!""").)*"""\s*', opening, re.DOTALL):
        opening = ""
    cells = [("", opening), *zip(rest[::2], rest[1::2], strict=True)]
    return [(heading, source.strip("\n")) for heading, source in cells]

"""A script, a Jupyter notebook, or a document that knitr runs."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

from workbench.errors import InputError
from workbench.runtime.files import read_script

FRONT_MATTER = re.compile(r"\s*---[ \t]*\n.*?\n(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_KNITTED = (".rmd", ".qmd", ".rmarkdown", ".rnw")


@dataclass(frozen=True, slots=True)
class Chunk:
    """A whole file, or one cell of a notebook. knitr finds a document's own chunks."""

    lines: list[str]
    offset: int = 0  # lines of the file before it
    options: str = ""  # for knitr, the document's file name
    cell: int | None = None


@dataclass(frozen=True, slots=True)
class Document:
    path: Path
    chunks: list[Chunk]
    front_matter: list[str]
    knitted: bool = False
    prose: dict[int, str] = field(default_factory=dict)  # a notebook's Markdown, by cell


def read_document(path: Path, encoding: str) -> Document:
    text = read_script(path, encoding)
    lines, kind = text.split("\n"), path.suffix.lower()
    if kind in _KNITTED:
        front = found[0].strip().split("\n") if (found := FRONT_MATTER.match(text)) else []
        return Document(path, [Chunk(lines, options=path.name)], front, knitted=True)
    if kind == ".ipynb":
        return _notebook(path, text)
    if kind != ".r":
        raise InputError(f"{path} is not an .R, .Rmd, .qmd, .Rnw or .ipynb file")
    return Document(path, [Chunk(lines)], [])


def _notebook(path: Path, text: str) -> Document:
    try:
        notebook = json.loads(text)
        language = notebook.get("metadata", {}).get("kernelspec", {}).get("language", "R")
        cells = [(cell["cell_type"], "".join(cell["source"])) for cell in notebook["cells"]]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(f"{path} is not a Jupyter notebook") from None
    if language.lower() != "r":
        raise InputError(f"{path} is a {language} notebook, not an R one")
    numbered = list(enumerate(cells, start=1))
    chunks = [Chunk(code.split("\n"), cell=at) for at, (kind, code) in numbered if kind == "code"]
    prose = {at: words for at, (kind, words) in numbered if kind == "markdown"}
    return Document(path, chunks, [], prose=prose)

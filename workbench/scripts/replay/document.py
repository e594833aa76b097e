"""The R code in a script, an R Markdown or Quarto file, or a Jupyter notebook."""

import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from workbench.errors import InputError
from workbench.runtime.files import read_script

_FENCE = re.compile(r"^([\t >]*)(`{3,})\s*(.*?)\s*$")
_R_HEADER = re.compile(r"\{[rR]((?:[ ,].*)?)\}")
_ANY_HEADER = re.compile(r"\{\w+(?:[ ,].*)?\}")
_LABEL = re.compile(r"""^[\s,]*(?:(?:'[^']*'|"[^"]*"|[^=,]*)\s*(?:,|$))?""")
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n.*?\n(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_PIPE_OPTION = re.compile(r"#\|\s*([\w.-]+)\s*[:=]\s*(?:!expr\s+)?(.*?),?\s*(?:\s#.*)?$")
_OPTIONS_THAT_MATTER = ("eval", "error", "engine", "child", "ref.label", "code", "file")
_INLINE = re.compile(r"(?<!`)`(?:r|\{r\}) ([^`]+)`")
_YAML_TRUTH = {"true": "TRUE", "yes": "TRUE", "false": "FALSE", "no": "FALSE"}


@dataclass(frozen=True, slots=True)
class Chunk:
    lines: list[str]
    offset: int = 0  # lines of the file before it
    options: str = ""  # knitr's, as R arguments
    cell: int | None = None


@dataclass(frozen=True, slots=True)
class Document:
    path: Path
    chunks: list[Chunk]
    front_matter: list[str]
    knitted: bool = False


def read_document(path: Path, encoding: str) -> Document:
    text = read_script(path, encoding)
    lines, kind = text.split("\n"), path.suffix.lower()
    if kind in (".rmd", ".qmd", ".rmarkdown"):
        front = found[0].strip().split("\n") if (found := _FRONT_MATTER.match(text)) else []
        return Document(path, list(_markdown_chunks(lines)), front, knitted=True)
    if kind == ".ipynb":
        return Document(path, _notebook_chunks(path, text), [])
    if kind != ".r":
        raise InputError(f"{path} is not an .R, .Rmd, .qmd or .ipynb file")
    return Document(path, [Chunk(lines)], [])


def _markdown_chunks(lines: list[str]) -> Iterator[Chunk]:
    """As in knitr, only a header in braces opens a chunk, so a stray fence hides nothing."""
    opening, start = None, 0
    for number, line in enumerate([*lines, "`" * 99]):
        fence = _FENCE.match(line)
        opens = fence and _ANY_HEADER.fullmatch(fence[3])
        if opening and fence and (opens or not fence[3]) and len(fence[2]) >= len(opening[2]):
            if header := _R_HEADER.fullmatch(opening[3]):
                code = [text.removeprefix(opening[1]) for text in lines[start:number]]
                yield Chunk(code or [""], start, _options(header[1], code))
            opening = None
        if opening is None and opens:
            opening, start = fence, number + 1
        elif opening is None:
            yield from (Chunk([code], number, "eval=TRUE") for code in _INLINE.findall(line))


def _options(header: str, code: list[str]) -> str:
    """Those in `#|` lines come first, which is where R looks first."""
    piped = map(_PIPE_OPTION.match, itertools.takewhile(lambda line: line.startswith("#|"), code))
    settings = [
        f"{option[1]}={_YAML_TRUTH.get(option[2].lower(), option[2])}"
        for option in piped
        if option and option[1] in _OPTIONS_THAT_MATTER
    ]
    return ", ".join(filter(None, [*settings, _LABEL.sub("", header).strip(", ")]))


def _notebook_chunks(path: Path, text: str) -> list[Chunk]:
    try:
        notebook = json.loads(text)
        language = notebook.get("metadata", {}).get("kernelspec", {}).get("language", "R")
        chunks = [
            Chunk("".join(cell["source"]).split("\n"), cell=number)
            for number, cell in enumerate(notebook["cells"], start=1)
            if cell["cell_type"] == "code"
        ]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(f"{path} is not a Jupyter notebook") from None
    if language.lower() != "r":
        raise InputError(f"{path} is a {language} notebook, not an R one")
    return chunks

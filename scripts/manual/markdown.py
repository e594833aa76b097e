"""Writing Markdown from plain text and from numpydoc docstrings."""

import re
import textwrap
from collections.abc import Iterable, Sequence

_SECTION = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)
_LISTS = {"Parameters", "Other Parameters", "Attributes", "Methods", "Returns", "Raises", "Yields"}


def escaped(text: str) -> str:
    """Text in which only backticks are markup, so that a formula such as |K_ij| survives."""
    parts = re.split(r"(`+[^`]+`+)", text)
    parts[::2] = [re.sub(r"([\\*_<\[\]$])", r"\\\1", part) for part in parts[::2]]
    return "".join(parts)


def fenced(code: str, language: str = "text") -> str:
    return f"```{language}\n{code.strip(chr(10))}\n```"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    cells = ([" ".join(cell.split()).replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def definition(term: str, text: str) -> str:
    return f"{term}\n: {textwrap.indent(text, '  ').lstrip()}" if text else term


def docstring(text: str) -> str:
    opening, *sections = _SECTION.split(text + "\n")
    blocks = [_prose(opening)]
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        blocks += [f"**{title}**", _entries(body) if title in _LISTS else _prose(body)]
    return "\n\n".join(filter(None, blocks))


def _prose(text: str) -> str:
    blocks = []
    for paragraph in filter(str.strip, text.strip("\n").split("\n\n")):
        if paragraph.lstrip().startswith(">>>"):
            blocks.append(fenced(textwrap.dedent(paragraph), "pycon"))
        elif paragraph.startswith("    "):
            blocks.append(fenced(textwrap.dedent(paragraph)))
        elif paragraph.startswith("- "):
            blocks.append(escaped(paragraph))
        else:
            blocks.append(escaped(" ".join(paragraph.split())))
    return "\n\n".join(blocks)


def _entries(text: str) -> str:
    """A numpydoc list, whose entries are `name : type` above an indented description."""
    blocks = []
    for entry in filter(str.strip, re.split(r"\n(?=\S)", text)):
        head, _, description = entry.partition("\n")
        name, _, kind = head.partition(" : ")
        term = f"`{name.strip()}` ({escaped(kind)})" if kind else f"`{name.strip()}`"
        blocks.append(definition(term, _prose(textwrap.dedent(description))))
    return "\n\n".join(blocks)

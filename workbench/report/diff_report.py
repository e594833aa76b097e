"""A diff as one self-contained page, with the two scripts side by side."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from markupsafe import Markup

from workbench.checking.verdict import Verdict, worst
from workbench.report.page import coloured, rendered
from workbench.scripts.diff.outcome import Script, ScriptDiff, sentences
from workbench.scripts.replay.capture import Place

FILE_NAME = "diff.html"

_Marks = dict[tuple[int | None, int], list[tuple[Verdict, str]]]


@dataclass(frozen=True, slots=True)
class _Line:
    anchor: str
    number: int
    code: Markup
    verdict: str
    tags: list[str]
    heading: str  # set on the first line of a cell or a chunk


def diff_files(diff: ScriptDiff) -> dict[str, bytes]:
    marks: dict[str, _Marks] = {"r": defaultdict(list), "python": defaultdict(list)}
    numbers = {id(found): str(n) for n, group in enumerate(diff.findings, 1) for found in group}
    for found in diff.variables:
        for side, place in (("r", found.r), ("python", found.python), ("python", found.assigned)):
            marks[side][place.cell, place.line].append((found.verdict, numbers.get(id(found), "")))
    sides = [
        (name, script, list(_lines(script, name.lower(), marks[name.lower()])))
        for name, script in (("R", diff.r), ("Python", diff.python))
    ]
    page = rendered("diff_report.html", diff=diff, sides=sides, sentences=sentences, anchor=_anchor)
    return {FILE_NAME: page.encode()}


def _anchor(side: str, place: Place) -> str:
    return f"{side}-{place.cell or 0}-{place.line}"


def _lines(script: Script, side: str, marks: _Marks) -> Iterator[_Line]:
    for chunk in script.chunks:
        code = coloured("\n".join(chunk.lines).rstrip(), side).split("\n")[:-1]
        heading = f"cell {chunk.cell}" if chunk.cell else "chunk" * (len(script.chunks) > 1)
        for number, line in enumerate(code, start=chunk.offset + 1):
            found = marks.get((chunk.cell, number), [])
            yield _Line(
                _anchor(side, Place(number, cell=chunk.cell)),
                number,
                Markup(line),
                str(worst(verdict for verdict, _ in found)) if found else "",
                list(dict.fromkeys(tag for _, tag in found if tag)),
                heading if number == chunk.offset + 1 else "",
            )

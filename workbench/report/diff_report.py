"""A diff as one self-contained page, with each result of R's beside the port's."""

from workbench.checking.values.tolerance import SIDES
from workbench.checking.verdict import Verdict
from workbench.report.formats import to_csv
from workbench.report.listing import anchor, inline, listing
from workbench.report.page import rendered
from workbench.scripts.diff.outcome import ResultDiff, Script, ScriptDiff, sentences, title_of
from workbench.scripts.diff.ports import PortsDiff
from workbench.scripts.running.folder import in_report
from workbench.scripts.source import Place

FILE_NAME = "diff.html"


def diff_files(diff: ScriptDiff) -> dict[str, bytes]:
    """The page, and what each script wrote."""
    written = in_report("r", diff.r.written) | in_report("port", diff.python.written)
    return {FILE_NAME: diff_page(diff).encode(), **written}


def ports_files(found: PortsDiff, *, hide_answers: bool) -> dict[str, bytes]:
    """The table as a page and as CSV, and a folder for each port that can be handed on alone."""
    page = rendered("ports_report.html", found=found, table=found.table(), page=FILE_NAME)
    files = {FILE_NAME: page.encode(), "ports.csv": to_csv(found.table())}
    for name, diff in found.ports.items():
        own = diff_files(diff.without_answers() if hide_answers else diff)
        files |= in_report(f"ports/{name}", own)
    return files


def diff_page(diff: ScriptDiff) -> str:
    marks: dict[str, list[tuple[Place, Verdict, str]]] = {
        "r": [(result.r, result.verdict, "") for result in diff.results],
        "python": [(r.python, r.verdict, "") for r in diff.results if r.python],
    }
    for number, group in enumerate(diff.findings, start=1):
        marks["r"].append((group[0].r, Verdict.DISAGREE, str(number)))
        marks["python"].append((group[0].python, Verdict.DISAGREE, str(number)))
    scripts = {"r": diff.r, "python": diff.python}
    sides = [
        (name, script, list(listing(side, script.chunks, marks[side], script.passages, language)))
        for name, (side, script) in zip(diff.sides[::-1], scripts.items(), strict=True)
        for language in [side if diff.sides == SIDES else "r"]
    ]
    return rendered(
        "diff_report.html",
        diff=diff,
        sides=sides,
        results=list(
            zip(
                diff.results,
                _pictures(diff.r, diff.results, "r"),
                _pictures(diff.python, diff.results, "python"),
                strict=True,
            )
        ),
        sentences=sentences,
        title_of=title_of,
        anchor=anchor,
    )


def _pictures(script: Script, results: tuple[ResultDiff, ...], side: str) -> list[list[str]]:
    """For each result, the plots that were finished with it. A plot goes with its last result."""

    def order(place: Place) -> tuple[int, int]:
        return place.cell or 0, place.line

    found: list[list[str]] = [[] for _ in results]
    places = {n: order(p) for n, r in enumerate(results) if r.plotted and (p := getattr(r, side))}
    for place, picture in script.pictures:
        earlier = [number for number, at in places.items() if at <= order(place)]
        if earlier:
            found[max(earlier, key=lambda number: (places[number], number))].append(inline(picture))
    return found

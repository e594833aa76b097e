"""The outcome of a diff, from the verdicts on its results and from how the two scripts ran."""

from collections.abc import Iterator, Sequence

from workbench.checking.verdict import Verdict
from workbench.runtime.versions import untried
from workbench.scripts.diff.draws import Handover
from workbench.scripts.diff.mistakes import Departure
from workbench.scripts.diff.outcome import Script, ScriptDiff
from workbench.scripts.diff.verdicts import Verdicts
from workbench.scripts.running.run import Run
from workbench.scripts.source import Document, Place


def concluded(
    document: Document,
    port: Document,
    run: Run,
    verdicts: Verdicts,
    located: list[Departure],
    handovers: Sequence[Handover] = (),
) -> ScriptDiff:
    """`run` is what the report shows of the port."""
    matching, r = verdicts.matching, verdicts.matching.r.run
    limits = list(_limits(r, run, handovers, verdicts))
    lacked = tuple((result.name, result.r) for result in verdicts.results if result.python is None)
    answers = {found.other.step for found in matching.findings.values() if found.other}
    spare = (p for p in matching.rivals.showings.spare if p.step.is_shown)
    extras = tuple((piece.title, piece.step.place) for piece in spare if piece.step not in answers)
    return ScriptDiff(
        _script(document, r, lacked),
        _script(port, run, extras),
        tuple(verdicts.variables(located, handovers)),
        tuple(verdict for verdict, _ in limits if verdict),
        (*(note for _, note in limits), *r.notes, *untried(r.versions)),
        r.versions,
        r.recorded,
        results=tuple(verdicts.results),
        sides=verdicts.sides,
    )


def _script(document: Document, run: Run, unpaired: tuple[tuple[str, Place], ...]) -> Script:
    stop = (run.stop.place, run.stop.reason) if run.stop else None
    pictures, passages = tuple(run.pictures), tuple(document.passages())
    return Script(
        document.path, document.chunks, run.printed, unpaired, stop, run.written, pictures, passages
    )


def _limits(
    r: Run, port: Run, handovers: Sequence[Handover], verdicts: Verdicts
) -> Iterator[tuple[Verdict | None, str]]:
    """What the reader must know about the run as a whole, and any verdict that follows from it."""
    for name, run in (("The R script", r), ("The port", port)):
        if stop := run.stop:
            failed = run is port and stop.failed and not r.stop
            place = f" at {stop.place}" if stop.place else ""
            yield (
                Verdict.DISAGREE if failed else Verdict.UNCHECKED,
                f"{name} stopped{place}: {stop.reason}",
            )
    if cut := r.cut or port.cut:
        yield Verdict.UNCHECKED, f"From {cut} on, the R script printed more than can be followed."
    if not verdicts.results and not r.stop:
        yield (
            Verdict.UNCHECKED,
            "The R script shows and ends with nothing but its inputs and its draws.",
        )
    if names := ", ".join(dict.fromkeys(h.step.name for h in handovers)):
        unlike = any(handover.is_unlike for handover in handovers)
        yield (
            Verdict.DISAGREE if unlike else None,
            (
                f"Each script drew its own random numbers, so the port was handed R's for "
                f"{names}. How it draws them is checked only by a test of their distribution."
            ),
        )

"""An R script against another, or against itself under another R."""

import dataclasses
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from workbench.checking.values.tolerance import Sides
from workbench.checking.verdict import Verdict, worst
from workbench.scripts.diff.conclusion import concluded
from workbench.scripts.diff.matching import Finding, Matching
from workbench.scripts.diff.mistakes import Departure
from workbench.scripts.diff.outcome import ScriptDiff
from workbench.scripts.diff.pieces import Piece
from workbench.scripts.diff.placement import is_misplaced
from workbench.scripts.diff.question import Question, wanted
from workbench.scripts.diff.referee import ReplayReferee
from workbench.scripts.diff.reference import Reference
from workbench.scripts.diff.side import Side
from workbench.scripts.diff.verdicts import Verdicts
from workbench.scripts.running.folder import Workplace
from workbench.scripts.running.r_run import run_r_script
from workbench.scripts.running.run import Run, Step, reach
from workbench.scripts.source import Document

# The same solver has no allowance for its accuracy: a change in what R prints is a change.
_PRINTED_DIGITS = 1e-7


class _TwinMatching(Matching):
    """A value's twin comes from the same code, so nothing else can stand in for it."""

    @cached_property
    def twins(self) -> dict[Piece, Piece]:
        own = dict(_by_code(self.port))
        return {piece: own[key] for key, piece in _by_code(self.r) if key in own}

    @cached_property
    def findings(self) -> dict[Piece, Finding]:
        alone = {piece: need for piece, need in self.results.items() if piece not in self.twins}
        return self._judged(alone) | {p: self.of_twin(p) for p in self.results if p not in alone}

    def of_twin(self, piece: Piece) -> Finding:
        twin = self.twins[piece]
        if not piece.size and not twin.size:
            return Finding("missing")
        found = self.among(piece, [twin])
        same = found and found.whole and found.gap < _PRINTED_DIGITS
        if same and (piece.is_mark or not is_misplaced(twin, piece, self)):
            return Finding("matches", twin, found)
        return Finding("differs", twin)


def diff_versions(
    reference: Reference,
    port: Document,
    workplace: Workplace,
    program: Path | None,
    question: Question,
) -> ScriptDiff:
    """`port` runs under the R at `program`. Neither sees the files that the other wrote."""
    r, limit = reference.side, question.timeout
    run = run_r_script(
        port, workplace, limit, pictures=question.pictures, program=program, seed=reference.seed
    )
    results = wanted(r, reference.document, Run(run.steps), port, question)
    matching = _TwinMatching(r, Side(run, r), results, question.pairs)
    sides = _sides(run, r.run)
    referees = ReplayReferee(port, run, limit, reference.encoding, program), reference.referee
    located = list(_partings(matching))
    for found in located:
        steps = found.ours.step, found.theirs.step
        rulings = (_ruling(*side) for side in zip(sides, referees, steps, strict=True))
        found.remarks = (_behind(found.ours.step, run, r.run), *filter(None, rulings))
    verdicts = Verdicts(matching, matching, {}, sides)
    diff = concluded(reference.document, port, run, verdicts, located)
    used = (
        f"The {name} side used {_listed(own.versions)}."
        for name, own in (("first", r.run), ("second", run))
    )
    return dataclasses.replace(diff, notes=(" ".join(used), *diff.notes))


def _by_code(side: Side) -> Iterator[tuple[object, Piece]]:
    seen: dict[object, int] = {}
    for step in side.run.steps:
        # What is printed is named by its text, which changes with its numbers.
        site = step.place.file, step.place.source, step.how, step.name * (step.how != "printed")
        seen[site] = seen.get(site, 0) + 1
        yield from (((site, seen[site], piece.route), piece) for piece in side.pieces[step])


def _partings(matching: _TwinMatching) -> Iterator[Departure]:
    """For each result that changed, the earliest value behind it that did."""
    found: dict[Step, Departure] = {}
    for result, finding in matching.findings.items():
        if finding.status != "differs" or finding.other is None:
            continue
        behind = (p for s in reach([result.step], "parents") for p in matching.r.pieces[s])
        twins = sorted((p for p in behind if p in matching.twins), key=lambda p: p.optional)
        first = next((p for p in twins if matching.of_twin(p).status == "differs"), result)
        other = matching.twins.get(first, finding.other)
        free = first.step in matching.r.signed
        parting = Departure(other, first, other.step.place, free_signs=free)
        found.setdefault(first.step, parting).changes.append(result)
    return iter(found.values())


def _sides(second: Run, first: Run) -> Sides:
    """The version of R, and if that is the same, of the packages that differ."""
    changed = [n for n, v in first.versions.items() if second.versions.get(n, v) != v]
    telling = ["R"] if "R" in changed else changed[:2]
    if not telling:
        return "the second", "the first"
    names = [_listed({name: run.versions[name] for name in telling}) for run in (second, first)]
    return names[0], names[1]


def _listed(versions: dict[str, str]) -> str:
    return ", ".join(f"{name} {version}" for name, version in versions.items()) or "R"


def _behind(step: Step, second: Run, first: Run) -> str:
    def called_in(steps: list[Step]) -> list[str]:
        words = (word for own in steps for word in own.statement.words)
        return sorted({second.homes[word] for word in words if word in second.homes})

    # A statement that calls no package may pass on a change in a part that was not observed.
    own = called_in([step])
    packages = own or ["R", *called_in(reach([step], "parents"))]
    pairs = [(name, first.versions.get(name), second.versions.get(name)) for name in packages]
    said = (
        f"{name}, which is {old} on both sides"
        if old == new
        else f"{name}, which went from {old} to {new}"
        for name, old, new in pairs
    )
    source = "comes from" if own else "rests on"
    place = "Of the observed values behind the result, this is the first to differ."
    return f"{place} It {source} {'; and '.join(said)}."


def _ruling(name: str, referee: ReplayReferee, step: Step) -> str:
    if not (calls := referee.calls_at(step)):
        return ""
    verdict = worst(call.verdict for call in calls)
    call = next(call for call in calls if call.verdict is verdict)
    if verdict is Verdict.AGREE:
        return f"Under {name}, {call.function} is right: the workbench's own fit agrees with it."
    if verdict is Verdict.UNCHECKED:
        return f"Under {name}, {call.function} could not be judged. {call.reason}"
    return f"Under {name}, {call.function} departs from the workbench's own fit. {call.reason}"

"""From the findings on each piece to the verdict on each result, in words."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from workbench.checking.causes import Cause
from workbench.checking.comparison import verdict_on
from workbench.checking.values.compare import verdict_with
from workbench.checking.values.parts import some
from workbench.checking.values.tolerance import SIDES, Entry, Sides, described, gaps, worst_entry
from workbench.checking.verdict import Verdict
from workbench.scripts.diff.draws import FEWEST_DRAWS, Handover, differ_in_distribution
from workbench.scripts.diff.likeness import distance, laid_out
from workbench.scripts.diff.marks import is_turned_surface
from workbench.scripts.diff.matching import Matching
from workbench.scripts.diff.mistakes import Departure
from workbench.scripts.diff.outcome import ResultDiff, VariableDiff
from workbench.scripts.diff.pieces import Piece
from workbench.scripts.diff.pool import Pool, Window
from workbench.scripts.diff.tolerance import TIGHT
from workbench.scripts.running.run import HANDED

_LACKING = "The port has nothing that answers to it."
_DOUBTFUL = "The port has R's numbers, but also shows this, which may be its answer."
_RANDOM = (
    "Each script computed it from random numbers of its own, and R's could not be handed over."
)
_OTHER_LAW = (
    "The two samples are not from the same distribution, by rank tests at the level 0.0001."
)
_MOST_SHOWN = 60


class Verdicts:
    """`first` is the port's run on its own draws, and `matching` its run on R's."""

    def __init__(
        self,
        matching: Matching,
        first: Matching,
        excuses: Mapping[Piece, Cause],
        sides: Sides = SIDES,
    ) -> None:
        self.matching, self._first, self._excuses, self.sides = matching, first, excuses, sides
        port = matching.port
        self._handed = Pool(p for s in port.run.steps if HANDED in s.traits for p in port.pieces[s])
        groups: dict[object, list[Piece]] = {}
        for piece in sorted(matching.results, key=lambda piece: piece.step.index):
            step = piece.step
            groups.setdefault((step.statement, "" if step.is_shown else step.name), []).append(
                piece
            )
        self.of: dict[Piece, ResultDiff] = {}
        self.results: list[ResultDiff] = []
        for pieces in groups.values():
            if result := self._result(pieces):
                self.results.append(result)
                self.of |= dict.fromkeys(pieces, result)

    def _result(self, pieces: list[Piece]) -> ResultDiff | None:
        findings, needs = self.matching.findings, self.matching.results

        def with_status(status: str) -> list[Piece]:
            return [piece for piece in pieces if findings[piece].status == status]

        def result(
            piece: Piece, verdict: Verdict, reason: str, cause: Cause | None = None
        ) -> ResultDiff:
            other, step = findings[piece].other, pieces[0].step
            name = step.place.source if step.is_shown else step.name
            values = shown(piece), shown(other) if other else ""
            cause_id = cause.defects[0] if cause and cause.defects else None
            return ResultDiff(
                name,
                step.place,
                other.step.place if other else None,
                verdict,
                reason,
                *values,
                cause_id,
                step.how == "plotted",
            )

        needed = [piece for piece in pieces if needs[piece] == "needed"]
        if differing := [p for p in with_status("differs") if p not in self._excuses]:
            return result(differing[0], Verdict.DISAGREE, self._difference(differing[0]))
        drawn = {piece: self._as_samples(piece) for piece in needed}
        if unlike := [piece for piece, alike in drawn.items() if alike is False]:
            return result(unlike[0], Verdict.DISAGREE, _OTHER_LAW)
        main = [piece for piece in needed if not piece.optional]
        matched = [piece for piece in with_status("matches") if needs[piece] != "working"]
        due = (p for p in pieces if p in main or self._is_due_all_the_same(p))
        if lacking := [piece for piece in due if findings[piece].status == "missing"]:
            parts = some(list(dict.fromkeys(filter(None, (piece.title for piece in lacking)))))
            reason = f"The port lacks its {parts}." if matched and parts else _LACKING
            reason = reason if lacking[0].size else "What R drew here could not be read."
            return result(lacking[0], Verdict.UNCHECKED, reason)
        if doubtful := [piece for piece in main if findings[piece].status == "doubtful"]:
            said = f"{_DOUBTFUL} {self._difference(doubtful[0])}"
            return result(doubtful[0], Verdict.UNCHECKED, said)
        if by_chance := [p for p in main if findings[p].status == "random" and not drawn[p]]:
            return result(by_chance[0], Verdict.UNCHECKED, _RANDOM)
        if excused := [piece for piece in pieces if piece in self._excuses]:
            cause = self._excuses[excused[0]]
            said = f"{self._difference(excused[0])} The cause is {cause}"
            return result(excused[0], verdict_with(cause), said, cause)
        counted = [p for p in (*matched, *with_status("random")) if self._earns(p, drawn.get(p))]
        if not counted:
            return (
                result(needed[0], Verdict.UNCHECKED, _LACKING) if needed and not matched else None
            )
        gap = max((m.gap for p in counted if (m := findings[p].match)), default=0.0)
        reason = f"They match to {gap:.1g} of their size." if gap > 1e-9 else ""
        if any(_is_moved(findings[piece].other, piece) for piece in counted):
            reason = f"The port has these numbers in another order or layout. {reason}".strip()
        if drawn.get(counted[0]):
            reason = "Each script drew its own sample, and rank tests cannot tell the two apart."
        return result(counted[0], verdict_on("it matches", counted), reason)

    def _is_due_all_the_same(self, piece: Piece) -> bool:
        """A plot of the data is, and so is a last value whose name the port ends with too."""
        matching = self.matching
        if matching.results[piece] == "ended" and not (piece.optional or piece.spelt):
            ended = (p.step for p in matching.port_results if p.step.how == "assigned")
            return any(step.name == piece.step.name for step in ended)
        return matching.r.plots_data(piece)

    def _earns(self, piece: Piece, alike: bool | None) -> bool:
        """Inputs and names do not, nor do draws that match only because they were handed over."""
        matching = self.matching
        finding = matching.findings[piece]
        if piece.spelt:
            return False
        if finding.status == "random" or self._is_handed(piece):
            return bool(alike)
        if matching.results[piece] != "input":
            return not piece.optional or bool(finding.match and finding.match.convinces)
        if piece.is_mark:
            return len(piece.entries) > 2 and bool(
                finding.other and finding.other.step.how == "plotted"
            )
        # R may state an answer that the port works out.
        computed = finding.other is not None and not matching.port.is_input(finding.other)
        return piece in matching.r.literals and computed and finding.other in matching.port_results

    def _is_handed(self, piece: Piece) -> bool:
        columns = piece.columns() if piece.is_mark else [piece.entries]
        drawn = [c for c in columns if not (piece.is_mark and self.matching.r.is_layout(piece, c))]
        found = (self._handed.find(piece.part(c), Window(1e-12), scatter=False) for c in drawn)
        return (
            bool(self._handed.pieces)
            and bool(drawn)
            and all(m and (m.convinces or m.whole) for m in found)
        )

    def _as_samples(self, piece: Piece) -> bool | None:
        """For a result that is itself a sample, whether the port's own is from its distribution."""
        if self.matching.findings[piece].status != "random" and not self._is_handed(piece):
            return None
        count, port = len(piece.entries), self._first.port
        if (
            count < FEWEST_DRAWS
            or piece.step.name in ("line", "bars")
            or piece.in_fit
            or piece.is_digest
        ):
            return None
        own = [
            other.entries
            for other in self._first.port_results
            if other.step in port.random and other.entries.shape[1:] == piece.entries.shape[1:]
            if 0.9 < len(other.entries) / count < 1.1 and not other.is_digest
        ]
        alike = (not differ_in_distribution(sample, piece.entries, jointly=True) for sample in own)
        return any(alike) if own else None

    def _difference(self, piece: Piece) -> str:
        other, piece = (
            self.matching.findings[piece].other,
            self.matching.findings[piece].entry or piece,
        )
        assert other is not None
        said = difference(other, piece, piece.step in self.matching.r.signed, self.sides)[0]
        return f"In its {piece.title}: {said}" if piece.title and piece.route else said

    def variables(
        self, departures: list[Departure], handovers: Sequence[Handover]
    ) -> list[VariableDiff]:
        found = [self._departed(departure) for departure in departures]
        found += map(_handed, handovers)
        found += self._matched({variable.r_name for variable in found})
        return sorted(
            found, key=lambda variable: (variable.assigned.cell or 0, variable.assigned.line)
        )

    def _departed(self, departure: Departure) -> VariableDiff:
        ours, theirs = departure.ours, departure.theirs
        reason, entry, largest = difference(ours, theirs, departure.free_signs, self.sides)
        changes = tuple(
            {id(self.of[p]): self.of[p] for p in departure.changes if p in self.of}.values()
        )
        return VariableDiff(
            theirs.title, ours.title, theirs.step.place, departure.place, ours.step.place,
            Verdict.DISAGREE, reason, "place" if departure.remarks else "likeness", True,
            departure.mistake, entry, largest,
            departure.doubted, changes=changes, remarks=departure.remarks,
        )  # fmt: skip

    def _matched(self, listed: set[str]) -> Iterator[VariableDiff]:
        r = self.matching.r
        for step in [step for step in r.run.steps if step.final and not step.scope][:200]:
            main = [piece for piece in r.pieces[step] if not piece.optional][:3]
            matches = [self.matching.in_port(piece) for piece in main if piece.size < 10**5]
            if step.name not in listed and matches and all(m and m.whole for m in matches):
                own = matches[0].owner.step  # type: ignore[union-attr]
                verdict = verdict_on("it matches", matches)
                yield VariableDiff(
                    step.name,
                    own.name if own.how == "assigned" else step.name,
                    step.place,
                    own.place,
                    own.place,
                    verdict,
                    "",
                    "value",
                    False,
                )


def _is_moved(ours: Piece | None, theirs: Piece) -> bool:
    alike = ours and not theirs.is_mark and ours.entries.shape == theirs.entries.shape
    return bool(
        ours and alike and distance(np.abs(ours.entries), np.abs(laid_out(ours, theirs))) > 0.01
    )


def _handed(handover: Handover) -> VariableDiff:
    ours, theirs = handover.step, handover.r_step
    unlike = handover.is_unlike
    reason = "Each script drew its own random numbers, so the port was handed R's draws."
    verdict = Verdict.DISAGREE if unlike else Verdict.UNCHECKED
    places = theirs.place, ours.place, ours.place
    return VariableDiff(
        theirs.name,
        ours.name,
        *places,
        verdict,
        _OTHER_LAW if unlike else reason,
        "draws",
        unlike,
        unlike=unlike,
    )


def difference(
    ours: Piece, theirs: Piece, free_signs: bool, sides: Sides
) -> tuple[str, Entry | None, float | None]:
    """The difference in words, its worst entry, and its size."""
    both = f"{sides[0]} has {{}}, and {sides[1]} has {{}}."
    if theirs.spelt:
        return both.format(shown(ours), shown(theirs)), None, None
    if is_turned_surface(ours, theirs):
        return "The port draws R's surface with its x and y exchanged.", None, None
    if ours.is_digest or theirs.is_digest:
        sums = (
            f"{piece.size:,} entries with a sum of {piece.digest[1]:.8g}"
            for piece in (ours, theirs)
        )
        return both.format(*sums), None, None
    own, others = ours.entries, laid_out(ours, theirs, free_signs=free_signs)
    if theirs.is_mark and own.shape == others.shape and own.shape[1] > 1:
        # The two libraries may number the places along an axis from 0 and from 1.
        own, others = (
            (own[:, -1], others[:, -1]) if (np.ptp(own - others, 0)[0] == 0) else (own, others)
        )
    if own.shape != others.shape:
        if theirs.is_mark and len(own) < len(others) and _has_only_points_of(ours, theirs):
            return f"The port's plot lacks some of R's {len(others):,} points.", None, None
        if theirs.is_mark:
            spans = (
                f"{len(a)} from {a[:, -1].min():.6g} to {a[:, -1].max():.6g}" for a in (own, others)
            )
            return (
                f"The plotted values differ: {both.format(*spans)}",
                None,
                None,
            )
        first = f"{sides[0]}: {shown(ours, 4)}. {sides[1]}: {shown(theirs, 4)}."
        return f"{described(own, others, None, sides)} {first}", None, None
    own, others = np.atleast_1d(np.squeeze(own)), np.atleast_1d(np.squeeze(others))
    allowed = TIGHT * np.abs(others) + max(np.max(ours.slack), np.max(theirs.slack))
    # R's labels do not fit where its matrix was turned to the port's layout.
    borrows = not any(ours.labels) and theirs.entries.shape == own.shape
    entry = worst_entry(own, others, theirs.labels if borrows else ours.labels, allowed)
    largest = float(gaps(own, others).max())
    return described(own, others, entry, sides), entry, largest if np.isfinite(largest) else None


def _has_only_points_of(ours: Piece, theirs: Piece) -> bool:
    points = ({*map(tuple, mark.entries.astype(np.float32))} for mark in (ours, theirs))
    return ours.is_mark and set.issubset(*points)


def shown(piece: Piece, most: int = _MOST_SHOWN) -> str:
    """Its numbers as text, or the first of them."""
    if piece.is_digest:
        return f"{piece.size:,} entries"
    if piece.spelt:
        return some(piece.spelt)
    entries = piece.entries
    if entries.size and entries.ndim > 1 and most >= _MOST_SHOWN:
        rows = entries.reshape(len(entries), -1)
        lines = [
            " ".join(f"{x:11.6g}" for x in row[:6]) + " ..." * (len(row) > 6) for row in rows[:6]
        ]
        return "\n".join(lines + ["..."] * (len(rows) > 6))
    names = piece.labels[0] if entries.ndim == 1 and piece.labels and piece.labels[0] else None
    flat = entries.ravel()[: min(most, 8)]
    items = [f"{names[i]} {x:.6g}" if names else f"{x:.6g}" for i, x in enumerate(flat)]
    return ", ".join(items + ["..."] * (entries.size > len(flat)))

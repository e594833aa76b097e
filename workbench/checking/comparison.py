"""Two answers side by side, and the one rule that turns them into a verdict."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workbench.checking.account import account, computed, departures, prepared
from workbench.checking.causes import Cause
from workbench.checking.difference import Difference
from workbench.checking.outcome import Outcome
from workbench.checking.verdict import Verdict
from workbench.core.estimator import Fit
from workbench.core.graph_fit import NetworkFit
from workbench.core.result import Provenance, Result
from workbench.core.summary import Summary
from workbench.errors import ConvergenceError, InputError, RError
from workbench.referee.ruling import Ruling
from workbench.runtime.public import Public
from workbench.runtime.versions import untried

if TYPE_CHECKING:
    from workbench.checking.coverage import Coverage

# The criterion of a ruling whose remark is a whole clause about one quantity.
AUDIT = "audit"


@dataclass(frozen=True, slots=True)
class Side(Public):
    provenance: Provenance
    ruling: Ruling | None = None  # None where no referee exists
    fit: Fit | None = None

    @property
    def failed(self) -> bool:
        return self.ruling is not None and not self.ruling.passed

    def row(self) -> dict[str, object]:
        row: dict[str, object] = {"side": self.provenance.source}
        if self.ruling is not None:
            row |= {name: f"{value:.12g}" for name, value in self.ruling.measures.items()}
            row[self.ruling.criterion] = self.ruling.error
            remark = self.ruling.remark * (self.ruling.criterion != AUDIT)
            row["referee"] = "passes" if self.ruling.passed else remark or "fails"
        return {**row, "seconds": self.provenance.seconds}

    def to_dict(self) -> dict[str, Any]:
        origin, ruling = self.provenance, self.ruling
        described = {
            "backend": origin.backend,
            "versions": dict(origin.versions),
            "recorded": origin.recorded,
            "seed": origin.seed,
            "input_hash": origin.input_hash,
            "seconds": origin.seconds,
        }
        if ruling is None:
            return described
        judged = {"criterion": ruling.criterion, "residual": ruling.error, "passed": ruling.passed}
        return {**described, **ruling.measures, **judged}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result, Outcome):
    """One answer (`ours`) against another (`theirs`)."""

    verdict: Verdict
    reason: str
    ours: Side
    theirs: Side
    differences: tuple[Difference, ...] = ()
    cause: Cause | None = None
    notes: tuple[str, ...] = field(default=(), kw_only=True)
    coverage: "Coverage | None" = field(default=None, kw_only=True)
    # The package's answer without the workbench's adapted defaults, where that is another one.
    plain: Fit | None = field(default=None, kw_only=True)

    def differing_edges(self) -> pd.DataFrame:
        """The edges that only one side has, strongest first."""
        fits = (self.ours.fit, self.theirs.fit)
        both = [fit for fit in fits if isinstance(fit, NetworkFit)]
        if len(both) < 2 or both[0].names != both[1].names:
            return pd.DataFrame(columns=["source", "target", "only in", "strength"])
        tables = []
        for fit, other in (both, both[::-1]):
            own: dict[str, Any] = {
                "only in": fit.provenance.backend,
                "strength": fit.graph.strengths,
            }
            table = fit.edges()[["source", "target"]].assign(**own)
            tables.append(table[~np.isin(fit.graph.positions, other.graph.positions)])
        return pd.concat(tables).sort_values(
            "strength", key=abs, ascending=False, ignore_index=True
        )

    def difference_table(self) -> pd.DataFrame:
        columns = ["quantity", "largest difference", "Frobenius", "share of tolerance"]
        rows = [(d.quantity, d.largest, d.frobenius, d.used) for d in self.differences]
        return pd.DataFrame(rows, columns=columns)

    def plain_table(self) -> pd.DataFrame:
        """Our answer beside the package's `plain` one: of an array, the entry that differs most."""
        return departures(self.ours.fit, self.theirs.fit, self.plain)

    def summary(self, *, sides: bool = True) -> Summary:
        if sides and self.ours.fit is None and self.theirs.fit is None:
            opening, _, rest = self.reason.partition(". ")
            title = f"Verdict: {self.verdict}. {opening.removesuffix('.')}."
            return Summary(title, notes=[note for note in (rest, *self.notes) if note])
        tables = {"Differences": self.difference_table()}
        if sides and self.differences:
            tables = {"Answers": side_table([self.ours, self.theirs]), **tables}
        edges = self.differing_edges()
        facts: dict[str, object] = {"versions": self.theirs.provenance} if self.differences else {}
        if isinstance(self.theirs.fit, NetworkFit):
            facts["edges that differ"] = len(edges)
        title = f"{self.ours.provenance.source} against {self.theirs.provenance.source}"
        tables |= {"Edges that differ": edges, "The package's plain answer": self.plain_table()}
        told = self.reason, *account(self.theirs.provenance, self.theirs.fit), *self.notes
        covers = [self.coverage.sentence] if sides and self.coverage and self.verdict.passed else []
        notes = *told, *untried(self.theirs.provenance.versions), *covers
        return Summary(f"{title}: {self.verdict}", facts, tables, notes)

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": str(self.verdict),
            "reason": self.reason,
            "cause": None if self.cause is None else self.cause.name,
            "defects": [] if self.cause is None else list(self.cause.defects),
            **(self.coverage.to_dict() if self.coverage else {}),
            "computed_in_r": computed(self.theirs.provenance),
            "prepared_for_r": prepared(self.theirs.provenance, self.theirs.fit),
            "plain_answer": self.plain_table().to_dict("records"),
            "notes": list(self.notes),
            "untried": untried(self.theirs.provenance.versions),
            "ours": self.ours.to_dict(),
            "theirs": self.theirs.to_dict(),
            "differences": self.difference_table().to_dict("records"),
            "differing_edges": self.differing_edges().to_dict("records"),
        }


def undecided(verdict: Verdict, reason: str, ours: Provenance, theirs: Provenance) -> Comparison:
    """For two sides that could not be compared, which is never a pass."""
    assert not verdict.passed
    return Comparison(verdict, reason, Side(ours), Side(theirs))


def side_table(sides: Sequence[Side]) -> pd.DataFrame:
    table = pd.DataFrame([side.row() for side in sides], dtype=object)
    return table.where(table.notna(), None)


def decide(
    ours: Side,
    theirs: Side,
    differences: Sequence[Difference],
    explain: Callable[[], Cause | None] = lambda: None,
) -> Comparison:
    """The only place that says "agree" or "explained".

    `explain` runs a test on this input. It is asked only once the referee has passed `ours`.
    """

    def conclude(verdict: Verdict, reason: str, cause: Cause | None = None) -> Comparison:
        return Comparison(verdict, reason, ours, theirs, tuple(differences), cause)

    if ours.failed:
        return conclude(Verdict.DISAGREE, _failure(ours))
    if not differences:
        return conclude(Verdict.UNCHECKED, "The two results have no quantity in common.")
    apart = [difference.quantity for difference in differences if not difference.within]
    if not apart and not theirs.failed:
        judged = ", and the referee passes both" if ours.ruling and theirs.ruling else ""
        return conclude(Verdict.AGREE, f"Every entry matches within tolerance{judged}.")
    gap = max((found.largest for found in differences if not found.within), default=0.0)
    size = f", by up to {gap:.2g}" if math.isfinite(gap) else ""
    finding = f"They differ in {', '.join(apart)}{size}. " if apart else ""
    finding += _failure(theirs) + " " if theirs.failed else ""
    try:
        cause = None if ours.ruling is None else explain()
    except (RError, ConvergenceError, InputError) as error:
        return conclude(Verdict.DISAGREE, f"{finding}The test for a cause failed: {error}")
    if cause is None:
        return conclude(Verdict.DISAGREE, f"{finding}No cause was confirmed.")
    return conclude(Verdict.EXPLAINED, f"{finding}{cause}", cause)


def verdict_on(name: str, holds: object) -> Verdict:
    """For a statement that is simply true or false."""
    sides = Side(Provenance(name)), Side(Provenance(name))
    return decide(*sides, [Difference.between(name, bool(holds), True, 0)]).verdict


def _failure(side: Side) -> str:
    ruling = side.ruling
    assert ruling is not None
    how = f"{'it ' * (ruling.criterion != AUDIT)}{ruling.remark}" if ruling.remark else (
        f"its {ruling.criterion} is {ruling.error:.2g}, above {ruling.limit:.2g}"
    )  # fmt: skip
    return f"The referee fails {side.provenance.backend}: {how}."

"""How far a result may be from R's, given how the two were computed."""

import math

from workbench.checking.values.tolerance import Entry
from workbench.scripts.diff.likeness import distance, laid_out
from workbench.scripts.diff.pieces import Piece
from workbench.scripts.diff.pool import CONVINCING, Pool, Window
from workbench.scripts.diff.side import Side
from workbench.scripts.running.run import SOLVED, Step

# Stored pickles of a diff name `Entry` by this module.
__all__ = ["TIGHT", "WIDE", "Allowance", "Entry", "window_of"]

# Shares of an entry's size. Solvers that nobody sees, such as the root finder inside a quantile,
# stay within the first. A solver with a limit on its iterations may use the second.
TIGHT, WIDE = 1e-5, 3e-3
# How much later arithmetic may magnify the gap that was measured in a solver's result.
_MAGNIFIED = 30
_SAME_THING, _FEW = 0.05, 30


def window_of(piece: Piece, side: Side, share: float = TIGHT) -> Window:
    solved, tail = share > TIGHT, side.is_tail(piece) and _is_tiny(piece)
    in_one_unit = not (solved and _may_be_coefficients(piece, side))
    return Window(share, solved, piece.step in side.signed, tail, in_one_unit)


def _may_be_coefficients(piece: Piece, side: Side) -> bool:
    """Each coefficient has the unit of its own variable, however small that makes it.

    Residuals and loadings share one unit, and so do the entries of a penalised fit with its zeros.
    """
    short = piece.entries.ndim == 1 and piece.size <= _FEW and bool(piece.entries.all())
    return short and piece.step not in side.signed and piece.size not in side.data_rows


def _is_tiny(piece: Piece) -> bool:
    return not piece.is_mark and bool(((piece.entries >= 0) & (piece.entries <= 1)).all())


class Allowance:
    """The share by which each step of one side may be out.

    A solver's own result gets the wide window. What is made from it gets a multiple of the gap that
    was really found there, so a solver that happens to be exact passes nothing on. Nor does one
    whose result differs.
    """

    def __init__(self, side: Side, others: Pool) -> None:
        self._side, self._others = side, others
        self._shares: dict[Step, float] = {}
        self._passed_on: dict[Step, float] = {}

    def of(self, step: Step) -> float:
        if step not in self._side.solved:
            return TIGHT
        for earlier in (
            s for s in self._side.run.steps[: step.index + 1] if s in self._side.solved
        ):
            if earlier not in self._shares:
                inherited = (self._passing(p) for p in earlier.parents if p in self._shares)
                own = WIDE if SOLVED in earlier.traits else max(inherited, default=TIGHT)
                self._shares[earlier] = max(own, TIGHT)
        return self._shares[step]

    def _passing(self, step: Step) -> float:
        if step not in self._passed_on:
            share, pieces = self._shares[step], self._side.pieces[step]
            gaps = {p: self._gap(p, share) for p in pieces[:8] if not p.is_whole}
            measured = [gap for gap in gaps.values() if gap is not None and gap < math.inf]
            if any(gap == math.inf and not piece.optional for piece, gap in gaps.items()):
                measured = [0.0]
            self._passed_on[step] = min(_MAGNIFIED * max(measured), WIDE) if measured else share
        return self._passed_on[step]

    def _gap(self, piece: Piece, share: float) -> float | None:
        """None where the other side has nothing like it, and infinite where that differs."""
        window = window_of(piece, self._side, share)
        found = self._others.find(piece, window, scatter=piece.size <= _FEW)
        if found and (not found.scattered or found.evidence > 2 * CONVINCING):
            return found.gap
        alike = (other for other in self._others.pieces if other.size == piece.size > 2)
        near = (distance(other.entries, laid_out(other, piece)) for other in alike)
        return math.inf if min(near, default=1.0) < _SAME_THING else None

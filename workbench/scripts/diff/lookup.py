"""Where each of two runs holds the other's numbers, within the tolerance that applies there."""

import itertools
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from workbench.checking.values.causes import Mistake
from workbench.scripts.diff.likeness import is_rearranged, likeness, pattern
from workbench.scripts.diff.marks import Marks, is_turned_surface
from workbench.scripts.diff.pieces import Piece
from workbench.scripts.diff.pool import Match, Pool, Window
from workbench.scripts.diff.precision import inputs_of, penalty_drift
from workbench.scripts.diff.side import Need, Side
from workbench.scripts.diff.signs import Signs
from workbench.scripts.diff.sources import Sources
from workbench.scripts.diff.tolerance import TIGHT, WIDE, Allowance, window_of
from workbench.scripts.running.run import DREW, HANDED, SOLVED, Step

# Results of R's that are not settled, each with how much it is needed and with any match.
Open = Mapping[Piece, tuple[Need, Match | None]]

_ROUNDING, _MANY, _FEWEST_ROWS, _FEWEST_PASSES = 1e-9, 100, 4, 20


class Lookup:
    def __init__(self, r: Side, port: Side, results: Mapping[Piece, Need]) -> None:
        self.r, self.port, self.results = r, port, results
        self.port_results = {p: need for p, need in port.results().items() if need != "working"}
        self._held, self._r_held = Pool(port.everything), Pool(r.everything)
        # With the data's own columns among them, any median or largest value would be found.
        self._computed = Pool(piece for piece in port.everything if not port.is_input(piece))
        self._shown = Pool(
            p for p in self.port_results if p in port.literals or not port.is_input(p)
        )
        self._r_shown = Pool(p for p, need in results.items() if need in ("needed", "ended"))
        self._r_needed = Pool(p for p, need in results.items() if need == "needed")
        self._marks, self._r_marks = Marks(self.port_results), Marks(r.everything)
        self._allowed = Allowance(r, self._held), Allowance(port, self._r_held)
        self.sources = Sources(r, port)
        self._in_r: dict[tuple[Piece, bool], Match | None] = {}

    def answer_to(self, piece: Piece, need: Need) -> Match | None:
        """Where the port has a result of R's: among its own results, or else in any value."""
        found = self._found(piece, self.r, self._shown, self._marks)
        if found and found.whole:
            return found
        if piece.is_mark:
            # Any port holds the data, so that says nothing of its plots.
            must_draw = self._skips_plots or (need == "input" and self._marks.marks)
            if (found := found or self._as_mirrored(piece)) or must_draw:
                return found
            return self._by_coordinates(piece, self.r, self._held)
        held = self._found(piece, self.r, self._computed)
        if found and (found.convinces or not (held and (held.convinces or held.whole))):
            return found
        if held or not (given := self.in_port(piece)):
            return held or self._as_head(piece)
        # Some rows of a table are no more than the table.
        rows = piece.in_table and self.r.is_from_data(piece)
        return given if rows or need == "input" or given.whole else None

    def _as_mirrored(self, mark: Piece) -> Match | None:
        """Where R draws two variables both ways round, as `pairs` does, one way is enough."""
        if mark.step.name != "points" or mark.entries.shape[1] != 2:
            return None
        mirrored = replace(mark, step=replace(mark.step, panel=None), entries=mark.entries[:, ::-1])
        in_both = self._r_marks.find(mirrored, self.r, Window(TIGHT))
        if in_both is None or in_both.owner.step is mark.step:
            return None
        return self._marks.find(mirrored, self.r, window_of(mark, self.r))

    @cached_property
    def answering(self) -> set[Piece]:
        """The port's pieces in which one of R's marks was found."""
        needed = (
            piece for piece, need in self.results.items() if piece.is_mark and need == "needed"
        )
        found = (self.answer_to(mark, "needed") for mark in needed)
        return {match.owner for match in found if match and match.convinces}

    @cached_property
    def _skips_plots(self) -> bool:
        """A port that only computes need not draw, but one that draws fewer plots left some out."""
        own, others = (
            len({piece.step.panel for piece in side.everything if piece.is_drawn})
            for side in (self.port, self.r)
        )
        return 0 < own < others

    def _as_head(self, piece: Piece) -> Match | None:
        """The first rows of a table, where the port has the whole column under the same name."""
        count = piece.size if piece.in_table and piece.size >= _FEWEST_ROWS else 0
        longer = (p for p in self.port.everything if p.in_table and p.size > count > 0)
        heads = [
            p.part(p.entries[:count]) for p in longer if p.role == piece.role and not p.is_digest
        ]
        return self._found(piece, self.r, Pool(heads)) if heads else None

    def in_port(self, piece: Piece) -> Match | None:
        return self._found(piece, self.r, self._held, self._marks)

    def among(self, piece: Piece, others: list[Piece]) -> Match | None:
        return self._found(piece, self.r, Pool(others), Marks(others))

    def within(self, piece: Piece, of_r: Pool) -> Match | None:
        """Where some of R's values hold a piece of the port's."""
        return self._found(piece, self.port, of_r)

    def in_r(self, piece: Piece, *, shown: bool = False) -> Match | None:
        """Where R holds a piece of the port's, or with `shown` where it is among R's results."""
        if (piece, shown) not in self._in_r:
            results = self._r_needed if piece.step.how == "written" else self._r_shown
            pool = results if shown and not self.port.is_input(piece) else self._r_held
            found = self._found(piece, self.port, pool, self._r_marks)
            if found is None and piece.is_mark and not shown:
                found = self._by_coordinates(piece, self.port, pool)
            lost = shown and found and piece.size == 1 and self._is_too_little(piece, found.owner)
            self._in_r[piece, shown] = None if lost else found
        return self._in_r[piece, shown]

    def _is_too_little(self, number: Piece, result: Piece) -> bool:
        """One number is not the port's version of hundreds, nor of what the port shows in full."""
        if result.size > _MANY:
            return True
        if number.cut_from or result.size == 1 or result.in_fit or result not in self.results:
            return False
        found = self.answer_to(result, self.results[result])
        return bool(found and not found.scattered and found.owner.step.is_shown)

    def is_drawn_in_r(self, mark: Piece) -> bool:
        return bool(
            self._found(mark, self.port, self._r_held, self._r_marks) or self._is_of_r(mark)
        )

    def _is_of_r(self, heights: Piece) -> bool:
        """Whether a surface is drawn from a matrix that is one of R's results."""
        behind = (p for step in heights.step.parents for p in self.port.pieces[step])
        matrices = (p for p in behind if p.entries.ndim == 2 and not self.port.is_input(p))
        drawn = (p for p in self.results if p.is_drawn and not p.is_mark)
        surfaces = [p for p in drawn if not is_turned_surface(heights, p)]
        pairs = itertools.product(matrices if heights.step.name == "heights" else (), surfaces)
        return any(is_rearranged(*pair) for pair in pairs)

    def cause(
        self, ours: Piece, theirs: Piece, words: frozenset[str] = frozenset()
    ) -> Mistake | None:
        """`words` are the names in the R code behind `theirs`."""
        counts = self.r.counts | self.port.counts
        return pattern(ours, theirs, counts, words, theirs.step in self.r.signed)

    def likeness(self, ours: Piece, theirs: Piece) -> Signs | None:
        free = theirs.step in self.r.signed
        return likeness(ours, theirs, free, lambda: bool(self.cause(ours, theirs)))

    @cached_property
    def replicates(self) -> dict[Step, int]:
        """What a long loop of the port's fills in, with how many passes it ran on R's draws."""
        passes: dict[object, list[Step]] = {}
        for step in (step for step in self.port.run.steps if HANDED in step.traits):
            passes.setdefault((step.statement, step.name), []).append(step)
        loop = min(
            (own for own in passes.values() if len(own) >= _FEWEST_PASSES), key=len, default=None
        )
        if loop is None:
            return {}
        steps = self.port.run.steps
        begun = {step.name for step in steps[: loop[0].index] if step.how == "assigned"}
        return {
            step: len(loop)
            for step in steps[loop[-1].index :]
            if step.name in begun and DREW in step.traits
            if any(len(piece.entries) > len(loop) for piece in self.port.pieces[step])
        }

    @cached_property
    def own_draws(self) -> set[Step]:
        """The port's steps that rest on random numbers which R does not have."""
        found: set[Step] = set()
        shared: dict[object, bool] = {}
        handed_in_full = True
        for step in self.port.run.steps if self.port.random else ():
            if HANDED in step.traits:
                handed_in_full &= not found
                continue
            if handed_in_full and step in self.replicates:
                continue
            if DREW in step.traits and SOLVED not in step.traits and step.value:
                # A port that draws from R's own stream does so in every pass.
                if (site := (step.statement, step.name)) not in shared:
                    main = [piece for piece in self.port.pieces[step] if not piece.optional]
                    shared[site] = all((m := self.in_r(p)) and m.convinces for p in main[:30])
                found.update([] if shared[site] else [step])
            elif not found.isdisjoint(step.parents):
                found.add(step)
        return found

    def _by_coordinates(self, mark: Piece, side: Side, pool: Pool) -> Match | None:
        """A mark that the other script does not draw, but holds the coordinates of."""
        computed = [column for column in mark.columns() if not side.is_layout(mark, column)]
        if mark.step.name == "straight":
            computed = [mark.entries[0]]
        each = [self._found(mark.part(column), side, pool) for column in computed]
        # Where the port draws, numbers that are strewn among its others may be any of its marks'.
        strewn = side is self.port or not self._marks.marks
        if not each or not all(m and (not m.scattered or (m.convinces and strewn)) for m in each):
            return None
        # A fit has residuals and fitted values whether or not the script makes use of them.
        if side is self.r and any(found and found.owner.optional for found in each):
            return None
        return each[0] and replace(each[0], whole=False, scattered=True)

    def _found(
        self, piece: Piece, side: Side, pool: Pool, marks: Marks | None = None
    ) -> Match | None:
        def look(share: float, *, scatter: bool) -> Match | None:
            window = window_of(piece, side, share)
            if side is self.port and self.r.signed and piece.size > 1:
                # Only R's decompositions are observed, and the port's signs answer to those.
                window = replace(window, free_signs=True)
            drawn = marks.find(piece, side, window) if marks and piece.is_drawn else None
            if drawn or (marks and piece.is_mark):
                return drawn
            found = pool.find(piece, window, scatter=scatter)
            if (
                found
                and side is self.port
                and window.free_signs
                and found.owner.step not in self.r.signed
            ):
                return pool.find(piece, replace(window, free_signs=False), scatter=scatter)
            return found

        if not piece.size:
            return None
        found = look(TIGHT, scatter=True)
        if found is None and (self.r.solved or self.port.solved) and not piece.is_whole:
            found = look(WIDE, scatter=piece.size > 2)
        if found is None and self._has_percentages and not piece.is_drawn:
            return _as_percentage(piece, pool, window_of(piece, side))
        surface = piece.is_drawn and not piece.is_mark
        telling = piece.size > _MANY or bool(np.isnan(piece.entries).any())
        if found and found.scattered and (surface or (telling and found.owner.size == piece.size)):
            # Two functions can take the same values on a grid, and a gap is a value too.
            free = self.r.signed and not surface
            found = found if free or is_rearranged(found.owner, piece) else None
        if found and found.scattered:
            table = (self.port if side is self.r else self.r).pieces[found.owner.step]
            if _is_near_miss([found.owner], piece) or _is_near_miss(table, piece):
                return None
        if found is None or found.gap < _ROUNDING:
            return found
        theirs, ours = (piece, found.owner) if side is self.r else (found.owner, piece)
        return found if self._is_within_accuracy(ours, theirs, found) else None

    @cached_property
    def _has_percentages(self) -> bool:
        return any(piece.may_be_percent for piece in (*self.results, *self.port_results))

    def _is_within_accuracy(self, ours: Piece, theirs: Piece, found: Match) -> bool:
        """Above rounding, a known mistake that gives the very gap is that mistake."""
        allowed = max(self._allowed[0].of(theirs.step), self._allowed[1].of(ours.step))
        if found.gap > allowed or (found.scattered and not found.convinces):
            return False
        if not found.whole or theirs.is_mark or ours.is_mark:
            return True
        if (mistake := self.cause(ours, theirs)) and mistake.id in ("divisor", "factor"):
            return False
        inputs = inputs_of(theirs, self.r) if found.gap > TIGHT else []
        return not any(penalty_drift(ours.entries, theirs.entries, given) for given in inputs)


def _is_near_miss(parts: list[Piece], piece: Piece) -> bool:
    """Whether these are as many numbers as the piece has, and are most of them but not all."""
    as_many = sum(part.size for part in parts) == piece.size
    if not as_many or not _FEWEST_ROWS <= piece.size <= 10 * _MANY or piece.is_whole:
        return False
    slack = max(np.max(part.slack) for part in parts) + np.max(piece.slack)
    own = np.abs(np.concatenate([part.entries.ravel() for part in parts]))
    wanted = np.abs(piece.entries.ravel())
    held = np.isclose(wanted[:, None], own, WIDE, slack + _ROUNDING, equal_nan=True).any(axis=1)
    return bool(0.5 < held.mean() < 1)


def _as_percentage(piece: Piece, pool: Pool, window: Window) -> Match | None:
    """A proportion is the same result as its hundredfold, where that is printed with a % sign."""
    for factor in () if piece.is_digest else (100, 0.01):
        scaled = piece.part(piece.entries * factor, piece.slack * factor)
        found = pool.find(scaled, window, scatter=False)
        if found and (found.owner if factor > 1 else piece).may_be_percent:
            return found
    return None

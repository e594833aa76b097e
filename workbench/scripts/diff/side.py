"""One script's run as the diff reads it: which values are inputs, and which are results."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Literal

import numpy as np

from workbench.arrays import Array
from workbench.checking.values.labels import usual
from workbench.scripts.diff.names import Axis, axes_of, printed_names
from workbench.scripts.diff.pieces import Piece, pieces_of
from workbench.scripts.diff.series import merge_passes, merge_points, part_answers, short_answers
from workbench.scripts.running.run import (
    DECOMPOSED,
    DREW,
    LIMITS,
    LOADED,
    SOLVED,
    TAIL,
    WORKING,
    Run,
    Step,
)

# A port must have a "needed" result. One that is "ended" with counts where the port has its like,
# and so does a "working" value of a script that shows nothing, in any layout. An "input" that is
# shown can differ, but cannot earn a pass unless it is plotted.
Need = Literal["needed", "ended", "working", "input"]

_ROUNDS = frozenset({"round", "around", "signif", "zapsmall"})
_NOISE, _STATED, _FINE = 1e-10, 1e-3, 5e-3


class Side:
    """A port's side is given R's. What R read is its input too, and R alone says what is noise."""

    def __init__(self, run: Run, r: "Side | None" = None) -> None:
        self.run, self._is_port = run, r is not None
        self.data: list[Array] = list(r.data) if r else []
        self.pieces: dict[Step, list[Piece]] = {
            # The later passes of a loop are kept only so that their draws can be handed over.
            step: []
            if step.turn >= LIMITS["passes"]
            and step.how in ("assigned", "drawn")
            and not step.final
            else pieces_of(step)
            for step in run.steps
        }
        self.literals: set[Piece] = set()
        self._inputs: dict[Piece, bool] = {}
        self._columns: dict[str, Array] = {}
        self.random = self._inheriting(lambda step: DREW in step.traits and bool(step.value))
        # What a sampler or a search from random starts gives cannot be handed over.
        self.sampled = self._inheriting(lambda step: {DREW, SOLVED} <= step.traits)
        self.solved = self._inheriting(lambda step: SOLVED in step.traits)
        self.decomposed = self._inheriting(_decomposes)
        self.signed = self._inheriting(_decomposes, self._has_free_signs)
        # A correlation with a component is in a symmetric matrix, and still has its sign.
        self.signed |= {step for step in self.decomposed if step.how == "plotted"}
        self._rounded = self._inheriting(lambda step: bool(step.statement.words & _ROUNDS))
        for step in run.steps:
            self._read(step)
        r_answers = short_answers(r.everything) if r else []
        for series in merge_passes(self.pieces, r_answers):
            # A loop's counter is no result.
            counts = series.is_whole and _is_regular(np.unique(series.entries), 2)
            self._inputs[series] = counts and is_sorted(series.entries) and series.entries[0] <= 1
        merge_points(self.pieces)
        part_answers(self.pieces, r_answers)
        self._axes: list[Axis] = r._axes if r else axes_of(run.steps)
        for piece in printed_names(run.steps, self._axes):
            self.pieces[piece.step].append(piece)

    @cached_property
    def everything(self) -> list[Piece]:
        return [piece for pieces in self.pieces.values() for piece in pieces]

    @cached_property
    def counts(self) -> frozenset[int]:
        """The numbers of rows in its tables."""
        return frozenset(len(piece.entries) for piece in self.everything if not piece.is_digest)

    @cached_property
    def data_rows(self) -> frozenset[int]:
        """The numbers of rows in what it read or typed."""
        return frozenset(map(len, self.data))

    def is_input(self, piece: Piece) -> bool:
        """Whether it was only read or typed, or is a plain selection from what was."""
        if piece not in self._inputs:
            columns = [] if piece.is_digest else piece.columns()
            copied = piece.entries.ndim < 3 and bool(columns) and all(map(self.is_data, columns))
            if copied and len(columns) > 1 and len(columns[0]) > 2:
                # One column that was folded into a matrix has been worked on.
                copied = not any(_is_folded(piece.entries, known) for known in self.data)
            self._inputs[piece] = (copied or self._is_key(piece)) and not piece.in_fit
        return self._inputs[piece]

    def _is_key(self, piece: Piece) -> bool:
        """Whether it is the column of a summary that only names the groups of the data."""
        known = self._columns.get(piece.role) if piece.in_table else None
        if known is None or piece.size >= known.size:
            return False
        return np.array_equal(np.unique(piece.entries), np.unique(known[~np.isnan(known)]))

    def is_data(self, column: Array) -> bool:
        grid = _is_regular(column, 5) and np.allclose(column, column.round(6), 1e-12, 0)
        present = column[~np.isnan(column)]
        if grid or (present.size and not {present[0], present[-1]} <= self._numbers_in_data):
            return grid
        return any(_is_taken_from(column, known) for known in self.data)

    @cached_property
    def _numbers_in_data(self) -> set[float]:
        return set(np.unique(np.concatenate([[], *self.data])).tolist())

    def is_from_data(self, piece: Piece) -> bool:
        """Whether each of its numbers was read or typed."""
        typed = np.array([0.0, *piece.step.statement.numbers])
        left = piece.entries[np.isfinite(piece.entries)]
        for known in (typed, -typed, *self.data):
            left = left[~np.isin(left, known)] if left.size else left
        return not left.size

    @cached_property
    def columns(self) -> frozenset[str]:
        """The names of its tables' columns."""
        return frozenset(str(p.route[-1]) for p in self.everything if p.in_table and p.route)

    def is_layout(self, piece: Piece, column: Array) -> bool:
        """Whether this coordinate of a mark only says where things go."""
        typed = set(np.abs(column).tolist()) <= {0.0, *piece.step.statement.numbers}
        distinct = np.unique(column)
        # Along x a grid may have any ends, but a y that rises evenly may be a fitted line.
        along_x = piece.entries.shape[1] > 1 and np.array_equal(column, piece.entries[:, 0])
        grid = _is_regular(distinct, 3) and (
            along_x or np.allclose(distinct, distinct.round(6), 1e-12, 0)
        )
        places = grid or (len(distinct) < 3 and set(distinct) <= {0, 1, 2})
        if not along_x and len(distinct) > 1 and _is_regular(piece.entries[:, 0], 3):
            # Where x gives the places, small whole numbers along y are still heights.
            places &= _is_regular(column, 3)
        return typed or (places and piece.step.name != "bars")

    def plots_data(self, piece: Piece) -> bool:
        """Whether it is a mark of several values, and more than a guide for the eye."""
        drawn = piece.is_mark and piece.step.name in ("points", "line") and len(piece.entries) > 2
        return drawn and not all(self.is_layout(piece, column) for column in piece.columns())

    def is_tail(self, piece: Piece) -> bool:
        """Whether a tiny value here is a probability or a product, and not a rounding error."""
        near = (piece.step, *piece.step.parents)
        words = (word for step in near for word in (*step.statement.words, *step.statement.texts))
        named = piece.role == "pvalue" or any(
            usual(word) == "pvalue" for word in words if len(word) > 2
        )
        return named or any(TAIL in step.traits for step in near)

    def results(self, passed_on: Iterable[str] = ()) -> dict[Piece, Need]:
        """What the script shows and ends with. Files that are `passed_on` are the port's input."""
        found: dict[Piece, Need] = {}
        files = set(passed_on)
        drawn = {s.statement for s in self.run.steps if s.how == "plotted" and s.name != "shapes"}
        for step in self.run.steps:
            if step.is_shown and not (step.how == "written" and step.name in files):
                found |= self._shown(step, alone=step.statement not in drawn)
        shows = any(need == "needed" or piece.is_mark for piece, need in found.items())
        printing = {
            piece.step.statement
            for piece in found
            if piece.step.how == "printed" and not piece.spelt
        }
        for step in self.run.steps:
            if not step.final or step.statement.inner or step.statement in printing:
                continue
            if (step.scope and step.turn) or (WORKING in step.traits and not step.children):
                continue
            need: Need = "working" if step.children else "ended" if shows else "needed"
            for piece in self.pieces[step] if need != "working" or not shows else ():
                if not self.is_input(piece):
                    found.setdefault(piece, need)
                elif need == "needed" and piece in self.literals:
                    found[piece] = "input"
                elif piece.in_table and not shows:
                    # A column may have been made from the data as the table was read.
                    found[piece] = "working"
        return found

    def _shown(self, step: Step, *, alone: bool) -> dict[Piece, Need]:
        """Shapes, and what a library prints by itself, stand for the values behind them."""
        own, shapes = self.pieces[step], (step.how, step.name) == ("plotted", "shapes")
        sources = step.parents if (shapes and alone) or step.how == "echoed" else []
        behind = [p for s in sources for p in self.pieces[s] if not self.is_input(p)]
        if shapes:
            main = [piece for piece in behind if piece.size > 1 and not piece.optional]
            # A plot that nothing else accounts for must be found by its own coordinates.
            placed = (p for p in own if p.size and (p.size <= 4 or self.is_from_data(p)))
            unread = [] if main else list(set(own).difference(placed))
            return {
                **dict.fromkeys(own, "input"),
                **dict.fromkeys(main or unread if alone else [], "needed"),
            }
        if step.how == "echoed" and own and (not behind or any(piece.in_fit for piece in behind)):
            # A table of models shows more than their estimates, and gives it to three decimals.
            stated = [_precise(p) for p in own if (np.asarray(p.slack) < _STATED).any()]
            parts = [piece for piece in behind if piece.in_fit]
            for part in parts:
                part.optional &= not _is_stated(part, stated)
            return {piece: "needed" for piece in (*parts, *stated) if piece.size}
        return {
            piece: "ended" if piece.spelt else "input" if self._is_shown_input(piece) else "needed"
            for piece in own
        }

    def _is_shown_input(self, piece: Piece) -> bool:
        if piece.is_mark:
            return all(self.is_layout(piece, c) or self.is_data(c) for c in piece.columns())
        return self.is_input(piece) or self._is_size_of_data(piece)

    def _is_size_of_data(self, piece: Piece) -> bool:
        """Whether it only counts the rows or the columns of a table as it was read."""
        tables = [self.pieces[step] for step in piece.step.parents if self.pieces[step]]
        sizes = {size for table in tables for size in (len(table), *table[0].entries.shape)}
        if piece.size > 2 or piece.in_fit or not set(piece.entries.flat) <= sizes:
            return False
        return all(self.is_input(p) and len(p.entries) in self.data_rows for t in tables for p in t)

    def _inheriting(
        self, starts: Callable[[Step], bool], passes_on: Callable[[Step], bool] = lambda _: True
    ) -> set[Step]:
        found: set[Step] = set()
        for step in self.run.steps:
            if (starts(step) or not found.isdisjoint(step.parents)) and passes_on(step):
                found.add(step)
        return found

    def _has_free_signs(self, step: Step) -> bool:
        """The sign of an eigenvector cancels in a number, in V D V' and in the eigenvalues."""

        def is_signed(entries: Array) -> bool:
            if entries.ndim == 1:
                return len(entries) > 1 and not (is_sorted(entries) and entries.min() >= 0)
            return entries.shape != entries.shape[::-1] or not np.allclose(entries, entries.T)

        pieces = self.pieces[step]
        return not pieces or step.how == "plotted" or any(is_signed(p.entries) for p in pieces)

    def _read(self, step: Step) -> None:
        parents = [piece for parent in step.parents for piece in self.pieces[parent]]
        own_work = bool(parents) or "function" in step.statement.words or DREW in step.traits
        typed = {0.0, 1.0, *step.statement.numbers}
        for piece in (piece for piece in self.pieces[step] if piece.size):
            entries = piece.entries
            if piece.in_table and piece.role:
                self._columns.setdefault(piece.role, entries)
            read = step.how == "given" or LOADED in step.traits
            literal = not own_work and not piece.is_digest and not piece.is_mark and (
                _is_regular(entries.ravel(), 3)
                or (entries.size < 5000 and set(np.abs(entries[entries == entries])) <= typed)
            )  # fmt: skip
            if read or literal:
                self._inputs[piece] = True
                self.literals.update([piece] if literal else [])
                self.data += piece.columns() if len(entries) > 3 and entries.ndim < 3 else []
            elif step.is_shown or step in self._rounded:
                self._unround(piece, parents)
            if parents and not (self._is_port or piece.is_digest):
                self._allow_for_noise(piece, parents)

    def _allow_for_noise(self, piece: Piece, parents: list[Piece]) -> None:
        """What is left when large numbers cancel is a zero, whatever its digits."""
        if (largest := np.abs(np.nan_to_num(piece.entries)).max()) < 1e-6:
            scale = max(np.sqrt(parent.digest[2]) for parent in parents)
            if largest < _NOISE * scale / 100 < np.inf and not (largest and self.is_tail(piece)):
                piece.slack = float(_NOISE * scale) if largest else min(_NOISE * scale, 1e-9)

    def _unround(self, piece: Piece, parents: list[Piece]) -> None:
        """A rounded value stands for the variable that it was rounded from, where there is one."""
        if piece.is_digest or piece.is_mark:
            return
        if piece.step in self._rounded and not np.any(piece.slack):
            piece.slack = _rounding_of(piece)
            if piece.entries.ndim == 2 and len(piece.entries) > 3 and np.any(piece.slack):
                # Each column of a table may have been rounded in its own way.
                each = [np.max(_rounding_of(piece.part(column))) for column in piece.columns()]
                piece.slack = np.maximum(piece.slack, np.resize(each, piece.entries.shape))
        elif _shows_an_argument(piece.step) and not np.any(piece.slack):
            # It may have been rounded where it was passed. A value such as 0.25 is taken as exact.
            slack = _rounding_of(piece)
            piece.slack = (
                slack if np.max(slack) <= _FINE * np.nanmedian(abs(piece.entries)) else 0.0
            )
        for parent in (p for p in parents[::-1] if p.entries.shape == piece.entries.shape):
            close = np.allclose(parent.entries, piece.entries, 0, np.max(piece.slack) * 1.001, True)
            if close and not parent.is_digest and parent not in self.literals:
                piece.entries, piece.slack = parent.entries, parent.slack
                piece.aliases = parent.names
                return


def _shows_an_argument(step: Step) -> bool:
    scope = step.statement.scope
    return bool(scope) and all(parent.scope != scope for parent in step.parents)


def _precise(piece: Piece) -> Piece:
    slack = np.broadcast_to(piece.slack, piece.entries.shape)
    kept = (slack < _STATED) & (piece.entries % 1 != 0)
    piece.entries, piece.slack = piece.entries[kept], slack[kept]
    return piece


def _is_stated(part: Piece, text: list[Piece]) -> bool:
    if not 1 < part.size <= sum(piece.size for piece in text) or part.is_whole:
        return False
    near = [np.abs(part.entries.reshape(-1, 1) - piece.entries) <= piece.slack for piece in text]
    return bool(np.hstack(near).any(1).all())


def is_sorted(entries: Array) -> bool:
    steps = np.diff(entries)
    return bool((steps >= 0).all() or (steps <= 0).all())


def _decomposes(step: Step) -> bool:
    """A draw from a multivariate distribution decomposes a matrix too, but no sign is left free."""
    return DECOMPOSED in step.traits and DREW not in step.traits


def _is_regular(column: Array, fewest: int) -> bool:
    if len(column) < fewest:
        return False
    with np.errstate(all="ignore"):
        steps = np.diff(column)
        return bool(steps[0] and np.abs(steps - steps[0]).max() <= 1e-9 * np.abs(steps[0]))


def _is_taken_from(column: Array, known: Array) -> bool:
    """Whether it is a stretch of a data column, or a selection that chance would not give."""
    count = len(column)
    if not 2 < count <= len(known):
        return False
    if any(np.array_equal(column, end, equal_nan=True) for end in (known[:count], known[-count:])):
        return True
    present = column[~np.isnan(column)]
    if count == len(known) or not present.size or not (known == present[-1]).any():
        return False
    if present.size < count and not np.isnan(known).any():
        return False
    distinct = np.unique(present)
    if len(distinct) < (4 if (distinct % 1).any() else 10) or not np.isin(distinct, known).all():
        return False
    remaining = iter(known.tolist())
    return all(entry in remaining for entry in present.tolist())


def _is_folded(entries: Array, known: Array) -> bool:
    return entries.size == known.size and np.array_equal(np.sort(entries, None), np.sort(known))


def _rounding_of(piece: Piece) -> Array | float:
    """Half of the last digit, if the numbers have few decimals or few significant digits."""
    entries = np.nan_to_num(piece.entries, posinf=0, neginf=0)
    rounding = (step for step in piece.step.parents if step.statement.words & _ROUNDS)
    typed = (n for step in (piece.step, *rounding) for n in step.statement.numbers)
    stated = [int(n) for n in typed if n in range(13)]
    for decimals in range(9):
        if np.array_equal(entries, entries.round(decimals)):
            # Zeros at the end do not show, and a count that is printed beside them is exact.
            digits = min((n for n in stated if n >= max(decimals, 1)), default=decimals)
            return 0.5 * 10.0**-digits if digits or "round" in piece.step.statement.words else 0.0
    for digits in range(1, 8) if "signif" in piece.step.statement.words else ():
        units = 10.0 ** (np.floor(np.log10(np.abs(entries) + 1e-300)) + 1 - digits)
        if np.allclose(entries / units, (entries / units).round(), 0, 1e-6):
            return np.asarray(units / 2)
    return 0.0

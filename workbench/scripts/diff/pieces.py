"""A run's values cut into pieces, each of which a port may hold in its own place and layout."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from workbench.arrays import Array
from workbench.checking.values.labels import plain, usual
from workbench.checking.values.parts import in_r
from workbench.checking.values.tree import FITTED, OPTIONAL, Labels, Route, Value
from workbench.scripts.running.run import DIGEST, TEXT, Step

# The parts of a fit that tell how sure its estimates are.
ERRORS = ("stderror", "pvalue")
_MOST_SINGLED_OUT = 12
_FILLERS = {"the", "of", "is", "for", "and", "in", "a", "n", "value", "values", "result", "with"}


@dataclass(eq=False)
class Piece:
    """An array, or a column of a table. A plotted mark has a column for each coordinate.

    `slack` is what rounding may have moved each entry by.
    """

    step: Step
    route: Route
    entries: Array
    labels: Labels = ()
    slack: Array | float = 0.0
    optional: bool = False
    in_fit: bool = False
    in_table: bool = False
    is_digest: bool = False
    aliases: frozenset[str] = frozenset()  # the variables that a shown value is the value of
    cut_from: "Piece | None" = None  # set on another cut of numbers that a piece already holds
    spelt: tuple[str, ...] = ()  # set where the entries only stand for these printed names

    @property
    def size(self) -> int:
        return int(self.entries[0]) if self.is_digest else self.entries.size

    @property
    def is_drawn(self) -> bool:
        return self.step.how == "plotted" and not self.cut_from

    @property
    def is_mark(self) -> bool:
        """Whether it is drawn and has a row for each point, unlike the matrix of a surface."""
        return self.is_drawn and self.step.name != "surface"

    @cached_property
    def may_be_percent(self) -> bool:
        return self.step.how == "printed" and any("%" in t for t in self.step.statement.texts)

    @property
    def role(self) -> str:
        """What it is within a fit or a table, such as "pvalue"."""
        named = bool(self.route) and isinstance(self.route[-1], str) and not self.is_mark
        return usual(str(self.route[-1])) if named else ""

    @property
    def title(self) -> str:
        if self.step.how == "assigned":
            return in_r(self.step.name, self.route)
        named = [str(key) for key in self.route if isinstance(key, str) and not self.is_mark]
        return ", ".join(named).replace("_", " ")

    @cached_property
    def names(self) -> frozenset[str]:
        own = [self.step.name] if self.step.how in ("assigned", "written") else self.aliases
        column = [str(self.route[-1])] if self.in_table and self.role else []
        return frozenset(map(plain, column or own))

    @cached_property
    def words(self) -> frozenset[str]:
        text = " ".join([self.step.name, *self.aliases, *map(str, self.route)])
        text = "" if self.step.how == "plotted" else text.casefold()
        return frozenset(map(usual, set(re.findall(r"[^\W\d_]+", text)) - _FILLERS))

    @cached_property
    def digest(self) -> Array:
        """Its size, its sum and its sum of squares, which no layout changes."""
        if self.is_digest:
            return self.entries
        finite = self.entries[np.isfinite(self.entries)]
        with np.errstate(over="ignore"):
            return np.array([self.entries.size, finite.sum(), finite @ finite])

    @cached_property
    def signature(self) -> tuple[float, str]:
        """The same for pieces with the same numbers, and for hardly any others."""
        count = self.size if self.is_digest else np.isfinite(self.entries).sum()
        return count, f"{self.digest[2]:.5g}"

    @cached_property
    def is_whole(self) -> bool:
        return np.array_equal(self.entries, self.entries.round(), equal_nan=True)

    @cached_property
    def visible(self) -> Array:
        """A mark's points within the limits of its panel's axes."""
        window = self.step.panel.window if self.step.panel else ()
        if not window or self.entries.shape[1] != 2 or self.step.name == "straight":
            return self.entries
        lows, highs = np.reshape(window, (2, 2)).T
        margin = 1e-9 * (highs - lows)
        inside = ((self.entries >= lows - margin) & (self.entries <= highs + margin)).all(1)
        return self.entries[inside] if inside.sum() > 2 else self.entries

    def is_called(self, other: "Piece") -> bool:
        """Whether the two have one name, or one role in a fit or a table."""
        return bool(self.names & other.names or (self.role and self.role == other.role))

    def has_numbers_of(self, other: "Piece | None") -> bool:
        if other is None or other.entries.shape != self.entries.shape:
            return False
        return np.array_equal(self.entries, other.entries, equal_nan=True)

    def columns(self) -> list[Array]:
        return list(self.entries.reshape(len(self.entries), -1).T) if self.entries.size else []

    def part(self, entries: Array, slack: Array | float = 0.0) -> "Piece":
        """Some of its numbers, as a piece of the same step."""
        return Piece(self.step, self.route, entries, slack=slack, in_table=True, cut_from=self)


def pieces_of(step: Step) -> list[Piece]:
    if step.value is None or not step.value.size:
        # A plot whose coordinates could not be read is a result all the same.
        return (
            [Piece(step, (), np.empty((0, 1)))]
            if (step.how, step.name) == ("plotted", "shapes")
            else []
        )
    if (step.how, step.name) == ("plotted", "surface"):
        return [Piece(step, (), step.value.parts["z"].array)]
    if step.how == "plotted":
        return list(_mark(step, step.value))
    return list(_cut(step, step.value, (), (None,), {}))


def entries_of(piece: Piece) -> list[Piece]:
    """A few numbers one by one, each under its label."""
    if not 1 < piece.size <= _MOST_SINGLED_OUT or piece.is_mark or piece.is_digest or piece.spelt:
        return []
    return [replace(entry, cut_from=piece) for entry in singled_out(piece)]


def singled_out(piece: Piece) -> list[Piece]:
    labels = piece.labels[0] if piece.entries.ndim == 1 and piece.labels else None
    slack = np.broadcast_to(piece.slack, piece.entries.shape).ravel()
    return [
        Piece(piece.step, (*piece.route, labels[i] if labels else i), entry, slack=slack[i])
        for i, entry in enumerate(piece.entries.reshape(-1, 1))
    ]


def as_matrix(pieces: list[Piece]) -> Iterator[Piece]:
    """One step's table as a matrix, if it is a table."""
    columns = [piece for piece in pieces if piece.in_table and piece.entries.ndim == 1]
    if 1 < len(columns) <= 200 and len({piece.size for piece in columns}) == 1:
        first, names = columns[0], tuple(str(piece.route[-1]) for piece in columns if piece.route)
        labels = (first.labels[0] if first.labels else None, names) if first.size > 1 else ()
        whole = np.squeeze(np.column_stack([piece.entries for piece in columns]))
        slack = max(float(np.max(piece.slack)) for piece in columns)
        yield Piece(first.step, (), whole, labels, slack, cut_from=first)


def other_cuts(pieces: list[Piece]) -> Iterator[Piece]:
    """One step's table as a matrix, its matrices as columns, and its short vectors as numbers."""
    yield from as_matrix(pieces)
    for piece in (piece for piece in pieces[:30] if not piece.is_mark and not piece.optional):
        yield from entries_of(piece)
        if (
            piece.in_table
            and piece.entries.ndim == 1
            and 0 < np.isnan(piece.entries).sum() < piece.size
        ):
            # A table of several models has gaps where one lacks a term.
            yield Piece(
                piece.step,
                piece.route,
                piece.entries[~np.isnan(piece.entries)],
                (),
                np.max(piece.slack),
                in_table=True,
                cut_from=piece,
            )
        if piece.entries.ndim == 2 and piece.entries.shape[1] <= 12 and not piece.in_fit:
            for place, column in enumerate(piece.columns()):
                slack = np.max(piece.slack)
                yield Piece(piece.step, (*piece.route, place), column, (), slack, cut_from=piece)


def side_by_side(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """The single numbers that one statement prints, as a vector."""
    lines: dict[object, list[Piece]] = {}
    for piece in (
        piece
        for piece in pieces
        if piece.step.how == "printed" and piece.size == 1 and not piece.spelt
    ):
        lines.setdefault(piece.step.statement, []).append(piece)
    return (_joined(line) for line in lines.values() if 1 < len(line) <= _MOST_SINGLED_OUT)


def in_pairs(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """Each single number with the next one, since the two may be the ends of an interval."""
    single = [piece for piece in pieces if piece.step.how == "printed" and piece.size == 1]
    return (_joined([a, b]) for a, b in pairwise(single[:30]) if a.entries[0] < b.entries[0])


def _joined(numbers: list[Piece]) -> Piece:
    entries = np.concatenate([piece.entries for piece in numbers])
    slack = np.array([np.max(piece.slack) for piece in numbers])
    return Piece(numbers[0].step, (), entries, (), slack, cut_from=numbers[0])


def _mark(step: Step, value: Value) -> Iterator[Piece]:
    columns = [np.ravel(leaf.array) for _, leaf in value.leaves()]
    if columns and all(column.size for column in columns):
        count = max(map(len, columns))
        points = np.column_stack([np.resize(column, count) for column in columns])
        if len(points := points[np.isfinite(points).all(1)]):
            yield Piece(step, (), points)


def _cut(
    step: Step, value: Value, route: Route, rows: Labels, flags: dict[str, bool]
) -> Iterator[Piece]:
    flags = {**flags, "optional": flags.get("optional", False) or OPTIONAL in value.traits}
    if value.entries is None:
        flags["in_fit"] = flags.get("in_fit", False) or FITTED in value.traits
        flags["in_table"] = value.kind == "table"
        for key, part in value.parts.items():
            yield from _cut(step, part, (*route, key), (value.rows,), flags)
        return
    if value.kind != "numbers" or not value.entries.size:
        return
    entries, labels = _squeezed(value, rows if flags.get("in_table") else ())
    if DIGEST in value.traits:
        yield Piece(step, route, entries, is_digest=True, **flags)  # type: ignore[arg-type]
    elif TEXT in value.traits:
        slack = value.index["slack"].array
        if entries.size > _MOST_SINGLED_OUT:
            yield Piece(step, route, entries, slack=slack, in_table=True)
        else:
            yield from (
                Piece(step, (i,), entries[[i]], slack=slack[i]) for i in range(entries.size)
            )
    elif _is_table(labels):
        for name, column in zip(labels[1] or (), entries.T, strict=True):
            yield Piece(step, (*route, name), column, labels[:1], **{**flags, "in_table": True})  # type: ignore[arg-type]
    else:
        yield Piece(step, route, entries, labels, **flags)  # type: ignore[arg-type]


def _squeezed(value: Value, rows: Labels) -> tuple[Array, Labels]:
    array = value.array
    if array.dtype.kind == "c":
        return np.column_stack([array.real.ravel(), array.imag.ravel()]).squeeze(), ()
    labels = value.labels if any(value.labels) else rows
    fits = len(labels) == array.ndim and all(
        axis is None or len(axis) == length
        for axis, length in zip(labels, array.shape, strict=True)
    )
    if array.size == 1:
        return array.reshape(1), labels[-1:] if fits else ()
    kept = (
        tuple(a for a, length in zip(labels, array.shape, strict=True) if length > 1)
        if fits
        else ()
    )
    return np.squeeze(array), kept


def _is_table(labels: Labels) -> bool:
    """A matrix with named columns is a table, unless its rows have the same names."""
    return (
        len(labels) == 2
        and labels[1] is not None
        and labels[0] != labels[1]
        and len(labels[1]) <= 30
    )

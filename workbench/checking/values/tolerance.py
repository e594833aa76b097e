"""How far two arrays may be apart, and where they are furthest."""

from dataclasses import dataclass

import numpy as np

from workbench.arrays import Array
from workbench.checking.difference import Difference
from workbench.checking.values.labels import plain
from workbench.checking.values.tree import Labels

# What to call the side that is checked, and the one that it is checked against.
Sides = tuple[str, str]
SIDES: Sides = ("Python", "R")

# Solvers that work column by column leave some asymmetry.
_NEARLY_SYMMETRIC = 0.1


@dataclass(frozen=True, slots=True)
class Tolerance:
    """An entry may be out by `tol` of its size, plus `atol`."""

    tol: float
    atol: float | Array = 0.0

    def allowed(self, theirs: Array, labels: Labels = ()) -> Array:
        return np.asarray(self.tol * sizes(theirs, labels) + self.atol)

    def difference(self, name: str, ours: Array, theirs: Array, labels: Labels = ()) -> Difference:
        if ours.shape != theirs.shape:
            return Difference(name, np.inf, np.inf, 0.0, np.inf)
        gap = gaps(ours, theirs)
        allowed = 0.0 if theirs.dtype == object else self.allowed(theirs, labels)
        return Difference.between(name, gap, np.zeros(gap.shape), allowed)

    def holds(self, ours: Array, theirs: Array, labels: Labels = ()) -> bool:
        return ours.shape == theirs.shape and bool(
            (gaps(ours, theirs) <= self.allowed(theirs, labels)).all()
        )


def gaps(ours: Array, theirs: Array) -> Array:
    """The distance at each entry: none if both are missing, and infinite if only one is."""
    if object in (ours.dtype, theirs.dtype):
        return np.where(ours == theirs, 0.0, np.inf)
    with np.errstate(all="ignore"):
        same = (ours == theirs) | (np.isnan(ours) & np.isnan(theirs))
        gap = np.where(same, 0.0, np.abs(ours - theirs))
    return np.where(np.isnan(gap), np.inf, gap)


def sizes(array: Array, labels: Labels = ()) -> Array:
    """Each entry has its own size, except that a square matrix's row and column size an entry.

    A table that happens to be square is no such matrix. Neither are distances or p-values between
    pairs, which have no diagonal and no negative entry.
    """
    own: Array = np.where(np.isfinite(array), np.abs(array), 0.0)
    if own.ndim == 3 and own.size and own.shape[1] in (own.shape[0], own.shape[2]):
        axis = 0 if own.shape[1] == own.shape[2] else 2
        return np.stack([sizes(matrix) for matrix in np.moveaxis(array, axis, 0)], axis)
    if own.ndim != 2 or own.shape[0] != own.shape[1] or not own.size or _is_table(labels):
        return own
    if not own.diagonal().any() and not (array.real < 0).any():
        return own
    units = np.sqrt(np.outer(own.diagonal(), own.diagonal()))
    if units.all() and (np.abs(own - own.T) <= _NEARLY_SYMMETRIC * units).all():
        return np.asarray(np.maximum(own, units))
    return np.asarray(np.minimum(own.max(0), own.max(1, keepdims=True)))


def _is_table(labels: Labels) -> bool:
    if len(labels) != 2 or not labels[0] or not labels[1]:
        return False
    return set(map(plain, labels[0])) != set(map(plain, labels[1]))


@dataclass(frozen=True, slots=True)
class Entry:
    """One entry on both sides. `index` counts from 0."""

    index: tuple[int, ...]
    labels: tuple[str, ...]
    ours: float | str | None
    theirs: float | str | None
    count: int  # the entries that differ
    size: int

    def __str__(self) -> str:
        return self.said(SIDES)

    def said(self, sides: Sides) -> str:
        digits = next((d for d in range(6, 17) if len(set(self._shown(d))) == 2), 17)
        values = "{2} has {0} and {3} has {1}.".format(*self._shown(digits), *sides)
        if self.size == 1:
            return values
        place, r_place = (", ".join(str(i + start) for i in self.index) for start in (0, 1))
        both = f"[{place}] in Python and [{r_place}] in R" if sides == SIDES else f"[{r_place}]"
        where = ", ".join(self.labels) or both
        verb = "differs. It is" if self.count == 1 else "differ. The worst is"
        return f"{self.count:,} of {self.size:,} entries {verb} at {where}, where {values}"

    def _shown(self, digits: int) -> list[str]:
        def shown(side: float | str | None) -> str:
            if side is None or side != side:
                return "a missing value"
            return f"{side:.{digits}g}" if isinstance(side, float | complex) else repr(side)

        return [shown(self.ours), shown(self.theirs)]


def worst_entry(ours: Array, theirs: Array, labels: Labels, allowed: Array | float) -> Entry | None:
    """Among the entries beyond their tolerance, the one that is furthest out."""
    if ours.shape != theirs.shape or not ours.size:
        return None
    gap = gaps(ours, theirs)
    gap = np.where(gap > allowed, gap, 0.0) if (gap > allowed).any() else gap
    index = tuple(int(place) for place in np.unravel_index(gap.argmax(), gap.shape))
    named = len(labels) == len(index) and any(labels)
    names = tuple(
        axis[place] if axis else f"{'column' if number else 'row'} {place} (counting from 0)"
        for number, (axis, place) in enumerate(zip(labels, index, strict=False))
        if named
    )
    own, other = (side.item(*index) for side in (ours, theirs))
    return Entry(index, names, own, other, int(np.count_nonzero(gap)), gap.size)


def described(ours: Array, theirs: Array, entry: Entry | None, sides: Sides = SIDES) -> str:
    """The difference in a sentence or two."""
    if entry:
        return entry.said(sides)
    return f"{sides[0]} has {extent(ours)}, and {sides[1]} has {extent(theirs)}."


def extent(array: Array) -> str:
    if array.ndim > 1:
        return f"{' by '.join(f'{length:,}' for length in array.shape)} entries"
    return {0: "no entries", 1: "one entry"}.get(array.size, f"{array.size:,} entries")

"""How far two arrays may be apart, given how they were computed, and where they are furthest."""

from dataclasses import dataclass

import numpy as np

from workbench.arrays import Array
from workbench.checking.difference import Difference
from workbench.scripts.diff.values import Labels

# Half of a double's digits, which is also what R's all.equal allows.
ROUNDING = 1.5e-8
# Solvers stop on the size of a step or a gradient, and the error is some multiple of that.
_ERROR_PER_ACCURACY = 30
_WIDEST = 3e-3
# No error in proportion to the entries passes from here on, whatever the solver stated.
SYSTEMATIC = 5e-3
NOISE = 1e-12


@dataclass(frozen=True, slots=True, order=True)
class Accuracy:
    """`share` of an entry's size, because of `source`. Numbers below `zero` are rounding errors."""

    share: float = ROUNDING
    source: str = ""
    zero: float = 0.0

    @classmethod
    def of_solver(cls, stated: float, source: str) -> "Accuracy":
        return cls(min(max(_ERROR_PER_ACCURACY * stated, 10 * ROUNDING), _WIDEST), source)

    def difference(self, ours: Array, theirs: Array, name: str = "") -> Difference:
        if ours.shape != theirs.shape:
            return Difference.between(name, ours.ravel(), [], 0.0)
        ours, theirs = without_shared_gaps(ours, theirs)
        found = Difference.between(name, ours, theirs, self.allowed(theirs))
        if found.within and found.largest and self.source and (drift := _drift(ours, theirs)):
            return Difference(name, found.largest, found.frobenius, SYSTEMATIC, drift / SYSTEMATIC)
        return found

    def allowed(self, theirs: Array) -> Array:
        own = np.where(np.isfinite(theirs), np.abs(theirs), 0.0)
        if own.ndim == 3 and own.size and own.shape[1] == own.shape[2]:
            return np.stack([self.allowed(matrix) for matrix in own])
        size = _sizes(own)
        if self.source and not _has_diagonal(own):
            # A solver's error is not in proportion to a small entry, but units may be mixed.
            typical = np.quantile(own[own > 0], 0.5, method="lower") if own.any() else 0.0
            size = np.maximum(
                own, np.minimum(np.maximum(size, typical), 1.0 if own.size < 9 else np.inf)
            )
        return np.asarray(self.share * size + NOISE * own.max(initial=0.0) + self.zero)

    def holds(self, ours: Array, theirs: Array) -> bool:
        return self.difference(ours, theirs).within

    def __str__(self) -> str:
        if not self.source:
            return "rounding"
        return f"{self.share:.2g} of its size, which follows from {self.source}"


def without_shared_gaps(ours: Array, theirs: Array) -> tuple[Array, Array]:
    """A value that is missing on both sides is no difference, unless all of them are."""
    gaps = np.isnan(ours) & np.isnan(theirs) if ours.shape == theirs.shape else np.array(False)
    if not gaps.any() or gaps.all():
        return ours, theirs
    return np.where(gaps, 0.0, ours), np.where(gaps, 0.0, theirs)


def _has_diagonal(own: Array) -> bool:
    if own.ndim != 2 or own.shape[0] != own.shape[1] or not (np.diag(own) > 0).all():
        return False
    return bool((np.abs(own - own.T) <= 0.1 * np.sqrt(np.outer(np.diag(own), np.diag(own)))).all())


def _sizes(own: Array) -> Array:
    """An entry of a matrix is sized by its row and column, so that large units hide nothing."""
    if _has_diagonal(own):
        return np.asarray(np.maximum(own, np.sqrt(np.outer(np.diag(own), np.diag(own)))))
    axes = [axis for axis, length in enumerate(own.shape) if length > 1]
    if len(axes) < 2 or not own.size:
        return own
    return np.asarray(np.min(np.broadcast_arrays(*(own.max(a, keepdims=True) for a in axes)), 0))


def _drift(ours: Array, theirs: Array) -> float:
    """The share by which all entries off the diagonal are scaled, if that is the difference."""
    kept = np.isfinite(theirs) & (theirs != 0)
    if theirs.ndim == 2 and theirs.shape[0] == theirs.shape[1]:
        kept &= ~np.eye(len(theirs), dtype=bool)
    base, gap = theirs[kept], ours[kept] - theirs[kept]
    if base.size < 3 or not gap.any():
        return 0.0
    slope = float(gap @ base / (base @ base))
    accounts = np.linalg.norm(gap - slope * base) < 0.3 * np.linalg.norm(gap)
    return abs(slope) if accounts and abs(slope) > SYSTEMATIC else 0.0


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
        digits = next((d for d in range(6, 17) if len(set(self._shown(d))) == 2), 17)
        values = "Python has {} and R has {}.".format(*self._shown(digits))
        if self.size == 1:
            return values
        place, r_place = (", ".join(str(i + start) for i in self.index) for start in (0, 1))
        named = f" ({', '.join(self.labels)})" if self.labels else ""
        return (
            f"{self.count:,} of {self.size:,} entries differ. The worst is [{place}] in Python and "
            f"[{r_place}] in R{named}, where {values}"
        )

    def _shown(self, digits: int) -> list[str]:
        sides = self.ours, self.theirs
        return [f"{side:.{digits}g}" if isinstance(side, float) else repr(side) for side in sides]


def worst_entry(ours: Array, theirs: Array, labels: Labels, allowed: Array | float) -> Entry | None:
    """Among the entries beyond their tolerance, the one that is furthest out."""
    if ours.shape != theirs.shape or not ours.size:
        return None
    if object in (ours.dtype, theirs.dtype):
        gap = np.asarray(ours != theirs, np.float64)
    else:
        first, second = without_shared_gaps(ours, theirs)
        with np.errstate(all="ignore"):
            gap = np.nan_to_num(np.where(first == second, 0.0, np.abs(first - second)), nan=np.inf)
        gap = np.where(gap > allowed, gap, 0.0) if (gap > allowed).any() else gap
    index = tuple(int(place) for place in np.unravel_index(gap.argmax(), gap.shape))
    names = tuple(axis[place] for axis, place in zip(labels, index, strict=False) if axis)
    count = np.count_nonzero(gap)
    return Entry(index, names, ours.item(*index), theirs.item(*index), int(count), gap.size)


def described(ours: Array, theirs: Array, entry: Entry | None) -> str:
    """The difference in a sentence or two."""
    return str(entry) if entry else f"Python has shape {ours.shape}, and R has {theirs.shape}."

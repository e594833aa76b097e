"""One value of the port held against one of R's."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from workbench.arrays import Array
from workbench.checking.causes import Cause
from workbench.checking.difference import Difference
from workbench.scripts.diff.conventions import ORDER, SIGNS, VALUES, as_python_has_them
from workbench.scripts.diff.lineage import Lineage
from workbench.scripts.diff.parts import Leaf, Parts, pair_parts
from workbench.scripts.diff.precision import penalty_drift
from workbench.scripts.diff.tolerance import ROUNDING, SYSTEMATIC, Accuracy
from workbench.scripts.diff.trace import Event
from workbench.scripts.diff.values import Route

_EXACT = Accuracy()
_SIMPLIFYING = {"sapply", "vapply", "mapply", "replicate", "apply", "simplify2array", "cbind"}


@dataclass(frozen=True, slots=True, eq=False)
class Measured:
    """`undone` is the difference that remains once `convention` is allowed for."""

    leaf: Leaf
    accuracy: Accuracy
    difference: Difference
    wanted: Array  # R's value, in the layout from which the port can go on
    convention: Cause | None = None
    undone: Difference | None = None

    @property
    def passes(self) -> bool:
        return (self.undone or self.difference).within

    @property
    def is_exact(self) -> bool:
        return self.passes and _EXACT.holds(self.leaf.ours, self.wanted)


@dataclass(frozen=True, slots=True, eq=False)
class Link:
    ours: Event
    theirs: Event
    measured: tuple[Measured, ...]
    parts: Parts

    @property
    def passes(self) -> bool:
        return bool(self.measured) and all(part.passes for part in self.measured)

    @property
    def failing(self) -> list[Measured]:
        """The largest part first, since small ones are mostly summaries of it."""
        return sorted((p for p in self.measured if not p.passes), key=lambda p: -p.leaf.theirs.size)

    @property
    def patch(self) -> dict[Route, Array]:
        return {part.leaf.route: part.wanted for part in self.measured}

    def only_passing(self) -> "Link":
        return dataclasses.replace(self, measured=tuple(p for p in self.measured if p.passes))


def link(ours: Event, theirs: Event, own: Lineage, other: Lineage) -> Link:
    assert ours.value is not None
    assert theirs.value is not None
    loosest = max(other.accuracy, own.accuracy, key=lambda accuracy: accuracy.share)
    accuracy = Accuracy(loosest.share, loosest.source, other.accuracy.zero)
    simplified = bool(theirs.site.calls & _SIMPLIFYING)
    parts = pair_parts(ours.value, theirs.value, guess=True, simplified=simplified)
    if other.signed:
        _pair_vectors(ours, theirs, parts, accuracy)
    measured = tuple(_measured(leaf, accuracy, other) for leaf in parts.leaves)
    return Link(ours, theirs, measured, parts)


def _pair_vectors(ours: Event, theirs: Event, parts: Parts, accuracy: Accuracy) -> None:
    """Nearness cannot pair the parts of a decomposition, whose signs and order are free."""
    assert ours.value is not None
    assert theirs.value is not None
    for place, leaf in enumerate(parts.leaves):
        for route, entries in theirs.value.leaves() if leaf.loose else ():
            other = dataclasses.replace(leaf, r_route=route, theirs=entries)
            if not accuracy.holds(leaf.ours, leaf.theirs) and _arranged(other, accuracy, None):
                parts.leaves[place] = other


def _arranged(leaf: Leaf, accuracy: Accuracy, spectrum: Array | None) -> tuple[Array, Array] | None:
    if leaf.r_route and leaf.r_route[-1] in VALUES:
        return None
    # scikit-learn and numpy's svd keep vectors in rows. A variable of the port's own has no excuse.
    forms = [leaf.theirs, leaf.theirs.T] if leaf.route or leaf.r_route else [leaf.theirs]
    found = (as_python_has_them(leaf.ours, form, accuracy, spectrum) for form in forms)
    return next(filter(None, found), None)


def _measured(leaf: Leaf, accuracy: Accuracy, lineage: Lineage) -> Measured:
    ours, theirs = leaf.ours, leaf.theirs
    if accuracy.share > ROUNDING and all(np.array_equal(a, a.round()) for a in (ours, theirs)):
        # Counts and positions are right or wrong.
        accuracy = _EXACT
    difference = accuracy.difference(ours, theirs)
    if difference.within:
        given = lineage.given
        if (
            given is not None
            and difference.largest
            and (drift := penalty_drift(ours, theirs, given))
        ):
            difference = dataclasses.replace(difference, used=drift / SYSTEMATIC)
    elif lineage.signed and (found := _arranged(leaf, accuracy, lineage.spectrum)):
        return Measured(
            leaf, accuracy, difference, found[1], SIGNS, accuracy.difference(ours, found[0])
        )
    elif lineage.spectral and _is_sorted(theirs) and accuracy.holds(ours, np.flip(theirs)):
        undone = accuracy.difference(ours, np.flip(theirs))
        return Measured(leaf, accuracy, difference, np.flip(theirs), ORDER, undone)
    return Measured(leaf, accuracy, difference, theirs)


def _is_sorted(values: Array) -> bool:
    """As R gives eigenvalues, from the largest down."""
    return np.squeeze(values).ndim == 1 and bool((np.diff(values.ravel()) <= 0).all())

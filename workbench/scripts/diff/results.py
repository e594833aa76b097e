"""Two finished results, of any shape, with the worst entry and the cause of each difference."""

import dataclasses
from typing import Any

import numpy as np

from workbench.arrays import Array
from workbench.checking.causes import Cause, together
from workbench.checking.comparison import Comparison, Side, decide, undecided
from workbench.checking.difference import Difference
from workbench.checking.verdict import Verdict
from workbench.core.result import Provenance
from workbench.errors import InputError
from workbench.referee.ruling import Ruling
from workbench.scripts.diff.conventions import ORDER, SIGNS, as_python_has_them
from workbench.scripts.diff.mistakes import Case, find_mistake
from workbench.scripts.diff.parts import Leaf, in_r, pair_parts
from workbench.scripts.diff.tolerance import Accuracy, described, without_shared_gaps, worst_entry
from workbench.scripts.diff.values import Labels, Route, Value, value_of

PYTHON, R = Provenance("Python"), Provenance("R")
_MOST_DESCRIBED = 5
_BETWEEN_SOLVERS = 1e-5


def judged(
    differences: list[Difference], undone: list[Difference], cause: Cause | None
) -> Comparison:
    """`undone` are the differences that remain once the convention `cause` is allowed for."""
    used = max((difference.used for difference in undone), default=np.inf)
    ruling = Ruling("difference under R's convention", used, 1.0) if cause else None
    return decide(Side(PYTHON, ruling), Side(R), differences, lambda: cause)


def account(ours: Array, theirs: Array, tol: float, labels: Labels = ()) -> str:
    """Where two arrays differ most, and why if a test on them says so."""
    if object in (ours.dtype, theirs.dtype):
        return described(ours, theirs, worst_entry(ours, theirs, labels, 0.0))
    accuracy = Accuracy(max(tol, 1e-12))
    entry = worst_entry(ours, theirs, labels, accuracy.allowed(theirs))
    mistake = find_mistake(Case(ours, theirs, accuracy))
    return described(ours, theirs, entry) + (f" {mistake}" if mistake else "")


def compare_results(
    ours: Any, theirs: Any, tol: float, *, gaps_agree: bool = True, same_labels: bool = False
) -> Comparison:
    """Every part counts, except those of a fitted object that the other side does not have."""
    first, second = value_of(ours, whole=True), value_of(theirs, whole=True)
    if first is None or second is None:
        kind = type(ours if first is None else theirs).__name__
        raise InputError(f"a value of type {kind} holds no numbers or text to compare")
    if same_labels and (odd := _unshared_labels(first, second)):
        reason = f"The two tables have different labels: only one has {', '.join(odd[:5])}."
        return undecided(Verdict.DISAGREE, reason, PYTHON, R)
    parts = pair_parts(first, second, guess=False)
    if parts.only_ours or parts.only_theirs:
        lacks = (("Python", parts.only_ours), ("R", parts.only_theirs))
        sentences = [
            f"Only {side} has {_listed(routes)}." if any(routes) else "They differ in form."
            for side, routes in lacks
            if routes
        ]
        return undecided(Verdict.DISAGREE, " ".join(sentences), PYTHON, R)
    leaves = [leaf for leaf in parts.leaves if leaf.ours.size or leaf.theirs.size]
    differences = [_difference(leaf, leaf.theirs, tol, gaps_agree) for leaf in leaves]
    undone, causes = [], []
    accounts: list[str] = []
    for leaf, difference in zip(leaves, differences, strict=True):
        if not difference.within:
            arranged, cause = _convention(leaf, tol)
            undone.append(_difference(leaf, arranged, tol, gaps_agree))
            causes.append(cause if undone[-1].within else None)
            if not undone[-1].within and len(accounts) < _MOST_DESCRIBED:
                where = f"In {difference.quantity}: " * bool(leaf.r_route)
                accounts.append(where + account(leaf.ours, leaf.theirs, tol, leaf.labels))
    found = judged(differences, undone, together(causes) if all(causes) else None)
    notes = (f"Not compared: {_listed(parts.only_in_fits)}.",) * bool(parts.only_in_fits)
    return dataclasses.replace(found, reason=" ".join(accounts) or found.reason, notes=notes)


def with_account(comparison: Comparison) -> Comparison:
    """A comparison of two fits that disagree, with their worst entry and its cause."""
    ours, theirs = comparison.ours.fit, comparison.theirs.fit
    if comparison.verdict is not Verdict.DISAGREE or ours is None or theirs is None:
        return comparison
    own, other = ours.quantities(), theirs.quantities()
    apart = (d.quantity for d in comparison.differences if not d.within)
    if (name := next((name for name in apart if name in own and name in other), None)) is None:
        return comparison
    sides = [np.asarray(side[name], np.float64) for side in (own, other)]
    note = f"In {name}: {account(sides[0], sides[1], _BETWEEN_SOLVERS)}"
    return dataclasses.replace(comparison, notes=(*comparison.notes, note))


def _unshared_labels(first: Value, second: Value) -> list[str]:
    axes = zip(first.labels, second.labels, strict=False)
    return sorted(label for own, other in axes if own and other for label in set(own) ^ set(other))


def _listed(routes: list[Route]) -> str:
    return ", ".join(in_r("", route).removeprefix("$") for route in routes)


def _difference(leaf: Leaf, theirs: Array, tol: float, gaps_agree: bool) -> Difference:
    name = _listed([leaf.r_route]) or "values"
    if leaf.is_text:
        return Difference.between(name, not np.array_equal(leaf.ours, theirs), 0, 0.0)
    sides = without_shared_gaps(leaf.ours, theirs) if gaps_agree else (leaf.ours, theirs)
    return Difference.entrywise(name, *sides, tol)


def _convention(leaf: Leaf, tol: float) -> tuple[Array, Cause | None]:
    """Only the names that R's decompositions give their parts say that a sign is free."""
    name = leaf.r_route[-1] if leaf.r_route and not leaf.is_text else None
    if name in ("vectors", "rotation", "loadings"):
        if found := as_python_has_them(leaf.ours, leaf.theirs, Accuracy(tol)):
            return found[0], SIGNS
    elif name == "values" and leaf.route[-1:] == ("eigenvalues",):
        return np.flip(leaf.theirs), ORDER
    return leaf.theirs, None

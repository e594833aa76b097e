"""Two finished results, of any shape, with the worst entry and the cause of each difference."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from workbench.arrays import Array
from workbench.checking.causes import Cause, together
from workbench.checking.comparison import Comparison, Side, decide, undecided
from workbench.checking.difference import Difference
from workbench.checking.values.causes import Case, find_mistake
from workbench.checking.values.conventions import (
    CLUSTERING,
    are_codes,
    convention,
    is_clustering,
    out_of_step,
    same_partition,
    under_pythons_numbers,
    with_clusters_renumbered,
)
from workbench.checking.values.labels import usual
from workbench.checking.values.nudging import widened
from workbench.checking.values.origin import Origin, origin_of
from workbench.checking.values.parts import Leaf, pair_parts
from workbench.checking.values.tolerance import Tolerance, described, gaps, worst_entry
from workbench.checking.values.tree import Labels, value_of
from workbench.checking.verdict import Verdict
from workbench.core.result import Provenance
from workbench.errors import InputError
from workbench.referee.ruling import Ruling

PYTHON, R = Provenance("Python"), Provenance("R")
_MOST_DESCRIBED = 5
_CLOCK = Tolerance(0.0, 1e-3)
# What rounding leaves of a zero, beside the largest entry or beside 1. A smaller number is real.
_LEAST_ROUNDING, _ROUNDING = 1e-18, 1e-11
_ACCURATE = 1e-6


def compare_values(
    ours: object, theirs: object, tolerance: Tolerance, nearby: Sequence[object] = ()
) -> Comparison:
    """Compare every part of Python's result with R's, or fail and name the part.

    `nearby` are R's results for inputs that differ in their last digits. No entry is then held to
    more accuracy than R's own has.
    """
    first, second = value_of(ours), value_of(theirs)
    for thing, value in ((ours, first), (theirs, second)):
        if value.kind == "opaque":
            kind = type(thing).__name__
            raise InputError(f"a value of type {kind} holds no numbers or text to compare")
    parts, origin = pair_parts(first, second), origin_of([ours, theirs])
    clusters = any(map(CLUSTERING.search, origin.words))
    parts.problem((), out_of_step(parts.leaves, tolerance))
    differences, undone, causes, accounts = [], [], [], list(parts.problems)
    moved = [leaf for other in nearby for leaf in pair_parts(first, value_of(other)).leaves]
    for leaf in with_clusters_renumbered(parts.leaves):
        allowed = _CLOCK if leaf.ours.kind in ("times", "durations") else tolerance
        if leaf.theirs.kind == "numbers":
            others = (other.theirs.array for other in moved if other.route == leaf.route)
            allowed = widened(allowed, leaf.theirs.array, others)
        differences.append(found := _difference(leaf, leaf.theirs.array, allowed))
        if found.within:
            continue
        arranged, cause = convention(leaf, allowed, origin.words) or (None, None)
        undone.append(found if arranged is None else _difference(leaf, arranged, allowed))
        causes.append(cause if undone[-1].within else None)
        if not undone[-1].within:
            where = f"In {leaf.name}: " if leaf.name else ""
            if is_clustering(leaf, clusters=clusters):
                where += "After R's clusters are renumbered to fit Python's, "
                leaf = under_pythons_numbers(leaf)
            # That one column of several holds R's numbers does not put the rows in order.
            alone = sum(other.route[:-1] == leaf.route[:-1] for other in parts.leaves) == 1
            accounts.append(where + _account_of(leaf, allowed, origin, alone=alone))
    if (more := len(accounts) - _MOST_DESCRIBED) > 0:
        accounts[_MOST_DESCRIBED:] = [f"{more:,} more parts differ."]
    outcome = (
        undecided(Verdict.DISAGREE, "", PYTHON, R)
        if parts.problems
        else judged(differences, undone, together(dict.fromkeys(causes)) if all(causes) else None)
    )
    notes = tuple(dict.fromkeys(parts.notes))
    return dataclasses.replace(outcome, reason=" ".join(accounts) or outcome.reason, notes=notes)


def judged(
    differences: list[Difference], undone: list[Difference], cause: Cause | None
) -> Comparison:
    """`undone` are the differences that remain once the convention `cause` is allowed for."""
    used = max((difference.used for difference in undone), default=np.inf)
    ruling = Ruling("difference under R's convention", used, 1.0) if cause else None
    return decide(Side(PYTHON, ruling), Side(R), differences, lambda: cause)


def verdict_with(cause: Cause) -> Verdict:
    """The verdict on two values that differ, where a test on them has confirmed `cause`."""
    apart, undone = (Difference.between("", gap, 0, 0) for gap in (1, 0))
    return judged([apart], [undone], cause).verdict


def account(
    ours: Array,
    theirs: Array,
    tolerance: Tolerance,
    labels: Labels = (),
    counts: frozenset[int] = frozenset(),
    words: frozenset[str] = frozenset(),
    *,
    alone: bool = True,
) -> str:
    """Where two arrays differ most, and why if a test on them says so."""
    allowed = 0.0 if theirs.dtype == object else tolerance.allowed(theirs, labels)
    said = described(ours, theirs, worst_entry(ours, theirs, labels, allowed))
    sharp = Tolerance(max(tolerance.tol, 1e-12), float(np.min(tolerance.atol)))
    mistake = find_mistake(Case(ours, theirs, sharp, counts, any(labels), words))
    return f"{said} {mistake}" if mistake and (alone or mistake.id != "order") else said


def _difference(leaf: Leaf, theirs: Array, tolerance: Tolerance) -> Difference:
    return tolerance.difference(leaf.name or "values", leaf.ours.array, theirs, leaf.labels)


def _account_of(leaf: Leaf, tolerance: Tolerance, origin: Origin, *, alone: bool) -> str:
    ours, theirs = leaf.ours.array, leaf.theirs.array
    if leaf.ours.kind == "times":
        return account(_dates(ours), _dates(theirs), tolerance, leaf.labels)
    said = account(ours, theirs, tolerance, leaf.labels, origin.counts, origin.words, alone=alone)
    if ours.shape != theirs.shape or theirs.dtype == object:
        return said
    if are_codes(ours) and are_codes(theirs) and same_partition(ours, theirs):
        return (
            f"{said} The two sides put the same rows together. If the numbers only name "
            "clusters, call the part cluster on both sides."
        )
    beyond = gaps(ours, theirs) > tolerance.allowed(theirs, leaf.labels)
    largest = np.maximum(np.abs(ours), np.abs(theirs))[beyond].max(initial=0.0)
    scale = np.abs(theirs[np.isfinite(theirs)]).max(initial=1.0)
    # A tail probability can be tiny and exact, and an atol would let 0 pass for it.
    is_tail = "lower.tail" in origin.words or any(usual(str(k)) == "pvalue" for k in leaf.r_route)
    if _LEAST_ROUNDING * scale < largest <= _ROUNDING * scale and not is_tail:
        enough = _above(20 * largest)
        return (
            f"{said} If these are zeros up to rounding, and not tiny probabilities, allow for that "
            f"with atol={enough}."
        )
    with np.errstate(all="ignore"):
        share = (gaps(ours, theirs) / np.abs(theirs))[beyond].max(initial=0.0)
    if 0 < share < _ACCURATE:
        return f"{said} That is {share:.1g} of its size, which tol={_above(share)} would allow."
    return said


def _above(number: float) -> str:
    return f"{10 ** np.ceil(np.log10(number)):.0e}"


def _dates(seconds: Array) -> Array:
    moments = np.array(np.nan_to_num(seconds) * 1000, np.int64).astype("M8[ms]")
    texts = np.datetime_as_string(moments, "auto", "UTC").astype(object)
    texts[np.isnan(seconds)] = None
    return texts

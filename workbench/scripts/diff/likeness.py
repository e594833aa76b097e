"""How much speaks for two values that differ being meant as the same thing."""

from collections.abc import Callable

import numpy as np

from workbench.arrays import Array
from workbench.checking.values.causes import Case, Mistake, find_mistake
from workbench.checking.values.labels import by_name
from workbench.checking.values.tolerance import Tolerance
from workbench.scripts.diff.pieces import Piece
from workbench.scripts.diff.signs import Signs

_SHARP = Tolerance(1e-7)
_HEAD = 6  # the rows that R previews of a table, where pandas previews five
_LARGEST_CASE = 250_000


def laid_out(ours: Piece, theirs: Piece, *, free_signs: bool = False) -> Array:
    """R's entries in the port's layout: by their labels, or turned the nearest way."""
    own, others = ours.entries, theirs.entries
    if own.size != others.size:
        return others
    if own.shape == others.shape and len(ours.labels) == len(theirs.labels) == own.ndim:
        for axis, (first, second) in enumerate(zip(ours.labels, theirs.labels, strict=True)):
            if first and second and 2 * len((paired := by_name(first, second)).pairs) > len(first):
                # Those with other labels, such as a factor's levels, keep their order.
                places = paired.pairs | dict(zip(paired.only_ours, paired.only_theirs, strict=True))
                others = others.take([places[place] for place in range(len(first))], axis)
    turned = (others, np.moveaxis(others, 0, -1), np.moveaxis(others, -1, 0))
    forms = [form for form in turned if form.shape == own.shape]
    if own.ndim == 2 and own.shape == others.shape:
        forms = forms[:1]
    best = min(forms, key=lambda form: distance(own, form), default=others)
    if free_signs and best.shape == own.shape and own.size > 1:
        best = best * np.where(np.nansum(own * best, 0) < 0, -1, 1)
    return best


def distance(ours: Array, theirs: Array) -> float:
    """The norm of the difference as a share of the larger one's."""
    if ours.size != theirs.size:
        return np.inf
    first, second = (np.where(np.isfinite(side), side, 0.0).ravel() for side in (ours, theirs))
    with np.errstate(all="ignore"):
        larger = max(float(np.linalg.norm(first)), float(np.linalg.norm(second)), 1e-300)
        return float(np.nan_to_num(np.linalg.norm(first - second) / larger, nan=np.inf))


def is_rearranged(ours: Piece, theirs: Piece) -> bool:
    """Whether the two hold the same numbers, in whatever places."""
    if ours.size != theirs.size or ours.size < 2 or ours.is_digest or theirs.is_digest:
        return False
    own, others = (np.sort(piece.entries, None) for piece in (ours, theirs))
    slack = np.max(ours.slack) + np.max(theirs.slack)
    return Tolerance(1e-5, slack + 1e-9 * np.nanmax(np.abs(others))).holds(own, others)


def is_other_margin(ours: Piece, theirs: Piece) -> bool:
    """Whether the two could be the sums, or the means, of one table along its two axes."""
    if min(ours.size, theirs.size) < 2 or {ours.entries.ndim, theirs.entries.ndim} != {1}:
        return False
    if not (np.ptp(ours.entries) and np.ptp(theirs.entries)):
        return False
    sums = ours.digest[1], theirs.digest[1]
    means = sums[0] / ours.size, sums[1] / theirs.size
    # Shares add up to 1, and centred values to 0, whatever they are of.
    telling = (pair for pair in (sums, means) if round(abs(pair[0]), 6) not in (0, 1, 100))
    return any(np.isclose(*pair, 1e-9, 0) for pair in telling)


def pattern(
    ours: Piece, theirs: Piece, counts: frozenset[int], words: frozenset[str], free_signs: bool
) -> Mistake | None:
    """The usual cause, if any, that the two arrays show by themselves."""
    if ours.is_digest or theirs.is_digest or theirs.size > _LARGEST_CASE:
        return None
    others = laid_out(ours, theirs, free_signs=free_signs)
    labelled = any(ours.labels) and any(theirs.labels)
    noise = 1e-12 * np.abs(np.nan_to_num(others, posinf=0, neginf=0)).max()
    sharp = Tolerance(_SHARP.tol, noise)
    return find_mistake(Case(ours.entries, others, sharp, counts, labelled, words))


def likeness(
    ours: Piece, theirs: Piece, free_signs: bool, has_cause: Callable[[], bool]
) -> Signs | None:
    """The signs in the two values and their names, or None if they cannot be one thing."""
    role = bool(ours.role) and ours.role == theirs.role
    # A fit's parts keep their names in a table that is made of them.
    fits = ours.in_fit and (theirs.in_fit or (role and theirs.in_table))
    if ours.is_mark or theirs.is_mark or (fits and not role) or not _may_be_one(ours, theirs):
        return None
    # The name of a fit is not the name of each of its parts.
    in_fit, parts = ours.in_fit or theirs.in_fit, bool(ours.role and theirs.role)
    namesakes = bool(ours.names & theirs.names) and (role or not (in_fit or parts))
    words = bool(ours.words & theirs.words) or theirs.role in ours.words
    signs: Signs = {
        "the same name": namesakes,
        "a word in common": words and not namesakes and not role,
        "the same part": role and not namesakes and not fits,
        "the same part of two fits": fits,
        "another part of a fit": in_fit and parts and not role,
        "one number": theirs.size == 1,
        "one entry of R's": theirs.size == 1 and theirs.cut_from is not None,
        "whole against fractional": ours.is_whole != theirs.is_whole,
        "tables of one shape": theirs.entries.ndim > 1
        and ours.entries.shape == theirs.entries.shape,
    }
    if ours.is_digest or theirs.is_digest:
        return signs | {"near": 3.0 * (distance(ours.digest[1:], theirs.digest[1:]) < 0.1)}
    signs["the other margin"] = is_other_margin(ours, theirs)
    if ours.size != theirs.size:
        called = namesakes or role or _share_labels(ours, theirs)
        related = (
            called or signs["the other margin"] or _overlap(ours.entries, theirs.entries) > 0.5
        )
        return signs | {"another size": True} if related else None
    near = _nearness(ours.entries, laid_out(ours, theirs, free_signs=free_signs))
    return signs | {"near": near, "a usual mistake": has_cause()}


def _may_be_one(ours: Piece, theirs: Piece) -> bool:
    if ours.spelt or theirs.spelt:
        return ours.aliases == theirs.aliases and 0.5 < ours.size / theirs.size < 2
    if ours.size == theirs.size or ours.is_digest or theirs.is_digest:
        return ours.size == theirs.size
    if ours.optional:
        return False
    variables = all(p.step.how == "assigned" and not p.route for p in (ours, theirs))
    # Two models can differ in their terms, but a test is not another version of a model.
    models = ours.in_fit and theirs.in_fit
    if min(ours.size, theirs.size) == 1:
        return variables or models
    short, long = sorted((ours.entries, theirs.entries), key=len)
    return (len(short), len(long)) != (_HEAD - 1, _HEAD) or not np.array_equal(short, long[:-1])


def _nearness(ours: Array, theirs: Array) -> float:
    gap = distance(ours, theirs)
    if ours.size > 2:
        gap = min(gap, 3 * distance(np.sort(ours, None), np.sort(theirs, None)))
    near = 3.0 if gap < 0.01 else 2.0 if gap < 0.1 else 1.0 if gap < 0.35 else 0.0
    with np.errstate(all="ignore"):
        filled = (np.nan_to_num(side, posinf=0, neginf=0).ravel() for side in (ours, theirs))
        centred = [side - side.mean() for side in filled]
        alike = abs(centred[0] @ centred[1]) > 0.9 * np.prod([np.linalg.norm(c) for c in centred])
    return max(near, 2.0 * (alike and ours.size >= 5))


def _overlap(ours: Array, theirs: Array) -> float:
    """The share of R's numbers that the port's has too, where there are enough to tell."""
    own, others = (
        np.unique(side[np.abs(side) < 1e38].astype(np.float32)) for side in (ours, theirs)
    )
    alike = 0.5 < ours.size / theirs.size < 2 and len(others) > 3 and (others % 1).any()
    return float(np.isin(others, own).mean()) if alike else 0.0


def _share_labels(ours: Piece, theirs: Piece) -> bool:
    own, others = (piece.labels[0] if piece.labels else None for piece in (ours, theirs))
    if not own or not others or others[0].isdecimal():
        return False
    return len(by_name(own, others).pairs) >= max(len(own), len(others)) / 2

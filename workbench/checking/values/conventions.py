"""What no program fixes: the signs and order of eigenvectors, and the names of classes."""

import dataclasses
import re

import numpy as np

from workbench.arrays import Array
from workbench.checking.causes import Cause
from workbench.checking.values.labels import plain
from workbench.checking.values.parts import Leaf
from workbench.checking.values.tolerance import Tolerance
from workbench.checking.values.tree import FACTOR, ORDERED, Key

SIGNS = Cause(
    "the signs and the order of eigenvectors are conventions",
    "with R's signs and order, every entry matches.",
    ("eigenvector-signs",),
)
ORDER = Cause(
    "the order of eigenvalues is a convention",
    "in the reverse order, every entry matches.",
    ("eigenvalue-order",),
)
CLASS_NAMES = Cause(
    "the names of classes are a convention",
    "the two sides put the same rows together.",
    ("class-names",),
)
# The words by which R's functions, and the parts of their results, speak of a clustering.
CLUSTERING = re.compile(r"cluster|cutree|membership|classification|kmeans")
# The parts of R's decompositions whose signs are free, each with the part that orders it.
_VALUES_OF: dict[Key, str] = {
    "vectors": "values", "rotation": "sdev", "loadings": "sdev", "scores": "sdev", "u": "d",
    "v": "d", "scaling": "svd", "x": "sdev",
}  # fmt: skip


def convention(
    leaf: Leaf, tolerance: Tolerance, words: frozenset[str]
) -> tuple[Array, Cause] | None:
    """R's entries under Python's convention, where R's names or `words` say there is a choice."""
    clusters = any(map(CLUSTERING.search, words))
    ours, theirs = leaf.ours.array, leaf.theirs.array
    name = leaf.r_route[-1] if leaf.r_route else ""
    if ours.shape != theirs.shape:
        return None
    if _are_classes(leaf, clusters or bool(CLUSTERING.search(str(name)))):
        return (ours, CLASS_NAMES) if same_partition(ours, theirs) else None
    # Many of R's lists have an x, but only that of prcomp holds scores.
    signed = name in _VALUES_OF and (name != "x" or "prcomp" in words)
    if signed and (found := as_python_has_them(ours, theirs, tolerance)) is not None:
        return found, SIGNS
    if name == "values" and leaf.route[-1:] == ("eigenvalues",):
        return np.flip(theirs), ORDER
    return None


def with_clusters_renumbered(leaves: list[Leaf]) -> list[Leaf]:
    """Where the clusters only have other numbers, so have their centres and their sizes."""
    for classes in (leaf for leaf in leaves if is_clustering(leaf, clusters=False)):
        own, others = classes.ours.array, classes.theirs.array
        if same_partition(own, others):
            order = (others[np.unique(own, return_index=True)[1]] - others.min()).astype(int)
            return [
                dataclasses.replace(leaf, theirs=leaf.theirs.but(entries=leaf.theirs.array[order]))
                if leaf.r_route[:-1] == classes.r_route[:-1]
                and leaf.theirs.array.shape[:1] == order.shape
                else leaf
                for leaf in leaves
            ]
    return leaves


def is_clustering(leaf: Leaf, *, clusters: bool) -> bool:
    own, others = leaf.ours.array, leaf.theirs.array
    named = clusters or bool(CLUSTERING.search(leaf.name))
    return named and own.shape == others.shape and are_codes(own) and are_codes(others)


def under_pythons_numbers(leaf: Leaf) -> Leaf:
    """Each of R's clusters with the number of the one of Python's that shares most rows with it."""
    from scipy.optimize import linear_sum_assignment

    (own, rows), (_, r_rows) = (
        np.unique(v.array, return_inverse=True) for v in (leaf.ours, leaf.theirs)
    )
    shared = np.zeros((max(rows.max(), r_rows.max()) + 1,) * 2)
    np.add.at(shared, (r_rows, rows), 1)
    numbers = own[0] + linear_sum_assignment(shared, maximize=True)[1]
    return dataclasses.replace(leaf, theirs=leaf.theirs.but(entries=numbers[r_rows]))


def out_of_step(leaves: list[Leaf], tolerance: Tolerance) -> str:
    """A sentence if the parts of one decomposition do not share their order and signs, or else "".

    Eigenvectors may come in any order if their eigenvalues do, and with any signs if the scores do.
    """
    named = {leaf.r_route: leaf for leaf in leaves if leaf.r_route and leaf.ours.kind == "numbers"}
    first: dict[object, tuple[Leaf, Array]] = {}
    for route, vectors in named.items():
        own, others = vectors.ours.array, vectors.theirs.array
        if route[-1] not in _VALUES_OF or own.ndim != 2:
            continue
        if as_python_has_them(own, others, tolerance) is None:
            continue
        order, signs = _nearest_columns(own, others)
        ordering = (*route[:-1], _VALUES_OF[route[-1]])
        beside, turned = first.setdefault(ordering, (vectors, signs * (order + 1)))
        if any(a != b for a, b in zip(turned, signs * (order + 1), strict=False)):
            return f"The columns of {vectors.name} lack the signs or the order of {beside.name}."
        if (values := named.get(ordering)) is None:
            continue
        own, others = values.ours.array, values.theirs.array
        # Wrong eigenvalues are a difference of their own.
        alike = own.shape == order.shape and tolerance.holds(np.sort(own), np.sort(others))
        if alike and not tolerance.holds(own, others[order]):
            return f"The columns of {vectors.name} are not in the order of {values.name}."
    return ""


def as_python_has_them(ours: Array, theirs: Array, tolerance: Tolerance) -> Array | None:
    """R's columns with Python's order and signs, if they then match."""
    if ours.shape != theirs.shape or ours.ndim not in (1, 2) or ours.dtype.kind != "f":
        return None
    own, others = (side.reshape(len(side), -1) for side in (ours, theirs))
    if own.shape[1] > max(len(own), 1000) or not np.isfinite([own, others]).all():
        return None
    order, signs = _nearest_columns(own, others)
    signed = others[:, order] * signs
    matches = len(set(order)) == len(order) and tolerance.holds(own, signed)
    return signed.reshape(ours.shape) if matches else None


def same_partition(ours: Array, theirs: Array) -> bool:
    """Whether two vectors of classes put the same rows together, and some rows at all."""
    own, others = (side.ravel().astype(str).tolist() for side in (ours, theirs))
    pairs = set(zip(own, others, strict=True))
    gaps_match = all((a in ("None", "nan")) == (b in ("None", "nan")) for a, b in pairs)
    return gaps_match and len(pairs) == len(set(own)) == len(set(others)) < len(own)


def are_codes(entries: Array) -> bool:
    """Whether these could number classes: every whole number from 0 or 1 up to the last."""
    if entries.ndim != 1 or entries.dtype.kind != "f" or not entries.size:
        return False
    codes = np.unique(entries)
    return codes[0] in (0, 1) and np.array_equal(codes, codes[0] + np.arange(len(codes)))


def _nearest_columns(own: Array, others: Array) -> tuple[Array, Array]:
    inner = others.T @ own
    order = ((others**2).sum(0)[:, None] - 2 * np.abs(inner)).argmin(0)
    return order, np.where(inner[order, np.arange(len(order))] < 0, -1, 1)


def _are_classes(leaf: Leaf, clustered: bool) -> bool:
    """Clusters are, and so is a factor whose names the other side does not use at all.

    Codes for two classes, or for ordered ones, have a meaning, and must follow the levels.
    """
    ours, theirs = leaf.ours, leaf.theirs
    if ours.kind == "numbers":
        return clustered and are_codes(theirs.array)
    if FACTOR not in ours.traits | theirs.traits or ours.array.ndim != 1:
        return False
    own, others = ([plain(str(item)) for item in side.array] for side in (ours, theirs))
    if clustered or set(own) & set(others):
        return clustered
    levels = [plain(level) for level in theirs.levels if plain(level) in others]
    if ORDERED in ours.traits | theirs.traits or len(set(others)) == 2:
        order = [plain(level) for level in ours.levels] or sorted(set(own), key=_by_size)
        partners = dict(zip(others, own, strict=True))
        return [partners.get(level) for level in levels] == order
    return True


def _by_size(label: str) -> tuple[int, str]:
    return len(label) if label.isdecimal() else 0, label

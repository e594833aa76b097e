"""Which part of one result answers to which part of another."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from workbench.arrays import Array
from workbench.scripts.diff.values import Key, Kind, Labels, Route, Value, stacked

# R's names for the parts of a fit, and those of numpy, scipy, scikit-learn and statsmodels.
_SYNONYMS = {
    "wi": ("precision",), "w": ("covariance",), "cov": ("covariance",), "icov": ("precision",),
    "center": ("location", "mean"), "values": ("eigenvalues",), "vectors": ("eigenvectors",),
    "rotation": ("components",), "coefficients": ("params", "coef"), "residuals": ("resid",),
    "par": ("x",), "minimum": ("x",), "value": ("fun",), "objective": ("fun",),
    "d": ("s",), "v": ("vh",),
}  # fmt: skip
# How a solver got there is no part of its answer.
BOOKKEEPING = re.compile(
    r"(n|num)?(iter|iteration|step|sweep)s?|it|counts|nit|nfev|errflag|convergence|converged|del"
    r"|status|tol|time|seconds|elapsed|hessian"
)


@dataclass(frozen=True, slots=True, eq=False)
class Leaf:
    """Two arrays to compare, with R's laid out as Python's is wherever that is only a form.

    `loose` says that they were paired by a guess, such as their places in two fitted objects.
    """

    route: Route
    r_route: Route
    ours: Array
    theirs: Array
    labels: Labels = ()
    loose: bool = False

    @property
    def is_text(self) -> bool:
        return object in (self.ours.dtype, self.theirs.dtype)


@dataclass(slots=True)
class Parts:
    leaves: list[Leaf] = field(default_factory=list)
    only_ours: list[Route] = field(default_factory=list)
    only_theirs: list[Route] = field(default_factory=list)
    only_in_fits: list[Route] = field(default_factory=list)  # fits hold more than anyone ports


def plain_name(name: Key) -> str:
    return re.sub(r"[._ ]", "", str(name)).casefold()


def distance(ours: Array, theirs: Array) -> float:
    """The norm of the difference as a share of R's, and infinite between other shapes."""
    if object in (ours.dtype, theirs.dtype) or np.squeeze(ours).shape != np.squeeze(theirs).shape:
        return np.inf
    first, second = (np.where(np.isfinite(side), side, 0.0).ravel() for side in (ours, theirs))
    with np.errstate(over="ignore"):
        return float(np.linalg.norm(first - second) / max(float(np.linalg.norm(second)), 1e-300))


def pair_parts(ours: Value, theirs: Value, *, guess: bool, simplified: bool = False) -> Parts:
    """By name and place. With `guess`, what remains goes with the nearest part of its shape.

    `simplified` says that R made its matrix from a list, as sapply does.
    """
    found = Parts()

    def leaf(
        first: Value, second: Value, route: Route, r_route: Route, loose: bool = False
    ) -> None:
        listed = second.kind == "stack" or (simplified and first.kind == "stack")
        turns = guess and (listed or np.ndim(second.entries) > 2)  # type: ignore[arg-type]
        found.leaves.append(Leaf(route, r_route, *_laid_out(first, second, turns), loose))

    def walk(first: Value, second: Value, route: Route, r_route: Route) -> None:
        if first.entries is not None and second.entries is not None:
            if not _have_other_columns(first, second):
                leaf(first, second, route, r_route)
                return
        elif first.entries is not None and not _shares_names(first, second):
            if _may_stack(second, guess) and (whole := stacked(second)):
                leaf(first, whole, route, r_route)
                return
            if first.kind != "stack":
                if not (guess and nearest({route: first}, _nested(second, r_route), "far")):
                    found.only_ours.append(route)
                return
        elif second.entries is not None and not _splits(second, first, guess):
            if not (guess and nearest(_nested(first, route), {r_route: second}, "far")):
                found.only_theirs.append(r_route)
            return
        own, others = _split(first, second), _split(second, first)
        fitted = "fitted" in (first.kind, second.kind)
        for key, r_key in _keys(own, others, {first.kind, second.kind}, guess):
            part, r_part = own.pop(key), others.pop(r_key)
            if guess and fitted and _is_incidental(r_key, part, r_part):
                continue
            walk(part, r_part, (*route, key), (*r_route, r_key))
        left = {(*route, key): part for key, part in own.items()}
        r_left = {(*r_route, key): part for key, part in others.items()}
        if guess:
            nearest(left, r_left, "near" if first.kind == "fitted" else "far")
        (found.only_in_fits if first.kind == "fitted" else found.only_ours).extend(left)
        (found.only_in_fits if second.kind == "fitted" else found.only_theirs).extend(r_left)

    def nearest(left: dict[Route, Value], r_left: dict[Route, Value], reach: str) -> bool:
        if len(left) * len(r_left) > 2500:
            return False
        gaps = [
            (distance(part.entries, r_part.entries), route, r_route)
            for route, part in left.items()
            for r_route, r_part in r_left.items()
            if part.entries is not None and r_part.entries is not None
            if not (r_route and BOOKKEEPING.fullmatch(plain_name(r_route[-1])))
            if reach == "far" or not _is_count(r_part)
        ]
        before = len(found.leaves)
        for gap, route, r_route in sorted(gaps, key=lambda item: item[0]):
            if gap < (0.01 if reach == "near" else np.inf) and route in left and r_route in r_left:
                pair = left.pop(route), r_left.pop(r_route)
                leaf(pair[0], pair[1], route, r_route, loose=True)
        return len(found.leaves) > before

    walk(ours, theirs, (), ())
    return found


def _nested(value: Value, route: Route) -> dict[Route, Value]:
    return {place: Value("array", entries) for place, entries in value.leaves(route)}


def _is_incidental(key: Key, ours: Value, theirs: Value) -> bool:
    """Two libraries may give one name to different things, such as coefficients and intercept."""
    unlike = ours.size != theirs.size or (ours.size == 1 and _is_count(theirs))
    return unlike or bool(BOOKKEEPING.fullmatch(plain_name(key)))


def _is_count(value: Value) -> bool:
    return value.size == 1 and all(entries.sum() % 1 == 0 for _, entries in value.leaves())


def _names(value: Value) -> Sequence[Key]:
    if value.entries is None:
        return list(value.parts)
    return (value.labels[-1] or ()) if value.labels and value.entries.ndim <= 2 else ()


def _shares_names(first: Value, second: Value) -> bool:
    named = ({plain_name(n) for n in _names(v) if isinstance(n, str)} for v in (first, second))
    return bool(set.intersection(*named))


def _have_other_columns(first: Value, second: Value) -> bool:
    ours, theirs = (sorted(map(plain_name, _names(value))) for value in (first, second))
    return first.kind == second.kind == "table" and ours != theirs and _shares_names(first, second)


def _splits(array: Value, container: Value, guess: bool) -> bool:
    assert array.entries is not None
    axis = -1 if container.kind == "table" else 0
    same_count = array.entries.ndim > 0 and array.entries.shape[axis] == len(container.parts)
    by_place = same_count and _may_stack(container, guess) and stacked(container) is not None
    return by_place or (container.kind != "fitted" and _shares_names(array, container))


def _may_stack(value: Value, guess: bool) -> bool:
    """That named parts are meant in their order is only a guess."""
    numbered = all(isinstance(key, int) for key in value.parts)
    return value.kind == "table" or (value.kind == "list" and (guess or numbered))


def _split(value: Value, other: Value) -> dict[Key, Value]:
    if value.entries is None:
        return dict(value.parts)
    kind = value.kind if value.kind == "text" else "array"
    named = _shares_names(value, other)
    rows = np.moveaxis(value.entries, -1, 0) if named or other.kind == "table" else value.entries
    keys = _names(value) if named else range(len(rows))
    return {key: Value(kind, np.asarray(row)) for key, row in zip(keys, rows, strict=True)}


def _keys(
    ours: dict[Key, Value], theirs: dict[Key, Value], kinds: set[Kind], guess: bool
) -> list[tuple[Key, Key]]:
    numbered = [all(isinstance(key, int) for key in side) for side in (ours, theirs)]
    if numbered[0] != numbered[1]:
        sizes = [[part.size for part in side.values()] for side in (ours, theirs)]
        table = "table" in kinds
        in_order = (guess or table) and "fitted" not in kinds and sizes[0] == sizes[1]
        return list(zip(ours, theirs, strict=True)) if in_order else []
    pairs: dict[Key, Key] = {}
    rules: list[Callable[[Key], Sequence[str]]] = [lambda key: [plain_name(key)]]
    if "fitted" in kinds:
        rules.append(lambda key: _SYNONYMS.get(plain_name(key), ()))
    pairs.update({key: key for key in ours if key in theirs})
    for spellings in rules:
        free = {plain_name(key): key for key in ours if key not in pairs}
        taken = set(pairs.values())
        for r_key in (key for key in theirs if key not in taken):
            if name := next((name for name in spellings(r_key) if name in free), None):
                pairs[free.pop(name)] = r_key
    return list(pairs.items())


def _laid_out(first: Value, second: Value, turns: bool) -> tuple[Array, Array, Labels]:
    ours, theirs = first.entries, second.entries
    assert ours is not None
    assert theirs is not None
    labels = first.labels if any(first.labels) else second.labels
    if ours.shape == theirs.shape:
        for axis, (own, others) in enumerate(zip(first.labels, second.labels, strict=False)):
            if own and others and own != others and len(set(own)) == len(own):
                places = {plain_name(label): place for place, label in enumerate(others)}
                if sorted(places) == sorted(map(plain_name, own)):
                    theirs = theirs.take([places[plain_name(label)] for label in own], axis)
    # R's sapply and its three-way arrays put the items last, where a Python list puts them first.
    if theirs.ndim > 1 and turns:
        forms = [theirs, np.moveaxis(theirs, -1, 0), np.moveaxis(theirs, 0, -1)]
        if (best := min(forms, key=lambda form: distance(ours, form))) is not theirs:
            theirs, labels = best, first.labels
    if np.squeeze(ours).shape == np.squeeze(theirs).shape and ours.shape != theirs.shape:
        theirs, labels = theirs.reshape(ours.shape), first.labels
    return ours, theirs, labels


def in_r(name: str, route: Route) -> str:
    return name + "".join(f"[[{key + 1}]]" if isinstance(key, int) else f"${key}" for key in route)


def in_python(name: str, route: Route, value: Value | None = None) -> str:
    for key in route:
        name += f".{key}" if value and value.kind == "fitted" else f"[{key!r}]"
        value = value and value.parts.get(key)
    return name

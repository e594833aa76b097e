"""Any Python value as a tree of arrays, and the way back.

The port's process imports this, so it loads neither pandas nor scipy unless the port has.
"""

import copy
import dataclasses
import numbers
import sys
import types
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from workbench.arrays import Array

Key = str | int
Route = tuple[Key, ...]
Labels = tuple[tuple[str, ...] | None, ...]
# A "stack" was a list of like arrays, so it has no rows or columns of its own.
Kind = Literal["array", "stack", "table", "list", "fitted", "text"]

_DEEPEST = 6
_MOST_PARTS = 2000
_LARGEST_DENSE = 25_000_000
_NO_DATA = (type, types.ModuleType, types.FunctionType, types.MethodType)
_DRAWINGS = ("matplotlib", "seaborn", "networkx", "plotly")
# Results that fitted objects work out on request, and do not store.
_PROPERTIES = (
    "precision", "covariance", "adjacency", "partial_correlation", "params", "fittedvalues",
    "resid", "statistic", "pvalue",
)  # fmt: skip


@dataclass(frozen=True, slots=True, eq=False)
class Value:
    """Either `entries`, with `labels` for each axis that has them, or `parts`."""

    kind: Kind
    entries: Array | None = None
    labels: Labels = ()
    parts: dict[Key, "Value"] = field(default_factory=dict)

    def leaves(self, route: Route = ()) -> Iterator[tuple[Route, Array]]:
        if self.entries is not None and self.kind != "text":
            yield route, self.entries
        for key, part in self.parts.items():
            yield from part.leaves((*route, key))

    @property
    def size(self) -> int:
        return sum(entries.size for _, entries in self.leaves())

    def same_as(self, other: "Value") -> bool:
        ours, theirs = dict(self.leaves()), dict(other.leaves())
        return ours.keys() == theirs.keys() and all(
            np.array_equal(ours[route], theirs[route], equal_nan=True) for route in ours
        )


def value_of(thing: Any, *, whole: bool = False, depth: int = 0) -> Value | None:
    """A copy of the numbers in `thing`. `whole` keeps its text too, and cuts nothing short."""
    if isinstance(thing, _NO_DATA) or type(thing).__module__.startswith(_DRAWINGS):
        return None
    if isinstance(thing, numbers.Real | np.bool_):
        return Value("array", np.array(thing, np.float64))
    if isinstance(thing, str):
        return Value("text", np.array([thing], object)) if whole else None
    own_form = isinstance(thing, np.ndarray | list | dict)
    if (
        "data.frame" in getattr(thing, "classes", ())
        if own_form
        else hasattr(type(thing), "to_pandas")
    ):
        thing = thing.to_pandas()
    if hasattr(type(thing), "toarray"):
        thing = thing.toarray() if whole or np.prod(thing.shape) <= _LARGEST_DENSE else None
    if _is_pandas(thing, "Series", "Index", "Categorical") or isinstance(thing, np.ndarray | range):
        return _array(thing, whole, depth)
    if _is_pandas(thing, "DataFrame"):
        columns = [_array(column, whole, depth) for _, column in thing.items()]
        if columns and all(column and column.kind == "array" for column in columns):
            return Value("table", thing.to_numpy(np.float64, True, np.nan), _axes(thing))
        named = zip(map(str, thing.columns), columns, strict=True)
        return _holding("table", dict(named), whole)
    if thing is None or depth > (10 * _DEEPEST if whole else _DEEPEST):
        return None
    if isinstance(thing, list | tuple) and not hasattr(thing, "_fields"):
        return _sequence(thing, whole, depth)
    plain = isinstance(thing, Mapping) and not getattr(thing, "is_fitted", hasattr(thing, "fun"))
    members = list(_members(thing).items())[: None if whole else _MOST_PARTS]
    # A fitted object may hold the whole model and its data, which are not its results.
    deeper = depth + (1 if isinstance(thing, Mapping) else 4 + 20 * whole)
    parts = {name: value_of(part, whole=whole, depth=deeper) for name, part in members}
    return _holding("list" if plain else "fitted", parts, whole and plain)


def _holding(kind: Kind, parts: Mapping[Any, Value | None], whole: bool) -> Value | None:
    kept = {key: part or Value("list") for key, part in parts.items() if part or whole}
    return Value(kind, parts=kept) if kept or whole else None


def _is_pandas(thing: object, *kinds: str) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and any(isinstance(thing, getattr(pandas, kind)) for kind in kinds)


def _axes(thing: Any) -> Labels:
    """Whole numbers on an axis are positions, which R counts differently."""
    if not hasattr(thing, "axes"):
        return tuple(getattr(thing, "dimnames", ()))
    return tuple(None if axis.dtype.kind in "iu" else tuple(map(str, axis)) for axis in thing.axes)


def _array(thing: Any, whole: bool, depth: int) -> Value | None:
    if np.ma.isMaskedArray(thing):
        thing = np.ma.filled(thing.astype(np.float64), np.nan)
    if _is_pandas(thing, "Series") and thing.dtype.kind in "biuf":
        return Value("array", thing.to_numpy(np.float64, True, np.nan), _axes(thing))
    array = np.asarray(thing)
    if array.dtype.kind == "c":
        # numpy's eig gives complex numbers even where every one of them is real.
        array = np.stack([array.real, array.imag], -1) if array.imag.any() else array.real
    if array.dtype.kind in "biuf":
        return Value("array", array.astype(np.float64), _axes(thing))
    items = [None if _is_missing(item) else item for item in array.ravel().tolist()]
    found = _sequence(items, whole, depth) if array.dtype.kind in "OUT" else None
    if found is None or found.entries is None or found.entries.size != array.size:
        return found
    kind: Kind = "text" if found.kind == "text" else "array"
    return Value(kind, found.entries.reshape(array.shape), _axes(thing))


def _is_missing(item: object) -> bool:
    return type(item).__name__ == "NAType" or (isinstance(item, float) and item != item)


def _sequence(items: Any, whole: bool, depth: int) -> Value | None:
    present = [item for item in items if item is not None]
    if present and all(isinstance(item, numbers.Real | np.bool_) for item in present):
        return Value("array", np.array(items, np.float64))
    if present and all(isinstance(item, str) for item in present):
        return Value("text", np.array(items, object)) if whole else None
    if len(items) > _MOST_PARTS and not whole and not isinstance(items[0], np.ndarray | list):
        return None
    parts = dict(enumerate(value_of(item, whole=whole, depth=depth + 1) for item in items))
    found = _holding("list", parts, whole)
    # A tuple is usually several results, and a list one result.
    if found and isinstance(items, list) and len(found.parts) == len(items):
        return stacked(found) or found
    return found


def stacked(value: Value) -> Value | None:
    """Like parts as one array, whose first axis runs over them; a table's run over its columns."""
    parts = list(value.parts.values())
    arrays = [np.squeeze(p.entries) for p in parts if p.entries is not None and p.kind != "text"]
    if not arrays or len(arrays) < len(parts) or len({array.shape for array in arrays}) > 1:
        return None
    if value.kind == "table":
        return Value("table", np.stack(arrays, -1), (None, tuple(map(str, value.parts))))
    return Value("stack", np.stack(arrays))


def _members(thing: Any) -> dict[str, Any]:
    if isinstance(thing, Mapping):
        return {str(name): part for name, part in thing.items()}
    names = [*getattr(thing, "_fields", ()), *getattr(thing, "__dict__", ())]
    if dataclasses.is_dataclass(thing):
        names += [item.name for item in dataclasses.fields(thing)]
    if hasattr(type(thing), "get_params"):
        # scikit-learn ends the name of every result with an underscore.
        names = [name for name in names if name.endswith("_")]
    found = {}
    for name in dict.fromkeys([*names, *_PROPERTIES]):
        try:
            if not name.startswith("_"):
                found[name] = getattr(thing, name)
        except Exception:
            # A property is anyone's code, and may refuse in any way.
            continue
    return found


def rebuilt(thing: Any, route: Route, entries: Array) -> Any:
    """A copy of `thing`, of the same type, with these entries at the end of `route`."""
    if not route:
        return _like(thing, entries)
    key, rest = route[0], route[1:]
    if isinstance(thing, Mapping) or _is_pandas(thing, "DataFrame", "Series"):
        label = next(name for name in thing.keys() if str(name) == key)  # noqa: SIM118
        other = copy.copy(thing)
        other[label] = rebuilt(thing[label], rest, entries)
        return other
    if isinstance(thing, list | tuple):
        items, fields = list(thing), getattr(thing, "_fields", None)
        place = fields.index(key) if fields else int(key)
        items[place] = rebuilt(items[place], rest, entries)
        return type(thing)(*items) if fields else type(thing)(items)
    other = copy.copy(thing)
    object.__setattr__(other, str(key), rebuilt(getattr(thing, str(key)), rest, entries))
    return other


def _like(thing: Any, entries: Array) -> Any:
    if hasattr(type(thing), "toarray"):
        return type(thing)(entries)
    if isinstance(thing, list | tuple):
        if len(thing) == len(entries):
            return type(thing)(map(_like, thing, entries))
        return type(thing)(_like(thing[0], row) for row in entries)
    before = np.asarray(thing).dtype
    with np.errstate(invalid="ignore"):
        fits = before.kind in "biu" and np.array_equal(entries.astype(before), entries)
    array = entries.astype(before if fits else np.float64)
    if _is_pandas(thing, "DataFrame", "Series"):
        if array.shape != thing.shape:
            return type(thing)(array)
        other = type(thing)(array, *thing.axes)
        return other.rename(thing.name) if array.ndim == 1 else other
    if type(thing).__module__.startswith("polars"):
        return type(thing)(array, *([thing.columns] if array.ndim == 2 else []))
    if isinstance(thing, np.ndarray):
        return np.asmatrix(array) if isinstance(thing, np.matrix) else array
    return array[()] if array.ndim or isinstance(thing, np.generic) else array.item()

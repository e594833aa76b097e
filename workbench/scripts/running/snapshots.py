"""A port's objects as values, and R's numbers put back into such objects."""

import copy
import sys
from typing import Any

import numpy as np
import xxhash

from workbench.arrays import Array
from workbench.checking.values.fits import reported
from workbench.checking.values.tree import Route, Value, is_pandas, stacked, value_of
from workbench.scripts.running.run import DIGEST, LIMITS

_DEPTH, _MOST_PARTS, _MOST_LABELS = 3, 20_000, 1000


def snapshot(thing: Any) -> Value | None:
    """A copy of the numbers in `thing`. An array that is too large is known by its digest."""
    try:
        if isinstance(thing, np.ndarray) and thing.size > LIMITS["entries"]:
            return digest_of(thing) if thing.dtype.kind in "biuf" else None
        if hasattr(type(thing), "toarray") and np.prod(thing.shape) > 10 * LIMITS["entries"]:
            return None
        if is_pandas(thing, "DataFrame", "Series") and len(thing) > _MOST_LABELS:
            thing = thing.reset_index(drop=True)
            thing = thing.select_dtypes(["number", "bool"]) if thing.ndim == 2 else thing
        return _numbers(value_of(thing, _DEPTH)) if _holds_results(thing) else None
    except Exception:
        # Looking at someone's object must not end their script.
        return None


def digest_of(array: Array) -> Value:
    flat, sums = array.reshape(-1, order="A"), np.zeros(2)
    for start in range(0, flat.size, 10**6):
        part = flat[start : start + 10**6].astype(np.float64)
        sums += np.nansum(part), np.nansum(part**2)
    return Value("numbers", np.append(array.size, sums), traits=frozenset([DIGEST]))


def hashes(value: Value | None) -> dict[Route, int]:
    leaves = value.leaves() if value else ()
    return {route: xxhash.xxh3_64_intdigest(leaf.array.tobytes()) for route, leaf in leaves}


def _holds_results(thing: Any) -> bool:
    """A library's object holds its settings and its input, unless it is one of the known fits."""
    if isinstance(thing, list | tuple | dict):
        items = list(thing.values() if isinstance(thing, dict) else thing)
        return len(items) <= _MOST_PARTS * 100 and all(map(_holds_results, items[:20]))
    if isinstance(thing, np.ndarray) and thing.dtype == object:
        return all(map(_holds_results, thing.flat[:20]))
    library = type(thing).__module__.partition(".")[0]
    plain = ("builtins", "__main__", "numpy", "types", "fractions", "decimal", "collections")
    tabular = hasattr(type(thing), "__array__") or hasattr(type(thing), "toarray")
    bunch = library == "statsmodels" and not hasattr(thing, "fit") and not hasattr(thing, "tables")
    return library in plain or tabular or bunch or reported(thing) is not None


def _numbers(value: Value) -> Value | None:
    if value.entries is not None:
        usable = value.kind == "numbers" and not np.isnan(value.entries).all()
        return value.but(index={}) if usable else None
    parts = {key: found for key, part in value.parts.items() if (found := _numbers(part))}
    if not parts or len(parts) > _MOST_PARTS:
        return None
    whole = value.but(parts=parts, index={})
    # A long list of like arrays is one result, as a tuple or a short list is several.
    return (stacked(whole) or whole) if value.kind == "list" and len(parts) > 20 else whole


def rebuilt(thing: Any, route: Route, entries: Array) -> Any:
    """A copy of `thing`, of the same type, with these entries at the end of `route`."""
    if not route:
        return _like(thing, entries)
    other = list(thing) if isinstance(thing, tuple) else copy.copy(thing)
    overwrite(other, route, entries)
    if isinstance(thing, tuple):
        return type(thing)(*other) if hasattr(thing, "_fields") else tuple(other)
    return other


def overwrite(thing: Any, route: Route, entries: Array) -> None:
    """Put the entries into `thing` itself."""
    if not route:
        thing[:] = _like(thing, entries)
    elif hasattr(thing, "keys"):
        label = next(name for name in thing.keys() if str(name) == str(route[0]))  # noqa: SIM118
        thing[label] = rebuilt(thing[label], route[1:], entries)
    elif isinstance(thing, list):
        thing[route[0]] = rebuilt(thing[route[0]], route[1:], entries)  # type: ignore[index]
    else:
        setattr(thing, str(route[0]), rebuilt(getattr(thing, str(route[0])), route[1:], entries))


def _like(thing: Any, entries: Array) -> Any:
    if hasattr(type(thing), "toarray"):
        return type(thing)(entries)
    if isinstance(thing, list | tuple | set | frozenset):
        first = next(iter(thing))
        return type(thing)(_like(first, row) for row in entries)
    if is_pandas(thing, "DataFrame"):
        return type(thing)(entries, thing.index, thing.columns)
    before = np.asarray(thing).dtype
    with np.errstate(invalid="ignore"):
        fits = before.kind in "biu" and np.array_equal(entries.astype(before), entries)
    array = entries.astype(before if fits else np.result_type(entries, float))
    if is_pandas(thing, "Series"):
        index = thing.index if len(thing) == len(array) else None
        return sys.modules["pandas"].Series(array, index, name=thing.name)
    if isinstance(thing, np.ndarray):
        return np.asmatrix(array) if isinstance(thing, np.matrix) else array
    return array[()] if isinstance(thing, np.generic) else array.item()

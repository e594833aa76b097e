"""Settings that pick columns, or put rows into classes."""

from collections import Counter
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from workbench.arrays import Array, Indices, locked
from workbench.data.tables import listed
from workbench.errors import InputError
from workbench.runtime.hashing import fingerprint

# The tuple lets the command line read `a,b,c`.
Columns = tuple[str, ...] | Iterable[str | int] | int


def as_columns(setting: object, what: str) -> tuple[str | int, ...]:
    """Names or positions; one may stand alone."""
    items: list[Any] = [setting]
    if isinstance(setting, Iterable) and not isinstance(setting, str):
        items = list(setting)
    if not all(isinstance(x, str | int | np.integer) and not isinstance(x, bool) for x in items):
        raise InputError(f"{what} must be a list of column names or positions, got {setting!r}")
    return tuple(str(item) if isinstance(item, str) else int(item) for item in items)


def positions(setting: object, names: tuple[str, ...], what: str) -> Indices:
    known: dict[str | int, int] = {name: index for index, name in enumerate(names)}
    known.update({index: index for index in range(len(names))})
    columns = as_columns(setting, what)
    if unknown := [column for column in columns if column not in known]:
        raise InputError(f"{what} names {unknown[0]!r}, which is not one of the variables")
    found = [known[column] for column in columns]
    if repeated := [names[index] for index, times in Counter(found).items() if times > 1]:
        raise InputError(f"{what} names {listed(repeated)} more than once")
    return np.array(found, np.int64)


def two_blocks(first: object, second: object, names: tuple[str, ...]) -> tuple[Indices, Indices]:
    """Disjoint sets of columns; the second is by default all the rest."""
    left = positions(first, names, "first")
    rest = np.setdiff1d(np.arange(len(names)), left)
    right = rest if second is None else positions(second, names, "second")
    if shared := [names[index] for index in np.intersect1d(left, right)]:
        raise InputError(f"first and second both hold {listed(shared)}")
    if not (left.size and right.size):
        raise InputError("first and second each need at least one column")
    return left, right


class ClassLabels(tuple[Hashable, ...]):
    """One label for each row. The classes are in sorted order."""

    @classmethod
    def checked(cls, source: object) -> "ClassLabels":
        array = np.asarray(source, dtype=object)
        if array.ndim != 1:
            raise InputError("classes must be a sequence of labels, one for each row")
        if (missing := pd.isna(array)).any():
            raise InputError(f"classes has no label for row {missing.argmax() + 1}")
        labels = cls(item.item() if isinstance(item, np.generic) else item for item in array)
        try:
            count = len(labels.levels)
        except TypeError:
            raise InputError("classes must be all text or all numbers") from None
        if count < 2:
            raise InputError(f"classes needs at least 2 different labels, got {count}")
        return labels

    @cached_property
    def levels(self) -> Array:
        return locked(np.array(sorted(set(self))))  # type: ignore[type-var]

    @cached_property
    def codes(self) -> Indices:
        return locked(np.searchsorted(self.levels, np.array(self)))

    def __repr__(self) -> str:
        digest = fingerprint(self.codes, tuple(map(str, self.levels)))
        return f"<{len(self)} labels in {len(self.levels)} classes {digest[:12]}>"

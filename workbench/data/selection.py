"""Settings that pick columns, or put rows into classes."""

from collections import Counter
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Annotated, Any

import numpy as np
import pandas as pd

from workbench.arrays import Array, Indices, locked
from workbench.data.observations import Observations
from workbench.data.tables import listed, positions_of
from workbench.errors import InputError
from workbench.runtime.hashing import fingerprint
from workbench.runtime.public import Public


def as_columns(what: str, setting: object) -> tuple[str | int, ...]:
    """Names or positions; one may stand alone."""
    items: list[Any] = [setting]
    if isinstance(setting, Iterable) and not isinstance(setting, str):
        items = list(setting)
    if not all(isinstance(x, str | int | np.integer) and not isinstance(x, bool) for x in items):
        raise InputError(f"{what} must be a list of column names or positions, got {setting!r}")
    return tuple(str(item) if isinstance(item, str) else int(item) for item in items)


# The tuple lets the command line read `a,b,c`.
Columns = Annotated[tuple[str, ...] | Iterable[str | int] | int, as_columns]


def positions(setting: object, names: tuple[str, ...], what: str) -> Indices:
    found = positions_of(as_columns(what, setting), names, what)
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


class ClassLabels(tuple[Hashable, ...], Public):
    """One label for each row. The classes are in sorted order."""

    # The rows' own labels, if the classes came as a Series.
    rows: "pd.Index[Any] | None" = None

    @classmethod
    def checked(cls, source: object, what: str = "classes") -> "ClassLabels":
        if isinstance(source, ClassLabels):
            return source
        array = np.asarray(source, dtype=object)
        if array.ndim != 1:
            raise InputError(f"{what} must be a sequence of labels, one for each row")
        if (missing := pd.isna(array)).any():
            raise InputError(f"{what} has no label for row {missing.argmax() + 1}")
        labels = cls(item.item() if isinstance(item, np.generic) else item for item in array)
        try:
            count = len(labels.levels)
        except TypeError:
            raise InputError(f"{what} must be all text or all numbers") from None
        if count < 2:
            raise InputError(f"{what} needs at least 2 different labels, got {count}")
        labels.rows = source.index if isinstance(source, pd.Series) else None
        return labels

    def of_rows(self, data: Observations, what: str = "classes") -> "ClassLabels":
        """The classes of the rows of `data`: by label if both have labels, else by position."""
        own, wanted = self.rows, data.index
        if own is None or wanted is None or (_counts(own) and wanted.inferred_type != "integer"):
            if len(self) not in (data.n, data.n + data.dropped_rows):
                raise InputError(f"{what} has {len(self)} labels for {data.n} rows")
            places = np.arange(data.n) if len(self) == data.n else data.source_rows
        elif len(own) == data.n + data.dropped_rows and own[data.source_rows].equals(wanted):
            places = data.source_rows
        elif not own.is_unique or ((places := own.get_indexer(wanted)) < 0).any():
            raise InputError(
                f"{what} is a Series, so it is matched to the rows by its index, but that index "
                f"repeats a label or lacks some of the rows'; mend it, or pass {what}.to_numpy() "
                "to match by position"
            )
        return ClassLabels.checked([self[place] for place in places], what)

    @cached_property
    def levels(self) -> Array:
        return locked(np.array(sorted(set(self))))  # type: ignore[type-var]

    @cached_property
    def codes(self) -> Indices:
        return locked(np.searchsorted(self.levels, np.array(self)))

    def __repr__(self) -> str:
        digest = fingerprint(self.codes, tuple(map(str, self.levels)))
        return f"<{len(self)} labels in {len(self.levels)} classes {digest[:12]}>"


def _counts(index: "pd.Index[Any]") -> bool:
    return index.equals(pd.RangeIndex(len(index)))

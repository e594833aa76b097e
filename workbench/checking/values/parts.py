"""Which part of one result answers to which part of another, and which entry to which."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from workbench.arrays import Array
from workbench.checking.values.labels import Alignment, along_axis, as_number, by_name, plain
from workbench.checking.values.tables import as_table, lined_up, with_columns
from workbench.checking.values.tree import (
    FACTOR,
    FITTED,
    NOTHING,
    OPTIONAL,
    ORDERED,
    PANDAS,
    UNORDERED,
    Key,
    Labels,
    Route,
    Value,
    stacked,
)

_MOST_NAMED = 5


@dataclass(frozen=True, slots=True, eq=False)
class Leaf:
    """Two arrays to compare, with R's entries in the places that their labels have in Python."""

    route: Route
    r_route: Route
    ours: Value
    theirs: Value
    labels: Labels = ()

    @property
    def name(self) -> str:
        return in_r("", self.r_route).removeprefix("$")


@dataclass(slots=True)
class Parts:
    """`problems` name what could not be paired, and `notes` what need not be."""

    leaves: list[Leaf] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def lacks(self, route: Route, ours: Sequence[object], theirs: Sequence[object]) -> None:
        sides = (("Python", ours), ("R", theirs))
        said = [
            f"only {side} has {'the label ' * str(names[0])[:1].isdecimal()}{some(names)}"
            for side, names in sides
            if names
        ]
        self.problem(route, ", and ".join(said) + "." if said else "")

    def problem(self, route: Route, sentence: str) -> None:
        if sentence:
            where = in_r("", route).removeprefix("$")
            opening = f"In {where}, {sentence[0]}" if where else sentence[0].upper()
            self.problems.append(opening + sentence[1:])


def pair_parts(ours: Value, theirs: Value) -> Parts:
    """Every part of `ours` ends in a leaf or in a problem, and so does every part of `theirs`.

    The exception is a fitted object, which holds more than anyone computes again.
    """
    found = Parts()
    _pair(ours, theirs, (), (), found)
    return found


def in_r(name: str, route: Route) -> str:
    return name + "".join(f"[[{key + 1}]]" if isinstance(key, int) else f"${key}" for key in route)


def some(names: Sequence[object]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(map(str, names[:_MOST_NAMED])) + (f" and {more:,} more" if more > 0 else "")


def _pair(ours: Value, theirs: Value, route: Route, r_route: Route, found: Parts) -> None:
    if "opaque" in (ours.kind, theirs.kind):
        side = "Python" if ours.kind == "opaque" else "R"
        found.problem(r_route, f"{side} has something that holds no numbers or text to compare.")
        return
    if _is_empty(ours) and _is_empty(theirs):
        empty = Value("numbers", np.empty(0))
        found.leaves.append(Leaf(route, r_route, empty, empty))
        return
    first, second = _in_one_form(ours, theirs)
    if first.entries is not None and second.entries is not None:
        _pair_arrays(first, second, route, r_route, found)
    elif first.entries is not None or second.entries is not None:
        found.problem(r_route, f"the forms differ: Python has {_form(ours)}, R {_form(theirs)}.")
    elif first.kind == second.kind == "table":
        first, second, rows = lined_up(first, second)
        found.lacks(r_route, *rows)
        if not any(rows):
            _pair_lists(first, second, route, r_route, found)
    else:
        _pair_lists(first, second, route, r_route, found)


def _is_empty(value: Value) -> bool:
    if value.entries is not None:
        return NOTHING in value.traits or not value.entries.size
    return all(part.entries is not None and not part.entries.size for part in value.parts.values())


def _form(value: Value) -> str:
    if value.entries is None:
        return f"a {value.kind} of {some(list(value.parts)) or 'nothing'}"
    return "nothing" if NOTHING in value.traits else f"an array of shape {value.entries.shape}"


def _in_one_form(ours: Value, theirs: Value) -> tuple[Value, Value]:
    """Both as arrays, both as tables or both as lists, where that loses nothing."""
    if ours.kind == theirs.kind == "table" and _is_square(ours) and _is_square(theirs):
        return stacked(ours) or ours, stacked(theirs) or theirs
    for value, other, turned in ((ours, theirs, False), (theirs, ours, True)):
        changed = _like(value, other)
        if changed is not None:
            if changed.entries is not None and other.kind == "table":
                other = stacked(other) or other
            return (other, changed) if turned else (changed, other)
    return ours, theirs


def _is_square(table: Value) -> bool:
    """Whether its rows and columns stand for the same things, as those of a covariance do."""
    names = set(map(str, table.parts))
    return set(table.rows or ()) == names and stacked(table) is not None


def _like(value: Value, other: Value) -> Value | None:
    if value.entries is None:
        if other.kind == "table" and value.kind == "list":
            rows, whole = stacked(value), stacked(other)
            by_row = rows and whole and not rows.rows and rows.array.shape == whole.array.shape
            return rows if by_row else as_table(value, other)
        if other.entries is None or FITTED in value.traits:
            return None
        if value.kind == "table" and with_columns(other, value):
            return None
        if (whole := stacked(value)) is None or whole.array.size != other.entries.size:
            named = (
                value.kind == "table" and other.entries.ndim == 2 and all(other.labels[1:] or [0])
            )
            return whole if named else None
        # R's sapply and its three-way arrays put the items last, where a list has them first.
        if value.kind == "list" and _goes_last(whole, other):
            labels = (*whole.labels[1:], whole.labels[0])
            return whole.but(entries=np.moveaxis(whole.array, 0, -1), labels=labels)
        return whole
    if other.kind == "table" and (table := with_columns(value, other)):
        return table
    if other.kind == "list" and value.entries.ndim and (names := value.labels[-1:]) and names[0]:
        if (whole := stacked(other)) and whole.array.size == value.entries.size:
            return None
        columns = (np.asarray(column) for column in np.moveaxis(value.entries, -1, 0))
        parts = [Value(value.kind, column, value.labels[:-1]) for column in columns]
        return Value("list", parts=dict(zip(names[0], parts, strict=True)))
    return None


def _goes_last(whole: Value, other: Value) -> bool:
    if whole.array.ndim < 2 or whole.array.ndim != other.array.ndim:
        return False
    if whole.rows and other.labels and other.labels[-1]:
        return not by_name(whole.rows, other.labels[-1]).only_ours
    return whole.array.shape != other.array.shape and whole.array.ndim > 2


def _pair_lists(ours: Value, theirs: Value, route: Route, r_route: Route, found: Parts) -> None:
    keys, r_keys = list(ours.parts), list(theirs.parts)
    named = [any(isinstance(key, str) for key in side) for side in (keys, r_keys)]
    names = [str(key) for key in keys], [str(key) for key in r_keys]
    if not all(named) and len(keys) == len(r_keys) and FITTED not in theirs.traits:
        paired = Alignment({place: place for place in range(len(keys))}, [], [])
    elif ours.kind == theirs.kind == "table":
        paired = along_axis(*names, strict=PANDAS in ours.traits & theirs.traits)
    else:
        paired = by_name(*names)
    left = [keys[place] for place in paired.only_ours]
    spare = [key for key in left if OPTIONAL in ours.parts[key].traits]
    r_left = [r_keys[place] for place in paired.only_theirs]
    r_spare = [k for k in r_left if FITTED in theirs.traits or OPTIONAL in theirs.parts[k].traits]
    found.lacks(r_route, _without(left, spare), _without(r_left, r_spare))
    if r_spare:
        found.notes.append(f"R's object also holds {some(r_spare)}, which Python's result lacks.")
    for place, r_place in sorted(paired.pairs.items()):
        key, r_key = keys[place], r_keys[r_place]
        _pair(ours.parts[key], theirs.parts[r_key], (*route, key), (*r_route, r_key), found)


def _without(keys: list[Key], spare: list[Key]) -> list[str]:
    return [in_r("", (key,)).removeprefix("$") for key in keys if key not in spare]


def _pair_arrays(ours: Value, theirs: Value, route: Route, r_route: Route, found: Parts) -> None:
    if ORDERED in ours.traits | theirs.traits:
        found.problem(r_route, _order_of_levels(ours.levels, theirs.levels))
    ours, theirs = _of_one_kind(_squeezed(ours, theirs), _squeezed(theirs, ours))
    if ours.kind != theirs.kind:
        found.problem(r_route, f"Python has {ours.kind}, and R has {theirs.kind}.")
        return
    if UNORDERED in ours.traits | theirs.traits:
        ours, theirs = (Value(v.kind, np.sort(v.array, None)) for v in (ours, theirs))
    if _is_turned(ours, theirs):
        theirs = theirs.but(entries=theirs.array.T, labels=theirs.labels[::-1])
    entries, strict = theirs.array, PANDAS in ours.traits & theirs.traits
    if ours.array.ndim != entries.ndim:
        found.leaves.append(Leaf(route, r_route, ours, theirs))
        return
    labels = list(ours.labels)
    for axis, (own, others) in enumerate(zip(ours.labels, theirs.labels, strict=True)):
        if own and others and own != others:
            paired = along_axis(own, others, strict=strict)
            if paired.only_ours or paired.only_theirs:
                sides = (own, paired.only_ours), (others, paired.only_theirs)
                found.lacks(r_route, *([names[i] for i in places] for names, places in sides))
                return
            entries = entries.take([paired.pairs[place] for place in range(len(own))], axis)
            if paired.by_place:
                found.notes.append("Labels that only one side has were paired in their order.")
        # R's numbers for its rows would read as Python's, which count from 0.
        labels[axis] = own or (None if all(map(str.isdecimal, others or ())) else others)
    found.leaves.append(Leaf(route, r_route, ours, theirs.but(entries=entries), tuple(labels)))


def _order_of_levels(ours: Sequence[str], theirs: Sequence[str]) -> str:
    """A sentence if two ordered factors rank their shared levels differently, and otherwise ""."""
    pairs = by_name(ours, theirs).pairs
    places = [pairs[place] for place in sorted(pairs)]
    own, others = (" < ".join(levels) for levels in (ours, theirs))
    return "" if places == sorted(places) else f"the levels are {own} in Python, and {others} in R."


def _squeezed(value: Value, other: Value) -> Value:
    """R and Python differ on whether a single row or column is a matrix."""
    array = value.array
    if array.ndim == 1 and len(value.index) == 2 == np.squeeze(other.array).ndim:
        return _unstacked(value)
    labels = value.labels if len(value.labels) == array.ndim else (None,) * array.ndim
    if array.shape == other.array.shape:
        return value.but(labels=labels)
    kept = tuple(axis for axis, length in zip(labels, array.shape, strict=True) if length != 1)
    return value.but(entries=np.squeeze(array), labels=kept)


def _unstacked(series: Value) -> Value:
    """A Series with two levels of labels as a table of them. A pair that it lacks counts zero."""
    keys = [np.unique(v.array.astype(str), return_inverse=True) for v in series.index.values()]
    table = np.zeros([len(names) for names, _ in keys], series.array.dtype)
    table[keys[0][1], keys[1][1]] = series.array
    return Value(series.kind, table, tuple(tuple(names.tolist()) for names, _ in keys))


def _is_turned(ours: Value, theirs: Value) -> bool:
    """Whether the labels of one side's rows are those of the other's columns, and no others."""
    if len(ours.labels) != 2 or len(theirs.labels) != 2 or not all(ours.labels + theirs.labels):
        return False
    own, others = ([set(map(plain, axis or ())) for axis in v.labels] for v in (ours, theirs))
    return own == others[::-1] != others


def _of_one_kind(ours: Value, theirs: Value) -> tuple[Value, Value]:
    """The levels of a factor are labels, so "4" is 4 there. Text may also spell a date."""
    if FACTOR in ours.traits | theirs.traits and {ours.kind, theirs.kind} <= {"text", "numbers"}:
        return _as_labels(ours), _as_labels(theirs)
    return _as_kind_of(ours, theirs), _as_kind_of(theirs, ours)


def _as_labels(value: Value) -> Value:
    def label(item: object) -> str | None:
        if item is None or item != item:
            return None
        # The ends of an interval are spaced and rounded by each program in its own way.
        is_label = as_number(str(item)) is not None or str(item)[:1] in "(["
        return plain(str(item)) if is_label else str(item)

    entries = np.array([label(item) for item in value.array.ravel().tolist()], object)
    return value.but(kind="text", entries=entries.reshape(value.array.shape))


def _as_kind_of(value: Value, other: Value) -> Value:
    if value.kind == other.kind:
        return value
    missing: Array = np.equal(value.array, None) | (value.array != value.array)  # type: ignore[call-overload]
    if missing.all():
        entries = np.full(missing.shape, None if other.kind == "text" else np.nan)
        return value.but(kind=other.kind, entries=entries)
    if (value.kind, other.kind) == ("text", "times"):
        try:
            moments = np.array(np.where(missing, "NaT", value.array), "M8[us]")
        except ValueError:
            return value
        seconds = (moments - np.datetime64(0, "s")) / np.timedelta64(1, "s")
        return value.but(kind="times", entries=np.asarray(seconds))
    return value

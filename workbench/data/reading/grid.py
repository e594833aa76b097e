"""From rows of text cells, out of a text file or a sheet, to a DataFrame."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd

from workbench.arrays import Mask, Vector
from workbench.data.identifiers import is_edge_list
from workbench.data.reading.cells import MISSING, TEXT, as_name, is_number, is_whole, parse_numbers
from workbench.data.reading.layout import HEAD_ROWS, find_layout, triangle_layout
from workbench.data.reading.limits import require_shape
from workbench.data.reading.options import Options, Row
from workbench.data.screening import is_summary_label
from workbench.errors import InputError

_BATCH = 200_000
_LARGEST_EXACT = 2**53


def table_from_rows(rows: Iterator[Row], options: Options, separator: str | None) -> pd.DataFrame:
    """`separator` is None for a sheet.

    What was left out is listed in `attrs["notes"]`, and `attrs["misspelt"]` holds, by column, the
    first row whose number does not fit the decimal mark.
    """
    head = list(islice(rows, HEAD_ROWS))
    if not head:
        raise InputError("it is empty")
    names, start, notes = triangle_layout(head) or find_layout(head, options)
    return table_of_body(chain(head[start:], rows), names, notes, options, separator)


def with_numbers(
    first: pd.DataFrame | None, names: list[str], others: Iterable[Vector], notes: list[str]
) -> pd.DataFrame:
    """A table's `first` column if that was read as text, and then the `others`."""
    columns = [*([] if first is None else [first.iloc[:, 0]]), *map(_narrowed, others)]
    table = pd.DataFrame(dict(enumerate(columns))).set_axis(names, axis=1)
    table.attrs = {"notes": notes} if first is None else first.attrs
    return table


def table_of_body(
    body: Iterator[Row], names: list[str], notes: list[str], options: Options, separator: str | None
) -> pd.DataFrame:
    if not is_edge_list(names):
        body = _without_footnotes(body, names, notes)
    cells = _flattened(body, len(names))
    values, text = parse_numbers(cells, options.decimal, options.na, commas_likely=separator == ";")
    verbatim = 2 if is_edge_list(names) else int(_has_row_labels(names, cells))
    columns: dict[int, Any] = {}
    misspelt = {}
    for index in range(len(names)):
        column = slice(index, None, len(names))
        if index < verbatim:
            columns[index] = [as_name(cell) for cell in cells.iloc[column]]
        elif text[column].any():
            columns[index] = _mixed(cells.iloc[column], values[column], text[column])
            suspect = (k for k in np.flatnonzero(text[column]) if is_number(columns[index][k]))
            misspelt[index] = next(suspect, None)
        else:
            columns[index] = _narrowed(values[column])
    table = pd.DataFrame(columns).set_axis(names, axis=1)
    table.attrs = {"notes": notes, "misspelt": misspelt}
    return table


def _without_footnotes(rows: Iterable[Row], names: list[str], notes: list[str]) -> Iterator[Row]:
    """Lines of words alone are held back until a row of data shows that they were not the end."""
    held: list[Row] = []
    for line, cells in rows:
        first = cells[0].strip()
        alone = len(names) > 1 and not any(map(str.strip, cells[1:]))
        if alone and first not in MISSING and not is_number(first) and first not in names:
            held.append((line, cells))
            continue
        if is_summary_label(first) and as_name(cells[0]) not in names:
            raise InputError(
                f"line {line} is labelled {cells[0]!r}, so it looks like a summary of other rows; "
                f"leave it out with --skip {line}, or relabel it"
            )
        yield from held
        held.clear()
        yield line, cells
    if held:
        notes.append(f"left out the text from line {held[0][0]} on, below the table")


def _flattened(rows: Iterable[Row], width: int) -> "pd.Series[Any]":
    """Every cell, row after row. Batches keep few of them as Python objects at a time."""
    batches: list[pd.Series[Any]] = []
    batch: list[str] = []
    for count, (line, cells) in enumerate(rows, 1):
        if len(cells) < width or any(map(str.strip, cells[width:])):
            raise InputError(
                f"line {line} has {len(cells)} cells, but the table has {width} columns; mend it, "
                f"leave it out with --skip {line}, or name the --separator"
            )
        batch += cells[:width]
        if len(batch) >= _BATCH:
            require_shape(count, width - 1)
            batches.append(pd.Series(batch, dtype=TEXT))
            batch = []
    return pd.concat([*batches, pd.Series(batch, dtype=TEXT)], ignore_index=True)


def _has_row_labels(names: list[str], cells: "pd.Series[Any]") -> bool:
    """An unnamed first column does, unless it looks like measurements."""
    if names[0]:
        return False
    labels = [as_name(cell) for cell in cells.iloc[:: len(names)].iloc[:HEAD_ROWS]]
    fractions = sum(is_number(label) and not is_whole(label) for label in labels)
    return any(labels) and (2 * fractions <= len(labels) or set(labels) <= set(names))


def _mixed(cells: "pd.Series[Any]", values: Vector, text: Mask) -> list[object]:
    return [
        as_name(cell) if is_text else None if np.isnan(value) else value
        for cell, value, is_text in zip(cells, values.tolist(), text, strict=True)
    ]


def _narrowed(values: Vector) -> Any:
    whole = (np.abs(values) < _LARGEST_EXACT).all() and (values == np.rint(values)).all()
    return values.astype(np.int64) if whole else values

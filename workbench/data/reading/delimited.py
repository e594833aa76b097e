"""Rows of cells from delimited text."""

import contextlib
import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow.csv

from workbench.data.identifiers import is_edge_list
from workbench.data.reading.cells import MISSING, is_number
from workbench.data.reading.grid import table_from_rows, table_of_body, with_numbers
from workbench.data.reading.layout import HEAD_ROWS, find_layout
from workbench.data.reading.limits import MOST_COLUMNS, require_shape
from workbench.data.reading.options import Options, Row
from workbench.data.screening import is_summary_label
from workbench.errors import InputError

_SEPARATORS = "\t;,| "
_LONGEST_LINE = 100 * MOST_COLUMNS
_CELLS_SAMPLED = 50
_LARGE = 2**22
_NAME_THE_ENCODING = "name its encoding with --encoding, such as cp949, cp1252 or utf-16"


class _QuotingError(InputError):
    """The text does not split into cells in the way that was tried."""


def read_delimited(content: bytes, options: Options) -> pd.DataFrame:
    separator, backslashes, head = _dialect(content, options)
    if head:
        lines = max(content.count(b"\n"), content.count(b"\r"))
        require_shape(lines - 1, len(head[len(head) // 2][1]) - 1)
    if separator == "," and options.separator is None and _may_be_one_column(head):
        if options.decimal != ",":
            raise InputError(
                f"line {head[-1][0]} may hold two numbers or one with a decimal comma; "
                "say --separator , or --decimal ,"
            )
        separator = ";"
    plain = separator in ",\t" and not backslashes and options.encoding == "utf-8"
    plain &= options.decimal != "," and not options.skip
    if plain and len(content) > _LARGE and len(head) == HEAD_ROWS:
        with contextlib.suppress(pyarrow.ArrowInvalid):
            if (table := _of_numbers(content, options, separator, head)) is not None:
                return table
    return table_from_rows(split_rows(content, options, separator, backslashes), options, separator)


def _of_numbers(
    content: bytes, options: Options, separator: str, head: list[Row]
) -> pd.DataFrame | None:
    """A large file is nearly always plain numbers past its first column. Arrow is quick there."""
    names, start, notes = find_layout(head, options)
    if is_edge_list(names) or len(names) < 2:
        return None
    line, keys = head[start][0], list(map(str, range(len(names))))
    labelled = not (names[0] and all(is_number(cells[0]) for _, cells in head[start:]))
    kinds = dict.fromkeys(keys, pyarrow.float64()) | ({"0": pyarrow.string()} if labelled else {})
    table = pyarrow.csv.read_csv(
        pyarrow.BufferReader(content),
        pyarrow.csv.ReadOptions(skip_rows=line - 1, column_names=keys, block_size=_LARGE),
        pyarrow.csv.ParseOptions(delimiter=separator),
        pyarrow.csv.ConvertOptions(column_types=kinds, null_values=[*MISSING, *options.na]),
    )
    labels, columns = table[0].to_pylist() if labelled else [], table.columns[labelled:]
    numbers = [column.to_numpy() for column in columns]
    gaps = np.array([*map(np.isnan, numbers)])
    # Blank rows, footnotes, summaries and odd spellings of NaN are told apart line by line.
    if gaps.all(axis=0).any() or gaps.sum() > sum(column.null_count for column in columns):
        return None
    if any(is_summary_label(label) or "," in label for label in set(labels)):
        return None
    body = ((line, [label]) for label in labels)
    first = table_of_body(body, names[:1], notes, options, separator) if labelled else None
    return with_numbers(first, names, numbers, notes)


def _dialect(content: bytes, options: Options) -> tuple[str, bool, list[Row]]:
    """The separator that best splits the first rows, and whether quotes are escaped as R does."""
    declared = re.fullmatch(r'"?sep=(.)"?\s*', next(_lines(content, options), ""))
    candidates = options.separator or (declared[1] if declared else _SEPARATORS)
    found, failures = [], []
    for separator in candidates:
        for backslashes in (False, True):
            head: list[Row] = []
            try:
                head.extend(islice(split_rows(content, options, separator, backslashes), HEAD_ROWS))
            except _QuotingError as failure:
                failures.append((_merit(head), failure))
            else:
                found.append((separator, backslashes, head))
                break
    best = max(found, key=lambda dialect: _merit(dialect[2]), default=None)
    if best is None or (failures and _merit(best[2]) == (0, 0) < max(m for m, _ in failures)):
        raise max(failures, key=lambda failure: failure[0])[1]
    return best


def _merit(head: list[Row]) -> tuple[float, int]:
    """The share of cells that are numbers, then the count of rows that split at all."""
    lower = [cells for _, cells in head[len(head) // 2 :]]
    filled = [cell for cells in lower for cell in cells[:_CELLS_SAMPLED] if cell.strip()]
    share = sum(len(cell) for cell in filled if is_number(cell)) / max(sum(map(len, filled)), 1)
    split = sum(len(cells) > 1 for cells in lower)
    return share, split


def _may_be_one_column(head: list[Row]) -> bool:
    return (
        len(head) > 1
        and len(head[0][1]) == 1
        and all(is_number(",".join(cells)) for _, cells in head[1:])
    )


def split_rows(
    content: bytes, options: Options, separator: str, backslashes: bool
) -> Iterator[Row]:
    lines = _lines(content, options)
    if backslashes:
        lines = (line.replace('\\"', '""') for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    start = 1
    try:
        for cells in reader:
            require_shape(0, len(cells) - 1)
            if separator == " " and cells[-1:] == [""]:
                cells.pop()
            if options.wants(start, cells) and not (start == 1 and cells[0].startswith("sep=")):
                yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise _QuotingError(
            f"line {start} does not split into cells ({error}); mend its quotes, "
            f"or leave it out with --skip {start}"
        ) from None


def _lines(content: bytes, options: Options) -> Iterator[str]:
    try:
        text = io.TextIOWrapper(io.BytesIO(content), options.encoding, newline="")
        for number, line in enumerate(iter(lambda: text.readline(_LONGEST_LINE), ""), 1):
            if len(line) == _LONGEST_LINE:
                raise InputError(f"line {number} passes the limit of {_LONGEST_LINE:,} characters")
            if "\0" in line:
                raise InputError(f"it is not text, or else {_NAME_THE_ENCODING}")
            skipped = any(number in lines for lines in options.skip)
            yield "\n" if skipped else line.removeprefix("\ufeff")
    except UnicodeError:
        raise InputError(f"it is not {options.encoding} text; {_NAME_THE_ENCODING}") from None
    except LookupError:
        raise InputError(f"--encoding {options.encoding!r} is not a known text encoding") from None

"""The one reader of users' files."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from workbench.data.reading.binary import STATISTICAL, read_parquet, read_statistical, read_workbook
from workbench.data.reading.columns import Columns, arranged
from workbench.data.reading.delimited import read_delimited
from workbench.data.reading.limits import unpacked_content
from workbench.data.reading.options import Options, line_ranges
from workbench.errors import InputError, WorkbenchWarning
from workbench.runtime.settings import require_choice

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_COMPRESSED = (".gz", ".bz2", ".xz")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_UNREAD = (".numbers", ".json", ".npy", ".npz", ".zip", ".mat", ".h5", ".feather", ".arrow")


def read_table(
    path: str | os.PathLike[str],
    *,
    drop: Columns = (),
    keep: Columns = (),
    encoding: str = "utf-8",
    separator: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip: str | int | Iterable[int] = (),
    na: str | float | Iterable[str | float] = (),
    sheet: str | None = None,
    transpose: bool = False,
) -> pd.DataFrame:
    """Read delimited text, a spreadsheet, Parquet, or a file of R, SPSS, Stata or SAS.

    Row labels, identifiers and dates become the index. What is left out is reported in a warning,
    and what is ambiguous is an error that names the option to settle it; each such `--option` is a
    keyword here.

    `drop` and `keep` take columns by name, or by number from 1; a kept column is never taken for
    labels. `skip` takes lines to leave out, from 1. `na` adds spellings of a missing value. `sheet`
    names a sheet of a workbook, or an object in an R file. `transpose` is for a file that has its
    variables in rows.
    """
    separator = _SEPARATOR_NAMES.get(separator or "", separator)
    if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
        raise InputError(f"--separator must be one character, tab or space; got {separator!r}")
    require_choice("decimal", decimal, (".", ",", None))
    require_choice("header", header, (True, False, None))
    missing = tuple(map(str, [na] if isinstance(na, str | int | float) else na))
    options = Options(encoding, separator, decimal, header, line_ranges(skip), missing, sheet)
    try:
        table = _parsed(Path(path).expanduser(), options)
        notes = table.attrs.pop("notes", [])
        table = _with_missing(arranged(table, drop, keep, notes, transpose=transpose), missing)
    except InputError as error:
        raise InputError(f"cannot read {path}: {error}") from None
    for note in notes:
        warnings.warn(f"{path}: {note}", WorkbenchWarning, stacklevel=2)
    return table


def _parsed(path: Path, options: Options) -> pd.DataFrame:
    suffix = (path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path).suffix.lower()
    if suffix in _UNREAD:
        raise InputError(f"{suffix} files are not read; save the table as CSV, xlsx or Parquet")
    try:
        # The parsers warn of styles and classes that have no bearing on the values.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return _by_format(unpacked_content(path), suffix, options)
    except (InputError, MemoryError):
        raise
    # Each parser has exceptions of its own for a damaged file.
    except Exception as error:
        reason = getattr(error, "strerror", None)
        detail = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(reason or f"it is damaged, or of another format ({detail})") from error


def _by_format(content: bytes, suffix: str, options: Options) -> pd.DataFrame:
    if suffix in STATISTICAL:
        return read_statistical(content, suffix)
    if suffix in _WORKBOOKS:
        return read_workbook(content, options)
    if suffix in (".rds", ".rda", ".rdata"):
        from workbench.data.reading.r_files import read_r_file

        return read_r_file(content, options)
    if suffix in (".parquet", ".pq"):
        return read_parquet(content)
    return read_delimited(content, options)


def _with_missing(table: pd.DataFrame, na: tuple[str, ...]) -> pd.DataFrame:
    """A code that is a number matches that number, however the file spells it."""
    codes = pd.to_numeric(pd.Series(na, dtype=str).str.replace(",", "."), errors="coerce").dropna()
    return table.mask(table.isin([*na, *codes])) if na else table

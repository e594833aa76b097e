"""The one reader of users' files."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from workbench.data.reading.binary import read_parquet, read_workbook
from workbench.data.reading.columns import Columns, arranged
from workbench.data.reading.delimited import read_delimited
from workbench.data.reading.limits import unpacked_content
from workbench.data.reading.options import Options, line_ranges
from workbench.errors import InputError, WorkbenchWarning
from workbench.runtime.settings import require_choice

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_COMPRESSED = (".gz", ".bz2", ".xz")
_FOREIGN = (".xls", ".xlsb", ".ods", ".numbers", ".sav", ".dta", ".json", ".npy", ".npz", ".zip")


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
    na: str | Iterable[str] = (),
    sheet: str | None = None,
) -> pd.DataFrame:
    """Read delimited text, xlsx, Parquet, RDS or RData, compressed or not.

    Row labels, identifiers and dates become the index. What is left out is reported in a warning,
    and what is ambiguous is an error that names the option to settle it; each such `--option` is a
    keyword here.

    `drop` and `keep` take columns by name, or by number from 1; a kept column is never taken for
    labels. `skip` takes lines to leave out, from 1. `na` adds spellings of a missing value. `sheet`
    names a sheet of a workbook, or an object in an R file.
    """
    separator = _SEPARATOR_NAMES.get(separator or "", separator)
    if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
        raise InputError(f"--separator must be one character, tab or space; got {separator!r}")
    require_choice("decimal", decimal, (".", ",", None))
    require_choice("header", header, (True, False, None))
    missing = (na,) if isinstance(na, str) else tuple(map(str, na))
    options = Options(encoding, separator, decimal, header, line_ranges(skip), missing, sheet)
    try:
        table = _parsed(Path(path).expanduser(), options)
        notes = table.attrs.pop("notes", [])
        table = arranged(table, drop, keep, notes)
    except InputError as error:
        raise InputError(f"cannot read {path}: {error}") from None
    for note in notes:
        warnings.warn(f"{path}: {note}", WorkbenchWarning, stacklevel=2)
    return table


def _parsed(path: Path, options: Options) -> pd.DataFrame:
    suffix = (path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path).suffix.lower()
    if suffix in _FOREIGN:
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
    if suffix in (".xlsx", ".xlsm"):
        return read_workbook(content, options)
    if suffix in (".rds", ".rda", ".rdata"):
        from workbench.data.reading.r_files import read_r_file

        return _with_missing(read_r_file(content, options), options)
    if suffix in (".parquet", ".pq"):
        return _with_missing(read_parquet(content), options)
    return read_delimited(content, options)


def _with_missing(table: pd.DataFrame, options: Options) -> pd.DataFrame:
    """Typed files hold a code such as -999 as a number."""
    codes = pd.to_numeric(pd.Series(options.na), errors="coerce").dropna()
    return table.mask(table.isin([*options.na, *codes])) if options.na else table

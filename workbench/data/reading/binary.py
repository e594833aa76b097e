"""Tables from Excel workbooks and Parquet files."""

import io
import zipfile
from collections.abc import Iterator
from typing import Any

import pandas as pd

from workbench.data.reading.cells import TEXT, decimal_mark
from workbench.data.reading.grid import table_from_rows
from workbench.data.reading.limits import require_bytes, require_shape
from workbench.data.reading.options import Options


def read_workbook(content: bytes, options: Options) -> pd.DataFrame:
    import openpyxl

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        require_bytes(sum(member.file_size for member in archive.infolist()))
    book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    sheets = {
        sheet.title: sheet
        for sheet in book.worksheets
        if (sheet.sheet_state == "visible" or sheet.title == options.sheet)
        and any(_rows(sheet, options))
    }
    rows = list(_rows(sheets[options.chosen(sheets, "sheet")], options))
    # Only numbers stored as text can be in doubt, and the others are then spelt as those are.
    texts = [value for _, values in rows for value in values if isinstance(value, str)]
    mark = options.decimal or decimal_mark(pd.Series(texts, dtype=TEXT), commas_likely=True)
    cells = ((line, [_text(value, mark) for value in values]) for line, values in rows)
    return table_from_rows(cells, options, separator=None)


def _rows(sheet: Any, options: Options) -> Iterator[tuple[int, list[object]]]:
    # Some programs record a wrong size, which would cut the table short.
    sheet.reset_dimensions()
    for line, row in enumerate(sheet.iter_rows(values_only=True), 1):
        require_shape(line, len(row))
        values = ["" if value is None else value for value in row]
        while values and values[-1] == "":
            values.pop()
        if options.wants(line, map(str, values)):
            yield line, values


def _text(value: object, decimal: str) -> str:
    return repr(value).replace(".", decimal) if isinstance(value, float) else str(value)


def read_parquet(content: bytes) -> pd.DataFrame:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(io.BytesIO(content))
    facts = file.metadata
    require_shape(facts.num_rows, facts.num_columns)
    groups = [facts.row_group(index) for index in range(facts.num_row_groups)]
    require_bytes(sum(group.total_byte_size for group in groups))
    # A column of lists holds more values than rows.
    values = sum(group.column(k).num_values for group in groups for k in range(facts.num_columns))
    require_shape(values // max(facts.num_columns, 1), facts.num_columns)
    table: pd.DataFrame = file.read().to_pandas()
    return table

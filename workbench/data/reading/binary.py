"""Tables from spreadsheets, from Parquet files, and from SPSS, Stata and SAS."""

import io
import zipfile

import pandas as pd

from workbench.data.reading.cells import TEXT, decimal_mark
from workbench.data.reading.grid import table_from_rows
from workbench.data.reading.limits import require_bytes, require_shape
from workbench.data.reading.options import Options

STATISTICAL = {
    ".sav": "sav",
    ".zsav": "sav",
    ".dta": "dta",
    ".sas7bdat": "sas7bdat",
    ".xpt": "xport",
}


def read_workbook(content: bytes, options: Options) -> pd.DataFrame:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    if zipfile.is_zipfile(io.BytesIO(content)):
        require_bytes(sum(m.file_size for m in zipfile.ZipFile(io.BytesIO(content)).infolist()))
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    names = [options.sheet] if options.sheet in book.sheet_names else shown
    sheets = {name: sheet for name in names if (sheet := book.get_sheet_by_name(name)).height}
    sheet = sheets[options.chosen(sheets, "sheet")]
    require_shape(sheet.total_height, sheet.total_width)
    rows = list(enumerate(sheet.to_python(skip_empty_area=False), 1))
    # Only numbers stored as text can be in doubt, and the others are then spelt as those are.
    texts = [value for _, values in rows for value in values if value and isinstance(value, str)]
    mark = options.decimal or decimal_mark(pd.Series(texts, dtype=TEXT), commas_likely=True)
    cells = ((line, [_text(value, mark) for value in values]) for line, values in rows)
    return table_from_rows((row for row in cells if options.wants(*row)), options, separator=None)


def _text(value: object, decimal: str) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", decimal)
    return str(value)


def read_parquet(content: bytes) -> pd.DataFrame:
    import pyarrow.parquet

    facts = (file := pyarrow.parquet.ParquetFile(io.BytesIO(content))).metadata
    groups = [facts.row_group(index) for index in range(facts.num_row_groups)]
    require_bytes(sum(group.total_byte_size for group in groups))
    # A column of lists holds more values than rows.
    values = sum(group.column(k).num_values for group in groups for k in range(facts.num_columns))
    require_shape(max(facts.num_rows, values // max(facts.num_columns, 1)), facts.num_columns)
    table: pd.DataFrame = file.read().to_pandas()
    return table


def read_statistical(content: bytes, suffix: str) -> pd.DataFrame:
    """The codes that the file declares missing become gaps, and labelled values stay numbers."""
    import pyreadstat

    read = getattr(pyreadstat, f"read_{STATISTICAL[suffix]}")
    facts = read(io.BytesIO(content), metadataonly=True)[1]
    require_shape(facts.number_rows or 0, facts.number_columns)
    table: pd.DataFrame = read(io.BytesIO(content))[0]
    return table

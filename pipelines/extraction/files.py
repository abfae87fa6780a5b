"""Writes a sheet as Parquet, CSV or Excel, a few rows at a time."""

from collections.abc import Callable
from contextlib import closing
from datetime import date
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter
from openpyxl import load_workbook

from pipelines.exports.amounts import MOST_DIGITS
from pipelines.exports.escaping import excel_text
from pipelines.exports.formats.csv import csv_lines
from pipelines.extraction.fields import DOCUMENT_COLUMNS
from pipelines.extraction.request import SheetFormat
from pipelines.extraction.sheets import Figure, Sheet

GROUP_CELLS = 100_000
SHEET_ROWS = 1_048_575  # Excel's limit, less the header.
FIRST_EXCEL_DAY = date(1900, 3, 1)  # It has no earlier dates, and has the first two months of 1900 wrong.
COLUMN_CHARACTERS = 18
LONGEST_START = 100


def write_sheet(sheet: Sheet, format: SheetFormat, path: Path) -> None:
    writers: dict[SheetFormat, Callable[[Sheet, Path], None]] = {"parquet": _parquet, "csv": _csv, "xlsx": _excel}
    writers[format](sheet, path)


def is_sheet(path: Path, format: SheetFormat) -> bool:
    """Whether an extraction wrote it."""
    try:
        if format == "parquet":
            names = pq.read_schema(path).names
        elif format == "csv":
            with path.open(encoding="utf-8-sig") as file:
                names = file.readline(LONGEST_START).split(",")
        else:
            with closing(load_workbook(path, read_only=True)) as book:
                names = next(book.worksheets[0].values, ())
    except (OSError, ValueError, KeyError, BadZipFile):
        return False
    return tuple(names[:2]) == DOCUMENT_COLUMNS[:2]


def _parquet(sheet: Sheet, path: Path) -> None:
    rows = ([one.printed if isinstance(one, Figure) else one for one in row] for row in sheet)
    with pq.ParquetWriter(path, sheet.schema, compression="zstd") as writer:
        while group := list(islice(rows, GROUP_CELLS // len(sheet.schema))):
            writer.write_table(pa.table(list(zip(*group, strict=True)), schema=sheet.schema))


def _csv(sheet: Sheet, path: Path) -> None:
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        file.writelines(csv_lines(chain([sheet.schema.names], (list(map(_text, row)) for row in sheet))))


def _excel(sheet: Sheet, path: Path) -> None:
    with xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": path.parent}) as book:
        styles = {
            "header": book.add_format({"bold": True, "quote_prefix": True, "text_wrap": True, "valign": "top"}),
            "text": book.add_format({"quote_prefix": True}),
            "date": book.add_format({"num_format": "yyyy-mm-dd"}),
        }
        page = _new_page(book, sheet, styles["header"])
        for number, row in enumerate(sheet):
            if number and not number % SHEET_ROWS:
                page = _new_page(book, sheet, styles["header"])
            for x, value in enumerate(row):
                _write_cell(page, 1 + number % SHEET_ROWS, x, value, styles)


def _new_page(book: Any, sheet: Sheet, style: Any) -> Any:
    page = book.add_worksheet()
    page.freeze_panes(1, 1)
    page.set_column(0, len(sheet.schema) - 1, COLUMN_CHARACTERS)
    for x, name in enumerate(sheet.schema.names):
        page.write_string(0, x, excel_text(name), style)
    return page


def _write_cell(page: Any, y: int, x: int, value: object, styles: dict[str, Any]) -> None:
    if isinstance(value, bool):
        page.write_boolean(y, x, value)
    elif isinstance(value, Figure):
        page.write_number(y, x, value.value)
    elif isinstance(value, float) or (isinstance(value, int) and abs(value) < 10**MOST_DIGITS):
        page.write_number(y, x, value)
    elif isinstance(value, date) and value >= FIRST_EXCEL_DAY:
        page.write_datetime(y, x, value, styles["date"])
    elif value is not None:
        page.write_string(y, x, excel_text(_text(value)), styles["text"])


def _text(value: object) -> str:
    match value:
        case None:
            return ""
        case Figure():
            return _text(value.value)
        case bool():
            return str(value).lower()
        case float():
            return f"{Decimal(repr(value)).normalize():f}"
        case tuple():
            return " ".join(map(str, value))
        case _:
            return str(value)

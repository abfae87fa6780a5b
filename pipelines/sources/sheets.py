"""The rows of a catalogue as a spreadsheet saves it: CSV in Excel's usual encodings, or a workbook."""

import csv
import io
import re
import zipfile
from collections.abc import Callable
from datetime import datetime, time

from cluster.errors import UsageError

DELIMITERS = ",;\t|"
END = "\x03"  # A last row, which a quotation mark that is never closed swallows with all the others.
WORKBOOKS = (".xlsx", ".xlsm")

Rows = list[tuple[int, list[str]]]  # With their line numbers.
IsHeader = Callable[[list[str]], bool]


def rows_from_header(name: str, data: bytes, is_header: IsHeader) -> Rows:
    """Those that are not empty. None at all if there is no header."""
    if not data:
        return []
    return (_workbook_rows if name.lower().endswith(WORKBOOKS) else _csv_rows)(name, data, is_header)


def _csv_rows(name: str, data: bytes, is_header: IsHeader) -> Rows:
    from bs4 import UnicodeDammit

    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    for delimiter in DELIMITERS:
        reader = csv.reader(io.StringIO(f"{text}\n{END}", newline=None), delimiter=delimiter, skipinitialspace=True)
        try:
            rows = _from_header([(reader.line_num, row) for row in reader], is_header)
        except csv.Error as error:
            raise UsageError(f"{name}, line {reader.line_num} is not CSV: {error}") from None
        if len(rows) > 1:
            if rows[-1][1] != [END]:
                raise UsageError(f"{name}: a quotation mark after line {rows[-2][0]} is never closed")
            return rows[:-1]
    return []


def _workbook_rows(name: str, data: bytes, is_header: IsHeader) -> Rows:
    """Of the first sheet that has a header."""
    from openpyxl import load_workbook

    try:
        for sheet in load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()  # Some programs declare too few rows.
            cells = [[_shown(cell.value, cell.number_format) for cell in row] for row in sheet.iter_rows()]
            if rows := _from_header(list(enumerate(cells, 1)), is_header):
                return rows
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, OSError) as error:
        raise UsageError(
            f"{name} is not a workbook that can be read ({error}); save it again, with no password"
        ) from None
    return []


def _shown(value: object, number_format: str | None) -> str:
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ")
    if isinstance(value, int | float) and not isinstance(value, bool):
        digits = len(number_format) if number_format and re.fullmatch("0+", number_format) else 0  # As in 007.
        return f"{int(value):0{digits}}" if value == int(value) else f"{value:.15g}"
    return "" if value is None else str(value)


def _from_header(rows: Rows, is_header: IsHeader) -> Rows:
    filled = [(line, cells) for line, row in rows if any(cells := [cell.strip() for cell in row])]
    return filled[next((at for at, (_, cells) in enumerate(filled) if is_header(cells)), len(filled)) :]

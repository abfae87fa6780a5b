"""An Excel workbook: a list of contents, then a sheet for each table."""

from collections.abc import Iterable
from typing import Any

import xlsxwriter

from pipelines.exports.amounts import cell_amount
from pipelines.exports.cells import Cell
from pipelines.exports.context import ExportContext, Output, Outputs
from pipelines.exports.description import Description
from pipelines.exports.document import ExportDocument
from pipelines.exports.escaping import excel_text
from pipelines.exports.tables import ExportTable, TableCollector, TablePart

# A workbook is held in memory until it is closed, so a document with more than this goes on in another.
MOST_CELLS = 500_000
MOST_SHEETS = 1000
MOST_COLUMNS = 16_384  # Excel's limit.
WIDEST_PX = 420


def write(document: ExportDocument, context: ExportContext) -> Outputs:
    tables, count = TableCollector(document.pages()), 1
    book = _Book(f"{document.stem}.xlsx", document.description, context)
    for part in tables:
        if book.full:
            count += 1
            yield book.close([f"The tables go on in tables-{count}.xlsx."])
            book = _Book(f"{document.stem}/tables-{count}.xlsx", document.description, context)
        book.add(part)
    if book.last_pages or tables.notes:
        yield book.close(tables.notes)


class _Book:
    def __init__(self, name: str, description: Description, context: ExportContext) -> None:
        self._output = Output(name, context.new_path())
        self._title = ", ".join(filter(None, (description.identifier, description.label)))
        self._book = xlsxwriter.Workbook(self._output.path, {"in_memory": True})
        self._book.set_properties({"title": excel_text(self._title)})
        self._contents = self._sheet = self._book.add_worksheet("Contents")
        self._formats: dict[tuple[bool, str], Any] = {}
        self._cells = self._row = 0
        self.last_pages: dict[ExportTable, int] = {}

    @property
    def full(self) -> bool:
        return self._cells >= MOST_CELLS or len(self.last_pages) >= MOST_SHEETS

    def add(self, part: TablePart) -> None:
        if part.table not in self.last_pages:
            self._sheet, self._row = self._book.add_worksheet(_sheet_name(part.table)), 0
        self.last_pages[part.table] = part.page.number
        for row in part.rows:
            for cell in (cell for cell in row if cell.column + cell.colspan <= MOST_COLUMNS):
                self._write(cell, part.table.decimal_mark)
            self._row += 1
            self._cells += 1 + sum(cell.rowspan * cell.colspan for cell in row)

    def close(self, notes: Iterable[str]) -> Output:
        sheet, plain, bold = self._contents, self._format(False, "@"), self._format(True, "@")
        sheet.merge_range(0, 0, 0, 3, "", bold)
        sheet.write_string(0, 0, excel_text(self._title), bold)
        sheet.write_row(1, 0, ["Sheet", "First page", "Last page", "Caption"], bold)
        for y, (table, last) in enumerate(self.last_pages.items(), 2):
            sheet.write_url(y, 0, f"internal:'{_sheet_name(table)}'!A1", string=_sheet_name(table))
            sheet.write_row(y, 1, [table.page, last])
            sheet.write_string(y, 3, excel_text(table.caption), plain)
        for y, note in enumerate(notes, len(self.last_pages) + 3):
            sheet.write_string(y, 3, excel_text(note), plain)
        for one in self._book.worksheets():
            one.autofit(WIDEST_PX)
        self._book.close()
        return self._output

    def _write(self, cell: Cell, mark: str | None) -> None:
        y, x, text = self._row, cell.column, cell.text
        amount = None if cell.header else cell_amount(text, x == 0, mark)
        style = self._format(cell.header, amount.format if amount else "@")  # Excel's format for text.
        if cell.rowspan > 1 or cell.colspan > 1:
            self._sheet.merge_range(y, x, y + cell.rowspan - 1, x + cell.colspan - 1, "", style)
        if amount:
            self._sheet.write_number(y, x, amount.value, style)
        elif text:
            self._sheet.write_string(y, x, excel_text(text), style)

    def _format(self, bold: bool, shown: str) -> Any:
        if (bold, shown) not in self._formats:
            # With the quote prefix, text stays text even after someone edits the cell.
            kind = {"quote_prefix": True, "text_wrap": True} if shown == "@" else {"num_format": shown}
            self._formats[bold, shown] = self._book.add_format({"bold": bold, "valign": "top", **kind})
        return self._formats[bold, shown]


def _sheet_name(table: ExportTable) -> str:
    """Made of numbers only, so it is unique and within Excel's 31 characters."""
    return f"Page {table.page} table {table.number}"

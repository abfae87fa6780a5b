import csv

import openpyxl
import pytest

from pipelines.exports.cells import rows_of
from pipelines.exports.escaping import csv_cell
from pipelines.exports.formats import xlsx
from pipelines.model.page import Block
from tests.corpora import add_document
from tests.exports import BOX, files_in, table
from tests.pdfs import Pdf

HEAD = '<tr><th rowspan="2">Ship</th><th colspan="2">Cargo</th></tr><tr><th>Tons</th><th>Value</th></tr>'
ROWS = [["Ship", "Cargo", ""], ["", "Tons", "Value"], ["Ada", "-12.50", "1,200"], ["Bee", "007", "(3)"]]


@pytest.fixture
def ledger(archive):
    """A table over two pages that are not sealed, and a page that is not read."""
    doc_id = add_document(archive.writer, "ledger.pdf", 3)
    for page, cells in enumerate(ROWS[2:], 1):
        html = f"{HEAD}<tr><td>{'</td><td>'.join(cells)}</td></tr>"
        archive.read(doc_id, page, table(html, (0.1, 0.1, 0.9, 0.9)), language="en")
    return archive


def test_excel_has_merged_cells_numbers_and_one_header_for_a_table_over_two_pages(ledger):
    book = openpyxl.load_workbook(ledger.export("xlsx") / "ledger.xlsx")

    contents, sheet = book.worksheets
    assert {str(cells) for cells in sheet.merged_cells.ranges} == {"A1:A2", "B1:C1"}
    assert list(sheet.values)[2:] == [("Ada", -12.5, 1200), ("Bee", "007", -3)]
    assert (sheet["B3"].number_format, sheet["C3"].number_format) == ("0.00", "#,##0")
    assert list(contents.values)[2][:3] == ("Page 1 table 1", 1, 2)
    assert list(contents.values)[-1][-1] == "Page 3 has not been read yet."


def test_csv_joins_the_table_and_says_which_pages_are_missing(ledger):
    folder = ledger.export("csv", types=["table"])

    assert files_in(folder) == ["ledger/page-0001-table-1.csv", "ledger/page-notes.txt"]
    assert list(csv.reader((folder / "ledger/page-0001-table-1.csv").read_text("utf-8-sig").splitlines())) == ROWS


LEFTS = (72, 222, 322, 422)
CASH_BOOK = [["Item", "Debit", "Credit", "Balance"], *[["Coal", "1.50", "", "9.00"], ["Dues", "", "2.50", "7.00"]] * 2]


def sheets_of(archive, pdf, pages):
    doc_id = add_document(archive.writer, "a.pdf", pages)
    for number in range(1, pages + 1):
        archive.read(doc_id, number, *pdf.blocks(number), language="en")
    return [list(sheet.values) for sheet in openpyxl.load_workbook(archive.export("xlsx") / "a.xlsx").worksheets[1:]]


def test_pages_that_leave_columns_empty_are_joined_under_the_right_headings(archive):
    pdf = Pdf().cells(LEFTS, 580, CASH_BOOK)
    pdf.new_page().cells(LEFTS, 100, [["Rent", "", "4.25", "3.00"]] * 32)
    pdf.new_page().cells(LEFTS, 100, [["Oil", "6.75", "", "2.00"]] * 32)
    pdf.new_page().cells(LEFTS, 100, CASH_BOOK[1:])

    (sheet,) = sheets_of(archive, pdf, 4)

    assert sheet[5:69] == [("Rent", None, 4.25, 3)] * 32 + [("Oil", 6.75, None, 2)] * 32
    assert sheet[69:] == sheet[1:5]


def test_a_narrower_table_with_other_margins_is_not_forced_under_the_headings(archive):
    shifted = [left + 100 for left in LEFTS]
    pdf = Pdf().cells(LEFTS, 580, [[f"{row[0]} for the north light", *row[1:]] for row in CASH_BOOK])
    pdf.new_page().cells(shifted, 100, [["Rent", "4.25", "3.00", ""]] * 3)

    assert [len(sheet) for sheet in sheets_of(archive, pdf, 2)] == [5, 3]


def test_a_full_workbook_goes_on_in_another(ledger, monkeypatch):
    monkeypatch.setattr(xlsx, "MOST_CELLS", 5)

    folder = ledger.export("xlsx")

    assert files_in(folder) == ["ledger.xlsx", "ledger/tables-2.xlsx"]
    assert openpyxl.load_workbook(folder / "ledger/tables-2.xlsx").worksheets[1]["A1"].value == "Bee"


def test_excel_keeps_within_its_limits_and_takes_no_markup_from_a_cell(archive):
    cells = ["😀" * 20_000, "&lt;r&gt;&lt;t&gt;a&lt;/r&gt;", "1.234", "1234567890123456789"]
    archive.read(add_document(archive.writer, "a.pdf", 1), 1, table(f"<tr><td>{'<td>'.join(cells)}"))

    ((long, *others),) = openpyxl.load_workbook(archive.export("xlsx") / "a.xlsx").worksheets[1].values

    assert long.endswith("[cut short]") and len(long.encode("utf-16-le")) <= 2 * 32_767
    assert [text.strip() for text in others] == ["<r><t>a</r>", "1.234", "1234567890123456789"]


def test_spans_that_overlap_or_leave_the_table_are_cut():
    rows = rows_of(table('<tr><td>a<td rowspan="9">b<tr><td colspan="3">c<td colspan="x">d'))

    assert [[cell[:4] for cell in row] for row in rows] == [
        [("a", 0, 1, 1), ("b", 1, 2, 1)],
        [("c", 0, 1, 1), ("d", 2, 1, 1)],
    ]


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "-1+cmd|' /C calc'!A0", "＝1"])
def test_a_formula_in_csv_is_marked_as_text(text):
    assert csv_cell(text).startswith("'")


@pytest.mark.parametrize("text", ["-5", "-1,234.50", "+3.5%", "-$12", "-1 200", "-", "a=b", "-2e-3"])
def test_figures_in_csv_stay_as_they_are(text):
    assert csv_cell(text) == text


def test_a_semicolon_starts_no_formula_where_it_separates_cells():
    assert csv_cell("a;=1+1") == "a;'=1+1"


def test_a_table_without_a_caption_is_listed_under_the_heading_above_it(archive):
    doc_id, heading = add_document(archive.writer, "a.pdf", 2), Block("heading", "Dues", (0.1, 0, 0.9, 0.05))
    archive.read(doc_id, 1, heading)
    archive.read(doc_id, 2, table("<tr><td>(1)<td>1.200<td>3,5"))

    contents, sheet = openpyxl.load_workbook(archive.export("xlsx") / "a.xlsx").worksheets

    assert (contents["D3"].value, list(sheet.values)) == ("Dues", [("(1)", 1200, 3.5)])


def test_an_exhibits_title_names_its_tables(archive):
    doc_id, cells = add_document(archive.writer, "a.pdf", 1), table("<tr><td>Leith<td>40")
    label, title = Block("caption", "Exhibit 2", BOX, caption_of=3), Block("paragraph", "Dues by\nport", BOX)
    archive.read(doc_id, 1, Block("heading", "Outlook", BOX), label, title, cells, cells)

    contents = openpyxl.load_workbook(archive.export("xlsx") / "a.xlsx").worksheets[0]

    assert [contents[cell].value for cell in ("D3", "D4")] == ["Exhibit 2 Dues by port"] * 2

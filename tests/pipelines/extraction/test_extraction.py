import csv
from datetime import date, datetime

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cluster.errors import PeciaError, UsageError
from pipelines.extraction import extraction as running
from pipelines.extraction import files
from pipelines.extraction.files import is_sheet, write_sheet
from pipelines.extraction.worker import extract_batch
from pipelines.model.page import Block
from pipelines.storage.extraction_cache import FILE
from pipelines.store.events import Entry, Removed
from tests.corpora import add_document, read_page
from tests.exports import BOX, table
from tests.extraction import extraction_of, finished, rows_of
from tests.pdfs import Pdf
from tests.questions import add_read

SHIP, TONS = ("ship",), ("tons", "integer")


class Runner:
    """Notes what it is given."""

    def __init__(self, before=lambda: None):
        self.given, self.before = [], before

    def __call__(self, task, batches):
        for batch in batches:
            self.before()
            self.given += [(item.document.title, field.name) for item in batch for field in item.fields]
            yield extract_batch(task, batch)


@pytest.fixture
def ships(archive):
    names = {"2.pdf": "Ada", "10.pdf": "Bee", "11.pdf": "Cora"}
    return [add_read(archive.writer, name, [f"Ship: {ship}\nTons: 40"]) for name, ship in names.items()]


def test_a_second_run_does_only_what_is_new_or_was_left(archive, ships, monkeypatch):
    monkeypatch.setattr(running, "BATCH_DOCUMENTS", 1)
    reports = extraction_of(archive.corpus, [SHIP]).run(Runner())
    assert [next(reports).done, next(reports).done] == [0, 1]
    reports.close()
    finished(extraction_of(archive.corpus, [SHIP]), rest := Runner())
    assert rest.given == [("10.pdf", "ship"), ("11.pdf", "ship")]
    assert extraction_of(archive.corpus, [SHIP]).is_done

    read_page(archive.writer, ships[0], 1, "Ship: Adah")
    finished(extraction_of(archive.corpus, [SHIP, TONS]), news := Runner())

    assert news.given == [("2.pdf", "ship"), ("2.pdf", "tons"), ("10.pdf", "tons"), ("11.pdf", "tons")]
    found = [(row["ship"], row["tons"]) for row in rows_of(archive.corpus, [SHIP, TONS])]
    assert found == [("Adah", None), ("Bee", 40), ("Cora", 40)]


def test_a_document_that_is_sealed_meanwhile_is_tried_again(archive, ships):
    def seal():
        for doc_id in ships:
            if not archive.writer.catalogue.documents[doc_id].sealed:
                archive.seal(doc_id)
        archive.writer.checkpoint()

    sheet = finished(extraction_of(archive.corpus, [SHIP]), runner := Runner(seal))

    assert len(list(sheet)) == 3 and (sheet.problems, sheet.found["ship"], len(runner.given)) == ([], 3, 6)


def test_a_damaged_document_has_a_row_that_says_so_and_stops_no_other(archive, ships):
    archive.seal(ships[0])
    (archive.corpus / f"pages/{ships[0]}.parquet").write_bytes(b"torn")

    first, *others = rows_of(archive.corpus, [SHIP])

    assert first["ship"] is None and "pecia verify --repair" in first["doc_error"]
    assert [row["ship"] for row in others] == ["Bee", "Cora"]


def test_restricted_and_removed_documents_are_in_no_result_and_removal_empties_the_cache(archive, ships):
    add_read(archive.writer, "closed.pdf", ["Ship: Secret"], fields={"restricted": "yes"})
    assert [row["ship"] for row in rows_of(archive.corpus, [SHIP])] == ["Ada", "Bee", "Cora"]
    assert b"Ship: Cora" in (cache := archive.corpus / "cache" / FILE).read_bytes()

    archive.writer.commit([Entry(Removed(ships[2]))])

    assert b"Cora" not in cache.read_bytes()
    assert [row["ship"] for row in rows_of(archive.corpus, [SHIP])] == ["Ada", "Bee"]
    with pytest.raises(UsageError, match="no document with the name"):
        rows_of(archive.corpus, [SHIP], docs=["closed.pdf"])


def test_a_damaged_cache_is_named_and_then_made_anew(archive, ships):
    rows_of(archive.corpus, [SHIP])
    (archive.corpus / "cache" / FILE).write_bytes(b"torn" * 1000)
    with pytest.raises(PeciaError, match="was damaged"):
        rows_of(archive.corpus, [SHIP])
    assert len(rows_of(archive.corpus, [SHIP])) == 3


def test_each_format_has_the_values_with_their_types_and_text_stays_text(archive, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "SHEET_ROWS", 1)
    add_read(archive.writer, "=a.pdf", ["Ship: =1+1\nDues: $(1.5) million\nLost: 3 April 1911\nPaid: yes"])
    add_read(archive.writer, "b.pdf", ["Ship: 007\nLost: 3 April 1811"], identifier="MS 2")
    fields = [SHIP, ("dues", "number"), ("lost", "date"), ("paid", "boolean")]
    for format in ("parquet", "csv", "xlsx"):
        write_sheet(finished(extraction_of(archive.corpus, fields)), format, tmp_path / f"out.{format}")
        (tmp_path / f"mine.{format}").write_bytes(b"path,title\n\xff")
        assert is_sheet(tmp_path / f"out.{format}", format) and not is_sheet(tmp_path / f"mine.{format}", format)

    def values(rows):
        return [[row[name] for name in ("ship", "dues", "lost", "paid")] for row in rows]

    parquet = pq.read_table(tmp_path / "out.parquet")
    assert values(parquet.to_pylist()) == [
        ["=1+1", -1.5e6, date(1911, 4, 3), True],
        ["007", None, date(1811, 4, 3), None],
    ]
    assert parquet["doc_identifier"][1].as_py() == "MS 2" and len(parquet["ship_box"][0]) == 4
    lines = (tmp_path / "out.csv").read_text("utf-8-sig").splitlines()
    assert values(csv.DictReader(lines)) == [["'=1+1", "-1500000", "1911-04-03", "true"], ["007", "", "1811-04-03", ""]]
    sheets = openpyxl.load_workbook(tmp_path / "out.xlsx").worksheets
    assert values(dict(zip(*sheet.values, strict=True)) for sheet in sheets) == [
        ["=1+1", -1.5e6, datetime(1911, 4, 3), True],
        ["007", None, "1811-04-03", None],
    ]
    assert "f" not in {cell.data_type for sheet in sheets for row in sheet for cell in row}


def test_like_tables_are_gathered_under_their_headings(archive, tmp_path):
    title = Block("heading", "Harbour dues (in thousands)", BOX)
    first, second, third = (add_document(archive.writer, name, 2) for name in ("a.pdf", "b.pdf", "c.pdf"))
    archive.read(first, 1, Block("heading", "Staff", BOX), table("<tr><th>Name<th>Pay<tr><td>Harbour dues clerk<td>9"))
    archive.read(first, 2, title, table("<tr><th>Ship<th>Tons<th>Dues<tr><td>Ada<td>1,200.5<td>(3)"))
    archive.read(second, 1, title, table("<tr><th>Ship<th>DUES<th>Page<tr><td>Bee<td>4.5<td>7<tr><td>Cora<td>—<td>ii"))
    archive.read(third, 1, Block("heading", "Harbour lights", BOX), table("<tr><th>Name<th>Oil<tr><td>Bell<td>2"))

    write_sheet(finished(extraction_of(archive.corpus, "harbour dues")), "parquet", tmp_path / "out.parquet")

    found = pq.read_table(tmp_path / "out.parquet")
    assert found.column_names[-4:] == ["Ship", "Tons", "Dues", "Page-2"] and found["Dues"].type == pa.float64()
    shown = found.select(["document", "page", "scale", *found.column_names[-4:]])
    assert [list(row.values()) for row in shown.to_pylist()] == [
        ["a.pdf", 2, 1000, "Ada", 1200.5, -3, None],
        ["b.pdf", 1, 1000, "Bee", None, 4.5, "7"],
        ["b.pdf", 1, 1000, "Cora", None, None, "ii"],
    ]


def test_a_financial_statement_is_found_under_any_of_its_titles_and_its_remarks_are_no_rows(archive):
    doc_id, head = add_document(archive.writer, "a.pdf", 2), "<tr><th>Item<th>1911"
    archive.read(doc_id, 1, Block("heading", "Off-Balance Sheet Risk", BOX), table(head + "<tr><td>Bonds<td>9" * 3))
    title = Block("heading", "Statements of Financial Position", BOX)
    archive.read(doc_id, 2, title, table(f"{head}<tr><td><td>(in thousands)<tr><td>Cash<td>5"))

    rows = rows_of(archive.corpus, "balance sheet")

    assert [(row["Item"], row["1911"], row["scale"]) for row in rows] == [("Cash", 5, 1000)]


def test_a_table_that_may_go_on_with_other_columns_says_so(archive):
    doc_id = add_document(archive.writer, "a.pdf", 2)
    archive.read(doc_id, 1, table("<tr><th>Day<th>Dues<th>Fines<tr><td>1<td>4<td>2", (0.1, 0.5, 0.9, 0.9)))
    archive.read(doc_id, 2, table("<tr><td>2<td>5"))
    (row,) = rows_of(archive.corpus, "dues")
    assert "may go on in the first table of page 2" in row["note"]


def test_a_page_of_a_ledger_that_leaves_a_column_empty_keeps_to_the_others(archive):
    lefts, doc_id = (72, 222, 322, 422), add_document(archive.writer, "a.pdf", 2)
    first = [["Item", "Debit", "Credit", "Balance"], *[["Coal", "1.50", "", "9.00"], ["Dues", "", "2.50", "7.00"]] * 2]
    pdf = Pdf().cells(lefts, 580, first).new_page().cells(lefts, 100, [["Rent", "", "4.25", "3.00"]] * 3)
    for number in (1, 2):
        archive.read(doc_id, number, *pdf.blocks(number))
    rows = [(row["page"], row["Debit"], row["Credit"]) for row in rows_of(archive.corpus, "debit credit")]
    assert rows == [(1, 1.5, None), (1, None, 2.5)] * 2 + [(2, None, 4.25)] * 3

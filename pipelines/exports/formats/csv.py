"""A CSV file for each table. A merged cell's text stands in its first place, and the others are empty."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby

from pipelines.exports.context import ExportContext, Output, Outputs
from pipelines.exports.document import ExportDocument
from pipelines.exports.escaping import csv_cell, writable
from pipelines.exports.names import page_name
from pipelines.exports.tables import TableCollector, TablePart


def write(document: ExportDocument, context: ExportContext) -> Outputs:
    tables = TableCollector(document.pages())
    for table, parts in groupby(tables, lambda part: part.table):
        name = f"{document.stem}/{page_name(table.page)}-table-{table.number}.csv"
        yield Output(name, context.text_file(csv_lines(chain.from_iterable(map(_grid, parts)))))
    if tables.notes:
        yield Output(f"{document.stem}/page-notes.txt", context.text_file(f"{writable(one)}\n" for one in tables.notes))


def csv_lines(rows: Iterable[Sequence[str]]) -> Iterator[str]:
    yield "\ufeff"  # Without it, Excel takes UTF-8 for the machine's own code page.
    for row in rows:
        line = io.StringIO()
        csv.writer(line).writerow(map(csv_cell, row))
        yield line.getvalue()


def _grid(part: TablePart) -> Iterator[list[str]]:
    width = max((cell.column + cell.colspan for row in part.rows for cell in row), default=0)
    for row in part.rows:
        texts = {cell.column: cell.text for cell in row}
        yield [texts.get(column, "") for column in range(width)]

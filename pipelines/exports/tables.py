"""A document's tables in order, each as the parts that its pages hold."""

from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

from pipelines.exports.cells import Row, rows_of
from pipelines.exports.page import ExportPage


class ExportTable(NamedTuple):
    page: int  # On which it starts,
    number: int  # and its place among the tables there, from 1.
    caption: str
    language: str | None


class TablePart(NamedTuple):
    table: ExportTable
    page: ExportPage
    rows: list[Row]


class TableCollector:
    def __init__(self, pages: Iterable[ExportPage]) -> None:
        self._pages = pages
        self.notes: list[str] = []  # On pages whose tables may be missing or wrong. Complete after the last part.

    def __iter__(self) -> Iterator[TablePart]:
        table: ExportTable | None = None
        head: list[Row] = []
        for page in self._pages:
            blocks = [(position, block) for position, block in enumerate(page.blocks) if block.type == "table"]
            if page.note and (page.missing or blocks):
                self.notes.append(page.note)
            for number, (position, block) in enumerate(blocks, 1):
                rows = rows_of(block)
                if table and block.continues is not None:
                    yield TablePart(table, page, rows[_repeated(head, rows) :])
                    continue
                caption = " ".join(other.text for other in page.blocks if other.caption_of == position)
                table, head = ExportTable(page.number, number, caption, page.content.language), rows
                yield TablePart(table, page, rows)


def _repeated(first: list[Row], rows: list[Row]) -> int:
    """How many rows repeat the header of the table's first part. Where none is marked, that is its first row."""
    header = max(1, *(len(list(takewhile(_is_header, part))) for part in (first, rows)))
    pairs = zip(first[:header], rows, strict=False)
    count = len(list(takewhile(lambda pair: _wording(pair[0]) == _wording(pair[1]), pairs)))
    while any(y + cell.rowspan > count for y, row in enumerate(rows[:count]) for cell in row):  # No cell is halved.
        count -= 1
    return count


def _is_header(row: Row) -> bool:
    return all(cell.header for cell in row)


def _wording(row: Row) -> str:
    return "".join("".join(cell.text.casefold().split()) for cell in row)

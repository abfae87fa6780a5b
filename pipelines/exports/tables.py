"""A document's tables in order, each as the parts that its pages hold."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from pipelines.exports.amounts import decimal_mark
from pipelines.exports.cells import Row, rows_of
from pipelines.exports.page import ExportPage
from pipelines.model.page import Block


class ExportTable(NamedTuple):
    page: int  # On which it starts,
    number: int  # and its place among the tables there, from 1.
    caption: str  # Its own, or else the heading above it.
    decimal_mark: str | None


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
        heading, last_page = "", 0
        for page in self._pages:
            heading, last_page = heading if page.number == last_page + 1 else "", page.number
            blocks = [(position, block) for position, block in enumerate(page.blocks) if block.type == "table"]
            if page.note and (page.missing or blocks):
                self.notes.append(page.note)
            for number, (position, block) in enumerate(blocks, 1):
                rows = rows_of(block)
                if table and block.continues is not None:
                    yield TablePart(table, page, rows[_repeated(head, rows) :])
                    continue
                caption = " ".join(other.text for other in page.blocks if other.caption_of == position)
                caption = caption or _last_heading(page.blocks[:position]) or heading
                mark = decimal_mark(
                    (cell.text for row in rows for cell in row if not cell.header), page.content.language
                )
                table, head = ExportTable(page.number, number, caption, mark), rows
                yield TablePart(table, page, rows)
            heading = _last_heading(page.blocks) or heading


def _last_heading(blocks: Sequence[Block]) -> str:
    return next((" ".join(block.text.split()) for block in reversed(blocks) if block.type == "heading"), "")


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

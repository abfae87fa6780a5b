"""A document's tables in order, each as the parts that its pages hold."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from pipelines.exports.amounts import decimal_mark
from pipelines.exports.cells import Cell, Row, rows_of
from pipelines.exports.page import ExportPage
from pipelines.layout.continuation import column_count
from pipelines.layout.roles import is_sentence
from pipelines.layout.table_cells import columns_under
from pipelines.model.page import Block

LONGEST_TITLE = 300  # Characters.
MOST_TITLE_BLOCKS = 4

_EXHIBIT = re.compile(r"exhibit\b", re.IGNORECASE)


class ExportTable(NamedTuple):
    page: int  # On which it starts,
    number: int  # and its place among the tables there, from 1.
    caption: str  # Its own, or else the heading above it.
    decimal_mark: str | None


class TablePart(NamedTuple):
    table: ExportTable
    page: ExportPage
    rows: list[Row]
    position: int  # Among its page's blocks.

    @property
    def block(self) -> Block:
        return self.page.blocks[self.position]


class TableCollector:
    def __init__(self, pages: Iterable[ExportPage]) -> None:
        self._pages = pages
        self.notes: list[str] = []  # On pages whose tables may be missing or wrong. Complete after the last part.

    def __iter__(self) -> Iterator[TablePart]:
        first: TablePart | None = None
        heading, last_page = "", 0
        for page in self._pages:
            heading, last_page = heading if page.number == last_page + 1 else "", page.number
            blocks = [(position, block) for position, block in enumerate(page.blocks) if block.type == "table"]
            if page.note and (page.missing or blocks):
                self.notes.append(page.note)
            for number, (position, block) in enumerate(blocks, 1):
                rows = rows_of(block)
                if first and block.continues is not None and (rest := _in_columns_of(first.block, block, rows)):
                    yield TablePart(first.table, page, rest[_repeated(first.rows, rest) :], position)
                    continue
                title = _joined(title_blocks(page.blocks, position))
                caption = _caption(page.blocks, position) or _last_heading(page.blocks, position) or title or heading
                mark = decimal_mark(
                    (cell.text for row in rows for cell in row if not cell.header), page.content.language
                )
                first = TablePart(ExportTable(page.number, number, caption, mark), page, rows, position)
                yield first
            heading = _last_heading(page.blocks, len(page.blocks)) or heading


def _in_columns_of(first: Block, part: Block, rows: list[Row]) -> list[Row] | None:
    """The rows of a later part, with empty cells for the columns that it lacks. None if it does not line up."""
    width = column_count(first)
    if column_count(part) == width:
        return rows
    places = columns_under(first, part)
    if not places or any(cell.text and cell.column not in places for row in rows for cell in row):
        return None
    texts = ({places[cell.column]: cell.text for cell in row if cell.text} for row in rows)
    return [[Cell(row.get(column, ""), column) for column in range(width)] for row in texts]


def _caption(blocks: Sequence[Block], position: int) -> str:
    """With the lines between it and the table, which are the title that a bare label lacks."""
    places = [place for place, block in enumerate(blocks) if block.caption_of == position]
    if places and places[0] < position and _is_title(blocks[places[0] + 1 : position]):
        places = sorted({*places, *range(places[0], position)})
    return _joined(blocks[place] for place in places)


def title_blocks(blocks: Sequence[Block], position: int) -> list[Block]:
    """The headings and the short lines right above a table, up to the first sentence."""

    def is_title(block: Block) -> bool:
        is_line = len(block.text) <= LONGEST_TITLE and not is_sentence(block.text.replace(":", "."))
        return block.type == "heading" or (block.type in ("paragraph", "caption") and is_line)

    return list(takewhile(is_title, reversed(blocks[max(position - MOST_TITLE_BLOCKS, 0) : position])))[::-1]


def _joined(blocks: Iterable[Block]) -> str:
    return " ".join(word for block in blocks for word in block.text.split())


def _is_title(blocks: Sequence[Block]) -> bool:
    is_text = all(block.type in ("paragraph", "heading") for block in blocks)
    return is_text and sum(len(block.text) for block in blocks) <= LONGEST_TITLE


def _last_heading(blocks: Sequence[Block], before: int) -> str:
    """An exhibit heads all the tables below its own, though it is set as a caption."""
    for place in reversed(range(before)):
        if blocks[place].type == "heading":
            run = takewhile(lambda block: block.type == "heading", reversed(blocks[: place + 1]))
            return _joined(list(run)[MOST_TITLE_BLOCKS - 1 :: -1])  # A title may be set in several styles.
        if blocks[place].type == "table" and _EXHIBIT.match(caption := _caption(blocks, place)):
            return caption
    return ""


def _repeated(first: list[Row], rows: list[Row]) -> int:
    """How many rows repeat the header of the table's first part. Where none is marked, that is its first row."""
    header = max(1, *(len(list(takewhile(is_header, part))) for part in (first, rows)))
    pairs = zip(first[:header], rows, strict=False)
    count = len(list(takewhile(lambda pair: _wording(pair[0]) == _wording(pair[1]), pairs)))
    while any(y + cell.rowspan > count for y, row in enumerate(rows[:count]) for cell in row):  # No cell is halved.
        count -= 1
    return count


def is_header(row: Row) -> bool:
    return all(cell.header for cell in row)


def _wording(row: Row) -> str:
    return "".join("".join(cell.text.casefold().split()) for cell in row)

"""The tables of one document that best match a query, with a heading for each column."""

import re
from collections.abc import Sequence
from itertools import groupby, takewhile

from msgspec import Struct
from msgspec.structs import replace

from pipelines.exports.cells import Row
from pipelines.exports.tables import TableCollector, TablePart, is_header, title_blocks
from pipelines.extraction.pages import DocumentPages
from pipelines.extraction.scales import scale_note
from pipelines.extraction.table_rows import is_contents, titles_above
from pipelines.layout.continuation import meet_at_page_break
from pipelines.layout.patterns import CURRENCY
from pipelines.layout.tables.entries import is_value
from pipelines.model.page import Box
from pipelines.search.index.terms import telling_stems
from pipelines.search.locate import rounded

# What a word of the query counts for in the table's own title, in its headings, in the section's, and in its rows.
WEIGHTS = (4, 3, 2, 1)
MAY_GO_ON = "It may go on in the first table of page {}, which has other columns and is left out."

# The financial statements go by several titles. Each key is a word that stands for all of them.
_STATEMENTS = {
    "balancesheet": r"(?<!off.)balance.sheets?|statements? of financial (?:position|condition)",
    "incomestatement": r"income statements?|statements? of (?:income|operations|earnings)"
    r"|profit (?:and|&|or) loss(?: accounts?| statements?)?",
    "cashflowstatement": r"cash.?flows? statements?|statements? of cash.?flows?",
}
_REMARK = re.compile(r"\([^\d()]+\)")


class FoundRow(Struct, frozen=True, array_like=True):
    page: int
    cells: list[str]
    note: str | None


class FoundTable(Struct, frozen=True):
    caption: str
    scale: str | None  # Such as "million", if it says that its figures are in those.
    decimal_mark: str | None
    box: Box  # Of its first part.
    headings: list[str]
    rows: list[FoundRow]


def like_tables(query: str, document: DocumentPages) -> list[FoundTable]:
    """A table must have every word of the query. Of equal matches, the largest is taken, and any with its headings."""
    best, found = 1, list[FoundTable]()
    taken: TablePart | None = None  # The end of the table before, if that matched.
    for _, run in groupby(TableCollector(document), lambda part: part.table):
        parts = list(run)
        page, position = parts[0].page, parts[0].position
        if taken and _may_go_on(taken, parts[0]):
            found[-1].rows[-1] = replace(found[-1].rows[-1], note=MAY_GO_ON.format(page.number))
        taken = None
        if is_contents(parts[0].block):
            continue
        title = " ".join(block.text for block in title_blocks(page.blocks, position))
        table = _found(parts, " ".join(titles_above(page.blocks, position)))
        body = " ".join(cell for row in table.rows for cell in row.cells)
        score = _score(query, (title, " ".join(table.headings), table.caption, body), page.content.language)
        if score >= best and table.rows:
            best, found = score, [*found, table] if score == best else [table]
            taken = parts[-1]
    largest = max(found, key=lambda table: len(table.rows), default=None)
    return [table for table in found if largest and table.headings == largest.headings]


def _may_go_on(end: TablePart, start: TablePart) -> bool:
    is_untitled = not title_blocks(start.page.blocks, start.position) and not _header(start.rows)
    return start.page.number == end.page.number + 1 and meet_at_page_break(end.block, start.block) and is_untitled


def _score(query: str, texts: Sequence[str], language: str | None) -> int:
    both_ways = (f"{text} {_with_statements(text)}" for text in texts)
    places = [(weight, telling_stems(text, language)) for weight, text in zip(WEIGHTS, both_ways, strict=True)]
    wanted = telling_stems(_with_statements(query), language)
    weights = [max((weight for weight, stems in places if stem in stems), default=0) for stem in wanted]
    return sum(weights) if all(weights) else 0


def _with_statements(text: str) -> str:
    for word, titles in _STATEMENTS.items():
        text = re.sub(rf"\b(?:{titles})\b", word, text, flags=re.I)
    return text


def _found(parts: Sequence[TablePart], above: str) -> FoundTable:
    first = parts[0]
    width = max((cell.column + cell.colspan for part in parts for row in part.rows for cell in row), default=0)
    header = _header(first.rows)
    headings = [
        " ".join(cell.text for row in header for cell in row if cell.column <= x < cell.column + cell.colspan).strip()
        for x in range(width)
    ]
    remarks = list(takewhile(_is_remark, first.rows[len(header) :]))
    rows = [
        FoundRow(part.page.number, _texts(row, width), part.page.note)
        for part in parts
        for row in part.rows[len(header) + len(remarks) if part is first else 0 :]
        if any(cell.text and cell.text not in CURRENCY for cell in row)
    ]
    said = " ".join([*headings, *(cell.text for row in remarks for cell in row), above])
    scale, box = scale_note(said), rounded(first.block.box)
    return FoundTable(first.table.caption, scale, first.table.decimal_mark, box, headings, rows)


def _header(rows: list[Row]) -> list[Row]:
    """Where no row is marked as one, a first row without figures is."""
    marked = list(takewhile(is_header, rows))
    return marked or [row for row in rows[:1] if not any(is_value(cell.text) for cell in row)]


def _is_remark(row: Row) -> bool:
    """Such as "(Unaudited)" or "(in thousands)", under the headings."""
    return all(_REMARK.fullmatch(cell.text) for cell in row if cell.text)


def _texts(row: Row, width: int) -> list[str]:
    texts = {cell.column: cell.text for cell in row}
    return [texts.get(column, "") for column in range(width)]

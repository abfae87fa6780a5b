"""Values in the rows of tables that have several columns, as in a set of accounts."""

import re
from collections.abc import Iterator, Sequence

from pipelines.answers.cells import YEAR, Cell, Table, is_scalable
from pipelines.exports.page import ExportPage
from pipelines.extraction.fields import Field
from pipelines.extraction.labels import labels_of
from pipelines.extraction.pages import evidenced, page_text
from pipelines.extraction.scales import scale_note, spelt_scales
from pipelines.extraction.tally import Finding, Rank
from pipelines.extraction.values import Typed, Value, digits, typed
from pipelines.layout.tables.entries import is_figure, is_value
from pipelines.model.page import Block
from pipelines.model.reading import Chunk

LONGEST_TITLE = 300  # Characters. A longer text above a table is prose, whose "millions" are not the table's.
LEAST_CONTENTS = 4
OTHER_PERIOD = "Its tables give it only for other periods than the one asked for."
COUNT_AMONG_SUMS = "Its table is in thousands or millions, which may or may not hold for a count."
UNDECIDED = "A table has it, but in no one column that surely suits the description."

_NOT_ACTUAL = re.compile(r"\b(?:outlook|guidance|forecast|budget|estimated?|projected|adjusted|non-GAAP)\b", re.I)
_COUNT = re.compile(r"\b(?:shares|employees|staff|headcount)\b", re.I)
_PERIOD = re.compile(r"\b(?:year|quarter|month|annual)", re.I)


def findings(field: Field, page: ExportPage) -> Iterator[Finding]:
    """One with no value stands for a row that has the field, but no column that surely suits it."""
    labels = labels_of(field, page.content.language)
    for position, block in enumerate(page.blocks):
        for row in block.text.split("\n") if block.type == "table" and not is_contents(block) else ():
            label, *cells = row.strip().split("\t")
            is_wanted = any(map(is_figure, cells)) and labels.fit(label)
            if is_wanted and (found := _in_row(field, page, position, row.strip())):
                yield found


def is_contents(block: Block) -> bool:
    """A table whose only figures are whole numbers that rise, at the ends of its rows."""
    rows = [row.strip().split("\t") for row in block.text.split("\n")] if block.type == "table" else []
    pages = [int(cells[-1]) for cells in rows if len(cells) > 1 and re.fullmatch("[0-9]{1,3}", cells[-1])]
    has_other_figures = any(is_value(cell) for cells in rows for cell in cells[1:-1])
    return len(pages) >= max(LEAST_CONTENTS, len(rows) / 2) and pages == sorted(pages) and not has_other_figures


def in_cell(field: Field, page: ExportPage, row: str, printed: str) -> Finding | None:
    """For a cell that has been chosen already. None unless the page has it."""
    for position, block in enumerate(page.blocks):
        whole = next((one for one in block.text.split("\n") if one.strip() == row), "")
        places = [place for place, cell in enumerate(whole.split("\t")) if digits(cell) == digits(printed)]
        if whole and places:
            return _typed(field, page, position, row, _table(page, position, row).cell_at(whole, places[0]), ())
    return None


def _in_row(field: Field, page: ExportPage, position: int, row: str) -> Finding | None:
    table, language = _table(page, position, row), page.content.language
    cell, names_year = table.cell(row, field.wanted), bool(YEAR.search(field.wanted))
    if cell is None and not names_year:  # Two of its columns may be dates of one year.
        cell = table.cell(row, f"{field.wanted} {_latest_date(table, language)}")
    cells = list(filter(None, row.split("\t")[1:]))
    if cell is None and (len(cells) == 1 or any(one[0].isalpha() and not is_figure(one) for one in cells)):
        return None  # It is a form, whose first row passed for a header, or whose row goes on with another label.
    if cell is None or cell.fit < 0:
        return Finding(Value(note=OTHER_PERIOD if cell else UNDECIDED), (0,))
    kinds = _NOT_ACTUAL.findall(" ".join([*table.header[:1], cell.row, cell.column]))
    if any(kind.lower() not in field.wanted.lower() for kind in kinds):
        return None
    year = max(map(int, YEAR.findall(cell.column)), default=0)
    is_dated = bool(year or cell.fit) or not (names_year or _PERIOD.search(field.wanted))
    rank = (1 if is_dated else -1, 0 if names_year else year, labels_of(field, language).preference(cell.row))
    return _typed(field, page, position, row, cell, rank)


def _table(page: ExportPage, position: int, row: str) -> Table:
    """With the titles above it, which say whether its figures are thousands or millions."""
    lines = [*titles_above(page.blocks, position), *page.blocks[position].text.split("\n")]
    text = "\n".join(line if line.strip() == row else spelt_scales(line) for line in lines)
    return Table(Chunk(page.number, text, "", (), language=page.content.language), row)


def _typed(field: Field, page: ExportPage, position: int, row: str, cell: Cell, rank: Rank) -> Finding | None:
    if not (found := typed(cell.value, field.type, page.content.language, page_text(page))):
        return None
    printed = next((one for one in row.split("\t")[1:] if digits(one) == digits(cell.value)), cell.value)
    has_scale, own_words = cell.value[-1:].isalpha(), f"{cell.row} {cell.column} {printed}"
    is_count = field.type == "integer" or _COUNT.search(cell.row)
    if is_count and has_scale and not (printed[-1:].isalpha() or scale_note(own_words)):
        return Finding(Value(note=COUNT_AMONG_SUMS), (0,))
    is_money = any(sign in page.blocks[position].text for sign in "$€£¥") and is_scalable(own_words)
    value = evidenced(found._replace(printed=printed), page, row)
    return Finding(value, rank, digits(printed), lacks_scale=is_money and not has_scale)


def titles_above(blocks: Sequence[Block], position: int) -> list[str]:
    """The short texts between a table and what comes before it. Of a paragraph, only its end."""
    titles: list[str] = []
    for block in reversed(blocks[:position]):
        if block.type in ("table", "figure"):
            break
        titles.insert(0, " ".join(block.text.split())[-LONGEST_TITLE // 2 :])
        if len(block.text) > LONGEST_TITLE:
            break
    return titles


def _latest_date(table: Table, language: str | None) -> str:
    dates = filter(None, (typed(cell, "date", language) for row in table.header for cell in row.split("\t")))
    return max(dates, default=Typed("", "")).printed

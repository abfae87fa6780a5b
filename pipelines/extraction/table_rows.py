"""Values in the rows of tables that have several columns, as in a set of accounts."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pipelines.answers.cells import YEAR, Cell, Table, is_scalable
from pipelines.exports.page import ExportPage
from pipelines.exports.tables import title_blocks
from pipelines.extraction.columns import wanted_column
from pipelines.extraction.fields import Field
from pipelines.extraction.labels import labels_of
from pipelines.extraction.pages import evidenced, page_text
from pipelines.extraction.scales import CENTS, scale_note, spelt_scales
from pipelines.extraction.tally import Finding, Rank
from pipelines.extraction.values import Value, digits, signed, typed
from pipelines.extraction.wording import wording_of
from pipelines.layout.tables.entries import is_figure, is_value
from pipelines.model.page import Block
from pipelines.model.reading import Chunk

LONGEST_TITLE = 300  # Characters. A longer text above a table is prose, whose "millions" are not the table's.
LEAST_CONTENTS = 4
OTHER_PERIOD = "Its tables give it only for other periods than the one asked for."
COUNT_AMONG_SUMS = "Its table is in thousands or millions, which may or may not hold for a count."
UNDECIDED = "A table has it, but in no one column that surely suits the description."
ONLY_A_CHANGE = "Only a statement of cash flows has it, where it stands for its change."
INTERIM = "It is for a part of a year: {}."

NOT_ACTUAL = re.compile(r"\b(?:outlook|guidance|forecast|budget|estimated?|projected|adjusted|non-GAAP)\b", re.I)
_COUNT = re.compile(r"\b(?:shares|employees|staff|headcount)\b", re.I)
_DATE_HEADING = re.compile(r"(?<=\t)(?=(?:\(\w+\) )?\d\d?[./]\d\d?[./]\d{2,4}(?:\t|$))", re.M)
_STATEMENT = re.compile(
    r"\bstatements? of (?:\w+ )?(?:income|operations|earnings|profit|financial|cash flow)"
    r"|\b(?:balance sheets?|income statements?|profit and loss account|cash flow statements?)\b",
    re.I,
)
_CASH_FLOWS = re.compile(r"\b(?:operating|investing|financing) activities\b", re.I)
_BALANCES = re.compile(r"\b(?:inventor|stocks|receivable|payable|debtors|creditors|accrued|prepaid|deferred)", re.I)
_OF_GROUP = re.compile(r"\b(?:consolidated|group)\b", re.I)


class _Row(NamedTuple):
    number: int  # In its table.
    label: str
    group: str  # The label of the rows that it stands among, such as "Earnings per share:" over "Diluted".

    @property
    def labels(self) -> list[str]:
        """Among sums per share, "Net income" alone would mislead."""
        grouped = [f"{self.group}: {self.label}"] if self.group else []
        return [self.label, *grouped] if is_scalable(self.group) else grouped


def findings(field: Field, page: ExportPage) -> Iterator[Finding]:
    """One with no value stands for a row that has the field, but no column that surely suits it."""
    labels = labels_of(field, page.content.language)
    for position, block in enumerate(page.blocks):
        for row in _rows(block) if block.type == "table" and not is_contents(block) else ():
            label = next(filter(labels.fit, row.labels), None)
            if label and _BALANCES.search(label) and _CASH_FLOWS.search(block.text):
                yield Finding(Value(note=ONLY_A_CHANGE), (-2,))
            elif label and (found := _in_row(field, page, position, row.number, label)):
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
        for one in _rows(block):
            cells = block.text.split("\n")[one.number].split("\t")
            places = [place for place, cell in enumerate(cells) if digits(cell) == digits(printed)]
            if "\t".join(cells).strip() == row and places:
                table, line = _table(page, position, one.number, one.labels[0])
                return _typed(field, page, position, row, table.cell_at(line, places[0]), ())
    return None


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


def _rows(table: Block) -> Iterator[_Row]:
    """Those with figures. A total ends a group, whether or not it has a label."""
    group, members = "", 0
    for number, line in enumerate(table.text.split("\n")):
        cells = [cell for cell in line.split("\t") if cell]
        label = "" if not cells or is_value(cells[0]) else cells[0]
        if not any(map(is_figure, cells[bool(label) :])):
            group, members = label.rstrip(":") if len(cells) == 1 else "", 0
            continue
        yield _Row(number, label, group if label or members > 1 else "")
        members += 1
        if not label or label.lower().startswith("total"):
            group = ""


def _in_row(field: Field, page: ExportPage, position: int, number: int, label: str) -> Finding | None:
    wording, language = wording_of(field), page.content.language
    table, line = _table(page, position, number, label)
    if line in table.header:  # It is a form, whose first row passed for a header.
        return None
    parts = line.split("\t")
    cells = {place: cell for place, cell in enumerate(parts) if place > parts.index(label) and cell.strip("$€£ ")}
    column = wanted_column(wording, label, cells, table.headings(len(parts)), language)
    if column is None and any(cell[0].isalpha() and not is_figure(cell) for cell in cells.values()):
        return None  # It is a form too, whose row goes on with another label.
    if column is None or column.suits < 0:
        return Finding(Value(note=OTHER_PERIOD if column else UNDECIDED), (-2,))
    cell = table.cell_at(line, column.place)._replace(row=label)
    kinds = NOT_ACTUAL.findall(" ".join([*table.header[:1], label, cell.column]))
    if any(kind.lower() not in wording.text.lower() for kind in kinds):
        return None
    names_year = bool(YEAR.search(wording.text))
    is_dated = bool(column.year or column.length) or not (names_year or wording.length)
    preference = labels_of(field, language).preference(label)
    rank = (is_dated, 0 if names_year else column.year, _standing(page, position), column.suits, *preference)
    found = _typed(field, page, position, page.blocks[position].text.split("\n")[number].strip(), cell, rank)
    if found and wording.length is None and column.length in ("quarter", "part"):
        return found.with_note(INTERIM.format(cell.column))
    return found


def _standing(page: ExportPage, position: int) -> int:
    """A financial statement counts for more than a summary or a note, and a group's for more than its parent's."""
    title = " ".join(block.text for block in title_blocks(page.blocks, position) if not block.text.endswith(":"))
    return 1 + bool(_OF_GROUP.search(title)) if _STATEMENT.search(title) else 0


def _table(page: ExportPage, position: int, number: int, label: str) -> tuple[Table, str]:
    """With the titles above it, which say whether its figures are thousands or millions. Also its row, so labelled."""
    lines = page.blocks[position].text.split("\n")
    row = lines[number] if label in lines[number].split("\t") else "\t".join([label, *lines[number].split("\t")[1:]])
    # A date in figures would pass for a value, and so end the header.
    others = [_DATE_HEADING.sub("on ", spelt_scales(line)) for line in lines]
    titles = map(spelt_scales, titles_above(page.blocks, position))
    text = "\n".join([*titles, *others[:number], row, *others[number + 1 :]])
    return Table(Chunk(page.number, text, "", (), language=page.content.language), row.strip()), row


def _typed(field: Field, page: ExportPage, position: int, row: str, cell: Cell, rank: Rank) -> Finding | None:
    cents = " cents" if CENTS.search(f"{cell.row} {cell.column}") and cell.value[-1:] in "0123456789)" else ""
    found = typed(cell.value + cents, field.type, page.content.language, page_text(page))
    if not (found := found and signed(found, cell.row, field.name_and_description)):
        return None
    printed = next((one for one in row.split("\t") if digits(one) == digits(cell.value)), cell.value)
    has_scale, own_words = cell.value[-1:].isalpha(), f"{cell.row} {cell.column} {printed}"
    is_count = _COUNT.search(cell.row) or (field.type == "integer" and not wording_of(field).is_money)
    if is_count and has_scale and not (printed[-1:].isalpha() or scale_note(own_words)):
        return Finding(Value(note=COUNT_AMONG_SUMS), (-2,))
    is_money = any(sign in page.blocks[position].text for sign in "$€£¥") and is_scalable(own_words)
    value = evidenced(found._replace(printed=printed), page, row)
    return Finding(value, rank, digits(printed), lacks_scale=is_money and not has_scale)

"""Tables that run on from one page to the next."""

import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from pipelines.layout.table_cells import columns_under
from pipelines.layout.tables.entries import is_value
from pipelines.model.page import Block

FURNITURE = ("header", "footer", "footnote")
WIDTH_TOLERANCE = 0.06  # Of the page's width.
LOWEST_START = 0.35  # A continuation begins above this fraction of the page's height,
HIGHEST_END = 0.6  # and the part before it ends below this one.
NOTE_CHARS = 60  # Text this short between two parts is a page number or "continued", not a new subject.

_CONTINUED = re.compile(
    r"\b(?:continu|cont['’]?d|cont\.|suite|fortsetzung|fortgesetzt|segue|vervolg|продолжение)|续|續|続", re.I
)
_CELL = re.compile(r"<t[dh]\b([^>]*)>", re.I)
_COLSPAN = re.compile(r"colspan=[\"']?(\d+)", re.I)


def link_tables(previous: Sequence[Block], blocks: Sequence[Block]) -> tuple[Block, ...]:
    """`blocks`, with `continues` set on the first table if it goes on from the last table of `previous`."""
    linked = [block if block.continues is None else replace(block, continues=None) for block in blocks]
    last = _outermost_table(reversed(list(enumerate(previous))))
    first = _outermost_table(enumerate(blocks))
    if last is not None and first is not None and _goes_on(previous[last], blocks[first], blocks[:first]):
        linked[first] = replace(blocks[first], continues=last)
    return tuple(linked)


def _outermost_table(blocks: Iterable[tuple[int, Block]]) -> int | None:
    """The position of the table that comes before any body text."""
    for position, block in blocks:
        if block.type == "table":
            return position
        if block.type not in (*FURNITURE, "caption") and len(block.text) > NOTE_CHARS:
            break
    return None


def _goes_on(before: Block, table: Block, above: Sequence[Block]) -> bool:
    is_alike = column_count(before) == column_count(table)
    if not (is_alike or _lacks_empty_columns(before, table)):
        return False
    if any(_CONTINUED.search(block.text) for block in above):
        return True
    titled = any(block.type in ("heading", "caption") or block.text.endswith(":") for block in above)
    if titled or not meet_at_page_break(before, table):
        return False
    same_width = abs((before.box[2] - before.box[0]) - (table.box[2] - table.box[0])) <= WIDTH_TOLERANCE
    return not is_alike or (same_width and not _has_new_header(before, table))


def meet_at_page_break(before: Block, table: Block) -> bool:
    return before.box[3] >= HIGHEST_END and table.box[1] <= LOWEST_START


def _lacks_empty_columns(before: Block, table: Block) -> bool:
    """Whether one of them does. Without a header, nothing shows a column that is empty on a whole page."""
    narrower, wider = sorted((before, table), key=column_count)
    return _opens_with_figures(table) and _opens_with_figures(narrower) and bool(columns_under(wider, narrower))


def _opens_with_figures(table: Block) -> bool:
    return any(map(is_value, table.text.partition("\n")[0].split("\t")[1:]))


def _has_new_header(before: Block, table: Block) -> bool:
    """Whether `table` opens with words where `before` has figures, and they are not the headings of `before` again."""
    earlier, first_row = before.text.split("\n"), table.text.partition("\n")[0]
    figures = [is_value(cell) for cell in earlier[-1].split("\t")[1:]]
    words = [cell for cell, over in zip(first_row.split("\t")[1:], figures, strict=False) if over and cell]
    return bool(words) and not any(map(is_value, words)) and first_row not in earlier


def column_count(table: Block) -> int:
    """Counted in the first row, which no cell from above can reach into."""
    if not table.html:
        return table.text.partition("\n")[0].count("\t") + 1
    first_row = table.html.lower().partition("</tr>")[0]
    return sum(int(span[1]) if (span := _COLSPAN.search(cell)) else 1 for cell in _CELL.findall(first_row))

"""Where the cells and columns of a table block stand on its page."""

from collections.abc import Iterator

from pipelines.layout.geometry import Interval, overlap, union
from pipelines.model.page import Block, Box, Line, Word

EDGE_TOLERANCE = 0.02  # Of the page's width.


def cell_words(row: Line) -> Iterator[list[Word]]:
    """For each column, also one that is empty in this row."""
    words = iter(row.words)
    for text in row.text.split("\t"):
        cell, letters = [], len("".join(text.split()))
        while letters > 0 and (word := next(words, None)):
            cell.append(word)
            letters -= len(word.text)
        yield cell


def columns_under(wider: Block, table: Block) -> dict[int, int] | None:
    """For each column of `table` that has text, the one of `wider` in line with it. None unless each has its own."""
    above, own = _column_extents(wider), _column_extents(table)
    places: dict[int, int] = {}
    for column, extent in own.items():
        in_line = [place for place, other in above.items() if overlap(extent, other) > 0]
        if len(in_line) != 1 or in_line[0] in places.values():
            return None
        places[column] = in_line[0]
    if not places:
        return None
    # On a facing page, other margins can shift every figure under the next heading.
    first = min(places)
    is_flush = any(abs(a - b) <= EDGE_TOLERANCE for a, b in zip(own[first], above[places[first]], strict=True))
    return places if is_flush else None


def _column_extents(table: Block) -> dict[int, Interval]:
    """There are none unless all its words have boxes."""
    boxes: dict[int, list[Box]] = {}
    for row in table.lines:
        if row.text.strip() and not row.words:
            return {}
        for column, words in enumerate(cell_words(row)):
            boxes.setdefault(column, []).extend(word.box for word in words)
    return {column: union(own)[::2] for column, own in boxes.items() if own}

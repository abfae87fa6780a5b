"""The cells of a region that is taken to be a table."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from pipelines.layout.geometry import Interval
from pipelines.layout.pieces import Piece, body_size, rows_of
from pipelines.layout.sheet import Rect
from pipelines.layout.tables.columns import (
    Border,
    column_borders,
    find_walls,
    split_at,
)
from pipelines.layout.tables.crowding import part_tight_columns, split_headings
from pipelines.layout.tables.entries import tidy_rows
from pipelines.layout.tables.header import header_length
from pipelines.layout.tables.lines import TextLine, column_extents
from pipelines.layout.tables.merging import Grid
from pipelines.layout.tables.rows import RowFinder, ruled_borders
from pipelines.layout.tables.rules import Rules
from pipelines.layout.tables.table import Cell, Table
from pipelines.layout.tables.tiers import Tiers
from pipelines.layout.writing import is_right_to_left

MOST_CELLS = 50_000


def build_table(pieces: Sequence[Piece], rules: Rules, rect: Rect) -> Table | None:
    """None if the text does not fall into at least two rows and two columns."""
    em = body_size(pieces)
    rules = rules.within(rect, 0.5 * em)
    rows = tidy_rows(pieces)
    if not rules.scanned:
        rows = part_tight_columns(rows)
    columns = column_borders(rows, rules.down, rect, em)
    if not columns or not rows or len(rows) * len(columns) > MOST_CELLS:
        return None
    rows = split_headings([[part for piece in row for part in split_at(piece, columns)] for row in rows], columns)
    sideways = [piece for piece in pieces if piece.sideways]
    cells, header_rows = _cells(rows, sideways, columns, rules, rect, em)
    if not any(cell.row for cell in cells):
        return None
    if is_right_to_left("".join(piece.text for piece in pieces)):
        cells = [replace(cell, column=len(columns) + 1 - cell.column - cell.colspan) for cell in cells]
    cells.sort(key=lambda cell: (cell.row, cell.column))
    return Table(rect, cells, header_rows, [border.at for border in columns], pieces)


def _cells(
    rows: Sequence[Sequence[Piece]],
    sideways: Sequence[Piece],
    columns: Sequence[Border],
    rules: Rules,
    rect: Rect,
    em: float,
) -> tuple[list[Cell], int]:
    """The cells, and how many of their rows are the header."""
    edges = [border.at for border in columns]
    spans = list(pairwise([rect[0], *edges, rect[2]]))
    boxed = 2 * sum(find_walls(columns, rect)) > len(columns)
    ruled = ruled_borders(rows, rules.across, spans, rect, em, boxed or bool(sideways))
    bands = _bands(rows, ruled, edges)
    lines = [line for band in bands for line in band]
    extents = column_extents(lines, spans)
    finder = RowFinder(bands, extents, em, rules.scanned)
    head = lines[: header_length(lines, ruled, extents, finder)]
    bands = [rest for band in bands if (rest := [line for line in band if line not in head])]

    borders = list(ruled)
    for band in finder.split_ruled(bands, boxed):
        borders += [_between(above[-1], row[0], ()) for above, row in pairwise(band)]
    end = _between(head[-1], lines[len(head)], ruled) if head else Border(rect[1])
    if head and end not in ruled:
        borders.append(end)
    borders.sort()
    if not head or sideways or (boxed and not _has_unruled_tier(head, ruled)):
        grid = Grid(lines, sideways, borders, columns, extents, rect)
        return grid.cells(), sum(border.at <= end.at for border in borders)
    header = Tiers(head, ruled, columns, _under_headings(lines, len(head), spans), em).cells()
    depth = max(cell.row + cell.rowspan for cell in header)
    below = [border for border in borders if border.at > end.at]
    body = Grid(lines[len(head) :], (), below, columns, extents, (rect[0], end.at, *rect[2:]))
    return [*header, *body.cells(first_row=depth)], depth


def _bands(rows: Sequence[Sequence[Piece]], ruled: Sequence[Border], edges: Sequence[float]) -> list[list[TextLine]]:
    """The lines between each two rules."""
    heights = [border.at for border in ruled]
    bands: list[list[TextLine]] = [[] for _ in range(len(ruled) + 1)]
    for row in rows:
        places = [bisect(heights, piece.middle) for piece in row]
        for place in sorted(set(places)):
            level = [piece for piece, other in zip(row, places, strict=True) if other == place]
            # A piece that is centred beside two lines can make one row of them.
            uneven = max(piece.middle for piece in level) - min(piece.middle for piece in level) > 0.6 * level[0].size
            bands[place] += [TextLine(part, edges) for part in (rows_of(level) if uneven else [level])]
    return [band for band in bands if band]


def _between(above: TextLine, line: TextLine, ruled: Sequence[Border]) -> Border:
    drawn = (border for border in ruled if above.middle < border.at < line.middle)
    return next(drawn, Border((above.middle + line.middle) / 2))


def _has_unruled_tier(head: Sequence[TextLine], ruled: Sequence[Border]) -> bool:
    """Whether a heading stands over several others, with no rule between."""
    return any(
        sum(first <= column <= last for column in line.cells) > 1 and not _between(above, line, ruled).drawn
        for above, line in pairwise(head)
        for _, first, last in above.placed
    )


def _under_headings(lines: Sequence[TextLine], length: int, spans: Sequence[Interval]) -> list[Interval]:
    """The columns' extents without the upper lines of the header, whose headings may stand over several."""
    return column_extents(lines[length - 1 :], spans)

"""The cells of a region that is taken to be a table."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, product

from pipelines.layout.geometry import Interval
from pipelines.layout.patterns import LEADER, NUMBER, PAGE_NUMBER
from pipelines.layout.pieces import Piece, body_size, rows_of
from pipelines.layout.sheet import Rect
from pipelines.layout.tables.columns import Border, column_borders, columns_of, split_at
from pipelines.layout.tables.rows import row_borders
from pipelines.layout.tables.rules import Rules, covered
from pipelines.layout.tables.table import Cell, Table
from pipelines.layout.writing import is_right_to_left

DRAWN = 0.5  # A cell's side counts as ruled if this much of it is.
CENTRED_EM = 1.2
MOST_CELLS = 50_000

Place = tuple[int, int]  # Row and column.


def build_table(pieces: Sequence[Piece], rules: Rules, rect: Rect) -> Table | None:
    """None if the text does not fall into at least two rows and two columns."""
    em = body_size(pieces)
    rules = rules.within(rect, 0.5 * em)
    columns = column_borders(rows_of(p for p in pieces if not p.sideways), rules.down, rect, em)
    if not columns:
        return None
    edges = [border.at for border in columns]
    pieces = [part for piece in pieces for part in split_at(piece, columns)]
    rows, header_rows = row_borders(pieces, rules.across, edges, rect, em)
    if not rows or len(rows) * len(columns) > MOST_CELLS:
        return None
    cells = _Grid(pieces, rows, columns, header_rows, rect).cells()
    if is_right_to_left("".join(piece.text for piece in pieces)):
        cells = [replace(cell, column=len(edges) + 1 - cell.column - cell.colspan) for cell in cells]
    return Table(rect, sorted(cells, key=lambda cell: (cell.row, cell.column)), header_rows, edges)


def is_contents(table: Table) -> bool:
    """Whether this is a table of contents, which is a list: titles, each with a page number no lower than the last."""
    rows = [texts for row in table.rows if (texts := [cell.text for cell in row if cell.pieces])]
    ends = [LEADER.sub("", row[-1]).strip() for row in rows if len(row) > 1]
    if table.column_count > 3 or len(ends) < 3 or not (PAGE_NUMBER.fullmatch(ends[0]) or ends[0].lower() == "page"):
        return False
    pages = [int(end) for end in ends if end.isdecimal() and len(end) <= 4]
    rising = sum(a <= b for a, b in pairwise(pages))
    titled = sum(any(map(str.isalpha, "".join(row[:-1]))) for row in rows)
    return len(pages) >= 0.6 * len(ends) and rising >= 0.9 * (len(pages) - 1) and titled >= 0.8 * len(ends)


class _Grid:
    """Decides which neighbouring places form one cell."""

    def __init__(
        self, pieces: Sequence[Piece], rows: Sequence[Border], columns: Sequence[Border], header_rows: int, rect: Rect
    ) -> None:
        self.rows, self.columns, self.header_rows = rows, columns, header_rows
        heights, edges = [border.at for border in rows], [border.at for border in columns]
        self.row_spans = list(pairwise([rect[1], *heights, rect[3]]))
        self.column_spans = list(pairwise([rect[0], *edges, rect[2]]))
        self.boxed = [covered(border.drawn, rect[1::2]) > DRAWN for border in columns]
        self.content: defaultdict[Place, list[Piece]] = defaultdict(list)
        self.bridged: set[Place] = set()  # Places that text joins to the place on their right.
        for piece in pieces:
            row, (first, last) = bisect(heights, piece.middle), columns_of(piece, edges)
            if first < last and self._ruled_right(row, first):
                first = last = bisect(edges, piece.centre)
            self.content[row, first].append(piece)
            self.bridged.update((row, column) for column in range(first, last))
        self.extents = [self._extent(column) for column in range(len(self.column_spans))]
        if self._is_heat_map():
            self.boxed = [False] * len(columns)
        for row in range(min(header_rows, len(rows))):
            self._widen_headings(row)
            if row + 1 < header_rows:
                self._centre_headings(row, body_size(pieces))

    def cells(self) -> list[Cell]:
        cells: list[Cell] = []
        taken: set[Place] = set()
        for row in range(len(self.row_spans)):
            for column in range(len(self.column_spans)):
                if (row, column) in taken:
                    continue
                last, bottom = column, row
                while (row, last + 1) not in taken and self._joins_right(row, column, last):
                    last += 1
                while self._joins_below(row, bottom, column, last):
                    bottom += 1
                places = [(r, c) for r in range(row, bottom + 1) for c in range(column, last + 1)]
                taken.update(places)
                pieces = [piece for place in places for piece in self.content.get(place, ())]
                cells.append(Cell(row, column, bottom - row + 1, last - column + 1, pieces))
        return cells

    def _extent(self, column: int) -> Interval:
        """The part of a column that its text takes, which beside a wide channel is far from all of it."""
        pieces = [
            piece
            for row in range(len(self.row_spans))
            if (row, column) not in self.bridged
            for piece in self.content.get((row, column), ())
        ]
        return (min(p.left for p in pieces), max(p.right for p in pieces)) if pieces else self.column_spans[column]

    def _is_heat_map(self) -> bool:
        """Where shades follow the values, equal neighbours have no edge between them, and are still two cells."""
        figures = {place for place, pieces in self.content.items() if NUMBER.fullmatch(pieces[0].text)}
        unparted = sum(
            covered(self.rows[row].drawn, self.extents[column]) < DRAWN
            for row, column in figures
            if (row + 1, column) in figures and self.rows[row].drawn
        )
        return unparted >= 2

    def _widen_headings(self, row: int) -> None:
        """A heading covers the columns of the short rule under it."""
        for stretch in self.rows[row].drawn:
            under = [column for column, extent in enumerate(self.extents) if covered([stretch], extent) > DRAWN]
            if len(under) < len(self.column_spans) and sum((row, c) in self.content for c in under) == 1:
                self.bridged.update((row, c) for c in under[:-1] if not self._ruled_right(row, c))

    def _centre_headings(self, row: int, em: float) -> None:
        """A heading with no rule of its own covers the most columns that it is centred over."""

        def is_free(column: int) -> bool:
            taken = (row, column) in self.content or not self.bridged.isdisjoint({(row, column), (row, column - 1)})
            return column > 0 and not taken and (row + 1, column) in self.content

        for first in [column for column in range(1, len(self.extents)) if (row, column) in self.content]:
            last = first
            while (row, last) in self.bridged:
                last += 1
            low, high = first, last
            while is_free(low - 1) and not self._ruled_right(row, low - 1):
                low -= 1
            while is_free(high + 1) and not self._ruled_right(row, high):
                high += 1
            centre = self.content[row, first][0].centre
            centred = [
                range(start, end)
                for start, end in product(range(low, first + 1), range(last, high + 1))
                if abs((self.extents[start][0] + self.extents[end][1]) / 2 - centre) < CENTRED_EM * em
            ]
            self.bridged.update((row, column) for column in max(centred, key=len, default=range(0)))

    def _ruled_right(self, row: int, column: int) -> bool:
        return covered(self.columns[column].drawn, self.row_spans[row]) > DRAWN

    def _joins_right(self, row: int, first: int, last: int) -> bool:
        if last == len(self.columns) or self._ruled_right(row, last):
            return False
        if (row, last) in self.bridged:
            return True
        both = (row, last + 1) in self.content and any((row, c) in self.content for c in range(first, last + 1))
        return self.boxed[last] and not both

    def _joins_below(self, top: int, row: int, first: int, last: int) -> bool:
        if row == len(self.rows) or (row + 1, last) in self.bridged or (row + 1, first - 1) in self.bridged:
            return False
        drawn = self.rows[row].drawn
        if covered(drawn, (self.extents[first][0], self.extents[last][1])) > DRAWN:
            return False
        span = range(first, last + 1)
        above = any((r, c) in self.content for r in range(top, row + 1) for c in span)
        below = sum((row + 1, c) in self.content for c in span)
        if below > 1:
            return False
        if drawn and 2 * sum(self.boxed) > len(self.boxed):
            return True
        return row + 1 < self.header_rows and first == last and not (above and below)

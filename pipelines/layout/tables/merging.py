"""Which neighbouring places of a table's grid form one cell."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from pipelines.layout.geometry import Interval
from pipelines.layout.pieces import Piece
from pipelines.layout.sheet import Rect
from pipelines.layout.tables.columns import Border, find_walls
from pipelines.layout.tables.entries import is_figure
from pipelines.layout.tables.lines import TextLine, reads_on
from pipelines.layout.tables.rules import DRAWN, covered
from pipelines.layout.tables.table import Cell

Place = tuple[int, int]  # Row and column.


class Grid:
    def __init__(
        self,
        lines: Sequence[TextLine],
        sideways: Sequence[Piece],
        rows: Sequence[Border],
        columns: Sequence[Border],
        extents: Sequence[Interval],
        rect: Rect,
    ) -> None:
        self.rows, self.columns, self.extents = rows, columns, extents
        heights, edges = [border.at for border in rows], [border.at for border in columns]
        self.row_spans = list(pairwise([rect[1], *heights, rect[3]]))
        self.boxed = find_walls(columns, rect)
        self.content: defaultdict[Place, list[Piece]] = defaultdict(list)
        self.bridged: set[Place] = set()  # Places that text joins to the place on their right.
        for line in lines:
            row = bisect(heights, line.middle)
            for piece, first, last in line.placed:
                if first < last and self._ruled_right(row, first):
                    first = last = bisect(edges, piece.centre)
                elif first < last and piece.right < extents[last][0] and len(line.placed) > 1:
                    last -= 1  # A long label may run into the channel after it.
                self.content[row, first].append(piece)
                self.bridged.update((row, column) for column in range(first, last))
        for piece in sideways:
            self.content[bisect(heights, piece.middle), bisect(edges, piece.centre)].append(piece)
        self._widen_titles()
        if any(self.boxed) and self._is_heat_map():
            self.boxed = [False] * len(columns)
        self.open_below = self._open_below()

    def cells(self, first_row: int = 0) -> list[Cell]:
        cells: list[Cell] = []
        taken: set[Place] = set()
        for row in range(len(self.row_spans)):
            for column in range(len(self.extents)):
                if (row, column) in taken:
                    continue
                last, bottom = column, row
                while (row, last + 1) not in taken and self._joins_right(row, column, last):
                    last += 1
                while (bottom, column) in self.open_below and self._joins_below(bottom, column, last):
                    bottom += 1
                pieces = self.content.get((row, column), [])
                if (bottom, last) != (row, column):
                    places = [(r, c) for r in range(row, bottom + 1) for c in range(column, last + 1)]
                    taken.update(places)
                    pieces = [piece for place in places for piece in self.content.get(place, ())]
                cells.append(Cell(first_row + row, column, bottom - row + 1, last - column + 1, pieces))
        return cells

    def _widen_titles(self) -> None:
        """Text that is alone in its row, and too long for one column, is a title over them all."""
        for row in {row for row, _ in self.bridged}:
            alone = sum((row, column) in self.content for column in range(len(self.extents))) == 1
            if alone and not any(self._ruled_right(row, column) for column in range(len(self.columns))):
                self.bridged.update((row, column) for column in range(len(self.columns)))

    def _is_heat_map(self) -> bool:
        """Where shades follow the values, equal neighbours have no edge between them, and are still two cells."""
        figures = {place for place, pieces in self.content.items() if place[1] and is_figure(pieces[0].text)}
        unparted = sum(
            covered(self.rows[row].drawn, self.extents[column]) < DRAWN
            for row, column in figures
            if (row + 1, column) in figures and self.rows[row].drawn
        )
        return unparted >= 2

    def _open_below(self) -> set[Place]:
        """The places under which a rule leaves a gap for a cell of several rows."""
        boxed = 2 * sum(self.boxed) > len(self.boxed)
        if not boxed and not all(border.drawn for border in self.rows):
            return set()
        places: set[Place] = set()
        for column, extent in enumerate(self.extents if boxed else self.extents[:1]):
            gaps = [row for row, rule in enumerate(self.rows) if rule.drawn and covered(rule.drawn, extent) <= DRAWN]
            if boxed or len(gaps) < len(self.rows):
                places.update(
                    (row, column) for run in _runs(gaps) if self._is_one_text(run, column, boxed) for row in run
                )
        return places

    def _is_one_text(self, rows: range, column: int, boxed: bool) -> bool:
        """Labels are often left unruled, though each row has its own."""
        texts = [self.content[row, column] for row in range(rows.start, rows.stop + 1) if (row, column) in self.content]
        fresh = sum(not reads_on(above[-1], below[0]) for above, below in pairwise(texts))
        if not boxed:
            return bool(texts) and not fresh
        return fresh < 2 or fresh < 0.7 * len(rows)

    def _ruled_right(self, row: int, column: int) -> bool:
        drawn = self.columns[column].drawn
        return bool(drawn) and covered(drawn, self.row_spans[row]) > DRAWN

    def _joins_right(self, row: int, first: int, last: int) -> bool:
        if last == len(self.columns) or not (self.boxed[last] or (row, last) in self.bridged):
            return False
        if self._ruled_right(row, last):
            return False
        if (row, last) in self.bridged:
            return True
        filled = [column for column in range(len(self.extents)) if (row, column) in self.content]
        if len(filled) > 1 and not any(self._ruled_right(row, column) for column in range(len(self.columns))):
            return False  # The row lies outside the rules.
        return not (last + 1 in filled and any(first <= column <= last for column in filled))

    def _joins_below(self, row: int, first: int, last: int) -> bool:
        if (row + 1, last) in self.bridged or (row + 1, first - 1) in self.bridged:
            return False
        span = range(first, last + 1)
        return all((row, c) in self.open_below for c in span) and sum((row + 1, c) in self.content for c in span) <= 1


def _runs(numbers: Sequence[int]) -> list[range]:
    """Rising numbers, grouped where they follow each other."""
    runs: list[range] = []
    for number in numbers:
        start = runs.pop().start if runs and runs[-1].stop == number else number
        runs.append(range(start, number + 1))
    return runs

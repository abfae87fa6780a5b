"""The cells of a header that rules do not box in: which columns each heading stands over, and in which row."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from pipelines.layout.geometry import Interval, overlap
from pipelines.layout.pieces import Piece
from pipelines.layout.tables.columns import Border, is_flush
from pipelines.layout.tables.lines import Lines, reads_on
from pipelines.layout.tables.rules import DRAWN, covered
from pipelines.layout.tables.table import Cell

CENTRED_EM = 1.2
WRAPPED_GAP_EM = 0.4


@dataclass
class _Heading:
    pieces: list[Piece]
    first: int
    last: int
    tier: int = 0

    @property
    def columns(self) -> range:
        return range(self.first, self.last + 1)


class Tiers:
    """A heading lies as many rows down as there are others over it."""

    def __init__(
        self, lines: Lines, ruled: Sequence[Border], columns: Sequence[Border], extents: Sequence[Interval], em: float
    ) -> None:
        self.lines, self.columns, self.extents, self.em = lines, columns, extents, em
        self.ruled = [border for border in ruled if lines[0].middle < border.at < lines[-1].middle]
        self.headings = [[self._placed(*entry) for entry in line.placed] for line in lines]
        for index in reversed(range(len(lines))):
            for heading in self.headings[index]:
                self._widen(heading, index)

    def cells(self) -> list[Cell]:
        stacks: list[list[_Heading]] = [[] for _ in self.extents]
        for heading in (heading for line in self.headings for heading in line):
            self._stack(heading, stacks)
        depth = max(stack[-1].tier for stack in stacks if stack) + 1
        cells = []
        taken: set[tuple[int, int]] = set()
        for column, stack in enumerate(stacks):
            for heading in (heading for heading in stack if heading.first == column):
                below = (o.tier for c in heading.columns for o in stacks[c] if o.tier > heading.tier)
                end = min(below, default=depth)
                if end == depth and self._is_ruled_under(heading):
                    end = heading.tier + 1
                cells.append(Cell(heading.tier, column, end - heading.tier, len(heading.columns), heading.pieces))
                taken.update(product(range(heading.tier, end), heading.columns))
        blanks = (place for place in product(range(depth), range(len(stacks))) if place not in taken)
        return [*cells, *(Cell(row, column, 1, 1, ()) for row, column in blanks)]

    def _placed(self, piece: Piece, first: int, last: int) -> _Heading:
        """A heading that is wider than its figures may cross a border without standing over the next column."""
        over = [c for c in range(first, last + 1) if overlap(self.extents[c], (piece.left, piece.right)) > 0]
        return _Heading([piece], over[0], over[-1]) if over else _Heading([piece], first, last)

    def _stack(self, heading: _Heading, stacks: Sequence[list[_Heading]]) -> None:
        piece = heading.pieces[0]
        over = [stacks[column][-1] for column in heading.columns if stacks[column]]
        if over and len(over) == len(heading.columns) and all(other is over[0] for other in over):
            above = over[0]
            parted = self._rules_between(above.pieces[-1].middle, piece.middle, heading)
            if above.columns == heading.columns and not parted:
                above.pieces.append(piece)
                return
        heading.tier = max((other.tier + 1 for other in over), default=0)
        if not over and self._rules_between(self.lines[0].middle, piece.middle, heading):
            heading.tier = 1
        for column in heading.columns:
            stacks[column].append(heading)

    def _rules_between(self, top: float, bottom: float, heading: _Heading) -> list[Border]:
        extent = self.extents[heading.first][0], self.extents[heading.last][1]
        return [border for border in self.ruled if top < border.at < bottom and covered(border.drawn, extent) > DRAWN]

    def _is_ruled_under(self, heading: _Heading) -> bool:
        return bool(self._rules_between(heading.pieces[-1].middle, self.lines[-1].middle, heading))

    def _widen(self, heading: _Heading, index: int) -> None:
        piece = heading.pieces[0]
        low, high = self._free_columns(heading, index)
        below = next(
            (
                found
                for line in self.headings[index + 1 :]
                if (found := [o for o in line if _share_a_column(o, heading)])
            ),
            [],
        )
        if not below or (heading.first == 0 and heading.last == 0):
            return
        under_it = below[0].pieces[0]
        rules = self._rules_between(piece.middle, under_it.middle, heading)
        under = self._underlined_columns(piece, rules[0]) if rules else []
        goes_on = reads_on(piece, under_it)
        wraps = not rules and len(below) == 1 and (is_flush(piece, under_it) or goes_on)
        if wraps and len(below[0].columns) > 1 and low <= below[0].first and below[0].last <= high:
            heading.first, heading.last = below[0].first, below[0].last
        elif wraps and (goes_on or under_it.top - piece.bottom < WRAPPED_GAP_EM * self.em):
            if len(below[0].columns) == 1 and below[0].first in heading.columns:
                heading.first = heading.last = below[0].first
        elif under and low <= under[0] and under[-1] <= high:
            heading.first, heading.last = under[0], under[-1]
        elif self._is_walled(low - 1, piece) and self._is_walled(high, piece):
            heading.first, heading.last = low, high
        elif centred := self._centred_columns(heading, low, high):
            heading.first, heading.last = centred
        elif rules and abs(piece.left - self.extents[heading.first][0]) < self.em:
            heading.last = high

    def _free_columns(self, heading: _Heading, index: int) -> tuple[int, int]:
        """How far a heading could reach before it met another, a vertical rule or the column of labels."""
        piece = heading.pieces[0]
        taken = {
            column
            for line in self.headings[max(index - 1, 0) : index + 2]
            for other in line
            if other is not heading and overlap(other.pieces[0].rect[1::2], piece.rect[1::2]) > 0.2 * piece.size
            for column in other.columns
        }
        low, high = heading.first, heading.last
        while low > 1 and low - 1 not in taken and not self._is_walled(low - 1, piece):
            low -= 1
        while high + 1 not in taken and high < len(self.columns) and not self._is_walled(high, piece):
            high += 1
        return low, high

    def _is_walled(self, column: int, piece: Piece) -> bool:
        """Whether a rule stands at the right of a column, level with a piece. The table's side counts if others do."""
        if column < 0 or column == len(self.columns):
            return all(border.drawn for border in self.columns)
        return covered(self.columns[column].drawn, (piece.top, piece.bottom)) > DRAWN

    def _underlined_columns(self, piece: Piece, rule: Border) -> list[int]:
        stretches = [stretch for stretch in rule.drawn if stretch[0] < piece.centre < stretch[1]]
        return [column for column, extent in enumerate(self.extents) if covered(stretches, extent) > DRAWN]

    def _centred_columns(self, heading: _Heading, low: int, high: int) -> tuple[int, int] | None:
        """The most columns that a heading is centred over."""
        centre, extents = heading.pieces[0].centre, self.extents

        def offset(first: int, last: int) -> float:
            # Figures that are flush right leave the left of their cells empty, so the cell may begin further out.
            nearest = extents[first][0]
            furthest = max(extents[first - 1][1] + self.em, 2 * nearest - extents[last][1]) if first > 1 else nearest
            if first == 1 and last > first:
                furthest = max(extents[0][1] + self.em, nearest - (extents[2][0] - extents[1][1]) + self.em)
            left = 2 * centre - extents[last][1]
            return max(min(furthest, nearest) - left, left - nearest, 0) / 2

        ranges = product(range(low, heading.first + 1), range(heading.last, high + 1))
        centred = [
            (first, last) for first, last in ranges if last > first and offset(first, last) < CENTRED_EM * self.em
        ]
        return max(centred, key=lambda span: (span[1] - span[0], -offset(*span)), default=None)


def _share_a_column(a: _Heading, b: _Heading) -> bool:
    return a.first <= b.last and b.first <= a.last

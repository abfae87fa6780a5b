"""Where a table's rows part: at its horizontal rules, and between lines of text that do not wrap into each other."""

from bisect import bisect
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from pipelines.layout.patterns import BULLETS, NUMBER
from pipelines.layout.pieces import Piece, rows_of
from pipelines.layout.sheet import Rect
from pipelines.layout.tables.columns import Border, columns_of
from pipelines.layout.tables.rules import Rule, covered, lines_of

ROW_GAP_EM = 0.3  # Rows are parted by at least this much more space than the lines of one cell.
MOST_HEADER_LINES = 6


class TextLine:
    def __init__(self, pieces: Sequence[Piece], edges: Sequence[float]) -> None:
        self.top, self.bottom = min(piece.top for piece in pieces), max(piece.bottom for piece in pieces)
        self.middle = median(piece.middle for piece in pieces)
        ranges = [(columns_of(piece, edges), piece) for piece in pieces]
        self.cells = {first: piece for (first, _), piece in ranges}
        self.spans = {(first, last) for (first, last), _ in ranges if last > first}
        self.numbers = {column for column, piece in self.cells.items() if NUMBER.fullmatch(piece.text)}
        self.bold = all(piece.bold for piece in pieces)


def row_borders(
    pieces: Sequence[Piece], across: Sequence[Rule], edges: Sequence[float], rect: Rect, em: float
) -> tuple[list[Border], int]:
    """The borders between rows, and how many of the rows are the header."""
    ruled = _ruled_borders(pieces, across, edges, rect, em)
    heights = [border.at for border in ruled]
    grouped: list[list[Piece]] = [[] for _ in range(len(ruled) + 1)]
    for piece in pieces:
        grouped[bisect(heights, piece.middle)].append(piece)
    bands = [[TextLine(row, edges) for row in rows_of(p for p in group if not p.sideways)] for group in grouped]
    lines = [line for band in bands for line in band]
    header_end = _header_end(lines, ruled, rect)
    full = [border for border in ruled if covered(border.drawn, rect[::2]) > 0.8]
    records = [sum(len(line.numbers) > 0 and len(line.cells) > 1 for line in band) for band in bands]
    ruled_rows = len(full) >= 2 and max(records) <= 2 and max(map(len, bands)) < 0.7 * len(lines)
    borders = list(ruled)
    for band in bands:
        head, body = [x for x in band if x.middle < header_end], [x for x in band if x.middle >= header_end]
        starts = [(a, b) for a, b in pairwise(head) if _starts_tier(a, b)]
        if head and body:
            starts.append((head[-1], body[0]))
        if not ruled_rows or sum(len(line.numbers) > 1 for line in body) > 1:
            starts += _record_starts(body, edges, rect, em)
        elif _are_records(body):
            starts += pairwise(body)
        borders += [Border((above.middle + line.middle) / 2) for above, line in starts]
    borders.sort()
    return borders, sum(border.at <= header_end + 0.01 * em for border in borders)


def _are_records(lines: Sequence[TextLine]) -> bool:
    """Whether the lines between two rules each fill the same columns, with a fresh label and a figure at the end."""
    return all(
        len(line.cells) > 1
        and line.cells.keys() == lines[0].cells.keys()
        and not any(piece.text[0].islower() and len(piece.text) > 1 for piece in line.cells.values())
        and line.cells[max(line.cells)].text[0].isdigit()
        and len(line.cells[max(line.cells)].tokens) == 1
        for line in lines
    )


def _ruled_borders(
    pieces: Sequence[Piece], across: Sequence[Rule], edges: Sequence[float], rect: Rect, em: float
) -> list[Border]:
    columns = list(pairwise([rect[0], *edges, rect[2]]))
    middles = sorted(piece.middle for piece in pieces)
    borders: list[Border] = []
    for at, drawn in lines_of(across, 0.3 * em):
        drawn = [stretch for stretch in drawn if not _underlines(at, stretch, pieces, em)]
        if not rect[1] + 0.6 * em < at < rect[3] - 0.6 * em or not any(covered(drawn, c) > 0.6 for c in columns):
            continue
        # Two rules with nothing between them are one border, unless they leave room for a row to be filled in.
        above = borders[-1].at if borders else rect[1]
        if bisect(middles, above) < bisect(middles, at) or (at - above > em and _is_boxed(drawn, rect, edges)):
            borders.append(Border(at, drawn))
        elif borders:
            borders[-1] = max(borders[-1], Border(at, drawn), key=lambda border: covered(border.drawn, rect[::2]))
    return borders


def _is_boxed(drawn: Sequence[tuple[float, float]], rect: Rect, edges: Sequence[float]) -> bool:
    return covered(drawn, rect[::2]) > 0.9


def _underlines(at: float, stretch: tuple[float, float], pieces: Sequence[Piece], em: float) -> bool:
    return any(
        piece.middle < at < piece.bottom + 0.1 * em
        and piece.left - 0.2 * em < stretch[0]
        and stretch[1] < piece.right + 0.2 * em
        for piece in pieces
    )


def _header_end(lines: Sequence[TextLine], ruled: Sequence[Border], rect: Rect) -> float:
    """The height at which the body begins."""
    if len(lines) < 2:
        return rect[1]

    def is_record(line: TextLine) -> bool:
        figures = [c for c in line.numbers if c and not _is_year(line.cells[c].text)]
        return bool(figures) and (0 in line.cells or len(figures) > 1)

    first_record = next((index for index, line in enumerate(lines) if is_record(line)), None)
    limit = lines[min(len(lines) - 1, MOST_HEADER_LINES if first_record is None else first_record)].middle
    for border in ruled:
        if lines[0].middle < border.at < limit and covered(border.drawn, rect[::2]) > 0.9:
            above = [line for line in lines if line.middle < border.at]
            below = lines[len(above)]
            finer = len(below.cells) > len(above[-1].cells.keys() - {0})
            lower_tier = finer and 0 not in below.cells and not below.numbers
            if len(above) <= MOST_HEADER_LINES + 2 and any(len(line.cells) > 1 for line in above):
                if lower_tier and len(above) + 1 < len(lines):
                    return _between(below, lines[len(above) + 1], ruled)
                return border.at
    # With no rule, the header is the opening lines that are bold or have no label at the left.
    count = 0
    for line in lines[: min(len(lines) - 1, MOST_HEADER_LINES)]:
        label_only = set(line.cells) == {0}
        if (
            is_record(line)
            or label_only
            or (0 in line.cells and count and not line.bold and 0 in lines[count - 1].cells)
        ):
            break
        count += 1
        if 0 in line.cells and not line.bold:
            break
    return _between(lines[count - 1], lines[count], ruled) if count else rect[1]


def _between(above: TextLine, line: TextLine, ruled: Sequence[Border]) -> float:
    return next((b.at for b in ruled if above.middle < b.at < line.middle), (above.middle + line.middle) / 2)


def _is_year(text: str) -> bool:
    return len(text) == 4 and text.startswith(("19", "20"))


def _starts_tier(above: TextLine, line: TextLine) -> bool:
    """Within a header, lines wrap into each other unless a heading stands over several below it."""
    return any(sum(first <= column <= last for column in line.cells) > 1 for first, last in above.spans)


def _record_starts(
    lines: Sequence[TextLine], edges: Sequence[float], rect: Rect, em: float
) -> list[tuple[TextLine, TextLine]]:
    """Each line that begins a row, with the line above it."""
    if len(lines) < 2:
        return []
    gaps = [line.top - above.bottom for above, line in pairwise(lines)]
    tight = min(max(min(gaps), 0.1 * em), 0.5 * em) + ROW_GAP_EM * em
    spaced = any(gap <= tight for gap in gaps) and 4 * sum(gap > tight for gap in gaps) >= len(gaps)
    ends = [*edges, rect[2]]
    starts = []
    cells, numbers = dict(lines[0].cells), set(lines[0].numbers)
    for (above, line), gap in zip(pairwise(lines), gaps, strict=True):
        clashes = [column for column in line.cells if column in cells]
        if numbers & line.numbers:
            new = True
        elif gap < -0.15 * em:
            new = False  # Cells of different heights, each centred in the row.
        elif gap > tight:
            new = not all(line.cells[c].text[0].islower() for c in line.cells) or len(line.cells) >= len(cells)
        elif set(cells) == {0}:
            new = not _wraps(cells[0], line.cells.get(0), ends[0])
        elif line.numbers - {0} and clashes:
            new = True
        elif 0 not in clashes:
            new = False
        elif len(line.cells) == 1:
            new = not (line.cells[0].text[0].islower() or line.cells[0].text[0] == "(" or (spaced and not numbers))
        else:
            new = not spaced and not all(_wraps(cells[c], line.cells[c], ends[c], surely=True) for c in clashes)
            new = new or (
                spaced
                and len(line.cells) >= len(cells)
                and not any(p.text[0].islower() for p in line.cells.values())
                and 0 in line.numbers
            )
        if new:
            starts.append((above, line))
            cells, numbers = {}, set()
        cells |= line.cells
        numbers |= line.numbers
    return starts


def _wraps(above: Piece, piece: Piece | None, end: float, surely: bool = False) -> bool:
    """Whether `piece` goes on from the line above it, in a column that stops at `end`."""
    if piece is None:
        return True
    if above.text.endswith(":") or above.bold != piece.bold or piece.text[0] in BULLETS:
        return False
    first = piece.tokens[0].rect
    no_room = above.right + (first[2] - first[0]) + 1.5 * piece.size > end
    lower = piece.text[0].islower() or piece.text[0] == "("
    return (lower and not above.text[0].islower()) or (no_room and (lower or not surely) and " " in above.text)

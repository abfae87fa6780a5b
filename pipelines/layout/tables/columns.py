"""Where a table's columns part: at its vertical rules, and in the white channels of its text."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from pipelines.layout.geometry import Interval
from pipelines.layout.patterns import CURRENCY, LIST_MARKER
from pipelines.layout.pieces import Piece
from pipelines.layout.sheet import Rect
from pipelines.layout.tables.entries import is_figure, is_value
from pipelines.layout.tables.rules import DRAWN, Rule, covered, lines_of

OVERHANG_EM = 0.6  # Text may cross a border by this much and still be in one cell.
NARROWEST_GAP_EM = 0.45
FLUSH_EM = 0.25
WALL_SHARE = 0.6  # Of the height. Shorter rules, such as the seams of stripes, do not show how columns are marked.


class Border(NamedTuple):
    at: float
    drawn: Sequence[Interval] = ()


def find_walls(borders: Sequence[Border], rect: Rect) -> list[bool]:
    """Which borders are ruled down most of a table. The ends of its stripes mark about half of each."""
    walls = [covered(border.drawn, rect[1::2]) > (WALL_SHARE if len(border.drawn) > 2 else DRAWN) for border in borders]
    is_grid = 2 * sum(walls) >= len(walls)  # Then a rule with long gaps is one that merged cells break.
    return [wall or (is_grid and len(border.drawn) > 2) for wall, border in zip(walls, borders, strict=True)]


def column_borders(rows: Sequence[Sequence[Piece]], down: Sequence[Rule], rect: Rect, em: float) -> list[Border]:
    ruled = [
        Border(at, drawn)
        for at, drawn in lines_of(down, 0.5 * em)
        if rect[0] + em < at < rect[2] - em and any(covered(drawn, (row[0].top, row[0].bottom)) > 0.7 for row in rows)
    ]
    rows = [[part for piece in row for part in split_at(piece, ruled)] for row in rows]
    borders = list(ruled)
    walls = [border.at for border in ruled if covered(border.drawn, rect[1::2]) > WALL_SHARE]
    columns = _text_columns(rows)
    for before, after in pairwise(columns):
        if any(before[1] - em <= border.at <= after[0] + em for border in ruled):
            continue
        at = (before[1] + after[0]) / 2
        if before == columns[0]:  # Headings wider than their figures reach into the space after the labels.
            at = min([at, *(p.left for row in rows for p in row if before[1] < p.left and p.right > after[0])])
        if _is_channel(at, rows, walls, em):
            borders.append(Border(at))
    return _without_slivers(sorted(borders), rows, rect, em)


def is_flush(a: Piece, b: Piece) -> bool:
    """Whether one stands over the other, aligned at the left, in the centre or at the right."""
    return min(abs(a.left - b.left), abs(a.centre - b.centre), abs(a.right - b.right)) < FLUSH_EM * a.size


def split_at(piece: Piece, borders: Sequence[Border]) -> list[Piece]:
    """Cut a piece at each space that a border runs through, if the border is drawn there or the space is telling."""
    crossing = [border for border in borders if piece.left < border.at < piece.right] if len(piece.tokens) > 1 else []
    if not crossing or piece.sideways:
        return [piece]
    groups = [[piece.tokens[0]]]
    for before, token in pairwise(piece.tokens):
        low, high = before.rect[2], token.rect[0]
        wide = high - low > NARROWEST_GAP_EM * piece.size and token.kind != "code"
        apart = (wide and before.text not in CURRENCY) or are_figures(before.text, token.text)
        slack = (1 if apart else 0.2) * piece.size
        if any(
            low - slack <= border.at <= high + slack
            and (apart or covered(border.drawn, (piece.top, piece.bottom)) > 0.7)
            for border in crossing
        ):
            groups.append([])
        groups[-1].append(token)
    return [piece] if len(groups) == 1 else [Piece(tokens) for tokens in groups]


def columns_of(piece: Piece, edges: Sequence[float]) -> tuple[int, int]:
    """The first and the last column that a piece lies in."""
    overhang = min(OVERHANG_EM * piece.size, piece.width / 2)
    return bisect(edges, piece.left + overhang), bisect(edges, piece.right - overhang)


def _text_columns(rows: Sequence[Sequence[Piece]]) -> list[Interval]:
    """The fullest rows set the columns; a piece that reaches into two of them spans, and changes neither."""
    columns: list[Interval] = []
    for row in sorted(rows, key=lambda row: (-len(row), -row[0].top)):  # From the foot, as headings above may span.
        for piece in row:
            span = piece.left, piece.right
            hits = [index for index, (low, high) in enumerate(columns) if low < span[1] and high > span[0]]
            if len(hits) == 1:
                low, high = columns[hits[0]]
                columns[hits[0]] = min(low, piece.left), max(high, piece.right)
            elif not hits and len(row) > 1:
                columns.append(span)
    # A centred heading and the figures flush right below it are one column, as no row has text in both.
    columns.sort()
    while joinable := [n for n, pair in enumerate(pairwise(columns)) if _are_one(rows, *pair)]:
        nearest = min(joinable, key=lambda n: columns[n + 1][0] - columns[n][1])
        columns[nearest : nearest + 2] = [(columns[nearest][0], columns[nearest + 1][1])]
    return columns


def _are_one(rows: Sequence[Sequence[Piece]], first: Interval, second: Interval) -> bool:
    """Debits and credits never share a row either, but each has amounts, and no heading stands over both."""
    if any(_fills_both(row, first, second) for row in reversed(rows)):
        return False
    left, right = (
        {piece for row in rows for piece in row if piece.left < high and piece.right > low}
        for low, high in (first, second)
    )
    return not left.isdisjoint(right) or not all(map(_are_amounts, (left, right)))


def _are_amounts(pieces: set[Piece]) -> bool:
    return all(is_value(piece.text) and any(map(str.isdecimal, piece.text)) for piece in pieces)


def _fills_both(row: Sequence[Piece], first: Interval, second: Interval) -> bool:
    return any(
        a.left < first[1] and a.right > first[0] and b.left < second[1] and b.right > second[0]
        for a, b in pairwise(row)
    )


def _is_channel(at: float, rows: Sequence[Sequence[Piece]], ruled: Sequence[float], em: float) -> bool:
    crossed = len([piece for row in rows for piece in row if piece.left + em < at < piece.right - em])
    cell = bisect(ruled, at)
    pairs = [(a, b) for row in rows for a, b in pairwise(row) if a.centre < at < b.centre]
    if not ruled:
        return len(pairs) >= crossed
    # Between vertical rules, a gap is more often a list or a justified line than a column left unruled.
    pairs = [(a, b) for a, b in pairs if bisect(ruled, a.centre) == cell == bisect(ruled, b.centre)]
    parted = sum(not LIST_MARKER.fullmatch(a.text) for a, _ in pairs)
    figures = sum(are_figures(a.text, b.text) for a, b in pairs)
    return parted >= max(3, 0.4 * len(rows), 3 * crossed) or figures >= max(3, crossed)


def are_figures(*texts: str) -> bool:
    return all(map(is_figure, texts))


def _without_slivers(borders: list[Border], rows: Sequence[Sequence[Piece]], rect: Rect, em: float) -> list[Border]:
    """Drop the empty columns that only pad their neighbours."""
    edges = [border.at for border in borders]
    sides = [rect[0], *edges, rect[2]]
    texts: defaultdict[int, list[str]] = defaultdict(list)
    for piece in (piece for row in rows for piece in row):
        column = bisect(edges, piece.centre)
        if piece.width < 2 * (sides[column + 1] - sides[column]):
            texts[column].append(piece.text)
    used = {column for column, found in texts.items() if found != ["—"]}  # Spreadsheets leave dashes in spacers.
    kept: list[Border] = []
    for index, border in enumerate(borders):
        is_box = all(covered(side.drawn, rect[1::2]) > WALL_SHARE for side in borders[max(index - 1, 0) : index + 1])
        if index in used or (is_box and border.at - (edges[index - 1] if index else rect[0]) > 2 * em):
            kept.append(border)
        elif kept:
            kept[-1] = Border(kept[-1].at, max(kept[-1].drawn, border.drawn, key=lambda d: covered(d, rect[1::2])))
    if kept and len(borders) not in used:
        is_box = covered(kept[-1].drawn, rect[1::2]) > WALL_SHARE and rect[2] - kept[-1].at > 2 * em
        return kept if is_box else kept[:-1]
    return kept

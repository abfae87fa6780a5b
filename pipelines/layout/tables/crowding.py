"""Columns that stand so close that their text was taken for one piece."""

from bisect import bisect
from collections.abc import Sequence
from itertools import groupby, pairwise

from pipelines.layout.geometry import Interval
from pipelines.layout.patterns import CURRENCY, LIST_MARKER
from pipelines.layout.pieces import Piece
from pipelines.layout.tables.columns import NARROWEST_GAP_EM, Border, are_figures, columns_of, is_flush, split_at
from pipelines.layout.tables.entries import is_figure

WIDE_SPACE = 1.3  # Beside the other spaces of a line.


def part_tight_columns(rows: list[list[Piece]]) -> list[list[Piece]]:
    """Cut pieces at the gaps, a little wider than a space, that run down through nearly every row."""
    inner = [gap for row in rows for piece in row for gap in _inner_gaps(piece)]
    if not inner:
        return rows
    gaps = [
        [*((a.right, b.left) for a, b in pairwise(row)), *(gap for piece in row for gap in _inner_gaps(piece))]
        for row in rows
    ]
    borders: list[Border] = []
    for low, high in sorted(inner, key=lambda gap: gap[1] - gap[0]):
        at = (low + high) / 2
        if any(low < border.at < high for border in borders):
            continue
        through = [
            found
            for row, found in zip(rows, gaps, strict=True)
            if any(p.left < at < p.right for p in row) or any(a < at < b for a, b in found)
        ]
        parted = sum(any(a < at < b for a, b in found) for found in through)
        if parted >= max(3, 0.7 * len(through)):
            borders.append(Border(at))
    return [[part for piece in row for part in split_at(piece, borders)] for row in rows] if borders else rows


def _inner_gaps(piece: Piece) -> list[Interval]:
    least = NARROWEST_GAP_EM * piece.size
    return [
        (before.rect[2], token.rect[0])
        for before, token in pairwise(piece.tokens)
        if token.rect[0] - before.rect[2] > least
        and (token.kind != "code" or are_figures(before.text, token.text))
        and before.text not in CURRENCY
        and token.text[0] not in "%)"
        and not LIST_MARKER.fullmatch(before.text)
    ]


def split_headings(rows: list[list[Piece]], borders: Sequence[Border]) -> list[list[Piece]]:
    """Cut a piece that lies over several columns, if its words fall into them and line up with each."""
    edges = [border.at for border in borders]
    placed = [[(piece, *columns_of(piece, edges)) for piece in row] for row in rows]
    if all(first == last for row in placed for _, first, last in row):
        return rows
    columns: list[list[Piece]] = [[] for _ in range(len(edges) + 1)]
    for piece, first, last in (entry for row in placed for entry in row):
        if first == last:
            columns[first].append(piece)
    return [
        [
            part
            for piece, first, last in row
            for part in ([piece] if first == last else _shared_out(piece, edges, columns))
        ]
        for row in placed
    ]


def _shared_out(piece: Piece, edges: Sequence[float], columns: Sequence[Sequence[Piece]]) -> list[Piece]:
    groups = groupby(piece.tokens, key=lambda token: bisect(edges, (token.rect[0] + token.rect[2]) / 2))
    parts = {column: Piece(list(tokens)) for column, tokens in groups}
    if len(parts) < 2 or (piece.text[0].isupper() and any(map(_goes_on, parts.values()))):
        return [piece]
    spaces = [token.rect[0] - before.rect[2] for before, token in pairwise(piece.tokens)]
    cuts = [after.left - before.right for before, after in pairwise(parts.values())]
    if min(cuts) > WIDE_SPACE * min(*spaces, 0.3 * piece.size) and piece.tokens[0].kind != "code":
        return list(parts.values())
    lined_up = all(_lines_up(part, columns[column]) for column, part in parts.items())
    return list(parts.values()) if lined_up else [piece]


def _goes_on(piece: Piece) -> bool:
    return piece.text[0].islower() or piece.text[0] == "("


def _lines_up(piece: Piece, column: Sequence[Piece]) -> bool:
    """With most of its column, or with a further line of its own cell."""
    flush = [other for other in column if is_flush(piece, other)]
    return 2 * len(flush) > len(column) or any(
        abs(other.middle - piece.middle) < 1.3 * piece.size and not is_figure(other.text) for other in flush
    )

"""Rows just outside what was first taken for a table, which keep to its columns and so belong to it."""

from bisect import bisect
from collections.abc import Sequence
from itertools import pairwise

from pipelines.layout.pieces import Piece
from pipelines.layout.tables.columns import columns_of, is_flush
from pipelines.layout.tables.entries import is_figure
from pipelines.layout.tables.sections import TITLE_SCALE
from pipelines.layout.tables.strips import RowStrip, is_marker, is_note, strips_of
from pipelines.layout.tables.table import Table

NEIGHBOUR_GAP_EM = 1.2
HEADER_GAP_EM = 1.8
MOST_LABELS = 3


def neighbouring_rows(table: Table, others: Sequence[Piece], em: float) -> list[Piece]:
    """Rows just outside a table's rules that keep to its columns: an unruled header, or the last of striped rows."""
    strips = strips_of([p for p in others if p.right > table.left and p.left < table.right])
    above = [strip for strip in strips if strip.first.middle < table.top]
    below = [strip for strip in strips if strip.first.middle > table.bottom]
    return [*rows_above(table, above, em), *_rows_below(table, below, em)]


def rows_above(table: Table, strips: Sequence[RowStrip], em: float) -> list[Piece]:
    found: list[Piece] = []
    labels: list[Piece] = []  # Those of sections count only if there is a row beyond them.
    edge = table.top
    for strip in reversed(strips):
        if edge - strip.bottom > (HEADER_GAP_EM if table.header_rows == 0 and not found else NEIGHBOUR_GAP_EM) * em:
            break
        if _keeps_to(strip, table, em, above=True) or _tops_a_heading(strip, found or table.source, table):
            found += [*labels, *strip.pieces]
            labels = []
        elif table.header_rows == 0 and len(labels) < MOST_LABELS and _is_label(strip, table, em):
            labels += strip.pieces
        else:
            break
        edge = strip.top
    return found


def _rows_below(table: Table, strips: Sequence[RowStrip], em: float) -> list[Piece]:
    found: list[Piece] = []
    labels: list[Piece] = []
    edge = table.bottom
    for strip in strips:
        if strip.top - edge > NEIGHBOUR_GAP_EM * em:
            break
        wraps = bool(found) and not labels and strip.top - edge < 0.4 * em and strip.first.text[0].islower()
        is_record = sum(is_figure(piece.text) for piece in strip.pieces[1:]) >= 0.5 * (table.column_count - 1)
        if wraps or (_keeps_to(strip, table, em, above=False) and (is_record or not labels)):
            found += [*labels, *strip.pieces]
            labels = []
        elif len(labels) < MOST_LABELS and _is_label(strip, table, em):
            labels += strip.pieces
        else:
            break
        edge = strip.bottom
    return found


def _tops_a_heading(strip: RowStrip, below: Sequence[Piece], table: Table) -> bool:
    """Whether this is the first line of the one heading that has more lines than the others."""
    piece = strip.first
    first, last = columns_of(piece, table.edges)
    if len(strip.pieces) > 1 or not 0 < first == last or is_note(piece):
        return False
    return any(0 < other.middle - piece.middle < 1.4 * piece.size and is_flush(piece, other) for other in below)


def _is_label(strip: RowStrip, table: Table, em: float) -> bool:
    piece = strip.first
    if len(strip.spans) > 1 or is_note(piece) or piece.size > TITLE_SCALE * table.size or piece.text.endswith("."):
        return False
    overflows = piece.left < table.left + 3 * em and piece.right < table.left + 0.75 * table.width
    return piece.left > table.left - em and (overflows or columns_of(piece, table.edges) == (0, 0))


def _keeps_to(strip: RowStrip, table: Table, em: float, above: bool) -> bool:
    row = strip.pieces
    if is_note(strip.first) or strip.spans[0][0] < table.left - em or strip.spans[-1][1] > table.right + em:
        return False
    if strip.first.size > TITLE_SCALE * table.size or _is_numbered_heading(strip):
        return False
    ranges = sorted({columns_of(piece, table.edges) for piece in row})
    if len(strip.spans) == 1:
        return above and ranges[0][0] > 0 and _is_column_heading(strip.first, table)
    if ranges[0][0] == 0 and len(row) == table.column_count and all(is_figure(piece.text) for piece in row[1:]):
        ranges[0] = (0, 0)  # A label that is longer than those seen so far.
    elif ranges[0][0] == 0 and ranges[0][1] > 0:  # Running text, unless it is a heading wider than its figures.
        ranges[0] = (1, ranges[0][1]) if row[0].left > table.left + 0.25 * table.width else (0, table.column_count)
    centres = [bisect(table.edges, (low + high) / 2) for low, high in strip.spans]
    is_apart = len(ranges) > 1 and all(a[1] < b[0] for a, b in pairwise(ranges))
    return is_apart or (above and (len(centres) > 2 or centres[0] > 0) and all(a < b for a, b in pairwise(centres)))


def _is_column_heading(piece: Piece, table: Table) -> bool:
    """Unlike a title, it is not centred over the whole table."""
    return abs(piece.centre - table.centre) > 0.04 * table.width and not piece.text.endswith(".")


def _is_numbered_heading(strip: RowStrip) -> bool:
    if len(strip.pieces) != 2:
        return False
    number, title = strip.pieces
    return title.bold and title.left - number.right < 4 * title.size and is_marker(number.text)

"""Tables that only the alignment of their text marks out."""

import re
from bisect import bisect
from collections.abc import Sequence
from itertools import pairwise

from pipelines.layout.columns import are_independent
from pipelines.layout.geometry import Interval, overlap, union
from pipelines.layout.patterns import (
    CAPTION,
    EQUATION_NUMBER,
    LIST_MARKER,
    NOTE_MARKER,
    NUMBER,
    SENTENCE_END,
    SOURCE_NOTE,
)
from pipelines.layout.pieces import Piece, body_size, rows_of
from pipelines.layout.tables.columns import columns_of
from pipelines.layout.tables.grid import build_table, is_contents
from pipelines.layout.tables.rules import Rules
from pipelines.layout.tables.table import Table

ROW_GAP_EM = 2.6  # More space than this ends a table.
NEIGHBOUR_GAP_EM = 1.2
CHANNEL_EM = 0.4
MOST_LONE_LINES = 6  # In a row, such as the further lines of a long cell.
LEAST_FILLED = 0.4

_MARKERS = (LIST_MARKER, NOTE_MARKER, re.compile(r"\d{1,2}(?:\.\d{1,2})+\.?"))

Row = Sequence[Piece]


def find_aligned(pieces: Sequence[Piece], rules: Rules) -> list[Table]:
    """The tables within one column of a page."""
    rows = rows_of(piece for piece in pieces if not piece.sideways)
    tables: list[Table] = []
    start = floor = 0
    while start < len(rows):
        end = _run_end(rows, start) if _is_split(rows[start]) else start + 1
        if end - start > 1 and (table := _build(rows[start:end], rules)):
            top = start
            while top > floor and _heads(rows[top - 1], rows[top], table):
                top -= 1
            tables.append((_build(rows[top:end], rules) if top < start else None) or table)
            floor = end
        start = end
    return tables


def neighbouring_rows(table: Table, others: Sequence[Piece], em: float) -> list[Piece]:
    """Rows just outside a table's rules that keep to its columns: an unruled header, or the last of striped rows."""
    rows = rows_of(p for p in others if not p.sideways and overlap((p.left, p.right), (table.left, table.right)) > 0)
    found: list[Piece] = []
    edge = table.top
    for row in reversed([row for row in rows if row[0].middle < table.top]):
        if edge - row[0].bottom > NEIGHBOUR_GAP_EM * em or not _keeps_to(row, table, em, above=True):
            break
        found += row
        edge = row[0].top
    edge = table.bottom
    for row in (row for row in rows if row[0].middle > table.bottom):
        if row[0].top - edge > NEIGHBOUR_GAP_EM * em or not _keeps_to(row, table, em, above=False):
            break
        found += row
        edge = row[0].bottom
    return found


def _keeps_to(row: Row, table: Table, em: float, above: bool) -> bool:
    if _is_note(row) or row[0].left < table.left - em or row[-1].right > table.right + em:
        return False
    ranges = [columns_of(piece, table.edges) for piece in row]
    if len(row) == 1:
        return above and ranges[0][0] > 0 and _is_column_heading(row[0], table)
    if ranges[0][0] == 0 and ranges[0][1] > 0:  # Running text, unless it is a heading wider than its figures.
        ranges[0] = (1, ranges[0][1]) if row[0].left > table.left + 0.25 * table.width else (0, table.column_count)
    centres = [bisect(table.edges, piece.centre) for piece in row]
    return all(a[1] < b[0] for a, b in pairwise(ranges)) or (
        above and len(row) > 2 and all(a < b for a, b in pairwise(centres))
    )


def _is_column_heading(piece: Piece, table: Table) -> bool:
    """Unlike a title, it is not centred over the whole table."""
    return abs(piece.centre - table.centre) > 0.08 * table.width and not piece.text.endswith(".")


def _heads(row: Row, below: Row, table: Table) -> bool:
    em = row[0].size
    return below[0].top - row[0].bottom < NEIGHBOUR_GAP_EM * em and _keeps_to(row, table, em, above=True)


def _is_note(row: Row) -> bool:
    return bool(CAPTION.match(row[0].text) or SOURCE_NOTE.match(row[0].text))


def _is_split(row: Row) -> bool:
    return len(row) > 1 and not _is_note(row)


def _gaps(row: Row) -> list[Interval]:
    return [(before.right, after.left) for before, after in pairwise(row)]


def _open_share(gaps: Sequence[Interval], row: Row) -> float:
    """The share of `gaps` in which `row` leaves a channel."""
    free = [(-1e9, row[0].left), *_gaps(row), (row[-1].right, 1e9)]
    return sum(any(overlap(gap, f) > CHANNEL_EM * row[0].size for f in free) for gap in gaps) / len(gaps)


def _run_end(rows: Sequence[Row], start: int) -> int:
    """The row after the last that keeps to the channels of those before it."""
    last = start
    for index in range(start + 1, len(rows)):
        row, gaps = rows[index], _gaps(rows[last])
        if (
            _is_note(row)
            or index - last > MOST_LONE_LINES
            or row[0].top - rows[index - 1][0].bottom > ROW_GAP_EM * row[0].size
        ):
            break
        if len(row) > 1:
            if max(_open_share(gaps, row), _open_share(_gaps(row), rows[last])) < 0.6:
                break
            last = index
        elif _open_share(gaps, row) < 1 and row[0].left < rows[last][0].right and _open_share(gaps[:1], row) == 0:
            break
    end = last + 1
    while end < len(rows) and len(rows[end]) == 1 and _is_further_line(rows[end][0], rows[end - 1], rows[last]):
        end += 1
    return end


def _is_further_line(piece: Piece, above: Row, record: Row) -> bool:
    close = piece.top - above[0].bottom < 0.5 * piece.size
    in_cell = piece.left > record[0].right or piece.text[0].islower()
    return close and in_cell and _open_share(_gaps(record), [piece]) == 1


def _build(rows: Sequence[Row], rules: Rules) -> Table | None:
    split = [row for row in rows if len(row) > 1]
    pieces = [piece for row in rows for piece in row]
    if len(split) < 2 or _is_list(split) or _is_mathematics(pieces):
        return None
    table = build_table(pieces, rules, union(piece.rect for piece in pieces))
    if table is None or is_contents(table) or any(token.kind == "field" for p in pieces for token in p.tokens):
        return None
    records = [row for row in table.rows if sum(bool(cell.pieces) for cell in row) > 1]
    numbers = sum(bool(NUMBER.fullmatch(cell.text)) for cell in table.filled)
    enough = len(records) >= 3 or (len(records) == 2 and table.column_count >= 3 and numbers >= 2)
    spanning = sum(cell.colspan > 1 for cell in table.filled if cell.row >= table.header_rows)
    clean = len(table.filled) >= LEAST_FILLED * len(table.cells) and spanning <= 0.2 * len(table.filled)
    return table if enough and clean and not _is_directory(table, pieces) else None


def _is_directory(table: Table, pieces: Sequence[Piece]) -> bool:
    """Columns of names or index entries share their baselines, but not the spaces between their entries."""
    columns: list[list[Piece]] = [[] for _ in range(table.column_count)]
    for piece in pieces:
        columns[bisect(table.edges, piece.centre)].append(piece)
    em = body_size(pieces)
    balanced = 2 * min(map(len, columns[:-1])) > max(map(len, columns))
    return balanced and all(are_independent(left, right, em) for left, right in pairwise(columns))


def _is_list(rows: Sequence[Row]) -> bool:
    """Numbered items, notes and labelled values have a gap too, but only after their marker."""
    marked = sum(
        len(row) == 2
        and not NUMBER.fullmatch(row[1].text)
        and (row[0].text.endswith(":") or any(marker.fullmatch(row[0].text) for marker in _MARKERS))
        for row in rows
    )
    bulleted = sum(all(LIST_MARKER.match(piece.text) and piece.text[-1].isalpha() for piece in row) for row in rows)
    sentences = sum(row[0].is_prose and bool(SENTENCE_END.search(row[0].text)) and row[1].is_prose for row in rows)
    return marked + bulleted + sentences >= 0.7 * len(rows)


def _is_mathematics(pieces: Sequence[Piece]) -> bool:
    tokens = [token for piece in pieces for token in piece.tokens]
    equations = sum(
        "=" in piece.text or bool(EQUATION_NUMBER.fullmatch(piece.text) and "." in piece.text) for piece in pieces
    )
    return sum(token.kind == "math" for token in tokens) > 0.4 * len(tokens) or equations > 0.3 * len(pieces)

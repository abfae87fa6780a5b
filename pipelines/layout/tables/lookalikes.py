"""What lines up as a table does and is something else: lists, contents, equations and the columns of a page."""

import re
from bisect import bisect
from collections.abc import Sequence
from itertools import pairwise

from pipelines.layout.columns import are_independent
from pipelines.layout.patterns import (
    EQUATION_NUMBER,
    LEADER,
    LIST_MARKER,
    NUMBER,
    PAGE_NUMBER,
    SENTENCE_END,
)
from pipelines.layout.pieces import Piece, body_size
from pipelines.layout.tables.entries import is_figure
from pipelines.layout.tables.sections import TITLE_SCALE
from pipelines.layout.tables.strips import Row, RowStrip, is_marker
from pipelines.layout.tables.table import Table

_ENTRY_END = re.compile(r"[.·…] ?[.·…] ?(\d{1,4})$")


def is_directory(table: Table) -> bool:
    """Columns of names or index entries share their baselines, but not the spaces between their entries."""
    columns: list[list[Piece]] = [[] for _ in range(table.column_count)]
    for piece in sorted(table.source, key=lambda piece: piece.middle):
        columns[bisect(table.edges, piece.centre)].append(piece)
    if any(2 * sum(is_figure(piece.text) for piece in column) > len(column) for column in columns):
        return False
    balanced = 2 * min(map(len, columns[:-1])) > max(map(len, columns))
    return balanced and all(are_independent(left, right, table.size) for left, right in pairwise(columns))


def is_plot(table: Table) -> bool:
    """The values on a chart's curves: nothing but figures, with gaps among them or several in one place."""
    if table.header_rows or not all(is_figure(cell.text) for cell in table.filled):
        return False
    return any(len(cell.pieces) > 1 for cell in table.filled) or len(table.filled) < 0.8 * len(table.cells)


def has_titles(strips: Sequence[RowStrip]) -> bool:
    """Larger type among the rows shows these to be the columns of a page."""
    pieces = [piece for strip in strips for piece in strip.pieces]
    if 4 * sum(is_figure(piece.text) for piece in pieces) > len(pieces):
        return False
    em = body_size(pieces)
    large = [piece for strip in strips[2:] for piece in strip.pieces if piece.size > TITLE_SCALE * em]
    prose = sum(piece.is_prose for piece in pieces)
    return 0 < sum(not is_figure(piece.text) for piece in large) < 0.3 * len(strips) and prose > 0.7 * len(strips)


def leads_to_pages(rows: Sequence[Row]) -> bool:
    """A table of contents: dots that lead to rising numbers."""
    texts = (" ".join(piece.text for piece in row) for row in rows)
    pages = [int(entry[1]) for text in texts if (entry := _ENTRY_END.search(text[-16:]))]
    return 2 * len(pages) > len(rows) and sum(a <= b for a, b in pairwise(pages)) >= 0.9 * (len(pages) - 1)


def is_list(rows: Sequence[Row]) -> bool:
    """Numbered items, notes and labelled values have a gap too, but only after their marker."""
    marked = sum(
        len(row) == 2 and not NUMBER.fullmatch(row[1].text) and (row[0].text.endswith(":") or is_marker(row[0].text))
        for row in rows
    )
    bulleted = sum(all(LIST_MARKER.match(piece.text) and piece.text[-1].isalpha() for piece in row) for row in rows)
    sentences = sum(
        len(row) == 2 and row[0].is_prose and bool(SENTENCE_END.search(row[0].text)) and row[1].is_prose for row in rows
    )
    return marked + bulleted + sentences >= 0.7 * len(rows)


def is_mathematics(pieces: Sequence[Piece]) -> bool:
    tokens = [token for piece in pieces for token in piece.tokens]
    equations = sum(
        "=" in piece.text or bool(EQUATION_NUMBER.fullmatch(piece.text) and "." in piece.text) for piece in pieces
    )
    return sum(token.kind == "math" for token in tokens) > 0.4 * len(tokens) or equations > 0.3 * len(pieces)


def is_contents(table: Table) -> bool:
    """Whether this is a table of contents, which is a list: titles, each with a page number no lower than the last."""
    if table.column_count > 4:
        return False
    rows = [texts for row in table.rows if (texts := [cell.text for cell in row if cell.pieces])]
    ends = [LEADER.sub("", row[-1]).strip() for row in rows if len(row) > 1]
    if len(ends) < 3 or not (PAGE_NUMBER.fullmatch(ends[0]) or ends[0].lower() == "page"):
        return False
    pages = [int(end) if end.isdecimal() else 0 for end in ends if PAGE_NUMBER.fullmatch(end) and end.isalnum()]
    rising = sum(a <= b for a, b in pairwise(pages))
    titled = sum(len(row) > 1 and not is_figure(row[-2]) for row in rows)
    return len(pages) >= 0.6 * len(ends) and rising >= 0.9 * (len(pages) - 1) and titled >= 0.8 * len(ends)

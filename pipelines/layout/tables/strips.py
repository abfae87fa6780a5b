"""Text in strips across a column of the page, each with the white channels that it leaves."""

import re
from collections.abc import Sequence
from itertools import pairwise
from math import inf

from pipelines.layout.geometry import Interval, merged, overlap
from pipelines.layout.patterns import (
    CAPTION,
    LIST_MARKER,
    NOTE_MARKER,
    SOURCE_NOTE,
)
from pipelines.layout.pieces import Piece, rows_of
from pipelines.layout.tables.entries import without_leaders
from pipelines.layout.tables.rows import STAGGER_EM

CHANNEL_EM = 0.4
# Word processors draw some bullets as a letter of a symbol font.
_MARKERS = (LIST_MARKER, NOTE_MARKER, re.compile(r"\d{1,2}(?:\.\d{1,2})+\.?|[o§Øüvq\W]"))
Row = Sequence[Piece]


class RowStrip:
    """A line of text, or the staggered lines of cells that are each centred in their row."""

    def __init__(self, row: Row) -> None:
        self.pieces, self.first = list(row), row[0]
        self.top, self.bottom = row[0].top, row[0].bottom
        parts = [part for piece in row for part in without_leaders(piece)] or row
        self.spans: list[Interval] = [(piece.left, piece.right) for piece in parts]

    def add(self, other: "RowStrip") -> None:
        self.pieces = sorted([*self.pieces, *other.pieces], key=lambda piece: piece.left)
        self.first, self.bottom = self.pieces[0], other.bottom
        self.spans = merged([*self.spans, *other.spans])

    @property
    def gaps(self) -> list[Interval]:
        return [(before[1], after[0]) for before, after in pairwise(self.spans)]

    def open_share(self, gaps: Sequence[Interval]) -> float:
        """The share of `gaps` in which this leaves a channel."""
        free = [(-inf, self.spans[0][0]), *self.gaps, (self.spans[-1][1], inf)]
        least = CHANNEL_EM * self.first.size
        return sum(any(overlap(gap, f) > least for f in free) for gap in gaps) / len(gaps)


def strips_of(pieces: Sequence[Piece]) -> list[RowStrip]:
    strips: list[RowStrip] = []
    for row in rows_of(piece for piece in pieces if not piece.sideways):
        strip = RowStrip(row)
        if strips and _is_staggered(strips[-1], strip):
            strips[-1].add(strip)
        else:
            strips.append(strip)
    return strips


def _is_staggered(above: RowStrip, strip: RowStrip) -> bool:
    if strip.top - above.bottom > -STAGGER_EM * strip.first.size:
        return False
    return not any(
        piece.bottom > strip.top and overlap((piece.left, piece.right), span) > 0
        for piece in above.pieces
        for span in strip.spans
    )


def is_note(piece: Piece) -> bool:
    return bool(CAPTION.match(piece.text) or SOURCE_NOTE.match(piece.text))


def is_marker(text: str) -> bool:
    return any(marker.fullmatch(text) for marker in _MARKERS)

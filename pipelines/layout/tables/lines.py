"""A line of text across a table, and the signs that a cell's text goes on from one line to the next."""

import re
from collections.abc import Sequence

from pipelines.layout.geometry import Interval
from pipelines.layout.patterns import BULLETS
from pipelines.layout.pieces import Piece
from pipelines.layout.tables.columns import columns_of
from pipelines.layout.tables.entries import is_figure, is_value

SPACE_EM = 0.35
INDENT_EM = 0.3

_OPEN_END = re.compile(r"(?:[,&/±]|\w[-–]|\b(?:of|and|or|for|to|in|on|by|the|from|with|under|per|at))$")


class TextLine:
    def __init__(self, pieces: Sequence[Piece], edges: Sequence[float]) -> None:
        self.top, self.bottom = min(piece.top for piece in pieces), max(piece.bottom for piece in pieces)
        self.middle = (self.top + self.bottom) / 2
        self.placed = [(piece, *columns_of(piece, edges)) for piece in pieces]  # With its first and last column.
        self.cells: dict[int, Piece] = {}
        for piece, first, _ in self.placed:
            before = self.cells.get(first)
            self.cells[first] = Piece([*before.tokens, *piece.tokens]) if before else piece
        self.figures = {column for column, piece in self.cells.items() if is_figure(piece.text)}
        values = sum(column > 0 and is_value(self.cells[column].text) for column in self.figures)
        self.labelled = 0 in self.cells
        self.label_only = self.labelled and len(self.cells) == 1
        self.is_record = values > 1 or (values == 1 and self.labelled)

    @property
    def bold(self) -> bool:
        return all(piece.bold for piece in self.cells.values())


Lines = Sequence[TextLine]


def column_extents(lines: Sequence[TextLine], spans: Sequence[Interval]) -> list[Interval]:
    """The part of each column that its text takes, which beside a wide channel is far from all of it."""
    columns: list[list[Piece]] = [[] for _ in spans]
    for line in lines:
        for piece, first, last in line.placed:
            if first == last:
                columns[first].append(piece)
    return [
        (min(piece.left for piece in pieces), max(piece.right for piece in pieces)) if pieces else span
        for pieces, span in zip(columns, spans, strict=True)
    ]


def ends_open(text: str) -> bool:
    """Whether text ends in a mark or a small word that needs something after it."""
    return bool(_OPEN_END.search(text, max(len(text) - 7, 0)))


def reads_on(above: Piece, piece: Piece, cased: bool = True) -> bool:
    """Whether the words show that `piece` goes on from `above`. `cased` says that cells open with a capital."""
    before, text = above.text, piece.text
    if before.endswith(":") or text[0] in BULLETS:
        return False
    if ends_open(before) or before.count("(") > before.count(")"):
        return True
    if text[0].islower():
        return cased and not is_figure(text) and not is_figure(before) and (" " in before or not before[0].islower())
    return text[0] == "(" and text[1:2].isalpha() and text[2:3] != ")" and before[0] != "("


def had_room(above: Piece, piece: Piece, extent: Interval) -> bool:
    """Whether the first word of `piece` would have fitted after `above`, in a column whose text takes `extent`."""
    word = piece.words[0]
    needed = word.rect[2] - word.rect[0] if word.text.isascii() or " " in piece.text else piece.size
    indent = above.left - extent[0] if abs(above.left - piece.left) < 2 * piece.size else 0
    return above.width + min(indent, 3 * piece.size) + SPACE_EM * piece.size + needed < extent[1] - extent[0]


def starts_afresh(above: Piece, piece: Piece, extent: Interval, cased: bool) -> bool:
    """Whether `piece`, which does not read on from `above`, cannot be what that had no room for either."""
    if (
        above.text.endswith(":" if cased else (":", "."))
        or above.bold != piece.bold
        or (is_figure(above.text) and is_figure(piece.text))
    ):
        return True
    return had_room(above, piece, extent)

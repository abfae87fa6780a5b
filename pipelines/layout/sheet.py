"""The input of layout analysis, the same whether it came from a text layer or from OCR."""

from bisect import bisect_left
from typing import Literal

from msgspec import Struct

# Left, top, right, bottom in the sheet's own units (points or pixels), with the text upright.
Rect = tuple[float, float, float, float]

TokenKind = Literal["text", "math", "code", "field"]


class Token(Struct, frozen=True, gc=False):
    """A word as found on the page."""

    text: str
    rect: Rect
    size: float  # Type size in the sheet's units; OCR estimates it from the height of the line.
    bold: bool = False
    confidence: float = 1.0
    italic: bool = False
    font: str = ""
    colour: int = 0  # 0xRRGGBB
    kind: TokenKind = "text"  # Set in a mathematical or a fixed-width font, or entered in a form.
    suspect: bool = False  # Its font seems to misname one of its glyphs.
    follows: bool = False  # It goes on from the word before, across letter-spacing or the place of hidden text.


Run = tuple[Token, ...]  # Words that the source put on one line, in logical order.


class Gutter(Struct, frozen=True):
    """The strip between two columns of a scan, which may lean and bend."""

    top: float
    bottom: float
    course: tuple[tuple[float, float], ...]  # Its y and x beside each line, from the top down.

    def x_at(self, y: float) -> float:
        return self.course[min(bisect_left(self.course, (y,)), len(self.course) - 1)][1]


class Sheet(Struct, frozen=True):
    width: float
    height: float
    runs: tuple[Run, ...]
    rules: tuple[Rect, ...] = ()  # Thin horizontal and vertical lines.
    pictures: tuple[Rect, ...] = ()
    scanned: bool = False  # Sizes and positions are estimates, and the order of the runs means nothing.
    sideways: tuple[Run, ...] = ()  # Lines that run in another direction than the rest.
    shades: tuple[Rect, ...] = ()  # Filled rectangles: table cells, sidebars, the bars of a chart.
    gutters: tuple[Gutter, ...] = ()

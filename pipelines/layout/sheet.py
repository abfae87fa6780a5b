"""The input of layout analysis, the same whether it came from a text layer or from OCR."""

from msgspec import Struct

# Left, top, right, bottom in the sheet's own units (points or pixels), with the text upright.
Rect = tuple[float, float, float, float]


class Token(Struct, frozen=True, gc=False):
    """A word as found on the page."""

    text: str
    rect: Rect
    size: float  # Type size in the sheet's units; OCR estimates it from the height of the line.
    bold: bool = False
    confidence: float = 1.0


class Sheet(Struct, frozen=True):
    width: float
    height: float
    runs: tuple[tuple[Token, ...], ...]  # Words that the source put on one line, in logical order.
    rules: tuple[Rect, ...] = ()  # Thin horizontal and vertical lines.
    pictures: tuple[Rect, ...] = ()
    scanned: bool = False  # Sizes and positions are estimates, and the order of the runs means nothing.

"""A line's ink, glyph by glyph, for what the recognisers do not tell: the size and height of a figure."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipelines.imaging.ink import Pixels, find_marks
from pipelines.readers.ocr.strip import Strip, own_ink

SMALL = 0.33, 0.8  # The heights of a small figure, as shares of a figure's.

Shape = NDArray[np.bool_]


class Glyph(NamedTuple):
    """Marks that stand over one another."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def height(self) -> int:
        return self.bottom - self.top


class LineInk:
    def __init__(self, pixels: Pixels, strip: Strip) -> None:
        self._ink = own_ink(pixels, strip)
        self.width = self._ink.shape[1]
        glyphs = _glyphs(self._ink)
        self.figure = float(np.quantile([glyph.height for glyph in glyphs] or [0], 0.8))  # Its height.
        self.glyphs = [glyph for glyph in glyphs if glyph.height >= SMALL[0] * self.figure]

    def shape(self, glyph: Glyph) -> Shape:
        return self._ink[glyph.top : glyph.bottom, glyph.left : glyph.right]

    def between(self, start: float, end: float) -> list[Glyph]:
        """Two fractions of the line's length."""
        return [glyph for glyph in self.glyphs if start <= (glyph.left + glyph.right) / 2 / self.width < end]


def _glyphs(ink: Shape) -> list[Glyph]:
    glyphs: list[Glyph] = []
    for left, top, width, height, _ in sorted(np.column_stack(find_marks(ink.view(np.uint8))).tolist()):
        right, bottom = left + width, top + height
        if glyphs and (last := glyphs[-1]).right - left > 0.15 * min(width, last.right - last.left):
            glyphs[-1] = Glyph(last.left, min(last.top, top), max(last.right, right), max(last.bottom, bottom))
        else:
            glyphs.append(Glyph(left, top, right, bottom))
    return glyphs

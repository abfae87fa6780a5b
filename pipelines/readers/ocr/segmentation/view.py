"""A page turned so that its text is upright and level, and the way back to the page as shown."""

import math

import cv2
import numpy as np

from pipelines.imaging.ink import Pixels
from pipelines.layout.boxes import turn_back
from pipelines.model.page import Box
from pipelines.readers.ocr.strip import Strip


class UprightScan:
    def __init__(self, shown: Pixels, rotation: int, skew: float = 0.0) -> None:
        """Turns the page clockwise by `rotation`, a multiple of 90, and then levels lines that fall by `skew`."""
        self.rotation = rotation
        self.pixels: Pixels = np.ascontiguousarray(np.rot90(shown, -rotation // 90))
        self._skew = skew
        self._turned_size = height, width = self.pixels.shape
        cos, sin = math.cos(math.radians(skew)), math.sin(math.radians(skew))
        size = round(width * cos + height * abs(sin)), round(height * cos + width * abs(sin))
        turn = np.array([[cos, sin], [-sin, cos]])
        self._level = np.column_stack([turn, (size - turn @ (width, height)) / 2])
        self._unlevel = np.asarray(cv2.invertAffineTransform(self._level), float)
        if skew:
            level = cv2.warpAffine(
                self.pixels, self._level, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
            )
            self.pixels = np.asarray(level, np.uint8)

    def levelled(self, strip: Strip) -> Strip:
        """Where a strip that was found before levelling lies now."""
        x, y = (self._level @ (strip.x, strip.y, 1)).tolist()
        return strip._replace(x=x, y=y, angle=strip.angle - self._skew)

    def as_shown(self, box: Box) -> Box:
        """From fractions of this view to fractions of the page as shown."""
        if self._skew:
            height, width = self.pixels.shape
            corners = np.array([(x * width, y * height, 1) for x in box[::2] for y in box[1::2]])
            xs, ys = (corners @ self._unlevel.T / self._turned_size[::-1]).clip(0, 1).T.tolist()
            box = min(xs), min(ys), max(xs), max(ys)
        return turn_back(box, self.rotation)

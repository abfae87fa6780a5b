"""The rectangle around a line of text, and the pixels in it."""

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from pipelines.imaging.ink import Pixels
from pipelines.layout.sheet import Rect

STRIP_EMS = 1.25  # A strip is this many times as high as its type.
_LONG = 4  # A strip this many times as long as it is high holds several words.
_CORE = 0.2  # In heights. Ink belongs to this line, not to the one above or below, if it comes this near the middle.


class Strip(NamedTuple):
    """In pixels. It runs along `angle`, in degrees clockwise from rightwards."""

    x: float
    y: float
    length: float
    height: float
    angle: float = 0.0

    @property
    def is_sideways(self) -> bool:
        return round(self.angle / 90) % 2 == 1

    @property
    def left(self) -> float:
        """Of a strip that is about level, as is `right`."""
        return self.x - self.length / 2

    @property
    def right(self) -> float:
        return self.x + self.length / 2

    def point(self, along: float, down: float) -> tuple[float, float]:
        """The position in the image of a point given from the strip's centre."""
        cos, sin = math.cos(math.radians(self.angle)), math.sin(math.radians(self.angle))
        return self.x + along * cos - down * sin, self.y + along * sin + down * cos

    def y_at(self, x: float) -> float:
        return self.y + (x - self.x) * math.tan(math.radians(self.angle))

    def corners(self) -> list[tuple[float, float]]:
        return [self.point(x * self.length / 2, y * self.height / 2) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]

    def turned(self, degrees: float) -> "Strip":
        """The same rectangle, read in a direction that is a multiple of 90 degrees further clockwise."""
        length, height = (self.height, self.length) if degrees % 180 else (self.length, self.height)
        return Strip(self.x, self.y, length, height, self.angle + degrees)

    def part(self, start: float, end: float) -> "Strip":
        """Between two fractions of its length."""
        x, y = self.point(((start + end) / 2 - 0.5) * self.length, 0)
        return Strip(x, y, (end - start) * self.length, self.height, self.angle)

    def between(self, left: float, right: float) -> "Strip":
        """The part of a level strip between two columns of the image."""
        return self.part((left - self.left) / self.length, (right - self.left) / self.length)


def strip_around(rect: Rect, margin: float) -> Strip:
    left, top, right, bottom = rect
    return Strip((left + right) / 2, (top + bottom) / 2, right - left + 2 * margin, bottom - top + 2 * margin)


def is_long(strip: Strip) -> bool:
    return strip.length >= _LONG * strip.height


def usual_height(strips: Sequence[Strip]) -> float:
    """Of the lines of running text, where there are any. There must be some strips."""
    return statistics.median(min(strip.height, strip.length) for strip in list(filter(is_long, strips)) or strips)


def cut_out(pixels: Pixels, strip: Strip) -> Pixels:
    """The strip's pixels, level and at their own scale."""
    width, height = max(1, round(strip.length)), max(1, round(strip.height))
    x, y = strip.point(-(width - 1) / 2, -(height - 1) / 2)
    cos, sin = math.cos(math.radians(strip.angle)), math.sin(math.radians(strip.angle))
    to_page = np.array([[cos, -sin, x - 0.5], [sin, cos, y - 0.5]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    line = cv2.warpAffine(pixels, to_page, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(line, np.uint8)


def own_ink(pixels: Pixels, strip: Strip) -> NDArray[np.bool_]:
    """The line's ink, without rules and the tails of its neighbours. It may be lighter than the paper."""
    line = cut_out(pixels, strip)
    height = line.shape[0]
    _, dark = cv2.threshold(line, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(dark if cv2.mean(dark)[0] < 0.55 else 1 - dark)
    _, top, wide, tall, _ = stats.T
    own = (top < height * (0.5 + _CORE + 0.1)) & (top + tall > height * (0.5 - _CORE))
    own &= ~((tall == height) & (wide < height / 4)) & ~((wide > 3 * height) & (tall < height / 5))
    own[0] = False
    return np.asarray(own.take(np.asarray(labels, np.int32)), np.bool_)


def covered(shape: tuple[int, ...], strips: Sequence[Strip], cell_px: int) -> Pixels:
    """A mask of an image's cells that lie under a strip."""
    mask = np.zeros([max(1, side // cell_px) for side in shape], np.uint8)
    for strip in strips:
        cv2.fillConvexPoly(mask, (np.array(strip.corners()) / cell_px).astype(np.int32), 1)
    return mask

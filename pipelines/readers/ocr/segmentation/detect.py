"""Finds the lines of text in an image."""

import math
from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from pipelines.imaging.ink import Pixels, resized
from pipelines.readers.ocr.network import Detect
from pipelines.readers.ocr.strip import Strip

_GLYPH_PX = 5.5  # Lines are found reliably with letters this large, and the cost grows with the area.
_MIN_PIXELS = 450_000  # A page of large type may still have a small footnote.

_STRIDE = 32  # The network takes only multiples of this.
_TILE_PX = 1280  # Larger images go through the network in tiles, which bounds its memory.
_OVERLAP_PX = 64
_TEXT_PROBABILITY = 76  # Of 255.
_CROWDED_PROBABILITY = 190
_MIN_SCORE = 127.5
_MIN_CORE_PX = 2
_GROWTH = 1.4  # The network marks the core of a line, which grows back by this times its area over its perimeter.


class Detector:
    def __init__(self, detect: Detect) -> None:
        self._detect = detect

    def find(self, pixels: Pixels, scale: float, crowded: bool = False) -> list[Strip]:
        """Looks at the image at `scale`. Angles lie within 45 degrees of level, so a vertical line is a tall strip.

        `crowded` parts lines that touch, at the price of breaking faint ones.
        """
        height, width = (max(1, round(side * scale)) for side in pixels.shape)
        small = np.pad(resized(pixels, width, height), ((0, -height % _STRIDE), (0, -width % _STRIDE)), mode="edge")
        probability = self._probability(small)[:height, :width]
        cores = cv2.dilate(
            (probability > (_CROWDED_PROBABILITY if crowded else _TEXT_PROBABILITY)).view(np.uint8),
            np.ones((2, 2), np.uint8),
        )
        strips = []
        for outline in cv2.findContours(cores, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
            (x, y), (across, down), angle = cv2.minAreaRect(outline)
            if min(across, down) < _MIN_CORE_PX or _score(probability, np.asarray(outline)) < _MIN_SCORE:
                continue
            growth = _GROWTH * across * down / (across + down)
            strip = Strip(x / scale, y / scale, (across + growth) / scale, (down + growth) / scale, angle)
            strips.append(strip.turned(-90 * round(angle / 90)))
        return sorted(strips, key=lambda strip: (strip.y, strip.x))

    def _probability(self, pixels: Pixels) -> Pixels:
        probability = np.zeros(pixels.shape, np.uint8)
        for rows, kept_rows in _spans(pixels.shape[0]):
            for columns, kept_columns in _spans(pixels.shape[1]):
                tile = self._detect(pixels[rows, columns])
                probability[rows, columns][kept_rows, kept_columns] = tile[kept_rows, kept_columns]
        return probability


def detection_scale(pixels: Pixels, glyph_px: float) -> float:
    return min(1.0, max(math.sqrt(_MIN_PIXELS / pixels.size), _GLYPH_PX / glyph_px if glyph_px else 0))


def _spans(side: int) -> Iterator[tuple[slice, slice]]:
    """The extent of each tile along one side, and the part of the tile that is far enough from a cut to keep."""
    step = _STRIDE * math.ceil(side / math.ceil(side / _TILE_PX) / _STRIDE)
    for start in range(0, side, step):
        lead = min(start, _OVERLAP_PX)
        yield slice(start - lead, start + step + _OVERLAP_PX), slice(lead, lead + step)


def _score(probability: Pixels, outline: NDArray[np.int32]) -> float:
    left, top, width, height = cv2.boundingRect(outline)
    inside = np.zeros((height, width), np.uint8)
    cv2.fillPoly(inside, [outline - (left, top)], 1)
    return float(cv2.mean(probability[top : top + height, left : left + width], inside)[0])

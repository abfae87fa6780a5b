"""Finds ruled lines in a scan."""

import cv2
import numpy as np

from pipelines.imaging.ink import Pixels, find_marks
from pipelines.layout.sheet import Rect

_MIN_CONTRAST = 40  # Of 255. Hairlines come out fainter than letters.

# In heights of a line of text.
_MIN_STRETCH = 1.5  # Unbroken and straight; no stroke of a letter is.
_MAX_BREAK = 0.5
_MAX_THICKNESS = 0.3


def find_rules(contrast: Pixels, line_px: float) -> tuple[list[Rect], list[Rect]]:
    """The horizontal rules and the vertical ones."""
    # Halving by the darkest of four pixels keeps hairlines, and lets a rule lean a little.
    thin = cv2.dilate(contrast, np.ones((2, 2), np.uint8))[::2, ::2]
    mask = (thin > _MIN_CONTRAST).view(np.uint8)
    across = _level_rules(mask, line_px / 2)
    down = _level_rules(np.asarray(cv2.transpose(mask), np.uint8), line_px / 2)
    return across, [(left, top, right, bottom) for top, left, bottom, right in down]


def _level_rules(mask: Pixels, line_px: float) -> list[Rect]:
    def kernel(rows: float, columns: float) -> Pixels:
        return np.ones((round(rows * line_px) | 1, round(columns * line_px) | 1), np.uint8)

    stretch = kernel(0, _MIN_STRETCH)
    joined = np.asarray(cv2.erode(mask, stretch), np.uint8)
    rows = np.flatnonzero(joined.max(axis=1))  # Few have a straight stretch, and the rest need no more work.
    if not rows.size:
        return []
    joined[rows] = cv2.morphologyEx(cv2.dilate(joined[rows], stretch), cv2.MORPH_CLOSE, kernel(0, _MAX_BREAK))
    marks = find_marks(joined)
    rules = []
    for left, top, width, height, area in np.column_stack(marks).tolist():
        thickness, middle = area / width, 2 * top + height
        if thickness <= max(2, _MAX_THICKNESS * line_px):
            rules.append((2.0 * left, middle - thickness / 2, 2.0 * (left + width), middle + thickness / 2))
    return rules

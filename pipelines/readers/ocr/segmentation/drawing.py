"""What a scan holds beside its text: rules and pictures."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from pipelines.imaging.ink import Ink, Pixels, cell_means, find_marks
from pipelines.imaging.ruled_lines import find_rules
from pipelines.layout.sheet import Rect
from pipelines.readers.ocr.strip import Strip, covered

_CELL_PX = 8
_CORE = 0.6  # Of a strip's height: the band that holds the bodies of its letters.
_MAX_SHARE_IN_TEXT = 0.5
_TONE = 0.7  # Of the paper's brightness. Darker areas without text are parts of pictures.
_MIN_PICTURE_SIDE = 0.07  # Of the page.
_MIN_STROKE_BREADTH = 0.015
_EDGE = 0.012
_MIN_PICTURE_FILL = 0.4  # Of its box. Frames and the dark borders of a scan fill less.
_MAX_PICTURE_TEXT = 0.12  # With more, it is a tinted panel or a table.


def find_drawing(pixels: Pixels, ink: Ink, strips: Sequence[Strip]) -> tuple[tuple[Rect, ...], tuple[Rect, ...]]:
    """The rules and the pictures of a level page whose text lies in `strips`."""
    line_px = float(np.median([min(strip.height, strip.length) for strip in strips] or [math.sqrt(pixels.size) / 50]))
    across, down = find_rules(ink.contrast, line_px)
    cores = covered(pixels.shape, [strip._replace(height=_CORE * strip.height) for strip in strips], _CELL_PX)
    # Letters that run together make straight stretches too.
    rules = [rule for rule in (*across, *down) if _cells(cores, rule).mean() <= _MAX_SHARE_IN_TEXT]
    rules = [rule for rule in rules if not _is_edge(rule, pixels)]
    pictures = _find_pictures(pixels, ink, covered(pixels.shape, strips, _CELL_PX), rules)
    return tuple(rule for rule in rules if not any(_holds(picture, rule) for picture in pictures)), pictures


def has_strokes(ink: Ink) -> bool:
    """Whether a mark clear of the edges is too long for a speck or a hole, and too broad for a crease."""
    marks, (height, width) = ink.marks, ink.mask.shape
    short, long = np.sort([marks.width, marks.height], axis=0) / math.sqrt(ink.mask.size)
    margins = np.min([marks.left, marks.top, width - marks.left - marks.width, height - marks.top - marks.height], 0)
    return bool(((margins > 0) & (long >= _MIN_PICTURE_SIDE) & (short >= _MIN_STROKE_BREADTH)).any())


def _is_edge(rule: Rect, pixels: Pixels) -> bool:
    """That of the leaf, or of the scanner's lid."""
    (left, top, right, bottom), (height, width) = rule, pixels.shape
    place = (top + bottom) / 2 / height if right - left > bottom - top else (left + right) / 2 / width
    return not _EDGE < place < 1 - _EDGE


def _find_pictures(pixels: Pixels, ink: Ink, text: Pixels, rules: Sequence[Rect]) -> tuple[Rect, ...]:
    tones = cell_means(pixels, _CELL_PX)
    inked = cell_means(ink.mask * np.uint8(255), _CELL_PX) > 16
    for rule in rules:
        _cells(inked.view(np.uint8), rule)[:] = 0
    paper = np.median(tones[text > 0]) if text.any() else np.percentile(tones, 90)
    drawn = ((inked | (tones < _TONE * paper)) & (text == 0)).view(np.uint8)
    square = np.ones((3, 3), np.uint8)
    solid = cv2.morphologyEx(cv2.morphologyEx(drawn, cv2.MORPH_CLOSE, square), cv2.MORPH_OPEN, square)
    pictures = []
    for left, top, width, height, area in np.column_stack(find_marks(np.asarray(solid, np.uint8))).tolist():
        if (
            min(width, height) >= _MIN_PICTURE_SIDE * math.sqrt(tones.size)
            and area >= _MIN_PICTURE_FILL * width * height
            and text[top : top + height, left : left + width].mean() <= _MAX_PICTURE_TEXT
        ):
            right, bottom = min((left + width) * _CELL_PX, pixels.shape[1]), min((top + height) * _CELL_PX, len(pixels))
            pictures.append((left * _CELL_PX, top * _CELL_PX, right, bottom))
    return tuple(pictures)


def _cells(mask: Pixels, rect: Rect) -> Pixels:
    left, top, right, bottom = (max(0, int(side / _CELL_PX)) for side in rect)
    return mask[min(top, mask.shape[0] - 1) : bottom + 1, min(left, mask.shape[1] - 1) : right + 1]


def _holds(outer: Rect, inner: Rect) -> bool:
    x, y = (inner[0] + inner[2]) / 2, (inner[1] + inner[3]) / 2
    return outer[0] - _CELL_PX <= x <= outer[2] + _CELL_PX and outer[1] - _CELL_PX <= y <= outer[3] + _CELL_PX

"""Looks again, more closely, where the detector passed over lines or ran several into one strip.

Both happen when letters touch, in worn or coarse scans and in handwriting, since they then seem larger than they are.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from pipelines.imaging.ink import Ink, Marks, Pixels, find_marks
from pipelines.readers.ocr.segmentation.detect import Detector
from pipelines.readers.ocr.strip import Strip, covered, is_long, usual_height

Region = tuple[int, int, int, int]

_CELL_PX = 4
_MIN_ROW_GLYPHS = 4  # Fewer marks in a row are as likely to be dirt.
_MAX_ROW_HEIGHT = 3.5  # In glyphs.
_MIN_FUSED_GLYPHS = 8
_FUSED_HEIGHT = 3.6  # Times its taller letters. A strip around one line has 1.2 to 2.8.
_USUAL, _TALL = 0.9, 1.3  # Times the height of the page's lines.
_MIN_ZOOM, _ZOOM = 1.2, 1.7
_MARGIN = 3.0  # In glyphs, around what is looked at again.
_BUDGET = 2.0  # Times the pixels of the first look. The grain of a picture passes for rows of letters.
_MAX_OVERLAP = 0.4
_CORE = 0.5  # Of a strip's height.


def with_missed_lines(
    pixels: Pixels, ink: Ink, strips: Sequence[Strip], detector: Detector, scale: float
) -> list[Strip]:
    """For a level page, whose `strips` were found at `scale`."""
    glyphs = ink.glyphs
    if not strips or not glyphs.area.size:
        return list(strips)
    height = usual_height(strips)
    fused = [strip for strip in strips if _is_fused(strip, glyphs, height)]
    kept = [strip for strip in strips if strip not in fused]
    missed = in_rows(ink, _under(covered(pixels.shape, kept, _CELL_PX), glyphs) == 0)
    found = list(_look_again(pixels, _regions(glyphs.where(missed), ink), detector, scale, crowded=bool(fused)))
    if not found:
        return list(strips)
    taken = _cores(pixels, filter(is_long, kept))
    found = [strip for strip in found if _share_over(taken, strip) < _MAX_OVERLAP]
    taken = _cores(pixels, kept)
    found = [strip for strip in found if is_long(strip) or _share_over(taken, strip) < _MAX_OVERLAP]
    replaced = _cores(pixels, found)
    kept = [strip for strip in kept if is_long(strip) or _share_over(replaced, strip) < _MAX_OVERLAP]
    replaced = covered(pixels.shape, found, _CELL_PX)
    unchanged = [strip for strip in fused if _share_over(replaced, strip) < _MAX_OVERLAP / 2]
    return sorted([*kept, *found, *unchanged], key=lambda strip: (strip.y, strip.x))


def _look_again(
    pixels: Pixels, regions: Sequence[Region], detector: Detector, scale: float, crowded: bool
) -> Iterator[Strip]:
    budget = _BUDGET * pixels.size
    for left, top, right, bottom in regions:
        region = pixels[top:bottom, left:right]
        zoom = min(_ZOOM, math.sqrt(max(budget, 0) / max(1, region.size)))
        if region.size and zoom >= _MIN_ZOOM:
            budget -= region.size * zoom**2
            for strip in detector.find(region, zoom * scale, crowded):
                yield strip._replace(x=strip.x + left, y=strip.y + top)


def in_rows(ink: Ink, among: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Of some of the page's glyphs, those that stand in rows with each other as letters do."""
    glyphs, reach = ink.glyphs, round(ink.glyph_px / 2)
    rows = np.zeros([side // _CELL_PX + 1 for side in ink.mask.shape], np.uint8)
    for left, top, width, height, _ in np.column_stack(glyphs.where(among)).tolist():
        columns = slice(max(0, left - reach) // _CELL_PX, (left + width + reach) // _CELL_PX + 1)
        rows[(top + height // 3) // _CELL_PX : (top + 2 * height // 3) // _CELL_PX + 1, columns] = 1
    count, labels = cv2.connectedComponents(rows)
    own = _under(np.asarray(labels), glyphs) * among
    is_low = np.r_[False, find_marks(rows).height * _CELL_PX <= _MAX_ROW_HEIGHT * ink.glyph_px]
    return np.asarray((is_low & (np.bincount(own, minlength=count) >= _MIN_ROW_GLYPHS))[own], np.bool_)


def _is_fused(strip: Strip, glyphs: Marks, usual: float) -> bool:
    """Its letters are far too small for it, or it is tall and they stand at several heights."""
    if not usual * _USUAL <= strip.height <= 2 * strip.length:
        return False
    along = glyphs.left + glyphs.width / 2 - strip.x
    down = glyphs.top + glyphs.height / 2 - strip.y - along * math.tan(math.radians(strip.angle))
    inside = (abs(along) < strip.length / 2) & (abs(down) < 0.35 * strip.height)
    if inside.sum() < _MIN_FUSED_GLYPHS:
        return False
    letter = float(np.quantile(glyphs.height[inside], 0.8))
    spread = float(np.ptp(np.quantile(down[inside], (0.15, 0.85))))
    return strip.height > _FUSED_HEIGHT * letter or (strip.height > _TALL * usual and spread > letter)


def _regions(glyphs: Marks, ink: Ink) -> list[Region]:
    """Boxes around the glyphs, that with the most first."""
    cell = max(_CELL_PX, round(ink.glyph_px))
    mask = np.zeros([side // cell + 1 for side in ink.mask.shape], np.uint8)
    for left, top, width, height, _ in np.column_stack(glyphs).tolist():
        mask[top // cell : (top + height) // cell + 1, left // cell : (left + width) // cell + 1] = 1
    grown = cv2.dilate(mask, np.ones((round(_MARGIN) | 1, 2 * round(_MARGIN) + 1), np.uint8))
    boxes = sorted(np.column_stack(find_marks(np.asarray(grown, np.uint8))).tolist(), key=lambda box: -box[4])
    return [
        (left * cell, top * cell, (left + width) * cell, (top + height) * cell) for left, top, width, height, _ in boxes
    ]


def _cores(pixels: Pixels, strips: Iterable[Strip]) -> Pixels:
    return covered(pixels.shape, [strip._replace(height=_CORE * strip.height) for strip in strips], _CELL_PX)


def _under(cells: NDArray[Any], glyphs: Marks) -> NDArray[Any]:
    """The cell at the middle of each glyph."""
    xs, ys = (glyphs.left + glyphs.width // 2) // _CELL_PX, (glyphs.top + glyphs.height // 2) // _CELL_PX
    return np.asarray(cells[ys.clip(0, cells.shape[0] - 1), xs.clip(0, cells.shape[1] - 1)])


def _share_over(cells: Pixels, strip: Strip) -> float:
    """Of points along the strip's middle."""
    points = np.array(
        [
            strip.point(along * strip.length, down * strip.height)
            for along in np.linspace(-0.4, 0.4, 9)
            for down in (-0.12, 0.12)
        ]
    )
    xs, ys = (points // _CELL_PX).astype(int).T
    return float(cells[ys.clip(0, cells.shape[0] - 1), xs.clip(0, cells.shape[1] - 1)].mean())

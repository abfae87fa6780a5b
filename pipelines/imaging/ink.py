"""Separates ink from paper, and finds the marks that may be letters."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]  # Rows of grey, from 0 for black. In a mask, 1 is ink.

_PAPER_CELL_PX = 8
_PAPER_SPAN = 1 / 50  # Of the page. A dark area wider than this is tinted paper or a picture, not a stroke.
_MIN_CONTRAST = 20  # Of 255. Ink takes more than this from the paper's brightness.
_MIN_PAPER = 96
_MIN_GLYPH_PX = 4
_MAX_GLYPH_ASPECT = 12  # At low resolution a whole word runs together into one mark.

cv2.setNumThreads(1)  # Ray gives each task and replica one core.


class Marks(NamedTuple):
    """Connected patches of ink, as parallel arrays."""

    left: NDArray[np.int32]
    top: NDArray[np.int32]
    width: NDArray[np.int32]
    height: NDArray[np.int32]
    area: NDArray[np.int32]

    def where(self, keep: NDArray[np.bool_]) -> "Marks":
        return Marks(*(column[keep] for column in self))


class Ink(NamedTuple):
    contrast: Pixels  # How much darker than the paper around it each pixel is, from 0 to 255.
    mask: Pixels
    marks: Marks
    glyph_px: float  # The size of a typical letter, whichever way the page is turned; 0 if there is none.

    @property
    def glyphs(self) -> Marks:
        """The marks of about the size of a letter or a short word."""
        short, long = np.sort([self.marks.width, self.marks.height], axis=0)
        return self.marks.where((long >= self.glyph_px * 0.6) & (short <= self.glyph_px * 3) & _is_compact(self.marks))


def find_ink(pixels: Pixels) -> Ink:
    contrast = contrast_with_paper(pixels)
    threshold, _ = cv2.threshold(contrast[::2, ::2], 0, 1, cv2.THRESH_OTSU)
    mask = (contrast > max(int(threshold), _MIN_CONTRAST)).view(np.uint8)
    marks = find_marks(mask)
    return Ink(contrast, mask, marks, _glyph_px(marks))


def contrast_with_paper(pixels: Pixels) -> Pixels:
    cells = cell_means(pixels, _PAPER_CELL_PX)
    span = max(3, round(math.sqrt(cells.size) * _PAPER_SPAN) | 1)
    brightest = cv2.morphologyEx(cells, cv2.MORPH_CLOSE, np.ones((span, span), np.uint8))
    paper = cv2.resize(brightest, pixels.shape[::-1], interpolation=cv2.INTER_LINEAR)
    darkness = cv2.subtract(paper, pixels)
    # The floor keeps the noise of a black border from counting as strong contrast.
    floor = np.full(paper.shape[1], _MIN_PAPER, np.uint8)  # NumPy is ten times as quick with a row as with a number.
    np.maximum(paper, floor, out=paper)
    return np.asarray(cv2.divide(darkness, paper, dst=darkness, scale=255), np.uint8)


def find_marks(mask: Pixels) -> Marks:
    """Measures marks by their runs of ink. OpenCV's own statistics visit every pixel, and take three times as long."""
    kept = _rows_to_label(mask)
    if not kept.size:
        return Marks(*np.zeros((5, 0), np.int32))
    stride = mask.shape[1] + 1  # A clear column ends every run within its row.
    packed = np.zeros((kept.size, stride), np.uint8)
    packed[:, :-1] = mask[kept]
    count, labels = cv2.connectedComponents(packed, connectivity=8)
    edges = np.flatnonzero(np.diff(packed.ravel() > 0, prepend=False)).astype(np.int32)
    owners = np.asarray(labels, np.int32).take(edges[::2]) - 1
    packed_rows, starts = np.divmod(edges[::2], stride)
    rows, ends = kept[packed_rows], edges[1::2] - packed_rows * stride
    left, top = np.full((2, count - 1), mask.size, np.int32)
    right, bottom, area = np.zeros((3, count - 1), np.int32)
    np.minimum.at(left, owners, starts)
    np.minimum.at(top, owners, rows)
    np.maximum.at(right, owners, ends)
    np.maximum.at(bottom, owners, rows + 1)
    np.add.at(area, owners, ends - starts)
    return Marks(left, top, right - left, bottom - top, area)


def cell_means(pixels: Pixels, cell_px: int) -> Pixels:
    """Leaves out the part cells at the right and the bottom, as whole ones are five times as quick to average."""
    height, width = (side - side % cell_px or side for side in pixels.shape)
    return scaled(pixels[:height, :width], 1 / cell_px)


def scaled(pixels: Pixels, scale: float) -> Pixels:
    return resized(pixels, round(pixels.shape[1] * scale), round(pixels.shape[0] * scale))


def resized(pixels: Pixels, width: int, height: int) -> Pixels:
    method = cv2.INTER_AREA if height < pixels.shape[0] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(pixels, (max(1, width), max(1, height)), interpolation=method), np.uint8)


def _rows_to_label(mask: Pixels) -> NDArray[np.int32]:
    """The rows with ink, and a little of each gap. They come in pairs, by which OpenCV numbers the marks."""
    inked = np.maximum.reduceat(mask.max(axis=1), np.arange(0, len(mask), 2)) > 0
    wanted = inked.copy()
    wanted[1:] |= inked[:-1]
    return np.flatnonzero(wanted.repeat(2)[: len(mask)]).astype(np.int32)


def _is_compact(marks: Marks) -> NDArray[np.bool_]:
    return (marks.width <= _MAX_GLYPH_ASPECT * marks.height) & (marks.height <= _MAX_GLYPH_ASPECT * marks.width)


def _glyph_px(marks: Marks) -> float:
    sides = np.minimum(marks.width, marks.height)[_is_compact(marks)]
    sides = np.sort(sides[sides >= _MIN_GLYPH_PX])
    if not sides.size:
        return 0.0
    # A median weighted by size, so that neither a thousand specks nor one picture decides it.
    weights = np.cumsum(np.minimum(sides, 4 * np.median(sides)))
    return float(sides[np.searchsorted(weights, weights[-1] / 2)])

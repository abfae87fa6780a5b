"""How much writing there is in each part of a page, in a few kilobytes."""

import math
from collections.abc import Iterable

import cv2
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from pipelines.imaging.ink import Ink, Marks, Pixels, find_ink, find_marks, resized, scaled
from pipelines.model.page import Box

CELLS = 64  # Along each side of the page.

_AMPLE_GLYPH_PX = 14  # A page with larger letters is shrunk first, to save time.
_LETTERS_A_SQUARE = 2  # In a mark of letters that have run together, for each square of its height.
_MIN_ROOM_PX = 3
_MAX_INKED_CELLS = 0.1  # Of those under a bare place, for specks.
_MURKY_ROOM = 6  # Letters in a cell whose marks cannot be counted: as many as in the densest newspaper.
_DARK = 0.6  # Of the paper's brightness. On a darker ground the writing may be the lighter part.
_CROWDED = 0.4  # Of a cell. Writing does not ink so much of it.
_FAINT = 24  # Contrast of 255, above that of the paper's grain.
_MIN_ROW_GLYPHS = 8  # The length of a row of glyphs that is surely writing.
_MAX_ROW_GLYPHS = 4  # And its greatest height.

Grid = NDArray[np.float32]


class InkMap(Struct, frozen=True, eq=False):
    """Letters in each cell of a grid over the page. Ink does not tell their number, so there are two estimates."""

    most: NDArray[np.uint8]  # Every mark is taken for writing.
    least: NDArray[np.uint8]  # Only marks that stand in rows are.

    def room(self, boxes: Iterable[Box]) -> int:
        """How many letters could stand in these boxes."""
        return int(self.most[covered(boxes)].sum())

    def is_bare(self, box: Box) -> bool:
        """Judged by the cells along the middle of the box, since its edges may graze the lines beside it."""
        rows, columns = (_inner_cells(*span) for span in (box[1::2], box[::2]))
        return bool(np.mean(self.most[rows, columns] > 0) <= _MAX_INKED_CELLS)


def _inner_cells(start: float, end: float) -> slice:
    middle = min(CELLS - 1, math.floor((start + end) / 2 * CELLS))
    return slice(min(middle, math.ceil(start * CELLS)), max(middle + 1, math.floor(end * CELLS)))


def cells(box: Box) -> tuple[slice, slice]:
    """The cells under a box, with half a cell to spare since a model's boxes are not exact."""
    left, top = (max(0, math.floor(edge * CELLS - 0.5)) for edge in box[:2])
    right, bottom = (math.ceil(edge * CELLS + 0.5) for edge in box[2:])
    return slice(top, bottom), slice(left, right)


def covered(boxes: Iterable[Box]) -> NDArray[np.bool_]:
    mask = np.zeros((CELLS, CELLS), np.bool_)
    for box in boxes:
        mask[cells(box)] = True
    return mask


def map_ink(pixels: Pixels, glyph_px: float = 0) -> InkMap:
    if glyph_px > 1.4 * _AMPLE_GLYPH_PX:
        pixels = scaled(pixels, max(_AMPLE_GLYPH_PX / glyph_px, 0.5))
    ink = find_ink(pixels)
    murky = _murky(pixels, ink)
    most = np.maximum(_letters(ink.marks, ink.mask), np.where(murky, _MURKY_ROOM, _faint(ink)))
    least = np.where(murky, 0, _tally(_in_rows(ink), ink.mask))
    return InkMap(*(grid.round().clip(0, 255).astype(np.uint8) for grid in (most, least)))


def _letters(marks: Marks, mask: Pixels) -> Grid:
    marks = marks.where(np.maximum(marks.width, marks.height) >= _MIN_ROOM_PX)
    short, long = np.sort([marks.width, marks.height], axis=0)
    # The floor keeps a ruled line from passing for hundreds of tiny letters.
    squares = long / np.maximum(short, math.sqrt(mask.size) / 200)
    return _tally(marks, mask, np.maximum(1, _LETTERS_A_SQUARE * (squares - 1)))


def _tally(marks: Marks, mask: Pixels, weights: NDArray[np.float64] | None = None) -> Grid:
    middles = marks.top + marks.height / 2, marks.left + marks.width / 2
    grid, _, _ = np.histogram2d(*middles, CELLS, [(0, side) for side in mask.shape], weights=weights)
    return grid.astype(np.float32)


def _murky(pixels: Pixels, ink: Ink) -> NDArray[np.bool_]:
    tone = resized(pixels, CELLS, CELLS)
    paper = max(float(np.percentile(tone, 90)), 160)
    return np.asarray((tone < _DARK * paper) | (resized(ink.mask * 255, CELLS, CELLS) > _CROWDED * 255))


def _faint(ink: Ink) -> Grid:
    """Pencil beside black print falls below the page's threshold, and joined handwriting makes few marks."""
    visible = ink.contrast > _FAINT + 2 * np.median(ink.contrast[::8, ::8])
    return np.asarray(resized(visible.view(np.uint8) * 255, CELLS, CELLS) > 0.02 * 255, np.float32)


def _in_rows(ink: Ink) -> Marks:
    """The glyphs that stand in a line, across the page or down it. Specks and the grain of pictures seldom do."""
    glyphs = ink.glyphs
    if not ink.glyph_px or not glyphs.area.size:
        return glyphs.where(np.zeros(glyphs.area.size, np.bool_))
    scale = 2 / ink.glyph_px
    ys = ((glyphs.top + glyphs.height / 2) * scale).astype(int)
    xs = ((glyphs.left + glyphs.width / 2) * scale).astype(int)
    return glyphs.where(max(_along_rows(ys, xs), _along_rows(xs, ys), key=np.count_nonzero))


def _along_rows(ys: NDArray[np.int64], xs: NDArray[np.int64]) -> NDArray[np.bool_]:
    """For points on a grid of two cells to a glyph."""
    grid: Pixels = np.zeros((ys.max() + 1, xs.max() + 1), np.uint8)
    grid[ys, xs] = 1
    joined = np.asarray(cv2.dilate(grid, np.ones((1, 7), np.uint8)), np.uint8)
    _, labels = cv2.connectedComponents(joined, connectivity=8)
    rows = find_marks(joined)
    is_line = (rows.width >= 2 * _MIN_ROW_GLYPHS) & (rows.area <= 2 * _MAX_ROW_GLYPHS * rows.width)
    return np.asarray(is_line[labels[ys, xs].astype(int) - 1])

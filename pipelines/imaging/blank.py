"""Whether a scanned page has anything on it. In doubt it has: OCR then costs a little, where a lost word is lost."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from pipelines.imaging.ink import Ink, Marks, Pixels, contrast_with_paper, find_marks

# Contrast with the paper, of 255.
_FAINTEST = 14
_DARK = 90  # The other side of a leaf does not show through this strongly.
_GRAIN_DEVIATIONS = 6
_DARK_PAPER = 100  # On a page darker than this, the ink may be the lighter part.

# As shares of the page's side, taking the page as square.
_MIN_LETTER = 0.004  # The height of a 5-point digit on a letter page.
_MAX_FLECK = 0.012  # Dust and flaws in the paper are within this.
_MAX_FIBRE = 0.02
_MAX_SPECK = 0.045  # A punched hole is within this.
_EDGE = 0.012  # Shadows, borders and the leaves underneath reach into this margin.

_SOLID = 0.62  # Of its box. A disc fills 0.79, and no letter that is about as wide as tall fills as much.
_CONVEX = 0.75  # Of its hull. Flecks fill more, and of letters only the plain strokes do.
_FLAT_ASPECT = 2.5  # A lone small mark this much wider than tall is a fibre or a scratch.
_STROKE_ASPECT = 3  # An upright mark this slender may be a 1 or an I.

# Paper blurs what is behind it. The width of an edge is a mark's contrast over its steepest step between pixels.
_SHARP_EDGE_PX = 3.3  # A few marks with such edges are a word on this side of the leaf.
_MIN_SHARP_MARKS = 3
_USUAL_EDGE_PX = 4.6  # Faded print has 2.8 to 4.2 as its median, and show-through 5 or more.
_EDGE_A_LETTER = 0.2  # Of the size of a letter. An enlarged scan has wide edges, but larger letters still.

_MIN_ROW_MARKS = 4
_PICTURE_TONE = 45  # Of 255, away from the paper.
_MIN_PICTURE = 0.05  # Of the middle of the page.


def is_blank(pixels: Pixels, ink: Ink) -> bool:
    """True for bare paper, also with specks, punched holes, dark borders or the other side showing through."""
    if _is_plainly_printed(ink) or _has_print(ink.contrast) or _has_picture(pixels):
        return False
    return not (np.median(pixels[::8, ::8]) < _DARK_PAPER and _has_print(contrast_with_paper(~pixels)))


def is_faint(ink: Ink) -> bool:
    """Whether most of the ink is pale enough to be on the other side of the leaf."""
    dark = np.count_nonzero(ink.mask & (ink.contrast > _DARK))
    return bool(2 * dark <= ink.marks.area.sum())


def _is_plainly_printed(ink: Ink) -> bool:
    """Settles most pages from what is known of them already."""
    return bool(_in_rows(ink.marks, math.sqrt(ink.mask.size)).any()) and not is_faint(ink)


def _has_print(contrast: Pixels) -> bool:
    smooth = np.asarray(cv2.blur(contrast, (3, 3)), np.uint8)
    sample = smooth[::8, ::8].astype(np.float32)
    level = float(np.median(sample))
    grain = 1.48 * float(np.median(abs(sample - level)))  # The standard deviation, but unmoved by ink.
    side = math.sqrt(contrast.size)
    if _letters((contrast > max(_DARK, level + 2 * _GRAIN_DEVIATIONS * grain)).view(np.uint8), side).area.size:
        return True
    faint = _letters((smooth > level + max(_FAINTEST, _GRAIN_DEVIATIONS * grain)).view(np.uint8), side)
    if not faint.area.size:
        return False
    edges = [_edge_px(smooth, level, *mark[:4]) for mark in np.column_stack(faint).tolist()]
    usual = max(_USUAL_EDGE_PX, _EDGE_A_LETTER * float(np.median(np.minimum(faint.width, faint.height))))
    return bool(sum(edge <= _SHARP_EDGE_PX for edge in edges) >= _MIN_SHARP_MARKS or np.median(edges) <= usual)


def _letters(mask: Pixels, side: float) -> Marks:
    marks = find_marks(mask)
    short, long = np.sort([marks.width, marks.height], axis=0)
    margin = _EDGE * side
    inside = (np.minimum(marks.left, marks.top) > margin) & (
        np.minimum(mask.shape[1] - marks.left - marks.width, mask.shape[0] - marks.top - marks.height) > margin
    )
    speck = (marks.area >= _SOLID * short * long) & (long < 1.6 * short) & (long < _MAX_SPECK * side)
    shaped = inside & ~speck & (long >= _MIN_LETTER * side)
    shaped &= (marks.width < _FLAT_ASPECT * marks.height) | (marks.width >= _MAX_FIBRE * side)
    small = shaped & (long < _MAX_FLECK * side) & (marks.height < _STROKE_ASPECT * marks.width)
    shaped[small] = [not _is_convex(mask, *mark) for mark in np.column_stack(marks.where(small)).tolist()]
    # A page cut close to its text has letters at the very edge, and tiny type looks like specks but for its rows.
    return marks.where(shaped | _in_rows(marks, side))


def _is_convex(mask: Pixels, left: int, top: int, width: int, height: int, area: int) -> bool:
    patch = mask[top : top + height, left : left + width]
    hull = cv2.fillConvexPoly(np.zeros_like(patch), cv2.convexHull(np.argwhere(patch.T).astype(np.int32)), 1)
    return bool(area >= _CONVEX * np.count_nonzero(hull))


def _in_rows(marks: Marks, side: float) -> NDArray[np.bool_]:
    """Which marks stand in an unbroken row of marks of their own height, across the page or down it."""
    found = np.zeros(marks.area.shape, np.bool_)
    for start, length, edge, height in (
        (marks.left, marks.width, marks.top + marks.height, marks.height),
        (marks.top, marks.height, marks.left + marks.width, marks.width),
    ):
        order = np.flatnonzero(height >= max(4, _MIN_LETTER * side / 2))
        order = order[np.lexsort((start[order], edge[order] // 4))]
        before, after = order[:-1], order[1:]
        gap = start[after] - start[before] - length[before]
        linked = (edge[before] // 4 == edge[after] // 4) & (gap >= 0) & (gap <= height[before])
        if linked.size >= _MIN_ROW_MARKS:
            links = _MIN_ROW_MARKS - 1
            found[before[np.convolve(linked, np.ones(links), "same") == links]] = True
    return found


def _edge_px(contrast: Pixels, level: float, left: int, top: int, width: int, height: int) -> float:
    patch = contrast[max(0, top - 2) : top + height + 2, max(0, left - 2) : left + width + 2].astype(np.int16)
    step = max(abs(patch[2:] - patch[:-2]).max(), abs(patch[:, 2:] - patch[:, :-2]).max()) / 2
    return float((patch.max() - level) / max(1, step))


def _has_picture(pixels: Pixels) -> bool:
    """A photograph may have no edge as sharp as a letter's, but its tones vary more than paper's do."""
    height, width = pixels.shape
    middle = pixels[height // 5 : height - height // 5 : 8, width // 5 : width - width // 5 : 8]
    return bool((abs(middle - np.median(middle)) > _PICTURE_TONE).mean() > _MIN_PICTURE)

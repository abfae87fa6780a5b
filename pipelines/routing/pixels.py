"""Tells from a scan's pixels whether its layout calls for the `dense` lane."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from cluster.settings import Quality
from pipelines.imaging.ink import Ink, Marks, Pixels, find_marks
from pipelines.imaging.ruled_lines import find_rules
from pipelines.layout.sheet import Rect


class Signals(NamedTuple):
    columns: int  # Of running text, side by side.
    crossings: int  # Of ruled lines: about one for each cell of a table.
    type_pt: float  # The type size, if the page were of letter size.
    wander: float  # The share of the writing that keeps to no baseline.


DENSE_FROM: dict[Quality, Signals] = {
    "fast": Signals(columns=4, crossings=150, type_pt=5.5, wander=0.5),
    "balanced": Signals(columns=3, crossings=60, type_pt=7, wander=0.3),
    "best": Signals(columns=2, crossings=16, type_pt=8.5, wander=0.22),
}

_MIN_GLYPHS = 60  # Fewer say nothing about type or hand.
_LETTER_SIDE_PT = math.sqrt(612 * 792)
_GLYPHS_AN_EM = 2.3
_GLYPHS_A_LINE = 3  # The height of a line of text.
_CELLS_A_GLYPH = 4
_MIN_COLUMN_GLYPHS = 14  # The width of the narrowest column of running text.
_MIN_COLUMN_LINES = 4  # In half a page.
_GUTTER = 0.12  # Of the most lines that lie one above another. Headings may cross a gutter.


def dense_reasons(ink: Ink, quality: Quality) -> tuple[str, ...]:
    found, limit = measure(ink), DENSE_FROM[quality]
    reasons = {
        "many columns": found.columns >= limit.columns,
        "complex ruled table": found.crossings >= limit.crossings,
        "tiny type": found.type_pt <= limit.type_pt,
        "handwriting or uneven type": found.wander >= limit.wander,
    }
    return tuple(reason for reason, applies in reasons.items() if applies)


def measure(ink: Ink) -> Signals:
    """The page may lie on its side."""
    glyphs, shape = ink.glyphs, ink.mask.shape
    crossings = (
        _crossings(*find_rules(ink.contrast, _GLYPHS_A_LINE * ink.glyph_px), ink.glyph_px) if ink.glyph_px else 0
    )
    if glyphs.area.size < _MIN_GLYPHS:
        return Signals(1, crossings, math.inf, 0)
    turned = Marks(glyphs.top, glyphs.left, glyphs.height, glyphs.width, glyphs.area)
    lines, turned_lines = _lines(glyphs, ink.glyph_px), _lines(turned, ink.glyph_px)
    if turned_lines.area.size < lines.area.size:  # Letters join into fewer pieces along their lines than across.
        glyphs, lines = turned, turned_lines
    type_pt = _GLYPHS_AN_EM * ink.glyph_px * _LETTER_SIDE_PT / math.sqrt(math.prod(shape))
    return Signals(_columns(lines), crossings, type_pt, _wander(glyphs, ink.glyph_px))


def _lines(glyphs: Marks, glyph_px: float) -> Marks:
    """Glyphs joined across the gaps between words, on a grid of _CELLS_A_GLYPH cells to a glyph."""
    scale = _CELLS_A_GLYPH / glyph_px
    lefts, rights = (glyphs.left * scale).astype(int), ((glyphs.left + glyphs.width) * scale).astype(int) + 1
    tops, bottoms = (((glyphs.top + glyphs.height * share) * scale).astype(int) for share in (0.3, 0.7))
    grid: Pixels = np.zeros((bottoms.max() + 1, rights.max()), np.uint8)
    for left, top, right, bottom in np.column_stack([lefts, tops, rights, bottoms]).tolist():
        grid[top : bottom + 1, left:right] = 1
    joined = cv2.morphologyEx(grid, cv2.MORPH_CLOSE, np.ones((1, 2 * _CELLS_A_GLYPH - 1), np.uint8))
    return find_marks(np.asarray(joined, np.uint8))


def _columns(lines: Marks) -> int:
    """Counts the stacks of long lines that have a gutter between them, in the half of the page that has most."""
    most, upper = 1, lines.top <= np.median(lines.top)
    for half in (lines.where(upper), lines.where(~upper)):
        depth = np.zeros(int((lines.left + lines.width).max()))
        for left, width in zip(half.left.tolist(), half.width.tolist(), strict=True):
            depth[left : left + width] += 1
        edges = np.flatnonzero(np.diff(depth > _GUTTER * depth.max(), prepend=False, append=False))
        middles = (half.left + half.width // 2)[half.width >= _MIN_COLUMN_GLYPHS * _CELLS_A_GLYPH]
        stacks = [((middles >= left) & (middles < right)).sum() for left, right in edges.reshape(-1, 2)]
        most = max(most, sum(int(count >= _MIN_COLUMN_LINES) for count in stacks))
    return most


def _crossings(across: list[Rect], down: list[Rect], glyph_px: float) -> int:
    # Short rules are as likely to be strokes of large letters or the grain of a picture.
    rows, columns = (
        np.array([rule for rule in rules if max(rule[2] - rule[0], rule[3] - rule[1]) >= 10 * glyph_px]).reshape(-1, 4)
        for rules in (across, down)
    )
    starts, ends = rows[:, None, :2] - glyph_px, rows[:, None, 2:] + glyph_px
    return int(((starts <= columns[:, 2:]) & (ends >= columns[:, :2])).all(axis=2).sum())


def _wander(glyphs: Marks, glyph_px: float) -> float:
    """The share of glyphs that have a neighbour in their line, but none whose top or bottom is level with theirs."""
    picked = glyphs.where(np.arange(glyphs.area.size) % math.ceil(glyphs.area.size / 200) == 0)
    gap = glyphs.left - (picked.left + picked.width)[:, None]
    rise = glyphs.top - picked.top[:, None]
    drop = rise + glyphs.height - picked.height[:, None]
    beside = (gap >= -1) & (gap <= 1.5 * glyph_px) & (abs(rise + drop) <= picked.height[:, None])
    level = beside & (np.minimum(abs(rise), abs(drop)) <= max(1, glyph_px / 14))
    return 1 - int(level.any(axis=1).sum()) / max(1, int(beside.any(axis=1).sum()))

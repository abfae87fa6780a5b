"""Tick boxes that are drawn on the page, and are no fields of a form."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from pipelines.documents.pdf.canvas import Canvas
from pipelines.documents.pdf.forms import TICKED, UNTICKED
from pipelines.documents.pdf.spans import Path
from pipelines.layout.geometry import area, grown, holds, intersection, overlap, union
from pipelines.layout.sheet import Rect, Run, Token

SIDE_PT = 5.5, 24.0
SQUARENESS = 0.8
THIN_PT = 3.0
SIDE_EM = 0.55, 2.2  # By the size of its label.
LABEL_REACH_EM = 4.0
MOST_BOXES = 400
SCALE = 3.0
INSET = 0.27  # Of a side, which leaves out the frame.
FRAME_CONTRAST, CONTRAST = 35, 60
BLACK = 70  # A box that is filled in is ticked. A coloured one is the key of a chart.
SOLID, FRAME_SHARE, STRAIGHT_SHARE = 0.7, 0.55, 0.85  # Of a box, and of each side, that has ink.
MARKED_SHARE = 0.04
SMALLEST_TICK = 0.1  # Of its box, by their bounds.
TICKS = frozenset("xX×✓✔✕✖✗✘√•●")
DINGBAT_TICKS = frozenset("345678üûlH")  # Ticks, crosses and dots in Zapf Dingbats and Wingdings.
EMPTY_GLYPHS = ("☐", "□", "❏", "❑", "◻")


class _Box(NamedTuple):
    rect: Rect
    size: float  # Of its label.
    sign: str
    plain: bool  # Its frame is a square that is drawn all round.


def with_tick_boxes(
    runs: tuple[Run, ...], paths: list[Path], images: Sequence[Rect], canvas: Canvas
) -> tuple[tuple[Run, ...], list[Path]]:
    """The runs with a sign for each box, and the paths without those that draw them."""
    small = [path["bbox"] for path in paths if _is_small(path["bbox"])]
    runs = _with_glyph_boxes_ticked(runs, paths)
    framed, pictured = list(_framed(small)), _in_a_row(list(filter(_is_square, images)))
    drawn = [path for path in paths if _is_square(path["bbox"])] if small else []
    # Solid squares alone are the key of a chart, and need no look at the pixels.
    hollow = framed or pictured or any(path["stroked"] or not path["isrect"] or path["continues"] for path in drawn)
    squares = _distinct([*framed, *(path["bbox"] for path in drawn), *pictured]) if hollow else []
    if not squares or len(squares) > MOST_BOXES:
        return runs, paths
    tokens = sorted((token for run in runs for token in run), key=_middle)
    in_row = set(_in_a_row(squares))
    labelled = {square: size for square in squares if (size := _label_size(square, tokens, in_row=square in in_row))}
    found = [box for square, size in labelled.items() if (box := _read(square, size, canvas))]
    boxes = [box for box in found if _is_choice(box, found)]
    if not boxes:
        return runs, paths
    kept = (tuple(t for t in run if len(t.text) > 1 or not any(holds(b.rect, t.rect) for b in boxes)) for run in runs)
    signs = ((Token(box.sign, box.rect, box.size, kind="field"),) for box in boxes)
    others = [path for path in paths if not any(_is_part(path["bbox"], box.rect) for box in boxes)]
    return (*filter(None, kept), *signs), others


def _is_small(rect: Rect) -> bool:
    return 0 < rect[2] - rect[0] <= SIDE_PT[1] and 0 < rect[3] - rect[1] <= SIDE_PT[1]


def _is_square(rect: Rect) -> bool:
    short, long = sorted((rect[2] - rect[0], rect[3] - rect[1]))
    return short >= max(SIDE_PT[0], SQUARENESS * long) and long <= SIDE_PT[1]


def _is_part(rect: Rect, box: Rect) -> bool:
    return holds(grown(box, 1), rect) and max(rect[2] - rect[0], rect[3] - rect[1]) < 2 * (box[2] - box[0])


def _framed(small: Sequence[Rect]) -> Iterator[Rect]:
    """Squares whose sides are drawn one by one."""
    sides = sorted((round(r[0]), r[1], r) for r in small if r[3] - r[1] <= THIN_PT and r[2] - r[0] >= SIDE_PT[0])
    posts = [r for r in small if r[2] - r[0] <= THIN_PT and r[3] - r[1] >= SIDE_PT[0]]
    for (_, _, top), (_, _, foot) in pairwise(sides) if 0 < len(posts) <= 4 * MOST_BOXES else ():
        if abs(top[0] - foot[0]) < 1.5 and abs(top[2] - foot[2]) < 1.5 and _is_square(square := union((top, foot))):
            around = grown(square, 1)
            if sum(holds(around, post) for post in posts) >= 2:
                yield square


def _in_a_row(squares: Sequence[Rect]) -> list[Rect]:
    """Those in line with another of their size."""
    places = [[(round(rect[side]), round(rect[2] - rect[0]), side) for side in (0, 1)] for rect in squares]
    counts = Counter(place for both in places for place in both)
    return [rect for rect, both in zip(squares, places, strict=True) if any(counts[place] > 1 for place in both)]


def _middle(token: Token) -> float:
    return (token.rect[1] + token.rect[3]) / 2


def _distinct(squares: Sequence[Rect]) -> list[Rect]:
    """One for each place: the first, which is the frame, unless a later one goes all round it."""
    found: list[Rect] = []
    for square in squares[: 4 * MOST_BOXES]:
        same = next((n for n, other in enumerate(found) if holds(other, square)), None)
        if same is None:
            found.append(square)
        elif intersection(square, found[same]) == found[same]:
            found[same] = square
    return found


def _label_size(square: Rect, tokens: Sequence[Token], in_row: bool) -> float | None:
    """None unless words stand beside it, and nothing but a tick within it. `tokens` go from the top down."""
    left, top, right, bottom = square
    level = tokens[bisect_left(tokens, top, key=_middle) : bisect_left(tokens, bottom, key=_middle)]
    within = [token for token in level if overlap((left, right), token.rect[::2]) > 0.3 * (right - left)]
    if not all(map(_is_tick, within)):
        return None
    # A figure beside a square or a ring is a point of a chart.
    words = [token for token in level if token not in within and any(map(str.isalpha, token.text))]
    gap, size = min(((-overlap((left, right), word.rect[::2]), word.size) for word in words), default=(0, 0))
    near = in_row or gap < LABEL_REACH_EM * size  # A column of boxes may stand far from its questions.
    return size if size and near and SIDE_EM[0] < (right - left) / size < SIDE_EM[1] else None


def _is_tick(token: Token) -> bool:
    return token.text in TICKS or (token.text in DINGBAT_TICKS and "ding" in token.font.lower())


def _read(square: Rect, size: float, canvas: Canvas) -> _Box | None:
    side = square[2] - square[0]
    pixels = canvas.snapshot(grown(square, side / 2), SCALE)
    whole, around = (pixels.within(grown(square, by)).min(axis=2, initial=255) for by in (0.5, 0.25 * side))
    inner = pixels.within(grown(square, -INSET * side)).min(axis=2, initial=255)
    if not inner.size or min(whole.shape) < 8:
        return None
    rim = np.concatenate([around[0], around[-1], around[:, 0], around[:, -1]])
    ground = np.median(rim)
    ink = np.abs(whole - ground) > FRAME_CONTRAST
    depth = min(ink.shape) // 4
    edges = [ink[:depth].any(0), ink[-depth:].any(0), ink[:, :depth].any(1), ink[:, -depth:].any(1)]
    if min(edge.mean() for edge in edges) < FRAME_SHARE or _has_lines_on(around, ground):
        return None
    plain = all(
        line.max() > STRAIGHT_SHARE
        for line in (ink[:depth].mean(1), ink[-depth:].mean(1), ink[:, :depth].mean(0), ink[:, -depth:].mean(0))
    )
    marked = float((np.abs(inner - ground) > CONTRAST).mean())
    if marked < MARKED_SHARE:
        return _Box(square, size, UNTICKED, plain)
    if np.ptp(inner) < CONTRAST:
        coloured = ink.mean() > SOLID and pixels.within(grown(square, -INSET * side)).max() > BLACK
        return None if coloured else _Box(square, size, TICKED, plain=False)
    return _Box(square, size, TICKED, plain and ink.mean() < SOLID)


def _has_lines_on(around: NDArray[np.int16], ground: float) -> bool:
    """Whether a line runs out of it on two opposite sides, as those of a table do from a cell."""
    ink = np.abs(around - ground) > CONTRAST
    return bool(ink.all(axis=0).any() or ink.all(axis=1).any())


def _is_choice(box: _Box, boxes: Sequence[_Box]) -> bool:
    """A ring may be a bullet and a filled square an icon, so these count only beside their like in another state."""
    if box.plain:
        return True
    side = box.rect[2] - box.rect[0]
    signs = {other.sign for other in boxes if abs(other.rect[2] - other.rect[0] - side) < 0.2 * side}
    return UNTICKED in signs and (TICKED in signs or any(other.plain for other in boxes))


def _with_glyph_boxes_ticked(runs: tuple[Run, ...], paths: Sequence[Path]) -> tuple[Run, ...]:
    """An empty box from a font, with a tick drawn or typed over it."""
    boxes = [token for run in runs for token in run if token.text.startswith(EMPTY_GLYPHS) and token.kind != "field"]
    if not boxes:
        return runs
    ticks = [token for run in runs for token in run if _is_tick(token)]
    marks = [path["bbox"] for path in paths if not path["isrect"] and _is_small(path["bbox"])]
    changes: dict[int, Token | None] = {}
    for box in boxes:
        square = *box.rect[:2], min(box.rect[2], box.rect[0] + box.size), box.rect[3]
        typed = [tick for tick in ticks if holds(square, tick.rect)]
        drawn = any(holds(square, mark) and area(mark) / area(square) > SMALLEST_TICK for mark in marks if area(square))
        if typed or drawn:
            changes |= {id(box): replace(box, text=TICKED + box.text[1:])} | dict.fromkeys(map(id, typed))
    changed = (tuple(filter(None, (changes.get(id(token), token) for token in run))) for run in runs)
    return tuple(filter(None, changed))

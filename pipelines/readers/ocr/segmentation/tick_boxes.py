"""Tick boxes on a scanned form. Recognisers leave them out, or take them for letters, ticked or not."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pipelines.imaging.ink import Ink, Pixels
from pipelines.layout.pieces import TICK_BOXES
from pipelines.layout.sheet import Rect, Token
from pipelines.readers.ocr.recognition.transcript import WIDE, Recogniser
from pipelines.readers.ocr.strip import STRIP_EMS, Strip, strip_around, usual_height

_SIDE = 0.4, 1.8  # In heights of a line.
_MIN_SIDE_PX = 12
_ASPECT = 0.6, 1.6  # With a tick that overshoots.
_SQUARE = 0.8
_DRAWN = 0.9  # Of a side.

# In sides of the box.
_MAX_STROKE = 0.17
_CLEARANCE = 0.3  # A letter of that shape has a neighbour nearer than this,
_IDEOGRAPH_CLEARANCE = 0.7  # and an ideograph one nearer than this.
_MIN_TICK = 0.07  # Of the inside.


def find_tick_boxes(ink: Ink, strips: Sequence[Strip]) -> list[Token]:
    if not strips:
        return []
    height, marks = usual_height(strips), ink.marks
    sides, aspects = np.minimum(marks.width, marks.height), marks.width / marks.height
    likely = (sides >= max(_MIN_SIDE_PX, _SIDE[0] * height)) & (sides <= _SIDE[1] * height)
    likely &= (aspects >= _ASPECT[0]) & (aspects <= _ASPECT[1]) & (marks.area >= 3 * sides)
    boxes = []
    for left, top, width, tall, _ in np.column_stack(marks.where(likely)).tolist():
        rect = left, top, left + width, top + tall
        ticked = _is_ticked(ink.mask[top : top + tall, left : left + width]) if _stands_clear(ink, rect) else None
        if ticked is not None and (label := _label(rect, strips)):
            middle, size = label.y_at(left), label.height / STRIP_EMS
            place = left, middle - size / 2, left + width, middle + size / 2
            boxes.append(Token(TICK_BOXES[ticked], place, size, kind="field"))
    return boxes


def is_ideograph(box: Token, ink: Ink, pixels: Pixels, recogniser: Recogniser) -> bool:
    """Some are squares, such as 口 and 国. Only reading them among their neighbours tells."""
    left, top, right, bottom = map(round, box.rect)
    if _stands_clear(ink, (left, top, right, bottom), _IDEOGRAPH_CLEARANCE):
        return False
    side = right - left
    (line,) = recogniser.read(pixels, [strip_around((left - 3 * side, top, right + 3 * side, bottom), 0.15 * box.size)])
    own = "".join(one.text for one in line.characters if abs(one.position - 0.5) * line.strip.length < 0.6 * side)
    return bool(WIDE.search(own)) and len(WIDE.findall(line.text)) > 1


def without_tick_boxes(strips: Sequence[Strip], boxes: Sequence[Token]) -> list[Strip]:
    """The parts of the strips that lie between the boxes."""
    parts = list(strips)
    for left, top, right, bottom in (box.rect for box in boxes):
        for strip in [s for s in parts if s.left < right and s.right > left and top < s.y_at(left) < bottom]:
            parts.remove(strip)
            spans = (strip.left, left - 2), (right + 2, strip.right)
            parts += [strip.between(*span) for span in spans if span[1] - span[0] > bottom - top]
    return sorted(parts, key=lambda strip: (strip.y, strip.x))


def _stands_clear(ink: Ink, rect: tuple[int, int, int, int], clearance: float = _CLEARANCE) -> bool:
    left, top, right, bottom = rect
    reach = round(clearance * min(right - left, bottom - top))
    rows = ink.mask[top:bottom]
    return not (rows[:, max(0, left - reach) : left].any() or rows[:, right : right + reach].any())


def _is_ticked(shape: NDArray[np.uint8]) -> bool | None:
    """None if the shape is no box."""
    least = _SQUARE * _DRAWN * min(shape.shape) * _ASPECT[0]
    rows, columns = (_sides(shape.sum(axis=axis), least) for axis in (1, 0))
    if rows is None or columns is None:
        return None
    box = shape[rows, columns]
    side = min(box.shape)
    edge = max(2, round(_MAX_STROKE * side))
    if side < max(_MIN_SIDE_PX, _SQUARE * max(box.shape)):
        return None
    sides = box[:2].any(axis=0), box[-2:].any(axis=0), box[:, :2].any(axis=1), box[:, -2:].any(axis=1)
    inside = box[edge:-edge, edge:-edge]
    has_bars = max(inside.mean(axis=0).max(), inside.mean(axis=1).max()) > _DRAWN  # A grid, or a solid square.
    if has_bars or min(one.mean() for one in sides) < _DRAWN:
        return None
    return bool(inside.mean() > _MIN_TICK)


def _sides(counts: NDArray[np.uint64], least: float) -> slice | None:
    """From the first row or column that is as full as any to the last."""
    full = np.flatnonzero(counts >= max(least, _SQUARE * counts.max()))
    return slice(full[0], full[-1] + 1) if full.size > 1 else None


def _label(rect: Rect, strips: Sequence[Strip]) -> Strip | None:
    """The nearest line that is level with a box, unless its type is far larger."""
    left, top, right, bottom = rect
    level = [strip for strip in strips if top < strip.y_at(left) < bottom and strip.length > 1.5 * (right - left)]
    nearest = min(level, key=lambda strip: max(strip.left - right, left - strip.right), default=None)
    return nearest if nearest and nearest.height < 2.5 * (bottom - top) else None

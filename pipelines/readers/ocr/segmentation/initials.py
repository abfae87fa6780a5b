"""Drop caps. The detector passes over one, or takes it into one of the lines beside it."""

from collections.abc import Sequence

import numpy as np

from pipelines.imaging.ink import Ink
from pipelines.readers.ocr.strip import Strip, is_long, strip_around, usual_height

# In heights of a line.
_HEIGHT = 1.15, 6.0
_REACH = 1.2  # From the letter to the lines beside it.
_MARGIN = 0.15  # Of the letter's height.
_ASPECT = 0.3, 1.6
_FILL = 0.12, 0.7  # Of its box. A frame has less, and a picture or a blot more.


def with_initials(ink: Ink, strips: Sequence[Strip]) -> list[Strip]:
    """Each initial gets a strip of its own, and the lines beside it start after it."""
    if not any(map(is_long, strips)):
        return list(strips)
    height, marks = usual_height(strips), ink.marks
    sizes, aspects, fills = marks.height / height, marks.width / marks.height, marks.area / marks.width / marks.height
    likely = np.logical_and.reduce(
        [
            (low <= found) & (found <= high)
            for found, (low, high) in ((sizes, _HEIGHT), (aspects, _ASPECT), (fills, _FILL))
        ]
    )
    result = list(strips)
    for left, top, width, tall, _ in np.column_stack(marks.where(likely)).tolist():
        right, bottom = left + width, top + tall
        level = [strip for strip in result if top - height / 4 < strip.y_at(left) < bottom and strip.right > left]
        level = [strip for strip in level if strip.left < right + _REACH * height]
        beside = [strip for strip in level if is_long(strip) and strip.left > left - height]
        around = [strip for strip in level if strip not in beside]
        starts_late = any(strip.left > right - height / 2 for strip in beside)
        if len(beside) > 1 and starts_late and all(strip.length < 2 * max(width, tall) for strip in around):
            shortened = [strip.between(max(strip.left, right + 1), strip.right) for strip in beside]
            result = [strip for strip in result if strip not in level]
            result += [strip_around((left, top, right, bottom), _MARGIN * tall), *shortened]
    return sorted(result, key=lambda strip: (strip.y, strip.x))

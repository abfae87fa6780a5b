"""A fraction that is set as one figure over another, which the detector takes for two tiny lines."""

from collections.abc import Sequence
from itertools import combinations

from pipelines.layout.geometry import union
from pipelines.readers.ocr.strip import Strip, strip_around

# In heights of the line before it.
_SMALL = 0.8
_REACH = 0.4


def with_stacks_joined(strips: Sequence[Strip]) -> list[Strip]:
    """Each such pair becomes the end of the line that it follows."""
    result = list(strips)
    tiny = [strip for strip in strips if strip.length < 1.6 * strip.height]
    for line in strips if len(tiny) > 1 else ():
        after = [strip for strip in tiny if _follows(strip, line) and strip in result]
        for pair in combinations(after, 2):
            if line in result and (pair[0].y - line.y_at(line.right)) * (pair[1].y - line.y_at(line.right)) < 0:
                boxes = [(one.left, one.y - one.height / 2, one.right, one.y + one.height / 2) for one in (line, *pair)]
                result = [strip for strip in result if strip not in (line, *pair)] + [strip_around(union(boxes), 0)]
    return sorted(result, key=lambda strip: (strip.y, strip.x))


def _follows(strip: Strip, line: Strip) -> bool:
    is_near = abs(strip.left - line.right) < _REACH * line.height and abs(strip.y - line.y) < 0.6 * line.height
    return is_near and strip.height < _SMALL * line.height

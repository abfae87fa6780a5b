"""Reading order by the gutters that a scan's ink shows. A newspaper's are too narrow and bent to find from words."""

from collections.abc import Sequence

from pipelines.layout.columns import parts_prose
from pipelines.layout.pieces import Part
from pipelines.layout.sheet import Gutter, Rect

LEAST_LINES = 12  # Over fewer, a gutter is straight enough for `split_columns`, which also knows of insets.
RULE_REACH_EM = 1.5


def page_gutters(gutters: Sequence[Gutter], parts: Sequence[Part], em: float) -> list[Gutter]:
    """Those between columns of running text, and not between the columns of a table."""
    tall = ((gutter, _sides(gutter, parts)) for gutter in gutters if len(gutter.course) >= LEAST_LINES)
    return [gutter for gutter, (left, right) in tall if left and right and parts_prose(left, right, em)]


def is_column_rule(rule: Rect, gutters: Sequence[Gutter], em: float) -> bool:
    """With the rules across the page, such a one would pass for part of a table's grid."""
    left, top, right, bottom = rule
    x, y = (left + right) / 2, (top + bottom) / 2
    beside = (gutter for gutter in gutters if gutter.top <= y <= gutter.bottom)
    return bottom - top > right - left and any(abs(gutter.x_at(y) - x) < RULE_REACH_EM * em for gutter in beside)


def spans_columns(rect: Rect, gutters: Sequence[Gutter], em: float) -> bool:
    """A real table or picture that lay across a gutter would have ended it."""
    left, top, right, bottom = rect
    return any(sum(top < y < bottom and left + em < x < right - em for y, x in one.course) > 1 for one in gutters)


def split_at_gutters(parts: Sequence[Part], gutters: Sequence[Gutter], backwards: bool) -> list[list[Part]]:
    """Regions in reading order. The tallest gutter goes first, so a heading across some columns stays with them."""
    for gutter in sorted(gutters, key=lambda gutter: gutter.top - gutter.bottom):
        left, right = _sides(gutter, parts)
        if left and right:
            above = [part for part in parts if part.middle < gutter.top]
            below = [part for part in parts if part.middle > gutter.bottom]
            others = [other for other in gutters if other is not gutter]
            regions = (above, right, left, below) if backwards else (above, left, right, below)
            return [found for region in regions for found in split_at_gutters(region, others, backwards)]
    return [list(parts)] if parts else []


def _sides(gutter: Gutter, parts: Sequence[Part]) -> tuple[list[Part], list[Part]]:
    beside = [part for part in parts if gutter.top <= part.middle <= gutter.bottom]
    left = [part for part in beside if part.centre < gutter.x_at(part.middle)]
    return left, [part for part in beside if part.centre >= gutter.x_at(part.middle)]

"""A sheet's lines, joined up from the short strokes and the edges of shaded cells that draw them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pipelines.layout.geometry import Interval, merged, overlap
from pipelines.layout.pieces import Piece
from pipelines.layout.sheet import Rect, Sheet
from pipelines.layout.tables.entries import is_typed_rule

SAME_LINE_EM = 0.3  # Parallel strokes this close are one rule, such as a double underline.
HIGHLIGHT_EM = 1.5
DRAWN = 0.5  # A cell's side counts as ruled if this much of it is.
BREAK_EM = 0.4  # A rule may be broken for this long.


class Rule(NamedTuple):
    at: float
    low: float
    high: float


class Rules(NamedTuple):
    across: Sequence[Rule]
    down: Sequence[Rule]
    scanned: bool = False  # The places of rules and text are estimates.

    def within(self, rect: Rect, slack: float) -> "Rules":
        left, top, right, bottom = rect
        return Rules(
            [r for r in self.across if top - slack <= r.at <= bottom + slack and overlap(r[1:], (left, right)) > slack],
            [r for r in self.down if left - slack <= r.at <= right + slack and overlap(r[1:], (top, bottom)) > slack],
            self.scanned,
        )


def collect_rules(sheet: Sheet, pieces: Sequence[Piece], em: float) -> Rules:
    across = [Rule(piece.middle, piece.left, piece.right) for piece in pieces if is_typed_rule(piece)]
    down = []
    for left, top, right, bottom in sheet.rules:
        if right - left >= bottom - top:
            across.append(Rule((top + bottom) / 2, left, right))
        else:
            down.append(Rule((left + right) / 2, top, bottom))
    for shade in sheet.shades:
        left, top, right, bottom = shade
        is_ground = bottom - top >= 0.6 * sheet.height and right - left >= 0.6 * sheet.width
        if not is_ground and not _is_highlight(shade, sheet, em):
            across += Rule(top, left, right), Rule(bottom, left, right)
            down += Rule(left, top, bottom), Rule(right, top, bottom)
    return Rules(_join(across, em), _join(down, em), sheet.scanned)


def lines_of(rules: Iterable[Rule], tolerance: float) -> list[tuple[float, list[Interval]]]:
    """Rules that lie on one line: its position, and the stretches of it that are drawn."""
    groups: list[list[Rule]] = []
    for rule in sorted(rules):
        if groups and rule.at - groups[-1][-1].at <= tolerance and rule.at - groups[-1][0].at <= 2 * tolerance:
            groups[-1].append(rule)
        else:
            groups.append([rule])
    return [(max(g, key=lambda r: r.high - r.low).at, merged((r.low, r.high) for r in g)) for g in groups]


def covered(stretches: Iterable[Interval], span: Interval) -> float:
    """The share of `span` that is drawn."""
    start, end = span
    drawn = 0.0
    for low, high in stretches:
        if high > start and low < end:
            drawn += min(high, end) - max(low, start)
    return drawn / max(end - start, 1e-6)


def _is_highlight(shade: Rect, sheet: Sheet, em: float) -> bool:
    """A marker pen's stroke hugs its words, where a cell leaves a margin."""
    left, top, right, bottom = shade
    if bottom - top > HIGHLIGHT_EM * em:
        return False
    words = [token.rect for run in sheet.runs if run and top < run[0].rect[3] - 0.4 * em < bottom for token in run]
    return any(abs(word[0] - left) < 0.1 * em for word in words) and any(
        abs(word[2] - right) < 0.4 * em for word in words
    )


def _join(rules: Iterable[Rule], em: float) -> list[Rule]:
    return [
        Rule(at, low, high)
        for at, stretches in lines_of(rules, SAME_LINE_EM * em)
        for low, high in merged(stretches, BREAK_EM * em)
        if high - low >= 0.8 * em
    ]

"""A page's vector paths, sorted into rules, shading, drawings and letters drawn as curves."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from pipelines.layout.geometry import area, clusters, holds, intersection, overlap, touches, union
from pipelines.layout.sheet import Rect, Run

RULE_PT = 3.5  # The thickest line.
WHITE = 0xFFFFFF
LETTER_PT = (2.5, 40.0)  # The heights of a letter.
LEAST_LETTERS = 8  # In a line of curves; fewer are a logo or a chart's markers.
DRAWING_GAP_PT = 8.0
NESTING_CHECKS = 100_000  # For the fills of one colour, of which a heat map has thousands.
FRAMED_WORDS = 7  # A curve round a line this long is a frame for text, not a drawing.


class Paths(NamedTuple):
    rules: tuple[Rect, ...]
    shades: tuple[Rect, ...]
    drawings: tuple[Rect, ...]
    outlines: tuple[Rect, ...]
    marked: bool


def sort_paths(paths: Sequence[dict[str, Any]], runs: Sequence[Run], width: float, height: float) -> Paths:
    rules: list[Rect] = []
    white_rules: list[Rect] = []
    curves: list[Rect] = []
    letters: list[Rect] = []
    fills: defaultdict[int, list[Rect]] = defaultdict(list)
    slivers: defaultdict[int, list[Rect]] = defaultdict(list)
    for path in paths:
        rect = left, top, right, bottom = intersection(path["bbox"], (0, 0, width, height))
        if not path["alpha"] or right < left or bottom < top:
            continue
        white = path["color"] & WHITE == WHITE
        thin, long = sorted((right - left, bottom - top))
        if thin <= RULE_PT and path["isrect"] and not path["stroked"] and not white:
            slivers[path["color"]].append(rect)
        elif thin <= RULE_PT and (path["isrect"] or long > LETTER_PT[1] / 2):
            (white_rules if white else rules).append(rect)
        elif path["isrect"] and path["stroked"]:
            (white_rules if white else rules).extend(_sides(rect))
        elif path["isrect"]:
            if not white:
                fills[path["color"]].append(rect)
        elif not path["stroked"] and LETTER_PT[0] <= bottom - top <= LETTER_PT[1]:
            letters.append(rect)
        elif not white and area(rect) < 0.6 * width * height:
            curves.append(rect)
    shades: list[Rect] = []
    for colour, rects in fills.items():  # A sliver that adjoins a shade of its own colour is part of it.
        for rect in _merge_fills(rects + slivers.pop(colour, [])):
            (rules if min(rect[2] - rect[0], rect[3] - rect[1]) <= RULE_PT else shades).append(rect)
    rules += [rect for rects in slivers.values() for rect in rects]
    shaded = [bounds for bounds, _ in clusters(shades, RULE_PT, RULE_PT)]
    rules += [rule for rule in white_rules if any(holds(bounds, rule) for bounds in shaded)]
    lines = [union(token.rect for token in run) for run in runs if len(run) >= FRAMED_WORDS]
    curves = [rect for rect in curves if area(rect) < 2000 or not any(holds(rect, line) for line in lines)]
    drawings = [bounds for bounds, _ in clusters(curves + letters, DRAWING_GAP_PT, DRAWING_GAP_PT)]
    marked = bool(rules or shades or curves or letters) or any(not path["isrect"] for path in paths)
    return Paths(tuple(rules), tuple(shades), tuple(drawings), _outlines(letters), marked)


def _sides(rect: Rect) -> list[Rect]:
    left, top, right, bottom = rect
    return [
        (left, top, right, top + 1),
        (left, bottom - 1, right, bottom),
        (left, top, left + 1, bottom),
        (right - 1, top, right, bottom),
    ]


def _merge_fills(rects: list[Rect]) -> list[Rect]:
    """Rectangles of one colour, made one where they adjoin: the seam between them cannot be seen."""
    for along, across in ((0, 1), (1, 0)):
        lanes: defaultdict[tuple[int, int], list[Rect]] = defaultdict(list)
        for rect in sorted(rects, key=lambda rect: rect[along]):
            lane = lanes[round(rect[across]), round(rect[across + 2])]
            if lane and rect[along] - lane[-1][along + 2] < 0.2:
                lane[-1] = union((lane[-1], rect))
            else:
                lane.append(rect)
        rects = [rect for lane in lanes.values() for rect in lane]
    # Word processors shade a cell, and then each line of text in it once more.
    largest = sorted(rects, key=area, reverse=True)[: NESTING_CHECKS // len(rects)]
    return [rect for rect in rects if not any(touches(cell, rect) and _nests(rect, cell) for cell in largest)]


def _nests(inner: Rect, outer: Rect) -> bool:
    return area(outer) > area(inner) and area(intersection(outer, inner)) > 0.95 * area(inner)


def _outlines(letters: Sequence[Rect]) -> tuple[Rect, ...]:
    """Paragraphs of curves that stand in lines, each curve a letter, a word or a whole line."""
    lines: list[list[Rect]] = []
    for rect in letters:  # Text is drawn in the order in which it is read.
        last = lines[-1][-1] if lines else None
        size = max(rect[3] - rect[1], last[3] - last[1]) if last else 0
        if last and overlap(rect[1::2], last[1::2]) > -0.2 * size and -0.4 * size < rect[0] - last[2] < 1.5 * size:
            lines[-1].append(rect)
        else:
            lines.append([rect])
    found = []
    for line in lines:
        bounds = union(line)
        varied = len({round(rect[2] - rect[0], 1) for rect in line}) > 3
        if len(line) >= LEAST_LETTERS and varied:
            found.append(bounds)
    return tuple(bounds for bounds, _ in clusters(found, LETTER_PT[1], LETTER_PT[1] / 2))

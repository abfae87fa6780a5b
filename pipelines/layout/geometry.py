"""Arithmetic on rectangles and intervals.

These are called tens of thousands of times a page, and comparing is three times as fast as `min` and `max`.
"""

from collections.abc import Iterable

from pipelines.layout.sheet import Rect

Interval = tuple[float, float]


def area(rect: Rect) -> float:
    width, height = rect[2] - rect[0], rect[3] - rect[1]
    return width * height if width > 0 and height > 0 else 0


def union(rects: Iterable[Rect]) -> Rect:
    (left, top, right, bottom), *others = rects
    for x0, y0, x1, y1 in others:
        left = x0 if x0 < left else left
        top = y0 if y0 < top else top
        right = x1 if x1 > right else right
        bottom = y1 if y1 > bottom else bottom
    return left, top, right, bottom


def intersection(a: Rect, b: Rect) -> Rect:
    return max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])


def grown(rect: Rect, by: float) -> Rect:
    return rect[0] - by, rect[1] - by, rect[2] + by, rect[3] + by


def touches(a: Rect, b: Rect) -> bool:
    return a[0] <= b[2] and b[0] <= a[2] and a[1] <= b[3] and b[1] <= a[3]


def holds(outer: Rect, inner: Rect) -> bool:
    """Whether the centre of `inner` lies in `outer`."""
    return outer[0] <= (inner[0] + inner[2]) / 2 <= outer[2] and outer[1] <= (inner[1] + inner[3]) / 2 <= outer[3]


def overlap(a: Interval, b: Interval) -> float:
    """The length that two intervals share; minus the distance between them if they are apart."""
    return (a[1] if a[1] < b[1] else b[1]) - (a[0] if a[0] > b[0] else b[0])


def merged(intervals: Iterable[Interval], gap: float = 0) -> list[Interval]:
    """The intervals in order, with those no more than `gap` apart made one."""
    result: list[Interval] = []
    for low, high in sorted(intervals):
        if result and low - result[-1][1] <= gap:
            result[-1] = result[-1][0], max(result[-1][1], high)
        else:
            result.append((low, high))
    return result


def clusters(rects: Iterable[Rect], gap_x: float, gap_y: float) -> list[tuple[Rect, int]]:
    """The bounds of each group of rectangles that lie near each other, and how many are in it."""
    groups = [(rect, 1) for rect in rects]
    while True:
        closed: list[tuple[Rect, int]] = []
        open_: list[tuple[Rect, int]] = []
        for rect, count in sorted(groups, key=lambda group: group[0][1]):
            apart = []
            for other in open_:
                bounds = other[0]
                if bounds[3] + gap_y < rect[1]:
                    closed.append(other)
                elif bounds[0] - gap_x <= rect[2] and rect[0] - gap_x <= bounds[2]:
                    rect, count = union((rect, bounds)), count + other[1]
                else:
                    apart.append(other)
            open_ = [*apart, (rect, count)]
        if len(closed) + len(open_) == len(groups):
            return closed + open_
        groups = closed + open_  # A group that grew may now reach one that it had passed.

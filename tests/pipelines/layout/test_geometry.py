from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines.layout.boxes import turn_back
from pipelines.layout.geometry import clusters, intersection, merged, touches
from pipelines.layout.sheet import Rect

corners, sides = st.integers(0, 100), st.integers(0, 20)
rects = st.builds(lambda x, y, width, height: (x, y, x + width, y + height), corners, corners, sides, sides)


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(rects, max_size=30))
def test_clusters_hold_every_rectangle_and_do_not_touch(found: list[Rect]) -> None:
    groups = clusters(found, 0, 0)
    assert not any(touches(a, b) for (a, _), (b, _) in combinations(groups, 2))
    assert all(count == sum(intersection(bounds, rect) == rect for rect in found) for bounds, count in groups)
    assert sum(count for _, count in groups) == len(found)


def test_near_intervals_merge() -> None:
    assert merged([(9, 10), (0, 4), (1, 2), (5, 6)], gap=1) == [(0, 6), (9, 10)]


def test_top_right_corner_was_the_top_left_before_a_quarter_turn() -> None:
    assert turn_back((0.75, 0, 1, 0.5), 90) == (0, 0, 0.5, 0.25)

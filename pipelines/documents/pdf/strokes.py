"""The true extent of stroked paths.

Structured text pads every stroke that is not exactly level or upright by its mitre limit: by 20 points as a rule, and
to the whole page in exported slides. A table's line that is off by a thousandth of a point would be lost.
"""

from collections.abc import Iterator

from pipelines.documents.pdf.canvas import Canvas
from pipelines.documents.pdf.drawing import RULE_PT
from pipelines.documents.pdf.spans import Path
from pipelines.layout.geometry import grown, intersection, union
from pipelines.layout.sheet import Rect

MOST_PATHS = 5000  # With more, the page is a map or a plot, and is not worth listing twice.
STRAIGHT_PT = 0.5


def with_true_strokes(paths: list[Path], canvas: Canvas) -> list[Path]:
    padded = [path["bbox"] for path in paths if _is_padded(path)]
    if not padded or len(paths) > MOST_PATHS:
        return paths
    visible = union(padded)  # The second listing knows nothing of clipping.
    found = [path for path in paths if not _is_padded(path)]
    for stroke in canvas.strokes:
        looks = {"stroked": True, "alpha": 255, "color": colour_of(stroke)}
        for rect, straight in _parts(stroke):
            found.append({**looks, "bbox": intersection(grown(canvas.place(rect), 0.5), visible), "isrect": straight})
    return found


def colour_of(stroke: Path) -> int:
    red, green, blue = (round(255 * float(part)) for part in stroke["color"] or (0, 0, 0))
    return red << 16 | green << 8 | blue


def _is_padded(path: Path) -> bool:
    """A level line that is drawn large and scaled down is padded too, and then looks like a box."""
    left, top, right, bottom = path["bbox"]
    return bool(path["stroked"] and (not path["isrect"] or min(right - left, bottom - top) > RULE_PT))


def _parts(stroke: Path) -> Iterator[tuple[Rect, bool]]:
    """Each line of a path made only of level and upright ones, or else the path as a whole."""
    yield from ((item[1], True) for item in stroke["items"] if item[0] == "re")
    items = [item for item in stroke["items"] if item[0] != "re"]
    lines = [(*item[1], *item[2]) for item in items if item[0] == "l"]
    if len(lines) == len(items) and all(min(abs(x1 - x0), abs(y1 - y0)) < STRAIGHT_PT for x0, y0, x1, y1 in lines):
        yield from ((line, True) for line in lines)
    else:
        yield stroke["rect"], False

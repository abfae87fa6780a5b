"""Pictures and charts, each with the labels that belong to it."""

from collections import defaultdict
from collections.abc import Sequence

from pipelines.layout.geometry import area, clusters, grown, holds, touches, union
from pipelines.layout.patterns import CAPTION, LIST_MARKER, SOURCE_NOTE
from pipelines.layout.pieces import Island, Piece, joined, rows_of
from pipelines.layout.sheet import Rect, Sheet

SMALLEST_EM = 3.0  # Anything less is an icon or a formula within a line.
BACKDROP_SHARE = 0.7  # Of the page.
BACKDROP_PROSE = 3  # A picture with this many lines of running text on it is a background.
LABEL_REACH_EM = 1.6
LEAST_BARS = 3


def find_charts(sheet: Sheet, pieces: Sequence[Piece], em: float) -> list[Rect]:
    """Bar charts: filled rectangles as thick as each other that rise from one line to different lengths."""
    families: defaultdict[tuple[int, int, int], list[Rect]] = defaultdict(list)
    for bar in sheet.shades:
        families[0, round(bar[3]), round(bar[2] - bar[0])].append(bar)
        families[1, round(bar[0]), round(bar[3] - bar[1])].append(bar)
    charts = []
    for (lying, _, _), bars in families.items():
        lengths = {round(bar[2] - bar[0] if lying else bar[3] - bar[1]) for bar in bars}
        if len(lengths) < LEAST_BARS or max(lengths) < SMALLEST_EM * em:
            continue
        labels = [[piece.text for piece in pieces if holds(bar, piece.rect)] for bar in bars]
        if 2 * sum(len(texts) > 1 or any(text[0].isalpha() for text in texts) for texts in labels) >= len(bars):
            continue  # Highlighted lines, or the cells of a table.
        chart = union(bars)
        for _ in range(2):  # The axes, and then the grid lines and stacked bars that touch them.
            near = [r for r in (*sheet.rules, *sheet.shades) if touches(grown(chart, 1), r) and area(r) < area(chart)]
            chart = union([chart, *(r for r in near if not holds(r, chart) or min(r[2] - r[0], r[3] - r[1]) < em)])
        charts.append(chart)
    return charts


def picture_regions(pictures: Sequence[Rect], sheet: Sheet, pieces: Sequence[Piece], em: float) -> list[Rect]:
    """The pictures that are figures, with overlapping ones made one."""

    def is_backdrop(rect: Rect) -> bool:
        over = [piece for piece in pieces if holds(rect, piece.rect)]
        if area(rect) > BACKDROP_SHARE * sheet.width * sheet.height:
            return bool(over)
        prose = sum(piece.is_prose and piece.size > 0.85 * em for piece in over)
        return prose >= BACKDROP_PROSE or any(piece.size > 1.4 * em and len(piece.text) > 8 for piece in over)

    large = [rect for rect in pictures if min(rect[2] - rect[0], rect[3] - rect[1]) >= SMALLEST_EM * em]
    return [rect for rect, _ in clusters([r for r in large if not is_backdrop(r)], 0, 0) if not is_backdrop(rect)]


def claim_labels(region: Rect, pieces: Sequence[Piece], em: float) -> list[Piece]:
    """The text within a figure, and the tick labels and legends round it."""
    free = [piece for piece in pieces if not CAPTION.match(piece.text) and not SOURCE_NOTE.match(piece.text)]
    labels = [piece for piece in free if holds(region, piece.rect)]
    kept = set(free) - set(labels)
    text = [p for p in pieces if p.is_prose or p not in kept]
    text = [p for p in text if not holds(region, p.rect)]
    loose = [piece for piece in free if piece in kept and _could_label(piece, text, em)]
    while near := [piece for piece in loose if touches(grown(region, LABEL_REACH_EM * piece.size), piece.rect)]:
        labels += near
        region = union([region, *(piece.rect for piece in near)])
        loose = [piece for piece in loose if piece not in near]
    return labels


def make_figure(region: Rect, labels: Sequence[Piece]) -> Island:
    lines = [joined(row) for row in rows_of(piece for piece in labels if not piece.sideways)]
    lines += sorted((piece for piece in labels if piece.sideways), key=lambda piece: piece.left)
    lines.sort(key=lambda line: round(line.top / line.size) * line.size if line.sideways else line.top)
    return Island(union([region, *(piece.rect for piece in labels)]), lines)


def _could_label(piece: Piece, text: Sequence[Piece], em: float) -> bool:
    if piece.sideways:
        return True
    if piece.is_prose or piece.size > 1.05 * em or LIST_MARKER.match(piece.text):
        return False
    if piece.size > 0.95 * em and sum(map(str.isalpha, piece.text)) > 0.6 * len(piece.text):
        return False
    # Not the short last line of a paragraph or caption.
    return not any(
        -piece.size < piece.top - line.bottom < 0.6 * piece.size and line.left - em < piece.left < line.right
        for line in text
    )

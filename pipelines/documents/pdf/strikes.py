"""Words with a line through them."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from pipelines.documents.pdf.canvas import Canvas, RegionPixels
from pipelines.documents.pdf.covers import WHITE
from pipelines.documents.pdf.spans import Char, Line, Path, Span, is_painted, size_of
from pipelines.layout.geometry import grown, union
from pipelines.layout.sheet import Rect

HEIGHT_EM = 0.14, 0.52  # Above the baseline. Underlines lie below, and overlines above.
SLOPE = 0.01
THICKEST_PT = 5.0
THICKEST_EM = 0.45  # With the padding of a stroke, or the wavering of a pen.
OVERHANG_EM = 1.2  # A rule or a chart's grid goes on beyond the text that it happens to cross.
LEAST_FILL = 0.5  # Of the line's length, by the glyphs on it.
SCALE = 2.0
GROUND_PT = 1.0  # At either side of the line.
CONTRAST = 24


def mark_struck(lines: Sequence[Line], paths: Sequence[Path], canvas: Canvas) -> set[Rect]:
    """Sets `struck` on such glyphs and on their spans. Returns the bounds of the lines that strike them."""
    strokes = sorted({(_middle(path["bbox"]), path["bbox"]) for path in paths if _is_line(path)})
    if not strokes:
        return set()
    heights = [height for height, _ in strokes]
    crossed: dict[Rect, list[tuple[Span, Char]]] = {}
    for span in (span for line in lines if abs(line["dir"][1]) < SLOPE and not line["wmode"] for span in line["spans"]):
        em, baseline = size_of(span), span["chars"][-1]["origin"][1]
        start, end = (
            bisect_left(heights, baseline - HEIGHT_EM[1] * em),
            bisect_left(heights, baseline - HEIGHT_EM[0] * em),
        )
        for _, rect in strokes[start:end]:
            reaches = rect[0] < span["bbox"][2] and span["bbox"][0] < rect[2]
            if reaches and rect[3] - rect[1] <= THICKEST_EM * em and is_painted(span):
                crossed.setdefault(rect, []).extend((span, char) for char in span["chars"] if _crosses(rect, char))
    striking = {rect for rect, glyphs in crossed.items() if _strikes(rect, glyphs)}
    if striking:
        pixels = canvas.snapshot(grown(union(striking), GROUND_PT + 1), SCALE, text=False)
        striking = {rect for rect in striking if _shows(rect, pixels)}
    for rect in striking:
        for span, char in crossed[rect]:
            span["struck"] = char["struck"] = True
    return striking


def _middle(rect: Rect) -> float:
    return (rect[1] + rect[3]) / 2


def _is_line(path: Path) -> bool:
    left, top, right, bottom = path["bbox"]
    thin = bottom - top <= THICKEST_PT and right - left > 1.5 * (bottom - top)
    return bool(thin and path["alpha"] and path["color"] & WHITE != WHITE)


def _crosses(rect: Rect, char: Char) -> bool:
    left, _, right, _ = char["bbox"]
    inset = 0.35 * (right - left)
    return bool(rect[0] <= left + inset and right - inset <= rect[2] and not char["c"].isspace())


def _strikes(rect: Rect, glyphs: Sequence[tuple[Span, Char]]) -> bool:
    if not any(char["c"].isalnum() for _, char in glyphs):
        return False
    em = max(size_of(span) for span, _ in glyphs)
    left, right = min(char["bbox"][0] for _, char in glyphs), max(char["bbox"][2] for _, char in glyphs)
    filled = sum(char["bbox"][2] - char["bbox"][0] for _, char in glyphs)
    snug = max(left - rect[0], rect[2] - right) <= OVERHANG_EM * em
    # Figures that stand along an axis are spaced out, and so are the cells of a row that is struck out whole.
    lettered = any(char["c"].isalpha() for _, char in glyphs)
    return snug and (lettered or filled >= LEAST_FILL * (right - left))


def _shows(rect: Rect, pixels: RegionPixels) -> bool:
    """A line may itself be clipped away or painted over, or be the edge of a shade."""
    left, top, right, bottom = rect
    strip = pixels.within((left, top - GROUND_PT, right, bottom + GROUND_PT))
    if not strip.size:
        return False
    from_above, from_below = np.abs(strip - strip[0]).max(axis=2), np.abs(strip - strip[-1]).max(axis=2)
    return bool((np.minimum(from_above, from_below).max(axis=0) > CONTRAST).mean() > LEAST_FILL)

"""MuPDF's lines, spans and glyphs as Python sees them, and the few ways in which they are measured and changed.

A glyph's `bbox` runs along the line as far as the glyph advances, and across it as far as its ink. Beside MuPDF's own
keys, a line has `order`, its place among all that the page draws, and a span has `text`, a character for each glyph.
A span is `spaced` if its gaps are known to part no cells or columns, however wide they are.
"""

from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any

from pymupdf import mupdf

from pipelines.documents.pdf.stext import TEXT_BLOCK
from pipelines.layout.sheet import Rect

LEVEL = 0.985  # The cosine of the steepest slope, 10 degrees, that still counts as level.
ASCENT, DESCENT = 0.8, 0.2  # Fonts state their own, but often wildly.
SMALLEST_PT = 0.005  # Less rounds to no size at all.
USUAL_ADVANCE_EM = 0.6
VERTICAL_SHIFT_EM = 0.88  # MuPDF 1.28 places a glyph of a vertical font this far beyond its ink.
PAINTED = mupdf.FZ_STEXT_FILLED | mupdf.FZ_STEXT_STROKED

Line = dict[str, Any]
Span = dict[str, Any]
Char = dict[str, Any]
Path = dict[str, Any]

_letter = itemgetter("c")


def lines_of(blocks: Sequence[dict[str, Any]]) -> list[Line]:
    lines = []
    for block in blocks:
        for line in block["lines"] if block["type"] == TEXT_BLOCK else ():
            line["order"] = block["number"]
            line["spans"] = [span for span in line["spans"] if span["size"] > SMALLEST_PT and span["chars"]]
            for span in line["spans"]:
                respell(span)
            if line["wmode"]:
                _put_on_ink(line)
            if line["spans"]:
                lines.append(line)
    return lines


def respell(span: Span) -> None:
    """To be called after a change to its glyphs."""
    span["text"] = "".join(map(_letter, span["chars"]))


def blank(char: Char) -> None:
    """Makes a space of it, like those that MuPDF puts in a gap."""
    char["c"], char["synthetic"] = " ", True


def glyphs_of(line: Line) -> Iterator[tuple[Span, Char]]:
    return ((span, char) for span in line["spans"] for char in span["chars"])


def is_painted(span: Span) -> bool:
    return bool(span["alpha"] and span["char_flags"] & PAINTED)


def is_type3(span: Span) -> bool:
    return bool(span["font"].startswith("Type3"))


def has_true_size(span: Span) -> bool:
    """A Type 3 font chooses its own unit, so its nominal size can be anything."""
    if not is_type3(span):
        return bool(span["size"] > 0)
    left, top, right, bottom = span["bbox"]
    return bool(0.2 * span["size"] < max((right - left) / len(span["chars"]), bottom - top) < 3 * span["size"])


def size_of(span: Span, upright: bool = True) -> float:
    size: float = span["size"]
    if upright and is_type3(span):
        pitch: float = (span["bbox"][2] - span["bbox"][0]) / max(len(span["chars"]), 1)
        if pitch and not 0.2 * size < pitch < 1.2 * size:
            return 2 * pitch
    return size


def quarter_turn(line: Line) -> int | None:
    """The clockwise turn that would set a line upright, or None if it is aslant."""
    x, y = line["dir"]
    return 0 if x > LEVEL else 90 if y < -LEVEL else 180 if x < -LEVEL else 270 if y > LEVEL else None


def band(line: Line, first: Char, last: Char, size: float, low: float = -DESCENT, high: float = ASCENT) -> Rect:
    """The bounds of some glyphs in any direction, between two heights above their baseline, in ems."""
    (dx, dy), (x0, y0), (x1, y1) = line["dir"], first["origin"], last["origin"]
    left, top, right, bottom = last["bbox"]
    advance = right - left if abs(dx) > LEVEL else bottom - top if abs(dy) > LEVEL else USUAL_ADVANCE_EM * size
    xs = [x + dy * height * size for x in (x0, x1 + dx * advance) for height in (low, high)]
    ys = [y - dx * height * size for y in (y0, y1 + dy * advance) for height in (low, high)]
    return min(xs), min(ys), max(xs), max(ys)


def put_in_square(char: Char, centre: tuple[float, float], direction: tuple[float, float], size: float) -> None:
    """Gives an ideograph the box and the origin that it would have if it lay along a line of this direction."""
    (x, y), (dx, dy), half = centre, direction, size / 2
    drop = half - DESCENT * size
    char["bbox"] = x - half, y - half, x + half, y + half
    char["origin"] = x - dx * half - dy * drop, y - dy * half + dx * drop


def _put_on_ink(line: Line) -> None:
    dx, dy = line["dir"]
    for span in line["spans"]:
        across, down = (VERTICAL_SHIFT_EM * span["size"] * part for part in (dx, dy))
        for char in span["chars"]:
            left, top, right, bottom = char["bbox"]
            char["pen"] = char["origin"][0] - dx * span["size"], char["origin"][1] - dy * span["size"]  # In the file.
            put_in_square(char, ((left + right) / 2 - across, (top + bottom) / 2 - down), (dx, dy), span["size"])
        left, top, right, bottom = span["bbox"]
        span["bbox"] = left - across, top - down, right - across, bottom - down

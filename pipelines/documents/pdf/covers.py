"""Which text may not show, told from places, colours and the order of drawing. Most pages have none."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from pymupdf import mupdf

from pipelines.documents.pdf.canvas import Canvas
from pipelines.documents.pdf.images import Placement
from pipelines.documents.pdf.spans import Line, Path, Span, is_painted, size_of
from pipelines.documents.pdf.streams import resources
from pipelines.documents.pdf.strokes import MOST_PATHS, colour_of
from pipelines.layout.geometry import grown
from pipelines.layout.sheet import Rect

WHITE = 0xFFFFFF
FAINT = 16  # Of 255, in every channel. Text that differs no more from its ground is not seen.
THINNEST_COVER_PT = 2.0
OVERLAP_EM = 0.3  # Less is a neighbouring cell's shade that touches a descender.
FADED = 0.1  # An opacity.
SPANS_A_BATCH = 256
OVER_ALL, UNDER_ALL = math.inf, -1.0

_BLOCKS = re.compile("[█▇▉▊■▮]{2}")
_STATE_OF_TEXT_OR_FORM = re.compile(rb"/([\w.+-]+)\s+gs(?=[^Q]{0,300}?(?:BT|Do))")


class Paint(NamedTuple):
    rect: Rect
    order: float
    colour: int | None  # None for an image.
    opaque: bool  # As far as it says: a blend mode, or the group that it is in, may let what is under it through.
    fills_rect: bool = False


class Suspect(NamedTuple):
    line: Line
    span: Span
    covers: tuple[Paint, ...] = ()  # What is drawn over it.
    veiled: bool = False  # It may be hidden by something that is not known.


def find_suspects(
    lines: Sequence[Line], paths: Sequence[Path], images: Sequence[Placement], canvas: Canvas, intricate: bool
) -> list[Suspect]:
    spans = [(line, span) for line in lines for span in line["spans"] if not span["text"].isspace()]
    if not spans:
        return []
    veiled = intricate or len(paths) > MOST_PATHS or _has_veil(canvas)
    paints = [*_fills(paths), *_pictures(images), *_block_glyphs(spans)]
    if not veiled and _may_have_thick_strokes(spans, paths):
        paints += _thick_strokes(canvas)
    suspects = []
    for (line, span), touching in zip(spans, _touching(spans, paints), strict=True):
        covers = tuple(paint for paint in touching if paint.order > line["order"]) if touching else ()
        if veiled or covers or not is_painted(span) or _may_blend(span, touching):
            suspects.append(Suspect(line, span, covers, veiled))
    return suspects


def channels(colour: int) -> tuple[int, int, int]:
    return colour >> 16 & 255, colour >> 8 & 255, colour & 255


def _may_blend(span: Span, grounds: Sequence[Paint]) -> bool:
    """Whether any part of what it stands on may have its colour."""
    if not grounds:
        return _is_like(span["color"], span["alpha"], WHITE)
    left, top, right, bottom = grown(span["bbox"], -OVERLAP_EM * span["size"])
    for ground in sorted(grounds, key=lambda paint: -paint.order):
        if ground.colour is None or _is_like(span["color"], span["alpha"], ground.colour):
            return True
        if ground.opaque and ground.fills_rect:
            x0, y0, x1, y1 = ground.rect
            if x0 <= left and y0 <= top and right <= x1 and bottom <= y1:
                return False
    return _is_like(span["color"], span["alpha"], WHITE)


@lru_cache(maxsize=1024)
def _is_like(colour: int, alpha: int, ground: int) -> bool:
    return max(abs(a - b) for a, b in zip(channels(colour), channels(ground), strict=True)) * alpha <= FAINT * 255


def _touching(spans: Sequence[tuple[Line, Span]], paints: Sequence[Paint]) -> list[list[Paint]]:
    """For each span, the paints that reach well into it."""
    found: list[list[Paint]] = [[] for _ in spans]
    if not paints:
        return found
    others = np.array([paint.rect for paint in paints]).T
    for start in range(0, len(spans), SPANS_A_BATCH):
        batch = np.array([(*span["bbox"], size_of(span)) for _, span in spans[start : start + SPANS_A_BATCH]])
        left, top, right, bottom, size = batch.T[:, :, None]
        across = np.minimum(right, others[2]) - np.maximum(left, others[0])
        down = np.minimum(bottom, others[3]) - np.maximum(top, others[1])
        wide = across >= np.minimum(OVERLAP_EM * size, (right - left) / 2)
        high = down >= np.minimum(OVERLAP_EM * size, (bottom - top) / 2)
        for row, column in np.argwhere(wide & high).tolist():
            found[start + row].append(paints[column])
    return found


def _is_thick(rect: Rect) -> bool:
    return rect[3] - rect[1] > THINNEST_COVER_PT and rect[2] - rect[0] > THINNEST_COVER_PT


def _fills(paths: Sequence[Path]) -> Iterator[Paint]:
    for path in paths:
        if not path["stroked"] and path["alpha"] and _is_thick(path["bbox"]):
            yield Paint(path["bbox"], path["number"], path["color"], path["alpha"] == 255, path["isrect"])


def _pictures(images: Sequence[Placement]) -> Iterator[Paint]:
    for image in images:
        yield Paint(image.rect, UNDER_ALL, None, not image.masked)
        yield from (Paint(rect, OVER_ALL, None, not image.masked) for rect in image.over)


def _block_glyphs(spans: Sequence[tuple[Line, Span]]) -> Iterator[Paint]:
    for _, span in spans:
        if not span["text"].isascii() and _BLOCKS.search(span["text"]):
            yield Paint(span["bbox"], OVER_ALL, span["color"], opaque=False)


def _may_have_thick_strokes(spans: Sequence[tuple[Line, Span]], paths: Sequence[Path]) -> bool:
    """Structured text gives a marker's stroke and a frame the same bounds, and listing their widths is slow."""
    strokes = [
        Paint(path["bbox"], path["number"], path["color"], opaque=False)
        for path in paths
        if path["stroked"] and _is_thick(grown(path["bbox"], -THINNEST_COVER_PT))
    ]
    return bool(strokes) and any(
        stroke.order > line["order"] or _is_like(span["color"], span["alpha"], stroke.colour or 0)
        for (line, span), touching in zip(spans, _touching(spans, strokes), strict=True)
        for stroke in touching
        if stroke.order > line["order"] or stroke.rect[3] - stroke.rect[1] < 4 * span["size"]
    )


def _thick_strokes(canvas: Canvas) -> Iterator[Paint]:
    for stroke in canvas.strokes:
        if (width := stroke["width"] or 0) > THINNEST_COVER_PT and any(item[0] != "re" for item in stroke["items"]):
            rect = grown(canvas.place(stroke["rect"]), width / 2)
            yield Paint(rect, OVER_ALL, colour_of(stroke), stroke["stroke_opacity"] == 1)


def _has_veil(canvas: Canvas) -> bool:
    """A soft mask, or a group that is nearly transparent. Neither shows in the opacity of the text within."""
    states = resources(canvas.page, "ExtGState")
    if not mupdf.pdf_dict_len(states):
        return False
    for name in set(_STATE_OF_TEXT_OR_FORM.findall(canvas.content)):
        state = mupdf.pdf_dict_gets(states, name.decode())
        opacity = mupdf.pdf_dict_gets(state, "ca")
        faded = mupdf.pdf_is_number(opacity) and mupdf.pdf_to_real(opacity) < FADED
        if faded or mupdf.pdf_is_dict(mupdf.pdf_dict_gets(state, "SMask")):
            return True
    return False

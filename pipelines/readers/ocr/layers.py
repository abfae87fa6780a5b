"""OCR in the service of a text layer: checking it, and adding the text of its pictures."""

import math
import unicodedata
from collections.abc import Sequence

from rapidfuzz import fuzz

from pipelines.layout.sheet import Rect, Sheet, Token
from pipelines.readers.ocr.confidence import is_legible
from pipelines.readers.ocr.detect import Detector, Strip
from pipelines.readers.ocr.lines import LineReader
from pipelines.readers.ocr.recognise import Transcript
from pipelines.readers.ocr.words import Runs, find_runs
from pipelines.routing.ink import Pixels

_SAMPLE_LINES = 6
_MARGIN = 0.15  # Of a line's height, around the layer's own box.

_PICTURE_PX_A_POINT = 1.1  # Enough to find 6-point labels.
_MAX_PICTURE_PIXELS = 600_000
_MIN_PICTURE_CONFIDENCE = 0.85  # Textures and icons give short, unsure readings.


def layer_agreement(sheet: Sheet, pixels: Pixels, lines: LineReader) -> float | None:
    """How alike the layer and OCR read a few lines, from 0 to 1; None if OCR can read none of them."""
    scale = pixels.shape[1] / sheet.width
    by_length = sorted(sheet.runs, key=lambda run: -sum(len(token.text) for token in run))
    longer = sorted(by_length[: max(_SAMPLE_LINES, len(by_length) // 2)], key=lambda run: run[0].rect[1])
    alike = total = 0.0
    for run in longer[:: math.ceil(len(longer) / _SAMPLE_LINES) or 1]:
        line = lines.read(_strip_around(run, scale))
        if is_legible(line):
            claimed, seen = _letters("".join(token.text for token in run)), _letters(line.text)
            alike += fuzz.ratio(claimed, seen) / 100 * len(seen)
            total += len(seen)
    return alike / total if total else None


def read_pictures(
    sheet: Sheet, pictures: Sequence[Rect], pixels: Pixels, detector: Detector, lines: LineReader
) -> tuple[Runs, list[Transcript]]:
    """The lines in `pictures` that the layer lacks, in the sheet's units."""
    scale = pixels.shape[1] / sheet.width
    taken = [token.rect for run in sheet.runs for token in run]
    strips: list[Strip] = []
    for picture in pictures:
        left, top, right, bottom = (max(0, round(side * scale)) for side in picture)
        region = pixels[top:bottom, left:right]
        if region.size:
            zoom = min(1, _PICTURE_PX_A_POINT / scale, math.sqrt(_MAX_PICTURE_PIXELS / region.size))
            found = (strip._replace(x=strip.x + left, y=strip.y + top) for strip in detector.find(region, zoom))
            strips += [strip for strip in found if not _is_taken(strip, scale, taken)]
            taken.append(picture)  # Pictures may overlap.
    read = [line for line in lines.read_all(strips) if line.confidence >= _MIN_PICTURE_CONFIDENCE]
    return tuple(tuple(_shrunk(token, scale) for token in run) for run in find_runs(pixels, read)), read


def _strip_around(run: Sequence[Token], scale: float) -> Strip:
    lefts, tops, rights, bottoms = zip(*(token.rect for token in run), strict=True)
    left, top, right, bottom = (scale * side for side in (min(lefts), min(tops), max(rights), max(bottoms)))
    height = max(1.0, bottom - top)
    return Strip((left + right) / 2, (top + bottom) / 2, right - left + 2 * _MARGIN * height, height * (1 + _MARGIN))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def _is_taken(strip: Strip, scale: float, taken: Sequence[Rect]) -> bool:
    points = [strip.point(along * strip.length, 0) for along in (-0.3, -0.15, 0, 0.15, 0.3)]
    covered = sum(
        any(left <= x / scale <= right and top <= y / scale <= bottom for left, top, right, bottom in taken)
        for x, y in points
    )
    return covered >= 2


def _shrunk(token: Token, scale: float) -> Token:
    left, top, right, bottom = (side / scale for side in token.rect)
    return Token(token.text, (left, top, right, bottom), token.size / scale, token.bold, token.confidence)

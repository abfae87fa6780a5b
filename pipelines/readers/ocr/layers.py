"""OCR in the service of a text layer: checking it, and adding the text of its pictures."""

import math
import unicodedata
from collections.abc import Sequence

import regex
from msgspec.structs import replace
from rapidfuzz import fuzz

from pipelines.imaging.ink import Pixels
from pipelines.layout.geometry import union
from pipelines.layout.sheet import Rect, Run, Sheet, Token
from pipelines.readers.ocr.confidence import is_legible
from pipelines.readers.ocr.detect import Detector, Strip
from pipelines.readers.ocr.lines import LineReader
from pipelines.readers.ocr.recognise import Transcript
from pipelines.readers.ocr.words import find_runs

_SPREAD_LINES = 4
_SUSPECT_LINES = 3  # Faults gather in a few lines, as under a stain, where an even sample misses them.
_MARGIN = 0.15  # Of a line's height, around the layer's own box.
_PLAIN_WORD = regex.compile(
    r"[\p{Ps}\p{Pi}\"']?(?:\p{L}+(?:[-—'’]\p{L}+)*|\d+(?:[.,:]\d+)*)[-.,;:!?]?[\p{Pe}\p{Pf}\"']?"
)
_NOT_COMPARED = regex.compile(r"[\s\p{Pd}\p{Quotation_Mark}]")  # Engines differ in these with no fault in either.

_PICTURE_SCALE = 0.5  # Enough to find 6-point labels on a letter page.
_MAX_PICTURE_PIXELS = 600_000
_MIN_PICTURE_CONFIDENCE = 0.85  # Textures and icons give short, unsure readings.


def layer_agreement(sheet: Sheet, pixels: Pixels, lines: LineReader) -> float | None:
    """How alike the layer and OCR read a few lines, from 0 to 1; None if OCR can read none of them."""
    scale = pixels.shape[1] / sheet.width
    alike = total = 0.0
    runs = _sample(sheet.runs)
    for run, line in zip(runs, lines.read([_strip_around(run, scale) for run in runs]), strict=True):
        if is_legible(line):
            claimed, seen = _comparable("".join(token.text for token in run)), _comparable(line.text)
            alike += fuzz.ratio(claimed, seen) / 100 * len(seen)
            total += len(seen)
    return alike / total if total else None


def read_pictures(
    sheet: Sheet, pictures: Sequence[Rect], pixels: Pixels, detector: Detector, lines: LineReader
) -> tuple[Sheet, list[Transcript]]:
    """The sheet with the lines in `pictures` that it lacked, and those lines as they were read."""
    scale = pixels.shape[1] / sheet.width
    taken = [token.rect for run in (*sheet.runs, *sheet.sideways) for token in run]
    strips: list[Strip] = []
    for picture in pictures:
        left, top, right, bottom = (max(0, round(side * scale)) for side in picture)
        region = pixels[top:bottom, left:right]
        if region.size:
            zoom = min(_PICTURE_SCALE, math.sqrt(_MAX_PICTURE_PIXELS / region.size))
            found = (strip._replace(x=strip.x + left, y=strip.y + top) for strip in detector.find(region, zoom))
            strips += [strip for strip in found if not _is_taken(strip, scale, taken)]
            taken.append(picture)  # Pictures may overlap.
    read = [line for line in lines.read_all(strips) if line.confidence >= _MIN_PICTURE_CONFIDENCE]
    level, sideways = (
        tuple(tuple(_shrunk(token, scale) for token in run) for run in runs) for runs in find_runs(pixels, read)
    )
    return replace(sheet, runs=sheet.runs + level, sideways=sheet.sideways + sideways), read


def _sample(runs: Sequence[Run]) -> list[Run]:
    """Long lines from the top of the page to its foot, and the lines with the most misshapen words."""
    by_length = sorted(runs, key=lambda run: -sum(len(token.text) for token in run))
    longer = sorted(by_length[: max(_SPREAD_LINES, len(runs) // 2)], key=lambda run: run[0].rect[1])
    spread = longer[:: math.ceil(len(longer) / _SPREAD_LINES) or 1]
    others = (run for run in by_length if run not in spread)
    suspects = sorted(others, key=lambda run: -sum(not _PLAIN_WORD.fullmatch(token.text) for token in run))
    return spread + suspects[:_SUSPECT_LINES]


def _strip_around(run: Sequence[Token], scale: float) -> Strip:
    left, top, right, bottom = (scale * side for side in union(token.rect for token in run))
    height = max(1.0, bottom - top)
    return Strip((left + right) / 2, (top + bottom) / 2, right - left + 2 * _MARGIN * height, height * (1 + _MARGIN))


def _comparable(text: str) -> str:
    return _NOT_COMPARED.sub("", unicodedata.normalize("NFKC", text).casefold())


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

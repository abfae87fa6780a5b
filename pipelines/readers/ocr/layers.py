"""OCR in the service of a text layer: checking it, mending its words, and adding the text of its pictures."""

import math
import unicodedata
from collections.abc import Sequence

import regex
from msgspec.structs import replace
from rapidfuzz import fuzz

from pipelines.checks.layer import garbled_fonts
from pipelines.imaging.ink import Pixels
from pipelines.layout.geometry import union
from pipelines.layout.sheet import Rect, Run, Sheet, Token
from pipelines.layout.writing import logical_order
from pipelines.readers.ocr.confidence import is_legible
from pipelines.readers.ocr.recognition.transcriber import Transcriber
from pipelines.readers.ocr.recognition.transcript import Character, Transcript
from pipelines.readers.ocr.segmentation.detect import Detector
from pipelines.readers.ocr.strip import Strip
from pipelines.readers.ocr.words import find_runs

_SPREAD_LINES = 4
_SUSPECT_LINES = 3  # Faults gather in a few lines, as under a stain, where an even sample misses them.
_MARGIN = 0.15  # Of a line's height, around the layer's own box.
_PLAIN_WORD = regex.compile(
    r"[\p{Ps}\p{Pi}\"']?(?:\p{L}+(?:[-—'’]\p{L}+)*|\d+(?:[.,:]\d+)*)[-.,;:!?]?[\p{Pe}\p{Pf}\"']?"
)
_NOT_COMPARED = regex.compile(
    r"[\s\p{Pd}\p{Quotation_Mark}−\u0336]"
)  # Engines differ in these with no fault in either.
_MIN_LEGIBLE = 0.5  # Of the sample. OCR that reads only a Latin heading says nothing of the script below it.
_MIN_SEEN = 0.4  # Of a line's characters. OCR passes over those of a script that it lacks, and is sure of the rest.
_MIN_GLYPH_CONFIDENCE = 0.5
_UNNAMED = regex.compile(r"\w\ufffd|\ufffd[\w\ufffd]")

_PICTURE_SCALE = 0.5  # Enough to find 6-point labels on a letter page.
_MAX_PICTURE_PIXELS = 600_000
_MIN_PICTURE_CONFIDENCE = 0.85  # Textures and icons give short, unsure readings.


def layer_agreement(sheet: Sheet, pixels: Pixels, lines: Transcriber) -> float | None:
    """How alike the layer and OCR read a few lines, from 0 to 1; None if OCR cannot read most of them.

    Words that are known to be suspect do not count against the rest, since `read_pictures` reads them again.
    """
    scale = pixels.shape[1] / sheet.width
    suspects = _suspects(sheet)
    sound = [run for run in sheet.runs if suspects.isdisjoint(map(id, run))]
    runs = _sample([run for run in sound or sheet.runs if not any(token.kind == "math" for token in run)] or sheet.runs)
    alike = total = legible = 0.0
    for run, line in zip(runs, lines.read([_strip_around(run, scale) for run in runs]), strict=True):
        claimed = _comparable("".join(token.text for token in run))
        seen = _comparable("".join(logical_order([word.text for word in line.words], str)))
        if is_legible(line) and len(seen) >= _MIN_SEEN * len(claimed):
            alike += fuzz.ratio(claimed, seen) / 100 * len(seen)
            total += len(seen)
            legible += len(claimed)
    claimed_in_all = sum(len(_comparable(token.text)) for run in runs for token in run)
    return alike / total if total and legible >= _MIN_LEGIBLE * claimed_in_all else None


def read_pictures(
    sheet: Sheet, pictures: Sequence[Rect], pixels: Pixels, detector: Detector, lines: Transcriber
) -> tuple[Sheet, list[Transcript]]:
    """The sheet with its suspect words as they look and the lines in `pictures` that it lacked, and what was read."""
    scale = pixels.shape[1] / sheet.width
    sheet, reread = _reread_suspects(sheet, scale, lines)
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
    read = [line for line in lines.transcribe(strips) if line.confidence >= _MIN_PICTURE_CONFIDENCE]
    level, sideways = (
        tuple(tuple(_shrunk(token, scale) for token in run) for run in runs) for runs in find_runs(pixels, read)
    )
    return replace(sheet, runs=sheet.runs + level, sideways=sheet.sideways + sideways), [*reread, *read]


def _suspects(sheet: Sheet) -> set[int]:
    """The ids of the words that a font misnames or does not name."""
    if sheet.scanned:
        return set()
    tokens = [token for run in sheet.runs for token in run]
    garbled = garbled_fonts(tokens)
    return {id(token) for token in tokens if token.suspect or token.font in garbled or _UNNAMED.search(token.text)}


def _reread_suspects(sheet: Sheet, scale: float, lines: Transcriber) -> tuple[Sheet, list[Transcript]]:
    """Each is read with its whole line, and stays suspect if OCR cannot read that. Other words stay as they are."""
    suspects = _suspects(sheet)
    positions = [n for n, run in enumerate(sheet.runs) if not suspects.isdisjoint(map(id, run))]
    read = lines.read([_strip_around(sheet.runs[n], scale) for n in positions])
    runs = list(sheet.runs)
    for position, line in zip(positions, read, strict=True):
        seen = _words_seen(runs[position], line, scale) if is_legible(line) else [""] * len(runs[position])
        runs[position] = tuple(
            replace(token, text=text or token.text, suspect=not text) if id(token) in suspects else token
            for token, text in zip(runs[position], seen, strict=True)
        )
    return replace(sheet, runs=tuple(runs)), read


def _words_seen(run: Run, line: Transcript, scale: float) -> list[str]:
    """For each word, the characters that OCR read in its place; none if it is unsure of one."""
    found: list[list[Character]] = [[] for _ in run]
    for character in line.characters:
        if not character.text.isspace():
            x = (line.strip.x + (character.position - 0.5) * line.strip.length) / scale
            nearest = min(range(len(run)), key=lambda n: max(run[n].rect[0] - x, x - run[n].rect[2]))
            found[nearest].append(character)
    sure = (word if all(one.confidence >= _MIN_GLYPH_CONFIDENCE for one in word) else [] for word in found)
    return ["".join(character.text for character in word) for word in sure]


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

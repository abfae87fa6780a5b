"""Turns a line's characters into words, with boxes that fit their ink."""

import statistics
from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
import regex
from msgspec.structs import replace
from numpy.typing import NDArray

from pipelines.imaging.ink import Pixels
from pipelines.layout.sheet import Rect, Run, Token, TokenKind
from pipelines.layout.writing import logical_order
from pipelines.readers.ocr.recognition.transcript import WIDE, Character, Spelling, Transcript
from pipelines.readers.ocr.strip import STRIP_EMS, Strip, own_ink

_MIN_CONFIDENCE = 0.5  # A line below this is noise.
_MIN_STRAY_CONFIDENCE = 0.8  # Dirt and ornaments are read as one or two characters, seldom as surely as this.
_STRAY_CHARACTERS = 2
_BOLD = 1.3  # Times the page's usual stroke.

# The proportions of common typefaces, in ems.
_X_HEIGHT, _ASCENT, _DESCENT, _IDEOGRAPH = 0.47, 0.71, 0.21, 0.92
_BOX_ASCENT, _BOX_DESCENT = 0.8, 0.2
_SHORT = regex.compile(r"[acegmnopqrsuvwxyz.,:;-]+")
_DESCENDING = regex.compile(r"[gjpqyQç()\[\]{}/|@]")

# In heights of the strip.
_CERTAIN_GAP = 0.9  # So wide a gap parts words even where the recogniser gave no space.


class Runs(NamedTuple):
    level: tuple[Run, ...]
    sideways: tuple[Run, ...]  # Those that run up or down the page.


class _TokenRun(NamedTuple):
    tokens: tuple[Token, ...]  # In logical order.
    stroke: float  # The width of the pen, in ems.
    sideways: bool


class _WordSpan(NamedTuple):
    characters: list[Character]
    left: int  # Columns of the strip.
    right: int

    @property
    def text(self) -> str:
        return "".join(character.text for character in self.characters)


def find_runs(pixels: Pixels, lines: Sequence[Transcript]) -> Runs:
    """The words of each line that is worth keeping."""
    runs = [_find_words(pixels, line) for line in lines if is_text(line)]
    bold = _BOLD * statistics.median([run.stroke for run in runs for _ in run.tokens] or [0])

    def lying(sideways: bool) -> tuple[Run, ...]:
        chosen = (run for run in runs if run.sideways == sideways)
        return tuple(tuple(replace(token, bold=run.stroke > bold) for token in run.tokens) for run in chosen)

    return Runs(lying(sideways=False), lying(sideways=True))


def is_text(line: Transcript) -> bool:
    return max(line.confidence, line.seen) >= (
        _MIN_STRAY_CONFIDENCE if len(line.text) <= _STRAY_CHARACTERS else _MIN_CONFIDENCE
    )


def _find_words(pixels: Pixels, transcript: Transcript) -> _TokenRun:
    strip = transcript.strip
    ink = own_ink(pixels, strip)
    words = _split(transcript.characters, ink)
    size, baseline = _type_size(words, ink)
    top, bottom = baseline - _BOX_ASCENT * size, baseline + _BOX_DESCENT * size
    kind: TokenKind = "math" if transcript.is_formula else "text"
    tokens = [
        Token(
            word.text,
            _on_page(strip, (word.left, top, word.right, bottom)),
            size,
            confidence=round(Spelling(tuple(word.characters)).chance, 3),
            kind=kind,
        )
        for word in words
    ]
    edges = int(np.count_nonzero(ink[1:] != ink[:-1]) + np.count_nonzero(ink[:, 1:] != ink[:, :-1]))
    return _TokenRun(
        tuple(logical_order(tokens, lambda token: token.text)),
        float(2 * np.count_nonzero(ink) / max(1, edges) / size),
        strip.is_sideways,
    )


def _split(characters: tuple[Character, ...], ink: NDArray[np.bool_]) -> list[_WordSpan]:
    height, width = ink.shape
    inked = np.flatnonzero(ink.any(axis=0))
    printed = [(index, character) for index, character in enumerate(characters) if not character.text.isspace()]
    if not printed:
        return []
    # Ink far outside the first and last characters is something else.
    near = inked[(inked > printed[0][1].position * width - height) & (inked < printed[-1][1].position * width + height)]
    left, right = (int(near[0]), int(near[-1]) + 1) if near.size else (0, width)
    before_gap = np.flatnonzero(np.diff(near) > 1)
    starts, ends = near[before_gap] + 1, near[before_gap + 1]
    gaps = list(zip(starts.tolist(), ends.tolist(), strict=True))
    middles = ((starts + ends) / 2).tolist()
    has_certain_gap = bool((ends - starts > _CERTAIN_GAP * height).any())
    words, pending = [], [printed[0][1]]
    for (index, before), (next_index, after) in pairwise(printed):
        is_spaced = next_index > index + 1 or (before.text in ",;" and after.text.isalpha() and after.text.isascii())
        if not is_spaced and not has_certain_gap:  # Most pairs, which need no search for their gap.
            pending.append(after)
            continue
        start, end = before.position * width, after.position * width
        between = gaps[bisect_left(middles, start) : bisect_left(middles, end)]
        middle = round((start + end) / 2)
        gap = max(between, key=lambda gap: gap[1] - gap[0], default=(middle, middle))
        if is_spaced or gap[1] - gap[0] > _CERTAIN_GAP * height:
            words.append(_WordSpan(pending, left, max(gap[0], left + 1)))
            pending, left = [], gap[1]
        pending.append(after)
    return [*words, _WordSpan(pending, left, max(right, left + 1))]


def _type_size(words: list[_WordSpan], ink: NDArray[np.bool_]) -> tuple[float, float]:
    """The em and the row of the baseline, from how tall each word is and how tall its letters should be."""
    sizes, baselines = [], []
    for word in words:
        text = word.text
        _, top, _, height = cv2.boundingRect(ink[:, word.left : word.right].view(np.uint8))
        if not height or not any(map(str.isalnum, text)):
            continue
        if WIDE.search(text):
            ascent, descent = _BOX_ASCENT, _IDEOGRAPH - _BOX_ASCENT
        else:
            ascent = _X_HEIGHT if _SHORT.fullmatch(text) else _ASCENT
            descent = _DESCENT if _DESCENDING.search(text) else 0
        size = height / (ascent + descent)
        sizes += [size] * len(text)
        baselines += [top + height - descent * size] * len(text)
    if not sizes:
        size = ink.shape[0] / STRIP_EMS
        return size, (ink.shape[0] - size) / 2 + _BOX_ASCENT * size
    return statistics.median(sizes), statistics.median(baselines)


def _on_page(strip: Strip, rect: Rect) -> Rect:
    left, top, right, bottom = rect
    along, down = (left + right - strip.length) / 2, (top + bottom - strip.height) / 2
    x, y = strip.point(along, down)
    width, height = right - left, bottom - top
    if strip.is_sideways:
        width, height = height, width
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2

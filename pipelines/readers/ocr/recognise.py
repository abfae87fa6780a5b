"""Reads the characters of one line."""

import math
from typing import NamedTuple

import cv2
import numpy as np
import regex

from cluster.errors import PeciaError
from pipelines.readers.ocr.detect import Strip
from pipelines.readers.ocr.models import model_path
from pipelines.readers.ocr.network import Network
from pipelines.routing.ink import Pixels, resized

WIDE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")  # Characters as wide as they are tall.

_HEIGHT_PX = 48  # What the network takes.
_STEP_PX = 8  # It gives one guess for every so many columns.
_MIN_WIDTH_PX = 48
_MAX_WIDTH_PX = 4800  # Each guess takes 75 kB, and attention grows with the square of the width.
_LETTERS_A_WIDE_CHARACTER = 1.7

_RELATION = regex.compile(r"[=≈≠≤≥≡∝∑∏∫∂∇√∈⊂]")
_PROSE_WORD = regex.compile(r"\p{Latin}{4,}|\p{Han}")
_MAX_FORMULA_PROSE = 0.3


class Character(NamedTuple):
    text: str
    position: float  # Along the strip, from 0 to 1.
    confidence: float


class Transcript(NamedTuple):
    """What a recogniser saw in a strip, from left to right."""

    strip: Strip
    characters: tuple[Character, ...]
    model: str

    @property
    def text(self) -> str:
        return "".join(character.text for character in self.characters).strip()

    @property
    def confidence(self) -> float:
        scores = [character.confidence for character in self.characters if not character.text.isspace()]
        return sum(scores) / len(scores) if scores else 0.0

    @property
    def letters(self) -> float:
        """The length of the text, comparable between scripts."""
        text = self.text
        return len(text) + (_LETTERS_A_WIDE_CHARACTER - 1) * len(WIDE.findall(text))

    @property
    def is_formula(self) -> bool:
        text = self.text
        prose = sum(map(len, _PROSE_WORD.findall(text)))
        return bool(_RELATION.search(text)) and prose <= _MAX_FORMULA_PROSE * len(text)

    @property
    def evidence(self) -> float:
        """Ranks readings of one strip. Confidence alone would favour a model that skips what it cannot read."""
        return self.letters * self.confidence**4

    @property
    def steps_a_letter(self) -> float:
        """How many guesses the network has for each letter when the line is not squeezed."""
        return _HEIGHT_PX / _STEP_PX * self.strip.length / self.strip.height / max(1, self.letters)


class Recogniser:
    def __init__(self, name: str, use_gpu: bool) -> None:
        self.network = Network(model_path(name), use_gpu)
        if "character" not in self.network.metadata:
            raise PeciaError(f"{model_path(name)} lists no characters; use RapidOCR's build of the model")
        self._alphabet = ["", *self.network.metadata["character"].splitlines(), " "]

    def read(self, pixels: Pixels, strip: Strip, squeeze: float = 1.0) -> Transcript:
        """The cost is in proportion to `squeeze`, which narrows the line before the network sees it."""
        steps = math.ceil(min(_HEIGHT_PX * squeeze * strip.length / strip.height, _MAX_WIDTH_PX) / _STEP_PX)
        line = resized(cut_out(pixels, strip), steps * _STEP_PX, _HEIGHT_PX)
        line = np.asarray(cv2.normalize(line, line, 0, 255, cv2.NORM_MINMAX), np.uint8)
        padding = max(0, _STEP_PX * math.ceil(_MIN_WIDTH_PX * squeeze / _STEP_PX) - line.shape[1])
        guesses = self.network(np.pad(line, ((0, 0), (0, padding)), constant_values=128))
        best = guesses.argmax(axis=1)
        # CTC: a run of equal guesses is one character, and 0 stands for none.
        starts = np.flatnonzero(np.diff(best, prepend=-1))
        characters = (
            Character(self._alphabet[code], min(1, (start + end) / 2 / steps), float(guesses[start:end, code].max()))
            for start, end in zip(starts.tolist(), [*starts[1:].tolist(), len(best)], strict=True)
            if (code := best[start])
        )
        return Transcript(strip, tuple(characters), self.network.name)


def cut_out(pixels: Pixels, strip: Strip) -> Pixels:
    """The strip's pixels, level and at their own scale."""
    width, height = max(1, round(strip.length)), max(1, round(strip.height))
    x, y = strip.point(-(width - 1) / 2, -(height - 1) / 2)
    cos, sin = math.cos(math.radians(strip.angle)), math.sin(math.radians(strip.angle))
    to_page = np.array([[cos, -sin, x - 0.5], [sin, cos, y - 0.5]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    line = cv2.warpAffine(pixels, to_page, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(line, np.uint8)

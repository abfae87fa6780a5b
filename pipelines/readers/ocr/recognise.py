"""Reads the characters of lines."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
import regex

from cluster.errors import PeciaError
from pipelines.imaging.ink import Pixels, resized
from pipelines.readers.ocr.detect import Strip
from pipelines.readers.ocr.models import model_path
from pipelines.readers.ocr.network import HEIGHT_PX, STEP_PX, Guesses, NetworkBackend, OnnxNetwork

WIDE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")  # Characters as wide as they are tall.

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


@dataclass(frozen=True)
class Transcript:
    """What a recogniser saw in a strip, from left to right."""

    strip: Strip
    characters: tuple[Character, ...]
    model: str

    @cached_property
    def text(self) -> str:
        return "".join(character.text for character in self.characters).strip()

    @cached_property
    def confidence(self) -> float:
        scores = [character.confidence for character in self.characters if not character.text.isspace()]
        return sum(scores) / len(scores) if scores else 0.0

    @cached_property
    def letters(self) -> float:
        """The length of the text, comparable between scripts."""
        text = self.text
        return len(text) + (_LETTERS_A_WIDE_CHARACTER - 1) * len(WIDE.findall(text))

    @cached_property
    def is_formula(self) -> bool:
        text = self.text
        prose = sum(map(len, _PROSE_WORD.findall(text)))
        return bool(_RELATION.search(text)) and prose <= _MAX_FORMULA_PROSE * len(text)

    @cached_property
    def evidence(self) -> float:
        """Ranks readings of one strip. Confidence alone would favour a model that skips what it cannot read."""
        return self.letters * self.confidence**4

    @cached_property
    def steps_a_letter(self) -> float:
        """How many guesses the network has for each letter when the line is not squeezed."""
        return HEIGHT_PX / STEP_PX * self.strip.length / self.strip.height / max(1, self.letters)


class Recogniser:
    def __init__(self, network: OnnxNetwork, backend: NetworkBackend) -> None:
        self.network = network
        self.lines_a_round = backend.lines_a_round
        self._recognise = backend.recogniser(network)
        self._alphabet = ["", *network.metadata["character"].splitlines(), " "]

    def read(self, pixels: Pixels, squeezes: Mapping[Strip, float]) -> list[Transcript]:
        """Reads each strip. Its cost is in proportion to its squeeze, which narrows it before the network sees it."""
        if not squeezes:
            return []
        guesses = self._recognise([_line_image(pixels, strip, squeeze) for strip, squeeze in squeezes.items()])
        return [
            Transcript(strip, self._decode(line, _steps(strip, squeeze)), self.network.name)
            for (strip, squeeze), line in zip(squeezes.items(), guesses, strict=True)
        ]

    def _decode(self, guesses: Guesses, steps: int) -> tuple[Character, ...]:
        """CTC: a run of equal guesses is one character, and 0 stands for none."""
        edges = np.flatnonzero(np.diff(guesses.codes, prepend=-1, append=-1))
        starts, ends = edges[:-1], edges[1:]
        codes = guesses.codes[starts].tolist()
        positions = np.minimum(1, (starts + ends) / 2 / steps).tolist()
        confidences = np.maximum.reduceat(guesses.probabilities, starts).tolist()
        return tuple(
            Character(self._alphabet[code], position, confidence)
            for code, position, confidence in zip(codes, positions, confidences, strict=True)
            if code
        )


def load_recogniser(name: str) -> OnnxNetwork:
    network = OnnxNetwork(model_path(name))
    if "character" not in network.metadata:
        raise PeciaError(f"{network.path} lists no characters; use RapidOCR's build of the model")
    return network


def _steps(strip: Strip, squeeze: float) -> int:
    return math.ceil(min(HEIGHT_PX * squeeze * strip.length / strip.height, _MAX_WIDTH_PX) / STEP_PX)


def _line_image(pixels: Pixels, strip: Strip, squeeze: float) -> Pixels:
    line = resized(cut_out(pixels, strip), _steps(strip, squeeze) * STEP_PX, HEIGHT_PX)
    cv2.normalize(line, line, 0, 255, cv2.NORM_MINMAX)
    padding = STEP_PX * math.ceil(_MIN_WIDTH_PX * squeeze / STEP_PX) - line.shape[1]
    return np.pad(line, ((0, 0), (0, padding)), constant_values=128) if padding > 0 else line


def cut_out(pixels: Pixels, strip: Strip) -> Pixels:
    """The strip's pixels, level and at their own scale."""
    width, height = max(1, round(strip.length)), max(1, round(strip.height))
    x, y = strip.point(-(width - 1) / 2, -(height - 1) / 2)
    cos, sin = math.cos(math.radians(strip.angle)), math.sin(math.radians(strip.angle))
    to_page = np.array([[cos, -sin, x - 0.5], [sin, cos, y - 0.5]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    line = cv2.warpAffine(pixels, to_page, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(line, np.uint8)

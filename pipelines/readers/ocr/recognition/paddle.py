"""The PP-OCR recogniser, which reads Latin scripts, Chinese and Japanese."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from pipelines.imaging.ink import Pixels, resized
from pipelines.readers.ocr.network import HEIGHT_PX, STEP_PX, Guesses, NetworkBackend, OnnxNetwork
from pipelines.readers.ocr.recognition.transcript import Character, Transcript
from pipelines.readers.ocr.strip import Strip, cut_out

_MIN_WIDTH_PX = 48
_MAX_WIDTH_PX = 4800  # Each guess takes 75 kB, and attention grows with the square of the width.


class PaddleRecogniser:
    def __init__(self, network: OnnxNetwork, backend: NetworkBackend) -> None:
        self.name, self.revision = network.name, network.checksum
        self.lines_a_round = backend.lines_a_round
        self._recognise = backend.recogniser(network)
        self._alphabet = ["s" if letter == "ſ" else letter for letter in network.alphabet]
        self._letters = frozenset(self._alphabet)

    def read(self, pixels: Pixels, strips: Sequence[Strip]) -> list[Transcript]:
        return self.read_narrowed(pixels, [(strip, 1.0) for strip in strips])

    def read_narrowed(self, pixels: Pixels, squeezes: Sequence[tuple[Strip, float]]) -> list[Transcript]:
        """A strip costs in proportion to its squeeze, which narrows it before the network sees it."""
        if not squeezes:
            return []
        guesses = self._recognise([_line_image(pixels, strip, squeeze) for strip, squeeze in squeezes])
        return [
            Transcript(strip, self._decode(line, _steps(strip, squeeze)), self.name)
            for (strip, squeeze), line in zip(squeezes, guesses, strict=True)
        ]

    def can_write(self, text: str) -> bool:
        return self._letters.issuperset(text)

    def _decode(self, guesses: Guesses, steps: int) -> tuple[Character, ...]:
        """CTC: a run of equal guesses is one character, and 0 stands for none."""
        edges = np.flatnonzero(np.diff(guesses.codes, prepend=-1, append=-1))
        starts, ends = edges[:-1], edges[1:]
        codes = guesses.codes[starts].tolist()
        positions = np.minimum(1, (starts + ends) / 2 / steps).tolist()
        confidences = np.maximum.reduceat(guesses.probabilities, starts).tolist()
        letters = [self._alphabet[code] for code in codes]
        return tuple(Character(*found) for found in zip(letters, positions, confidences, strict=True) if found[0])


def _steps(strip: Strip, squeeze: float) -> int:
    return math.ceil(min(HEIGHT_PX * squeeze * strip.length / strip.height, _MAX_WIDTH_PX) / STEP_PX)


def _line_image(pixels: Pixels, strip: Strip, squeeze: float) -> Pixels:
    line = resized(cut_out(pixels, strip), _steps(strip, squeeze) * STEP_PX, HEIGHT_PX)
    cv2.normalize(line, line, 0, 255, cv2.NORM_MINMAX)
    padding = STEP_PX * math.ceil(_MIN_WIDTH_PX * squeeze / STEP_PX) - line.shape[1]
    return np.pad(line, ((0, 0), (0, padding)), constant_values=128) if padding > 0 else line

"""Reads a page's lines with PP-OCR, each narrowed as far as the page's type allows.

Recognition costs in proportion to a line's width. Lines are read in rounds from the top down, and each round learns
from those before it. A round is one line on the CPU, and many where they run as a batch.
"""

import statistics
from collections.abc import Sequence

from pipelines.imaging.ink import Pixels
from pipelines.readers.ocr.recognition.paddle import PaddleRecogniser
from pipelines.readers.ocr.recognition.transcript import Transcript
from pipelines.readers.ocr.strip import Strip, is_long

_TELLING = 0.85  # A line under this, such as one read upside down, says nothing about the page's type.

# Accuracy holds down to a pitch of about 0.25, or 1.5 of the network's guesses a letter. Ordinary print has 0.4.
_PITCH = 0.275
_CRISP_PITCH = 0.25
_FIRST_SQUEEZE = 0.85
_MIN_SQUEEZE = 0.55
_CRISP_SQUEEZE = 0.7
_RECENT_LINES = 7
_SETBACK = 0.04  # A line that falls this far below its neighbours in confidence is read again at full width.


class NarrowingReader:
    """For one page."""

    def __init__(self, recogniser: PaddleRecogniser, pixels: Pixels, crisp: bool = False) -> None:
        """`crisp` is for the pictures of a born-digital page, whose type bears narrowing from the first word on."""
        self._recogniser, self._pixels, self._crisp = recogniser, pixels, crisp
        self._long_lines: list[Transcript] = []

    def read(self, strips: Sequence[Strip]) -> list[Transcript]:
        lines, size = [], self._recogniser.lines_a_round
        for start in range(0, len(strips), size):
            read = self._read_round(strips[start : start + size])
            telling = (line for line in read if line.confidence >= _TELLING and not line.is_sparse)
            self._long_lines += [line for line in telling if is_long(line.strip)]
            lines += read
        return lines

    def _read_round(self, strips: Sequence[Strip]) -> list[Transcript]:
        recent = self._long_lines[-_RECENT_LINES:]
        squeeze = self._squeeze(recent)
        short_squeeze = _CRISP_SQUEEZE if self._crisp else 1.0  # A few letters may be in any type.
        squeezes = [(strip, squeeze if is_long(strip) else short_squeeze) for strip in strips]
        lines = self._recogniser.read_narrowed(self._pixels, squeezes)
        if not recent or squeeze >= _FIRST_SQUEEZE:
            return lines
        usual = statistics.median(line.confidence for line in recent)
        setbacks = [line.strip for line in lines if is_long(line.strip) and line.confidence < usual - _SETBACK]
        again = {line.strip: line for line in self._recogniser.read(self._pixels, setbacks)}
        return [max(line, again.get(line.strip, line), key=lambda reading: reading.evidence) for line in lines]

    def _squeeze(self, recent: Sequence[Transcript]) -> float:
        if not recent:
            return _CRISP_SQUEEZE if self._crisp else _FIRST_SQUEEZE
        wanted = _CRISP_PITCH if self._crisp else _PITCH
        return min(1.0, max(_MIN_SQUEEZE, wanted / statistics.median(line.pitch for line in recent)))

"""Reads the lines of a page, each with the recogniser that suits it and at no more cost than it needs."""

import statistics
from collections.abc import Sequence

from pipelines.readers.ocr.detect import Strip
from pipelines.readers.ocr.recognise import Recogniser, Transcript
from pipelines.routing.ink import Pixels

_LONG = 4  # A strip this many times as long as it is high holds several words.
_UPRIGHT = 1.5  # One this many times as high as it is long may be a line that runs up or down.
_SURE = 0.96
_TELLING = 0.85  # A line under this, such as one read upside down, says nothing about the page's type.
_SPARSE_STEPS = 5  # With more guesses than this to a letter, the recogniser has skipped some.

# Recognition is most of the lane's cost, and in proportion to a line's width. Accuracy holds down to about 1.5
# guesses a letter, where ordinary print gives 2.4, so lines are narrowed to suit the type met so far on the page.
_STEPS_A_LETTER = 1.65
_FIRST_SQUEEZE = 0.85
_MIN_SQUEEZE = 0.55
_CRISP_SQUEEZE = 0.7
_CRISP_STEPS_A_LETTER = 1.5
_RECENT_LINES = 7
_SETBACK = 0.04  # A line that falls this far below its neighbours in confidence is read again at full width.


class LineReader:
    """For one page. It remembers what it has read, and learns the page's type and script as it goes."""

    def __init__(self, recognisers: Sequence[Recogniser], pixels: Pixels, crisp: bool = False) -> None:
        """`crisp` is for the pictures of a born-digital page, whose type bears narrowing from the first word on."""
        self._crisp = crisp
        self._recognisers = list(recognisers)  # The one that did best lately comes first.
        self._pixels = pixels
        self._known: dict[Strip, Transcript] = {}
        self._long_lines: list[Transcript] = []

    def read_all(self, strips: Sequence[Strip]) -> list[Transcript]:
        return [self._read_any_way(strip) for strip in strips]

    def read(self, strip: Strip) -> Transcript:
        if strip not in self._known:
            self._known[strip] = line = self._read_in_best_script(strip)
            if is_long(strip) and line.confidence >= _TELLING and line.steps_a_letter < _SPARSE_STEPS:
                self._long_lines.append(line)
        return self._known[strip]

    def _read_any_way(self, strip: Strip) -> Transcript:
        if strip.height < _UPRIGHT * strip.length:
            return self.read(strip)
        # Vertical CJK and the spines of books run down, the labels of axes up, and a lone digit stands upright.
        ways = [strip.turned(90), strip.turned(-90)]
        if not is_long(ways[0]):
            if (upright := self.read(strip)).confidence >= _SURE:
                return upright
            ways.append(strip)
        return max(map(self.read, ways), key=lambda line: line.evidence)

    def _read_in_best_script(self, strip: Strip) -> Transcript:
        first, *others = self._recognisers
        line = self._read_narrowed(first, strip)
        if line.confidence >= _SURE and line.steps_a_letter < _SPARSE_STEPS:
            return line
        readings = {first: line} | {other: other.read(self._pixels, strip) for other in others}
        if is_long(strip):
            self._recognisers.sort(key=lambda recogniser: -readings[recogniser].evidence)
        return max(readings.values(), key=lambda reading: reading.evidence)

    def _read_narrowed(self, recogniser: Recogniser, strip: Strip) -> Transcript:
        if not is_long(strip):
            return recogniser.read(self._pixels, strip, _CRISP_SQUEEZE if self._crisp else 1)
        recent = self._long_lines[-_RECENT_LINES:]
        if not recent:
            return recogniser.read(self._pixels, strip, _CRISP_SQUEEZE if self._crisp else _FIRST_SQUEEZE)
        steps = _CRISP_STEPS_A_LETTER if self._crisp else _STEPS_A_LETTER
        squeeze = max(_MIN_SQUEEZE, steps / statistics.median(line.steps_a_letter for line in recent))
        line = recogniser.read(self._pixels, strip, min(1, squeeze))
        usual = statistics.median(line.confidence for line in recent)
        if squeeze >= _FIRST_SQUEEZE or line.confidence >= usual - _SETBACK:
            return line
        return max(line, recogniser.read(self._pixels, strip), key=lambda reading: reading.evidence)


def is_long(strip: Strip) -> bool:
    return strip.length >= _LONG * strip.height

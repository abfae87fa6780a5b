"""Reads the lines of a page, each with the recogniser that suits it and at no more cost than it needs.

Lines are read in rounds from the top down, and each round learns from those before it. A round is one line on the
CPU, and many where they run as a batch.
"""

import statistics
from collections import Counter
from collections.abc import Iterator, Sequence

from pipelines.imaging.ink import Pixels
from pipelines.readers.ocr.detect import Strip
from pipelines.readers.ocr.recognise import Recogniser, Transcript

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
        """Reads each strip in the direction that suits it best."""
        lines = []
        for batch in self._rounds(strips):
            self.read([strip for strip in batch if not is_long(strip.turned(90))])
            ways = [self._ways_to_read(strip) for strip in batch]
            self.read([way for choices in ways for way in choices])
            lines += [_best([self._known[way] for way in choices]) for choices in ways]
        return lines

    def read(self, strips: Sequence[Strip]) -> list[Transcript]:
        """Reads the strips as they lie."""
        for batch in self._rounds([strip for strip in strips if strip not in self._known]):
            for line in self._read_in_best_script(batch):
                self._known[line.strip] = line
                if is_long(line.strip) and _is_plausible(line, _TELLING):
                    self._long_lines.append(line)
        return [self._known[strip] for strip in strips]

    def _rounds(self, strips: Sequence[Strip]) -> Iterator[Sequence[Strip]]:
        size = self._recognisers[0].lines_a_round
        for start in range(0, len(strips), size):
            yield strips[start : start + size]

    def _ways_to_read(self, strip: Strip) -> list[Strip]:
        if strip.height < _UPRIGHT * strip.length:
            return [strip]
        # Vertical CJK and the spines of books run down, the labels of axes up, and a lone digit stands upright.
        turned = [strip.turned(90), strip.turned(-90)]
        if is_long(turned[0]):
            return turned
        return [strip] if self._known[strip].confidence >= _SURE else [*turned, strip]

    def _read_in_best_script(self, strips: Sequence[Strip]) -> list[Transcript]:
        first, *others = self._recognisers
        lines = {line.strip: line for line in self._read_narrowed(first, strips)}
        unsure = [strip for strip in strips if not _is_plausible(lines[strip], _SURE)]
        if not others or not unsure:
            return list(lines.values())
        readings = {first: [lines[strip] for strip in unsure]}
        for other in others:
            readings[other] = other.read(self._pixels, dict.fromkeys(unsure, 1.0))
        for strip, rivals in zip(unsure, zip(*readings.values(), strict=True), strict=True):
            lines[strip] = _best(rivals)
        wins = Counter(line.model for line in lines.values() if is_long(line.strip))
        self._recognisers.sort(key=lambda recogniser: -wins[recogniser.network.name])
        return list(lines.values())

    def _read_narrowed(self, recogniser: Recogniser, strips: Sequence[Strip]) -> list[Transcript]:
        recent = self._long_lines[-_RECENT_LINES:]
        squeeze = self._squeeze(recent)
        short_squeeze = _CRISP_SQUEEZE if self._crisp else 1.0  # A few letters may be in any type.
        lines = recogniser.read(self._pixels, {strip: squeeze if is_long(strip) else short_squeeze for strip in strips})
        if not recent or squeeze >= _FIRST_SQUEEZE:
            return lines
        usual = statistics.median(line.confidence for line in recent)
        setbacks = [line.strip for line in lines if is_long(line.strip) and line.confidence < usual - _SETBACK]
        again = {line.strip: line for line in recogniser.read(self._pixels, dict.fromkeys(setbacks, 1.0))}
        return [_best([line, again.get(line.strip, line)]) for line in lines]

    def _squeeze(self, recent: Sequence[Transcript]) -> float:
        if not recent:
            return _CRISP_SQUEEZE if self._crisp else _FIRST_SQUEEZE
        wanted = _CRISP_STEPS_A_LETTER if self._crisp else _STEPS_A_LETTER
        usual = statistics.median(line.steps_a_letter for line in recent)
        return min(1.0, max(_MIN_SQUEEZE, wanted / usual))


def is_long(strip: Strip) -> bool:
    return strip.length >= _LONG * strip.height


def _is_plausible(line: Transcript, min_confidence: float) -> bool:
    return line.confidence >= min_confidence and line.steps_a_letter < _SPARSE_STEPS


def _best(readings: Sequence[Transcript]) -> Transcript:
    return max(readings, key=lambda reading: reading.evidence)

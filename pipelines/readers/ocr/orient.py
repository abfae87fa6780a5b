"""Finds which way up a page is, and how far it leans, from its own lines."""

import statistics
from collections.abc import Sequence

import numpy as np

from pipelines.readers.ocr.detect import Strip
from pipelines.readers.ocr.lines import LineReader, is_long
from pipelines.readers.ocr.recognise import Transcript

_ELONGATED = 2
_SAMPLE_LINES = 3
_UPRIGHT_CONFIDENCE = 0.93  # Lines read upside down stay far below this.
_MIN_TURNED_CONFIDENCE = 0.75  # Under this both ways, the page is unreadable and stays as it is shown.
_ADVANTAGE = 1.3
_MIN_SKEW_DEGREES = 0.15  # Less is not worth the blur of resampling.


def find_rotation(strips: Sequence[Strip], lines: LineReader) -> int:
    """Degrees clockwise by which to turn the page. The recogniser itself tells which end of a line is its start."""
    level = [strip for strip in strips if strip.length >= _ELONGATED * strip.height]
    upright = [strip.turned(90) for strip in strips if strip.height >= _ELONGATED * strip.length]
    sideways = sum(strip.length for strip in upright) > sum(strip.length for strip in level)
    sample = _sample(upright if sideways else level)
    if not sample:
        return 0
    forwards = lines.read(sample)
    rotation, best = (270 if sideways else 0), forwards
    if statistics.fmean(line.confidence for line in forwards) < _UPRIGHT_CONFIDENCE:
        backwards = lines.read([strip.turned(180) for strip in sample])
        if sum(line.evidence for line in backwards) > _ADVANTAGE * sum(line.evidence for line in forwards):
            rotation, best = (rotation + 180) % 360, backwards
    return rotation if statistics.median(line.confidence for line in best) >= _MIN_TURNED_CONFIDENCE else 0


def is_mirrored(read: Sequence[Transcript], mirror: LineReader, width_px: int) -> bool:
    """Whether the lines read better in a mirror. `mirror` reads the page flipped from left to right."""
    by_strip = {line.strip: line for line in read if is_long(line.strip)}
    sample = _sample(list(by_strip))
    flipped = mirror.read([strip._replace(x=width_px - strip.x, angle=-strip.angle) for strip in sample])
    if not flipped or statistics.median(line.confidence for line in flipped) < _MIN_TURNED_CONFIDENCE:
        return False
    return sum(line.evidence for line in flipped) > _ADVANTAGE * sum(by_strip[strip].evidence for strip in sample)


def find_skew(strips: Sequence[Strip]) -> float:
    """Degrees by which the lines fall to the right."""
    long = [strip for strip in strips if is_long(strip)]
    if not long:
        return 0.0
    angles, lengths = [strip.angle for strip in long], [strip.length for strip in long]
    skew = float(np.quantile(angles, 0.5, weights=lengths, method="inverted_cdf"))
    return skew if abs(skew) >= _MIN_SKEW_DEGREES else 0.0


def _sample(strips: Sequence[Strip]) -> list[Strip]:
    """From the longer half, but not only its top: the very longest are often rules, dot leaders or formulas."""
    longest = sorted(strips, key=lambda strip: -strip.length / strip.height)
    return longest[:: max(1, len(longest) // (2 * _SAMPLE_LINES))][:_SAMPLE_LINES]

"""Finds which way up a page is, and how far it leans, from its own lines."""

import statistics
from collections.abc import Sequence

import numpy as np

from pipelines.imaging.ink import Pixels
from pipelines.readers.ocr.recognition.identification import LEGIBLE, SURE, Choice, Recognisers, sample_of
from pipelines.readers.ocr.recognition.transcript import Recogniser, Transcript
from pipelines.readers.ocr.strip import Strip, is_long

_ELONGATED = 2
_UPRIGHT = 0.65  # In quality. Lines that are read upside down stay below this.
_ADVANTAGE = 1.3
_MIN_MIRRORED_CONFIDENCE = 0.75
_MIN_SKEW_DEGREES = 0.15  # Less is not worth the blur of resampling.


def find_rotation(pixels: Pixels, strips: Sequence[Strip], recognisers: Recognisers) -> tuple[int, Choice]:
    """Degrees clockwise by which to turn the page, and who reads it. Only reading tells where a line starts."""
    level = [strip for strip in strips if strip.length >= _ELONGATED * strip.height]
    upright = [strip.turned(90) for strip in strips if strip.height >= _ELONGATED * strip.length]
    sideways = sum(strip.length for strip in upright) > sum(strip.length for strip in level)
    sample = sample_of(upright if sideways else level)
    forwards, backwards = (270, 90) if sideways else (0, 180)
    samples = {forwards: sample, backwards: [strip.turned(180) for strip in sample]}

    choices = {forwards: recognisers.first_look(pixels, sample)}
    if choices[forwards].quality < _UPRIGHT:
        choices[backwards] = recognisers.first_look(pixels, samples[backwards])
    if any(map(is_long, sample)):  # A word or two can pass for any script.
        for rotation in sorted(choices, key=lambda rotation: choices[rotation].quality < _UPRIGHT):
            if choices[rotation].quality < SURE:
                choices[rotation] = recognisers.best_script(pixels, samples[rotation], choices[rotation])
            if choices[rotation].quality >= _UPRIGHT:
                break
    turned = backwards in choices and choices[backwards].quality > _ADVANTAGE * choices[forwards].quality
    rotation = backwards if turned else forwards
    if choices[rotation].quality < LEGIBLE:  # Either way, so it stays as it is shown.
        return 0, choices[forwards]
    return rotation, choices[rotation]


def is_mirrored(read: Sequence[Transcript], pixels: Pixels, recogniser: Recogniser) -> bool:
    """Whether the lines read better in a mirror."""
    sample = sorted((line for line in read if is_long(line.strip)), key=lambda line: -line.strip.length)[:3]
    strips = [line.strip._replace(x=pixels.shape[1] - line.strip.x, angle=-line.strip.angle) for line in sample]
    flipped = recogniser.read(pixels[:, ::-1].copy(), strips)
    if not flipped or statistics.median(line.confidence for line in flipped) < _MIN_MIRRORED_CONFIDENCE:
        return False
    return sum(line.evidence for line in flipped) > _ADVANTAGE * sum(line.evidence for line in sample)


def find_skew(strips: Sequence[Strip]) -> float:
    """Degrees by which the lines fall to the right."""
    long = [strip for strip in strips if is_long(strip)]
    if not long:
        return 0.0
    angles, lengths = [strip.angle for strip in long], [strip.length / strip.height for strip in long]
    skew = float(np.quantile(angles, 0.5, weights=lengths, method="inverted_cdf"))
    return skew if abs(skew) >= _MIN_SKEW_DEGREES else 0.0

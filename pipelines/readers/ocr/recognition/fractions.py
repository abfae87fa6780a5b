"""Fractions, told from the ink and read in parts. Recognisers run them into the number: 98½ comes out as 9812."""

import unicodedata

import cv2
import numpy as np

from pipelines.imaging.ink import Pixels, find_marks, resized
from pipelines.readers.ocr.recognition.glyphs import SMALL, LineInk, Shape
from pipelines.readers.ocr.recognition.superscripts import CLOSING
from pipelines.readers.ocr.recognition.transcript import Recogniser, Spelling, Transcript, spell
from pipelines.readers.ocr.strip import Strip

_SIGNS = {unicodedata.normalize("NFKC", sign): sign for sign in "½⅓⅔¼¾⅕⅖⅗⅘⅙⅚⅐⅛⅜⅝⅞⅑⅒"}
_MIN_HEIGHT_PX = 14  # Its figures are not legible below this.
_SURE = 0.8
_CHANCE, _UNREAD_CHANCE = 0.9, 0.2

# In heights of a figure.
_MIN_HEIGHT = 0.8
_STACK_HEIGHT, _MIN_STACK_WIDTH = 1.15, 0.3

# In the fraction's own heights.
_WIDTH = 0.8, 1.7
_HALF_STROKE = 0.09
_CLEARANCE = 0.14
_OWN_PART = 0.68  # The numerator keeps to so much from the top, and the denominator from the foot.
_MOSTLY = 0.9

_STROKE = 0.88  # Of a slash, the share that must be inked,
_BESIDE = 0.5  # and the most that is at _CLEARANCE to either side. Two fused figures have more.

_FIGURE_PX, _SPACE_PX = 30, 10  # As they are shown to the recogniser.


def with_fractions(line: Transcript, ink: LineInk, pixels: Pixels, recogniser: Recogniser) -> tuple[Transcript, bool]:
    """The line, and whether it has a fraction that could not be read."""
    unread = False
    for glyph in ink.glyphs:
        shape = ink.shape(glyph)
        if len(shape) < max(_MIN_HEIGHT_PX, _MIN_HEIGHT * ink.figure):
            continue
        if not (parts := _slashed(shape) or _stacked(shape, ink.figure)):
            continue
        left, right = glyph.left / ink.width, glyph.right / ink.width
        places = [place for place, word in enumerate(line.words) if _lies_within(word, left, right)]
        if not places:
            continue
        own, (start, end) = line.words[places[0] : places[-1] + 1], line.extent(places[0], places[-1])
        text = "".join(word.text for word in own)
        if sign := _read(parts, recogniser):
            has_whole = start < left and ink.between(start, left)
            whole = recogniser.read(pixels, [line.strip.part(start, left)])[0].text if has_whole else ""
            joint, closing = " " if whole and len(sign) > 1 else "", text[len(text.rstrip(CLOSING)) :]
            if not ink.between(right, end):  # A bracket there was part of the fraction.
                closing = closing.strip(")]")
            mended = spell(whole + joint + sign + closing, min(own[0].characters[0].position, left), right, _CHANCE)
            line = line.with_words([*line.words[: places[0]], mended, *line.words[places[-1] + 1 :]])
        elif text.rstrip(CLOSING + "/").isdecimal():
            line = line.with_words(word.with_chance(_UNREAD_CHANCE) if word in own else word for word in line.words)
            unread = True
    return line, unread


def _slashed(shape: Shape) -> tuple[Shape, Shape] | None:
    """What stands either side of a straight stroke from the foot on the left to the top on the right."""
    height, width = shape.shape
    if not _WIDTH[0] <= width / height <= _WIDTH[1]:
        return None
    under_numerator = shape[round(0.7 * height) : round(0.76 * height) + 1, : round(0.15 * width)]
    over_denominator = shape[round(0.22 * height) : round(0.28 * height) + 1, round(0.85 * width) :]
    if under_numerator.any() or over_denominator.any():
        return None
    feet, heads = np.arange(round(0.4 * width)), np.arange(round(0.6 * width), width)
    rise = np.linspace(1, 0, height)
    columns = np.rint(feet[:, None, None] * (1 - rise) + heads[:, None] * rise).astype(int).reshape(-1, height)
    padded, reach = np.pad(shape, ((0, 0), (width, width))), round(_CLEARANCE * height)
    before, along, after = (padded[np.arange(height), columns + width + n].mean(axis=1) for n in (-reach, 0, reach))
    strokes = columns[(along >= _STROKE) & (np.maximum(before, after) < _BESIDE)]
    if not strokes.size:
        return None
    side = (np.arange(width) - strokes.mean(axis=0)[:, None]) / height
    over, under = shape & (side < -_HALF_STROKE), shape & (side > _HALF_STROKE)
    reach = round(_OWN_PART * height)
    is_split = all(part[:reach].sum() > max(height, _MOSTLY * part.sum()) for part in (over, under[::-1]))
    return (over, under) if is_split else None


def _stacked(shape: Shape, figure: float) -> tuple[Shape, Shape] | None:
    """One small figure over another, with a bar between them or too tall for a broken figure."""
    edges = np.flatnonzero(np.diff(shape.any(axis=1), prepend=False, append=False)).reshape(-1, 2)
    heights = (edges[:, 1] - edges[:, 0]) / figure
    is_pair = len(edges) == 3 or (len(edges) == 2 and len(shape) > _STACK_HEIGHT * figure)
    if not is_pair or shape.shape[1] < _MIN_STACK_WIDTH * figure:
        return None
    if not all(SMALL[0] <= height <= SMALL[1] for height in heights[[0, -1]]):
        return None
    return shape[slice(*edges[0])], shape[slice(*edges[-1])]


def _read(parts: tuple[Shape, Shape], recogniser: Recogniser) -> str | None:
    """None unless they are the figures of a proper fraction. Those of a per cent sign are not."""
    over, under = (_read_figures(part, recogniser) for part in parts)
    if not (over.isdecimal() and under.isdecimal() and 0 < int(over) < int(under)):
        return None
    return _SIGNS.get(f"{over}⁄{under}", f"{over}⁄{under}")


def _read_figures(part: Shape, recogniser: Recogniser) -> str:
    mask = part.astype(np.uint8)
    marks = find_marks(mask)
    figures = marks.where(marks.height > 0.5 * marks.height.max(initial=0))  # Not crumbs of the slash.
    if not figures.area.size:
        return ""
    rows = slice(figures.top.min(), (figures.top + figures.height).max())
    crop = 255 - 255 * mask[rows, figures.left.min() : (figures.left + figures.width).max()]
    scaled = resized(crop, round(crop.shape[1] * _FIGURE_PX / crop.shape[0]), _FIGURE_PX)
    image = np.asarray(cv2.GaussianBlur(np.pad(scaled, _SPACE_PX, constant_values=255), (0, 0), 1), np.uint8)
    height, width = image.shape
    (line,) = recogniser.read(image, [Strip(width / 2, height / 2, width, height)])
    return line.text.replace(" ", "") if line.confidence >= _SURE else ""


def _lies_within(word: Spelling, start: float, end: float) -> bool:
    """A character's position is only roughly its middle."""
    slack = (end - start) / 4
    return word.characters[0].position < end and word.characters[-1].position > start - slack

"""How far to trust a reading: an estimate of the share of the page's words that it has right."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from pipelines.imaging.ink import Ink, find_marks
from pipelines.layout.sheet import Rect, Sheet
from pipelines.readers.ocr.lines import is_long
from pipelines.readers.ocr.recognise import WIDE, Transcript

UNCERTAIN = "many words are uncertain"
UNREAD = "some ink that looks like text was not read"
FORMULAS = "formulas may be misread"
FOREIGN = "most lines are illegible: they are handwritten, or in a script that needs --language"
TRUNCATED = "the image file is cut off, so part of the page is missing"

_WORTH_SAYING = 0.95  # A factor of the confidence is named as a doubt when it falls below this.
_CEILING = 0.5  # For a page that is illegible or incomplete.
_LEGIBLE = 0.9
_MIN_LEGIBLE_SHARE = 0.5
_MAX_STEPS_A_LETTER = 7  # Beyond this, the recogniser has skipped most of a line.

_CELL_PX = 4
_MIN_ROW_GLYPHS = 4  # Fewer marks in a row are as likely to be dirt.
_MAX_ROW_HEIGHT = 3.5  # In glyphs.


class Assessment(NamedTuple):
    confidence: float
    doubts: tuple[str, ...]


def assess(lines: Sequence[Transcript], sheet: Sheet, ink: Ink, truncated: bool) -> Assessment:
    """`lines` are all that were tried, and `sheet` holds those that were kept."""
    factors = {UNCERTAIN: word_accuracy(lines), UNREAD: _share_read(sheet, ink), FORMULAS: 1 - _formula_share(lines)}
    confidence = math.prod(factors.values())
    doubts = [doubt for doubt, factor in factors.items() if factor < _WORTH_SAYING]
    for doubt, applies in ((FOREIGN, is_illegible(lines)), (TRUNCATED, truncated)):
        if applies:
            confidence = min(confidence, _CEILING)
            doubts.insert(0, doubt)
    return Assessment(round(confidence, 3), tuple(doubts))


def word_accuracy(lines: Sequence[Transcript]) -> float:
    chances = [chance for line in lines for chance in _word_chances(line)]
    return sum(chances) / len(chances) if chances else 1.0


def is_legible(line: Transcript) -> bool:
    return line.confidence >= _LEGIBLE and line.steps_a_letter <= _MAX_STEPS_A_LETTER


def is_illegible(lines: Sequence[Transcript]) -> bool:
    long = [line for line in lines if is_long(line.strip)]
    legible = sum(line.strip.length for line in long if is_legible(line))
    return legible < _MIN_LEGIBLE_SHARE * sum(line.strip.length for line in long)


def _word_chances(line: Transcript) -> Iterator[float]:
    """A word is right if all its characters are. A CJK character is a word."""
    word: list[float] = []
    for character in line.characters:
        if WIDE.match(character.text):
            yield character.confidence
        elif character.text.isalnum():
            word.append(character.confidence)
            continue
        if word:
            yield math.prod(word)
            word = []
    if word:
        yield math.prod(word)


def _formula_share(lines: Sequence[Transcript]) -> float:
    return sum(len(line.text) for line in lines if line.is_formula) / max(1, sum(len(line.text) for line in lines))


def _share_read(sheet: Sheet, ink: Ink) -> float:
    """Of the marks that stand in rows like letters, outside pictures, the share that lies under a word."""
    glyphs = ink.glyphs
    xs, ys = (glyphs.left + glyphs.width // 2) // _CELL_PX, (glyphs.top + glyphs.height // 2) // _CELL_PX
    shape = (ink.mask.shape[0] // _CELL_PX + 1, ink.mask.shape[1] // _CELL_PX + 1)

    def under(rects: Sequence[Rect], margin: float) -> "np.ndarray[tuple[int, ...], np.dtype[np.bool_]]":
        cells = np.zeros(shape, np.bool_)
        grown = np.reshape(rects, (-1, 4)) + np.array([-margin, -margin, margin, margin])
        for left, top, right, bottom in (grown / _CELL_PX).clip(0).astype(int).tolist():
            cells[top : bottom + 1, left : right + 1] = True
        return cells[ys, xs]

    read = under([token.rect for run in (*sheet.runs, *sheet.sideways) for token in run], ink.glyph_px / 2)
    left_over = ~read & ~under(sheet.pictures, 0)
    rows = np.zeros(shape, np.uint8)
    for left, top, width, height, _ in np.column_stack(glyphs.where(left_over)).tolist():
        reach = round(ink.glyph_px / 2)
        columns = slice(max(0, left - reach) // _CELL_PX, (left + width + reach) // _CELL_PX + 1)
        rows[(top + height // 3) // _CELL_PX : (top + 2 * height // 3) // _CELL_PX + 1, columns] = 1
    _, labels = cv2.connectedComponents(rows)
    counts = np.bincount(labels[ys[left_over], xs[left_over]], minlength=labels.max() + 1)[1:]
    is_row = (counts >= _MIN_ROW_GLYPHS) & (find_marks(rows).height * _CELL_PX <= _MAX_ROW_HEIGHT * ink.glyph_px)
    unread = int(counts[is_row].sum())
    return 1 - unread / max(1, unread + int(read.sum()))

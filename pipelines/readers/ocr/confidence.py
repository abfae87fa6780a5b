"""How far to trust a reading: an estimate of the share of the page's words that it has right."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipelines.imaging.ink import Ink
from pipelines.layout.sheet import Rect, Sheet
from pipelines.model.page import ILLEGIBLE
from pipelines.readers.ocr.recognition.identification import LEGIBLE, quality
from pipelines.readers.ocr.recognition.transcript import Transcript
from pipelines.readers.ocr.segmentation.missed_lines import in_rows
from pipelines.readers.ocr.strip import is_long

UNCERTAIN = "many words are uncertain"
UNREAD = "some ink that looks like text was not read"
FORMULAS = "formulas may be misread"

TRUNCATED = "the image file is cut off, so part of the page is missing"
ILLEGIBLE_LINE = "a line is illegible: it is handwritten, damaged, or in a script for which there is no OCR model"
UNREAD_FRACTION = "a fraction could not be read"
STAMPED = "a stamp or a watermark lies across the text"
MISSING_MODELS = "the OCR models for Fraktur and for other scripts are not all installed: run `pecia models pull`"
RARER_SCRIPT = "for a less common script, get its OCR model with `pecia models pull --language CODE`"

# However little of a page is known to be wrong, it is then under the usual `low_confidence`.
_CEILINGS = {ILLEGIBLE: 0.5, TRUNCATED: 0.5, ILLEGIBLE_LINE: 0.8, UNREAD_FRACTION: 0.8, STAMPED: 0.8}
_WORTH_SAYING = 0.95  # A factor of the confidence is named as a doubt when it falls below this.
# A page with a tenth of its words wrong needs review, and the estimate may be 0.04 too high.
_GOOD, _WORTH_A_LOOK = 0.94, 0.84
_LEGIBLE_CHARACTER = 0.9
_MIN_LEGIBLE_SHARE = 0.5
_WHOLE_LINE = 0.5  # Of the length of the page's longer lines. What is shorter may be a signature or a stamp.
_MIN_LINE_LENGTH = 8  # In heights.
_MIN_LINE_QUALITY = 0.25
_CELL_PX = 4


class Assessment(NamedTuple):
    confidence: float
    doubts: tuple[str, ...]


def assess(
    lines: Sequence[Transcript], sheet: Sheet, ink: Ink, faults: Sequence[str], lacks_models: bool
) -> Assessment:
    """`lines` are all that were tried, and `sheet` holds those that were kept. `faults` are doubts known already."""
    factors = {UNCERTAIN: word_accuracy(lines), UNREAD: _share_read(sheet, ink), FORMULAS: 1 - _formula_share(lines)}
    if is_illegible(lines):
        faults = (ILLEGIBLE, *faults)
    elif _has_illegible_line(lines):
        faults = (*faults, ILLEGIBLE_LINE)
    estimate = math.prod(factors.values())
    confidence = min([estimate, _WORTH_A_LOOK if estimate < _GOOD else 1, *(_CEILINGS[fault] for fault in faults)])
    named = _WORTH_SAYING if estimate >= _GOOD else max(_WORTH_SAYING, min(factors.values()) + 0.001)
    doubts = [*faults, *(doubt for doubt, factor in factors.items() if factor < named)]
    is_unreadable = ILLEGIBLE in faults or ILLEGIBLE_LINE in faults
    if lacks_models and (is_unreadable or factors[UNCERTAIN] * factors[UNREAD] < _GOOD):
        doubts.append(MISSING_MODELS)
    elif is_unreadable:
        doubts.append(RARER_SCRIPT)
    return Assessment(round(confidence, 3), tuple(doubts))


def word_accuracy(lines: Sequence[Transcript]) -> float:
    chances = [chance for line in lines for word in line.words for chance in word.chances]
    return sum(chances) / len(chances) if chances else 1.0


def is_legible(line: Transcript) -> bool:
    """Enough to bear witness to every character."""
    return line.confidence >= _LEGIBLE_CHARACTER and not line.is_sparse


def is_illegible(lines: Sequence[Transcript]) -> bool:
    long = [line for line in lines if is_long(line.strip)]
    legible = sum(line.strip.length for line in long if quality([line]) >= LEGIBLE)
    return legible < _MIN_LEGIBLE_SHARE * sum(line.strip.length for line in long)


def _has_illegible_line(lines: Sequence[Transcript]) -> bool:
    long = [line for line in lines if line.strip.length >= _MIN_LINE_LENGTH * line.strip.height and not line.is_formula]
    measure = float(np.quantile([line.strip.length for line in long], 0.75)) if long else 0
    return any(
        line.strip.length >= _WHOLE_LINE * measure and quality([line]) < _MIN_LINE_QUALITY and _has_letters(line)
        for line in long
    )


def _has_letters(line: Transcript) -> bool:
    """A row of dots, dashes or stars has none to be unsure of."""
    return not line.words or line.confidence < _LEGIBLE_CHARACTER or any(word.letters for word in line.words)


def _formula_share(lines: Sequence[Transcript]) -> float:
    return sum(len(line.text) for line in lines if line.is_formula) / max(1, sum(len(line.text) for line in lines))


def _share_read(sheet: Sheet, ink: Ink) -> float:
    """Of the marks that stand in rows like letters, outside pictures, the share that lies under a word."""
    glyphs = ink.glyphs
    xs, ys = (glyphs.left + glyphs.width // 2) // _CELL_PX, (glyphs.top + glyphs.height // 2) // _CELL_PX

    def under(rects: Sequence[Rect], margin: float) -> NDArray[np.bool_]:
        cells = np.zeros([side // _CELL_PX + 1 for side in ink.mask.shape], np.bool_)
        grown = np.reshape(rects, (-1, 4)) + np.array([-margin, -margin, margin, margin])
        for left, top, right, bottom in (grown / _CELL_PX).clip(0).astype(int).tolist():
            cells[top : bottom + 1, left : right + 1] = True
        return np.asarray(cells[ys, xs], np.bool_)

    read = under([token.rect for run in (*sheet.runs, *sheet.sideways) for token in run], ink.glyph_px / 2)
    unread = int(in_rows(ink, ~read & ~under(sheet.pictures, 0)).sum())
    return 1 - unread / max(1, unread + int(read.sum()))

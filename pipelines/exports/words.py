"""A place for every word of a block, for the formats that hold words and not paragraphs."""

import math
import textwrap
from typing import NamedTuple

from pipelines.exports.page import ExportPage
from pipelines.layout.boxes import turn_back
from pipelines.layout.writing import UNSPACED, is_right_to_left, logical_order
from pipelines.model.page import Block, Box, Line, Word

LETTER_ASPECT = 0.4  # A letter's width, by the distance between lines.


class PlacedLines(NamedTuple):
    lines: tuple[Line, ...]
    estimated: bool  # Some of the boxes were not measured, but made by spreading the text over its block or line.


def placed(block: Block, page: ExportPage) -> PlacedLines:
    rotation = page.content.rotation
    if block.lines:
        lines = [line if line.words else _spread(line.text, line.box, block, rotation) for line in block.lines]
        lines = [Line(line.text, line.box, tuple(w for w in line.words if w.text.strip())) for line in lines]
        return PlacedLines(tuple(line for line in lines if line.words), not all(line.words for line in block.lines))
    left, top, right, bottom = turn_back(block.box, 360 - rotation)
    texts = _wrapped(block.text, (right - left) / max(bottom - top, 1e-6) * page.upright_aspect)
    pitch = (bottom - top) / max(len(texts), 1)
    rows = (turn_back((left, top + n * pitch, right, top + (n + 1) * pitch), rotation) for n in range(len(texts)))
    return PlacedLines(
        tuple(_spread(text, row, block, rotation) for text, row in zip(texts, rows, strict=True)), bool(texts)
    )


def spaced(before: Word, after: Word, line: Line) -> bool:
    """False between words of a script that has no spaces."""
    return not (UNSPACED.search(before.text[-1] + after.text[0]) and before.text + after.text in line.text)


def scaled(box: Box, width: int, height: int) -> tuple[int, int, int, int]:
    """In whole units, and within the page."""
    left, top, right, bottom = (min(max(side, 0), 1) for side in box)
    return round(left * width), round(top * height), round(max(left, right) * width), round(max(top, bottom) * height)


def _wrapped(text: str, aspect: float) -> list[str]:
    """In lines that would fill a box of this shape with letters of a usual one."""
    breaks_words = bool(UNSPACED.search(text))
    columns = math.ceil(math.sqrt(len(text) * max(aspect, 0) / (1 if breaks_words else LETTER_ASPECT)))
    wrapper = textwrap.TextWrapper(max(columns, 1), break_long_words=breaks_words, break_on_hyphens=False)
    return [line for paragraph in text.splitlines() for line in wrapper.wrap(" ".join(paragraph.split()))]


def _spread(text: str, box: Box, block: Block, rotation: int) -> Line:
    texts = text.split()
    left, top, right, bottom = turn_back(box, 360 - rotation)
    pitch = (right - left) / max(len(" ".join(texts)), 1)
    order = list(range(len(texts)))
    words = {}
    for n in logical_order(order, texts.__getitem__) if is_right_to_left(text) else order:  # Its own inverse.
        place = turn_back((left, top, left + pitch * len(texts[n]), bottom), rotation)
        words[n] = Word(texts[n], place, block.confidence)
        left += pitch * (len(texts[n]) + 1)
    return Line(text, box, tuple(words[n] for n in order))

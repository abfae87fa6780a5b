"""Finds where on a page some of its words stand."""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property

from pipelines.page import Block, Box


class BlockWords:
    def __init__(self, block: Block) -> None:
        self._block = block
        self.box = rounded(block.box)

    def line_boxes(self, text: str) -> tuple[Box, ...]:
        """A box for each line that `text` runs over, or the block's box where its words do not show that."""
        wanted = folded(text)
        start = "".join(word for line in self._lines for word, _ in line).find(wanted)
        boxes, position = [], 0
        for line in self._lines if wanted and start >= 0 else ():
            inside = []
            for word, box in line:
                if position < start + len(wanted) and position + len(word) > start:
                    inside.append(box)
                position += len(word)
            if inside:
                boxes.append(_union(inside))
        return tuple(boxes) or (self.box,)

    def box_around(self, text: str) -> Box:
        return _union(self.line_boxes(text))

    @cached_property
    def _lines(self) -> list[list[tuple[str, Box]]]:
        return [[(folded(word.text), word.box) for word in line.words or (line,)] for line in self._block.lines]


def boxes_of(text: str, blocks: Sequence[Block]) -> tuple[Box, ...]:
    """The boxes of `text`, line by line. Empty if the page does not hold it."""
    wanted = folded(text)
    block = next((block for block in blocks if wanted and wanted in folded(block.text)), None)
    if block:
        return BlockWords(block).line_boxes(text)
    lines = text.split("\n")
    return tuple(box for line in lines for box in boxes_of(line, blocks)) if len(lines) > 1 else ()


def folded(text: str) -> str:
    """Only letters and digits, since a block's text joins lines and mends hyphens that its words still show."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def rounded(box: Iterable[float]) -> Box:
    left, top, right, bottom = (round(edge, 4) for edge in box)
    return left, top, right, bottom


def _union(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return rounded((min(lefts), min(tops), max(rights), max(bottoms)))

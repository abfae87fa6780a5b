"""Finds where on a page some of its words stand."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate, groupby
from operator import itemgetter

from pipelines.layout.geometry import union
from pipelines.layout.marks import live_text
from pipelines.model.page import Block, Box

_ASCII_MARKS = dict.fromkeys(code for code in range(128) if not chr(code).isalnum())


class BlockWords:
    def __init__(self, block: Block) -> None:
        self._block = block
        self.box = rounded(block.box)

    def line_boxes(self, text: str, before: str = "") -> tuple[Box, ...]:
        """A box for each line that `text` runs over, or the block's box where its words do not show that.

        `before` is the block's text up to it, for one that stands there more than once.
        """
        wanted, (joined, bounds, places) = folded(text), self._words
        start = joined.find(wanted) if wanted else -1
        for _ in range(folded(before).count(wanted) if start >= 0 else 0):
            start = max(start, joined.find(wanted, start + len(wanted)))
        if start < 0:
            return (self.box,)
        inside = places[bisect_right(bounds, start) - 1 : bisect_left(bounds, start + len(wanted))]
        return tuple(rounded(union([box for _, box in line])) for _, line in groupby(inside, itemgetter(0)))

    def box_around(self, text: str) -> Box:
        return union(self.line_boxes(text))

    @cached_property
    def _words(self) -> tuple[str, list[int], list[tuple[int, Box]]]:
        """Their folded text in one piece, where each starts in that, and each one's line and box."""
        words = [(number, word) for number, line in enumerate(self._block.lines) for word in line.words or (line,)]
        texts = [folded(word.text) for _, word in words]
        return "".join(texts), [0, *accumulate(map(len, texts))], [(number, word.box) for number, word in words]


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
    if text.isascii():  # Most is, and this is several times as fast.
        return text.lower() if text.isalnum() else text.lower().translate(_ASCII_MARKS)
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", live_text(text)).casefold()))


def rounded(box: Iterable[float]) -> Box:
    left, top, right, bottom = (round(edge, 4) for edge in box)
    return left, top, right, bottom

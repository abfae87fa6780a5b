"""Finds where on a page some of its words stand."""

import unicodedata
from collections.abc import Iterable

from pipelines.page import Block, Box


def boxes_of(text: str, blocks: Iterable[Block]) -> tuple[Box, ...]:
    """A box for each line that `text` runs over, or its block's box where words have none. Empty if it is not there."""
    wanted = folded(text)
    for block in blocks if wanted else ():
        if wanted in folded(block.text):
            return _line_boxes(wanted, block) or (rounded(block.box),)
    return ()


def folded(text: str) -> str:
    """Only letters and digits, since a block's text joins lines and mends hyphens that its words still show."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def rounded(box: Iterable[float]) -> Box:
    left, top, right, bottom = (round(edge, 4) for edge in box)
    return left, top, right, bottom


def _line_boxes(wanted: str, block: Block) -> tuple[Box, ...]:
    lines = [[(folded(word.text), word.box) for word in line.words or (line,)] for line in block.lines]
    start = "".join(text for line in lines for text, _ in line).find(wanted)
    boxes, position = [], 0
    for line in lines if start >= 0 else ():
        inside = []
        for text, box in line:
            if position < start + len(wanted) and position + len(text) > start:
                inside.append(box)
            position += len(text)
        if inside:
            lefts, tops, rights, bottoms = zip(*inside, strict=True)
            boxes.append(rounded((min(lefts), min(tops), max(rights), max(bottoms))))
    return tuple(boxes)

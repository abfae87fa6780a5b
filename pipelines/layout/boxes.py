"""Moving the boxes of finished blocks."""

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from pipelines.model.page import Block, Box, Line, Word


def map_boxes(blocks: Iterable[Block], fn: Callable[[Box], Box]) -> tuple[Block, ...]:
    """The same blocks with `fn` applied to the box of every block, line and word."""

    def moved(line: Line) -> Line:
        return Line(line.text, fn(line.box), tuple(Word(w.text, fn(w.box), w.confidence) for w in line.words))

    return tuple(replace(block, box=fn(block.box), lines=tuple(map(moved, block.lines))) for block in blocks)


def turn_back(box: Box, rotation: int) -> Box:
    """Where `box` lay before its page was turned clockwise by `rotation`, a multiple of 90 degrees."""
    left, top, right, bottom = box
    for _ in range(rotation // 90 % 4):
        left, top, right, bottom = top, 1 - right, bottom, 1 - left
    return left, top, right, bottom

"""What a parser finds in a reply, and the steps from there to a page's blocks that all models share."""

import re
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from pipelines.layout.geometry import overlap, union
from pipelines.model.page import Block, Box

WHOLE_PAGE: Box = (0.0, 0.0, 1.0, 1.0)  # The box of a block for which the model gave none.

_NUMBER = re.compile(r"-?\d{1,6}(?:\.\d{1,6})?")
_NEAR = 0.05  # Of the page: the widest gap between a caption and its subject, or between two items of a list.


class Element(Struct, frozen=True):
    """A block, which may be empty, and where in the reply its content stands."""

    block: Block
    start: int
    end: int


Parser = Callable[[str], list[Element]]


def grid_box(numbers: str, grid: int) -> Box:
    """The bounds of the boxes in `numbers`, each given as left, top, right and bottom from 0 to `grid`."""
    edges = [min(max(float(number) / grid, 0.0), 1.0) for number in _NUMBER.findall(numbers)]
    if not edges or len(edges) % 4:
        return WHOLE_PAGE
    box = min(edges[::2]), min(edges[1::2]), max(edges[::2]), max(edges[1::2])
    return WHOLE_PAGE if box == (0, 0, 0, 0) else box


def marked(marker: re.Pattern[str], reply: str) -> Iterable[tuple[re.Match[str] | None, int, int]]:
    """Each marker with the span that follows it. First comes what precedes them all, with no marker."""
    matches = list(marker.finditer(reply))
    starts = [0, *(match.end() for match in matches)]
    ends = [*(match.start() for match in matches), len(reply)]
    return zip([None, *matches], starts, ends, strict=True)


def assemble(blocks: Iterable[Block]) -> tuple[Block, ...]:
    """Drops empty blocks, joins the items of a list, and ties each caption to its table or figure."""
    kept: list[Block] = []
    for block in blocks:
        if not block.text.strip() and block.type != "figure":
            continue
        if kept and block.type == kept[-1].type == "list" and _gap(kept[-1].box, block.box) <= _NEAR:
            block = _joined(kept.pop(), block)
        kept.append(block)
    return tuple(_tied(kept, n) if block.type == "caption" else block for n, block in enumerate(kept))


def _joined(first: Block, second: Block) -> Block:
    text = f"{first.text}\n{second.text}"
    confidence = (first.confidence * len(first.text) + second.confidence * len(second.text)) / (len(text) - 1)
    return replace(first, text=text, box=union([first.box, second.box]), confidence=confidence)


def _tied(blocks: Sequence[Block], position: int) -> Block:
    caption = blocks[position]
    beside = [n for n in (position - 1, position + 1) if 0 <= n < len(blocks) and blocks[n].type in ("table", "figure")]
    gaps = [(gap, n) for n in beside if (gap := _gap(caption.box, blocks[n].box)) <= _NEAR]
    return replace(caption, caption_of=min(gaps)[1]) if gaps else caption


def _gap(a: Box, b: Box) -> float:
    return max(-overlap((a[0], a[2]), (b[0], b[2])), -overlap((a[1], a[3]), (b[1], b[3])), 0)

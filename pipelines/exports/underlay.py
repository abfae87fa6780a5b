"""Which words go under a page of a searchable PDF, given the text that the page has of its own."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby, pairwise

from pipelines.checks.layer import judge_layer
from pipelines.documents.layer import Layer
from pipelines.documents.pdf.invisible import HiddenWord
from pipelines.exports.page import ExportPage
from pipelines.exports.words import placed, spaced
from pipelines.layout.boxes import turn_back
from pipelines.layout.geometry import holds
from pipelines.layout.writing import HYPHENS, UNSPACED, is_right_to_left
from pipelines.model.page import Box, Line, Word
from pipelines.readers.text import MODEL as TEXT_LAYER

SIDEWAYS = 2  # A line that is this many times as high as it is wide runs up or down the page.
LEAST_GAP_EM = 0.2  # Poppler joins words that are closer than 0.15 of the size of their line's first word.
NARROWEST_EM = 0.3  # A word that would be squeezed to less moves the one before it.

# In a script without spaces, each character is one.
_WORD = re.compile(rf"{UNSPACED.pattern}|(?:(?!{UNSPACED.pattern})[^\s{re.escape(''.join(HYPHENS))}])+")


def needs_underlay(page: ExportPage) -> bool:
    return not page.missing and (page.state.corrected or page.content.model != TEXT_LAYER)


def underlay(page: ExportPage, layer: Layer | None) -> tuple[list[HiddenWord], bool]:
    """The words to add, and whether they overrule the page's own. If they do not, they only fill its gaps."""
    tokens = [token for run in (*layer.sheet.runs, *layer.sheet.sideways) for token in run] if layer else []
    if not layer or not tokens:
        return list(_words(page, [])), bool(layer and layer.unmapped)
    if page.state.corrected:
        lines = (line for block in page.blocks for line in placed(block, page).lines)
        stands = _spellings(token.text for token in tokens) == _spellings(line.text for line in lines)
    else:
        stands = page.content.model.startswith(TEXT_LAYER) or judge_layer(layer).trust == "sound"
    if not stands:
        return list(_words(page, [])), True
    width, height = layer.sheet.width, layer.sheet.height
    rects = (token.rect for token in tokens)
    own = [turn_back((r[0] / width, r[1] / height, r[2] / width, r[3] / height), layer.rotation) for r in rects]
    return [] if page.state.corrected else list(_words(page, own)), False


def _spellings(texts: Iterable[str]) -> Counter[str]:
    """Equal for two wordings that differ only in the order of their words, and in hyphens."""
    return Counter(word for text in texts for word in _WORD.findall(text))


def _words(page: ExportPage, own: Sequence[Box]) -> Iterator[HiddenWord]:
    for block in page.blocks:
        lines, estimated = placed(block, page)
        if estimated and any(holds(block.box, box) for box in own):
            continue
        for line in lines:
            near = [box for box in own if box[1] <= line.box[3] and line.box[1] <= box[3]]
            for word in _line(line, page, estimated):
                if not any(holds(box, word.box) or holds(word.box, box) for box in near):
                    yield word


def _line(line: Line, page: ExportPage, estimated: bool) -> Iterator[HiddenWord]:
    turn = page.content.rotation if estimated else (page.content.rotation + _slant(line, page)) % 360
    words = line.words[::-1] if is_right_to_left(line.text) else line.words
    gaps = [spaced(*pair, line) for pair in pairwise(words)]
    aspect = page.upright_aspect if turn == page.content.rotation else 1 / page.upright_aspect
    boxes = _set_apart(list(_upright_boxes(words, turn)), gaps, aspect)
    for word, box, gap in zip(words, boxes, [*gaps, not UNSPACED.match(words[-1].text[-1])], strict=True):
        yield HiddenWord(word.text.strip(), turn_back(box, turn), turn, gap)


def _upright_boxes(words: Sequence[Word], turn: int) -> Iterator[Box]:
    """Neighbours that have one box, as a word does that no room was found for, divide it by their lengths."""
    for box, group in groupby(words, lambda word: word.box):
        left, top, right, bottom = turn_back(box, 360 - turn)
        ends = list(accumulate((len(word.text) for word in group), initial=0))
        unit = (right - left) / ends[-1]
        yield from ((left + start * unit, top, left + end * unit, bottom) for start, end in pairwise(ends))


def _set_apart(boxes: list[Box], gaps: Sequence[bool], aspect: float) -> list[Box]:
    """Upright boxes, narrowed where they all but touch: many readers go by the gap, and not by the space in it."""
    em = max(bottom - top for _, top, _, bottom in boxes) / aspect
    starts = [box[0] for box in boxes]
    for n in reversed(range(len(gaps))):
        (left, top, right, bottom), following = boxes[n], boxes[n + 1]
        is_next = left <= starts[n + 1] and following[1] < bottom and top < following[3]
        if gaps[n] and is_next and right > (limit := following[0] - LEAST_GAP_EM * em):
            boxes[n] = max(min(left, limit - min(right - left, NARROWEST_EM * em)), 0), top, max(limit, 0), bottom
    return boxes


def _slant(line: Line, page: ExportPage) -> int:
    """The further turn that sets the line upright: 90 if it runs up the page, and 270 if down."""
    rotation = page.content.rotation
    left, top, right, bottom = turn_back(line.box, 360 - rotation)
    first, last = (turn_back(line.words[n].box, 360 - rotation) for n in (0, -1))
    tall = bottom - top > SIDEWAYS * (right - left) * page.upright_aspect
    if not tall or len(line.text) < 4 or "\t" in line.text:  # A table's row may hold cells of many lines.
        return 0
    return 270 if last[1] > first[1] or (last == first and UNSPACED.search(line.text)) else 90

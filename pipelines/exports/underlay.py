"""Which words go under a page of a searchable PDF, given the text that the page has of its own."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from pipelines.checks.layer import judge_layer
from pipelines.documents.layer import Layer
from pipelines.documents.pdf.invisible import HiddenWord
from pipelines.exports.page import ExportPage
from pipelines.exports.words import placed, spaced
from pipelines.layout.boxes import turn_back
from pipelines.layout.geometry import holds
from pipelines.layout.writing import HYPHENS, UNSPACED, is_right_to_left
from pipelines.model.page import Box, Line
from pipelines.readers.text import MODEL as TEXT_LAYER

SIDEWAYS = 2  # A line that is this many times as high as it is wide runs up or down the page.


def needs_underlay(page: ExportPage) -> bool:
    return not page.missing and (page.state.corrected or page.content.model != TEXT_LAYER)


def underlay(page: ExportPage, layer: Layer | None) -> tuple[list[HiddenWord], bool]:
    """The words to add, and whether they overrule the page's own. If they do not, they only fill its gaps."""
    tokens = [token for run in (*layer.sheet.runs, *layer.sheet.sideways) for token in run] if layer else []
    if not layer or not tokens:
        return list(_words(page, [])), bool(layer and layer.unmapped)
    if page.state.corrected:
        stands = _letters(token.text for token in tokens) == _letters(block.text for block in page.blocks)
    else:
        stands = page.content.model.startswith(TEXT_LAYER) or judge_layer(layer).trust == "sound"
    if not stands:
        return list(_words(page, [])), True
    width, height = layer.sheet.width, layer.sheet.height
    rects = (token.rect for token in tokens)
    own = [turn_back((r[0] / width, r[1] / height, r[2] / width, r[3] / height), layer.rotation) for r in rects]
    return [] if page.state.corrected else list(_words(page, own)), False


def _letters(texts: Iterable[str]) -> Counter[str]:
    """Equal for two wordings that differ only in order, spaces and hyphens."""
    return Counter(letter for text in texts for letter in text if not letter.isspace() and letter not in HYPHENS)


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
    for word, gap in zip(words, [*gaps, not UNSPACED.match(words[-1].text[-1])], strict=True):
        yield HiddenWord(word.text.strip(), word.box, turn, gap)


def _slant(line: Line, page: ExportPage) -> int:
    """The further turn that sets the line upright: 90 if it runs up the page, and 270 if down."""
    rotation = page.content.rotation
    left, top, right, bottom = turn_back(line.box, 360 - rotation)
    first, last = (turn_back(line.words[n].box, 360 - rotation) for n in (0, -1))
    tall = bottom - top > SIDEWAYS * (right - left) * page.upright_aspect
    if not tall or len(line.text) < 4 or "\t" in line.text:  # A table's row may hold cells of many lines.
        return 0
    return 270 if last[1] > first[1] or (last == first and UNSPACED.search(line.text)) else 90

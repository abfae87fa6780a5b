"""Tells a reply that is going round in circles from a page that repeats itself.

The text alone cannot: a ledger's rows may be equal, or differ only in a number that counts up. So repetition only
raises the question. It is a loop when there is more of it than the page can account for.
"""

import zlib
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from pipelines.layout.geometry import area, intersection
from pipelines.model.page import Block
from pipelines.readers.vision.elements import WHOLE_PAGE, Element, Parser
from pipelines.readers.vision.letters import count_letters, folded
from pipelines.readers.vision.run_on import whole_reading
from pipelines.readers.vision.view import View

_WINDOW = 128  # Characters.
_MEMORY = 8192  # Characters before a window, in which it may have been said already.
_MIN_STALE_WINDOWS = 3
_STALE = 0.2  # A window's compressed size over its own, given the text before it. Prose is near 0.6.
_DIGITS_ALIKE = bytes.maketrans(b"123456789", b"0" * 9)  # Counting and drifting then look like repeating.

_OVERFLOW = 1.5  # Letters, over the most that the ink under them could be.
_SPARE_LETTERS = 60
_MAX_RUN = 400  # Of one short unit with nothing between. A line has no room for so many leader dots or empty cells.
_MAX_UNIT = 32
_MAX_ROWS = 250
_MAX_DESCRIPTION = 4000
_MAX_IN_ONE_PLACE = 3
_MAX_ECHOES = 7  # Blocks in a row with the same words, in whatever places.
_MIN_ECHO_LETTERS = 12


class LoopWatch:
    """Follows one reply as it grows."""

    def __init__(self, parse: Parser, view: View) -> None:
        self._parse, self._view = parse, view
        self._next_look = _MIN_STALE_WINDOWS * _WINDOW

    def look(self, text: str) -> int | None:
        """Like `find_loop`, but cheap enough to call for every token."""
        if len(text) < self._next_look:
            return None
        self._next_look = len(text) + 2 * _WINDOW
        if not all(_is_stale(text, len(text) - n * _WINDOW, _DIGITS_ALIKE) for n in range(_MIN_STALE_WINDOWS)):
            return None
        self._next_look += len(text) // 5  # A long table is stale throughout, and each look parses all of it.
        elements = self._parse(text)
        whole = whole_reading(elements, self._view)
        return whole[-1].end if whole else find_loop(text, elements, self._view)


def find_loop(text: str, elements: Sequence[Element], view: View) -> int | None:
    """How much of the reply comes before its loop, or None if it has none."""
    if (echo := _first_echo(elements, view)) is not None:
        return echo
    start = _stale_from(text, _DIGITS_ALIKE)
    if len(text) - start < _MIN_STALE_WINDOWS * _WINDOW:
        return None
    blocks = [element.block for element in elements if element.end > start]
    if not (_overflows(blocks, view) or any(map(_is_endless, blocks)) or _ends_in_run(text)):
        return None
    # Rows of real figures look alike too. Where the loop is exact, those before it are kept.
    exact = _stale_from(text, None)
    return exact if len(text) - exact >= _MIN_STALE_WINDOWS * _WINDOW else start


def _stale_from(text: str, alike: bytes | None) -> int:
    end = len(text)
    while _is_stale(text, end, alike):
        end -= _WINDOW
    return end


def _is_stale(text: str, end: int, alike: bytes | None) -> bool:
    """Whether the window that ends here adds next to nothing to what came before."""
    if (start := end - _WINDOW) <= 0:
        return False
    before, window = (
        part.encode(errors="replace").translate(alike)
        for part in (text[max(0, start - _MEMORY) : start], text[start:end])
    )
    packer = zlib.compressobj(wbits=-15, zdict=before)
    return len(packer.compress(window) + packer.flush()) < _STALE * len(window)


def _overflows(blocks: Sequence[Block], view: View) -> bool:
    room = view.ink.room(block.box for block in blocks)
    return sum(map(count_letters, blocks)) > _OVERFLOW * room + _SPARE_LETTERS


def _is_endless(block: Block) -> bool:
    return (bool(block.html) and block.text.count("\n") > _MAX_ROWS) or len(block.description or "") > _MAX_DESCRIPTION


def _ends_in_run(text: str) -> bool:
    tails = ((unit, text[-unit * _MAX_RUN :]) for unit in range(1, min(_MAX_UNIT, len(text) // _MAX_RUN) + 1))
    return any(tail[unit:] == tail[:-unit] for unit, tail in tails)


def _first_echo(elements: Sequence[Element], view: View) -> int | None:
    """The end of the first block that is then given again and again, in one place or drifting over the page."""
    elements = [element for element in elements if element.block.box != WHOLE_PAGE]
    times = Counter(element.block.text for element in elements)
    for n, element in enumerate(elements):
        if times[element.block.text] > _MAX_IN_ONE_PLACE and (
            sum(_is_double(element.block, other.block) for other in elements[n:]) > _MAX_IN_ONE_PLACE
        ):
            return element.end
    for words, group in groupby(elements, lambda element: folded(element.block.text)):
        first, *echoes = group
        if len(echoes) >= _MAX_ECHOES and len(words) >= _MIN_ECHO_LETTERS:
            in_layer = "".join(folded(block.text) for block in view.layer).count(words)
            if in_layer <= len(echoes):
                return first.end
    return None


def _is_double(a: Block, b: Block) -> bool:
    if (a.type, a.text) != (b.type, b.text):
        return False
    return a.box == b.box or area(intersection(a.box, b.box)) > 0.7 * max(area(a.box), area(b.box))

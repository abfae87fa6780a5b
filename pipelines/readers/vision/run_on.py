"""Finds where a model finished the page and went on all the same, repeating itself down the bare paper.

Small models do that on pages that are mostly empty. What came before is a whole reading, and asking again is waste.
"""

from bisect import bisect_left
from collections.abc import Sequence

from pipelines.model.page import Block
from pipelines.readers.vision.elements import WHOLE_PAGE, Element, assemble
from pipelines.readers.vision.letters import count_letters, folded
from pipelines.readers.vision.matching import Matching
from pipelines.readers.vision.passages import check_passages
from pipelines.readers.vision.view import View

_MIN_LETTERS = 20
_REPEATED = 0.7  # Of the words. A real footer in a wrong box has words of its own.
_CHANCE_WORDS = 2  # Of the second reading's, which a repeated block may happen to match.


def whole_reading(elements: Sequence[Element], view: View) -> list[Element] | None:
    """The elements before the model ran on. None if it did not, or if they do not account for the page.

    Only a second reading can tell where that was. A repeated line takes as much ink as the one that it stands in for,
    and boxes drift by a line.
    """
    blocks = [element.block for element in elements]
    last = next((block for block in reversed(blocks) if count_letters(block) >= _MIN_LETTERS), None)
    if not view.layer or last is None or last.box == WHOLE_PAGE or not view.ink.is_bare(last.box):
        return None

    def words_matched(count: int) -> int:
        return sum(word.taken for word in Matching(blocks[:count], view.layer).printed)

    end = bisect_left(range(len(blocks)), words_matched(len(blocks)) - _CHANCE_WORDS, key=words_matched)
    while end < len(blocks) and not _repeats(blocks[end], blocks[:end]):  # A picture, say, or the page's number.
        end += 1
    surplus, kept = blocks[end:], assemble(blocks[:end])
    if not surplus or not _is_known(_words(surplus), kept):
        return None
    return None if check_passages(kept, view, Matching(kept, view.layer)).found else list(elements[:end])


def _repeats(block: Block, earlier: Sequence[Block]) -> bool:
    return count_letters(block) >= _MIN_LETTERS and _is_known(_words([block]), earlier)


def _is_known(words: Sequence[str], earlier: Sequence[Block]) -> bool:
    known = set(_words(earlier))
    return sum(word in known for word in words) >= _REPEATED * len(words)


def _words(blocks: Sequence[Block]) -> list[str]:
    return [key for block in blocks for word in block.text.split() if (key := folded(word))]

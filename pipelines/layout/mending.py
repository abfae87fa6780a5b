"""Words broken at a line's end, mended with what the whole page and the next one show."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from pipelines.layout.writing import HYPHENS, join_lines
from pipelines.model.page import Block

RUNNING_TEXT = ("paragraph", "list", "caption", "footnote")
BODY = ("paragraph", "list")

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_REST = re.compile(r"[^\W_]+(?:-[^\W_]+)*")


def mend_words(blocks: Sequence[Block]) -> tuple[Block, ...]:
    """Settles each hyphen by the page's own spelling, and completes a word that goes on in the next column."""
    broken = [n for n, block in enumerate(blocks) if block.type in RUNNING_TEXT and _has_hyphen(block)]
    if not broken:
        return tuple(blocks)
    mended, seen = list(blocks), _whole_words(blocks)
    for position in broken:
        block = blocks[position]
        printed = [line.text for line in block.lines]
        if block.text == join_lines(printed):
            block = replace(block, text=join_lines(printed, seen))
        following = next((other for other in blocks[position + 1 :] if other.type in BODY), None)
        mended[position] = _completed(block, following, seen) if following and block.type in BODY else block
    return tuple(mended)


def ends_within_word(blocks: Sequence[Block]) -> bool:
    last = next((block for block in reversed(blocks) if block.type in BODY), None)
    return last is not None and _is_cut(last)


def mend_last_word(blocks: Sequence[Block], next_page: Sequence[Block]) -> tuple[Block, ...]:
    """For a page that `ends_within_word`. The next page keeps the rest of the word too, as it shows it."""
    position = max(n for n, block in enumerate(blocks) if block.type in BODY)
    # A running head or the label of a figure may pass for a paragraph, but does not start in lower case.
    bodies = [block for block in next_page if block.type in BODY]
    following = next((block for block in bodies[:3] if block.text[:1].islower()), None)
    if following is None:
        return tuple(blocks)
    completed = _completed(blocks[position], following, _whole_words([*blocks, *next_page]))
    return (*blocks[:position], completed, *blocks[position + 1 :])


def _has_hyphen(block: Block) -> bool:
    return any(line.text.endswith(HYPHENS) for line in block.lines)


def _is_cut(block: Block) -> bool:
    return block.text.endswith(HYPHENS) and block.text[-2:-1].isalpha()


def _completed(block: Block, following: Block, seen: set[str]) -> Block:
    rest = _REST.match(following.text)
    if not (_is_cut(block) and rest and rest[0][0].islower()):
        return block
    return replace(block, text=join_lines([block.text, rest[0]], seen))


def _whole_words(blocks: Sequence[Block]) -> set[str]:
    """Not the halves of broken ones."""
    texts, cut = [], False
    for line in (line for block in blocks for line in block.lines):
        text = line.text.partition(" ")[2] if cut else line.text
        cut = line.text.endswith(HYPHENS)
        texts.append(text.rpartition(" ")[0] if cut else text)
    return set(_WORD.findall(" ".join(texts).lower()))

"""Puts back the blocks of OCR's reading that a model skipped whole, so that no text is lost to its reading."""

from collections.abc import Sequence
from itertools import groupby

from msgspec.structs import replace

from pipelines.layout.geometry import holds
from pipelines.model.page import Block
from pipelines.readers.vision.matching import Matching, PrintedWord
from pipelines.readers.vision.passages import MAX_MATCHED, PROSE_LETTERS, SURE_SHARE

_MIN_LETTERS = 20
_SKIPPED_BY_DESIGN = ("header", "footer")


def with_skipped_blocks(blocks: Sequence[Block], matching: Matching) -> tuple[Block, ...]:
    """Each follows the model's block that has the last words before it."""
    owners = {place: n for n, tokens in enumerate(matching.tokens) for token in tokens for place in token.matches}
    placed = [(float(n), block) for n, block in enumerate(blocks)]
    previous = -1
    for _, group in groupby(enumerate(matching.printed), key=lambda pair: id(pair[1].block)):
        places, words = zip(*group, strict=True)
        if _was_skipped(words, blocks):
            placed.append((previous + 0.5, replace(words[0].block, caption_of=None)))
        else:
            previous = next((owners[place] for place in reversed(places) if place in owners), previous)
    placed.sort(key=lambda pair: pair[0])
    now_at = {order: position for position, (order, _) in enumerate(placed)}
    return tuple(b if b.caption_of is None else replace(b, caption_of=now_at[b.caption_of]) for _, b in placed)


def _was_skipped(words: Sequence[PrintedWord], blocks: Sequence[Block]) -> bool:
    source, letters = words[0].block, sum(len(word.key) for word in words)
    if source.type in _SKIPPED_BY_DESIGN or letters < _MIN_LETTERS:
        return False
    matched = sum(len(word.key) for word in words if word.taken)
    sure = sum(len(word.key) for word in words if word.sure)
    # Where the model wrote something else, either may be right, and both would be there twice.
    rivals = (block for block in blocks if block.type != "figure" or letters < PROSE_LETTERS)
    in_its_place = any(holds(block.box, source.box) or holds(source.box, block.box) for block in rivals)
    return matched <= MAX_MATCHED * letters and sure >= SURE_SHARE * letters and not in_its_place

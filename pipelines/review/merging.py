"""Joins two people's corrections of one reading, where they changed different blocks."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from msgspec.structs import replace

from pipelines.model.page import Block


class _Change(NamedTuple):
    start: int  # The blocks of the base that it replaces.
    end: int
    blocks: tuple[Block, ...]

    def meets(self, other: "_Change") -> bool:
        return self[:2] == other[:2] or (self.start < other.end and other.start < self.end)


def merged(
    base: Sequence[Block], mine: Sequence[Block], theirs: Sequence[Block], overrule: bool
) -> tuple[Block, ...] | None:
    """None if both changed the same block in different ways, unless mine is to `overrule` there."""
    own, others = list(_changes(base, mine)), []
    for change in _changes(base, theirs):
        met = [one for one in own if one.meets(change)]
        if not met:
            others.append(change)
        elif not overrule and [(*one[:2], _keys(one.blocks)) for one in met] != [(*change[:2], _keys(change.blocks))]:
            return None
    blocks, at = list[Block](), 0
    for change in sorted([*own, *others], key=lambda one: one[:2]):
        blocks += [*base[at : change.start], *change.blocks]
        at = change.end
    blocks += base[at:]
    texts = [one.text for one in blocks]
    if not overrule and any(texts.count(text) > max(_count(mine, text), _count(theirs, text)) for text in texts):
        return None  # Each moved one block to another place.
    subjects = {
        one.box: side[one.caption_of].box for side in (base, theirs, mine) for one in side if one.caption_of is not None
    }
    positions = {block.box: position for position, block in enumerate(blocks)}
    return tuple(
        one if one.caption_of is None else replace(one, caption_of=positions.get(subjects[one.box])) for one in blocks
    )


def _count(blocks: Sequence[Block], text: str) -> int:
    return sum(block.text == text for block in blocks)


def _keys(blocks: Sequence[Block]) -> list[object]:
    # Stored boxes are in single precision, and those in the journal are not.
    return [(one.type, one.text, one.html, tuple(round(edge, 3) for edge in one.box)) for one in blocks]


def _changes(base: Sequence[Block], changed: Sequence[Block]) -> Iterator[_Change]:
    for tag, start, end, first, last in SequenceMatcher(None, _keys(base), _keys(changed), False).get_opcodes():
        if tag == "replace" and end - start == last - first:  # Neighbours were edited one by one.
            yield from (_Change(start + n, start + n + 1, (changed[first + n],)) for n in range(end - start))
        elif tag != "equal":
            yield _Change(start, end, tuple(changed[first:last]))

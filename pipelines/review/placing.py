"""Lines and word boxes for a block whose text a person has changed. The words that they left keep their boxes."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from msgspec.structs import replace
from rapidfuzz.distance import Indel, Levenshtein

from pipelines.layout.boxes import map_boxes, turn_back
from pipelines.layout.geometry import union
from pipelines.layout.writing import HYPHENS, UNSPACED, is_right_to_left, join_lines
from pipelines.model.page import Block, Box, Line, Word

# The space before a word, and the word. In a script without spaces, each character is one.
_TOKEN = re.compile(rf"(\s*)({UNSPACED.pattern}|(?:(?!{UNSPACED.pattern})\S)+)")
_SQUEEZE = 0.6  # Of their natural width, down to which new words fit a space.
_SLIVER = 0.002  # Of the page. No box is narrower.


class _TypedWord(NamedTuple):
    lead: str
    text: str


class _PlacedWord(NamedTuple):
    line: float  # A new line has a number between those of its neighbours.
    word: Word
    lead: str = ""


class _OriginalWord(NamedTuple):
    text: str
    parts: list[_PlacedWord]  # Two if it is broken over two lines.


class _Room(NamedTuple):
    line: float
    box: Box


def with_words(old: Block, new: Block, rotation: int) -> Block:
    """`new` with lines made from those of `old`. Where that has no word boxes, neither has this."""
    # All the work is done as if the text stood upright and ran from left to right.
    mirrored = is_right_to_left(old.text)
    (upright,) = map_boxes([old], lambda box: _mirror(turn_back(box, -rotation), mirrored))
    typed = [_TypedWord(*found) for found in _TOKEN.findall(new.text)]
    placed = list(_places(_printed(upright.lines, {word.text for word in typed}), typed, upright.box))
    if not placed:
        return replace(new, lines=())
    lined = replace(upright, lines=tuple(_lines(placed, by_row=new.type == "table")))
    (shown,) = map_boxes([lined], lambda box: turn_back(_mirror(box, mirrored), rotation))
    return replace(new, lines=shown.lines, box=union([new.box, *(line.box for line in shown.lines)]))


def _printed(lines: Sequence[Line], typed: Collection[str]) -> list[_OriginalWord]:
    printed: list[_OriginalWord] = []
    for number, line in enumerate(lines):
        for position, word in enumerate(word for whole in line.words for word in _pieces(whole)):
            part = _PlacedWord(number, word)
            broken = printed[-1] if printed and position == 0 and printed[-1].text.endswith(HYPHENS) else None
            if broken and " " not in (mended := _mended(broken.text, word.text, typed)):
                printed[-1] = _OriginalWord(mended, [*broken.parts, part])
            else:
                printed.append(_OriginalWord(word.text, [part]))
    return printed


def _mended(head: str, tail: str, typed: Collection[str]) -> str:
    """With its hyphen or without, as the person spells it."""
    for spelling in (head[:-1] + tail, head + tail):
        if spelling in typed:
            return spelling
    return join_lines([head, tail])


def _pieces(word: Word) -> list[Word]:
    tokens = [_TypedWord(*found) for found in _TOKEN.findall(word.text)]
    if len(tokens) < 2:
        return [word]
    return [replace(part.word, confidence=word.confidence) for part in _fill(_Room(0, word.box), tokens)]


def _places(printed: Sequence[_OriginalWord], tokens: Sequence[_TypedWord], bounds: Box) -> Iterator[_PlacedWord]:
    if not printed:
        return
    parts = [part for one in printed for part in one.parts]
    letter = sum(_width(part.word.box) for part in parts) / max(sum(len(part.word.text) for part in parts), 1)
    old = new = 0
    for same in Indel.editops([one.text for one in printed], [token.text for token in tokens]).as_matching_blocks():
        gone, typed = printed[old : same.a], tokens[new : same.b]
        if typed and gone:
            yield from _replacing(gone, typed)
        elif typed:
            before = printed[old - 1].parts[-1] if old else None
            after = printed[old].parts[0] if old < len(printed) else None
            yield from _fill(_room_between(before, after, typed, letter, bounds), typed)
        old, new = same.a + same.size, same.b + same.size
        for one, token in zip(printed[same.a : old], tokens[same.b : new], strict=True):
            yield one.parts[0]._replace(lead=token.lead)
            yield from one.parts[1:]


def _replacing(gone: Sequence[_OriginalWord], typed: Sequence[_TypedWord]) -> Iterator[_PlacedWord]:
    """Word for word if they are as many. Otherwise the new words share out the lines that the old ones stood on."""
    if halves := _at_line_break(gone, typed):
        for half in halves:
            yield from _replacing(*half)
        return
    if len(gone) == len(typed):
        for one, token in zip(gone, typed, strict=True):
            yield from _fill(_Room(one.parts[0].line, one.parts[0].word.box), [token])
        return
    lines = groupby((part for one in gone for part in one.parts), key=lambda part: part.line)
    rooms = [_Room(line, union(part.word.box for part in parts)) for line, parts in lines]
    room_ends = list(accumulate(_width(room.box) for room in rooms))
    ends = list(accumulate((len(token.text) for token in typed), initial=0))
    middles = [(start + end) / 2 / ends[-1] * room_ends[-1] for start, end in pairwise(ends)]
    homes = [sum(end < middle for end in room_ends[:-1]) for middle in middles]
    for home, group in groupby(zip(homes, typed, strict=True), key=lambda pair: pair[0]):
        yield from _fill(rooms[home], [token for _, token in group])


def _at_line_break(
    gone: Sequence[_OriginalWord], typed: Sequence[_TypedWord]
) -> list[tuple[list[_OriginalWord], list[_TypedWord]]]:
    """Both wordings, cut where the first broken word goes on to its next line. Nothing if none is broken."""
    position = next((position for position, one in enumerate(gone) if len(one.parts) > 1), None)
    if position is None:
        return []
    head, *rest = gone[position].parts
    stem, hyphen = head.word.text[:-1], head.word.text[-1]
    before = [*gone[:position], _OriginalWord(stem, [head])]
    after = [_OriginalWord(gone[position].text[len(stem) :], rest), *gone[position + 1 :]]
    old_start, old_end = (" ".join(one.text for one in half) for half in (before, after))
    new = " ".join(token.text for token in typed)
    if len(new) < 2:
        return []
    cut = min(max(_aligned(len(old_start), old_start + old_end, new), 1), len(new) - 1)
    start, end = new[:cut], new[cut:]
    if end.startswith(HYPHENS) and end[1:2].strip():  # The person kept the hyphen.
        start, end = start + end[0], end[1:]
    leads = [token.lead for token in typed]
    count = len(start.split())
    if not start.endswith(" ") and not end.startswith(" "):
        leads.insert(count, "")
        start += "" if start.endswith(HYPHENS) else hyphen
    words = [_TypedWord(*pair) for pair in zip(leads, [*start.split(), *end.split()], strict=True)]
    return [(before, words[:count]), (after, words[count:])]


def _aligned(offset: int, old: str, new: str) -> int:
    """The place in `new` that answers to one in `old`."""
    step = next(step for step in Levenshtein.opcodes(old, new) if step.src_end >= offset)
    share = (offset - step.src_start) / max(step.src_end - step.src_start, 1)
    return step.dest_start + round(share * (step.dest_end - step.dest_start))


def _room_between(
    before: _PlacedWord | None, after: _PlacedWord | None, typed: Sequence[_TypedWord], letter: float, bounds: Box
) -> _Room:
    """For words that the machine missed: the first place that they fit, or else the widest."""
    need = letter * (sum(len(token.lead[:1] + token.text) for token in typed) - len(typed[0].lead[:1]))
    space = letter / 2
    if before and after and before.line == after.line:
        (_, top, left, bottom), right = before.word.box, after.word.box[0]
        margin = max((right - left - need) / 2, (right - left) / 10)
        return _Room(before.line, (left + margin, top, right - margin, bottom))
    rooms = []
    if before and "\n" not in typed[0].lead:
        _, top, left, bottom = before.word.box
        right = min(left + space + need, bounds[2] if after else 1)
        rooms.append(_Room(before.line, (left + space, top, right, bottom)))
    if after:
        right, top, _, bottom = after.word.box
        left = max(right - space - need, bounds[0] if before else 0)
        rooms.append(_Room(after.line, (left, top, right - space, bottom)))
    neighbour = before or after
    assert neighbour
    _, top, _, bottom = neighbour.word.box
    height = bottom - top
    if before is None or after is None or after.word.box[1] - bottom >= _SQUEEZE * height:  # A line of their own.
        step = 1 if before else -1
        box = bounds[0], top + step * height, min(bounds[0] + need, bounds[2]), bottom + step * height
        rooms.append(_Room(neighbour.line + step / 2, box))
    widest = max(rooms, key=lambda room: _width(room.box))
    return next((room for room in rooms if _width(room.box) >= _SQUEEZE * need), widest)


def _fill(room: _Room, tokens: Sequence[_TypedWord]) -> Iterator[_PlacedWord]:
    left, top, right, bottom = (min(max(edge, 0), 1) for edge in room.box)
    left = min(left, 1 - _SLIVER)
    right = max(right, left + _SLIVER)
    start = -len(tokens[0].lead[:1])
    ends = list(accumulate((len(token.lead[:1] + token.text) for token in tokens), initial=start))[1:]
    unit = (right - left) / ends[-1]
    for token, end in zip(tokens, ends, strict=True):
        box = left + (end - len(token.text)) * unit, top, right - (ends[-1] - end) * unit, bottom
        yield _PlacedWord(room.line, Word(token.text, box), token.lead)


def _lines(placed: Sequence[_PlacedWord], by_row: bool) -> Iterator[Line]:
    numbers = accumulate(part.lead.count("\n") for part in placed) if by_row else (part.line for part in placed)
    for _, group in groupby(zip(numbers, placed, strict=True), key=lambda pair: pair[0]):
        parts = [part for _, part in group]
        text = "".join(part.lead.replace("\n", " ") + part.word.text for part in parts).lstrip()
        yield Line(text, union(part.word.box for part in parts), tuple(part.word for part in parts))


def _mirror(box: Box, mirrored: bool) -> Box:
    return (1 - box[2], box[1], 1 - box[0], box[3]) if mirrored else box


def _width(box: Box) -> float:
    return box[2] - box[0]

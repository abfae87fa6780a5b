"""Pairs the words of a model's blocks with the words, which have boxes, of a text layer or of OCR."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from rapidfuzz.distance import Indel

from pipelines.layout.writing import UNSPACED
from pipelines.model.page import Block, Box, Word
from pipelines.readers.vision.formats import latex
from pipelines.readers.vision.letters import folded

_IDEOGRAPH = UNSPACED.pattern
_TOKEN = re.compile(rf"(?P<math>{latex.INLINE.pattern})|{_IDEOGRAPH}|(?:(?!{_IDEOGRAPH}|\\\()\S)+", re.DOTALL)
_SLACK = 0.012  # Of the page, by which a word may lie outside its block's box.
_RUN_IN_BOX = 3  # Equal words in a row that settle a match inside the block's box,
_RUN_ANYWHERE = 5  # and that do so elsewhere, since the box may be wrong.
_MIN_LIKENESS = 0.6
_MAX_NUMBER_GAP = 3
_SURE = 0.9  # OCR's confidence in a word, from which that word can contradict a model.


@dataclass(eq=False, slots=True)
class PrintedWord:
    """A word of the layer or of OCR. In a script without spaces, a character."""

    text: str
    key: str
    box: Box
    block: Block
    line: int  # Counted over the page.
    confidence: float
    taken: bool = False

    @property
    def sure(self) -> bool:
        return self.confidence >= _SURE


@dataclass(eq=False, slots=True)
class ModelWord:
    """A word of the model's, and where it stands in its block's text."""

    key: str  # Empty for punctuation and mathematics, which are not matched.
    start: int
    end: int
    is_math: bool
    matches: Sequence[int] = ()  # Among the printed words.
    likeness: float = 0.0


class Matching:
    """Runs of equal words are paired first, so columns and cells may come in another order. The gaps follow."""

    def __init__(self, blocks: Sequence[Block], source: Sequence[Block]) -> None:
        self.printed = list(_printed(source))
        self.tokens = [list(_tokens(block)) for block in blocks]
        boxes = np.array([word.box for word in self.printed]).reshape(-1, 4)
        self._middles = (boxes[:, :2] + boxes[:, 2:]) / 2
        self._indexes: dict[int, dict[tuple[str, ...], list[int]]] = {}

        words = [[token for token in tokens if token.key] for tokens in self.tokens]
        parts = [(tokens, self.inside(block.box)) for tokens, block in zip(words, blocks, strict=True)]
        parts.sort(key=lambda part: len(part[1]))  # A block with a tight box has the better claim.
        for tokens, near in parts:
            self._pair_runs(tokens, set(near), min(_RUN_IN_BOX, len(tokens)))
        for tokens, _ in parts:
            self._pair_runs(tokens, None, _RUN_ANYWHERE)
        for tokens, near in parts:
            self._pair_gaps(tokens, near)
            self._pair_runs(tokens, set(near), 1)
            self._pair_gaps(tokens, near)

    def inside(self, box: Box) -> list[int]:
        low, high = np.array(box[:2]) - _SLACK, np.array(box[2:]) + _SLACK
        places: list[int] = np.flatnonzero(((self._middles >= low) & (self._middles <= high)).all(axis=1)).tolist()
        return places

    def letters_borne_out(self, block: int) -> int:
        """Those of a block's words that both readings have, letter for letter."""
        return sum(len(token.key) for token in self.tokens[block] if token.likeness == 1)

    def _pair_runs(self, tokens: Sequence[ModelWord], allowed: set[int] | None, shortest: int) -> None:
        last = -1
        for position, token in enumerate(tokens):
            opening = tuple(other.key for other in tokens[position : position + shortest])
            places = [] if token.matches else self._openings(shortest).get(opening, [])
            # The first that follows the previous match, which keeps the equal rows of a ledger in order.
            following = bisect_right(places, last)
            for place in places[following:] + places[:following]:
                if (allowed is None or place in allowed) and (run := self._run(tokens, position, place)) >= shortest:
                    for step in range(run):
                        self._pair(tokens[position + step], [place + step], 1.0)
                    break
            last = token.matches[-1] if token.matches else last

    def _openings(self, words: int) -> dict[tuple[str, ...], list[int]]:
        """Where each run of so many printed words begins."""
        if words not in self._indexes:
            keys = tuple(word.key for word in self.printed)
            self._indexes[words] = defaultdict(list)
            for place in range(len(keys) - words + 1):
                self._indexes[words][keys[place : place + words]].append(place)
        return self._indexes[words]

    def _run(self, tokens: Sequence[ModelWord], position: int, place: int) -> int:
        longest = min(len(tokens) - position, len(self.printed) - place)
        for step in range(longest):
            token, word = tokens[position + step], self.printed[place + step]
            if token.matches or word.taken or token.key != word.key:
                return step
        return longest

    def _pair_gaps(self, tokens: Sequence[ModelWord], near: Sequence[int]) -> None:
        """Words that are misread, split or joined on either side."""
        for is_matched, group in groupby(range(len(tokens)), lambda n: bool(tokens[n].matches)):
            if is_matched:
                continue
            positions = list(group)
            first, end = positions[0], positions[-1] + 1
            after = tokens[first - 1].matches[-1] if first and tokens[first - 1].matches else None
            before = tokens[end].matches[0] if end < len(tokens) else None
            gap, places = tokens[first:end], self._free_between(after, before, near, end - first)
            if not self._pair_letters(gap, places) and after is not None and before is not None:
                self._pair_numbers(gap, places)

    def _free_between(self, after: int | None, before: int | None, near: Sequence[int], words: int) -> list[int]:
        """With a match on one side only, the gap is looked for right beside it."""
        if after is not None:
            low, high = after + 1, before if before is not None and before > after else after + words + 2
        else:
            low, high = (0, len(self.printed)) if before is None else (before - words - 1, before)
        between = near[bisect_left(near, low) : bisect_left(near, high)]
        return [place for place in between if not self.printed[place].taken]

    def _pair_letters(self, gap: Sequence[ModelWord], places: Sequence[int]) -> bool:
        said, seen = "".join(token.key for token in gap), "".join(self.printed[place].key for place in places)
        if not Indel.normalized_similarity(said, seen, score_cutoff=_MIN_LIKENESS):
            return False
        owners = [place for place in places for _ in self.printed[place].key]
        partners = {
            run.a + step: owners[run.b + step]
            for run in Indel.opcodes(said, seen).as_matching_blocks()
            for step in range(run.size)
        }
        start = 0
        for token in gap:
            found = [partners[n] for n in range(start, start + len(token.key)) if n in partners]
            if 2 * len(found) >= len(token.key):
                self._pair(token, sorted(set(found)), len(found) / len(token.key))
            start += len(token.key)
        return True

    def _pair_numbers(self, gap: Sequence[ModelWord], places: Sequence[int]) -> None:
        """A number between two matched words stands for the one printed there, however unlike it is."""
        if len(gap) == len(places) <= _MAX_NUMBER_GAP:
            for token, place in zip(gap, places, strict=True):
                if token.key.isdecimal() and self.printed[place].key.isdecimal():
                    self._pair(token, [place], Indel.normalized_similarity(token.key, self.printed[place].key))

    def _pair(self, token: ModelWord, places: Sequence[int], likeness: float) -> None:
        token.matches, token.likeness = places, likeness
        for place in places:
            self.printed[place].taken = True


def _tokens(block: Block) -> Iterator[ModelWord]:
    for match in _TOKEN.finditer(block.text) if block.type != "formula" else ():
        is_math = bool(match["math"])
        yield ModelWord("" if is_math else folded(match[0]), match.start(), match.end(), is_math)


def _printed(source: Sequence[Block]) -> Iterator[PrintedWord]:
    lines = ((block, line) for block in source for line in block.lines)
    for number, (block, line) in enumerate(lines):
        for word in line.words or (Word(line.text, line.box),):
            for match in _TOKEN.finditer(word.text):
                if key := folded(match[0]):
                    box = part_of(word.box, match.start() / len(word.text), match.end() / len(word.text))
                    yield PrintedWord(match[0], key, box, block, number, word.confidence)


def part_of(box: Box, start: float, end: float) -> Box:
    """The part of a line of text between two shares of its length."""
    if (start, end) == (0, 1):
        return box
    left, top, right, bottom = box
    if bottom - top > 1.5 * (right - left):
        return left, top + start * (bottom - top), right, top + end * (bottom - top)
    return left + start * (right - left), top, left + end * (right - left), bottom

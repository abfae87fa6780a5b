"""Has a page's doubtful words read again, takes the likelier reading, and gives each word its chance of being right.

A word stands unchecked only on two grounds at once: the recogniser is sure of it, and the language has it.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from pipelines.imaging.ink import Pixels
from pipelines.readers.ocr.models import RECOGNISER
from pipelines.readers.ocr.recognition.transcript import IDEOGRAPH, Recogniser, Spelling, Transcript
from pipelines.readers.ocr.recognition.vocabulary import Vocabulary, broken_words

_SURE = 0.8
_SURE_ALONE = 0.9  # Where the lexicon has no say, or has the word's neighbours too, as it has for short ones.
_SHORT = 3
_MOST_REREAD = 0.3  # Of a page's characters, which bounds the cost of a bad page.
_FREE_CHARACTERS = 300
_MIN_LENGTH = 0.6  # Of the other reading's. A reading that skips letters is the surer for it.


class _Weights(NamedTuple):
    """The terms of the log odds that a word is right. docs/benchmarks.md says how they were fitted."""

    own: float  # Times the recogniser's own log odds.
    bias: float
    known: float
    unknown: float
    unlisted: float  # A figure, or a word of a language that has no lexicon.
    agreed: float
    disputed: float


_PADDLE = _Weights(0.55, -1.3, 2.4, -0.75, 2.0, 2.5, -0.6)
_TESSERACT = _Weights(0.5, 0.4, 1.6, -1.7, 0.3, 1.9, -1.1)
_SHORT_WORD_SHARE = 0.7  # Of `known`.


class Passage(NamedTuple):
    """Neighbouring words of a line."""

    line: int
    first: int
    last: int


class _Reading(NamedTuple):
    model: str
    words: list[Spelling]


class Ballot:
    """For one page."""

    def __init__(self, lines: Sequence[Transcript], vocabulary: Vocabulary) -> None:
        self._lines, self._vocabulary = lines, vocabulary
        self._below = broken_words(lines)
        self._above = {below: above for above, below in self._below.items()}
        self._readings: dict[Passage, list[_Reading]] = {}
        self._seen: defaultdict[int, str] = defaultdict(str)
        self.voters: set[str] = set()  # The recognisers that have given a reading.

    def doubtful(self) -> list[Passage]:
        """The worst first."""
        passages = [
            passage
            for number, line in enumerate(self._lines)
            if not line.is_formula and not line.strip.is_sideways
            for passage in self._doubtful_in(number)
        ]
        passages.sort(key=lambda passage: min(word.chance for word in self._winner(passage)))
        budget = _FREE_CHARACTERS + _MOST_REREAD * sum(len(line.text) for line in self._lines)
        return [passage for passage in passages if (budget := budget - self._length(passage)) >= 0]

    def ask(
        self, voter: Recogniser, pixels: Pixels, passages: Sequence[Passage], mend: Callable[[Spelling], Spelling]
    ) -> None:
        able = [one for one in passages if voter.can_write("".join(word.letters for word in self._words(one)))]
        extents = [self._lines[passage.line].extent(passage.first, passage.last) for passage in able]
        strips = [self._lines[passage.line].strip.part(*extent) for passage, extent in zip(able, extents, strict=True)]
        for passage, extent, reading in zip(able, extents, voter.read(pixels, strips), strict=True):
            words = [mend(_moved(word, *extent)) for word in reading.words]
            if words and _letters(words) >= _MIN_LENGTH * _letters(self._words(passage)):
                self._readings.setdefault(passage, []).append(_Reading(voter.name, words))
                self._seen[passage.line] += reading.text
                self.voters.add(voter.name)

    def open(self, passages: Sequence[Passage]) -> list[Passage]:
        """Those of the passages that no two readings agree on, and that no reading makes sure words of."""
        return [one for one in passages if min(word.chance for word in self._winner(one)) < _SURE]

    def all_text(self, line: int) -> str:
        """What any recogniser has seen in a line."""
        return self._lines[line].text + self._seen[line]

    def result(self) -> list[Transcript]:
        by_start = {passage[:2]: passage for passage in self._readings}
        lines = []
        for number, line in enumerate(self._lines):
            words, index = [], 0
            while index < len(line.words):
                passage = by_start.get((number, index), Passage(number, index, index))
                words += self._winner(passage)
                index = passage.last + 1
            lines.append(line.with_words(words))
        return lines

    def _doubtful_in(self, number: int) -> Iterator[Passage]:
        words = self._lines[number].words

        def is_doubtful(index: int) -> bool:
            word = words[index]
            if IDEOGRAPH.search(word.text):
                return False
            (known,) = self._known(Passage(number, index, index), [word])
            return known is False or word.chance < (_SURE if known and len(word.letters) > _SHORT else _SURE_ALONE)

        for doubted, run in groupby(range(len(words)), key=is_doubtful):
            if doubted:
                indices = list(run)
                yield Passage(number, indices[0], indices[-1])

    def _winner(self, passage: Passage) -> list[Spelling]:
        readings = [_Reading(self._lines[passage.line].model, self._words(passage)), *self._readings.get(passage, [])]
        most = max(_letters(reading.words) for reading in readings)
        weighed = [self._weighed(passage, one, [other for other in readings if other is not one]) for one in readings]
        return max(weighed, key=lambda words: _standing(words, most))

    def _weighed(self, passage: Passage, reading: _Reading, rivals: Sequence[_Reading]) -> list[Spelling]:
        """A recogniser that agrees with itself is no witness."""
        witnesses = [rival for rival in rivals if rival.model != reading.model]
        seen = {word.letters.casefold() for witness in witnesses for word in witness.words}
        weighed = []
        for word, known in zip(reading.words, self._known(passage, reading.words), strict=True):
            agreed = word.letters.casefold() in seen if witnesses else None
            is_judged = bool(word.letters) and not IDEOGRAPH.search(word.text)
            weighed.append(word.with_chance(_chance(word, reading.model, known, agreed)) if is_judged else word)
        return weighed

    def _known(self, passage: Passage, words: Sequence[Spelling]) -> list[bool | None]:
        before = after = ""
        if passage.first == 0 and passage.line in self._above:
            before = self._lines[self._above[passage.line]].words[-1].text[:-1]
        if passage.last == len(self._lines[passage.line].words) - 1 and passage.line in self._below:
            after = self._lines[self._below[passage.line]].words[0].text
        return [
            self._vocabulary.knows(word.text, before * (index == 0), after * (index == len(words) - 1))
            for index, word in enumerate(words)
        ]

    def _words(self, passage: Passage) -> list[Spelling]:
        return self._lines[passage.line].words[passage.first : passage.last + 1]

    def _length(self, passage: Passage) -> int:
        return sum(len(word.text) + 1 for word in self._words(passage))


def _chance(word: Spelling, model: str, known: bool | None, agreed: bool | None) -> float:
    own = min(max(word.chance, 0.01), 0.9999)
    weights = _PADDLE if model == RECOGNISER else _TESSERACT
    odds = weights.own * math.log(own / (1 - own)) + weights.bias
    if known:
        odds += weights.known * (_SHORT_WORD_SHARE if len(word.letters) <= _SHORT else 1)
    else:
        odds += weights.unlisted if known is None else weights.unknown
    if agreed is not None:
        odds += weights.agreed if agreed else weights.disputed
    return 1 / (1 + math.exp(-odds))


def _standing(words: Sequence[Spelling], most: int) -> float:
    """The share of the letters that stand in right words. Letters that only another reading has count against it."""
    if not most:
        return min(word.chance for word in words)
    right = sum(len(word.letters) * word.chance for word in words)
    return right / ((_letters(words) + most) / 2)


def _letters(words: Sequence[Spelling]) -> int:
    return sum(len(word.letters) for word in words)


def _moved(word: Spelling, start: float, end: float) -> Spelling:
    """From its place in a part of the line to that in the whole."""
    return Spelling(tuple(one._replace(position=start + one.position * (end - start)) for one in word.characters))

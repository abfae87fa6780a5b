"""What a recogniser saw in a line."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import NamedTuple, Protocol

import regex

from pipelines.imaging.ink import Pixels
from pipelines.readers.ocr.strip import Strip

WIDE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")  # Characters as wide as they are tall.
IDEOGRAPH = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")  # Each counts as a word.

_LETTER = regex.compile(r"[\p{L}\p{M}\p{N}]")
_LETTERS_A_WIDE_CHARACTER = 1.7
_MAX_PITCH = 0.85  # In heights of the strip. With more room than this to a letter, the recogniser has skipped some.

_RELATION = regex.compile(r"[=≈≠≤≥≡∝∑∏∫∂∇√∈⊂]")
_PROSE_WORD = regex.compile(r"\p{Latin}{4,}|[\p{L}--\p{Latin}--\p{Greek}]|\p{Greek}{4,}", regex.V1)
_MAX_FORMULA_PROSE = 0.3


class Character(NamedTuple):
    text: str
    position: float  # Along the strip, from 0 to 1.
    confidence: float


@dataclass(frozen=True)
class Spelling:
    """The characters between two spaces, in logical order."""

    characters: tuple[Character, ...]

    @cached_property
    def text(self) -> str:
        return "".join(character.text for character in self.characters)

    @cached_property
    def letters(self) -> str:
        """With digits, and without punctuation."""
        return "".join(_LETTER.findall(self.text))

    @cached_property
    def chances(self) -> list[float]:
        """That each of its words is right, as a word is if all its letters are. Punctuation alone is no word."""
        chances: list[float] = []
        letters = (character for character in self.characters if _LETTER.match(character.text))
        for are_words, run in groupby(letters, key=lambda character: bool(IDEOGRAPH.match(character.text))):
            confidences = [character.confidence for character in run]
            chances += confidences if are_words else [math.prod(confidences)]
        return chances

    @cached_property
    def chance(self) -> float:
        chances = self.chances or [character.confidence for character in self.characters]
        return sum(chances) / len(chances)

    def with_chance(self, chance: float) -> "Spelling":
        """Shares it out among the letters."""
        each = chance ** (1 / max(1, len(self.letters)))
        return Spelling(tuple(Character(text, position, each) for text, position, _ in self.characters))

    def respelled(self, text: str) -> "Spelling":
        if text == self.text:
            return self
        return spell(text, self.characters[0].position, self.characters[-1].position, self.chance)


def spell(text: str, first: float, last: float, chance: float) -> Spelling:
    """`first` and `last` are the positions of its outer characters."""
    step = (last - first) / max(1, len(text) - 1)
    characters = tuple(Character(letter, first + step * index, 1) for index, letter in enumerate(text))
    return Spelling(characters).with_chance(chance)


def spaced(words: Iterable[Spelling]) -> tuple[Character, ...]:
    characters: list[Character] = []
    for word in words:
        if characters:
            characters.append(Character(" ", (characters[-1].position + word.characters[0].position) / 2, 1))
        characters += word.characters
    return tuple(characters)


@dataclass(frozen=True)
class Transcript:
    """Its words stand from left to right, in every script."""

    strip: Strip
    characters: tuple[Character, ...]
    model: str
    seen: float = 0.0  # Its `confidence` as it was first read, once its words have been weighed or mended.

    @cached_property
    def text(self) -> str:
        return "".join(character.text for character in self.characters).strip()

    @cached_property
    def words(self) -> list[Spelling]:
        runs = groupby(self.characters, key=lambda character: character.text.isspace())
        return [Spelling(tuple(run)) for is_space, run in runs if not is_space]

    @cached_property
    def confidence(self) -> float:
        """Of the average character."""
        scores = [character.confidence for character in self.characters if not character.text.isspace()]
        return sum(scores) / len(scores) if scores else 0.0

    @cached_property
    def letters(self) -> float:
        """The length of the text, comparable between scripts."""
        text = self.text
        return len(text) + (_LETTERS_A_WIDE_CHARACTER - 1) * len(WIDE.findall(text))

    @cached_property
    def is_formula(self) -> bool:
        text = self.text
        prose = sum(map(len, _PROSE_WORD.findall(text)))
        return bool(_RELATION.search(text)) and prose <= _MAX_FORMULA_PROSE * len(text)

    @cached_property
    def evidence(self) -> float:
        """Ranks readings of one strip. Confidence alone would favour a model that skips what it cannot read."""
        return self.letters * self.confidence**4

    @cached_property
    def pitch(self) -> float:
        """The room that each letter has, in heights of the strip."""
        return self.strip.length / self.strip.height / max(1, self.letters)

    @property
    def is_sparse(self) -> bool:
        return self.pitch > _MAX_PITCH

    def with_words(self, words: Iterable[Spelling]) -> "Transcript":
        return replace(self, characters=spaced(words), seen=self.seen or self.confidence)

    def extent(self, first: int, last: int) -> tuple[float, float]:
        """The fractions of the strip between which these words stand, from the middle of a space to another."""
        edges = [(word.characters[0].position, word.characters[-1].position) for word in self.words]
        start = (edges[first - 1][1] + edges[first][0]) / 2 if first else 0.0
        end = (edges[last][1] + edges[last + 1][0]) / 2 if last + 1 < len(edges) else 1.0
        return start, max(end, start + 1 / self.strip.length)


class Recogniser(Protocol):
    """Several threads may read with it at once."""

    name: str
    revision: str

    def read(self, pixels: Pixels, strips: Sequence[Strip]) -> list[Transcript]: ...

    def can_write(self, text: str) -> bool:
        """Whether its alphabet has all these letters."""
        ...

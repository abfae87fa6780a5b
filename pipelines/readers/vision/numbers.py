"""Finds the figures that a model has changed, by the words of a text layer or of OCR."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pipelines.model.page import Block
from pipelines.readers.vision.matching import Matching, ModelWord, PrintedWord

# Letters that either reader may give for a digit, as on a typewriter that had no 1.
_LOOKALIKE = re.compile(r"(?<![^\W\d])[OolI]+(?=\d)|(?<=\d)[OolI]+(?![^\W\d])")
_AS_DIGITS = str.maketrans("OolI", "0011")
_DECIMALS = re.compile(r"(?<=\d)[.,·](\d{1,2}|\d{4,})(?![.,·]?\d)")  # Three digits may as well be thousands.
_NEIGHBOURS = 3  # Words on either side, over which one reader may have spread a number.


class Change(NamedTuple):
    block: int
    said: str
    printed: str


def changed_numbers(blocks: Sequence[Block], matching: Matching) -> Iterator[Change]:
    texts = [
        [block.text[t.start : t.end] for t in tokens] for block, tokens in zip(blocks, matching.tokens, strict=True)
    ]
    printed = [word.text for word in matching.printed]
    times_said = Counter(_number(text) for words in texts for text in words)
    times_printed = Counter(map(_number, printed))
    for n, (block, tokens) in enumerate(zip(blocks, matching.tokens, strict=True)):
        for position, token in enumerate(tokens):
            said = _number(texts[n][position])
            place = _counterpart(block, tokens, position, matching) if token.key and said.digits else None
            if place is None or not matching.printed[place].sure:
                continue
            seen = _number(printed[place])
            # Numbers that both sides have, as often, are only in another order.
            unique = times_said[said] > times_printed[said] and times_printed[seen] > times_said[seen]
            if seen.digits and unique and _differ(said, _around(texts[n], position), seen, _around(printed, place)):
                yield Change(n, texts[n][position], printed[place])


class _Number(NamedTuple):
    digits: str
    decimals: str


def _number(word: str) -> _Number:
    if word.isalpha():
        return _Number("", "")
    word = _LOOKALIKE.sub(lambda letters: letters[0].translate(_AS_DIGITS), unicodedata.normalize("NFKC", word))
    return _Number("".join(str(int(sign)) for sign in word if sign.isdecimal()), "".join(_DECIMALS.findall(word)))


def _around(words: Sequence[str], position: int) -> str:
    """The digits of a word and its neighbours."""
    return "".join(_number(word).digits for word in words[max(0, position - _NEIGHBOURS) : position + _NEIGHBOURS + 1])


def _differ(said: _Number, around_said: str, seen: _Number, around_seen: str) -> bool:
    if said.digits == seen.digits:
        return said.decimals != seen.decimals
    # A footnote mark or a group of thousands may be joined to the number on one side only.
    return not (said.digits in around_seen and seen.digits in around_said)


def _counterpart(block: Block, tokens: Sequence[ModelWord], position: int, matching: Matching) -> int | None:
    """The printed number in a token's place, however unlike the two are."""
    if matches := tokens[position].matches:
        return next((place for place in matches if _has_digits(matching.printed[place])), None)
    inside = matching.inside(block.box)
    before = next((token for token in reversed(tokens[:position]) if token.key), None)
    after = next((token for token in tokens[position + 1 :] if token.key), None)
    beside = [before.matches[-1] + 1] if before and before.matches else []
    beside += [after.matches[0] - 1] if after and after.matches else []
    places = [place for place in beside if place in inside] if before or after else inside
    free = (place for place in places if not matching.printed[place].taken)
    return next((place for place in free if _has_digits(matching.printed[place])), None)


def _has_digits(word: PrintedWord) -> bool:
    return any(map(str.isdecimal, word.key))

"""The long s of print before about 1800, and of Fraktur. Recognisers take it for an f, and are sure of that."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product

import regex
from rapidfuzz.distance import Levenshtein

from pipelines.checks.lexicon import WORD, Lexicon
from pipelines.imaging.ink import Pixels
from pipelines.readers.ocr.recognition.transcript import Recogniser, Spelling, Transcript

_SUSPECT = regex.compile(r"f(?=[\p{Ll}-])")  # It never ends a word.
_MOST_IN_A_WORD = 4
_DECISIVE = 40  # One spelling is this many times as common as the other.
_COMMON = 1e-6
_UNLISTED = 1e-8
_MIN_WORDS = 3
_MIN_SHARE = 0.2  # Of the words that have an f.
_TRIED_WORDS = 12
_UNDECIDED = 0.6  # The chance of a word that neither the lexicon nor a second recogniser settles.


def has_long_s(
    lines: Sequence[Transcript], pixels: Pixels, lexicon: Lexicon, summon: Callable[[], Recogniser | None]
) -> bool:
    """`summon` gives a witness, a recogniser that knows the letter. It is needed where there is no lexicon."""
    places = list(_suspects(lines))
    if len(places) < _MIN_WORDS:
        return False
    if lexicon:
        words = {word for line, index in places for word in WORD.findall(line.words[index].text) if "f" in word[:-1]}
        changed = sum(_by_lexicon(word, lexicon) not in (word, None) for word in words)
        return changed >= max(_MIN_WORDS, _MIN_SHARE * len(words))
    if (witness := summon()) is None:
        return False
    tried = places[:: -(-len(places) // _TRIED_WORDS)]
    texts = [line.words[index].text for line, index in tried]
    changed = sum(
        _by_witness(text, seen) != text for text, seen in zip(texts, _ask(witness, pixels, tried), strict=True)
    )
    return changed >= max(_MIN_WORDS, _MIN_SHARE * len(tried))


def mend_long_s(line: Transcript, pixels: Pixels, lexicon: Lexicon, witness: Recogniser | None) -> Transcript:
    words = list(line.words)
    for _, index in _suspects([line]):
        word = words[index]
        settled = [_by_lexicon(part, lexicon) for part in WORD.findall(word.text)]
        if all(settled) and not word.text.endswith("-"):
            parts = iter(settled)
            words[index] = word.respelled(WORD.sub(lambda _: next(parts) or "", word.text))  # noqa: B023
        elif witness is None:
            words[index] = word.with_chance(min(word.chance, _UNDECIDED))
        elif witness.name != line.model:
            words[index] = _witnessed(word, *_ask(witness, pixels, [(line, index)]))
    return line.with_words(words)


def without_long_s(word: Spelling, lexicon: Lexicon) -> Spelling:
    """As far as the lexicon alone can tell."""
    return word.respelled(WORD.sub(lambda part: _by_lexicon(part[0], lexicon) or part[0], word.text))


def _suspects(lines: Sequence[Transcript]) -> Iterator[tuple[Transcript, int]]:
    return ((line, index) for line in lines for index, word in enumerate(line.words) if _SUSPECT.search(word.text))


def _by_lexicon(word: str, lexicon: Lexicon) -> str | None:
    """None if no spelling is far ahead of the others."""
    first, *rest = _SUSPECT.split(word)
    if not rest:
        return word
    if len(rest) > _MOST_IN_A_WORD:
        return None
    spellings = [first + "".join(map(str.__add__, letters, rest)) for letters in product("fs", repeat=len(rest))]
    (most, best), (next_most, _), *_ = sorted(((lexicon.frequency(one), one) for one in spellings), reverse=True)
    is_alone = most > 0 and next_most == 0 and len(word) > 5
    return best if is_alone or (most >= _COMMON and most >= _DECISIVE * max(next_most, _UNLISTED)) else None


def _ask(witness: Recogniser, pixels: Pixels, places: Sequence[tuple[Transcript, int]]) -> list[str]:
    strips = [line.strip.part(*line.extent(index, index)) for line, index in places]
    return [line.text for line in witness.read(pixels, strips)]


def _witnessed(word: Spelling, seen: str) -> Spelling:
    mended = word.respelled(_by_witness(word.text, seen))
    is_settled = Levenshtein.normalized_distance(mended.text, seen) < 0.5
    return mended if is_settled else mended.with_chance(min(mended.chance, _UNDECIDED))


def _by_witness(text: str, seen: str) -> str:
    """An f becomes an s where the witness has one, and nothing else changes."""
    letters = list(text)
    for block in Levenshtein.editops(text.replace("f", "s"), seen.replace("f", "s")).as_matching_blocks():
        for at in range(block.a, block.a + block.size):
            if _SUSPECT.match(text, at):
                letters[at] = seen[at - block.a + block.b]
    return "".join(letters)

"""Letters that a model lacks or overuses, put right by the rules of the page's own spelling."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence

import regex

from pipelines.checks.lexicon import Lexicon
from pipelines.readers.ocr.recognition.transcript import IDEOGRAPH, Spelling, Transcript

_GREEK = regex.compile(r"\p{Greek}")
_POLYTONIC = regex.compile(r"[\u1f00-\u1fff]")
_POLYTONIC_MARKS = str.maketrans({"\u0300": "\u0301", "\u0342": "\u0301", "\u0313": "", "\u0314": "", "\u0345": ""})
_MIN_POLYTONIC = 0.2  # Of the words. Polytonic Greek has its marks on more than half.

_CYRILLIC = regex.compile(r"\p{Cyrillic}")
_FINAL_HARD_SIGN = regex.compile(r"\p{Cyrillic}[ъЪ](?!\p{L})")
_MIN_OLD_RUSSIAN = 0.1  # Of the words. Until 1918 every word that ends in a hard consonant had the sign.
_DOTTED_I = regex.compile(r"[ії]")  # Bulgarian had the final sign too, but not this.
_TALL_SIGN = regex.compile(r"(?<=\p{Ll})[ЪЬ]|(?<=^\p{Lu})[ЪЬ](?=\p{Ll})")
_YAT = regex.compile(
    r"(?<=\p{L})ъ(?=[\p{Ll}--[еюяё]])", regex.V1
)  # No model has ѣ, and the hard sign never stands there.

_MAX_STRAY_IDEOGRAPHS = 0.002  # Of the letters.
_LOOKALIKES = str.maketrans("一。，、：；（）？！十", "–.,,:;()?!†")

_J_FOR_I = regex.compile(r"\bJ(?=[bcdfghlmnprstz])")  # Fraktur has one capital for both.


class Orthography:
    def __init__(self, lines: Sequence[Transcript], lexicon: Lexicon) -> None:
        self._rules = list(_rules([word.text for line in lines for word in line.words], lexicon))

    def mend(self, word: Spelling) -> Spelling:
        text = word.text
        for rule in self._rules:
            text = rule(text)
        return word.respelled(text)


def _rules(words: Sequence[str], lexicon: Lexicon) -> Iterator[Callable[[str], str]]:
    text = "".join(words).translate(_LOOKALIKES)
    if len(IDEOGRAPH.findall(text)) < _MAX_STRAY_IDEOGRAPHS * sum(map(str.isalpha, text)):
        yield lambda word: word.translate(_LOOKALIKES)
    greek = list(filter(_GREEK.search, words))
    if _count(_POLYTONIC, greek) < _MIN_POLYTONIC * len(greek):
        yield _monotonic
    cyrillic = list(filter(_CYRILLIC.search, words))
    if _count(_FINAL_HARD_SIGN, cyrillic) > _MIN_OLD_RUSSIAN * len(cyrillic) and _count(_DOTTED_I, cyrillic):
        yield _old_russian
    if lexicon:
        yield lambda word: _with_i(word, lexicon)


def _count(pattern: regex.Pattern[str], words: Sequence[str]) -> int:
    return sum(bool(pattern.search(word)) for word in words)


def _monotonic(word: str) -> str:
    if not _POLYTONIC.search(word):
        return word
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", word).translate(_POLYTONIC_MARKS)) or word


def _old_russian(word: str) -> str:
    return _YAT.sub("ѣ", _TALL_SIGN.sub(lambda sign: sign[0].lower(), word))


def _with_i(word: str, lexicon: Lexicon) -> str:
    if not _J_FOR_I.search(word):
        return word
    other = _J_FOR_I.sub("I", word)
    bare, other_bare = (regex.sub(r"\P{L}", "", text) for text in (word, other))
    return other if lexicon.has(other_bare) and not lexicon.has(bare) else word

"""The words of a page's languages, with how often each is used. They come with the wordfreq package."""

import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache

import regex

WORD = regex.compile(r"[\p{L}\p{M}]+")

_RAREST = 3e-8  # Below this, the lists are mostly slips of typing and of OCR.
_SLIP = 1e-6  # Short strings above that are abbreviations and noise, and almost any misreading gives one.
_SHORT = 4
_UNSPACED = ("ja", "ko", "zh")  # Their lists are of morphemes, which a page does not show.
_LISTS = {"no": "nb", "nn": "nb", "bs": "sh", "hr": "sh", "tl": "fil"}
_VOWEL_POINTS = regex.compile(r"[\u0591-\u05c7\u0640\u064b-\u065f\u0670]")
_KEPT_LISTS = 4  # A large one takes some 20 MB.


class Lexicon:
    """It is false if none of the languages has a list."""

    def __init__(self, languages: Sequence[str]) -> None:
        names = (_LISTS.get(code, code) for code in languages if code not in _UNSPACED)
        self._lists = [_frequencies(name) for name in names if name in _list_files()]

    def __bool__(self) -> bool:
        return bool(self._lists)

    def frequency(self, word: str) -> float:
        """The share of all words in use that are this one."""
        key = _VOWEL_POINTS.sub("", unicodedata.normalize("NFC", word).casefold())
        return max((frequencies.get(key, 0.0) for frequencies in self._lists), default=0.0)

    def has(self, word: str) -> bool:
        """No language has a word whose case changes as in "tHe"."""
        if not (word[1:].islower() or word.isupper() or word.lower() == word.upper() or len(word) == 1):
            return False
        return self.frequency(word) >= (_SLIP if len(word) <= _SHORT else _RAREST)


@cache
def _list_files() -> dict[str, str]:
    from wordfreq import available_languages  # Slow to import.

    return dict(available_languages("best"))


@lru_cache(maxsize=_KEPT_LISTS)
def _frequencies(name: str) -> dict[str, float]:
    """Not wordfreq's own dictionary, which has the rarest words too and is never freed."""
    from wordfreq import cB_to_freq, read_cBpack

    bands = ((cB_to_freq(-index), words) for index, words in enumerate(read_cBpack(_list_files()[name])))
    return {word: frequency for frequency, words in bands if frequency >= _RAREST for word in words}

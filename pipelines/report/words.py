"""What counts as a word, and as a wrong one, where a reading is compared with the true text."""

import re
import unicodedata
from typing import NamedTuple

import regex
from rapidfuzz.distance import Levenshtein

from pipelines.layout.writing import UNSPACED

_LINE_END_HYPHEN = re.compile(r"-\n(?<=\w-\n)(?=\w)")
# In a script without spaces, each letter is one. Marks, such as the vowels of Devanagari, belong to their word.
_WORD = regex.compile(
    rf"[[\p{{L}}\p{{N}}]--{UNSPACED.pattern}][[\p{{L}}\p{{M}}\p{{N}}]--{UNSPACED.pattern}]*|[\p{{L}}\p{{N}}]\p{{M}}*",
    regex.V1,
)


class WordCounts(NamedTuple):
    right: int
    wrong: int  # Misread, left out, or added.

    @property
    def total(self) -> int:
        return self.right + self.wrong


def words_of(text: str) -> list[str]:
    """Without case, punctuation and line-end hyphens."""
    return _WORD.findall(unicodedata.normalize("NFKC", _LINE_END_HYPHEN.sub("", text)).casefold())


def compared(truth: str, reading: str) -> WordCounts:
    """By the fewest edits of whole words, so a passage that is out of order is wrong too.

    They are counted against the longer text, so that words made up on a blank page have a place.
    """
    true_words, read_words = words_of(truth), words_of(reading)
    wrong = Levenshtein.distance(true_words, read_words)
    return WordCounts(max(len(true_words), len(read_words)) - wrong, wrong)

"""The sentences and table rows of a passage, which are what can be quoted."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import regex

from pipelines.search.index.passages import Passage
from pipelines.search.index.terms import telling_stems

MOST_QUOTES = 3

# Not after an initial, or after a short abbreviation such as "Mr." or "No.".
_SENTENCE_END = regex.compile(
    r"""(?<=[.!?]["”’»)]*)(?<!\b\p{Lu}\p{Ll}?\.)\s+(?=[^\s\p{Ll}\d])|(?<=[。！？؟।]」?)(?!」)"""
)


class Quote(NamedTuple):
    passage: Passage
    text: str

    @property
    def is_row(self) -> bool:
        return "\t" in self.text


def sentences_in(text: str) -> list[str]:
    return _SENTENCE_END.split(text)


def quotes_in(passage: Passage) -> list[Quote]:
    lines = passage.chunk.text.split("\n")
    parts = (part.strip() for line in lines for part in ([line] if "\t" in line.strip() else sentences_in(line)))
    return [Quote(passage, part) for part in dict.fromkeys(parts) if part]


def overlaps(text: str, quotes: Sequence[Quote]) -> list[float]:
    """How much of `text` each quote repeats. A word counts for less the more of them repeat it."""
    wanted = {language: telling_stems(text, language) for language in {q.passage.chunk.language for q in quotes}}
    shared = [wanted[q.passage.chunk.language] & telling_stems(q.text, q.passage.chunk.language) for q in quotes]
    counts = Counter(term for terms in shared for term in terms)
    return [math.fsum(math.log(1 + len(quotes) / counts[term]) for term in terms) for terms in shared]

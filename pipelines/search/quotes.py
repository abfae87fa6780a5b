"""Answers by quotation: the sentences and table rows that cover most of a question."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from pipelines.search.keywords import Passage
from pipelines.search.terms import terms_of

# A passage with a smaller share of the question's terms is no evidence.
LEAST_SHARE = 0.4
# Further quotes are shown if they are nearly as good as the best.
RUNNER_UP_SHARE = 0.85
MOST_QUOTES = 3

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[^\sa-z0-9])|(?<=[。！？])")


class Quote(NamedTuple):
    passage: Passage
    text: str


def best_quotes(question: str, passages: Sequence[Passage]) -> list[Quote]:
    """`passages` come best first."""
    asked = set(terms_of(question))
    quotes = [
        Quote(passage, text)
        for passage in passages
        if asked and len(asked & set(terms_of(passage.chunk.text))) >= LEAST_SHARE * len(asked)
        for text in _sentences(passage.chunk.text)
    ]
    matches = [asked & set(terms_of(quote.text)) for quote in quotes]
    frequency = Counter(term for match in matches for term in match)

    def score(quote: Quote, match: set[str]) -> float:
        rarity = sum(math.log(1 + len(quotes) / frequency[term]) for term in match)
        # A heading names the subject and seldom holds the answer.
        return (
            rarity * (0.5 if quote.text == quote.passage.chunk.section else 1) * 0.95 ** passages.index(quote.passage)
        )

    scored = sorted(zip(map(score, quotes, matches), quotes, strict=True), key=lambda pair: -pair[0])
    return [quote for value, quote in scored if value >= RUNNER_UP_SHARE * scored[0][0] > 0][:MOST_QUOTES]


def _sentences(text: str) -> list[str]:
    parts = (part for line in text.split("\n") for part in ([line] if "\t" in line else _SENTENCE_END.split(line)))
    return list(dict.fromkeys(part.strip() for part in parts if part.strip()))

"""Answers by quotation: the sentences and table rows that say most about a question."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import regex

from pipelines.search.index.passages import Passage
from pipelines.search.index.terms import telling_stems
from pipelines.search.ranking import Ranked, scaled

CANDIDATES = 12  # Sentences that the reranker reads.
RUNNER_UP_SHARE = 0.9  # Further quotes are shown if they are nearly as good as the best.
MOST_QUOTES = 3
MOST_HEADER_ROWS = 3

# Not after an initial, or after a short abbreviation such as "Mr." or "No.".
_SENTENCE_END = regex.compile(
    r"""(?<=[.!?]["”’»)]*)(?<!\b\p{Lu}\p{Ll}?\.)\s+(?=[^\s\p{Ll}\d])|(?<=[。！？؟।]」?)(?!」)"""
)

# For each text, the log odds that it answers the question. None if there is no reranker.
Judge = Callable[[str, Sequence[str]], list[float] | None]


class Quote(NamedTuple):
    passage: Passage
    text: str


def best_quotes(question: str, ranked: Sequence[Ranked], judge: Judge) -> list[Quote]:
    """A table's row comes after its header, without which it means little."""
    prior = {quote: one.score for one in ranked for quote in quotes_in(one.passage)}
    titles = {
        quote for quote in prior if quote.text in quote.passage.chunk.section.split("\n") or quote in _header(quote)
    }
    # A title names the subject, and seldom holds the answer.
    quotes = [quote for quote in prior if quote not in titles] or list(prior)
    by_words = scaled(dict(zip(quotes, overlaps(question, [*map(_in_context, quotes)]), strict=True)), 0.0)
    scores = {quote: prior[quote] + by_words[quote] for quote in quotes}
    quotes = sorted(quotes, key=lambda quote: -scores[quote])[:CANDIDATES]
    if logits := judge(question, [_in_context(quote).text for quote in quotes]):
        for quote, vote in scaled(dict(zip(quotes, logits, strict=True))).items():
            scores[quote] += vote
        quotes.sort(key=lambda quote: -scores[quote])
    best = [quote for quote in quotes[:MOST_QUOTES] if scores[quote] >= RUNNER_UP_SHARE * scores[quotes[0]]]
    return list(dict.fromkeys(part for quote in best for part in (*_header(quote), quote)))


def quotes_in(passage: Passage) -> list[Quote]:
    lines = passage.chunk.text.split("\n")
    parts = (part.strip() for line in lines for part in ([line] if "\t" in line.strip() else _SENTENCE_END.split(line)))
    return [Quote(passage, part) for part in dict.fromkeys(parts) if part]


def overlaps(text: str, quotes: Sequence[Quote]) -> list[float]:
    """How much of `text` each quote repeats. A word counts for less the more of them repeat it."""
    wanted = {language: telling_stems(text, language) for language in {q.passage.chunk.language for q in quotes}}
    shared = [wanted[q.passage.chunk.language] & telling_stems(q.text, q.passage.chunk.language) for q in quotes]
    counts = Counter(term for terms in shared for term in terms)
    return [math.fsum(math.log(1 + len(quotes) / counts[term]) for term in terms) for terms in shared]


def _header(quote: Quote) -> list[Quote]:
    """Of a table's row. A header goes on while its rows leave the first column empty."""
    rows = [line for line in quote.passage.chunk.text.split("\n") if "\t" in line and line.strip()]
    if len(rows) < 2 or quote.text not in (row.strip() for row in rows):
        return []
    count = next((n for n, row in enumerate(rows[:MOST_HEADER_ROWS]) if not row.startswith("\t")), MOST_HEADER_ROWS)
    return [Quote(quote.passage, row.strip()) for row in rows[: max(count, 1)]]


def _in_context(quote: Quote) -> Quote:
    lines = [quote.passage.chunk.section, *(row.text for row in _header(quote)), quote.text]
    return Quote(quote.passage, "\n".join(filter(None, lines)))

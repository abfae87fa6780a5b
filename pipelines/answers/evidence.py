"""Whether the best passages are evidence at all. A search always has a best passage, however poor."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pipelines.answers.candidates import Candidate
from pipelines.search.chunks import searchable_text
from pipelines.search.index.terms import DEFAULT_LANGUAGE, is_stopword, telling_stems
from pipelines.search.names import ANY_YEAR, Name, names_in, owners_in
from pipelines.search.query import parse_query
from pipelines.search.ranking import Ranked
from pipelines.search.reranker import is_english
from pipelines.search.retrieval import Strand

LEAST_LOGIT = math.log(1 / 100)  # Odds of one in a hundred. Rerankers are sceptical of tables and long questions.
LEAST_SHARE = 0.5  # Of the question's words.

# Of some words, those that a document does not have on some pages. With no pages, anywhere.
Lacking = Callable[[Sequence[str], str, Sequence[int]], set[str]]


class Signs(NamedTuple):
    """What speaks for and against a quoted answer."""

    score: float  # Of its passage in the search.
    passage_logit: float
    quote_logit: float
    margin: float  # The reader's.
    lacking_words: float  # Of the question's, those that the document does not have.
    lacking_figures: float
    other_years: float  # Those that the question names, and the passage does not.


# The terms of the log odds that a quoted answer cites a page that answers. docs/benchmarks.md has the method.
_WEIGHTS, _BIAS = Signs(3.34, 0.05, 0.1, 0.04, -0.27, -1.37, -0.87), -2.14
LEAST_CHANCE = 0.47
_MOST_MARGIN, _MOST_COUNT = 8, 2  # More says no more.


def is_evidence(question: str, ranked: Sequence[Ranked]) -> bool:
    """Either sign is enough: a reranker knows some subjects only, and words miss a paraphrase."""
    return any(
        one.is_named or (one.logit is not None and one.logit >= LEAST_LOGIT) or _share(question, one) >= LEAST_SHARE
        for one in ranked
    )


def missing_name(strand: Strand, lacking: Lacking) -> Name | None:
    """One that the question asks about, and of which the best passage's document does not speak."""
    doc_id, chunk = strand.ranked[0].passage
    if not is_english(strand.question):  # German has a capital on every noun.
        return None
    names = [name for name in names_in(strand.question) if name.is_sure and not name.text.isupper()]
    if (chunk.language or DEFAULT_LANGUAGE) != "en":  # Places and peoples have other names there.
        names = [name for name in names if name.is_possessive]
    absent = lacking([word for name in names for word in name.words], doc_id, ()) if names else set()
    return next((name for name in names if absent.issuperset(name.words)), None)


def about_owner(strand: Strand, lacking: Lacking) -> tuple[Strand, Name | None]:
    """Keeps the passages that may speak of the question's owner. A report that names a rival once is not about it."""
    owners = [one for one in owners_in(strand.question) if set(one.words).isdisjoint(strand.own)]
    if not owners or not is_english(strand.question):
        return strand, None
    words = owners[0].words
    pages = {(doc_id, chunk.page) for doc_id, chunk in (one.passage for one in strand.ranked)}
    silent = {(doc_id, page) for doc_id, page in pages if lacking(words, doc_id, (1, page - 1, page)) >= set(words)}
    kept = [one for one in strand.ranked if (one.passage.doc_id, one.passage.chunk.page) not in silent]
    return strand._replace(ranked=kept), owners[0]


def signs_of(question: str, best: Candidate, margin: float | None, lacking: Lacking) -> Signs:
    doc_id, chunk = best.quote.passage
    language = chunk.language or DEFAULT_LANGUAGE
    words = [word for word in dict.fromkeys(parse_query(question).words) if not is_stopword(word, language)]
    score = best.found.score
    if language != "en" or not is_english(question):  # Then the question's words may be of another language.
        words = [word for word in words if not word.isalpha()]
        if best.found.logit is not None:  # Keywords, which are half of the score, may have had no say.
            score = max(score, _chance(best.found.logit))
    absent = set() if best.found.is_named else lacking(words, doc_id, ())
    return Signs(
        score,
        best.found.logit or 0.0,
        best.logit or 0.0,
        max(-_MOST_MARGIN, min(margin or 0.0, _MOST_MARGIN)),
        min(_MOST_COUNT, sum(word.isalpha() for word in absent)),
        min(_MOST_COUNT, sum(not word.isalpha() for word in absent)),
        min(_MOST_COUNT, sum(bool(ANY_YEAR.fullmatch(word)) and word not in _whole(best.found) for word in words)),
    )


def is_of_other_year(question: str, candidates: Sequence[Candidate], lacking: Lacking) -> bool:
    """The passages give years, and the best one's document has none of those that the question names."""
    years = [word for word in parse_query(question).words if ANY_YEAR.fullmatch(word)]
    is_dated = bool(years) and any(ANY_YEAR.search(_whole(one.found)) for one in candidates)
    return is_dated and lacking(years, candidates[0].quote.passage.doc_id, ()) >= set(years)


def chance_of(signs: Signs) -> float:
    return _chance(_BIAS + sum(weight * sign for weight, sign in zip(_WEIGHTS, signs, strict=True)))


def _chance(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))


def _whole(ranked: Ranked) -> str:
    return searchable_text(ranked.passage.chunk)


def _share(question: str, ranked: Ranked) -> float:
    language = ranked.passage.chunk.language
    asked = telling_stems(question, language)
    return len(asked & telling_stems(_whole(ranked), language)) / max(len(asked), 1)

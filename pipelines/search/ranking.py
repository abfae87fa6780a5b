"""Weighs what keyword search, vector search and the reranker each say about a passage."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

from pipelines.search.filters import Where
from pipelines.search.index.passage_index import PassageIndex
from pipelines.search.index.passages import Passage, Place
from pipelines.search.query import Query
from pipelines.store.tables.faiss_index import Vectors

DEPTH = 50  # Of each first search.
# The reranker has one vote, like each of the three first searches.
RERANKER_SHARE = 1 / 4
NAMED_PAGE_SHARE = 1 / 2

Key = TypeVar("Key")


class Ranked(NamedTuple):
    passage: Passage
    score: float  # From 0 to 1, which is first place by every measure. It compares passages of one search only.
    logit: float | None = None  # The reranker's, if it read the passage.
    is_named: bool = False  # The question names its page.


def retrieve(
    index: PassageIndex, query: Query, vector: Vectors | None, where: Where, top: int, named_pages: Sequence[int] = ()
) -> list[Ranked]:
    """Best first. Scores are added rather than ranks, so that a clear winner of one search counts for more."""
    depth = max(DEPTH, top)
    keywords = index.keywords.search(query, where, depth)
    cosines = {} if vector is None else index.nearest.search(vector, where, depth)
    by_chunk, by_page = (_scaled_bm25(scores, depth) for scores in (keywords.chunks, keywords.pages))
    by_vector = scaled(cosines)
    named = dict.fromkeys(index.keywords.on_pages(query, where, named_pages) if named_pages else ())

    def score(place: Place) -> float:
        votes = [by_chunk.get(place, 0.0), by_page.get((place.doc_id, place.page), 0.0)]
        if cosines and index.is_embedded(place.doc_id, place.page):  # A page loses nothing by waiting for its vectors.
            votes.append(by_vector.get(place, 0.0))
        mean = sum(votes) / len(votes)
        return mean + NAMED_PAGE_SHARE * ((place in named) - mean) if named else mean

    places = {*by_chunk, *by_vector, *named}
    if keywords.required is not None:
        places = {place for place in places if place[:2] in keywords.required}
    if query.excluded:
        allowed = index.keywords.allowed(query, {place[:2] for place in places})
        places = {place for place in places if place[:2] in allowed}
    best = sorted(places, key=lambda place: (-score(place), place))[:top]
    return [
        Ranked(passage, score(place), None, place in named) for place, passage in index.keywords.passages(best).items()
    ]


def reranked(ranked: Sequence[Ranked], logits: Sequence[float]) -> list[Ranked]:
    """`logits` are for the first few of `ranked`."""
    votes, known = scaled(dict(enumerate(logits))), dict(enumerate(logits))
    mixed = (
        one._replace(score=one.score + RERANKER_SHARE * (votes.get(n, 0.0) - one.score), logit=known.get(n))
        for n, one in enumerate(ranked)
    )
    return sorted(mixed, key=lambda one: -one.score)


def scaled(scores: Mapping[Key, float], least: float | None = None) -> dict[Key, float]:
    """From 0 for the least to 1 for the best."""
    most = max(scores.values(), default=0.0)
    least = min(scores.values(), default=0.0) if least is None else least
    return {key: (score - least) / (most - least) if most > least else 1.0 for key, score in scores.items()}


def _scaled_bm25(scores: Mapping[Key, float], depth: int) -> dict[Key, float]:
    return scaled(scores, None if len(scores) >= depth else 0.0)  # Whatever a short list leaves out scored nothing.

"""Finds the documents that a question is about, and then the passages in them and in the rest."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from msgspec.structs import replace

from pipelines.search.filters import Where
from pipelines.search.index.passage_index import PassageIndex
from pipelines.search.index.passages import Passage, Place
from pipelines.search.query import Query, parse_query
from pipelines.search.ranking import Ranked, retrieve
from pipelines.search.subjects import NAMED_SHARE, Subject, find_subjects, own_names
from pipelines.store.tables.faiss_index import Vectors

_COMPARISON = re.compile(
    r"\b(?:(?:the )?(?:high|low|larg|small|great|bigg|bett)e(?:r|st)|more|less|fewer|compared? (?:to|with)|compare"
    r"|versus|vs|than|between|both|each|either|respectively)\b\.?",
    re.IGNORECASE,
)
_LOOSE_LINK = re.compile(r"(?:,|\b(?:and|or)\b)\s*(?=[,?.]|$|(?:and|or|in|for|of)\b)")


class Strand(NamedTuple):
    """A question, or as much of it as is about one of its several subjects."""

    question: str
    ranked: list[Ranked]
    subject: str | None = None
    own: tuple[str, ...] = ()  # Its words that only name the documents.


def retrieve_strands(
    index: PassageIndex, query: Query, vector: Vectors | None, where: Where, top: int, named_pages: Sequence[int]
) -> list[Strand]:
    is_one_document = where.doc_ids is not None and len(where.doc_ids) == 1
    subjects = [] if is_one_document else find_subjects(index.keywords, query, where)
    own = own_names(index.keywords, query, where) if is_one_document else ()
    query = query.without(own)
    if len(subjects) > 1 and all(max(one.shares.values()) == NAMED_SHARE for one in subjects):
        questions = [_about(one, subjects, query.text) for one in subjects]
        strands = [
            Strand(text, _within(one, index, parse_query(text), vector, where, top), one.name, one.words)
            for text, one in zip(questions, subjects, strict=True)
        ]
    else:
        found = [one for subject in subjects for one in _within(subject, index, query, vector, where, top)]
        share = max((share for subject in subjects for share in subject.shares.values()), default=0)
        if not any(subject.is_named for subject in subjects) or share < NAMED_SHARE or len(found) < top:
            others = retrieve(index, query, vector, where, top, named_pages)
            found += [one._replace(score=(1 - share) * one.score) for one in others]
        best: dict[Passage, Ranked] = {}
        for one in sorted(found, key=lambda one: -one.score):
            best.setdefault(one.passage, one)
        own += tuple(word for subject in subjects for word in subject.words)
        strands = [Strand(query.text, list(best.values())[:top], None, own)]
    return [strand._replace(ranked=[_with_section(index, one) for one in strand.ranked]) for strand in strands]


def interleaved(strands: Sequence[Strand]) -> list[Ranked]:
    """Each subject's best, then each one's next."""
    return [one for rank in zip_longest(*(strand.ranked for strand in strands)) for one in rank if one]


def _within(
    subject: Subject, index: PassageIndex, query: Query, vector: Vectors | None, where: Where, top: int
) -> list[Ranked]:
    """A document's name says nothing about which of its pages is meant."""
    where = where._replace(doc_ids=frozenset(subject.shares))
    named_pages = [page for page in query.pages if page > 0] if len(subject.shares) == 1 else []
    found = retrieve(index, query.without(subject.words), vector, where, top, named_pages)
    if not found and not query.phrases:  # Only its record matches, and it has no vectors yet.
        found = retrieve(index, query, None, where, top, [1])
    most = max(subject.shares.values())
    return [one._replace(score=subject.shares[one.passage.doc_id] + (1 - most) * one.score) for one in found]


def _about(subject: Subject, subjects: Sequence[Subject], question: str) -> str:
    for other in subjects:
        if other is not subject:
            name = rf"{re.escape(other.name)}(?:['’]s?)?"
            question = re.sub(rf"\b(?:and|or) {name}|{name}(?:,? (?:and|or)\b)?", "", question)
    return " ".join(_LOOSE_LINK.sub(" ", _COMPARISON.sub("", question)).split()).replace(" ?", "?")


def _with_section(index: PassageIndex, ranked: Ranked) -> Ranked:
    """A page is cut into passages by itself, so one above its page's first heading has not yet met its own."""
    doc_id, chunk = ranked.passage
    if chunk.section or not (section := index.keywords.section_before(Place(doc_id, chunk.page, 0))):
        return ranked
    return ranked._replace(passage=Passage(doc_id, replace(chunk, section=section)))

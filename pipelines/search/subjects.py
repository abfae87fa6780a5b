"""Which documents a question is about, from the names in it and from what the documents are called."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from pipelines.search.filters import Where
from pipelines.search.index.keywords import KeywordIndex
from pipelines.search.index.terms import is_stopword
from pipelines.search.names import Name, names_in
from pipelines.search.query import Query

MOST_SUBJECTS = 4
MOST_DOCUMENTS = 200  # A name that more of them bear singles out none.
SEARCHED_DOCUMENTS = 12

# The share of a passage's score that comes from being in such a document.
NAMED_SHARE = 0.45
OPENING_SHARE = 0.3  # The name is on its first page.
HINTED_SHARE = 0.15  # A plain word of the question is in its catalogue record.


class Subject(NamedTuple):
    name: str
    words: tuple[str, ...]
    shares: dict[str, float]  # By document.
    is_named: bool  # By a proper name, and not by a hint.


def find_subjects(keywords: KeywordIndex, query: Query, where: Where) -> list[Subject]:
    """No two have a document in common."""
    among = len(where.doc_ids) if where.doc_ids is not None else keywords.document_count
    most = min(MOST_DOCUMENTS, max(1, among // 2))
    found = [one for name in names_in(query.text) if (one := _named(keywords, name, where, most))]
    found = [one for one in found if max(one.shares.values()) == NAMED_SHARE] or found
    subjects: list[Subject] = []
    for subject in found or islice(_hinted(keywords, query, where, most), 1):
        if not (same := next((one for one in subjects if one.shares.keys() & subject.shares.keys()), None)):
            subjects.append(subject)
            continue
        shared = {doc_id: share for doc_id, share in same.shares.items() if doc_id in subject.shares}
        subjects[subjects.index(same)] = same._replace(words=same.words + subject.words, shares=shared)
    return [_narrowed(keywords, subject, query) for subject in subjects[:MOST_SUBJECTS]]


def own_names(keywords: KeywordIndex, query: Query, where: Where) -> tuple[str, ...]:
    """The words by which a question about one document calls that document."""
    found = (_named(keywords, name, where, 1) for name in names_in(query.text))
    return tuple(word for one in found if one and NAMED_SHARE in one.shares.values() for word in one.words)


def _named(keywords: KeywordIndex, name: Name, where: Where, most: int) -> Subject | None:
    """A file is often called by the start of a name, as in costco_2021.pdf, or by all of it run together."""
    for count in range(len(name.words), 0, -1):
        if 0 < len(doc_ids := keywords.called(name.words[:count], where, most + 1)) <= most:
            is_whole = count == len(name.words) or not keywords.opening_with(name.words, where, 1)
            opening = doc_ids if is_whole else set(doc_ids) & set(keywords.opening_with(name.words, where, most))
            if opening:
                return Subject(name.text, name.words, dict.fromkeys(opening, NAMED_SHARE), True)
    if name.is_sure and 0 < len(doc_ids := keywords.opening_with(name.words, where, most + 1)) <= most:
        return Subject(name.text, name.words, dict.fromkeys(doc_ids, OPENING_SHARE), True)
    return None


def _hinted(keywords: KeywordIndex, query: Query, where: Where, most: int) -> Iterator[Subject]:
    """For a question without capitals, or one that gives an identifier. The rarest word comes first."""
    words = [word for word in dict.fromkeys(query.words) if not is_stopword(word, "en")]
    if 0 < len(doc_ids := keywords.described_by(query, where, most + 1)) <= most:
        yield Subject(query.text, (), dict.fromkeys(doc_ids, NAMED_SHARE), False)
    spellings: Sequence[tuple[str, ...]] = [*pairwise(words), *((word,) for word in words)]
    found = [(keywords.called(one, where, most + 1), one) for one in spellings if "".join(one).isalpha()]
    for doc_ids, one in sorted(found, key=lambda pair: len(pair[0])):
        if 0 < len(doc_ids) <= most:
            yield Subject(" ".join(one), (), dict.fromkeys(doc_ids, HINTED_SHARE), False)


def _narrowed(keywords: KeywordIndex, subject: Subject, query: Query) -> Subject:
    """Of a firm's reports, the one whose record also has the question's year counts for most."""
    if len(subject.shares) == 1:
        return subject
    scores = keywords.description_scores(query, frozenset(subject.shares), SEARCHED_DOCUMENTS)
    best = max(scores.values(), default=0.0)
    weights = {doc_id: (1 + score / best) / 2 if best else 1 for doc_id, score in scores.items()}
    if len(subject.shares) > SEARCHED_DOCUMENTS and min(weights.values(), default=1) == 1:
        return subject  # Nothing tells them apart.
    return subject._replace(shares={doc_id: subject.shares[doc_id] * weight for doc_id, weight in weights.items()})

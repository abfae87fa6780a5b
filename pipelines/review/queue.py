"""The pages that a person should look at: the worst first, or those of the random sample."""

import heapq
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import Struct

from cluster.settings import Lane
from pipelines.model.reading import Reading
from pipelines.review.sample import Draw, sampled_pages, stored_draws
from pipelines.storage.errors import OutdatedError
from pipelines.store.state import DocumentState
from pipelines.store.tables.rows import reading_id

if TYPE_CHECKING:
    from pipelines.corpus import Corpus

EXCERPT_CHARACTERS = 200


class Case(Struct, frozen=True):
    doc_id: str
    document: str
    page: int
    reading: str
    failed: bool
    lane: Lane | None
    due: Lane | None  # A lane that is still to read it.
    confidence: float
    reasons: tuple[str, ...]  # Its error, or the doubts about it.
    excerpt: str


class Queue(Struct, frozen=True):
    pages: list[Case]
    total: int
    below: float


class SampleQueue(Struct, frozen=True):
    pages: list[Case]  # Those that are still to be checked, in the sample's order.
    total: int
    checked: int
    draw: Draw | None


def review_queue(corpus: "Corpus", below: float, offset: int, limit: int) -> Queue:
    """Failed pages, then the least confident. Those that a lane may yet put right come last."""
    documents = corpus.catalogue_view.current_documents()
    ranks = [
        (page.due is not None, page.status != "failed", page.confidence, position, number)
        for position, document in enumerate(documents)
        for number, page in enumerate(document.pages, 1)
        if (page.confidence < below and page.status == "read") or page.status == "failed"
    ]
    shown = heapq.nsmallest(offset + limit, ranks)[offset:]
    places = [(documents[position].doc_id, number) for *_, position, number in shown]
    return Queue(_cases(corpus, places), len(ranks), below)


def sample_queue(corpus: "Corpus", offset: int, limit: int) -> SampleQueue:
    draws = stored_draws(corpus.catalogue_view.storage)
    if not draws:
        return SampleQueue([], 0, 0, None)
    sample = sampled_pages(corpus.catalogue_view.current_documents(), draws[-1])
    places = [(one.doc_id, one.page) for one in sample if not one.state.corrected]
    cases = _cases(corpus, places[offset : offset + limit])
    return SampleQueue(cases, len(places), len(sample) - len(places), draws[-1])


def _cases(corpus: "Corpus", places: list[tuple[str, int]]) -> list[Case]:
    documents = {doc_id: corpus.catalogue_view.current_document(doc_id) for doc_id in dict(places)}
    return [_case(corpus, document, number) for doc_id, number in places if (document := documents[doc_id])]


def _case(corpus: "Corpus", document: DocumentState, number: int) -> Case:
    page = document.pages[number - 1]
    reading: Reading | None = None
    with suppress(OutdatedError):  # It is being sealed, or is damaged. The page's own view then says so.
        (reading,) = corpus.contents.readings(document, [number])
    reasons = () if reading is None else (reading.error,) if reading.error else reading.content.doubts
    text = " ".join(block.text for block in reading.content.blocks) if reading else ""
    return Case(
        document.doc_id,
        document.title,
        number,
        reading_id(page.reading),
        page.status == "failed",
        page.lane,
        page.due,
        page.confidence,
        reasons,
        " ".join(text.split())[:EXCERPT_CHARACTERS],
    )

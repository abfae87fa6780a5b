"""The pages that a person should look at, worst first."""

import heapq
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import Struct

from cluster.settings import Lane
from pipelines.model.reading import Reading
from pipelines.storage.errors import OutdatedError
from pipelines.store.catalogue_view import copy_of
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


def review_queue(corpus: "Corpus", below: float, offset: int, limit: int) -> Queue:
    """Failed pages, then the least confident. Those that a lane may yet put right come last."""
    with corpus.catalogue_view.now() as catalogue:
        documents = [document for document in catalogue.documents.values() if document.current]
    # A page's state is replaced whole, so this long walk can do without the lock that questions wait for.
    ranks = [
        (page.due is not None, page.status != "failed", page.confidence, position, number)
        for position, document in enumerate(documents)
        for number, page in enumerate(document.pages, 1)
        if (page.confidence < below and page.status == "read") or page.status == "failed"
    ]
    shown = [(position, number) for *_, position, number in heapq.nsmallest(offset + limit, ranks)[offset:]]
    with corpus.catalogue_view.now():
        copies = {position: copy_of(documents[position]) for position in {position for position, _ in shown}}
    cases = [_case(corpus, copies[position], number) for position, number in shown if not copies[position].removed]
    return Queue(cases, len(ranks), below)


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

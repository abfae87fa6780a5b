"""A corpus's documents, a screenful at a time."""

import math
import re
from collections import Counter
from datetime import date
from typing import Literal

from msgspec import Struct

from cluster.errors import NotFoundError
from pipelines.model.restrictions import today
from pipelines.review.strips import Run, State, state_of, strip_of
from pipelines.search.catalogue_records import caseless, identifier_of
from pipelines.store.catalogue import Catalogue
from pipelines.store.catalogue_view import CatalogueView, copy_of
from pipelines.store.restricted import restricted_until
from pipelines.store.state import DocumentState

MOST_MARKS = 100  # In the strip of a document in a list.

Sort = Literal["newest", "name"]
_NUMBER = re.compile("[0-9]+")


class Summary(Struct, frozen=True):
    doc_id: str
    name: str
    size: int
    page_count: int
    states: dict[State, int]
    error: str | None  # Why it would not open.
    error_code: str | None
    restricted_until: date | None  # Only while it is restricted.
    pages_per_mark: int
    strip: list[Run]


class DocumentList(Struct, frozen=True):
    documents: list[Summary]
    total: int


class Details(Summary, frozen=True):
    names: list[str]
    identifier: str | None
    fields: dict[str, str]
    metadata: dict[str, str]


def document_list(catalogue_view: CatalogueView, containing: str, sort: Sort, offset: int, limit: int) -> DocumentList:
    wanted = caseless(containing)
    with catalogue_view.now() as catalogue:
        documents = [document for document in reversed(catalogue.documents.values()) if document.current]
        if wanted:
            documents = [one for one in documents if any(wanted in caseless(name) for name in one.names)]
        titles = {document.doc_id: document.title for document in documents} if sort == "name" else {}
    if titles:  # Sorting is the slow part, and questions wait for the catalogue.
        documents.sort(key=lambda document: _natural(titles[document.doc_id]))
    with catalogue_view.now():
        shown = [copy_of(document) for document in documents[offset : offset + limit]]
    return DocumentList([_summary(document) for document in shown], len(documents))


def details(catalogue_view: CatalogueView, doc_id: str, offset: int, limit: int) -> Details:
    """Its strip has a mark for each of `limit` pages, after the first `offset`."""
    with catalogue_view.now() as catalogue:
        document = document_in(catalogue, doc_id)
    sources = list(document.sources.values())
    return Details(
        *_outline(document),
        pages_per_mark=1,
        strip=strip_of(document.pages[offset : offset + limit]),
        names=document.names,
        identifier=identifier_of(document),
        fields={name: value for source in sources[::-1] for name, value in source.fields.items()},
        metadata=document.inspection.metadata,
    )


def document_in(catalogue: Catalogue, doc_id: str, page: int | None = None) -> DocumentState:
    """A copy, which is known to have that page."""
    document = catalogue.documents.get(doc_id)
    if document is None or not document.current:
        raise NotFoundError("this corpus has no such document; it may have been removed, or its file has changed")
    if page is not None and not 1 <= page <= len(document.pages):
        raise NotFoundError(f"{document.title} has no page {page}; it has {len(document.pages)}")
    return copy_of(document)


def _natural(name: str) -> str:
    """Puts 9 before 10, several times as fast as natsort."""
    return _NUMBER.sub(lambda number: number[0].zfill(20), name.casefold())


def _summary(document: DocumentState) -> Summary:
    step = math.ceil(len(document.pages) / MOST_MARKS) or 1
    return Summary(*_outline(document), step, strip_of(document.pages, step))


def _outline(
    document: DocumentState,
) -> tuple[str, str, int, int, dict[State, int], str | None, str | None, date | None]:
    states, found = dict(Counter(map(state_of, document.pages))), document.inspection
    until = until if (until := restricted_until(document)) and until >= today() else None
    return (
        document.doc_id,
        document.title,
        found.size,
        len(document.pages),
        states,
        found.error,
        found.error_code,
        until,
    )

"""What could not be read, and why."""

from collections.abc import Collection, Iterator

from msgspec import Struct

from pipelines.model.reading import Reading
from pipelines.storage.storage import Storage
from pipelines.store.catalogue import Catalogue
from pipelines.store.state import DocumentState


class Failure(Struct, frozen=True):
    document: str
    doc_id: str | None
    page: int | None  # None if the whole file failed.
    error_code: str
    error: str


def failures(catalogue: Catalogue, storage: Storage, keys: Collection[str]) -> Iterator[Failure]:
    """Those of the sources with these keys."""
    seen = set()
    for state in filter(None, map(catalogue.sources.get, keys)):
        name = state.source.name
        if state.error:
            yield Failure(name, None, None, state.error_code or "source_unavailable", state.error)
        if state.doc_id is None or state.doc_id in seen:
            continue
        seen.add(state.doc_id)
        document = catalogue.documents[state.doc_id]
        if document.inspection.error and not document.removed:
            yield Failure(name, state.doc_id, None, document.inspection.error_code or "", document.inspection.error)
        pages = [number for number, page in enumerate(document.pages, 1) if page.status == "failed" and not page.due]
        for reading in _readings(storage, document, pages) if pages else ():
            yield Failure(name, state.doc_id, reading.page, reading.error_code or "", reading.error or "")


def _readings(storage: Storage, document: DocumentState, pages: list[int]) -> list[Reading]:
    from pipelines.store.contents import Contents  # With Arrow, which the status of a sound corpus does without.

    return Contents(storage).readings(document, pages)

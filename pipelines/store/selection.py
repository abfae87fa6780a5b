"""Chooses pages by what their current reading is, to read them again or to take that reading back."""

from collections.abc import Iterator
from dataclasses import dataclass

from cluster.settings import Lane
from pipelines.model.reading import Reading
from pipelines.store.catalogue import Catalogue
from pipelines.store.contents import Contents
from pipelines.store.state import DocumentState
from pipelines.store.tables.keys import table_key
from pipelines.store.tables.rows import reading_of
from pipelines.store.tables.schemas import PAGES_PER_GROUP


@dataclass(frozen=True)
class Selection:
    """A page must meet every condition that is given. One that a person has corrected never does."""

    model: str | None = None
    lane: Lane | None = None
    below: float | None = None
    doc_ids: frozenset[str] | None = None
    older_than: tuple[str, str] | None = None  # A reader and its revision: pages that an earlier one had a part in.

    def takes(self, reading: Reading) -> bool:
        return (
            reading.corrected_by is None
            and self.model in (None, reading.content.model)
            and self.lane in (None, reading.lane)
            and (self.below is None or reading.content.confidence < self.below)
            and (self.older_than is None or _is_older(reading, *self.older_than))
        )


def _is_older(reading: Reading, model: str, revision: str) -> bool:
    """Where several readers had a part, their names and revisions are joined by plus signs."""
    revisions = dict(zip(reading.content.model.split("+"), reading.content.revision.split("+"), strict=False))
    return revisions.get(model, revision) != revision


def select(catalogue: Catalogue, contents: Contents, selection: Selection) -> Iterator[tuple[DocumentState, Reading]]:
    for document in catalogue.documents.values():
        if not document.current or (selection.doc_ids is not None and document.doc_id not in selection.doc_ids):
            continue
        states = enumerate(document.pages, 1)
        pages = [n for n, page in states if page.status and selection.lane in (None, page.lane)]
        for start in range(0, len(pages), PAGES_PER_GROUP):
            readings = contents.readings(document, pages[start : start + PAGES_PER_GROUP])
            yield from ((document, reading) for reading in readings if selection.takes(reading))


def past_readings(contents: Contents, document: DocumentState) -> dict[int, Reading]:
    """By id: all that were replaced, rejected or only tried, sealed or not."""
    tables = [name for name in ("pages", "history") if contents.storage.exists(table_key(name, document.doc_id))]
    rows = (row for name in tables for part in contents.row_groups(name, document.doc_id) for row in part.to_pylist())
    readings = [*map(reading_of, rows), *(contents.logged_reading(*place) for place in document.superseded)]
    current = {page.reading for page in document.pages}
    return {reading.id: reading for reading in readings if reading.id not in current}

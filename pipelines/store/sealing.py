"""Writes a finished document's files. Doing so again, in whole or in part, does no harm."""

from collections.abc import Iterator, Sequence
from itertools import chain

import msgspec
import pyarrow as pa
from msgspec.structs import replace

from cluster.settings import VISION_LANES
from pipelines.layout.continuation import link_tables
from pipelines.model.page import Block
from pipelines.model.reading import Reading
from pipelines.storage.storage import Storage
from pipelines.store.contents import Contents
from pipelines.store.events import Entry, Sealed
from pipelines.store.known_sources import delete_uploads
from pipelines.store.repair.quarantine import quarantine_key
from pipelines.store.state import SEALED, DocumentState
from pipelines.store.tables import schemas
from pipelines.store.tables.faiss_index import VectorIndex
from pipelines.store.tables.keys import document_keys, index_key, table_key, tombstone_key
from pipelines.store.tables.rows import ORIGIN, Origin, Row, chunk_row, document_row, page_row, reading_id
from pipelines.store.tables.schemas import table_writer
from pipelines.store.tables.shelf import shelve, shelved_key, unshelve


def seal(contents: Contents, document: DocumentState, dimension: int) -> Entry:
    """Returns the entry that logs it. The document's row comes last, so it vouches for the other files."""
    storage, doc_id = contents.storage, document.doc_id
    if document.removed:
        erase(storage, doc_id)
        delete_uploads(storage, document.sources.values())  # Also one that was sent again since.
        return Entry(Sealed(doc_id, document.version))
    if document.shelved:
        unshelve(storage, doc_id)
    if document.segments():  # Otherwise only its names or fields are new, or it would not open.
        _write_history(contents, document)  # First, since it rescues rows from the file that `pages` replaces.
        _write_chunks(contents, document, dimension)
        _write_pages(contents, document)
    write_row(storage, document)
    if document.shelved and not document.current:
        shelve(storage, doc_id)
    return Entry(Sealed(doc_id, document.version))


def write_row(storage: Storage, document: DocumentState) -> None:
    with table_writer(storage, "documents", document.doc_id) as writer:
        writer.write_table(pa.Table.from_pylist([document_row(document)], schemas.DOCUMENTS))
        origin = Origin(
            document.inspection, list(document.sources.values()), document.earlier, document.restricted_until
        )
        writer.add_key_value_metadata({ORIGIN: msgspec.json.encode(origin)})


def erase(storage: Storage, doc_id: str) -> None:
    storage.write(tombstone_key(doc_id), b"")
    keys = document_keys(doc_id)
    storage.delete(*keys, *map(quarantine_key, keys), *map(shelved_key, keys))


def _groups(document: DocumentState) -> Iterator[range]:
    """Memory stays that of one row group, however long the document is."""
    end = len(document.pages) + 1
    return (range(first, min(first + schemas.PAGES_PER_GROUP, end)) for first in range(1, end, schemas.PAGES_PER_GROUP))


def _write_chunks(contents: Contents, document: DocumentState, dimension: int) -> None:
    index = VectorIndex(dimension)
    with table_writer(contents.storage, "chunks", document.doc_id) as writer:
        for group in _groups(document):
            pages = [page for page in group if document.pages[page - 1].embedded]
            rows: list[Row] = []
            for page, passages in zip(pages, contents.passages(document, pages), strict=True):
                reading = document.pages[page - 1].reading
                pairs = enumerate(zip(passages.chunks, passages.vectors, strict=True), len(index))
                rows += [chunk_row(document.doc_id, number, reading, *pair) for number, pair in pairs]
                index.add(passages.vectors)
            writer.write_table(pa.Table.from_pylist(rows, schemas.CHUNKS))
    contents.storage.write(index_key(document.doc_id), index.to_bytes())


def _write_pages(contents: Contents, document: DocumentState) -> None:
    previous: Sequence[Block] = ()
    with table_writer(contents.storage, "pages", document.doc_id) as writer:
        for group in _groups(document):
            rows = []
            for reading in contents.readings(document, group):
                previous = link_tables(previous, reading.content.blocks)
                route = document.pages[reading.page - 1].route or reading.route
                linked = replace(reading, route=route, content=replace(reading.content, blocks=previous))
                rows.append(page_row(document.doc_id, linked))
            writer.write_table(pa.Table.from_pylist(rows, schemas.PAGES))


def _write_history(contents: Contents, document: DocumentState) -> None:
    parts = _history(contents, document)
    first = next(parts, None)
    if first is None:
        return
    seen: set[str] = set()
    with table_writer(contents.storage, "history", document.doc_id) as writer:
        for part in chain([first], parts):
            ids = part["reading_id"].to_pylist()
            writer.write_table(part.filter([id_ not in seen for id_ in ids]))
            seen.update(ids)


def _history(contents: Contents, document: DocumentState) -> Iterator[pa.Table]:
    """Every reading that `pages` will not show in full, in tables that are not empty. Some may come twice."""
    doc_id = document.doc_id
    if contents.storage.exists(table_key("history", doc_id)):
        yield from (part for part in contents.row_groups("history", doc_id) if len(part))
    for start in range(0, len(document.superseded), schemas.PAGES_PER_GROUP):
        places = document.superseded[start : start + schemas.PAGES_PER_GROUP]
        yield _history_table(doc_id, [contents.logged_reading(*place) for place in places])
    for group in _groups(document):
        states = [(page, document.pages[page - 1]) for page in group]
        fresh = [
            page
            for page, state in states
            if state.segment != SEALED and (state.corrected or state.lane in VISION_LANES)
        ]
        if fresh:
            yield _history_table(doc_id, contents.readings(document, fresh))
    if contents.storage.exists(table_key("pages", doc_id)):
        current = {reading_id(page.reading) for page in document.pages}
        for part in contents.row_groups("pages", doc_id):
            replaced = part.filter([id_ not in current for id_ in part["reading_id"].to_pylist()])
            if len(replaced):
                replaced = replaced.append_column("raw", pa.nulls(len(replaced), pa.string()))
                yield replaced.append_column("candidate", pa.repeat(False, len(replaced))).cast(schemas.HISTORY)


def _history_table(doc_id: str, readings: Sequence[Reading]) -> pa.Table:
    return pa.Table.from_pylist([page_row(doc_id, reading) for reading in readings], schemas.HISTORY)

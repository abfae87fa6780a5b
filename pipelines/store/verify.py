"""Checks a corpus's sealed files against its journal, and rebuilds those that can be derived."""

from collections.abc import Iterator

import pyarrow as pa
from msgspec import Struct

from pipelines.store.catalogue import Catalogue
from pipelines.store.contents import Contents, OutdatedError
from pipelines.store.rows import document_row, reading_id
from pipelines.store.state import DocumentState
from pipelines.store.tables import DOCUMENTS, index_key, table_key, table_writer
from pipelines.store.vectors import VectorIndex


class Damage(Struct, frozen=True):
    document: str
    file: str
    problem: str
    repaired: bool = False


def verify(catalogue: Catalogue, contents: Contents, repair: bool) -> Iterator[Damage]:
    """To repair, the caller must hold the corpus's lock."""
    for name in contents.storage.names("documents"):
        if (doc_id := name.removesuffix(".parquet")) != "empty" and doc_id not in catalogue.documents:
            problem = "is unknown to the journal; restore journal/ from a copy, or run the job again"
            yield Damage(doc_id[:12], f"documents/{name}", problem)
    for document in catalogue.documents.values():
        if document.sealed and not document.removed:
            yield from _check_row(contents, document, repair)
            if document.pages:
                yield from _check_pages(contents, document)
                yield from _check_index(contents, document, repair)


def _column(contents: Contents, table: str, document: DocumentState, column: str) -> list[str] | None:
    try:
        return [value for part in contents.row_groups(table, document.doc_id) for value in part[column].to_pylist()]
    except OutdatedError:
        return None


def _check_row(contents: Contents, document: DocumentState, repair: bool) -> Iterator[Damage]:
    if _column(contents, "documents", document, "doc_id") != [document.doc_id]:
        if repair:
            with table_writer(contents.storage, "documents", document.doc_id) as writer:
                writer.write_table(pa.Table.from_pylist([document_row(document)], DOCUMENTS))
        yield Damage(document.title, table_key("documents", document.doc_id), "is missing or damaged", repair)


def _check_pages(contents: Contents, document: DocumentState) -> Iterator[Damage]:
    found = _column(contents, "pages", document, "reading_id")
    if found != [reading_id(page.reading) for page in document.pages]:
        problem = "is missing or damaged" if found is None else "does not hold each page's current reading once"
        yield Damage(document.title, table_key("pages", document.doc_id), problem)


def _check_index(contents: Contents, document: DocumentState, repair: bool) -> Iterator[Damage]:
    storage, key = contents.storage, index_key(document.doc_id)
    try:
        parts = contents.row_groups("chunks", document.doc_id)
        vectors = [vector for part in parts for vector in part["vector"].to_numpy()]
    except OutdatedError:
        yield Damage(document.title, table_key("chunks", document.doc_id), "is missing or damaged")
        return
    if not vectors:
        return
    index = VectorIndex(len(vectors[0]))
    index.add(vector.tobytes() for vector in vectors)
    if not storage.exists(key) or storage.read(key) != index.to_bytes():
        if repair:
            storage.write(key, index.to_bytes())
        yield Damage(document.title, key, "is missing, or does not match the document's chunks", repair)

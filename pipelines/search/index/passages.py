"""How the indexes refer to passages, and how they fetch them from the store."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa

from pipelines.model.reading import Chunk
from pipelines.search.chunks import chunks_of
from pipelines.storage.storage import Storage
from pipelines.store.contents import Contents
from pipelines.store.state import DocumentState, PageState
from pipelines.store.tables.faiss_index import VectorIndex, Vectors
from pipelines.store.tables.keys import index_key, table_key
from pipelines.store.tables.rows import reading_id
from pipelines.store.tables.schemas import PAGES_PER_GROUP, open_parquet

Page = tuple[str, int]  # A document's id and a page's number.


class Place(NamedTuple):
    doc_id: str
    page: int
    position: int  # Among the page's chunks.


class Passage(NamedTuple):
    doc_id: str
    chunk: Chunk


class StoredPage(NamedTuple):
    number: int
    chunks: Sequence[Chunk]
    vectors: Vectors | None  # A row for each chunk, once the page is embedded.


def stored_pages(contents: Contents, document: DocumentState, pages: Sequence[int]) -> Iterator[StoredPage]:
    """`pages` must have the status `read`. Raises OutdatedError if they are no longer where `document` says."""
    if document.sealed and pages:
        with suppress(OSError, ValueError, KeyError, pa.ArrowException):  # Such files can be derived from the others.
            return iter(_sealed_pages(contents.storage, document, pages))
    return _logged_pages(contents, document, pages)


def _sealed_pages(storage: Storage, document: DocumentState, pages: Sequence[int]) -> list[StoredPage]:
    # Sealing replaces the index after the chunks. Read in this order, current chunks vouch for the index.
    vectors = VectorIndex.from_bytes(storage.read(index_key(document.doc_id))).vectors()
    with storage.open(table_key("chunks", document.doc_id)) as file:
        rows = open_parquet(file).read(["reading_id", *Chunk.__struct_fields__], use_threads=False).to_pylist()
    numbers = defaultdict(list)
    for number, row in enumerate(rows):
        numbers[row["reading_id"]].append(number)
    if len(rows) != len(vectors) or not numbers.keys() <= {reading_id(page.reading) for page in document.pages}:
        raise ValueError("the document's files do not belong together")
    spans = ((page, numbers[reading_id(document.pages[page - 1].reading)]) for page in pages)
    return [StoredPage(page, [msgspec.convert(rows[n], Chunk) for n in span], vectors[span]) for page, span in spans]


def _logged_pages(contents: Contents, document: DocumentState, pages: Sequence[int]) -> Iterator[StoredPage]:
    for start in range(0, len(pages), PAGES_PER_GROUP):
        group = pages[start : start + PAGES_PER_GROUP]
        embedded = [page for page in group if document.pages[page - 1].embedded]
        for page, one in zip(embedded, contents.passages(document, embedded), strict=True):
            vectors = np.stack([np.frombuffer(row, np.float32) for row in one.vectors]) if one.vectors else None
            yield StoredPage(page, one.chunks, vectors)
        others = {page: document.pages[page - 1] for page in group if page not in embedded}
        for page, chunks in chunks_by_page(contents, document.doc_id, others).items():
            yield StoredPage(page, chunks, None)


def chunks_by_page(contents: Contents, doc_id: str, pages: Mapping[int, PageState]) -> dict[int, tuple[Chunk, ...]]:
    """Those that were committed with each reading, or else cut from it now."""
    found = {page: contents.logged_chunks(state) for page, state in pages.items()}
    uncut = {page: state for page, state in pages.items() if not found[page]}
    return found | {reading.page: chunks_of(reading) for reading in contents.readings_at(doc_id, uncut)}

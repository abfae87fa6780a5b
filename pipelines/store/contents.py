"""Fetches a document's readings and passages from wherever they lie: the journal, or its sealed files."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import msgspec
import numpy as np
import pyarrow as pa

from pipelines.model.reading import Chunk, Passages, Reading
from pipelines.storage.errors import OutdatedError
from pipelines.storage.storage import Storage
from pipelines.store.events import Embedded, Read
from pipelines.store.journal import Journal
from pipelines.store.state import SEALED, DocumentState, PageState
from pipelines.store.tables.keys import table_key
from pipelines.store.tables.rows import reading_id, reading_of, row_at
from pipelines.store.tables.schemas import PAGES_PER_GROUP, open_parquet, unless_unreadable
from pipelines.store.tables.shelf import open_anywhere


class _OnlyChunks(msgspec.Struct):
    """Of a `ChunkedReading`, whose words and boxes are then skipped."""

    chunks: tuple[Chunk, ...] = ()


class Contents:
    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self._journal = Journal(storage)

    def readings(self, document: DocumentState, pages: Sequence[int]) -> list[Reading]:
        """The current readings of these pages, which must have one."""
        return self.readings_at(document.doc_id, {page: document.pages[page - 1] for page in pages})

    def readings_at(self, doc_id: str, pages: Mapping[int, PageState]) -> list[Reading]:
        sealed = {page for page, state in pages.items() if state.segment == SEALED}
        groups = sorted({(page - 1) // PAGES_PER_GROUP for page in sealed})
        found: dict[int, Reading] = {}
        for table in self.row_groups("pages", doc_id, groups) if groups else ():
            rows = (row_at(table, n) for n, page in enumerate(table["page"].to_pylist()) if page in sealed)
            found |= {reading.id: reading for reading in map(reading_of, rows)}
        states = pages.values()
        if any(state.segment == SEALED and state.reading not in found for state in states):
            raise self._outdated(table_key("pages", doc_id))
        return [found.get(state.reading) or self.logged_reading(state.segment, state.reading) for state in states]

    def logged_reading(self, segment: int, reading: int) -> Reading:
        return msgspec.msgpack.decode(self._body(segment, Read, reading), type=Reading)

    def logged_chunks(self, page: PageState) -> tuple[Chunk, ...]:
        """Empty if its reading was committed without them, or has been sealed."""
        if page.segment == SEALED:
            return ()
        return msgspec.msgpack.decode(self._body(page.segment, Read, page.reading), type=_OnlyChunks).chunks

    def reading(self, doc_id: str, page: int, segment: int, reading: int) -> Reading:
        """Any reading of a page, also one that has been replaced."""
        if segment != SEALED:
            return self.logged_reading(segment, reading)
        wanted = reading_id(reading)
        for table in ("pages", "history"):
            key = table_key(table, doc_id)
            with unless_unreadable(partial(self._outdated, key)), open_anywhere(self.storage, key) as file:
                parquet = open_parquet(file)
                groups = [(page - 1) // PAGES_PER_GROUP] if table == "pages" else range(parquet.num_row_groups)
                for group in groups:
                    ids = parquet.read_row_group(group, ["reading_id"], use_threads=False)["reading_id"].to_pylist()
                    if wanted in ids:
                        rows = parquet.read_row_group(group, use_threads=False)
                        return reading_of(row_at(rows, ids.index(wanted)))
        raise self._outdated(table_key("history", doc_id))

    def passages(self, document: DocumentState, pages: Sequence[int]) -> list[Passages]:
        """The chunks and vectors of these pages, which must be embedded."""
        states = [document.pages[page - 1] for page in pages]
        sealed = [page for page in pages if document.pages[page - 1].chunk_segment == SEALED]
        found = self._sealed_passages(document, sealed) if sealed else {}
        return [
            found.get(reading_id(state.reading), Passages((), ()))
            if state.chunk_segment == SEALED
            else msgspec.msgpack.decode(self._body(state.chunk_segment, Embedded, state.reading), type=Passages)
            for state in states
        ]

    def row_groups(
        self, table: str, doc_id: str, groups: Sequence[int] | None = None, columns: Sequence[str] | None = None
    ) -> Iterator[pa.Table]:
        key = table_key(table, doc_id)
        with unless_unreadable(lambda: self._outdated(key)), open_anywhere(self.storage, key) as file:
            parquet = open_parquet(file)
            for group in range(parquet.num_row_groups) if groups is None else groups:
                yield parquet.read_row_group(group, columns, use_threads=False)

    def _sealed_passages(self, document: DocumentState, pages: Sequence[int]) -> dict[str, Passages]:
        chunks, vectors = defaultdict(list), defaultdict(list)
        groups = sorted({(page - 1) // PAGES_PER_GROUP for page in pages})
        for table in self.row_groups("chunks", document.doc_id, groups):
            columns = table["vector"].to_numpy()
            for row, vector in zip(table.drop_columns("vector").to_pylist(), columns, strict=True):
                chunks[row["reading_id"]].append(msgspec.convert(row, Chunk))
                vectors[row["reading_id"]].append(np.asarray(vector, np.float32).tobytes())
        return {reading: Passages(tuple(chunks[reading]), tuple(vectors[reading])) for reading in chunks}

    def _body(self, segment: int, kind: type[Read | Embedded], reading: int) -> bytes:
        try:
            return self._journal.body(segment, kind, reading)
        except (FileNotFoundError, KeyError) as error:
            raise self._outdated(f"journal segment {segment}") from error

    def _outdated(self, what: str) -> OutdatedError:
        return OutdatedError(f"{what} of {self.storage.location} is missing or damaged; run `pecia verify --repair`")

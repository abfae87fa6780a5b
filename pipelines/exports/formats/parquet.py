"""The corpus's tables, each as one large file."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq

from cluster.errors import PeciaError
from pipelines.exports.context import ExportContext, Output, Outputs, Problem
from pipelines.exports.document import ExportDocument, row_groups
from pipelines.exports.rows import exported_document, exported_page
from pipelines.model.reading import Passages
from pipelines.store.contents import Contents
from pipelines.store.state import DocumentState
from pipelines.store.tables.rows import Row, chunk_row
from pipelines.store.tables.schemas import CHUNKS, DOCUMENTS, PAGES

GROUP_BYTES = 32 << 20  # In memory. Readers are slow on a file of many small row groups,
GROUP_PARTS = 1000  # and every part that waits for one costs more memory than its rows.


def write(documents: Iterable[ExportDocument], context: ExportContext) -> Outputs:
    with (
        closing(_TableFile("documents", DOCUMENTS, context)) as catalogue,
        closing(_TableFile("pages", PAGES.append(pa.field("note", pa.string())), context)) as pages,
        closing(_TableFile("chunks", CHUNKS, context)) as chunks,
    ):
        for document in documents:
            catalogue.add([exported_document(document.state)])
            try:
                for group in document.groups(document.changed):
                    pages.add([exported_page(document.doc_id, page) for page in group])
                for rows in _chunks(document):
                    chunks.add(rows)
            except PeciaError as error:
                yield Problem(document.title, str(error))
    yield from (file.output for file in (catalogue, pages, chunks))


def _chunks(document: ExportDocument) -> Iterator[list[Row]]:
    """Numbered over the whole document, as in its index."""
    wanted, types, number = set(document.changed), document.where.types, 0
    for group in row_groups(range(1, max(wanted, default=0) + 1)):
        rows = []
        for reading, passages in document.fetch(partial(_passages, document.contents), group):
            for chunk, vector in zip(passages.chunks, passages.vectors, strict=True):
                if chunk.page in wanted and (not types or types.intersection(chunk.types)):
                    rows.append(chunk_row(document.doc_id, number, reading, chunk, vector))
                number += 1
        yield rows


def _passages(contents: Contents, state: DocumentState, pages: Sequence[int]) -> list[tuple[int, Passages]]:
    embedded = [page for page in pages if state.pages[page - 1].embedded]
    readings = (state.pages[page - 1].reading for page in embedded)
    return list(zip(readings, contents.passages(state, embedded), strict=True))


class _TableFile:
    def __init__(self, name: str, schema: pa.Schema, context: ExportContext) -> None:
        self.output = Output(f"{name}.parquet", context.new_path())
        self._schema = schema
        self._stream = self.output.path.open("wb")
        self._writer = pq.ParquetWriter(self._stream, schema, compression="zstd")
        self._parts: list[pa.Table] = []
        self._bytes = 0

    def add(self, rows: list[Row]) -> None:
        self._parts.append(pa.Table.from_pylist(rows, self._schema))
        self._bytes += self._parts[-1].nbytes
        if self._bytes > GROUP_BYTES or len(self._parts) > GROUP_PARTS:
            self._flush()

    def close(self) -> None:
        with self._stream, self._writer:
            self._flush()

    def _flush(self) -> None:
        if self._parts:
            self._writer.write_table(pa.concat_tables(self._parts))
        self._parts, self._bytes = [], 0

"""A journal segment as Parquet. It is apart from the journal, since following a corpus at rest needs no Arrow."""

from collections.abc import Callable, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from pipelines.storage.errors import StoreError
from pipelines.store.tables.schemas import open_parquet, unless_unreadable

SCHEMA = pa.schema([("event", pa.string()), ("body_key", pa.string()), ("body", pa.large_binary())])


def encoded(columns: Sequence[Sequence[object]]) -> bytes:
    sink, table = pa.BufferOutputStream(), pa.table(columns, schema=SCHEMA)
    pq.write_table(
        table, sink, compression="zstd", use_dictionary=False, write_statistics=False, write_page_checksum=True
    )
    return bytes(sink.getvalue().to_pybytes())


def columns_of(file: pa.NativeFile, names: list[str], damage: Callable[[], StoreError]) -> dict[str, list[Any]] | None:
    """None if, on S3, it was deleted or scrubbed between two ranges."""
    with unless_unreadable(damage):
        try:
            return dict(open_parquet(file).read(names, use_threads=False).select(names).to_pydict())
        except FileNotFoundError:
            return None

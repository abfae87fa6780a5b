"""The Parquet tables that users read, each declared once."""

import errno
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq

from pipelines.storage.storage import Storage, StoreError
from pipelines.store.tables.keys import table_key

# A page is fetched by its number alone, from row group (page - 1) // PAGES_PER_GROUP.
PAGES_PER_GROUP = 32

BOX = pa.list_(pa.float32())
TEXTS = pa.list_(pa.string())
PAIRS = pa.map_(pa.string(), pa.string())

WORD = pa.struct([("text", pa.string()), ("box", BOX), ("confidence", pa.float32())])
LINE = pa.struct([("text", pa.string()), ("box", BOX), ("words", pa.list_(WORD))])
BLOCK = pa.struct(
    [
        ("type", pa.string()),
        ("text", pa.string()),
        ("box", BOX),
        ("confidence", pa.float32()),
        ("lines", pa.list_(LINE)),
        ("level", pa.int32()),
        ("html", pa.string()),
        ("caption_of", pa.int32()),
        ("continues", pa.int32()),
        ("description", pa.string()),
    ]
)
IMAGE = pa.struct(
    [
        ("file", pa.string()),
        ("checksum", pa.string()),
        ("width_px", pa.int32()),
        ("height_px", pa.int32()),
        ("dpi", pa.float64()),
    ]
)
TIMINGS = pa.struct([("parse_s", pa.float64()), ("render_s", pa.float64()), ("read_s", pa.float64())])

DOCUMENTS = pa.schema(
    [
        ("doc_id", pa.string()),
        ("names", TEXTS),
        ("sources", pa.list_(pa.struct([("root", pa.string()), ("path", pa.string())]))),
        ("size", pa.int64()),
        ("page_count", pa.int32()),
        ("status", pa.string()),
        ("error", pa.string()),
        ("error_code", pa.string()),
        ("metadata", PAIRS),
        ("identifier", pa.string()),
        ("language", pa.string()),
        ("fields", PAIRS),
        ("sealed_at", pa.timestamp("us", "UTC")),
    ]
)

PAGES = pa.schema(
    [
        ("doc_id", pa.string()),
        ("page", pa.int32()),
        ("label", pa.string()),
        ("status", pa.string()),
        ("error", pa.string()),
        ("error_code", pa.string()),
        ("lane", pa.string()),
        ("wanted_lane", pa.string()),
        ("fallback_lane", pa.string()),
        ("route_reasons", TEXTS),
        ("reading_id", pa.string()),
        ("replaces", pa.string()),
        ("read_at", pa.timestamp("us", "UTC")),
        ("model", pa.string()),
        ("revision", pa.string()),
        ("confidence", pa.float64()),
        ("doubts", TEXTS),
        ("language", pa.string()),
        ("script", pa.string()),
        ("width_pt", pa.float64()),
        ("height_pt", pa.float64()),
        ("source_image", IMAGE),
        ("rotation", pa.int32()),
        ("timings", TIMINGS),
        ("corrected_by", pa.string()),
        ("corrects", pa.string()),
        ("text", pa.string()),
        ("markdown", pa.string()),
        ("blocks", pa.list_(BLOCK)),
    ]
)

HISTORY = pa.schema([*PAGES, ("raw", pa.string()), ("candidate", pa.bool_())])

CHUNKS = pa.schema(
    [
        ("doc_id", pa.string()),
        ("chunk", pa.int32()),
        ("page", pa.int32()),
        ("reading_id", pa.string()),
        ("section", pa.string()),
        ("text", pa.string()),
        ("boxes", pa.list_(BOX)),
        ("types", TEXTS),
        ("language", pa.string()),
        ("label", pa.string()),
        ("vector", pa.list_(pa.float32())),
    ]
)

TABLES = {"documents": DOCUMENTS, "pages": PAGES, "chunks": CHUNKS, "history": HISTORY}


def open_parquet(file: pa.NativeFile) -> pq.ParquetFile:
    # Reading ahead happens on Arrow's threads, which must not touch a file on S3, since that is a Python object.
    return pq.ParquetFile(file, page_checksum_verification=True, pre_buffer=False)


@contextmanager
def unless_unreadable(damage: Callable[[], StoreError]) -> Iterator[None]:
    """Raises that error for a file that is missing or malformed, but not for a fault of the disk or the process."""
    try:
        yield
    except MemoryError:
        raise
    except (OSError, ValueError, KeyError, pa.ArrowException) as error:
        if isinstance(error, OSError) and error.errno and error.errno != errno.ENOENT:
            raise StoreError(f"cannot read the corpus: {os.strerror(error.errno)}") from error
        raise damage() from error


@contextmanager
def table_writer(storage: Storage, table: str, doc_id: str) -> Iterator[pq.ParquetWriter]:
    with (
        storage.writing(table_key(table, doc_id)) as file,
        pq.ParquetWriter(file, TABLES[table], compression="zstd", write_page_checksum=True) as writer,
    ):
        yield writer


def write_empty_tables(storage: Storage) -> None:
    """A folder with no Parquet file in it cannot be read, so each has one with no rows."""
    for table, schema in TABLES.items():
        if not storage.exists(table_key(table, "empty")):
            with table_writer(storage, table, "empty") as writer:
                writer.write_table(schema.empty_table())

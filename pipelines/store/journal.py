"""The journal's files: numbered Parquet segments of events, and a snapshot that stands for the early ones."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from pipelines.store.catalogue import Catalogue
from pipelines.store.events import Embedded, Entry, Event, Read, Tried
from pipelines.store.state import DocumentState, SourceState
from pipelines.store.storage import DamagedError, Storage

FOLDER = "journal"
SNAPSHOT = f"{FOLDER}/snapshot.msgpack"
# Small, so that a follower can poll it: the last segment that may have been deleted.
HORIZON = f"{FOLDER}/horizon.json"

SEGMENT_SCHEMA = pa.schema([("event", pa.string()), ("body_key", pa.string()), ("body", pa.large_binary())])

_event_decoder = msgspec.json.Decoder(Event)


class Snapshot(msgspec.Struct):
    segment: int
    sources: list[SourceState]
    documents: list[DocumentState]


class Journal:
    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self._bodies = lru_cache(maxsize=8)(self._read_bodies)  # Segments never change.

    def append(self, segment: int, entries: Sequence[Entry]) -> None:
        columns = [
            [msgspec.json.encode(entry.event).decode() for entry in entries],
            [_body_key(type(e), e.reading) if isinstance(e, Read | Tried | Embedded) else None for e, _ in entries],
            [entry.body for entry in entries],
        ]
        sink = pa.BufferOutputStream()
        table = pa.table(columns, schema=SEGMENT_SCHEMA)
        pq.write_table(
            table, sink, compression="zstd", use_dictionary=False, write_statistics=False, write_page_checksum=True
        )
        self.storage.create(_key(segment), sink.getvalue().to_pybytes())

    def events(self, segment: int) -> list[Event]:
        """Raises FileNotFoundError if the segment is not written yet, or no longer there."""
        return [_event_decoder.decode(text) for text in self._read(segment, ["event"])["event"]]

    def body(self, segment: int, kind: type[Read | Embedded], reading: int) -> bytes:
        return self._bodies(segment)[_body_key(kind, reading)]

    def segments(self) -> list[int]:
        return [int(name.removesuffix(".parquet")) for name in self.storage.names(FOLDER) if name[:12].isdigit()]

    def delete(self, segment: int) -> None:
        self.storage.delete(_key(segment))

    def horizon(self) -> int:
        return msgspec.json.decode(self.storage.read(HORIZON), type=int) if self.storage.exists(HORIZON) else 0

    def save(self, segment: int, catalogue: Catalogue) -> None:
        snapshot = Snapshot(segment, list(catalogue.sources.values()), list(catalogue.documents.values()))
        self.storage.write(SNAPSHOT, msgspec.msgpack.encode(snapshot))
        self.storage.write(HORIZON, msgspec.json.encode(segment))

    def load(self) -> tuple[int, Catalogue]:
        horizon = self.horizon()
        if not horizon and not self.storage.exists(SNAPSHOT):
            return 0, Catalogue()
        try:
            snapshot = msgspec.msgpack.decode(self.storage.read(SNAPSHOT), type=Snapshot)
        except (OSError, msgspec.DecodeError) as error:
            raise self._damaged(SNAPSHOT, error) from error
        if snapshot.segment < horizon:
            raise self._damaged(SNAPSHOT, "it is older than the journal")
        return snapshot.segment, Catalogue(snapshot.sources, snapshot.documents)

    def _read_bodies(self, segment: int) -> dict[str, bytes]:
        columns = self._read(segment, ["body_key", "body"])
        return dict(zip(columns["body_key"], columns["body"], strict=True))

    def _read(self, segment: int, columns: list[str]) -> dict[str, list[Any]]:
        with self.storage.open(_key(segment)) as file:
            try:
                table = pq.ParquetFile(file, page_checksum_verification=True).read(columns, use_threads=False)
            except (pa.ArrowException, OSError) as error:
                raise self._damaged(_key(segment), error) from error
        return dict(table.to_pydict())

    def _damaged(self, key: str, cause: object) -> DamagedError:
        return DamagedError(f"{self.storage.root / key} is damaged ({cause}); restore it from a copy")


def _key(segment: int) -> str:
    return f"{FOLDER}/{segment:012d}.parquet"


def _body_key(kind: type[Read | Tried | Embedded], reading: int) -> str:
    return f"{'embedded' if kind is Embedded else 'read'}:{reading:016x}"

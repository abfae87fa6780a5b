"""The journal's files: numbered Parquet segments of events, and a snapshot that stands for the early ones."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any

import msgspec

from pipelines.model.source import SkippedFile
from pipelines.storage.storage import DamagedError, Storage
from pipelines.store.catalogue import Catalogue
from pipelines.store.events import Embedded, Entry, Event, Read, Tried
from pipelines.store.state import DocumentState, SourceState

FOLDER = "journal"
SNAPSHOT = f"{FOLDER}/snapshot.msgpack"
# Small, so that a follower can poll it: the last segment that may have been deleted.
HORIZON = f"{FOLDER}/horizon.json"

CURE = "`pecia run` or `pecia verify --repair` recovers all that is left"

COLUMNS = ["event", "body_key", "body"]

_event_decoder = msgspec.json.Decoder(Event)


class Snapshot(msgspec.Struct):
    segment: int
    sources: list[SourceState]
    documents: list[DocumentState]
    skipped: dict[str, tuple[SkippedFile, ...]] = {}


class Journal:
    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self._bodies = lru_cache(maxsize=8)(self._read_bodies)  # A body never changes.

    def append(self, segment: int, entries: Sequence[Entry]) -> None:
        columns: list[Sequence[object]] = [
            [msgspec.json.encode(entry.event).decode() for entry in entries],
            [_body_key(type(e), e.reading) if isinstance(e, Read | Tried | Embedded) else None for e, _ in entries],
            [entry.body for entry in entries],
        ]
        self.storage.create(segment_key(segment), _encoded(columns))

    def scrub(self, segment: int, doc_ids: Collection[str]) -> None:
        """Takes these documents' bodies out of a segment. Its events stay, for followers that have yet to see them."""
        theirs = [isinstance(one, Read | Tried | Embedded) and one.doc_id in doc_ids for one in self.events(segment)]
        if any(theirs):
            events, *others = self._read(segment, COLUMNS).values()
            kept = [[None if gone else value for value, gone in zip(one, theirs, strict=True)] for one in others]
            if kept != others:
                self.storage.write(segment_key(segment), _encoded([events, *kept]))

    def check(self, segment: int) -> None:
        """Raises DamagedError unless all of it can be read."""
        try:
            self._read(segment, COLUMNS)
        except FileNotFoundError:
            raise self.damaged(segment_key(segment), "is missing") from None

    def events(self, segment: int) -> list[Event]:
        """Raises FileNotFoundError if the segment is not written yet, or no longer there."""
        return [_event_decoder.decode(text) for text in self._read(segment, ["event"])["event"]]

    def body(self, segment: int, kind: type[Read | Embedded], reading: int) -> bytes:
        """Raises KeyError if it has been scrubbed."""
        return self._bodies(segment)[_body_key(kind, reading)]

    def segments(self) -> list[int]:
        return [int(name.removesuffix(".parquet")) for name in self.storage.names(FOLDER) if name[:12].isdigit()]

    def delete(self, segments: Collection[int]) -> None:
        self.storage.delete(*map(segment_key, segments))

    def horizon(self) -> int:
        try:
            return msgspec.json.decode(self.storage.read(HORIZON), type=int)
        except FileNotFoundError:
            return 0
        except ValueError:
            raise self.damaged(HORIZON) from None

    def save(self, segment: int, catalogue: Catalogue) -> None:
        snapshot = Snapshot(
            segment, list(catalogue.sources.values()), list(catalogue.documents.values()), catalogue.skipped
        )
        self.storage.write(SNAPSHOT, msgspec.msgpack.encode(snapshot))
        self.storage.write(HORIZON, msgspec.json.encode(segment))

    def load(self, horizon: int = 0) -> tuple[int, Catalogue]:
        """The snapshot, which must reach as far as this horizon."""
        try:
            snapshot = msgspec.msgpack.decode(self.storage.read(SNAPSHOT), type=Snapshot)
            catalogue = Catalogue(snapshot.sources, snapshot.documents, snapshot.skipped)
        except FileNotFoundError:
            if horizon:
                raise self.damaged(SNAPSHOT, "is missing") from None
            return 0, Catalogue()
        except (ValueError, KeyError):
            raise self.damaged(SNAPSHOT) from None
        if snapshot.segment < horizon:
            raise self.damaged(SNAPSHOT, "is older than the journal")
        return snapshot.segment, catalogue

    def damaged(self, key: str, problem: str = "is damaged") -> DamagedError:
        return DamagedError(f"{self.storage.location}/{key} {problem}; {CURE}", key, problem)

    def _read_bodies(self, segment: int) -> dict[str, bytes]:
        columns = self._read(segment, ["body_key", "body"])
        return dict(zip(columns["body_key"], columns["body"], strict=True))

    def _read(self, segment: int, columns: list[str]) -> dict[str, list[Any]]:
        with self.storage.open(key := segment_key(segment)) as file:
            from pipelines.store.segment_files import columns_of

            found = columns_of(file, columns, lambda: self.damaged(key))
        return self._read(segment, columns) if found is None else found


def segment_key(segment: int) -> str:
    return f"{FOLDER}/{segment:012d}.parquet"


def _encoded(columns: Sequence[Sequence[object]]) -> bytes:
    from pipelines.store.segment_files import encoded

    return encoded(columns)


def _body_key(kind: type[Read | Tried | Embedded], reading: int) -> str:
    return f"{'embedded' if kind is Embedded else 'read'}:{reading:016x}"

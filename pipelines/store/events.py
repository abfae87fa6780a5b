"""Everything that can happen to a corpus. Events are stored, so fields may be added (with defaults) but not changed."""

from datetime import date
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from cluster.settings import Lane
from pipelines.model.page import Route
from pipelines.model.reading import Chunk, Passages, Reading, Status
from pipelines.model.source import Inspection, SkippedFile, Source


class Base(Struct, frozen=True, tag=str.lower, tag_field="kind", omit_defaults=True):
    pass


class Listed(Base, frozen=True):
    source: Source


class Unlisted(Base, frozen=True):
    """A source went away: before it was ever opened, or to another place where its document is known too."""

    key: str
    superseded: bool = False  # Another file has its name now, so its document may be left with no source.
    successor: str | None = None  # The document of which that one is then an earlier version, or an earlier part.


class Skipped(Base, frozen=True):
    """All that was skipped in a folder, glob or manifest, in place of what was before."""

    place: str
    files: tuple[SkippedFile, ...]


class Unreadable(Base, frozen=True):
    """A source's bytes cannot be had, so it has no document."""

    key: str
    error: str
    error_code: str = "source_unavailable"


class Opened(Base, frozen=True):
    key: str
    inspection: Inspection


class Routed(Base, frozen=True):
    """`due` is the lane that the page now waits for."""

    doc_id: str
    page: int
    route: Route
    due: Lane | None
    after: int = 0  # The reading that the page had when this was decided.


class Attempted(Base, frozen=True):
    """A try at the page ended in a crash or was killed."""

    doc_id: str
    page: int


class Read(Base, frozen=True):
    """A reading or a correction, which is the entry's body."""

    doc_id: str
    page: int
    reading: int
    replaces: int  # 0 for a page's first reading.
    status: Status
    lane: Lane
    route: Route
    confidence: float = 1.0
    low: bool = False  # Below the job's threshold of confidence.
    due: Lane | None = None  # A better lane that is still to come.
    rejected: bool = False  # Worse than the reading that stands, so only for the history.
    correction: bool = False
    error_code: str | None = None
    hidden_text: bool = False  # The page hides some text, which was left out.
    restored: bool = False  # A person went back to it, so it replaces any reading.


class Tried(Base, frozen=True):
    """A candidate model's reading, which is the entry's body. It changes nothing but the history."""

    doc_id: str
    page: int
    reading: int


class Embedded(Base, frozen=True):
    """The body holds the reading's chunks and their vectors."""

    doc_id: str
    page: int
    reading: int


class Unembedded(Base, frozen=True):
    """The document's vectors are void, because the corpus is changing its embedder or has lost their file."""

    doc_id: str


class Lost(Base, frozen=True):
    """These sealed readings were destroyed, so their pages wait to be read again."""

    doc_id: str
    readings: tuple[int, ...]


class Sealed(Base, frozen=True):
    doc_id: str
    version: int


class Restricted(Base, frozen=True):
    doc_id: str
    until: date | None  # Its last closed day. None lifts what a person had set.


class Removed(Base, frozen=True):
    doc_id: str


Event = (
    Listed
    | Unlisted
    | Skipped
    | Unreadable
    | Opened
    | Routed
    | Attempted
    | Read
    | Tried
    | Embedded
    | Unembedded
    | Lost
    | Sealed
    | Restricted
    | Removed
)


class Entry(NamedTuple):
    """An event is small, and every follower keeps what it says. A body is large, and fetched when needed."""

    event: Event
    body: bytes | None = None


class ChunkedReading(Reading, frozen=True, omit_defaults=True):
    """A body that also has the reading's chunks. Decoded as a `Reading` it loses them, so they never go out of date."""

    chunks: tuple[Chunk, ...] = ()


def read_entry(
    doc_id: str,
    reading: Reading,
    *,
    replaces: int,
    low: bool = False,
    due: Lane | None = None,
    rejected: bool = False,
    restored: bool = False,
    chunks: tuple[Chunk, ...] = (),
) -> Entry:
    """With its `chunks`, which are cut on many cores, the one process that indexes them need not cut them."""
    event = Read(
        doc_id,
        reading.page,
        reading.id,
        replaces,
        reading.status,
        reading.lane,
        reading.route,
        confidence=reading.content.confidence,
        low=low,
        due=due,
        rejected=rejected,
        correction=reading.corrected_by is not None,
        error_code=reading.error_code,
        hidden_text=reading.content.hidden_text,
        restored=restored,
    )
    body = ChunkedReading(**asdict(replace(reading, replaces=reading.replaces or replaces or None)), chunks=chunks)
    return Entry(event, msgspec.msgpack.encode(body))


def trial_entry(doc_id: str, reading: Reading) -> Entry:
    return Entry(Tried(doc_id, reading.page, reading.id), msgspec.msgpack.encode(reading))


def embedded_entry(doc_id: str, page: int, reading: int, passages: Passages) -> Entry:
    return Entry(Embedded(doc_id, page, reading), msgspec.msgpack.encode(passages))

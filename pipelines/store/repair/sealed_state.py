"""What a document's sealed files say about it, for when the journal no longer does."""

from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

import msgspec

from pipelines.model.page import Route
from pipelines.model.source import Inspection, Source
from pipelines.storage.storage import DamagedError, Storage
from pipelines.store.state import PageState
from pipelines.store.tables.keys import table_key
from pipelines.store.tables.rows import ORIGIN, Origin, Row
from pipelines.store.tables.schemas import open_parquet, unless_unreadable
from pipelines.store.tables.shelf import open_anywhere

_PAGE_COLUMNS = [
    *("page", "reading_id", "read_at", "status", "error_code", "confidence", "corrected_by"),
    *("lane", "wanted_lane", "fallback_lane", "route_reasons"),
]


class SealedPage(NamedTuple):
    state: PageState
    at: datetime


class SealedState(NamedTuple):
    origin: Origin | None
    pages: dict[int, SealedPage]


def remains_of(storage: Storage, doc_id: str, low_confidence: float) -> SealedState:
    rows, footer = _read(storage, "documents", doc_id, None)
    origin = None
    if rows:
        origin = msgspec.json.decode(footer[ORIGIN], type=Origin) if ORIGIN in footer else _origin(rows[0])
    embedded = {row["reading_id"] for row in _read(storage, "chunks", doc_id, ["reading_id"])[0]}
    pages = {
        row["page"]: SealedPage(_state(row, row["reading_id"] in embedded, low_confidence), row["read_at"])
        for row in _read(storage, "pages", doc_id, _PAGE_COLUMNS)[0]
    }
    return SealedState(origin, pages)


def _read(storage: Storage, table: str, doc_id: str, columns: list[str] | None) -> tuple[list[Row], dict[bytes, bytes]]:
    """Nothing, of a file that is missing or damaged."""
    with (
        suppress(DamagedError),
        unless_unreadable(lambda: DamagedError("")),
        open_anywhere(storage, table_key(table, doc_id)) as f,
    ):
        parquet = open_parquet(f)
        return parquet.read(columns, use_threads=False).to_pylist(), parquet.metadata.metadata or {}
    return [], {}


def _origin(row: Row) -> Origin:
    """From a row with no footer. It has no stamps, so the next job hashes these sources again."""
    count, places, names = row["page_count"], row["sources"], row["names"]
    error = (None, None) if count else (row["error"], row["error_code"])
    inspection = Inspection(row["doc_id"], row["size"], (count,) if count else (), dict(row["metadata"]), *error)
    if len(names) != len(places):  # Some share a name.
        names = [place["path"] for place in places]
    described = row["identifier"], row["language"], dict(row["fields"])
    pairs = zip(places, names, strict=True)
    return Origin(inspection, [Source(at["root"], at["path"], name, row["size"], "", *described) for at, name in pairs])


def _state(row: Row, embedded: bool, low_confidence: float) -> PageState:
    return PageState(
        route=Route(row["wanted_lane"], row["fallback_lane"], tuple(row["route_reasons"])),
        reading=int(row["reading_id"], 16),
        status=row["status"],
        lane=row["lane"],
        tried=None if row["status"] == "failed" else row["lane"],
        confidence=row["confidence"],
        low=row["status"] == "read" and row["confidence"] < low_confidence,
        corrected=row["corrected_by"] is not None,
        error_code=row["error_code"],
        embedded=embedded,
    )

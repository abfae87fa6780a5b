"""Between Pecia's types and the rows of its tables."""

from datetime import UTC, date, datetime, timedelta
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from pipelines.layout.markdown import to_markdown, to_text
from pipelines.model.page import Block, Content, PageFacts, Route, SourceImage
from pipelines.model.reading import Chunk, Reading, Timings
from pipelines.model.source import Inspection, Source
from pipelines.store.state import DocumentState

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

Row = dict[str, Any]

_BLOCK_DEFAULTS = {"confidence": 1.0, "lines": ()}  # Left out when a block is encoded.


ORIGIN = b"pecia.origin"  # In the footer of a document's row.


class Origin(msgspec.Struct):
    """What the row leaves out, and recovery needs so that nothing is hashed again."""

    inspection: Inspection
    sources: list[Source]
    earlier: tuple[str, ...] = ()
    restricted_until: date | None = None


def reading_id(reading: int) -> str:
    return f"{reading:016x}"


def page_row(doc_id: str, reading: Reading) -> Row:
    """Fits both `pages` and `history`."""
    content, facts = reading.content, reading.facts
    return {
        "doc_id": doc_id,
        "page": reading.page,
        "label": facts.label if facts else None,
        "status": reading.status,
        "error": reading.error,
        "error_code": reading.error_code,
        "lane": reading.lane,
        "wanted_lane": reading.route.wanted,
        "fallback_lane": reading.route.fallback,
        "route_reasons": reading.route.reasons,
        "reading_id": reading_id(reading.id),
        "replaces": reading_id(reading.replaces) if reading.replaces else None,
        "read_at": reading.at,
        "model": content.model,
        "revision": content.revision,
        "confidence": content.confidence,
        "doubts": content.doubts,
        "language": content.language,
        "script": content.script,
        "width_pt": facts.width_pt if facts else None,
        "height_pt": facts.height_pt if facts else None,
        "source_image": msgspec.to_builtins(facts.image) if facts else None,
        "rotation": content.rotation,
        "timings": msgspec.structs.asdict(reading.timings),
        "corrected_by": reading.corrected_by,
        "corrects": reading_id(reading.corrects) if reading.corrects else None,
        "text": to_text(content.blocks),
        "markdown": to_markdown(content.blocks),
        "blocks": [_BLOCK_DEFAULTS | block for block in msgspec.to_builtins(content.blocks)],
        "raw": content.raw,
        "candidate": reading.candidate,
    }


def row_at(pages: pa.Table, position: int) -> Row:
    """Its time is converted here, since Arrow would import pandas to do that, which slows a question's start."""
    row: Row = pages.slice(position, 1).drop_columns("read_at").to_pylist()[0]
    row["read_at"] = _EPOCH + timedelta(microseconds=pages["read_at"][position].value)
    return row


def reading_of(row: Row) -> Reading:
    image = msgspec.convert(row["source_image"], SourceImage | None)
    return Reading(
        page=row["page"],
        lane=row["lane"],
        route=Route(row["wanted_lane"], row["fallback_lane"], tuple(row["route_reasons"])),
        content=Content(
            blocks=msgspec.convert(row["blocks"], tuple[Block, ...]),
            confidence=row["confidence"],
            doubts=tuple(row["doubts"]),
            model=row["model"],
            revision=row["revision"],
            language=row["language"],
            script=row["script"],
            rotation=row["rotation"],
            raw=row.get("raw"),
        ),
        facts=None if row["width_pt"] is None else PageFacts(row["width_pt"], row["height_pt"], row["label"], image),
        timings=Timings(**row["timings"]),
        error=row["error"],
        error_code=row["error_code"],
        corrected_by=row["corrected_by"],
        corrects=int(row["corrects"], 16) if row["corrects"] else None,
        replaces=int(row["replaces"], 16) if row["replaces"] else None,
        candidate=row.get("candidate", False),
        id=int(row["reading_id"], 16),
        at=row["read_at"].astimezone(UTC),
    )


def chunk_row(doc_id: str, number: int, reading: int, chunk: Chunk, vector: bytes) -> Row:
    identity = {"doc_id": doc_id, "chunk": number, "reading_id": reading_id(reading)}
    return identity | msgspec.structs.asdict(chunk) | {"vector": np.frombuffer(vector, np.float32)}


def document_row(document: DocumentState) -> Row:
    found, sources = document.inspection, list(document.sources.values())
    failed = sum(page.status == "failed" for page in document.pages)
    error, error_code = found.error, found.error_code
    if failed:
        error, error_code = f"{failed} of {len(document.pages)} pages failed", "pages_failed"
    return {
        "doc_id": document.doc_id,
        "names": document.names,
        "sources": [{"root": source.root, "path": source.path} for source in sources],
        "size": found.size,
        "page_count": len(document.pages),
        "status": "done" if not error else "failed" if failed == len(document.pages) else "partial",
        "error": error,
        "error_code": error_code,
        "metadata": list(found.metadata.items()),
        "identifier": next((source.identifier for source in sources if source.identifier), None),
        "language": next((source.language for source in sources if source.language), None),
        "fields": list({name: value for source in sources[::-1] for name, value in source.fields.items()}.items()),
        "sealed_at": datetime.now(UTC),
    }

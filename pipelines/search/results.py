"""What search, ask and status return. Their JSON is these fields, on the command line and over HTTP alike."""

from msgspec import Struct

from cluster.settings import Lane
from pipelines.page import Box
from pipelines.store.coverage import Coverage, LaneStatus
from pipelines.store.failures import Failure
from pipelines.store.records import JobRecord


class Hit(Struct, frozen=True):
    document: str
    doc_id: str
    page: int
    text: str
    boxes: tuple[Box, ...]
    score: float


class Hits(Struct, frozen=True):
    hits: list[Hit]
    coverage: Coverage


class Citation(Struct, frozen=True):
    document: str
    doc_id: str
    page: int
    quote: str
    boxes: tuple[Box, ...]


class Answer(Struct, frozen=True):
    answer: str | None  # None if the pages searched hold no evidence.
    citations: list[Citation]
    coverage: Coverage


class Status(Struct, frozen=True):
    coverage: Coverage
    lanes: dict[Lane, LaneStatus]
    documents: int
    documents_sealed: int
    failures: list[Failure]  # The first hundred.
    job: JobRecord | None  # The latest.

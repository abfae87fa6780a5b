"""The JSON of the service's own routes, for the routes and the client alike."""

from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING, Self

from msgspec import Struct

from cluster.settings import Lane
from pipelines.job_records.orders import Order
from pipelines.job_records.records import JobRecord
from pipelines.model.page import Block
from pipelines.model.reading import Status

if TYPE_CHECKING:  # It would load FAISS into every client.
    from pipelines.store.repair.verify import Damage

MB = 1_000_000


class Refusal(Struct, frozen=True):
    error: str


class Health(Struct, frozen=True):
    status: str


class CorpusInfo(Struct, frozen=True):
    name: str
    location: str
    may_write: bool
    roots: tuple[str, ...]  # Where its jobs' sources may lie.
    may_see_restricted: bool = False


class Corpora(Struct, frozen=True):
    corpora: list[CorpusInfo]


class Limits(Struct, frozen=True):
    file_mb: float
    pages: int
    upload_mb: float
    parse_mb: float
    parse_pages: int
    json_mb: float
    question_characters: int
    requests_per_minute: int | None


class ServiceInfo(Struct, frozen=True):
    version: str
    caller: str  # The key's name, or "local".
    needs_key: bool
    corpora: list[CorpusInfo]
    lanes: tuple[Lane, ...]
    takes_jobs: bool
    dashboard_url: str | None
    limits: Limits


class Submission(Order, frozen=True):
    """An order, and passwords to try on its encrypted PDFs."""

    passwords: tuple[str, ...] = ()


class Jobs(Struct, frozen=True):
    jobs: list[JobRecord]  # Newest first.


class Upload(Struct, frozen=True):
    source: str
    job: JobRecord | None


class ParsedPage(Struct, frozen=True):
    page: int
    status: Status
    lane: Lane
    confidence: float
    text: str
    markdown: str
    blocks: tuple[Block, ...]
    label: str | None
    width_pt: float | None
    height_pt: float | None
    language: str | None
    model: str
    revision: str
    route_reasons: tuple[str, ...]
    doubts: tuple[str, ...]
    error: str | None
    error_code: str | None


class Parsed(Struct, frozen=True):
    doc_id: str
    size: int
    metadata: dict[str, str]
    pages: list[ParsedPage]


class RemovedDocument(Struct, frozen=True):
    document: str
    doc_id: str


class Removal(Struct, frozen=True):
    removed: list[RemovedDocument]


class RestrictedDocument(Struct, frozen=True):
    document: str
    doc_id: str
    until: date | None  # Its last closed day, by a person or the catalogue. 9999-12-31 is for good.


class Restriction(Struct, frozen=True):
    documents: list[RestrictedDocument]


class Folders(Struct, frozen=True):
    folders: list[str]
    parent: str | None  # None at a root.


class Finding(Struct, frozen=True):
    document: str
    file: str
    problem: str
    repaired: bool
    remedy: str | None  # What a repair did, or would do.


class Verification(Struct, frozen=True):
    sound: bool  # Nothing was found, or all of it was repaired.
    damage: list[Finding]

    @classmethod
    def of(cls, found: Sequence["Damage"]) -> Self:
        damage = [Finding(one.document, one.file, one.problem, one.repaired, one.remedy) for one in found]
        return cls(all(one.repaired for one in damage), damage)

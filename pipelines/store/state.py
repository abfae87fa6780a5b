"""What is kept in memory about each source, document and page. A snapshot stores the fields by position."""

from collections import Counter
from datetime import date
from typing import NamedTuple

from msgspec import Struct

from cluster.settings import VISION_LANES, Lane
from pipelines.model.page import SURE_PROSE, Route
from pipelines.model.reading import Status
from pipelines.model.source import Inspection, Source

SEALED = 0  # In place of a journal segment: the body lies in the document's sealed files.


class PageKind(NamedTuple):
    """All that counting needs to know about a page."""

    status: Status | None
    lane: Lane | None
    due: Lane | None
    low: bool
    embedded: bool
    bound_for_model: bool
    read_by_ocr: bool
    sure_prose: bool


Tally = Counter[PageKind]


class PageState(Struct, frozen=True, array_like=True, gc=False):
    route: Route | None = None
    due: Lane | None = None
    reading: int = 0
    status: Status | None = None
    lane: Lane | None = None
    tried: Lane | None = None  # The last lane that gave a result, kept or not.
    confidence: float = 0.0
    low: bool = False
    corrected: bool = False
    error_code: str | None = None
    attempts: int = 0
    embedded: bool = False
    segment: int = SEALED  # Where the reading lies.
    chunk_segment: int = SEALED
    earlier_ocr: tuple[int, int] | None = None  # Segment and id of OCR's reading, once a model's has replaced it.
    hidden_text: bool = False

    @property
    def kind(self) -> PageKind:
        by_ocr = self.bound_for_model, self.ocr_reading is not None, self.sure_prose
        return PageKind(self.status, self.lane, self.due, self.low, self.embedded, *by_ocr)

    @property
    def from_pixels(self) -> bool:
        """Its text may have the slips of OCR."""
        return self.lane != "text" and not self.corrected

    @property
    def sure_prose(self) -> bool:
        """It is a scan that OCR has read well enough for no vision model to be needed."""
        return self.route is not None and self.route.wanted == "ocr" and SURE_PROSE in self.route.reasons

    @property
    def bound_for_model(self) -> bool:
        """It waits for OCR, and goes on to a vision model unless OCR is sure of it."""
        wanted = self.route is not None and self.route.fallback == "ocr" and self.route.wanted in VISION_LANES
        return wanted and self.due == "ocr" and self.pixels_unread

    @property
    def pixels_unread(self) -> bool:
        """OCR has not read it, and no model has had its turn."""
        if self.tried in VISION_LANES:
            return False
        return self.lane in (None, "text") or (self.lane == "ocr" and self.status == "failed")

    @property
    def ocr_reading(self) -> tuple[int, int] | None:
        """Its segment and id, whether it stands or not. Models' readings are checked against it."""
        return (self.segment, self.reading) if self.lane == "ocr" and self.status == "read" else self.earlier_ocr

    @property
    def lane_failed(self) -> bool:
        """It has a reading, but only because the model that it wants gave none."""
        wanted = self.route is not None and self.route.wanted in VISION_LANES and self.tried not in VISION_LANES
        return wanted and self.settled and self.status == "read" and self.attempts > 0

    @property
    def settled(self) -> bool:
        return self.status is not None and self.due is None

    @property
    def unembedded(self) -> bool:
        return self.status == "read" and not self.embedded


class SourceState(Struct, array_like=True, gc=False):
    source: Source
    doc_id: str | None = None  # None until its present bytes have been hashed.
    error: str | None = None
    error_code: str | None = None
    earlier: str | None = None  # Until it is opened: the document that it was before it changed.


class DocumentState(Struct, array_like=True):
    inspection: Inspection
    pages: list[PageState]  # pages[0] is page 1.
    sources: dict[str, Source] = {}
    superseded: list[tuple[int, int]] = []  # Segment and id of readings that sealing must move to the history.
    version: int = 0  # Counts the events that sealing has to reflect.
    sealed_version: int = 0
    removed: bool = False
    earlier: tuple[str, ...] = ()  # The documents that its files were before they changed, the latest first.
    shelved: bool = False  # It is an earlier version, or was one when it was last sealed.
    restricted_until: date | None = None  # As a person set it. The catalogue may close it too.

    @property
    def doc_id(self) -> str:
        return self.inspection.doc_id

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(source.name for source in self.sources.values()))

    @property
    def title(self) -> str:
        return next(iter(self.names), self.doc_id[:12])

    @property
    def current(self) -> bool:
        """False for the earlier content of a file that has changed. Its results are kept but not searched."""
        return bool(self.sources) and not self.removed

    @property
    def sealed(self) -> bool:
        return self.version == self.sealed_version

    @property
    def ready_to_seal(self) -> bool:
        whole = self.inspection.known or self.removed
        return whole and not self.sealed and all(page.settled and not page.unembedded for page in self.pages)

    def tally(self) -> Tally:
        return Counter(page.kind for page in self.pages)

    def segments(self) -> set[int]:
        """The journal segments that hold something of this document that is not sealed yet."""
        held = {segment for page in self.pages for segment in (page.segment, page.chunk_segment)}
        return (held | {segment for segment, _ in self.superseded}) - {SEALED}

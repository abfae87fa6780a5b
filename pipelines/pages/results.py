"""The journal entry for what came of a page in a lane: a reading, a blank page or a failure."""

from msgspec import Struct
from msgspec.structs import replace

from cluster.settings import Lane, ReadingSettings
from pipelines.model.page import Content, PageFacts, Route
from pipelines.model.reading import Reading, Timings
from pipelines.pages.notes import with_notes
from pipelines.pages.transitions import AfterReading, LanePolicy, next_lane
from pipelines.routing.ocr import route_after_ocr
from pipelines.search.chunks import chunks_of
from pipelines.store.events import Entry, read_entry
from pipelines.store.state import PageState

UNROUTED = Route("text", "text", ("could not be surveyed",))
BLANK = Route("text", "text", ("blank",))


class Failed(Struct, frozen=True):
    code: str
    message: str


class Rendered(Struct, frozen=True):
    route: Route
    facts: PageFacts
    blank: bool
    render_s: float
    moved_to: Lane | None = None  # A better lane than the one that it was rendered for.


def failure_entry(
    doc_id: str,
    page: int,
    state: PageState,
    lane: Lane,
    failed: Failed,
    facts: PageFacts | None = None,
    due: Lane | None = None,
) -> Entry:
    route, content = state.route or UNROUTED, Content(confidence=0.0)
    reading = Reading(page, lane, route, content, facts, error=failed.message, error_code=failed.code)
    return read_entry(doc_id, reading, replaces=state.reading, due=due)


def blank_entry(doc_id: str, page: int, state: PageState, rendered: Rendered) -> Entry:
    """No model saw the page, so it is put down to the cheapest lane."""
    content = with_notes(Content(model="blank-page check"), rendered.facts, rendered.route)
    timings = Timings(render_s=rendered.render_s)
    return read_entry(doc_id, Reading(page, "text", BLANK, content, rendered.facts, timings), replaces=state.reading)


def lane_entry(doc_id: str, reading: Reading, state: PageState, policy: LanePolicy, settings: ReadingSettings) -> Entry:
    reading = replace(reading, content=with_notes(reading.content, reading.facts, state.route or reading.route))
    low = reading.content.confidence < settings.low_confidence
    if reading.lane == "ocr" and state.pixels_unread:
        reading = replace(reading, route=route_after_ocr(reading.route, reading.content, settings))
    due = next_lane(state, AfterReading(reading.lane, reading.route, low), policy)
    rejected = _is_worse(reading, low, state)
    return read_entry(
        doc_id, reading, replaces=state.reading, low=low, due=due, rejected=rejected, chunks=chunks_of(reading)
    )


def _is_worse(reading: Reading, low: bool, state: PageState) -> bool:
    """Than the reading that stands."""
    if state.status != "read":
        return False
    if reading.status == "blank":
        return True
    # The OCR lane has checked the text layer against the pixels, so its word on that is final.
    if reading.lane == "ocr" and state.lane == "text":
        return False
    # OCR's reading knows nothing of the dispute, so keeping it would hide the doubt.
    if reading.content.disputed and state.lane == "ocr":
        return False
    return low and reading.content.confidence < state.confidence

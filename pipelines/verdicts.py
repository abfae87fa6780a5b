"""What becomes of a page after a lane's turn: its reading stands, gives way, or goes on to another lane."""

from collections.abc import Collection

from msgspec import Struct

from cluster.settings import VISION_LANES, Lane
from pipelines.page import Content, PageFacts, Route
from pipelines.reading import Reading, Timings
from pipelines.routing.lanes import better_lane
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
    content, timings = Content(model="blank-page check"), Timings(render_s=rendered.render_s)
    return read_entry(doc_id, Reading(page, "text", BLANK, content, rendered.facts, timings), replaces=state.reading)


def lane_entry(
    doc_id: str, reading: Reading, state: PageState, lanes: Collection[Lane], low_confidence: float
) -> Entry:
    confidence = reading.content.confidence
    low = confidence < low_confidence
    # The OCR lane has checked the text layer against the pixels, so its word on that is final.
    overrules = reading.lane == "ocr" and state.lane == "text" and reading.status == "read"
    worse = reading.status == "blank" or (low and confidence < state.confidence)
    rejected = state.status == "read" and worse and not overrules
    due = lane_after(reading.lane, state, lanes) if low else None
    return read_entry(doc_id, reading, replaces=state.reading, low=low, due=due, rejected=rejected)


def lane_after(lane: Lane, state: PageState, lanes: Collection[Lane]) -> Lane | None:
    """Up through the models. If they all do badly and OCR has not had its turn, it may yet do better."""
    if lane == "ocr" and (state.tried in VISION_LANES or state.lane in VISION_LANES):
        return None
    needs_pixels = state.route is not None and state.route.fallback == "ocr"
    last_resort = lane in VISION_LANES and "ocr" in lanes and needs_pixels and state.lane != "ocr"
    return better_lane(lane, lanes) or ("ocr" if last_resort else None)

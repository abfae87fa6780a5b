"""What becomes of a page after a lane's turn: its reading stands, gives way, or goes on to another lane."""

from collections.abc import Collection

from msgspec import Struct
from msgspec.structs import replace

from cluster.settings import VISION_LANES, Lane, ReadingSettings
from pipelines.model.page import Content, PageFacts, Route
from pipelines.model.reading import Reading, Timings
from pipelines.pages.transitions import better_lane, lane_for
from pipelines.routing.ocr import route_after_ocr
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
    content, timings = Content(model="blank-page check"), Timings(render_s=rendered.render_s)
    return read_entry(doc_id, Reading(page, "text", BLANK, content, rendered.facts, timings), replaces=state.reading)


def lane_entry(
    doc_id: str, reading: Reading, state: PageState, lanes: Collection[Lane], settings: ReadingSettings
) -> Entry:
    low = reading.content.confidence < settings.low_confidence
    due = lane_after(reading.lane, state, lanes) if low else None
    if reading.lane == "ocr" and state.pixels_unread:
        reading = replace(reading, route=route_after_ocr(reading.route, reading.content, settings.quality))
        wanted = lane_for(reading.route, lanes)
        due = wanted if wanted in VISION_LANES and reading.route.fallback == "ocr" else due
    return read_entry(
        doc_id, reading, replaces=state.reading, low=low, due=due, rejected=_is_worse(reading, low, state)
    )


def lane_after(lane: Lane, state: PageState, lanes: Collection[Lane]) -> Lane | None:
    """Up through the models. If they all do badly and OCR has not had its turn, it may yet do better."""
    if lane == "ocr" and (state.tried in VISION_LANES or state.lane in VISION_LANES):
        return None
    needs_pixels = state.route is not None and state.route.fallback == "ocr"
    had_ocr = state.lane == "ocr" or state.ocr_reading is not None
    last_resort = lane in VISION_LANES and "ocr" in lanes and needs_pixels and not had_ocr
    return better_lane(lane, lanes) or ("ocr" if last_resort else None)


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

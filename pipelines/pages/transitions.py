"""Which lane is next for a page. `next_lane` decides that everywhere; docs/architecture.md draws its states."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from cluster.settings import LANES, VISION_LANES, Lane
from pipelines.model.page import Route
from pipelines.model.reading import PASSING_ERRORS
from pipelines.store.state import PageState

# Over all runs. After this many, a lane's error on a page is taken to be lasting.
MOST_LANE_ATTEMPTS = 12

TextLayer = Literal["unusable", "blank", "sure", "doubtful"]


@dataclass(frozen=True)
class LanePolicy:
    """The lanes that a job has, and how it uses them."""

    lanes: tuple[Lane, ...]
    ocr_first: bool = False  # A scan passes through OCR on its way to a vision model.
    upgrade: bool = False  # A page that was read by a lesser lane than it wants is read again.
    every_scan: bool = False  # An upgrade also takes the scans that OCR was sure of.


@dataclass(frozen=True)
class AtJobStart:
    """A job takes the page up, as earlier jobs left it."""


@dataclass(frozen=True)
class AfterSurvey:
    route: Route
    layer: TextLayer


@dataclass(frozen=True)
class AfterRendering:
    """The page was rendered for this lane, and its pixels gave this route."""

    lane: Lane
    route: Route


@dataclass(frozen=True)
class AfterReading:
    lane: Lane
    route: Route
    low_confidence: bool


@dataclass(frozen=True)
class AfterFailure:
    """The lane gave no reading, in any of its tries."""

    lane: Lane


@dataclass(frozen=True)
class AfterDiversion:
    """The page was taken out of its lane's queue: to skip OCR, or because the job has lost that lane."""


Occasion = AtJobStart | AfterSurvey | AfterRendering | AfterReading | AfterFailure | AfterDiversion


def next_lane(page: PageState, occasion: Occasion, policy: LanePolicy) -> Lane | None:
    """`page` is its state before the occasion. `text` stands for the survey, and None for nothing more to do."""
    match occasion:
        case AtJobStart():
            return _resumed(page, policy, policy.upgrade)
        case AfterSurvey(route, layer):
            return _surveyed(route, layer, policy)
        case AfterRendering(lane, route):
            better = _first_lane(route, policy.lanes, policy.ocr_first and lane == "ocr")
            return better if route != page.route and outranks(better, lane) else lane
        case AfterReading(lane="ocr") | AfterFailure(lane="ocr") if _ocr_was_last_resort(page, policy):
            return None
        case AfterReading(lane, route, low_confidence):
            is_first_reading_of_scan = lane == "ocr" and page.pixels_unread and route.fallback == "ocr"
            if is_first_reading_of_scan and (wanted := lane_for(route, policy.lanes)) in VISION_LANES:
                return wanted
            return _second_opinion(page, lane, policy) if low_confidence else None
        case AfterFailure(lane):
            return _second_opinion(page, lane, policy)
        case AfterDiversion():
            if page.due == "ocr" and _ocr_was_last_resort(page, policy):
                return "ocr"
            if page.route and page.due in policy.lanes:
                return lane_for(page.route, policy.lanes)
            return _resumed(page, policy, upgrade=False)


def lane_for(route: Route, lanes: Collection[Lane]) -> Lane | None:
    """The best of these lanes. None if only the text lane is at hand and the page needs its pixels read."""
    other_models = VISION_LANES if route.wanted in VISION_LANES else ()
    choices = (route.wanted, *other_models, *LANES[LANES.index(route.fallback) :])
    return next((lane for lane in choices if lane in lanes), None)


def model_for_scans(lanes: Collection[Lane]) -> Lane | None:
    """The vision lane that takes a scan of which nothing more is known."""
    return next((lane for lane in VISION_LANES if lane in lanes), None)


def outranks(lane: Lane | None, other: Lane | None) -> bool:
    return lane is not None and (other is None or LANES.index(lane) > LANES.index(other))


def _first_lane(route: Route, lanes: Collection[Lane], ocr_first: bool) -> Lane | None:
    lane = lane_for(route, lanes)
    is_scan = route.fallback == "ocr"
    return "ocr" if ocr_first and is_scan and lane in VISION_LANES and "ocr" in lanes else lane


def _better_model(lane: Lane, lanes: Collection[Lane]) -> Lane | None:
    return next((other for other in VISION_LANES if other in lanes and outranks(other, lane)), None)


def _surveyed(route: Route, layer: TextLayer, policy: LanePolicy) -> Lane | None:
    if layer == "blank":
        return None
    lane = _first_lane(route, policy.lanes, policy.ocr_first)
    if lane not in ("text", None):
        return lane
    # OCR is no second opinion on a text layer that the router trusted.
    return _better_model("text", policy.lanes) if layer == "doubtful" else None


def _second_opinion(page: PageState, lane: Lane, policy: LanePolicy) -> Lane | None:
    """Up through the models. If they all do badly and OCR has not had its turn, it may yet do better."""
    if better := _better_model(lane, policy.lanes):
        return better
    needs_pixels = page.route is not None and page.route.fallback == "ocr"
    had_ocr = "ocr" in (page.lane, page.tried) or page.ocr_reading is not None
    if _keeps_its_layer(page):
        had_ocr = had_ocr or _starts_with_ocr(page, policy)
    return "ocr" if lane in VISION_LANES and "ocr" in policy.lanes and needs_pixels and not had_ocr else None


def _ocr_was_last_resort(page: PageState, policy: LanePolicy) -> bool:
    if page.tried in VISION_LANES or page.lane in VISION_LANES:
        return True
    return _keeps_its_layer(page) and not _starts_with_ocr(page, policy)


def _keeps_its_layer(page: PageState) -> bool:
    """Lanes that fail on such a page leave no trace in its state, so only their order says which have had it."""
    return page.lane == "text" and page.status == "read"


def _starts_with_ocr(page: PageState, policy: LanePolicy) -> bool:
    return page.route is not None and _first_lane(page.route, policy.lanes, policy.ocr_first) == "ocr"


def _resumed(page: PageState, policy: LanePolicy, upgrade: bool) -> Lane | None:
    if page.route is None or page.due == "text":
        return "text"
    if page.corrected or (page.status == "blank" and page.due is None):
        return None
    if page.due in policy.lanes:
        return page.due
    route = Route("standard", "ocr") if policy.every_scan and page.sure_prose else page.route
    target = _first_lane(route, policy.lanes, policy.ocr_first and page.pixels_unread)
    has_tries_left = page.attempts < MOST_LANE_ATTEMPTS
    if page.status in ("read", "blank"):
        wants_more = upgrade or page.due is not None or (page.lane_failed and has_tries_left)
        return target if wants_more and outranks(target, page.tried) else None
    if page.status is None or page.due:
        return target or "text"
    if page.error_code == "no_lane":
        return target
    return "text" if page.error_code in PASSING_ERRORS and has_tries_left else None

"""From the lane that a page deserves to one that this job has."""

from collections.abc import Collection

from cluster.settings import LANES, VISION_LANES, Lane
from pipelines.model.page import Route
from pipelines.model.reading import PASSING_ERRORS
from pipelines.store.state import PageState

# Over all runs. After this many, a lane's error on a page is taken to be lasting.
MOST_LANE_ATTEMPTS = 12


def outranks(lane: Lane | None, other: Lane | None) -> bool:
    return lane is not None and (other is None or LANES.index(lane) > LANES.index(other))


def lane_for(route: Route, lanes: Collection[Lane]) -> Lane | None:
    """None if only the text lane is at hand and the page needs its pixels read."""
    other_models = VISION_LANES if route.wanted in VISION_LANES else ()
    choices = (route.wanted, *other_models, *LANES[LANES.index(route.fallback) :])
    return next((lane for lane in choices if lane in lanes), None)


def first_lane(route: Route, lanes: Collection[Lane], ocr_first: bool) -> Lane | None:
    """Where a page starts. With `ocr_first`, a scan passes through OCR on its way to a vision model."""
    lane = lane_for(route, lanes)
    is_scan = route.fallback == "ocr"
    return "ocr" if ocr_first and is_scan and lane in VISION_LANES and "ocr" in lanes else lane


def model_for_scans(lanes: Collection[Lane]) -> Lane | None:
    """The vision lane that takes a scan of which nothing more is known."""
    return next((lane for lane in VISION_LANES if lane in lanes), None)


def better_lane(lane: Lane, lanes: Collection[Lane]) -> Lane | None:
    """Where a doubtful reading goes. OCR is no second opinion on a text layer that the router trusted."""
    return next((other for other in VISION_LANES if other in lanes and outranks(other, lane)), None)


def due_lane(page: PageState, lanes: Collection[Lane], upgrade: bool, ocr_first: bool = False) -> Lane | None:
    """What a job with these lanes still has to do for a page, whatever earlier jobs had. `text` is the survey."""
    if page.route is None or page.due == "text":
        return "text"
    if page.corrected or (page.status == "blank" and page.due is None):
        return None
    if page.due in lanes:
        return page.due
    target = first_lane(page.route, lanes, ocr_first and page.pixels_unread)
    if page.status in ("read", "blank"):
        retry = page.lane_failed and page.attempts < MOST_LANE_ATTEMPTS
        wants_more = (upgrade or retry or page.due is not None) and outranks(target, page.tried)
        return target if wants_more else None
    if page.status is None or page.due:
        return target or "text"
    if page.error_code == "no_lane":
        return target
    passing = page.error_code in PASSING_ERRORS and page.attempts < MOST_LANE_ATTEMPTS
    return "text" if passing else None

"""From the lane that a page deserves to one that this job has."""

from collections.abc import Collection

from cluster.settings import LANES, VISION_LANES, Lane
from pipelines.page import Route
from pipelines.reading import PASSING_ERRORS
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


def better_lane(lane: Lane, lanes: Collection[Lane]) -> Lane | None:
    """Where a doubtful reading goes. OCR is no second opinion on a text layer that the router trusted."""
    return next((other for other in VISION_LANES if other in lanes and outranks(other, lane)), None)


def due_lane(page: PageState, lanes: Collection[Lane], upgrade: bool) -> Lane | None:
    """What a job with these lanes still has to do for a page, whatever earlier jobs had. `text` is the survey."""
    if page.route is None or page.due == "text":
        return "text"
    if page.corrected or page.status == "blank":
        return None
    if page.due in lanes:
        return page.due
    target = lane_for(page.route, lanes)
    if page.status == "read":
        wants_more = (upgrade or page.due is not None) and outranks(target, page.tried)
        return target if wants_more else None
    if page.status is None or page.due:
        return target or "text"
    if page.error_code == "no_lane":
        return target
    passing = page.error_code in PASSING_ERRORS and page.attempts < MOST_LANE_ATTEMPTS
    return "text" if passing else None

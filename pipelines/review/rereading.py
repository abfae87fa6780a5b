"""Sending a page to a better lane."""

from collections.abc import Collection

from cluster.errors import ConflictError
from cluster.settings import LANES, Lane
from pipelines.model.page import Route
from pipelines.pages.transitions import outranks
from pipelines.store.events import Routed
from pipelines.store.state import DocumentState, PageState

REASON = "sent by a reviewer"


def better_lanes(page: PageState, lanes: Collection[Lane]) -> list[Lane]:
    """Cheapest first. A page that failed may also go to the lane that it failed in, since the cause may have passed."""
    if page.corrected or page.status not in ("read", "failed"):
        return []
    pixel_lanes = [lane for lane in LANES if lane in lanes and lane != "text"]
    if page.status == "failed":
        return [lane for lane in pixel_lanes if not outranks(page.lane, lane)]
    return [lane for lane in pixel_lanes if outranks(lane, page.lane) and outranks(lane, page.tried)]


def rerouting(document: DocumentState, number: int, lane: Lane | None, lanes: Collection[Lane]) -> Routed:
    """With no `lane`, to the next better one."""
    page = document.pages[number - 1]
    choices = better_lanes(page, lanes)
    if not choices or page.route is None:
        raise ConflictError(_why_none(page, lanes))
    lane = lane or choices[0]
    if lane not in choices:
        raise ConflictError(f"this page can go to {' or '.join(choices)}, but not to {lane}")
    wanted = lane if outranks(lane, page.route.wanted) else page.route.wanted
    route = Route(wanted, page.route.fallback, tuple(dict.fromkeys((*page.route.reasons, REASON))))
    return Routed(document.doc_id, number, route, lane, after=page.reading)


def _why_none(page: PageState, lanes: Collection[Lane]) -> str:
    if page.corrected:
        return "a person has checked this page, and no lane replaces their work"
    if page.status is None:
        return "this page has not been read yet"
    if page.status == "blank":
        return "this page was found blank, and no lane reads it again; if it has text, type that in"
    return f"no lane here ({', '.join(lanes)}) is better than those that have read this page; correct it by hand"

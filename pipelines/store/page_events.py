"""What an event about a page makes of its state. None means that the event does not count."""

from functools import lru_cache

from msgspec.structs import replace

from cluster.settings import VISION_LANES
from pipelines.model.page import Route
from pipelines.store import events
from pipelines.store.state import SEALED, PageState


def page_after(
    page: PageState, event: events.Routed | events.Attempted | events.Read | events.Embedded, segment: int
) -> PageState | None:
    match event:
        case events.Routed():
            stale = event.after != page.reading or page.corrected or (page.route, page.due) == (event.route, event.due)
            return None if stale else replace(page, route=shared(event.route), due=event.due)
        case events.Attempted():
            return replace(page, attempts=page.attempts + 1)
        case events.Embedded():
            fits = page.unembedded and event.reading == page.reading
            return replace(page, embedded=True, chunk_segment=segment) if fits else None
        case events.Read():
            return _page_after_reading(page, event, segment)


def _page_after_reading(page: PageState, event: events.Read, segment: int) -> PageState | None:
    if event.restored:
        if event.replaces != page.reading:
            return None
    elif event.correction:  # A person's work stands even if a lane finished while they typed.
        if event.reading == page.reading or (page.corrected and event.replaces != page.reading):
            return None
    elif page.corrected or event.replaces != page.reading:
        return None
    failed = event.status == "failed"
    tried = page.tried if failed else event.lane
    if page.status in ("read", "blank") and (failed or event.rejected) and not event.restored:
        return replace(page, due=event.due, tried=tried) if page.due == event.lane else None
    return PageState(
        route=shared(event.route),
        due=event.due,
        reading=event.reading,
        status=event.status,
        lane=event.lane,
        tried=tried,
        confidence=event.confidence,
        low=event.low,
        corrected=event.correction,
        error_code=event.error_code,
        attempts=page.attempts if failed else 0,
        segment=segment,
        earlier_ocr=page.ocr_reading if event.lane in VISION_LANES else None,
        hidden_text=event.hidden_text or page.hidden_text,
    )


def as_sealed(page: PageState) -> PageState:
    earlier_ocr = (SEALED, page.earlier_ocr[1]) if page.earlier_ocr else None
    return replace(page, segment=SEALED, chunk_segment=SEALED, earlier_ocr=earlier_ocr)


@lru_cache(maxsize=1024)
def shared(route: Route) -> Route:
    """Millions of pages have a few dozen different routes."""
    return route

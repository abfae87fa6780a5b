"""Routes a shard's pages as a job would, without reading their pixels with any model."""

import time

from msgspec import Struct

from cluster.settings import Lane
from pipelines.pages.results import BLANK, Failed
from pipelines.pages.shards import Shard
from pipelines.pages.steps import Steps
from pipelines.pages.transitions import lane_for
from pipelines.store.events import Read, Routed
from pipelines.store.state import PageState


class PageForecast(Struct, frozen=True):
    lane: Lane | None  # None for a page that would fail.
    wanted: Lane | None
    reasons: tuple[str, ...]
    cpu_s: float = 0.0  # To survey and render it.
    blank: bool = False
    by_ocr: bool = False  # For good, or on its way to `lane`.


def forecast_pages(steps: Steps, shard: Shard, rendered_for: Lane = "ocr") -> list[PageForecast]:
    start = time.process_time()
    entries = steps.survey(shard, [PageState()] * len(shard.pages))
    survey_s = (time.process_time() - start) / len(entries)
    events = [event for event, _ in entries if isinstance(event, Read | Routed)]
    return [_forecast(steps, shard, event, survey_s, rendered_for) for event in events]


def _forecast(steps: Steps, shard: Shard, event: Read | Routed, survey_s: float, rendered_for: Lane) -> PageForecast:
    route = event.route
    if isinstance(event, Read) and event.error_code:
        return PageForecast(None, None, (event.error_code.replace("_", " "),))
    if event.due is None:
        blank = isinstance(event, Read) and event.status == "blank"
        return PageForecast("text", route.wanted, BLANK.reasons if blank else route.reasons, survey_s, blank)
    start = time.process_time()
    rendered, _ = steps.render(shard, event.page, route, rendered_for)  # Only pixels tell blank and dense scans apart.
    cpu_s = survey_s + time.process_time() - start
    if isinstance(rendered, Failed):
        return PageForecast(None, None, (rendered.code.replace("_", " "),))
    if rendered.blank:
        return PageForecast("text", "text", BLANK.reasons, cpu_s, blank=True)
    lane = event.due if rendered.route == route and event.due != "ocr" else lane_for(rendered.route, steps.lanes)
    return PageForecast(lane, rendered.route.wanted, rendered.route.reasons, cpu_s, by_ocr=event.due == "ocr")

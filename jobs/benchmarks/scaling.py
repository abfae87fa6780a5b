"""Whether Ray, Serve and the store keep replicas busy. The engines are scripted, and pages cost nothing to render."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from cluster.errors import PeciaError
from cluster.settings import Pool, Settings, load_settings
from jobs.benchmarks.harness import busy_span, readings_of_job
from jobs.benchmarks.scripted import scripted_lane
from jobs.running.request import JobRequest, make_request
from pipelines.model.page import Content, PageFacts, Route
from pipelines.model.reading import Reading
from pipelines.model.source import Inspection
from pipelines.pages.results import Rendered
from pipelines.pages.shards import Shard
from pipelines.pages.steps import Steps
from pipelines.readers.vision.known_page import draw_known_page
from pipelines.readers.vision.view import View, view_of_image
from pipelines.sources.files import DiscoveredSource
from pipelines.sources.local_files import identify
from pipelines.store.events import Entry, Routed
from pipelines.store.state import PageState

PAGES_PER_SECOND = 5  # Of a replica that is full.
SLOTS = 16
PAGES_PER_DOCUMENT = 100
DOCUMENTS_PER_REPLICA = 3  # A minute's work.
REPLICAS = (1, 8)


class FreeSteps(Steps, frozen=True):
    def inspect(self, found: DiscoveredSource) -> Inspection:
        return Inspection(identify(found.files, found.volume), found.source.size, (PAGES_PER_DOCUMENT,))

    def survey(self, shard: Shard, states: Sequence[PageState], enough_s: float = 0) -> list[Entry]:
        return [Entry(Routed(shard.doc_id, page, Route("standard", "ocr"), "standard")) for page in shard.pages]

    def render(
        self, shard: Shard, page: int, route: Route, lane: Pool, ocr: Content | None = None
    ) -> tuple[Rendered, View]:
        return Rendered(route, PageFacts(595, 842), blank=False, render_s=0.0), _view()


def run() -> dict[str, Any]:
    results = [_measure(replicas) for replicas in REPLICAS]
    speed_up = results[-1]["pages_per_second"] / results[0]["pages_per_second"]
    return {"engine": f"scripted, {PAGES_PER_SECOND} pages a second", "runs": results, "speed_up": speed_up}


def free_request(folder: Path, documents: int, settings: Settings) -> JobRequest:
    for number in range(documents):
        Path(folder, f"{number}.pdf").write_text(str(number))
    return replace(make_request([str(folder)], settings), steps=FreeSteps)


def saturation(readings: Sequence[Reading], replicas: int) -> dict[str, float]:
    """While all replicas are up and a backlog remains: from the last one's first reply until the last page is sent."""
    firsts: dict[str, float] = {}
    for reading in sorted(readings, key=lambda reading: reading.at):
        firsts.setdefault(reading.content.revision, reading.at.timestamp())
    spans = list(map(busy_span, readings))
    start, end = max(firsts.values()), max(begun for begun, _ in spans)
    if len(firsts) < replicas or end <= start:
        raise PeciaError(f"the backlog was gone before all {replicas} replicas were up; the machine is too busy")
    held = [max(0.0, min(end, done) - max(start, begun)) for begun, done in spans]
    pages = sum(part / (done - begun) for part, (begun, done) in zip(held, spans, strict=True))
    return {
        "replicas": replicas,
        "seconds": end - start,
        "pages_per_second": pages / (end - start),
        "slots_filled": sum(held) / (replicas * SLOTS * (end - start)),
    }


def _measure(replicas: int) -> dict[str, float]:
    lane = scripted_lane("scripted", seconds=SLOTS / PAGES_PER_SECOND) | {
        "max_replicas": replicas,
        "pages_in_flight": SLOTS,
    }
    settings = load_settings(None, {"lanes": {"use": ["standard"], "standard": lane}, "answers": {"written": False}})
    with tempfile.TemporaryDirectory(prefix="pecia-bench-") as folder:
        request = free_request(Path(folder), DOCUMENTS_PER_REPLICA * replicas, settings)
        return saturation(readings_of_job(request), replicas)


@cache
def _view() -> View:
    return view_of_image(draw_known_page())

"""What a vision replica's own work costs at a large GPU's rate of tokens: the guards, the checks and the alignment.

The job is real. Its engine is scripted, and its one page is rendered and read by OCR only once in each process.
"""

import json
import tempfile
from contextlib import closing
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from cluster.errors import PeciaError
from cluster.settings import Pool, load_settings
from jobs.benchmarks.harness import readings_of_job
from jobs.benchmarks.paper import prose, write_scan
from jobs.benchmarks.scaling import FreeSteps, free_request
from jobs.benchmarks.scripted import scripted_lane
from pipelines.documents.opening import open_document
from pipelines.model.page import Content, PageFacts, Route
from pipelines.pages.prepare import prepare_page
from pipelines.pages.results import Rendered
from pipelines.pages.shards import Shard
from pipelines.readers.ocr.reader import OcrReader
from pipelines.readers.vision.adapter import load_adapter
from pipelines.readers.vision.formats.doctags import GRID
from pipelines.readers.vision.view import View, view_of

TOKENS_PER_REPLY = 1400
TOKENS_PER_SECOND = 8000
SLOTS = 64
DOCUMENTS = 4  # Of a hundred pages each, which is over a minute's work.
PARAGRAPHS, SENTENCES = 8, 9  # About 900 words, with a figure in every sentence.


class OnePageSteps(FreeSteps, frozen=True):
    def render(
        self, shard: Shard, page: int, route: Route, lane: Pool, ocr: Content | None = None
    ) -> tuple[Rendered, View]:
        return Rendered(route, PageFacts(595, 842), blank=False, render_s=0.0), _view()


def run() -> dict[str, Any]:
    with tempfile.TemporaryDirectory(prefix="pecia-bench-") as folder:
        log, sources = Path(folder, "log"), Path(folder, "sources")
        sources.mkdir()
        script = {"reply": _reply(), "tokens": TOKENS_PER_REPLY, "rate": TOKENS_PER_SECOND, "log": str(log)}
        lanes = {"use": ["standard"], "standard": scripted_lane("scripted", **script) | {"pages_in_flight": SLOTS}}
        # Embedding would only take the cores from what is measured.
        others = {"answers": {"written": False}, "search": {"embed_while_reading": False}}
        request = free_request(sources, DOCUMENTS, load_settings(None, {"lanes": lanes, **others}))
        readings = readings_of_job(replace(request, steps=OnePageSteps))
        replies = [line for line in map(json.loads, log.read_text().splitlines()) if "tokens" in line]
    if any(one.content.doubts or not all(block.lines for block in one.content.blocks) for one in readings):
        raise PeciaError("the scripted reply was doubted or not aligned, so the figure would not be of a usual page")
    first, last = replies[0], replies[-SLOTS]  # While the replica is full.
    seconds, cpu_s, tokens = (last[name] - first[name] for name in ("at", "cpu_s", "tokens"))
    return {
        "engine": f"scripted, {TOKENS_PER_REPLY} tokens a reply",
        "words_a_page": sum(len(block.text.split()) for block in readings[0].content.blocks),
        "tokens_per_second": tokens / seconds,
        "replica_cores": cpu_s / seconds,
        "replica_cpu_ms_per_page": 1000 * cpu_s * TOKENS_PER_REPLY / tokens,
    }


def _reply() -> str:
    """OCR's own words, with one in twenty misspelt so that alignment has gaps to fill."""
    parts = []
    for block in _view().layer:
        words = block.text.split()
        words = [f"{word}e" if n % 20 == 7 and word.isalpha() else word for n, word in enumerate(words)]
        place = "".join(f"<loc_{round(GRID * edge)}>" for edge in block.box)
        parts.append(f"<text>{place}{' '.join(words)}</text>\n")
    return f"<doctag>{''.join(parts)}</doctag>"


@cache
def _view() -> View:
    settings, text = load_settings().reading, "\n".join(prose(n, SENTENCES) for n in range(PARAGRAPHS))
    with tempfile.TemporaryDirectory(prefix="pecia-bench-") as folder:
        file = write_scan(Path(folder, "page.pdf"), [text], type_px=24)
        with closing(open_document([file])) as document:
            scan = prepare_page(document, 1, Route("standard", "ocr"), settings).scan
            assert scan
            ocr = OcrReader(settings).read(scan)
            return view_of(document, 1, scan, load_adapter("granite-docling"), settings.max_pixels, ocr)

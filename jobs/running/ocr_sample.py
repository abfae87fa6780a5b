"""For `pecia plan`: how many scans OCR would finish by itself, from its reading of a few."""

from collections.abc import Sequence
from functools import cache, partial

from msgspec.structs import replace

from cluster.settings import ReadingSettings
from pipelines.model.page import SURE_PROSE, Route
from pipelines.pages.forecast import PageForecast
from pipelines.pages.shards import Shard
from pipelines.pages.steps import Steps
from pipelines.readers.ocr.reader import OcrReader
from pipelines.readers.ocr.scan import Scan
from pipelines.routing.ocr import route_after_ocr
from pipelines.runtimes.process_pool import ProcessPool

MOST_SAMPLED = 16

Place = tuple[Shard, int]


def with_sure_prose(
    pages: Sequence[PageForecast], places: Sequence[Place], steps: Steps, workers: ProcessPool
) -> tuple[list[PageForecast], str | None]:
    """The pages with that share of the plain scans left to OCR, and a notice if the share is an estimate."""
    plain = [number for number, page in enumerate(pages) if page.wanted == "standard" and page.by_ocr]
    if not plain or steps.settings.reading.quality == "best":
        return list(pages), None
    count = min(len(plain), MOST_SAMPLED)
    sample = [plain[(2 * step + 1) * len(plain) // (2 * count)] for step in range(count)]
    sure = list(workers.map(partial(_is_sure_prose, steps), [places[number] for number in sample]))
    result = list(pages)
    for rank, number in enumerate(plain):
        if sure[rank * count // len(plain)]:  # Each page goes as the nearest that was read.
            page = pages[number]
            result[number] = replace(page, lane="ocr", wanted="ocr", reasons=(*page.reasons, SURE_PROSE))
    notice = f"OCR read {count} of the {len(plain):,} plain scans, to estimate how many need no vision model."
    return result, notice if count < len(plain) else None


def _is_sure_prose(steps: Steps, place: Place) -> bool:
    route, settings = Route("standard", "ocr"), steps.settings.reading
    _, scan = steps.render(*place, route, "ocr")
    return isinstance(scan, Scan) and route_after_ocr(route, own_ocr(settings).read(scan), settings).wanted == "ocr"


@cache
def own_ocr(settings: ReadingSettings) -> OcrReader:
    return OcrReader(settings)

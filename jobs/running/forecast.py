"""`pecia plan`: where each page would go and why, and what that would cost. Nothing is written."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import replace
from rich.console import Console
from rich.table import Table

from cluster.placement.hardware import usable_cpus
from cluster.placement.plan import Plan
from cluster.settings import LANES, VISION_LANES, Lane
from jobs.cli.output.summary import print_skipped
from jobs.cli.output.terminal import counted, duration, printable
from jobs.running.ocr_sample import with_sure_prose
from jobs.running.request import JobRequest
from pipelines.model.source import Inspection, SkippedFile
from pipelines.pages.forecast import PageForecast, forecast_pages
from pipelines.pages.shards import shards_of
from pipelines.pages.steps import Steps
from pipelines.readers.vision.adapter import load_adapter
from pipelines.runtimes.process_pool import ProcessPool
from pipelines.sources.errors import SourceUnavailableError
from pipelines.sources.files import DiscoveredSource
from pipelines.store.skipped import missing_first

# Seconds of one core for a usual page. docs/benchmarks.md has the measurements.
OCR_S = 2.0
GPU_OCR_S = 0.15  # All but the networks.
EMBED_S = 0.15
UNPUBLISHED_PAGES_PER_SECOND = 2.0  # On one GPU, for a model whose makers give no figure.


class LaneForecast(Struct, frozen=True, omit_defaults=True):
    pages: int
    reasons: dict[str, int]
    passed_on: int = 0  # Of OCR: scans that it reads first, and that count under a vision lane.


class Forecast(Struct, frozen=True):
    documents: int
    pages: int
    lanes: dict[Lane, LaneForecast]  # Those of this job.
    wanted: dict[Lane, int]  # With every lane at hand.
    failing: dict[str, int]  # Pages, by cause.
    unopened: dict[str, str]  # Files, with the cause.
    skipped: int
    skipped_files: list[SkippedFile]
    cpu_hours: float
    gpu_hours: float
    gpu_hours_wanted: float  # If every page got the lane that it wants.
    seconds: float
    notices: tuple[str, ...]


def forecast(request: JobRequest, plan: Plan) -> Forecast:
    settings = request.settings
    steps, documents, unopened = Steps(settings, plan.lanes, request.passwords), {}, {}
    with ProcessPool(min(usable_cpus(), plan.cpus)) as workers:
        for found, inspection in zip(request.found, workers.map(partial(_inspect, steps), request.found), strict=True):
            if inspection is None or inspection.error:
                unopened[found.source.name] = (inspection and inspection.error) or "opening it crashed or hung"
            else:
                numbers = range(1, sum(inspection.file_pages) + 1)
                documents[inspection.doc_id] = list(shards_of(found, inspection, numbers, settings.limits.shard_pages))
        shards = [shard for each in documents.values() for shard in each]
        pages = []
        for shard, results in zip(shards, workers.map(partial(forecast_pages, steps), shards), strict=True):
            pages += results or [PageForecast(None, None, ("beside one that crashed or hung",))] * len(shard.pages)
        places = [(shard, page) for shard in shards for page in shard.pages]
        pages, notice = with_sure_prose(pages, places, steps, workers)
    result = _summed(pages, len(documents), unopened, request, plan)
    return replace(result, notices=(*result.notices, notice)) if notice else result


def print_forecast(console: Console, result: Forecast) -> None:
    for notice in result.notices:
        console.print(notice)
    table = Table("lane", "pages", "why", box=None, pad_edge=False, header_style="dim")
    table.columns[1].justify = "right"
    rows: list[tuple[str, int, dict[str, int]]] = [
        (name, lane.pages, lane.reasons) for name, lane in result.lanes.items()
    ]
    if result.failing:
        rows.append(("would fail", sum(result.failing.values()), result.failing))
    for name, pages, reasons in rows:
        table.add_row(name, f"{pages:,}", "\n".join(f"{reason} ({n:,})" for reason, n in reasons.items()))
    console.print(table)
    if "ocr" in result.lanes and (first := result.lanes["ocr"].passed_on):
        console.print(f"OCR also reads {counted(first, 'scan')} before the vision model does.")
    print_skipped(console, result.skipped_files, result.skipped, "--json")
    for name, cause in result.unopened.items():
        console.print(f"Cannot open {printable(name)}: {printable(cause)}")
    console.print(
        f"{counted(result.documents, 'document')}, {counted(result.pages, 'page')}. "
        f"Estimate: {duration(result.seconds)} after start-up, "
        f"{_hours(result.cpu_hours)} CPU-hours, {_hours(result.gpu_hours)} GPU-hours."
    )
    missing = [lane for lane in VISION_LANES if lane not in result.lanes and result.wanted[lane]]
    if wanting := " and ".join(f"{counted(result.wanted[lane], 'page')} to {lane}" for lane in missing):
        hours = _hours(result.gpu_hours_wanted)
        console.print(f"A job with every lane would send {wanting}, and take {hours} GPU-hours.")


def _hours(hours: float) -> str:
    return "under 0.01" if 0 < hours < 0.01 else f"{hours:,.2f}" if hours else "0"


def _inspect(steps: Steps, found: DiscoveredSource) -> Inspection:
    try:
        return steps.inspect(found)
    except SourceUnavailableError as error:
        return Inspection("", 0, error=str(error))


def _summed(
    pages: Sequence[PageForecast], documents: int, unopened: dict[str, str], request: JobRequest, plan: Plan
) -> Forecast:
    settings = request.settings

    def reasons(lane: Lane | None) -> dict[str, int]:
        return dict(Counter(reason for page in pages if page.lane == lane for reason in page.reasons).most_common())

    def replica_s(lane: Lane, count: int) -> float:
        adapter = load_adapter(settings.lanes.vision(lane).adapter)
        return count / (adapter.pages_per_second or UNPUBLISHED_PAGES_PER_SECOND)

    def gpu_hours(counts: Counter[Lane | None]) -> float:
        sizes = {lane: settings.lanes.vision(lane).tensor_parallel_size for lane in VISION_LANES}
        return sum(replica_s(lane, counts[lane]) * size for lane, size in sizes.items()) / 3600

    got, wanted = Counter(page.lane for page in pages), Counter(page.wanted for page in pages)
    embedded = 0 if plan.indexer_gpus else sum(bool(page.lane) and not page.blank for page in pages)
    ocr_s = GPU_OCR_S if "ocr" in plan.served and plan.served["ocr"].gpus else OCR_S
    cpu_s = sum(page.cpu_s + ocr_s * page.by_ocr for page in pages) + EMBED_S * embedded
    # The lanes share the cards, so their times add up. The cores work beside them.
    vision_s = sum(replica_s(lane, got[lane]) / plan.served[lane].max_replicas for lane in VISION_LANES if got[lane])
    passed_on = sum(page.by_ocr and page.lane in VISION_LANES for page in pages)
    skipped = missing_first(request.skipped.values())
    return Forecast(
        documents=documents,
        pages=len(pages),
        lanes={lane: LaneForecast(got[lane], reasons(lane), passed_on if lane == "ocr" else 0) for lane in plan.lanes},
        wanted={lane: wanted[lane] for lane in LANES},
        failing=reasons(None),
        unopened=unopened,
        skipped=len(skipped),
        skipped_files=skipped,
        cpu_hours=cpu_s / 3600,
        gpu_hours=gpu_hours(got),
        gpu_hours_wanted=gpu_hours(wanted),
        seconds=max(cpu_s / plan.cpus, vision_s),
        notices=plan.notices,
    )

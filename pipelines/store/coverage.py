"""Counts of pages, as answers, status and progress report them."""

from msgspec import Struct
from msgspec.structs import replace

from cluster.settings import LANES, VISION_LANES, Lane, Pool
from pipelines.store.catalogue import Catalogue
from pipelines.store.state import Tally

PRESUMED_SCANS = 4  # Before OCR has read any, it counts as having passed on this many.


class Coverage(Struct, frozen=True):
    """How many of the pages in question an answer could search. A blank page counts as searched and embedded."""

    pages_searched: int
    pages_total: int
    pages_provisional: int
    pages_embedded: int
    pages_low_confidence: int
    pages_failed: int
    documents_unopened: int  # Files whose pages are not in the total: not reached yet, or they would not open.
    documents_failed: int  # Those of them that would not open.
    complete: bool  # Nothing is left to read or embed. Failures do not keep it false.


class LaneStatus(Struct, frozen=True):
    waiting: int
    done: int
    replicas: int = 0
    passed_on: int = 0  # Of OCR: scans that it has read for a vision model.
    bound_for_model: int = 0  # Of OCR: how many of the waiting ones are likely to want a vision model too.
    sure_prose: int = 0  # Of OCR: scans that it has read so surely that they need no vision model.

    @property
    def read(self) -> int:
        return self.done + self.passed_on

    def may_skip(self, allowance: float) -> int:
        """Of OCR: the scans beyond its `allowance`. While it finishes most scans by itself, skipping it wastes GPUs."""
        is_sieve = self.sure_prose > self.passed_on + PRESUMED_SCANS
        return 0 if is_sieve else int(max(0, self.bound_for_model - allowance))


class Progress(Struct, frozen=True):
    """Of one job."""

    coverage: Coverage
    lanes: dict[Lane, LaneStatus]
    sealed: bool
    waiting_for: str | None = None  # Why its sources cannot be had for now.
    notices: tuple[str, ...] = ()  # What it has had to do without, and why.


def coverage_of(tally: Tally, files_waiting: int = 0, files_failed: int = 0) -> Coverage:
    pages = tally.items()
    searched = sum(n for page, n in pages if page.status in ("read", "blank"))
    embedded = sum(n for page, n in pages if page.embedded or page.status == "blank")
    unsettled = sum(n for page, n in pages if page.status is None or page.due)
    return Coverage(
        pages_searched=searched,
        pages_total=tally.total(),
        pages_provisional=sum(n for page, n in pages if page.status == "read" and page.due),
        pages_embedded=embedded,
        pages_low_confidence=sum(n for page, n in pages if page.status == "read" and page.low),
        pages_failed=sum(n for page, n in pages if page.status == "failed" and not page.due),
        documents_unopened=files_waiting + files_failed,
        documents_failed=files_failed,
        complete=not files_waiting and not unsettled and embedded == searched,
    )


def corpus_coverage(catalogue: Catalogue) -> Coverage:
    unreadable = sum(catalogue.sources[key].error is not None for key in catalogue.unopened)
    failed = len(catalogue.failed & catalogue.whole.doc_ids)
    return coverage_of(
        catalogue.whole.tally, len(catalogue.unopened) - unreadable, failed + unreadable + catalogue.missing_count
    )


def lane_statuses(tally: Tally, replicas: dict[Pool, int]) -> dict[Lane, LaneStatus]:
    """Pages that have no route yet wait for the survey, which is where the text lane reads."""
    waiting, done = dict.fromkeys(LANES, 0), dict.fromkeys(LANES, 0)
    for page, n in tally.items():
        if page.due or not page.lane:
            waiting[page.due or "text"] += n
        else:
            done[page.lane] += n
    statuses = {lane: LaneStatus(waiting[lane], done[lane], replicas.get(lane, 0)) for lane in LANES}
    passed_on = sum(n for page, n in tally.items() if page.read_by_ocr and (page.due or page.lane) in VISION_LANES)
    finished = sum(n for page, n in tally.items() if page.sure_prose)
    share = (passed_on + PRESUMED_SCANS) / (passed_on + PRESUMED_SCANS + finished)
    bound = round(share * sum(n for page, n in tally.items() if page.bound_for_model))
    return statuses | {"ocr": replace(statuses["ocr"], passed_on=passed_on, bound_for_model=bound, sure_prose=finished)}

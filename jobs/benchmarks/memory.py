"""Whether a job's memory stays bounded as a document or an archive grows. Rendering is real; reading is scripted."""

import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from jobs.benchmarks.meter import ROLES, memory_kb
from jobs.benchmarks.paper import prose, write_scan, write_typed
from jobs.benchmarks.scripted import scripted_lane
from jobs.benchmarks.service import BenchService, running_service

PAGES = (300, 3_000)
DOCUMENTS = (2_000, 20_000)
DISTINCT_PAGES = 20
SAMPLE_S = 2
SETTLE_S = 15


class Peak(NamedTuple):
    idle_kb: int
    added_kb: Counter[str]  # By role.
    job_s: float

    def figures(self) -> dict[str, float]:
        return {"idle_mb": self.idle_kb / 1000, "peak_above_idle_mb": self.added_kb.total() / 1000, "job_s": self.job_s}


def run() -> dict[str, Any]:
    return {"scan": longer_scan(), "archive": larger_archive()}


def longer_scan() -> dict[str, Any]:
    short, long = (_job(partial(_write_scan, pages)) for pages in PAGES)
    return {
        f"{PAGES[0]:,} pages": short.figures(),
        f"{PAGES[1]:,} pages": long.figures(),
        "memory_ratio": long.added_kb.total() / short.added_kb.total(),
    }


def larger_archive() -> dict[str, Any]:
    few, many = (_job(partial(_write_archive, documents)) for documents in DOCUMENTS)
    growth = {role: (many.added_kb[role] - few.added_kb[role]) / (DOCUMENTS[1] - DOCUMENTS[0]) for role in ROLES}
    return {
        f"{DOCUMENTS[0]:,} documents": few.figures(),
        f"{DOCUMENTS[1]:,} documents": many.figures(),
        "kb_per_further_document": sum(growth.values()),
        "of_which": growth,
        "time_ratio_per_document": (many.job_s / DOCUMENTS[1]) / (few.job_s / DOCUMENTS[0]),
    }


def _write_scan(pages: int, folder: Path) -> None:
    write_scan(folder / "scan.pdf", [prose(page % DISTINCT_PAGES, 24) for page in range(pages)])


def _write_archive(documents: int, folder: Path) -> None:
    for number in range(documents):
        write_typed(folder / f"{number:05}.pdf", f"Record {number}. {prose(number, 2)}")


def _job(write: Callable[[Path], None]) -> Peak:
    """On a service of its own, so that nothing is left from an earlier job."""
    lanes = {"use": ["text", "standard"], "standard": scripted_lane("scripted") | {"pages_in_flight": 4}}
    with running_service(lanes=lanes, reading={"low_confidence": 0}, serve={"warm_lanes": ["standard"]}) as service:
        start = time.perf_counter()
        write(service.root)
        time.sleep(max(0, start + SETTLE_S - time.perf_counter()))
        idle = peak = _memory_kb(service)
        start, job_id = time.perf_counter(), service.submit(service.root)
        while service.job(job_id).state != "done":
            peak = max(peak, _memory_kb(service), key=Counter.total)
            time.sleep(SAMPLE_S)
        added = Counter({role: peak[role] - idle[role] for role in ROLES})
        return Peak(idle.total(), added, time.perf_counter() - start)


def _memory_kb(service: BenchService) -> Counter[str]:
    """Of every process but the one that holds the search indexes."""
    sizes = memory_kb(service.process)
    del sizes["question replica"]
    return sizes

"""One job on a warm service of its own, timed from its submission."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any, Literal, NamedTuple

from cluster.settings import Settings
from jobs.benchmarks.archive import Archive
from jobs.benchmarks.meter import Meter
from jobs.benchmarks.paper import prose, write_scan
from jobs.benchmarks.service import CORPUS, NAME, running_service
from pipelines.store.coverage import Progress

Goal = Literal["searchable", "read", "sealed"]

REACHED: dict[Goal, Callable[[Progress], bool]] = {
    "searchable": lambda progress: not progress.lanes["text"].waiting,  # Every page that has a text layer.
    "read": lambda progress: not any(lane.waiting for lane in progress.lanes.values()),
    "sealed": lambda progress: progress.sealed,
}
POLL_S = 1  # Watching takes the same cores.
METER_EVERY_S = 3


class Timed(NamedTuple):
    pages: int
    seconds: dict[Goal, float]
    cpu_ms_per_page: dict[str, float]

    def rate(self, goal: Goal) -> float:
        return self.pages / self.seconds[goal]


def timed_job(settings: Settings, archive: Archive, copies: int, last: Goal) -> Timed:
    """Embedding is left until reading is done, unless the job is to be sealed."""
    sections: dict[str, Any] = settings.model_dump(mode="json", include={"cluster", "reading", "search", "limits"})
    sections["search"]["embed_while_reading"] = last == "sealed"
    with running_service([NAME, "warm"], lanes={"use": ["text", "ocr"]}, **sections) as service:
        first = service.submit(write_scan(service.root / "warm.pdf", [prose(0, 4), prose(1, 4)]), corpus="warm")
        folder = archive.write(service.root / "archive", copies)
        service.until(lambda: service.job(first).state == "done")

        meter, seconds = Meter(service.process), {}
        looked = start = time.perf_counter()
        job_id = service.submit(folder)

        def has_reached(goal: Goal) -> bool:
            nonlocal looked
            if time.perf_counter() - looked > METER_EVERY_S:
                looked = time.perf_counter()
                meter.look()
            progress = service.job(job_id).progress
            return bool(progress and not progress.coverage.documents_unopened and REACHED[goal](progress))

        for goal in list(REACHED)[: list(REACHED).index(last) + 1]:
            service.until(partial(has_reached, goal), POLL_S)
            # It returns only when the keyword index holds every page that is committed.
            service.api.post(f"{CORPUS}/search", json={"question": "zzz", "all": True}).raise_for_status()
            seconds[goal] = time.perf_counter() - start
        return Timed(copies * archive.pages, seconds, meter.cpu_ms_per(copies * archive.pages))

"""Pecia's Prometheus metrics. Ray exports each with `ray_` in front of its name."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

from ray.util.metrics import Counter, Gauge, Histogram

from cluster.settings import LANES
from pipelines.store.coverage import Progress

PAGE_SECONDS = [0.1, 0.25, 0.5, 1, 2.5, 5, 10, 25, 60, 150, 400]


class JobMetrics:
    """Summed over the jobs that are writing a corpus."""

    def __init__(self, corpus: str) -> None:
        self._tags = {"corpus": corpus}
        self._latest: dict[str, Progress] = {}
        self._backlog = Gauge("pecia_backlog_pages", "Pages that wait for a lane.", ("corpus", "lane"))
        self._done = Gauge("pecia_done_pages", "Pages that a lane has finished.", ("corpus", "lane"))
        self._pages = Gauge("pecia_pages", "Pages of the running jobs, by state.", ("corpus", "state"))
        self._unopened = Gauge("pecia_unopened_files", "Files that are still to be opened.", ("corpus",))

    def report(self, run_id: str, progress: Progress | None) -> None:
        """With no progress, the run has ended."""
        self._latest.pop(run_id, None)
        if progress:
            self._latest[run_id] = progress
        jobs = self._latest.values()
        for lane in LANES:
            tags = self._tags | {"lane": lane}
            self._backlog.set(sum(job.lanes[lane].waiting for job in jobs), tags)
            self._done.set(sum(job.lanes[lane].done for job in jobs), tags)
        for state in ("total", "searched", "embedded", "low_confidence", "failed"):
            self._pages.set(sum(getattr(job.coverage, f"pages_{state}") for job in jobs), self._tags | {"state": state})
        self._unopened.set(sum(job.coverage.documents_unopened for job in jobs), self._tags)


class ReplicaMetrics:
    def __init__(self, lane: str, slots: int) -> None:
        self._tags, self._slots, self._busy = {"lane": lane}, slots, 0
        self._slot_gauge = Gauge("pecia_lane_slots", "Pages that a replica can hold at once.", ("lane",))
        self._busy_gauge = Gauge("pecia_lane_busy_slots", "Pages that a replica holds.", ("lane",))
        self._tokens = Counter("pecia_lane_tokens", "Tokens generated, in all attempts.", ("lane",))
        self._seconds = Histogram("pecia_lane_page_seconds", "A replica's time for a page.", PAGE_SECONDS, ("lane",))
        self._tokens_counted = 0

    @contextmanager
    def page(self) -> Iterator[None]:
        start = perf_counter()
        self._occupy(1)
        try:
            yield
            self._seconds.observe(perf_counter() - start, self._tags)
        finally:
            self._occupy(-1)

    def tokens_so_far(self, tokens: int) -> None:
        if tokens > self._tokens_counted:
            self._tokens.inc(tokens - self._tokens_counted, self._tags)
            self._tokens_counted = tokens

    def report(self) -> None:
        """Ray drops a gauge that is not set again and again."""
        self._slot_gauge.set(self._slots, self._tags)
        self._busy_gauge.set(self._busy, self._tags)

    def _occupy(self, change: int) -> None:
        self._busy += change
        self.report()

"""Charges the cluster's cores and GPUs to the jobs that one process runs, for the quality report."""

import asyncio
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

import ray

from pipelines.job_records.records import JobRecord, Usage
from pipelines.runtimes.threads import in_own_thread

ASK_EVERY_S = 5.0  # Nodes come and go, and a job that is killed keeps what it was charged.


class UsageMeter:
    """Jobs that run together get equal parts, so that their usage adds up to the cluster's."""

    def __init__(self) -> None:
        self._running: dict[str, JobRecord] = {}
        self._resources: dict[str, float] = {}
        self._charged_at = time.monotonic()

    async def run(self) -> None:
        """Until it is cancelled."""
        while True:
            try:
                self.set_resources(await in_own_thread(ray.cluster_resources))
            except Exception:
                logging.getLogger(__name__).exception("cannot ask about the cluster's cores and GPUs")
            await asyncio.sleep(ASK_EVERY_S)

    def set_resources(self, resources: dict[str, float]) -> None:
        self._charge()
        self._resources = resources

    @contextmanager
    def charging(self, record: JobRecord) -> Iterator[None]:
        self._charge()
        self._running[record.id] = record
        try:
            yield
        finally:
            self._charge()
            del self._running[record.id]

    def _charge(self) -> None:
        now = time.monotonic()
        elapsed_s = now - self._charged_at
        self._charged_at = now
        for record in self._running.values():
            before = record.usage or Usage()
            share_s = elapsed_s / len(self._running)
            record.usage = Usage(
                before.running_s + elapsed_s,
                before.cpu_s + share_s * self._resources.get("CPU", 0),
                before.gpu_s + share_s * self._resources.get("GPU", 0),
            )

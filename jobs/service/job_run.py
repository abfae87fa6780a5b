"""One run of a service's job: a Ray job, and a head start for the time that that takes to get going."""

import asyncio
import contextlib
import logging
from collections.abc import Callable

from cluster.errors import PeciaError
from cluster.settings import Pool
from jobs.running.driver import Report, job_of
from jobs.running.serve_deploy import deploy_lanes
from jobs.service.ray_jobs import RayJobs, run_name
from jobs.service.run_spec import RunSpec
from pipelines.flow.dispatch_stage import DispatchStage
from pipelines.flow.job import StoredReadings
from pipelines.flow.writer_actor import CorpusWriterActor
from pipelines.job_records.records import JobRecord, JobState

POLL_S = 1.0
# A Ray job's processes take the cores for some seconds. They wait this long at most for the first page to be read.
LEAD_S = 10
LOOK_S = 0.2

log = logging.getLogger(__name__)


class JobRun:
    def __init__(
        self, record: JobRecord, spec: RunSpec, keeper: Callable[[], CorpusWriterActor], jobs: RayJobs
    ) -> None:
        self.record, self.spec, self.name = record, spec, run_name(record)
        self.apps: dict[Pool, str] = {}
        self.outcome: tuple[JobState, str | None] | None = None  # As its driver gave it, with the error.
        self._plan, self._keeper, self._jobs = spec.plan, keeper, jobs
        self._head_start = f"{self.name}-start"
        self._first_page = asyncio.Event()
        self._reported = False

    async def go(self) -> None:
        """Until the Ray job has ended. Cancelling this stops it."""
        head_start = asyncio.create_task(self._start_reading())
        try:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._first_page.wait(), LEAD_S)
            await asyncio.to_thread(self._jobs.submit, self.record)
            while not await asyncio.to_thread(self._jobs.has_ended, self.name):  # noqa: ASYNC110 (Ray has no other way.)
                await asyncio.sleep(POLL_S)
        finally:
            head_start.cancel()
            await asyncio.wait([head_start])
            with contextlib.suppress(PeciaError):  # First, which stops the reading at once.
                await self._keeper().leave(self.name)
            await asyncio.to_thread(self._jobs.stop, self.name)

    def hear(self, report: Report) -> None:
        record, self._reported, self.apps = self.record, True, report.apps
        record.progress, record.replicas, record.time_left_s = report.progress, report.replicas, report.time_left_s
        record.note = report.progress.waiting_for

    async def allot(self, shares: dict[Pool, float]) -> None:
        keeper = self._keeper()
        await asyncio.gather(keeper.allot(self.name, shares), keeper.allot(self._head_start, shares))

    async def output(self) -> str:
        return await asyncio.to_thread(self._jobs.output, self.name)

    async def _start_reading(self) -> None:
        """The first shard of the first few files, in this process, which is warm. The Ray job will find them read."""
        try:
            if spec := await asyncio.to_thread(self.spec.first_files):
                await self._read_first(spec)
        except Exception:  # The Ray job will meet the same error, and report it.
            log.exception("no head start for %s", self.name)
        finally:
            self._first_page.set()
            with contextlib.suppress(PeciaError):
                await self._keeper().leave(self._head_start)

    async def _read_first(self, spec: RunSpec) -> None:
        request, keeper = await asyncio.to_thread(spec.request), self._keeper()
        self.apps = await asyncio.to_thread(deploy_lanes, request.settings, self._plan)
        readings = StoredReadings(spec.corpus, request.settings.limits.outage_s)
        job, options = job_of(self._head_start, keeper, readings, request, self._plan, self.apps, spec.order.upgrade)
        pending = await keeper.begin(job.id, request.found, options)
        sources = [found for found in request.found if found.source.key in pending]
        reading = asyncio.create_task(
            DispatchStage(job, self._plan.cpus).read_now(sources, job.settings.limits.shard_pages)
        )
        try:
            while not reading.done():
                await asyncio.wait([reading], timeout=LOOK_S)
                progress = await keeper.progress(job.id)
                if not self._reported:
                    self.record.progress = progress
                if progress.coverage.pages_searched:
                    self._first_page.set()
            reading.result()
        finally:
            reading.cancel()

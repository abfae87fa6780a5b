"""A job on a corpus, from its request to its summary. `pecia run` and `pecia serve` both run this."""

import asyncio
import logging
import secrets
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from rich.console import Console

from cluster.errors import PeciaError
from cluster.placement.plan import Plan
from cluster.settings import Pool
from jobs.cli.output.progress import ProgressDisplay
from jobs.running.driver import Driver, Report
from jobs.running.lane_monitor import LaneMonitor
from jobs.running.request import JobRequest
from pipelines.flow.actors import ActorLostError, explained
from pipelines.flow.dataset import survey_dataset
from pipelines.flow.job import Job, StoredReadings, job_options
from pipelines.flow.messages import RunEndedError
from pipelines.flow.mount_check import check_visible
from pipelines.flow.writer_client import WriterClient
from pipelines.job_records.records import JobRecord
from pipelines.runtimes.threads import in_own_thread
from pipelines.sources.files import DiscoveredSource
from pipelines.storage.storage import Storage
from pipelines.store.job_summary import JobSummary
from pipelines.store.skipped import skipped_entries

# Between the tries of a job that has lost the corpus's writer. They count anew once the job has run for a while.
WRITER_LOST_PAUSES_S = (0.5, 2, 5, 10)
STEADY_S = 60


@dataclass
class CorpusJob:
    """It keeps `record`'s progress up to date, and calls `on_report` each time. Its notices go to `console`."""

    name: str  # As the Ray dashboard lists its dataset.
    record: JobRecord
    request: JobRequest
    plan: Plan
    upgrade: bool
    storage: Storage
    writer: WriterClient
    lanes: LaneMonitor
    console: Console
    on_report: Callable[[Report], object] = field(default=lambda _: None)
    shares: Callable[[], dict[Pool, float]] = field(default=dict)

    async def run(self) -> JobSummary:
        await in_own_thread(check_visible, self.storage, self.request.found)
        with (
            self.lanes.meter.charging(self.record),
            ProgressDisplay(self.console, self.plan.lanes, len(self.request.found)) as display,
        ):
            pauses = list(WRITER_LOST_PAUSES_S)
            while True:
                started = time.monotonic()
                try:
                    return await self._try(display)
                except Exception as error:
                    cause = self._worth_another_try(error)
                if time.monotonic() - started > STEADY_S:
                    pauses = list(WRITER_LOST_PAUSES_S)
                if not pauses:
                    raise cause
                await asyncio.sleep(pauses.pop(0))
                self.writer.reconnect()

    def _worth_another_try(self, error: Exception) -> PeciaError:
        """Raises any error but the loss of the writer. All that was committed is kept, so another try goes on."""
        if not isinstance(cause := explained(error), ActorLostError | RunEndedError):
            raise error
        logging.getLogger(__name__).warning("%s: %s", self.name, cause)
        return cause

    async def _try(self, display: ProgressDisplay) -> JobSummary:
        request, plan = self.request, self.plan
        steps = request.steps_for(plan.lanes)
        options = job_options(plan, steps, self.upgrade)
        readings = StoredReadings(self.storage.location, request.settings.limits.outage_s)
        async with self.writer.run(secrets.token_hex(8), request.found, options) as (tracker, begun):
            for note in begun.recovered:
                self.console.print(note)
            await tracker.commit(skipped_entries(request.skipped))
            job = Job(self.name, tracker, readings, plan, steps, options)
            pending = [found for found in request.found if found.source.key in begun.pending]
            driver = Driver(job, self.lanes, lambda report: self._show(display, report), self.shares)
            await driver.run(lambda: _survey(job, pending))
            summary = await self.writer.actor.summary(
                [found.source.key for found in request.found], list(request.skipped)
            )
            self.record.files_failed, self.record.failed_files = summary.files_failed, summary.failed_files
            return summary

    def _show(self, display: ProgressDisplay, report: Report) -> None:
        display.show(report.progress, report.replicas)
        record = self.record
        record.progress, record.replicas = report.progress, report.replicas
        record.note, record.time_left_s = report.progress.waiting_for, display.seconds_left(report.progress)
        self.on_report(report)


async def _survey(job: Job, sources: Sequence[DiscoveredSource]) -> None:
    """A dataset cannot be cancelled. It ends when its tasks hear from the writer that their run is over."""
    if sources:
        await in_own_thread(survey_dataset, job, sources)

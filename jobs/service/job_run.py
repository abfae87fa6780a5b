"""One run of a service's job: from its order to its request, the job itself, and the log that it leaves."""

import io
import re
import time
from collections.abc import Callable

from rich.console import Console

from cluster.errors import PeciaError
from cluster.settings import Pool
from jobs.cli.output.summary import print_summary
from jobs.cli.output.terminal import counted, plain_console
from jobs.running.corpus_job import CorpusJob
from jobs.running.driver import Report
from jobs.running.lane_monitor import LaneMonitor
from jobs.running.request import JobRequest
from jobs.service.run_spec import RunSpec
from pipelines.flow.writer_client import WriterClient
from pipelines.job_records.records import JobRecord, JobState, now
from pipelines.runtimes.threads import in_own_thread
from pipelines.storage.storage import Storage


class JobRun:
    def __init__(self, record: JobRecord, spec: RunSpec) -> None:
        self.record = record
        self.apps: dict[Pool, str] = {}
        self.shares: dict[Pool, float] = {}  # The scheduler sets them.
        self.log = io.StringIO()
        self._spec = spec
        self._console: Console = plain_console(self.log)

    @property
    def name(self) -> str:
        """As the Ray dashboard lists its dataset. Ray puts it in file names."""
        words = re.sub(r"[^A-Za-z0-9]+", "-", f"{self.record.corpus[:30]} {self.record.name[:40]}").strip("-")
        return f"pecia-{words}-{self.record.id}-{self.record.runs}"

    async def go(self, writer: WriterClient, lanes: LaneMonitor, on_report: Callable[[], object]) -> JobState:
        def hear(report: Report) -> None:
            self.apps = report.apps
            on_report()

        spec, started = self._spec, time.monotonic()
        request = await self._request(writer)
        self.say(f"reading {counted(len(request.found), 'file')}.")
        job = CorpusJob(
            self.name,
            self.record,
            request,
            spec.plan,
            spec.order.upgrade,
            Storage(spec.corpus, spec.service.limits.outage_s),
            writer,
            lanes,
            self._console,
            on_report=hear,
            shares=lambda: self.shares,
        )
        summary = await job.run()
        print_summary(self._console, summary, time.monotonic() - started)
        return "done_with_failures" if summary.has_failures else "done"

    def say(self, text: str) -> None:
        self._console.print(f"{now():%F %T} UTC: {text}")

    async def _request(self, writer: WriterClient) -> JobRequest:
        if away := await in_own_thread(self._spec.away):
            raise PeciaError(away)
        for place in await in_own_thread(self._spec.missing):
            self._console.print(f"Left out, since it is gone: {place}")
        return await request_of(self._spec, writer)


async def request_of(spec: RunSpec, writer: WriterClient) -> JobRequest:
    documents = await writer.actor.documents(spec.order.documents) if spec.order.documents else []
    return await in_own_thread(spec.request, documents)

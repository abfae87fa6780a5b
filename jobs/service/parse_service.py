"""`POST /v1/parse`: one file through the service's warm lanes, with no job and no corpus."""

import asyncio
import importlib
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from cluster.placement.plan import Plan
from cluster.settings import Pool, Settings
from jobs.running.driver import job_of
from jobs.running.request import JobRequest, read_passwords
from jobs.running.serve_deploy import deploy_lanes
from jobs.service.run_spec import settings_for
from pipelines.flow.dispatch_stage import DispatchStage
from pipelines.flow.isolation import isolated
from pipelines.flow.lane_watch import check_lanes
from pipelines.flow.memory_tracker import InMemoryTracker
from pipelines.job_records.orders import Order
from pipelines.model.reading import Reading
from pipelines.model.source import Inspection
from pipelines.readers.ocr.models import check_languages
from pipelines.sources.files import File, found_at

JOB_ID = "parse"
HEALTH_EVERY_S = 2
MOST_WARM_WORKERS = 4


class ParseService:
    def __init__(self, settings: Settings, plan: Plan) -> None:
        self._settings, self._plan = settings, plan
        self._open: dict[InMemoryTracker, dict[Pool, str]] = {}  # With the applications of its lanes.

    async def parse(self, data: bytes, order: Order, passwords: Sequence[str]) -> tuple[Inspection, list[Reading]]:
        plan = self._plan.only(order.lanes, self._settings.lanes.candidate.lane)
        check_languages(order.languages)
        tracker = InMemoryTracker(self._settings.limits.parse_pages)
        self._open[tracker] = {}
        try:
            with tempfile.TemporaryDirectory(prefix="pecia-parse-") as folder:
                file = Path(folder, "file")
                await asyncio.to_thread(file.write_bytes, data)
                found = found_at(folder, str(file), [File.at(file)])
                settings = settings_for(order, self._settings)
                await self._read(JobRequest((), (found,), 0, settings, read_passwords(passwords, None)), plan, tracker)
            return tracker.result()
        finally:
            del self._open[tracker]

    async def backlog(self) -> dict[str, int]:
        return dict(sum([Counter(await tracker.backlog()) for tracker in list(self._open)], Counter[str]()))

    async def wanting(self) -> Counter[str]:
        """For each application, the parses that have pages for it."""
        backlogs = [await tracker.backlog() for tracker in list(self._open)]
        return Counter(app for backlog in backlogs for app, pages in backlog.items() if pages)

    async def allot(self, shares: Mapping[str, float]) -> None:
        for tracker, apps in list(self._open.items()):
            await tracker.allot(JOB_ID, {pool: shares[app] for pool, app in apps.items() if app in shares})

    async def warm_up(self) -> None:
        """Starts the processes that parse and render, so that the first page need not."""
        plan, tracker = self._plan, InMemoryTracker(0)
        job, _ = job_of("warm", tracker, tracker, JobRequest((), (), 0, self._settings, ()), plan, {}, node_only=True)
        await asyncio.gather(*(isolated(job, _load_parsers) for _ in range(min(plan.cpus, MOST_WARM_WORKERS))))

    async def _read(self, request: JobRequest, plan: Plan, tracker: InMemoryTracker) -> None:
        apps = self._open[tracker] = await asyncio.to_thread(deploy_lanes, request.settings, plan)
        apps.pop("candidate", None)  # Its readings would be thrown away.
        job, options = job_of(JOB_ID, tracker, tracker, request, plan, apps, node_only=True)
        await tracker.begin(job.id, request.found, options)
        reader = DispatchStage(job, plan.cpus)
        reading = asyncio.create_task(reader.read_now(request.found, request.settings.limits.parse_pages))
        try:
            while not (await asyncio.wait([reading], timeout=HEALTH_EVERY_S))[0]:
                await check_lanes(job, await tracker.progress(job.id))
            reading.result()
        finally:
            reading.cancel()


def _load_parsers() -> None:
    for module in ("pipelines.pages.steps", "pipelines.documents.opening"):
        importlib.import_module(module)

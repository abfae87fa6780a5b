"""`POST /v1/parse`: one file through the service's warm lanes, with no job and no corpus."""

import secrets
import tempfile
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from cluster.placement.plan import Plan
from cluster.settings import Pool, Settings
from jobs.running.driver import Driver, Report, backlog_of
from jobs.running.lane_monitor import LaneMonitor
from jobs.running.request import read_passwords
from jobs.service.run_spec import settings_for
from pipelines.flow.job import Job, job_options
from pipelines.flow.memory_committer import InMemoryCommitter
from pipelines.flow.run_tracker import RunTracker
from pipelines.flow.survey_stage import SurveyStage
from pipelines.flow.work_tracker import WorkTracker
from pipelines.job_records.orders import Order
from pipelines.model.reading import Reading
from pipelines.model.source import Inspection
from pipelines.pages.steps import Steps
from pipelines.readers.ocr.recognition.scripts import check_languages
from pipelines.runtimes.threads import in_own_thread
from pipelines.sources.files import DiscoveredSource, File, found_at


class ParseService:
    def __init__(self, settings: Settings, plan: Plan, lanes: LaneMonitor, on_report: Callable[[], object]) -> None:
        self.shares: Mapping[str, float] = {}  # Of each application, for one parse. The scheduler sets them.
        self._settings, self._plan, self._lanes, self._on_report = settings, plan, lanes, on_report
        self._wanted: dict[str, list[str]] = {}  # For each parse, the applications that it has pages for.

    @property
    def wanting(self) -> Counter[str]:
        """For each application, how many parses have pages for it."""
        return Counter(app for apps in self._wanted.values() for app in apps)

    async def parse(self, data: bytes, order: Order, passwords: Sequence[str]) -> tuple[Inspection, list[Reading]]:
        plan = self._plan.only(order.lanes, self._settings.lanes.candidate.lane)
        served = dict(plan.served)
        served.pop("candidate", None)  # Its readings would be thrown away.
        check_languages(order.languages)
        steps = Steps(
            settings_for(order, self._settings), plan.lanes, read_passwords(passwords, None), reads_attached=False
        )
        committer = InMemoryCommitter(self._settings.limits.parse_pages)
        with tempfile.TemporaryDirectory(prefix="pecia-parse-") as folder:
            file = Path(folder, "file")
            await in_own_thread(file.write_bytes, data)
            await self._read(
                found_at(folder, str(file), [File.at(file)]), replace(plan, served=served), steps, committer
            )
        return committer.result()

    async def _read(self, found: DiscoveredSource, plan: Plan, steps: Steps, committer: InMemoryCommitter) -> None:
        name, apps = f"parse-{secrets.token_hex(8)}", dict[Pool, str]()
        options = job_options(plan, steps)._replace(dispatchers=1)  # No other process could reach its tracker.
        tracker = RunTracker(WorkTracker(committer), name, [found], options)
        job = Job(name, tracker, committer, plan, steps, options, node_only=True)

        def hear(report: Report) -> None:
            apps.update(report.apps)
            self._wanted[name] = list(+backlog_of(job, report.progress, report.apps))
            self._on_report()

        def shares() -> dict[Pool, float]:
            return {pool: self.shares[app] for pool, app in apps.items() if app in self.shares}

        try:
            await tracker.begin([found])
            await Driver(job, self._lanes, hear, shares).run(lambda: SurveyStage(job, plan.cpus).run([found]))
        finally:
            self._wanted.pop(name, None)
            self._on_report()

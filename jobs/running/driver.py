"""Drives one run of a job: its survey and its dispatchers, with the lanes that they need, until all is sealed."""

import math
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from typing import NamedTuple

from cluster.errors import PeciaError
from cluster.settings import Pool
from jobs.running.lane_monitor import LaneMonitor
from pipelines.flow.app_health import ABSENT
from pipelines.flow.dispatch_stage import dispatch
from pipelines.flow.job import Job
from pipelines.flow.messages import Capacity
from pipelines.pages.transitions import model_for_scans
from pipelines.runtimes.coroutines import task_group
from pipelines.store.coverage import Progress


class Report(NamedTuple):
    progress: Progress
    apps: dict[Pool, str]  # The Serve application of each lane.
    replicas: dict[Pool, int]


class Driver:
    """`shares` says, for each lane that it must share, how much is this run's. Notify `lanes.changed` of a change."""

    def __init__(
        self, job: Job, lanes: LaneMonitor, tell: Callable[[Report], object], shares: Callable[[], dict[Pool, float]]
    ) -> None:
        self._job, self._lanes, self._tell, self._shares = job, lanes, tell, shares
        self._apps: dict[Pool, str] = {}  # Less those that have given way.
        self._progress: Progress | None = None

    async def run(self, survey: Callable[[], Awaitable[None]]) -> None:
        try:
            async with task_group() as group:
                following_lanes = group.create_task(self._follow_lanes())
                group.create_task(self._read(survey))
                await self._follow_progress()
                following_lanes.cancel()
        finally:
            self._lanes.set_backlog(self._job.name, {})

    async def _read(self, survey: Callable[[], Awaitable[None]]) -> None:
        async with task_group() as group:
            group.create_task(self._deploy_and_dispatch())  # The survey does not wait for Serve to start.
            await survey()
            await self._job.tracker.finish_survey()
        await self._job.tracker.finish_reading()

    async def _deploy_and_dispatch(self) -> None:
        self._apps = await self._lanes.deploy(self._job.settings, self._job.plan)
        self._lanes.changed.notify()
        self._report()
        await dispatch(self._job.with_apps(self._apps))

    async def _follow_progress(self) -> None:
        while not (self._progress and self._progress.sealed):
            self._progress = await self._job.tracker.next_progress(self._progress)
            self._report()

    async def _follow_lanes(self) -> None:
        told = None
        while True:
            if failed := self._failed_lane():
                await self._give_up(*failed)
            elif (capacity := Capacity(self._replicas(), self._shares())) != told:
                told = capacity
                self._report()
                await self._job.tracker.set_capacity(capacity)
            else:
                await self._lanes.changed.wait()

    def _report(self) -> None:
        if self._progress:
            self._lanes.set_backlog(self._job.name, backlog_of(self._job, self._progress, self._apps))
            self._tell(Report(self._progress, self._apps, self._replicas()))

    def _replicas(self) -> dict[Pool, int]:
        return {pool: self._lanes.health.get(app, ABSENT).running for pool, app in self._apps.items()}

    def _failed_lane(self) -> tuple[Pool, str] | None:
        """One that pages wait for and that cannot start, with the cause."""
        for pool, app in self._apps.items():
            is_needed = pool == "candidate" or (self._progress and self._progress.lanes[pool].waiting)
            if is_needed and (fault := self._lanes.health.get(app, ABSENT).fault):
                return pool, fault
        return None

    async def _give_up(self, pool: Pool, fault: str) -> None:
        """The lane gives way if nobody asked for it, and else fails the job."""
        if pool == "candidate" or pool not in self._job.plan.optional:
            raise PeciaError(f"the {pool} lane cannot start: {fault}")
        self._apps = {other: app for other, app in self._apps.items() if other != pool}
        notice = (
            f"The {pool} lane cannot start, so other lanes read its pages; "
            f"`--upgrade` can reread them later. The cause: {fault}"
        )
        await self._job.tracker.give_up_lane(pool, notice)


def backlog_of(job: Job, progress: Progress, apps: Mapping[Pool, str]) -> Counter[str]:
    """Waiting pages, by the application that they wait for. Those that cannot be had hold no GPU."""
    backlog, trial = Counter[str](), job.settings.lanes.candidate
    if progress.waiting_for:
        return backlog
    for pool, app in apps.items():
        lane, share = (trial.lane, trial.share) if pool == "candidate" else (pool, 1)
        backlog[app] += math.ceil(share * progress.lanes[lane].waiting)
    # Replicas start for the scans that OCR will be long in reaching, since those may skip it.
    if model := model_for_scans([pool for pool in apps if pool != "candidate"]):
        backlog[apps[model]] += progress.lanes["ocr"].may_skip(job.options.ocr_allowance)
    return backlog

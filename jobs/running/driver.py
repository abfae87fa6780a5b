"""A job's life on Ray: deploy its lanes, run its dataset, watch it, and leave."""

import contextlib
import math
import time
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import NamedTuple, Self

from rich.console import Console

from cluster.errors import PeciaError, last_line
from cluster.placement.hardware import cluster_hardware
from cluster.placement.plan import Plan
from cluster.settings import Pool, Settings
from jobs.cli.output.progress import ProgressDisplay
from jobs.running.models import licence_notices, plan_for
from jobs.running.request import JobRequest
from jobs.running.serve_deploy import deploy_lanes
from jobs.running.threads import in_own_thread
from pipelines.flow.actors import ActorLostError, wait
from pipelines.flow.job import Job, Readings, StoredReadings
from pipelines.flow.lane_watch import check_lanes
from pipelines.flow.mount_check import check_visible
from pipelines.flow.tracker import JobOptions, WorkTracker
from pipelines.flow.writer_actor import CorpusWriterActor, writer_actor_for
from pipelines.pages.pending_work import PendingWork
from pipelines.pages.steps import Steps
from pipelines.sources.files import DiscoveredSource
from pipelines.storage.storage import Storage
from pipelines.store.coverage import Progress

POLL_S = 0.5
LEAVE_TIMEOUT_S = 20
JOIN_TRIES = 4
# Scans for each of OCR's slots that may wait while a vision lane is idle: a minute's work for a core.
OCR_ROUNDS_ALLOWED = 20


class Report(NamedTuple):
    progress: Progress
    apps: dict[Pool, str]
    replicas: dict[Pool, int]
    time_left_s: float | None


class Driver:
    def __init__(self, job_id: str, request: JobRequest, plan: Plan, storage: Storage, console: Console) -> None:
        self._id, self._request, self._plan, self._storage, self._console = job_id, request, plan, storage, console
        self.left_last = False
        check_visible(storage, request.found)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if "_keeper" in vars(self):
            with contextlib.suppress(PeciaError, TimeoutError):
                self.left_last = wait(self._keeper.leave(self._id), LEAVE_TIMEOUT_S)

    @cached_property
    def _keeper(self) -> CorpusWriterActor:
        """Made only when the job is about to speak to it, since one that hears nothing ends."""
        for _ in range(JOIN_TRIES - 1):
            with contextlib.suppress(ActorLostError):  # The last job has just left, and the keeper is ending.
                return self._join()
            time.sleep(POLL_S)
        return self._join()

    def _join(self) -> CorpusWriterActor:
        keeper = writer_actor_for(self._storage.location, self._plan, self._request.settings)
        wait(keeper.stay(self._id))
        return keeper

    def digitise(self, upgrade: bool, tell: Callable[[Report], object]) -> None:
        request, apps = self._request, deploy_lanes(self._request.settings, self._plan)
        readings = StoredReadings(self._storage.location, request.settings.limits.outage_s)
        job, options = job_of(self._id, self._keeper, readings, request, self._plan, apps, upgrade)
        pending = wait(self._keeper.begin(job.id, request.found, options))
        for note in wait(self._keeper.recovered()):
            self._console.print(note)
        sources = [found for found in request.found if found.source.key in pending]
        reading = in_own_thread(partial(_read, job, sources))  # A dataset cannot be cancelled.
        with ProgressDisplay(self._console, self._plan.lanes, len(request.found)) as display:
            while True:
                if read_all := reading.done():
                    reading.result()
                progress = wait(self._keeper.progress(job.id, read_all))
                replicas = wait(check_lanes(job, progress))
                display.show(progress, replicas)
                tell(Report(progress, apps, replicas, display.seconds_left(progress)))
                if progress.sealed:
                    break
                time.sleep(POLL_S)
        wait(self._keeper.end(job.id))

    def stay(self) -> None:
        """Keeps the corpus known to the HTTP API, if it is called every few seconds."""
        wait(self._keeper.stay(self._id))


def fitted_plan(settings: Settings, console: Console) -> Plan:
    plan = plan_for(settings, cluster_hardware(settings))
    for notice in (*plan.notices, *licence_notices(settings, plan.served)):
        console.print(notice)
    return plan


def job_of(
    job_id: str,
    tracker: WorkTracker,
    readings: Readings,
    request: JobRequest,
    plan: Plan,
    apps: dict[Pool, str],
    upgrade: bool = False,
    node_only: bool = False,
) -> tuple[Job, JobOptions]:
    steps = (request.steps or Steps)(request.settings, plan.lanes, request.passwords)
    pending = PendingWork(plan.lanes, upgrade, bool(request.passwords), steps.ocr_first)
    options = JobOptions(pending, apps, request.settings.lanes.candidate, _ocr_allowance(request.settings, plan))
    return Job(job_id, tracker, readings, plan, steps, apps, node_only), options


def _ocr_allowance(settings: Settings, plan: Plan) -> float:
    if settings.lanes.ocr.first or "ocr" not in plan.served:
        return math.inf
    return OCR_ROUNDS_ALLOWED * plan.served["ocr"].max_replicas * plan.served["ocr"].pages_in_flight


def explained(error: Exception) -> PeciaError:
    cause: BaseException | None = error
    while cause:  # Ray Data wraps what its actors raise.
        if isinstance(inner := getattr(cause, "cause", cause), PeciaError):
            return inner
        cause = cause.__cause__ or (inner if inner is not cause else None)
    return PeciaError(f"{type(error).__name__}: {last_line(error)}")


def _read(job: Job, sources: Sequence[DiscoveredSource]) -> None:
    if sources:
        from pipelines.flow.dataset import digitise  # Ray Data takes a second or two to import.

        digitise(job, sources)

"""The service's one actor. It alone changes its jobs' records, which are all that it needs after a restart."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Sequence
from concurrent import futures
from datetime import datetime
from functools import partial

from msgspec.structs import replace

from cluster.errors import BusyError, ConflictError, PeciaError, UsageError
from cluster.placement.plan import Plan
from cluster.settings import Settings
from jobs.running.driver import Report, explained
from jobs.running.serve_deploy import deploy_lanes
from jobs.running.threads import in_own_thread
from jobs.service import scheduling_policy
from jobs.service.job_run import JobRun
from jobs.service.job_store import JobStore
from jobs.service.parse_service import ParseService
from jobs.service.ray_jobs import RayJobs
from jobs.service.run_spec import RunSpec, name_of
from pipelines.flow.tracker import JobEndedError
from pipelines.flow.writer_actor import CorpusWriterActor, writer_actor_for
from pipelines.job_records.orders import Order
from pipelines.job_records.records import UNFINISHED, Action, JobRecord, JobState
from pipelines.model.reading import Reading
from pipelines.model.source import Inspection

TICK_S = 0.5
STAY_EVERY_S = 5
# Between the runs of a job that ends by an error and reads nothing new. After the last it has failed.
RETRY_PAUSES_S = (1, 10, 60, 300)
AWAY_PAUSE_S = 3
LOOK_S = 1.0
QUEUE_FULL_RETRY_S = 60
NAME = "the service"

log = logging.getLogger(__name__)


class Scheduler:
    def __init__(self, settings: Settings, plan: Plan, dashboard_url: str, api_url: str) -> None:
        self._settings, self._plan, self._urls = settings, plan, (api_url, dashboard_url)
        self._stores = {store.name: store for store in map(JobStore, settings.serve.corpora)}
        self._ray_jobs = RayJobs(dashboard_url)
        self._parser = ParseService(settings, plan)
        self._runs: dict[str, tuple[JobRun, asyncio.Task[None]]] = {}  # By job.
        self._passwords: dict[str, tuple[str, ...]] = {}
        self._setbacks: dict[str, int] = {}
        self._not_before: dict[str, float] = {}
        self._looks: dict[str, futures.Future[str | None]] = {}  # At each job's sources.
        self._keepers: dict[str, CorpusWriterActor] = {}
        self._warm_apps: list[str] = []
        self._submitting = asyncio.Lock()
        self._warming = asyncio.create_task(self._warm_up())
        self._chores = [asyncio.create_task(self._keep_going())]
        self._chores += [asyncio.create_task(self._tend(store)) for store in self._stores.values()]

    async def submit(
        self, corpus: str, order: Order, by: str, passwords: Sequence[str], idempotency_key: str | None
    ) -> JobRecord:
        store = self._store(corpus)
        if not store.submitted(by, idempotency_key):  # Before the lock, since a hung mount holds this up for ever.
            spec = RunSpec(store.storage.location, order, self._settings, self._plan)
            await asyncio.wrap_future(in_own_thread(partial(self._check, spec)))
        async with self._submitting:
            if earlier := store.submitted(by, idempotency_key):
                if earlier.order != order:
                    raise ConflictError(f"this idempotency key was used for another order, that of job {earlier.id}")
                return earlier
            self._check_room()
            record = JobRecord(list(order.sources), name=name_of(order), corpus=corpus, state="queued", order=order)
            record.submitted_by, record.idempotency_key = by, idempotency_key
            await store.add(record)
        self._passwords[record.id] = tuple(passwords)
        self._arrange()
        await store.save()
        return record

    async def control(self, corpus: str, job_id: str, action: Action, passwords: Sequence[str]) -> JobRecord:
        store = self._store(corpus)
        record = store.job(job_id)
        state = scheduling_policy.state_after(record, action)
        if action == "retry":
            self._check_room()
        if passwords:
            self._passwords[job_id] = tuple(passwords)
        self._setbacks.pop(job_id, None)
        self._not_before.pop(job_id, None)
        self._set(record, state)
        self._arrange()
        if record.state != "running" and job_id in self._runs:  # So that nothing is read after the reply.
            await asyncio.wait([self._runs[job_id][1]])
        await store.save()
        return record

    async def jobs(self, corpus: str) -> list[JobRecord]:
        return list(self._stores[corpus].records.values()) if corpus in self._stores else []

    async def job(self, corpus: str, job_id: str) -> JobRecord | None:
        return self._stores[corpus].records.get(job_id) if corpus in self._stores else None

    async def output(self, job_id: str) -> str:
        """Of the run that is going on. That of earlier ones is in the corpus."""
        return await self._runs[job_id][0].output() if job_id in self._runs else ""

    async def parse(self, data: bytes, order: Order, passwords: Sequence[str]) -> tuple[Inspection, list[Reading]]:
        return await self._parser.parse(data, order, passwords)

    async def backlog(self) -> dict[str, int]:
        return dict.fromkeys(self._warm_apps, 1) | await self._parser.backlog()

    async def warm(self) -> None:
        await self._warming

    async def stop(self) -> None:
        """Jobs that were running are left queued, for the next start."""
        for chore in self._chores:
            chore.cancel()
        for run, task in self._runs.values():
            if run.record.state == "running":
                self._set(run.record, "queued", "the service is not running")
                task.cancel()
        await asyncio.gather(*(task for _, task in self._runs.values()), return_exceptions=True)
        for store in self._stores.values():
            with contextlib.suppress(PeciaError):
                await store.save()
                await self._keeper(store.name).leave(NAME)

    # The next three are for a run's driver.

    async def spec(self, name: str) -> RunSpec:
        return self._run(name).spec

    async def report(self, name: str, report: Report) -> None:
        self._run(name).hear(report)

    async def finish(self, name: str, state: JobState, error: str | None) -> None:
        """`queued` stands for an error that may pass."""
        self._run(name).outcome = (state, error)

    def _check(self, spec: RunSpec) -> None:
        spec.check()
        if missing := spec.missing():
            raise UsageError(f"no such file or folder on the service's machine: {missing[0]}")
        if away := spec.away():
            raise UsageError(away)
        if spec.order.documents:
            spec.request()

    def _check_room(self) -> None:
        if len(self._unfinished()) >= (most := self._settings.serve.jobs_queued):
            raise BusyError(f"{most:,} jobs are unfinished, which is the limit (serve.jobs_queued)", QUEUE_FULL_RETRY_S)

    def _arrange(self) -> None:
        """Starts and stops runs until they are those that are due."""
        records = {record.id: record for record in self._unfinished()}
        ready = [record for record in records.values() if self._not_before.get(record.id, 0) <= time.monotonic()]
        for job_id, obstacle in scheduling_policy.due(
            ready, datetime.now().time(), self._settings.serve.jobs_at_once
        ).items():
            if obstacle:
                self._set(records[job_id], "queued", obstacle)
            elif job_id not in self._runs:
                self._start(records[job_id])
        for run, task in self._runs.values():
            if run.record.state != "running" and not task.cancelling():
                task.cancel()

    def _start(self, record: JobRecord) -> None:
        assert record.order
        store, passwords = self._stores[record.corpus], self._passwords.get(record.id, ())
        spec = RunSpec(store.storage.location, record.order, self._settings, self._plan, passwords)
        try:
            record.lanes = list(spec.plan.lanes)
        except UsageError as error:  # The service has other lanes than when it took the job.
            self._set(record, "failed", error=str(error))
            return
        if away := self._away(record.id, spec):
            self._not_before[record.id] = time.monotonic() + AWAY_PAUSE_S
            self._set(record, "queued", f"its sources are away: {away}")
            return
        self._set(record, "running")
        record.runs, record.api_url, record.dashboard_url = record.runs + 1, store.url(self._urls[0]), self._urls[1]
        run = JobRun(record, spec, partial(self._keeper, store.name), self._ray_jobs)
        task = asyncio.create_task(self._conduct(run, store))
        task.add_done_callback(lambda _: self._runs.pop(record.id))
        self._runs[record.id] = (run, task)

    def _away(self, job_id: str, spec: RunSpec) -> str | None:
        """A hung mount holds the scheduler up for a moment, once. Its job then waits for that same look to end."""
        is_new = job_id not in self._looks
        if is_new:
            self._looks[job_id] = in_own_thread(spec.away)
        if not futures.wait([self._looks[job_id]], timeout=LOOK_S if is_new else 0).done:
            return "their disk does not answer"
        return self._looks.pop(job_id).result()

    async def _conduct(self, run: JobRun, store: JobStore) -> None:
        record, before = run.record, _done(run.record)
        try:
            await store.save()  # The run's number, which Ray takes only once.
            await run.go()
        except Exception as fault:
            log.exception("the run %s failed", run.name)
            run.outcome = run.outcome or ("queued", str(explained(fault)))
        finally:
            await store.extend_log(record.id, await run.output())
        state, error = run.outcome or ("queued", "its driver was killed")
        setbacks = self._setbacks[record.id] = 1 + (self._setbacks.get(record.id, 0) if _done(record) <= before else 0)
        if state != "queued":
            self._set(record, state, error=error)
        elif setbacks > len(RETRY_PAUSES_S):
            self._set(record, "failed", error=error)
        else:
            self._not_before[record.id] = time.monotonic() + RETRY_PAUSES_S[setbacks - 1]
            self._set(record, "queued", f"it will be tried again, after this error: {error}")

    def _set(self, record: JobRecord, state: JobState, note: str | None = None, error: str | None = None) -> None:
        if (record.state, record.note, record.error) == (state, note, error):
            return
        record.state, record.note, record.error = state, note, error
        if state != "running":
            record.replicas, record.time_left_s = {}, None
            record.progress = record.progress and replace(record.progress, waiting_for=None)
        if state == "done":
            self._passwords.pop(record.id, None)
        self._stores[record.corpus].touch(record)

    async def _warm_up(self) -> None:
        apps = await asyncio.to_thread(deploy_lanes, self._settings, self._plan)
        self._warm_apps = [app for pool, app in apps.items() if pool in self._settings.serve.warm_lanes]
        await self._parser.warm_up()

    async def _keep_going(self) -> None:
        while True:
            try:
                self._arrange()
            except Exception:
                log.exception("cannot arrange the jobs")
            await asyncio.sleep(TICK_S)

    async def _tend(self, store: JobStore) -> None:
        """A task for each corpus, so that storage that is away holds up no other."""
        stayed = 0.0
        while True:
            try:
                if time.monotonic() - stayed > STAY_EVERY_S:
                    await self._keeper(store.name).stay(NAME)
                    stayed = time.monotonic()
                runs = [run for run, _ in self._runs.values()]
                shares, of_parses = scheduling_policy.shares(
                    [(run.record, run.apps) for run in runs], await self._parser.wanting()
                )
                await self._parser.allot(of_parses)
                await asyncio.gather(*(r.allot(shares[r.record.id]) for r in runs if r.record.corpus == store.name))
                await store.save()
            except PeciaError as error:
                log.warning("cannot tend %s: %s", store.name, error)
                self._keepers.pop(store.name, None)
            await asyncio.sleep(TICK_S)

    def _keeper(self, corpus: str) -> CorpusWriterActor:
        if corpus not in self._keepers:
            self._keepers[corpus] = writer_actor_for(self._stores[corpus].storage.location, self._plan, self._settings)
        return self._keepers[corpus]

    def _unfinished(self) -> list[JobRecord]:
        return [one for store in self._stores.values() for one in store.records.values() if one.state in UNFINISHED]

    def _store(self, corpus: str) -> JobStore:
        if corpus not in self._stores:
            raise ConflictError(f"the corpus {corpus!r} is here for a `pecia run`, and takes no other jobs")
        return self._stores[corpus]

    def _run(self, name: str) -> JobRun:
        for run, task in self._runs.values():
            if run.name == name and not task.cancelling():
                return run
        raise JobEndedError


def _done(record: JobRecord) -> int:
    coverage = record.progress.coverage if record.progress else None
    return coverage.pages_searched + coverage.pages_embedded + coverage.pages_failed if coverage else 0

"""The service's one actor. It runs the jobs, and alone changes their records, which are all that a restart needs.

The HTTP API calls it. It arranges the jobs when one is submitted, steered or ends, or when its time comes.
"""

import asyncio
import contextlib
import logging
import time
from collections.abc import Sequence
from datetime import datetime

from msgspec.structs import replace

from cluster.errors import BusyError, ConflictError, PeciaError, UsageError
from cluster.placement.plan import Plan
from cluster.settings import Settings
from jobs.running.lane_monitor import LaneMonitor
from jobs.service import scheduling_policy
from jobs.service.job_run import JobRun, request_of
from jobs.service.job_store import JobStore
from jobs.service.parse_service import ParseService
from jobs.service.run_spec import RunSpec, name_of
from pipelines.flow.actors import explained
from pipelines.flow.dataset import warm_dataset
from pipelines.flow.warm_up import warm_parsers
from pipelines.flow.writer_client import WriterClient
from pipelines.job_records.orders import Order
from pipelines.job_records.records import UNFINISHED, Action, JobRecord, JobState
from pipelines.model.reading import Reading
from pipelines.model.source import Inspection
from pipelines.runtimes.coroutines import Signal, wait_until_set
from pipelines.runtimes.threads import in_own_thread

# Between the runs of a job that ends by an error and reads nothing new. After the last it has failed.
RETRY_PAUSES_S = (1, 10, 60, 300)
AWAY_PAUSE_S = 3
LOOK_S = 1.0
CLOCK_S = 1  # While a job waits, how often to see whether its time has come.
LONGEST_POLL_S = 5
QUEUE_FULL_RETRY_S = 60
CLIENT_NAME = "the service"

log = logging.getLogger(__name__)


class Scheduler:
    def __init__(self, settings: Settings, plan: Plan, dashboard_url: str | None, api_url: str) -> None:
        self._settings, self._plan, self._dashboard_url, self._api_url = settings, plan, dashboard_url, api_url
        self._stores = {store.name: store for store in map(JobStore, settings.serve.corpora)}
        self._writers = {
            name: WriterClient(store.storage.location, plan, settings, CLIENT_NAME)
            for name, store in self._stores.items()
        }
        self._lanes = LaneMonitor()
        self._parses = ParseService(settings, plan, self._lanes, self._share_lanes)
        self._runs: dict[str, tuple[JobRun, asyncio.Task[None]]] = {}  # By job.
        self._passwords: dict[str, tuple[str, ...]] = {}
        self._setbacks: dict[str, int] = {}
        self._not_before: dict[str, float] = {}
        self._looks: dict[str, asyncio.Future[str | None]] = {}  # At each job's sources.
        self._submitting, self._arranging = asyncio.Lock(), asyncio.Lock()
        self._rearrange, self._stopped = asyncio.Event(), asyncio.Event()
        self._job_changed = Signal()
        self._warming = asyncio.create_task(self._warm_up())
        chores = [self._keep_arranging(), self._lanes.run()]
        chores += [store.keep_saved() for store in self._stores.values()]
        chores += [writer.keep_alive(keep_warm=True) for writer in self._writers.values()]
        self._chores = [asyncio.create_task(chore) for chore in chores]

    async def submit(
        self, corpus: str, order: Order, by: str, passwords: Sequence[str], idempotency_key: str | None
    ) -> JobRecord:
        store = self._store(corpus)
        if not store.submitted(by, idempotency_key):  # Before the lock, since a hung mount holds this up for ever.
            spec = RunSpec(store.storage.location, order, self._settings, self._plan)
            await in_own_thread(_check, spec)
            if order.documents:
                await request_of(spec, self._writers[corpus])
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
        await self._arrange()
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
        await self._arrange()
        if record.state != "running" and job_id in self._runs:  # So that nothing is read after the reply.
            await asyncio.wait([self._runs[job_id][1]])
        await store.save()
        return record

    async def jobs(self, corpus: str) -> list[JobRecord]:
        return list(self._stores[corpus].records.values()) if corpus in self._stores else []

    async def job(self, corpus: str, job_id: str) -> JobRecord | None:
        return self._stores[corpus].records.get(job_id) if corpus in self._stores else None

    async def job_change(self, corpus: str, known: JobRecord) -> None:
        """A long poll, which returns when the job is no longer as it is known."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(LONGEST_POLL_S):
                while await self.job(corpus, known.id) == known:
                    await self._job_changed.wait()

    async def output(self, job_id: str) -> str:
        """Of the run that is going on. That of earlier ones is in the corpus."""
        return self._runs[job_id][0].log.getvalue() if job_id in self._runs else ""

    async def parse(self, data: bytes, order: Order, passwords: Sequence[str]) -> tuple[Inspection, list[Reading]]:
        return await self._parses.parse(data, order, passwords)

    async def warm(self) -> None:
        await self._warming

    async def until_stopped(self) -> None:
        await self._stopped.wait()

    async def stop(self) -> None:
        """Jobs that were running are left queued, for the next start."""
        self._stopped.set()
        for chore in self._chores:
            chore.cancel()
        for run, task in self._runs.values():
            if run.record.state == "running":
                self._set(run.record, "queued", "the service is not running")
                task.cancel()
        await asyncio.gather(*(task for _, task in self._runs.values()), return_exceptions=True)
        await asyncio.gather(*(store.save() for store in self._stores.values()), return_exceptions=True)
        await asyncio.gather(*(writer.disconnect() for writer in self._writers.values()), return_exceptions=True)

    def _check_room(self) -> None:
        if len(self._unfinished()) >= (most := self._settings.serve.jobs_queued):
            raise BusyError(f"{most:,} jobs are unfinished, which is the limit (serve.jobs_queued)", QUEUE_FULL_RETRY_S)

    async def _keep_arranging(self) -> None:
        while True:
            self._rearrange.clear()
            try:
                await self._arrange()
            except Exception:
                log.exception("cannot arrange the jobs")
            depends_on_clock = any(record.state != "paused" for record in self._unfinished())
            await wait_until_set(self._rearrange, CLOCK_S if depends_on_clock else None)

    async def _arrange(self) -> None:
        """Starts and stops runs until they are those that are due."""
        async with self._arranging:
            records = {record.id: record for record in self._unfinished()}
            ready = [record for record in records.values() if self._not_before.get(record.id, 0) <= time.monotonic()]
            due = scheduling_policy.due(ready, datetime.now().time(), self._settings.serve.jobs_at_once)
            for job_id, obstacle in due.items():
                if obstacle:
                    self._set(records[job_id], "queued", obstacle)
            for run, task in self._runs.values():
                if run.record.state != "running" and not task.cancelling():
                    task.cancel()
            for job_id, obstacle in due.items():
                if not obstacle and job_id not in self._runs:
                    await self._start(records[job_id])

    async def _start(self, record: JobRecord) -> None:
        assert record.order
        store, passwords = self._stores[record.corpus], self._passwords.get(record.id, ())
        spec = RunSpec(store.storage.location, record.order, self._settings, self._plan, passwords)
        away = await self._away(record.id, spec)
        if record.state not in ("queued", "running") or self._stopped.is_set():  # It was stopped during that look.
            return
        if away:
            self._not_before[record.id] = time.monotonic() + AWAY_PAUSE_S
            self._set(record, "queued", f"its sources are away: {away}")
            return
        try:
            record.lanes = list(spec.plan.lanes)
        except UsageError as error:  # The service has other lanes than when it took the job.
            self._set(record, "failed", error=str(error))
            return
        record.runs += 1
        record.api_url, record.dashboard_url = store.url(self._api_url), self._dashboard_url
        self._set(record, "running")
        run = JobRun(record, spec)
        task = asyncio.create_task(self._run(run, store))
        task.add_done_callback(lambda _: self._forget_run(record.id))
        self._runs[record.id] = (run, task)

    async def _away(self, job_id: str, spec: RunSpec) -> str | None:
        """A hung mount holds up the start of other jobs for a moment, once. Its job then waits for that same look."""
        if job_id not in self._looks:
            self._looks[job_id] = in_own_thread(spec.away)
            await asyncio.wait([self._looks[job_id]], timeout=LOOK_S)
        if not self._looks[job_id].done():
            return "their disk does not answer"
        return self._looks.pop(job_id).result()

    async def _run(self, run: JobRun, store: JobStore) -> None:
        record, done_before = run.record, _pages_done(run.record)
        outcome: JobState | PeciaError
        try:
            outcome = await run.go(self._writers[record.corpus], self._lanes, self._share_lanes)
        except Exception as error:
            log.exception("the run %s failed", run.name)
            outcome = explained(error)
            run.say(str(outcome))
        finally:
            await store.extend_log(record.id, run.log.getvalue())
        if not isinstance(outcome, PeciaError):
            self._set(record, outcome)
            return
        earlier = self._setbacks.get(record.id, 0) if _pages_done(record) <= done_before else 0
        self._setbacks[record.id] = earlier + 1
        if isinstance(outcome, UsageError) or earlier == len(RETRY_PAUSES_S):
            self._set(record, "failed", error=str(outcome))
        else:
            self._not_before[record.id] = time.monotonic() + RETRY_PAUSES_S[earlier]
            self._set(record, "queued", f"it will be tried again, after this error: {outcome}")

    def _forget_run(self, job_id: str) -> None:
        del self._runs[job_id]
        self._share_lanes()
        self._rearrange.set()

    def _share_lanes(self) -> None:
        """After any report of a run or a parse, since shares follow from who has pages for which lane."""
        runs = [run for run, _ in self._runs.values()]
        of_jobs, of_parses = scheduling_policy.shares([(run.record, run.apps) for run in runs], self._parses.wanting)
        for run in runs:
            run.shares = of_jobs[run.record.id]
        self._parses.shares = of_parses
        self._lanes.changed.notify()
        self._job_changed.notify()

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
        self._job_changed.notify()
        self._rearrange.set()

    async def _warm_up(self) -> None:
        apps = await self._lanes.deploy(self._settings, self._plan)
        self._lanes.keep_warm([app for pool, app in apps.items() if pool in self._settings.serve.warm_lanes])
        writers = (writer.actor.warm_up() for writer in self._writers.values())
        await asyncio.gather(warm_parsers(self._plan.cpus), in_own_thread(warm_dataset), *writers)

    def _unfinished(self) -> list[JobRecord]:
        return [one for store in self._stores.values() for one in store.records.values() if one.state in UNFINISHED]

    def _store(self, corpus: str) -> JobStore:
        if corpus not in self._stores:
            raise ConflictError(f"the corpus {corpus!r} is here for a `pecia run`, and takes no other jobs")
        return self._stores[corpus]


def _check(spec: RunSpec) -> None:
    spec.check()
    if missing := spec.missing():
        raise UsageError(f"no such file or folder on the service's machine: {missing[0]}")
    if away := spec.away():
        raise UsageError(away)


def _pages_done(record: JobRecord) -> int:
    coverage = record.progress.coverage if record.progress else None
    return coverage.pages_searched + coverage.pages_embedded + coverage.pages_failed if coverage else 0

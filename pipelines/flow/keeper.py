"""The named actor that holds a corpus's writer. All jobs on that corpus share it."""

import asyncio
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import ray
from ray.actor import ActorHandle
from ray.exceptions import RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from cluster.errors import PeciaError
from cluster.plan import Plan
from cluster.settings import CandidateSettings, Pool
from pipelines.agenda import Agenda
from pipelines.flow.directory import keeper_name
from pipelines.flow.indexer import IndexerPool
from pipelines.flow.metrics import JobMetrics
from pipelines.flow.steering import Question, Steering
from pipelines.sources.files import Found
from pipelines.sources.listing import listing_entries, moving_entries
from pipelines.store.catalogue import Catalogue, Scope
from pipelines.store.coverage import Progress, coverage_of, lane_statuses
from pipelines.store.events import Attempted, Entry, Inspection, Read, Routed
from pipelines.store.state import PageState
from pipelines.store.storage import Storage
from pipelines.store.urgency import take_asked
from pipelines.store.writer import Writer

FLUSH_S = 0.1
# A job asks for its progress all the time. One that has not for this long is gone, and so is its backlog.
SILENCE_S = 60


@dataclass
class _Job:
    agenda: Agenda
    apps: dict[Pool, str]
    trial: CandidateSettings
    steering: Steering
    files_waiting: set[str] = field(default_factory=set)
    scope: Scope = field(default_factory=Scope)
    read_from: dict[str, str] = field(default_factory=dict)  # The source chosen for each document.


class Keeper:
    def __init__(self, corpus: Path) -> None:
        self._storage = Storage(corpus)
        self._writer: Writer | None = None
        self._jobs: dict[str, _Job] = {}
        self._last_heard: dict[str, float] = {"": time.monotonic()}  # Also of jobs that have ended and only serve.
        self._queue: list[tuple[Sequence[Entry], asyncio.Future[None]]] = []
        self._fault: PeciaError | None = None
        self._metrics = JobMetrics(self._storage.name)
        self._chores = asyncio.create_task(self._flush_and_expire())

    async def begin(
        self,
        job_id: str,
        found: Sequence[Found],
        agenda: Agenda,
        plan: Plan,
        apps: dict[Pool, str],
        trial: CandidateSettings,
    ) -> set[str]:
        """Returns the keys of the sources that need work."""
        if self._writer is None:
            self._writer, self._fault = Writer(self._storage), None
            self._indexers = IndexerPool(self._storage.root, self._catalogue, self.commit, plan)
            self._indexing = asyncio.create_task(self._index())
        job = self._jobs[job_id] = _Job(agenda, apps, trial, Steering({one.source.key: one for one in found}))
        self._catalogue.scopes[job_id] = job.scope
        self._last_heard.pop("", None)
        self._last_heard[job_id] = time.monotonic()
        await self.commit(listing_entries(self._catalogue, found))
        for key in (one.source.key for one in found):
            if agenda.needs_work(self._catalogue, key):
                job.files_waiting.add(key)
            elif doc_id := self._catalogue.sources[key].doc_id:
                self._catalogue.include(job.scope, self._catalogue.documents[doc_id])
        return job.files_waiting

    async def needs_opening(self, job_id: str, key: str) -> bool:
        return self._jobs[job_id].agenda.needs_opening(self._catalogue, key)

    async def enrol(self, job_id: str, found: Found) -> tuple[Inspection, dict[int, PageState]] | None:
        """A source's document and its unsettled pages. None if it has none, or an equal file stands for it."""
        await self.commit(moving_entries(self._catalogue, found))
        job, key = self._jobs[job_id], found.source.key
        doc_id = self._catalogue.sources[key].doc_id
        job.files_waiting.discard(key)
        if doc_id is None or job.read_from.setdefault(doc_id, key) != key:
            return None
        document = self._catalogue.documents[doc_id]
        if doc_id not in job.scope.doc_ids:
            await self.commit(job.agenda.rerouting(document))
            self._catalogue.include(job.scope, document)
        return document.inspection, {number: page for number, page in enumerate(document.pages, 1) if not page.settled}

    async def waiting(self, doc_id: str, pages: Sequence[int]) -> dict[int, PageState]:
        """Those of the pages for which a lane is due."""
        states = self._catalogue.documents[doc_id].pages
        return {page: states[page - 1] for page in pages if page <= len(states) and states[page - 1].due}

    async def commit(self, entries: Sequence[Entry]) -> None:
        """Returns once the entries are durable, or dropped as overtaken."""
        if entries:
            done = asyncio.get_running_loop().create_future()
            self._queue.append((entries, done))
            await done

    async def advance(self, entry: Entry) -> PageState:
        """Commits an entry about a page, and says where that leaves the page."""
        assert isinstance(entry.event, Read | Routed | Attempted)
        await self.commit([entry])
        return (await self.waiting(entry.event.doc_id, [entry.event.page])).get(entry.event.page, PageState())

    async def progress(self, job_id: str) -> Progress:
        if self._fault:
            raise self._fault
        if job_id not in self._jobs:
            raise PeciaError(f"the job was silent for {SILENCE_S} s and taken for dead; run it again to resume")
        self._last_heard[job_id] = time.monotonic()
        progress = {id_: self._progress(job) for id_, job in self._jobs.items()}
        self._metrics.report(list(progress.values()))
        return progress[job_id]

    async def questions(self, job_id: str, heard: int) -> tuple[int, list[str], list[Question]]:
        """A new value for `heard`, the documents asked about since, and the questions that fall to the caller."""
        sources, asked = self._catalogue.sources, take_asked(self._storage)
        for key, hits in (pair for question in asked for pair in question.items() if pair[0] in sources):
            for job in self._jobs.values():
                job.steering.ask(job.read_from.get(sources[key].doc_id or "", key), hits)
        steering = self._jobs[job_id].steering
        doc_ids = [sources[key].doc_id if key in sources else None for key in steering.keys]
        self._indexers.asked_about = [id_ for id_ in doc_ids if id_ and not self._catalogue.documents[id_].sealed]
        # A file that is not open yet has no id, so the caller hears of it again.
        waiting = (n for n, key in enumerate(steering.keys) if key in self._jobs[job_id].files_waiting)
        return next(waiting, len(doc_ids)), list(filter(None, doc_ids[heard:])), steering.take()

    def _progress(self, job: _Job) -> Progress:
        coverage = coverage_of(job.scope.tally, len(job.files_waiting))
        # With other jobs at work the indexers may never rest, and then only this job's documents count.
        sealed = coverage.complete and (
            self._indexers.idle
            or (len(self._jobs) > 1 and all(self._catalogue.documents[id_].sealed for id_ in job.scope.doc_ids))
        )
        return Progress(coverage, lane_statuses(job.scope.tally, {}), sealed)

    async def backlog(self) -> dict[str, int]:
        """Waiting pages, by the Serve application that they wait for."""
        backlog: dict[str, int] = {}
        for job in self._jobs.values():
            lanes = lane_statuses(job.scope.tally, {})
            for pool, app in job.apps.items():
                lane, share = (job.trial.lane, job.trial.share) if pool == "candidate" else (pool, 1)
                backlog[app] = backlog.get(app, 0) + math.ceil(share * lanes[lane].waiting)
        return backlog

    async def end(self, job_id: str) -> None:
        """The last job to end frees the corpus for other writers."""
        if self._jobs.pop(job_id, None) and self._writer:
            del self._catalogue.scopes[job_id]
            if not self._jobs:
                self._metrics.report([])
                self._indexing.cancel()
                self._flush()
                writer, self._writer = self._writer, None
                writer.close()

    async def stay(self, job_id: str) -> None:
        """Keeps the corpus known to the question API after the job has ended."""
        self._last_heard[job_id] = time.monotonic()

    async def leave(self, job_id: str) -> bool:
        """True if nobody is left."""
        await self.end(job_id)
        self._last_heard.pop(job_id, None)
        return not self._last_heard

    @property
    def _catalogue(self) -> Catalogue:
        if self._writer is None:
            raise PeciaError("the job has ended")
        return self._writer.catalogue

    async def _index(self) -> None:
        try:
            await self._indexers.run()
        except Exception as error:
            cause = error.cause if isinstance(error, RayTaskError) else error
            last_line = str(cause).strip().rpartition("\n")[2]
            self._fault = cause if isinstance(cause, PeciaError) else PeciaError(f"indexing failed: {last_line}")

    async def _flush_and_expire(self) -> None:
        while self._last_heard:
            before = time.monotonic()
            await asyncio.sleep(FLUSH_S)
            if time.monotonic() - before > SILENCE_S / 2:  # It was the machine that slept, and not a job that died.
                self._last_heard = dict.fromkeys(self._last_heard, time.monotonic())
            self._flush()
            for job_id in [id_ for id_, heard in self._last_heard.items() if before - heard > SILENCE_S]:
                await self.leave(job_id)
        ray.kill(ray.get_runtime_context().current_actor)

    def _flush(self) -> None:
        queue, self._queue = self._queue, []
        fault = None if self._writer else PeciaError("the job has ended")
        try:
            if queue and self._writer:
                self._writer.commit([entry for entries, _ in queue for entry in entries])
        except Exception as error:
            fault = self._fault = error if isinstance(error, PeciaError) else PeciaError(f"cannot commit: {error!r}")
        for _, done in queue:
            if not done.cancelled():
                done.set_exception(fault) if fault else done.set_result(None)


def keeper_of(corpus: Path) -> ActorHandle[Any]:
    """It outlives the job that made it, for the sake of others, and ends by itself after the last."""
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    options = {"name": keeper_name(corpus), "get_if_exists": True, "lifetime": "detached", "scheduling_strategy": here}
    actor: Any = ray.remote(Keeper).options(num_cpus=0, max_concurrency=100_000, **options)
    handle: ActorHandle[Any] = actor.remote(corpus)
    return handle

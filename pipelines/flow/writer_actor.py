"""The named actor that holds a corpus's writer. All jobs on that corpus share it."""

import asyncio
import contextlib
import time
from collections.abc import Sequence
from typing import Any, cast

import ray
from msgspec.structs import replace
from ray.exceptions import RayTaskError

from cluster.errors import PeciaError, last_line
from cluster.placement.plan import Plan
from cluster.settings import Settings
from pipelines.flow.actor_names import writer_name
from pipelines.flow.actors import UNRECORDED, Remote, on_this_node
from pipelines.flow.indexer_actors import IndexerHandle
from pipelines.flow.metrics import JobMetrics
from pipelines.flow.tracker import JobCancelledError, JobEndedError, JobOptions, WorkTracker
from pipelines.indexing.pool import IndexerPool
from pipelines.job_records.priority_hints import take_asked
from pipelines.sources.files import DiscoveredSource
from pipelines.storage.storage import Storage
from pipelines.store.catalogue import Catalogue
from pipelines.store.coverage import Progress
from pipelines.store.events import Entry
from pipelines.store.writer import Writer

FLUSH_S = 0.1
# A job asks for its progress all the time. One that has not for this long is gone, and so is its backlog.
SILENCE_S = 60
ASKED_EVERY_S = 0.4


class CorpusWriterActor(WorkTracker):
    """It holds the corpus's lock only while there is work, so that other commands can write in between."""

    def __init__(self, corpus: str, plan: Plan, settings: Settings) -> None:
        super().__init__()
        self._storage, self._plan, self._settings = Storage(corpus, settings.limits.outage_s), plan, settings
        self._writer: Writer | None = None
        self._paused: Writer | None = None  # While there is no work.
        self._last_heard: dict[str, float] = {"": time.monotonic()}  # Also of those who only serve the corpus.
        self._queue: list[tuple[Sequence[Entry], asyncio.Future[list[bool]]]] = []
        self._fault: PeciaError | None = None
        self._recovered: list[str] = []
        self._cancelled: set[str] = set()
        self._metrics = JobMetrics(self._storage.name)
        self._chores = [asyncio.create_task(chore) for chore in (self._flush_and_expire(), self._hear_questions())]

    async def begin(self, job_id: str, found: Sequence[DiscoveredSource], options: JobOptions) -> set[str]:
        self._open()
        await self.stay(job_id)
        return await super().begin(job_id, found, options)

    async def recovered(self) -> list[str]:
        """What opening the corpus had to mend, since the last call."""
        notes, self._recovered = self._recovered, []
        return notes

    async def amend(self, entries: Sequence[Entry]) -> list[bool]:
        """A commit by someone who is no job."""
        self._open()
        return await self.commit(entries)

    async def commit(self, entries: Sequence[Entry]) -> list[bool]:
        """Returns once they are durable."""
        if not entries:
            return []
        done: asyncio.Future[list[bool]] = asyncio.get_running_loop().create_future()
        self._queue.append((entries, done))
        return await done

    async def progress(self, job_id: str, read_all: bool = False) -> Progress:
        if self._fault:
            raise self._fault
        if job_id in self._cancelled:
            raise JobCancelledError
        progress = await super().progress(job_id, read_all)
        if damage := self._indexers.damage_in(self._job(job_id).counter.doc_ids):
            raise damage
        await self.stay(job_id)
        self._metrics.report([await WorkTracker.progress(self, id_) for id_ in self._jobs])
        # A job that is alone also finishes what earlier ones left to embed and seal.
        sealed = progress.sealed and (self._indexers.idle or len(self._jobs) > 1)
        return replace(progress, sealed=sealed)

    async def end(self, job_id: str) -> None:
        await super().end(job_id)
        self._close_if_idle()

    async def cancel(self, job_id: str) -> None:
        """For a job that no scheduler looks after. Its driver hears of it when it next asks for its progress."""
        self._cancelled.add(job_id)

    async def stay(self, name: str) -> None:
        """Keeps the corpus known to the HTTP API."""
        self._last_heard.pop("", None)
        self._last_heard[name] = time.monotonic()

    async def leave(self, name: str) -> bool:
        """True if nobody is left."""
        self._last_heard.pop(name, None)
        await self.end(name)
        return not self._last_heard

    @property
    def _catalogue(self) -> Catalogue:
        if self._writer is None:
            raise self._fault or JobEndedError()
        return self._writer.catalogue

    def _open(self) -> None:
        if self._writer is None:
            if not (self._paused and self._paused.resume()):
                self._paused = Writer(self._storage, self._settings.reading.low_confidence)
                self._recovered += self._paused.recovered
            self._writer, self._paused, self._fault = self._paused, None, None
            opening = (self._storage.location, self._settings.limits.outage_s, time.time())
            workers = [IndexerHandle(self._plan, place, opening) for place in range(self._plan.indexers)]
            self._indexers = IndexerPool(self._catalogue, self.commit, self._may_index, workers)
            self._indexing = asyncio.create_task(self._index())

    def _may_index(self) -> bool:
        return self._plan.embeds_while_reading or not self.is_reading

    def _close_if_idle(self) -> None:
        done = self._writer and (self._fault or not self._last_heard or (self._indexers.idle and not self._queue))
        if self._writer and done and not self._jobs:
            self._metrics.report([])
            self._indexing.cancel()
            self._flush()
            writer, self._writer = self._writer, None
            with contextlib.suppress(PeciaError):  # All is in the journal. Only the snapshot is missed.
                # A new writer's indexers try every document that is unsealed, and so meet its damage again.
                if self._last_heard and not (self._fault or self._indexers.damage_in(writer.catalogue.documents)):
                    writer.pause()
                    self._paused = writer
                else:
                    writer.close()

    async def _index(self) -> None:
        try:
            await self._indexers.run()
        except Exception as error:
            cause = error.cause if isinstance(error, RayTaskError) else error
            self._fault = cause if isinstance(cause, PeciaError) else PeciaError(f"indexing failed: {last_line(cause)}")

    async def _hear_questions(self) -> None:
        while True:
            await asyncio.sleep(ASKED_EVERY_S)
            with contextlib.suppress(PeciaError):  # A commit will meet the same error.
                for question in await asyncio.to_thread(take_asked, self._storage) if self._jobs else ():
                    for key, hits in question.items():
                        self._steer(key, hits)
                if self._jobs:
                    self._indexers.asked_about = self._asked_about()

    async def _flush_and_expire(self) -> None:
        before = time.monotonic()
        while self._last_heard:
            await asyncio.sleep(FLUSH_S)
            self._flush()
            before, stalled = time.monotonic(), time.monotonic() - before > SILENCE_S / 2
            if stalled:  # It was the machine or the storage that slept, and not a job that died.
                self._last_heard = dict.fromkeys(self._last_heard, before)
            for name in [name for name, heard in self._last_heard.items() if before - heard > SILENCE_S]:
                await self.leave(name)
            self._close_if_idle()
        ray.kill(ray.get_runtime_context().current_actor)

    def _flush(self) -> None:
        queue, self._queue = self._queue, []
        fault, taken = None if self._writer else self._fault or JobEndedError(), iter(list[bool]())
        try:
            if queue and self._writer:
                taken = iter(self._writer.commit([entry for entries, _ in queue for entry in entries]))
        except Exception as error:
            fault = self._fault = error if isinstance(error, PeciaError) else PeciaError(f"cannot commit: {error!r}")
        for entries, done in queue:
            theirs = [next(taken, False) for _ in entries]
            if not done.cancelled():
                done.set_exception(fault) if fault else done.set_result(theirs)


def writer_actor_for(corpus: str, plan: Plan, settings: Settings) -> CorpusWriterActor:
    """It outlives whoever made it, for the sake of others, and ends by itself after the last."""
    options = {"name": writer_name(corpus), "get_if_exists": True, "lifetime": "detached"} | UNRECORDED
    actor: Any = ray.remote(CorpusWriterActor).options(
        num_cpus=0, max_concurrency=100_000, scheduling_strategy=on_this_node(), **options
    )
    return cast(CorpusWriterActor, Remote(actor.remote(corpus, plan, settings), "the corpus's writer"))

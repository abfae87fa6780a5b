"""The named actor that writes a corpus, for all jobs on it. It only routes calls, and knows who is still there.

A client is a process that runs jobs. It sends a `heartbeat` with the runs that it has going, and the others of its
runs end. So do all of a client that falls silent. The actor ends itself after its last client.
"""

import asyncio
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import ray

from cluster.errors import NotFoundError, PeciaError
from cluster.placement.plan import Plan
from cluster.settings import Settings
from pipelines.flow.indexer_actors import CorpusAddress, IndexerHandle
from pipelines.flow.messages import JobCancelledError, JobOptions, RunEndedError
from pipelines.flow.metrics import JobMetrics
from pipelines.flow.open_corpus import OpenCorpus
from pipelines.flow.run_tracker import RunTracker
from pipelines.runtimes.threads import in_own_thread
from pipelines.sources.files import DiscoveredSource
from pipelines.storage.storage import Storage
from pipelines.store.catalogue_view import copy_of
from pipelines.store.coverage import Progress
from pipelines.store.events import Entry
from pipelines.store.job_summary import JobSummary, summarise
from pipelines.store.state import DocumentState

HEARTBEAT_S = 10
# Counted in rounds and not by the clock, since it may be this process that slept and not the client that died.
MOST_SILENT_ROUNDS = 6


class BegunRun(NamedTuple):
    pending: set[str]  # Keys of the sources that need work.
    recovered: list[str]  # What opening the corpus had to mend.


class CorpusWriterActor:
    def __init__(self, corpus: str, plan: Plan, settings: Settings) -> None:
        self._storage, self._plan, self._settings = Storage(corpus, settings.limits.outage_s), plan, settings
        self._corpus = OpenCorpus(
            self._storage, settings.reading.low_confidence, plan.embeds_while_reading, self._indexers
        )
        self._runs: dict[str, tuple[str, RunTracker]] = {}  # With the client of each.
        self._silent_rounds = Counter[str]()  # By client.
        self._cancelled: set[str] = set()  # Clients.
        self._metrics = JobMetrics(self._storage.name)
        self._warming: asyncio.Task[None] | None = None
        self._expiry = asyncio.create_task(self._expire_clients())

    async def heartbeat(self, client: str, runs: Collection[str], keep_warm: bool) -> None:
        self._silent_rounds[client] = 0
        if keep_warm and (not self._warming or self._warming.done()):
            self._warming = asyncio.create_task(self.warm_up())
        await self._end_runs(client, but=runs)

    async def disconnect(self, client: str) -> bool:
        """True if it was the last. The corpus is then closed, and the caller may end this actor."""
        self._silent_rounds.pop(client, None)
        await self._end_runs(client)
        if not self._silent_rounds:
            await self._corpus.close()
        return not self._silent_rounds

    async def warm_up(self) -> None:
        """Loads the catalogue and keeps an indexer up, so that the next small job need wait for neither."""
        with suppress(PeciaError, ray.exceptions.RayError):  # That job will meet the same error.
            if not self._corpus.indexers:
                async with self._corpus.session():
                    pass
            if not self._settings.autoscaling.elastic:  # There it would keep its node from being removed.
                await self._corpus.indexers[0].index([])

    async def begin(
        self, client: str, run_id: str, sources: Sequence[DiscoveredSource], options: JobOptions
    ) -> BegunRun:
        self._silent_rounds[client] = 0
        if client in self._cancelled:
            raise JobCancelledError
        async with self._corpus.session() as session:
            run = await in_own_thread(RunTracker, session.tracker, run_id, sources, options)
            self._runs[run_id] = (client, run)
            return BegunRun(await run.begin(sources), self._corpus.take_recovered())

    async def call_part(self, run_id: str, method: str, *arguments: Any) -> Any:
        """Calls the run's `RunTracker`."""
        if run_id not in self._runs:
            raise RunEndedError
        result = await getattr(self._runs[run_id][1], method)(*arguments)
        if isinstance(result, Progress) and run_id in self._runs:
            self._metrics.report(run_id, result)
        return result

    async def summary(self, keys: Sequence[str], places: Sequence[str]) -> JobSummary:
        async with self._corpus.session() as session:
            return await session.committer.read_in_thread(
                partial(summarise, storage=self._storage, keys=keys, places=places)
            )

    async def end(self, run_id: str) -> None:
        if run_id in self._runs:
            _, run = self._runs.pop(run_id)
            self._metrics.report(run_id, None)
            await run.end()

    async def cancel(self, client: str) -> None:
        """For a `pecia run`, whose name as a client is its job's id."""
        self._cancelled.add(client)
        for owner, run in list(self._runs.values()):
            if owner == client:
                await run.end(JobCancelledError())

    async def commit(self, entries: Sequence[Entry]) -> list[bool]:
        """Commits entries outside any job, such as a correction. Opens the corpus if it is closed."""
        async with self._corpus.session() as session:
            return await session.committer.commit(entries)

    async def documents(self, doc_ids: Sequence[str]) -> list[DocumentState]:
        async with self._corpus.session() as session:
            known = (await session.committer.catalogue()).documents
            if unknown := [doc_id for doc_id in doc_ids if doc_id not in known or not known[doc_id].current]:
                raise NotFoundError(f"the corpus has no document with the id {unknown[0]!r}")
            return [copy_of(known[doc_id]) for doc_id in dict.fromkeys(doc_ids)]

    def _indexers(self, loaded_at: float) -> list[IndexerHandle]:
        address = CorpusAddress(self._storage.location, self._settings.limits.outage_s, loaded_at)
        return [IndexerHandle(self._plan, number, address) for number in range(self._plan.indexers)]

    async def _end_runs(self, client: str, but: Collection[str] = ()) -> None:
        for run_id, (owner, _) in list(self._runs.items()):
            if owner == client and run_id not in but:
                await self.end(run_id)

    async def _expire_clients(self) -> None:
        rounds_alone = 0  # A restarted actor has no client until the next heartbeat.
        while rounds_alone < MOST_SILENT_ROUNDS:
            await asyncio.sleep(HEARTBEAT_S)
            rounds_alone = 0 if self._silent_rounds else rounds_alone + 1
            self._silent_rounds.update(list(self._silent_rounds))
            for client, rounds in list(self._silent_rounds.items()):
                if rounds > MOST_SILENT_ROUNDS and await self.disconnect(client):
                    rounds_alone = MOST_SILENT_ROUNDS
        await self._corpus.close()
        ray.kill(ray.get_runtime_context().current_actor)

"""Embedding and sealing, kept out of the writer's process and behind the lanes."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing

from cluster.plan import Plan
from pipelines.flow.indexer_actors import IndexerHandle, Work
from pipelines.store.catalogue import Catalogue
from pipelines.store.contents import OutdatedError
from pipelines.store.events import Entry
from pipelines.store.state import DocumentState

PAGES_PER_CALL = 8  # A document to seal counts as one.
IDLE_POLL_S = 0.1


class IndexerPool:
    """Lives beside the writer and hands out the work, so that no two seal one document at once."""

    def __init__(
        self,
        corpus: str,
        catalogue: Catalogue,
        commit: Callable[[list[Entry]], Awaitable[object]],
        may_work: Callable[[], bool],
        plan: Plan,
        patience_s: float,
    ) -> None:
        self._catalogue, self._commit, self._may_work = catalogue, commit, may_work
        opening = (corpus, patience_s, time.time())
        self._workers = [IndexerHandle(plan, place, opening) for place in range(plan.indexers)]
        self._embedding: set[tuple[str, int]] = set()
        self._sealing: set[str] = set()
        self.asked_about: list[str] = []  # These documents go first.

    @property
    def idle(self) -> bool:
        return not (self._catalogue.changed or self._embedding or self._sealing)

    async def run(self) -> None:
        """Ends only by an error, or by being cancelled."""
        try:
            async with asyncio.TaskGroup() as tasks:
                for place, worker in enumerate(self._workers):
                    tasks.create_task(self._work(worker, tasks, eager=not place))
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None

    async def _work(self, worker: IndexerHandle, tasks: asyncio.TaskGroup, eager: bool) -> None:
        """Only the first starts for a trickle of pages, since each takes seconds and a model's memory to start."""
        with closing(worker):
            while True:
                work = self._claim() if self._may_work() else []
                if not eager and _size(work) < PAGES_PER_CALL:
                    self._release(work)
                elif work:
                    eager = True
                    tasks.create_task(self._record(work, await self._index(worker, work)))
                    continue
                await asyncio.sleep(IDLE_POLL_S)

    async def _index(self, worker: IndexerHandle, work: Work) -> list[Entry]:
        """A document that is removed or repaired meanwhile loses what the worker was sent to read."""
        versions = [document.version for document, _ in work]
        try:
            return await worker.index(work)
        except OutdatedError:
            if versions == [document.version for document, _ in work]:
                raise
            return []

    async def _record(self, work: Work, entries: list[Entry]) -> None:
        await self._commit(entries)
        self._release(work)

    def _release(self, work: Work) -> None:
        for document, pages in work:
            self._embedding -= {(document.doc_id, page) for page in pages}
            if not pages:
                self._sealing.remove(document.doc_id)
            self._catalogue.changed[document.doc_id] = None

    def _claim(self) -> Work:
        work: Work = []
        for document in self._changed():
            doc_id, room = document.doc_id, PAGES_PER_CALL - _size(work)
            if not document.sealed and doc_id not in self._sealing:
                numbered = enumerate(document.pages, 1)
                if pages := [n for n, page in numbered if page.unembedded and (doc_id, n) not in self._embedding]:
                    self._embedding |= {(doc_id, page) for page in pages[:room]}
                    work.append((document, pages[:room]))
                elif document.ready_to_seal:
                    self._sealing.add(doc_id)
                    work.append((document, []))
            if _size(work) == PAGES_PER_CALL:
                break
        return work

    def _changed(self) -> Iterator[DocumentState]:
        """A document is struck off when the caller comes back for the next."""
        changed = self._catalogue.changed
        while changed:
            doc_id = next((doc_id for doc_id in reversed(self.asked_about) if doc_id in changed), None)
            doc_id = doc_id or next(iter(changed))
            yield self._catalogue.documents[doc_id]
            del changed[doc_id]


def _size(work: Work) -> int:
    return sum(len(pages) or 1 for _, pages in work)

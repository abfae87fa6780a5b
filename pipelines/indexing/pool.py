"""Hands out a corpus's embedding and sealing, which are kept out of the writer's process and behind the lanes."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from contextlib import closing
from itertools import islice
from typing import Protocol

from pipelines.indexing.tasks import Outcome, Task
from pipelines.store.catalogue import Catalogue
from pipelines.store.contents import OutdatedError
from pipelines.store.events import Entry
from pipelines.store.state import DocumentState

PAGES_PER_CALL = 8  # A document to seal counts as one.
IDLE_POLL_S = 0.1


class Worker(Protocol):
    async def index(self, work: list[Task]) -> list[Outcome]: ...

    def close(self) -> None: ...


class IndexerPool:
    """Lives beside the writer, so that no two seal one document at once."""

    def __init__(
        self,
        catalogue: Catalogue,
        commit: Callable[[list[Entry]], Awaitable[object]],
        may_work: Callable[[], bool],
        workers: Sequence[Worker],
    ) -> None:
        self._catalogue, self._commit, self._may_work, self._workers = catalogue, commit, may_work, workers
        self._embedding: set[tuple[str, int]] = set()
        self._sealing: set[str] = set()
        self._damaged: dict[str, tuple[int, OutdatedError]] = {}  # With the version that could not be indexed.
        self.asked_about: list[str] = []  # These documents go first.

    @property
    def idle(self) -> bool:
        return not (self._catalogue.changed or self._embedding or self._sealing)

    def damage_in(self, doc_ids: Collection[str]) -> OutdatedError | None:
        """Why one of these documents cannot be finished. It is set aside until it changes, as by a repair."""
        errors = (
            error for doc_id, (_, error) in self._damaged.items() if doc_id in doc_ids and self._is_damaged(doc_id)
        )
        return next(errors, None)

    async def run(self) -> None:
        """Ends only by an error, or by being cancelled."""
        try:
            async with asyncio.TaskGroup() as tasks:
                for place, worker in enumerate(self._workers):
                    tasks.create_task(self._work(worker, tasks, eager=not place))
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None

    async def _work(self, worker: Worker, tasks: asyncio.TaskGroup, eager: bool) -> None:
        """Only the first starts for a trickle of pages, since each takes seconds and a model's memory to start."""
        with closing(worker):
            while True:
                work = self._claim() if self._may_work() else []
                if not eager and _size(work) < PAGES_PER_CALL:
                    self._release(work)
                elif work:
                    eager = True
                    tasks.create_task(self._record(work, await worker.index(work)))
                    continue
                await asyncio.sleep(IDLE_POLL_S)

    async def _record(self, work: list[Task], outcomes: list[Outcome]) -> None:
        entries = []
        for task, outcome in zip(work, outcomes, strict=True):
            if isinstance(outcome, OutdatedError):  # No damage if the document has been removed or repaired meanwhile.
                self._damaged[task.doc_id] = task.version, outcome
            else:
                entries += outcome
        await self._commit(entries)
        self._release(work)

    def _is_damaged(self, doc_id: str) -> bool:
        return doc_id in self._damaged and self._damaged[doc_id][0] == self._catalogue.documents[doc_id].version

    def _release(self, work: list[Task]) -> None:
        for task in work:
            self._embedding -= {(task.doc_id, page) for page in task.pages}
            if task.to_seal:
                self._sealing.remove(task.doc_id)
            self._catalogue.changed[task.doc_id] = None

    def _claim(self) -> list[Task]:
        work: list[Task] = []
        for document in self._changed():
            doc_id, room = document.doc_id, PAGES_PER_CALL - _size(work)
            if not document.sealed and doc_id not in self._sealing and not self._is_damaged(doc_id):
                due = ((n, page) for n, page in enumerate(document.pages, 1) if page.unembedded)
                if pages := dict(islice(((n, page) for n, page in due if (doc_id, n) not in self._embedding), room)):
                    self._embedding |= {(doc_id, page) for page in pages}
                    work.append(Task(doc_id, document.version, pages))
                elif document.ready_to_seal:
                    self._sealing.add(doc_id)
                    work.append(Task(doc_id, document.version, {}, document))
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


def _size(work: list[Task]) -> int:
    return sum(len(task.pages) or 1 for task in work)

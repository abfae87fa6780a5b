"""Keeps a corpus's indexers busy with its queue, and commits what they reply."""

import asyncio
from collections.abc import Callable, Sequence

from pipelines.indexing.queue import IndexQueue, size_of
from pipelines.indexing.tasks import IndexOutcome, IndexTask, IndexWorker
from pipelines.runtimes.coroutines import task_group
from pipelines.store.committer import Committer

PAGES_PER_CALL = 8


class IndexerPool:
    def __init__(self, committer: Committer, queue: IndexQueue, may_work: Callable[[], bool]) -> None:
        self._committer, self._queue, self._may_work = committer, queue, may_work

    async def run(self, workers: Sequence[IndexWorker]) -> None:
        """Ends only by an error, or by being cancelled."""
        async with task_group() as group:
            for number, worker in enumerate(workers):
                # A worker takes seconds and a model's memory to start, so only the first starts for a trickle.
                group.create_task(self._feed(worker, group, least_pages=PAGES_PER_CALL if number else 1))

    async def _feed(self, worker: IndexWorker, group: asyncio.TaskGroup, least_pages: int) -> None:
        while True:
            await self._committer.catalogue()
            was_idle = self._queue.idle
            tasks = self._queue.take(PAGES_PER_CALL) if self._may_work() else []
            if size_of(tasks) >= least_pages:
                least_pages = 1
                outcomes = await worker.index(tasks)
                group.create_task(self._commit(tasks, outcomes))  # Meanwhile the worker has its next tasks.
                continue
            self._queue.release(tasks)
            if self._queue.idle and not was_idle:
                self._committer.changed.notify()
            await self._committer.changed.wait()

    async def _commit(self, tasks: list[IndexTask], outcomes: list[IndexOutcome]) -> None:
        await self._committer.commit(self._queue.entries_of(tasks, outcomes))
        self._queue.release(tasks)
        self._committer.changed.notify()

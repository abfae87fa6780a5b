"""One spell of holding a corpus's lock: its commits, its runs, its indexing and the questions asked meanwhile."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from cluster.errors import PeciaError
from pipelines.flow.actors import explained
from pipelines.flow.messages import RunEndedError
from pipelines.flow.work_tracker import WorkTracker
from pipelines.indexing.pool import IndexerPool
from pipelines.indexing.queue import IndexQueue
from pipelines.indexing.tasks import IndexWorker
from pipelines.job_records.priority_hints import take_asked
from pipelines.runtimes.threads import in_own_thread
from pipelines.storage.storage import Storage
from pipelines.store.committer import GroupCommitter
from pipelines.store.writer import Writer

HINTS_EVERY_S = 0.4


class WriteSession:
    def __init__(
        self, storage: Storage, writer: Writer, indexers: Sequence[IndexWorker], embed_while_reading: bool
    ) -> None:
        self.committer = GroupCommitter(writer)
        self._storage, self._writer, self._queue = storage, writer, IndexQueue(writer.catalogue)
        self.tracker = WorkTracker(self.committer, self._queue, storage)
        pool = IndexerPool(self.committer, self._queue, lambda: embed_while_reading or not self.tracker.is_reading)
        self._chores = [asyncio.create_task(self._index(pool, indexers)), asyncio.create_task(self._take_hints())]

    @property
    def idle(self) -> bool:
        return not self.tracker.runs and self.committer.idle and self._queue.idle

    async def close(self, keep_catalogue: bool) -> Writer | None:
        """Lets go of the lock. Gives the writer back, if it was to be kept and can be resumed."""
        for chore in self._chores:
            chore.cancel()
        await asyncio.wait(self._chores)
        await self.committer.drain()
        # A new writer's indexers try every document that is unsealed, and so meet its damage again.
        is_sound = not (self.committer.fault or self._queue.damage_in(self._writer.catalogue.documents))
        self.committer.fail(RunEndedError())
        with suppress(PeciaError):  # All is in the journal. Only the snapshot is missed.
            if keep_catalogue and is_sound:
                await in_own_thread(self._writer.pause)
                return self._writer
            await in_own_thread(self._writer.close)
        return None

    async def _index(self, pool: IndexerPool, indexers: Sequence[IndexWorker]) -> None:
        try:
            await pool.run(indexers)
        except Exception as error:
            cause = explained(error)
            self.committer.fail(cause if type(cause) is not PeciaError else PeciaError(f"indexing failed: {cause}"))

    async def _take_hints(self) -> None:
        """They come as files, since those who ask may have no Ray."""
        while True:
            await asyncio.sleep(HINTS_EVERY_S)
            with suppress(PeciaError):  # A commit will meet the same error.
                questions = await in_own_thread(take_asked, self._storage) if self.tracker.runs else ()
                catalogue = await self.committer.catalogue()
                for question in questions:
                    for key, hits in question.items():
                        self.tracker.hurry(catalogue, key, hits)
                self._queue.first = self.tracker.hurried_documents(catalogue)

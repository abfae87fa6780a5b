"""A corpus's writer for the tasks of one event loop: their commits are grouped, and written in a thread."""

import asyncio
import time
from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

from cluster.errors import PeciaError
from pipelines.runtimes.coroutines import Signal
from pipelines.runtimes.threads import in_own_thread
from pipelines.store.catalogue import Catalogue
from pipelines.store.events import Entry
from pipelines.store.writer import Writer

Result = TypeVar("Result")

# Each group is a file of the journal. A small job's few commits need not wait for that pace.
GROUP_EVERY_S = 0.1
GROUPS_IN_A_BURST = 10


class Committer(Protocol):
    changed: Signal

    async def catalogue(self) -> Catalogue:
        """As it is in the journal. It stays so only until the caller's next `await`."""

    async def commit(self, entries: Sequence[Entry]) -> list[bool]:
        """Says which entries were taken, once they are durable. The others were repeats, or overtaken."""


class GroupCommitter:
    """After one error it takes no more, and every call raises that error."""

    def __init__(self, writer: Writer) -> None:
        self.changed = Signal()
        self.fault: PeciaError | None = None
        self._writer = writer
        self._in_thread = asyncio.Lock()  # Held while a thread uses the catalogue.
        self._queue: list[tuple[Sequence[Entry], asyncio.Future[list[bool]]]] = []
        self._flusher: asyncio.Task[None] | None = None
        self._paid_until = 0.0  # When the groups so far would have been written, at the steady pace.

    @property
    def idle(self) -> bool:
        return self._flusher is None

    async def catalogue(self) -> Catalogue:
        async with self._in_thread:
            if self.fault:
                raise self.fault
            return self._writer.catalogue

    async def commit(self, entries: Sequence[Entry]) -> list[bool]:
        if not entries:
            return []
        taken: asyncio.Future[list[bool]] = asyncio.get_running_loop().create_future()
        self._queue.append((entries, taken))
        self._flusher = self._flusher or asyncio.create_task(self._flush())
        return await taken

    async def read_in_thread(self, read: Callable[[Catalogue], Result]) -> Result:
        """For a look that needs the storage too. Commits wait for it."""
        async with self._in_thread:
            if self.fault:
                raise self.fault
            return await in_own_thread(read, self._writer.catalogue)

    def fail(self, fault: PeciaError) -> None:
        self.fault = self.fault or fault
        self.changed.notify()

    async def drain(self) -> None:
        if self._flusher:
            await asyncio.wait([self._flusher])

    async def _flush(self) -> None:
        while self._queue:
            now = time.monotonic()
            self._paid_until = max(self._paid_until, now) + GROUP_EVERY_S
            await asyncio.sleep(self._paid_until - now - GROUPS_IN_A_BURST * GROUP_EVERY_S)
            group, self._queue = self._queue, []
            taken = await self._write([entry for entries, _ in group for entry in entries])
            start = 0
            for entries, theirs in group:
                if theirs.cancelled():
                    pass
                elif isinstance(taken, PeciaError):
                    theirs.set_exception(taken)
                else:
                    theirs.set_result(taken[start : start + len(entries)])
                start += len(entries)
            self.changed.notify()
        self._flusher = None

    async def _write(self, entries: list[Entry]) -> list[bool] | PeciaError:
        async with self._in_thread:
            if self.fault:
                return self.fault
            try:
                return await in_own_thread(self._writer.commit, entries)
            except Exception as error:
                self.fault = error if isinstance(error, PeciaError) else PeciaError(f"cannot commit: {error!r}")
                return self.fault

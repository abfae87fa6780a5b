"""Holds a corpus's lock only while there is work, so that other commands can write in between. It needs no Ray."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager

from pipelines.flow.write_session import WriteSession
from pipelines.indexing.tasks import IndexWorker
from pipelines.runtimes.threads import in_own_thread
from pipelines.storage.storage import Storage
from pipelines.store.writer import Writer


class OpenCorpus:
    """It keeps the catalogue between sessions, and loads it again only if somebody else has written."""

    def __init__(
        self,
        storage: Storage,
        low_confidence: float,
        embed_while_reading: bool,
        indexers: Callable[[float], Sequence[IndexWorker]],
    ) -> None:
        """`indexers` is given the time at which the catalogue was loaded."""
        self.indexers: Sequence[IndexWorker] = ()
        self._storage, self._low_confidence, self._embed_while_reading = storage, low_confidence, embed_while_reading
        self._make_indexers = indexers
        self._session: WriteSession | None = None
        self._paused: Writer | None = None
        self._switching = asyncio.Lock()  # Held while a session opens or closes.
        self._users = 0
        self._closer: asyncio.Task[None] | None = None
        self._recovered: list[str] = []

    @asynccontextmanager
    async def session(self) -> AsyncIterator[WriteSession]:
        """It stays open for the block, and after that until it is idle."""
        self._users += 1
        try:
            async with self._switching:
                if self._session and self._session.committer.fault:
                    await self._close_session(keep_catalogue=False)
                session = self._session = self._session or await self._open_session()
            yield session
        finally:
            self._users -= 1
            if self._session:
                self._session.committer.changed.notify()

    def take_recovered(self) -> list[str]:
        """What opening the corpus had to mend, since the last call."""
        notes, self._recovered = self._recovered, []
        return notes

    async def close(self) -> None:
        async with self._switching:
            await self._close_session(keep_catalogue=False)

    async def _open_session(self) -> WriteSession:
        writer, self._paused = self._paused, None
        resumed = writer is not None and await in_own_thread(writer.resume)
        if writer is None or not resumed:
            writer = await in_own_thread(Writer, self._storage, self._low_confidence)
            self._recovered += writer.recovered
            self.indexers = self._make_indexers(time.time())
        session = WriteSession(self._storage, writer, self.indexers, self._embed_while_reading)
        self._closer = asyncio.create_task(self._close_when_idle(session))
        return session

    async def _close_when_idle(self, session: WriteSession) -> None:
        while self._session is session:
            if not self._may_close(session):
                await session.committer.changed.wait()
                continue
            async with self._switching:
                if self._session is session and self._may_close(session):
                    await self._close_session(keep_catalogue=True)

    def _may_close(self, session: WriteSession) -> bool:
        return bool(session.committer.fault) or (session.idle and not self._users)

    async def _close_session(self, keep_catalogue: bool) -> None:
        if session := self._session:
            self._session = None
            self._paused = await session.close(keep_catalogue)
